//! The switch hierarchy and its routes.

mod tree;

use std::ops::Range;

pub(crate) use tree::Tree;

use crate::error::{Result, require};
use crate::ids::{HostId, LinkId, NodeId};
use crate::limits;
use crate::scenario::{self, Children};
use crate::units::{Bandwidth, Bytes, Time};

/// A GPU type, by its position in the list that the cluster was built with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct GpuType(pub usize);

#[derive(Clone, Copy, Debug)]
pub(crate) struct Host {
    pub gpus: u32,
    pub gpu: GpuType,
}

/// A cable, full duplex.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Cable {
    pub bandwidth: Bandwidth,
    pub delay: Time,
}

/// One tier of switches.
#[derive(Debug)]
pub(crate) struct Level {
    pub name: String,
    /// The cable to each child.
    pub cable: Cable,
    pub switches: Range<u32>,
}

/// A tree of switches with every host at the same depth.
#[derive(Debug)]
pub(crate) struct Cluster {
    /// Of each host. `None` is no limit.
    pub cpus: Option<u32>,
    pub memory: Option<Bytes>,
    hosts: Vec<Host>,
    levels: Vec<Level>,
    /// The switch above each node. The top switch is the last node, and has none.
    parents: Vec<NodeId>,
}

impl Cluster {
    /// `gpu_type` resolves a GPU's name, given the key that holds it.
    pub fn new(
        given: &scenario::Cluster,
        gpu_type: impl Fn(&str, &str) -> Result<GpuType>,
    ) -> Result<Self> {
        let children = children_by_level(&given.levels)?;
        let host_count: u32 = children[0].iter().sum();
        let mut levels = Vec::new();
        let mut parents = Vec::new();
        let mut next_node = host_count;
        for (level, children) in given.levels.iter().zip(children) {
            let first = next_node;
            for count in children {
                parents.extend((0..count).map(|_| NodeId(next_node)));
                next_node += 1;
            }
            let cable = Cable { bandwidth: level.bandwidth, delay: level.delay };
            levels.push(Level { name: level.name.clone(), cable, switches: first..next_node });
        }
        Ok(Self {
            cpus: given.cpus,
            memory: given.memory,
            hosts: hosts(given, host_count, gpu_type)?,
            levels,
            parents,
        })
    }

    pub fn hosts(&self) -> &[Host] {
        &self.hosts
    }

    pub fn total_gpus(&self) -> u64 {
        self.hosts.iter().map(|host| u64::from(host.gpus)).sum()
    }

    pub fn node_count(&self) -> usize {
        self.parents.len() + 1
    }

    pub fn link_count(&self) -> usize {
        2 * self.parents.len()
    }

    pub fn parent(&self, node: NodeId) -> Option<NodeId> {
        self.parents.get(node.index()).copied()
    }

    pub fn children(&self, switch: NodeId) -> impl Iterator<Item = NodeId> + use<> {
        let first = self.parents.partition_point(|parent| *parent < switch);
        (first..self.parents.partition_point(|parent| *parent <= switch)).map(NodeId::new)
    }

    /// The lowest switch above `host`.
    pub fn rack(&self, host: HostId) -> NodeId {
        self.parents[host.index()]
    }

    /// 0 for a host, 1 for a rack switch, and so on. Also the level of the switch above it.
    pub fn height(&self, node: NodeId) -> usize {
        self.levels.partition_point(|level| level.switches.start <= node.0)
    }

    pub fn cable(&self, link: LinkId) -> Cable {
        self.levels[self.height(link.node())].cable
    }

    /// Such as `host 3` or `rack 0`. The top switch has no number.
    pub fn name(&self, node: NodeId) -> String {
        match self.height(node).checked_sub(1).map(|level| &self.levels[level]) {
            None => format!("host {}", node.0),
            Some(level) if self.parent(node).is_none() => level.name.clone(),
            Some(level) => format!("{} {}", level.name, node.0 - level.switches.start),
        }
    }

    /// Such as `rack 0's` or `the core's`.
    pub fn possessive(&self, node: NodeId) -> String {
        format!("{}{}'s", if self.parent(node).is_none() { "the " } else { "" }, self.name(node))
    }

    /// Such as `host 3's link` or `rack 0's uplink`.
    pub fn uplink_name(&self, node: NodeId) -> String {
        format!(
            "{} {}",
            self.possessive(node),
            if self.height(node) == 0 { "link" } else { "uplink" }
        )
    }
}

/// The number of children of every switch, level by level from the hosts up.
fn children_by_level(levels: &[scenario::Level]) -> Result<Vec<Vec<u32>>> {
    let mut by_level = Vec::new();
    let mut switches = 1;
    for (position, level) in levels.iter().enumerate().rev() {
        let key = format!("cluster.levels.{position}.children");
        let children = match &level.children {
            Children::Each(count) => vec![*count; switches],
            Children::PerSwitch(counts) => counts.clone(),
        };
        require(
            children.len() == switches,
            &key,
            format_args!(
                "this lists {} switches, but the level has {switches}. Give one number for each.",
                children.len()
            ),
        )?;
        require(!children.contains(&0), &key, "a switch needs at least 1 child.")?;
        let below: u64 = children.iter().map(|count| u64::from(*count)).sum();
        require(
            below <= limits::HOSTS,
            &key,
            format_args!("this makes {below} hosts or more. The limit is {}.", limits::HOSTS),
        )?;
        switches = below as usize;
        by_level.insert(0, children);
    }
    Ok(by_level)
}

fn hosts(
    given: &scenario::Cluster,
    count: u32,
    gpu_type: impl Fn(&str, &str) -> Result<GpuType>,
) -> Result<Vec<Host>> {
    let usual = Host { gpus: given.gpus, gpu: gpu_type(&given.gpu, "cluster.gpu")? };
    let mut hosts = vec![usual; count as usize];
    for (position, group) in given.hosts.iter().enumerate() {
        let key = |name| format!("cluster.hosts.{position}.{name}");
        let (first, last) = (group.first, group.last.unwrap_or(group.first));
        for (name, host) in [("first", first), ("last", last)] {
            require(host < count, key(name), no_such_host(host, count as usize))?;
        }
        require(
            first <= last,
            key("last"),
            format_args!("use at least `first`, which is {first}."),
        )?;
        let gpu = group.gpu.as_ref().map(|name| gpu_type(name, &key("gpu"))).transpose()?;
        for host in &mut hosts[first as usize..=last as usize] {
            *host = Host { gpus: group.gpus.unwrap_or(host.gpus), gpu: gpu.unwrap_or(host.gpu) };
        }
    }
    let gpus: u64 = hosts.iter().map(|host| u64::from(host.gpus)).sum();
    require(
        gpus <= limits::GPUS && (gpus > 0 || given.cpus.is_some()),
        "cluster.gpus",
        format_args!("this makes {gpus} GPUs in all. Use 1 to {}, or 0 with `cpus`.", limits::GPUS),
    )?;
    Ok(hosts)
}

pub(crate) fn no_such_host(host: u32, count: usize) -> String {
    format!("there is no host {host}. The cluster's hosts are 0 to {}.", count - 1)
}

#[cfg(test)]
impl Cluster {
    /// The cluster of a scenario, with one type of GPU.
    pub fn of(scenario: &str) -> std::sync::Arc<Self> {
        let given = scenario::Scenario::read(scenario).unwrap().cluster;
        Self::new(&given, |_, _| Ok(GpuType(0))).unwrap().into()
    }
}
