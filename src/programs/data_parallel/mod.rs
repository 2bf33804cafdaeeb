//! Data-parallel training: every host has the whole model, and they all-reduce each layer's gradients.
//!
//! With SwitchML the switches add the gradients up, while the GPUs of each host add theirs. The other
//! kinds are NCCL's algorithms.

mod program;
mod replica;

use std::sync::Arc;

use program::{AllReduce, Local, Training};
pub(crate) use replica::Totals;

use super::blueprint::{Blueprint, Exchange, Launch, Site};
use super::kind::{Kind, Saving, Support};
use crate::network::Carriage;
use crate::runtime::{ChannelSpec, Settings, endpoints, stream_of};
use crate::topology::{Algorithm, Group, Operation, Pattern, Topology};
use crate::workload::Model;

pub(super) const SWITCHML: Kind = Kind {
    name: "SwitchML",
    sync: Some("switchml"),
    lay_out: Some(|site| lay_out(site, None)),
    cost,
    skips_on_one_host: true,
    saving: Saving::Checkpoints,
    exceptions: &[],
};

pub(super) const RING: Kind = Kind {
    name: "ring",
    sync: Some("ring"),
    lay_out: Some(|site| lay_out(site, Some(Algorithm::Ring))),
    exceptions: &[Support::NO_PACKETS],
    ..SWITCHML
};

pub(super) const HIERARCHICAL: Kind = Kind {
    name: "hierarchical",
    sync: Some("hierarchical"),
    lay_out: Some(|site| lay_out(site, Some(Algorithm::Hierarchical))),
    ..RING
};

pub(super) const NCCL: Kind = Kind {
    name: "NCCL",
    sync: Some("nccl"),
    lay_out: Some(|site| lay_out(site, Some(Algorithm::Quickest))),
    ..RING
};

/// On one host nothing is cut into chunks.
fn cost(model: &Model, hosts: usize, settings: &Settings) -> f64 {
    let chunks = |size| if hosts > 1 { settings.collective.chunks(size) as f64 } else { 1.0 };
    model.tensors().map(chunks).sum::<f64>() * hosts as f64
}

/// With no `algorithm`, the switches aggregate.
fn lay_out(site: &Site<'_>, algorithm: Option<Algorithm>) -> Arc<dyn Blueprint> {
    let (model, counts, cluster) = (site.model(), site.gpu_counts(), site.cluster);
    let (ends, has_local_reduction) =
        (endpoints(site.seats), site.settings.transport.has_local_reduction);
    let group = Group::new(cluster, &ends, 1);
    let cost =
        cluster.nccl.cost(Operation::AllReduce, algorithm.unwrap_or(Algorithm::Quickest), group);

    let (mut channel, mut local) = (None, None);
    if let [gpus] = counts[..] {
        local = (gpus > 1 && has_local_reduction).then(|| Local::new(cost));
    } else {
        let (route, carriage) = if algorithm.is_some() {
            let (route, mut stream) = (cluster.route(Pattern::Ring(&ends)), stream_of(&cost));
            stream.cap.take_if(|_| !has_local_reduction && !route.cables.is_empty());
            (route, Carriage::Streamed(stream))
        } else {
            let path = site.settings.protocol.path(cluster, site.tree);
            (cluster.route(Pattern::Aggregation(&ends)), Carriage::Aggregated(path))
        };
        channel = Some(Arc::new(ChannelSpec {
            layers: model.tensors().len(),
            is_reorderable: true,
            is_compressible: true,
            is_on_job_track: true,
            ..ChannelSpec::new(route, carriage, model.parameters() as f64)
        }));
    }
    // To SwitchML a host's GPUs are all one participant, however many they are.
    let own = (model.id, algorithm, (algorithm.is_some() || local.is_some()).then_some(counts));
    Arc::new(AllReduce {
        digest: site.digest(own, channel.as_slice()),
        model: model.clone(),
        seats: site.seats.clone(),
        gpus: site.gpus(),
        channel,
        local,
    })
}

impl Blueprint for AllReduce {
    fn start(self: Arc<Self>, launch: Launch<'_>) {
        let training = Training::new(self.clone(), launch.iterations.clone());
        launch.run(&self.seats, training);
    }

    fn channels(&self) -> &[Arc<ChannelSpec>] {
        self.channel.as_slice()
    }

    fn digest(&self) -> Option<u64> {
        Some(self.digest)
    }

    fn exchange(&self, _: &Topology) -> Option<Exchange<'_>> {
        let slowest = self.gpus.iter().max_by_key(|gpu| self.model.compute(**gpu))?;
        Some(Exchange {
            layers: self.model.layers(*slowest),
            channel: self.channel.clone()?,
            channels: 1,
        })
    }
}
