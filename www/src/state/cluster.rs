//! Opening a Slurm cluster's own files, all at once or one by one.

use std::rc::Rc;

use trainyard::unstable::{Draft, is_private};
use trainyard::{Error, Input, Trace};

use super::traces::{self, Fitting};
use super::trial::{self, Subject, Trial};
use super::{Offer, State, engine};
use crate::examples;
use crate::results::Tab;
use crate::same::Same;
use crate::words::{counted, quoted};
use crate::worker::Fitted;

/// With a dump, the files describe a cluster by themselves. Without one, they join the page's own.
pub(super) fn open(state: &mut State, mut files: Vec<Trace>, mut tables: Vec<Trace>) {
    if let [first, second, ..] = &tables[..] {
        return state.complain(format!(
            "Neither {} nor {} is a file of Slurm's configuration, and only one can hold the jobs. Open the files again without one of them.",
            first.name, second.name
        ));
    }
    let (dump, mut scenario) = (tables.pop(), String::new());
    if dump.is_none() && is_private(&state.input.scenario) {
        let is_kept = |held: &&Trace| files.iter().all(|file| file.name != held.name);
        files = state.configuration.iter().filter(is_kept).chain(&files).cloned().collect();
    }
    let own = || state.input.trace.clone().filter(|trace| !examples::has_file(trace));
    let mut input = Input::default();
    input.trace = dump.or_else(own);
    if let Some(trace) = &input.trace {
        scenario = format!("name = {0}\n\n[workload]\ntrace = {0}\n", quoted(&trace.name));
    }
    input.scenario = scenario;
    let trial = Trial::new(state, Subject::Cluster);
    state.replace(Same::new(input));
    engine::run_again(state);
    state.fitting = Some(Fitting::Cluster(Rc::new(files)));
    trial::begin_trial(state, trial, Tab::default());
}

/// Whether the scenario is that of the last configuration, and has no jobs yet.
pub(super) fn awaits_dump(state: &State) -> bool {
    let has_no_jobs =
        |draft: Draft| draft.count("jobs") == 0 && draft.get("workload.trace").is_none();
    !state.configuration.is_empty()
        && is_private(&state.input.scenario)
        && Draft::read(&state.input.scenario).is_ok_and(has_no_jobs)
}

pub(super) fn settle(state: &mut State, files: Rc<Vec<Trace>>, fitted: Result<Fitted, Error>) {
    let Fitted { cluster, scenario, format, jobs } = match fitted {
        Ok(fitted) => fitted,
        Err(error) => {
            trial::take_back(state);
            return state.complain(error.to_string());
        }
    };
    let trial = state.trial.take();
    state.replace(Same::new(state.with_text(scenario)));
    let names = files.iter().map(|file| &*file.name).collect::<Vec<_>>().join(", ");
    let jobs = match &state.input.trace {
        Some(trace) => {
            let (kind, jobs) = (traces::format_name(&format), counted(jobs, "job"));
            format!("{} is read as {kind}: {jobs}.", trace.name)
        }
        None => "Open a dump of `sacct` to replay its jobs.".to_owned(),
    };
    state.tell(&format!("The cluster is {cluster}, from {names}. {jobs}"), "Undo", Offer::Undo);
    (state.trial, state.configuration) = (trial, files);
}
