//! The page's side of a worker.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use gloo_events::EventListener;
use wasm_bindgen::JsCast;
use web_sys::{Worker, WorkerOptions, WorkerType};
use yew::Callback;

use super::messages::{Reply, Request, pack, unpack};

/// Hears only the replies to its latest request. `None` means that the worker has failed, and the
/// next request starts another.
#[derive(Default)]
pub struct Client {
    shared: Rc<Shared>,
    listeners: RefCell<Vec<EventListener>>,
}

#[derive(Default)]
struct Shared {
    worker: RefCell<Option<Worker>>,
    is_ready: Cell<bool>,
    unsent: RefCell<Option<Request>>,
    number: Cell<u32>,
    on_reply: RefCell<Callback<Option<Reply>>>,
}

impl Client {
    pub fn ask(&self, request: Request, on_reply: Callback<Option<Reply>>) {
        self.shared.number.update(|number| number + 1);
        self.shared.on_reply.replace(on_reply);
        self.shared.unsent.replace(Some(request));
        self.start();
        self.shared.flush();
    }

    /// Asks for the latest request's results as they stand.
    pub fn stop(&self) {
        if self.shared.is_ready.get() {
            self.shared.unsent.replace(Some(Request::Stop));
            self.shared.flush();
        }
    }

    /// Loads the worker, if it is not loaded.
    pub fn start(&self) {
        if self.shared.worker.borrow().is_some() {
            return;
        }
        let options = WorkerOptions::new();
        options.set_type(WorkerType::Module);
        let Ok(worker) = Worker::new_with_options(&format!("./worker.js?{}", build()), &options)
        else {
            return self.shared.fail();
        };
        let (hearing, failing) = (self.shared.clone(), self.shared.clone());
        self.listeners.replace(vec![
            EventListener::new(&worker, "message", move |event| {
                hearing.hear(unpack(event.unchecked_ref()))
            }),
            EventListener::new(&worker, "error", move |_| failing.fail()),
        ]);
        self.shared.worker.replace(Some(worker));
    }
}

impl Shared {
    fn flush(&self) {
        let Some(worker) = self.worker.borrow().clone().filter(|_| self.is_ready.get()) else {
            return;
        };
        if let Some(request) = self.unsent.take() {
            let (message, buffers) = pack(self.number.get(), &request);
            if worker.post_message_with_transfer(&message, &buffers).is_err() {
                self.fail();
            }
        }
    }

    fn hear(&self, message: Option<(u32, Reply)>) {
        match message {
            Some((_, Reply::Ready)) => {
                self.is_ready.set(true);
                self.flush();
            }
            Some((number, reply)) if number == self.number.get() => self.tell(Some(reply)),
            Some(_) => {}
            None => self.fail(),
        }
    }

    fn fail(&self) {
        self.worker.take().inspect(|worker| worker.terminate());
        self.is_ready.set(false);
        self.tell(None);
    }

    fn tell(&self, reply: Option<Reply>) {
        let on_reply = self.on_reply.borrow().clone();
        on_reply.emit(reply);
    }
}

/// The name of the page's own script, which holds a hash of this build.
fn build() -> String {
    let script = || {
        web_sys::window()?
            .document()?
            .query_selector("link[rel=modulepreload]")
            .ok()??
            .get_attribute("href")
    };
    script().unwrap_or_default().replace(['.', '/'], "")
}
