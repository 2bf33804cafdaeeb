//! The worker's side: runs one request at a time, in turns, so that it hears the next.

use std::cell::RefCell;
use std::rc::Rc;

use gloo_events::EventListener;
use gloo_timers::callback::Timeout;
use js_sys::Date;
use trainyard::unstable::{
    self, Anonymous, Calibration, Forecast, Imported, Labour, Shared, Trim, Watch,
};
use trainyard::{Error, Input, Simulation, Trace};
use wasm_bindgen::prelude::*;
use web_sys::DedicatedWorkerGlobalScope;

use super::messages::{Fitted, Packed, Progress, Reply, Request, pack, unpack};
use crate::api::MEMORY_BYTES;
use crate::results::{Outcome, Results, Run};
use crate::same::Same;

/// The worker hears a new request only between turns.
const TURN_MS: f64 = 80.0;
/// A run that is expected to take longer sends its progress before its first turn.
const SECONDS_WITHOUT_PROGRESS: f64 = 1.0;
/// A run that lasts this long shows its results so far.
const FIRST_RESULTS_MS: f64 = 200.0;
/// The shortest time from one set of partial results to the next.
const PARTIAL_RESULTS_MS: f64 = 600.0;
/// After partial results, a run goes on for at least this many times as long as they took to send.
const RUNNING_PER_REPORT: f64 = 20.0;
/// The page holds the results that it shows while the next arrive, so a larger run shows only its last.
const MOST_JOBS_IN_PARTIAL_RESULTS: usize = 100_000;
/// A run that is expected to take longer waits to be confirmed.
const LONG_PACKETS_SECONDS: f64 = 5.0;
const LONG_SECONDS: f64 = 60.0;

/// What a request wants of its run.
#[derive(Clone, Copy, PartialEq)]
enum Goal {
    /// Progress, partial results, and at the end everything.
    Whole,
    Recording(Watch),
    Outcome,
    Measurement(Trim),
}

struct Task {
    number: u32,
    simulation: Simulation,
    goal: Goal,
    /// The input without its files, which the simulation has read.
    input: Input,
    began_ms: f64,
    partial_due_ms: f64,
    next_turn: Option<Timeout>,
}

type Current = Rc<RefCell<Option<Task>>>;

