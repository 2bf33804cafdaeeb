//! What the page draws besides the report. Times are in seconds.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use crate::base::ids::{LinkId, NodeId};
use crate::base::units::{Bandwidth, Bytes, Time};
use crate::network::PacketEvent;
use crate::runtime::{Span, Track};
use crate::scenario::Scenario;
use crate::topology::Topology;

/// What to record. A run is a pure function, so running it again can record any other window.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Watch {
    pub from_s: f64,
    /// `None` runs to the end. Otherwise the run stops as soon as the window is recorded.
    pub until_s: Option<f64>,
    /// The job whose packets to log.
    pub packets_of: Option<u32>,
    /// Whether to log only those that are lost or sent again, so that the log reaches further.
    pub skips_sound_packets: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Recording {
    pub from_s: f64,
    /// Every span from `from_s` to here is present. Memory is bounded, so this may be early.
    pub until_s: f64,
    /// By job, then by track, and then by start.
    pub spans: Vec<Span>,
    pub series: Series,
    /// In order of arrival.
    pub packets: Vec<PacketTrip>,
    /// Whether later packets were left out.
    pub packets_are_cut: bool,
}

impl Recording {
    pub fn track(&self, job: u32, track: Track) -> &[Span] {
        self.tracks(job, track..=track)
    }

    /// Those of a run of tracks, such as all of a job's clients.
    pub fn tracks(&self, job: u32, tracks: RangeInclusive<Track>) -> &[Span] {
        let [first, last] = [*tracks.start(), *tracks.end()].map(|track| (job, track));
        let rest = &self.spans[self.spans.partition_point(|it| (it.job, it.track) < first)..];
        &rest[..rest.partition_point(|it| (it.job, it.track) <= last)]
    }
}

/// Cables over time, in bins of equal width.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Series {
    pub from_s: f64,
    pub bin_s: f64,
    /// Those that were used, in ascending order of node.
    pub cables: Vec<CableSeries>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CableSeries {
    pub node: u32,
    /// The share of its capacity in use, in the busier direction.
    pub load: Vec<f32>,
    /// The same for the busiest of a switch's parallel uplinks. Empty unless routing tells them apart.
    pub busiest_link: Vec<f32>,
    /// The most packets waiting at the lower end's port. Empty unless packets were simulated.
    pub queue_up: Vec<u32>,
    /// The same at the upper end's port.
    pub queue_down: Vec<u32>,
}

/// One packet's trip over the cable above `node`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct PacketTrip {
    pub node: u32,
    pub is_upward: bool,
    pub sent_s: f64,
    pub arrived_s: f64,
    pub slot: u32,
    /// How many times the slot had been used before.
    pub round: u32,
    /// A retransmission, or an answer from a shadow copy.
    pub is_copy: bool,
    pub is_lost: bool,
    /// The contributions that its slot then held in the switch above, if it arrived there.
    pub filled: Option<u32>,
}

/// The cluster's hosts, then each level of its switches.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Layout {
    pub nodes: Vec<LayoutNode>,
    /// A shared GPU counts once for each job that it can hold.
    pub total_gpus: u64,
    pub has_rails: bool,
    pub partitions: Vec<LayoutPartition>,
    /// The seconds since 1970 at which the run starts, if its trace has dates.
    pub epoch_s: Option<f64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LayoutPartition {
    pub name: String,
    pub hosts: Vec<RangeInclusive<u32>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LayoutNode {
    pub name: String,
    /// 0 for a host.
    pub height: u32,
    /// With any that jobs may not use.
    pub gpus: u32,
    /// The indices that jobs may use, unless they may use all.
    pub usable_gpus: Option<Vec<u32>>,
    pub jobs_per_gpu: u32,
    /// The type of a host's GPUs.
    pub gpu: String,
    /// Of a host, if the scenario states them.
    pub cpus: Option<u32>,
    pub memory_bytes: Option<u64>,
    /// `None` for the top switch.
    pub uplink: Option<Uplink>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Uplink {
    pub parent: u32,
    pub name: String,
    pub bandwidth: String,
    /// How many links it has side by side.
    pub links: u32,
    pub delay_s: f64,
    /// One packet's serialisation and delay.
    pub hop_s: f64,
}

impl Layout {
    pub(crate) fn new(
        scenario: &Scenario,
        cluster: &Topology,
        mtu: Bytes,
        epoch: Option<Time>,
    ) -> Self {
        let nodes = (0..cluster.node_count()).map(NodeId::new).map(|node| {
            let host = cluster.hosts().get(node.index());
            let uplink = cluster.parent(node).map(|parent| {
                let cable = cluster.cable(LinkId::up(node));
                Uplink {
                    parent: parent.0,
                    name: cluster.uplink_name(node),
                    bandwidth: match cable.links {
                        1 => cable.bandwidth.to_string(),
                        links => {
                            format!("{links} × {}", Bandwidth(cable.bandwidth.0 / u64::from(links)))
                        }
                    },
                    links: cable.links,
                    delay_s: cable.delay.seconds(),
                    hop_s: (cable.bandwidth.time_for(mtu) + cable.delay).seconds(),
                }
            });
            LayoutNode {
                name: cluster.name(node),
                height: cluster.height(node) as u32,
                gpus: host.map_or(0, |host| host.installed_gpus),
                gpu: host.map_or("", |host| &host.gpu_name).to_owned(),
                usable_gpus: host.and_then(|host| host.usable_gpus.as_deref().map(Vec::from)),
                jobs_per_gpu: host.map_or(1, |host| host.jobs_per_gpu),
                cpus: host.and_then(|host| host.cpus),
                memory_bytes: host.and_then(|host| Some(host.memory?.0)),
                uplink,
            }
        });
        let partitions = scenario.partitions.iter().map(|given| {
            let ranges = given.hosts.iter().map(|range| range.hosts());
            let all = given.hosts.is_empty().then(|| 0..=cluster.hosts().len() as u32 - 1);
            LayoutPartition { name: given.name.clone(), hosts: ranges.chain(all).collect() }
        });
        Self {
            nodes: nodes.collect(),
            total_gpus: cluster.total_gpus(),
            has_rails: scenario.cluster.rails,
            partitions: partitions.collect(),
            epoch_s: epoch.map(Time::seconds),
        }
    }
}

impl From<&PacketEvent> for PacketTrip {
    fn from(event: &PacketEvent) -> Self {
        Self {
            node: event.link.node().0,
            is_upward: event.link == LinkId::up(event.link.node()),
            sent_s: event.sent.seconds(),
            arrived_s: event.arrived.seconds(),
            slot: event.slot,
            round: event.round,
            is_copy: event.is_copy,
            is_lost: event.is_lost,
            filled: event.filled,
        }
    }
}
