//! Hosts, the switches and links between them, routes over those, and what is broken.

mod extent;
mod gpu;
mod health;
mod hosts;
mod links;
mod nccl;
mod route;
mod speedup;
mod tariff;
mod tree;
mod usual;

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;

pub(crate) use extent::Extent;
pub(crate) use gpu::{GPU_TYPES, Generation, Gpu, GpuType, GpuTypes, Profile};
pub(crate) use health::{Damage, Health};
pub(crate) use hosts::{Host, HostSet, Island, no_such_host};
pub(crate) use links::{LinkTable, Part};
pub(crate) use nccl::{Algorithm, Cost, Group, Nccl, Operation, Tail};
use route::Routing;
pub(crate) use route::{Direction, Endpoint, Hop, Pattern, ROUTINGS, Route, merge};
pub(crate) use speedup::RecordedType;
use speedup::Speedups;
pub(crate) use tariff::{Charge, Tariff};
pub(crate) use tree::Tree;

use crate::base::error::{Result, require};
use crate::base::ids::{HostId, LinkId, NodeId};
use crate::base::limits;
use crate::base::random::Key;
use crate::base::units::{Bandwidth, Time};
use crate::scenario::{self, Children, Scenario};

/// A cable, full duplex.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Cable {
    /// The rate of all its links together.
    pub bandwidth: Bandwidth,
    /// How many links it has side by side.
    pub links: u32,
    pub delay: Time,
}

/// One tier of switches.
#[derive(Debug)]
pub(crate) struct Level {
    pub name: String,
    /// Empty if its switches only have numbers.
    switch_names: Vec<String>,
    /// The cable to each child.
    pub cable: Cable,
    pub switches: Range<u32>,
}

/// A tree of switches with every host at the same depth.
#[derive(Debug)]
pub(crate) struct Topology {
    pub gpu_types: GpuTypes,
    pub speedups: Speedups,
    pub nccl: Nccl,
    pub fills_gpus_in_order: bool,
    /// Each run of this many hosts has NVLink between all its GPUs.
    hosts_per_domain: u32,
    has_rails: bool,
    has_shared_gpus: bool,
    /// What seeds the hash, unless routing is ideal.
    ecmp: Option<Key>,
    hosts: Vec<Host>,
    /// Empty if the hosts only have numbers.
    host_names: Vec<String>,
    levels: Vec<Level>,
    /// The switch above each node. The top switch is the last node, and has none.
    parents: Vec<NodeId>,
}

impl Topology {
    pub fn new(scenario: &Scenario) -> Result<Self> {
        let gpu_types = GpuTypes::with(&scenario.gpu_types)?;
        let usual = gpu_types.get(gpu_types.find(&scenario.cluster.gpu, "cluster.gpu")?).host;
        let (given, routing) = (&scenario.cluster, *ROUTINGS.find(&scenario.network.routing)?);
        let children = children_by_level(&given.levels)?;
        let host_count: u32 = children[0].iter().sum();
        let cables = usual::cables(given, usual, &children)?;
        let mut levels = Vec::new();
        let mut parents = Vec::new();
        let mut next_node = host_count;
        for ((level, children), cable) in given.levels.iter().zip(children).zip(cables) {
            let first = next_node;
            for count in children {
                parents.extend((0..count).map(|_| NodeId(next_node)));
                next_node += 1;
            }
            let (switches, key) =
                (first..next_node, format!("cluster.levels.{}.names", levels.len()));
            let switch_names = hosts::names(level.names.as_deref(), switches.len(), &key)?;
            levels.push(Level { name: level.name.clone(), switch_names, cable, switches });
        }
        let hosts = hosts::build(given, host_count, &gpu_types)?;
        Ok(Self {
            speedups: Speedups::new(&hosts, &scenario.workload, &gpu_types)?,
            gpu_types,
            nccl: Nccl::new(scenario),
            hosts_per_domain: usual::hosts_per_domain(given, usual)?,
            has_shared_gpus: hosts.iter().any(|host| host.jobs_per_gpu > 1),
            fills_gpus_in_order: given.fill_gpus_in_order,
            has_rails: given.rails,
            ecmp: (routing == Routing::Ecmp).then(|| Key::seed(scenario.seed).named("ecmp")),
            host_names: hosts::names(
                given.host_names.as_deref(),
                hosts.len(),
                "cluster.host_names",
            )?,
            hosts,
            levels,
            parents,
        })
    }

    pub fn hosts(&self) -> &[Host] {
        &self.hosts
    }

    pub fn host_ids(&self) -> impl Iterator<Item = HostId> + use<> {
        (0..self.hosts.len()).map(HostId::new)
    }

    /// Empty if the hosts only have numbers.
    pub fn host_names(&self) -> &[String] {
        &self.host_names
    }

    pub fn gpu_of(&self, host: HostId) -> &Gpu {
        self.gpu_types.get(self.hosts[host.index()].gpu)
    }

    /// How many times as fast as recorded a job runs on a host. It is `None` if its duration holds there.
    pub fn speedup(&self, job: Option<RecordedType>, host: HostId) -> Option<f64> {
        self.speedups.on(job, &self.hosts[host.index()], self.gpu_of(host))
    }

