//! The Standard Workload Format of the Parallel Workloads Archive.

use std::collections::{BTreeMap, BTreeSet};

use super::log::{Log, Skip};
use super::record::Record;
use crate::base::error::Result;
use crate::base::units::{Bytes, Time};
use crate::scenario::Trace;
use crate::workload::cell;
use crate::workload::table::refusal;

pub(crate) const FIELDS: usize = 18;
// The fields that are read, numbered as in the standard.
const JOB: usize = 1;
const SUBMIT: usize = 2;
const WAIT: usize = 3;
const RUN_TIME: usize = 4;
const PROCESSORS: usize = 5;
const REQUESTED_TIME: usize = 9;
const REQUESTED_MEMORY: usize = 10;
const STATUS: usize = 11;
pub(crate) const USER: usize = 12;
pub(crate) const GROUP: usize = 13;
const PARTITION: usize = 16;

/// The lines that are neither empty nor comments, with their numbers.
fn rows(text: &str) -> impl Iterator<Item = (&str, usize)> {
    let line_end = if text.trim_end().contains('\n') { '\n' } else { '\r' };
    text.split(line_end)
        .map(str::trim)
        .zip(1..)
        .filter(|(row, _)| !row.is_empty() && !row.starts_with(';'))
}

/// Whether the first row is a run of numbers. It need not be whole, so that its fault gets named.
pub(super) fn is_swf(text: &str) -> bool {
    rows(text).next().is_some_and(|(row, _)| {
        let numbers = row.split_whitespace().filter(|field| field.parse::<f64>().is_ok());
        numbers.count() > FIELDS / 2
    })
}

pub(super) fn read<'a>(trace: &'a Trace, text: &str) -> Result<Log<'a>> {
    let mut log = Log::new(trace, "swf");
    log.epoch = stated(text, "UnixStartTime:").map(Time::from_secs);
    let [hosts, cores] = ["MaxNodes:", "MaxProcs:"].map(|key| stated(text, key));
    log.stated_size = hosts.or(cores).zip(cores.or(hosts));
    let (mut fields, mut parts) = (Vec::new(), Vec::new());
    for (row, line) in rows(text) {
        fields.clear();
        fields.extend(row.split_whitespace());
        match record(&Fields(&fields), line) {
            Ok(Read::Job(record)) => log.add(record),
            Ok(Read::Part(record)) => parts.push(record),
            Ok(Read::Untimed) => log.skip(Skip::NoSubmitTime, line, 0.0),
            Err(cause) => log.skip_faulty(line, refusal(trace, Some(line), cause)),
        }
    }
    join_parts(&mut log, parts);
    Ok(log)
}

/// A number that the header states.
fn stated(text: &str, key: &str) -> Option<u64> {
    let lines = text.split(['\n', '\r']).map(str::trim).filter(|line| !line.is_empty());
    let mut header = lines.map_while(|line| line.strip_prefix(';'));
    let rest = header.find_map(|line| line.trim().strip_prefix(key))?;
    rest.split_whitespace().next()?.parse::<u32>().ok().filter(|it| *it > 0).map(u64::from)
}

/// A job that ran in parts is their sum, unless a row of its own gives that.
fn join_parts(log: &mut Log<'_>, parts: Vec<Record>) {
    if parts.is_empty() {
        return;
    }
    let whole: BTreeSet<String> = log.records.iter().map(|record| record.name.clone()).collect();
    let mut joined = BTreeMap::<String, usize>::new();
    for part in parts {
        match joined.get(&part.name) {
            Some(first) => log.records[*first].duration += part.duration,
            None if whole.contains(&part.name) => {}
            None => {
                joined.insert(part.name.clone(), log.records.len());
                log.add(part);
                continue;
            }
        }
        log.skip(Skip::Step, part.line, 0.0);
    }
}

struct Fields<'a>(&'a [&'a str]);

impl Fields<'_> {
    /// Reads a field. A negative number means unknown, and gives `None`.
    fn get<T>(
        &self,
        number: usize,
        parse: fn(&str) -> Result<T, String>,
    ) -> Result<Option<T>, String> {
        let text = self.0[number - 1];
        if text.starts_with('-') && text.parse::<f64>().is_ok() {
            return Ok(None);
        }
        parse(text).map(Some).map_err(|cause| format!("in field {number}, {cause}"))
    }

    fn count(&self, number: usize) -> Result<Option<u32>, String> {
        self.get(number, cell::count)
    }

    /// A number that only names something, so that no spelling of it is a fault.
    fn label(&self, number: usize) -> Option<String> {
        self.count(number).ok()?.map(|label| label.to_string())
    }

    fn time(&self, number: usize) -> Result<Option<Time>, String> {
        self.get(number, |text| Time::parse_or_in(text, "s"))
    }
}

enum Read {
    Job(Record),
    /// One stretch of a job that was checkpointed or swapped out. Only the first has a submit time.
    Part(Record),
    Untimed,
}

/// Some logs add fields of their own after the standard's.
fn record(fields: &Fields<'_>, line: usize) -> Result<Read, String> {
    if fields.0.len() < FIELDS {
        return Err(format!(
            "this row has {} fields, but SWF has {FIELDS}. Complete or remove it.",
            fields.0.len()
        ));
    }
    let (cpus, submit) = (fields.count(PROCESSORS)?.unwrap_or(0), fields.time(SUBMIT)?);
    let memory_each = fields.get(REQUESTED_MEMORY, |text| Bytes::parse_or_in(text, "KiB"))?;
    let record = Record {
        line,
        name: fields.0[JOB - 1].to_owned(),
        submit: submit.unwrap_or_default(),
        cpus,
        memory: memory_each.unwrap_or_default().times(cpus),
        duration: fields.time(RUN_TIME)?.unwrap_or_default(),
        estimate: fields.time(REQUESTED_TIME)?,
        organisation: fields.count(GROUP)?.map(|group| format!("group-{group}").into()),
        user: fields.label(USER).map(|user| format!("user-{user}").into()),
        partition: fields.label(PARTITION).map(Box::from),
        wait: fields.time(WAIT)?,
        ..Record::default()
    };
    Ok(match (fields.count(STATUS)?, submit) {
        (Some(2..=4), _) => Read::Part(record),
        (_, None) => Read::Untimed,
        (_, Some(_)) => Read::Job(record),
    })
}
