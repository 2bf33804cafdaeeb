//! Adds hosts to a cluster or takes them out, as one would in a machine room.
//!
//! New hosts are like the commonest of those that are asked for, and join that kind's partitions. They
//! fill the last rack up to the size of the largest, and then go into new racks of that size. Each level
//! above follows in the same way, under one top switch. Hosts leave from the end, but a partition keeps
//! its last.

use std::collections::BTreeMap;

use serde::Serialize;
use toml_edit::ser::ValueSerializer;

use super::renumbering::Renumbering;
use crate::base::error::{Error, Result, excerpt, require, unknown_name};
use crate::base::ids::HostId;
use crate::base::{hostlist, limits};
use crate::scenario::{Draft, HostGroup, Scenario};
use crate::topology::{GPU_TYPES, HostSet, Topology, children_by_level};

/// How many hosts a scenario has.
pub fn host_count(scenario: &str) -> Result<u32> {
    Ok(children_by_level(&Scenario::read(scenario)?.cluster.levels)?[0].iter().sum())
}

/// The hosts that a key such as `hosts.PARTITION.TYPE` is about.
#[derive(Default)]
pub(crate) struct Selection<'a> {
    pub partition: Option<&'a str>,
    pub gpu: Option<&'a str>,
}

impl<'a> Selection<'a> {
    /// `None` unless the key is `hosts` or begins with it. A name is a partition's before it is a type's.
    pub fn of(key: &'a str, scenario: &Scenario) -> Option<Self> {
        if key == "hosts" {
            return Some(Self::default());
        }
        let rest = key.strip_prefix("hosts.")?;
        let is_partition = |name: &str| scenario.partitions.iter().any(|it| it.name == name);
        Some(match rest.rsplit_once('.') {
            _ if is_partition(rest) => Self { partition: Some(rest), gpu: None },
            Some((name, gpu)) if is_partition(name) => {
                Self { partition: Some(name), gpu: Some(gpu) }
            }
            _ => Self { partition: None, gpu: Some(rest) },
        })
    }
}

/// A scenario's cluster, before it changes.
struct Before {
    scenario: Scenario,
    cluster: Topology,
    /// The hosts of each partition.
    partitions: Vec<HostSet>,
}

/// `count` is a number of the hosts that `key` selects, or with a sign, a change in that number.
pub(super) fn resize(draft: &mut Draft, key: &str, count: &str) -> Result<()> {
    let before = Before::new(draft)?;
    let selection = Selection::of(key, &before.scenario).unwrap_or_default();
    let selected = before.select(&selection, key)?;
    let (present, all) = (selected.len() as i64, before.cluster.hosts().len() as i64);
    let from = if count.starts_with(['+', '-']) { present } else { 0 };
    let (least, most) = (i64::from(present == all), limits::HOSTS as i64 - (all - present));
    let wanted = count.parse::<i32>().ok().map(|count| from + i64::from(count));
    let wanted = wanted.filter(|wanted| (least..=most).contains(wanted)).ok_or_else(|| {
        let order = if least > 0 && key != "hosts" { " To replace them all, add the new ones first." } else { "" };
        let fix = format!(
            "write a number of hosts from {least} to {most}, or a change to the present {present}, such as +16.{order}"
        );
        Error::at(key, fix)
    })?;
    match wanted - present {
        0 => Ok(()),
        more @ 1.. => before.add(draft, &selection, selected, more as u32),
        fewer => {
            let leaving = before.leaving(&selected, fewer.unsigned_abs() as usize, key)?;
            Renumbering::new(leaving).apply(draft, &before.scenario, before.cluster.host_names())
        }
    }
}

