//! Makes a job of each record.

use std::ops::Range;

use super::Recorded;
use super::hosts::Hosts;
use crate::base::error::{Result, excerpt};
use crate::base::ids::ReservationId;
use crate::base::limits;
use crate::base::units::{Time, format_seconds};
use crate::base::warning::{Consequence, Remedy};
use crate::scenario::{self, Policy, Scenario};
use crate::workload::trace::log::Log;
use crate::workload::trace::models::{Models, not_in_catalogue};
use crate::workload::trace::record::{Progress, Record};
use crate::workload::{Catalogue, Constraints, Job, Work, Workload};

/// Iterations that take this many times as long as their job's recorded duration contradict it.
const CONTRADICTION: u64 = 2;

pub(super) struct JobBuilder<'a, 'c> {
    settings: &'a scenario::Workload,
    /// Whether every job starts when its trace says.
    keeps_recorded_starts: bool,
    /// From the time of the trace that is 0 s, to when the trace was taken.
    span: Range<Time>,
    models: Models<'a>,
    constraints: &'a mut Constraints<'c>,
    hosts: Hosts<'c>,
    has_appointments: bool,
    /// Over the jobs that have both, the compute time of their iterations and their recorded duration.
    lengths: [Time; 2],
}

impl<'a, 'c> JobBuilder<'a, 'c> {
    pub fn new(
        scenario: &'a Scenario,
        catalogue: &'a Catalogue,
        constraints: &'a mut Constraints<'c>,
        span: Range<Time>,
    ) -> Result<Self> {
        Ok(Self {
            settings: &scenario.workload,
            keeps_recorded_starts: scenario.policy.queue == Policy::RECORDED,
            span,
            models: Models::new(&scenario.workload.aliases, catalogue)?,
            hosts: Hosts::new(constraints.cluster),
            constraints,
            has_appointments: false,
            lengths: [Time::ZERO; 2],
        })
    }

    /// When a job that the trace has at `time` arrives.
    pub fn arrival(&self, time: Time) -> Time {
        match (time.since(self.span.start), self.settings.multiply_load) {
            _ if self.settings.submit_at_once => Time::ZERO,
            (submit, 1.0) => submit,
            (submit, load) => Time::from_seconds_f64(submit.seconds() / load),
        }
    }

    /// A job with all that fair share reads, and no work.
    pub fn owner_and_size(&mut self, record: &Record) -> Job {
        let is_typed = self.settings.match_gpu_types && !record.takes_any_gpu;
        let gpu_types = if is_typed { &record.gpu_types[..] } else { &[] };
        let gpus = record.gpus.saturating_mul(self.settings.multiply_gpus);
        Job {
            cpus: record.cpus,
            memory: record.memory,
            host_count: record.host_count,
            constraint: self.constraints.of(record.partitions(), gpu_types, record.estimate),
            qos: record.qos.as_ref().and_then(|name| self.constraints.queues.qos_named(name)),
            organisation: record.organisation.clone(),
            user: record.user.clone(),
            priority: record.priority,
            recorded_on: self.constraints.cluster.speedups.type_of(&record.gpu_types),
            ..Job::new(
                record.name.clone(),
                self.arrival(record.submit),
                gpus,
                Work::Fixed(Time::ZERO),
            )
        }
    }

    pub fn job(&mut self, record: &Record) -> Result<Job, String> {
        let mut job = Job { work: self.work(record)?, ..self.owner_and_size(record) };
        if job.submit.max(record.duration) > limits::TIME {
            return Err(
                "this job arrives or runs over 100 years on. Check the trace's times.".into()
            );
        }
        let scale = if job.gpus > 0 { self.settings.multiply_gpus } else { 1 };
        job.host_count = record
            .host_count
            .and_then(|count| self.hosts.count_for(&job, count.saturating_mul(scale)));
        let has_no_limit = record.details().is_some_and(|details| details.has_no_limit);
        let of_partition =
            if has_no_limit { job.constraint.as_ref().and_then(|it| it.time_limit) } else { None };
        let left = |time: Time| self.divided(time.since(self.time_run(record)));
        job.estimate = record.estimate.or(of_partition).map(left);
        job.reservation =
            record.details().and_then(|it| self.reservation(it.reservation.as_ref()?, job.submit));
        job.recorded = self.recorded(record).map(Box::new);
        Ok(job)
    }

    /// How long a job had run when the run starts.
    fn time_run(&self, record: &Record) -> Time {
        record.start().map_or(Time::ZERO, |start| self.span.start.since(start))
    }