/// Starts to answer the page's requests.
pub fn serve() {
    let current = Current::default();
    let listener = EventListener::new(&scope(), "message", move |event| {
        reply(0, &Reply::Heard);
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
    let (input, goal, may_be_long) = match request {
        Request::Run { input, may_be_long } => {
            reply(number, &Reply::ModelNames(unstable::model_names()));
            (input, Goal::Whole, may_be_long)
        }
        Request::Read(files) => {
            let read = files.into_iter().map(|(name, bytes)| super::reading::read(name, &bytes));
            return reply(number, &Reply::Read(read.collect()));
        }
        Request::Fit { input, configuration, for_nodes } => {
            return reply(number, &Reply::Fitted(fitted(input, configuration, &for_nodes)));
        }
        Request::Calibrate(input) => return reply(number, &Reply::Calibrated(calibrated(&input))),
        Request::Candidates { input, search } => {
            return reply(number, &Reply::Candidates(search.candidates(&input)));
        }
        Request::Brief(brief) => {
            return reply(number, &Reply::Exported(brief.html(Date::now() / 1e3).into_bytes()));
        }
        Request::Record { input, watch } => (input, Goal::Recording(watch), true),
        Request::Compare(input) => (input, Goal::Outcome, true),
        Request::Measure { input, trim } => (input, Goal::Measurement(trim), true),
        Request::Stop => {
            if let Some(task) = earlier {
                task.end(true);
            }
            return;
        }
        Request::Export { format, results } => {
            return reply(number, &Reply::Exported(super::export::write(format, &results)));
        }
        Request::Pack { shared, replaces_names } => {
            let packed = packed(&shared, replaces_names);
            return reply(number, &packed.map_or_else(Reply::Refused, Reply::Packed));
        }
    };
    drop(earlier);
    let mut simulation = match Simulation::new(&input) {
        Ok(simulation) => simulation,
        Err(error) => return reply(number, &Reply::Refused(error)),
    };
    let forecast = unstable::forecast(&simulation);
    let unpacks = matches!(goal, Goal::Whole | Goal::Outcome);
    let bytes = if unpacks { forecast.bytes_unpacked } else { forecast.bytes };
    if let Err(error) = forecast.check_memory(bytes, MEMORY_BYTES) {
        return reply(number, &Reply::Refused(error));
    } else if !may_be_long && is_long(&forecast) {
        return reply(number, &Reply::Long(forecast));
    }
    match goal {
        Goal::Whole => unstable::watch(&mut simulation, Watch::default()),
        Goal::Recording(watch) => unstable::watch(&mut simulation, watch),
        Goal::Outcome | Goal::Measurement(_) => {}
    }
    // Even its first slice can be long, and Cancel comes with the progress.
    if goal == Goal::Whole && forecast.seconds > SECONDS_WITHOUT_PROGRESS {
        reply(number, &Reply::Progress(Progress::default()));
    }
    let began_ms = Date::now();
    let shows_partial_results =
        goal == Goal::Whole && forecast.jobs <= MOST_JOBS_IN_PARTIAL_RESULTS;
    let partial_due_ms = if shows_partial_results { began_ms + FIRST_RESULTS_MS } else { f64::MAX };
    current.replace(Some(Task {
        number,
        simulation,
        goal,
        input: Input::new(input.scenario),
        began_ms,
        partial_due_ms,
        next_turn: None,
    }));
    take_turn(current);
}

fn is_long(forecast: &Forecast) -> bool {
    forecast.seconds
        > if forecast.labour == Labour::Packets { LONG_PACKETS_SECONDS } else { LONG_SECONDS }
}

fn packed(shared: &[u8], replaces_names: bool) -> Result<Packed, Error> {
    let shared = Shared::from_bytes(shared)?;
    let Anonymous { shared, has_renamed_jobs } = match replaces_names {
        true => Anonymous::new(shared)?,
        false => Anonymous { shared, has_renamed_jobs: false },
    };
    Ok(Packed { file: shared.to_bytes(), has_renamed_jobs })
}

pub fn fitted(input: Input, mut files: Vec<Trace>, for_nodes: &str) -> Result<Fitted, Error> {
    files.extend(input.trace);
    let mut imported = unstable::import(&files, &input.scenario)?;
    if imported.trace.as_ref().is_some_and(|(_, seen)| seen.format == "nodes") {
        imported = unstable::import(&files, for_nodes)?;
    }
    let Imported { scenario, cluster, trace, .. } = imported;
    let (format, jobs) = trace.map_or(("", 0), |(_, seen)| {
        (seen.format, seen.finished.jobs + seen.running.jobs + seen.pending.jobs)
    });
    let (format, cluster) = (format.to_owned(), cluster.unwrap_or_default());
    Ok(Fitted { scenario: scenario?, format, jobs, cluster })
}

pub fn calibrated(input: &Input) -> Result<Calibration, Error> {
    unstable::calibrate(vec![unstable::measured_runs(input)?])
}

fn take_turn(current: &Current) {
    let Some(mut task) = current.take() else { return };
    let began = Date::now();
    while Date::now() - began < TURN_MS {
        if !task.simulation.advance() {
            return task.end(false);
        }
    }
    if !matches!(task.goal, Goal::Recording(_)) {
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
            let results = self.send_parts(false);
            reply(self.number, &Reply::Results(results));
            reply(self.number, &Reply::Partial);
            // A large report is sent less often, so that reporting stays a small part of the work.
            let rest_ms = RUNNING_PER_REPORT * (Date::now() - began);
            self.partial_due_ms = Date::now() + PARTIAL_RESULTS_MS.max(rest_ms);
        }
        let progress = Progress {
            done: self.simulation.progress(),
            clock_s: unstable::clock_seconds(&self.simulation),
            elapsed_s: (Date::now() - self.began_ms) / 1e3,
        };
        reply(self.number, &Reply::Progress(progress));
    }

    fn send_parts(&mut self, has_finished: bool) -> Box<Results> {
        let send = |part| reply(self.number, &Reply::Part(part));
        Results::in_parts(&mut self.simulation, &self.input, has_finished, send)
    }

    fn end(mut self, was_stopped: bool) {
        if let Some(error) = self.simulation.error() {
            return reply(self.number, &Reply::Refused(error));
        }
        let answer = match self.goal {
            Goal::Outcome | Goal::Measurement(_) if was_stopped => return,
            Goal::Recording(_) => Reply::Recorded(unstable::recording(self.simulation)),
            Goal::Measurement(trim) => {
                let run = unstable::gather(&mut self.simulation);
                Reply::Measured(Box::new(unstable::measure(&run, trim)))
            }
            Goal::Outcome => {
                let results = Results::whole(&mut self.simulation, &self.input);
                let run = Run::new(Same::new(self.input), *results);
                Reply::Compared(Box::new(Outcome::of(&run).expect("it has finished")))
            }
            Goal::Whole => {
                let mut results = self.send_parts(!was_stopped);
                results.recording = unstable::recording(self.simulation);
                reply(self.number, &Reply::Results(results));
                Reply::Ended { was_stopped }
            }
        };
        reply(self.number, &answer);
    }
}
