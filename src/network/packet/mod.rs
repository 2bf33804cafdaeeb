//! SwitchML, packet by packet: set-up, the event loop and counters.
//!
//! `wire` moves the packets, and `aggregation` is what hosts and switches do with them.

mod aggregation;
mod fifo;
mod header;
mod log;
mod stripes;
#[cfg(test)]
mod tests;
mod vertex;
mod wire;

use std::collections::VecDeque;
use std::ops::Add;
use std::sync::Arc;

use aggregation::Timer;
use header::{Packet, Tag};
pub(crate) use log::{PacketEvent, PacketLog};
use stripes::Stripes;
use vertex::{Host, Role, Switch, Vertex, VertexId};
use wire::{Event, Tick, Wires};

use super::{
    Blame, Cause, ChannelId, Connection, Delivery, Network, Priority, Protocol, QueuePeaks,
    Traffic, Transfer, UsedCables, store,
};
use crate::base::events::Budget;
use crate::base::ids::{JobId, LinkId, NodeId};
use crate::base::random::Stream;
use crate::base::units::Time;
use crate::topology::{Topology, Tree};

/// What packets carry. A simulation needs only their timing; tests send real numbers.
pub(crate) trait Gradients {
    type Value: Copy + Default + Add<Output = Self::Value>;

    /// A member's part of one packet of its running transfer.
    fn value(&self, job: JobId, member: usize, packet: u64) -> Self::Value;

    fn receive(&mut self, job: JobId, member: usize, packet: u64, sum: Self::Value);
}

#[derive(Clone, Copy, Default)]
pub(crate) struct NoPayload;

impl Add for NoPayload {
    type Output = Self;

    fn add(self, _: Self) -> Self {
        self
    }
}

impl Gradients for NoPayload {
    type Value = Self;

    fn value(&self, _: JobId, _: usize, _: u64) -> Self {
        Self
    }

    fn receive(&mut self, _: JobId, _: usize, _: u64, _: Self) {}
}

pub(crate) struct PacketNetwork<G: Gradients = NoPayload> {
    cluster: Arc<Topology>,
    protocol: Protocol,
    is_lossy: bool,
    /// Whether a channel has ever closed with packets on their way.
    has_orphans: bool,
    /// The full time at some recent tick.
    clock: Time,
    wires: Wires<Packet<G::Value>>,
    /// Time-outs are all the same length, so they expire in the order they were set.
    timers: VecDeque<Timer>,
    vertices: Vec<Vertex<G>>,
    vacated_vertices: Vec<VertexId>,
    stripes: Stripes,
    channels: Vec<Channel>,
    vacated: Vec<ChannelId>,
    used: UsedCables,
    /// The open channels on the cable above each node.
    users: Vec<Vec<ChannelId>>,
    gradients: G,
    log: PacketLog,
}

struct Channel {
    job: JobId,
    tree: Tree,
    /// In the order of the tree's nodes.
    vertices: Vec<VertexId>,
    priority: Priority,
    losses: Stream,
    traffic: Traffic,
    /// Members that are in a transfer, and since when there has been one.
    sending: u32,
    sending_since: Time,
    blame: Blame,
}

impl<G: Gradients + Default> PacketNetwork<G> {
    pub fn new(cluster: Arc<Topology>, protocol: Protocol) -> Self {
        Self {
            protocol,
            is_lossy: protocol.loss > 0.0,
            has_orphans: false,
            clock: Time::ZERO,
            wires: Wires::new(&cluster, protocol.mtu),
            timers: VecDeque::new(),
            vertices: Vec::new(),
            vacated_vertices: Vec::new(),
            stripes: Stripes::default(),
            channels: Vec::new(),
            vacated: Vec::new(),
            used: UsedCables::default(),
            users: vec![Vec::new(); cluster.node_count()],
            gradients: G::default(),
            log: PacketLog::default(),
            cluster,
        }
    }
}

impl<G: Gradients> PacketNetwork<G> {
    fn now(&self) -> Time {
        self.clock + Time::from_picos(self.wires.now.since(Tick::of(self.clock)).into())
    }

    fn set_clock(&mut self, now: Time) {
        (self.clock, self.wires.now) = (now, Tick::of(now));
    }

    fn add_vertex(&mut self, vertex: Vertex<G>) -> VertexId {
        if let Some(id) = self.vacated_vertices.pop() {
            self.vertices[id.0 as usize] = vertex;
            id
        } else {
            self.vertices.push(vertex);
            VertexId(self.vertices.len() as u32 - 1)
        }
    }

