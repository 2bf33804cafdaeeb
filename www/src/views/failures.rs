//! Failures in words, and the buttons that cause one.

use trainyard::unstable::Selection;
use yew::prelude::*;

use super::ViewProps;
use crate::results::Run;
use crate::state::{Action, Look};
use crate::widgets::unseen_table;
use crate::words::{self, instant, quoted, time};

pub const KEYS: [(&str, &str); 2] = [("stroke contention", "dead"), ("stroke slow", "slow")];
const LISTED: usize = 100;

/// Such as `host 2 is dead, and 3 more`. It is empty if all is well.
pub fn in_brief(run: &Run, time: f64) -> String {
    match &run.failures_at(time)[..] {
        [] => String::new(),
        [only] => words::failure(only),
        [first, rest @ ..] => format!("{}, and {} more", words::failure(first), rest.len()),
    }
}

pub fn for_readers(run: &Run) -> Html {
    let mut rows = Vec::new();
    for failure in run.report.failures.iter().take(LISTED) {
        let until = failure.until_s.map_or("for good".to_owned(), time);
        rows.push(vec![words::failure(failure), time(failure.from_s), until]);
    }
    if rows.is_empty() {
        return Html::default();
    }
    unseen_table(&[("Failure", ""), ("From", ""), ("Until", "")], rows)
}

/// What is wrong with `node`, or with the link above it, and what can be done to it at the cursor.
pub fn of_node(view: &ViewProps, node: u32) -> Html {
    let (run, cursor) = (&view.scene.run, view.focus.cursor);
    let is_link = view.focus.selection == Some(Selection::Uplink(node));
    let mut present = run.failures_at(cursor);
    present.retain(|failure| failure.node == node && (failure.kind == "slow-link") == is_link);
    let about = run.node(node);
    let offers: &[_] = match (is_link, about.height, about.gpus) {
        // Packets keep their links' rates.
        (true, ..) if run.report.fidelity == "packet" => &[],
        (true, ..) => &[("Slow it", "slow-link")],
        (false, 0, 0) => &[("Fail it", "dead-host")],
        (false, 0, _) => &[("Fail it", "dead-host"), ("Slow it", "slow-gpu")],
        (false, ..) => &[("Fail it", "dead-switch")],
    };
    html! {
        <>
            for failure in present {
                <p class="caution">{format!("Since {}, {}.", run.moment(failure.from_s), words::failure(failure))}</p>
            }
            if !offers.is_empty() {
                <div class="buttons edits">
                    <span>{"From now on"}</span>
                    {for offers.iter().map(|(label, kind)| cause(view, node, label, kind))}
                </div>
            }
        </>
    }
}

fn cause(view: &ViewProps, node: u32, label: &str, kind: &'static str) -> Html {
    let view = view.clone();
    let onclick = move |_| {
        let (run, cursor) = (&view.scene.run, view.focus.cursor);
        let target = match run.node(node) {
            switch if switch.height > 0 => format!("switch = {}", quoted(&switch.name)),
            _ => format!("host = {node}"),
        };
        // Rounded down, so that it has already happened at the cursor.
        let step =
            f64::powf(10.0, f64::log10(view.focus.window.width()).floor() - 3.0).clamp(1e-9, 1.0);
        let at = instant((cursor / step).floor() * step, step, 1.0);
        let entry = format!("{{ kind = \"{kind}\", {target}, at = \"{at}\" }}");
        // A cursor that was never moved would otherwise follow the new run's busiest moment.
        view.dispatch.dispatch(Action::Look(Look::Seek(cursor)));
        view.dispatch.dispatch(Action::Try {
            edit: Box::new(move |draft| draft.push("failures", &entry)),
            note: format!("The scenario now has a `{kind}` at {at}. Edit it under Failures."),
        });
    };
    html! { <button {onclick}>{label}</button> }
}
