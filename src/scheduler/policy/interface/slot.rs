//! A policy in one of its roles, and the one way in which it is asked anything.

use std::cell::Cell;
use std::rc::Rc;

use super::facts::Facts;
use super::{Abilities, Answer, Policy, PolicyError, Shared, Tenancy};
use crate::base::error::{Error, excerpt};
use crate::base::ids::{HostId, JobId};

/// What asking a user's policy costs besides its own steps.
const STEPS_OF_A_CALL: u64 = 20;

/// Which of a policy's functions is asked, about which job, and what the policy can read meanwhile.
#[derive(Clone, Copy)]
pub(crate) struct Question<'a> {
    pub function: &'a str,
    pub job: Option<JobId>,
    pub facts: &'a Facts<'a>,
}

/// One policy can be in several slots, and then has one state for all of them.
#[derive(Clone)]
pub(crate) struct Slot {
    pub name: Rc<str>,
    /// The setting that errors point to, or `None` for a policy that the scenario does not name.
    pub key: Option<&'static str>,
    /// Whether it is a user's own, whose answers must be checked.
    pub is_custom: bool,
    policy: Shared,
    abilities: Cell<Abilities>,
}

impl Slot {
    pub fn built_in(name: &str, policy: Shared) -> Self {
        Self { is_custom: false, ..Self::custom(name, None, policy) }
    }

    pub fn custom(name: &str, key: Option<&'static str>, policy: Shared) -> Self {
        let abilities = Cell::new(policy.borrow().abilities());
        Self { name: name.into(), key, is_custom: true, policy, abilities }
    }

    pub fn abilities(&self) -> Abilities {
        self.abilities.get()
    }

    /// Asks about no one job, which only a built-in policy is.
    pub fn ask_built_in<T>(&self, call: impl FnOnce(&mut dyn Policy) -> Answer<T>) -> Option<T> {
        call(&mut *self.policy.borrow_mut()).ok()
    }

    /// Puts a question to the policy. `None` means that the run is at fault.
    #[inline]
    pub fn ask<T>(
        &self,
        question: Question<'_>,
        call: impl FnOnce(&mut dyn Policy) -> Answer<T>,
        in_words: impl FnOnce(&T) -> String,
    ) -> Option<T> {
        if self.is_custom {
            self.ask_custom(question, call, in_words)
        } else {
            self.ask_built_in(call)
        }
    }

    #[inline(never)]
    fn ask_custom<T>(
        &self,
        question: Question<'_>,
        call: impl FnOnce(&mut dyn Policy) -> Answer<T>,
        in_words: impl FnOnce(&T) -> String,
    ) -> Option<T> {
        let journal = &question.facts.known.journal;
        if journal.fault.get().is_some() {
            return None;
        }
        let mut policy = self.policy.borrow_mut();
        let answer = call(&mut *policy).map_err(|error| Self::blame(Some(self), question, error));
        self.abilities.set(policy.abilities());
        journal.spend(STEPS_OF_A_CALL);
        let answer = answer.ok()?;
        journal.file(question, || in_words(&answer));
        Some(answer)
    }

    /// Ends the run, with an error that names the policy, the job and the reason. Without a `culprit`,
    /// the decision was that of someone who steps the run.
    pub fn blame(
        culprit: Option<&Self>,
        Question { function, job, facts }: Question<'_>,
        PolicyError { message, in_script, job: own }: PolicyError,
    ) {
        let what = culprit.map_or("the decision failed".to_owned(), |it| {
            format!("the policy `{}` failed in `{function}`", excerpt(&it.name))
        });
        let (journal, now) = (&facts.known.journal, facts.now);
        let job = own.or(job).map(|job| excerpt(&facts.known.jobs[job.index()].name));
        let about = job.map(|job| format!(" for `{job}`")).unwrap_or_default();
        let printed = journal.take_pending().map(|text| format!(" It had printed: {text}"));
        let message = format!(
            "{what}{about} at {now}: {}.{}",
            message.trim_end_matches('.'),
            printed.unwrap_or_default()
        );
        let error = Error {
            key: culprit.and_then(|it| it.key).map(str::to_owned),
            in_script,
            ..Error::new(message)
        };
        // Only the first fault is a cause, and later ones follow from it.
        let _ = journal.fault.set(error);
    }

    pub fn tell(&self, change: Tenancy, shares: &[(HostId, u32)]) {
        self.policy.borrow_mut().on_tenancy(change, shares);
    }
}
