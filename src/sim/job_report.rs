//! From what the run knows of a job to its part of the report.

use super::plan::Plan;
use super::progress::{Fate, Outcome, Progress, Stint};
use crate::base::ids::JobId;
use crate::base::units::{Time, share};
use crate::network::{Blame, Cause};
use crate::report::{
    Delay, DelayCause, FederatedReport, HostShare, IterationTimes, JobReport, JobState,
    ParameterServerReport, Responsible, StintReport, TimeSplit, TrainingMetrics,
};
use crate::scheduler::{Culprits, WaitReason, Waits};
use crate::topology::Topology;

pub(super) fn job_report(
    plan: &Plan,
    id: JobId,
    submit: Time,
    outcome: &Outcome,
    (waits, culprits): (Waits, Culprits),
) -> JobReport {
    let (job, organisations) = (plan.job(id), &plan.organisations);
    let waiting: Time = waits.iter().map(|(_, time)| time).sum();
    let responsible = |reason| {
        let hold = if reason == WaitReason::OverQuota { culprits.hold } else { None };
        let [organisation, qos] = hold.map(|hold| organisations.names(hold)).unwrap_or_default();
        Responsible {
            jobs: culprits.jobs(reason).map(JobId::index).collect(),
            organisation: organisation.map(str::to_owned),
            qos: qos.map(str::to_owned),
            limit: hold.map(|hold| hold.limit.key()),
        }
    };
    let (queues, recorded) = (&plan.workload.queues, job.recorded.as_deref());
    // Of several partitions, the job is in the first that has all its hosts.
    let hosts = || outcome.progress().into_iter().flat_map(|progress| progress.stint().hosts());
    let mut partitions = job.partitions().iter().map(|id| queues.partition(*id));
    let first = partitions.clone().next();
    let partition = partitions.find(|it| hosts().all(|host| it.hosts.contains(host))).or(first);
    let (model, federation) = (job.work.model(), job.work.federation());
    let mut report = JobReport {
        name: job.name.clone(),
        model: model.map(|model| model.name.clone()).or_else(|| federation?.model_name.clone()),
        sync: plan.kind(id).get().sync.map(str::to_owned),
        organisation: job.organisation.as_deref().map(str::to_owned),
        user: job.user.as_deref().map(str::to_owned),
        partition: partition.map(|partition| partition.given.name.clone()),
        qos: job.qos.map(|id| queues.qos(id).given.name.clone()),
        gpus: job.gpus,
        cpus: job.cpus,
        state: JobState::Future,
        reason: None,
        submit_s: submit.seconds(),
        start_s: None,
        finish_s: None,
        preemptions: 0,
        restarts: 0,
        waiting_s: waits.iter().map(|(reason, time)| (reason, time.seconds())).collect(),
        waited_for: waits
            .iter()
            .map(|(reason, _)| (reason, Box::new(responsible(reason))))
            .collect(),
        recorded_wait_s: recorded.and_then(|it| it.wait).map(Time::seconds),
        was_pending: recorded.is_some_and(|it| it.was_pending),
        time_s: TimeSplit { waiting: waiting.seconds(), ..TimeSplit::default() },
        slowdown: None,
        finish_time_fairness: None,
        cost: None,
        energy_mwh: 0.0,
        iterations: None,
        uncertainty_s: 0.0,
        skipped_s: Default::default(),
        delayed_by: Vec::new(),
        hosts: Vec::new(),
        stints: Vec::new(),
        training: None,
        parameter_server: None,
        accuracy: None,
        federated: None,
        tflops_per_gpu: None,
        transformer: None,
    };
    match outcome {
        Outcome::Future | Outcome::Ended(_) => {}
        Outcome::Waiting => report.state = JobState::Waiting,
        Outcome::Rejected(reason) => {
            (report.state, report.reason) = (JobState::Rejected, Some(reason.clone()))
        }
        Outcome::Started(progress) => add_progress(&mut report, progress, plan),
    }
    report.federated = outcome.progress().and_then(|progress| {
        let (ledger, start) =
            (progress.tally.details.rounds.as_ref()?, progress.stints.first()?.start);
        Some(Box::new(FederatedReport::new(federation?, ledger, start)))
    });
    report.accuracy = report.federated.as_ref().and_then(|it| it.rounds.last()?.accuracy);
    report
}

