//! The worker's side: runs one request at a time, in turns, so that it hears the next.

use std::cell::RefCell;
use std::rc::Rc;

use gloo_events::EventListener;
use gloo_timers::callback::Timeout;
use js_sys::Date;
use trainyard::unstable::{self, Recording, Watch};
use trainyard::{Error, Input, Simulation};
use wasm_bindgen::prelude::*;
use web_sys::DedicatedWorkerGlobalScope;

use super::messages::{Fitted, Reply, Request, Results, pack, unpack};

const TURN_MS: f64 = 80.0;
const FIRST_RESULTS_MS: f64 = 200.0;
const PARTIAL_RESULTS_MS: f64 = 600.0;
/// A run that is expected to take longer waits to be confirmed.
const LONG_RUN_SECONDS: f64 = 5.0;

struct Task {
    number: u32,
    simulation: Simulation,
    is_whole_run: bool,
    partial_due_ms: f64,
    next_turn: Option<Timeout>,
}

type Current = Rc<RefCell<Option<Task>>>;

/// Starts to answer the page. Both binaries export it for `worker.js`, and it is not in the API.
#[wasm_bindgen(js_name = __servePage, skip_typescript)]
pub fn serve() {
    let current = Current::default();
    let listener = EventListener::new(&scope(), "message", move |event| {
        if let Some((number, request)) = unpack(event.unchecked_ref()) {
            accept(&current, number, request);
        }
    });
    listener.forget();
    reply(0, &Reply::Ready);
}

fn scope() -> DedicatedWorkerGlobalScope {
    js_sys::global().unchecked_into()
}

fn reply(number: u32, reply: &Reply) {
    let (message, buffers) = pack(number, reply);
    // It fails only if the page has gone.
    let _ = scope().post_message_with_transfer(&message, &buffers);
}

fn accept(current: &Current, number: u32, request: Request) {
    let earlier = current.take();
    let (input, watch, may_be_long) = match request {
        Request::Run { input, may_be_long, fit } => {
            reply(number, &Reply::ModelNames(unstable::model_names()));
            if let Some(without_trace) = fit {
                reply(number, &Reply::Fitted(fitted(&input, &without_trace)));
            }
            (input, Watch::default(), may_be_long)
        }
        Request::Record { input, watch } => (input, watch, true),
        Request::Stop => return earlier.into_iter().for_each(|task| task.end(true)),
        Request::Export { format, results } => {
            return reply(number, &Reply::Exported(super::export::write(format, &results)));
        }
    };
    drop(earlier);
    let mut simulation = match Simulation::new(&input) {
        Ok(simulation) => simulation,
        Err(error) => return reply(number, &Reply::Refused(error)),
    };
    if !may_be_long
        && let Some(seconds) =
            simulation.estimated_seconds().filter(|seconds| *seconds > LONG_RUN_SECONDS)
    {
        return reply(number, &Reply::Long(seconds));
    }
    unstable::watch(&mut simulation, watch);
    let partial_due_ms = Date::now() + FIRST_RESULTS_MS;
    current.replace(Some(Task {
        number,
        simulation,
        is_whole_run: watch.until_s.is_none(),
        partial_due_ms,
        next_turn: None,
    }));
    take_turn(current);
}

fn fitted(input: &Input, without_trace: &str) -> Result<Fitted, Error> {
    let inspection = unstable::inspect(input)?;
    let is_from_nodes = inspection.format == "nodes";
    let scenario = inspection.fit(if is_from_nodes { without_trace } else { &input.scenario })?;
    Ok(Fitted { cluster: inspection.cluster_offer.unwrap_or_default(), scenario, is_from_nodes })
}

fn take_turn(current: &Current) {
    let Some(mut task) = current.take() else { return };
    let began = Date::now();
    while Date::now() - began < TURN_MS {
        if !task.simulation.advance() {
            return task.end(false);
        }
    }
    if task.is_whole_run {
        task.show_progress();
    }
    let later = current.clone();
    task.next_turn = Some(Timeout::new(0, move || take_turn(&later)));
    current.replace(Some(task));
}

impl Task {
    fn show_progress(&mut self) {
        let began = Date::now();
        if began >= self.partial_due_ms {
            reply(self.number, &Reply::Partial(self.results()));
            // A large report is sent less often, so that reporting stays a tenth of the work.
            self.partial_due_ms =
                Date::now() + PARTIAL_RESULTS_MS.max(10.0 * (Date::now() - began));
        }
        let (done, clock_s) =
            (self.simulation.progress(), unstable::clock_seconds(&self.simulation));
        reply(self.number, &Reply::Progress { done, clock_s });
    }

    fn results(&mut self) -> Box<Results> {
        Box::new(Results {
            report: self.simulation.report(),
            layout: unstable::layout(&self.simulation),
            recording: Recording::default(),
            clock_s: unstable::clock_seconds(&self.simulation),
        })
    }

    fn end(mut self, was_stopped: bool) {
        if !self.is_whole_run {
            return reply(self.number, &Reply::Recorded(unstable::recording(self.simulation)));
        }
        let mut results = self.results();
        results.recording = unstable::recording(self.simulation);
        reply(self.number, &Reply::Ended { results, was_stopped });
    }
}
