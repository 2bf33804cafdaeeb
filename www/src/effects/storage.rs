//! What the browser keeps between visits. Its names and values are permanent.
//!
//! Saved scenarios belong to the origin. The draft and the user's files belong to one deployment.

use std::collections::BTreeSet;

use js_sys::{Array, Date, Uint8Array};
use trainyard::unstable::Shared;
use trainyard::{Input, Trace};
use wasm_bindgen::prelude::*;

use super::address;
use super::database::Database;
pub use super::database::Outcome;
use crate::state::Arrival;

/// The bytes of a `.trainyard` file under each name.
const SAVED: &str = "saved";
/// An address's fragment under [`LAST`].
const DRAFT: &str = "draft";
const LAST: &str = "last";
/// A file's name and text under its digest.
const FILES: &str = "files";
/// A file's digest, last use and length, which can be listed without reading the files.
const USES: &str = "uses";

/// The files that were used longest ago go when there are more than this.
const MOST_FILES: usize = 100;
const MOST_FILE_BYTES: f64 = 512.0 * 1024.0 * 1024.0;

/// The database of the whole origin. Any draft in it is one that version 0.1 left.
fn of_origin() -> Database {
    Database { name: "trainyard".to_owned(), stores: &[SAVED, DRAFT] }
}

fn of_deployment() -> Database {
    Database { name: format!("trainyard {}", address::folder()), stores: &[DRAFT, FILES, USES] }
}

fn strings(array: JsValue) -> Vec<String> {
    let array = array.dyn_into::<Array>().unwrap_or_default();
    array.iter().filter_map(|item| item.as_string()).collect()
}

pub async fn names() -> Outcome<Vec<String>> {
    Ok(strings(of_origin().keys(SAVED).await?.into()))
}

pub async fn saved(name: &str) -> Outcome<Option<Vec<u8>>> {
    Ok(of_origin().get(SAVED, name).await?.dyn_ref().map(Uint8Array::to_vec))
}

/// Saves a scenario under `name`, or deletes it if `bytes` is `None`.
pub async fn save(name: &str, bytes: Option<&[u8]>) -> Outcome<()> {
    match bytes {
        Some(bytes) => of_origin().put(SAVED, name, &Uint8Array::from(bytes)).await,
        None => of_origin().delete(SAVED, name).await,
    }
}

/// The draft, with its files.
pub(super) async fn draft() -> Option<Shared> {
    let Some(fragment) = of_deployment().get(DRAFT, LAST).await.ok()?.as_string() else {
        return first_version_draft().await;
    };
    let mut draft = Shared::from_link(&fragment).ok()?;
    let files = files(&draft.kept_files).await;
    Arrival::restore(&mut draft, &files);
    Some(draft)
}

async fn first_version_draft() -> Option<Shared> {
    let texts = strings(of_origin().get(DRAFT, LAST).await.ok()?);
    let [scenario, trace_name, trace, data_name, data] = texts.try_into().ok()?;
    let mut input = Input::new(trainyard::unstable::from_version_1(&scenario));
    if !trace_name.is_empty() {
        input = input.with_trace(trace_name, trace);
    }
    if !data_name.is_empty() {
        input = input.with_data(data_name, data);
    }
    Some(Shared::new(input, Default::default()))
}

pub(super) async fn keep_draft(fragment: &str) -> Outcome<()> {
    of_deployment().put(DRAFT, LAST, &fragment.into()).await
}

/// The stored files that have these digests.
pub(super) async fn files(digests: &[u64]) -> Vec<Trace> {
    let mut files = Vec::new();
    let digests: BTreeSet<u64> = digests.iter().copied().filter(|digest| *digest != 0).collect();
    // A link can list any number of digests.
    for key in digests.into_iter().take(MOST_FILES).map(key_of) {
        let texts = strings(of_deployment().get(FILES, &key).await.unwrap_or_default());
        if let Ok([name, text]) = <[String; 2]>::try_from(texts) {
            // If this fails, the file is only removed sooner.
            let _ = note_use(&key, text.len()).await;
            files.extend(Input::default().with_trace(name, text).trace);
        }
    }
    files
}

pub(super) async fn keep_file(digest: u64, file: &Trace) -> Outcome<()> {
    let key = key_of(digest);
    let texts = Array::of2(&file.name.as_str().into(), &file.text.as_str().into());
    // The file goes first, so that a read which follows at once is queued behind it.
    of_deployment().put(FILES, &key, &texts).await?;
    note_use(&key, file.text.len()).await?;
    remove_oldest_files().await
}

fn key_of(digest: u64) -> String {
    format!("{digest:016x}")
}

async fn note_use(key: &str, bytes: usize) -> Outcome<()> {
    let entry = Array::of3(&key.into(), &Date::now().into(), &(bytes as f64).into());
    of_deployment().put(USES, key, &entry).await
}

async fn remove_oldest_files() -> Outcome<()> {
    let read = |entry: JsValue| {
        let entry: Array = entry.dyn_into().ok()?;
        Some((entry.get(0).as_string()?, entry.get(1).as_f64()?, entry.get(2).as_f64()?))
    };
    let database = of_deployment();
    let mut uses: Vec<_> = database.values(USES).await?.iter().filter_map(read).collect();
    uses.sort_by(|(_, a, _), (_, b, _)| b.total_cmp(a));
    let mut total = 0.0;
    for (newer, (key, _, bytes)) in uses.into_iter().enumerate() {
        total += bytes;
        if newer >= MOST_FILES || total > MOST_FILE_BYTES {
            database.delete(FILES, &key).await?;
            database.delete(USES, &key).await?;
        }
    }
    Ok(())
}

/// Removes the draft and every file, but not the saved scenarios.
pub async fn forget() -> Outcome<()> {
    for store in [DRAFT, FILES, USES] {
        of_deployment().clear(store).await?;
    }
    of_origin().clear(DRAFT).await
}
