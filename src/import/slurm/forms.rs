//! The forms of Slurm's configuration: `Key=Value` files and what `scontrol` prints of them, the tables
//! of `sacctmgr`, and its dump.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::item::{Item, ItemKind, Place};
use crate::base::error::Result;
use crate::base::text::without_byte_order_mark;
use crate::scenario::Trace;
use crate::workload::table::Table;

/// The key that opens each kind of item, and what a file of them is called.
const OPENERS: [(&str, ItemKind, &str); 5] = [
    ("NodeName", ItemKind::Node, "nodes"),
    ("PartitionName", ItemKind::Partition, "partitions"),
    ("SwitchName", ItemKind::Switch, "switches"),
    ("ReservationName", ItemKind::Reservation, "reservations"),
    ("NodeSet", ItemKind::NodeSet, "nodes"),
];
/// A file of settings has one of these.
const USUAL_SETTINGS: [&str; 6] = [
    "ClusterName",
    "SlurmctldHost",
    "SelectType",
    "SchedulerType",
    "PriorityType",
    "PriorityWeightAge",
];
/// Each table with the columns that tell it from the others.
const TABLES: [(&[&str], ItemKind, &str); 5] = [
    (&["Account", "User", "Share"], ItemKind::Association, "associations"),
    (&["Account", "User", "Fairshare"], ItemKind::Association, "associations"),
    (&["Name", "Priority", "Preempt"], ItemKind::Qos, "QOS"),
    (&["Name", "TimeStart", "TimeEnd"], ItemKind::Reservation, "reservations"),
    (&["NodeName", "TimeStart", "TimeEnd"], ItemKind::Event, "drains"),
];
/// A file is known by this much of its start.
const OPENING_BYTES: usize = 1 << 16;

enum Form {
    Pairs,
    Table(ItemKind),
    Dump,
}

/// What a file holds of Slurm's configuration, such as `nodes`, if that is what it is.
pub fn configuration_kind(text: &str) -> Option<&'static str> {
    form(text).map(|(_, name)| name)
}

fn form(text: &str) -> Option<(Form, &'static str)> {
    let text = without_byte_order_mark(&text[..text.floor_char_boundary(OPENING_BYTES)]);
    let opening = Trace { name: String::new(), text: text.to_owned() };
    if let Some((_, kind, name)) =
        Table::find(&opening, |it| table_kind(it).is_some()).and_then(|it| table_kind(&it))
    {
        return Some((Form::Table(*kind), name));
    }
    let lines = || {
        text.split(['\n', '\r']).map(str::trim).filter(|it| !it.is_empty() && !it.starts_with('#'))
    };
    let first = lines().next()?;
    if first.starts_with("Cluster - ") {
        return Some((Form::Dump, "associations"));
    } else if first == "No reservations in the system" {
        return Some((Form::Pairs, "reservations"));
    }
    // A job's command can hold any text, so the file must also begin as one of these does.
    let is_key = |key: &str| {
        key.trim_end().bytes().all(|it| it.is_ascii_alphanumeric() || b"[]_".contains(&it))
    };
    let begins_well = first.split_once('=').is_some_and(|(key, _)| is_key(key))
        || ["configuration data", "include "]
            .iter()
            .any(|it| first.to_ascii_lowercase().starts_with(it));
    if !begins_well {
        return None;
    }
    let has = |key: &str| {
        lines()
            .filter_map(|line| line.split_once('='))
            .any(|it| it.0.trim_end().eq_ignore_ascii_case(key))
    };
    let by_opener = || OPENERS.iter().find(|(key, ..)| has(key)).map(|(.., name)| *name);
    let name = if USUAL_SETTINGS.into_iter().any(has) { Some("settings") } else { by_opener() };
    name.map(|name| (Form::Pairs, name))
}

fn table_kind(
    table: &Table<'_>,
) -> Option<&'static (&'static [&'static str], ItemKind, &'static str)> {
    let has_jobs = table.has(&["JobID", "gpus", "num_gpu", "cpus"]);
    TABLES.iter().find(|(columns, ..)| !has_jobs && columns.iter().all(|name| table.has(&[name])))
}

pub(super) fn read(file: &Trace) -> Result<Vec<Item>> {
    let (name, text) = (Arc::from(&*file.name), without_byte_order_mark(&file.text));
    let line_end = if text.contains('\n') { '\n' } else { '\r' };
    let lines =
        text.split(line_end).zip(1..).map(|(line, number)| (line, (Arc::clone(&name), number)));
    match form(text) {
        Some((Form::Pairs, _)) => Ok(pairs(lines)),
        Some((Form::Dump, _)) => Ok(dump(lines)),
        Some((Form::Table(kind), _)) => table(file, kind, &name),
        None => Ok(Vec::new()),
    }
}

