//! Undo and redo of the input.

use std::rc::Rc;

use js_sys::Date;
use trainyard::Input;

use super::{Action, Same, State};

const MOST_STEPS: usize = 200;
const MOST_FILE_BYTES: usize = 256 << 20;
/// Typing in one place is one step until it pauses for this long.
const PAUSE_MS: f64 = 1000.0;

#[derive(Clone, Default, PartialEq)]
pub struct History {
    past: Vec<Earlier>,
    future: Vec<Earlier>,
    /// The key that was last typed in, and when.
    typed: Option<(String, f64)>,
    /// Whether the input is the user's own work, and not just as it was opened.
    pub is_edited: bool,
}

#[derive(Clone, PartialEq)]
struct Earlier {
    scenario: String,
    /// Shared with the steps beside it, so that a large trace is held once.
    files: Same<Input>,
}

/// How an action counts, if it changes the input.
pub enum Cause {
    Typing(String),
    Edit,
    Opening,
    /// The engine's answer, which may take back a file that was just opened.
    Engine,
    Travel,
}

impl Cause {
    pub fn of(action: &Action) -> Self {
        match action {
            Action::Type(_) => Self::Typing(String::new()),
            Action::Set { key, .. } => Self::Typing(key.clone()),
            Action::OpenShared(_) | Action::Navigate | Action::Recover { .. } => Self::Opening,
            Action::Hear(..) => Self::Engine,
            Action::Undo | Action::Redo => Self::Travel,
            _ => Self::Edit,
        }
    }
}

impl Earlier {
    fn input(&self) -> Input {
        let mut input = (*self.files).clone();
        input.scenario.clone_from(&self.scenario);
        input
    }
}

pub fn file_bytes(input: &Input) -> usize {
    input.trace.iter().chain(&input.data).map(|file| file.text.len()).sum()
}

fn push(steps: &mut Vec<Earlier>, input: &Same<Input>) {
    let last = steps.last().map(|last| &last.files);
    let files = last.filter(|last| last.trace == input.trace && last.data == input.data);
    steps.push(Earlier { scenario: input.scenario.clone(), files: files.unwrap_or(input).clone() });
    let bytes = |steps: &[Earlier]| -> usize {
        steps.chunk_by(|a, b| a.files == b.files).map(|run| file_bytes(&run[0].files)).sum()
    };
    while steps.len() > MOST_STEPS || bytes(&steps[..steps.len() - 1]) > MOST_FILE_BYTES {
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

impl State {
    /// Notes what an action has done to the state `before` it.
    pub(super) fn remember(&mut self, before: &Self, cause: Cause) {
        if self.controls != before.controls {
            return self.history = Rc::default();
        }
        if self.input == before.input || *self.input == *before.input {
            return;
        }
        let (history, now) = (Rc::make_mut(&mut self.history), Date::now());
        let typed = history.typed.take().filter(|(_, at)| now - at < PAUSE_MS);
        match &cause {
            Cause::Travel => {}
            Cause::Typing(key) if typed.is_some_and(|(last, _)| last == *key) => {}
            Cause::Engine if history.past.last().is_some_and(|it| it.input() == *self.input) => {
                history.past.pop();
            }
            _ => {
                push(&mut history.past, &before.input);
                history.future.clear();
            }
        }
        history.is_edited = !matches!(cause, Cause::Opening);
        if let Cause::Typing(key) = cause {
            history.typed = Some((key, now));
        }
    }

    pub(super) fn travel(&mut self, is_back: bool) {
        let History { past, future, .. } = Rc::make_mut(&mut self.history);
        let (from, to) = if is_back { (past, future) } else { (future, past) };
        if let Some(step) = from.pop() {
            push(to, &self.input);
            self.replace(Same::new(step.input()));
        }
    }
}
