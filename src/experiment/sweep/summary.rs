//! What the runs of a sweep that have ended say about one figure.

use serde::{Deserialize, Serialize};

use super::{Estimate, Sweep};
use crate::experiment::metrics::{Difference, Figure, Measurement, OTHER_JOBS, Trim, Verdict};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SweepSummary {
    pub points: Vec<Point>,
    /// Whether some point has several runs, and no figure of any point differs between its runs.
    pub seeds_change_nothing: bool,
    /// The assumptions that any run makes.
    pub assumptions: Vec<String>,
    /// What to know before reading the figures.
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Point {
    /// The point's value on each axis.
    pub values: Vec<String>,
    /// There is no estimate until one of the point's runs has the figure.
    pub estimate: Option<Estimate>,
    /// The point that has the first of the last axis's values that can run, and is otherwise the same.
    pub baseline: usize,
    /// Over the seeds that both have. `None` for a baseline.
    pub difference: Option<Difference>,
    pub knows_durations: bool,
    /// Why its first refused run cannot be made.
    pub refusal: Option<String>,
}

/// `done` is by run, with `None` or nothing for those that have not ended.
pub fn summarise(sweep: &Sweep, done: &[Option<Measurement>], figure: Figure) -> SweepSummary {
    let count = sweep.points();
    let ended = |point: usize| done.iter().skip(point).step_by(count).map(Option::as_ref);
    let by_seed = |point: usize| ended(point).map(|run| run.filter(|run| run.refusal.is_none()));
    let last_values = sweep.axes.last().map_or(1, |axis| axis.values.len());
    let (mut is_repeated, mut seeds_matter, mut jobs_differ) = (false, false, false);
    let points = (0..count).map(|point| {
        let runs: Vec<&Measurement> = by_seed(point).flatten().collect();
        is_repeated |= runs.len() > 1;
        seeds_matter |= runs.iter().any(|run| run.figures != runs[0].figures);
        let first = point - point % last_values;
        let is_refused = |point: &usize| ended(*point).flatten().any(|run| run.refusal.is_some());
        let baseline = (first..point).find(|point| !is_refused(point)).unwrap_or(point);
        let pairs: Vec<_> =
            by_seed(baseline).zip(by_seed(point)).filter_map(|(old, new)| old.zip(new)).collect();
        jobs_differ |= pairs.iter().any(|(old, new)| old.work.jobs != new.work.jobs);
        let values = |run: &Measurement| run.get(figure);
        let difference =
            if baseline == point { None } else { paired(&pairs, figure, [&values, &values]) };
        let values: Vec<f64> = runs.iter().filter_map(|run| run.get(figure)).collect();
        Point {
            values: sweep.values(point).into_iter().map(Into::into).collect(),
            estimate: Estimate::of(&values),
            baseline,
            difference,
            knows_durations: runs.iter().any(|run| run.knows_durations),
            refusal: ended(point).flatten().find_map(|run| run.refusal.clone()),
        }
    });
    let points = points.collect();
    let seeds_change_nothing = is_repeated && !seeds_matter;

    let runs = || done.iter().flatten().filter(|run| run.refusal.is_none());
    let fidelities = distinct(runs().map(|run| &run.fidelity));
    let varies_fidelity = sweep.axes.iter().any(|axis| axis.key == "network.fidelity");
    let notes = [
        (sweep.seeds == 1, "With one seed, a difference may be chance. Use several to tell."),
        (
            seeds_change_nothing,
            "Seeds change nothing here: each gave the same figures. For chance to play a part, set `workload.jitter` or generate the jobs.",
        ),
        (
            runs().next().is_some() && runs().all(|run| run.get(figure).is_none()),
            "No run has this figure, as its jobs or its fidelity give none.",
        ),
        (jobs_differ, OTHER_JOBS),
        (
            fidelities.len() > 1 && !varies_fidelity,
            "The runs are not all at one fidelity. Set `network.fidelity` to make them so.",
        ),
    ];
    let notes = notes.into_iter().filter(|(holds, _)| *holds).map(|(_, text)| text.to_owned());
    SweepSummary {
        points,
        seeds_change_nothing,
        assumptions: distinct(runs().flat_map(|run| &run.assumptions)),
        notes: notes
            .chain(trim_note(sweep.trim))
            .chain(distinct(runs().flat_map(|run| &run.warnings)))
            .collect(),
    }
}

type Value<'a> = &'a dyn Fn(&Measurement) -> Option<f64>;

/// The mean of each seed's own difference, which is free of the noise that both runs share. The two
/// sides' values are judged as `figure` is.
pub(crate) fn paired(
    pairs: &[(&Measurement, &Measurement)],
    figure: Figure,
    [of_old, of_new]: [Value<'_>; 2],
) -> Option<Difference> {
    let (mut baselines, mut changes, mut error) = (Vec::new(), Vec::new(), 0.0_f64);
    for (old, new) in pairs {
        if let Some((before, after)) = of_old(old).zip(of_new(new)) {
            baselines.push(before);
            changes.push(after - before);
            error = error.max(old.error).max(new.error);
        }
    }
    let (baseline, change) = (Estimate::of(&baselines)?.mean, Estimate::of(&changes)?);
    let tolerance = figure.tolerance(baseline.max(baseline + change.mean), error);
    let mut difference = Difference::new(baseline, change.mean, change.margin, tolerance);
    let is_other_work = pairs.iter().any(|(old, new)| new.work.unlike(old.work, figure).is_some());
    if is_other_work && difference.verdict != Verdict::Same {
        difference.verdict = Verdict::OtherWork;
    }
    Some(difference)
}

fn trim_note(trim: Trim) -> Option<String> {
    (trim != Trim::default()).then(|| {
        format!(
            "The first {:.1}% and the last {:.1}% of the jobs are left out of every figure but the makespan, the cost, the energy and the percentiles of iterations.",
            100.0 * trim.warm_up,
            100.0 * trim.drain
        )
    })
}

/// The first few that differ, since each seed can word a warning in its own way.
fn distinct<'a>(texts: impl Iterator<Item = &'a String>) -> Vec<String> {
    const MOST: usize = 12;
    let mut found = Vec::new();
    for text in texts {
        if found.contains(text) {
            continue;
        }
        if found.len() == MOST {
            found.push("Other runs have more to say. Open one to read it.".into());
            break;
        }
        found.push(text.clone());
    }
    found
}
