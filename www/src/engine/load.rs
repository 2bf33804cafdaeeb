//! Where a worker's engine comes from.

use std::cell::RefCell;
use std::rc::Rc;

use gloo_events::EventListener;
use js_sys::Array;
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::{JsFuture, spawn_local};
use web_sys::{Event, Response, Window, Worker, WorkerOptions, WorkerType};

const WHOLE_FILES: [&str; 2] = ["engine.js", "engine_bg.wasm"];

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Engine {
    /// Part of the page's own binary, so it costs no download. It fails at what it lacks.
    #[default]
    Lean,
    /// The public `engine.js`.
    Whole,
}

impl Engine {
    pub fn start_worker(self) -> Result<Worker, JsValue> {
        let options = WorkerOptions::new();
        options.set_type(WorkerType::Module);
        let worker = Worker::new_with_options(&address("worker.js"), &options)?;
        let [script, wasm] = match self {
            Self::Lean => [starter("data-script").into(), wasm_bindgen::module()],
            Self::Whole => WHOLE_FILES.map(|file| address(file).into()),
        };
        worker.post_message(&Array::of2(&script, &wasm))?;
        Ok(worker)
    }
}

/// Brings the whole engine into the browser's cache once a person does something.
pub fn prefetch_on_first_use(window: &Window) {
    let listeners = Rc::new(RefCell::new(Vec::new()));
    for kind in ["pointerdown", "keydown", "dragenter"] {
        let (all, fetcher) = (listeners.clone(), window.clone());
        listeners.borrow_mut().push(EventListener::new(window, kind, move |_| {
            all.take();
            let responses =
                WHOLE_FILES.map(|file| JsFuture::from(fetcher.fetch_with_str(&address(file))));
            spawn_local(async {
                for response in responses {
                    // A failure is reported if a worker comes to need the file.
                    drop(read_to_end(response).await);
                }
                announce_whole_engine();
            });
        }));
    }
}

/// A browser may pause a download whose body is not read.
async fn read_to_end(response: JsFuture) -> Result<JsValue, JsValue> {
    JsFuture::from(response.await?.unchecked_into::<Response>().array_buffer()?).await
}

/// Tells `start.js` that the whole engine has been downloaded, and so can be kept for offline use.
pub(super) fn announce_whole_engine() {
    if let (Some(window), Ok(event)) = (web_sys::window(), Event::new("wholeengine")) {
        let _ = window.dispatch_event(&event);
    }
}

/// For a file with no hash in its name. The query keeps another release's cached copy from use.
fn address(file: &str) -> String {
    format!("./{file}?{}", starter("src").rsplit('?').next().unwrap_or_default())
}

/// An attribute of the tag that loads `start.js`.
fn starter(attribute: &str) -> String {
    let tag = || web_sys::window()?.document()?.query_selector("script[data-wasm]").ok()?;
    tag().and_then(|tag| tag.get_attribute(attribute)).unwrap_or_default()
}
