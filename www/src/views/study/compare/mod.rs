//! Variants side by side: one table, and charts of those that have ended.

mod charts;
mod movers;
mod runs;
mod spread;
mod table;
mod timelines;

use std::rc::Rc;

use gloo_utils::window;
use runs::{Ended, Runs};
use trainyard::unstable::{
    Brief, Comparison, Figure, MOST_VARIANTS, Measurement, Variant, compare, comparison_csv,
    without_line,
};
use yew::prelude::*;

use super::batch::use_batch;
use super::{Frame, StudyProps, assumptions, oracle, remarks, step};
use crate::effects::files;
use crate::results::Outcome;
use crate::same::Same;
use crate::state::{Action, Dispatch, Mode, Step};
use crate::widgets::{Entry, on};
use crate::worker::Tasks;

const ALL_OF: [(&str, &str); 3] = [
    ("Queue policies", "policy.queue"),
    ("Placements", "policy.placement"),
    ("Collective schedulers", "policy.collective"),
];

/// A variant that has its results.
#[derive(Clone, PartialEq)]
struct Series {
    /// Among all the columns, which gives it its colour and its mark.
    position: usize,
    variant: Same<Variant>,
    outcome: Same<Outcome>,
}

#[component]
pub(super) fn Compare(StudyProps { scope, pool }: &StudyProps) -> Html {
    let (study, dispatch) = (&scope.study, &scope.dispatch);
    // The last column changes when its run arrives, so that typing does not make it flicker.
    let arrived = scope.run.as_ref().map(|run| run.input.clone());
    let columns = use_memo((study.pinned.clone(), arrived), |_| study.columns(&scope.input));
    let runs = use_memo((), |()| Runs::default());
    runs.follow(&columns, scope.run.as_deref());

    // The page runs the scenario being edited in any case.
    let edited = study.pinned.iter().position(|pinned| pinned.input == *scope.input);
    let (asked, mut wanted) = (runs.clone(), study.pinned.clone());
    if !scope.is_refused
        && let Some(position) = edited
    {
        wanted.remove(position);
    }
    let is_open = study.mode == Mode::Compare;
    let further = study.further_seeds;
    let (first, repeated) =
        (wanted.clone(), if further > 0 { columns.to_vec() } else { Vec::new() });
    let key = (wanted, repeated.clone(), further);
    let tasks = move || -> Tasks {
        Box::new(asked.clone().tasks(first).chain(asked.repeats(repeated, further)))
    };
    let mut progress = use_batch(pool, key, is_open && !scope.is_long, Box::new(tasks));

    let ended: Vec<Option<Ended>> = columns.iter().map(|it| runs.get(&it.input)).collect();
    let mut series = Vec::new();
    for (position, (variant, ended)) in columns.iter().zip(&ended).enumerate() {
        match ended {
            Some(Ok(outcome)) if is_open => {
                series.push(Series { position, variant: variant.clone(), outcome: outcome.clone() })
            }
            // Nothing can be said without the baseline.
            _ if position == 0 => break,
            _ => {}
        }
    }
    // Every variant is shown on the same seeds, so the figures gain one when all have it.
    let seeds = series
        .iter()
        .map(|it| runs.repeats_in_a_row(&it.variant.input, further))
        .min()
        .unwrap_or(0);
    let comparison =
        use_memo((series.clone(), seeds), |(series, seeds)| without_jobs(series, &runs, *seeds));
    if !is_open {
        return Html::default();
    }

    let done = ended.iter().flatten().count();
    let is_waiting = |(column, ended): (&Same<Variant>, &Option<Ended>)| {
        ended.is_none() && column.input != *scope.input
    };
    if scope.is_halted && !columns.iter().zip(&ended).any(is_waiting) {
        progress = progress.stopped_elsewhere(on(dispatch, || Action::RunAnyway));
    }
    let repeats: usize = columns.iter().map(|it| runs.repeats_ended(&it.input, further)).sum();
    let (done, all) = (done + repeats, columns.len() * (further as usize + 1));
    let table = table::Table {
        columns: &columns,
        ended: &ended,
        series: &series,
        comparison: &comparison,
        scope,
    };
    let is_busy = done < all && !progress.is_halted();
    html! {
        <Frame scope={scope.clone()} {is_busy} finding={finding(&comparison, columns.len())}>
            {toolbar(progress.view(done, all), &comparison, &series, further + 1, dispatch)}
            {refusals(&columns, &ended)}
            {table.view()}
            if !series.is_empty() {
                <charts::Charts series={series.clone()} best={comparison.best()} dispatch={dispatch.clone()} />
                {caveats(&comparison)}
            }
        </Frame>
    }
}

