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

mod clock;
mod closer;
mod cluster;
mod compare;
mod error;
mod export;
mod ids;
mod lean;
mod limits;
mod link;
mod measure;
mod network;
mod proto;
mod random;
mod registry;
mod report;
mod scenario;
mod schedule;
mod sim;
mod sort;
mod sweep;
mod training;
mod units;
mod vary;
mod workload;

pub use error::Error;
pub use report::{
    AttemptReport, ClassReport, ContendedLink, ContentionReport, Delay, DelayCause, FailureReport,
    FederatedReport, HostShare, JobReport, JobState, JobTraffic, LinkReport, Neighbour,
    OrganisationReport, ParameterServerReport, QueuePeaks, Report, Responsible, RoundReport,
    StepSplit, StepTraffic, StintReport, Summary, Tensor, TimeSplit, TrainingMetrics,
    TransformerReport, WorkerReport,
};
pub use scenario::{Input, Trace};
pub use schedule::WaitReason;
pub use sim::{Simulation, simulate};
pub use training::served::AttemptState;

/// The quota scheduler by itself, on the messages of `protos/schedulers.proto`.
pub mod schedulers {
    pub use crate::proto::schedulers::{Decision, Organization, Quotum, ResourceVolume, quotum};
    pub use crate::schedule::Dispatcher;
}

/// The federated scheduler service by itself, on the messages of `protos/scheduler.proto`.
pub mod federated {
    pub use crate::proto::scheduler::*;
    pub use crate::training::federated::SchedulerServer;
}

/// What Trainyard's own page and command line need besides. It can change in any release.
#[doc(hidden)]
pub mod unstable {
    pub use crate::closer::look_closer;
    pub use crate::compare::*;
    pub use crate::export::*;
    pub use crate::link::{ENGINE_VERSION, LONGEST_FRAGMENT, Shared};
    pub use crate::measure::*;
    pub use crate::proto::view_state::Selection;
    pub use crate::proto::{ViewState, workers};
    use crate::registry::menu;
    pub use crate::registry::{Choice, Menu};
    pub use crate::report::recording::*;
    pub use crate::report::{WorkerState, each_stint, worker_state};
    pub use crate::scenario::{Draft, locate};
    pub use crate::schedule::{PLACEMENT_VARIABLES, QUEUE_VARIABLES};
    pub use crate::sim::cost::flow_seconds;
    pub use crate::sim::menus::MENUS;
    pub use crate::sim::watch::{clock_seconds, layout, recording, watch};
    pub use crate::sweep::*;
    pub use crate::training::federated::{ClientSpan, Ending};
    pub use crate::training::{Deed, StageSpan, Step, WorkerSpan};
    pub use crate::units::format_seconds;
    pub use crate::vary::{Axis, change, with_settings};
    use crate::workload;
    pub use crate::workload::{Inspection, LargestJob, Totals, inspect};

    /// What [`Draft::use_hardware`] takes.
    pub const HARDWARE: Menu = menu!(crate::scenario::hardware::HARDWARE);

    /// A time with its unit, such as `36 h`, in seconds.
    pub fn parse_seconds(text: &str) -> Result<f64, String> {
        crate::units::Time::parse_or_in(text, "s").map(crate::units::Time::seconds)
    }

    /// The file that a scenario's federated jobs learn from, if they name one.
    pub fn data_file(draft: &Draft) -> Option<String> {
        let mut names = (0..draft.count("jobs"))
            .filter_map(|job| draft.get(&format!("jobs.{job}.federated.data")));
        names.find(|name| crate::scenario::Federated::is_file(name))
    }

    /// Whether `model` is one of the built-in transformers, or one of the scenario's own.
    pub fn is_transformer(draft: &Draft, model: &str) -> bool {
        workload::transformer::PRESETS.iter().any(|(name, _)| *name == model)
            || draft.keys("transformers").iter().any(|name| name == model)
    }

    /// Whether, under this scenario's policy, a job that does not fit holds back all behind it.
    pub fn lacks_backfill(draft: &Draft) -> bool {
        let policy = crate::scenario::Policy {
            queue: draft.effective("policy.queue").unwrap_or_default(),
            backfill: draft.get("policy.backfill"),
            ..Default::default()
        };
        crate::schedule::queue::backfill_rule(&policy).is_ok_and(|rule| rule.is_blocking())
    }

    /// The names of the built-in models.
    pub fn model_names() -> Vec<String> {
        workload::Catalogue::built_in().names().map(str::to_owned).collect()
    }
}
