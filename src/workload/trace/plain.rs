//! A table whose columns are job keys: by their own names, by those of Tiresias and the SwitchML
//! simulator, or as the scenario maps them.

use super::days::Days;
use super::log::{Log, Skip};
use super::moment::Moments;
use super::record::{Progress, Record};
use super::unknown;
use crate::base::error::{Error, Result, excerpt, unknown_name};
use crate::base::units::Time;
use crate::base::warning::{Consequence, Remedy};
use crate::base::{hostlist, limits};
use crate::scenario::{Trace, Workload};
use crate::workload::cell;
use crate::workload::table::{Column, Table, refusal};

pub(super) const GPUS: &[&str] = &["gpus", "num_gpu", "num_gpus"];
pub(super) const SUBMIT: &[&str] = &["submit", "submit_time"];

/// The job keys in two groups, of which the first has the first choice of columns.
const MAIN_KEYS: [&str; 10] = *Workload::COLUMN_KEYS.first_chunk().unwrap();
const OTHER_KEYS: [&str; 9] = *Workload::COLUMN_KEYS.last_chunk().unwrap();

/// The header names that stand for a job key.
fn names<'a>(key: &'a str, settings: &'a Workload) -> Vec<&'a str> {
    match (settings.columns.get(key), key) {
        (Some(mapped), _) => vec![mapped],
        (None, "name") => vec![key, "job_id"],
        (None, "submit") => SUBMIT.into(),
        (None, "gpus") => GPUS.into(),
        (None, "model") => vec![key, "model_name"],
        (None, "iterations") => vec![key, "iteration"],
        (None, "start") => vec![key, "start_time"],
        (None, "end") => vec![key, "end_time"],
        // Only a scenario can say that the GPUs are for each worker.
        (None, "workers") => Vec::new(),
        (None, "organisation") => vec![key, "organization"],
        (None, _) => vec![key],
    }
}

/// The table that has every column that the scenario names.
pub(super) fn find_mapped<'a>(trace: &'a Trace, settings: &Workload) -> Result<Table<'a>> {
    let has_size =
        |table: &Table<'_>| ["gpus", "cpus"].iter().any(|key| table.has(&names(key, settings)));
    let table = Table::find(trace, has_size)
        .or_else(|| Table::find(trace, |table| table.names().count() > 1))
        .ok_or_else(|| unknown(trace))?;
    if let Some((key, name)) = settings.columns.iter().find(|(_, name)| !table.has(&[name])) {
        let message = unknown_name("column", name, table.names());
        return Err(Error::at(format!("workload.columns.{key}"), message));
    }
    if !has_size(&table) {
        let header = excerpt(&table.names().collect::<Vec<_>>().join(", "));
        let message = format!("say which column holds `gpus` or `cpus`. The trace has: {header}");
        return Err(Error::at("workload.columns", message));
    }
    Ok(table)
}

