//! The cluster's hosts, from Slurm's nodes or else from those that a dump names.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexMap;

use super::item::{Item, ItemKind};
use super::switches::Switches;
use super::toml::Table;
use super::{Site, observed};
use crate::base::error::{Error, Result};
use crate::base::ids::HostId;
use crate::base::units::Bytes;
use crate::base::{hostlist, limits};
use crate::topology::HostSet;
use crate::workload::trace::{Log, Resources, Shape, like_built_in};

pub(super) struct Node<'a> {
    pub name: String,
    pub shape: Shape,
    pub weight: u32,
    /// What the configuration says of it, the newest last.
    pub items: Vec<&'a Item>,
}

impl Node<'_> {
    pub fn text(&self, keys: &str) -> Option<&str> {
        self.items.iter().rev().find_map(|item| item.text(keys))
    }
}

/// The nodes in the order of their switches, which gives them their numbers.
pub(super) struct Hosts<'a> {
    pub nodes: Vec<Node<'a>>,
    ids: BTreeMap<String, HostId>,
    switches: Switches,
}

impl<'a> Hosts<'a> {
    /// `None` if no file names a host.
    pub fn new(
        site: &'a Site,
        log: Option<&Log<'_>>,
        notes: &mut Vec<String>,
    ) -> Result<Option<Self>> {
        let mut nodes = configured(site)?;
        if nodes.is_empty() {
            nodes = log.map(observed::nodes).unwrap_or_default();
            if nodes.is_empty() {
                return Ok(None);
            }
            notes.push("The hosts are those that the jobs ran on, each as large as the most that was ever used of one like it. Give the cluster's nodes for their true sizes.".to_owned());
        }
        let switches = Switches::order(site, &mut nodes)?;
        let ids = nodes.iter().zip(0..).map(|(node, id)| (node.name.clone(), HostId(id))).collect();
        Ok(Some(Self { nodes, ids, switches }))
    }

    /// Those of `names` that the cluster has.
    pub fn named<'n>(&self, names: impl IntoIterator<Item = &'n String>) -> HostSet {
        let ids = names.into_iter().filter_map(|name| self.ids.get(name).copied());
        HostSet::of(ids.collect::<BTreeSet<_>>())
    }

    pub fn write_into(&self, scenario: &mut Table, log: Option<&Log<'_>>, notes: &mut Vec<String>) {
        let types: BTreeSet<&String> = self.nodes.iter().flat_map(|it| &it.shape.gpu).collect();
        let jobs = log.iter().flat_map(|log| &log.records).filter(|job| !job.takes_any_gpu);
        let mut asked = jobs.flat_map(|job| &job.gpu_types).peekable();
        let is_any_asked = asked.peek().is_some() || log.is_none() && !types.is_empty();
        if !asked.all(|name| types.contains(name)) {
            notes.push("Some jobs ask for a GPU type that no host has most of, so every job takes any type.".to_owned());
        } else if is_any_asked {
            scenario.section("workload", Table::with("match_gpu_types", true));
        }
        scenario.section("cluster", self.cluster());
        let mut own_types = Table::default();
        for (name, like) in types.into_iter().filter_map(|it| Some((it, like_built_in(it)?))) {
            own_types.inline(name, Table::with("like", like));
        }
        scenario.section("gpu_types", own_types);
    }

    fn cluster(&self) -> Table {
        let has_memory = self.nodes.iter().all(|node| node.shape.memory_mib > 0);
        let usual_gpu = self.nodes.iter().find_map(|node| node.shape.gpu.as_ref());
        let usual = Shape { gpu: usual_gpu.cloned(), ..self.nodes[0].shape.clone() };
        let differences = |table: &mut Table, shape: &Shape, usual: Option<&Shape>| {
            let own = |part: fn(&Shape) -> u64| {
                Some(part(shape)).filter(|own| usual.is_none_or(|usual| part(usual) != *own))
            };
            if usual.is_none_or(|it| it.gpu != shape.gpu) {
                table.set("gpu", shape.gpu.as_ref());
            }
            table.set("gpus", own(|it| it.gpus).map(|count| count as i64));
            table.set("cpus", own(|it| it.cpus).map(|count| count as i64));
            if has_memory {
                table.quantity("memory", own(|it| it.memory_mib).map(|mib| Bytes(mib << 20)));
            }
        };
        let mut cluster = Table::default();
        differences(&mut cluster, &usual, None);
        let names: Vec<String> = self.nodes.iter().map(|node| node.name.clone()).collect();
        cluster.set("host_names", hostlist::compress(&names));
        cluster.list("levels", self.switches.levels());
        let (mut groups, mut first) = (Vec::new(), 0);
        for alike in self.nodes.chunk_by(|a, b| (&a.shape, a.weight) == (&b.shape, b.weight)) {
            let (Node { shape, weight, .. }, next) = (&alike[0], first + alike.len() as u32);
            if *weight != 1
                || (Shape { gpu: shape.gpu.clone().or(usual.gpu.clone()), ..shape.clone() })
                    != usual
            {
                let mut group = Table::range(first, next - 1);
                differences(&mut group, shape, Some(&usual));
                group.set("weight", (*weight != 1).then_some(i64::from(*weight)));
                groups.push(group);
            }
            first = next;
        }
        cluster.list("hosts", groups);
        cluster
    }
}

fn configured(site: &Site) -> Result<Vec<Node<'_>>> {
    let mut flags = site.settings.list("SelectTypeParameters").peekable();
    let counts_memory =
        flags.peek().is_none() || flags.any(|it| it.to_ascii_lowercase().ends_with("memory"));
    let mut nodes = IndexMap::<String, Node<'_>>::new();
    for item in site.all(ItemKind::Node).filter(|it| !it.has_flag("State", "FUTURE")) {
        let (shape, weight) = (shape(item, counts_memory)?, item.count("Weight")?.unwrap_or(1));
        for name in item.host_names("NodeName")? {
            let earlier = nodes.get(&name).map(|node| node.items.clone()).unwrap_or_default();
            let items = earlier.into_iter().chain([item]).collect();
            nodes.insert(name.clone(), Node { name, shape: shape.clone(), weight, items });
        }
        // The limit on hosts refuses this, once the scenario is read.
        if nodes.len() as u64 > limits::HOSTS {
            break;
        }
    }
    Ok(nodes.into_values().collect())
}

/// What jobs can have of a node. A Slurm CPU is a hardware thread, and is a core here.
fn shape(item: &Item, counts_memory: bool) -> Result<Shape> {
    let count = |keys, otherwise| Ok::<_, Error>(item.count(keys)?.map_or(otherwise, u64::from));
    let threads = count("ThreadsPerCore", 1)?;
    let sockets = count("Sockets", count("Boards", 1)? * count("SocketsPerBoard", 1)?)?;
    let all = sockets.saturating_mul(count("CoresPerSocket", 1)?).saturating_mul(threads);
    let kept = count("CoreSpecCount", 0)? * threads;
    let mut resources = Resources::default();
    resources.add_gres(item.text("Gres").unwrap_or_default());
    // Without `RealMemory`, Slurm takes a node to have 1 MiB.
    let memory_mib = count("RealMemory", 0)?.saturating_sub(count("MemSpecLimit", 0)?);
    Ok(Shape {
        gpu: resources.gpu_types.into_iter().next(),
        gpus: resources.gpus.into(),
        cpus: count("CPUEfctv", count("CPUTot CPUs Procs", all)?.saturating_sub(kept))?,
        memory_mib: if counts_memory && memory_mib > 1 { memory_mib } else { 0 },
    })
}
