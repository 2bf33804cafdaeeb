//! The Export menu: the run on the page, as files.

use trainyard::unstable::decisions;
use yew::prelude::*;

use super::parts::menu_entry;
use crate::files;
use crate::state::{Dispatch, Run, Same};

struct Export {
    name: &'static str,
    about: &'static str,
    file: &'static str,
    bytes: fn(&Run) -> Vec<u8>,
}

const EXPORTS: [Export; 2] = [
    Export {
        name: "Scenario",
        about: "Its text, which the command line runs too.",
        file: "scenario.toml",
        bytes: |run| run.input.scenario.clone().into_bytes(),
    },
    Export {
        name: "Decisions",
        about: "Each start of a job on a host, as length-delimited protobuf messages.",
        file: "decisions.pb",
        bytes: |run| decisions(&run.report),
    },
];

pub fn menu(run: Option<&Same<Run>>, dispatch: &Dispatch) -> Html {
    let entries = EXPORTS.iter().filter_map(|export| {
        let (run, dispatch) = (run?.clone(), dispatch.clone());
        let save = move |_| files::save(export.file, &(export.bytes)(&run), &dispatch);
        Some(menu_entry("exports", export.name, export.about, save.into()))
    });
    super::parts::menu("Export", "exports", entries.collect())
}
