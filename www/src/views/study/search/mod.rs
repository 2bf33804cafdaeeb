//! The best settings or layout for a goal, with the best so far shown as the runs end.

mod form;
mod front;
mod runs;
mod table;

use runs::Runs;
use trainyard::unstable::{Brief, Candidate, Findings, search_command, search_json};
use yew::prelude::*;

use super::batch::use_batch;
use super::kept::use_kept_runs;
use super::{Frame, Scope, StudyProps, assumptions, remarks};
use crate::effects::files;
use crate::same::Same;
use crate::state::{Action, Mode, Step};
use crate::words::grouped;

/// What is known so far.
struct Results {
    findings: Findings,
    candidates: Vec<Candidate>,
    /// The candidates that are drawn.
    charted: Vec<usize>,
    search: trainyard::unstable::Search,
}

#[component]
pub(super) fn SearchView(StudyProps { scope, pool }: &StudyProps) -> Html {
    let (study, is_open) = (&scope.study, scope.study.mode == Mode::Search);
    let refusal = study.search.as_ref().and_then(|search| runs::check(search).err());
    let search = if is_open && refusal.is_none() { study.search.as_ref() } else { None };
    let may_start =
        scope.is_accepted || scope.is_refused && search.is_some_and(|it| it.has_layouts);
    let (runs, is_wanted) = use_kept_runs(search, &scope.input, may_start, |search, _| {
        Runs::new(scope.input.clone(), search.clone())
    });
    let asked = runs.clone();
    let round = runs.as_ref().and_then(|runs| runs.round());
    let tasks = Box::new(move || asked.map_or(Box::new(std::iter::empty()) as _, Runs::tasks));
    let progress = use_batch(pool, (runs.clone(), round), is_wanted && round.is_some(), tasks);
    let (Some(stated), true) = (&study.search, is_open) else { return Html::default() };

    let refusal = refusal.or_else(|| runs.as_ref()?.refusal());
    let is_busy = refusal.is_none()
        && (!is_wanted && !scope.is_stale || round.is_some() && !progress.is_halted());
    let shown = runs.as_ref().and_then(|runs| {
        let trials = runs.trials()?;
        let (ended, all) = (trials.ended(), trials.ended() + trials.wanted().len());
        let (candidates, search) = (trials.candidates.all.clone(), trials.search.clone());
        let findings = trials.findings();
        let found =
            Same::new(Results { charted: findings.charted(), findings, candidates, search });
        Some((
            found.findings.headline.clone(),
            results(scope, runs, &found, progress.view(ended, all)),
        ))
    });
    let (finding, results) = shown.unwrap_or_else(|| match (&refusal, &runs) {
        (None, Some(_)) => ("Choosing what to try…".to_owned(), progress.view(0, 1)),
        _ => ("The search has not started.".to_owned(), Html::default()),
    });
    html! {
        <Frame scope={scope.clone()} {is_busy} {finding}>
            <form::Form search={stated.clone()} dispatch={scope.dispatch.clone()} />
            {remarks("refusals", refusal.as_slice())}
            {results}
            <p class="note command">
                {"With the scenario from Export, the command line repeats this: "}
                <code>{search_command("scenario.toml", stated)}</code>
            </p>
        </Frame>
    }
}

fn results(
    Scope { dispatch, .. }: &Scope,
    runs: &Same<Runs>,
    found: &Same<Results>,
    progress: Html,
) -> Html {
    let (searched, opened, opener) = (runs.searched.clone(), found.clone(), dispatch.clone());
    let onopen = Callback::from(move |at: usize| {
        opener.dispatch(Action::Study(Step::OpenCandidate(
            searched.clone(),
            opened.candidates[at].clone(),
        )));
    });
    let saver = |is_brief: bool| {
        let (runs, dispatch) = (runs.clone(), dispatch.clone());
        move |_| match runs.trials() {
            Some(it) if is_brief => {
                files::save_brief(Brief::of_search(&it, &it.findings()), &dispatch)
            }
            Some(it) => files::save("search.json", &search_json(&it, &it.findings()), &dispatch),
            None => {}
        }
    };
    let (findings, trials) = (&found.findings, runs.trials());
    let chosen = findings.best.or(findings.nearest).unwrap_or(0);
    let mut caveats = trials.as_ref().map(|it| it.caveats(chosen)).unwrap_or_default();
    if let Some(ranked @ 1..) = trials.map(|it| it.candidates.layouts_considered) {
        caveats.insert(
            0,
            format!(
                "These are the best of {} layouts, ranked in closed form.",
                grouped(ranked as u64)
            ),
        );
    }
    html! {
        <>
            <div class="panel chart">
                <div class="toolbar">
                    <h2 class="question">{&findings.question}</h2>
                    {progress}
                    <button onclick={saver(false)}>{"Save JSON"}</button>
                    <button class="primary" disabled={!findings.is_complete} onclick={saver(true)}>{"Save report"}</button>
                </div>
                <p class="details">{&findings.details}</p>
                if findings.trade_off.is_some() || !findings.is_complete {
                    <front::Front results={found.clone()} onopen={onopen.clone()} />
                }
            </div>
            {table::view(found, &onopen)}
            {assumptions(&caveats)}
        </>
    }
}
