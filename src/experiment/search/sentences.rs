//! A search's question and its answer, in words that need no manual.

use super::{Confirmation, Findings, Outcome, Search, Standing, Trials};
use crate::base::words::{capitalised, counted, listed, percent};
use crate::experiment::metrics::{Figure, Unit, distinct};

/// A makespan that changes by more than this share is shown beside the cost.
const NOTABLE_CHANGE: f64 = 0.02;

pub(super) fn question(search: &Search, currency: &str) -> String {
    let subject = match (search.has_layouts, search.axes.is_empty()) {
        (true, true) => "layout",
        (false, true) => "change",
        _ => "option",
    };
    let aim = match (search.goal.figure, search.goal.is_maximised) {
        (Figure::Cost, false) => "costs least".to_owned(),
        (Figure::Tokens, true) => "trains fastest".to_owned(),
        (figure, true) => format!("gives the highest {}", figure.plain()),
        (figure, false) => format!("gives the lowest {}", figure.plain()),
    };
    let limits = search.requirements.iter().map(|it| {
        let (limit, unit) = (it.limit, it.figure.unit());
        let limit =
            if unit == Unit::Seconds { unit.write(limit) } else { unit.show_in(limit, currency) };
        format!(
            "the {} at {limit} or {}",
            it.figure.plain(),
            if it.is_floor { "more" } else { "less" }
        )
    });
    match listed(&limits.collect::<Vec<_>>()) {
        none if none.is_empty() => format!("Which {subject} {aim}?"),
        limits => format!("Which {subject} {aim}, and keeps {limits}?"),
    }
}

/// Which candidate it is, and the rest.
pub(super) fn answer(trials: &Trials, findings: &Findings) -> (String, String) {
    let (search, words) = (&trials.search, |at: usize| &trials.candidates.all[at].words);
    let so_far = if findings.is_complete { "" } else { " so far" };
    let mut sentences = Vec::new();
    match (findings.best, findings.nearest) {
        (Some(best), _) => {
            sentences.push(format!("Best{so_far}: {}.", words(best)));
            sentences.push(figures(search, findings, best));
        }
        (None, Some(nearest)) => {
            sentences.push(format!("Nothing{so_far} meets the goal. Nearest: {}.", words(nearest)));
            sentences.push(figures(search, findings, nearest));
        }
        (None, None) if !findings.is_complete => sentences.push("There is no result yet.".into()),
        (None, None) => sentences.push(why_none(search, findings)),
    }
    sentences.extend(
        findings.confirmation.as_ref().and_then(|it| confirmed(search, it, &findings.currency)),
    );
    let mut unranked = findings.outcomes.iter().enumerate().skip(1);
    let is_unranked = |(_, it): &(usize, &Outcome)| it.standing == Standing::OtherWork;
    let count = unranked.clone().filter(is_unranked).count();
    if let Some((at, Outcome { reason: Some(how), .. })) = unranked.find(is_unranked) {
        sentences.push(match count {
            1 => format!("“{}” is not ranked: it {how}.", capitalised(words(at))),
            _ => format!("{count} options do other work, and are not ranked: one {how}."),
        });
    }
    (sentences.remove(0), sentences.join(" "))
}

/// A candidate's figures, against those of the scenario as it stands.
fn figures(search: &Search, findings: &Findings, at: usize) -> String {
    let (own, present) = (&findings.outcomes[at], &findings.outcomes[0]);
    // A cluster that ends sooner is paid for over less time, which a reader would not guess.
    let lengths = [own, present].map(|it| it.get(Figure::Makespan).unwrap_or_default());
    let explains_cost = !search.has_layouts
        && own.get(Figure::Cost).is_some()
        && present.is_comparable()
        && (lengths[0] - lengths[1]).abs() > NOTABLE_CHANGE * lengths[1];
    let shown = distinct(
        search.figures().chain([Figure::Cost]).chain(explains_cost.then_some(Figure::Makespan)),
    );
    let sentence = |figure: &Figure| {
        let (value, show) = (own.get(*figure)?, |it| figure.unit().show_in(it, &findings.currency));
        let before = if at > 0 && present.is_comparable() { present.get(*figure) } else { None };
        let against = match before {
            None => String::new(),
            Some(before) if show(before) == show(value) => ", as now".to_owned(),
            Some(before) if before > 0.0 && matches!(figure.unit(), Unit::Money | Unit::Rate) => {
                let way = if value < before { "less" } else { "more" };
                format!(", {} {way} than now", percent((value / before - 1.0).abs()))
            }
            Some(before) => format!(", against {} now", show(before)),
        };
        Some(format!("The {} is {}{against}.", figure.plain(), show(value)))
    };
    shown.iter().filter_map(sentence).collect::<Vec<_>>().join(" ")
}

fn why_none(search: &Search, findings: &Findings) -> String {
    let tried = || findings.outcomes.iter().skip(usize::from(findings.outcomes.len() > 1));
    if let Some(reason) = tried().next().and_then(|first| first.reason.as_ref())
        && tried().all(|it| it.standing == Standing::Refused)
    {
        return format!("No option can run. The first is refused: {reason}");
    }
    match search.figures().find(|figure| tried().all(|it| it.get(*figure).is_none())) {
        Some(figure) => {
            format!("No run gives the {}, for want of such jobs or of a network.", figure.plain())
        }
        None => "No option can be ranked.".to_owned(),
    }
}

fn confirmed(search: &Search, it: &Confirmation, currency: &str) -> Option<String> {
    if !it.seeds_matter || it.seeds < 2 {
        return None;
    }
    let runs = format!("{} with other random draws", counted(it.seeds, "more run"));
    Some(match (search.requirements.is_empty(), it.figures.first()) {
        (true, first) => {
            let (figure, mean) = first.map(|(figure, it)| (figure, it.mean))?;
            format!(
                "Over {runs}, the {} is {}.",
                figure.plain(),
                figure.unit().show_in(mean, currency)
            )
        }
        _ if it.met == it.seeds => format!("It also meets the goal in all of {runs}."),
        _ => format!(
            "But it meets the goal in only {} of {runs}, so it may owe this to chance.",
            it.met
        ),
    })
}
