//! Moves transfers over links, as flows or as packets, behind one interface.

mod blame;
mod flow;
mod packet;
mod protocol;
mod slots;

pub(crate) use blame::{Blame, Cause};
pub(crate) use flow::{FlowNetwork, MaxMin};
pub(crate) use packet::{NoPayload, PacketEvent, PacketLog, PacketNetwork};
pub(crate) use protocol::{Path, Protocol};
pub(crate) use slots::SlotMemory;

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::ops::AddAssign;

use crate::base::events::Budget;
use crate::base::ids::{JobId, LinkId, NodeId};
use crate::base::random::Key;
use crate::base::units::{Elements, Time, sortable};
use crate::topology::{Route, Tail};

/// An open route, which carries one transfer at a time. The numbers of closed ones are used again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct ChannelId(usize);

impl ChannelId {
    pub fn index(self) -> usize {
        self.0
    }
}

/// Lower numbers go first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Priority(pub u32);

/// A job's rank on every link, which counts before the [`Priority`] of its transfers. Lower goes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Class(Reverse<(i32, u64)>);

impl Class {
    /// The job's `own` priority counts before the one that a policy gives it. Higher ones go first.
    pub fn new(own: i32, by_policy: f64) -> Self {
        Self(Reverse((own, sortable(by_policy))))
    }
}

impl Default for Class {
    fn default() -> Self {
        Self::new(0, 0.0)
    }
}

/// How a channel's transfers fare against those of other jobs.
#[derive(Clone, Copy)]
pub(crate) struct Standing {
    pub class: Class,
    pub weight: f64,
    /// What the weight gains over the `iteration_bytes` that the channel sends in an iteration.
    pub weight_gain: f64,
    pub iteration_bytes: f64,
}

impl Standing {
    /// Whether it is that of a job whose traffic nobody has set.
    pub fn is_usual(&self) -> bool {
        (self.class, self.weight, self.weight_gain) == (Class::default(), 1.0, 0.0)
    }

    /// Its weight once it has sent this share of an iteration's bytes.
    pub fn weight_after(&self, share_sent: f64) -> f64 {
        self.weight + self.weight_gain * share_sent.clamp(0.0, 1.0)
    }

    /// The fixed weight that sends an iteration in the same time among many rivals. Each byte takes a
    /// time inverse to its weight, so this is the harmonic mean over the bytes.
    pub fn mean_weight(&self) -> f64 {
        if self.weight_gain == 0.0 {
            return self.weight;
        }
        self.weight_gain / libm::log1p(self.weight_gain / self.weight)
    }
}

impl Default for Standing {
    fn default() -> Self {
        Self { class: Class::default(), weight: 1.0, weight_gain: 0.0, iteration_bytes: 0.0 }
    }
}

/// How a channel's transfers cross its route.
#[derive(Clone, Copy)]
pub(crate) enum Carriage {
    /// In SwitchML's packets, which the switches of the route add up.
    Aggregated(Path),
    Streamed(Stream),
}

/// Bytes that the switches only pass on.
#[derive(Clone, Copy)]
pub(crate) struct Stream {
    pub bytes_per_element: f64,
    /// A limit besides the links', in bytes per picosecond.
    pub cap: Option<f64>,
    pub tail: Tail,
}

/// What the network is told of a new channel.
#[derive(Clone, Copy)]
pub(crate) struct Connection<'a> {
    pub job: JobId,
    pub route: &'a Route,
    pub carriage: Carriage,
    /// How many senders join each transfer, and are each told of its delivery.
    pub members: usize,
    /// The slots that an aggregation has in each switch.
    pub slots: u32,
    /// The seed of its packet losses.
    pub key: Key,
}

/// One all-reduce, push or pull of a tensor or a chunk.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Transfer {
    pub elements: Elements,
    pub priority: Priority,
}

/// A member of a channel has the whole result of its transfer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Delivery {
    pub at: Time,
    pub channel: ChannelId,
    pub member: usize,
}

/// What a channel's hosts sent.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Traffic {
    /// The packets of an aggregation, with retransmissions.
    pub packets: u64,
    pub retransmissions: u64,
    /// The bytes of a stream.
    pub bytes: f64,
}

impl Traffic {
    /// All bytes, with headers.
    pub fn total_bytes(&self, protocol: &Protocol) -> f64 {
        self.packets as f64 * protocol.mtu.0 as f64 + self.bytes
    }
}

