//! Keeps the pool at work on a view's runs, and shows how far it has come.

use std::cell::Cell;
use std::rc::Rc;

use gloo_timers::callback::Timeout;
use js_sys::Date;
use trainyard::unstable::Trim;
use trainyard::{Error, Input};
use yew::prelude::*;

use crate::same::Same;
use crate::words::{counted, grouped, time_left};
use crate::worker::{Pool, Reply, Request, Task, Tasks};

/// Results that arrive within this time are drawn together.
const REDRAW_MS: u32 = 100;

#[derive(Clone, Copy, PartialEq)]
enum Halt {
    ByUser,
    ByFailure,
}

pub struct Progress {
    halt: Option<Halt>,
    set_halt: Callback<Option<Halt>>,
    pace: Rc<Cell<Pace>>,
}

/// How a batch has got on since it last began or went on.
#[derive(Clone, Copy, Default)]
struct Pace {
    began_ms: f64,
    /// The runs that have ended, with the shares of those that are under way.
    runs: f64,
    /// The runs that were done before, which the view knows.
    earlier: Option<usize>,
}

/// The task that measures `input`. An input that could not be made has none, and `keep` hears why at once.
pub fn measuring(
    input: Result<Input, Error>,
    trim: Trim,
    keep: impl Fn(Reply) + 'static,
) -> Option<Task> {
    match input {
        Ok(input) => Some((Request::Measure { input, trim }, Box::new(keep))),
        Err(error) => {
            keep(Reply::Refused(error));
            None
        }
    }
}

/// Runs `tasks` while `is_wanted`, afresh for each `key`. They should leave out what is done.
#[hook]
pub fn use_batch<K: Clone + PartialEq + 'static>(
    pool: &Same<Pool>,
    key: K,
    is_wanted: bool,
    tasks: Box<dyn FnOnce() -> Tasks>,
) -> Progress {
    let (halted, render) = (use_state(|| None::<(K, Halt)>), use_force_update());
    let halt = halted.as_ref().filter(|(of, _)| *of == key).map(|(_, halt)| *halt);
    let (setter, of) = (halted.setter(), key.clone());
    let set_halt = Callback::from(move |halt: Option<Halt>| {
        setter.set(halt.map(|halt| (of.clone(), halt)));
    });
    let (pool, fail, is_due) = (pool.clone(), set_halt.clone(), Rc::new(Cell::new(false)));
    let pace = use_memo((), |()| Cell::new(Pace::default()));
    let [counted_pace, first_pace] = [pace.clone(), pace.clone()];
    let on_advance = Callback::from(move |advance: Option<f64>| {
        let Some(runs) = advance else { return fail.emit(Some(Halt::ByFailure)) };
        counted_pace.update(|pace| Pace { runs: pace.runs + runs, ..pace });
        if !is_due.replace(true) {
            let (is_due, render) = (is_due.clone(), render.clone());
            let redraw = move || {
                is_due.set(false);
                render.force_update();
            };
            Timeout::new(REDRAW_MS, redraw).forget();
        }
    });
    use_effect_with((key, is_wanted && halt.is_none()), move |(_, is_on)| {
        let batch = is_on.then(|| {
            // Some runs are refused before they reach a worker.
            on_advance.emit(Some(0.0));
            first_pace.set(Pace { began_ms: Date::now(), ..Pace::default() });
            pool.start(tasks(), on_advance)
        });
        || drop(batch)
    });
    Progress { halt, set_halt, pace }
}

impl Progress {
    /// As if it had been stopped, for a run outside the pool. `resume` starts that one again.
    pub fn stopped_elsewhere(self, resume: Callback<()>) -> Self {
        let Self { set_halt, pace, .. } = self;
        let set_halt = move |halt| {
            set_halt.emit(halt);
            resume.emit(());
        };
        Self { halt: Some(Halt::ByUser), set_halt: set_halt.into(), pace }
    }

    pub fn is_halted(&self) -> bool {
        self.halt.is_some()
    }

    /// The words for the time left, at the pace so far.
    fn time_left(&self, done: usize, all: usize) -> String {
        let mut pace = self.pace.get();
        let earlier = *pace.earlier.get_or_insert(done.saturating_sub(pace.runs as usize));
        self.pace.set(pace);
        let share = pace.runs / all.saturating_sub(earlier).max(1) as f64;
        time_left(share, (Date::now() - pace.began_ms) / 1e3)
    }

    pub fn view(&self, done: usize, all: usize) -> Html {
        let all_runs = counted(all, "run");
        let so_far = format!("{} of {all_runs}", grouped(done as u64));
        let set = |halt| self.set_halt.reform(move |_| halt);
        let state = match self.halt {
            _ if done == all => html! { <small>{all_runs}</small> },
            None => html! {
                <>
                    <small>{so_far}{self.time_left(done, all)}</small>
                    <progress aria-label="Runs done" value={(done as f64 / all as f64).to_string()} />
                    <button onclick={set(Some(Halt::ByUser))}>{"Stop"}</button>
                </>
            },
            Some(Halt::ByUser) => html! {
                <>
                    <small>{format!("Stopped at {so_far}")}</small>
                    <button onclick={set(None)}>{"Continue"}</button>
                </>
            },
            Some(Halt::ByFailure) => html! {
                <>
                    <small class="problem">{"The engine could not load, or ran out of memory."}</small>
                    <button onclick={set(None)}>{"Try again"}</button>
                </>
            },
        };
        html! { <div class="progress">{state}</div> }
    }
}
