//! Asking the engine to run the input, and taking in its replies.

use trainyard::unstable::{Forecast, Selection};
use trainyard::{Error, JobReport};

use super::traces::Fitting;
use super::trial::Subject;
use super::{Effect, State, View, traces, transformers, trial};
use crate::results::{Run, Tab};
use crate::same::Same;
use crate::worker::{Progress, Reply};

#[derive(Clone, PartialEq)]
pub enum Status {
    Starting,
    Running(Progress),
    Long(Forecast),
    Refused(Error),
    Stopped,
    Finished,
    Failed,
}

/// What a new input needs of the engine.
pub(super) fn run_effect(state: &State) -> Effect {
    // A long run that was recalled has its results.
    if state.status == Status::Finished {
        return Effect::Stop;
    }
    let input = state.input.clone();
    if state.fitting == Some(Fitting::Stack) {
        return Effect::Calibrate(input);
    }
    if let Some(fitting) = &state.fitting {
        let before = state.trial.as_ref().map_or(&state.input, |trial| &trial.input);
        let configuration =
            if let Fitting::Cluster(files) = fitting { files.to_vec() } else { Vec::new() };
        return Effect::Fit { input, configuration, for_nodes: before.scenario.clone() };
    }
    let is_urgent = state.run.is_none() || state.trial.is_some();
    Effect::Run { input, may_be_long: state.may_be_long, is_urgent }
}

/// A new identity for the same input runs it again.
pub(super) fn run_again(state: &mut State) {
    (state.input, state.status) = (Same::new((*state.input).clone()), Status::Starting);
}

pub(super) fn hear(state: &mut State, reply: Option<Reply>) {
    let Some(reply) = reply else {
        state.status = Status::Failed;
        return;
    };
    match reply {
        Reply::ModelNames(names) => state.model_names = names,
        Reply::Fitted(fitted) => traces::hear_fitted(state, fitted),
        Reply::Calibrated(calibration) => transformers::hear_calibrated(state, calibration),
        Reply::Results(results) => {
            state.arrived = Some(Same::new(Run::new(state.input.clone(), *results)));
        }
        Reply::Partial => show_arrived(state),
        Reply::Progress(progress) => state.status = Status::Running(progress),
        Reply::Long(forecast) => state.status = Status::Long(forecast),
        Reply::Ended { was_stopped } => {
            show_arrived(state);
            state.status = if was_stopped { Status::Stopped } else { Status::Finished };
            let has_waits = state.run.iter().any(|run| run.tabs.contains(&Tab::Waits));
            // What to know first about a new trace is who waits, and whether they really did.
            if has_waits
                && state.trial.as_ref().is_some_and(|it| it.is_of_trace())
                && state.view == View::default()
            {
                let is_cluster =
                    matches!(state.trial.as_ref().map(|it| &it.subject), Some(Subject::Cluster));
                let has_match = state.run.iter().any(|run| run.tabs.contains(&Tab::Match));
                state.view.tab = if is_cluster && has_match { Tab::Match } else { Tab::Waits };
            }
        }
        Reply::Refused(error) if state.trial.as_ref().is_some_and(|it| it.is_failed_by(&error)) => {
            trial::refuse(state, &error)
        }
        Reply::Refused(error) => state.status = Status::Refused(error),
        Reply::Ready
        | Reply::Heard
        | Reply::Part(_)
        | Reply::Recorded(_)
        | Reply::Compared(_)
        | Reply::Measured(_)
        | Reply::Candidates(_)
        | Reply::Read(_)
        | Reply::Packed(_)
        | Reply::Exported(_) => {}
    }
}

fn show_arrived(state: &mut State) {
    if let Some(run) = state.arrived.take() {
        show(state, run);
    }
}

/// The selection stays with its job, which may have another position in `run`.
pub(super) fn show(state: &mut State, run: Same<Run>) {
    if let (Some(earlier), Some(Selection::Job(job))) = (&state.run, state.view.selection)
        && state.is_selection_in_run
    {
        let job = same_job(job as usize, &earlier.report.jobs, &run.report.jobs);
        state.view.selection = job.map(|job| Selection::Job(job as u32));
    }
    state.run = Some(run);
}

/// Where the job at `position` of `earlier` is among `jobs`, if it can be told.
fn same_job(position: usize, earlier: &[JobReport], jobs: &[JobReport]) -> Option<usize> {
    let name = &earlier.get(position)?.name;
    let mut changed =
        (0..jobs.len()).filter(|at| earlier.get(*at).is_none_or(|it| it.name != jobs[*at].name));
    let is_in_place = jobs.len() == earlier.len() && changed.all(|at| at == position);
    // A job without a name is called after its position, so its name passes to the next one.
    let is_positional = *name == format!("job-{}", position + 1);
    if is_in_place {
        Some(position)
    } else if is_positional && jobs.len() < earlier.len() {
        None
    } else {
        let namesakes = (0..jobs.len()).filter(|at| jobs[*at].name == *name);
        namesakes.min_by_key(|at| at.abs_diff(position))
    }
}