/// `count` includes the variants that have no results.
fn finding(comparison: &Comparison, count: usize) -> String {
    match comparison.columns.len() {
        _ if count < 2 => {
            "This run is pinned as the baseline. Change any setting to compare.".into()
        }
        0 | 1 => "There are no results to compare yet.".into(),
        _ => comparison.finding(Figure::label, "variant", oracle(true)),
    }
}

/// Matching the jobs of a large trace is slow, so it is done for one variant at a time.
fn without_jobs(series: &[Series], runs: &Runs, further_seeds: u32) -> Comparison {
    let by_seed = |it: &Series| {
        let further =
            (1..=further_seeds).filter_map(|repeat| runs.repeat(&it.variant.input, repeat)?);
        [it.outcome.measurement.clone()].into_iter().chain(further).collect()
    };
    let measured: Vec<Vec<Measurement>> = series.iter().map(by_seed).collect();
    let runs = series.iter().zip(&measured).map(|(it, seeds)| (&*it.variant, &seeds[..], &[][..]));
    compare(&runs.collect::<Vec<_>>())
}

fn toolbar(
    progress: Html,
    comparison: &Rc<Comparison>,
    series: &[Series],
    seeds: u32,
    dispatch: &Dispatch,
) -> Html {
    let (briefed, baseline, briefer) =
        (comparison.clone(), series.first().cloned(), dispatch.clone());
    let save_report = move |_| {
        if let Some(baseline) = &baseline {
            files::save_brief(
                Brief::of_comparison(&briefed, &baseline.outcome.measurement),
                &briefer,
            );
        }
    };
    let setter = dispatch.clone();
    let set_seeds = move |typed| setter.dispatch(Action::Study(Step::Seeds(typed)));
    let (saved, saver) = (comparison.clone(), dispatch.clone());
    let save = move |_| files::save("comparison.csv", &comparison_csv(&saved), &saver);
    let print = |_| {
        // The page can do nothing about a browser that will not print.
        let _ = window().print();
    };
    html! {
        <div class="toolbar apart">
            <div class="toolbar">
                <small>{"Compare all"}</small>
                for (name, key) in ALL_OF {
                    <button onclick={step(dispatch, Step::CompareAll(key))}>{name}</button>
                }
            </div>
            <div class="toolbar">
                {progress}
                <label class="seeds" aria-description="The runs of each variant. All meet the same seeds, so differences are paired.">
                    <small>{"Seeds"}</small>
                    <Entry label="Seeds" value={seeds.to_string()} ondone={set_seeds} />
                </label>
                if comparison.columns.len() > 1 {
                    <button onclick={step(dispatch, Step::Restart)}>{"Start again"}</button>
                    <button onclick={save}>{"Save CSV"}</button>
                    <button onclick={save_report}>{"Save report"}</button>
                    <button onclick={print}>{"Print"}</button>
                }
            </div>
        </div>
    }
}

fn refusals(columns: &[Same<Variant>], ended: &[Option<Ended>]) -> Html {
    let mut causes: Vec<(String, Vec<String>)> = Vec::new();
    for (variant, ended) in columns.iter().zip(ended) {
        if let Some(Err(error)) = ended {
            let (cause, name) = (without_line(error), format!("“{}”", variant.name));
            match causes.iter_mut().find(|(known, _)| *known == cause) {
                Some((_, names)) => names.push(name),
                None => causes.push((cause, vec![name])),
            }
        }
    }
    let named = |(cause, names): &(String, Vec<String>)| {
        format!("{} cannot run: {cause}", names.join(", "))
    };
    let mut refusals: Vec<String> = causes.iter().map(named).collect();
    if columns.len() == MOST_VARIANTS {
        refusals.push(format!(
            "A comparison holds {MOST_VARIANTS} variants. Remove one to add another."
        ));
    }
    remarks("refusals", &refusals)
}

fn caveats(comparison: &Comparison) -> Html {
    let mut all = comparison.notes.clone();
    for assumption in &comparison.assumptions {
        all.push(match &assumption.variants[..] {
            [] => assumption.text.clone(),
            names => format!("{} ({})", assumption.text, names.join(", ")),
        });
    }
    assumptions(&all)
}
