//! What the browser keeps between visits, in IndexedDB. Its names and values are permanent.

use js_sys::{Array, Promise, Uint8Array};
use trainyard::Input;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{IdbDatabase, IdbObjectStore, IdbRequest, IdbTransactionMode};

use crate::canvas::window;

const DATABASE: &str = "trainyard";
/// The bytes of a `.trainyard` file under each name.
const SAVED: &str = "saved";
/// One array of strings under [`LAST`], since deflating a trace at every edit would stall the page.
const DRAFT: &str = "draft";
const LAST: &str = "last";

pub type Outcome<T> = Result<T, JsValue>;

async fn database() -> Outcome<IdbDatabase> {
    let opening = window().indexed_db()?.ok_or(JsValue::NULL)?.open(DATABASE)?;
    let request = opening.clone();
    let create = Closure::<dyn Fn()>::new(move || {
        if let Ok(database) = request.result().map(IdbDatabase::unchecked_from_js) {
            // Without its stores, every use of it fails and says so.
            let _ = [SAVED, DRAFT].map(|store| database.create_object_store(store));
        }
    });
    opening.set_onupgradeneeded(Some(create.as_ref().unchecked_ref()));
    let opened = Promise::new(&mut |resolve, reject| {
        opening.set_onsuccess(Some(&resolve));
        opening.set_onerror(Some(&reject));
    });
    JsFuture::from(opened).await?;
    Ok(opening.result()?.unchecked_into())
}

/// Waits for the whole transaction, because a full disk fails only that.
async fn ask(store: &str, ask: &dyn Fn(IdbObjectStore) -> Outcome<IdbRequest>) -> Outcome<JsValue> {
    let database = database().await?;
    let transaction =
        database.transaction_with_str_and_mode(store, IdbTransactionMode::Readwrite)?;
    database.close();
    let request = ask(transaction.object_store(store)?)?;
    let ended = Promise::new(&mut |resolve, reject| {
        transaction.set_oncomplete(Some(&resolve));
        transaction.set_onabort(Some(&reject));
    });
    JsFuture::from(ended).await?;
    request.result()
}

fn strings(array: JsValue) -> Vec<String> {
    let array = array.dyn_into::<Array>().unwrap_or_default();
    array.iter().filter_map(|item| item.as_string()).collect()
}

/// With `None`, deletes.
async fn put(store: &str, key: &str, value: Option<JsValue>) -> Outcome<()> {
    let change = |store: IdbObjectStore| match &value {
        Some(value) => store.put_with_key(value, &key.into()),
        None => store.delete(&key.into()),
    };
    ask(store, &change).await.map(drop)
}

pub async fn names() -> Outcome<Vec<String>> {
    ask(SAVED, &|store| store.get_all_keys()).await.map(strings)
}

pub async fn saved(name: &str) -> Outcome<Option<Vec<u8>>> {
    let value = ask(SAVED, &|store| store.get(&name.into())).await?;
    Ok(value.dyn_ref().map(Uint8Array::to_vec))
}

/// With `None`, deletes.
pub async fn save(name: &str, bytes: Option<&[u8]>) -> Outcome<()> {
    put(SAVED, name, bytes.map(|bytes| Uint8Array::from(bytes).into())).await
}

pub async fn draft() -> Option<Input> {
    let texts = strings(ask(DRAFT, &|store| store.get(&LAST.into())).await.ok()?);
    let [scenario, trace_name, trace, data_name, data] = texts.try_into().ok()?;
    let mut input = Input::new(scenario);
    if !trace_name.is_empty() {
        input = input.with_trace(trace_name, trace);
    }
    if !data_name.is_empty() {
        input = input.with_data(data_name, data);
    }
    Some(input)
}

/// With `None`, deletes.
pub async fn keep_draft(input: Option<&Input>) -> Outcome<()> {
    let texts = input.map(|input| {
        let texts = Array::of1(&input.scenario.as_str().into());
        for file in [&input.trace, &input.data] {
            texts.push(&file.as_ref().map_or("", |file| &file.name).into());
            texts.push(&file.as_ref().map_or("", |file| &file.text).into());
        }
        texts.into()
    });
    put(DRAFT, LAST, texts).await
}
