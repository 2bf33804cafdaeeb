//! What a policy's views are read from.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::journal::Journal;
use crate::base::ids::{JobId, NodeId};
use crate::base::units::Time;
use crate::scheduler::jobs::Jobs;
use crate::scheduler::policy::placement::Placer;
use crate::scheduler::quota::Quotas;
use crate::scheduler::resources::Pool;
use crate::scheduler::running::Running;
use crate::scheduler::waiting::{WaitClocks, WaitQueue};
use crate::topology::Part;
use crate::workload;

#[derive(Clone, Copy)]
pub(crate) struct Facts<'a> {
    pub(in crate::scheduler) jobs: &'a Jobs,
    pub(in crate::scheduler) running: &'a Running,
    pub queue: &'a WaitQueue,
    pub clocks: &'a WaitClocks,
    pub placer: &'a Placer,
    pub quotas: &'a Quotas,
    pub pool: &'a Pool,
    pub known: &'a PolicyInputs,
    pub now: Time,
}

/// What the scheduler keeps only for policies to read.
pub(crate) struct PolicyInputs {
    pub jobs: Arc<Vec<workload::Job>>,
    pub observed: Observed,
    pub journal: Journal,
}

/// What the simulation has seen of the jobs that train, and of the network. It is empty unless a
/// policy could read it.
#[derive(Default)]
pub(crate) struct Observed {
    pub jobs: BTreeMap<JobId, Training>,
    /// The share of each cable's busier direction that was used between the last two passes.
    pub loads: BTreeMap<NodeId, f64>,
}

pub(crate) struct Training {
    pub iterations: u64,
    pub last_iteration_s: Option<f64>,
    pub cycle: Cycle,
}

/// One iteration of a job that has its place to itself.
#[derive(Default)]
pub(crate) struct Cycle {
    /// `None` for a job whose iterations are not alike.
    pub period_s: Option<f64>,
    pub compute_s: f64,
    /// The seconds that its bytes would keep each link full, in ascending order of link.
    pub loads: Vec<(Part, f64)>,
    /// The share of its bytes that it sends in each equal slice of its period, from its first
    /// transfer on. It is empty unless the policy for traffic reads it.
    pub profile: Vec<f64>,
}

impl Cycle {
    /// The slices of a profile, which are CASSINI's steps of five degrees.
    pub const SLICES: usize = 72;

    /// Its time on its worst link.
    pub fn sending_s(&self) -> f64 {
        self.loads.iter().map(|(_, seconds)| *seconds).fold(0.0, f64::max)
    }

    /// The cables that it uses, by the nodes under them.
    pub fn cables(&self) -> Vec<NodeId> {
        let mut nodes: Vec<NodeId> = self.loads.iter().map(|(it, _)| it.cable.node()).collect();
        nodes.dedup();
        nodes
    }
}
