//! What a parameter-server job's workers did.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::service::Service;
use crate::base::ids::HostId;
use crate::base::units::Time;
use crate::programs::StintEnd;

/// Angel's states of a worker attempt. New and assigned attempts move on in the same instant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum AttemptState {
    /// Waiting for a host.
    Scheduled,
    /// Starting up.
    Launched,
    /// Registered, as far as the master knows.
    Running,
    /// It did all its iterations.
    Success,
    /// Its heartbeats stopped.
    Failed,
    /// It was slow, its group failed, or its job was stopped.
    Killed,
}

#[derive(Clone, Debug)]
pub(crate) struct Attempt {
    pub state: AttemptState,
    pub host: HostId,
    pub scheduled: Time,
    pub launched: Option<Time>,
    pub running: Option<Time>,
    /// When its host was lost, which is before anyone knows.
    pub died: Option<Time>,
    pub ended: Option<Time>,
    /// The iteration that it resumed from.
    pub first_iteration: u64,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct WorkerRecord {
    pub group: u32,
    pub tasks: Range<u32>,
    pub blocked: Time,
    pub attempts: Vec<Attempt>,
}

impl WorkerRecord {
    pub(super) fn state(&self) -> Option<AttemptState> {
        self.attempts.last().map(|attempt| attempt.state)
    }

    pub(super) fn is_unfinished(&self) -> bool {
        use AttemptState::{Launched, Running, Scheduled};
        matches!(self.state(), Some(Scheduled | Launched | Running))
    }
}

/// How stale the workers' pulls were.
#[derive(Clone, Debug, Default)]
pub(crate) struct Reads {
    /// How many were each number of clocks behind. The last bin counts all that were more.
    pub by_staleness: Vec<u64>,
    pub stalest: u64,
}

impl Reads {
    /// This bounds the report's size where workers drift far apart.
    const STALEST_COUNTED: u64 = 256;

    pub(super) fn count(&mut self, staleness: u64) {
        self.add(staleness.min(Self::STALEST_COUNTED) as usize, 1);
        self.stalest = self.stalest.max(staleness);
    }

    fn add(&mut self, bin: usize, count: u64) {
        self.by_staleness.resize(self.by_staleness.len().max(bin + 1), 0);
        self.by_staleness[bin] += count;
    }

    /// Adds what `later` has beyond these, `times` over, to both.
    pub(super) fn extrapolate(&mut self, later: &mut Self, times: f64) {
        self.by_staleness.resize(later.by_staleness.len(), 0);
        for (then, now) in self.by_staleness.iter_mut().zip(&mut later.by_staleness) {
            let more = ((*now - *then) as f64 * times).round() as u64;
            (*then, *now) = (*then + more, *now + more);
        }
    }
}

/// A time during which one server was down.
#[derive(Clone, Debug)]
pub(crate) struct Outage {
    pub server: usize,
    pub from: Time,
    pub until: Time,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct ServerRecord {
    pub workers: Vec<WorkerRecord>,
    pub servers: Vec<HostId>,
    pub reads: Reads,
    pub server_restarts: u32,
    pub outages: Vec<Outage>,
    /// Updates that a restarted server had applied since its snapshot.
    pub lost_updates: u64,
}

impl ServerRecord {
    /// That of a symmetric job that had no program. Each worker has one attempt, and reads nothing stale.
    pub(super) fn of_skipping(
        service: &Service,
        since: Time,
        iterations: Range<u64>,
        end: Option<StintEnd>,
    ) -> Self {
        let state = match end {
            None => AttemptState::Running,
            Some(StintEnd { is_interrupted: true, .. }) => AttemptState::Killed,
            Some(_) => AttemptState::Success,
        };
        let (mut record, mut tasks) = (Self::default(), 0..0);
        for (index, (host, gpus)) in (0..).zip(&*service.seats) {
            tasks = tasks.end..tasks.end + gpus.len() as u32;
            let attempt = Attempt {
                state,
                host: *host,
                scheduled: since,
                launched: Some(since),
                running: Some(since),
                died: None,
                ended: end.map(|end| end.at),
                first_iteration: iterations.start,
            };
            record.workers.push(WorkerRecord {
                group: index / service.given.workers_per_group,
                tasks: tasks.clone(),
                attempts: vec![attempt],
                blocked: Time::ZERO,
            });
            record.servers.push(*host);
        }
        let reads = service.seats.len() * service.model.tensors().len();
        record.reads.add(0, reads as u64 * (iterations.end - iterations.start));
        record
    }

    /// Takes back the ends of the attempts of a job that goes on without its program.
    pub fn go_on(&mut self) {
        for attempt in self.workers.iter_mut().filter_map(|worker| worker.attempts.last_mut()) {
            (attempt.state, attempt.ended) = (AttemptState::Running, None);
        }
    }

    /// Adds an earlier record. Its workers are matched by number, and an attempt that it left running is
    /// the same as this record's first.
    pub fn follow(&mut self, earlier: &Self) {
        for (bin, count) in earlier.reads.by_staleness.iter().enumerate() {
            self.reads.add(bin, *count);
        }
        self.reads.stalest = self.reads.stalest.max(earlier.reads.stalest);
        self.server_restarts += earlier.server_restarts;
        self.outages.splice(..0, earlier.outages.iter().cloned());
        self.lost_updates += earlier.lost_updates;
        for (worker, earlier) in self.workers.iter_mut().zip(&earlier.workers) {
            worker.blocked += earlier.blocked;
            let mut ended = &earlier.attempts[..];
            if let ([before @ .., open], Some(first)) = (ended, worker.attempts.first_mut())
                && open.state == AttemptState::Running
            {
                let Attempt { state, died, ended: at, .. } = *first;
                (*first, ended) = (Attempt { state, died, ended: at, ..*open }, before);
            }
            worker.attempts.splice(..0, ended.iter().cloned());
        }
        self.workers.extend(earlier.workers.iter().skip(self.workers.len()).cloned());
    }
}