    /// Runs events up to `end`, and returns a host that finished its transfer.
    fn run(&mut self, end: Tick, budget: &mut Budget) -> Option<(ChannelId, usize)> {
        loop {
            let (wait, event) = self.wires.next();
            let room = end.since(self.wires.now);
            if self.is_lossy && self.expire_timer_before(wait.min(room + 1)) {
                continue;
            }
            if wait > room {
                return None;
            }
            self.wires.now = self.wires.now.plus(wait);
            match event {
                Event::PortFree { ring } => {
                    if let Some(packet) = self.wires.free_port(ring)
                        && self.is_lossy
                    {
                        self.on_start(packet.edge, packet.tag, packet.round);
                    }
                }
                Event::Arrival { ring } => {
                    let arrival = self.wires.arrive(ring);
                    let finished = self.on_arrival(arrival);
                    budget.spend(1);
                    if finished.is_some() || budget.is_spent() {
                        return finished;
                    }
                }
            }
        }
    }

    /// The same, with no loss, orphans or log to test for. `ALIKE` promises one kind of cable.
    fn run_plainly<const ALIKE: bool>(
        &mut self,
        end: Tick,
        budget: &mut Budget,
    ) -> Option<(ChannelId, usize)> {
        let mut left = *budget;
        while let Some(arrival) = self.wires.next_arrival::<ALIKE>(end) {
            let finished = self.receive(arrival.packet);
            left.spend(1);
            if finished.is_some() || left.is_spent() {
                *budget = left;
                return finished;
            }
        }
        *budget = left;
        // Ports can still come free before the end.
        self.run(end, budget)
    }

    /// Ends a channel's spell of sending. Each neighbour that is sending on one of its cables has
    /// delayed it, and been delayed by it, for as long as their spells overlapped.
    fn share_blame(&mut self, id: ChannelId) {
        let (job, since) = (self.channels[id.0].job, self.channels[id.0].sending_since);
        for position in 0..self.channels[id.0].tree.parents().len() {
            let node = self.channels[id.0].tree.nodes()[position];
            for other in &self.users[node.index()] {
                let neighbour = &mut self.channels[other.0];
                if neighbour.sending > 0 {
                    let overlap = (self.clock - since.max(neighbour.sending_since)).picos_f64();
                    neighbour.blame.add(job, Cause::Uplink(node), overlap);
                    let neighbour = neighbour.job;
                    self.channels[id.0].blame.add(neighbour, Cause::Uplink(node), overlap);
                }
            }
        }
    }
}

impl<G: Gradients> Network for PacketNetwork<G> {
    fn open(&mut self, connection: Connection<'_>) -> ChannelId {
        let Connection { job, route, slots, key, .. } = connection;
        let tree = Tree::new(&self.cluster, self.cluster.extent(route).hosts);
        self.used.add(tree.links());
        let slots = slots as usize;
        let channel = Channel {
            job,
            tree: tree.clone(),
            vertices: Vec::new(),
            priority: Priority::default(),
            losses: key.named("loss").stream(),
            traffic: Traffic::default(),
            sending: 0,
            sending_since: Time::ZERO,
            blame: Blame::default(),
        };
        let id = store(&mut self.channels, &mut self.vacated, channel);
        let mut vertices = Vec::new();
        for (member, &node) in tree.nodes().iter().enumerate() {
            let role = if member < tree.hosts().len() {
                Role::Host(Host {
                    member,
                    slots: vec![Default::default(); slots],
                    packets: 0,
                    results_missing: 0,
                })
            } else {
                Role::Switch(Switch {
                    children: Vec::new(),
                    slots: vec![Default::default(); slots],
                })
            };
            let edge = vec![Default::default(); if self.is_lossy { slots } else { 0 }];
            vertices.push(self.add_vertex(Vertex { channel: id, node, parent: None, role, edge }));
        }
        for (child, parent) in tree.parents().iter().enumerate().rev() {
            let (child, parent, node) = (vertices[child], vertices[*parent], tree.nodes()[child]);
            self.vertices[child.0 as usize].parent = Some(parent);
            if let Role::Switch(switch) = &mut self.vertices[parent.0 as usize].role {
                switch.children.push((child, node));
            }
            self.users[node.index()].push(id);
            for cable in [LinkId::up(node), LinkId::down(node)] {
                let rest = &route.parts[route.parts.partition_point(|(it, _)| it.cable < cable)..];
                let parts = rest.iter().take_while(|(part, _)| part.cable == cable);
                let links: Vec<_> =
                    parts.map(|(part, share)| (self.wires.link_of(*part), *share)).collect();
                self.stripes.deal(child, cable, &links, slots);
            }
        }
        self.channels[id.0].vertices = vertices;
        id
    }

