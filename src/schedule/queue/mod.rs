//! Queue policies. Each is an order, with the backfill rule that it usually goes with.

mod arrival;
mod attained;
mod shortest;

use super::backfill::{self, BuildRule};
use crate::registry::Registry;
use crate::scenario::Policy;
use crate::units::Time;

/// What an order may know of a job.
pub(crate) struct Standing {
    /// Its GPUs, or its cores if it has none.
    pub size: u32,
    pub estimate: Time,
    /// How long it has run, not counting restarts.
    pub ran: Time,
    /// Its true remaining time. For a job that trains, the compute time of its remaining iterations.
    pub left: Time,
}

/// Lower keys go first, and ties keep their previous order.
pub(crate) trait Order {
    fn key(&self, job: &Standing) -> u128;

    /// Whether running jobs are ranked too, and give way to waiting ones that rank better.
    fn is_preemptive(&self) -> bool {
        false
    }

    /// For an order that moves jobs down at set times: how much longer this one runs until then.
    /// That moment brings a scheduling pass, and jobs that move together go in order of arrival.
    fn next_demotion(&self, _job: &Standing) -> Option<Time> {
        None
    }
}

pub(crate) struct Queue {
    pub order: fn(&Policy) -> Box<dyn Order>,
    pub backfill: BuildRule,
}

const PLAIN: &[&str] = &["policy.backfill"];
const PREEMPTIVE: &[&str] = &["policy.backfill", "policy.preemption_cost"];

pub(crate) const QUEUES: Registry<Queue> = Registry {
    key: "policy.queue",
    noun: "queue policy",
    entries: &[
        arrival::FIFO.reading(PLAIN),
        arrival::FIRST_FIT.reading(PLAIN),
        arrival::EASY.reading(PLAIN),
        arrival::CONSERVATIVE.reading(PLAIN),
        shortest::SJF.reading(PLAIN),
        shortest::SRTF.reading(PREEMPTIVE),
        shortest::SRSF.reading(PREEMPTIVE),
        attained::LAS.reading(&["policy.backfill", "policy.preemption_cost", "policy.thresholds"]),
    ],
};
