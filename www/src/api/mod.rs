//! The JavaScript API.

pub mod dispatch;
mod policy;
mod scenario;
pub mod service;

use js_sys::{BigInt, Number, Reflect};
use serde::Serialize;
use trainyard::policy::Policies;
use trainyard::{Input, Simulation};
use wasm_bindgen::prelude::*;

/// All that WebAssembly can address.
pub(crate) const MEMORY_BYTES: f64 = (1u64 << 32) as f64;

/// Runs a scenario, given as text or as an object, and returns the report as a plain object.
pub fn run(
    scenario: &JsValue,
    [trace, data]: [&JsValue; 2],
    policy: &JsValue,
) -> Result<JsValue, JsValue> {
    let mut input = Input::new(scenario::text(scenario)?);
    if let Some(trace) = optional_text(trace, "trace")? {
        input = input.with_trace("the trace", trace);
    }
    if let Some(data) = optional_text(data, "data")? {
        input = input.with_data("the data", data);
    }
    let (mut policies, thrown) = (Policies::new(), policy::Thrown::default());
    if !policy.is_null_or_undefined() {
        policies = policies.using("policy", policy::hosted(policy, thrown.clone())?);
    }
    let report = Simulation::with_policies(&input, &policies).and_then(|simulation| {
        let forecast = trainyard::unstable::forecast(&simulation);
        forecast.check_memory(forecast.bytes_unpacked, MEMORY_BYTES)?;
        simulation.finish()
    });
    let mut report = report.map_err(|error| {
        let error = js_sys::Error::new(&error.to_string());
        if let Some(cause) = thrown.take() {
            error.set_cause(&cause);
        }
        error
    })?;
    let long_seed =
        (report.seed > Number::MAX_SAFE_INTEGER as u64).then(|| std::mem::take(&mut report.seed));
    let object = report.serialize(&serde_wasm_bindgen::Serializer::json_compatible())?;
    if let Some(seed) = long_seed {
        // Setting a field of a plain object cannot fail.
        let _ = Reflect::set(&object, &"seed".into(), &BigInt::from(seed));
    }
    Ok(object)
}

fn optional_text(value: &JsValue, name: &str) -> Result<Option<String>, JsError> {
    match value.as_string() {
        None if !value.is_null_or_undefined() => Err(JsError::new(&format!(
            "`{name}` must be a file's text, or `undefined`. A policy is the fourth argument."
        ))),
        text => Ok(text),
    }
}

/// The name of a value's class, or else of its type.
fn type_name(value: &JsValue) -> String {
    let class =
        Reflect::get(value, &"constructor".into()).and_then(|it| Reflect::get(&it, &"name".into()));
    class
        .ok()
        .and_then(|name| name.as_string())
        .or(value.js_typeof().as_string())
        .unwrap_or_default()
}

/// Whether it was written as `{ … }`, in this realm or another.
fn is_plain_object(value: &JsValue) -> bool {
    value.is_object() && matches!(&*type_name(value), "Object" | "object")
}