    fn close(&mut self, id: ChannelId) {
        if std::mem::take(&mut self.channels[id.0].sending) > 0 {
            self.has_orphans = true;
            self.share_blame(id);
        }
        let Channel { tree, vertices, .. } = &mut self.channels[id.0];
        if self.is_lossy || self.has_orphans {
            // Its packets still take their turn on the wire, but must not reach a later job.
            let is_ours = |vertex: VertexId| self.vertices[vertex.0 as usize].channel == id;
            self.wires.for_each_packet(tree.links(), |packet| {
                if is_ours(packet.edge) {
                    packet.tag = packet.tag.with(Tag::ORPHAN);
                }
            });
            self.timers.retain(|timer| !is_ours(timer.host));
        }
        for node in tree.nodes() {
            self.users[node.index()].retain(|other| *other != id);
        }
        self.vacated_vertices.append(vertices);
        self.vacated.push(id);
    }

    fn join(&mut self, now: Time, id: ChannelId, member: usize, transfer: Transfer) {
        self.set_clock(now);
        let packets = self.protocol.packets(transfer.elements);
        let channel = &mut self.channels[id.0];
        channel.priority = transfer.priority;
        channel.traffic.packets += packets;
        if channel.sending == 0 {
            channel.sending_since = now;
        }
        channel.sending += 1;
        let host = channel.vertices[member];
        self.send_first_window(host, packets, transfer.priority);
    }

    fn set_priority(&mut self, id: ChannelId, priority: Priority) {
        self.channels[id.0].priority = priority;
    }

    fn advance(&mut self, until: Time, budget: &mut Budget) -> Option<Delivery> {
        /// Packets' times are 64-bit offsets from the clock, so a longer span is run in several parts.
        const FARTHEST: Time = Time::from_picos(1 << 62);
        let finished = loop {
            let horizon = until.since(self.clock).min(FARTHEST);
            let run = if self.is_lossy || self.has_orphans || self.log.job.is_some() {
                Self::run
            } else if self.wires.are_alike() {
                Self::run_plainly::<true>
            } else {
                Self::run_plainly::<false>
            };
            let finished = run(self, self.wires.now.plus(horizon.picos() as u64), budget);
            self.set_clock(self.now());
            let is_idle = self.wires.next().0 == u64::MAX && self.timers.is_empty();
            if finished.is_some() || budget.is_spent() || is_idle || horizon < FARTHEST {
                break finished;
            }
        };
        let Some((id, member)) = finished else {
            if !budget.is_spent() && until < Time::NEVER {
                self.set_clock(until);
            }
            return None;
        };
        self.channels[id.0].sending -= 1;
        if self.channels[id.0].sending == 0 {
            self.share_blame(id);
        }
        Some(Delivery { at: self.clock, channel: id, member })
    }

    fn traffic(&self, id: ChannelId) -> Traffic {
        self.channels[id.0].traffic
    }

    /// Lost packets make this differ a little from link to link, so it is the mean over the hosts.
    fn bytes_carried(&self, id: ChannelId) -> f64 {
        let Channel { traffic, tree, .. } = &self.channels[id.0];
        traffic.total_bytes(&self.protocol) / tree.hosts().len() as f64
    }

    fn add_blame(&self, id: ChannelId, factor: f64, blame: &mut Blame) {
        blame.merge(&self.channels[id.0].blame, factor);
    }

    fn used_cables(&self) -> &[NodeId] {
        &self.used.in_order
    }

    fn busy_picos(&self, link: LinkId) -> f64 {
        self.wires.busy_picos(link)
    }

    fn take_peak_queue(&mut self, link: LinkId) -> u32 {
        self.wires.take_peak_queue(link)
    }

    fn queue_peaks(&self) -> Option<QueuePeaks> {
        Some(self.wires.queue_peaks())
    }

    fn packet_log(&mut self) -> Option<&mut PacketLog> {
        Some(&mut self.log)
    }
}
