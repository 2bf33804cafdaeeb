//! A change that is taken back, with no step for Undo, if the engine refuses what it brought.

use std::rc::Rc;

use trainyard::{Error, Input};

use super::history::History;
use super::opening::{Reading, TableFile};
use super::table::Preview;
use super::{Offer, State, Study, Unmapped, View, opening, study};
use crate::results::Tab;
use crate::same::Same;

/// What is being tried, and how everything was before.
#[derive(Clone)]
pub struct Trial {
    pub subject: Subject,
    pub input: Same<Input>,
    study: Study,
    view: View,
    history: Rc<History>,
}

#[derive(Clone)]
pub enum Subject {
    File(Same<TableFile>, Reading),
    /// Other columns for the scenario's own trace.
    Columns,
    /// Slurm's configuration, perhaps with a dump.
    Cluster,
    CloserLook,
}

impl Trial {
    /// Call it before the change.
    pub fn new(state: &State, subject: Subject) -> Self {
        let (input, study) = (state.input.clone(), state.study.clone());
        Self { subject, input, study, view: state.view, history: state.history.clone() }
    }

    pub fn is_of_trace(&self) -> bool {
        matches!(
            self.subject,
            Subject::File(_, Reading::Trace) | Subject::Columns | Subject::Cluster
        )
    }

    /// A fault in the user's own scenario is no reason to take a file back.
    pub fn is_failed_by(&self, error: &Error) -> bool {
        error.trace.is_some() || matches!(self.subject, Subject::CloserLook)
    }
}

/// Follows the change of input that is on trial.
pub(super) fn begin_trial(state: &mut State, trial: Trial, tab: Tab) {
    opening::look_afresh(state, View::default());
    (state.view.tab, state.trial) = (tab, Some(trial));
    study::restore_pinned_files(state);
}

pub(super) fn take_back(state: &mut State) -> Option<Subject> {
    let Trial { subject, input, study, view, history } = state.trial.take()?;
    state.replace(input);
    (state.study, state.history) = (study, Rc::new((*history).clone()));
    opening::look_afresh(state, view);
    Some(subject)
}

/// Takes the change back, and offers every way in which a file might yet be read.
pub(super) fn refuse(state: &mut State, error: &Error) {
    let refused = state.input.clone();
    let (file, reading) = match take_back(state) {
        Some(Subject::File(file, reading)) => (Some(file), reading),
        Some(Subject::Columns | Subject::Cluster) => (None, Reading::Trace),
        // The error's key and line would point into a text that the user never sees.
        _ => {
            return state
                .complain(format!("These jobs cannot be simulated again: {}", error.message));
        }
    };
    state.complain(error.to_string());
    let text = if reading == Reading::Trace { &refused.trace } else { &refused.data };
    // An error at one row shows that the file was taken for what it is.
    let is_unknown_table =
        error.line.is_none() && text.as_ref().is_some_and(|it| Preview::of(&it.text).is_some());
    if is_unknown_table && reading == Reading::Trace {
        let unmapped = Unmapped { input: refused, file: file.clone() };
        state.offer("Choose its columns", Offer::Columns(unmapped.clone()));
        state.unmapped = Some(unmapped);
    } else {
        state.offer("Load it anyway", Offer::Input(refused));
    }
    if is_unknown_table && let Some(file) = file {
        let (label, other) = reading.other();
        state.offer(label, Offer::Reread(file, other));
    }
}
