//! The federated scheduler service's JavaScript API, which takes and gives protobuf bytes.

use js_sys::{Array, Number, Uint8Array};
use trainyard::federated::SchedulerServer;
use wasm_bindgen::prelude::*;

/// A scenario has the same default.
const DEFAULT_SEED: u64 = 1;

/// Either argument may be `undefined`.
pub fn server(seed: &JsValue, fixed_users: &JsValue) -> Result<SchedulerServer, JsError> {
    let seed = if seed.is_undefined() { Some(DEFAULT_SEED) } else { whole_number(seed) };
    let seed = seed.ok_or_else(|| {
        JsError::new("give `seed` as a whole number from 0, or as a BigInt below 2 ** 64.")
    })?;
    let users = if fixed_users.is_undefined() { Some(Vec::new()) } else { strings(fixed_users) };
    let users = users.ok_or_else(|| JsError::new("give `fixed_users` as an array of strings."))?;
    Ok(SchedulerServer::new(seed).with_fixed_users(users))
}

/// Makes the call that `name` has in `protos/scheduler.proto`.
pub fn call(
    server: &mut SchedulerServer,
    name: &JsValue,
    request: &JsValue,
) -> Result<Vec<u8>, JsError> {
    let name = name.as_string().ok_or_else(|| {
        JsError::new("give the call's name first, as a string such as \"GetGlobalParams\".")
    })?;
    let request: &Uint8Array = request.dyn_ref().ok_or_else(|| {
        JsError::new("give the request as a Uint8Array that holds one encoded message.")
    })?;
    Ok(server.call(&name, &request.to_vec())?)
}

fn whole_number(value: &JsValue) -> Option<u64> {
    match value.as_f64() {
        Some(number) => (Number::is_safe_integer(value) && number >= 0.0).then_some(number as u64),
        None => u64::try_from(value.clone()).ok(),
    }
}

fn strings(list: &JsValue) -> Option<Vec<String>> {
    list.dyn_ref::<Array>()?.iter().map(|item| item.as_string()).collect()
}
