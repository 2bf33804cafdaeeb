//! Undo and redo of the user's work: the scenario, its files, the comparison and the sweep.

use std::rc::Rc;

use trainyard::Input;

use super::{Action, Offer, State, Step, Study, View, opening};
use crate::same::Same;

const MOST_STEPS: usize = 200;
const MOST_FILE_BYTES: usize = 256 << 20;
/// Typing in one place is one step until it pauses for this long.
const PAUSE_MS: f64 = 1000.0;

#[derive(Clone, Default)]
pub struct History {
    past: Vec<Snapshot>,
    future: Vec<Snapshot>,
    /// The key that was last typed in, and when.
    typed: Option<(String, f64)>,
    /// Whether the work is the user's own, and not just as it was opened.
    pub is_edited: bool,
}

#[derive(Clone)]
struct Snapshot {
    scenario: String,
    /// Shared with the steps beside it, so that a large trace is held once.
    files: Same<Input>,
    /// `None` if the step changed only the input, so that undoing it leaves the user where they are.
    place: Option<(Study, View)>,
}

/// How an action counts, if it changes the work.
pub enum Cause {
    Typing(String),
    Edit,
    Opening,
    /// It follows from something else, such as the baseline that Compare pins when it opens.
    Incidental,
    /// The engine's answer completes the step that asked, as a trace's cluster completes its opening.
    Answer,
    Pause,
}

impl Cause {
    pub fn of(action: &Action) -> Self {
        match action {
            Action::Type(_) => Self::Typing(String::new()),
            Action::TypeIn { key, .. } => Self::Typing(key.clone()),
            Action::OpenShared(_) | Action::Navigate(_) | Action::Accept(Offer::Open(_)) => {
                Self::Opening
            }
            Action::Study(Step::Mode(_)) => Self::Incidental,
            Action::Hear(..) => Self::Answer,
            Action::Pause => Self::Pause,
            _ => Self::Edit,
        }
    }
}

impl Snapshot {
    fn input(&self) -> Input {
        let mut input = (*self.files).clone();
        input.scenario.clone_from(&self.scenario);
        input
    }
}

pub fn file_bytes(input: &Input) -> usize {
    input.trace.iter().chain(&input.data).map(|file| file.text.len()).sum()
}

/// The bytes of the files that `steps` keep alive. What a step shares with the last counts once.
fn held_bytes(steps: &[Snapshot]) -> usize {
    let inputs = steps.chunk_by(|a, b| a.files == b.files).map(|run| file_bytes(&run[0].files));
    let (mut bytes, mut last) = (inputs.sum(), &[][..]);
    for (study, _) in steps.iter().filter_map(|step| step.place.as_ref()) {
        let added = study.pinned.iter().filter(|pinned| !last.contains(*pinned));
        bytes += added.map(|pinned| file_bytes(&pinned.input)).sum::<usize>();
        last = &study.pinned;
    }
    bytes
}

fn push(steps: &mut Vec<Snapshot>, state: &State, has_place: bool) {
    let (input, last) = (&state.input, steps.last().map(|last| &last.files));
    let files = last.filter(|last| last.trace == input.trace && last.data == input.data);
    steps.push(Snapshot {
        scenario: input.scenario.clone(),
        files: files.unwrap_or(input).clone(),
        place: has_place.then(|| (state.study.clone(), state.view)),
    });
    // The latest step stays, however large it is.
    while steps.len() > MOST_STEPS || held_bytes(&steps[..steps.len() - 1]) > MOST_FILE_BYTES {
        steps.remove(0);
    }
}

impl History {
    pub fn can_undo(&self) -> bool {
        !self.past.is_empty()
    }

    pub fn can_redo(&self) -> bool {
        !self.future.is_empty()
    }
}

/// Notes what an action has done to the state `before` it. Returns whether that is more of the
/// last step's typing.
pub(super) fn remember(state: &mut State, before: &State, cause: &Cause, now_ms: f64) -> bool {
    if state.controls != before.controls {
        state.history = Rc::default();
    }
    // Undo, Redo and a refused file have set the history themselves.
    let is_noted = !Rc::ptr_eq(&state.history, &before.history);
    let is_completion = matches!(cause, Cause::Answer) && before.trial.is_some();
    if is_noted
        || is_completion
        || state.input.is_like(&before.input) && state.study.has_work_of(&before.study)
    {
        return false;
    }
    let has_place = state.study != before.study || state.view != before.view;
    let history = Rc::make_mut(&mut state.history);
    let typed = history.typed.take().filter(|(_, at)| now_ms - at < PAUSE_MS);
    let is_same_step =
        matches!((cause, typed), (Cause::Typing(key), Some((last, _))) if *key == last);
    if !is_same_step {
        push(&mut history.past, before, has_place);
        history.future.clear();
    }
    match cause {
        Cause::Typing(key) => {
            (history.typed, history.is_edited) = (Some((key.clone(), now_ms)), true)
        }
        Cause::Edit | Cause::Answer => history.is_edited = true,
        Cause::Opening => history.is_edited = false,
        Cause::Incidental | Cause::Pause => {}
    }
    is_same_step
}

pub(super) fn undo(state: &mut State) {
    let mut history = (*state.history).clone();
    if let Some(step) = history.past.pop() {
        push(&mut history.future, state, step.place.is_some());
        return_to(state, step, history);
    }
}

pub(super) fn redo(state: &mut State) {
    let mut history = (*state.history).clone();
    if let Some(step) = history.future.pop() {
        push(&mut history.past, state, step.place.is_some());
        return_to(state, step, history);
    }
}

fn return_to(state: &mut State, step: Snapshot, history: History) {
    state.history = Rc::new(History { typed: None, is_edited: true, ..history });
    state.replace(Same::new(step.input()));
    if let Some((study, view)) = step.place {
        state.study = study;
        opening::look_afresh(state, view);
    }
}
