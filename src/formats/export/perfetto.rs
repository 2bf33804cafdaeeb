//! The timeline in the Trace Event Format, which Perfetto opens.
//!
//! The cluster is process 1, with counters. Each job is a process, whose threads are its lanes.
//! Slices on one thread must not overlap, so those of a kind that do are spread over several.

use std::fmt::{self, Write};

use serde_json::{Value, json};

use crate::report::recording::{Layout, Recording};
use crate::report::{JobReport, JobState, Report, ServerOutage, each_stint};
use crate::runtime::{Activity, Span, Track};

const CLUSTER: usize = 1;
/// Perfetto reads a fraction of a microsecond through a double, which in a longer trace than this
/// can be a nanosecond off. Slices that touch would overlap, and it would drop some.
const LONGEST_IN_NANOS_S: f64 = 1e6;

/// Whole nanoseconds, so that slices which touch still do when they are read.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Nanos(i64);

impl Nanos {
    fn of(seconds: f64) -> Self {
        Self((seconds * 1e9 + 0.5) as i64)
    }

    fn floor(self, grain: Self) -> Self {
        Self(self.0 - self.0 % grain.0)
    }
}

/// Writes a time in the format's unit, the microsecond.
impl fmt::Display for Nanos {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.0 / 1_000, self.0 % 1_000) {
            (micros, 0) => write!(f, "{micros}"),
            (micros, nanos) => write!(f, "{micros}.{nanos:03}"),
        }
    }
}

struct Slice {
    lane: Lane,
    name: String,
    from: Nanos,
    until: Nanos,
    details: Value,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Lane {
    State,
    Compute,
    Update,
    Aggregate,
    Worker(u32),
    Server(u32),
    Stage(u32),
    Clients,
}

impl Lane {
    fn name(self) -> String {
        match self {
            Self::State => "state".into(),
            Self::Compute => "compute".into(),
            Self::Update => "update".into(),
            Self::Aggregate => "aggregate".into(),
            Self::Worker(worker) => format!("worker {worker}"),
            Self::Server(server) => format!("server {server}"),
            Self::Stage(stage) => format!("stage {stage}"),
            Self::Clients => "clients".into(),
        }
    }

