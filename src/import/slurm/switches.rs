//! The tree of switches, from `topology.conf`.
//!
//! A scenario's tree has every host at one depth, under one switch. So a node or a switch with several
//! parents keeps the first, a shallow branch repeats its leaf, and separate trees get a top.

use std::collections::BTreeMap;

use toml_edit::{Array, Value};

use super::Site;
use super::hosts::Node;
use super::item::ItemKind;
use super::toml::Table;
use crate::base::error::Result;
use crate::base::{hostlist, limits};

pub(super) struct Switches {
    /// In the order of the file. The last two stand for what it leaves out: a leaf, and the top.
    names: Vec<String>,
    /// For each host in order, the switches above it from the top down.
    paths: Vec<Vec<usize>>,
}

impl Switches {
    /// Puts `nodes` in the order of their switches, and under each in Slurm's own order of names.
    pub fn order(site: &Site, nodes: &mut Vec<Node<'_>>) -> Result<Self> {
        let (mut names, mut leaves, mut parents) = (Vec::new(), BTreeMap::new(), BTreeMap::new());
        for (switch, item) in site.all(ItemKind::Switch).enumerate() {
            names.push(item.name("SwitchName").unwrap_or_default().to_owned());
            let children = item.host_names("Switches")?;
            // `scontrol` also lists the nodes that are further down.
            for node in if children.is_empty() { item.host_names("Nodes")? } else { Vec::new() } {
                leaves.entry(node).or_insert(switch);
            }
            for child in children {
                parents.entry(child).or_insert(switch);
            }
        }
        let (other, top) = (names.len(), names.len() + 1);
        names.extend(["others", "top"].map(str::to_owned));
        let climb = |node: &Node<'_>| -> Vec<usize> {
            let leaf = leaves.get(&node.name).copied().unwrap_or(other);
            let above = std::iter::successors(Some(leaf), |it| parents.get(&names[*it]).copied());
            above.take(limits::LEVELS - 1).collect()
        };
        let mut placed: Vec<_> = nodes.drain(..).map(|node| (climb(&node), node)).collect();
        let depth = placed.iter().map(|(path, _)| path.len()).max().unwrap_or(0);
        let has_one_top = placed.windows(2).all(|pair| pair[0].0.last() == pair[1].0.last());
        for (path, _) in &mut placed {
            if !has_one_top {
                path.push(top);
            }
            path.reverse();
            path.resize(depth + usize::from(!has_one_top), path[path.len() - 1]);
        }
        placed.sort_by(|a, b| (&a.0, by_number(&a.1.name)).cmp(&(&b.0, by_number(&b.1.name))));
        let paths;
        (paths, *nodes) = placed.into_iter().unzip();
        Ok(Self { names, paths })
    }

    /// From the hosts up.
    pub fn levels(&self) -> Vec<Table> {
        let (depth, is_named) = (self.paths[0].len(), self.names.len() > 2);
        let mut below: Vec<&[usize]> = self.paths.iter().map(Vec::as_slice).collect();
        let levels = (0..depth).map(|height| {
            let switches: Vec<&[&[usize]]> = below.chunk_by(|a, b| a == b).collect();
            let counts: Vec<i64> = switches.iter().map(|children| children.len() as i64).collect();
            let paths: Vec<&[usize]> = switches.iter().map(|children| children[0]).collect();
            let names: Vec<_> =
                paths.iter().map(|it| self.names[it[it.len() - 1]].clone()).collect();
            let name = match height {
                0 => "rack",
                _ if height + 1 == depth => "core",
                _ => "pod",
            };
            let mut level = Table::with("name", name);
            if is_named {
                level.set("names", hostlist::compress(&names));
            }
            let is_even = counts.iter().all(|count| *count == counts[0]);
            let children =
                if is_even { Value::from(counts[0]) } else { Array::from_iter(counts).into() };
            level.set("children", Some(children));
            below = paths.into_iter().map(|path| &path[..path.len() - 1]).collect();
            level
        });
        levels.collect()
    }
}

/// A key that puts `n9` before `n10`.
fn by_number(name: &str) -> (&str, usize, &str) {
    (name.trim_end_matches(|letter: char| letter.is_ascii_digit()), name.len(), name)
}
