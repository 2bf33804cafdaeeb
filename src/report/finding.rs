//! A run's main result in one sentence, and in a second what became of the jobs that did not finish.
//!
//! A replay that does not match its trace says so first, and then a job that has failed or is stuck.
//! If every job is federated, the finding tells of
//! their rounds. Otherwise it names what failures cost if that is the largest loss, then the larger
//! of waiting and contention if either matters, and then a transformer's step, clocks or
//! communication. Of many jobs it tells in totals. Of few, it says that nothing is notable only if that
//! holds for every job.

use std::collections::BTreeMap;
use std::ops::Deref;

use super::{
    DelayCause, FederatedReport, Figures, JobReport, JobRows, JobState, MatchReport, TimeSplit,
};
use crate::base::units::{format_seconds, share};
use crate::base::words::listed;
use crate::scheduler::WaitReason;

/// A share below this is not worth a sentence.
const NOTABLE: f64 = 0.01;
/// From this stretch on, a factor reads better than a percentage of four digits.
const MANIFOLD: f64 = 9.0;
/// From this many jobs on, no one job speaks for the run.
const MANY: usize = 20;
/// A lower rate would be printed as 0.0 Gbps.
const LEAST_PRINTED_BPS: f64 = 5e7;

/// The seconds that jobs have waited for each reason.
pub(crate) type Reasons = BTreeMap<WaitReason, f64>;

/// A job's figures, with the way to its whole report.
#[derive(Clone, Copy)]
struct JobRow<'a> {
    all: &'a JobRows<'a>,
    position: usize,
}

impl JobRow<'_> {
    fn report(self) -> JobReport {
        self.all.get(self.position)
    }

    /// Its report, if it is of a kind that has figures of its own.
    fn details(self) -> Option<JobReport> {
        self.trains.then(|| self.report())
    }
}

impl Deref for JobRow<'_> {
    type Target = Figures;

    fn deref(&self) -> &Figures {
        &self.all.figures[self.position]
    }
}

/// `has_traffic` says whether any link carried anything.
pub(crate) fn finding(
    jobs: &JobRows<'_>,
    reasons: &Reasons,
    has_traffic: bool,
    recorded: Option<&MatchReport>,
) -> String {
    let mismatch = recorded.filter(|recorded| !recorded.is_close).map(MatchReport::verdict);
    let result = mismatch
        .or_else(|| about_trouble(jobs))
        .unwrap_or_else(|| about_time(jobs, reasons, has_traffic));
    match about_unfinished(&jobs.figures) {
        Some(unfinished) => format!("{result} {unfinished}"),
        None => result,
    }
}

/// Tells of a job that has failed or will never run, or says that there is no result yet.
fn about_trouble(all: &JobRows<'_>) -> Option<String> {
    let jobs = &all.figures;
    let first_with_reason = |state| {
        let job = JobRow { all, position: all.with_reasons(state).next()? };
        Some((subject(job), job.report().reason?))
    };
    if let Some((job, reason)) = first_with_reason(JobState::Failed) {
        return Some(format!("{job} fails: {reason}."));
    }
    if let Some((job, reason)) = first_with_reason(JobState::Waiting) {
        return Some(format!("{job} is left waiting: {reason}."));
    }
    if jobs.iter().any(|job| job.state == JobState::Finished) {
        return None;
    }
    Some(match first_with_reason(JobState::Rejected) {
        Some((job, reason)) => format!("No job has finished. {job} is rejected: {reason}."),
        None if jobs.is_empty() => {
            "There are no jobs. List some, generate some, or load a trace.".to_owned()
        }
        None => "No job has finished yet.".to_owned(),
    })
}

