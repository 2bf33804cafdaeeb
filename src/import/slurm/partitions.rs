//! The partitions, from Slurm's own or else from where a dump's jobs ran.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexMap;

use super::hosts::Hosts;
use super::item::{Item, ItemKind, number};
use super::toml::Table;
use super::{Site, observed, policy};
use crate::base::error::Result;
use crate::topology::HostSet;
use crate::workload::cell;
use crate::workload::trace::Log;

pub(super) fn tables(
    site: &Site,
    hosts: &Hosts<'_>,
    log: Option<&Log<'_>>,
    notes: &mut Vec<String>,
) -> Result<Vec<Table>> {
    let named =
        site.all(ItemKind::Partition).filter_map(|it| Some((it.name("PartitionName")?, it)));
    let newest: IndexMap<&str, &Item> = named.collect();
    if newest.is_empty() {
        return Ok(inferred(hosts, log));
    }
    let (mut tables, mut exceeded) = (Vec::new(), 0);
    for (name, item) in newest {
        let members = members(site, item, hosts)?;
        if members.is_empty() {
            continue;
        }
        let mut table = Table::with("name", name);
        table.hosts(&members);
        let jobs = log.iter().flat_map(|log| &log.records);
        let jobs = jobs.filter(|job| job.wait.is_some() && job.partition.as_deref() == Some(name));
        let (limit, longest) = (item.time("MaxTime")?, jobs.filter_map(|job| job.estimate).max());
        exceeded += usize::from(limit.is_some() && longest > limit);
        if longest <= limit {
            table.quantity("time_limit", limit);
        }
        for (key, keys) in
            [("tier", "PriorityTier Priority"), ("priority", "PriorityJobFactor Priority")]
        {
            table.set(key, item.count(keys)?.filter(|value| *value != 1).map(i64::from));
        }
        let is_listed =
            |name: &&str| site.all(ItemKind::Qos).any(|qos| qos.name("Name") == Some(name));
        table.set("qos", item.name("QOS").filter(is_listed).and_then(|_| item.text("QOS")));
        if let Some(mut billing) = item.parsed("TRESBillingWeights", billing)? {
            billing.set(
                "largest",
                site.settings.has_flag("PriorityFlags", "MAX_TRES").then_some(true),
            );
            table.inline("billing", billing);
        }
        if policy::preemption(site) == Some("tier") {
            table.set("preemptible", item.has_flag("PreemptMode", "OFF").then_some(false));
            table.set("preempted", policy::own_fate(site, item));
        }
        tables.push(table);
    }
    if exceeded > 0 {
        notes.push(format!(
            "Jobs that ran had time limits above the MaxTime of {exceeded} of the partitions, so those have none."
        ));
    }
    Ok(tables)
}

/// Each node that `scontrol` prints names its partitions. Without those, the dump shows some.
fn inferred(hosts: &Hosts<'_>, log: Option<&Log<'_>>) -> Vec<Table> {
    let mut partitions = BTreeMap::<_, BTreeSet<_>>::new();
    for node in &hosts.nodes {
        for name in node.text("Partitions").into_iter().flat_map(|list| list.split(',')) {
            partitions.entry(name).or_default().insert(node.name.clone());
        }
    }
    if let Some(log) = log
        && partitions.is_empty()
    {
        partitions = observed::partitions(log);
    }
    let sets = partitions.into_iter().map(|(name, members)| (name, hosts.named(&members)));
    let tables = sets.filter(|(name, members)| !name.is_empty() && !members.is_empty()).map(
        |(name, members)| {
            let mut table = Table::with("name", name);
            table.hosts(&members);
            table
        },
    );
    tables.collect()
}

/// A partition's `Nodes` can name nodes, sets of them, or `ALL`.
fn members(site: &Site, partition: &Item, hosts: &Hosts<'_>) -> Result<HostSet> {
    let mut names = partition.host_names("Nodes")?;
    if names.iter().any(|name| name.eq_ignore_ascii_case("all")) {
        names.extend(hosts.nodes.iter().map(|node| node.name.clone()));
    }
    for set in site.all(ItemKind::NodeSet) {
        if !names.iter().any(|name| Some(&**name) == set.name("NodeSet")) {
            continue;
        }
        let has_it =
            |list: &str| list.split(',').any(|feature| Some(feature) == set.text("Feature"));
        let nodes = hosts.nodes.iter();
        let nodes =
            nodes.filter(|it| it.text("Features Feature AvailableFeatures").is_some_and(has_it));
        names.extend(set.host_names("Nodes")?.into_iter().chain(nodes.map(|it| it.name.clone())));
    }
    Ok(hosts.named(&names))
}

/// Reads `CPU=1.0,Mem=0.25G,GRES/gpu=16`. A weight without a unit is for each MiB.
fn billing(weights: &str) -> Result<Table, String> {
    let (mut table, mut gpu_types) = (Table::default(), Table::default());
    for (key, weight) in weights.to_ascii_lowercase().split(',').filter_map(|it| it.split_once('='))
    {
        let digits = weight.trim_end_matches(['k', 'm', 'g', 't']);
        let per_gib = match &weight[digits.len()..] {
            "k" => 1024.0 * 1024.0,
            "g" => 1.0,
            "t" => 1.0 / 1024.0,
            _ => 1024.0,
        };
        let weight = number(digits)?;
        match key.trim() {
            "cpu" => table.number("cpus", Some(weight)),
            "mem" => table.number("memory", Some(weight * per_gib)),
            "node" => table.number("hosts", Some(weight)),
            "gres/gpu" => table.number("gpus", Some(weight)),
            other => {
                for name in cell::gpu_types(other.strip_prefix("gres/gpu:")) {
                    gpu_types.number(&name, Some(weight));
                }
            }
        }
    }
    table.inline("gpu_types", gpu_types);
    Ok(table)
}