    fn divided(&self, time: Time) -> Time {
        (time / self.settings.divide_iterations.into()).max(Time::from_picos(1))
    }

    fn work(&mut self, record: &Record) -> Result<Work, String> {
        let (model_name, has_duration) = (record.model.as_deref(), record.duration > Time::ZERO);
        if let Some(name) = model_name
            && record.gpus == 0
            && !has_duration
        {
            return Err(format!(
                "this job trains `{}`, but has no GPUs. Give it some.",
                excerpt(name)
            ));
        }
        let time_run = self.time_run(record);
        let is_timed = has_duration && (self.settings.prefer_durations || time_run > Time::ZERO);
        let divisor = u64::from(self.settings.divide_iterations);
        let model =
            if record.gpus > 0 { model_name.and_then(|name| self.models.find(name)) } else { None };
        let iterations = if is_timed { None } else { record.iterations };
        let work = Work::new(
            model,
            iterations.map(|count| (count / divisor).max(1)),
            has_duration.then(|| self.divided(record.duration.since(time_run))),
        );
        let work = work.ok_or_else(|| {
            let cause = not_in_catalogue(model_name.unwrap_or_default());
            format!("this job has no duration, and {cause}")
        })?;
        work.check_length()?;
        if let Work::Iterations { model, count, recorded: Some(duration) } = &work {
            self.lengths[0] += model.compute(self.constraints.cluster.hosts()[0].gpu) * *count;
            self.lengths[1] += *duration;
        }
        Ok(work)
    }

    /// A reservation that recurs is listed as `name`, `name#2` and so on.
    fn reservation(&self, name: &str, submit: Time) -> Option<ReservationId> {
        let queues = self.constraints.queues;
        let mut all = queues.reservation_names().zip(&queues.reservations);
        let is_it =
            |known: &str| known == name || known.rsplit_once('#').is_some_and(|it| it.0 == name);
        all.position(|(known, it)| is_it(known) && it.during.end > submit).map(ReservationId::new)
    }

    fn recorded(&mut self, record: &Record) -> Option<Recorded> {
        let (settings, origin) = (self.settings, self.span.start);
        // The real waits say nothing of another load.
        let is_same_load = (settings.multiply_load, settings.multiply_gpus) == (1.0, 1)
            && settings.divide_iterations == 1
            && !settings.submit_at_once;
        let was_running = record.start().is_some_and(|start| start < origin);
        let was_pending = is_same_load && record.progress == Progress::Pending;
        let start = record.start().or(was_pending.then_some(self.span.end));
        let appointment = match start {
            Some(start) if was_running || self.keeps_recorded_starts && is_same_load => {
                let hosts = record.hosts.as_ref().and_then(|list| self.hosts.named(list));
                Some((start.since(origin), hosts))
            }
            _ => None,
        };
        self.has_appointments |= appointment.is_some();
        let wait = record.start().map(|start| start.since(record.submit.max(origin)));
        let wait = if is_same_load && !was_running { wait } else { None };
        let waited_before = origin.since(record.submit);
        (wait.is_some() || was_pending || waited_before > Time::ZERO || appointment.is_some())
            .then_some(Recorded { wait, was_pending, waited_before, appointment })
    }

    /// Hands the log's warnings to `workload`, with those of what has been made.
    pub fn warn(self, log: &mut Log<'_>, workload: &mut Workload) {
        if let jobs @ 1.. = self.hosts.reshaped {
            let text = format!(
                "has {jobs} of its jobs on numbers of hosts that this cluster cannot give them, so the placement policy chooses."
            );
            log.warn(Consequence::Assumed, &text, Remedy::FitCluster);
        }
        if self.keeps_recorded_starts && !self.has_appointments {
            let text = "has no starts to show, or an option makes another load of it. So its jobs start as under `first-fit`.";
            log.warn(Consequence::Ignored, text, Remedy::review("policy.queue"));
        }
        let [computed, recorded] = self.lengths;
        if computed > recorded * CONTRADICTION {
            let [computed, recorded] = self.lengths.map(|time| format_seconds(time.seconds()));
            let text = format!(
                "has iterations that take {computed} in all, where its durations add up to {recorded}. With a network, jobs do their iterations. To go by duration, set `workload.prefer_durations`."
            );
            let remedy = Remedy::set("Go by duration", "workload.prefer_durations", "true");
            log.warn(Consequence::Assumed, &text, remedy);
        }
        workload.warnings.append(&mut log.warnings);
        self.models.disclose(workload);
    }
}
