//! The selected job, host, switch or link: where its time went, and because of whom.

pub mod federated;
mod job;
mod overview;
mod place;
pub mod transformer;
mod waits;

use gloo_timers::callback::Timeout;
use gloo_utils::window;
use job::about_job;
use overview::about_all;
use place::{about_node, about_uplink};
use trainyard::unstable::Selection;
use wasm_bindgen::JsCast;
use web_sys::HtmlElement;
use yew::prelude::*;

use super::ViewProps;
use crate::results::Run;
use crate::state::{Dispatch, Look};
use crate::widgets::panes::{Pane, PaneButtons};
use crate::widgets::{TimePart, icon_button, icons, job_link, look, split_bar, still, swatch};
use crate::words::percent;

/// How many jobs or hosts a list names.
const LISTED: usize = 8;

#[derive(PartialEq, Properties)]
pub struct DetailsProps {
    pub view: ViewProps,
    pub is_folded: bool,
}

#[component]
pub fn Details(DetailsProps { view, is_folded }: &DetailsProps) -> Html {
    let (run, dispatch) = (&view.scene.run, view.dispatch.clone());
    let (title, body) = match view.focus.selection {
        None => {
            let title =
                if run.is_all_federated { "Rounds and time" } else { "Where the time went" };
            (title.into(), still(run, None, move |run| about_all(run, &dispatch)))
        }
        Some(Selection::Job(job)) => (
            html! { <>{swatch(job)}{&run.job(job).name}</> },
            still(run, Some(job), move |run| about_job(run, run.job(job), &dispatch)),
        ),
        Some(Selection::Node(node)) => ((&run.node(node).name).into(), about_node(view, node)),
        Some(Selection::Uplink(node)) => {
            let name = run.node(node).uplink.as_ref().map_or("", |uplink| &uplink.name);
            (name.into(), about_uplink(view, node))
        }
    };
    // Another job's body is another element, so that it starts at its top.
    let key = view.focus.job().map_or(0, |job| job + 1);
    html! {
        <section class={classes!("panel", "details", is_folded.then_some("folded"))} aria-label="Details" onclick={keep_focus}>
            <div class="heading">
                <h2>{title}</h2>
                if view.focus.selection.is_some() {
                    {icon_button(icons::CLOSE, "Clear the selection", look(&view.dispatch, Look::Select(None)))}
                }
                <PaneButtons pane={Pane::Details} {is_folded} />
            </div>
            <><div {key} class="body" tabindex="0">{body}</div></>
        </section>
    }
}

/// A button that changes the selection leaves the page, and would take the keyboard's place with it.
fn keep_focus(click: MouseEvent) {
    let focus = || {
        let document =
            window().document().filter(|it| it.active_element() == it.body().map(Into::into))?;
        document
            .query_selector(".details .body")
            .ok()??
            .dyn_into::<HtmlElement>()
            .ok()?
            .focus()
            .ok()
    };
    let is_by_key = click.detail() == 0;
    if is_by_key {
        Timeout::new(0, move || _ = focus()).forget();
    }
}

fn split_table(parts: &[TimePart], in_words: fn(f64) -> String) -> Html {
    let total: f64 = parts.iter().map(|(.., seconds)| seconds).sum();
    html! {
        <>
            {split_bar(parts)}
            <dl class="facts shares">
                for &(name, meaning, seconds) in parts.iter().filter(|(.., seconds)| *seconds > 0.0) {
                    <div aria-description={meaning}>
                        <dt><i class={name} />{name}</dt>
                        <dd>{in_words(seconds)}</dd>
                        <dd>{percent(seconds / total)}</dd>
                    </div>
                }
            </dl>
        </>
    }
}

/// A name, a value and a meaning.
pub type Fact = (&'static str, String, &'static str);

fn facts(facts: &[Fact]) -> Html {
    html! {
        <dl class="facts">
            for (name, value, meaning) in facts {
                <div aria-description={*meaning}><dt>{*name}</dt><dd>{value}</dd></div>
            }
        </dl>
    }
}

/// Nothing, if there are no `items`.
fn list(title: &str, meaning: &'static str, items: impl IntoIterator<Item = Html>) -> Html {
    let items: Vec<Html> = items.into_iter().collect();
    html! {
        if !items.is_empty() {
            <h3 aria-description={meaning}>{title}</h3>
            <ul class="causes">{for items}</ul>
        }
    }
}

/// An item of a list: a job, some words after its name, and a figure.
fn job_item(run: &Run, job: u32, words: &str, figure: &str, dispatch: &Dispatch) -> Html {
    html! { <li><span>{job_link(run, job, dispatch)}{words}</span><b>{figure}</b></li> }
}
