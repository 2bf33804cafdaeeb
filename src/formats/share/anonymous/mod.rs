//! Replaces the names in a shared run's files with numbered ones, such as `user-3`.
//!
//! A file keeps only the fields that Trainyard reads, because any other could hold a name: a host,
//! a folder or a comment. Partitions, models and GPU types keep their names, which scenarios use.

mod batsim;
mod philly;
mod pseudonyms;
mod settings;
mod swf;
mod table;

use pseudonyms::Pseudonyms;

use super::Shared;
use crate::base::error::{Error, Result};
use crate::base::text::without_byte_order_mark;
use crate::scenario::{Input, Scenario, Trace};
use crate::workload::table::Table;
use crate::workload::{Inspection, inspect, trace};

/// A shared run whose files name no user, account, host, job or client.
pub struct Anonymous {
    pub shared: Shared,
    /// Whether any job has another name. Its random draws follow its name, so they then differ too.
    pub has_renamed_jobs: bool,
}

impl Anonymous {
    /// A name has the same stand-in in every variant, and in the settings that refer to it.
    pub fn new(mut shared: Shared) -> Result<Self> {
        let mut names = Pseudonyms::default();
        let has_names = shared.is_private() || shared.inputs().any(|input| input.trace.is_some());
        // Hosts are numbered in the cluster's order, so that its list of them stays short.
        let scenario = Scenario::read(&shared.input.scenario).ok();
        names.of_hosts(&scenario.and_then(|it| it.cluster.host_names).unwrap_or_default());
        for input in shared.inputs_mut().filter(|it| it.trace.is_some() || it.data.is_some()) {
            replace_in_files(input, &mut names)?;
        }
        if has_names {
            settings::replace(&mut shared, &mut names)?;
        }
        Ok(Self { shared, has_renamed_jobs: names.has_renamed_jobs() })
    }
}

fn replace_in_files(input: &mut Input, names: &mut Pseudonyms) -> Result<()> {
    let scenario = Scenario::read(&input.scenario)?;
    if let Some(data) = &mut input.data {
        data.text = table::data(data, &scenario, names).ok_or_else(|| unsupported(data))?;
    }
    let Some(trace) = &input.trace else { return Ok(()) };
    let (before, text) = (inspect(input)?, without_byte_order_mark(&trace.text));
    let text = match before.format {
        "swf" => Some(swf::trace(text, names)),
        "philly" => philly::trace(text, names),
        "batsim" => batsim::trace(text, names),
        format => {
            let rewritten = trace::rewritten(trace)?;
            let table = match &rewritten {
                Some(it) => Some(Table::of_rows(&trace.name, it.header, &it.rows)),
                None => trace::table(trace, &scenario.workload),
            };
            table.and_then(|table| table::trace(&table, format, &scenario.workload.columns, names))
        }
    };
    let refusal = unsupported(trace);
    let Some(text) = text else { return Err(refusal) };
    input.trace = Some(Trace { name: trace.name.clone(), text });
    // A field that a reader needs, and that was dropped here, must not change a run unannounced.
    match inspect(input) {
        Ok(after) if totals(&after) == totals(&before) => Ok(()),
        _ => Err(refusal),
    }
}

/// What replacing names must leave as it was.
fn totals(trace: &Inspection) -> impl PartialEq + use<> {
    let jobs = [trace.finished, trace.running, trace.pending];
    let jobs = jobs.map(|totals| (totals.jobs, totals.gpu_seconds, totals.cpu_seconds));
    let groups = (trace.organisations, trace.by_partition.len(), trace.by_gpu_type.len());
    (jobs, groups, trace.span_s, trace.peak_gpus, trace.peak_cpus)
}

fn unsupported(file: &Trace) -> Error {
    let message = "its names cannot be replaced without changing what it says. Share it as it is, or leave it out.";
    Error::in_file(&file.name, None, message)
}
