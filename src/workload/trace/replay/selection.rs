//! Which of a trace's records a run has, and what it knows of the time before its start.

use std::collections::{BTreeMap, BTreeSet};

use crate::base::error::{Error, Result, unknown_name};
use crate::base::units::Time;
use crate::base::warning::{Consequence, Remedy};
use crate::scenario::{Filter, Names, Workload};
use crate::workload::trace::log::Log;
use crate::workload::trace::record::{Progress, Record, gpu_hours};

/// The time of the trace that is 0 s of the run.
pub(super) fn origin(log: &Log<'_>, settings: &Workload) -> Time {
    if settings.start_empty || settings.submit_at_once {
        return settings.from;
    }
    settings.from.max(log.window_start)
}

/// For each kind of job that ran before `origin`, one of them, and how much of their running time
/// has not faded by then.
pub(super) fn past_use(log: &Log<'_>, origin: Time, half_life: Time) -> Vec<(Record, f64)> {
    let left_of = |time: Time| libm::exp2(-origin.since(time).picos_f64() / half_life.picos_f64());
    let mut kinds = BTreeMap::new();
    for record in &log.records {
        let Some(start) = record.start().filter(|start| *start < origin) else { continue };
        let Record { organisation, user, qos, partition, gpu_types, .. } = record;
        let size = (record.gpus, record.cpus, record.memory.0, record.host_count);
        let kind = kinds.entry((organisation, user, qos, partition, gpu_types, size));
        kind.or_insert((record, 0.0)).1 += left_of(start + record.duration) - left_of(start);
    }
    kinds.into_values().map(|(record, weight)| (record.clone(), weight)).collect()
}

/// Keeps the jobs of the owners and partitions that `filter` names, and refuses a name that has none.
pub(super) fn filter(log: &mut Log<'_>, filter: &Filter) -> Result<()> {
    type Column = fn(&Record) -> Option<&str>;
    let columns: [(&str, &str, _, Column); 3] = [
        ("organisations", "organisation", &filter.organisations, |it| it.organisation.as_deref()),
        ("users", "user", &filter.users, |it| it.user.as_deref()),
        ("partitions", "partition", &filter.partitions, |it| it.partition.as_deref()),
    ];
    let mut is_kept = vec![true; log.records.len()];
    for (key, noun, names, column) in columns {
        let Some(names) = names.as_ref().map(Names::as_slice) else { continue };
        // A job that may run in several partitions lists them with commas.
        let own = |record| column(record).into_iter().flat_map(|all| all.split(',').chain([all]));
        let known: BTreeSet<&str> = log.records.iter().flat_map(own).collect();
        if let Some(name) = names.iter().find(|name| !known.contains(name.as_str())) {
            let message = match known.is_empty() {
                true => format!("the trace names no {noun}. Remove this."),
                false => unknown_name(noun, name, known),
            };
            return Err(Error::at(format!("workload.only.{key}"), message));
        }
        for (is_kept, record) in is_kept.iter_mut().zip(&log.records) {
            *is_kept &= own(record).any(|own| names.iter().any(|name| name == own));
        }
    }
    let (count, mut is_kept) = (log.records.len(), is_kept.into_iter());
    log.records.retain(|_| is_kept.next() == Some(true));
    if log.records.len() < count {
        let text = format!("is filtered to {} of its {count} jobs.", log.records.len());
        log.warn(Consequence::Omitted, &text, Remedy::review("workload.only"));
    }
    Ok(())
}

/// Keeps the window's jobs, and then the first of them.
pub(super) fn select(log: &mut Log<'_>, origin: Time, settings: &Workload) {
    let window = origin..settings.until.unwrap_or(Time::NEVER);
    let is_carried = |record: &Record| {
        let is_there = record.start().map(|start| start + record.duration > origin);
        record.submit < origin
            && !(settings.start_empty || settings.submit_at_once)
            && is_there.unwrap_or(record.progress == Progress::Pending)
    };
    let is_kept = |record: &Record| window.contains(&record.submit) || is_carried(record);
    let outside = log.records.iter().filter(|record| !is_kept(record));
    if let jobs @ 1.. = outside.clone().count() {
        let text = format!(
            "has {jobs} of its {} jobs outside the window, which omits {:.1} of its {:.1} GPU-hours.",
            log.records.len(),
            gpu_hours(outside),
            gpu_hours(&log.records)
        );
        log.warn(Consequence::Omitted, &text, Remedy::review("workload.from"));
        log.records.retain(is_kept);
    }
    if settings.first_jobs.is_some() || settings.submit_at_once {
        log.records.sort_by_key(|record| record.submit);
    }
    if let Some(kept) =
        settings.first_jobs.map(|kept| kept as usize).filter(|kept| *kept < log.records.len())
    {
        let text = format!(
            "is cut to the first {kept} of {} jobs, which omits {:.1} of their {:.1} GPU-hours.",
            log.records.len(),
            gpu_hours(&log.records[kept..]),
            gpu_hours(&log.records)
        );
        log.warn(
            Consequence::Omitted,
            &text,
            Remedy::set("Replay them all", "workload.first_jobs", ""),
        );
        log.records.truncate(kept);
    }
}

/// Makes one job of the runs that preemption cut a job into, for a run that preempts by itself.
/// It has the first run's arrival and the last one's length.
pub(super) fn join_runs(records: &mut Vec<Record>) {
    let next_of = |record: &Record| record.details()?.next_run;
    if !records.iter().any(|record| next_of(record).is_some()) {
        return;
    }
    let positions: BTreeMap<usize, usize> =
        records.iter().enumerate().map(|(position, record)| (record.serial, position)).collect();
    let next = |record: &Record| positions.get(&next_of(record)?).copied();
    let mut is_later = vec![false; records.len()];
    for position in records.iter().filter_map(next) {
        is_later[position] = true;
    }
    for first in (0..records.len()).filter(|position| !is_later[*position]) {
        let mut last = first;
        while let Some(later) = next(&records[last]) {
            last = later;
            if records[last].progress != Progress::Pending {
                records[first].duration = records[first].duration.max(records[last].duration);
            }
        }
        // Whatever followed the job followed its last run.
        records[first].serial = records[last].serial;
    }
    let mut is_later = is_later.into_iter();
    records.retain(|_| is_later.next() == Some(false));
}
