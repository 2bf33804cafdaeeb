//! A job laid out on its GPUs, from which its programs are started.

use std::hash::{BuildHasher, Hash};
use std::ops::Range;
use std::sync::Arc;

use xxhash_rust::xxh64::Xxh64Builder;

use super::details::Details;
use crate::base::ids::JobId;
use crate::base::random::Key;
use crate::base::units::Time;
use crate::runtime::{self, ChannelSpec, Program, Seats, Settings};
use crate::scenario::{self, Layer};
use crate::topology::{GpuType, Topology, Tree};
use crate::workload::{Model, Work};

pub(crate) type Executor = runtime::Executor<Details>;

/// A job, and where it has been placed.
pub(crate) struct Site<'a> {
    pub cluster: &'a Topology,
    pub settings: &'a Settings,
    /// Whether the run has a network at all.
    pub has_network: bool,
    pub work: &'a Work,
    /// What the scenario states of the job, if it lists it.
    pub listed: Option<&'a scenario::Job>,
    pub restart_time: Time,
    pub seats: &'a Arc<Seats>,
    pub tree: &'a Tree,
}

pub(crate) trait Blueprint: Send + Sync {
    fn start(self: Arc<Self>, launch: Launch<'_>);

    /// The channels of a usual iteration. It is empty for a job that chooses its routes as it runs.
    fn channels(&self) -> &[Arc<ChannelSpec>];

    /// Two blueprints with the same digest have the same pace alone. `None` if the job has no such
    /// pace, because its iterations are not alike.
    fn digest(&self) -> Option<u64>;

    /// How many iterations a probe of its pace alone needs, where chance plays no part and where
    /// it does.
    fn probe(&self) -> Probe {
        Probe::Overlapping { plain: 1, by_chance: 32 }
    }

    /// A blueprint that has the same pace alone, and is quicker to simulate.
    fn alone(&self, _cluster: &Topology) -> Option<Arc<dyn Blueprint>> {
        None
    }

    /// What it does in an iteration, if all that it sends is its layers' gradients.
    fn exchange(&self, _cluster: &Topology) -> Option<Exchange<'_>> {
        None
    }

    /// What the report has of `iterations` that it did with no program and no mishap, from `since` on.
    /// They last to the `end` of its stint, or else it goes on.
    fn skipped(&self, _since: Time, _iterations: Range<u64>, _end: Option<StintEnd>) -> Details {
        Details::default()
    }
}

/// An iteration as the estimates of large groups see it.
pub(crate) struct Exchange<'a> {
    /// Those of its slowest host.
    pub layers: &'a [Layer],
    /// One channel that loads the links as all of its own do together.
    pub channel: Arc<ChannelSpec>,
    /// How many of its own that stands for.
    pub channels: usize,
}

#[derive(Clone, Copy)]
pub(crate) struct StintEnd {
    pub at: Time,
    pub is_interrupted: bool,
}

/// The iterations of a probe.
#[derive(Clone, Copy)]
pub(crate) enum Probe {
    /// An iteration overlaps the next, so the first is unlike the rest. These come after it.
    Overlapping {
        plain: u64,
        by_chance: u64,
    },
    Separate {
        plain: u64,
        by_chance: u64,
    },
}

/// An order to run some of a job's iterations.
pub(crate) struct Launch<'a> {
    pub job: JobId,
    pub key: Key,
    pub iterations: Range<u64>,
    /// What the job's earlier programs did.
    pub earlier: &'a Details,
    pub executor: &'a mut Executor,
}

impl Launch<'_> {
    pub(super) fn run(self, seats: &Seats, program: impl Program<Details = Details>) {
        self.executor.start(self.job, self.key, seats, program);
    }
}

impl Site<'_> {
    pub(super) fn model(&self) -> &Arc<Model> {
        self.work.model().expect("the job's kind follows from its model")
    }

    /// The GPU type of each of its hosts.
    pub(super) fn gpus(&self) -> Vec<GpuType> {
        self.seats.iter().map(|(host, _)| self.cluster.hosts()[host.index()].gpu).collect()
    }

    /// The GPU type that takes longest over the job's model.
    pub(super) fn slowest_gpu(&self) -> GpuType {
        let slowest = self.gpus().into_iter().max_by_key(|gpu| self.model().compute(*gpu));
        slowest.expect("a job that has started has a host")
    }

    pub(super) fn gpu_counts(&self) -> Vec<u32> {
        self.seats.iter().map(|(_, gpus)| gpus.len() as u32).collect()
    }

    /// A digest of `own` and of the shape of the job's place. The very GPUs count only if `channels`
    /// load parallel links unevenly, so that jobs on like hosts share one probe.
    pub(super) fn digest(&self, own: impl Hash, channels: &[Arc<ChannelSpec>]) -> u64 {
        let is_uneven = channels.iter().any(|channel| !channel.route.parts.is_empty());
        let place = is_uneven.then_some(self.seats);
        let domains = self.seats.chunk_by(|a, b| self.cluster.share_a_domain(a.0, b.0));
        let domains: Vec<usize> = domains.map(<[_]>::len).collect();
        Xxh64Builder::new(0).hash_one((own, self.gpus(), self.tree.parents(), domains, place))
    }
}
