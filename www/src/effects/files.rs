//! Files that the user opens, drops or saves. None of them leaves the browser.

use std::cell::RefCell;

use gloo_utils::window;
use js_sys::{Array, Promise, Uint8Array};
use serde_bytes::ByteBuf;
use trainyard::Trace;
use trainyard::unstable::{Brief, Shared};
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::{JsFuture, future_to_promise};
use web_sys::{Blob, File, FileList, HtmlAnchorElement, Url};
use yew::platform::pinned::oneshot;

use crate::state::{Action, Dispatch};
use crate::worker::{Client, FileKind, Reply, Request};

const LARGEST_MB: f64 = 256.0;

thread_local! {
    /// The latest opening, which the next one waits for, so that files open in the order given.
    static OPENING: RefCell<Promise> = RefCell::new(Promise::resolve(&JsValue::NULL));
}

pub fn open(files: Option<FileList>, dispatch: Dispatch) {
    let files = files.iter().flat_map(|list| (0..list.length()).filter_map(|at| list.get(at)));
    let (files, earlier) = (files.collect(), OPENING.with_borrow(Promise::clone));
    OPENING.set(future_to_promise(async move {
        JsFuture::from(earlier).await?;
        for action in actions(files).await.unwrap_or_else(|text| vec![Action::Complain(text)]) {
            dispatch.dispatch(action);
        }
        Ok(JsValue::NULL)
    }));
}

/// Scenarios go before traces and data, so that they can be dropped together. One file that cannot be
/// read stops them all, since the rest would mean something else without it.
async fn actions(files: Vec<File>) -> Result<Vec<Action>, String> {
    let (mut actions, mut encoded) = (Vec::new(), Vec::new());
    for file in files {
        let (name, bytes) = (file.name(), bytes(&file).await?);
        if name.ends_with(".trainyard") {
            let shared = Shared::from_bytes(&bytes).map_err(|error| format!("{name}: {error}"))?;
            actions.push(Action::OpenShared(shared));
        } else {
            encoded.push((name, ByteBuf::from(bytes)));
        }
    }
    let (mut configuration, mut tables) = (Vec::new(), Vec::new());
    for (kind, file) in decoded(encoded).await? {
        match kind {
            FileKind::Scenario => {
                actions.push(Action::OpenScenario { name: file.name, text: file.text })
            }
            FileKind::Configuration => configuration.push(file),
            FileKind::Table => tables.push(file),
        }
    }
    if configuration.is_empty() {
        actions.extend(
            tables.into_iter().map(|it| Action::OpenTable { name: it.name, text: it.text }),
        );
    } else {
        actions.push(Action::OpenCluster { configuration, tables });
    }
    Ok(actions)
}

async fn bytes(file: &File) -> Result<Vec<u8>, String> {
    let name = file.name();
    if file.size() > LARGEST_MB * 1e6 {
        return Err(format!(
            "{name} is over {LARGEST_MB} MB, which is more than the page can hold. Use the command line."
        ));
    }
    let buffer = JsFuture::from(file.array_buffer())
        .await
        .map_err(|_| format!("The browser could not read {name}."))?;
    Ok(Uint8Array::new(&buffer).to_vec())
}

/// A worker of their own inflates and decodes them, so that neither the page nor its run is held up.
async fn decoded(files: Vec<(String, ByteBuf)>) -> Result<Vec<(FileKind, Trace)>, String> {
    if files.is_empty() {
        return Ok(Vec::new());
    }
    let (worker, (sender, receiver)) = (Client::default(), oneshot::channel());
    let sender = RefCell::new(Some(sender));
    let hear = move |reply| {
        if let Some(sender) = sender.take() {
            // It fails only if nothing waits for the files any more.
            let _ = sender.send(reply);
        }
    };
    worker.ask(Request::Read(files), hear.into());
    match receiver.await {
        Ok(Some(Reply::Read(files))) => files.into_iter().collect(),
        _ => {
            Err("The engine could not load, or ran out of memory. Open the file again.".to_owned())
        }
    }
}

pub fn save(name: &str, bytes: &[u8], dispatch: &Dispatch) {
    let blob = Blob::new_with_u8_array_sequence(&Array::of1(&Uint8Array::from(bytes)));
    if blob.and_then(|blob| download(name, &blob)).is_err() {
        dispatch.dispatch(Action::Complain("The browser would not save the file.".to_owned()));
    }
}

/// A worker writes the file, so that the page need not hold its template.
pub fn save_brief(brief: Brief, dispatch: &Dispatch) {
    thread_local!(static WRITER: Client = Client::default());
    let dispatch = dispatch.clone();
    let on_reply = move |reply| match reply {
        Some(Reply::Exported(bytes)) => save("report.html", &bytes, &dispatch),
        _ => dispatch.dispatch(Action::Complain(
            "The engine could not write the report. Try again, or use the command line.".to_owned(),
        )),
    };
    WRITER.with(|writer| writer.ask(Request::Brief(Box::new(brief)), on_reply.into()));
}

fn download(name: &str, blob: &Blob) -> Result<(), JsValue> {
    let address = Url::create_object_url_with_blob(blob)?;
    let anchor: HtmlAnchorElement =
        window().document().ok_or(JsValue::NULL)?.create_element("a")?.unchecked_into();
    anchor.set_href(&address);
    anchor.set_download(name);
    anchor.click();
    Url::revoke_object_url(&address)
}
