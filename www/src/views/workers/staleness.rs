//! How far ahead of the slowest worker each job's pulls were.

use std::ops::Range;

use yew::prelude::*;

use crate::results::Run;
use crate::widgets::{rich_table, split_bar, swatch};
use crate::words::percent;

const MOST_JOBS: usize = 16;
const BINS: [Range<usize>; 6] = [0..1, 1..2, 2..3, 3..4, 4..8, 8..usize::MAX];
const COLUMNS: [(&str, &str); 7] = [
    ("Pulls stale by", "How many clocks a pull was ahead of the slowest worker."),
    ("0", ""),
    ("1", ""),
    ("2", ""),
    ("3", ""),
    ("4–7", ""),
    ("8+", ""),
];

pub fn view(run: &Run) -> Html {
    let mut rows = Vec::new();
    for (id, job) in (0..).zip(&run.report.jobs) {
        let Some(parameter_server) = &job.parameter_server else { continue };
        if rows.len() == MOST_JOBS {
            break;
        }
        let pulls = |bin: Range<usize>| {
            parameter_server.staleness.iter().take(bin.end).skip(bin.start).sum::<u64>() as f64
        };
        let mut cells = vec![html! { <>{swatch(id)}{&job.name}</> }];
        for bin in BINS {
            let share = pulls(bin) / pulls(0..usize::MAX).max(1.0);
            let bar = split_bar(&[("compute", "", share), ("rest", "", 1.0 - share)]);
            let figure = if share > 0.0 { percent(share) } else { "–".to_owned() };
            cells.push(html! { <><span>{figure}</span>{bar}</> });
        }
        rows.push(cells);
    }
    html! { <div class="staleness" tabindex="0">{rich_table(&COLUMNS, rows)}</div> }
}
