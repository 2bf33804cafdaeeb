//! What the rows of a dump have to do with each other: repeats, runs of one job, arrays, the parts of
//! a heterogeneous job, and dependencies.

use std::collections::{BTreeMap, BTreeSet};

use crate::base::units::Time;
use crate::workload::trace::log::{Log, Skip};
use crate::workload::trace::record::{Progress, Record};

/// A job that became eligible this soon after another of its user's ended is taken to have followed it.
const AT_ONCE: Time = Time::from_secs(5);
/// Slurm notices within its main loop's interval that a stated dependency is met.
const SOON: Time = Time::MINUTE;

/// `withdrawn` has the id and the submission of each job that ended without starting.
pub(super) fn relate(log: &mut Log<'_>, withdrawn: &BTreeSet<(String, Time)>) {
    drop_repeats(log, withdrawn);
    let records = &mut log.records;
    for (serial, record) in records.iter_mut().enumerate() {
        record.serial = serial;
    }
    let reruns = link_runs(records);
    link_parts_and_tasks(records);
    link_dependencies(records, &reruns);
}

fn submitted(record: &Record) -> Time {
    record.submit - record.details().map_or(Time::ZERO, |details| details.held)
}

/// The positions of the records, by id and then by submission.
fn by_id(records: &[Record]) -> Vec<usize> {
    let mut order: Vec<usize> = (0..records.len()).collect();
    order.sort_by_key(|at| (&records[*at].name, submitted(&records[*at])));
    order
}

/// Of the rows that overlapping dumps have for one run, the one that is furthest along is kept.
fn drop_repeats(log: &mut Log<'_>, withdrawn: &BTreeSet<(String, Time)>) {
    let records = &log.records;
    let is_same = |a: &usize, b: &usize| {
        let (a, b) = (&records[*a], &records[*b]);
        (&a.name, submitted(a), &a.user) == (&b.name, submitted(b), &b.user)
            && a.start().zip(b.start()).is_none_or(|(a, b)| a == b)
    };
    let mut is_kept = vec![false; records.len()];
    for rows in by_id(records).chunk_by(is_same) {
        let how_far = |at: &&usize| (records[**at].end().is_some(), records[**at].wait.is_some());
        let Some(&best) = rows.iter().rev().max_by_key(how_far) else { continue };
        let record = &records[best];
        is_kept[best] = record.progress != Progress::Pending
            || !withdrawn.contains(&(record.name.clone(), submitted(record)));
    }
    for (record, is_kept) in std::mem::take(&mut log.records).into_iter().zip(is_kept) {
        if is_kept { log.records.push(record) } else { log.skip(Skip::Repeated, record.line, 0.0) }
    }
}

/// Links each preempted run to the next, and returns the positions of all runs but a job's first.
fn link_runs(records: &mut [Record]) -> BTreeSet<usize> {
    let mut reruns = BTreeSet::new();
    for pair in by_id(records).windows(2) {
        if records[pair[0]].name == records[pair[1]].name {
            reruns.insert(pair[1]);
            if let Some(details) =
                records[pair[0]].details.as_mut().filter(|details| details.was_preempted)
            {
                details.next_run = Some(pair[1]);
            }
        }
    }
    reruns
}

fn link_parts_and_tasks(records: &mut [Record]) {
    let array = |record: &Record| record.name.split_once('_').map(|(array, _)| array.to_owned());
    let limits = records.iter().filter_map(|it| Some((it.details()?.throttle?.1, array(it)?)));
    let limits: BTreeMap<String, u32> = limits.map(|(limit, array)| (array, limit)).collect();
    // Only a wait after its array's first task became eligible can be due to the throttle.
    let mut openings = BTreeMap::new();
    for record in records.iter() {
        if let Some((array, _)) = array(record).and_then(|it| limits.get_key_value(&it)) {
            let opening = openings.entry(array).or_insert(record.submit);
            *opening = record.submit.min(*opening);
        }
    }
    let (mut first_tasks, mut first_parts) = (BTreeMap::new(), BTreeMap::new());
    for (position, record) in records.iter_mut().enumerate() {
        if let Some((array, limit)) = array(record).and_then(|it| limits.get_key_value(&it)) {
            let (throttled, details) = (record.submit - openings[array], record.details_mut());
            if details.dependencies.is_empty() {
                details.held = details.held.min(throttled);
            }
            details.throttle = Some((*first_tasks.entry(array).or_insert(position), *limit));
            details.was_held_by_others = true;
        }
        // Each run of a heterogeneous job has its own start.
        if let Some((whole, _)) = record.name.split_once('+') {
            let first = *first_parts.entry((whole.to_owned(), record.start())).or_insert(position);
            record.details_mut().first_part = Some(first).filter(|first| *first != position);
        }
    }
}

/// A job follows only those that were submitted before it, so no wait is circular.
fn link_dependencies(records: &mut [Record], reruns: &BTreeSet<usize>) {
    let could_follow = |record: &Record| {
        record
            .details()
            .is_some_and(|details| details.held > Time::ZERO || !details.dependencies.is_empty())
    };
    if !records.iter().any(could_follow) {
        return;
    }
    // The id of an array or a heterogeneous job stands for whichever of its parts ended last.
    let (mut by_id, mut by_end) = (BTreeMap::<&str, (Time, usize)>::new(), BTreeMap::new());
    for (position, record) in records.iter().enumerate() {
        let end = (record.end().unwrap_or(Time::NEVER), position);
        for id in [&record.name, record.name.split(['_', '+']).next().unwrap_or_default()] {
            by_id.entry(id).and_modify(|last| *last = end.max(*last)).or_insert(end);
        }
        by_end.insert((record.user.as_deref(), end.0), end);
    }
    let mut links = Vec::new();
    for (position, record) in records.iter().enumerate().filter(|(_, it)| could_follow(it)) {
        let Some(details) = record.details() else { continue };
        if reruns.contains(&position) {
            continue;
        }
        let mut after: Vec<(Time, usize)> =
            details.dependencies.iter().filter_map(|id| by_id.get(&**id).copied()).collect();
        let is_unexplained =
            !details.has_command && details.throttle.is_none() && details.reservation.is_none();
        if is_unexplained && details.held > AT_ONCE && record.user.is_some() {
            let user = record.user.as_deref();
            let just_before = (user, record.submit.since(AT_ONCE))..=(user, record.submit);
            after.extend(by_end.range(just_before).next_back().map(|it| *it.1));
        }
        after.retain(|(_, at)| (submitted(&records[*at]), *at) < (submitted(record), position));
        if let Some((last_end, _)) = after.iter().max() {
            let explains_hold = record.submit <= *last_end + SOON;
            links.push((position, after.iter().map(|(_, at)| *at).collect(), explains_hold));
        }
    }
    for (position, after, explains_hold) in links {
        let details = records[position].details_mut();
        (details.after, details.was_held_by_others) = (after, explains_hold);
    }
}
