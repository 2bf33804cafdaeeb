//! Opening a trace, and giving it a cluster that fits.

use std::rc::Rc;

use trainyard::unstable::Draft;
use trainyard::{Error, Input, Trace};

use super::editing::{assign, edited};
use super::opening::{Reading, TableFile};
use super::trial::{Subject, Trial};
use super::{Offer, State, Unmapped, cluster, engine, table, trial};
use crate::examples;
use crate::results::Tab;
use crate::same::Same;
use crate::words::{counted, quoted};
use crate::worker::Fitted;

/// The keys of `[workload]` that say how to read and reshape one particular trace.
const OF_ONE_TRACE: [&str; 13] = [
    "columns",
    "units",
    "aliases",
    "from",
    "until",
    "first_jobs",
    "multiply_load",
    "divide_iterations",
    "multiply_gpus",
    "submit_at_once",
    "match_gpu_types",
    "start_empty",
    "prefer_durations",
];

/// What is being fitted before the next run.
#[derive(Clone, PartialEq)]
pub enum Fitting {
    /// A cluster, for a trace that has just been opened into a clean scenario.
    NewScenario,
    /// A cluster, which the user has asked for.
    Asked,
    /// The cluster of these files of Slurm's.
    Cluster(Rc<Vec<Trace>>),
    /// A software stack.
    Stack,
}

/// The trace gets a scenario of its own, unless the present one names it.
pub(super) fn open_trace(state: &mut State, file: &TableFile) -> Result<(), Error> {
    let TableFile { name, text, base } = file;
    let named = Draft::read(&base.scenario).ok().and_then(|draft| draft.get("workload.trace"));
    // A shared link may have left out a file that its reader has under another name.
    if named.is_some_and(|named| table::is_named(&named, name) || base.trace.is_none()) {
        state.replace(Same::new(beside(file)?));
    } else {
        let scenario = format!("name = {0}\n\n[workload]\ntrace = {0}\n", quoted(name));
        state.replace(Same::new(Input::new(scenario).with_trace(name, text)));
        state.fitting = Some(Fitting::NewScenario);
    }
    Ok(())
}

pub(super) fn remove_trace(state: &mut State) {
    let mut input = (*state.input).clone();
    input.trace = None;
    state.replace(Same::new(input));
    state.edit(|draft| {
        OF_ONE_TRACE
            .iter()
            .chain(&["trace"])
            .try_for_each(|key| draft.remove(&format!("workload.{key}")))
    });
}

/// Reads the trace whose columns were being chosen by these `settings`, in place of any others.
pub(super) fn map_columns(state: &mut State, settings: Option<Vec<(String, String)>>) {
    let Some((Unmapped { input, file }, settings)) = state.unmapped.take().zip(settings) else {
        return;
    };
    let mapped = edited(&input, |draft| {
        draft.remove("workload.columns")?;
        draft.remove("workload.units")?;
        settings.iter().try_for_each(|(key, value)| draft.set(key, &quoted(value)))
    });
    let mapped = match mapped {
        Ok(mapped) => mapped,
        Err(error) => return state.complain(error.to_string()),
    };
    // A scenario that was waiting for the file keeps its own cluster.
    let is_new = file.as_ref().is_some_and(|file| beside(file).ok().as_ref() != Some(&*input));
    let subject = file.map_or(Subject::Columns, |file| Subject::File(file, Reading::Trace));
    let trial = Trial::new(state, subject);
    state.replace(Same::new(mapped));
    if is_new {
        state.fitting = Some(Fitting::NewScenario);
        engine::run_again(state);
    }
    trial::begin_trial(state, trial, Tab::default());
}

pub(super) fn fit_cluster(state: &mut State) {
    (state.fitting, state.trial) = (Some(Fitting::Asked), None);
    engine::run_again(state);
}

