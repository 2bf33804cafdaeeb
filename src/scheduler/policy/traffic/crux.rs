//! Crux (Cao et al., SIGCOMM 2024).
//!
//! A job's *GPU intensity* is its computation in an iteration over its time on its worst link. Jobs
//! choose their paths in that order, each the least loaded. A job's priority is its intensity times
//! a correction, which is the link time that it gains by going before the group's heaviest sender,
//! over what that job gains by going before it. Short iterations lose more to waiting, and so go up.
//!
//! Computation is counted in GPU-seconds. Every priority is a class of its own, where the paper
//! packs them into the eight that switches have.

use std::collections::BTreeMap;

use super::{cycles, groups};
use crate::base::ids::JobId;
use crate::base::registry::Registered;
use crate::base::steering::Steering;
use crate::base::units::share;
use crate::scheduler::policy::interface::{
    Abilities, Answer, Build, Cluster, Cycle, Job, Policy, shared,
};
use crate::topology::{Part, Topology};

pub(super) const CRUX: Registered<Build> = Registered::new(
    "crux",
    "The job with the most GPU time behind each second on a link goes first, and picks its path first.",
    |_| Ok(shared(Crux::default())),
);

/// The iterations over which two jobs are run against each other.
const ITERATIONS: u32 = 120;
/// Of two jobs that are alike, the earlier has a priority that is higher by this share for each job
/// between them. Taking turns serves both better than sharing does.
const TIE: f64 = 1e-12;

#[derive(Default)]
struct Crux {
    /// Each job's correction at the last pass, with the two senders that it is of. Most stay the same.
    corrections: BTreeMap<JobId, ((Sender, Sender), f64)>,
}

impl Policy for Crux {
    fn abilities(&self) -> Abilities {
        Abilities::NONE.steering()
    }

    fn traffic(&mut self, jobs: &[Job<'_>], cluster: Cluster<'_>) -> Answer<Vec<Option<Steering>>> {
        let (cycles, mut all) = (cycles(jobs), vec![None; jobs.len()]);
        let intensity = |(job, cycle): (&Job<'_>, &&Cycle)| {
            share(cycle.compute_s * f64::from(job.gpus()), cycle.sending_s())
        };
        let intensities: Vec<f64> = jobs.iter().zip(&cycles).map(intensity).collect();
        let known = std::mem::take(&mut self.corrections);
        for mut group in groups(&cycles) {
            group.sort_by(|a, b| intensities[*b].total_cmp(&intensities[*a]).then(a.cmp(b)));
            let senders = group.iter().filter_map(|job| Sender::of(cycles[*job]));
            let heaviest = senders.max_by(|a, b| a.sending.total_cmp(&b.sending));
            let mut loads = BTreeMap::new();
            for job in group {
                let id = jobs[job].id;
                let correction = Sender::of(cycles[job]).zip(heaviest).map_or(1.0, |pair| {
                    let correction = match known.get(&id) {
                        Some((known_pair, correction)) if *known_pair == pair => *correction,
                        _ => pair.0.correction(pair.1),
                    };
                    self.corrections.insert(id, (pair, correction));
                    correction
                });
                let priority = intensities[job] * correction * (1.0 - TIE * f64::from(id.0));
                let path = take_path(cycles[job], &mut loads, cluster.topology());
                all[job] = Some(Steering { priority, path, ..Steering::default() });
            }
        }
        Ok(all)
    }
}

/// Adds a job to `loads` on the path where it meets least of what is there, and returns that path.
fn take_path(cycle: &Cycle, loads: &mut BTreeMap<Part, f64>, topology: &Topology) -> u32 {
    if topology.path_count() == 1 {
        return 0;
    }
    let on = |path| cycle.loads.iter().map(move |(it, s)| (topology.on_path(*it, path), *s));
    let met = |path| on(path).map(|(it, own)| own * loads.get(&it).unwrap_or(&0.0)).sum::<f64>();
    let paths = (0..topology.path_count()).map(|path| (met(path), path));
    let path = paths.min_by(|a, b| a.0.total_cmp(&b.0)).map_or(0, |(_, path)| path);
    for (part, seconds) in on(path) {
        *loads.entry(part).or_default() += share(seconds, cycle.period_s.unwrap_or(0.0));
    }
    path
}

/// A job that is silent for a time, then sends for a time, and so on.
#[derive(Clone, Copy, PartialEq)]
struct Sender {
    silent: f64,
    sending: f64,
}

impl Sender {
    fn of(cycle: &Cycle) -> Option<Self> {
        let sending = cycle.sending_s();
        Some(Self { silent: (cycle.period_s? - sending).max(0.0), sending })
    }

    /// It is 1 for two jobs that fit between each other's bursts.
    fn correction(self, reference: Self) -> f64 {
        const NO_GAIN: f64 = 0.005;
        let (own, theirs) = (self.gain_over(reference), reference.gain_over(self));
        if own.min(theirs) > NO_GAIN { own / theirs } else { 1.0 }
    }

    /// How much more of the link's time this job has when it goes before `other` than after it.
    fn gain_over(self, other: Self) -> f64 {
        let period = other.silent + other.sending;
        let alone = self.sending / (self.silent + self.sending);
        if other.silent == 0.0 {
            return alone;
        }
        // It sends only while the other is silent, so time is counted in those gaps.
        let gaps_by =
            |time: f64| (time / period).floor() * other.silent + (time % period).min(other.silent);
        let mut now = 0.0;
        for _ in 0..ITERATIONS {
            let needed = gaps_by(now + self.silent) + self.sending;
            let whole = (needed / other.silent).ceil() - 1.0;
            now = whole * period + needed - whole * other.silent;
        }
        alone - f64::from(ITERATIONS) * self.sending / now
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// In 12 s, a job that computes and sends for 2 s each has 6 s of the link when it goes first,
    /// and 4 s when it does not. One that does so for 1 s each has 6 s and 3 s. That is 3 against 2.
    #[test]
    fn a_job_with_shorter_iterations_is_corrected_upwards() {
        let [long, short] = [2.0, 1.0].map(|each| Sender { silent: each, sending: each });
        assert!((short.correction(long) - 1.5).abs() < 0.02, "{}", short.correction(long));
        assert_eq!(long.correction(long), 1.0);
    }
}
