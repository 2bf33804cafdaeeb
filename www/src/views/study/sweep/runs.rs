//! The runs of one sweep over one scenario, as they end.

use std::cell::RefCell;

use trainyard::Input;
use trainyard::unstable::{Figure, Measurement, Sweep, SweepSummary, summarise};

use crate::same::Same;
use crate::state::{MOST_POINTS, settings};
use crate::views::study::batch::measuring;
use crate::words::{counted, grouped};
use crate::worker::{Reply, Task, Tasks};

/// What a tab can hold.
const MOST_RUNS: usize = 10_000;
const REFUSALS_NAMED: usize = 3;

pub fn check(sweep: &Sweep) -> Result<(), String> {
    sweep.check().map_err(|error| error.to_string())?;
    if !(1..=2).contains(&sweep.axes.len()) {
        Err("The page draws one or two settings. Choose them above, or use the command line."
            .into())
    } else if sweep.points() > MOST_POINTS || sweep.runs() > MOST_RUNS {
        Err(format!(
            "This is {} and {}, and the page takes {MOST_POINTS} and {}. Use fewer, or the command line.",
            counted(sweep.points(), "point"),
            counted(sweep.runs(), "run"),
            grouped(MOST_RUNS as u64)
        ))
    } else {
        Ok(())
    }
}

pub struct Runs {
    pub swept: Same<Input>,
    pub sweep: Sweep,
    /// By run.
    pub done: RefCell<Vec<Option<Measurement>>>,
}

impl Runs {
    /// If only the number of seeds differs from `earlier`, its runs are not done again.
    pub fn new(swept: Same<Input>, sweep: Sweep, earlier: Option<&Self>) -> Self {
        let earlier = earlier.filter(|it| {
            (&*it.swept, &it.sweep.axes, it.sweep.trim) == (&*swept, &sweep.axes, sweep.trim)
        });
        let mut done = earlier.map(|it| it.done.borrow().clone()).unwrap_or_default();
        done.resize(sweep.runs(), None);
        Self { done: done.into(), swept, sweep }
    }

    fn has_ended(&self, run: usize) -> bool {
        self.done.borrow()[run].is_some()
    }

    pub fn ended(&self) -> usize {
        (0..self.sweep.runs()).filter(|run| self.has_ended(*run)).count()
    }

    pub fn summary(&self, figure: Figure) -> SweepSummary {
        summarise(&self.sweep, &self.done.borrow(), figure)
    }

    /// The closed-form bound on `figure`, by point. Empty if no point has one.
    pub fn bounds(&self, figure: Figure) -> Vec<Option<f64>> {
        if figure != Figure::MeanStep || !self.figures().contains(&Figure::StepBound) {
            return Vec::new();
        }
        self.summary(Figure::StepBound).points.iter().map(|it| Some(it.estimate?.mean)).collect()
    }

    /// The figures that some run has.
    pub fn figures(&self) -> Vec<Figure> {
        let done = self.done.borrow();
        let is_had = |figure: &Figure| done.iter().flatten().any(|run| run.get(*figure).is_some());
        Figure::ALL.into_iter().filter(is_had).collect()
    }

    /// Why some points cannot run.
    pub fn refusals(&self) -> Vec<String> {
        let (done, points) = (self.done.borrow(), self.sweep.points());
        let first = |point| {
            let mut runs = done.iter().skip(point).step_by(points).flatten();
            Some((point, runs.find_map(|run| run.refusal.as_ref())?))
        };
        let (mut causes, mut refusals, mut others) = (Vec::new(), Vec::new(), 0);
        for (point, cause) in (0..points).filter_map(first) {
            if causes.len() < REFUSALS_NAMED && !causes.contains(&cause) {
                causes.push(cause);
                refusals.push(format!("With {}: {cause}", settings::place(&self.sweep, point)));
            } else {
                others += 1;
            }
        }
        if others > 0 {
            refusals.push(format!("{} cannot run either.", counted(others, "other point")));
        }
        refusals
    }

    pub fn tasks(runs: Same<Self>) -> Tasks {
        let count = runs.sweep.runs();
        let task = move |run: usize| -> Option<Task> {
            if runs.has_ended(run) {
                return None;
            }
            let kept = runs.clone();
            let keep = move |reply| match reply {
                Reply::Measured(measurement) => kept.done.borrow_mut()[run] = Some(*measurement),
                Reply::Refused(error) => {
                    kept.done.borrow_mut()[run] =
                        Some(kept.sweep.refused(&kept.swept, run, &error));
                }
                _ => {}
            };
            measuring(runs.sweep.input(&runs.swept, run), runs.sweep.trim, keep)
        };
        Box::new((0..count).filter_map(task))
    }
}
