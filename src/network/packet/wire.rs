//! Ports and cables: every packet's queueing, serialisation and flight.
//!
//! All packets are one MTU long, so on cables of one kind both "port is free" and "packet arrives"
//! come a fixed time after a transmission starts. Transmissions start in time order, so one ring
//! of them with two cursors is a complete event queue, and each event costs O(1). Simultaneous
//! events run in the order they were scheduled; between kinds of cable, the lower level goes first.

use super::fifo::{Fifo, PriorityQueue};
use crate::base::ids::LinkId;
use crate::base::units::{Bytes, Time};
use crate::network::{Priority, QueuePeaks};
use crate::topology::{LinkTable, Part, Topology};

/// The low 64 bits of the clock. Pending events are at most minutes away, so differences are exact.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Tick(u64);

impl Tick {
    pub fn of(time: Time) -> Self {
        Self(time.picos() as u64)
    }

    pub fn plus(self, picos: u64) -> Self {
        Self(self.0.wrapping_add(picos))
    }

    pub fn since(self, earlier: Self) -> u64 {
        self.0.wrapping_sub(earlier.0)
    }
}

pub(super) trait Prioritised: Copy + Default {
    fn priority(&self) -> Priority;
}

#[derive(Clone, Copy, Default)]
pub(super) struct Transmission<P> {
    pub started: Tick,
    pub link: LinkId,
    pub packet: P,
}

/// Every cable with one rate and delay.
struct Ring<P> {
    serialisation: u64,
    /// Serialisation and delay.
    flight: u64,
    transmissions: Fifo<Transmission<P>>,
    /// How many of them have left their ports.
    sent: usize,
}

/// The sending end of a link: one unbounded queue, by priority and then by arrival.
struct Port<P> {
    waiting: PriorityQueue<P>,
    is_busy: bool,
    ring: u32,
    /// The node that it belongs to.
    owner: u32,
    started: u64,
    last_start: Tick,
    recent_peak: u32,
    earlier_peak: u32,
}

#[derive(Clone, Copy, Default)]
struct Backlog {
    waiting: u32,
    peak: u32,
}

#[derive(Clone, Copy)]
pub(super) enum Event {
    PortFree { ring: usize },
    Arrival { ring: usize },
}

pub(super) struct Wires<P> {
    pub now: Tick,
    rings: Vec<Ring<P>>,
    table: LinkTable,
    /// By row of the table.
    ports: Vec<Port<P>>,
    /// By node.
    backlogs: Vec<Backlog>,
    host_count: usize,
}

impl<P: Prioritised> Wires<P> {
    pub fn new(cluster: &Topology, mtu: Bytes) -> Self {
        let mut wires = Self {
            now: Tick::default(),
            rings: Vec::new(),
            table: LinkTable::new(cluster),
            ports: Vec::new(),
            backlogs: vec![Backlog::default(); cluster.node_count()],
            host_count: cluster.hosts().len(),
        };
        for link in (0..cluster.link_count()).map(LinkId::new) {
            let (cable, node) = (cluster.cable(link), link.node());
            let owner = if link == LinkId::down(node) { cluster.parent(node) } else { None };
            let serialisation = cable.bandwidth.time_for(mtu).picos() as u64;
            wires.add_port(owner.unwrap_or(node).0, serialisation, cable.delay.picos() as u64);
        }
        wires
    }

    fn add_port(&mut self, owner: u32, serialisation: u64, delay: u64) {
        let (flight, rings) = (serialisation + delay, &mut self.rings);
        let alike = |ring: &Ring<P>| (ring.serialisation, ring.flight) == (serialisation, flight);
        let ring = rings.iter().position(alike).unwrap_or_else(|| {
            rings.push(Ring { serialisation, flight, transmissions: Fifo::default(), sent: 0 });
            rings.len() - 1
        });
        self.ports.push(Port {
            waiting: PriorityQueue::default(),
            is_busy: false,
            ring: ring as u32,
            owner,
            started: 0,
            last_start: Tick::default(),
            recent_peak: 0,
            earlier_peak: 0,
        });
    }

