//! The whole engine as a JavaScript module, for the page's workers and for anyone's scripts.

use js_sys::Uint8Array;
use trainyard_web::engine::dispatch;
use wasm_bindgen::prelude::*;

/// Runs a scenario and returns its report as a plain object. Throws an `Error` on bad input.
///
/// `scenario` is TOML or JSON text, or an object. `trace` is the text of a CSV file of jobs.
#[wasm_bindgen]
pub fn run(scenario: JsValue, trace: Option<String>) -> Result<JsValue, JsError> {
    trainyard_web::engine::run(&scenario, trace)
}

/// Schedules jobs onto workers. Organisations' usage carries over from call to call.
#[wasm_bindgen]
pub struct Dispatcher(trainyard::schedulers::Dispatcher);

#[wasm_bindgen]
impl Dispatcher {
    /// `rule` is "fcfs", "quota" or "moldable". Only the last reads `serial_share`.
    #[wasm_bindgen(constructor)]
    pub fn new(rule: &str, serial_share: Option<f64>) -> Result<Self, JsError> {
        dispatch::dispatcher(rule, serial_share).map(Self)
    }

    /// Takes arrays of encoded `ResourceVolume`s, and returns encoded `Decision`s.
    pub fn schedule(
        &mut self,
        jobs: JsValue,
        workers: JsValue,
    ) -> Result<Vec<Uint8Array>, JsError> {
        dispatch::schedule(&mut self.0, &jobs, &workers)
    }
}

fn main() {}
