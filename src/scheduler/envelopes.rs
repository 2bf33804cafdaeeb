//! Ranks a long queue by a formula, without working the formula out for every job at every pass.
//!
//! Each group of alike jobs has an *envelope*: a stretch of time, and a range for each of its owner's
//! variables. Its jobs are filed under the best key that they can have within that. The true first
//! job is then among the first few that are filed, so the order is exactly that of the formula.
//!
//! A wide envelope lasts long, and a narrow one leaves few jobs to look at. So a side that is crossed
//! is doubled, and all are halved once the looking has cost more than filing the group anew would.

use std::cell::Cell;

use super::policy::formula::Interval;
use super::policy::interface::{Cluster, Facts};
use super::policy::order::ByFormula;
use super::waiting::GroupId;
use crate::base::ids::JobId;
use crate::base::units::Time;

/// Filing a job takes about as long as working out this many keys.
const KEYS_PER_FILING: usize = 3;

#[derive(Default)]
struct Envelope {
    length: Time,
    until: Time,
    /// The owner's variables as of this pass, how far each may move, and so the range of each.
    of_owner: [f64; 3],
    reach: [f64; 3],
    ranges: [Interval; 3],
    /// The keys beyond the first of each search that have been worked out since it was drawn.
    wasted: Cell<usize>,
}

pub(super) struct Envelopes {
    formula: ByFormula,
    by_group: Vec<Envelope>,
}

impl Envelopes {
    pub fn new(formula: ByFormula) -> Self {
        Self { formula, by_group: Vec::new() }
    }

    /// Reads a group's variables for a new pass. If they have left its envelope it gets another, and
    /// its jobs must be filed anew, which this then says.
    pub fn renew(&mut self, id: GroupId, facts: &Facts<'_>) -> bool {
        let (group, count) = (facts.queue.group(id), facts.queue.group_count());
        self.by_group.resize_with(count, Envelope::default);
        let envelope = &mut self.by_group[id.0];
        envelope.of_owner = self.formula.of_owner(&group.claim, facts.quotas);
        let is_too_wide = envelope.wasted.get() > KEYS_PER_FILING * group.len();
        let mut is_crossed = facts.now > envelope.until;
        if is_too_wide {
            (envelope.length, envelope.reach) =
                (envelope.length / 2, envelope.reach.map(|reach| reach / 2.0));
        } else if is_crossed {
            envelope.length = (envelope.length * 2).clamp(Time::SECOND, Time::DAY);
        }
        let variables = envelope.of_owner.iter().zip(&envelope.ranges).zip(&mut envelope.reach);
        for ((value, range), reach) in
            variables.filter(|((value, range), _)| !range.contains(**value))
        {
            *reach = (2.0 * *reach).max((value - range.high).max(range.low - value));
            is_crossed = true;
        }
        if is_too_wide || is_crossed {
            envelope.ranges = std::array::from_fn(|at| {
                let (value, reach) = (envelope.of_owner[at], envelope.reach[at]);
                // None of the variables is ever negative.
                Interval { low: (value - reach).max(0.0), high: value + reach }
            });
            envelope.until = facts.now + envelope.length;
            envelope.wasted.set(0);
        }
        is_too_wide || is_crossed
    }

    /// A job's best and worst keys within its group's envelope. It is `None` if that has run out.
    pub fn keys(&self, job: JobId, facts: &Facts<'_>) -> Option<[u128; 2]> {
        let envelope = self.by_group.get(facts.jobs[job].group.0)?;
        let keys =
            || self.formula.keys(Cluster { facts }.job(job), envelope.until, envelope.ranges);
        (facts.now <= envelope.until).then(|| keys().map(|key| key.0))
    }

    /// A job's true key in this pass.
    pub fn key(&self, job: JobId, facts: &Facts<'_>) -> u128 {
        let envelope = self.by_group.get(facts.jobs[job].group.0);
        let of_owner = envelope.map(|it| it.of_owner).unwrap_or_default();
        self.formula.key(Cluster { facts }.job(job), of_owner).0
    }

    /// Notes that a search has worked out this many keys in vain, among the jobs that are like `job`.
    pub fn waste(&self, job: JobId, keys: usize, facts: &Facts<'_>) {
        if let Some(envelope) = self.by_group.get(facts.jobs[job].group.0) {
            envelope.wasted.update(|wasted| wasted + keys);
        }
    }
}
