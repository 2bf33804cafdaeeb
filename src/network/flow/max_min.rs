//! Max-min fair rates within strict priority classes, by progressive filling.
//!
//! A flow loads each of its links by its rate times that link's weight. All flows of the best class
//! rise together. A flow stops at its own cap, or when one of its links is full; the rest go on
//! rising. The next class then shares what is left. The cost is O(flows × route length) for each
//! link that fills, and nothing is allocated once the buffers have grown. The solver knows nothing
//! of jobs or packets.

use std::ops::Range;

use crate::base::ids::LinkId;
use crate::network::{Class, Priority};

/// Rates this close, relative to their size, are the same rate.
pub(super) const TOLERANCE: f64 = 1e-9;

/// One flow's question, and the solver's answer.
#[derive(Debug)]
pub(crate) struct Demand<T> {
    pub flow: T,
    priority: (Class, Priority),
    weight: f64,
    cap: f64,
    route: Range<usize>,
    pub rate: f64,
    /// The full link that stopped it. `None` if it reached its cap.
    pub bottleneck: Option<LinkId>,
}

#[derive(Clone, Copy, Default)]
struct Share {
    left: f64,
    /// The weights of the flows on the link that are still rising.
    rising: f64,
}

pub(crate) struct MaxMin<T> {
    capacities: Vec<f64>,
    shares: Vec<Share>,
    demands: Vec<Demand<T>>,
    routes: Vec<(LinkId, f64)>,
}

impl<T> MaxMin<T> {
    pub fn new(capacities: Vec<f64>) -> Self {
        let shares = vec![Share::default(); capacities.len()];
        Self { capacities, shares, demands: Vec::new(), routes: Vec::new() }
    }

    pub fn add_link(&mut self, capacity: f64) {
        self.capacities.push(capacity);
        self.shares.push(Share::default());
    }

    pub fn capacity(&self, link: LinkId) -> f64 {
        self.capacities[link.index()]
    }

    pub fn set_capacity(&mut self, link: LinkId, capacity: f64) {
        self.capacities[link.index()] = capacity;
    }

    pub fn clear(&mut self) {
        self.demands.clear();
        self.routes.clear();
    }

    /// A flow of weight w rises w times as fast as the rest. It is solved as one that loads its links
    /// w times as much, and its rate is then multiplied by w.
    pub fn add(
        &mut self,
        flow: T,
        route: &[(LinkId, f64)],
        cap: f64,
        priority: (Class, Priority),
        weight: f64,
    ) {
        for (link, _) in route {
            self.shares[link.index()] = Share { left: self.capacity(*link), rising: 0.0 };
        }
        let start = self.routes.len();
        self.routes.extend(route.iter().map(|(link, share)| (*link, share * weight)));
        let (route, cap) = (start..self.routes.len(), cap / weight);
        self.demands.push(Demand {
            flow,
            priority,
            weight,
            cap,
            route,
            rate: 0.0,
            bottleneck: None,
        });
    }

    /// Rates the flows added since the last [`Self::clear`].
    pub fn solve(&mut self) -> &[Demand<T>] {
        // The route's start keeps ties in the order given, as a stable sort would by allocating.
        self.demands.sort_unstable_by_key(|demand| (demand.priority, demand.route.start));
        for class in self.demands.chunk_by_mut(|a, b| a.priority == b.priority) {
            fill(class, &self.routes, &mut self.shares);
        }
        for demand in &mut self.demands {
            demand.rate *= demand.weight;
        }
        &self.demands
    }
}

