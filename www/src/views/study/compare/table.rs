//! The one table: a column for each variant, and a row for each setting and figure that tells.

use trainyard::unstable::{Cell, Comparison, Difference, Figure, Row, Unit, Variant, Verdict};
use yew::prelude::*;

use super::Series;
use super::runs::Ended;
use crate::editor::schema::Setting;
use crate::same::Same;
use crate::state::{Action, Alter, Step};
use crate::views::study::plot::mark;
use crate::views::study::{ORACLE, Scope, oracle, step};
use crate::widgets::{Entry, icon_button, icons};
use crate::words::{counted, percent};

/// Two unrelated scenarios differ in hundreds.
const MOST_SETTINGS: usize = 12;
/// A smaller share would be written as zero.
const SMALLEST: f64 = 0.000_5;
const WITHIN_ERROR: &str = "≈ marks a difference that the fidelity's own error could make.";
const WITHIN_NOISE: &str = "≈ marks a difference that chance could make.";
const OTHER_WORK: &str = "≠ marks a variant that did other work than the baseline.";

pub struct Table<'a> {
    pub columns: &'a [Same<Variant>],
    /// By column.
    pub ended: &'a [Option<Ended>],
    /// By column of `comparison`, which has only those with results.
    pub series: &'a [Series],
    pub comparison: &'a Comparison,
    pub scope: &'a Scope,
}

impl Table<'_> {
    pub fn view(&self) -> Html {
        let Comparison { rows, organisations, .. } = self.comparison;
        let tells =
            |row: &&Row| row.cells.iter().any(|cell| cell.value.is_some_and(|it| it != 0.0));
        let (costs, figures): (Vec<&Row>, _) =
            rows.iter().filter(tells).partition(|row| row.unit == Unit::Money);
        let mut cost = vec![self.prices()];
        cost.extend(costs.into_iter().map(|row| self.figure(row)));
        let against = match self.columns {
            [baseline, _, ..] => format!(", against {}", baseline.name),
            _ => String::new(),
        };
        let differences = rows
            .iter()
            .chain(organisations)
            .flat_map(|row| &row.cells)
            .flat_map(|it| it.difference);
        let has = |verdict| differences.clone().any(|it| it.verdict == verdict);
        let notes = [
            has(Verdict::WithinError).then_some(WITHIN_ERROR),
            has(Verdict::WithinNoise).then_some(WITHIN_NOISE),
            has(Verdict::OtherWork).then_some(OTHER_WORK),
            self.comparison.columns.iter().any(|it| it.knows_durations).then_some(ORACLE),
        ];
        let note = notes.into_iter().flatten().collect::<Vec<_>>().join(" ");
        let width = match self.columns.len() {
            ..=3 => Some("few"),
            4..=6 => None,
            _ => Some("many"),
        };
        html! {
            <div class={classes!("panel", "variants", width)}>
                <div class="grid" tabindex="0" role="group" aria-label="Variants" style={format!("--columns: {}", self.columns.len())}>
                    <table>
                        <thead>
                            <tr>
                                <td />
                                for position in 0..self.columns.len() {
                                    {self.head(position)}
                                }
                            </tr>
                        </thead>
                        {self.group("settings", "Changed settings", self.settings())}
                        {self.group("", &format!("Figures{against}"), figures.into_iter().map(|row| self.figure(row)).collect())}
                        {self.group("", "Organisations", organisations.iter().map(|row| self.figure(row)).collect())}
                        {self.group(if cost.len() > 1 { "" } else { "unpriced" }, "Cost", cost)}
                    </table>
                </div>
                <p class="note">{note}</p>
            </div>
        }
    }

    /// A column's position in the comparison, if it has results.
    fn compared(&self, position: usize) -> Option<usize> {
        self.series.iter().position(|series| series.position == position)
    }

    fn alter<E>(&self, position: usize, alter: impl Fn(E) -> Alter + 'static) -> Callback<E> {
        let (variant, dispatch) = (self.columns[position].clone(), self.scope.dispatch.clone());
        (move |event| dispatch.dispatch(Action::Study(Step::Column(variant.clone(), alter(event)))))
            .into()
    }

    fn head(&self, position: usize) -> Html {
        let (variant, dispatch) = (&self.columns[position], &self.scope.dispatch);
        let knows =
            self.compared(position).is_some_and(|at| self.comparison.columns[at].knows_durations);
        let name = &variant.name;
        // Naming Now pins it, so each button has a place that no other ever takes.
        html! {
            <th key={position} scope="col">
                <div class="name">
                    {mark(position)}
                    <Entry label={format!("Name of variant {}", position + 1)} value={name.clone()} ondone={self.alter(position, Alter::Name)} />
                    <span class="printed">{name}</span>
                    <span class="oracle">{oracle(knows)}</span>
                </div>
                <div class="actions">
                    <button aria-label={format!("Open {name}")} onclick={step(dispatch, Step::OpenVariant(variant.clone(), None))}>{"Open"}</button>
                    if position > 0 {
                        {icon_button(icons::TO_FRONT, &format!("Make {name} the baseline"), self.alter(position, |_| Alter::MakeBaseline))}
                    }
                    if self.columns.len() > 1 {
                        {icon_button(icons::CLOSE, &format!("Remove {name}"), self.alter(position, |_| Alter::Remove))}
                    }
                    if position >= self.scope.study.pinned.len() {
                        <button class="primary" onclick={self.alter(position, |_| Alter::Pin)}>{"Pin"}</button>
                    }
                </div>
            </th>
        }
    }

    fn group(&self, class: &'static str, title: &str, rows: Vec<Html>) -> Html {
        html! {
            <tbody {class}>
                if !rows.is_empty() {
                    <tr class="title">
                        <th scope="rowgroup" colspan={(self.columns.len() + 1).to_string()}><span>{title}</span></th>
                    </tr>
                }
                {for rows}
            </tbody>
        }
    }

    /// `cell` is given a position in the comparison.
    fn row(&self, name: Html, meaning: String, cell: &dyn Fn(usize) -> Html) -> Html {
        html! {
            <tr>
                <th scope="row" aria-description={meaning}>{name}</th>
                for (position, ended) in self.ended.iter().enumerate() {
                    if let Some(at) = self.compared(position) {
                        {cell(at)}
                    } else {
                        <td class="pending">{if matches!(ended, Some(Err(_))) { "–" } else { "…" }}</td>
                    }
                }
            </tr>
        }
    }

    fn settings(&self) -> Vec<Html> {
        let (columns, mut firsts) = (&self.comparison.columns, Vec::new());
        let mut keys = std::collections::BTreeSet::new();
        for change in columns.iter().flat_map(|column| &column.changes) {
            if keys.insert(&change.key) && firsts.len() < MOST_SETTINGS {
                firsts.push(change);
            }
        }
        let mut rows = Vec::new();
        for first in &firsts {
            let meaning = Setting::of(&first.key).map(Setting::meaning).unwrap_or_default();
            rows.push(self.row(html! { <code>{&first.key}</code> }, meaning, &|at| {
                let own = columns[at].changes.iter().find(|change| change.key == first.key);
                let value = own.map_or(&first.from, |own| &own.to).as_deref().unwrap_or("not set");
                html! { <td class={own.is_some().then_some("changed")} title={value.to_owned()}>{value}</td> }
            }));
        }
        if keys.len() > firsts.len() {
            rows.push(self.row("Others".into(), String::new(), &|at| {
                let others = columns[at]
                    .changes
                    .iter()
                    .filter(|it| firsts.iter().all(|first| first.key != it.key));
                html! { <td>{counted(others.count(), "change")}</td> }
            }));
        }
        rows
    }

    fn figure(&self, row: &Row) -> Html {
        let name = match &row.organisation {
            Some(owner) => format!("{owner}: {}", row.label.to_lowercase()),
            None => row.label.clone(),
        };
        let meaning = match Figure::named(&row.key) {
            Ok(figure) => figure.meaning(),
            _ => "Half of its finished jobs waited no longer than this.",
        };
        self.row(name.into(), meaning.to_owned(), &|at| cell(row.unit, &row.cells[at]))
    }

    fn prices(&self) -> Html {
        let unit = self.series.first().map_or("GPU", |baseline| &baseline.outcome.unit);
        let cell = |(position, variant): (usize, &Same<Variant>)| {
            let price = variant.price.map(|price| price.to_string()).unwrap_or_default();
            html! {
                <td>
                    <Entry label={format!("Price in {}", variant.name)} value={price.clone()} placeholder="none" ondone={self.alter(position, Alter::Price)} />
                    <span class="printed">{price}</span>
                </td>
            }
        };
        html! {
            <tr>
                <th scope="row">{format!("Price of a {unit}-hour")}</th>
                {for self.columns.iter().enumerate().map(cell)}
            </tr>
        }
    }
}

