//! Jobs from a trace. Each format's reader fills a [`Log`], which is then replayed or inspected.

mod alibaba;
mod batsim;
mod date;
mod days;
mod foreign;
mod helios;
mod inspect;
pub(crate) mod json;
mod log;
mod models;
mod moment;
mod nodes;
mod offer;
mod pbs;
mod philly;
mod plain;
mod record;
mod replay;
mod sacct;
pub(crate) mod swf;
mod window;

pub(crate) use inspect::inspect_log;
pub use inspect::{Inspection, LargestJob, Totals, inspect};
pub(crate) use log::Log;
pub(crate) use moment::Moments;
pub(crate) use offer::{Offer, Shape, cluster_phrase, like_built_in};
pub(crate) use record::{Record, highest};
pub(super) use replay::add;
pub(crate) use replay::{PastUse, Recorded};
pub(crate) use sacct::{Resources, essentials};

use super::table::{Table, refusal};
use crate::base::error::{Error, Result};
use crate::base::text::without_byte_order_mark;
use crate::scenario::{self, Trace};

/// What a table is, by its header.
#[derive(Clone, Copy)]
enum TableFormat {
    Sacct,
    Helios,
    Alibaba,
    Pollux,
    Plain,
    Nodes,
    /// Known, but not a trace to replay, for this reason.
    Unusable(&'static str),
}

impl TableFormat {
    fn of(table: &Table<'_>) -> Option<Self> {
        let has_all = |names: &[&str]| names.iter().all(|name| table.has(&[name]));
        Some(if table.has(sacct::ID) && table.has(sacct::SIZES) {
            Self::Sacct
        } else if has_all(&["gpu_num", "submit_time", "start_time", "end_time"]) {
            Self::Helios
        } else if has_all(&["cpu_milli", "num_gpu"]) && !table.has(&["duration"]) {
            Self::Alibaba
        } else if has_all(&["timestamp", "duration", "num_gpus"]) && !table.has(plain::SUBMIT) {
            Self::Pollux
        } else if table.has(plain::GPUS) || table.has(&["cpus"]) {
            Self::Plain
        } else if has_all(&["sn", "cpu_milli"]) || table.has(&["num_gpu_p_node"]) {
            Self::Nodes
        } else if table.names().any(|name| name == "JobID") {
            Self::Unusable(
                "this is sacct's output without the jobs' sizes. Run sacct again with AllocTRES, \
                 Submit, Start and End in its --format.",
            )
        } else if has_all(&["application", "num_replicas"]) {
            Self::Unusable(
                "this is a Pollux workload, whose jobs have no length. Add a `duration` column, \
                 and name the others under [workload.columns].",
            )
        } else {
            return None;
        })
    }
}

/// Reads a trace in whichever format its content shows, unless the scenario maps its columns.
pub(crate) fn read<'a>(trace: &'a Trace, settings: &scenario::Workload) -> Result<Log<'a>> {
    let text = without_byte_order_mark(&trace.text);
    let mut log = if settings.maps_columns() {
        plain::read(trace, &plain::find_mapped(trace, settings)?, settings)
    } else if let Some(message) = foreign::refusal(text) {
        Err(refusal(trace, None, message))
    } else if let Some(Rewritten { format, place, header, rows }) = rewritten(trace)? {
        let table = Table::of_rows(&trace.name, header, &rows);
        sacct::read(trace, &table, format).map(|mut log| {
            log.place = place;
            log
        })
    } else if json::is_json(text) && batsim::is_batsim(text) {
        batsim::read(trace, text)
    } else if json::is_json(text) {
        philly::read_json(trace, text)
    } else if swf::is_swf(text) {
        swf::read(trace, text)
    } else {
        read_table(trace, settings)
    }?;
    if log.nodes.is_none() {
        log.close()?;
    }
    if ["sacct", "pbs"].contains(&log.format) {
        window::find(&mut log);
    }
    Ok(log)
}

/// A batch system's accounting in another form, as the rows that `sacct --parsable2` would print.
pub(crate) struct Rewritten {
    format: &'static str,
    /// What each row was in the file.
    place: &'static str,
    pub header: &'static str,
    pub rows: String,
}

pub(crate) fn rewritten(trace: &Trace) -> Result<Option<Rewritten>> {
    let text = without_byte_order_mark(&trace.text);
    Ok(if json::is_json(text) {
        let rows =
            sacct::json::is_sacct(text).then(|| sacct::json::rows(trace, text)).transpose()?;
        rows.map(|rows| Rewritten {
            format: "sacct",
            place: "job",
            header: sacct::json::HEADER,
            rows,
        })
    } else {
        let rows = pbs::is_pbs(text).then(|| pbs::rows(text));
        rows.map(|rows| Rewritten { format: "pbs", place: "line", header: pbs::HEADER, rows })
    })
}

/// The table that a trace is read from, if it is one.
pub(crate) fn table<'a>(trace: &'a Trace, settings: &scenario::Workload) -> Option<Table<'a>> {
    if settings.maps_columns() {
        return plain::find_mapped(trace, settings).ok();
    }
    let table = Table::find(trace, |table| TableFormat::of(table).is_some())?;
    Some(if let Some(TableFormat::Sacct) = TableFormat::of(&table) {
        table.of_sacct()
    } else {
        table
    })
}

fn read_table<'a>(trace: &'a Trace, settings: &scenario::Workload) -> Result<Log<'a>> {
    let table = table(trace, settings);
    let (format, table) =
        table.as_ref().and_then(TableFormat::of).zip(table).ok_or_else(|| unknown(trace))?;
    match format {
        TableFormat::Sacct => sacct::read(trace, &table, "sacct"),
        TableFormat::Helios => helios::read(trace, &table),
        TableFormat::Alibaba => alibaba::read(trace, &table),
        TableFormat::Pollux => philly::read_pollux(trace, &table),
        TableFormat::Plain => plain::read(trace, &table, settings),
        TableFormat::Nodes => nodes::read(trace, &table),
        TableFormat::Unusable(reason) => Err(refusal(trace, None, reason)),
    }
}

fn unknown(trace: &Trace) -> Error {
    if trace.text.trim().is_empty() {
        return refusal(trace, None, "this file is empty. Make it again, or leave it out.");
    }
    let message = "no header row has a `gpus` or `cpus` column, and this is no other known format. \
        Start a CSV file like this: name,submit,gpus,duration. Or name its columns under \
        [workload.columns]. For Slurm, run sacct with --parsable2 and keep its header.";
    refusal(trace, None, message)
}
