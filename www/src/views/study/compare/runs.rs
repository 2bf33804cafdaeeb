//! The results of a comparison's variants, kept by input so that each runs once.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use trainyard::unstable::{Measurement, Trim, Variant, with_later_seed};
use trainyard::{Error, Input};

use crate::results::{Outcome, Run};
use crate::same::Same;
use crate::views::study::batch::measuring;
use crate::worker::{Reply, Request, Task, Tasks};

pub type Ended = Result<Same<Outcome>, Error>;

#[derive(Default)]
pub struct Runs {
    first: RefCell<Vec<(Same<Variant>, Ended)>>,
    further: RefCell<Vec<(Same<Variant>, Repeats)>>,
}

/// Runs on further seeds, by their distance from the variant's own. One that was refused has no result.
type Repeats = BTreeMap<u32, Option<Measurement>>;

impl Runs {
    pub fn get(&self, input: &Input) -> Option<Ended> {
        self.first
            .borrow()
            .iter()
            .find(|(of, _)| of.input == *input)
            .map(|(_, ended)| ended.clone())
    }

    /// Forgets what is not among `columns`, and takes the page's own run if it is.
    pub fn follow(&self, columns: &[Same<Variant>], run: Option<&Run>) {
        let column = |input: &Input| columns.iter().find(|column| column.input == *input);
        self.first.borrow_mut().retain(|(of, _)| column(&of.input).is_some());
        self.further.borrow_mut().retain(|(of, _)| column(&of.input).is_some());
        if let Some(run) = run
            && let Some(variant) = column(&run.input)
            && self.get(&run.input).is_none()
            && let Some(outcome) = Outcome::of(run)
        {
            self.keep(variant, Ok(Same::new(outcome)));
        }
    }

    fn keep(&self, variant: &Same<Variant>, ended: Ended) {
        self.first.borrow_mut().push((variant.clone(), ended));
    }

    fn with_repeats<T: Default>(&self, input: &Input, read: impl Fn(&Repeats) -> T) -> T {
        let all = self.further.borrow();
        all.iter().find(|(of, _)| of.input == *input).map(|(_, it)| read(it)).unwrap_or_default()
    }

    /// `None` until that run has ended.
    pub fn repeat(&self, input: &Input, repeat: u32) -> Option<Option<Measurement>> {
        self.with_repeats(input, |all| all.get(&repeat).cloned())
    }

    /// How many of the first `count` further seeds have ended.
    pub fn repeats_ended(&self, input: &Input, count: u32) -> usize {
        self.with_repeats(input, |all| all.range(..=count).count())
    }

    /// How many of them have results, with none missing before.
    pub fn repeats_in_a_row(&self, input: &Input, count: u32) -> u32 {
        self.with_repeats(input, |all| {
            (1..=count).take_while(|repeat| matches!(all.get(repeat), Some(Some(_)))).count() as u32
        })
    }

    fn keep_repeat(&self, variant: &Same<Variant>, repeat: u32, result: Option<Measurement>) {
        let mut all = self.further.borrow_mut();
        match all.iter_mut().find(|(of, _)| of.input == variant.input) {
            Some((_, repeats)) => {
                repeats.insert(repeat, result);
            }
            None => all.push((variant.clone(), [(repeat, result)].into())),
        }
    }

    /// Each variant on `count` further seeds, seed by seed.
    pub fn repeats(self: Rc<Self>, variants: Vec<Same<Variant>>, count: u32) -> Tasks {
        let runs = (1..=count)
            .flat_map(move |repeat| variants.clone().into_iter().map(move |it| (it, repeat)));
        let task = move |(variant, repeat): (Same<Variant>, u32)| -> Option<Task> {
            if self.repeat(&variant.input, repeat).is_some() {
                return None;
            }
            let (runs, input) = (self.clone(), with_later_seed(variant.input.clone(), repeat));
            let keep = move |reply| match reply {
                Reply::Measured(result) => runs.keep_repeat(&variant, repeat, Some(*result)),
                _ => runs.keep_repeat(&variant, repeat, None),
            };
            measuring(input, Trim::default(), keep)
        };
        Box::new(runs.filter_map(task))
    }

    pub fn tasks(self: Rc<Self>, variants: Vec<Same<Variant>>) -> Tasks {
        let task = move |variant: Same<Variant>| -> Option<Task> {
            if self.get(&variant.input).is_some() {
                return None;
            }
            let (runs, request) = (self.clone(), Request::Compare(variant.input.clone()));
            let keep = move |reply| match reply {
                Reply::Compared(outcome) => runs.keep(&variant, Ok(Same::new(*outcome))),
                Reply::Refused(error) => runs.keep(&variant, Err(error)),
                _ => {}
            };
            Some((request, Box::new(keep)))
        };
        Box::new(variants.into_iter().filter_map(task))
    }
}
