//! How much real time and memory a run will need, before it starts.
//!
//! The constants are rounded from the benchmarks. A forecast is good to a factor of a few, which is
//! enough to tell seconds from hours. It cannot know how long queues will grow.

use serde::{Deserialize, Serialize};

use super::cost;
use super::fidelity::Fidelity;
use super::plan::Plan;
use crate::base::error::{Error, Result, excerpt};
use crate::base::ids::JobId;
use crate::base::limits;
use crate::base::words::{counted, prefixed, roughly};
use crate::programs::JobKind;
use crate::scheduler::Scheduler;
use crate::workload::federation::{Federation, RoundRule};

/// Scheduling a job and reporting it; and the same for each host of the cluster, and each of its own.
const SECONDS_PER_JOB: [f64; 3] = [4e-6, 3e-9, 3e-7];
/// A federated client's registration, one of its sessions, and one multiplication of its training.
const SECONDS_PER_CLIENT: [f64; 3] = [1e-6, 8e-6, 5e-10];
/// What is kept of a job that has ended; and the same for each of its hosts, and each of its GPUs.
const BYTES_OF_TIMED_JOB: [f64; 3] = [700.0, 5.0, 1.0];
const BYTES_OF_TRAINING_JOB: [f64; 3] = [3_000.0, 250.0, 5.0];
/// What a report that is unpacked all at once adds to that.
const BYTES_UNPACKED: [f64; 3] = [1_000.0, 40.0, 4.0];
/// Each worker has a route to and from each server, of which the network and the router keep copies.
const BYTES_PER_PAIR_OF_HOSTS: f64 = 160.0;
/// A federated job's client, and one of its rounds.
const BYTES_OF_FEDERATION: [f64; 2] = [100.0, 300.0];
/// The aggregator's own copies of the weights: the model, its message, the sum and a client's result.
const COPIES_OF_WEIGHTS: f64 = 5.0;

/// What a run spends its real time on.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Labour {
    Packets,
    Transfers,
    /// The few iterations that `fast` fidelity cannot skip.
    Probes,
    Rounds,
    Jobs,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Forecast {
    pub jobs: usize,
    pub seconds: f64,
    /// What takes most of those seconds.
    pub labour: Labour,
    /// The peak, if the report's jobs are unpacked one at a time.
    pub bytes: f64,
    /// The peak if they are all unpacked.
    pub bytes_unpacked: f64,
    /// What takes most of the memory, and how to need less.
    memory_advice: String,
}

impl Forecast {
    pub(super) fn new(plan: &Plan, scheduler: &Scheduler) -> Self {
        let (hosts, gpus) = (plan.cluster.hosts().len() as f64, plan.cluster.total_gpus() as f64);
        let [mut of_jobs, mut of_rounds, mut kept, mut unpacked, mut working] = [0.0; 5];
        let (mut largest, mut at_once) = ((0.0, JobId(0)), 1.0);
        for id in plan.job_ids().filter(|id| f64::from(plan.job(*id).gpus) <= gpus) {
            let job = plan.job(id);
            let size = f64::from(job.gpus);
            let own_hosts = if job.gpus > 0 { (size * hosts / gpus).ceil() } else { 1.0 };
            let by_size = |each: [f64; 3]| each[0] + each[1] * own_hosts + each[2] * size;
            of_jobs +=
                SECONDS_PER_JOB[0] + SECONDS_PER_JOB[1] * hosts + SECONDS_PER_JOB[2] * own_hosts;
            let trains = plan.has_program(id);
            kept += by_size(if trains { BYTES_OF_TRAINING_JOB } else { BYTES_OF_TIMED_JOB });
            unpacked += by_size(BYTES_UNPACKED);
            let while_running = match job.work.federation() {
                Some(federation) if job.refusal.is_none() => {
                    of_rounds += federated_seconds(federation);
                    kept += BYTES_OF_FEDERATION[1] * rounds(federation);
                    federated_bytes(federation)
                }
                _ if trains && plan.kind(id) == JobKind::ParameterServer => {
                    BYTES_PER_PAIR_OF_HOSTS
                        * own_hosts
                        * servers(plan, id).unwrap_or(own_hosts).min(hosts)
                }
                _ => 0.0,
            };
            working += while_running;
            if while_running > largest.0 {
                (largest, at_once) = ((while_running, id), (gpus / size).max(1.0).floor());
            }
        }
        let of_network = match plan.fidelity {
            Fidelity::Packet => (cost::packet_seconds(plan, scheduler), Labour::Packets),
            Fidelity::Flow => (cost::flow_seconds(plan, scheduler), Labour::Transfers),
            Fidelity::Fast => (cost::fast_seconds(plan, scheduler), Labour::Probes),
            Fidelity::Off => (0.0, Labour::Jobs),
        };
        let parts = [of_network, (of_rounds, Labour::Rounds), (of_jobs, Labour::Jobs)];
        let most = parts.into_iter().max_by(|a, b| a.0.total_cmp(&b.0));
        let working = working.min(largest.0 * at_once);
        Self {
            jobs: plan.jobs.len(),
            seconds: parts.iter().map(|(seconds, _)| seconds).sum(),
            labour: most.map_or(Labour::Jobs, |(_, labour)| labour),
            bytes: kept + working,
            bytes_unpacked: kept + working + unpacked,
            memory_advice: memory_advice(plan, (working > kept).then_some(largest.1)),
        }
    }

