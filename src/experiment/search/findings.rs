//! Which candidates meet a search's requirements, which is best, and what each step towards it costs.

use serde::Serialize;

use super::{Goal, Search, Trials, sentences};
use crate::experiment::metrics::{Figure, Measurement, Work, distinct};
use crate::experiment::sweep::Estimate;

/// Figures that differ by less than this share are equal, and the simpler candidate wins.
const ROUNDING: f64 = 1e-9;

#[derive(Clone, Debug, PartialEq)]
pub struct Findings {
    pub question: String,
    pub answer: String,
    /// The answer in two parts: which candidate it is, and the rest.
    pub headline: String,
    pub details: String,
    /// By candidate.
    pub outcomes: Vec<Outcome>,
    /// The candidates that have ended, from the best: those that meet the requirements, those that miss
    /// them, and the rest.
    pub order: Vec<usize>,
    pub best: Option<usize>,
    /// The one that misses by least, if none meets the requirements.
    pub nearest: Option<usize>,
    /// The figure that is paid and the one that is gained, unless the runs lack either.
    pub trade_off: Option<[Goal; 2]>,
    /// The candidates that no other beats on both of those, from the one that pays least.
    pub front: Vec<usize>,
    pub confirmation: Option<Confirmation>,
    pub currency: String,
    /// Whether every candidate has run on every seed.
    pub is_complete: bool,
    has_requirements: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Outcome {
    pub standing: Standing,
    /// Why it is refused, or how its work differs.
    pub reason: Option<String>,
    /// The mean of each [`Figure`] over its seeds, where all have it.
    figures: Vec<Option<f64>>,
}

/// From the best.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Standing {
    Meets,
    Misses,
    /// It is the scenario as it stands, which is there only to compare with.
    Baseline,
    OtherWork,
    Refused,
    Pending,
}

/// The winner on seeds that had no part in choosing it.
#[derive(Clone, Debug, PartialEq)]
pub struct Confirmation {
    pub seeds: usize,
    /// On how many of them it meets the requirements.
    pub met: usize,
    pub seeds_matter: bool,
    /// Each of the search's figures.
    pub figures: Vec<(Figure, Estimate)>,
}

impl Outcome {
    pub fn get(&self, figure: Figure) -> Option<f64> {
        *self.figures.get(figure as usize)?
    }

    /// Whether its figures are of the same work as the others'.
    pub fn is_comparable(&self) -> bool {
        self.standing <= Standing::Baseline
    }
}

fn estimate(runs: &[&Measurement], figure: Figure) -> Option<Estimate> {
    Estimate::of(&runs.iter().map(|run| run.get(figure)).collect::<Option<Vec<_>>>()?)
}

fn shortfall(search: &Search, value: impl Fn(Figure) -> Option<f64>) -> f64 {
    search.requirements.iter().map(|it| it.shortfall(value(it.figure))).sum()
}

impl Findings {
    /// Those that a table of its candidates shows: the search's own, and those of the trade-off.
    pub fn figures(&self, search: &Search) -> Vec<Figure> {
        let traded = self.trade_off.into_iter().flatten().map(|goal| goal.figure);
        distinct(search.figures().chain(traded))
    }

    /// The candidates that a chart of the trade-off has. One that is far worse than the whole front and
    /// than the scenario as it stands would only flatten the rest.
    pub fn charted(&self) -> Vec<usize> {
        /// The chart goes past the worst of those by this share of their spread.
        const MARGIN: f64 = 0.5;
        /// Their spread is taken to be at least this share of the worst.
        const LEAST_SPREAD: f64 = 0.2;
        let Some([_, gained]) = self.trade_off else { return Vec::new() };
        let loss = |at: &usize| {
            let outcome = Some(&self.outcomes[*at]).filter(|it| it.is_comparable())?;
            Some(gained.loss(outcome.get(gained.figure)?))
        };
        let framed = self.front.iter().chain(&[0]).chain(&self.best).filter_map(loss);
        let (least, most) = framed.fold((f64::MAX, f64::MIN), |(a, b), it| (a.min(it), b.max(it)));
        let edge = most + MARGIN * (most - least).max(LEAST_SPREAD * most.abs());
        self.order.iter().copied().filter(|at| loss(at).is_some_and(|it| it <= edge)).collect()
    }

