//! Transfers as fluid flows.
//!
//! An aggregation of n packets is one flow of n × MTU bytes on every link of its tree, both ways. It
//! moves once all its members have joined, at no more than one window of slots per round trip, and
//! is delivered one round trip less one serialisation after it drains. Alone, with enough slots,
//! that is the packet model's time exactly.
//!
//! A change is solved once per instant, and only for the flows joined to it by a chain of links.

mod channel;
mod coarse;
mod link;
mod max_min;
mod routes;
mod steady;

use channel::{Channel, Flow, Paused};
use link::LinkState;
pub(crate) use max_min::MaxMin;

use super::{
    Blame, Carriage, Cause, ChannelId, Connection, Delivery, Network, PacketLog, Priority,
    Protocol, QueuePeaks, Standing, Traffic, Transfer, UsedCables, store,
};
use crate::base::events::{Budget, EventQueue};
use crate::base::ids::{LinkId, NodeId};
use crate::base::units::{Elements, Time};
use crate::topology::{LinkTable, Route, Tail, Topology};

/// In effect no limit, in bytes per picosecond, for a route with no links.
const FASTEST: f64 = 1e9;

pub(crate) struct FlowNetwork {
    protocol: Protocol,
    now: Time,
    channels: Vec<Channel>,
    vacated: Vec<ChannelId>,
    table: LinkTable,
    /// The state of each row of the table.
    links: Vec<LinkState>,
    used: UsedCables,
    events: EventQueue<Event>,
    /// Channels whose flow started, drained or changed priority at `now`.
    changed: Vec<ChannelId>,
    /// The channel being delivered, and how many of its members are still to be told.
    delivering: Option<(ChannelId, usize)>,
    solver: MaxMin<ChannelId>,
    /// Counts solves, to mark what the current one has reached.
    solves: u64,
    /// How many channels have a flow.
    flows: usize,
    /// Unless zero, it solves only at multiples of this. See [`coarse`].
    grain: Time,
    next_solve: Time,
    /// Channels that have changed since the last solve, and wait for the next.
    deferred: Vec<ChannelId>,
}

enum Event {
    /// The flow may have drained.
    Check(ChannelId),
    Deliver(ChannelId),
    /// The flow's weight has grown.
    Reweigh(ChannelId),
    SolveDeferred,
}

impl FlowNetwork {
    pub fn new(cluster: &Topology, protocol: Protocol) -> Self {
        let table = LinkTable::new(cluster);
        Self {
            protocol,
            now: Time::ZERO,
            channels: Vec::new(),
            vacated: Vec::new(),
            used: UsedCables::default(),
            events: EventQueue::default(),
            changed: Vec::new(),
            delivering: None,
            solver: MaxMin::new(table.rows().iter().map(|link| link.rate).collect()),
            links: table.rows().iter().map(|_| LinkState::default()).collect(),
            table,
            solves: 0,
            flows: 0,
            grain: Time::ZERO,
            next_solve: Time::ZERO,
            deferred: Vec::new(),
        }
    }

    /// Books what the flow has sent, and lost to its neighbours, since it was last settled.
    fn settle(&mut self, id: ChannelId) {
        let channel = &mut self.channels[id.0];
        let Some(flow) = &mut channel.flow else { return };
        let elapsed = (self.now - flow.settled_at).picos_f64();
        let sent = (flow.rate * elapsed).min(flow.bytes_left);
        flow.bytes_left -= sent;
        flow.settled_at = self.now;
        channel.bytes_sent += sent;

        let (Some(link), true) = (flow.bottleneck, elapsed > 0.0) else { return };
        let (job, on_link) = (channel.job, &self.links[link.index()]);
        let alone =
            if on_link.is_slow { channel.cap.min(self.solver.capacity(link)) } else { channel.cap };
        let lost = elapsed * (1.0 - flow.rate / alone);
        if self.grain > Time::ZERO {
            return channel.note_loss(link, lost);
        }
        let mut blame = std::mem::take(&mut channel.blame);
        let others = on_link.channels.iter().filter(|(other, _)| *other != id);
        let rates = others.map(|(other, weight)| {
            (self.channels[other.0].job, self.channels[other.0].rate() * weight)
        });
        let total: f64 = rates.clone().map(|(_, rate)| rate).sum();
        for (neighbour, rate) in rates.filter(|(neighbour, rate)| *rate > 0.0 && *neighbour != job)
        {
            blame.add(
                neighbour,
                Cause::Uplink(self.table.get(link).cable.node()),
                lost * rate / total,
            );
        }
        self.channels[id.0].blame = blame;
    }

