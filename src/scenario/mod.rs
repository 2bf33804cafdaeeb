//! The one input type and its defaults.
//!
//! The defaults never change within a format version, and `migration` keeps an older link's.
//! Names of policies, models and GPUs stay text here; `sim` resolves them.

mod check;
mod cluster;
mod cost;
mod draft;
mod failure;
mod federated;
pub(crate) mod hardware;
mod hugging_face;
mod job;
mod locate;
mod migration;
mod network;
mod organisation;
mod partition;
mod policy;
mod read;
#[cfg(test)]
pub(crate) mod reference;
mod script;
mod stack;
mod transformer;
mod workload;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

pub(crate) use cluster::{Children, Cluster, GpuType, HostGroup, HostRange, Level};
pub(crate) use cost::Cost;
use cost::GpuCost;
pub use draft::Draft;
pub(crate) use failure::{Failure, ParameterServer, Recovery};
pub(crate) use federated::{ClientClass, Federated, Synthetic};
pub use hugging_face::{is_model_config, model_configs, use_model_config};
pub(crate) use job::{Collective, Job, Layer, Model, Names, Traffic};
pub use locate::locate;
pub(crate) use migration::state_version;
pub use migration::{from_version_1, migrate};
pub(crate) use network::Network;
pub(crate) use organisation::{Budget, Cap, Organisation, Share};
pub(crate) use partition::{Partition, Qos, Reservation};
pub(crate) use policy::{Factors, Loops, Policy};
pub use read::{is_private, is_scenario};
pub use script::{SCRIPT_KEY, STARTERS, edit_script, use_script};
pub use stack::Stack;
pub(crate) use stack::{CONSTANTS, ConstantRange};
pub(crate) use transformer::{Latent, Parallelism, Transformer};
pub(crate) use workload::{Filter, Generator, Mix, Workload};

/// The newest format of scenarios and links.
pub(crate) const FORMAT_VERSION: u32 = 2;

/// Everything that decides a run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Input {
    /// The scenario, as TOML or JSON.
    pub scenario: String,
    /// The jobs of a trace, which stand in for the file that `workload.trace` names.
    pub trace: Option<Trace>,
    /// The rows that stand in for the file that a federated job's `data` names.
    #[serde(default)]
    pub data: Option<Trace>,
}

impl Input {
    /// A scenario without a trace.
    pub fn new(scenario: impl Into<String>) -> Self {
        Self { scenario: scenario.into(), trace: None, data: None }
    }

    /// Adds a trace. Messages call it by `name`.
    #[must_use]
    pub fn with_trace(self, name: impl Into<String>, text: impl Into<String>) -> Self {
        Self { trace: Some(Trace { name: name.into(), text: text.into() }), ..self }
    }

    /// Adds a CSV file for federated jobs to learn from. Messages call it by `name`.
    #[must_use]
    pub fn with_data(self, name: impl Into<String>, text: impl Into<String>) -> Self {
        Self { data: Some(Trace { name: name.into(), text: text.into() }), ..self }
    }
}

/// A file of jobs, or of rows to learn from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Trace {
    /// The file's name.
    pub name: String,
    /// The file's contents.
    pub text: String,
}

impl Trace {
    /// A file with this name and these contents.
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Self {
        Self { name: name.into(), text: text.into() }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Scenario {
    /// The format. Version 1 keeps its own defaults, and a newer one is refused.
    pub version: u32,
    /// What the run is called.
    pub name: String,
    /// Whether it names real users, accounts or hosts. The page then keeps it out of the address, and
    /// a link replaces those names unless it is told not to.
    pub private: bool,
    /// Decides every random draw.
    pub seed: u64,
    /// The hosts and their switches.
    pub cluster: Cluster,
    /// GPU types of your own, by name.
    pub gpu_types: BTreeMap<String, GpuType>,
    /// Named sets of hosts, which can overlap. Each has its own queue.
    pub partitions: Vec<Partition>,
    /// Qualities of service: priorities, limits and who preempts whom.
    pub qos: Vec<Qos>,
    /// Hosts that are reserved or drained, and when.
    pub reservations: Vec<Reservation>,
    /// Who owns jobs, and their quotas.
    pub organisations: Vec<Organisation>,
    /// How gradients travel, and how closely that is simulated.
    pub network: Network,
    /// Which job starts, where, and whose gradients go first.
    pub policy: Policy,
    /// Jobs from a trace or a generator.
    pub workload: Workload,
    /// What breaks or slows down, and when.
    pub failures: Vec<Failure>,
    /// How jobs save their work and restart.
    pub recovery: Recovery,
    /// What the hardware costs, and what it draws.
    pub cost: Cost,
    /// Models of your own, by their layers.
    pub models: BTreeMap<String, Model>,
    /// Transformers of your own, by their shapes.
    pub transformers: BTreeMap<String, Transformer>,
    /// Training software of your own, as `trainyard calibrate` prints it.
    pub stacks: BTreeMap<String, Stack>,
    /// Jobs, one by one.
    pub jobs: Vec<Job>,
}

impl Scenario {
    /// What is stated for a GPU type, or else for the type that it is like.
    pub fn gpu_cost(&self, name: &str) -> GpuCost {
        let like = || self.cost.gpus.get(&self.gpu_types.get(name)?.like);
        self.cost.gpus.get(name).or_else(like).copied().unwrap_or_default()
    }
}

impl Default for Scenario {
    fn default() -> Self {
        Self {
            version: FORMAT_VERSION,
            name: "Untitled".into(),
            private: false,
            seed: 1,
            cluster: Cluster::default(),
            gpu_types: BTreeMap::new(),
            partitions: Vec::new(),
            qos: Vec::new(),
            reservations: Vec::new(),
            organisations: Vec::new(),
            network: Network::default(),
            policy: Policy::default(),
            workload: Workload::default(),
            failures: Vec::new(),
            recovery: Recovery::default(),
            cost: Cost::default(),
            models: BTreeMap::new(),
            transformers: BTreeMap::new(),
            stacks: BTreeMap::new(),
            jobs: Vec::new(),
        }
    }
}

/// `text` as a TOML string.
pub(crate) fn quoted(text: &str) -> String {
    toml_edit::Value::from(text).to_string()
}
