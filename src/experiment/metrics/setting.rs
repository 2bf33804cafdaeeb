//! What a run was of, for a reader who has not seen its scenario.

use serde::{Deserialize, Serialize};

use crate::report::{JobRows, MatchReport, Report};
use crate::sim::Plan;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Setting {
    pub name: String,
    pub currency: String,
    pub hosts: usize,
    /// Each counts once, however many jobs can share it.
    pub gpus: u64,
    pub cores: u64,
    pub jobs: usize,
    /// The time since 1970 of the first submission, if its trace has dates.
    pub begins_s: Option<f64>,
    /// How the replay matches its trace, without the list of owners.
    pub recorded: Option<MatchReport>,
}

impl Setting {
    pub(super) fn of(plan: &Plan, report: &Report<JobRows<'_>>) -> Self {
        let (hosts, jobs) = (plan.cluster.hosts(), &report.jobs.figures);
        let first = jobs.iter().map(|job| job.submit_s).reduce(f64::min).unwrap_or(0.0);
        let without_owners = |it: &MatchReport| MatchReport { owners: Vec::new(), ..it.clone() };
        Self {
            name: report.name.clone(),
            currency: report.currency.clone(),
            hosts: hosts.len(),
            gpus: hosts.iter().map(|host| u64::from(host.gpus())).sum(),
            cores: plan.cluster.total_cpus().unwrap_or(0),
            jobs: jobs.len(),
            begins_s: plan.workload.epoch.map(|epoch| epoch.seconds() + first),
            recorded: report.recorded_match.as_ref().map(without_owners),
        }
    }
}