    fn solve(&mut self, budget: &mut Budget) {
        if self.grain > Time::ZERO && self.now != self.next_solve {
            return self.defer();
        }
        self.changed.append(&mut self.deferred);
        self.spread_changes();
        budget.spend(Budget::EVENT * self.changed.len() as u64);
        self.solver.clear();
        // Every flow is settled before any rate moves, since blame follows the old rates.
        for position in 0..self.changed.len() {
            self.settle(self.changed[position]);
        }
        for id in self.changed.drain(..) {
            let channel = &mut self.channels[id.0];
            self.flows -= usize::from(channel.end_flow_if_drained(self.now));
            if channel.flow.is_some() {
                let priority = (channel.standing.class, channel.priority);
                self.solver.add(id, &channel.shared, channel.cap, priority, channel.weight());
            }
        }
        for demand in self.solver.solve() {
            let channel = &mut self.channels[demand.flow.0];
            channel.last_share = (demand.rate, demand.bottleneck);
            if let Some(at) = channel.take_share(self.now) {
                self.events.schedule(at, Event::Check(demand.flow));
            }
            if let Some(at) = channel.next_reweighing(self.now) {
                self.events.schedule(at, Event::Reweigh(demand.flow));
            }
        }
    }

    fn begin_flow(&mut self, id: ChannelId, bytes: f64) {
        let earlier = self.channels[id.0].flow.replace(Flow::new(bytes, self.now));
        self.flows += usize::from(earlier.is_none());
        self.changed.push(id);
    }

    fn reweigh(&mut self, id: ChannelId) {
        if let Some(flow) =
            self.channels[id.0].flow.as_mut().filter(|it| it.reweighs_at == self.now)
        {
            flow.reweighs_at = Time::NEVER;
            self.changed.push(id);
        }
    }

    fn check(&mut self, id: ChannelId) {
        let channel = &mut self.channels[id.0];
        let Some(flow) = channel.flow.as_mut().filter(|flow| flow.checks_at == self.now) else {
            return;
        };
        if flow.drains_at <= self.now {
            flow.checks_at = Time::NEVER;
            self.changed.push(id);
            channel.delivers_at = self.now + channel.tail;
            if channel.drag > 0.0 {
                channel.delivers_at += (self.now - channel.began_at).scaled(channel.drag);
            }
            self.events.schedule(channel.delivers_at, Event::Deliver(id));
        } else {
            flow.checks_at = flow.drains_at.min(Time::NEVER);
            if flow.checks_at < Time::NEVER {
                self.events.schedule(flow.checks_at, Event::Check(id));
            }
        }
    }
}

impl Network for FlowNetwork {
    fn open(&mut self, connection: Connection<'_>) -> ChannelId {
        let Connection { job, route, carriage, members, slots, .. } = connection;
        let (bytes_per_element, (cap, tail)) = match carriage {
            Carriage::Aggregated(path) => {
                let (cap, tail) = self.protocol.flow(path, slots);
                (None, (cap, Tail::Fixed(tail)))
            }
            Carriage::Streamed(stream) => {
                (Some(stream.bytes_per_element), (stream.cap.unwrap_or(FASTEST), stream.tail))
            }
        };
        let links = self.table.loaded_by(route);
        self.add_new_links();
        self.used.add(route.cables.iter().map(|(cable, _)| *cable));
        let by_links = links.iter().map(|(link, weight)| self.table.get(*link).rate / weight);
        let channel = Channel {
            bytes_per_element,
            copies: route.copies,
            opened_at: self.now,
            ..Channel::new(job, members, links.clone(), by_links.fold(cap, f64::min), tail)
        };
        let id = store(&mut self.channels, &mut self.vacated, channel);
        self.attach(id);
        id
    }

