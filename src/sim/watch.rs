//! Records a window of a run for the page. Watching never changes the result.

use super::fidelity::Fidelity;
use super::plan::Plan;
use super::sampler::Sampler;
use crate::base::ids::JobId;
use crate::base::units::Time;
use crate::programs::Executor;
use crate::report::recording::{Recording, Watch};
use crate::runtime::SpanLog;

/// At `fast` fidelity, the bins first cover the longest job's time divided by this.
const FIRST_SPAN_DIVISOR: u64 = 64;

pub(super) struct Watcher {
    sampler: Sampler,
    packets_of: Option<JobId>,
    skips_sound_packets: bool,
    /// Whether the run is only for the sake of its window.
    stops_early: bool,
}

impl Watcher {
    pub fn new(plan: &Plan, watch: Watch, executor: &mut Executor) -> Self {
        let from = Time::from_seconds_f64(watch.from_s);
        let until = watch.until_s.map_or(Time::NEVER, Time::from_seconds_f64);
        *executor.spans() = SpanLog::new(from..until);
        // Each doubling of the bins reads every link hundreds of times, which a long run need not
        // start with.
        let mut longest = Time::ZERO;
        if plan.fidelity == Fidelity::Fast {
            let (jobs, gpu) = (plan.jobs.iter(), plan.cluster.hosts()[0].gpu);
            longest =
                jobs.map(|job| job.work.time_without_network([gpu], 1)).max().unwrap_or_default();
        }
        Self {
            sampler: Sampler::new(&plan.cluster, from, until, longest / FIRST_SPAN_DIVISOR),
            packets_of: watch.packets_of.map(JobId),
            skips_sound_packets: watch.skips_sound_packets,
            stops_early: watch.until_s.is_some(),
        }
    }

    pub fn next_time(&self) -> Time {
        self.sampler.next_time()
    }

    /// Takes the sample that is due.
    pub fn sample(&mut self, executor: &mut Executor) {
        if !self.sampler.has_begun() {
            executor.begin_recording();
        }
        self.sampler.sample(executor.network_mut());
        if let Some(log) = executor.network_mut().packet_log() {
            log.job = if self.next_time() < Time::NEVER { self.packets_of } else { None };
            log.skips_sound = self.skips_sound_packets;
        }
    }

    pub fn has_seen_enough(&self, executor: &Executor) -> bool {
        self.stops_early && self.next_time() == Time::NEVER && executor.has_all_spans()
    }

    pub fn into_recording(self, executor: &mut Executor) -> Recording {
        let SpanLog { window, mut spans, .. } = std::mem::take(executor.spans());
        spans.sort_by(|a, b| {
            (a.job, a.track).cmp(&(b.job, b.track)).then(a.start_s.total_cmp(&b.start_s))
        });
        let packets = executor.network_mut().packet_log().map(std::mem::take).unwrap_or_default();
        Recording {
            from_s: window.start.seconds(),
            until_s: window.end.seconds(),
            spans,
            series: self.sampler.into_series(executor.network_mut()),
            packets_are_cut: packets.is_full(),
            packets: packets.events.iter().map(Into::into).collect(),
        }
    }
}
