//! A cluster that fits a trace, and its place in a scenario.

use std::collections::BTreeSet;

use super::log::Log;
use super::record::{Record, peak};
use crate::base::error::Result;
use crate::base::limits;
use crate::scenario::{Draft, quoted, state_version};
use crate::topology::GPU_TYPES;

/// Sets the host count of a cluster with GPUs.
const HOST_GPUS: u64 = 8;
/// Sets the host count of a cluster without GPUs.
const HOST_CORES: u64 = 64;
pub(super) const RACK_HOSTS: u64 = 16;

/// What one host has. Cores or memory of 0 are not known.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Shape {
    pub gpu: Option<String>,
    pub gpus: u64,
    pub cpus: u64,
    pub memory_mib: u64,
}

#[derive(Clone, Debug)]
pub(crate) struct Offer {
    /// Each shape with its count of hosts. Never empty.
    groups: Vec<(Shape, u64)>,
    hosts: u64,
    rack_hosts: u64,
    /// The hosts' names as one list, in the order of the groups.
    pub names: Option<String>,
}

impl Offer {
    /// Builds the cluster, unless no scenario could hold it.
    pub fn new(mut groups: Vec<(Shape, u64)>, rack_hosts: u64) -> Option<Self> {
        groups.retain(|(_, count)| *count > 0);
        let (mut hosts, mut gpus) = (0u64, 0u64);
        for (shape, count) in &groups {
            u32::try_from(shape.cpus).ok()?;
            shape.memory_mib.checked_mul(1 << 20)?;
            hosts = hosts.saturating_add(*count);
            gpus = gpus.saturating_add(shape.gpus.saturating_mul(*count));
        }
        let is_usable = gpus > 0 || groups.iter().any(|(shape, _)| shape.cpus > 0);
        let offer = Self { groups, hosts, rack_hosts, names: None };
        (is_usable && hosts <= limits::HOSTS && gpus <= limits::GPUS).then_some(offer)
    }

    /// The cluster that a file lists or states, or else one that holds its jobs.
    pub fn of(log: &Log<'_>) -> Option<Self> {
        let stated = log.stated_size.and_then(|(hosts, cores)| {
            let hosts = if cores.is_multiple_of(hosts) { hosts } else { cores };
            let holds_all = log.records.iter().all(|job| u64::from(job.cpus) <= cores);
            let shape = Shape { cpus: cores.checked_div(hosts)?, ..Shape::default() };
            if holds_all { Self::new(vec![(shape, hosts)], RACK_HOSTS) } else { None }
        });
        log.nodes.clone().or(stated).or_else(|| Self::holding(&log.records))
    }

    /// The same cluster with `more` hosts for a job that needs this GPU type, or any.
    pub fn with_more(&self, gpu_type: Option<&String>, more: u64) -> Option<Self> {
        let mut groups = self.groups.clone();
        let group = groups.iter().position(|(shape, _)| shape.gpu.as_ref() == gpu_type);
        groups[group.unwrap_or(0)].1 += more;
        Self::new(groups, self.rack_hosts)
    }

    /// Enough hosts for the peak and for the largest job, overall and of each GPU type.
    /// A job that accepts several types counts for the first.
    fn holding(records: &[Record]) -> Option<Self> {
        let most = |size: &dyn Fn(&Record) -> u64| {
            records.iter().map(size).fold(peak(records, size), u64::max)
        };
        let (gpus, cpus) = (most(&|job| job.gpus.into()), most(&|job| job.cpus.into()));
        let mut counts = Vec::new();
        let mut seen = BTreeSet::new();
        for name in records.iter().filter_map(|job| job.gpu_types.first()) {
            if seen.insert(name) {
                let of_type = |job: &Record| job.gpu_types.first() == Some(name);
                let gpus = most(&|job| if of_type(job) { job.gpus.into() } else { 0 });
                counts.push((Some(name.clone()), gpus.div_ceil(HOST_GPUS)));
            }
        }
        let typed: u64 = counts.iter().map(|(_, count)| count).sum();
        let needed = if gpus > 0 { gpus.div_ceil(HOST_GPUS) } else { cpus.div_ceil(HOST_CORES) };
        let widest = records.iter().filter_map(|job| job.host_count).max().unwrap_or(1);
        let hosts = needed.max(typed).max(widest.into());
        match counts.first_mut() {
            Some((_, count)) => *count += hosts - typed,
            None => counts.push((None, hosts)),
        }
        // A host has its share of the peak, and what any job takes with its units there.
        let per_host = |size: &dyn Fn(&Record) -> u64| {
            let parts = records.iter().map(|job| {
                let over = job.host_count.map_or(hosts, u64::from);
                let (units, here) = match u64::from(job.gpus) {
                    0 => (job.cpus.max(1).into(), u64::from(job.cpus).div_ceil(over)),
                    gpus if job.host_count.is_some() => (gpus, gpus.div_ceil(over).min(HOST_GPUS)),
                    gpus => (gpus, gpus.min(HOST_GPUS)),
                };
                size(job).saturating_mul(here).div_ceil(units)
            });
            parts.fold(most(size).div_ceil(hosts), u64::max)
        };
        let shape = Shape {
            gpu: None,
            gpus: if gpus > 0 { HOST_GPUS } else { 0 },
            cpus: per_host(&|job| job.cpus.into()),
            memory_mib: per_host(&|job| job.memory.0.div_ceil(1 << 20)).next_multiple_of(1024),
        };
        let groups = counts.into_iter().map(|(gpu, count)| (Shape { gpu, ..shape.clone() }, count));
        Self::new(groups.collect(), RACK_HOSTS)
    }

