//! IndexedDB as named stores of keys and values.

use gloo_utils::window;
use js_sys::{Array, Promise};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{IdbDatabase, IdbObjectStore, IdbRequest, IdbTransactionMode};

pub type Outcome<T> = Result<T, JsValue>;

pub struct Database {
    pub name: String,
    /// The object stores, which are made when the database is.
    pub stores: &'static [&'static str],
}

impl Database {
    pub async fn get(&self, store: &str, key: &str) -> Outcome<JsValue> {
        self.ask(store, &|store| store.get(&key.into())).await
    }

    pub async fn keys(&self, store: &str) -> Outcome<Array> {
        self.ask(store, &|store| store.get_all_keys()).await?.dyn_into()
    }

    pub async fn values(&self, store: &str) -> Outcome<Array> {
        self.ask(store, &|store| store.get_all()).await?.dyn_into()
    }

    pub async fn put(&self, store: &str, key: &str, value: &JsValue) -> Outcome<()> {
        self.ask(store, &|store| store.put_with_key(value, &key.into())).await.map(drop)
    }

    pub async fn delete(&self, store: &str, key: &str) -> Outcome<()> {
        self.ask(store, &|store| store.delete(&key.into())).await.map(drop)
    }

    pub async fn clear(&self, store: &str) -> Outcome<()> {
        self.ask(store, &|store| store.clear()).await.map(drop)
    }

    /// Waits for the whole transaction, because a full disk fails only that.
    async fn ask(
        &self,
        store: &str,
        ask: &dyn Fn(IdbObjectStore) -> Outcome<IdbRequest>,
    ) -> Outcome<JsValue> {
        let database = self.open().await?;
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

    async fn open(&self) -> Outcome<IdbDatabase> {
        let opening = window().indexed_db()?.ok_or(JsValue::NULL)?.open(&self.name)?;
        let (request, stores) = (opening.clone(), self.stores);
        let create = Closure::<dyn Fn()>::new(move || {
            if let Ok(database) = request.result().map(IdbDatabase::unchecked_from_js) {
                for store in stores {
                    // Without its stores, every use of it fails and says so.
                    let _ = database.create_object_store(store);
                }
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
}
