//! A dialog that asks which column of a table holds what, with guesses to confirm.

use trainyard::Input;
use trainyard::unstable::Draft;
use yew::prelude::*;

use crate::same::Same;
use crate::state::table::{JOB_KEYS, Preview};
use crate::state::{Action, Dispatch, Offer, Reading, TableFile};
use crate::widgets::{Dialog, Select, on};

const TIME_UNITS: &[&str] = &["s", "ms", "us", "ns", "min", "h", "d"];
const SIZE_UNITS: &[&str] = &["GiB", "MiB", "KiB", "GB", "MB", "B"];

/// What one column is read as.
#[derive(Clone, Default)]
struct Meaning {
    /// A job key, or nothing.
    key: &'static str,
    /// What its bare numbers count, if that has been chosen.
    unit: Option<String>,
}

impl Meaning {
    /// A name such as `arrival_us` ends in its unit.
    fn of(column: &str, key: &'static str) -> Self {
        let mut words = column.split(|c: char| !c.is_alphanumeric()).filter(|it| !it.is_empty());
        let last = words.next_back().unwrap_or_default();
        let unit = Self { key, unit: None }.units().iter().find(|it| it.eq_ignore_ascii_case(last));
        Self { key, unit: unit.map(|unit| (*unit).to_owned()) }
    }

    /// The first is the default.
    fn units(&self) -> &'static [&'static str] {
        match self.key {
            "submit" | "duration" | "estimate" => TIME_UNITS,
            "memory" => SIZE_UNITS,
            _ => &[],
        }
    }

    fn unit(&self) -> Option<String> {
        self.unit.clone().or_else(|| self.units().first().map(|unit| (*unit).to_owned()))
    }
}

/// The columns' meanings as the scenario has them, or else as their names suggest.
fn first_meanings(input: &Input, table: &Preview) -> Vec<Meaning> {
    let draft = Draft::read(&input.scenario).ok();
    let stated = |table: &str, key: &str| draft.as_ref()?.get(&format!("workload.{table}.{key}"));
    let keys = || JOB_KEYS.iter().map(|(key, ..)| *key);
    let is_mapped = keys().any(|key| stated("columns", key).is_some());
    let meaning = |(column, guess): (&String, Option<&'static str>)| {
        let holds = |key: &&str| stated("columns", key).as_deref().unwrap_or(key) == column;
        let key = if is_mapped { keys().find(holds) } else { guess }.unwrap_or_default();
        match is_mapped {
            true if key.is_empty() => Meaning::default(),
            true => Meaning { key, unit: stated("units", key) },
            false => Meaning::of(column, key),
        }
    };
    table.columns.iter().zip(table.guesses()).map(meaning).collect()
}

fn settings(table: &Preview, meanings: &[Meaning]) -> Vec<(String, String)> {
    let mut settings = Vec::new();
    for (column, meaning) in table.columns.iter().zip(meanings).filter(|(_, it)| !it.key.is_empty())
    {
        settings.push((format!("workload.columns.{}", meaning.key), column.clone()));
        settings
            .extend(meaning.unit().map(|unit| (format!("workload.units.{}", meaning.key), unit)));
    }
    settings
}

/// What the engine would refuse the table for.
fn lack(meanings: &[Meaning]) -> Option<&'static str> {
    let has = |keys: [&str; 2]| meanings.iter().any(|meaning| keys.contains(&meaning.key));
    if !has(["gpus", "cpus"]) {
        Some("Choose the column of GPUs, or of cores.")
    } else if !has(["duration", "iterations"]) {
        Some("Choose the column of durations, or of iterations.")
    } else {
        None
    }
}

#[derive(PartialEq, Properties)]
pub struct ColumnsProps {
    pub input: Same<Input>,
    /// The file as it was opened, if it could still be taken for something else.
    pub file: Option<Same<TableFile>>,
    pub dispatch: Dispatch,
}

#[component]
pub fn Columns(ColumnsProps { input, file, dispatch }: &ColumnsProps) -> Html {
    let table = use_memo((), |()| Preview::of(&input.trace.as_ref()?.text));
    let meanings = use_state(|| {
        table.iter().flat_map(|table| first_meanings(input, table)).collect::<Vec<_>>()
    });
    let (Some(trace), Some(table)) = (&input.trace, &*table) else { return Html::default() };

    let row = |(at, column): (usize, &String)| {
        let (meaning, keys, units) = (&meanings[at], meanings.clone(), meanings.clone());
        let name = column.clone();
        let choose_key = move |chosen: String| {
            let key = JOB_KEYS
                .iter()
                .map(|(key, ..)| *key)
                .find(|key| *key == chosen)
                .unwrap_or_default();
            // A key is in one column, so the one that had it gives it up.
            let others =
                keys.iter().map(|it| if it.key == key { Meaning::default() } else { it.clone() });
            let mut all: Vec<Meaning> = others.collect();
            all[at] = Meaning::of(&name, key);
            keys.set(all);
        };
        let choose_unit = move |unit| {
            let mut all = (*units).clone();
            all[at].unit = Some(unit);
            units.set(all);
        };
        let sample: Vec<&str> =
            table.rows.iter().map(|row| &*row[at]).filter(|it| !it.is_empty()).collect();
        html! {
            <tr>
                <th scope="row">{column}<small>{sample.join(" · ")}</small></th>
                <td>
                    <Select label={format!("What {column} holds")} chosen={meaning.key} onpick={choose_key}>
                        <option value="">{"Not used"}</option>
                        for (key, name, _) in JOB_KEYS {
                            <option value={key}>{name}</option>
                        }
                    </Select>
                </td>
                <td>
                    if let Some(chosen) = meaning.unit() {
                        <Select label={format!("Unit of {column}")} title="What its bare numbers count" {chosen} onpick={choose_unit}>
                            for unit in meaning.units() {
                                <option value={*unit}>{*unit}</option>
                            }
                        </Select>
                    }
                </td>
            </tr>
        }
    };
    let named = table.columns.iter().enumerate().filter(|(_, column)| !column.is_empty());
    let (settings, lack) = (settings(table, &meanings), lack(&meanings));
    let read = on(dispatch, move || Action::MapColumns(Some(settings.clone())));
    let learn = file.clone().map(|file| {
        on(dispatch, move || Action::Accept(Offer::Reread(file.clone(), Reading::Data)))
    });
    html! {
        <Dialog title={format!("The columns of {}", trace.name)} onclose={on(dispatch, || Action::MapColumns(None))}>
            <p>{"Each row is a job. Check what each column holds, and what its bare numbers count."}</p>
            <div class="mapping"><table><tbody>{for named.map(row)}</tbody></table></div>
            <p class="row">
                <small role="status">{lack}</small>
                if let Some(onclick) = learn {
                    <button {onclick}>{"It is data to learn from"}</button>
                }
                <button class="primary" disabled={lack.is_some()} onclick={read}>{"Read the jobs"}</button>
            </p>
        </Dialog>
    }
}
