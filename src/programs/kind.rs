//! What the rest of the engine needs to know of a kind of job.

use std::sync::Arc;

use super::blueprint::{Blueprint, Site};
use crate::runtime::Settings;
use crate::workload::Model;

/// Makes a job's blueprint for one place.
type LayOut = fn(&Site<'_>) -> Arc<dyn Blueprint>;

pub(crate) struct Kind {
    /// What messages and the manual call such jobs, as in "ring jobs".
    pub name: &'static str,
    /// What the report gives as their `sync`.
    pub sync: Option<&'static str>,
    /// `None` for a kind that has no program.
    pub lay_out: Option<LayOut>,
    /// Roughly what one iteration on this many hosts costs to simulate, in transfers of one host.
    pub cost: fn(&Model, usize, &Settings) -> f64,
    /// Whether it jumps over its repeated iterations, when it is undisturbed on one host.
    pub skips_on_one_host: bool,
    pub saving: Saving,
    /// Every feature that is not listed here works.
    pub exceptions: &'static [(Feature, Support)],
}

/// How a job keeps its work through a failure.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Saving {
    /// It stops for checkpoints, and goes back to its last.
    Checkpoints,
    /// It saves after every iteration, and goes back to the queue.
    EveryIteration,
    /// Its program outlives dead hosts, and asks for new ones.
    Attempts,
}

/// Something that a scenario can turn on, and that not every kind of job goes with.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Feature {
    Packets,
    Fast,
    Schedulers,
    Compression,
    Checkpoints,
    SharedGpus,
}

/// How a kind of job falls short of a feature.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Support {
    /// The run goes ahead, and warns that such jobs do this instead.
    Unaffected(&'static str),
    /// The run is refused, because such jobs do this.
    Refused(&'static str),
}

impl Support {
    /// Shared by all the kinds whose traffic the switches only pass on.
    pub(super) const NO_PACKETS: (Feature, Self) = (
        Feature::Packets,
        Self::Refused("send streams, and only SwitchML is simulated as packets"),
    );
    /// Shared by all the kinds that have no all-reduce of a layer's gradients.
    pub(super) const NO_COMPRESSION: (Feature, Self) =
        (Feature::Compression, Self::Unaffected("send their tensors uncompressed"));
    /// Shared by all the kinds whose pace does not depend on their GPUs' compute.
    pub(super) const NO_COMPUTE: (Feature, Self) = (
        Feature::SharedGpus,
        Self::Unaffected("take their turns on a shared GPU, but have no work there to slow"),
    );
}
