//! Placement policies: which hosts a job's GPUs come from.

mod pack;
mod random;
mod random_gpus;
mod round_robin;

pub(super) use pack::pack;

use super::{Pool, Shares};
use crate::random::Stream;
use crate::registry::Registry;
use crate::scenario::Policy;

pub(crate) trait Placement {
    /// Whether a job of this size can be placed now.
    fn fits(&self, gpus: u32, pool: &Pool) -> bool;

    /// Chooses hosts, in any order, for a job that fits. `draws` is the job's own stream.
    fn place(&mut self, gpus: u32, pool: &Pool, draws: &mut Stream) -> Shares;
}

type Build = fn(&Policy) -> Box<dyn Placement>;

pub(crate) const PLACEMENTS: Registry<Build> = Registry {
    key: "policy.placement",
    noun: "placement policy",
    entries: &[
        round_robin::ROUND_ROBIN,
        random::RANDOM,
        pack::PACK,
        random_gpus::ANYWHERE,
        random_gpus::DISTRIBUTED,
        random_gpus::SINGLE_RACK,
        random_gpus::MULTI_RACK,
    ],
};