pub(super) fn hear_fitted(state: &mut State, fitted: Result<Fitted, Error>) {
    let Some(fitting) = state.fitting.take() else { return };
    // The run follows, whatever the answer. It says what is wrong with a trace that has none.
    engine::run_again(state);
    match (fitted, fitting) {
        (fitted, Fitting::Cluster(files)) => cluster::settle(state, files, fitted),
        (Ok(fitted), Fitting::Asked) => {
            state.replace(Same::new(state.with_text(fitted.scenario)));
            let text = format!("The cluster is now {}.", fitted.cluster);
            state.tell(&text, "Undo", Offer::Undo);
        }
        (Err(error), Fitting::Asked) => state.complain(error.to_string()),
        (Ok(fitted), Fitting::NewScenario) if fitted.format == "nodes" => {
            offer_nodes(state, fitted)
        }
        (Ok(fitted), Fitting::NewScenario) => settle_trace(state, fitted),
        (Err(_), Fitting::NewScenario) | (_, Fitting::Stack) => {}
    }
}

/// Completes the opening of a trace, says what it was taken for, and offers the alternatives.
fn settle_trace(state: &mut State, Fitted { cluster, scenario, format, jobs }: Fitted) {
    let trial = state.trial.take();
    state.replace(Same::new(state.with_text(scenario)));
    if let Some(Subject::File(file, reading)) = trial.as_ref().map(|trial| &trial.subject) {
        let (name, kind, jobs) = (&file.name, format_name(&format), counted(jobs, "job"));
        state.note(format!("{name} is read as {kind}: {jobs}, on {cluster} to fit them."));
        for (label, input) in in_earlier_scenario(file, &state.input).unwrap_or_default() {
            state.offer(label, Offer::Input(Same::new(input)));
        }
        if format == "csv" {
            let unmapped = Unmapped { input: state.input.clone(), file: Some(file.clone()) };
            state.offer("Choose its columns", Offer::Columns(unmapped));
            let (label, other) = reading.other();
            state.offer(label, Offer::Reread(file.clone(), other));
        }
    }
    state.trial = trial;
}

/// A list of nodes is not kept. It only gives the scenario its hosts.
fn offer_nodes(state: &mut State, Fitted { cluster, scenario, .. }: Fitted) {
    let Some(Subject::File(file, _)) = trial::take_back(state) else { return };
    let text = format!("{} is read as a list of nodes: {cluster}.", file.name);
    state.tell(&text, "Use this cluster", Offer::Input(Same::new(state.with_text(scenario))));
}

pub(super) fn format_name(format: &str) -> String {
    match format {
        "csv" => "a table of jobs".to_owned(),
        "sacct" => "Slurm's accounting".to_owned(),
        "swf" => "a log in the Standard Workload Format".to_owned(),
        "pbs" => "PBS's accounting".to_owned(),
        "batsim" => "a Batsim workload".to_owned(),
        other => format!("a trace in the `{other}` format"),
    }
}

/// The scenario that the file was opened into, with the file as its trace.
fn beside(TableFile { name, text, base }: &TableFile) -> Result<Input, Error> {
    Ok(edited(base, |draft| draft.set("workload.trace", &quoted(name)))?.with_trace(name, text))
}

/// The ways to put a trace into the scenario that it was opened into, each with its button's label.
/// Both read it as `opened` does, and not by what was set for an earlier trace.
fn in_earlier_scenario(
    file: &TableFile,
    opened: &Input,
) -> Result<Vec<(&'static str, Input)>, Error> {
    let own = Draft::read(&opened.scenario)?;
    let both = edited(&beside(file)?, |draft| {
        for key in OF_ONE_TRACE.map(|key| format!("workload.{key}")) {
            assign(draft, &key, &own.get(&key).unwrap_or_default())?;
        }
        Ok(())
    })?;
    let mut alone = edited(&both, |draft| {
        for key in ["jobs", "workload.generate", "failures"] {
            draft.remove(key)?;
        }
        draft.set("name", &quoted(&file.name))
    })?;
    drop_example_comment(&mut alone);
    let earlier = Draft::read(&file.base.scenario)?;
    let mut ways = vec![("Keep my cluster", alone)];
    if earlier.count("jobs") > 0 || earlier.get("workload.generate").is_some() {
        ways.push(("Keep my jobs too", both));
    }
    Ok(ways)
}

/// An example's opening comment was about the jobs that have gone.
fn drop_example_comment(input: &mut Input) {
    let comment = examples::opening_comment(&input.scenario);
    if examples::all().iter().any(|example| example.comment == comment) {
        let lines = input.scenario.split_inclusive('\n');
        input.scenario = lines.skip_while(|line| line.starts_with("# ")).collect();
    }
}