fn cell(unit: Unit, Cell { value, difference, is_better }: &Cell) -> Html {
    let shows = |it: &Difference| match unit {
        Unit::Share => it.change.abs() >= SMALLEST,
        _ => it.relative.is_none_or(|share| share.abs() >= SMALLEST),
    };
    html! {
        <td>
            <span>{value.map_or("–".to_owned(), |value| unit.show(value))}</span>
            if let Some(difference) = difference.filter(|it| it.verdict != Verdict::Same && shows(it)) {
                {change(unit, difference, *is_better)}
            }
        </td>
    }
}

fn change(unit: Unit, difference: Difference, is_better: Option<bool>) -> Html {
    let change = unit.show_change(difference.change);
    let short = match difference.relative {
        Some(share) if unit.is_relative() && share >= 9.0 => {
            format!("×{:.0}", 1.0 + share)
        }
        Some(share) if unit.is_relative() => {
            format!("{}{}", &change[..1], percent(share.abs()))
        }
        _ => change.clone(),
    };
    let class = is_better.map(|is_better| if is_better { "better" } else { "worse" });
    let verdict = class.unwrap_or(difference.verdict.phrase());
    let doubt = match difference.verdict {
        Verdict::Clear => "",
        Verdict::OtherWork => "≠ ",
        _ => "≈ ",
    };
    html! {
        <small {class} aria-description={format!("{change} against the baseline: {verdict}.")}>
            {format!("{doubt}{}", short.replace('-', "−"))}
            <span class="for-readers">{format!(", {verdict}")}</span>
        </small>
    }
}