    /// The link of a cable's part, which gets a port of its own when it is first used.
    pub fn link_of(&mut self, part: Part) -> LinkId {
        let link = self.table.row_of(part);
        if link.index() == self.ports.len() {
            let Port { owner, ring, .. } = self.ports[part.cable.index()];
            let Ring { serialisation, flight, .. } = self.rings[ring as usize];
            self.add_port(owner, serialisation * u64::from(part.out_of), flight - serialisation);
        }
        link
    }

    pub fn cable_of(&self, link: LinkId) -> LinkId {
        self.table.get(link).cable
    }

    /// A cable's own link, and those of its parts.
    fn links_of(&self, cable: LinkId) -> impl Iterator<Item = LinkId> + '_ {
        [cable].into_iter().chain(self.table.parts_of(cable))
    }

    #[inline]
    pub fn is_busy(&self, link: LinkId) -> bool {
        self.ports[link.index()].is_busy
    }

    /// Hands `packet` to a port, and says whether it starts at once.
    #[inline(always)]
    pub fn send(&mut self, link: LinkId, packet: P) -> bool {
        let port = &mut self.ports[link.index()];
        if !port.is_busy {
            port.is_busy = true;
            port.start(self.now);
            self.rings[port.ring as usize].transmissions.push(Transmission {
                started: self.now,
                link,
                packet,
            });
            return true;
        }
        port.waiting.push(packet.priority(), packet);
        port.recent_peak = port.recent_peak.max(port.waiting.len());
        let backlog = &mut self.backlogs[port.owner as usize];
        backlog.waiting += 1;
        backlog.peak = backlog.peak.max(backlog.waiting);
        false
    }

    pub fn are_alike(&self) -> bool {
        self.rings.len() == 1
    }

    /// The next event, and the picoseconds until it.
    #[inline(always)]
    pub fn next(&self) -> (u64, Event) {
        let mut first = (u64::MAX, Event::Arrival { ring: 0 });
        for (number, ring) in self.rings.iter().enumerate() {
            let event = ring.next(number, self.now);
            first = if event.0 < first.0 { event } else { first };
        }
        first
    }

    /// Moves on to the next arrival, unless that is after `end`, and frees the ports that come before
    /// it. A free port affects only its own kind of cable, so the kinds need not take turns.
    /// `ALIKE` promises [`Self::are_alike`].
    #[inline(always)]
    pub fn next_arrival<const ALIKE: bool>(&mut self, end: Tick) -> Option<Transmission<P>> {
        let now = self.now;
        let rings = if ALIKE { &mut self.rings[..1] } else { &mut self.rings[..] };
        let (mut wait, mut first) = (rings.first()?.next_arrival(now), 0);
        for (number, ring) in rings.iter().enumerate().skip(1) {
            let own = ring.next_arrival(now);
            (wait, first) = if own < wait { (own, number) } else { (wait, first) };
        }
        if wait > end.since(now) {
            return None;
        }
        for (number, ring) in rings.iter_mut().enumerate() {
            let before = wait + u64::from(number < first);
            while let free = ring.next_free(now)
                && free < before
            {
                ring.free_port(now.plus(free), &mut self.ports, &mut self.backlogs);
            }
        }
        self.now = now.plus(wait);
        // On a cable with no delay, a packet still leaves its port before it arrives.
        if rings[first].sent == 0 {
            rings[first].free_port(self.now, &mut self.ports, &mut self.backlogs);
        }
        Some(rings[first].arrive())
    }

    /// Ends a transmission, and returns the packet that its port starts next.
    #[inline(always)]
    pub fn free_port(&mut self, ring: usize) -> Option<P> {
        self.rings[ring].free_port(self.now, &mut self.ports, &mut self.backlogs)
    }

    #[inline(always)]
    pub fn arrive(&mut self, ring: usize) -> Transmission<P> {
        self.rings[ring].arrive()
    }

    /// Visits every packet that is in flight, or waiting at a port of one of `cables`.
    pub fn for_each_packet(
        &mut self,
        cables: impl Iterator<Item = LinkId>,
        mut visit: impl FnMut(&mut P),
    ) {
        for link in cables.flat_map(|cable| self.links_of(cable)).collect::<Vec<_>>() {
            self.ports[link.index()].waiting.for_each(&mut visit);
        }
        for ring in &mut self.rings {
            ring.transmissions.for_each(|transmission| visit(&mut transmission.packet));
        }
    }

    pub fn busy_picos(&self, cable: LinkId) -> f64 {
        let of_link = |link: LinkId| {
            let port = &self.ports[link.index()];
            let serialisation = self.rings[port.ring as usize].serialisation;
            let unsent =
                if port.is_busy { port.last_start.plus(serialisation).since(self.now) } else { 0 };
            (port.started as f64 * serialisation as f64 - unsent as f64)
                * self.table.get(link).share
        };
        self.links_of(cable).map(of_link).sum()
    }

    pub fn take_peak_queue(&mut self, cable: LinkId) -> u32 {
        let mut peak = 0;
        for link in [cable].into_iter().chain(self.table.parts_of(cable)) {
            let port = &mut self.ports[link.index()];
            port.earlier_peak = port.earlier_peak.max(port.recent_peak);
            peak = peak.max(std::mem::replace(&mut port.recent_peak, port.waiting.len()));
        }
        peak
    }

    pub fn queue_peaks(&self) -> QueuePeaks {
        let (hosts, switches) = self.backlogs.split_at(self.host_count);
        let highest = |nodes: &[Backlog]| nodes.iter().map(|node| node.peak).max().unwrap_or(0);
        let switch_ports = self.ports.iter().filter(|port| port.owner as usize >= self.host_count);
        let switch_port = switch_ports.map(|port| port.earlier_peak.max(port.recent_peak)).max();
        QueuePeaks {
            host: highest(hosts),
            switch_port: switch_port.unwrap_or(0),
            switch: highest(switches),
        }
    }
}

