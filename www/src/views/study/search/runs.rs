//! The runs of one search of one scenario, as they end.

use std::cell::{Ref, RefCell};

use trainyard::unstable::{Search, Sweep, Trial, Trials, Trim, without_line};
use trainyard::{Error, Input};

use crate::same::Same;
use crate::state::MOST_POINTS;
use crate::views::study::batch::measuring;
use crate::worker::{Reply, Request, Task, Tasks};

/// With the most points, this is as many runs as a sweep on the page can have.
const MOST_SEEDS: u32 = 25;

pub fn check(search: &Search) -> Result<(), String> {
    search.check().map_err(|error| error.to_string())?;
    let points = Sweep { axes: search.axes.clone(), ..Sweep::default() }.points();
    if points > MOST_POINTS || search.seeds > MOST_SEEDS {
        return Err(format!(
            "The page takes {MOST_POINTS} combinations and {MOST_SEEDS} seeds. Use fewer, or the command line."
        ));
    }
    Ok(())
}

pub struct Runs {
    pub searched: Same<Input>,
    pub search: Search,
    /// `None` until a worker has listed the candidates.
    trials: RefCell<Option<Result<Trials, Error>>>,
}

/// A set of tasks that can all start at once.
#[derive(Clone, Copy, PartialEq)]
pub enum Round {
    Listing,
    Running(u32),
}

impl Runs {
    pub fn new(searched: Same<Input>, search: Search) -> Self {
        Self { searched, search, trials: RefCell::default() }
    }

    pub fn trials(&self) -> Option<Ref<'_, Trials>> {
        Ref::filter_map(self.trials.borrow(), |it| it.as_ref()?.as_ref().ok()).ok()
    }

    pub fn refusal(&self) -> Option<String> {
        self.trials.borrow().as_ref()?.as_ref().err().map(without_line)
    }

    /// `None` once nothing is left to do.
    pub fn round(&self) -> Option<Round> {
        match &*self.trials.borrow() {
            None => Some(Round::Listing),
            Some(trials) => trials.as_ref().ok()?.round().map(Round::Running),
        }
    }

    /// What is left of the present round.
    pub fn tasks(runs: Same<Self>) -> Tasks {
        if runs.round() == Some(Round::Listing) {
            let request = Request::Candidates {
                input: (*runs.searched).clone(),
                search: runs.search.clone(),
            };
            let keep = move |reply| {
                if let Reply::Candidates(listed) = reply {
                    runs.trials
                        .replace(Some(listed.map(|all| Trials::new(runs.search.clone(), all))));
                }
            };
            return Box::new(std::iter::once((request, Box::new(keep) as _)));
        }
        let wanted = runs.trials().map(|trials| trials.wanted()).unwrap_or_default();
        let task = move |trial: Trial| -> Option<Task> {
            let (input, kept) = (runs.trials()?.input(&runs.searched, trial), runs.clone());
            let keep = move |reply| match (reply, &mut *kept.trials.borrow_mut()) {
                (Reply::Measured(result), Some(Ok(trials))) => trials.record(trial, Ok(*result)),
                (Reply::Refused(error), Some(Ok(trials))) => trials.record(trial, Err(error)),
                _ => {}
            };
            measuring(input, Trim::default(), keep)
        };
        Box::new(wanted.into_iter().filter_map(task))
    }
}
