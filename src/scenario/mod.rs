//! The one input type and its defaults.
//!
//! The defaults belong to format version 1 and never change within it: a link keeps its meaning.
//! Names of policies, models and GPUs stay text here; `sim` resolves them.

mod check;
mod draft;
mod locate;
mod read;
mod workload;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

pub use draft::Draft;
pub use locate::locate;
pub(crate) use workload::{Generator, Workload};

use crate::units::{Bandwidth, Bytes, Elements, Time};

/// The newest format of scenarios and links.
pub(crate) const FORMAT_VERSION: u32 = 1;

/// Everything that decides a run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Input {
    /// The scenario, as TOML or JSON.
    pub scenario: String,
    /// The jobs of a trace, which stand in for the file that `workload.trace` names.
    pub trace: Option<Trace>,
}

impl Input {
    /// A scenario without a trace.
    pub fn new(scenario: impl Into<String>) -> Self {
        Self { scenario: scenario.into(), trace: None }
    }

    /// Adds a trace. Messages call it by `name`.
    #[must_use]
    pub fn with_trace(self, name: impl Into<String>, text: impl Into<String>) -> Self {
        Self { trace: Some(Trace { name: name.into(), text: text.into() }), ..self }
    }
}

/// A file of jobs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Trace {
    /// The file's name.
    pub name: String,
    /// The file's contents.
    pub text: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Scenario {
    pub version: u32,
    pub name: String,
    pub seed: u64,
    pub cluster: Cluster,
    pub network: Network,
    pub policy: Policy,
    pub workload: Workload,
    pub models: BTreeMap<String, Model>,
    pub jobs: Vec<Job>,
}

impl Default for Scenario {
    fn default() -> Self {
        Self {
            version: FORMAT_VERSION,
            name: "Untitled".into(),
            seed: 1,
            cluster: Cluster::default(),
            network: Network::default(),
            policy: Policy::default(),
            workload: Workload::default(),
            models: BTreeMap::new(),
            jobs: Vec::new(),
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Cluster {
    pub gpu: String,
    pub gpus: u32,
    pub cpus: Option<u32>,
    pub memory: Option<Bytes>,
    /// From the hosts up.
    pub levels: Vec<Level>,
    pub hosts: Vec<HostGroup>,
}

impl Default for Cluster {
    fn default() -> Self {
        let level = |name: &str, children| Level {
            name: name.into(),
            children: Children::Each(children),
            ..Level::default()
        };
        Self {
            gpu: "a100".into(),
            gpus: 8,
            cpus: None,
            memory: None,
            levels: vec![level("rack", 4), level("core", 2)],
            hosts: Vec::new(),
        }
    }
}

/// One tier of switches. The bandwidth and delay are those of each child's link.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Level {
    pub name: String,
    pub children: Children,
    pub bandwidth: Bandwidth,
    pub delay: Time,
}

impl Default for Level {
    fn default() -> Self {
        Self {
            name: "switch".into(),
            children: Children::Each(2),
            bandwidth: Bandwidth::gbps(100),
            delay: Time::MICROSECOND,
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(
    untagged,
    expecting = "write a whole number, or a list with one for each switch, such as [4, 6]."
)]
pub(crate) enum Children {
    Each(u32),
    PerSwitch(Vec<u32>),
}

/// Hosts `first` to `last` that differ from the rest.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct HostGroup {
    pub first: u32,
    pub last: Option<u32>,
    pub gpu: Option<String>,
    pub gpus: Option<u32>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Network {
    pub fidelity: String,
    pub mtu: u32,
    pub elements_per_packet: Option<u32>,
    pub slots: u32,
    pub switch_slots: Option<u32>,
    pub loss: f64,
    pub timeout: Time,
}

impl Default for Network {
    fn default() -> Self {
        Self {
            fidelity: "auto".into(),
            mtu: 9000,
            elements_per_packet: None,
            slots: 512,
            switch_slots: None,
            loss: 0.0,
            timeout: Time::MICROSECOND * 1_000,
        }
    }
}

impl Network {
    /// What SwitchML's headers and Ethernet's framing take of each packet.
    const OVERHEAD_BYTES: u32 = 82;

    fn most_elements_per_packet(&self) -> u32 {
        self.mtu.saturating_sub(Self::OVERHEAD_BYTES) / 4
    }

    pub fn packet_elements(&self) -> Elements {
        Elements(self.elements_per_packet.unwrap_or(self.most_elements_per_packet()).into())
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Policy {
    pub queue: String,
    /// `None` is the queue policy's own.
    pub backfill: Option<String>,
    pub preemption_cost: Time,
    /// In GPU-seconds.
    pub thresholds: Vec<u32>,
    pub placement: String,
    pub placement_fallback: bool,
    pub collective: String,
    pub chunk: Elements,
    pub weighting: String,
    pub compression: bool,
    pub compression_probability: f64,
}

impl Default for Policy {
    fn default() -> Self {
        Self {
            queue: "fifo".into(),
            backfill: None,
            preemption_cost: Time::ZERO,
            thresholds: vec![3_250, 7_200],
            placement: "round-robin".into(),
            placement_fallback: false,
            collective: "none".into(),
            chunk: Elements(262_144),
            weighting: "none".into(),
            compression: false,
            compression_probability: 1.0,
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Model {
    pub layers: Vec<Layer>,
}

/// One gradient bucket: its size, and the mean time of each step on it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Layer {
    pub parameters: Elements,
    pub forward: Time,
    pub backward: Time,
    #[serde(default)]
    pub update: Time,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Job {
    pub name: Option<String>,
    pub model: Option<String>,
    pub gpus: Option<u32>,
    pub cpus: u32,
    pub memory: Option<Bytes>,
    pub organisation: Option<String>,
    pub iterations: Option<u64>,
    pub duration: Option<Time>,
    pub estimate: Option<Time>,
    pub submit: Time,
    pub sync: Synchronisation,
    /// GPUs by host.
    pub place: BTreeMap<u32, u32>,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Synchronisation {
    #[default]
    SwitchMl,
}
