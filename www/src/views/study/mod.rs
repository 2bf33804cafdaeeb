//! Views of many runs: a comparison of variants, a sweep over settings, and a search for the best.

mod batch;
mod compare;
mod kept;
mod plot;
mod search;
mod sweep;

use gloo_utils::window;
use trainyard::Input;
use yew::prelude::*;

use crate::results::Run;
use crate::same::Same;
use crate::state::{Action, Dispatch, Mode, State, Status, Step, Study};
use crate::widgets::{Toggle, on, with_code};
use crate::worker::Pool;

/// The header's switch between one run and many. A lesson has only the modes that its author used.
pub fn modes(study: &Study, is_lesson: bool, dispatch: &Dispatch) -> Html {
    let is_offered = |mode: &Mode| match mode {
        _ if !is_lesson => true,
        Mode::Run => !study.pinned.is_empty() || study.sweep.is_some() || study.search.is_some(),
        Mode::Search => study.search.is_some(),
        Mode::Compare => !study.pinned.is_empty(),
        Mode::Sweep => study.sweep.is_some(),
    };
    html! {
        <div class="switch modes" role="group" aria-label="View">
            for mode in Mode::ALL.into_iter().filter(is_offered) {
                <Toggle is_on={mode == study.mode} onclick={step(dispatch, Step::Mode(mode))}>{mode.name()}</Toggle>
            }
        </div>
    }
}

pub fn view(state: &State, is_stale: bool, dispatch: &Dispatch) -> Html {
    let scope = Scope {
        study: state.study.clone(),
        input: state.input.clone(),
        run: state.run.clone(),
        is_accepted: matches!(
            state.status,
            Status::Running(_) | Status::Finished | Status::Stopped
        ),
        is_long: matches!(state.status, Status::Long(_)),
        is_refused: matches!(state.status, Status::Refused(_)),
        is_halted: matches!(state.status, Status::Stopped | Status::Failed),
        is_stale,
        dispatch: dispatch.clone(),
    };
    html! { <Studies ..scope /> }
}

#[derive(Clone, PartialEq, Properties)]
struct Scope {
    study: Study,
    input: Same<Input>,
    run: Option<Same<Run>>,
    /// Whether the engine has taken `input`, and the user has agreed to wait for it if it is long.
    is_accepted: bool,
    /// Whether that question is open.
    is_long: bool,
    is_refused: bool,
    /// Whether the run of `input` was cancelled, or its worker failed.
    is_halted: bool,
    is_stale: bool,
    dispatch: Dispatch,
}

#[derive(PartialEq, Properties)]
struct StudyProps {
    scope: Scope,
    pool: Same<Pool>,
}

/// All stay mounted, so that their results outlive a look at one run.
#[component]
fn Studies(scope: &Scope) -> Html {
    let cores = |_: &()| Same::new(Pool::new(window().navigator().hardware_concurrency() as usize));
    let pool = (*use_memo((), cores)).clone();
    html! {
        <>
            <compare::Compare scope={scope.clone()} pool={pool.clone()} />
            <sweep::SweepView scope={scope.clone()} pool={pool.clone()} />
            <search::SearchView scope={scope.clone()} {pool} />
        </>
    }
}

fn step<E>(dispatch: &Dispatch, step: Step) -> Callback<E> {
    on(dispatch, move || Action::Study(step.clone()))
}

#[derive(PartialEq, Properties)]
struct FrameProps {
    scope: Scope,
    is_busy: bool,
    finding: String,
    children: Html,
}

/// What surrounds each view.
#[component]
fn Frame(FrameProps { scope, is_busy, finding, children }: &FrameProps) -> Html {
    html! {
        <section class={classes!("study", scope.is_stale.then_some("stale"))} aria-label={scope.study.mode.name()} aria-busy={is_busy.to_string()}>
            <p class="finding" aria-live={if *is_busy { "off" } else { "polite" }}>{finding}</p>
            {children.clone()}
        </section>
    }
}

/// Sentences of the engine's.
fn remarks(class: &'static str, remarks: &[String]) -> Html {
    html! {
        <ul {class}>
            for remark in remarks {
                <li>{with_code(remark)}</li>
            }
        </ul>
    }
}

fn assumptions(all: &[String]) -> Html {
    html! {
        <div class="panel">
            <div class="heading"><h2>{"Assumptions"}</h2></div>
            {remarks("assumptions", all)}
        </div>
    }
}

/// Marks a policy that knows true durations.
fn oracle(knows_durations: bool) -> &'static str {
    if knows_durations { " †" } else { "" }
}

const ORACLE: &str = "† Its queue policy knows true durations, which no real scheduler does.";
