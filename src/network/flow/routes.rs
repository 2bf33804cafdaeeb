//! Which channels are on which links, and so which a change can reach.

use super::FlowNetwork;
use super::channel::Channel;
use super::link::LinkState;
use crate::base::ids::LinkId;
use crate::network::ChannelId;

impl FlowNetwork {
    /// Puts a channel on the links of its route.
    pub(super) fn attach(&mut self, id: ChannelId) {
        let links = self.channels[id.0].route.clone();
        for (link, weight) in &links {
            self.links[link.index()].channels.push((id, *weight));
        }
        self.find_shared_links(&links, 2);
        self.find_shared_links_of(id);
    }

    /// Takes a channel off its links, which keep the count of what it has sent on them.
    pub(super) fn detach(&mut self, id: ChannelId) {
        if self.channels[id.0].flow.is_some() || self.deferred.contains(&id) {
            // Its neighbours are settled while it is still there to be blamed.
            self.changed.push(id);
            self.spread_changes();
            for position in 0..self.changed.len() {
                self.settle(self.changed[position]);
            }
        }
        self.settle_deferred_blame(id);
        let route = std::mem::take(&mut self.channels[id.0].route);
        for (link, weight) in &route {
            let link = &mut self.links[link.index()];
            link.channels.retain(|(other, _)| *other != id);
            link.bytes_of_closed_channels += self.channels[id.0].bytes_sent * weight;
        }
        self.find_shared_links(&route, 1);
    }

    /// Extends `changed` with every flow that its changes can reach.
    pub(super) fn spread_changes(&mut self) {
        self.solves += 1;
        let (solve, channels) = (self.solves, &mut self.channels);
        self.changed.retain(|id| std::mem::replace(&mut channels[id.0].reached_by, solve) != solve);
        let idle = self.changed.iter().filter(|id| channels[id.0].flow.is_none()).count();
        let mut next = 0;
        // In a crowd the first few flows reach all the others, which ends the search.
        while next < self.changed.len() && self.changed.len() < idle + self.flows {
            let id = self.changed[next];
            next += 1;
            for position in 0..channels[id.0].shared.len() {
                let link = &mut self.links[channels[id.0].shared[position].0.index()];
                if std::mem::replace(&mut link.reached_by, solve) == solve {
                    continue;
                }
                for (other, _) in &link.channels {
                    let channel = &mut channels[other.0];
                    if channel.reached_by != solve && channel.flow.is_some() {
                        channel.reached_by = solve;
                        self.changed.push(*other);
                    }
                }
            }
        }
    }

    /// Gives state to the rows that the table has gained. A part is as slow as its cable.
    pub(super) fn add_new_links(&mut self) {
        for link in &self.table.rows()[self.links.len()..] {
            let is_slow = self.links[link.cable.index()].is_slow;
            self.links.push(LinkState { is_slow, ..LinkState::default() });
            let speed = self.solver.capacity(link.cable) / self.table.get(link.cable).rate;
            self.solver.add_link(link.rate * speed);
        }
    }

    /// Brings `shared` up to date for the users of those links of `route` that now have `count`.
    fn find_shared_links(&mut self, route: &[(LinkId, f64)], count: usize) {
        let links = route.iter().map(|(link, _)| &self.links[link.index()].channels);
        let mut users: Vec<usize> =
            links.filter(|users| users.len() == count).flatten().map(|(user, _)| user.0).collect();
        users.sort();
        users.dedup();
        for user in users {
            self.find_shared_links_of(ChannelId(user));
        }
    }

    pub(super) fn find_shared_links_of(&mut self, id: ChannelId) {
        let Channel { route, shared, .. } = &mut self.channels[id.0];
        shared.clear();
        shared.extend(route.iter().filter(|(link, _)| self.links[link.index()].can_slow()));
    }
}
