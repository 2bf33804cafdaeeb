//! From a trace's records to the jobs of a run, as the scenario's options reshape them.

mod builder;
mod hosts;
mod selection;

use std::collections::BTreeMap;

use builder::JobBuilder;

use super::log::Log;
use super::read;
use super::record::{BatchDetails, Record};
use crate::base::error::{Result, excerpt};
use crate::base::ids::JobId;
use crate::base::units::Time;
use crate::base::warning::{Consequence, Remedy};
use crate::scenario::{Policy, Scenario, Trace};
use crate::topology::HostSet;
use crate::workload::table::refusal;
use crate::workload::ties::{Throttle, join_parts};
use crate::workload::{Catalogue, Constraints, Job, Queues, Workload};

/// What became of a job on the real cluster.
#[derive(Clone, Debug, Default)]
pub(crate) struct Recorded {
    /// How long it waited, from the run's start if it was queued then.
    pub wait: Option<Time>,
    /// Whether it was still waiting when its trace was taken.
    pub was_pending: bool,
    /// How long it had waited when the run starts.
    pub waited_before: Time,
    /// When it starts whatever the queue holds, and on which hosts.
    pub appointment: Option<(Time, Option<HostSet>)>,
}

/// Jobs like this one ran before the run's start.
#[derive(Clone, Debug)]
pub(crate) struct PastUse {
    pub job: Job,
    /// What fair share remembers of them. One such job that had always run would have 1.
    pub weight: f64,
}

/// Adds the trace's jobs to `workload`, in row order unless an option sorts them.
pub(in crate::workload) fn add(
    workload: &mut Workload,
    trace: &Trace,
    scenario: &Scenario,
    catalogue: &Catalogue,
    constraints: &mut Constraints<'_>,
) -> Result<()> {
    let (settings, policy) = (&scenario.workload, &scenario.policy);
    let mut log = read(trace, settings)?;
    if log.nodes.is_some() {
        let message = "this is a list of nodes, with no jobs. Make a scenario of it with \
            `trainyard inspect FILE --format scenario`, and give the list of jobs or pods as the trace.";
        return Err(refusal(trace, None, message));
    }
    selection::filter(&mut log, &settings.only)?;
    let (origin, keeps_recorded_starts) =
        (selection::origin(&log, settings), policy.queue == Policy::RECORDED);
    let past = (!settings.start_empty).then(|| selection::past_use(&log, origin, policy.half_life));
    selection::select(&mut log, origin, settings);
    if policy.preemption != "none" && !keeps_recorded_starts {
        selection::join_runs(&mut log.records);
    }
    warn_of_unknown_names(&mut log, constraints.queues);
    if settings.multiply_load == 1.0 && !settings.submit_at_once {
        workload.epoch = log.epoch.map(|epoch| epoch + origin);
    }
    let mut builder = JobBuilder::new(scenario, catalogue, constraints, origin..log.last_moment)?;
    for (record, weight) in past.unwrap_or_default() {
        workload.past_use.push(PastUse { job: builder.owner_and_size(&record), weight });
    }
    let (mut ids, mut related) = (Vec::new(), Vec::new());
    workload.jobs.reserve(log.records.len());
    for mut record in std::mem::take(&mut log.records) {
        let (id, line) = (JobId::new(workload.jobs.len()), record.line);
        let refuse = |cause| refusal(trace, (log.place == "line").then_some(line), cause);
        let job = builder.job(&record).map_err(refuse)?;
        let has_appointment = job.recorded.as_ref().is_some_and(|it| it.appointment.is_some());
        if let Some(details) = record.details.take()
            && !has_appointment
        {
            related.push((id, builder.arrival(record.submit.since(details.held)), details));
        }
        ids.resize(ids.len().max(record.serial + 1), None);
        ids[record.serial] = Some(id);
        workload.jobs.push(job);
    }
    tie(&mut workload.jobs, &ids, related);
    builder.warn(&mut log, workload);
    Ok(())
}

