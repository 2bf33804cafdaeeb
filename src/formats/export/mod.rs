//! Runs, comparisons, sweeps and searches as files for other tools.

mod command;
mod perfetto;
mod protobuf;
mod search;
mod tables;

pub use command::{compare_command, run_command, search_command, sweep_command};
pub use perfetto::perfetto;
pub use protobuf::{decisions, parameters};
pub use search::search_json;
pub use tables::{comparison_csv, jobs_csv, sweep_csv, sweep_header, sweep_row, write_jobs_csv};

use crate::base::error::Result;
use crate::report::Report;
use crate::scenario::{Draft, Federated, Input, quoted, state_version};

/// The whole report, on one line.
pub fn report_json(report: &Report) -> Vec<u8> {
    let mut json = serde_json::to_vec(report).expect("a report is plain data");
    json.push(b'\n');
    json
}

/// The scenario as TOML, with its comments. It names its trace and data as files beside it.
pub fn scenario_toml(input: &Input) -> Result<String> {
    let mut draft = Draft::read(&input.scenario)?;
    state_version(&mut draft)?;
    let data_keys = (0..draft.count("jobs")).map(|job| format!("jobs.{job}.federated.data"));
    let data_keys =
        data_keys.filter(|key| draft.get(key).is_some_and(|it| Federated::is_file(&it)));
    let files =
        data_keys.map(|key| (key, &input.data)).chain([("workload.trace".into(), &input.trace)]);
    for (key, file) in files.collect::<Vec<_>>() {
        // A link is untrusted, so the name of a file in it must not lead to another folder.
        let name = file.as_ref().and_then(|file| file.name.rsplit(['/', '\\']).next());
        if let Some(name) = name.filter(|name| draft.get(&key).as_deref() != Some(name)) {
            draft.set(&key, &quoted(name))?;
        }
    }
    Ok(draft.to_string())
}
