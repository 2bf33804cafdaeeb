//! What an estimate knows of a job: what it sends, when and over what, and so how its period follows
//! from its sending rate.

use crate::base::ids::{HostId, LinkId};
use crate::base::units::{Elements, Time};
use crate::network::{Carriage, Cause};
use crate::programs::Exchange;
use crate::runtime::collective::{COMPRESSION_RATIO, Coupling, Sequence, compression_time};
use crate::sim::plan::Plan;
use crate::topology::{LinkTable, Tail};

/// What jobs compete for: links, or under an exclusive scheduler switches. A switch goes by the
/// link above it, and has a capacity of 1.
pub(super) struct Resources {
    links: LinkTable,
    are_switches: bool,
    /// The top switch has no link above it, and so needs two numbers beyond the cables'.
    switch_numbers: usize,
}

impl Resources {
    pub fn new(plan: &Plan) -> Self {
        Self {
            links: LinkTable::new(&plan.cluster),
            are_switches: plan.settings.collective.coupling() > Coupling::Cables,
            switch_numbers: 2 * plan.cluster.node_count(),
        }
    }

    pub fn are_switches(&self) -> bool {
        self.are_switches
    }

    pub fn count(&self) -> usize {
        if self.are_switches { self.switch_numbers } else { self.links.rows().len() }
    }

    pub fn capacity(&self, link: LinkId) -> f64 {
        if self.are_switches { 1.0 } else { self.links.get(link).rate }
    }

    pub fn cause(&self, link: LinkId) -> Cause {
        if self.are_switches {
            Cause::Scheduler
        } else {
            Cause::Uplink(self.links.get(link).cable.node())
        }
    }
}

pub(in crate::sim::fast) struct Demand {
    /// For each layer that can be the last to hold the exchange up: picoseconds, and bytes still to send.
    lines: Vec<(f64, f64)>,
    /// What one of its channels sends in an iteration, and how many it has.
    pub bytes: f64,
    pub channels: usize,
    /// `None` unless its rank decides whether it compresses.
    pub compressed: Option<Compressed>,
    /// Its rate alone, in bytes per picosecond.
    pub cap: f64,
    /// Its resources, each with its share of a transfer. Of a cable it has only the upward direction,
    /// since both carry the same.
    pub links: Vec<(LinkId, f64)>,
    /// What it takes of each one's capacity while it sends as it would alone.
    pub load: f64,
    pub hosts: Vec<HostId>,
    /// From layer 0 up.
    pub(super) stages: Vec<Stage>,
    /// This and the next two are over all its stages.
    pub work: f64,
    pub slack: f64,
    pub chunks: f64,
    /// Its [`end`] at its cap.
    pub end_alone: f64,
}

/// A job that compresses all that it sends, with nobody in its way.
#[derive(Clone, Copy)]
pub(in crate::sim::fast) struct Compressed {
    /// How many times as fast it gets through its tensors.
    pub speed: f64,
    /// As [`Demand::load`].
    pub load: f64,
    /// How much longer its iterations are than those that it has alone, which is zero or less.
    pub least_delay: f64,
}

/// One layer's tensor. Times are in picoseconds, from when layer 0 is ready.
pub(super) struct Stage {
    pub size: Elements,
    pub chunks: f64,
    pub ready_at: f64,
    /// The time to send it alone.
    pub work: f64,
    /// The forward steps that need not wait for it.
    pub slack: f64,
}

