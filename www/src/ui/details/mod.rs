//! The selected job, host, switch or link: where its time went, and because of whom.

pub mod federated;
mod job;
mod overview;
mod place;
pub mod transformer;
mod waits;

use gloo_timers::callback::Timeout;
use job::about_job;
use overview::about_all;
use place::{about_node, about_uplink};
use trainyard::unstable::Selection;
use wasm_bindgen::JsCast;
use web_sys::HtmlElement;
use yew::prelude::*;

use super::parts::{
    TimePart, clickable, described, element, icon_button, icons, job_link, labelled, split_bar,
    still, swatch, text, together,
};
use super::{ViewProps, look};
use crate::canvas::window;
use crate::state::{Dispatch, Look, Run};
use crate::words::{percent, time};

/// How many jobs or hosts a list names.
const LISTED: usize = 8;

pub fn details(props: &ViewProps) -> Html {
    let (run, dispatch) = (&props.scene.run, &props.dispatch);
    let account = |job: Option<u32>| {
        let dispatch = dispatch.clone();
        still(
            run,
            job,
            Box::new(move |run| {
                let parts = match job {
                    Some(job) => about_job(run, run.job(job), &dispatch),
                    None => about_all(run, &dispatch),
                };
                parts.into_iter().collect()
            }),
        )
    };
    let (title, body): (Vec<Html>, _) = match props.focus.selection {
        None if run.is_all_federated => (vec!["Rounds and time".into()], vec![account(None)]),
        None => (vec!["Where the time went".into()], vec![account(None)]),
        Some(Selection::Job(job)) => {
            (vec![swatch(job), (&run.job(job).name).into()], vec![account(Some(job))])
        }
        Some(Selection::Node(node)) => {
            (vec![(&run.node(node).name).into()], about_node(props, node))
        }
        Some(Selection::Uplink(node)) => (
            vec![run.node(node).uplink.as_ref().map_or("", |uplink| &uplink.name).into()],
            about_uplink(props, node),
        ),
    };
    let mut heading = vec![element("h2", "", title)];
    if props.focus.selection.is_some() {
        heading.push(icon_button(
            icons::CLOSE,
            "Clear the selection",
            look(dispatch, Look::Select(None)),
        ));
    }
    // Another job's body is another element, so that it starts at its top.
    let key = props.focus.job().map_or(0, |job| job + 1);
    let body = html! { <div {key} class="body" tabindex="0">{together(body)}</div> };
    let parts = vec![element("div", "heading", heading), body];
    clickable(labelled("section", "panel details", "Details", parts), Callback::from(keep_focus))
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

fn split_table(parts: &[TimePart]) -> Html {
    let total: f64 = parts.iter().map(|(.., seconds)| seconds).sum();
    let rows =
        parts.iter().filter(|(.., seconds)| *seconds > 0.0).map(|&(name, meaning, seconds)| {
            let name = element("dt", "", vec![element("i", name, Vec::new()), name.into()]);
            let (seconds, share) = (time(seconds), percent(seconds / total));
            described(
                "div",
                "",
                meaning,
                vec![name, text("dd", "", &seconds), text("dd", "", &share)],
            )
        });
    [split_bar(parts), element("dl", "facts shares", rows.collect())].into_iter().collect()
}

/// A name, a value and a meaning.
type Fact = (&'static str, String, &'static str);

fn facts(facts: &[Fact]) -> Html {
    let row = |(name, value, meaning): &Fact| {
        described("div", "", meaning, vec![text("dt", "", name), text("dd", "", value)])
    };
    element("dl", "facts", facts.iter().map(row).collect())
}

fn list(title: &str, items: Vec<Vec<Html>>) -> Html {
    if items.is_empty() {
        return Html::default();
    }
    let items = items.into_iter().map(|item| element("li", "", item));
    [text("h3", "", title), element("ul", "causes", items.collect())].into_iter().collect()
}

/// An item of a list: a job, some words after its name, and a figure.
fn job_item(run: &Run, job: u32, words: &str, figure: &str, dispatch: &Dispatch) -> Vec<Html> {
    vec![
        element("span", "", vec![job_link(run, job, dispatch), words.into()]),
        text("b", "", figure),
    ]
}
