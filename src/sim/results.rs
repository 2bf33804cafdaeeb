//! Gathers a run's report.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use super::baseline::Baselines;
use super::faults::Faults;
use super::fidelity::Fidelity;
use super::job_report::job_report;
use super::lifecycle::Lifecycle;
use super::plan::Plan;
use super::progress::{Outcome, Tally};
use super::warnings::{self, EarlyEnd, Notable};
use crate::base::ids::{JobId, LinkId, NodeId};
use crate::base::units::{Time, share};
use crate::base::warning::{Warning, rank};
use crate::network::Network;
use crate::programs::transformer::Pipeline;
use crate::programs::{Blueprint, JobKind};
use crate::report::{
    DELAYS_LISTED, Delays, Figures, JobReport, JobRows, JobState, JobTraffic, LinkReport, Matcher,
    OrganisationReport, PackedJob, Reasons, Report, Summary, add_fairness, charge, finding,
    largest,
};
use crate::runtime::{IterationLog, Seats};
use crate::scheduler::{Scheduler, WaitReason};
use crate::topology::{Charge, Topology, Tree};
use crate::workload::transformer::Traffic;

const SENDERS_NAMED: usize = 8;
const DEAD: &str = "hosts or switches that it needs are dead for good";

/// The report so far, and its warnings with their remedies.
pub(super) fn report<'a>(
    plan: &Plan,
    run: &'a mut Lifecycle,
    faults: &Faults,
    early_end: Option<EarlyEnd>,
) -> (Report<JobRows<'a>>, Vec<Warning>) {
    let (now, makespan) = (run.now(), makespan(run));
    let Lifecycle { arrivals, scheduler, running, outcomes, .. } = run;
    scheduler.book_waits(now);
    let mut so_far = BTreeMap::new();
    for id in running.ids().collect::<Vec<_>>() {
        let mut outcome = outcomes[id.index()].clone();
        running.book_so_far(plan, id, outcome.progress_mut());
        so_far.insert(id, outcome);
    }
    let mut totals = Totals::new(plan, makespan);
    let mut jobs = JobRows {
        figures: Vec::with_capacity(outcomes.len()),
        packed: Vec::with_capacity(outcomes.len()),
        has_prices: plan.tariff.has_prices,
    };
    for (id, outcome) in plan.job_ids().zip(&*outcomes) {
        let (mut job, packed) = if let Outcome::Ended(packed) = outcome {
            (packed.unpack(), Some(Cow::Borrowed(packed)))
        } else {
            let (outcome, submit) =
                (so_far.get(&id).unwrap_or(outcome), arrivals.time_of(plan, id));
            let mut job = job_report(plan, id, submit, outcome, scheduler.waits(id));
            let pipeline = add_steps(&mut job, plan, id, outcome, running.trainer.baselines());
            if pipeline.is_some_and(|it| it.wiring.splits_tensors) {
                totals.notable.split_tensors.get_or_insert(id);
            }
            if early_end == Some(EarlyEnd::Stalled) {
                explain_stall(&mut job, plan, id, scheduler);
            }
            if let Some(progress) = outcome.progress() {
                totals.add_traffic(id, &progress.tally);
            }
            (job, None)
        };
        charge(&mut job, &plan.tariff, &plan.cluster, now.seconds(), &mut totals.charge);
        totals.add(id, &job);
        jobs.figures.push(Figures::from(&job));
        if plan.fidelity == Fidelity::Fast {
            job.delayed_by.truncate(DELAYS_LISTED);
        }
        jobs.packed.push(packed.unwrap_or_else(|| Cow::Owned(PackedJob::new(&job))));
    }
    add_fairness(&mut jobs.figures, &plan.cluster);
    let network = running.trainer.executor_mut().network();
    let links = links(&plan.cluster, network, makespan, totals.senders);
    let packets = network.queue_peaks().map(|peaks| (totals.packets, peaks));
    let summary = Summary {
        cost: plan.tariff.has_prices.then_some(totals.charge.money),
        energy_mwh: totals.charge.mwh,
        ..Summary::new(&jobs.figures, makespan.seconds(), &plan.cluster, packets)
            .with_iterations(&totals.iterations)
    };
    let mut warnings = warnings::of_run(plan, &jobs, &totals.notable, faults, early_end);
    let recorded_match = totals.matcher.report();
    warnings.extend(recorded_match.as_ref().and_then(|it| warnings::unlike_recorded(plan, it)));
    let journal = scheduler.journal();
    warnings.extend(warnings::of_policies(journal));
    let report = Report {
        name: plan.scenario.name.clone(),
        seed: plan.scenario.seed,
        fidelity: plan.fidelity.name().to_owned(),
        currency: plan.scenario.cost.currency.clone(),
        finding: finding(&jobs, &totals.reasons, !links.is_empty(), recorded_match.as_ref()),
        recorded_match,
        summary,
        organisations: OrganisationReport::all(&plan.organisations, &jobs.figures, jobs.has_prices),
        links,
        contention: totals.delays.report(),
        failures: faults.history.clone(),
        printed: journal.printed.borrow().clone(),
        model_aliases: plan.workload.aliases.clone(),
        warnings: rank(&mut warnings),
        jobs,
    };
    (report, warnings)
}

