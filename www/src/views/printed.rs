//! What the scenario's policy printed, beside the decisions that it was making.

use trainyard::Printed;
use yew::prelude::*;

use super::ViewProps;
use crate::results::Run;
use crate::state::Dispatch;
use crate::widgets::{job_link, legend, rich_table, still};

const COLUMNS: [(&str, &str); 5] = [
    ("Time", "When the policy was asked."),
    ("Job", "The job that it was asked about."),
    ("Function", ""),
    ("Answer", "What it decided."),
    ("Printed", ""),
];

pub fn printed(ViewProps { scene, focus, dispatch }: &ViewProps) -> Html {
    let (selected, dispatch) = (focus.job(), dispatch.clone());
    still(&scene.run, selected, move |run| {
        let is_shown = |it: &&Printed| selected.is_none_or(|job| it.job == Some(job as usize));
        let rows = run.report.printed.iter().filter(is_shown).map(|it| row(run, it, &dispatch));
        let note = match selected {
            Some(job) => format!("Only what it printed about {}.", run.job(job).name),
            None => "Select a job to see only its own.".to_owned(),
        };
        html! {
            <>
                <div class="surface"><div class="table printed" tabindex="0">{rich_table(&COLUMNS, rows.collect())}</div></div>
                {legend(&[], &note, Html::default())}
            </>
        }
    })
}

fn row(run: &Run, printed: &Printed, dispatch: &Dispatch) -> Vec<Html> {
    vec![
        run.moment(printed.at_s).into(),
        printed.job.map(|job| job_link(run, job as u32, dispatch)).unwrap_or_default(),
        html! { <code>{&printed.function}</code> },
        printed.answer.as_str().into(),
        html! { <samp>{&printed.text}</samp> },
    ]
}