    pub fn phrase(&self) -> String {
        cluster_phrase(self.groups.iter().map(|(shape, count)| ((shape.gpus, shape.cpus), *count)))
    }

    pub fn write_into(&self, draft: &mut Draft) -> Result<()> {
        state_version(draft)?;
        let usual = self.settings(&self.groups[0].0);
        for key in draft.keys("cluster") {
            // A key that is set again stays, with its comments.
            if key != "levels" && !usual.iter().any(|(name, _)| *name == key) {
                draft.remove(&format!("cluster.{key}"))?;
            }
        }
        for (key, value) in &usual {
            draft.set(&format!("cluster.{key}"), value)?;
        }
        draft.set("cluster.levels", &self.levels())?;
        if let Some(names) = &self.names {
            draft.set("cluster.host_names", &quoted(names))?;
        }
        let mut first = 0;
        for (shape, count) in &self.groups {
            if first > 0 {
                let mut entry = format!("{{ first = {first}, last = {}", first + count - 1);
                for (key, value) in self.settings(shape).iter().filter(|it| !usual.contains(it)) {
                    entry += &format!(", {key} = {value}");
                }
                draft.push("cluster.hosts", &(entry + " }"))?;
            }
            first += count;
            if let Some((name, like)) =
                shape.gpu.as_ref().and_then(|it| Some((it, like_built_in(it)?)))
            {
                let key = format!("gpu_types.{name}");
                if draft.get(&key).is_none() {
                    draft.set(&key, &format!("{{ like = \"{like}\" }}"))?;
                }
            }
        }
        // These number the hosts of the cluster that is gone.
        for position in 0..draft.count("partitions") {
            draft.remove(&format!("partitions.{position}.hosts"))?;
        }
        draft.remove("reservations")?;
        draft.set("policy.sync", "nccl")?;
        draft.set("policy.placement", "pack")
    }

    /// A host's keys, with their values in TOML.
    fn settings(&self, shape: &Shape) -> Vec<(&'static str, String)> {
        let mut settings = vec![("gpus", shape.gpus.to_string())];
        settings.extend(shape.gpu.as_ref().map(|name| ("gpu", format!("\"{name}\""))));
        if self.groups.iter().any(|(shape, _)| shape.cpus > 0) {
            settings.push(("cpus", shape.cpus.to_string()));
        }
        if self.groups.iter().any(|(shape, _)| shape.memory_mib > 0) {
            let memory = match shape.memory_mib {
                mib if mib % 1024 == 0 => format!("\"{} GiB\"", mib / 1024),
                mib => format!("\"{mib} MiB\""),
            };
            settings.push(("memory", memory));
        }
        settings
    }

    fn levels(&self) -> String {
        let Self { hosts, rack_hosts, .. } = *self;
        let racks = hosts.div_ceil(rack_hosts);
        if racks == 1 {
            return format!("[{{ name = \"rack\", children = {hosts} }}]");
        }
        let children = match hosts % rack_hosts {
            0 => rack_hosts.to_string(),
            rest => format!("[{}{rest}]", format!("{rack_hosts}, ").repeat(racks as usize - 1)),
        };
        format!(
            "[\n  {{ name = \"rack\", children = {children} }},\n  \
             {{ name = \"core\", children = {racks} }},\n]"
        )
    }
}

/// The built-in GPU type that stands for one of another name. Traces add to a type's name, as in
/// `a100_80gb` or `tesla_t4`.
pub(crate) fn like_built_in(name: &str) -> Option<&'static str> {
    let known = GPU_TYPES.entries.iter().map(|entry| entry.choice.name);
    let like = known.filter(|known| name.contains(known)).max_by_key(|known| known.len());
    Some(like.unwrap_or("a100")).filter(|like| *like != name)
}

/// Such as `14 hosts of 8 GPUs`, from the GPUs and cores of each kind of host and how many there are.
pub(crate) fn cluster_phrase(kinds: impl Iterator<Item = ((u64, u64), u64)> + Clone) -> String {
    let counted = |count: u64, noun| format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
    let ((gpus, cpus), _) = kinds.clone().next().unwrap_or_default();
    let hosts = counted(kinds.clone().map(|(_, count)| count).sum(), "host");
    if kinds.clone().any(|((other, _), _)| other != gpus) {
        format!(
            "{hosts} with {}",
            counted(kinds.map(|((gpus, _), count)| gpus * count).sum(), "GPU")
        )
    } else if gpus > 0 {
        format!("{hosts} of {}", counted(gpus, "GPU"))
    } else if kinds.clone().all(|((_, other), _)| other == cpus) {
        format!("{hosts} of {}", counted(cpus, "core"))
    } else {
        format!("{hosts} without GPUs")
    }
}
