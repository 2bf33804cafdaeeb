//! What a run's policies have printed, read and got wrong.

use std::cell::{Cell, OnceCell, RefCell};

use serde::{Deserialize, Serialize};

use super::abilities::Foresight;
use super::slot::Question;
use crate::base::error::{Error, excerpt};
use crate::base::ids::JobId;
use crate::base::limits;

/// What a policy printed while it made one decision.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[non_exhaustive]
pub struct Printed {
    /// When it was asked.
    pub at_s: f64,
    /// Which of its functions was, such as `order`.
    pub function: String,
    /// The position in the report's jobs of the one that it was asked about.
    pub job: Option<usize>,
    /// Its answer, in words.
    pub answer: String,
    /// The lines that it printed.
    pub text: String,
}

/// Policies are asked while the scheduler is only being read, so all of this changes behind `&`.
#[derive(Default)]
pub(crate) struct Journal {
    /// The first thing that a policy got wrong. None is asked again after it.
    pub fault: OnceCell<Error>,
    pub printed: RefCell<Vec<Printed>>,
    /// How many more decisions printed something than are kept.
    pub omitted: Cell<usize>,
    /// The most that a policy has read of how long jobs will run.
    pub foresight: Cell<Foresight>,
    /// What users' policies have cost since this was last taken, in the steps of a script.
    pub work: Cell<u64>,
    /// What has been printed for the present decision.
    pending: RefCell<Option<String>>,
}

impl Journal {
    pub fn note(&self, foresight: Foresight) {
        self.foresight.set(self.foresight.get().max(foresight));
    }

    pub fn spend(&self, steps: u64) {
        self.work.set(self.work.get() + steps);
    }

    pub fn print(&self, line: &str) {
        let mut pending = self.pending.borrow_mut();
        let start = pending.is_some().then_some('\n');
        let text = pending.get_or_insert_default();
        let room = limits::PRINTED_CHARACTERS.saturating_sub(text.len());
        text.extend(start.into_iter().chain(line.chars()).take(room));
    }

    pub fn take_pending(&self) -> Option<String> {
        self.pending.take()
    }

    /// Files what has been printed since the last decision, if anything has, beside this one.
    pub fn file(
        &self,
        Question { function, job, facts }: Question<'_>,
        answer: impl FnOnce() -> String,
    ) {
        let Some(text) = self.take_pending() else { return };
        let mut printed = self.printed.borrow_mut();
        if printed.len() < limits::PRINTED_DECISIONS {
            let (at_s, function, job) =
                (facts.now.seconds(), function.to_owned(), job.map(JobId::index));
            printed.push(Printed { at_s, function, job, answer: excerpt(&answer()), text });
        } else {
            self.omitted.set(self.omitted.get() + 1);
        }
    }
}
