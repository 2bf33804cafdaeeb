//! A JavaScript object as a policy.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;

use js_sys::{Array, Function, Object, Proxy, Reflect, Symbol};
use trainyard::policy::Answer;
use trainyard::unstable::guest::{self, Guest, Hosted, PREEMPTIVE, Value, View};
use wasm_bindgen::prelude::*;

use super::{is_plain_object, type_name};

/// What the policy threw, which becomes the `cause` of the run's error.
pub type Thrown = Rc<Cell<Option<JsValue>>>;

pub struct ObjectPolicy {
    object: JsValue,
    thrown: Thrown,
}

pub fn hosted(object: &JsValue, thrown: Thrown) -> Result<Hosted<ObjectPolicy>, JsError> {
    let refusal = |why: &str| JsError::new(&format!("policy: {why}"));
    if !object.is_object() || Array::is_array(object) {
        return Err(refusal("give an object, such as `{ order: (job) => job.estimate_s }`."));
    }
    let get = |name: &str| Reflect::get(object, &name.into()).unwrap_or_default();
    let (mut names, is_plain) = (member_names(object), is_plain_object(object));
    names.retain(|name| {
        let is_meant = match is_plain {
            true => !name.starts_with('_'),
            false => guest::is_known(name) || guest::looks_meant(name) && get(name).is_function(),
        };
        is_meant && !get(name).is_undefined()
    });
    let functions = names.iter().filter(|name| guest::is_known(name) && *name != PREEMPTIVE);
    if let Some(name) = functions.into_iter().find(|name| !get(name).is_function()) {
        return Err(refusal(&format!("`{name}` must be a function.")));
    }
    let is_preemptive = match get(PREEMPTIVE) {
        value if value.is_undefined() => false,
        value => value.as_bool().ok_or_else(|| refusal("`preemptive` must be true or false."))?,
    };
    Hosted::new(ObjectPolicy { object: object.clone(), thrown }, &names, is_preemptive)
        .map_err(|why| refusal(&format!("{why} A name of your own can start with `_`.")))
}

/// The names of an object's own members, and of those of its classes.
fn member_names(object: &JsValue) -> Vec<String> {
    let above = |it: &Object| Some(Object::get_prototype_of(it)).filter(|it| it.is_object());
    let mut chain: Vec<Object> =
        std::iter::successors(Some(object.clone().unchecked_into()), above).collect();
    // The last is `Object.prototype`, unless the object has none.
    chain.truncate((chain.len() - 1).max(1));
    let names = chain.iter().flat_map(|it| Object::get_own_property_names(it).to_vec());
    names.filter_map(|name| name.as_string()).collect()
}

impl Guest for ObjectPolicy {
    fn call(&mut self, function: &'static str, arguments: Vec<Value>) -> Answer<Value> {
        let arguments: Array = arguments.into_iter().map(to_js).collect();
        let function = Reflect::get(&self.object, &function.into());
        match function
            .and_then(|it| Reflect::apply(it.unchecked_ref::<Function>(), &self.object, &arguments))
        {
            Ok(answer) => Ok(from_js(&answer, Value::DEEPEST)),
            Err(thrown) => {
                let message =
                    thrown.dyn_ref::<js_sys::Error>().map(|error| error.to_string().into());
                let message =
                    message.or(thrown.as_string()).unwrap_or_else(|| "it threw".to_owned());
                self.thrown.set(Some(thrown));
                Err(message.into())
            }
        }
    }
}

thread_local! {
    /// Under this key, a view's proxy has the array of its kind and its number.
    static IDENTITY: Symbol = Symbol::for_("trainyard.view");
    static HANDLER: Object = handler();
    /// One proxy for each view, so that `===`, `includes` and `Map` work on them.
    static PROXIES: RefCell<HashMap<View, JsValue>> = RefCell::default();
}

/// Reads a field when it is asked for. An unknown one throws, and is never `undefined`.
fn handler() -> Object {
    /// The language and its consoles ask any object for these.
    const PROBES: [&str; 6] = ["then", "toJSON", "constructor", "toString", "valueOf", "inspect"];
    let get = |target: JsValue, key: JsValue| -> Result<JsValue, JsValue> {
        match key.as_string().filter(|name| !PROBES.contains(&name.as_str())).zip(view_of(&target))
        {
            Some((name, view)) => {
                view.get(&name).map(to_js).map_err(|why| JsError::new(&why).into())
            }
            None => Reflect::get(&target, &key),
        }
    };
    let (handler, get) = (Object::new(), Closure::<dyn Fn(_, _) -> _>::new(get).into_js_value());
    // Setting a field of a plain object cannot fail.
    let _ = Reflect::set(&handler, &"get".into(), &get);
    handler
}

fn proxy(view: View) -> JsValue {
    let (target, identity) =
        (Object::new(), Array::of2(&view.kind().into(), &view.number().into()));
    let _ = IDENTITY.with(|key| Reflect::set(&target, key, &identity));
    HANDLER.with(|handler| Proxy::new(&target, handler).into())
}

fn view_of(value: &JsValue) -> Option<View> {
    let identity: Array = IDENTITY.with(|key| Reflect::get(value, key)).ok()?.dyn_into().ok()?;
    View::of(&identity.get(0).as_string()?, identity.get(1).as_f64()? as u32)
}

fn to_js(value: Value) -> JsValue {
    match value {
        Value::Bool(truth) => truth.into(),
        Value::Int(number) => (number as f64).into(),
        Value::Float(number) => number.into(),
        Value::Text(text) => text.into(),
        Value::List(items) => items.into_iter().map(to_js).collect::<Array>().into(),
        Value::View(view) => {
            PROXIES.with_borrow_mut(|all| all.entry(view).or_insert_with(|| proxy(view)).clone())
        }
        Value::None | Value::Map(_) | Value::Other(_) => JsValue::NULL,
    }
}

/// `depth` is how many more arrays and objects it may go into.
fn from_js(value: &JsValue, depth: usize) -> Value {
    if let Some(number) = value.as_f64() {
        Value::Float(number)
    } else if value.is_null_or_undefined() {
        Value::None
    } else if let Some(truth) = value.as_bool() {
        Value::Bool(truth)
    } else if let Some(text) = value.as_string() {
        Value::Text(text)
    } else if let Some(view) = view_of(value) {
        Value::View(view)
    } else if let (Some(items), 1..) = (value.dyn_ref::<Array>(), depth) {
        Value::List(items.iter().map(|item| from_js(&item, depth - 1)).collect())
    } else if is_plain_object(value) && depth > 0 {
        let entries = Object::entries(value.unchecked_ref::<Object>()).to_vec();
        let entries = entries.into_iter().map(JsCast::unchecked_into::<Array>);
        let entry =
            |it: Array| (it.get(0).as_string().unwrap_or_default(), from_js(&it.get(1), depth - 1));
        Value::Map(entries.map(entry).collect())
    } else {
        Value::Other(type_name(value))
    }
}

impl Drop for ObjectPolicy {
    fn drop(&mut self) {
        PROXIES.take();
    }
}
