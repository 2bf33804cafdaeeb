//! Queue policies: which waiting jobs may try to start, and in what order.

mod fifo;

use super::Pass;
use crate::ids::JobId;
use crate::registry::Registry;

pub(crate) trait Queue {
    /// Jobs are added in the order they arrive.
    fn add(&mut self, job: JobId);

    /// Called once in each instant that a job arrives or finishes.
    fn schedule(&mut self, pass: &mut Pass<'_>);
}

type Build = fn() -> Box<dyn Queue>;

pub(crate) const QUEUES: Registry<Build> =
    Registry { key: "policy.queue", noun: "queue policy", entries: &[fifo::FIFO] };
