//! Holds the state, and does what its reducer asks of the browser.

pub mod address;
pub mod assets;
mod database;
pub mod files;
pub mod storage;

use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};

use gloo_events::EventListener;
use gloo_timers::callback::Timeout;
use gloo_utils::window;
use js_sys::Date;
use trainyard::Input;
use wasm_bindgen_futures::spawn_local;
use yew::prelude::*;

use crate::same::Same;
use crate::state::{Action, Arrival, Dispatch, Effect, State};
use crate::worker::{Client, Request, read_opening_replies};

/// A run waits this long for the next keystroke.
const TYPING_MS: u32 = 150;
const PAUSE_MS: u32 = 300;

struct Store {
    /// `None` until the first address has been read.
    state: RefCell<Option<Rc<State>>>,
    dispatch: Dispatch,
    render: UseForceUpdateHandle,
    engine: Rc<Client>,
    next_run: Cell<Option<Timeout>>,
    next_pause: Cell<Option<Timeout>>,
    /// How many addresses the page has come to, and how many of them it has opened or passed over.
    arrivals: Cell<u32>,
    opened: Cell<u32>,
}

/// The state, and where to send actions. `None` until the first address has been read.
#[hook]
pub fn use_store() -> Option<(Rc<State>, Dispatch)> {
    let render = use_force_update();
    let store = use_memo((), |()| Store::new(render));
    let listening = (*store).clone();
    use_effect_with((), move |()| {
        listening.clone().arrive();
        let listener =
            EventListener::new(&window(), "popstate", move |_| listening.clone().arrive());
        || drop(listener)
    });
    let state = store.state.borrow().clone();
    state.map(|state| (state, store.dispatch.clone()))
}

impl Store {
    fn new(render: UseForceUpdateHandle) -> Rc<Self> {
        Rc::new_cyclic(|store: &Weak<Self>| {
            let store = store.clone();
            let reduce = move |action| {
                if let Some(store) = store.upgrade() {
                    store.reduce(action);
                }
            };
            Self {
                state: RefCell::default(),
                dispatch: Dispatch(reduce.into()),
                render,
                engine: Rc::default(),
                next_run: Cell::default(),
                next_pause: Cell::default(),
                arrivals: Cell::default(),
                opened: Cell::default(),
            }
        })
    }

    /// Opens the address, once its files have come from the browser's storage.
    fn arrive(self: Rc<Self>) {
        self.next_pause.take();
        self.arrivals.update(|count| count + 1);
        let (number, link) = (self.arrivals.get(), address::read());
        spawn_local(async move {
            let files = match &link {
                Some(Ok(shared)) => storage::files(&shared.kept_files).await,
                _ => Vec::new(),
            };
            if number == self.arrivals.get() {
                self.opened.set(number);
                self.reduce(Action::Navigate(Arrival { link, files }));
            }
        });
    }

    fn reduce(&self, action: Action) {
        let before = self.state.borrow().clone();
        let (state, effects) = match (before, action) {
            (Some(state), action) => state.reduce(action, Date::now()),
            (None, Action::Navigate(arrival)) => State::opened(arrival),
            (None, _) => return,
        };
        self.state.replace(Some(Rc::new(state)));
        for effect in effects {
            self.perform(effect);
        }
        self.render.force_update();
    }

    /// Takes the place of any request that is still waiting for its delay.
    fn ask(
        &self,
        input: Same<Input>,
        request: impl FnOnce(Input) -> Request + 'static,
        delay_ms: u32,
    ) {
        let (engine, dispatch) = (self.engine.clone(), self.dispatch.clone());
        let ask = move || {
            let request = request((*input).clone());
            let hear = move |reply| dispatch.dispatch(Action::Hear(input.clone(), reply));
            engine.ask(request, hear.into());
        };
        self.next_run.set(Some(Timeout::new(delay_ms, ask)));
    }

    fn perform(&self, effect: Effect) {
        let dispatch = self.dispatch.clone();
        match effect {
            Effect::Run { input, may_be_long, is_urgent } => {
                let request = move |input| Request::Run { input, may_be_long };
                self.ask(input, request, if is_urgent { 0 } else { TYPING_MS });
            }
            Effect::Fit { input, configuration, for_nodes } => {
                self.ask(input, |input| Request::Fit { input, configuration, for_nodes }, 0);
            }
            Effect::Calibrate(input) => self.ask(input, Request::Calibrate, 0),
            Effect::ShowOpening(input) => {
                let engine = self.engine.clone();
                spawn_local(async move {
                    let file = assets::bytes("opening").await;
                    match file.as_deref().and_then(read_opening_replies) {
                        Some(replies) => {
                            for reply in replies {
                                dispatch.dispatch(Action::Hear(input.clone(), Some(reply)));
                            }
                            engine.start();
                        }
                        None => dispatch.dispatch(Action::Hear(input, None)),
                    }
                });
            }
            Effect::Stop => {
                self.next_run.take();
                self.engine.stop();
            }
            // While its files are being read, the address is already another state's.
            Effect::Address { .. } | Effect::AwaitPause if self.opened != self.arrivals => {}
            Effect::Address { entry, is_new } => address::write(&entry, is_new),
            Effect::AwaitPause => {
                let pause = move || dispatch.dispatch(Action::Pause);
                self.next_pause.set(Some(Timeout::new(PAUSE_MS, pause)));
            }
            Effect::KeepFile(digest, file) => spawn_local(async move {
                if storage::keep_file(digest, &file).await.is_err() {
                    dispatch.dispatch(Action::AddNote(format!(
                        "The browser could not store {}, so after a reload you will have to open it again.",
                        file.name
                    )));
                }
            }),
            // A browser that stores nothing still has the address, so a failure goes unreported.
            Effect::KeepDraft(fragment) => spawn_local(async move {
                let _ = storage::keep_draft(&fragment).await;
            }),
            Effect::FindDraft => spawn_local(async move {
                if let Some(draft) = storage::draft().await {
                    dispatch.dispatch(Action::Recover(draft));
                }
            }),
        }
    }
}