impl Before {
    fn new(draft: &Draft) -> Result<Self> {
        let scenario = Scenario::read(&draft.to_string())?;
        let cluster = Topology::new(&scenario)?;
        let partitions = scenario.partitions.iter().enumerate().map(|(at, partition)| {
            let key = format!("partitions.{at}.hosts");
            HostSet::resolve(&partition.hosts, cluster.hosts().len(), &key)
        });
        Ok(Self { partitions: partitions.collect::<Result<_>>()?, scenario, cluster })
    }

    fn select(&self, Selection { partition, gpu }: &Selection, key: &str) -> Result<Vec<HostId>> {
        let names = || self.scenario.partitions.iter().map(|it| it.name.as_str());
        if let Some(name) = gpu.filter(|name| self.cluster.gpu_types.find(name, key).is_err()) {
            let built_in = GPU_TYPES.entries.iter().map(|entry| entry.choice.name as &str);
            let known = names().chain(self.scenario.gpu_types.keys().map(String::as_str));
            let message = unknown_name("partition or GPU type", name, known.chain(built_in));
            return Err(Error::at(key, message));
        }
        let within = names().position(|name| Some(name) == *partition);
        let hosts = self.cluster.host_ids().zip(self.cluster.hosts()).filter(|(id, host)| {
            within.is_none_or(|at| self.partitions[at].contains(*id))
                && gpu.is_none_or(|name| host.gpus() > 0 && *host.gpu_name == *name)
        });
        Ok(hosts.map(|(id, _)| id).collect())
    }

    /// The largest set of hosts that are alike. Those with GPUs come before those without.
    fn commonest(&self, among: Vec<HostId>) -> Vec<HostId> {
        let mut kinds = BTreeMap::<_, Vec<HostId>>::new();
        for id in among {
            let host = &self.cluster.hosts()[id.index()];
            kinds
                .entry((host.gpus(), &host.gpu_name, host.cpus, host.memory))
                .or_default()
                .push(id);
        }
        let largest = kinds.into_iter().max_by_key(|(kind, hosts)| (kind.0 > 0, hosts.len()));
        largest.map(|(_, hosts)| hosts).unwrap_or_default()
    }

    /// The entries of `cluster.hosts` that apply to a host.
    fn groups_of(&self, HostId(host): HostId) -> impl Iterator<Item = &HostGroup> {
        let groups = self.scenario.cluster.hosts.iter();
        groups.filter(move |it| (it.first..=it.last.unwrap_or(it.first)).contains(&host))
    }

    fn add(
        &self,
        draft: &mut Draft,
        selection: &Selection,
        mut selected: Vec<HostId>,
        count: u32,
    ) -> Result<()> {
        let new_type = if selected.is_empty() { selection.gpu } else { None };
        if new_type.is_some() {
            selected = self.select(&Selection { gpu: None, ..*selection }, "hosts")?;
        }
        // With nothing asked of them, new hosts are the cluster's usual ones.
        let is_usual = |host: &HostId| self.groups_of(*host).next().is_none();
        if selection.partition.or(selection.gpu).is_none() && selected.iter().any(is_usual) {
            selected.retain(is_usual);
        }
        let kind = self.commonest(selected);
        let (model, first) = (kind[kind.len() - 1], self.cluster.hosts().len() as u32);
        let last = first + count - 1;

        let mut groups: Vec<HostGroup> = self.groups_of(model).cloned().collect();
        if let Some(name) = new_type {
            let types = &self.cluster.gpu_types;
            let usual = types.get(types.find(name, "hosts")?).host.gpus;
            let gpus = (self.cluster.hosts()[model.index()].gpus() == 0).then_some(usual);
            groups.push(HostGroup { gpu: Some(name.into()), gpus, ..HostGroup::default() });
        }
        for group in groups {
            let group = HostGroup { first, last: Some(last), ..group };
            let entry = group.serialize(ValueSerializer::new()).expect("a group is a table");
            draft.push("cluster.hosts", &entry.to_string())?;
        }
        for partition in self.partitions_of(&kind) {
            if !self.scenario.partitions[partition].hosts.is_empty() {
                let range = format!("{{ first = {first}, last = {last} }}");
                draft.push(&format!("partitions.{partition}.hosts"), &range)?;
            }
        }
        self.name_new_hosts(draft, count)?;
        let levels = children_by_level(&self.scenario.cluster.levels)?;
        let mut below = first + count;
        for (position, children) in levels.iter().enumerate() {
            let is_top = position + 1 == levels.len();
            let grown = if is_top { vec![below] } else { refill(children, below) };
            below = grown.len() as u32;
            set_children(draft, position, children, &grown)?;
        }
        Ok(())
    }

