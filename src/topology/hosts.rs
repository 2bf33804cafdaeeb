//! What each host has, and sets of hosts.

use std::ops::RangeInclusive;
use std::sync::Arc;

use super::gpu::{GpuType, GpuTypes};
use crate::base::error::{Error, Result, require};
use crate::base::ids::HostId;
use crate::base::units::Bytes;
use crate::base::{hostlist, limits};
use crate::scenario::{self, HostGroup, HostRange};

#[derive(Clone, Debug)]
pub(crate) struct Host {
    pub installed_gpus: u32,
    /// The indices that jobs may use, in ascending order. `None` allows all.
    pub usable_gpus: Option<Arc<[u32]>>,
    pub jobs_per_gpu: u32,
    pub gpu: GpuType,
    pub gpu_name: Arc<str>,
    /// `None` is no limit, and then no host has one.
    pub cpus: Option<u32>,
    pub memory: Option<Bytes>,
    pub weight: u32,
}

impl Host {
    /// How many GPUs jobs may use.
    pub fn gpus(&self) -> u32 {
        self.usable_gpus.as_ref().map_or(self.installed_gpus, |usable| usable.len() as u32)
    }

    /// The index of the usable GPU at `position`.
    pub fn gpu_index(&self, position: u32) -> u32 {
        self.usable_gpus.as_ref().map_or(position, |usable| usable[position as usize])
    }

    /// The position of the GPU `index` among the usable ones, unless it is missing or unusable.
    pub fn position_of(&self, index: u32) -> Option<u32> {
        match &self.usable_gpus {
            Some(usable) => usable.binary_search(&index).ok().map(|position| position as u32),
            None => (index < self.installed_gpus).then_some(index),
        }
    }

    /// How many one-GPU jobs the host holds.
    pub fn seats(&self) -> u64 {
        u64::from(self.gpus()) * u64::from(self.jobs_per_gpu)
    }
}

/// Hosts that are up and can reach each other, while something else is dead.
#[derive(Clone, Debug)]
pub(crate) struct Island {
    pub hosts: HostSet,
    /// Whether every switch from these hosts to the top of the cluster is alive.
    pub reaches_outside: bool,
}

/// A set of hosts, kept as the first and last number of each run, in ascending order and apart.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct HostSet(Arc<[(u32, u32)]>);

impl HostSet {
    /// Builds the set from one answer for each host.
    pub fn new(is_member: impl Iterator<Item = bool>) -> Self {
        Self::of(
            (0..).zip(is_member).filter(|(_, is_member)| *is_member).map(|(host, _)| HostId(host)),
        )
    }

    /// Builds the set from `hosts`, which must be in ascending order.
    pub fn of(hosts: impl IntoIterator<Item = HostId>) -> Self {
        let mut runs: Vec<(u32, u32)> = Vec::new();
        for HostId(host) in hosts {
            match runs.last_mut().filter(|(_, last)| *last + 1 == host) {
                Some((_, last)) => *last = host,
                None => runs.push((host, host)),
            }
        }
        Self(runs.into())
    }

    pub fn contains(&self, HostId(host): HostId) -> bool {
        let run = self.0.get(self.0.partition_point(|(_, last)| *last < host));
        run.is_some_and(|(first, _)| *first <= host)
    }

    /// The hosts of a scenario's `ranges`, out of `count`, or all if it gives none. `key` is where
    /// the scenario has the list.
    pub fn resolve(ranges: &[HostRange], count: usize, key: &str) -> Result<Self> {
        let mut is_member = vec![ranges.is_empty(); count];
        for (position, range) in ranges.iter().enumerate() {
            is_member[range.resolve(count, &format!("{key}.{position}"))?].fill(true);
        }
        Ok(Self::new(is_member.into_iter()))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The first and the last host of each run.
    pub fn runs(&self) -> &[(u32, u32)] {
        &self.0
    }

    pub fn iter(&self) -> impl Iterator<Item = HostId> + Clone + '_ {
        self.0.iter().flat_map(|(first, last)| (*first..=*last).map(HostId))
    }
}