/// Counts the jobs that have not finished. The first sentence says all there is of a lone job.
fn about_unfinished(jobs: &[Figures]) -> Option<String> {
    let mut counts = Vec::new();
    for (state, of_one, of_several) in [
        (JobState::Failed, "has failed", "have failed"),
        (JobState::Cancelled, "is cancelled by preemption", "are cancelled by preemption"),
        (JobState::Rejected, "is rejected", "are rejected"),
        (JobState::Running, "is running", "are running"),
        (JobState::Waiting, "is waiting", "are waiting"),
        (JobState::Future, "is yet to come", "are yet to come"),
    ] {
        match jobs.iter().filter(|job| job.state == state).count() {
            0 => {}
            1 => counts.push(format!("1 {of_one}")),
            count => counts.push(format!("{count} {of_several}")),
        }
    }
    (jobs.len() > 1 && !counts.is_empty())
        .then(|| format!("Of {} jobs, {}.", jobs.len(), listed(&counts)))
}

/// Says where the time of the jobs that have been queued has gone, whether or not they finished.
fn about_time(all: &JobRows<'_>, reasons: &Reasons, has_traffic: bool) -> String {
    let was_queued = |job: &JobRow<'_>| !matches!(job.state, JobState::Future | JobState::Rejected);
    let jobs: &[JobRow<'_>] = &(0..all.figures.len())
        .map(|position| JobRow { all, position })
        .filter(was_queued)
        .collect::<Vec<_>>();
    let sum = |part: fn(&TimeSplit) -> f64| jobs.iter().map(|job| part(&job.time_s)).sum::<f64>();
    let (waiting, contention) = (sum(|time| time.waiting), sum(|time| time.contention));
    let queueing = || about_waiting(jobs, reasons, share(waiting, sum(TimeSplit::total)));
    let networking = || {
        about_network_of_many(jobs)
            .or_else(|| about_contention(jobs))
            .or_else(|| about_steps(jobs))
            .or_else(|| about_clocks(jobs))
            .or_else(|| about_communication(&only(jobs, |job| job.spans_hosts)))
    };
    let are_few = jobs.len() < MANY;
    let sentence = about_rounds(jobs)
        .or_else(|| about_failures(jobs, waiting.max(contention)))
        .or_else(|| {
            if waiting > contention {
                queueing().or_else(networking)
            } else {
                networking().or_else(queueing)
            }
        })
        // What is left is small for the run as a whole, but may be large for one job.
        .or_else(|| if are_few { about_communication(jobs) } else { None })
        .or_else(|| about_loss(jobs))
        .or_else(|| if are_few { about_one_wait(jobs) } else { None });
    let otherwise = if has_traffic || contention + sum(|time| time.communication) > 0.0 {
        "The queue and the network each cost jobs under 1% of their time."
    } else {
        "Jobs spend under 1% of their time waiting, and no network traffic is simulated."
    };
    sentence.unwrap_or_else(|| match are_few {
        true => otherwise.to_owned(),
        false => format!("In total, {}", otherwise.to_lowercase()),
    })
}

fn only<'a>(jobs: &[JobRow<'a>], is_kept: fn(&Figures) -> bool) -> Vec<JobRow<'a>> {
    jobs.iter().copied().filter(|job| is_kept(job)).collect()
}

/// The first of the jobs that score highest, with its score.
fn worst<'a>(jobs: &[JobRow<'a>], score: fn(&TimeSplit) -> f64) -> Option<(JobRow<'a>, f64)> {
    jobs.iter().rev().map(|job| (*job, score(&job.time_s))).max_by(|a, b| a.1.total_cmp(&b.1))
}

/// The same for a share, if the highest is worth a sentence.
fn notable<'a>(jobs: &[JobRow<'a>], share: fn(&TimeSplit) -> f64) -> Option<(JobRow<'a>, f64)> {
    worst(jobs, share).filter(|(_, share)| *share >= NOTABLE)
}

