//! A finished run, cut down to what comparisons and sweeps need.

mod bound;
mod caveats;
mod difference;
mod figure;
mod setting;
mod trim;
mod unit;
mod work;

use serde::{Deserialize, Serialize};

pub use difference::{Difference, Verdict};
pub use figure::Figure;
pub use setting::Setting;
pub use trim::Trim;
pub use unit::Unit;
pub use work::Work;

use crate::base::error::{Error, without_line};
use crate::report::{JobReport, JobState, OrganisationReport, Summary};
use crate::sim::Gathered;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Measurement {
    /// Why the run cannot be made. It then has no figures.
    pub refusal: Option<String>,
    pub setting: Setting,
    pub work: Work,
    pub seed: u64,
    pub fidelity: String,
    /// The value of each [`Figure`], or `None` where the run has none, as for a mean of no jobs.
    pub figures: Vec<Option<f64>>,
    pub organisations: Vec<OrganisationWaits>,
    /// The cluster's GPUs, or its cores if it has none, times the makespan.
    pub capacity_hours: f64,
    /// The share by which the fidelity may have put running times off.
    pub error: f64,
    /// Whether the queue policy knew how long jobs would truly run.
    pub knows_durations: bool,
    pub assumptions: Vec<String>,
    pub warnings: Vec<String>,
}

/// Each is `None` if none of its jobs finished.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OrganisationWaits {
    pub name: String,
    pub mean_s: Option<f64>,
    pub median_s: Option<f64>,
    pub p95_s: Option<f64>,
    /// The price of what its jobs held, if there are prices.
    pub cost: Option<f64>,
    pub is_top_level: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct JobResult {
    pub name: String,
    pub wait_s: f64,
    /// The job's completion time, if it finished.
    pub jct_s: Option<f64>,
}

impl From<&JobReport> for JobResult {
    fn from(job: &JobReport) -> Self {
        let jct_s = (job.state == JobState::Finished).then(|| job.time_s.total());
        Self { name: job.name.clone(), wait_s: job.time_s.waiting, jct_s }
    }
}

impl Measurement {
    pub(crate) fn refused(seed: u64, error: &Error) -> Self {
        Self { seed, refusal: Some(without_line(error)), ..Self::default() }
    }

    pub fn get(&self, figure: Figure) -> Option<f64> {
        *self.figures.get(figure as usize)?
    }
}

