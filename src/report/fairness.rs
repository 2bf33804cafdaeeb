//! Finish-time fairness, from Themis (Mahajan et al., NSDI 2020).
//!
//! A job's ρ is its completion time over the time that it would take on a private cluster of one
//! Nth the size, where N is the mean number of jobs that were queued or running while it was. There
//! it would not wait, and a job larger than that cluster would be slower in proportion. Above 1, the
//! job would have been better off without sharing.

use super::{Figures, JobState, share};
use crate::base::units::sortable;
use crate::topology::Topology;

pub(crate) fn add_fairness(jobs: &mut [Figures], cluster: &Topology) {
    let (gpus, cores) = (cluster.total_gpus(), cluster.total_cpus().unwrap_or(0));
    // Jobs with GPUs divide the GPUs, and the others divide the cores.
    for (has_gpus, capacity) in [(true, gpus), (false, cores)] {
        let is_rival = |job: &Figures| (job.gpus > 0) == has_gpus;
        let presence = Presence::new(jobs.iter().filter(|job| is_rival(job)));
        for job in jobs.iter_mut().filter(|job| is_rival(job) && job.state == JobState::Finished) {
            let (time, size) = (job.time_s, if has_gpus { job.gpus } else { job.cpus });
            let rivals =
                share(presence.between(job.submit_s, job.submit_s + time.total()), time.total());
            let stretch = share(f64::from(size) * rivals, capacity as f64).max(1.0);
            let private_s = (time.compute + time.communication) * stretch;
            job.finish_time_fairness = (private_s > 0.0).then(|| time.total() / private_s);
        }
    }
}

/// Each moment at which a job came or went, with the job-seconds up to then.
struct Presence(Vec<(f64, f64)>);

impl Presence {
    fn new<'a>(jobs: impl Iterator<Item = &'a Figures>) -> Self {
        let spans =
            jobs.flat_map(|job| [(job.submit_s, 1.0), (job.submit_s + job.time_s.total(), -1.0)]);
        let mut moments = Vec::with_capacity(spans.size_hint().1.unwrap_or_default());
        moments.extend(spans);
        moments.sort_unstable_by_key(|(time, _)| sortable(*time));
        let (mut last, mut present, mut total) = (0.0, 0.0, 0.0);
        for (time, value) in &mut moments {
            total += present * (*time - last);
            (last, present) = (*time, present + std::mem::replace(value, total));
        }
        Self(moments)
    }

    /// Both must be among its moments.
    fn between(&self, start: f64, end: f64) -> f64 {
        let by = |time: f64| self.0[self.0.partition_point(|(at, _)| *at < time)].1;
        by(end) - by(start)
    }
}