fn about_waiting(jobs: &[JobRow<'_>], reasons: &Reasons, share: f64) -> Option<String> {
    if share < NOTABLE {
        return None;
    }
    let (job, wait) = worst(jobs, |time| time.waiting)?;
    Some(format!(
        "Jobs spend {} of their time waiting, {}; {} waits longest, {}.",
        whole_percent(share),
        main_reason(reasons)?,
        called(job),
        format_seconds(wait),
    ))
}

fn about_one_wait(jobs: &[JobRow<'_>]) -> Option<String> {
    let (job, waiting) = notable(jobs, |time| share(time.waiting, time.total()))?;
    let (waiting, reason) = (whole_percent(waiting), main_reason(&job.report().waiting_s)?);
    Some(format!("{} spends {waiting} of its time waiting, {reason}.", subject(job)))
}

/// Names the largest reason for waiting, and says "mostly" only if it makes up half or more.
fn main_reason(by_reason: &Reasons) -> Option<String> {
    let total: f64 = by_reason.values().sum();
    let (reason, seconds) = by_reason.iter().max_by(|a, b| a.1.total_cmp(b.1))?;
    let extent = if 2.0 * seconds >= total { "mostly" } else { "above all" };
    Some(format!("{extent} {}", reason.phrase()))
}

/// The share of the GPU time that jobs hold which goes to `part`, if they are many and it is notable.
fn gpu_share_of_many(jobs: &[JobRow<'_>], part: fn(&TimeSplit) -> f64) -> Option<String> {
    let gpu_seconds = |part: fn(&TimeSplit) -> f64| {
        jobs.iter().map(|job| part(&job.time_s) * f64::from(job.gpus)).sum::<f64>()
    };
    let share = share(gpu_seconds(part), gpu_seconds(TimeSplit::running));
    (jobs.len() >= MANY && share >= NOTABLE).then(|| whole_percent(share))
}

fn about_network_of_many(jobs: &[JobRow<'_>]) -> Option<String> {
    let Some(lost) = gpu_share_of_many(jobs, |time| time.contention) else {
        let stalled = gpu_share_of_many(jobs, |time| time.communication)?;
        return Some(format!("Jobs spend {stalled} of their GPU time on their own communication."));
    };
    let is_slowed = |time: TimeSplit| time.contention > 0.1 * (time.compute + time.communication);
    Some(format!(
        "Jobs lose {lost} of their GPU time to contention, which makes {} of the {} run over 10% longer.",
        jobs.iter().filter(|job| is_slowed(job.time_s)).count(),
        jobs.len()
    ))
}

fn about_losses_of_many(jobs: &[JobRow<'_>]) -> Option<String> {
    let lost = gpu_share_of_many(jobs, |time| time.lost)?;
    let stopped = jobs.iter().filter(|job| job.restarts > 0).count();
    (stopped > 0).then(|| {
        format!(
            "Failures stop {stopped} of the {} jobs, and {lost} of all GPU time is lost.",
            jobs.len()
        )
    })
}

fn about_contention(jobs: &[JobRow<'_>]) -> Option<String> {
    let (job, stretch) =
        notable(jobs, |time| share(time.contention, time.compute + time.communication))?;
    let because = job.report().delayed_by.first().map_or_else(String::new, |delay| {
        let neighbour = called(JobRow { position: delay.job, ..job });
        match delay.cause {
            DelayCause::Link | DelayCause::Slots | DelayCause::Gpu => {
                format!(": it shares {} with {neighbour}", delay.over)
            }
            DelayCause::Scheduler => format!(": {} holds it back for {neighbour}", delay.over),
        }
    });
    let how_long = if stretch < MANIFOLD {
        format!("{} longer than", whole_percent(stretch))
    } else {
        format!("{:.0} times as long as", 1.0 + stretch)
    };
    Some(format!("{} runs {how_long} it would alone{because}.", subject(job)))
}

/// Tells of failures and checkpoints, if they cost at least `rival_seconds`. The loss of a job that
/// was preempted is left to the sentence about waiting.
fn about_failures(jobs: &[JobRow<'_>], rival_seconds: f64) -> Option<String> {
    let (all, jobs) = (jobs, only(jobs, |job| job.preemptions == 0));
    let seconds: f64 = jobs.iter().map(|job| job.time_s.lost + job.after_failures_s).sum();
    if seconds < rival_seconds {
        return None;
    }
    about_losses_of_many(all).or_else(|| Some(about_loss(&jobs)? + &about_least_loss(&jobs)))
}

/// Where every one of several jobs loses time, they are usually there to be compared.
fn about_least_loss(jobs: &[JobRow<'_>]) -> String {
    match worst(jobs, |time| -share(time.lost, time.running())) {
        Some((job, negated)) if jobs.len() > 2 && -negated >= NOTABLE => {
            format!(
                " The least that any job loses is {}, by {}.",
                whole_percent(-negated),
                called(job)
            )
        }
        _ => String::new(),
    }
}

/// The account does not split lost time by cause, so a cause is named only where there is no other.
fn about_loss(jobs: &[JobRow<'_>]) -> Option<String> {
    let (job, lost) = notable(jobs, |time| share(time.lost, time.running()))?;
    let loss = format!("loses {} of its running time", whole_percent(lost));
    let stops = [(job.restarts, "failure"), (job.preemptions, "preemption")];
    let stops = stops.into_iter().filter(|(count, _)| *count > 0);
    let stops: Vec<String> = stops.map(|(count, noun)| in_words(count as usize, noun)).collect();
    if !stops.is_empty() {
        return Some(format!("{} is stopped by {}, and {loss}.", subject(job), listed(&stops)));
    }
    let servers = job.report().parameter_server;
    let new_attempts = servers.as_ref().map_or(0, |parameter_server| {
        let workers =
            parameter_server.workers.iter().map(|worker| worker.attempts.len().saturating_sub(1));
        workers.sum::<usize>() + parameter_server.server_restarts as usize
    });
    // Only a job with parameter servers goes on through an outage, and it has no checkpoints.
    let cause = match new_attempts {
        0 if servers.is_some() => "outages".to_owned(),
        0 => "checkpoints".to_owned(),
        1 => "an outage, which one new attempt ends".to_owned(),
        attempts => format!("outages, which {attempts} new attempts end"),
    };
    Some(format!("{} {loss} to {cause}.", subject(job)))
}

/// Tells of rounds and accuracy, if every job is federated and has finished.
fn about_rounds(jobs: &[JobRow<'_>]) -> Option<String> {
    if jobs.iter().any(|job| job.state != JobState::Finished) {
        return None;
    }
    let all = jobs.iter().map(|job| Some((*job, *job.details()?.federated?)));
    let all: Vec<(JobRow<'_>, FederatedReport)> = all.collect::<Option<_>>()?;
    let accuracy = |it: &FederatedReport| it.rounds.last()?.accuracy;
    let mut reached: Vec<_> =
        all.iter().filter_map(|(job, it)| Some((it.time_to_target_s?, *job, it))).collect();
    reached.sort_by(|a, b| a.0.total_cmp(&b.0));
    let Some((seconds, job, first)) = reached.first() else {
        let score = |it: &FederatedReport| accuracy(it).unwrap_or(0.0);
        let (job, it) = all.iter().rev().max_by(|a, b| score(&a.1).total_cmp(&score(&b.1)))?;
        let (rounds, each) = (in_words(it.rounds.len(), "round"), format_seconds(it.mean_round_s));
        let result = match accuracy(it) {
            Some(accuracy) => {
                format!("ends at {:.1}% accuracy, short of its target", 100.0 * accuracy)
            }
            None => format!("wastes {} of its clients' time", whole_percent(it.wasted_share)),
        };
        return Some(format!(
            "{} runs {rounds} of {each} on average, and {result}.",
            subject(*job)
        ));
    };
    let target = format!("{}% accuracy", (1e4 * first.target_accuracy).round() / 100.0);
    let rival = all.iter().find(|(_, it)| it.time_to_target_s.is_none() && it.data.is_some());
    let ending = match (rival, reached[1..].last()) {
        (Some((other, _)), _) => format!("; {} never reaches its target", called(*other)),
        (None, Some((seconds, other, _))) => {
            format!("; {} needs {}", called(*other), format_seconds(*seconds))
        }
        (None, None) => format!(
            ", and ends at {:.1}% after {}",
            100.0 * accuracy(first).unwrap_or(0.0),
            in_words(first.rounds.len(), "round")
        ),
    };
    Some(format!("{} reaches {target} in {}{ending}.", subject(*job), format_seconds(*seconds)))
}

/// Tells of the step of the largest transformer job.
fn about_steps(jobs: &[JobRow<'_>]) -> Option<String> {
    let all = jobs.iter().rev().filter_map(|job| Some((*job, job.details()?.transformer?)));
    let (job, it) = all.max_by_key(|(job, _)| job.gpus)?;
    let split = it.step_split_s;
    let parts = [
        (split.bubble, "the pipeline bubble"),
        (split.tensor, "tensor-parallel traffic"),
        (split.context, "context-parallel traffic"),
        (split.expert, "the experts' all-to-all"),
        (split.pipeline, "pipeline traffic"),
        (split.data, "data-parallel traffic"),
    ];
    let (seconds, cause) = parts.into_iter().max_by(|a, b| a.0.total_cmp(&b.0))?;
    let loss = Some(seconds / it.step_s).filter(|share| *share >= NOTABLE);
    Some(format!(
        "{} takes {} a step, at {:.0} TFLOP/s per GPU{}.",
        subject(job),
        format_seconds(it.step_s),
        job.report().tflops_per_gpu?,
        loss.map(|loss| format!("; {cause} is {} of that", whole_percent(loss)))
            .unwrap_or_default()
    ))
}

fn about_clocks(jobs: &[JobRow<'_>]) -> Option<String> {
    let blocked = jobs.iter().rev().filter_map(|job| {
        Some((*job, share(job.details()?.parameter_server?.blocked_s, job.time_s.running())))
    });
    let (job, blocked) =
        blocked.max_by(|a, b| a.1.total_cmp(&b.1)).filter(|(_, blocked)| *blocked >= NOTABLE)?;
    Some(format!(
        "{}'s workers spend {} of their time blocked on the clocks of slower ones.",
        subject(job),
        whole_percent(blocked)
    ))
}

/// The share comes from the job's account. Its other figures, where it has them, only add detail.
fn about_communication(jobs: &[JobRow<'_>]) -> Option<String> {
    let (worst, stalled) = notable(jobs, |time| share(time.communication, time.running()))?;
    let job = &worst.report();
    let whole = if job.time_s.waiting > 0.0 { "running time" } else { "time" };
    let activity = if job.sync.is_none() || job.federated.is_some() {
        "on communication".to_owned()
    } else if has_servers(job) {
        "waiting for its own gradients: it pushes them to its servers, and pulls the result".into()
    } else if job.hosts.len() > 1 {
        format!("waiting for its own gradients{}", about_exchanges(job).unwrap_or_default())
    } else {
        "on its own gradients and updates".to_owned()
    };
    Some(format!("{} spends {} of its {whole} {activity}.", subject(worst), whole_percent(stalled)))
}

fn about_exchanges(job: &JobReport) -> Option<String> {
    let training = job.training.as_ref()?;
    match training.retransmissions {
        0 if training.mean_bandwidth_bps < LEAST_PRINTED_BPS => None,
        0 => Some(format!(
            ": it sends {:.1} Gbps from each host while it exchanges them",
            training.mean_bandwidth_bps / 1e9
        )),
        1 => Some(": one packet times out and is sent again".to_owned()),
        count => Some(format!(": {count} packets time out and are sent again")),
    }
}

fn has_servers(job: &JobReport) -> bool {
    job.sync.as_deref() == Some("parameter-server")
}

fn whole_percent(share: f64) -> String {
    format!("{:.0}%", 100.0 * share)
}

/// Such as `one failure` or `2 failures`.
fn in_words(count: usize, noun: &str) -> String {
    if count == 1 { format!("one {noun}") } else { format!("{count} {noun}s") }
}

/// Traces often number their jobs, and a bare number reads badly in a sentence. It follows `noun`.
fn named(job: JobRow<'_>, noun: &str) -> String {
    let name = job.report().name;
    let is_numbered = name.starts_with(|first: char| first.is_ascii_digit());
    if is_numbered { format!("{noun} {name}") } else { name }
}

fn called(job: JobRow<'_>) -> String {
    named(job, "job")
}

fn subject(job: JobRow<'_>) -> String {
    named(job, "Job")
}
