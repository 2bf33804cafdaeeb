//! Solving only at multiples of a *grain* of time, for windows that measure only mean rates. Solving
//! at the changes themselves would too often catch a channel between two of its transfers.
//!
//! In between, a new flow takes the share that its channel had last. A link can then be briefly over
//! or under its capacity, and the two nearly cancel. Blame is by link, and is divided among the
//! link's users only when it is asked for.

use super::{Event, FlowNetwork};
use crate::base::units::{Time, share};
use crate::network::{Blame, Cause, ChannelId};

impl FlowNetwork {
    pub(super) fn defer(&mut self) {
        if self.deferred.is_empty() {
            self.next_solve =
                Time::from_picos((self.now.picos() + 1).next_multiple_of(self.grain.picos()));
            self.events.schedule(self.next_solve, Event::SolveDeferred);
        }
        while let Some(id) = self.changed.pop() {
            self.settle(id);
            let channel = &mut self.channels[id.0];
            self.flows -= usize::from(channel.end_flow_if_drained(self.now));
            if let Some(at) = channel.take_share(self.now) {
                self.events.schedule(at, Event::Check(id));
            }
            self.deferred.push(id);
        }
    }

    /// Divides what a channel has lost at each link among the link's other users, by their mean rates.
    pub(super) fn add_deferred_blame(&self, id: ChannelId, factor: f64, blame: &mut Blame) {
        let channel = &self.channels[id.0];
        for (link, lost) in &channel.lost_at {
            let others = self.links[link.index()].channels.iter().filter(|(other, _)| *other != id);
            let rates = others.map(|(other, weight)| {
                let other = &self.channels[other.0];
                let age = (self.now - other.opened_at).picos_f64();
                (other.job, weight * share(other.bytes_sent, age))
            });
            let total: f64 = rates.clone().map(|(_, rate)| rate).sum();
            let cause = Cause::Uplink(self.table.get(*link).cable.node());
            for (neighbour, rate) in rates.filter(|(neighbour, _)| *neighbour != channel.job) {
                blame.add(neighbour, cause, factor * lost * share(rate, total));
            }
        }
    }

    /// Fixes that division, while the other users are still there.
    pub(super) fn settle_deferred_blame(&mut self, id: ChannelId) {
        let mut blame = std::mem::take(&mut self.channels[id.0].blame);
        self.add_deferred_blame(id, 1.0, &mut blame);
        self.channels[id.0].blame = blame;
        self.channels[id.0].lost_at.clear();
    }
}
