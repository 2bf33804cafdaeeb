//! The Export menu: the run on the page, as files.

use trainyard::unstable::{decisions, parameters};
use yew::prelude::*;

use super::parts::menu_entry;
use crate::files;
use crate::state::{Dispatch, Run, Same};

struct Export {
    name: &'static str,
    about: &'static str,
    file: &'static str,
    bytes: fn(&Run) -> Vec<u8>,
    is_offered: fn(&Run) -> bool,
}

const EXPORTS: [Export; 3] = [
    Export {
        name: "Scenario",
        about: "Its text, which the command line runs too.",
        file: "scenario.toml",
        bytes: |run| run.input.scenario.clone().into_bytes(),
        is_offered: |_| true,
    },
    Export {
        name: "Decisions",
        about: "Each start of a job on a host, as length-delimited protobuf messages.",
        file: "decisions.pb",
        bytes: |run| decisions(&run.report),
        is_offered: |_| true,
    },
    Export {
        name: "Parameters",
        about: "What the federated jobs learned, as one GlobalParams protobuf message.",
        file: "parameters.pb",
        bytes: |run| parameters(&run.report),
        is_offered: |run| run.federated.iter().any(|job| run.job(*job).accuracy.is_some()),
    },
];

pub fn menu(run: Option<&Same<Run>>, dispatch: &Dispatch) -> Html {
    let entries = EXPORTS.iter().filter_map(|export| {
        let (run, dispatch) =
            (run.filter(|run| (export.is_offered)(run))?.clone(), dispatch.clone());
        let save = move |_| files::save(export.file, &(export.bytes)(&run), &dispatch);
        Some(menu_entry("exports", export.name, export.about, save.into()))
    });
    super::parts::menu("Export", "exports", entries.collect())
}