    /// A candidate's standing, in a word or two.
    pub fn verdict(&self, candidate: usize) -> &'static str {
        match self.outcomes[candidate].standing {
            _ if self.best == Some(candidate) => "best",
            _ if self.nearest == Some(candidate) => "nearest",
            Standing::Meets if self.has_requirements => "meets",
            Standing::Misses => "misses",
            Standing::Baseline => "now",
            Standing::OtherWork => "other work",
            Standing::Refused => "refused",
            Standing::Meets | Standing::Pending => "",
        }
    }

    pub(super) fn of(trials: &Trials) -> Self {
        let (search, count) = (&trials.search, trials.candidates.all.len());
        let runs: Vec<_> = (0..count).map(|at| trials.runs(at)).collect();
        let due = due_work(search, runs.iter().map(|[contest, _]| &contest[..]));
        let outcomes = runs.iter().enumerate().map(|(at, [contest, _])| {
            outcome(search, contest, due.as_deref(), at == 0 && !search.suggests_changes())
        });
        let outcomes: Vec<Outcome> = outcomes.collect();
        let loss = |at: usize| {
            outcomes[at].get(search.goal.figure).map_or(f64::INFINITY, |it| search.goal.loss(it))
        };
        let missed = |at: usize| shortfall(search, |figure| outcomes[at].get(figure));
        let mut order: Vec<usize> =
            (0..count).filter(|at| outcomes[*at].standing != Standing::Pending).collect();
        order.sort_by(|&a, &b| {
            let by_standing = outcomes[a].standing.cmp(&outcomes[b].standing);
            by_standing.then(missed(a).total_cmp(&missed(b))).then(loss(a).total_cmp(&loss(b)))
        });
        let with = |standing| {
            order
                .iter()
                .copied()
                .filter(|at| outcomes[*at].standing == standing)
                .collect::<Vec<_>>()
        };
        let (meeting, missing) = (with(Standing::Meets), with(Standing::Misses));
        let trade_off = trade_off(search, &outcomes);
        // Of equals, the one with fewest changes wins, and then the one that is better otherwise.
        let otherwise = |at: usize| -> f64 {
            let others =
                trade_off.iter().flatten().filter(|goal| goal.figure != search.goal.figure);
            others.filter_map(|goal| Some(goal.loss(outcomes[at].get(goal.figure)?))).sum()
        };
        let changes = |at: usize| trials.candidates.all[at].settings.len();
        let best = meeting.first().and_then(|&first| {
            let tied = meeting
                .iter()
                .filter(|at| loss(**at) - loss(first) <= ROUNDING * loss(first).abs());
            tied.copied().min_by(|&a, &b| {
                let by_changes = changes(a).cmp(&changes(b));
                by_changes.then(otherwise(a).total_cmp(&otherwise(b))).then(a.cmp(&b))
            })
        });
        order.sort_by_key(|at| Some(*at) != best);
        let mut ended = runs.iter().flat_map(|[contest, _]| contest);
        let mut findings = Self {
            question: String::new(),
            answer: String::new(),
            headline: String::new(),
            details: String::new(),
            nearest: missing
                .first()
                .copied()
                .filter(|at| best.is_none() && (missed(*at) + loss(*at)).is_finite()),
            front: trade_off.map(|goals| front(&outcomes, goals)).unwrap_or_default(),
            confirmation: best.and_then(|best| confirmation(search, &runs[best])),
            currency: (ended.find(|run| run.refusal.is_none()))
                .map(|run| run.setting.currency.clone())
                .unwrap_or_default(),
            has_requirements: !search.requirements.is_empty(),
            is_complete: order.len() == count,
            outcomes,
            order,
            best,
            trade_off,
        };
        findings.question = sentences::question(search, &findings.currency);
        (findings.headline, findings.details) = sentences::answer(trials, &findings);
        findings.answer =
            format!("{} {}", findings.headline, findings.details).trim_end().to_owned();
        findings
    }
}

/// The work that a candidate must do on each seed to be ranked: that of the first to finish most jobs.
/// Among suggested changes it is the present cluster's, since one that only lets a vast job in must not
/// rule out all the others.
fn due_work<'a>(
    search: &Search,
    all: impl DoubleEndedIterator<Item = &'a [&'a Measurement]> + Clone,
) -> Option<Vec<Work>> {
    let is_whole = |runs: &&[&Measurement]| {
        runs.len() == search.seeds as usize && runs.iter().all(|run| run.refusal.is_none())
    };
    let present =
        if search.suggests_changes() { all.clone().next().filter(is_whole) } else { None };
    let jobs = |runs: &&[&Measurement]| runs.iter().map(|run| run.work.jobs).sum::<usize>();
    let runs = present.or_else(|| all.rev().filter(is_whole).max_by_key(jobs))?;
    Some(runs.iter().map(|run| run.work).collect())
}