/// Ties jobs as their records are tied. `ids` has the job of each record that the run has, and each of
/// `related` is a job, the time of its submission, and its record's relations.
fn tie(jobs: &mut [Job], ids: &[Option<JobId>], related: Vec<(JobId, Time, Box<BatchDetails>)>) {
    let id_of = |serial: &usize| ids.get(*serial).copied().flatten();
    let mut arrays = BTreeMap::new();
    for (id, submitted, details) in related {
        let is_free = |first: &JobId| {
            jobs[first.index()].recorded.as_ref().is_none_or(|it| it.appointment.is_none())
        };
        if let Some(first) = details.first_part.as_ref().and_then(id_of).filter(is_free) {
            join_parts(jobs, first, id);
            continue;
        }
        let (job, after) = (&mut jobs[id.index()], details.after.iter().filter_map(id_of));
        let after: Vec<JobId> = after.collect();
        if details.was_held_by_others && after.len() == details.after.len() {
            job.submit = submitted;
        }
        if !after.is_empty() {
            job.ties_mut().after = after;
        }
        if let Some((array, at_once)) = details.throttle {
            job.ties_mut().throttle =
                Some(Throttle { array: *arrays.entry(array).or_insert(id), at_once });
        }
    }
}

/// A scenario that lists no partitions, or no QOS, is not told of those of the trace.
fn warn_of_unknown_names(log: &mut Log<'_>, queues: &Queues) {
    let partitions = log.records.iter().flat_map(Record::partitions);
    if let Some((jobs, names)) = unknown(partitions, queues.partition_names().collect()) {
        let text = format!(
            "has {jobs} of its jobs in partitions that the scenario lacks, so they run anywhere: {names}. Add those under [[partitions]]."
        );
        log.warn(Consequence::Ignored, &text, Remedy::review("partitions"));
    }
    let qos = log.records.iter().filter_map(|record| record.qos.as_deref());
    if let Some((jobs, names)) = unknown(qos, queues.qos_names().collect()) {
        let text = format!(
            "has {jobs} of its jobs in a QOS that the scenario lacks, so they have none: {names}. Add those under [[qos]]."
        );
        log.warn(Consequence::Ignored, &text, Remedy::review("qos"));
    }
}

/// How many of `names` are not `known`, and the first few of those with their counts.
fn unknown<'a>(names: impl Iterator<Item = &'a str>, known: Vec<&str>) -> Option<(usize, String)> {
    const NAMED: usize = 10;
    if known.is_empty() {
        return None;
    }
    let mut counts = BTreeMap::<&str, usize>::new();
    for name in names.filter(|name| !known.contains(name)) {
        *counts.entry(name).or_default() += 1;
    }
    let named =
        counts.iter().take(NAMED).map(|(name, jobs)| format!("`{}` ({jobs})", excerpt(name)));
    (!counts.is_empty()).then(|| (counts.values().sum(), named.collect::<Vec<_>>().join(", ")))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::units::Bytes;
    use crate::scenario;

    fn only_job(text: &str, settings: &scenario::Workload) -> Job {
        let trace = Trace { name: "jobs".into(), text: text.replace('@', "2025-03-01T") };
        let mut workload = Workload::default();
        let scenario = Scenario { workload: settings.clone(), ..Scenario::default() };
        let (queues, cluster) = (Queues::default(), crate::topology::Topology::of(""));
        let mut constraints = Constraints::new(&queues, &cluster);
        add(&mut workload, &trace, &scenario, &Catalogue::built_in(), &mut constraints).unwrap();
        workload.jobs.pop().unwrap()
    }

    const SWF: &str = "1 0 30 60 4 -1 -1 4 600 524288 1 1 7 -1 1 -1 -1 -1";

    #[test]
    fn a_job_has_what_its_trace_recorded() {
        let (minutes, half_minute) = (Some(Time::from_secs(600)), Some(Time::from_secs(30)));
        for (text, organisation, wait) in [
            ("cpus,memory,duration,estimate,organisation\n4,2 GiB,60,600,x", "x", None),
            (SWF, "group-7", half_minute),
            (
                "JobID|Account|Submit|Start|End|Timelimit|AllocTRES\n1|x|@1:00:00|@1:00:30|@1:01:30|00:10:00|cpu=4,mem=2G",
                "x",
                half_minute,
            ),
            (
                "JobID|Account|Submit|Start|End|TimelimitRaw|NCPUS|ReqMem\n1|x|@1:00:00|@1:00:30|@1:01:30|10|4|512Mc",
                "x",
                half_minute,
            ),
        ] {
            let job = only_job(text, &Default::default());
            assert_eq!(
                (job.gpus, job.cpus, job.memory, job.estimate),
                (0, 4, Bytes(2 << 30), minutes),
                "{text}"
            );
            assert_eq!(
                (job.organisation.as_deref(), job.recorded.and_then(|it| it.wait)),
                (Some(organisation), wait),
                "{text}"
            );
        }
    }

    #[test]
    fn another_load_has_no_recorded_waits() {
        let settings = scenario::Workload { multiply_load: 2.0, ..Default::default() };
        assert!(only_job(SWF, &settings).recorded.is_none());
    }
}