pub(super) fn read<'a>(
    trace: &'a Trace,
    table: &Table<'_>,
    settings: &Workload,
) -> Result<Log<'a>> {
    let headers = MAIN_KEYS.map(|key| names(key, settings));
    let columns: [Option<Column>; _] = table.columns(headers.each_ref().map(Vec::as_slice))?;
    // A column that another key has taken, as in `gpus = "gpu"`, is not read by its own name too.
    let [user, partition, gpu, priority, qos, start, end, hosts, workers] = OTHER_KEYS.map(|key| {
        let is_free = |column: &Column| {
            settings.columns.contains_key(key) || !columns.contains(&Some(*column))
        };
        table.column(&names(key, settings)).filter(is_free)
    });
    let [name, submit, gpus, cpus, memory, model, iterations, duration, estimate, organisation] =
        columns;
    let unit = |key, default| settings.units.get(key).map_or(default, String::as_str);
    let [submit_unit, duration_unit, estimate_unit] =
        ["submit", "duration", "estimate"].map(|key| unit(key, "s"));
    let memory_unit = unit("memory", "");

    let mut log = Log::new(trace, "csv");
    let has_own_length = duration.or(iterations).is_some();
    if !has_own_length && start.and(end).is_none() {
        let message = "the jobs have no length. Add a `duration` or an `iterations` column, or `start` and `end`, or name them under [workload.columns].";
        return Err(refusal(trace, None, message));
    }
    let (has_waits, submit) = (submit.is_some(), submit.or(start));
    let days = Days::of(table, submit, settings);
    if submit.is_none() {
        let text = "has no `submit` column, so its jobs all arrive at 0 s.";
        log.warn(Consequence::Ignored, text, Remedy::review("workload.columns"));
    }
    let mut moments = Moments::default();
    let mut without_model = 0;
    let (mut odd_priority, mut odd_gpu) = (None, None);
    log.read_rows(table, &mut |log, row| {
        let (gpus, cpus): (Option<u32>, _) = (row.count(gpus)?, row.count(cpus)?);
        gpus.or(cpus).ok_or_else(|| row.lacks("GPU count"))?;
        let mut moment = |column| match days {
            Days::Are => Ok(row.time(column, "s")?.map(Days::since_1970)),
            _ => moments.date_or_time(row, column, submit_unit),
        };
        let submit = match submit {
            Some(_) => moment(submit)?.ok_or_else(|| row.lacks("submit time"))?,
            None => Time::ZERO,
        };
        let (start, end) = (moment(start)?, moment(end)?);
        log.reaches(&[Some(submit), start, end]);
        if !has_own_length && start.is_none() {
            log.skip(Skip::NeverStarted, row.line(), 0.0);
            return Ok(());
        }
        let is_running = !has_own_length && end.is_none();
        let of_run = match (start, end) {
            (Some(start), Some(end)) => Some(end.since(start)),
            (Some(_), None) if is_running => Some(Time::ZERO),
            _ => None,
        };
        let (mut iterations, duration) =
            (row.count(iterations)?, row.time(duration, duration_unit)?.or(of_run));
        let workers: u32 = row.count(workers)?.unwrap_or(1);
        let host_count = row.count::<u32>(hosts).ok().flatten();
        let hosts: Option<Box<str>> = if host_count.is_some() { None } else { row.string(hosts) };
        let listed =
            hosts.as_ref().and_then(|it| hostlist::expand(it, limits::HOSTS as usize).ok());
        let model = row.string(model);
        match (iterations, &model, duration) {
            (None, _, None) => return Err(row.lacks("duration or iteration count")),
            (Some(1..), None, None) => {
                return Err(row.lacks("model for its iterations, and no duration"));
            }
            (Some(1..), None, Some(_)) => {
                without_model += 1;
                iterations = None;
            }
            _ => {}
        }
        let rank = row.text(priority).map_or(Some(0), whole_number);
        if rank.is_none() {
            odd_priority.get_or_insert(row.line());
        }
        if row.text(gpu).is_some_and(is_gpu_count) {
            odd_gpu.get_or_insert(row.line());
        }
        log.add(Record {
            line: row.line(),
            name: row.string(name).unwrap_or_else(|| log.row_name()),
            submit,
            gpus: gpus.unwrap_or(0).saturating_mul(workers),
            cpus: cpus.unwrap_or(0u32).saturating_mul(workers),
            memory: row.bytes(memory, memory_unit)?.unwrap_or_default().times(workers),
            duration: duration.unwrap_or_default(),
            model,
            iterations: iterations.filter(|count| *count > 0),
            estimate: row.time(estimate, estimate_unit)?,
            organisation: row.string(organisation),
            user: row.string(user),
            partition: row.string(partition),
            gpu_types: cell::gpu_types(row.text(gpu)),
            qos: row.string(qos),
            host_count: host_count.or(listed.map(|names| names.len() as u32)).filter(|it| *it > 0),
            hosts,
            wait: if has_waits { start.map(|start| start.since(submit)) } else { None },
            progress: match start {
                Some(since) if is_running => Progress::Running { since },
                _ => Progress::Finished,
            },
            priority: rank.unwrap_or(0),
            ..Record::default()
        });
        Ok(())
    })?;
    if iterations.is_some() && model.is_none() {
        let text = "has no `model` column, so its iterations are not used.";
        log.warn(Consequence::Ignored, text, Remedy::review("workload.columns"));
    } else if without_model > 0 {
        let text = format!(
            "gives {without_model} of its jobs iterations but no model, so they run for their duration and send nothing."
        );
        log.warn(Consequence::Ignored, &text, Remedy::review("workload.mix"));
    }
    if let Some(line) = odd_priority {
        for record in &mut log.records {
            record.priority = 0;
        }
        let text = format!(
            "has a `priority` that is not a whole number on line {line}, so that column is ignored."
        );
        log.warn(Consequence::Ignored, &text, Remedy::manual("traces.md#trainyards-csv"));
    }
    if let Some(line) = odd_gpu {
        for record in &mut log.records {
            record.gpu_types.clear();
        }
        let text = format!(
            "has a `gpu` that is a count and not a type on line {line}, so that column is ignored."
        );
        log.warn(Consequence::Ignored, &text, Remedy::manual("traces.md#trainyards-csv"));
    }
    days.warn(&mut log, settings);
    log.is_dated = moments.are_dates() || days == Days::Are;
    Ok(log)
}

fn whole_number(text: &str) -> Option<i32> {
    let (sign, digits) = text.strip_prefix('-').map_or((1, text), |digits| (-1, digits));
    cell::count::<i32>(digits).ok().map(|number| sign * number)
}

/// A larger number, such as 4090, names a type.
fn is_gpu_count(text: &str) -> bool {
    text.parse::<f64>().is_ok_and(|number| number < 1000.0)
}
