//! What each kind of job does once it has its GPUs.
//!
//! A kind is a file or a folder here, with a [`Kind`] constant that [`JobKind`] lists. The constant
//! lays a job out on its GPUs as a [`Blueprint`], and the blueprint starts the job's programs.

mod blueprint;
mod collective;
pub mod data_parallel;
mod details;
pub mod federated;
mod fixed;
mod kind;
pub mod parameter_server;
pub mod transformer;

pub(crate) use blueprint::{Blueprint, Exchange, Executor, Launch, Probe, Site, StintEnd};
pub(crate) use details::{Details, HostRecord, LayerRecord};
pub(crate) use kind::{Feature, Kind, Saving, Support};

use crate::base::registry::{Registered, Registry};
use crate::scenario::Federated;
use crate::workload::{ModelKind, Work};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum JobKind {
    /// A job that only holds its resources for a time.
    Fixed,
    SwitchMl,
    Ring,
    Hierarchical,
    Nccl,
    ParameterServer,
    Transformer,
    Federated,
    Collective,
}

impl JobKind {
    /// In the order of the variants.
    const KINDS: [(Self, &'static Kind); 9] = [
        (Self::Fixed, &fixed::FIXED),
        (Self::SwitchMl, &data_parallel::SWITCHML),
        (Self::Ring, &data_parallel::RING),
        (Self::Hierarchical, &data_parallel::HIERARCHICAL),
        (Self::Nccl, &data_parallel::NCCL),
        (Self::ParameterServer, &parameter_server::PARAMETER_SERVER),
        (Self::Transformer, &transformer::TRANSFORMER),
        (Self::Federated, &federated::FEDERATED),
        (Self::Collective, &collective::COLLECTIVE),
    ];

    /// The kind of a job that does `work`, where `sync` is the kind that its settings name.
    pub fn of(work: &Work, sync: Self) -> Self {
        match work.model().map(|model| &model.kind) {
            Some(ModelKind::LaidOut(_) | ModelKind::Transformer(_)) => Self::Transformer,
            Some(ModelKind::Collective(_)) => Self::Collective,
            Some(ModelKind::Measured | ModelKind::Own) => sync,
            None if work.federation().is_some() => Self::Federated,
            None => Self::Fixed,
        }
    }

    #[cfg(test)]
    pub fn all() -> impl Iterator<Item = Self> {
        Self::KINDS.into_iter().map(|(kind, _)| kind)
    }

    pub fn get(self) -> &'static Kind {
        Self::KINDS[self as usize].1
    }
}

const ALL_REDUCE: &[&str] = &["cluster.gpu_link", "network.latency", "network.efficiency"];

/// The kinds that a job with a model of layers can choose among.
pub(crate) const SYNCS: Registry<JobKind> = Registry {
    key: "policy.sync",
    noun: "kind of synchronisation",
    entries: &[
        Registered::new("switchml", "The switches add up the gradients.", JobKind::SwitchMl),
        Registered::new(
            "ring",
            "One ring through every GPU, in the order of the hierarchy.",
            JobKind::Ring,
        )
        .reading(ALL_REDUCE),
        Registered::new(
            "hierarchical",
            "A ring inside each host, overlapped with one between hosts.",
            JobKind::Hierarchical,
        )
        .reading(ALL_REDUCE),
        Registered::new(
            "nccl",
            "A ring or a tree, whichever NCCL would pick for each tensor.",
            JobKind::Nccl,
        )
        .reading(ALL_REDUCE),
        Registered::new(
            "parameter-server",
            "Workers push to servers and pull from them, as far ahead as their clocks allow.",
            JobKind::ParameterServer,
        )
        .reading(&["network.latency", "network.efficiency"]),
        Registered::new(
            Federated::SYNC,
            "Clients outside the cluster train in rounds, and one host averages their work.",
            JobKind::Federated,
        ),
    ],
};

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_kind_is_listed_at_its_own_position() {
        assert!(JobKind::all().enumerate().all(|(position, kind)| kind as usize == position));
    }
}