fn outcome(
    search: &Search,
    runs: &[&Measurement],
    due: Option<&[Work]>,
    is_baseline: bool,
) -> Outcome {
    let without_figures = |standing, reason| Outcome { standing, reason, figures: Vec::new() };
    if let Some(reason) = runs.iter().find_map(|run| run.refusal.clone()) {
        return without_figures(Standing::Refused, Some(reason));
    }
    let due = match due {
        Some(due) if runs.len() == search.seeds as usize => due,
        _ => return without_figures(Standing::Pending, None),
    };
    let figures = Figure::ALL.map(|figure| Some(estimate(runs, figure)?.mean));
    let reason = runs.iter().zip(due).find_map(|(run, due)| {
        // To finish more jobs is no way to cheat.
        let work = Work { jobs: run.work.jobs.min(due.jobs), ..run.work };
        search.figures().find_map(|figure| work.unlike(*due, figure))
    });
    let value = |figure: Figure| figures[figure as usize];
    let standing = match (&reason, value(search.goal.figure)) {
        (Some(_), _) => Standing::OtherWork,
        _ if is_baseline => Standing::Baseline,
        (None, Some(_)) if shortfall(search, value) == 0.0 => Standing::Meets,
        _ => Standing::Misses,
    };
    Outcome { standing, reason, figures: figures.into() }
}

/// Cost against the goal, or against the first requirement where cost is the goal. Layouts of one job
/// cost what their time does, so they pay in memory.
fn trade_off(search: &Search, outcomes: &[Outcome]) -> Option<[Goal; 2]> {
    let values = |figure| outcomes.iter().filter_map(move |it: &Outcome| it.get(figure));
    let varies = |goal: &Goal| {
        let first = values(goal.figure).next();
        values(goal.figure).any(|value| Some(value) != first)
    };
    let [cost, memory] = [Figure::Cost, Figure::Memory].map(Goal::minimise);
    let is_one_cluster = search.has_layouts && search.axes.is_empty();
    let stated = || search.requirements.iter().map(|it| it.as_goal());
    let paid = if is_one_cluster { [memory, cost] } else { [cost, memory] };
    let paid =
        paid.into_iter().chain(stated()).chain([Goal::minimise(Figure::Energy)]).find(varies)?;
    let usual = [Figure::P95Wait, Figure::Makespan].map(Goal::minimise);
    let mut gained = [search.goal].into_iter().chain(stated()).chain(usual);
    Some([paid, gained.find(|goal| goal.figure != paid.figure && varies(goal))?])
}

fn front(outcomes: &[Outcome], goals: [Goal; 2]) -> Vec<usize> {
    let comparable = outcomes.iter().enumerate().filter(|(_, it)| it.is_comparable());
    let points = comparable.filter_map(|(at, outcome)| {
        let [paid, gained] = goals.map(|goal| Some(goal.loss(outcome.get(goal.figure)?)));
        Some((paid?, gained?, at))
    });
    let mut points: Vec<(f64, f64, usize)> = points.collect();
    points.sort_by(|a, b| a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1)));
    let mut least = f64::INFINITY;
    points.retain(|(_, loss, _)| {
        let is_gain = *loss < least;
        least = least.min(*loss);
        is_gain
    });
    points.into_iter().map(|(.., at)| at).collect()
}

fn confirmation(
    search: &Search,
    [contest, fresh]: &[Vec<&Measurement>; 2],
) -> Option<Confirmation> {
    let meets = |run: &&&Measurement| {
        run.refusal.is_none() && shortfall(search, |figure| run.get(figure)) == 0.0
    };
    let figures = distinct(search.figures()).into_iter();
    let figures = figures.filter_map(|figure| Some((figure, estimate(fresh, figure)?))).collect();
    (!fresh.is_empty()).then(|| Confirmation {
        seeds: fresh.len(),
        met: fresh.iter().filter(meets).count(),
        seeds_matter: contest.iter().chain(fresh).any(|run| run.figures != contest[0].figures),
        figures,
    })
}