/// Sums over the jobs, which need more of each than its [`Figures`].
#[derive(Default)]
struct Totals {
    charge: Charge,
    reasons: Reasons,
    delays: Delays,
    matcher: Matcher,
    notable: Notable,
    iterations: IterationLog,
    packets: u64,
    senders: BTreeMap<LinkId, Vec<(usize, f64)>>,
}

impl Totals {
    /// The cluster's hardware is paid for over the whole makespan, busy or not.
    fn new(plan: &Plan, makespan: Time) -> Self {
        Self { charge: plan.tariff.standing * (makespan.seconds() / 3_600.0), ..Self::default() }
    }

    fn add(&mut self, id: JobId, job: &JobReport) {
        for (reason, seconds) in &job.waiting_s {
            *self.reasons.entry(*reason).or_default() += seconds;
        }
        self.delays.add(job);
        self.matcher.add(id.index(), job);
        self.notable.add(job);
    }

    fn add_traffic(&mut self, id: JobId, tally: &Tally) {
        self.iterations.merge_spread(&tally.iterations);
        self.packets += tally.packets;
        for (link, bytes) in &tally.carried {
            self.senders.entry(*link).or_default().push((id.index(), *bytes));
        }
    }
}

/// Says why a job will never run, in a run that has come to a standstill.
fn explain_stall(job: &mut JobReport, plan: &Plan, id: JobId, scheduler: &Scheduler) {
    job.reason = Some(match job.state {
        JobState::Future => "it follows a job or a task that never ended".to_owned(),
        JobState::Waiting => match (scheduler.waits(id).1.hold, scheduler.stranded_by(id)) {
            (Some(hold), None) => {
                format!("too little is left of {}", plan.organisations.words(hold))
            }
            (_, Some(WaitReason::Reservation)) => {
                "hosts that it needs are reserved or drained for good".to_owned()
            }
            (_, Some(WaitReason::Failure)) => DEAD.to_owned(),
            _ if scheduler.is_watched() => "the policy never started it".to_owned(),
            _ => DEAD.to_owned(),
        },
        _ => return,
    });
    job.state = JobState::Waiting;
}

/// It runs up to now while a job that has started has not ended.
fn makespan(run: &Lifecycle) -> Time {
    let mut started = run.outcomes.iter().filter_map(Outcome::progress);
    let end = if started.any(|job| job.fate.is_none()) { run.now() } else { run.extent.end };
    end.since(run.extent.start)
}

fn links(
    cluster: &Topology,
    network: &dyn Network,
    makespan: Time,
    mut senders: BTreeMap<LinkId, Vec<(usize, f64)>>,
) -> Vec<LinkReport> {
    let has_packets = network.queue_peaks().is_some();
    let cables = (0..cluster.node_count() - 1).map(NodeId::new).filter_map(|node| {
        let [up, down] =
            [LinkId::up(node), LinkId::down(node)].map(|link| (network.busy_picos(link), link));
        let (busy_picos, busier) = if down.0 > up.0 { down } else { up };
        let bytes = busy_picos * cluster.cable(LinkId::up(node)).bandwidth.bytes_per_pico();
        let senders = senders.remove(&busier).unwrap_or_default();
        // Ports do not count packets by job, and some of those that hosts were given are lost or
        // never sent. So a link's packets are divided in proportion to its jobs' own counts.
        let scale =
            if has_packets { share(bytes, senders.iter().map(|it| it.1).sum()) } else { 1.0 };
        let by_job = largest(senders, SENDERS_NAMED).map(|(job, sent)| (job, sent * scale));
        (busy_picos > 0.0).then(|| LinkReport {
            name: cluster.uplink_name(node),
            node: node.0,
            bytes: bytes.round(),
            utilisation: share(busy_picos, makespan.picos_f64()),
            by_job: by_job.map(|(job, bytes)| JobTraffic { job, bytes: bytes.round() }).collect(),
        })
    });
    cables.collect()
}

/// Adds the figures of a transformer that has done a step, and returns it as it was in its last place.
fn add_steps(
    report: &mut JobReport,
    plan: &Plan,
    id: JobId,
    outcome: &Outcome,
    baselines: &mut Baselines,
) -> Option<Pipeline> {
    let progress = outcome.progress()?;
    if plan.kind(id) != JobKind::Transformer || progress.iterations.start == 0 {
        return None;
    }
    let seats: Arc<Seats> = progress.stint().allocation[..].into();
    let tree = Tree::new(&plan.cluster, progress.stint().hosts());
    let pipeline = Pipeline::new(&plan.site(id, &seats, &tree));
    let alone = Traffic::ALL.map(|traffic| {
        let blueprint: Arc<dyn Blueprint> = Arc::new(pipeline.up_to(traffic));
        baselines.pace(plan, &blueprint).map_or(Time::ZERO, |pace| pace.period())
    });
    let measured = plan.listed(id).and_then(|job| job.measured_step);
    report.add_steps(&pipeline.wiring, progress.iterations.start, alone, measured);
    Some(pipeline)
}
