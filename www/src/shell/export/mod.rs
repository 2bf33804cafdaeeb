//! The Export menu: the run on the page, as files.

mod charts;
mod command;

use trainyard::unstable::{Brief, Shared, decisions, parameters, scenario_toml};
use yew::prelude::*;

use crate::canvas::figure::Figure;
use crate::effects::files;
use crate::results::Run;
use crate::same::Same;
use crate::state::{Action, Dispatch};
use crate::widgets::{Dialog, Menu, menu_entry, set_to};
use crate::words::time;
use crate::worker::{Client, Format, Reply, Request};

const MENU: &str = "exports";

struct Export {
    name: &'static str,
    about: &'static str,
    file: &'static str,
    maker: Maker,
    is_offered: fn(&Run) -> bool,
}

enum Maker {
    Page(fn(&Run) -> Vec<u8>),
    /// A worker writes what can be large, and would hold the page up.
    Worker(Format),
    Brief,
}

static EXPORTS: [Export; 8] = [
    Export {
        name: "Report to print",
        about: "One HTML file in plain words, with the cost and the assumptions.",
        file: "report.html",
        maker: Maker::Brief,
        is_offered: |run| run.measurement.is_some(),
    },
    Export {
        name: "Jobs as CSV",
        about: "A row for each job, with where its time went.",
        file: "jobs.csv",
        maker: Maker::Worker(Format::Jobs),
        is_offered: |_| true,
    },
    Export {
        name: "Report as JSON",
        about: "Every figure of the run.",
        file: "report.json",
        maker: Maker::Worker(Format::Report),
        is_offered: |_| true,
    },
    Export {
        name: "Perfetto trace",
        about: "The timeline, to open at ui.perfetto.dev.",
        file: "trace.json",
        maker: Maker::Worker(Format::Perfetto),
        is_offered: |_| true,
    },
    Export {
        name: "Scenario",
        about: "Its TOML text, which the command line runs too.",
        file: "scenario.toml",
        maker: Maker::Page(|run| {
            scenario_toml(&run.input).unwrap_or_else(|_| run.input.scenario.clone()).into_bytes()
        }),
        is_offered: |_| true,
    },
    Export {
        name: "Scenario and files",
        about: "One .trainyard file, with any trace or data and the names in them.",
        file: command::FILE,
        maker: Maker::Page(bundle),
        is_offered: |_| true,
    },
    Export {
        name: "Decisions",
        about: "Each start of a job on a host, as length-delimited protobuf messages.",
        file: "decisions.pb",
        maker: Maker::Page(|run| decisions(&run.report)),
        is_offered: |_| true,
    },
    Export {
        name: "Parameters",
        about: "What the federated jobs learned, as one GlobalParams protobuf message.",
        file: "parameters.pb",
        maker: Maker::Page(|run| parameters(&run.report)),
        is_offered: |run| run.federated.iter().any(|job| run.job(*job).accuracy.is_some()),
    },
];

fn bundle(run: &Run) -> Vec<u8> {
    Shared::new((*run.input).clone(), Default::default()).to_bytes()
}

#[derive(PartialEq, Properties)]
pub struct ExportsProps {
    /// `None` while there are no results for the scenario as it stands.
    pub run: Option<Same<Run>>,
    pub dispatch: Dispatch,
}

#[component]
pub fn Exports(ExportsProps { run, dispatch }: &ExportsProps) -> Html {
    let (figures, shows_command) = (use_state(Vec::new), use_state(|| false));
    // A request replaces the one before, so each format has its own. They load when first asked.
    let workers = use_memo((), |()| [(); 3].map(|()| Client::default()));
    let entry = |export: &'static Export, run: &Same<Run>| {
        let (run, dispatch, workers) = (run.clone(), dispatch.clone(), workers.clone());
        let save = move |_| match export.maker {
            Maker::Page(bytes) => files::save(export.file, &bytes(&run), &dispatch),
            Maker::Brief => {
                if let Some(measurement) = &run.measurement {
                    files::save_brief(Brief::of_run(measurement), &dispatch);
                }
            }
            Maker::Worker(format) => {
                save_by(&workers[format as usize], format, export.file, &run, &dispatch)
            }
        };
        menu_entry(MENU, export.name, export.about, save.into())
    };
    let found = figures.setter();
    html! {
        <>
            <Menu label="Export" id={MENU} disabled={run.is_none()} onopen={move |_| found.set(Figure::all())}>
                if let Some(run) = run {
                    {for figures.iter().map(|figure| charts::row(figure, dispatch))}
                    {for EXPORTS.iter().filter(|it| (it.is_offered)(run)).map(|it| entry(it, run))}
                    {menu_entry(MENU, "Command line", "What repeats this run in a terminal.", set_to(&shows_command, true))}
                }
            </Menu>
            if let (Some(run), true) = (run, *shows_command) {
                <Dialog title="Repeat this run" onclose={set_to(&shows_command, false)}>
                    <command::Command run={run.clone()} dispatch={dispatch.clone()} />
                </Dialog>
            }
        </>
    }
}

fn save_by(worker: &Client, format: Format, file: &'static str, run: &Run, dispatch: &Dispatch) {
    let (dispatch, recorded) = (dispatch.clone(), run.overview.until_s);
    let is_cut = format == Format::Perfetto && recorded > 0.0 && recorded < run.extent.until;
    let on_reply = move |reply| match reply {
        Some(Reply::Exported(bytes)) => {
            files::save(file, &bytes, &dispatch);
            if is_cut {
                let until = time(recorded);
                dispatch.dispatch(Action::Note(format!(
                    "The trace has every job's waits and runs, but steps for only the first {until}."
                )));
            }
        }
        _ => dispatch.dispatch(Action::Complain(format!(
            "The engine could not write {file}. Try again, or use the command line."
        ))),
    };
    worker.ask(Request::export(format, &run.report, &run.layout, &run.overview), on_reply.into());
}
