//! Every combination of some settings' values, over several seeds.
//!
//! A *point* is one combination, and a *run* is a point with a seed. Runs are independent, so any
//! worker can do any of them. Every point meets the same seeds, and a seed draws the same jobs and
//! jitter whatever the policy, so differences between points are taken seed by seed.

mod interval;
mod summary;

use serde::{Deserialize, Serialize};

pub use interval::Estimate;
pub(crate) use summary::paired;
pub use summary::{Point, SweepSummary, summarise};

use crate::base::error::{Error, Result, excerpt, require};
use crate::experiment::metrics::{Measurement, Trim};
use crate::experiment::overrides::{Axis, with_later_seed, with_settings};
use crate::scenario::{Draft, Input};

/// The most runs that one sweep can have.
pub const MOST_RUNS: usize = 100_000;
const MOST_AXES: usize = 8;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sweep {
    pub axes: Vec<Axis>,
    /// How many seeds each point runs on: the scenario's own, and those that follow it.
    pub seeds: u32,
    pub trim: Trim,
}

impl Default for Sweep {
    fn default() -> Self {
        Self { axes: Vec::new(), seeds: 1, trim: Trim::default() }
    }
}

impl Sweep {
    /// Refuses what is wrong whatever the scenario. Whether a value suits its key shows in its run.
    pub fn check(&self) -> Result<()> {
        let refuse = |message: String| Err(Error::new(message));
        if self.seeds == 0 {
            return refuse("a sweep needs at least 1 seed.".into());
        }
        if self.axes.len() > MOST_AXES {
            return refuse(format!("a sweep can vary {MOST_AXES} settings at most."));
        }
        if self.runs() > MOST_RUNS {
            let sizes: String =
                self.axes.iter().map(|axis| format!("{} values × ", axis.values.len())).collect();
            return refuse(format!(
                "{sizes}{} seeds is over the limit of {MOST_RUNS} runs. Use fewer values or seeds.",
                self.seeds
            ));
        }
        for (position, axis) in self.axes.iter().enumerate() {
            axis.check()?;
            require(
                self.axes[..position].iter().all(|earlier| earlier.key != axis.key),
                excerpt(&axis.key),
                "this is varied twice. Put its values in one list.",
            )?;
            require(
                axis.key != "seed" || self.seeds == 1,
                "seed",
                "either vary this or give a number of seeds, but not both.",
            )?;
        }
        self.trim.check()
    }

    pub fn points(&self) -> usize {
        self.axes.iter().fold(1, |points, axis| points.saturating_mul(axis.values.len()))
    }

    pub fn runs(&self) -> usize {
        self.points().saturating_mul(self.seeds as usize)
    }

    /// Runs go seed by seed, so that any first part of a sweep is a sweep with fewer seeds.
    pub fn run(&self, point: usize, repeat: usize) -> usize {
        repeat * self.points() + point
    }

    /// The value of each axis at a point or a run. The last axis changes fastest.
    pub fn values(&self, mut run: usize) -> Vec<&str> {
        let values = self.axes.iter().rev().filter_map(|axis| {
            let value = &axis.values[run.checked_rem(axis.values.len())?];
            run /= axis.values.len();
            Some(value.as_str())
        });
        let mut values: Vec<&str> = values.collect();
        values.reverse();
        values
    }

    /// The same, each with its key.
    pub fn settings(&self, run: usize) -> Vec<(String, String)> {
        let keys = self.axes.iter().map(|axis| axis.key.clone());
        keys.zip(self.values(run).into_iter().map(str::to_owned)).collect()
    }

    /// How far a run's seed is from the scenario's own.
    pub fn repeat(&self, run: usize) -> u32 {
        run.checked_div(self.points()).unwrap_or(0) as u32
    }

    /// What one run simulates.
    pub fn input(&self, base: &Input, run: usize) -> Result<Input> {
        let keys = self.axes.iter().map(|axis| axis.key.as_str());
        let input = with_settings(base, &keys.zip(self.values(run)).collect::<Vec<_>>())?;
        with_later_seed(input, self.repeat(run))
    }

    /// What stands for a run that cannot be made.
    pub fn refused(&self, base: &Input, run: usize, error: &Error) -> Measurement {
        let own = self.settings(run).into_iter().find(|(key, _)| key == "seed").map(|it| it.1);
        let first = own.or_else(|| Draft::read(&base.scenario).ok()?.effective("seed"));
        let first: u64 = first.and_then(|seed| seed.parse().ok()).unwrap_or_default();
        Measurement::refused(first.saturating_add(self.repeat(run).into()), error)
    }
}
