//! Named variants side by side, each against the first.

mod changes;
mod finding;
mod movers;
mod variant;

use serde::{Deserialize, Serialize};

pub use changes::{Change, changed_settings};
pub use movers::Mover;
pub use variant::{MOST_VARIANTS, Variant, check_seeds, check_variants};

use crate::experiment::metrics::{
    Difference, Figure, JobResult, Measurement, OTHER_JOBS, OrganisationWaits, Unit, Verdict, Work,
};
use crate::experiment::sweep::{Estimate, paired};

const MOVERS_NAMED: usize = 5;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Comparison {
    /// There is one for each variant.
    pub columns: Vec<Column>,
    /// The figures that any variant has.
    pub rows: Vec<Row>,
    /// Each one's median and 95th-percentile wait.
    pub organisations: Vec<Row>,
    /// The assumptions include the runs' warnings.
    pub assumptions: Vec<Assumption>,
    /// What to know before reading the figures.
    pub notes: Vec<String>,
    pub currency: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Column {
    pub name: String,
    pub fidelity: String,
    pub knows_durations: bool,
    /// The share by which the fidelity may have put running times off.
    pub error: f64,
    /// On the first seed.
    pub work: Work,
    pub changes: Vec<Change>,
    /// The few that gained most, the greatest first.
    pub gained: Vec<Mover>,
    pub lost: Vec<Mover>,
    /// How many jobs take less time than in the baseline.
    pub sooner: usize,
    pub later: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Row {
    /// Its name in files.
    pub key: String,
    pub label: String,
    pub organisation: Option<String>,
    pub unit: Unit,
    /// There is one for each variant.
    pub cells: Vec<Cell>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Cell {
    /// The mean over the seeds.
    pub value: Option<f64>,
    /// The baseline has no difference.
    pub difference: Option<Difference>,
    /// This is `None` unless the difference is clear, and is good or bad.
    pub is_better: Option<bool>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Assumption {
    pub text: String,
    /// The variants that make the assumption. The list is empty if all do.
    pub variants: Vec<String>,
}

/// A variant, its result on each seed, and its jobs on the first.
type Run<'a> = (&'a Variant, &'a [Measurement], &'a [JobResult]);

/// The first run is the baseline. Each has a result on at least one seed.
pub fn compare(runs: &[Run<'_>]) -> Comparison {
    let Some(baseline) = runs.first() else { return Comparison::default() };
    let figures = Figure::ALL.map(|figure| {
        row(runs, figure, &|variant, run| match variant.price {
            Some(price) if figure == Figure::Cost => Some(price * run.capacity_hours),
            _ => run.get(figure),
        })
    });
    let has_value = |row: &Row| row.cells.iter().any(|cell| cell.value.is_some());
    let seeds = runs.iter().map(|(_, seeds, _)| seeds.len()).min().unwrap_or(1);
    let notes = [
        (
            seeds == 1,
            "Each variant ran once. Where chance plays a part, compare over several seeds.",
        ),
        (
            seeds > 1,
            "Figures are means over the seeds. The jobs that are named are the first seed's.",
        ),
        (
            runs.iter().any(|(_, seeds, _)| seeds[0].work.jobs != baseline.1[0].work.jobs),
            OTHER_JOBS,
        ),
        (
            runs.iter().any(|(variant, ..)| variant.price.is_some()),
            "Cost is that of the whole cluster, busy or not, for the makespan.",
        ),
    ];
    Comparison {
        columns: runs.iter().map(|run| column(baseline, run)).collect(),
        rows: figures.into_iter().filter(has_value).collect(),
        organisations: organisations(runs),
        assumptions: assumptions(runs),
        notes: notes.into_iter().filter(|(holds, _)| *holds).map(|(_, text)| text.into()).collect(),
        currency: baseline.1[0].setting.currency.clone(),
    }
}

fn column((baseline, _, before): &Run<'_>, (variant, seeds, after): &Run<'_>) -> Column {
    let (movers, run) = (movers::movers(before, after), &seeds[0]);
    let (sooner, later) = movers.split_at(movers.partition_point(|job| job.after_s < job.before_s));
    Column {
        name: variant.name.clone(),
        fidelity: run.fidelity.clone(),
        knows_durations: run.knows_durations,
        error: run.error,
        work: run.work,
        // Both have run, so both can be read.
        changes: changed_settings(&baseline.input, &variant.input).unwrap_or_default(),
        gained: sooner.iter().take(MOVERS_NAMED).cloned().collect(),
        lost: later.iter().rev().take(MOVERS_NAMED).cloned().collect(),
        sooner: sooner.len(),
        later: later.len(),
    }
}

type Value<'a> = &'a dyn Fn(&Variant, &Measurement) -> Option<f64>;

/// A row of values that are judged as `figure` is.
fn row(runs: &[Run<'_>], figure: Figure, value: Value<'_>) -> Row {
    let (baseline, before, _) = runs[0];
    let cells = runs.iter().enumerate().map(|(position, (variant, after, _))| {
        let pairs = if position == 0 { Vec::new() } else { before.iter().zip(*after).collect() };
        let difference =
            paired(&pairs, figure, [&|run| value(baseline, run), &|run| value(variant, run)]);
        let clear = difference.filter(|difference| difference.verdict == Verdict::Clear);
        let is_better = clear.and_then(|difference| figure.is_better(difference.change));
        let values: Vec<f64> = after.iter().filter_map(|run| value(variant, run)).collect();
        Cell { value: Estimate::of(&values).map(|it| it.mean), difference, is_better }
    });
    Row {
        key: figure.key().into(),
        label: figure.label().into(),
        organisation: None,
        unit: figure.unit(),
        cells: cells.collect(),
    }
}

fn organisations(runs: &[Run<'_>]) -> Vec<Row> {
    type Wait = fn(&OrganisationWaits) -> Option<f64>;
    let waits: [(&str, &str, Wait); 2] = [
        ("median_wait_s", "Median wait", |waits| waits.median_s),
        ("p95_wait_s", "p95 wait", |waits| waits.p95_s),
    ];
    let mut rows: Vec<Row> = Vec::new();
    for OrganisationWaits { name, .. } in
        runs.iter().flat_map(|(_, seeds, _)| &seeds[0].organisations)
    {
        if rows.iter().any(|row| row.organisation.as_ref() == Some(name)) {
            continue;
        }
        rows.extend(waits.map(|(key, label, wait)| Row {
            key: key.into(),
            label: label.into(),
            organisation: Some(name.clone()),
            ..row(runs, Figure::MeanWait, &|_, run| {
                wait(run.organisations.iter().find(|waits| waits.name == *name)?)
            })
        }));
    }
    rows
}

fn assumptions(runs: &[Run<'_>]) -> Vec<Assumption> {
    let mut all: Vec<Assumption> = Vec::new();
    for (variant, seeds, _) in runs {
        for text in seeds[0].assumptions.iter().chain(&seeds[0].warnings) {
            match all.iter_mut().find(|known| known.text == *text) {
                Some(known) => known.variants.push(variant.name.clone()),
                None => all
                    .push(Assumption { text: text.clone(), variants: vec![variant.name.clone()] }),
            }
        }
    }
    for assumption in all.iter_mut().filter(|assumption| assumption.variants.len() == runs.len()) {
        assumption.variants.clear();
    }
    all
}