    /// The setting that would make the run much quicker, with its value, if one would.
    pub fn quicker(&self) -> Option<(&'static str, &'static str)> {
        match self.labour {
            Labour::Packets => Some(("network.fidelity", "flow")),
            Labour::Transfers => Some(("network.fidelity", "fast")),
            Labour::Probes => Some(("network.fidelity", "off")),
            Labour::Rounds | Labour::Jobs => None,
        }
    }

    /// Says how long this many such runs take, one after the other. It has no full stop.
    pub fn sentence(&self, runs: f64) -> String {
        let (what, how_long) = match self.labour {
            Labour::Packets => ("simulating every packet", "about"),
            Labour::Transfers => ("simulating every transfer", "at least"),
            Labour::Probes => ("with so many chunks or workers, even a few iterations", "at least"),
            Labour::Rounds => ("simulating every client of every round", "about"),
            Labour::Jobs => ("scheduling so many jobs and hosts", "at least"),
        };
        format!("{what} will take {how_long} {}", roughly(self.seconds * runs))
    }

    /// Refuses a run that needs `bytes`, where there is only `room`.
    pub fn check_memory(&self, bytes: f64, room: f64) -> Result<()> {
        if bytes <= room {
            return Ok(());
        }
        let [bytes, room] = [bytes, room].map(|it| prefixed(it, "B"));
        Err(Error::new(format!(
            "this run would need about {bytes} of memory, and can have only {room}. {}",
            self.memory_advice
        )))
    }
}

/// `None` if the job has one on each of its hosts.
fn servers(plan: &Plan, id: JobId) -> Option<f64> {
    let given = plan.listed(id)?.parameter_server.as_ref()?;
    if given.hosts.is_empty() {
        given.servers.map(f64::from)
    } else {
        Some(given.hosts.len() as f64)
    }
}

fn rounds(federation: &Federation) -> f64 {
    federation.rounds(1).min(limits::ROUNDS) as f64
}

fn federated_seconds(federation: &Federation) -> f64 {
    let (given, clients) = (&federation.given, federation.population.clients().len());
    let is_buffered = federation.rule == RoundRule::Buffered;
    let each_round = if is_buffered { given.per_round as usize } else { federation.invited() };
    // A pass over a row is a forward step, and a backward one of twice the size.
    let passes = 3.0 * f64::from(federation.mean_examples()) * f64::from(given.epochs);
    let [registration, session, multiplication] = SECONDS_PER_CLIENT;
    let session = session + multiplication * passes * weights(federation);
    registration * clients as f64 + session * rounds(federation) * each_round.min(clients) as f64
}

/// With buffering, each client at work can hold another version of the model.
fn federated_bytes(federation: &Federation) -> f64 {
    let clients = federation.population.clients().len();
    let at_work = federation.invited().min(clients) as f64;
    let versions = match federation.rule {
        RoundRule::Buffered => {
            (at_work / f64::from(federation.given.per_round)).min(rounds(federation))
        }
        _ => 0.0,
    };
    let of_weights = size_of::<f64>() as f64 * weights(federation) * (COPIES_OF_WEIGHTS + versions);
    BYTES_OF_FEDERATION[0] * clients as f64 + of_weights
}

fn weights(federation: &Federation) -> f64 {
    federation.learning.as_ref().map_or(0.0, |learning| learning.learner.size() as f64)
}

/// `running` is the job that takes most, if running jobs take more than the report does.
fn memory_advice(plan: &Plan, running: Option<JobId>) -> String {
    let Some(job) = running.map(|id| plan.job(id)) else {
        let jobs = counted(plan.jobs.len(), "job");
        return format!(
            "Most of it is the report of {jobs} and their hosts. Use fewer or smaller jobs."
        );
    };
    let (cause, fix) = match job.work.federation() {
        Some(_) => (
            "clients and the copies of its model",
            "Lower its `clients`, `concurrency` or `hidden`",
        ),
        None => (
            "routes from every worker to every server",
            "Give it fewer `servers`, or another `sync`",
        ),
    };
    format!("Most of it is for the job `{}`, with its {cause}. {fix}.", excerpt(&job.name))
}