    fn close(&mut self, id: ChannelId) {
        self.detach(id);
        self.changed.retain(|other| *other != id);
        self.deferred.retain(|other| *other != id);
        let channel = &mut self.channels[id.0];
        self.flows -= usize::from(channel.flow.take().is_some());
        channel.delivers_at = Time::NEVER;
        self.vacated.push(id);
    }

    fn reroute(&mut self, id: ChannelId, route: &Route) {
        self.detach(id);
        let links = self.table.loaded_by(route);
        self.add_new_links();
        let channel = &mut self.channels[id.0];
        // A link counts all that its open channels have sent, and this one sent none of that here.
        for (link, weight) in &links {
            self.links[link.index()].bytes_of_closed_channels -= channel.bytes_sent * weight;
        }
        channel.route = links;
        self.attach(id);
    }

    fn set_standing(&mut self, id: ChannelId, standing: Standing) {
        let channel = &mut self.channels[id.0];
        channel.standing = standing;
        if channel.flow.is_some() {
            self.changed.push(id);
        }
    }

    fn begin_iteration(&mut self, id: ChannelId) {
        let channel = &mut self.channels[id.0];
        channel.bytes_before_iteration = channel.bytes_sent_by(self.now);
    }

    fn join(&mut self, now: Time, id: ChannelId, _: usize, transfer: Transfer) {
        self.now = now;
        let channel = &mut self.channels[id.0];
        if channel.joined == 0 {
            channel.priority = transfer.priority;
        }
        channel.joined += 1;
        if channel.joined < channel.members {
            return;
        }
        (channel.joined, channel.began_at) = (0, now);
        let bytes_left = if let Some(each) = channel.bytes_per_element {
            let bytes = transfer.elements.0 as f64 * each;
            channel.tail = channel.tails.after(transfer.elements.0 as f64 * Elements::BYTES);
            channel.traffic.bytes += bytes * channel.copies;
            bytes
        } else {
            let packets = self.protocol.packets(transfer.elements);
            channel.traffic.packets += packets * channel.copies as u64;
            (packets * self.protocol.mtu.0) as f64
        };
        self.begin_flow(id, bytes_left);
    }

    fn set_priority(&mut self, id: ChannelId, priority: Priority) {
        let channel = &mut self.channels[id.0];
        if std::mem::replace(&mut channel.priority, priority) != priority && channel.flow.is_some()
        {
            self.changed.push(id);
        }
    }

    fn advance(&mut self, until: Time, budget: &mut Budget) -> Option<Delivery> {
        loop {
            if let Some((id, untold)) = self.delivering {
                let member = untold - 1;
                self.delivering = (member > 0).then_some((id, member));
                return Some(Delivery { at: self.now, channel: id, member });
            }
            if !self.changed.is_empty() && until.min(self.events.next_time()) > self.now {
                self.solve(budget);
            }
            let Some((at, event)) = self.events.pop_until(until) else {
                // With nothing left to happen, the caller has nowhere to go.
                if until < Time::NEVER {
                    self.now = until;
                }
                return None;
            };
            self.now = at;
            match event {
                Event::Check(id) => self.check(id),
                Event::Reweigh(id) => self.reweigh(id),
                Event::SolveDeferred => self.changed.append(&mut self.deferred),
                Event::Deliver(id) => {
                    // With no delay, its flow has drained in this very instant.
                    if self.channels[id.0].delivers_at == at && self.channels[id.0].flow.is_some() {
                        self.solve(budget);
                    }
                    let channel = &mut self.channels[id.0];
                    if channel.delivers_at == at {
                        (channel.delivers_at, self.delivering) =
                            (Time::NEVER, Some((id, channel.members)));
                    }
                }
            }
        }
    }

