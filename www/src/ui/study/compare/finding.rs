//! A comparison in one sentence.

use trainyard::unstable::{Comparison, Figure, Row, Unit, Verdict};

use crate::ui::study::{in_sentence, oracle};
use crate::words::percent;

/// The first of the figures that matter most to differ at all.
fn lead(comparison: &Comparison) -> Option<(Figure, &Row)> {
    let differs = |row: &&Row| {
        row.cells.iter().flat_map(|cell| cell.difference).any(|it| it.verdict != Verdict::Same)
    };
    let mut figures = [Figure::Accuracy].into_iter().chain(Figure::ALL);
    figures.find_map(|figure| {
        let row = comparison.rows.iter().find(|row| row.key == figure.key());
        Some(figure).zip(row.filter(differs))
    })
}

/// The position of the best of those that differ from the baseline.
pub fn best(comparison: &Comparison) -> Option<usize> {
    let (figure, row) = lead(comparison)?;
    let values = row.cells.iter().enumerate().filter_map(|(at, cell)| {
        (cell.difference?.verdict != Verdict::Same).then_some((at, cell.value?))
    });
    let better =
        |a: (_, f64), b: (_, f64)| if figure.is_better(b.1 - a.1) == Some(true) { b } else { a };
    values.reduce(better).map(|(at, _)| at)
}

/// `count` includes the variants that have no results.
pub fn sentence(comparison: &Comparison, count: usize) -> String {
    let Some((at, (figure, row))) = best(comparison).zip(lead(comparison)) else {
        return match comparison.columns.len() {
            _ if count < 2 => "This run is pinned as the baseline. Change any setting to compare.",
            0 | 1 => "There are no results to compare yet.",
            _ => "No headline figure differs from the baseline's.",
        }
        .to_owned();
    };
    let name = |at: usize| {
        let column = &comparison.columns[at];
        format!("“{}”{}", column.name, oracle(column.knows_durations))
    };
    let [before, after] = [0, at].map(|at| row.unit.show(row.cells[at].value.unwrap_or_default()));
    let (label, baseline, variant) = (in_sentence(&row.label), name(0), name(at));
    let Some(difference) = row.cells[at].difference else { return String::new() };
    let caveat = match difference.verdict {
        Verdict::Same | Verdict::Clear => String::new(),
        verdict => format!(" That is {}.", verdict.phrase()),
    };
    let many = comparison.columns.len();
    let is_gain = figure.is_better(difference.change).filter(|_| many > 2);
    if is_gain == Some(false) {
        return format!("No variant beats {baseline} on {label}, at {before}.");
    }
    let size = match difference.relative.filter(|_| row.unit != Unit::Share) {
        Some(share) => percent(share.abs()),
        None => row.unit.show_size(difference.change.abs()),
    };
    let way = if difference.change < 0.0 { "lower" } else { "higher" };
    let opening = if is_gain == Some(true) {
        format!("None of the {many} beats {variant}. Its")
    } else {
        format!("In {variant},")
    };
    format!(
        "{opening} {label} is {size} {way} than in {baseline}: {after} against {before}.{caveat}"
    )
}
