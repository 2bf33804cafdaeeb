//! The `[cluster]` table, and the GPU types that go with it.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use super::check::within;
use crate::base::error::{Result, require};
use crate::base::limits;
use crate::base::units::{Bandwidth, Bytes, Time};

const SLOWEST: Bandwidth = Bandwidth(1_000_000);

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Cluster {
    /// The type of every GPU.
    pub gpu: String,
    /// Per host. With `cpus`, it can be 0. Default: the GPU type's.
    pub gpus: Option<u32>,
    /// Cores per host. Default: no limit.
    pub cpus: Option<u32>,
    /// Per host. Default: no limit.
    pub memory: Option<Bytes>,
    /// Between the GPUs of one host or NVLink domain, each way. Default: the GPU type's.
    pub gpu_link: Option<Bandwidth>,
    /// The GPUs that NVLink joins, on hosts in a row. Default: the GPU type's.
    pub nvlink_domain: Option<u32>,
    /// How many jobs can share a GPU.
    pub jobs_per_gpu: u32,
    /// A job takes the lowest-numbered shared GPUs with room, as in NNI, and not the least busy.
    pub fill_gpus_in_order: bool,
    /// Whether each of a host's network cards has its own switch in the rack.
    pub rails: bool,
    /// Switches, from the hosts up. The last level is one switch. Default: 2 racks of 4 hosts.
    pub levels: Vec<Level>,
    /// Hosts that differ from the rest. Later entries win.
    pub hosts: Vec<HostGroup>,
    /// One for each host, in order, as Slurm lists them: `gpu[01-08]`. Default: `host 0`, `host 1`, ….
    pub host_names: Option<String>,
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
            gpus: None,
            cpus: None,
            memory: None,
            gpu_link: None,
            nvlink_domain: None,
            jobs_per_gpu: 1,
            fill_gpus_in_order: false,
            rails: false,
            levels: vec![level("rack", 4), level("core", 2)],
            hosts: Vec::new(),
            host_names: None,
        }
    }
}

/// One tier of switches. The bandwidth and delay are those of each link from a child.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Level {
    /// Used in reports, as in `rack 0's uplink`.
    pub name: String,
    /// One for each of its switches, as in `leaf[1-3]`. Default: the level's name and a number.
    pub names: Option<String>,
    /// Under each switch of the level, or a list with one number per switch.
    pub children: Children,
    /// Parallel links from each child. A host's are its network cards. Default: 1 with a `bandwidth`,
    /// or else ample.
    pub links: Option<u32>,
    /// Of each of those links, in each direction. Default: the GPU's usual.
    pub bandwidth: Option<Bandwidth>,
    /// Of each link.
    pub delay: Time,
}

