//! The output of `sacct --json`, rewritten as rows.
//!
//! From Slurm 23.02 on, a number may be an object with `set`, `infinite` and `number`, and a state is
//! a list.

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::command::essentials;
use crate::base::error::Result;
use crate::scenario::Trace;
use crate::workload::trace::json;

pub(in crate::workload::trace) const HEADER: &str = "JobID|User|Account|Partition|QOS|State|Submit|\
    Eligible|Start|End|ElapsedRaw|TimelimitRaw|Reservation|NodeList|SubmitLine|ReqTRES|AllocTRES";

#[derive(Deserialize)]
struct Dump<'a> {
    #[serde(borrow)]
    jobs: Vec<&'a RawValue>,
}

pub(in crate::workload::trace) fn is_sacct(text: &str) -> bool {
    let is_object = json::under_comments(text).0.trim_start().starts_with('{');
    is_object
        && text.contains("\"jobs\"")
        && (text.contains("\"submission\"") || text.contains("\"meta\""))
}

/// One row for each job, in the order that `sacct` prints as text. Several dumps may follow each other.
pub(in crate::workload::trace) fn rows(trace: &Trace, text: &str) -> Result<String> {
    let ((text, lines_above), mut rows) = (json::under_comments(text), Vec::new());
    let fault = |error| {
        json::fault(trace, lines_above, "this is not whole output of `sacct --json`", &error)
    };
    for dump in serde_json::Deserializer::from_str(text).into_iter::<Dump<'_>>() {
        // Each job is parsed by itself, since all of them at once would take many times the file's size.
        for job in dump.map_err(fault)?.jobs {
            let job = serde_json::from_str(job.get()).unwrap_or_default();
            let id = number(&job, "/array/job_id").filter(|id| *id > 0).or(number(&job, "/job_id"));
            let order = (number(&job, "/time/submission"), id, number(&job, "/array/task_id"));
            rows.push((order, row(&job)));
        }
    }
    rows.sort_by_key(|(order, _)| *order);
    Ok(rows.into_iter().map(|(_, row)| row).collect())
}

fn row(job: &Value) -> String {
    let text = |path| match job.pointer(path) {
        Some(Value::Array(list)) => list.first().and_then(Value::as_str).unwrap_or_default(),
        other => other.and_then(Value::as_str).unwrap_or_default(),
    };
    let shown = |path| number(job, path).map(|number| number.to_string()).unwrap_or_default();
    let moment = |path| match number(job, path) {
        Some(time @ 1..0xffff_fff0) => time.to_string(),
        _ => "None".to_owned(),
    };
    let of = |path| number(job, path).filter(|id| *id > 0);
    let id = match (of("/array/job_id"), of("/het/job_id")) {
        (Some(array), _) if number(job, "/array/task_id").is_none() => {
            format!("{array}_[{}]", text("/array/task"))
        }
        (Some(array), _) => format!("{array}_{}", shown("/array/task_id")),
        (_, Some(whole)) => format!("{whole}+{}", shown("/het/job_offset")),
        _ => shown("/job_id"),
    };
    let throttle = of("/array/limits/max/running/tasks").map(|limit| format!("--array=%{limit} "));
    let cells = [
        &id,
        text("/user"),
        text("/account"),
        text("/partition"),
        text("/qos"),
        text("/state/current"),
        &moment("/time/submission"),
        &moment("/time/eligible"),
        &moment("/time/start"),
        &moment("/time/end"),
        &shown("/time/elapsed"),
        &of("/time/limit")
            .filter(|it| *it < 0xffff_fff0)
            .map_or("UNLIMITED".into(), |it| it.to_string()),
        text("/reservation/name"),
        text("/nodes"),
        &(throttle.unwrap_or_default() + &essentials(text("/submit_line"), str::to_owned)),
        &resources(&job["tres"]["requested"]),
        &resources(&job["tres"]["allocated"]),
    ];
    cells.map(|cell| cell.replace(['|', '\n', '\r'], " ")).join("|") + "\n"
}

fn number(job: &Value, path: &str) -> Option<u64> {
    let value = job.pointer(path)?;
    let is_set = value["set"] != false && value["infinite"] != true;
    value.as_u64().or(if is_set { value["number"].as_u64() } else { None })
}

fn resources(list: &Value) -> String {
    let entries = list.as_array().into_iter().flatten().filter_map(|entry| {
        let (kind, count) = (entry["type"].as_str()?, number(entry, "/count")?);
        Some(match entry["name"].as_str().filter(|name| !name.is_empty()) {
            Some(name) => format!("{kind}/{name}={count}"),
            None => format!("{kind}={count}"),
        })
    });
    entries.collect::<Vec<_>>().join(",")
}
