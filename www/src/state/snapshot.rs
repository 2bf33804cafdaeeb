//! Looking closer at one moment of a long run, which is kept for the way back.

use trainyard::Input;
use trainyard::unstable::{Draft, Selection, snapshot};

use super::trial::{Subject, Trial};
use super::{Focus, State, Status, engine, trial};
use crate::results::{Run, Tab};
use crate::same::Same;

pub(super) fn look_closer(state: &mut State, fidelity: &str) {
    let Some(run) = state.run.clone() else { return };
    let focus = state.view.of(&run);
    let scenario = match snapshot(&run.input.scenario, &run.report, moment(&run, focus), fidelity) {
        Ok(scenario) => scenario,
        Err(error) => return state.complain(error.to_string()),
    };
    let selected = focus.job().and_then(|job| position_of(&run.job(job).name, &scenario));
    let trial = Trial::new(state, Subject::CloserLook);
    let is_whole = state.status == Status::Finished && !state.is_stale();
    state.long_run = Some((run, is_whole));
    state.replace(Same::new(Input::new(scenario)));
    trial::begin_trial(state, trial, Tab::default());
    state.view.selection = selected.map(Selection::Job);
    let text = "This is a re-simulation: the jobs of that moment start together, in the same places. Back returns to the long run.";
    state.note(text.to_owned());
}

/// Shows the long run again, if the input is its own.
pub(super) fn recall_long_run(state: &mut State) {
    if let Some((run, true)) = &state.long_run
        && *run.input == *state.input
    {
        (state.input, state.status) = (run.input.clone(), Status::Finished);
        engine::show(state, run.clone());
    }
}

/// The cursor, unless the selected job is not running then. Then it is the middle of its first stint.
fn moment(run: &Run, focus: Focus) -> f64 {
    let absent = focus.job().filter(|job| run.hosts_at(*job, focus.cursor).is_none());
    let stint = absent.and_then(|job| run.stints(job).next());
    stint.map_or(focus.cursor, |(during, _)| during.start.midpoint(during.end))
}

fn position_of(name: &str, scenario: &str) -> Option<u32> {
    let draft = Draft::read(scenario).ok()?;
    let has_name = |job: &u32| draft.get(&format!("jobs.{job}.name")).as_deref() == Some(name);
    (0..draft.count("jobs") as u32).find(has_name)
}
