//! The engine as a JavaScript module, for the page's workers and for anyone's scripts.

use wasm_bindgen::prelude::*;

/// Runs a scenario and returns its report as a plain object. Throws an `Error` on bad input.
///
/// `scenario` is TOML or JSON text, or an object. `trace` is the text of a CSV file of jobs.
#[wasm_bindgen]
pub fn run(scenario: JsValue, trace: Option<String>) -> Result<JsValue, JsError> {
    trainyard_web::engine::run(&scenario, trace)
}

/// Answers the page's messages. It is not part of the API.
#[wasm_bindgen(js_name = __servePage, skip_typescript)]
pub fn serve_page() {
    trainyard_web::engine::serve();
}

fn main() {}
