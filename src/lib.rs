//! A simulator of shared machine-learning clusters.
//!
//! Jobs queue, are placed on hosts, and train layer by layer while their gradients compete for the
//! same links. A run is a pure function of its [`Input`], and its [`Report`] says where every
//! second of every job went.
//!
//! ```
//! let scenario = r#"
//!     [[jobs]]
//!     gpus = 64
//!     duration = "2 h"
//!
//!     [[jobs]]
//!     gpus = 1
//!     duration = "1 h"
//! "#;
//! let report = trainyard::simulate(&trainyard::Input::new(scenario))?;
//! // The first job takes the whole default cluster, so the second waits for it.
//! assert_eq!(report.jobs[1].time_s.waiting, 7200.0);
//! # Ok::<(), trainyard::Error>(())
//! ```

mod base;
mod experiment;
mod formats;
mod import;
mod network;
mod programs;
mod report;
mod runtime;
mod scenario;
mod scheduler;
mod script;
mod sim;
mod topology;
mod workload;

pub use base::error::Error;
pub use programs::parameter_server::AttemptState;
pub use report::{
    AttemptReport, ClassReport, ContendedLink, ContentionReport, Delay, DelayCause, Estimator,
    FailureReport, FederatedReport, HostShare, IterationPoint, IterationTimes, JobReport, JobState,
    JobTraffic, LinkReport, MatchReport, MemorySplit, Neighbour, OrganisationReport, OwnerMatch,
    ParameterServerReport, QueuePeaks, Report, Responsible, RoundReport, ServerOutage, StepSplit,
    StepTraffic, StintReport, Summary, Tensor, TimeSplit, TrainingMetrics, TransformerReport,
    WorkerReport,
};
pub use scenario::{Input, Trace};
pub use scheduler::{Printed, WaitReason};
pub use sim::{Simulation, simulate};

/// Your own order, placement, preemption or policy for traffic. The built-in ones implement the same
/// [`Policy`](policy::Policy).
///
/// ```
/// use trainyard::policy::{Abilities, Answer, Cluster, Job, Policies, Policy, SortKey};
/// use trainyard::{Input, Simulation};
///
/// struct SmallestFirst;
///
/// impl Policy for SmallestFirst {
///     fn abilities(&self) -> Abilities {
///         Abilities::NONE.ordering_once()
///     }
///
///     fn order(&mut self, job: Job<'_>, _: Cluster<'_>) -> Answer<SortKey> {
///         Ok(f64::from(job.size()).into())
///     }
/// }
///
/// let input = Input::new(r#"jobs = [{ gpus = 64, duration = "2 h" }, { gpus = 1, duration = "1 h" }]"#);
/// let policies = Policies::new().using("smallest-first", SmallestFirst);
/// let report = Simulation::with_policies(&input, &policies)?.finish()?;
/// assert_eq!(report.jobs[0].time_s.waiting, 3600.0);
/// # Ok::<(), trainyard::Error>(())
/// ```
pub mod policy {
    pub use crate::base::ids::{HostId, JobId};
    pub use crate::base::steering::Steering;
    pub use crate::scheduler::{
        Abilities, Actions, Answer, Cluster, Host, JobView as Job, Link, Offer, Owner, Policies,
        Policy, PolicyError, SortKey, Tenancy,
    };
}

/// The quota scheduler by itself, on the messages of `protos/schedulers.proto`.
pub mod schedulers {
    pub use crate::base::proto::schedulers::{
        Decision, Organization, Quotum, ResourceVolume, quotum,
    };
    pub use crate::scheduler::Dispatcher;
}

/// The federated scheduler service by itself, on the messages of `protos/scheduler.proto`.
pub mod federated {
    pub use crate::base::proto::scheduler::*;
    pub use crate::programs::federated::SchedulerServer;
}

/// What Trainyard's own page and command line need besides. It can change in any release.
#[doc(hidden)]
pub mod unstable {
    pub use crate::base::error::without_line;
    pub use crate::base::limits::{ENVELOPE_BYTES, PRICE as HIGHEST_PRICE};
    pub use crate::base::proto::view_state::Selection;
    pub use crate::base::proto::{ViewState, workers};
    use crate::base::registry::menu;
    pub use crate::base::registry::{Choice, Menu};
    pub use crate::base::text::decode;
    pub use crate::base::units::format_seconds;
    pub use crate::base::warning::{Consequence, Remedy, Warning};
    pub use crate::base::words;
    pub use crate::experiment::calibration::*;
    pub use crate::experiment::compare::*;
    pub use crate::experiment::metrics::*;
    pub use crate::experiment::overrides::{
        Axis, change, host_count, with_later_seed, with_settings,
    };
    pub use crate::experiment::search::*;
    pub use crate::experiment::snapshot::{look_closer, snapshot};
    pub use crate::experiment::sweep::*;
    pub use crate::formats::brief::Brief;
    pub use crate::formats::export::*;
    pub use crate::formats::share::{
        Anonymous, ENGINE_VERSION, LONGEST_FRAGMENT, Shared, file_digest, fragment_of,
    };
    pub use crate::import::{Imported, configuration_kind, import};
    pub use crate::report::recording::*;
    pub use crate::report::{JobRows, WorkerState, each_stint, largest, worker_state};
    pub use crate::runtime::{Activity, Ending, Span, Track};
    pub use crate::scenario::{
        Draft, SCRIPT_KEY, STARTERS, Stack, edit_script, from_version_1, is_model_config,
        is_private, is_scenario, locate, migrate, model_configs, use_model_config, use_script,
    };
    pub use crate::scheduler::guest;
    pub use crate::scheduler::{PLACEMENT_VARIABLES, QUEUE_VARIABLES};
    pub use crate::sim::{
        Forecast, Gathered, Labour, MENUS, clock_seconds, forecast, gather, layout, recording,
        watch,
    };
    use crate::workload;
    pub use crate::workload::table::{DELIMITERS, HEADER_LINES};
    pub use crate::workload::transformer::is_transformer;
    pub use crate::workload::{Inspection, LargestJob, Totals, inspect};

    /// The JSON Schema of scenarios.
    pub const SCHEMA: &str = include_str!("scenario/schema.json");

    /// What [`Draft::use_hardware`] takes.
    pub const HARDWARE: Menu = menu!(crate::scenario::hardware::HARDWARE);

    /// A time with its unit, such as `36 h`, in seconds.
    pub fn parse_seconds(text: &str) -> Result<f64, String> {
        crate::base::units::Time::parse_or_in(text, "s").map(crate::base::units::Time::seconds)
    }

    /// The file that a scenario's federated jobs learn from, if they name one.
    pub fn data_file(draft: &Draft) -> Option<String> {
        let mut names = (0..draft.count("jobs"))
            .filter_map(|job| draft.get(&format!("jobs.{job}.federated.data")));
        names.find(|name| crate::scenario::Federated::is_file(name))
    }

    /// Whether, under this scenario's policy, a job that does not fit holds back all behind it.
    pub fn lacks_backfill(draft: &Draft) -> bool {
        let policy = crate::scenario::Policy {
            queue: draft.effective("policy.queue").unwrap_or_default(),
            backfill: draft.get("policy.backfill"),
            ..Default::default()
        };
        crate::scheduler::backfill_rule(&policy).is_ok_and(|rule| rule.is_blocking())
    }

    /// The names of the built-in models.
    pub fn model_names() -> Vec<String> {
        workload::Catalogue::built_in().names().map(str::to_owned).collect()
    }
}
