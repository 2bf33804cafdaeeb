//! Backfill rules: what may start when a job ahead of it cannot. Any rule goes with any order.

mod any;
mod conservative;
mod easy;
mod interface;
mod none;
mod slurm;

pub(super) use any::ANY;
pub(super) use conservative::CONSERVATIVE;
pub(super) use easy::EASY;
pub(crate) use interface::{Backfill, BuildBackfill, ExpectedEnd, Front, Pass};
pub(super) use none::NONE;
pub(super) use slurm::SLURM;

use crate::base::registry::Registry;

pub(crate) const BACKFILLS: Registry<BuildBackfill> = Registry {
    key: "policy.backfill",
    noun: "backfill rule",
    entries: &[NONE, ANY, EASY, CONSERVATIVE, SLURM.reading(&["policy.loops"])],
};