/// What comparisons, sweeps and searches keep of a run.
pub fn measure(run: &Gathered<'_>, trim: Trim) -> Measurement {
    let (plan, report) = (run.plan, &run.report);
    let (cluster, makespan_s) = (&plan.cluster, report.summary.makespan_s);
    let (jobs, is_trimmed) = trim.apply(&report.jobs.figures);
    let summary = Summary::new(&jobs, makespan_s, cluster, None);
    // No figure reads who delayed a job, which is most of its report.
    let slim = |(position, job)| (position, JobReport { delayed_by: Vec::new(), ..job });
    let detailed = report.jobs.training().filter(|(_, job)| has_details(job));
    let detailed: Vec<(usize, JobReport)> = detailed.map(slim).collect();
    let finished = || {
        let kept = detailed.iter().filter(|(at, _)| jobs[*at].state == JobState::Finished);
        kept.map(|(_, job)| job)
    };
    let mean = |of: fn(&JobReport) -> Option<f64>| {
        let values = finished().filter_map(of);
        let (sum, count) = values.fold((0.0, 0.0), |(sum, count), one| (sum + one, count + 1.0));
        (count > 0.0).then(|| sum / count)
    };
    let (gpus, cores) = (cluster.total_gpus(), cluster.total_cpus().unwrap_or(0));
    let usage = |whole_run: Option<f64>, capacity: u64, size| match is_trimmed {
        _ if capacity == 0 => None,
        false => whole_run,
        true => Some(trim::mean_held(&report.jobs, &jobs, size)? / capacity as f64),
    };
    let if_finished = |value| (summary.finished > 0).then_some(value);
    let has_held_gpus = jobs.iter().any(|job| job.gpus > 0 && job.time_s.running() > 0.0);
    let if_held = |value| has_held_gpus.then_some(value);
    let figures = Figure::ALL.map(|figure| match figure {
        Figure::MeanJct => if_finished(summary.mean_jct_s),
        Figure::P95Jct => if_finished(summary.p95_jct_s),
        Figure::MeanWait => if_finished(summary.mean_wait_s),
        Figure::P95Wait => if_finished(summary.p95_wait_s),
        Figure::Makespan => Some(makespan_s),
        Figure::MeanStep => mean(step),
        Figure::GpuUse => usage(Some(summary.gpu_use), gpus, |job| job.gpus),
        Figure::GpuCompute => {
            let computing = crate::base::units::share(summary.gpu_compute, summary.gpu_use);
            usage(Some(summary.gpu_use), gpus, |job| job.gpus).map(|held| held * computing)
        }
        Figure::Tokens => mean(|job| Some(job.transformer.as_ref()?.tokens_per_s)),
        Figure::CpuUse => usage(summary.cpu_use, cores, |job| job.cpus),
        Figure::Communication => if_held(summary.communication_share),
        Figure::Contention => if_held(summary.contention_share),
        Figure::Lost => if_held(summary.lost_share),
        Figure::Goodput => if_held(summary.goodput),
        Figure::Preemptions => {
            Some(jobs.iter().fold(0.0, |sum, job| sum + f64::from(job.preemptions)))
        }
        Figure::Finished => Some(summary.finished as f64),
        Figure::Rejected => Some(summary.rejected as f64),
        Figure::Failed => Some(summary.failed as f64),
        Figure::MeanRound => mean(|job| Some(job.federated.as_ref()?.mean_round_s)),
        Figure::Accuracy => mean(|job| job.accuracy),
        // A mean over only those that arrive would flatter a run in which the slowest never do.
        Figure::TimeToTarget if finished().any(misses_target) => None,
        Figure::TimeToTarget => mean(|job| job.federated.as_ref()?.time_to_target_s),
        Figure::Wasted => mean(|job| Some(job.federated.as_ref()?.wasted_share)),
        Figure::Useful => if_held(summary.useful_share),
        Figure::WorstFairness => if_finished(summary.worst_fairness),
        Figure::Unfair => if_finished(summary.unfair_share),
        Figure::P50Iteration => report.summary.p50_iteration_s,
        Figure::P99Iteration => report.summary.p99_iteration_s,
        Figure::Cost => report.summary.cost,
        Figure::Energy => Some(report.summary.energy_mwh),
        Figure::Mfu => mean(|job| Some(job.transformer.as_ref()?.model_flops_utilisation)),
        Figure::Memory => finished()
            .filter_map(|job| Some(job.transformer.as_ref()?.memory_bytes))
            .reduce(f64::max),
        Figure::StepBound => {
            let stepping = || finished().filter(|job| step(job).is_some());
            let total: Option<f64> = stepping().map(|job| bound::least_step(plan, job)).sum();
            stepping().next().and(total).map(|total| total / stepping().count() as f64)
        }
    });
    let organisations = OrganisationReport::all(&plan.organisations, &jobs, plan.tariff.has_prices)
        .into_iter()
        .map(|it| {
            let [mean_s, median_s, p95_s] = [it.mean_wait_s, it.median_wait_s, it.p95_wait_s]
                .map(|wait| (it.finished > 0).then_some(wait));
            let (cost, is_top_level) = (it.cost, it.parent.is_none());
            OrganisationWaits { name: it.name, mean_s, median_s, p95_s, cost, is_top_level }
        });
    let error = caveats::fidelity_error(run, &detailed);
    let setting = Setting::of(plan, report);
    let listed = plan.scenario.jobs.iter();
    let is_timed: Vec<bool> =
        listed.map(|job| job.iterations.is_none() && job.tokens.is_none()).collect();
    Measurement {
        refusal: None,
        work: Work { jobs: summary.finished, ..Work::trained(&detailed, &is_timed) },
        seed: report.seed,
        fidelity: report.fidelity.clone(),
        figures: figures.into(),
        organisations: organisations.collect(),
        capacity_hours: if gpus > 0 { setting.gpus } else { cores } as f64 * makespan_s / 3_600.0,
        error,
        knows_durations: caveats::foreknowledge(plan, run.foresight).is_some(),
        assumptions: caveats::assumptions(run, &detailed, error),
        warnings: report.warnings.clone(),
        setting,
    }
}

/// Whether it has anything that a figure reads, beyond what every job has.
fn has_details(job: &JobReport) -> bool {
    step(job).is_some()
        || job.federated.is_some()
        || job.accuracy.is_some()
        || job.uncertainty_s > 0.0
}

fn misses_target(job: &JobReport) -> bool {
    job.federated.as_ref().is_some_and(|it| it.data.is_some() && it.time_to_target_s.is_none())
}

/// A job's mean step, in seconds.
fn step(job: &JobReport) -> Option<f64> {
    let training = job.training.as_ref().filter(|training| training.iterations > 0);
    let of_layers = training.map(|it| it.host_completion_s / it.iterations as f64);
    let of_the_rest =
        || if job.federated.is_some() { None } else { Some(job.iterations.as_ref()?.mean_s) };
    of_layers.or_else(|| Some(job.transformer.as_ref()?.step_s)).or_else(of_the_rest)
}

/// Each job's result, in the report's order.
pub fn job_results(run: &Gathered<'_>) -> Vec<JobResult> {
    run.report.jobs.iter().map(|job| JobResult::from(&job)).collect()
}

/// The first of each, in order.
pub(crate) fn distinct<T: PartialEq>(all: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut found = Vec::new();
    for one in all {
        if !found.contains(&one) {
            found.push(one);
        }
    }
    found
}

/// The caveat for runs that finish different numbers of jobs.
pub(crate) const OTHER_JOBS: &str = "Some runs finish more jobs than others. Means and percentiles are over finished jobs, so they are not of the same jobs.";

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_figure_is_at_its_own_position() {
        assert!((0..).zip(Figure::ALL).all(|(position, figure)| figure as usize == position));
    }
}
