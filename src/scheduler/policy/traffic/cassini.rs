//! CASSINI (Rajasekaran et al., NSDI 2024).
//!
//! The jobs that share links have their iterations rolled around one circle, whose length is a
//! multiple of all their periods. Each is turned, in steps of five degrees of its own period, to
//! where the demand over the links' capacity is least. It is then held at that phase.
//!
//! The paper also picks among placements for jobs that fit together. Here the placement is given,
//! so jobs that do not fit together are left to share their links.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use super::{cycles, groups};
use crate::base::ids::JobId;
use crate::base::registry::Registered;
use crate::base::steering::Steering;
use crate::scheduler::policy::interface::{
    Abilities, Answer, Build, Cluster, Cycle, Job, Policy, shared,
};
use crate::topology::Part;

pub(super) const CASSINI: Registered<Build> = Registered::new(
    "cassini",
    "Jobs that share a link are shifted in time, so that one sends while the others compute.",
    |setup| Ok(shared(Cassini { margin: 1.0 + setup.jitter / 2.0, planned: BTreeSet::new() })),
);

/// Real periods have no common multiple, so a job's may be stretched by this share to make one.
const MOST_STRETCH: f64 = 0.05;
/// The circle is at most this many of the longest period, and this many of the shortest.
const MOST_TURNS: (u32, f64) = (4, 64.0);
/// A job that is over capacity for more than this share of its time would not keep its phase.
const MOST_EXCESS: f64 = 0.01;

struct Cassini {
    /// A job can only wait for its phase, so its period has room to catch up after jitter.
    margin: f64,
    /// The groups that have their phases, with when each of their jobs started.
    planned: BTreeSet<Vec<(JobId, u64)>>,
}

impl Policy for Cassini {
    fn abilities(&self) -> Abilities {
        Abilities { reads_profiles: true, ..Abilities::NONE.steering() }
    }

