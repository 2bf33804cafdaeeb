//! A sortable table of jobs. Only the rows in view exist, so it scrolls at any length.

use std::rc::Rc;

use gloo_utils::window;
use trainyard::unstable::Selection;
use web_sys::Element;
use yew::prelude::*;

use super::columns::{COLUMNS, SUBMITTED};
use crate::results::Run;
use crate::same::Same;
use crate::state::{Dispatch, Look};
use crate::widgets::{job_link, look, set_to, split_bar, time_parts};

/// The height that the style sheet gives a row.
const ROW_PIXELS: usize = 28;
/// Drawn beyond each end of the view, for scrolling to find.
const SPARE_ROWS: usize = 5;

/// More than the table can have in view, until scrolling tells its height.
fn rows_in_window() -> usize {
    let pixels = window().inner_height().ok().and_then(|height| height.as_f64());
    pixels.unwrap_or_default() as usize / ROW_PIXELS
}

#[derive(PartialEq, Properties)]
pub struct TableProps {
    pub run: Same<Run>,
    /// The positions of those to list.
    pub jobs: Rc<Vec<usize>>,
    pub selected: Option<u32>,
    pub dispatch: Dispatch,
}

#[component]
pub fn Table(TableProps { run, jobs, selected, dispatch }: &TableProps) -> Html {
    let (sorting, scrolled) =
        (use_state(|| (SUBMITTED, false)), use_state_eq(|| (0_usize, rows_in_window())));
    let columns = use_memo(run.clone(), |run| {
        let is_shown =
            |column: &usize| *column == 0 || !COLUMNS[*column].2.is_blank(&run.report.jobs);
        (0..COLUMNS.len()).filter(is_shown).collect::<Vec<_>>()
    });
    let order =
        use_memo((run.clone(), jobs.clone(), *sorting), |(run, jobs, (column, is_descending))| {
            let mut order = jobs.to_vec();
            COLUMNS[*column].2.sort(&mut order, &run.report.jobs, *is_descending);
            order
        });
    let (top, count) = (scrolled.0, scrolled.1 + 2 * SPARE_ROWS);
    let first = top.saturating_sub(SPARE_ROWS).min(order.len().saturating_sub(count));
    let last = order.len().min(first + count);
    let onscroll = move |event: Event| {
        let view: Element = event.target_unchecked_into();
        let rows = |pixels: i32| pixels.max(0) as usize / ROW_PIXELS;
        scrolled.set((rows(view.scroll_top()), rows(view.client_height())));
    };

    let heading = |&column: &usize| {
        let (name, meaning, cell) = &COLUMNS[column];
        let direction =
            (sorting.0 == column).then_some(if sorting.1 { "descending" } else { "ascending" });
        // Numbers sort largest first, since the worst are what one looks for.
        let next =
            (column, if direction.is_some() { !sorting.1 } else { cell.class(run).is_some() });
        html! {
            <th class={cell.class(run)} aria-sort={direction}>
                <button aria-description={*meaning} onclick={set_to(&sorting, next)}>{*name}</button>
            </th>
        }
    };
    let row = |&id: &usize| {
        let (id, job) = (id as u32, &run.report.jobs[id]);
        html! {
            <tr key={id} class={(*selected == Some(id)).then_some("selected")} onclick={look(dispatch, Look::Select(Some(Selection::Job(id))))}>
                <th scope="row">{job_link(run, id, dispatch)}</th>
                for (.., cell) in columns[1..].iter().map(|column| &COLUMNS[*column]) {
                    <td class={cell.class(run)}>{cell.text(run, job)}</td>
                }
                <td>{split_bar(&time_parts(&job.time_s))}</td>
            </tr>
        }
    };
    let (above, below) = (first * ROW_PIXELS, (order.len() - last) * ROW_PIXELS);
    html! {
        <div class="table" {onscroll}>
            <div style={format!("padding: {above}px 0 {below}px; --columns: {}", columns.len())}>
                <table aria-label="Jobs" aria-rowcount={(order.len() + 1).to_string()}>
                    <thead>
                        <tr>
                            {for columns.iter().map(heading)}
                            <th aria-description="Waiting, compute, communication, contention and lost time.">{"Time"}</th>
                        </tr>
                    </thead>
                    <tbody>{for order[first..last].iter().map(row)}</tbody>
                </table>
            </div>
        </div>
    }
}
