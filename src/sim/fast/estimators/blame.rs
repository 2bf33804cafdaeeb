//! Says whom an estimated delay is due to.
//!
//! Naming every user of a full link in every estimate would cost the square of a group's size. So
//! each estimate draws a few by their traffic, which is right on average over a job's life.

use super::demand::{Demand, Resources};
use crate::base::ids::{JobId, LinkId};
use crate::base::random::{Key, Stream};
use crate::network::Blame;
use crate::sim::fast::rate::Rate;
use crate::sim::plan::Plan;

const DRAWN: usize = 3;

pub(super) struct BlameSampler {
    /// By link: its users in the present group, each with the traffic of itself and those before it.
    users: Vec<Vec<(usize, f64)>>,
    draws: Stream,
}

impl BlameSampler {
    pub fn new(plan: &Plan) -> Self {
        Self { users: Vec::new(), draws: Key::seed(plan.scenario.seed).named("blame").stream() }
    }

    /// Blames each job's contention on the other users of its bottleneck.
    pub fn blame(
        &mut self,
        (ids, demands): (&[JobId], &[&Demand]),
        bottlenecks: &[Option<LinkId>],
        resources: &Resources,
        rates: &mut [Rate],
    ) {
        self.users.resize_with(resources.count(), Vec::new);
        for (position, (demand, rate)) in demands.iter().zip(&*rates).enumerate() {
            for (link, weight) in &demand.links {
                let users = &mut self.users[link.index()];
                let before = users.last().map_or(0.0, |(_, before)| *before);
                users.push((position, before + weight * demand.bytes / rate.period));
            }
        }
        for (position, (bottleneck, rate)) in bottlenecks.iter().zip(rates).enumerate() {
            let mut blame = Blame::default();
            if let Some(link) = bottleneck {
                for user in draw(&self.users[link.index()], position, self.draws.uniform()) {
                    blame.add(ids[user], resources.cause(*link), 1.0);
                }
            }
            if blame.is_empty() {
                rate.contention = 0.0;
            }
            rate.blame = blame;
        }
        for (link, _) in demands.iter().flat_map(|demand| &demand.links) {
            self.users[link.index()].clear();
        }
    }
}

/// Users other than `own`, at even steps through their traffic from the share `start` of a step.
fn draw(users: &[(usize, f64)], own: usize, start: f64) -> impl Iterator<Item = usize> + '_ {
    let position = users.partition_point(|(user, _)| *user < own);
    let before = position.checked_sub(1).map_or(0.0, |previous| users[previous].1);
    let own_traffic = users[position].1 - before;
    let others_traffic = users[users.len() - 1].1 - own_traffic;
    (0..DRAWN).filter_map(move |step| {
        let at = others_traffic * (start + step as f64) / DRAWN as f64;
        let at = if at < before { at } else { at + own_traffic };
        let (user, _) = users.get(users.partition_point(|(_, up_to)| *up_to <= at))?;
        (*user != own).then_some(*user)
    })
}