    fn slice(
        self,
        name: impl Into<String>,
        (from_s, until_s): (f64, f64),
        details: Value,
    ) -> Slice {
        let (from, until) = (Nanos::of(from_s), Nanos::of(until_s.max(from_s)));
        Slice { lane: self, name: name.into(), from, until, details }
    }
}

/// Every job's waits and stints, with whatever steps and link loads `recording` has.
pub fn perfetto(report: &Report, layout: &Layout, recording: &Recording) -> Vec<u8> {
    let times = report.jobs.iter().filter(|job| job.state != JobState::Future).flat_map(|job| {
        each_stint(job).map(|(start, end, _)| end.unwrap_or(start)).chain([job.submit_s])
    });
    let end_s = times.chain(recording.spans.iter().map(|span| span.end_s)).fold(0.0, f64::max);
    let grain = Nanos(if end_s > LONGEST_IN_NANOS_S { 1_000 } else { 1 });
    let mut trace = Trace { text: String::new(), grain, threads: report.jobs.len() + CLUSTER };
    let mut by_job: Vec<Vec<Slice>> = report.jobs.iter().map(|job| states(job, end_s)).collect();
    trace.name("process", CLUSTER, CLUSTER, &report.name);
    trace.usage(report, &by_job);
    trace.loads(layout, recording);
    for span in &recording.spans {
        if let Some(slices) = by_job.get_mut(span.job as usize) {
            slices.extend(slice_of(span));
        }
    }
    for (process, (job, mut slices)) in (CLUSTER + 1..).zip(report.jobs.iter().zip(by_job)) {
        slices.extend(outages(job, end_s));
        trace.name("process", process, process, &job.name);
        trace.lanes(process, slices);
    }
    format!("{{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n{}\n]}}\n", trace.text).into_bytes()
}

/// What is still going on lasts until `end_s`.
fn states(job: &JobReport, end_s: f64) -> Vec<Slice> {
    let (mut slices, mut since) = (Vec::new(), job.submit_s);
    let wait = |during| Lane::State.slice("waiting", during, json!({}));
    for (start, end, hosts) in each_stint(job) {
        if start > since {
            slices.push(wait((since, start)));
        }
        since = end.unwrap_or(end_s);
        let hosts: Vec<String> = hosts.iter().map(|share| share.host.to_string()).collect();
        let details = json!({"gpus": job.gpus, "model": job.model, "hosts": hosts.join(" ")});
        slices.push(Lane::State.slice("running", (start, since), details));
    }
    if job.state == JobState::Waiting {
        slices.push(wait((since, end_s)));
    }
    slices
}

/// When each worker and each parameter server was dead, and when a worker was starting again.
fn outages(job: &JobReport, end_s: f64) -> Vec<Slice> {
    let Some(parameter_server) = &job.parameter_server else { return Vec::new() };
    let mut slices = Vec::new();
    for (worker, about) in (0..).zip(&parameter_server.workers) {
        for (number, attempt) in about.attempts.iter().enumerate() {
            let (lane, host) = (Lane::Worker(worker), json!({"host": attempt.host}));
            let ended_s = attempt.ended_s.unwrap_or(end_s);
            if number > 0 {
                let during = (attempt.scheduled_s, attempt.running_s.unwrap_or(ended_s));
                slices.push(lane.slice("launching", during, host.clone()));
            }
            slices.extend(attempt.died_s.map(|died_s| lane.slice("dead", (died_s, ended_s), host)));
        }
    }
    for &ServerOutage { server, from_s, until_s } in &parameter_server.server_outages {
        slices.push(Lane::Server(server).slice("dead", (from_s, until_s), json!({})));
    }
    slices
}

/// `None` for the tick of a clock, which takes no time.
fn slice_of(span: &Span) -> Option<Slice> {
    let &Span { track, activity, iteration, layer, piece, .. } = span;
    let (own_lane, name) = match activity {
        Activity::Forward => (Lane::Compute, "forward"),
        Activity::Backward => (Lane::Compute, "backward"),
        Activity::Update => (Lane::Update, "update"),
        Activity::Aggregate { .. } => (Lane::Aggregate, "aggregate"),
        Activity::Pull => (Lane::Aggregate, "pull"),
        Activity::Push => (Lane::Aggregate, "push"),
        Activity::Blocked => (Lane::Compute, "blocked"),
        Activity::Session { .. } => (Lane::Clients, "client"),
        Activity::Clock => return None,
    };
    let (lane, name, details) = match (track, activity) {
        (Track::Client(client), Activity::Session { ending, .. }) => {
            (own_lane, format!("{name} {client}"), json!({"round": iteration, "ending": ending}))
        }
        (Track::Worker(worker), _) => {
            (Lane::Worker(worker), name.into(), json!({"iteration": iteration, "matrix": layer}))
        }
        (Track::Stage(stage), _) => {
            let details = json!({"iteration": iteration, "chunk": layer, "micro_batch": piece});
            (Lane::Stage(stage), name.into(), details)
        }
        _ => {
            (own_lane, name.into(), json!({"iteration": iteration, "layer": layer, "chunk": piece}))
        }
    };
    Some(lane.slice(name, (span.start_s, span.end_s), details))
}

struct Trace {
    text: String,
    /// Every time is a multiple of this.
    grain: Nanos,
    /// The last number that a process or thread was given.
    threads: usize,
}

impl Trace {
    fn event(&mut self, phase: char, process: usize, name: &str, rest: fmt::Arguments<'_>) {
        let (comma, name) = (if self.text.is_empty() { "" } else { ",\n" }, Value::from(name));
        let _ =
            write!(self.text, r#"{comma}{{"ph":"{phase}","pid":{process},"name":{name},{rest}}}"#);
    }

    fn name(&mut self, kind: &str, process: usize, thread: usize, name: &str) {
        let rest = format_args!(r#""tid":{thread},"args":{{"name":{}}}"#, Value::from(name));
        self.event('M', process, &format!("{kind}_name"), rest);
    }

    fn counter(&mut self, name: &str, unit: &str, at: Nanos, value: f64) {
        let at = at.floor(self.grain);
        self.event('C', CLUSTER, name, format_args!(r#""ts":{at},"args":{{"{unit}":{value}}}"#));
    }

    fn usage(&mut self, report: &Report, states: &[Vec<Slice>]) {
        type Size = fn(&JobReport) -> u32;
        let counters: [(&str, &str, &str, Size); 3] = [
            ("GPUs", "held", "running", |job| job.gpus),
            ("cores", "held", "running", |job| job.cpus),
            ("jobs", "waiting", "waiting", |_| 1),
        ];
        for (name, unit, state, size) in counters {
            let mut changes = Vec::new();
            for (job, slices) in report.jobs.iter().zip(states).filter(|(job, _)| size(job) > 0) {
                for slice in slices.iter().filter(|slice| slice.name == state) {
                    let size = f64::from(size(job));
                    changes.extend([(slice.from, size), (slice.until, -size)]);
                }
            }
            changes.sort_by_key(|(at, _)| *at);
            let mut level = 0.0;
            for instant in changes.chunk_by(|a, b| a.0 == b.0) {
                level += instant.iter().map(|(_, change)| change).sum::<f64>();
                self.counter(name, unit, instant[0].0, level);
            }
        }
    }

    fn loads(&mut self, layout: &Layout, Recording { series, .. }: &Recording) {
        for cable in &series.cables {
            let node = layout.nodes.get(cable.node as usize);
            let Some(uplink) = node.and_then(|node| node.uplink.as_ref()) else { continue };
            let mut last = None;
            for (bin, load) in cable.load.iter().chain(&[0.0]).enumerate() {
                let load = (f64::from(*load) * 1e4).round() / 1e4;
                if last.replace(load) != Some(load) {
                    let at = Nanos::of(series.from_s + bin as f64 * series.bin_s);
                    self.counter(&uplink.name, "load", at, load);
                }
            }
        }
    }

    /// Puts each slice on the first of its lane's threads that is free.
    fn lanes(&mut self, process: usize, mut slices: Vec<Slice>) {
        slices.sort_by_key(|slice| (slice.lane, slice.from, slice.until));
        for lane in slices.chunk_by(|a, b| a.lane == b.lane) {
            let (first, mut busy_until) = (self.threads + 1, Vec::new());
            for Slice { lane, name, from, until, details } in lane {
                let free = busy_until.iter().position(|until| until <= from).unwrap_or_else(|| {
                    self.threads += 1;
                    self.name("thread", process, self.threads, &lane.name());
                    busy_until.push(*until);
                    busy_until.len() - 1
                });
                busy_until[free] = *until;
                let (from, until) = (from.floor(self.grain), until.floor(self.grain));
                let (thread, length) = (first + free, Nanos(until.0 - from.0));
                let rest =
                    format_args!(r#""tid":{thread},"ts":{from},"dur":{length},"args":{details}"#);
                self.event('X', process, name, rest);
            }
        }
    }
}