impl HostRange {
    /// The range's hosts, out of `count`. `key` is where the scenario has the range.
    pub fn resolve(self, count: usize, key: &str) -> Result<RangeInclusive<usize>> {
        let (first, last) = self.hosts().into_inner();
        for (name, host) in [("first", first), ("last", last)] {
            require(
                (host as usize) < count,
                format_args!("{key}.{name}"),
                no_such_host(host, count),
            )?;
        }
        require(
            first <= last,
            format_args!("{key}.last"),
            format_args!("use at least `first`, which is {first}."),
        )?;
        Ok(first as usize..=last as usize)
    }
}

pub(super) fn build(given: &scenario::Cluster, count: u32, types: &GpuTypes) -> Result<Vec<Host>> {
    let gpu = types.find(&given.gpu, "cluster.gpu")?;
    let usual = Host {
        installed_gpus: given.gpus.unwrap_or(types.get(gpu).host.gpus),
        usable_gpus: None,
        jobs_per_gpu: given.jobs_per_gpu,
        gpu,
        gpu_name: given.gpu.as_str().into(),
        cpus: given.cpus,
        memory: given.memory,
        weight: 1,
    };
    let mut hosts = vec![usual; count as usize];
    for (position, group) in given.hosts.iter().enumerate() {
        let key = format!("cluster.hosts.{position}");
        let range =
            HostRange { first: group.first, last: group.last }.resolve(hosts.len(), &key)?;
        amend(&mut hosts[range], group, &key, types)?;
    }
    let gpus: u64 = hosts.iter().map(|host| u64::from(host.installed_gpus)).sum();
    require(
        gpus <= limits::GPUS && (gpus > 0 || given.cpus.is_some()),
        "cluster.gpus",
        format_args!("this makes {gpus} GPUs in all. Use 1 to {}, or 0 with `cpus`.", limits::GPUS),
    )?;
    Ok(hosts)
}

/// The names in `list`, which the scenario has at `key`, for `count` hosts or switches.
pub(super) fn names(list: Option<&str>, count: usize, key: &str) -> Result<Vec<String>> {
    let Some(list) = list else { return Ok(Vec::new()) };
    let names = hostlist::expand(list, count).map_err(|cause| Error::at(key, cause))?;
    require(
        names.len() == count,
        key,
        format_args!("this has {} names, and needs {count}. Name all, or remove it.", names.len()),
    )?;
    Ok(names)
}

fn amend(hosts: &mut [Host], group: &HostGroup, key: &str, types: &GpuTypes) -> Result<()> {
    let gpu = group
        .gpu
        .as_deref()
        .map(|name| Ok((types.find(name, &format!("{key}.gpu"))?, Arc::from(name))));
    let gpu = gpu.transpose()?;
    let usable: Option<Arc<[u32]>> = group.usable_gpus.clone().map(|mut indices| {
        indices.sort();
        indices.dedup();
        indices.into()
    });
    for host in hosts {
        if let Some(gpu) = &gpu {
            (host.gpu, host.gpu_name) = gpu.clone();
        }
        host.installed_gpus = group.gpus.unwrap_or(host.installed_gpus);
        host.usable_gpus = usable.clone().or(host.usable_gpus.take());
        host.jobs_per_gpu = group.jobs_per_gpu.unwrap_or(host.jobs_per_gpu);
        host.weight = group.weight.unwrap_or(host.weight);
        (host.cpus, host.memory) = (group.cpus.or(host.cpus), group.memory.or(host.memory));
        let highest = host.usable_gpus.as_ref().and_then(|usable| usable.last());
        if let Some(index) = highest.filter(|index| **index >= host.installed_gpus) {
            let message = format!(
                "there is no GPU {index} on a host with {}. Indices count from 0.",
                host.installed_gpus
            );
            return Err(Error::at(format!("{key}.usable_gpus"), message));
        }
    }
    Ok(())
}

pub(crate) fn no_such_host(host: u32, count: usize) -> String {
    format!("there is no host {host}. The cluster's hosts are 0 to {}.", count - 1)
}
