//! A sortable table of jobs. Only the rows in view exist, so it scrolls at any length.

use std::cmp::Ordering;

use trainyard::JobReport;
use trainyard::unstable::Selection;
use web_sys::Element;
use yew::prelude::*;

use super::look;
use super::parts::{job_link, split_bar, time_parts};
use crate::state::{Dispatch, Look, Run, Same};
use crate::words::time;

/// As in the style sheet.
const ROW_PIXELS: usize = 28;
const ROWS_DRAWN: usize = 80;

enum Cell {
    Text(fn(&JobReport) -> &str),
    /// A number, if the job has one, and how to write it.
    Number(fn(&JobReport) -> Option<f64>, fn(f64) -> String),
}

const COLUMNS: [(&str, &str, Cell); 11] = [
    ("Job", "Its name.", Cell::Text(|job| &job.name)),
    (
        "JCT",
        "From submission to finish.",
        Cell::Number(|job| job.finish_s.map(|_| job.time_s.total()), time),
    ),
    (
        "Slowdown",
        "Its JCT over its time alone.",
        Cell::Number(|job| job.slowdown, |times| format!("{times:.2}×")),
    ),
    (
        "Waiting",
        "In the queue, or preempted.",
        Cell::Number(|job| job.start_s.map(|_| job.time_s.waiting), time),
    ),
    (
        "Compute",
        "Forward and backward steps.",
        Cell::Number(|job| job.start_s.map(|_| job.time_s.compute), time),
    ),
    (
        "Comm.",
        "Communication: stalled as it would be alone.",
        Cell::Number(|job| job.start_s.map(|_| job.time_s.communication), time),
    ),
    (
        "Contention",
        "Stalled because of other jobs.",
        Cell::Number(|job| job.start_s.map(|_| job.time_s.contention), time),
    ),
    ("Submitted", "When it joined the queue.", Cell::Number(|job| Some(job.submit_s), time)),
    ("GPUs", "Its size.", Cell::Number(|job| Some(job.gpus.into()), |gpus| gpus.to_string())),
    (
        "Model",
        "Without one, a job only holds its resources.",
        Cell::Text(|job| job.model.as_deref().unwrap_or("–")),
    ),
    ("State", "How far it got.", Cell::Text(|job| job.state.name())),
];
const SUBMITTED: usize = 7;

impl Cell {
    fn compare(&self, a: &JobReport, b: &JobReport) -> Ordering {
        match self {
            // Shorter first keeps numbered names in order.
            Self::Text(text) => {
                let stem = |job| text(job).trim_end_matches(|last: char| last.is_ascii_digit());
                (stem(a), text(a).len(), text(a)).cmp(&(stem(b), text(b).len(), text(b)))
            }
            Self::Number(number, _) => {
                number(a).unwrap_or(-1.0).total_cmp(&number(b).unwrap_or(-1.0))
            }
        }
    }

    fn class(&self) -> Option<&'static str> {
        matches!(self, Self::Number(..)).then_some("number")
    }

    fn text(&self, job: &JobReport) -> String {
        match self {
            Self::Text(text) => text(job).to_owned(),
            Self::Number(number, write) => number(job).map_or("–".to_owned(), write),
        }
    }
}

#[derive(PartialEq, Properties)]
pub struct JobsProps {
    pub run: Same<Run>,
    pub selected: Option<u32>,
    pub dispatch: Dispatch,
}

#[component]
pub fn Jobs(JobsProps { run, selected, dispatch }: &JobsProps) -> Html {
    let (sorting, scrolled) = (use_state(|| (SUBMITTED, false)), use_state_eq(|| 0));
    let order = use_memo((run.clone(), *sorting), |(run, (column, is_descending))| {
        let mut order: Vec<u32> = (0..run.report.jobs.len() as u32).collect();
        let compare = |a: &u32, b: &u32| COLUMNS[*column].2.compare(run.job(*a), run.job(*b));
        order.sort_by(|a, b| if *is_descending { compare(b, a) } else { compare(a, b) });
        order
    });
    let first = (*scrolled).min(order.len().saturating_sub(ROWS_DRAWN));
    let last = order.len().min(first + ROWS_DRAWN);
    let onscroll = move |event: Event| {
        let top =
            event.target_unchecked_into::<Element>().scroll_top().max(0) as usize / ROW_PIXELS;
        scrolled.set((top / 10).saturating_sub(1) * 10);
    };

    let heading = |(column, (name, meaning, cell)): (
        usize,
        &(&'static str, &'static str, Cell),
    )| {
        let direction =
            (sorting.0 == column).then_some(if sorting.1 { "descending" } else { "ascending" });
        // Numbers sort largest first, since the worst are what one looks for.
        let next = (column, if direction.is_some() { !sorting.1 } else { cell.class().is_some() });
        let sort = sorting.setter();
        html! { <th class={cell.class()} aria-sort={direction}><button title={*meaning} onclick={move |_| sort.set(next)}>{*name}</button></th> }
    };
    let row = |&id: &u32| {
        let job = run.job(id);
        html! {
            <tr key={id} class={(*selected == Some(id)).then_some("selected")} onclick={look(dispatch, Look::Select(Some(Selection::Job(id))))}>
                <th scope="row">{job_link(run, id, dispatch)}</th>
                for (_, _, cell) in &COLUMNS[1..] { <td class={cell.class()}>{cell.text(job)}</td> }
                <td>{split_bar(&time_parts(&job.time_s))}</td>
            </tr>
        }
    };
    let padding =
        format!("padding: {}px 0 {}px", first * ROW_PIXELS, (order.len() - last) * ROW_PIXELS);
    html! {
        <div class="surface">
            <div class="table" {onscroll}>
                <div style={padding}>
                    <table aria-label="Jobs" aria-rowcount={(order.len() + 1).to_string()}>
                        <thead><tr>{for COLUMNS.iter().enumerate().map(heading)}<th>{"Time"}</th></tr></thead>
                        <tbody>{for order[first..last].iter().map(row)}</tbody>
                    </table>
                </div>
            </div>
        </div>
    }
}
