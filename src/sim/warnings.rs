//! The warnings that only a run's results can give.

use super::faults::Faults;
use super::plan::Plan;
use crate::base::ids::JobId;
use crate::base::limits;
use crate::base::units::share;
use crate::base::warning::{Consequence, Remedy, Warning};
use crate::report::{Estimator, JobReport, JobRows, JobState, MatchReport};
use crate::scenario::Policy;
use crate::scheduler::Journal;

/// The uncertainty, as a share of a job's running time, that is worth a warning.
const UNCERTAIN: f64 = 0.05;

/// Why a run has ended with jobs left.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum EarlyEnd {
    OutOfTime,
    /// Nothing runs, and nothing to come can start the jobs that wait.
    Stalled,
}

/// What the jobs' reports have that is worth a warning.
#[derive(Default)]
pub(super) struct Notable {
    /// The first job whose tensor groups span hosts.
    pub split_tensors: Option<JobId>,
    /// How many jobs' times are uncertain, and the largest share by which one is.
    doubts: (usize, f64),
    has_fluid_rates: bool,
}

impl Notable {
    pub fn add(&mut self, job: &JobReport) {
        let doubt = share(job.uncertainty_s, job.time_s.running());
        if doubt > UNCERTAIN {
            self.doubts = (self.doubts.0 + 1, self.doubts.1.max(doubt));
        }
        self.has_fluid_rates |= job.skipped_s.contains_key(&Estimator::Fluid);
    }
}

/// Those of the input, and then those of the run.
pub(super) fn of_run(
    plan: &Plan,
    jobs: &JobRows<'_>,
    notable: &Notable,
    faults: &Faults,
    early_end: Option<EarlyEnd>,
) -> Vec<Warning> {
    let mut warnings = plan.workload.warnings.clone();
    if let Some(job) = notable.split_tensors {
        let text = format!(
            "A tensor group of `{}` spans hosts. Its traffic goes over the network, which is far slower than NVLink. `consolidated` placement avoids this.",
            plan.job(job).name
        );
        let remedy = Remedy::set("Use consolidated", "policy.placement", "consolidated");
        warnings.push(Warning::new(Consequence::Assumed, text, remedy));
    }
    warnings.extend(unfinished(plan, jobs));
    if early_end == Some(EarlyEnd::OutOfTime)
        && let Some(job) = jobs.figures.iter().position(|job| job.state == JobState::Running)
    {
        let text = format!(
            "The clock stops after 10,000 years, with the job `{}` still running.",
            plan.jobs[job].name
        );
        warnings.push(Warning::new(Consequence::Unfinished, text, Remedy::Job(job)));
    }
    if faults.are_exhausted() {
        let text = format!("No more failures are drawn after the first {}.", limits::FAILURES);
        warnings.push(Warning::new(Consequence::Omitted, text, Remedy::review("failures")));
    }
    warnings.extend(of_skipping(plan, notable));
    warnings
}

/// A policy's mistake, and what it printed that is not in the report.
pub(super) fn of_policies(journal: &Journal) -> impl Iterator<Item = Warning> {
    let fault = journal.fault.get().map(|error| {
        let text = format!("The run ended early, because {}", error.message);
        Warning::new(Consequence::Unfinished, text, Remedy::manual("policies.md#mistakes"))
    });
    let (kept, omitted) = (limits::PRINTED_DECISIONS, journal.omitted.get());
    let omitted = (omitted > 0).then(|| {
        let text = format!(
            "What the policy printed is kept for {kept} decisions, and left out for {omitted} more."
        );
        Warning::new(Consequence::Omitted, text, Remedy::manual("policies.md#printing"))
    });
    fault.into_iter().chain(omitted)
}

/// One for each way in which a job can fail to finish.
fn unfinished(plan: &Plan, jobs: &JobRows<'_>) -> Vec<Warning> {
    let mut warnings = Vec::new();
    for (state, fate) in [
        (JobState::Rejected, "is rejected"),
        (JobState::Failed, "is given up"),
        (JobState::Waiting, "is left waiting"),
    ] {
        let mut alike = jobs.with_reasons(state);
        let Some(position) = alike.next() else { continue };
        let reason = jobs.get(position).reason.unwrap_or_default();
        let others = match alike.count() {
            0 => String::new(),
            1 => " So is one more.".to_owned(),
            more => format!(" So are {more} more."),
        };
        let text = format!("The job `{}` {fate}: {reason}.{others}", plan.jobs[position].name);
        let is_from_trace =
            plan.scenario.workload.trace.is_some() && position >= plan.scenario.jobs.len();
        let remedy = match state {
            JobState::Rejected if is_from_trace => Remedy::FitCluster,
            _ => Remedy::Job(position),
        };
        warnings.push(Warning::new(Consequence::Unfinished, text, remedy));
    }
    warnings
}

/// What `fast` fidelity cannot tell.
fn of_skipping(plan: &Plan, notable: &Notable) -> impl Iterator<Item = Warning> {
    let (count, worst) = notable.doubts;
    let uncertain = (count > 0).then(|| {
        format!(
            "Skipping ahead leaves the times of {count} of the jobs uncertain by up to {:.0}%. `flow` fidelity has no such error.",
            100.0 * worst
        )
    });
    let is_ranked_as_fluid = plan.settings.collective.is_ranked() && notable.has_fluid_rates;
    let ranked = is_ranked_as_fluid.then(|| {
        "Under Sincronia, which of several alike jobs wins depends on their exact phases. At `fast` fidelity, trust the means more than any one job.".to_owned()
    });
    [uncertain, ranked].into_iter().flatten().map(|text| {
        let remedy = Remedy::set("Use flow", "network.fidelity", "flow");
        Warning::new(Consequence::Assumed, text, remedy)
    })
}

pub(crate) const UNLIKE_RECORDED: &str = "The trace's jobs really waited much longer or shorter than they do here. Unless you have changed the cluster or the policy on purpose, check them before relying on a comparison.";

/// A replay whose waits are far from the trace's own is probably of the wrong cluster or policy.
pub(super) fn unlike_recorded(plan: &Plan, found: &MatchReport) -> Option<Warning> {
    let (text, remedy) = match &*plan.scenario.policy.queue {
        Policy::RECORDED if found.first_difference.is_some() => (
            "The cluster lacks room for some jobs when the trace has them start, so they start later.",
            Remedy::FitCluster,
        ),
        _ if found.is_close => return None,
        _ => (UNLIKE_RECORDED, Remedy::manual("slurm.md#when-the-match-is-bad")),
    };
    Some(Warning::new(Consequence::Unreal, text, remedy))
}