impl Default for Level {
    fn default() -> Self {
        Self {
            name: "switch".into(),
            names: None,
            children: Children::Each(2),
            links: None,
            bandwidth: None,
            delay: Time::MICROSECOND,
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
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
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub(crate) struct HostGroup {
    /// The first host's number.
    pub first: u32,
    /// The last host's number. Default: `first`.
    pub last: Option<u32>,
    /// Their GPU type. Default: the cluster's.
    pub gpu: Option<String>,
    /// Per host. Default: the cluster's.
    pub gpus: Option<u32>,
    /// Cores per host. Default: the cluster's.
    pub cpus: Option<u32>,
    /// Per host. Default: the cluster's.
    pub memory: Option<Bytes>,
    /// The GPUs that jobs may have, by index. Default: all.
    pub usable_gpus: Option<Vec<u32>>,
    /// How many jobs can share a GPU. Default: the cluster's.
    pub jobs_per_gpu: Option<u32>,
    /// The placement `slurm` takes the hosts of lowest weight first. Default: 1.
    pub weight: Option<u32>,
}

/// A GPU type of the scenario's own.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub(crate) struct GpuType {
    /// The built-in type whose figures it has, but for those that it states.
    pub like: String,
    /// Its peak 16-bit rate. Default: as `like`.
    pub tflops: Option<f64>,
    /// Of one GPU. Default: as `like`.
    pub memory: Option<Bytes>,
    /// Between the GPUs of a host, each way. Default: as `like`.
    pub link: Option<Bandwidth>,
    /// The rate of its memory. Default: as `like`.
    pub memory_bandwidth: Option<Bandwidth>,
    /// One share of the peak for all of a transformer's work, in place of its operations' costs.
    pub efficiency: Option<f64>,
    /// The `hidden` at which a transformer reaches half of that share. Default: 0.
    pub half_width: Option<f64>,
}

impl Default for GpuType {
    fn default() -> Self {
        let like = "a100".into();
        Self {
            like,
            tflops: None,
            memory: None,
            link: None,
            memory_bandwidth: None,
            efficiency: None,
            half_width: None,
        }
    }
}

impl GpuType {
    pub fn states_figures(&self) -> bool {
        self.tflops.or(self.efficiency).or(self.half_width).is_some()
            || self.memory.is_some()
            || self.link.or(self.memory_bandwidth).is_some()
    }

    pub(super) fn check(&self, name: &str) -> Result<()> {
        let key = |figure| format!("gpu_types.{name}.{figure}");
        within(self.tflops.unwrap_or(1.0), 0.1..=1e6, key("tflops"))?;
        within(self.efficiency.unwrap_or(1.0), 0.01..=1.0, key("efficiency"))?;
        within(self.half_width.unwrap_or(0.0), 0.0..=1e6, key("half_width"))?;
        require(
            self.memory_bandwidth.is_none_or(|rate| rate >= SLOWEST),
            key("memory_bandwidth"),
            "use 1 Mbps or more.",
        )?;
        require(self.link.is_none_or(|rate| rate >= SLOWEST), key("link"), "use 1 Mbps or more.")
    }
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub(crate) struct HostRange {
    /// The first host's number.
    pub first: u32,
    /// The last host's number. Default: `first`.
    pub last: Option<u32>,
}

impl HostRange {
    pub fn hosts(self) -> RangeInclusive<u32> {
        self.first..=self.last.unwrap_or(self.first)
    }
}

impl Cluster {
    pub(super) fn check(&self) -> Result<()> {
        require(
            (1..=limits::LEVELS).contains(&self.levels.len()),
            "cluster.levels",
            format_args!("give 1 to {} levels of switches.", limits::LEVELS),
        )?;
        for (position, level) in self.levels.iter().enumerate() {
            let key = |name| format!("cluster.levels.{position}.{name}");
            require(
                level.bandwidth.is_none_or(|rate| rate >= SLOWEST),
                key("bandwidth"),
                "use 1 Mbps or more.",
            )?;
            within(level.delay, Time::ZERO..=Time::from_secs(10), key("delay"))?;
            within(level.links.unwrap_or(1), 1..=limits::LANES, key("links"))?;
        }
        within(
            self.nvlink_domain.unwrap_or(1),
            1..=limits::NVLINK_DOMAIN,
            "cluster.nvlink_domain",
        )?;
        require(
            self.gpu_link.is_none_or(|rate| rate >= SLOWEST),
            "cluster.gpu_link",
            "use 1 Mbps or more.",
        )?;
        within(self.jobs_per_gpu, 1..=limits::JOBS_PER_GPU, "cluster.jobs_per_gpu")?;
        for (position, group) in self.hosts.iter().enumerate() {
            let key = |name| format!("cluster.hosts.{position}.{name}");
            within(group.jobs_per_gpu.unwrap_or(1), 1..=limits::JOBS_PER_GPU, key("jobs_per_gpu"))?;
            for (name, is_stated, has_usual) in [
                ("cpus", group.cpus.is_some(), self.cpus.is_some()),
                ("memory", group.memory.is_some(), self.memory.is_some()),
            ] {
                let fix = format_args!("state `cluster.{name}` too, for the other hosts.");
                require(has_usual || !is_stated, key(name), fix)?;
            }
        }
        Ok(())
    }
}
