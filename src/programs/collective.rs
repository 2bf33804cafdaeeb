//! One collective by itself, again and again, as nccl-tests runs it.
//!
//! `size` is what nccl-tests prints: the whole buffer of one GPU, before an all-gather's parts are
//! cut or after a reduce-scatter's are joined.

use std::ops::Range;
use std::sync::Arc;

use super::blueprint::{Blueprint, Launch, Probe, Site};
use super::details::Details;
use super::kind::{Kind, Saving, Support};
use crate::base::units::{Elements, Time};
use crate::network::{Carriage, ChannelId};
use crate::runtime::{
    ChannelSpec, Checkpoint, Context, Event, Program, Record, Seats, Tensor, endpoints, stream_of,
};
use crate::topology::{Algorithm, Group, Operation, Pattern};
use crate::workload::ModelKind;

pub(super) const COLLECTIVE: Kind = Kind {
    name: "collective",
    sync: None,
    lay_out: Some(lay_out),
    cost: |_, hosts, _| hosts as f64,
    skips_on_one_host: false,
    saving: Saving::Checkpoints,
    exceptions: &[Support::NO_PACKETS, Support::NO_COMPRESSION, Support::NO_COMPUTE],
};

struct Benchmark {
    seats: Arc<Seats>,
    elements: Elements,
    channel: [Arc<ChannelSpec>; 1],
    digest: u64,
}

fn lay_out(site: &Site<'_>) -> Arc<dyn Blueprint> {
    let model = site.model();
    let ModelKind::Collective(operation) = model.kind else {
        unreachable!("the job's kind follows from its model")
    };
    let (cluster, ends, counts) = (site.cluster, endpoints(site.seats), site.gpu_counts());
    let pattern = if operation == Operation::AllToAll {
        Pattern::AllToAll(&ends)
    } else {
        Pattern::Ring(&ends)
    };
    let cost = cluster.nccl.cost(operation, Algorithm::Quickest, Group::new(cluster, &ends, 1));
    let (route, stream) = (cluster.route(pattern), stream_of(&cost));
    let elements = Elements(model.parameters());
    let spec = ChannelSpec::new(route, Carriage::Streamed(stream), elements.0 as f64);
    let channel = [Arc::new(ChannelSpec { is_on_job_track: true, ..spec })];
    let digest = site.digest((operation, elements.0, counts), &channel);
    Arc::new(Benchmark { seats: site.seats.clone(), elements, channel, digest })
}

impl Blueprint for Benchmark {
    fn start(self: Arc<Self>, launch: Launch<'_>) {
        let (left, ended_at) = (launch.iterations.clone(), launch.executor.now());
        launch.run(&self.seats, Repeat { benchmark: self.clone(), channel: None, left, ended_at });
    }

    fn channels(&self) -> &[Arc<ChannelSpec>] {
        &self.channel
    }

    fn digest(&self) -> Option<u64> {
        Some(self.digest)
    }

    fn probe(&self) -> Probe {
        Probe::Separate { plain: 1, by_chance: 1 }
    }
}

struct Repeat {
    benchmark: Arc<Benchmark>,
    channel: Option<ChannelId>,
    /// The iterations that have not ended.
    left: Range<u64>,
    /// When the last one ended.
    ended_at: Time,
}

impl Program for Repeat {
    type Timer = ();
    type Details = Details;

    fn on(&mut self, event: Event<'_>, cx: &mut Context<'_, ()>) {
        match event {
            Event::Start => self.channel = cx.open(&self.benchmark.channel[0], 0, 1),
            Event::Delivered(_) => {
                (self.left.start, self.ended_at) = (self.left.start + 1, cx.now());
                cx.end_iteration();
            }
            Event::Skipped { iterations, time } => {
                (self.left.start, self.ended_at) =
                    (self.left.start + iterations, self.ended_at + time);
                return;
            }
            _ => return,
        }
        match self.channel {
            Some(channel) if !self.left.is_empty() => {
                let (elements, iteration) = (self.benchmark.elements, self.left.start);
                cx.send(channel, 0, Tensor { layer: 0, elements, iteration });
            }
            _ => cx.finish_at(cx.now()),
        }
    }

    fn on_timer(&mut self, (): (), _: &mut Context<'_, ()>) {}

    fn checkpoint(&self, _: Time) -> Checkpoint {
        Checkpoint { iterations: self.left.start, at: self.ended_at, compute: Time::ZERO }
    }

    fn record(&self, now: Time) -> Record<Details> {
        Record { checkpoint: self.checkpoint(now), ..Record::default() }
    }

    fn skippable(&self) -> Option<u64> {
        Some((self.left.end - self.left.start).saturating_sub(1))
    }
}