impl<P: Prioritised> Port<P> {
    #[inline(always)]
    fn start(&mut self, now: Tick) {
        self.started += 1;
        self.last_start = now;
    }
}

impl<P: Prioritised> Ring<P> {
    #[inline(always)]
    fn free_port(
        &mut self,
        now: Tick,
        ports: &mut [Port<P>],
        backlogs: &mut [Backlog],
    ) -> Option<P> {
        let link = self.transmissions.peek(self.sent).link;
        self.sent += 1;
        let port = &mut ports[link.index()];
        let Some(packet) = port.waiting.pop() else {
            port.is_busy = false;
            return None;
        };
        backlogs[port.owner as usize].waiting -= 1;
        port.start(now);
        self.transmissions.push(Transmission { started: now, link, packet });
        Some(packet)
    }

    #[inline(always)]
    fn arrive(&mut self) -> Transmission<P> {
        self.sent -= 1;
        self.transmissions.pop()
    }

    /// An arrival was scheduled before a port's end at the same time, so it wins the tie.
    #[inline(always)]
    fn next(&self, ring: usize, now: Tick) -> (u64, Event) {
        let arrival = if self.sent > 0 { self.next_arrival(now) } else { u64::MAX };
        match self.next_free(now) {
            free if free < arrival => (free, Event::PortFree { ring }),
            _ => (arrival, Event::Arrival { ring }),
        }
    }

    #[inline(always)]
    fn next_arrival(&self, now: Tick) -> u64 {
        self.wait(0, self.flight, now)
    }

    #[inline(always)]
    fn next_free(&self, now: Tick) -> u64 {
        self.wait(self.sent, self.serialisation, now)
    }

    /// The picoseconds until the transmission `ahead` places on has lasted `length`, if there is one.
    #[inline(always)]
    fn wait(&self, ahead: usize, length: u64, now: Tick) -> u64 {
        if ahead < self.transmissions.len() {
            self.transmissions.peek(ahead).started.plus(length).since(now)
        } else {
            u64::MAX
        }
    }
}
