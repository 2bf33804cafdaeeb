//! Finds the settings that minimise or maximise a figure, under requirements.
//!
//! A search lists its *candidates*, runs each on the same seeds, and then runs the winner on fresh
//! ones. It does no run itself: [`Trials`] says which are wanted, so any worker can do any of them.

mod changes;
mod findings;
mod goal;
mod layouts;
mod sentences;
mod trials;
mod wording;

use serde::{Deserialize, Serialize};

pub use findings::{Confirmation, Findings, Outcome, Standing};
pub use goal::{Goal, Requirement};
pub use trials::{Trial, Trials};

use crate::base::error::{Error, Result, require};
use crate::base::limits;
use crate::experiment::metrics::Figure;
use crate::experiment::overrides::{Axis, with_settings};
use crate::experiment::sweep::{MOST_RUNS, Sweep};
use crate::scenario::{Draft, Input, Scenario, Workload};

const MOST_REQUIREMENTS: usize = 16;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Search {
    pub goal: Goal,
    pub requirements: Vec<Requirement>,
    /// With no axes and no layouts, the candidates are the changes that suit the cluster.
    pub axes: Vec<Axis>,
    /// Whether it tries layouts of the largest transformer job, at each point of the axes.
    pub has_layouts: bool,
    /// It takes the place of `cost.price`.
    pub price: Option<f64>,
    /// How many seeds each candidate runs on.
    pub seeds: u32,
}

/// Keys and their values, as [`with_settings`] takes them.
pub type Settings = Vec<(String, String)>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Candidate {
    pub settings: Settings,
    /// The same in words, such as `4 more hosts`.
    pub words: String,
}

/// What a search will try. The first is the scenario as it stands.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Candidates {
    pub all: Vec<Candidate>,
    /// How many layouts were ranked in closed form to choose them.
    pub layouts_considered: usize,
}

impl Search {
    pub fn new(goal: Goal) -> Self {
        Self {
            goal,
            requirements: Vec::new(),
            axes: Vec::new(),
            has_layouts: false,
            price: None,
            seeds: 1,
        }
    }

    fn grid(&self) -> Sweep {
        Sweep { axes: self.axes.clone(), seeds: self.seeds, ..Sweep::default() }
    }

    /// Whether it chooses its own candidates, among which is to change nothing.
    pub fn suggests_changes(&self) -> bool {
        self.axes.is_empty() && !self.has_layouts
    }

    /// The goal's figure, and then each requirement's.
    pub fn figures(&self) -> impl Iterator<Item = Figure> {
        [self.goal.figure].into_iter().chain(self.requirements.iter().map(|it| it.figure))
    }

    /// Refuses what is wrong whatever the scenario.
    pub fn check(&self) -> Result<()> {
        self.grid().check()?;
        require(
            self.axes.iter().all(|axis| axis.key != "seed"),
            "seed",
            "a lucky seed is no advice. Give a number of seeds instead.",
        )?;
        require(
            self.price.is_none_or(|price| (0.0..=limits::PRICE).contains(&price)),
            "price",
            format_args!("use a number from 0 to {}.", limits::PRICE),
        )?;
        require(
            self.requirements.len() <= MOST_REQUIREMENTS,
            "require",
            format_args!("give {MOST_REQUIREMENTS} requirements at most."),
        )
    }

    /// `base`, with the search's price and then these settings.
    pub fn input(&self, base: &Input, settings: &[(String, String)]) -> Result<Input> {
        let price = self.price.map(|price| format!("{price:?}"));
        let price = price.iter().map(|price| ("cost.price", price.as_str()));
        let settings = settings.iter().map(|(key, value)| (key.as_str(), value.as_str()));
        with_settings(base, &price.chain(settings).collect::<Vec<_>>())
    }

    /// What a single run must be given to repeat a candidate's: its settings, and those that they imply.
    pub fn recipe(&self, base: &Input, settings: &Settings) -> Result<Settings> {
        let [before, after] =
            [base, &self.input(base, settings)?].map(|it| Draft::read(&it.scenario));
        let (before, after) = (before?, after?);
        let implied = ["cost.price", Workload::RECORDED_ON].into_iter().filter_map(|key| {
            let is_new = before.get(key) != after.get(key) && settings.iter().all(|it| it.0 != key);
            if is_new { Some((key.to_owned(), after.get(key)?)) } else { None }
        });
        Ok(settings.iter().cloned().chain(implied).collect())
    }

    pub fn candidates(&self, base: &Input) -> Result<Candidates> {
        self.check()?;
        let priced = self.input(base, &[])?;
        let scenario = Scenario::read(&priced.scenario)?;
        let varies_price = self.axes.iter().any(|axis| axis.key.starts_with("cost."));
        require(
            scenario.cost.has_prices()
                || varies_price
                || self.figures().all(|figure| figure != Figure::Cost),
            "cost",
            "nothing has a price. Give the search one for a GPU-hour, or set `cost.price`.",
        )?;
        let (mut all, mut layouts_considered) = (vec![Settings::new()], 0);
        if self.suggests_changes() {
            all.extend(changes::suggested(&priced)?);
        } else if self.has_layouts {
            layouts_considered = self.add_layouts(&priced, &mut all)?;
        } else {
            all.extend(self.points());
        }
        self.check_count(all.len())?;
        let described = |settings: Settings| Candidate {
            words: wording::describe(&settings, &scenario, self.suggests_changes()),
            settings,
        };
        Ok(Candidates { all: all.into_iter().map(described).collect(), layouts_considered })
    }

    fn check_count(&self, candidates: usize) -> Result<()> {
        match candidates.saturating_mul(self.seeds as usize) {
            ..=MOST_RUNS => Ok(()),
            _ => Err(Error::new(format!(
                "this search is over the limit of {MOST_RUNS} runs. Use fewer values or seeds."
            ))),
        }
    }

    /// Every combination of the axes' values. Without axes there is one, of no settings.
    fn points(&self) -> Vec<Settings> {
        let grid = self.grid();
        (0..grid.points()).map(|point| grid.settings(point)).collect()
    }

    /// Adds each point with each of its best layouts, and returns how many layouts were ranked.
    fn add_layouts(&self, base: &Input, all: &mut Vec<Settings>) -> Result<usize> {
        let (points, mut considered) = (self.points(), 0);
        self.check_count(points.len().saturating_mul(layouts::SIMULATED))?;
        for point in points {
            let shortlist =
                self.input(base, &point).and_then(|it| layouts::shortlist(&it, &point, self));
            match shortlist {
                Ok((layouts, ranked)) => {
                    considered += ranked;
                    all.extend(layouts.into_iter().map(|it| [point.clone(), it].concat()));
                }
                Err(error) if point.is_empty() => return Err(error),
                // Its run gives the reason.
                Err(_) => all.push(point),
            }
        }
        Ok(considered)
    }
}
