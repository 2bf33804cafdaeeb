//! Tiresias's discretised two-dimensional Gittins index (Gu et al., NSDI 2019).
//!
//! Jobs move down through the queues of `las`. Within a queue, a job that has had service a goes
//! by P(S ≤ t | S > a) / E[min(S, t) − a | S > a], where t is the queue's threshold and S is a job's
//! whole service. That is its chance of finishing in this queue, for each GPU-second that it is
//! expected to use there. The last queue has no threshold, and goes by arrival.
//!
//! Tiresias takes S from past jobs. Here it is spread as it is over the run's own.

use std::time::Duration;

use super::QueuePolicy;
use super::attained::Attained;
use crate::base::registry::Registered;
use crate::base::units::share;
use crate::scheduler::policy::backfill;
use crate::scheduler::policy::interface::{
    Abilities, Answer, Cluster, Foresight, Job, Policy, Setup, SortKey, shared,
};

pub(super) const GITTINS: Registered<QueuePolicy> = Registered::new(
    "gittins",
    "As `las`, but the job likeliest to finish soon goes first. It knows how lengths are spread.",
    QueuePolicy { order: |setup| Ok(shared(Gittins::new(setup))), backfill: backfill::ANY.value },
);

struct Gittins {
    queues: Attained,
    services: Services,
    /// Each queue's threshold, with how many services are at most that.
    thresholds: Vec<(f64, usize)>,
}

impl Gittins {
    fn new(Setup { settings, cluster, jobs, .. }: &Setup<'_>) -> Self {
        let services = jobs.iter().map(|job| {
            let time = job.work.time_without_network([cluster.hosts()[0].gpu], job.fewest_cpus());
            time.seconds() * f64::from(if job.gpus > 0 { job.gpus } else { job.fewest_cpus() })
        });
        let services = Services::new(services.collect());
        let thresholds =
            settings.thresholds.iter().map(|it| services.up_to((*it).into())).collect();
        Self { queues: Attained(settings.thresholds.clone()), services, thresholds }
    }
}

impl Policy for Gittins {
    fn abilities(&self) -> Abilities {
        let foresight = Foresight::Distribution;
        Abilities { drifts_while_running: true, foresight, ..self.queues.abilities() }
    }

    fn order(&mut self, job: Job<'_>, _: Cluster<'_>) -> Answer<SortKey> {
        let queue = self.queues.queue_of(job);
        let threshold = self.thresholds.get(queue);
        let index = threshold.map_or(0.0, |it| self.services.index(job.service_s(), *it));
        Ok((queue as f64, -index).into())
    }

    fn demote_at(&mut self, job: Job<'_>, cluster: Cluster<'_>) -> Answer<Option<Duration>> {
        self.queues.demote_at(job, cluster)
    }
}

/// Jobs' whole services, in GPU-seconds.
struct Services {
    ascending: Vec<f64>,
    /// The sum of the first so many.
    sums: Vec<f64>,
}

impl Services {
    fn new(mut ascending: Vec<f64>) -> Self {
        ascending.sort_by(f64::total_cmp);
        let sums = ascending.iter().scan(0.0, |sum, service| {
            *sum += service;
            Some(*sum)
        });
        Self { sums: [0.0].into_iter().chain(sums).collect(), ascending }
    }

    fn up_to(&self, service: f64) -> (f64, usize) {
        (service, self.ascending.partition_point(|other| *other <= service))
    }

    fn index(&self, attained: f64, (threshold, beyond): (f64, usize)) -> f64 {
        let over = self.ascending[..beyond].partition_point(|other| *other <= attained);
        let (finishing, rest) = ((beyond - over) as f64, (self.ascending.len() - beyond) as f64);
        let used = self.sums[beyond] - self.sums[over] + rest * threshold;
        share(finishing, used - (finishing + rest) * attained)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_index_is_the_chance_of_finishing_over_the_service_expected() {
        let services = Services::new(vec![12.0, 4.0, 8.0]);
        // Of three new jobs, two finish by 10, and together they use 4 + 8 + 10.
        assert_eq!(services.index(0.0, services.up_to(10.0)), 2.0 / 22.0);
        // Two are left at 7. One finishes after 1 more, and the other uses 3.
        assert_eq!(services.index(7.0, services.up_to(10.0)), 1.0 / 4.0);
        assert_eq!(services.index(9.0, services.up_to(10.0)), 0.0);
    }
}