    fn traffic(&mut self, jobs: &[Job<'_>], _: Cluster<'_>) -> Answer<Vec<Option<Steering>>> {
        let (cycles, mut all) = (cycles(jobs), vec![None; jobs.len()]);
        let earlier = std::mem::take(&mut self.planned);
        for group in groups(&cycles) {
            let stint =
                |job: &usize| (jobs[*job].id, jobs[*job].record().progress_from.picos() as u64);
            let members: Vec<_> = group.iter().map(stint).collect();
            if !earlier.contains(&members) {
                let own: Vec<&Cycle> = group.iter().map(|job| cycles[*job]).collect();
                let phases = plan(&own, self.margin).unwrap_or_default();
                for (position, job) in group.into_iter().enumerate() {
                    all[job] = Some(phases.get(position).copied().unwrap_or_default());
                }
            }
            self.planned.insert(members);
        }
        Ok(all)
    }
}

/// Each job's phase and period, unless the jobs cannot take turns or have no need to.
fn plan(cycles: &[&Cycle], margin: f64) -> Option<Vec<Steering>> {
    let periods = cycles
        .iter()
        .map(|it| if it.profile.is_empty() { None } else { Some(it.period_s? * margin) });
    let (length, turns) = circle(&periods.collect::<Option<Vec<f64>>>()?)?;
    let points = Cycle::SLICES * turns.iter().max()?;
    let mut links = SharedLinks::of(cycles, points);
    let (mut all, mut has_need) = (Vec::new(), false);
    for (job, (cycle, turns)) in cycles.iter().zip(turns).enumerate() {
        let period = length / turns as f64;
        // What a second of link time in each iteration asks of the link, at each point of the circle.
        let slice = cycle.period_s? / Cycle::SLICES as f64;
        let rate_at = |point: usize, step: usize| {
            let phase = (point as f64 + 0.5) * turns as f64 / points as f64;
            let time = (phase + 1.0 - step as f64 / Cycle::SLICES as f64).fract() * period;
            cycle.profile.get((time / slice) as usize).map_or(0.0, |sent| sent / slice)
        };
        let rates = |step| (0..points).map(|point| rate_at(point, step)).collect::<Vec<f64>>();
        let excess: Vec<f64> = (0..Cycle::SLICES).map(|it| links.excess(job, &rates(it))).collect();
        let step = middle_of_the_best(&excess);
        if excess[step] > MOST_EXCESS {
            return None;
        }
        has_need |= excess.iter().any(|excess| *excess > MOST_EXCESS);
        links.add(job, &rates(step));
        let delay = Duration::from_secs_f64(period * step as f64 / Cycle::SLICES as f64);
        all.push(Steering {
            delay,
            period: Some(Duration::from_secs_f64(period)),
            ..Steering::default()
        });
    }
    has_need.then_some(all)
}

/// The length of the shortest circle that fits all `periods`, and how often each goes into it.
fn circle(periods: &[f64]) -> Option<(f64, Vec<usize>)> {
    let longest = periods.iter().copied().fold(0.0, f64::max);
    (1..=MOST_TURNS.0).find_map(|count| {
        let turns = periods.iter().map(|it| (f64::from(count) * longest / it).round());
        let lengths = turns.clone().zip(periods).map(|(turns, period)| turns * period);
        let length = lengths.clone().fold(0.0, f64::max);
        let fits = lengths.into_iter().all(|own| length <= own * (1.0 + MOST_STRETCH))
            && turns.clone().all(|turns| turns <= MOST_TURNS.1);
        fits.then(|| (length, turns.map(|turns| turns as usize).collect()))
    })
}

/// The middle of the longest run of steps that have the least excess, which leaves room for jitter.
fn middle_of_the_best(excess: &[f64]) -> usize {
    let least = excess.iter().copied().fold(f64::INFINITY, f64::min);
    let run = |from: usize| {
        let steps = excess.iter().cycle().skip(from).take(excess.len());
        steps.take_while(|excess| **excess <= least + 1e-9).count()
    };
    let from = (0..excess.len()).rev().max_by_key(|from| run(*from)).unwrap_or(0);
    if run(from) == excess.len() { 0 } else { (from + run(from) / 2) % excess.len() }
}

/// The links that several jobs use. Those with the same users and loads are kept once.
struct SharedLinks(Vec<SharedLink>);

struct SharedLink {
    /// Each job's seconds on it in an iteration.
    users: BTreeMap<usize, f64>,
    /// The share of its capacity that the jobs so far ask for, at each point of the circle.
    demand: Vec<f64>,
}

impl SharedLinks {
    fn of(cycles: &[&Cycle], points: usize) -> Self {
        let mut users: BTreeMap<Part, Vec<(usize, u64)>> = BTreeMap::new();
        for (job, cycle) in cycles.iter().enumerate() {
            for (part, seconds) in &cycle.loads {
                users.entry(*part).or_default().push((job, seconds.to_bits()));
            }
        }
        let distinct: BTreeSet<_> = users.into_values().filter(|it| it.len() > 1).collect();
        let links = distinct.into_iter().map(|users| SharedLink {
            users: users.into_iter().map(|(job, bits)| (job, f64::from_bits(bits))).collect(),
            demand: vec![0.0; points],
        });
        Self(links.collect())
    }

    /// The mean demand over capacity that the job would add to its worst link.
    fn excess(&self, job: usize, rates: &[f64]) -> f64 {
        let each = self.0.iter().filter_map(|link| {
            let seconds = link.users.get(&job)?;
            let over = link.demand.iter().zip(rates).map(|(others, rate)| {
                (others + (rate * seconds).min(1.0) - others.max(1.0)).max(0.0)
            });
            Some(over.sum::<f64>() / rates.len() as f64)
        });
        each.fold(0.0, f64::max)
    }

    fn add(&mut self, job: usize, rates: &[f64]) {
        for SharedLink { users, demand } in &mut self.0 {
            let Some(seconds) = users.get(&job) else { continue };
            for (demand, rate) in demand.iter_mut().zip(rates) {
                *demand += (rate * seconds).min(1.0);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The paper's own example of a unified circle, and periods that need stretching or never fit.
    #[test]
    fn the_circle_is_the_least_common_multiple_of_the_periods() {
        assert_eq!(circle(&[40.0, 60.0]), Some((120.0, vec![3, 2])));
        assert_eq!(circle(&[100.0, 51.0]), Some((102.0, vec![1, 2])));
        assert_eq!(circle(&[100.0, 89.0]), None);
    }
}
