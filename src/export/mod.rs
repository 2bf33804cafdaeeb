//! Runs, comparisons and sweeps as files for other tools.

mod command;
mod perfetto;
mod protobuf;
mod tables;

pub use command::{compare_command, run_command, sweep_command};
pub use perfetto::perfetto;
pub use protobuf::{decisions, parameters};
pub use tables::{comparison_csv, jobs_csv, sweep_csv, sweep_header, sweep_row};

use crate::error::Result;
use crate::scenario::{Draft, Input};

/// The scenario as TOML, with its comments. It names its trace, which must be put beside it.
pub fn scenario_toml(input: &Input) -> Result<String> {
    let mut draft = Draft::read(&input.scenario)?;
    if let Some(trace) = &input.trace {
        let named = draft.get("workload.trace");
        if named.as_ref().and_then(|path| path.rsplit(['/', '\\']).next()) != Some(&trace.name) {
            // A link is untrusted, so its trace's name must not lead to another folder.
            let name = trace.name.rsplit(['/', '\\']).next().unwrap_or_default();
            draft.set("workload.trace", &toml_edit::Value::from(name).to_string())?;
        }
    }
    Ok(draft.to_string())
}
