//! Queue policies. Each is an order, with the backfill rule that it usually goes with.

mod arrival;
mod attained;
mod fair_share;
mod formula;
mod gittins;
mod shortest;

pub use formula::VARIABLES as QUEUE_VARIABLES;
pub(crate) use formula::{ByFormula, FORMULA};

use super::backfill::{self, BuildBackfill};
use super::interface::Build;
use crate::base::registry::{Registered, Registry};
use crate::scenario::Policy;

/// An order, with the backfill rule that it has unless the scenario states another.
pub(crate) struct QueuePolicy {
    pub order: Build,
    pub backfill: BuildBackfill,
}

/// A script's policy is made before any other, and this entry only lists it.
const SCRIPT: Registered<QueuePolicy> = Registered::new(
    Policy::SCRIPT,
    "Your own `order` and `decide`, written in the scenario.",
    QueuePolicy { order: arrival::FIFO.value.order, backfill: backfill::NONE.value },
);

/// The settings that a policy reads, without preemption and with it.
const PLAIN: &[&str] = &["policy.backfill"];
const PREEMPTIVE: &[&str] = &["policy.backfill", "policy.preemption_cost"];
const IN_QUEUES: &[&str] = &["policy.backfill", "policy.preemption_cost", "policy.thresholds"];

pub(crate) const QUEUES: Registry<QueuePolicy> = Registry {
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
        attained::LAS.reading(IN_QUEUES),
        gittins::GITTINS.reading(IN_QUEUES),
        fair_share::FAIR_SHARE.reading(&["policy.backfill", "policy.half_life"]),
        fair_share::MULTIFACTOR.reading(&["policy.backfill", "policy.half_life", "policy.factors"]),
        fair_share::SLURM.reading(&["policy.half_life", "policy.factors", "policy.loops"]),
        arrival::RECORDED,
        FORMULA.reading(&["policy.queue_formula", "policy.backfill", "policy.half_life"]),
        SCRIPT.reading(&["policy.script", "policy.backfill", "policy.preemption_cost"]),
    ],
};