fn fill<T>(mut rising: &mut [Demand<T>], routes: &[(LinkId, f64)], shares: &mut [Share]) {
    for (link, weight) in rising.iter().flat_map(|demand| &routes[demand.route.clone()]) {
        shares[link.index()].rising += weight;
    }
    while !rising.is_empty() {
        let mut level = f64::INFINITY;
        for demand in rising.iter_mut() {
            (demand.rate, demand.bottleneck) = (demand.cap, None);
            let mut to_beat = demand.cap * (1.0 - TOLERANCE);
            for (link, _) in &routes[demand.route.clone()] {
                let Share { left, rising } = shares[link.index()];
                if left < to_beat * rising {
                    to_beat = left / rising;
                    (demand.rate, demand.bottleneck) = (to_beat, Some(*link));
                }
            }
            level = level.min(demand.rate);
        }
        let mut stopped = 0;
        for position in 0..rising.len() {
            let demand = &rising[position];
            // No link's share ever falls, so a flow that is at its cap now stays there.
            if demand.bottleneck.is_none() || demand.rate <= level * (1.0 + TOLERANCE) {
                for (link, weight) in &routes[demand.route.clone()] {
                    let share = &mut shares[link.index()];
                    let left = share.left - demand.rate * weight;
                    // Rounding must not leave a trickle for the next class.
                    share.left = if left < demand.rate * TOLERANCE { 0.0 } else { left };
                    share.rising -= weight;
                }
                rising.swap(position, stopped);
                stopped += 1;
            }
        }
        rising = &mut rising[stopped..];
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::{btree_set, vec};
    use proptest::prelude::*;

    use super::*;

    /// Route, cap and priority.
    type Flow = (Vec<u32>, f64, u32);

    fn rates(capacities: &[f64], flows: &[Flow]) -> Vec<f64> {
        let mut solver = MaxMin::new(capacities.to_vec());
        for (flow, (route, cap, priority)) in flows.iter().enumerate() {
            let route: Vec<_> = route.iter().map(|link| (LinkId(*link), 1.0)).collect();
            solver.add(flow, &route, *cap, (Class::default(), Priority(*priority)), 1.0);
        }
        let mut rates = vec![f64::NAN; flows.len()];
        for demand in solver.solve().iter() {
            rates[demand.flow] = demand.rate;
        }
        rates
    }

    #[test]
    fn what_one_flow_cannot_use_goes_to_the_others() {
        // Link 0 gives its two flows 1 each. That leaves 9 on link 1: 2 for the capped flow, then 7.
        let flows =
            [(vec![0], 99.0, 0), (vec![0, 1], 99.0, 0), (vec![1], 2.0, 0), (vec![1], 99.0, 0)];
        assert_eq!(rates(&[2.0, 10.0], &flows), [1.0, 1.0, 2.0, 7.0]);
    }

    #[test]
    fn a_worse_class_gets_only_what_is_left() {
        let flows = [(vec![0], 99.0, 3), (vec![0], 99.0, 2), (vec![0], 4.0, 1)];
        assert_eq!(rates(&[10.0], &flows), [0.0, 6.0, 4.0]);
    }

    proptest! {
        /// The definition: no link is over capacity, and a flow under its cap has a link that is
        /// filled by better classes and by flows of its own class that get no more than it does.
        #[test]
        fn rates_are_feasible_and_max_min_fair(
            capacities in vec(1.0..100.0, 6),
            flows in vec((btree_set(0..6u32, 1..5).prop_map(Vec::from_iter), 1.0..100.0, 0..3u32), 1..12),
        ) {
            let rates = rates(&capacities, &flows);
            let load = |link: u32, counts: &dyn Fn(u32, f64) -> bool| -> f64 {
                let on_link = flows.iter().zip(&rates).filter(|((route, ..), _)| route.contains(&link));
                on_link.filter(|((.., class), rate)| counts(*class, **rate)).map(|(_, rate)| rate).sum()
            };
            for (link, capacity) in (0..).zip(&capacities) {
                prop_assert!(load(link, &|_, _| true) <= capacity + 1e-6);
            }
            for ((route, cap, priority), rate) in flows.iter().zip(&rates) {
                let ahead = |class, other| class < *priority || class == *priority && other <= rate + 1e-6;
                let is_stopped = route.iter().any(|link| load(*link, &ahead) >= capacities[*link as usize] - 1e-6);
                prop_assert!(rate <= cap && (rate == cap || is_stopped));
            }
        }
    }
}
