//! What happened: an account of every job, a summary, and recordings for the page.

mod bill;
mod contention;
mod fairness;
mod federated;
mod finding;
mod iterations;
mod job;
mod metrics;
mod organisation;
mod parameter_server;
mod recorded;
pub(crate) mod recording;
mod rows;
mod summary;
mod transformer;
#[cfg(test)]
mod typescript;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

pub(crate) use bill::charge;
pub use contention::largest;
pub use contention::{ContendedLink, ContentionReport, Neighbour};
pub(crate) use contention::{DELAYS_LISTED, Delays};
pub(crate) use fairness::add_fairness;
pub use federated::{ClassReport, FederatedReport, RoundReport, Tensor};
pub(crate) use finding::{Reasons, finding};
pub use iterations::{IterationPoint, IterationTimes};
pub use job::{
    Delay, DelayCause, Estimator, HostShare, JobReport, JobState, Responsible, StintReport,
    TimeSplit, each_stint,
};
pub use metrics::TrainingMetrics;
pub use organisation::OrganisationReport;
pub use parameter_server::{
    AttemptReport, ParameterServerReport, ServerOutage, WorkerReport, WorkerState, worker_state,
};
pub(crate) use recorded::Matcher;
pub use recorded::{MatchReport, OwnerMatch};
pub use rows::JobRows;
pub(crate) use rows::{Figures, PackedJob};
pub use summary::{QueuePeaks, Summary};
pub use transformer::{MemorySplit, StepSplit, StepTraffic, TransformerReport};

use crate::base::units::share;
use crate::scheduler::Printed;

/// The result of a run. `docs/report.md` describes its JSON form.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(concrete(Jobs = Vec<JobReport>)))]
#[non_exhaustive]
pub struct Report<Jobs = Vec<JobReport>> {
    /// The scenario's name.
    pub name: String,
    /// The scenario's seed.
    #[cfg_attr(test, ts(type = "number | bigint"))]
    pub seed: u64,
    /// The fidelity that was used: `packet`, `flow`, `fast` or `off`.
    pub fidelity: String,
    /// That of every amount of money.
    pub currency: String,
    /// The main result, in a sentence. Its wording may change between releases.
    pub finding: String,
    /// Figures for the whole run.
    pub summary: Summary,
    /// How well the waits match those that the trace recorded, if it has any.
    pub recorded_match: Option<MatchReport>,
    /// The scenario's listed jobs, then its trace's, then its generator's.
    pub jobs: Jobs,
    /// Every organisation that is listed or has a job, each before its children.
    pub organisations: Vec<OrganisationReport>,
    /// Every cable that carried traffic.
    pub links: Vec<LinkReport>,
    /// Who slowed whom.
    pub contention: ContentionReport,
    /// What broke before the run ended, in order.
    pub failures: Vec<FailureReport>,
    /// What your own policy printed, decision by decision.
    pub printed: Vec<Printed>,
    /// The trace's model names that stood for other models.
    pub model_aliases: BTreeMap<String, String>,
    /// What was skipped, assumed or left unfinished, the gravest first.
    pub warnings: Vec<String>,
}

impl<Jobs> Report<Jobs> {
    /// The same report, with its jobs in another form.
    #[doc(hidden)]
    pub fn map_jobs<Other>(self, change: impl FnOnce(Jobs) -> Other) -> Report<Other> {
        Report {
            jobs: change(self.jobs),
            name: self.name,
            seed: self.seed,
            fidelity: self.fidelity,
            currency: self.currency,
            finding: self.finding,
            summary: self.summary,
            recorded_match: self.recorded_match,
            organisations: self.organisations,
            links: self.links,
            contention: self.contention,
            failures: self.failures,
            printed: self.printed,
            model_aliases: self.model_aliases,
            warnings: self.warnings,
        }
    }
}

/// The traffic on one cable, in its busier direction.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[non_exhaustive]
pub struct LinkReport {
    /// Such as `rack 0's uplink`.
    pub name: String,
    /// The host or switch at its lower end. Hosts come first, then each level of switches.
    pub node: u32,
    /// What it carried, with headers.
    pub bytes: f64,
    /// The share of its capacity that it used over the makespan.
    pub utilisation: f64,
    /// The eight jobs that sent most on it, in that direction.
    pub by_job: Vec<JobTraffic>,
}

/// One job's part of a cable's traffic.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[non_exhaustive]
pub struct JobTraffic {
    /// Its position in the report's jobs.
    pub job: usize,
    /// With headers.
    pub bytes: f64,
}

/// One thing that broke.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[non_exhaustive]
pub struct FailureReport {
    /// As in the scenario, such as `dead-host`.
    pub kind: String,
    /// The host or switch, or the one at the lower end of the cable.
    pub node: u32,
    /// The same in words, such as `rack 0's uplink`.
    pub name: String,
    /// The one GPU that was slow, unless all the host's were.
    pub gpu: Option<u32>,
    /// The share of its speed that was left, which is zero if it was dead.
    pub speed: f64,
    /// When it broke.
    pub from_s: f64,
    /// When it is repaired, if it ever is.
    pub until_s: Option<f64>,
}
