//! The page's side of a worker.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use gloo_events::EventListener;
use gloo_timers::callback::Timeout;
use wasm_bindgen::prelude::*;
use web_sys::{Event, Worker};
use yew::Callback;

use super::messages::{Reply, Request, pack, unpack};
use crate::results::Parts;

/// How long a worker has to hear a request, so that Cancel takes effect within a second.
const PATIENCE_MS: u32 = 900;

#[wasm_bindgen]
extern "C" {
    /// `start.js` defines it.
    #[wasm_bindgen(catch, js_name = startEngineWorker)]
    fn start_engine_worker() -> Result<Worker, JsValue>;
}

/// Hears only the replies to its latest request. `None` means that the worker has failed, and the
/// next request starts another.
#[derive(Default)]
pub struct Client(Rc<Shared>);

#[derive(Default)]
struct Shared {
    worker: RefCell<Option<(Worker, [EventListener; 2])>>,
    is_ready: Cell<bool>,
    latest: RefCell<Option<Request>>,
    number: Cell<u32>,
    /// The parts of the results that are arriving.
    parts: RefCell<Parts>,
    /// How many requests the worker has yet to hear, and when it is replaced unless it has.
    unheard: Cell<u32>,
    deadline: RefCell<Option<Timeout>>,
    on_reply: RefCell<Callback<Option<Reply>>>,
}

impl Client {
    pub fn ask(&self, request: Request, on_reply: Callback<Option<Reply>>) {
        self.0.number.update(|number| number + 1);
        self.0.on_reply.replace(on_reply);
        self.0.latest.replace(Some(request));
        self.start();
        self.0.send_latest();
        self.0.insist(Shared::start);
    }

    /// Loads the worker, if it is not loaded.
    pub fn start(&self) {
        if self.0.worker.borrow().is_none() {
            self.0.start();
        }
    }

    /// Asks for the latest request's results as they stand.
    pub fn stop(&self) {
        if !self.0.send(&Request::Stop) {
            self.0.fail();
        }
        self.0.insist(|shared| shared.tell(Some(Reply::Ended { was_stopped: true })));
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        if let Some((worker, _)) = self.worker.take() {
            worker.terminate();
        }
    }
}

impl Shared {
    fn start(self: &Rc<Self>) {
        let Ok(worker) = start_engine_worker() else { return self.fail() };
        let listen = |kind, act: fn(&Rc<Self>, &Event)| {
            let shared = Rc::downgrade(self);
            EventListener::new(&worker, kind, move |event| {
                if let Some(shared) = shared.upgrade() {
                    act(&shared, event);
                }
            })
        };
        let listeners = [listen("message", Self::hear), listen("error", |shared, _| shared.fail())];
        self.worker.replace(Some((worker, listeners)));
    }

    /// Says whether the worker is sound. One that is still loading is sent nothing.
    fn send(&self, request: &Request) -> bool {
        let (Some((worker, _)), true) = (&*self.worker.borrow(), self.is_ready.get()) else {
            return true;
        };
        self.unheard.update(|count| count + 1);
        let (message, buffers) = pack(self.number.get(), request);
        worker.post_message_with_transfer(&message, &buffers).is_ok()
    }

    fn send_latest(self: &Rc<Self>) {
        self.parts.take();
        if !self.latest.borrow().iter().all(|request| self.send(request)) {
            self.fail();
        }
    }

    fn hear(self: &Rc<Self>, event: &Event) {
        match unpack(event.unchecked_ref()) {
            Some((_, Reply::Ready)) => {
                self.is_ready.set(true);
                self.send_latest();
            }
            Some((_, Reply::Heard)) => {
                self.unheard.update(|count| count.saturating_sub(1));
                if self.unheard.get() == 0 {
                    self.deadline.take();
                }
            }
            Some((number, reply)) if number == self.number.get() => self.gather(reply),
            Some(_) => {}
            None => self.fail(),
        }
    }

    fn gather(&self, mut reply: Reply) {
        match reply {
            Reply::Part(part) => return self.parts.borrow_mut().add(part),
            Reply::Results(ref mut results) => self.parts.take().complete(results),
            _ => {}
        }
        self.tell(Some(reply));
    }

    /// Replaces the worker unless it soon hears what it was just sent, and then calls `go_on`. It
    /// listens only between slices of its work, and one iteration or one search can be long.
    fn insist(self: &Rc<Self>, go_on: fn(&Rc<Self>)) {
        if !self.is_ready.get() {
            return;
        }
        let shared = Rc::downgrade(self);
        let give_up = move || {
            if let Some(shared) = shared.upgrade() {
                shared.dismiss();
                go_on(&shared);
            }
        };
        self.deadline.replace(Some(Timeout::new(PATIENCE_MS, give_up)));
    }

    fn dismiss(&self) {
        if let Some((worker, _)) = self.worker.take() {
            worker.terminate();
        }
        self.is_ready.set(false);
        self.parts.take();
        self.unheard.set(0);
        self.deadline.take();
    }

    fn fail(&self) {
        self.dismiss();
        self.tell(None);
    }

    fn tell(&self, reply: Option<Reply>) {
        let on_reply = self.on_reply.borrow().clone();
        on_reply.emit(reply);
    }
}
