//! What is held and how many jobs wait over time, in all and by organisation.

use serde::{Deserialize, Serialize};
use trainyard::{JobReport, JobState, OrganisationReport};

use super::run::stints;
use super::steps::Steps;

#[derive(Default, Serialize, Deserialize)]
pub struct Usage {
    /// GPUs, or cores on a cluster without GPUs.
    pub held: Steps,
    pub queue: Steps,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Usages {
    pub all: Usage,
    /// As the report lists them. Each includes those under it.
    pub by_organisation: Vec<Usage>,
    parents: Vec<Option<usize>>,
    /// The queue as the trace's recorded waits have it. It counts every job that really waited,
    /// whatever becomes of it here, and a pending job never leaves.
    pub recorded_queue: Steps,
}

/// A job joins or leaves a queue, or takes or frees its resources.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Change {
    pub time: f64,
    owner: Option<u32>,
    held: i32,
    queue: i8,
    recorded_queue: i8,
}

impl Change {
    /// Adds the changes of a job that holds `size` to `changes`.
    pub fn add_all(job: &JobReport, owner: Option<usize>, size: u32, changes: &mut Vec<Self>) {
        let (owner, size) = (owner.map(|it| it as u32), size as i32);
        let mut change = |time, held, queue, recorded_queue| {
            changes.push(Self { time, owner, held, queue, recorded_queue });
        };
        let really_waited = job.recorded_wait_s.is_some() || job.was_pending;
        change(job.submit_s, 0, was_queued(job).into(), really_waited.into());
        if let Some(wait) = job.recorded_wait_s {
            change(job.submit_s + wait, 0, 0, -1);
        }
        for (start, end, _) in stints(job) {
            change(start, size, -1, 0);
            if let Some(end) = end {
                // After each stint but its last, a job is back in the queue.
                change(end, -size, (job.finish_s != Some(end)).into(), 0);
            }
        }
    }
}

pub fn was_queued(job: &JobReport) -> bool {
    !matches!(job.state, JobState::Future | JobState::Rejected)
}

impl Usages {
    /// Nothing is held and nothing waits, until changes are applied.
    pub fn new(listed: &[OrganisationReport]) -> Self {
        let parent = |it: &OrganisationReport| organisation(listed, it.parent.as_deref()?);
        Self {
            by_organisation: listed.iter().map(|_| Usage::default()).collect(),
            parents: listed.iter().map(parent).collect(),
            ..Self::default()
        }
    }

    /// Changes must come in order of time.
    pub fn apply(&mut self, change: &Change) {
        self.all.apply(change);
        self.recorded_queue.change(change.time, change.recorded_queue.into());
        let owner = change.owner.map(|owner| owner as usize);
        for owner in std::iter::successors(owner, |owner| self.parents[*owner]) {
            self.by_organisation[owner].apply(change);
        }
    }
}

impl Usage {
    fn apply(&mut self, change: &Change) {
        self.held.change(change.time, change.held.into());
        self.queue.change(change.time, change.queue.into());
    }
}

/// The position in the report of the organisation of this name.
pub fn organisation(listed: &[OrganisationReport], name: &str) -> Option<usize> {
    listed.iter().position(|organisation| organisation.name == name)
}