    /// The types of its GPUs, from the commonest.
    pub fn gpu_names(&self) -> Vec<&str> {
        let mut counts = BTreeMap::<&str, u64>::new();
        for host in self.hosts.iter().filter(|host| host.gpus() > 0) {
            *counts.entry(&host.gpu_name).or_default() += u64::from(host.gpus());
        }
        let mut names: Vec<&str> = counts.keys().copied().collect();
        names.sort_by_key(|name| Reverse(counts[name]));
        names
    }

    /// Whether two hosts' GPUs reach each other without the network.
    pub fn share_a_domain(&self, a: HostId, b: HostId) -> bool {
        a.0 / self.hosts_per_domain == b.0 / self.hosts_per_domain
    }

    /// The GPUs of a domain whose hosts are all like this one.
    pub fn gpus_per_domain(&self, host: HostId) -> u32 {
        self.hosts[host.index()].gpus().saturating_mul(self.hosts_per_domain)
    }

    pub fn has_nvlink_between_hosts(&self) -> bool {
        self.hosts_per_domain > 1
    }

    pub fn has_shared_gpus(&self) -> bool {
        self.has_shared_gpus
    }

    /// A shared GPU counts once for each job that it can hold.
    pub fn total_gpus(&self) -> u64 {
        self.hosts.iter().map(Host::seats).sum()
    }

    /// `None` is no limit.
    pub fn total_cpus(&self) -> Option<u64> {
        self.hosts.iter().map(|host| host.cpus.map(u64::from)).sum()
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

    /// The links from `host` up to the top switch.
    pub fn climb(&self, host: HostId) -> impl Iterator<Item = LinkId> + '_ {
        let nodes = std::iter::successors(Some(host.into()), |node| self.parent(*node));
        nodes.take(self.levels.len()).map(LinkId::up)
    }

    /// Level by level, the cable that traffic from one host to another climbs, and the one that it
    /// descends.
    fn path(&self, from: HostId, to: HostId) -> impl Iterator<Item = [LinkId; 2]> + '_ {
        let climbs =
            self.climb(from).zip(self.climb(to)).take_while(|(ours, theirs)| ours != theirs);
        climbs.map(|(ours, theirs)| [ours, LinkId::down(theirs.node())])
    }

    /// 0 for a host, 1 for a rack switch, and so on. Also the level of the switch above it.
    pub fn height(&self, node: NodeId) -> usize {
        self.levels.partition_point(|level| level.switches.start <= node.0)
    }

    pub fn cable(&self, link: LinkId) -> Cable {
        self.levels[self.height(link.node())].cable
    }

    /// The rate of one of a host's network cards.
    pub fn card_rate(&self) -> Bandwidth {
        let Cable { bandwidth, links, .. } = self.levels[0].cable;
        Bandwidth(bandwidth.0 / u64::from(links))
    }

    /// Such as `host 3` or `rack 0`. The top switch has no number.
    pub fn name(&self, node: NodeId) -> String {
        match self.height(node).checked_sub(1).map(|level| &self.levels[level]) {
            None if self.host_names.is_empty() => format!("host {}", node.0),
            None => self.host_names[node.index()].clone(),
            Some(level) if !level.switch_names.is_empty() => {
                level.switch_names[(node.0 - level.switches.start) as usize].clone()
            }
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

    /// How many different paths a job can be given. It is 1 unless routing is ECMP.
    pub fn path_count(&self) -> u32 {
        (1..self.levels.len()).map(|height| self.choices(height)).max().unwrap_or(1)
    }

    /// The uplink that is `path` further on than `part`, within its rail. A sender moves its
    /// connections there by changing their source ports.
    pub fn on_path(&self, part: Part, path: u32) -> Part {
        let height = self.height(part.cable.node());
        if height == 0 || part.out_of == 1 {
            return part;
        }
        let choices = self.choices(height);
        let within = part.number % choices;
        Part { number: part.number - within + (within + path % choices) % choices, ..part }
    }

    pub fn route_on_path(&self, route: &Route, path: u32) -> Route {
        let parts = route.parts.iter().map(|(part, share)| (self.on_path(*part, path), *share));
        Route { parts: parts.collect(), ..route.clone() }.merged()
    }

    /// The uplinks that a connection can be hashed to, above a node of this height.
    fn choices(&self, height: usize) -> u32 {
        let rails = if self.has_rails && height <= 1 { self.levels[0].cable.links } else { 1 };
        if self.ecmp.is_some() { self.levels[height].cable.links / rails } else { 1 }
    }
}

/// The number of children of every switch, level by level from the hosts up.
pub(crate) fn children_by_level(levels: &[scenario::Level]) -> Result<Vec<Vec<u32>>> {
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

#[cfg(test)]
impl Topology {
    /// The cluster of a scenario.
    pub fn of(scenario: &str) -> std::sync::Arc<Self> {
        Self::new(&Scenario::read(scenario).unwrap()).unwrap().into()
    }
}