    fn traffic(&self, id: ChannelId) -> Traffic {
        self.channels[id.0].traffic
    }

    fn bytes_carried(&self, id: ChannelId) -> f64 {
        self.channels[id.0].bytes_sent_by(self.now)
    }

    fn add_blame(&self, id: ChannelId, factor: f64, blame: &mut Blame) {
        blame.merge(&self.channels[id.0].blame, factor);
        self.add_deferred_blame(id, factor, blame);
    }

    fn used_cables(&self) -> &[NodeId] {
        &self.used.in_order
    }

    fn busy_picos(&self, id: LinkId) -> f64 {
        let link = &self.links[id.index()];
        let open: f64 = link
            .channels
            .iter()
            .map(|(user, weight)| self.channels[user.0].bytes_sent_by(self.now) * weight)
            .sum();
        (link.bytes_of_closed_channels + open + link.steady.bytes_by(self.now))
            / self.table.get(id).rate
    }

    fn parts_of(&self, cable: LinkId) -> Vec<LinkId> {
        self.table.parts_of(cable).collect()
    }

    fn take_peak_queue(&mut self, _: LinkId) -> u32 {
        0
    }

    fn queue_peaks(&self) -> Option<QueuePeaks> {
        None
    }

    fn packet_log(&mut self) -> Option<&mut PacketLog> {
        None
    }

    fn set_speed(&mut self, node: NodeId, speed: f64) {
        let cables = [LinkId::up(node), LinkId::down(node)];
        let parts = cables.iter().flat_map(|cable| self.table.parts_of(*cable));
        for link in cables.into_iter().chain(parts).collect::<Vec<_>>() {
            self.links[link.index()].is_slow = speed < 1.0;
            self.solver.set_capacity(link, self.table.get(link).rate * speed);
            for (user, _) in self.links[link.index()].channels.clone() {
                self.find_shared_links_of(user);
                self.changed.push(user);
            }
        }
    }

    fn pause(&mut self, id: ChannelId) {
        self.settle(id);
        self.settle_deferred_blame(id);
        let channel = &mut self.channels[id.0];
        let delivers_at = std::mem::replace(&mut channel.delivers_at, Time::NEVER);
        let flow = channel.flow.take();
        self.flows -= usize::from(flow.is_some());
        channel.paused = if delivers_at < Time::NEVER {
            Some(Paused::Delivering { time_left: delivers_at - self.now })
        } else {
            flow.map(|flow| Paused::Sending { bytes_left: flow.bytes_left })
        };
        self.changed.push(id);
    }

    fn resume(&mut self, id: ChannelId) {
        let channel = &mut self.channels[id.0];
        match channel.paused.take() {
            Some(Paused::Sending { bytes_left }) => self.begin_flow(id, bytes_left),
            Some(Paused::Delivering { time_left }) => {
                channel.delivers_at = self.now + time_left;
                self.events.schedule(channel.delivers_at, Event::Deliver(id));
            }
            None => {}
        }
    }

    fn set_drag(&mut self, id: ChannelId, drag: f64) {
        self.channels[id.0].drag = drag;
    }

    fn set_grain(&mut self, grain: Time) {
        self.grain = grain;
    }

    fn add_steady_load(&mut self, cables: &[(LinkId, f64)], rate: f64) {
        for (cable, weight) in cables {
            let steady = &mut self.links[cable.index()].steady;
            if steady.is_new() {
                self.used.add([*cable].into_iter());
            }
            steady.change(self.now, rate * weight);
        }
    }
}
