//! The jobs as a table, which can be filtered and grouped.

mod columns;
mod filter;
mod groups;
mod table;

pub use filter::{FACETS, Facet};
use web_sys::HtmlInputElement;
use yew::prelude::*;

use crate::results::Run;
use crate::same::Same;
use crate::state::{Action, Dispatch};
use crate::widgets::Select;
use crate::words::{counted, grouped};

#[derive(PartialEq, Properties)]
pub struct JobsProps {
    pub run: Same<Run>,
    pub selected: Option<u32>,
    pub filter: String,
    pub dispatch: Dispatch,
}

#[component]
pub fn Jobs(JobsProps { run, selected, filter, dispatch }: &JobsProps) -> Html {
    let (all, grouping) = (&run.report.jobs, use_state(String::new));
    let kept = use_memo((run.clone(), filter.clone()), |(run, filter)| {
        filter::kept(&run.report.jobs, filter)
    });
    let facets = FACETS.into_iter().filter(|facet| all.iter().any(|job| (facet.of)(job).is_some()));
    let facet = facets.clone().find(|facet| facet.name == *grouping);

    let (typed, picked, regroup, ungroup) =
        (dispatch.clone(), dispatch.clone(), grouping.setter(), grouping.setter());
    let oninput = move |event: InputEvent| {
        typed.dispatch(Action::Filter(event.target_unchecked_into::<HtmlInputElement>().value()));
    };
    let open_group = Callback::from(move |filter| {
        ungroup.set(String::new());
        picked.dispatch(Action::Filter(filter));
    });
    let count = match kept.len() {
        count if count == all.len() => counted(count, "job"),
        count => format!("{} of {}", grouped(count as u64), counted(all.len(), "job")),
    };
    html! {
        <>
            <div class="story filters">
                <input type="search" aria-label="Filter the jobs" placeholder="Filter by name, user, state…"
                    value={filter.clone()} autocomplete="off" autocapitalize="off" spellcheck="false" {oninput} />
                <Select label="Group the jobs" chosen={facet.map_or("", |facet| facet.name)} onpick={move |name| regroup.set(name)}>
                    <option value="">{"Not grouped"}</option>
                    for facet in facets {
                        <option key={facet.name} value={facet.name}>{format!("By {}", facet.name.to_lowercase())}</option>
                    }
                </Select>
                <small role="status">{count}</small>
            </div>
            <div class="surface">
                if let Some(facet) = facet {
                    {groups::view(run, &kept, facet, &open_group)}
                } else {
                    <table::Table run={run.clone()} jobs={kept} selected={*selected} dispatch={dispatch.clone()} />
                }
            </div>
        </>
    }
}