impl Demand {
    /// `volume` is that of its pace alone. It is `None` for a job whose workers share one host.
    pub(super) fn of(
        plan: &Plan,
        Exchange { layers, channel, channels }: &Exchange<'_>,
        volume: f64,
        path: u32,
        resources: &mut Resources,
    ) -> Option<Self> {
        if channel.route.cables.is_empty() && *channels > 1 {
            return None;
        }
        let (settings, bytes) = (&plan.settings, volume / *channels as f64);
        let sequence = settings.collective.sequence();
        let by_rank = channel.is_compressible && settings.collective.compresses_by_rank();
        let chance = match channel.is_compressible && !by_rank {
            true => settings.collective.compression_chance(),
            false => 0.0,
        };
        let (cap, tail) = match channel.carriage {
            Carriage::Aggregated(path) => {
                let (cap, tail) = settings.protocol.flow(path, settings.protocol.slots);
                (cap, Tail::Fixed(tail))
            }
            Carriage::Streamed(stream) => (stream.cap.unwrap_or(f64::MAX), stream.tail),
        };
        let route = plan.cluster.route_on_path(&channel.route, path);
        let (mut links, extent) = (resources.links.loaded_by(&route), plan.cluster.extent(&route));
        let by_links = links.iter().map(|(link, share)| resources.links.get(*link).rate / share);
        let cap = by_links.fold(cap, f64::min);
        let per_element = bytes / layers.iter().map(|layer| layer.parameters.0 as f64).sum::<f64>();
        // From layer 0 up, with times counted back from when that is ready.
        let (mut lines, mut picos, mut to_send) = (Vec::<(f64, f64)>::new(), 0.0, 0.0);
        let (mut stages, mut ready_at, mut slack) = (Vec::new(), 0.0, 0.0);
        for layer in *layers {
            let chunks = settings.collective.chunks(layer.parameters);
            let each = layer.parameters.0 as f64 * Elements::BYTES / chunks as f64;
            let compressing = compression_time(layer.parameters).picos_f64();
            let tails = (tail.after(each) * chunks).picos_f64() + chance * compressing;
            let work = tails + per_element * layer.parameters.0 as f64 / cap;
            stages.push(Stage {
                size: layer.parameters,
                chunks: chunks as f64,
                ready_at,
                work,
                slack,
            });
            picos += tails;
            to_send += per_element * layer.parameters.0 as f64;
            lines.retain(|(other, bytes)| other + bytes / cap > picos + to_send / cap);
            lines.push((picos, to_send));
            let overlapped =
                if sequence == Sequence::LowestFirst { layer.forward } else { Time::ZERO };
            picos -= (layer.backward + overlapped).picos_f64();
            ready_at -= layer.backward.picos_f64();
            slack += overlapped.picos_f64();
        }
        let work = stages.iter().map(|stage| stage.work).sum();
        let chunks = stages.iter().map(|stage| stage.chunks).sum();
        let load = if resources.are_switches {
            links = extent.switches.iter().map(|switch| (LinkId::up(*switch), 1.0)).collect();
            1.0
        } else {
            links.retain(|(link, _)| {
                resources.links.get(*link).share < 1.0 || *link == LinkId::up(link.node())
            });
            bytes / work
        };
        let end_alone = end(&lines, cap);
        let compressed = by_rank.then(|| {
            let saved = bytes / cap * (1.0 - 1.0 / COMPRESSION_RATIO as f64);
            let compressing = stages.iter().map(|it| compression_time(it.size).picos_f64());
            let speed = work / (work - saved + compressing.sum::<f64>());
            let ends = stages.iter().scan(0.0, |sending, stage| {
                *sending += stage.work / speed;
                Some(stage.ready_at - stage.slack + *sending)
            });
            let ratio = if resources.are_switches { speed } else { COMPRESSION_RATIO as f64 };
            let least_delay = (ends.fold(f64::MIN, f64::max) - end_alone).min(0.0);
            Compressed { speed, load: load * speed / ratio, least_delay }
        });
        Some(Self {
            bytes,
            channels: *channels,
            compressed,
            lines,
            cap,
            links,
            load,
            hosts: extent.hosts,
            stages,
            work,
            slack,
            chunks,
            end_alone,
        })
    }

    pub fn least_delay(&self) -> f64 {
        self.compressed.map_or(0.0, |it| it.least_delay)
    }

    /// The picoseconds by which an iteration at `rate` is longer than one alone.
    pub fn delay(&self, rate: f64) -> f64 {
        (end(&self.lines, rate) - self.end_alone).max(0.0)
    }
}

/// When the next iteration can begin, from when layer 0 is ready.
fn end(lines: &[(f64, f64)], rate: f64) -> f64 {
    lines.iter().map(|(picos, bytes)| picos + bytes / rate).fold(f64::MIN, f64::max)
}
