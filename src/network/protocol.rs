//! SwitchML's settings, and what they make of a path through the hierarchy.

use crate::base::units::{Bytes, Elements, Time};
use crate::scenario;
use crate::topology::{Topology, Tree};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Protocol {
    /// Every packet is this long on the wire, even a short last one.
    pub mtu: Bytes,
    pub packet_elements: Elements,
    /// The slots that a job asks of each switch, and gets when it is alone.
    pub slots: u32,
    /// The chance that one packet is lost on one link.
    pub loss: f64,
    pub timeout: Time,
}

impl Protocol {
    pub fn new(given: &scenario::Network) -> Self {
        Self {
            mtu: Bytes(given.mtu.into()),
            packet_elements: given.packet_elements(),
            slots: given.slots.min(given.switch_slots.unwrap_or(u32::MAX)),
            loss: given.loss,
            timeout: given.timeout,
        }
    }

    pub fn packets(&self, elements: Elements) -> u64 {
        elements.0.div_ceil(self.packet_elements.0)
    }

    /// As a flow with `slots` slots: its rate alone in bytes per picosecond, and the time from its
    /// draining to its delivery.
    pub fn flow(&self, path: Path, slots: u32) -> (f64, Time) {
        (self.mtu.0 as f64 / path.picos_per_packet(slots), path.round_trip - path.serialisation)
    }

    pub fn path(&self, cluster: &Topology, tree: &Tree) -> Path {
        let mut path = Path::default();
        for cable in tree.climb().map(|link| cluster.cable(link)) {
            let serialisation = cable.bandwidth.time_for(self.mtu);
            path.round_trip += (serialisation + cable.delay) * 2;
            path.serialisation = path.serialisation.max(serialisation);
        }
        path
    }
}

/// The way from a host up to the root of its tree and back, with nothing else on it.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Path {
    /// Store and forward: each hop takes one serialisation and one delay.
    pub round_trip: Time,
    /// The time to put one packet on the slowest link.
    pub serialisation: Time,
}

impl Path {
    /// The mean picoseconds between packets: the slowest link's, or a round trip for each window.
    pub fn picos_per_packet(&self, slots: u32) -> f64 {
        self.serialisation.picos_f64().max(self.round_trip.picos_f64() / f64::from(slots))
    }

    pub fn is_window_limited(&self, slots: u32) -> bool {
        self.serialisation * slots.into() < self.round_trip
    }
}