    /// Those that have most hosts of the kind, or failing that the one that has more than any other.
    fn partitions_of(&self, kind: &[HostId]) -> Vec<usize> {
        let held =
            |at: &usize| kind.iter().filter(|it| self.partitions[*at].contains(**it)).count();
        let all = || 0..self.partitions.len();
        let most: Vec<usize> = all().filter(|at| 2 * held(at) > kind.len()).collect();
        if most.is_empty() {
            all().rev().filter(|at| held(at) > 0).max_by_key(held).into_iter().collect()
        } else {
            most
        }
    }

    /// The others keep their names, by which a trace's running jobs find them.
    fn name_new_hosts(&self, draft: &mut Draft, count: u32) -> Result<()> {
        let mut names = self.cluster.host_names().to_vec();
        if names.is_empty() {
            return Ok(());
        }
        let first = names.len();
        names.extend((first..first + count as usize).map(|number| format!("new{number}")));
        set_host_names(draft, &names)
    }

    /// The last `count` of `selected` that leave every partition a host, in ascending order.
    fn leaving(&self, selected: &[HostId], count: usize, key: &str) -> Result<Vec<u32>> {
        let mut left: Vec<usize> = self.partitions.iter().map(|it| it.iter().count()).collect();
        let (mut leaving, mut emptied) = (Vec::new(), "");
        for &host in selected.iter().rev() {
            if leaving.len() == count {
                break;
            }
            let own =
                || (0..self.partitions.len()).filter(|at| self.partitions[*at].contains(host));
            match own().find(|at| left[*at] == 1) {
                Some(at) => emptied = &self.scenario.partitions[at].name,
                None => {
                    for at in own() {
                        left[at] -= 1;
                    }
                    leaving.push(host.0);
                }
            }
        }
        require(
            leaving.len() == count,
            key,
            format_args!(
                "this would leave the partition `{}` without hosts. Take out {} at most.",
                excerpt(emptied),
                leaving.len()
            ),
        )?;
        leaving.reverse();
        Ok(leaving)
    }
}

pub(super) fn set_host_names(draft: &mut Draft, names: &[String]) -> Result<()> {
    match hostlist::compress(names) {
        Some(list) => draft.set("cluster.host_names", &list),
        None => draft.remove("cluster.host_names"),
    }
}

/// A level with another number of switches loses their names.
pub(super) fn set_children(
    draft: &mut Draft,
    level: usize,
    old: &[u32],
    new: &[u32],
) -> Result<()> {
    if new.len() != old.len() {
        draft.remove(&format!("cluster.levels.{level}.names"))?;
    }
    if new == old {
        return Ok(());
    }
    let is_even = new.iter().all(|count| *count == new[0]);
    let value = if is_even { new[0].to_string() } else { format!("{new:?}") };
    draft.set(&format!("cluster.levels.{level}.children"), &value)
}

/// The children of each switch of a level, when they have `total` in all.
fn refill(children: &[u32], mut total: u32) -> Vec<u32> {
    let largest = children.iter().copied().max().unwrap_or(1);
    let room = children[..children.len() - 1].iter().copied().chain(std::iter::repeat(largest));
    let filled = room.map_while(|room| {
        let taken = room.min(total);
        total -= taken;
        (taken > 0).then_some(taken)
    });
    filled.collect()
}
