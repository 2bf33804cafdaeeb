//! Reservations and drains, as times from the start of a dump's window.

use std::collections::BTreeMap;
use std::ops::Range;

use super::hosts::{Hosts, Node};
use super::item::{Item, ItemKind};
use super::toml::Table;
use super::{Site, observed};
use crate::base::error::Result;
use crate::base::limits;
use crate::base::units::Time;
use crate::workload::trace::{Log, Moments};

/// A node is idle within this long of its last job's end.
const CLEANING_UP: Time = Time::from_secs(5);

/// There are none without a dump, which says when the run starts.
pub(super) fn tables(site: &Site, hosts: &Hosts<'_>, log: Option<&Log<'_>>) -> Result<Vec<Table>> {
    let Some(window) = log.and_then(|log| Some(log.origin()?..log.epoch? + log.last_moment)) else {
        return Ok(Vec::new());
    };
    let mut spans = Vec::new();
    for item in site.all(ItemKind::Reservation) {
        let name = item.name("ReservationName").or(item.name("Name")).unwrap_or("reservation");
        // Only whole hosts can be reserved here.
        let names =
            if item.has("CoreIDs") { Vec::new() } else { item.host_names("Nodes NodeName")? };
        spans.extend(span(item)?.map(|during| (name, during, names)));
    }
    let mut drains = BTreeMap::<_, Vec<String>>::new();
    let events: Vec<&Item> = site.all(ItemKind::Event).collect();
    let runs = match log {
        Some(log) if !events.is_empty() => runs_by_host(log),
        _ => BTreeMap::new(),
    };
    for item in events {
        let Some(Range { start, end }) = span(item)? else { continue };
        for name in item.host_names("NodeName")? {
            let node = || hosts.nodes.iter().find(|node| node.name == name);
            let stated = (end == Time::NEVER).then(node).flatten().and_then(out_since);
            let since = stated.or_else(|| began_to_drain(runs.get(&name)?, start));
            drains.entry((since.map_or(start, |it| it.min(start)), end)).or_default().push(name);
        }
    }
    // The events have a node's present state too.
    if drains.is_empty() {
        for (node, since) in hosts.nodes.iter().filter_map(|node| Some((node, out_since(node)?))) {
            drains.entry((since, Time::NEVER)).or_default().push(node.name.clone());
        }
    }
    let first_drain = spans.len();
    spans.extend(drains.into_iter().map(|((start, end), names)| ("drain", start..end, names)));
    let (mut tables, mut counts) = (Vec::new(), BTreeMap::<&str, usize>::new());
    for (position, (name, during, names)) in spans.into_iter().enumerate() {
        let members = hosts.named(&names);
        if members.is_empty()
            || during.end <= window.start.max(during.start)
            || during.start > window.end
        {
            continue;
        }
        let name = match *counts.entry(name).and_modify(|count| *count += 1).or_insert(1) {
            1 => name.to_owned(),
            count => format!("{name}#{count}"),
        };
        let mut table = Table::with("name", name);
        table.hosts(&members);
        table.quantity("from", Some(during.start.since(window.start)));
        table.quantity("until", Some(during.end - window.start).filter(|it| *it <= limits::TIME));
        table.set("drain", (position >= first_drain).then_some(true));
        tables.push(table);
    }
    Ok(tables)
}

/// When each host's finished jobs ran, since 1970.
fn runs_by_host(log: &Log<'_>) -> BTreeMap<String, Vec<Range<Time>>> {
    let (mut runs, epoch) = (BTreeMap::<_, Vec<_>>::new(), log.epoch.unwrap_or_default());
    for record in &log.records {
        let Some((start, end)) = record.start().zip(record.end()) else { continue };
        for name in observed::hosts_of(record) {
            runs.entry(name).or_default().push(epoch + start..epoch + end);
        }
    }
    runs
}

/// Slurm records a drain only once the node's last job has ended. Such a one is taken to have begun
/// just after the node's last start, since none came later.
fn began_to_drain(runs: &[Range<Time>], recorded: Time) -> Option<Time> {
    let earlier = runs.iter().filter(|run| run.start < recorded);
    earlier.clone().find(|run| (run.end..=run.end + CLEANING_UP).contains(&recorded))?;
    Some(earlier.map(|run| run.start).max()? + Time::SECOND)
}

fn span(item: &Item) -> Result<Option<Range<Time>>> {
    let moment = |keys| item.parsed(keys, |text| Moments::default().read(text, || None));
    let end = moment("EndTime TimeEnd")?.flatten().unwrap_or(Time::NEVER);
    Ok(moment("StartTime TimeStart")?.flatten().map(|start| start..end))
}

/// When a node that is down or drained went out, by a reason such as `bad fan [root@2025-03-01T09:00:00]`.
fn out_since(node: &Node<'_>) -> Option<Time> {
    node.text("State")
        .filter(|state| ["DOWN", "DRAIN", "FAIL"].iter().any(|it| state.contains(it)))?;
    let stamp = node.text("Reason")?.rsplit_once('@')?.1.split(']').next()?;
    Moments::default().read(stamp, || None).ok()?
}
