//! The built page, used as a person would use it.

mod compare;
mod controls;
mod download;
mod editor;
mod export;
mod failures;
mod federated;
mod files;
mod gallery;
mod help;
mod javascript;
mod keeping;
mod keyboard;
mod layout;
mod lessons;
mod links;
mod long_runs;
mod npm;
mod offline;
mod organisations;
mod playing;
mod policy;
mod scripts;
mod search;
mod slurm;
#[path = "../../../engine/snapshot.rs"]
mod snapshot;
mod sweep;
mod training;
mod transformers;
mod waits;
mod workers;

use fantoccini::Locator;
use fantoccini::key::Key;
use serde_json::{Value, json};
use trainyard::Input;
use trainyard::unstable::Shared;
use trainyard_browser::{Browser, eventually, serve};

const SETTLED: &str = "main[aria-busy=false] .results:not(.stale)";

async fn open_page() -> (String, Browser) {
    let address = serve().await;
    let page = Browser::open(&address).await;
    page.expect(".finding", "shares rack 0's uplink").await;
    (address, page)
}

async fn open_scenario(scenario: &str) -> Browser {
    let fragment = Shared::new(Input::new(scenario), Default::default()).to_fragment().unwrap();
    Browser::open(&format!("{}#{fragment}", serve().await)).await
}

/// The run that the page's address holds.
async fn in_address(page: &Browser) -> Result<Shared, String> {
    let address = page.client.current_url().await.unwrap();
    Shared::from_link(address.as_str()).map_err(|error| error.to_string())
}

/// Calls a `method` of one of IndexedDB's stores, once the page has made its `database`.
async fn ask_store(
    page: &Browser,
    [database, store]: [&str; 2],
    method: &str,
    arguments: Value,
) -> Value {
    // Opening a database that is not there would make it, without the page's stores.
    let body = "const [database, store, method, given] = arguments;
        return new Promise((resolve) => Object.assign(indexedDB.open(database), {
            onupgradeneeded: ({ target }) => target.transaction.abort(),
            onerror: () => resolve([]),
            onsuccess: ({ target: { result } }) => {
                const transaction = result.transaction(store, 'readwrite');
                const request = transaction.objectStore(store)[method](...given);
                transaction.oncomplete = () =>
                    resolve([ArrayBuffer.isView(request.result) ? [...request.result] : request.result]);
            },
        }))";
    let arguments = [json!(database), json!(store), json!(method), arguments];
    eventually(async || {
        let answer = page.script(body, &arguments).await;
        answer.get(0).cloned().ok_or(format!("there is no database `{database}`"))
    })
    .await
}

/// Waits until the browser's storage has a file.
async fn files_stored(page: &Browser) {
    let database = format!("trainyard {}", page.client.current_url().await.unwrap().path());
    eventually(async || {
        let count = ask_store(page, [&database, "files"], "count", json!([])).await;
        if count == 0 { Err("no file is stored".to_owned()) } else { Ok(()) }
    })
    .await;
}

/// Moves the cursor to this share of the run.
async fn seek(page: &Browser, share: f64) {
    let body = "const bar = document.querySelector('[type=range]');
        bar.value = arguments[0] * bar.max;
        bar.dispatchEvent(new InputEvent('input', { bubbles: true }));";
    page.script(body, &[json!(share)]).await;
}

async fn choose(page: &Browser, key: &str, name: &str) {
    let menu = page.client.wait().for_element(Locator::Id(key)).await.unwrap();
    menu.select_by_value(name).await.unwrap();
}

/// Types `text` over what the box with this label holds, and presses Enter.
async fn enter(page: &Browser, label: &str, text: &str) {
    page.fill(&format!("[aria-label='{label}']"), &format!("{text}\n")).await;
}

/// What the text editor holds.
async fn source(page: &Browser) -> String {
    page.expect(".cm-line", "").await.replace('|', "\n")
}

/// Types `text` over what the text editor holds.
async fn retype(page: &Browser, text: &str) {
    page.in_editor(".cm-content").await.click().await.unwrap();
    page.type_keys(&(Key::Control + "a")).await;
    page.type_keys(text).await;
}

/// The name and the bytes of the file that pressing these buttons saves.
async fn saved_by(page: &Browser, labels: &[&str]) -> Value {
    let keep = "URL.createObjectURL = (blob) => { window.saved = blob; return 'blob:'; };
        window.savedAs = new Promise((resolve) => {
            HTMLAnchorElement.prototype.click = function () { resolve(this.download); };
        });";
    page.script(keep, &[]).await;
    for label in labels {
        page.press(label).await;
    }
    let read = "return savedAs.then(async (name) => [name, [...new Uint8Array(await saved.arrayBuffer())]])";
    page.script(read, &[]).await
}

/// Sixty jobs in Tiresias's columns, more than 12 GPUs can take at once.
fn trace() -> String {
    let rows = (0..60).map(|job| {
        let (gpus, model) =
            ([1, 3, 2, 5, 3][job % 5], ["vgg16", "inception3", "alexnet", "resnet50"][job % 4]);
        format!("{job},{gpus},{},{},{model},120,5\n", 5 * job, 60 + 21 * (job % 9))
    });
    format!(
        "job_id,num_gpu,submit_time,iterations,model_name,duration,interval\n{}",
        rows.collect::<String>()
    )
}
