//! The colours of jobs and of the parts of their time, and the keys that name them.

use trainyard::TimeSplit;
use trainyard::unstable::Selection;
use yew::prelude::*;

use super::look;
use crate::canvas::job_colour;
use crate::results::Run;
use crate::state::{Dispatch, Look};

/// The class of a mark, and what it stands for.
pub fn key(class: &'static str, name: &str) -> Html {
    html! { <span><i {class} />{name}</span> }
}

/// The line under a chart.
pub fn legend(keys: &[(&'static str, &str)], note: &str, control: Html) -> Html {
    let keys = keys.iter().map(|(class, name)| key(class, name));
    html! { <div class="legend">{for keys}<p>{note}</p>{control}</div> }
}

pub fn swatch(job: u32) -> Html {
    html! { <span class="swatch" style={format!("background: var({})", job_colour(job))} /> }
}

/// A job's name, which selects it.
pub fn job_link(run: &Run, job: u32, dispatch: &Dispatch) -> Html {
    let onclick = look(dispatch, Look::Select(Some(Selection::Job(job))));
    html! { <button class="job-link" {onclick}>{swatch(job)}<span>{&run.job(job).name}</span></button> }
}

/// A part of a job's time: its name, which is also its class, what it means, and its seconds.
pub type TimePart = (&'static str, &'static str, f64);

pub fn time_parts(time: &TimeSplit) -> [TimePart; 5] {
    [
        ("waiting", "In the queue, at first or after being stopped.", time.waiting),
        ("compute", "Forward and backward steps, or a fixed job's duration.", time.compute),
        (
            "communication",
            "Stalled on its own gradients and updates, as it would be alone.",
            time.communication,
        ),
        ("contention", "Stalled because of other jobs.", time.contention),
        (
            "lost",
            "On checkpoints, restarts and outages, and on work that had to be redone.",
            time.lost,
        ),
    ]
}

pub fn split_bar(parts: &[TimePart]) -> Html {
    let total: f64 = parts.iter().map(|(.., seconds)| seconds).sum();
    let shown = parts.iter().filter(|(.., seconds)| *seconds > 0.002 * total);
    html! {
        <span class="split">
            for (name, _, seconds) in shown {
                <span class={*name} style={format!("flex-grow: {:.1}", 1e3 * seconds / total)} />
            }
        </span>
    }
}
