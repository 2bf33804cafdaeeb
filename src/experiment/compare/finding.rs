//! A comparison in one sentence.

use super::{Comparison, Row};
use crate::base::words::{in_sentence, percent};
use crate::experiment::metrics::{Figure, Unit, Verdict};

impl Comparison {
    /// The first of the figures that matter most to differ at all.
    pub fn lead(&self) -> Option<(Figure, &Row)> {
        let differs = |row: &&Row| {
            row.cells.iter().flat_map(|cell| cell.difference).any(|it| it.verdict != Verdict::Same)
        };
        [Figure::Accuracy].into_iter().chain(Figure::ALL).find_map(|figure| {
            let row = self.rows.iter().find(|row| row.key == figure.key());
            Some(figure).zip(row.filter(differs))
        })
    }

    /// How a variant's work differs from the baseline's.
    fn unlike(&self, at: usize, figure: Figure) -> Option<String> {
        self.columns[at].work.unlike(self.columns[0].work, figure)
    }

    /// The position of the best of those that differ from the baseline. Only those that do its work
    /// are ranked, if any of them differs.
    pub fn best(&self) -> Option<usize> {
        let (figure, row) = self.lead()?;
        let values = row.cells.iter().enumerate().filter_map(|(at, cell)| {
            (cell.difference?.verdict != Verdict::Same).then_some((at, cell.value?))
        });
        let better = |a: (_, f64), b: (_, f64)| {
            if figure.is_better(b.1 - a.1) == Some(true) { b } else { a }
        };
        let alike = values.clone().filter(|(at, _)| self.unlike(*at, figure).is_none());
        alike.reduce(better).or(values.reduce(better)).map(|(at, _)| at)
    }

    /// `label` names a figure, `noun` is the word for a variant, and `mark` follows one that knows true
    /// durations.
    pub fn finding(&self, label: fn(Figure) -> &'static str, noun: &str, mark: &str) -> String {
        let lead = self.best().zip(self.lead());
        let lead =
            lead.and_then(|(at, (figure, row))| Some((at, figure, row, row.cells[at].difference?)));
        let Some((at, figure, row, difference)) = lead else {
            return "No headline figure differs from the baseline's.".to_owned();
        };
        let name = |at: usize| {
            let column = &self.columns[at];
            format!("“{}”{}", column.name, if column.knows_durations { mark } else { "" })
        };
        let [before, after] = [0, at].map(|at| row.cells[at].value.unwrap_or_default());
        let [before, after] = [before, after].map(|it| row.unit.show_in(it, &self.currency));
        let (label, baseline, variant) = (in_sentence(label(figure)), name(0), name(at));
        let caveat = match difference.verdict {
            Verdict::Same | Verdict::Clear | Verdict::OtherWork => String::new(),
            verdict => format!(" That is {}.", verdict.phrase()),
        };
        let unlike = (0..self.columns.len()).filter_map(|at| Some((at, self.unlike(at, figure)?)));
        let unlike: Vec<(usize, String)> = unlike.collect();
        let own_work = unlike.iter().find(|(other, _)| *other == at);
        let unranked = match (own_work, &unlike[..]) {
            (Some((_, how)), _) => format!(" But it {how}, so that is not the same work."),
            (None, []) => String::new(),
            (None, [(other, how)]) => format!(" {} is not ranked: it {how}.", name(*other)),
            (None, all) => format!(" {} {noun}s do other work, and are not ranked.", all.len()),
        };
        let many = self.columns.len() - unlike.len();
        let is_gain =
            if many > 2 && own_work.is_none() { figure.is_better(difference.change) } else { None };
        if is_gain == Some(false) {
            return format!("No {noun} beats {baseline} on {label}, at {before}.{unranked}");
        }
        let size = match difference.relative {
            Some(share) if row.unit != Unit::Share => percent(share.abs()),
            _ => row.unit.show_size(difference.change.abs()),
        };
        let way = if difference.change < 0.0 { "lower" } else { "higher" };
        let opening = if is_gain == Some(true) {
            format!("None of the {many} beats {variant}. Its")
        } else {
            format!("In {variant},")
        };
        format!(
            "{opening} {label} is {size} {way} than in {baseline}: {after} against {before}.{caveat}{unranked}"
        )
    }
}
