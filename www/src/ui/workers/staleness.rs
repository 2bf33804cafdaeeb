//! How far ahead of the slowest worker each job's pulls were.

use std::ops::Range;

use yew::prelude::*;

use crate::state::Run;
use crate::ui::parts::{element, rich_table, split_bar, swatch, text, together};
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
        let Some(served) = job.parameter_server.as_ref().filter(|_| rows.len() < MOST_JOBS) else {
            continue;
        };
        let pulls = |bin: Range<usize>| {
            served.staleness.iter().take(bin.end).skip(bin.start).sum::<u64>() as f64
        };
        let mut cells = vec![together(vec![swatch(id), (&job.name).into()])];
        for bin in BINS {
            let share = pulls(bin) / pulls(0..usize::MAX).max(1.0);
            let bar = split_bar(&[("compute", "", share), ("rest", "", 1.0 - share)]);
            let figure = if share > 0.0 { percent(share) } else { "–".to_owned() };
            cells.push(together(vec![text("span", "", &figure), bar]));
        }
        rows.push(cells);
    }
    element("div", "staleness", vec![rich_table(&COLUMNS, rows)])
}