fn add_progress(report: &mut JobReport, progress: &Progress, plan: &Plan) {
    let Progress { stints, fate, tally, .. } = progress;
    let (account, cluster) = (&tally.account, &plan.cluster);
    let Some((first, last)) = stints.first().zip(stints.last()) else { return };
    (report.state, report.reason) = match (fate, last.end) {
        (Some(Fate::Finished), _) => (JobState::Finished, None),
        (Some(Fate::Failed(why)), _) => (JobState::Failed, Some(why.clone())),
        (Some(Fate::Cancelled), _) => (JobState::Cancelled, None),
        (None, Some(_)) => (JobState::Waiting, None),
        (None, None) => (JobState::Running, None),
    };
    let is_finished = report.state == JobState::Finished;
    report.start_s = Some(first.start.seconds());
    report.finish_s = progress.end().map(Time::seconds);
    (report.preemptions, report.restarts) = (progress.preemptions, progress.restarts);
    report.uncertainty_s = tally.variance_s2.sqrt();
    report.skipped_s = tally.skipped_s.iter().copied().collect();
    report.parameter_server =
        tally.details.servers.as_deref().map(ParameterServerReport::new).map(Box::new);
    if report.gpus == 0 {
        report.cpus = last.size();
    }
    report.hosts = hosts(last, report.cpus);
    if stints.len() > 1 || report.state == JobState::Waiting {
        let stint = |stint: &Stint| StintReport {
            start_s: stint.start.seconds(),
            end_s: stint.end.map(Time::seconds),
            hosts: hosts(stint, report.cpus),
        };
        report.stints = stints.iter().map(stint).collect();
    }

    let time = &mut report.time_s;
    [time.compute, time.communication, time.contention, time.lost] =
        [account.compute, account.communication, account.contention, account.lost]
            .map(Time::seconds);
    report.slowdown = is_finished.then(|| share(time.total(), time.compute + time.communication));
    report.iterations = IterationTimes::new(&tally.iterations, plan.jobs.len()).map(Box::new);
    report.delayed_by = delays(&account.blame, time.contention, cluster);
    if is_finished && let Some(record) = &tally.details.layers {
        let metrics =
            TrainingMetrics::new(record, &last.allocation, cluster, &plan.settings.protocol);
        report.training = Some(Box::new(metrics));
    }
}

/// Each host gives the job's `cpus` in proportion to its share.
fn hosts(stint: &Stint, cpus: u32) -> Vec<HostShare> {
    let size = u64::from(stint.size());
    let shares =
        stint.allocation.iter().zip(&stint.shares).map(|((host, gpus), (_, units))| HostShare {
            host: host.0,
            gpus: gpus.clone(),
            cpus: (u64::from(cpus) * u64::from(*units)).div_ceil(size) as u32,
        });
    shares.collect()
}

fn delays(blame: &Blame, contention: f64, cluster: &Topology) -> Vec<Delay> {
    let total: f64 = blame.iter().map(|(.., weight)| weight).sum();
    let delay = |(neighbour, cause, weight): (JobId, Cause, f64)| {
        let (cause, over) = match cause {
            Cause::Uplink(node) => (DelayCause::Link, cluster.uplink_name(node)),
            Cause::Scheduler => (DelayCause::Scheduler, "the collective scheduler".to_owned()),
            Cause::Gpu(host) => {
                (DelayCause::Gpu, format!("{} GPUs", cluster.possessive(host.into())))
            }
            Cause::Slots(switch) => {
                (DelayCause::Slots, format!("{} slot memory", cluster.possessive(switch)))
            }
        };
        Delay { job: neighbour.index(), cause, over, seconds: contention * weight / total }
    };
    let mut delays: Vec<Delay> =
        blame.iter().map(delay).filter(|delay| delay.seconds > 0.0).collect();
    delays.sort_by(|a, b| b.seconds.total_cmp(&a.seconds));
    delays
}
