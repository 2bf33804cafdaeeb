//! The run's warnings, the gravest first, each with its remedy as a button.

use trainyard::unstable::{Remedy, Selection, Warning};
use yew::prelude::*;

use crate::editor::conventions::label;
use crate::results::Run;
use crate::same::Same;
use crate::state::{Action, Dispatch, Look};
use crate::widgets::{on, set_to, with_code};
use crate::words::counted;

/// More would push the results off a small screen.
const SHOWN_AT_FIRST: usize = 2;

#[derive(PartialEq, Properties)]
pub struct WarningsProps {
    pub run: Same<Run>,
    pub dispatch: Dispatch,
}

#[component]
pub fn Warnings(WarningsProps { run, dispatch }: &WarningsProps) -> Html {
    let shows_all = use_state(|| false);
    let others = run.warnings.len().saturating_sub(SHOWN_AT_FIRST);
    let shown = run.warnings.iter().take(if *shows_all { usize::MAX } else { SHOWN_AT_FIRST });
    let aliases = run
        .report
        .model_aliases
        .iter()
        .map(|(alias, model)| format!("{alias} is read as {model}."));
    let aliases = aliases.collect::<Vec<_>>().join(" ");
    html! {
        <div class="warnings">
            if others > 0 {
                <button class="more" aria-expanded={shows_all.to_string()} onclick={set_to(&shows_all, !*shows_all)}>
                    {counted(others, "more warning")}
                </button>
            }
            <ul>
                for Warning { text, remedy, .. } in shown {
                    <li class="caution"><p>{with_code(text)}</p>{button(remedy, dispatch)}</li>
                }
            </ul>
            if !aliases.is_empty() {
                <p>{aliases}</p>
            }
        </div>
    }
}

fn button(remedy: &Remedy, dispatch: &Dispatch) -> Html {
    let (name, edits) = match remedy {
        Remedy::Set { label, .. } => (label.clone(), true),
        Remedy::FitCluster => ("Fit the cluster".to_owned(), true),
        Remedy::Review(key) => (format!("Go to {}", label(key)), true),
        Remedy::Job(_) => ("Show the job".to_owned(), false),
        Remedy::Manual(_) => ("Read more".to_owned(), false),
    };
    let remedy = remedy.clone();
    let onclick = on(dispatch, move || match remedy.clone() {
        Remedy::Set { key, value, .. } => Action::Set { key, value },
        Remedy::FitCluster => Action::FitCluster,
        Remedy::Review(key) => Action::Reveal(key),
        Remedy::Job(job) => Action::Look(Look::Select(Some(Selection::Job(job as u32)))),
        Remedy::Manual(place) => Action::Manual(Some(place)),
    });
    html! { <button class={classes!(edits.then_some("edits"))} {onclick}>{name}</button> }
}
