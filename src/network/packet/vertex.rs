//! A job's state in one host or one switch.

use super::Gradients;
use crate::base::ids::NodeId;
use crate::network::ChannelId;

/// A position in the network's table of vertices.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct VertexId(pub u32);

/// How many times a slot has been used. Its lowest bit is the slot's version.
///
/// Priorities can reorder packets, so one bit could mistake a late copy for a new contribution.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Round(pub u32);

impl Round {
    pub fn next(self) -> Self {
        Self(self.0.wrapping_add(1))
    }

    pub fn version(self) -> usize {
        (self.0 & 1) as usize
    }
}

pub(super) struct Vertex<G: Gradients> {
    pub channel: ChannelId,
    pub node: NodeId,
    /// `None` at the root.
    pub parent: Option<VertexId>,
    pub role: Role<G>,
    /// By slot. Empty without loss, when there are no copies to recognise.
    pub edge: Vec<EdgeSlot>,
}

pub(super) enum Role<G: Gradients> {
    Host(Host),
    Switch(Switch<G>),
}

/// What is remembered about one slot on the cable above a vertex.
#[derive(Clone, Copy, Default)]
pub(super) struct EdgeSlot {
    /// The contribution that the switch above has not yet seen.
    pub expected: Round,
    /// Whether a copy is waiting to go up, and down. A second is not queued, so queues stay bounded.
    pub copy_waiting: [bool; 2],
}

pub(super) struct Host {
    pub member: usize,
    pub slots: Vec<HostSlot>,
    /// How many packets the running transfer has.
    pub packets: u64,
    pub results_missing: u64,
}

#[derive(Clone, Copy, Default)]
pub(super) struct HostSlot {
    /// The round that it awaits the result of, or will send next.
    pub round: Round,
    /// Which packet of the transfer that is.
    pub packet: u64,
}

pub(super) struct Switch<G: Gradients> {
    /// In descending order, which is how multicast copies leave.
    pub children: Vec<(VertexId, NodeId)>,
    /// Two versions of each slot: the one being filled, and the shadow copy of the one before.
    pub slots: Vec<[Aggregate<G::Value>; 2]>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Aggregate<V> {
    pub round: Round,
    pub contributions: u32,
    /// Whether `sum` covers the whole job, rather than the hosts under this switch.
    pub is_result: bool,
    pub sum: V,
}