/// An item goes on over lines that end in a backslash, or that `scontrol` has indented.
fn pairs<'a>(lines: impl Iterator<Item = (&'a str, Place)>) -> Vec<Item> {
    let (mut items, mut settings) = (Vec::<Item>::new(), Item::new(ItemKind::Settings));
    let (mut goes_on, mut is_open) = (false, false);
    for (line, place) in lines {
        let text = line.split('#').next().unwrap_or_default().trim();
        let (is_continued, text) = (goes_on, text.trim_end_matches('\\'));
        goes_on = line.trim_end().ends_with('\\');
        settings.is_printed |= text.starts_with("Configuration data");
        let words = words(text);
        let first = words.first().map_or("", |word| word.split('=').next().unwrap_or(word));
        let opened = OPENERS.iter().find(|(key, ..)| key.eq_ignore_ascii_case(first));
        // A reservation of some cores lists its nodes under it.
        let is_indented = line.starts_with([' ', '\t']);
        let is_within = is_indented
            && is_open
            && items.last().is_some_and(|it| it.kind == ItemKind::Reservation);
        match opened {
            Some((_, kind, _)) if !is_continued && !is_within => {
                items.push(Item::new(*kind));
                is_open = true;
            }
            _ => is_open &= is_continued || is_indented && !text.is_empty(),
        }
        let item = match items.last_mut() {
            Some(item) if is_open => item,
            _ => &mut settings,
        };
        if let Some((key, value)) = text.split_once(" =").filter(|(key, _)| !key.contains('=')) {
            item.insert(key.trim(), value.trim(), &place);
        } else if first.eq_ignore_ascii_case("include") {
            item.insert(first, "file", &place);
        } else {
            for (key, value) in words.iter().filter_map(|word| word.split_once('=')) {
                item.insert(key, value.trim_matches('"'), &place);
            }
            // A reason is free text, and ends in who gave it and when.
            if let Some((_, reason)) = line.split_once("Reason=") {
                item.insert("Reason", reason.trim(), &place);
            }
        }
        item.is_printed |= ["CPUTot", "TotalCPUs"].iter().any(|key| item.has(key));
    }
    // The lines of gres.conf open as nodes do.
    items.retain(|item| item.kind != ItemKind::Node || !item.has("Name"));
    with_defaults(items).into_iter().chain([settings]).collect()
}

/// Gives each node and partition the settings of the `DEFAULT` entries above it.
fn with_defaults(items: Vec<Item>) -> Vec<Item> {
    let mut defaults = BTreeMap::new();
    let complete = items.into_iter().filter_map(|item| {
        let name = item.name("NodeName").or(item.name("PartitionName"));
        let is_default = name.is_some_and(|name| name.eq_ignore_ascii_case("default"));
        let item = defaults.get(&item.kind).cloned().unwrap_or(Item::new(item.kind)).merged(item);
        if is_default {
            defaults.insert(item.kind, item);
            return None;
        }
        Some(item)
    });
    complete.collect()
}

/// Cuts at spaces, except within quotation marks.
fn words(text: &str) -> Vec<&str> {
    split_outside('"', text, char::is_whitespace)
}

fn split_outside(quote: char, text: &str, is_separator: fn(char) -> bool) -> Vec<&str> {
    let mut is_quoted = false;
    let parts = text.split(|letter| {
        is_quoted ^= letter == quote;
        !is_quoted && is_separator(letter)
    });
    parts.filter(|part| !part.is_empty()).collect()
}

/// Reads lines such as `Account - 'vision':Fairshare=2`, each under the last `Parent`.
fn dump<'a>(lines: impl Iterator<Item = (&'a str, Place)>) -> Vec<Item> {
    let (mut items, mut parent) = (Vec::new(), "root");
    for (line, place) in lines {
        let Some((kind, rest)) = line.trim().split_once(" - ") else { continue };
        let parts = split_outside('\'', rest, |letter| letter == ':');
        let name = parts.first().map_or("", |name| name.trim_matches(['\'', '"']));
        let names: &[(&str, &str)] = match kind {
            "Cluster" => &[("Account", "root")],
            "Account" => &[("Account", name), ("ParentName", parent)],
            "User" => &[("Account", parent), ("User", name)],
            "Parent" => {
                parent = name;
                continue;
            }
            _ => continue,
        };
        let mut item = Item::new(ItemKind::Association);
        let settings = parts.iter().filter_map(|part| part.split_once('='));
        for (key, value) in names.iter().copied().chain(settings) {
            item.insert(key, value.trim_matches(['\'', '"']), &place);
        }
        items.push(item);
    }
    items
}

fn table(file: &Trace, kind: ItemKind, name: &Arc<str>) -> Result<Vec<Item>> {
    let mut items = Vec::new();
    let Some(table) = Table::find(file, |it| table_kind(it).is_some()) else { return Ok(items) };
    table.of_sacct().for_each_row(&mut |row| {
        let (mut item, place) = (Item::new(kind), (name.clone(), row.line()));
        for (column, key) in row.table.header() {
            item.insert(key, row.text(Some(column)).unwrap_or_default(), &place);
        }
        items.push(item);
        Ok(())
    })?;
    Ok(items)
}
