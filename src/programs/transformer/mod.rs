//! A transformer with every kind of parallelism, as Megatron-LM trains one.

mod program;
mod wiring;

use std::sync::Arc;

use program::Steps;
pub(crate) use wiring::Wiring;

use super::blueprint::{Blueprint, Launch, Probe, Site};
use super::kind::{Kind, Saving, Support};
use crate::runtime::{ChannelSpec, Seats, Settings};
use crate::topology::Topology;
use crate::workload::Model;
use crate::workload::transformer::Traffic;

pub(super) const TRANSFORMER: Kind = Kind {
    name: "transformer",
    sync: Some("ring"),
    lay_out: Some(|site| Arc::new(Pipeline::new(site))),
    cost,
    skips_on_one_host: false,
    saving: Saving::Checkpoints,
    exceptions: &[Support::NO_PACKETS, Support::NO_COMPRESSION],
};

/// Each pass is a timer and a transfer over the links of a stage's hosts, which together cost as
/// much as about eight of an all-reduce's.
fn cost(model: &Model, hosts: usize, settings: &Settings) -> f64 {
    let Some(layout) = model.layout() else { return 0.0 };
    let transfers = 1 + u32::from(layout.expert > 1) + u32::from(layout.context > 1);
    let per_pass = f64::from(transfers) * (f64::from(8 * layout.pipeline) + hosts as f64);
    f64::from(layout.passes()) * per_pass * settings.collective.most_pieces() as f64
}

/// A transformer job on its GPUs.
#[derive(Clone)]
pub(crate) struct Pipeline {
    pub wiring: Arc<Wiring>,
    seats: Arc<Seats>,
    channels: Vec<Arc<ChannelSpec>>,
    /// The last kind of traffic that it has when it is probed.
    traffic: Traffic,
    digest: u64,
}

impl Pipeline {
    pub fn new(site: &Site<'_>) -> Self {
        let model = site.model();
        let layout = model.layout().expect("a transformer that starts has been laid out").clone();
        let wiring = Wiring::new(layout, site.seats, site.cluster);
        let stages = wiring.stages.iter();
        let channels: Vec<_> = stages.flat_map(|stage| stage.channels.clone()).flatten().collect();
        let digest = site.digest((model.id, site.gpu_counts()), &channels);
        let pipeline = Self {
            wiring: wiring.into(),
            seats: site.seats.clone(),
            channels,
            traffic: Traffic::Data,
            digest,
        };
        pipeline.up_to(Traffic::Data)
    }

    /// The same job, to be probed with no traffic beyond `traffic`.
    pub fn up_to(&self, traffic: Traffic) -> Self {
        // A kind that it does not have needs no probe of its own.
        let has = |it: &Traffic| *it <= traffic && self.wiring.bytes_per_step(*it) > 0.0;
        let traffic = Traffic::ALL.into_iter().rfind(has).unwrap_or(Traffic::None);
        Self { traffic, ..self.clone() }
    }
}

impl Blueprint for Pipeline {
    fn start(self: Arc<Self>, launch: Launch<'_>) {
        let steps = Steps::new(self.wiring.clone(), self.seats.clone(), launch.iterations.clone());
        launch.run(&self.seats, steps);
    }

    fn channels(&self) -> &[Arc<ChannelSpec>] {
        &self.channels
    }

    fn digest(&self) -> Option<u64> {
        Some(self.digest.wrapping_add(self.traffic as u64))
    }

    /// A step has many passes, so a few steps are enough to average chance out.
    fn probe(&self) -> Probe {
        Probe::Separate { plain: 1, by_chance: 4 }
    }

    fn alone(&self, cluster: &Topology) -> Option<Arc<dyn Blueprint>> {
        let wiring = self.wiring.alone(self.traffic, cluster).into();
        Some(Arc::new(Self { wiring, ..self.clone() }))
    }
}