impl AddAssign for Traffic {
    fn add_assign(&mut self, other: Self) {
        self.packets += other.packets;
        self.retransmissions += other.retransmissions;
        self.bytes += other.bytes;
    }
}

/// The most packets that ever waited, not counting those being sent.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct QueuePeaks {
    pub host: u32,
    pub switch_port: u32,
    pub switch: u32,
}

/// The methods with a default are those that only flows can honour. The table of what goes together
/// keeps slow links from packets, and `fast` fidelity always has flows.
pub(crate) trait Network {
    fn open(&mut self, connection: Connection<'_>) -> ChannelId;

    /// Ends a channel, and drops any transfer that it is in.
    fn close(&mut self, channel: ChannelId);

    /// Starts a member's part of the channel's next transfer.
    ///
    /// Every member joins the same transfers in the same order, each after its last delivery.
    fn join(&mut self, now: Time, channel: ChannelId, member: usize, transfer: Transfer);

    /// Applies to whatever the channel's running transfer has yet to send.
    fn set_priority(&mut self, channel: ChannelId, priority: Priority);

    /// Runs to the next delivery at or before `until`.
    ///
    /// Without one it stops at `until`, or earlier if the budget is spent.
    fn advance(&mut self, until: Time, budget: &mut Budget) -> Option<Delivery>;

    fn traffic(&self, channel: ChannelId) -> Traffic;

    /// The bytes that have so far crossed a link that carries the whole of each transfer.
    fn bytes_carried(&self, channel: ChannelId) -> f64;

    /// Adds who has delayed the channel so far, times `factor`.
    fn add_blame(&self, channel: ChannelId, factor: f64, blame: &mut Blame);

    /// The node under each cable that a channel has been opened on, in order of first use.
    fn used_cables(&self) -> &[NodeId];

    /// What a link has carried so far, as picoseconds at its full rate.
    fn busy_picos(&self, link: LinkId) -> f64;

    /// The parallel links of a cable's direction that routes have told apart so far.
    fn parts_of(&self, _cable: LinkId) -> Vec<LinkId> {
        Vec::new()
    }

    /// The most packets that waited at a link's port since the last call.
    fn take_peak_queue(&mut self, link: LinkId) -> u32;

    /// `None` if packets are not simulated.
    fn queue_peaks(&self) -> Option<QueuePeaks>;

    /// Where to log packets from now on. `None` if packets are not simulated.
    fn packet_log(&mut self) -> Option<&mut PacketLog>;

    /// Gives the cable above `node` this share of its rate.
    fn set_speed(&mut self, _node: NodeId, _speed: f64) {}

    /// Applies to whatever the channel has yet to send.
    fn set_standing(&mut self, _channel: ChannelId, _standing: Standing) {}

    /// Says that the channel has sent none of its present iteration's bytes.
    fn begin_iteration(&mut self, _channel: ChannelId) {}

    /// Moves the channel to a route that differs from its own only in which parallel links it takes.
    fn reroute(&mut self, _channel: ChannelId, _route: &Route) {}

    /// Holds the channel's transfer where it is, and frees its links.
    fn pause(&mut self, _channel: ChannelId) {}

    fn resume(&mut self, _channel: ChannelId) {}

    /// Delays each delivery by this share of the time that its transfer took.
    fn set_drag(&mut self, _channel: ChannelId, _drag: f64) {}

    /// Shares links afresh only at multiples of `grain`, or at every change if that is zero.
    fn set_grain(&mut self, _grain: Time) {}

    /// Adds load that is counted but not simulated, in bytes per picosecond. It slows no transfer.
    fn add_steady_load(&mut self, _cables: &[(LinkId, f64)], _rate: f64) {}
}

/// Cables in order of first use, by the nodes under them.
#[derive(Default)]
struct UsedCables {
    in_order: Vec<NodeId>,
    known: BTreeSet<NodeId>,
}

impl UsedCables {
    fn add(&mut self, links: impl Iterator<Item = LinkId>) {
        self.in_order.extend(links.map(LinkId::node).filter(|node| self.known.insert(*node)));
    }
}

/// Puts `value` in a vacated place of `table`, or at its end.
fn store<T>(table: &mut Vec<T>, vacated: &mut Vec<ChannelId>, value: T) -> ChannelId {
    if let Some(channel) = vacated.pop() {
        table[channel.0] = value;
        channel
    } else {
        table.push(value);
        ChannelId(table.len() - 1)
    }
}
