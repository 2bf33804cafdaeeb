//! The timeline's rows. Only jobs in the window get one, so rows grow as the view zooms in.

use crate::canvas::Rect;
use crate::canvas::axis::Frame;
use crate::state::Run;

const TALLEST: f64 = 108.0;
/// The selected job always has room for its layers.
const SELECTED: f64 = 56.0;

pub fn rows(run: &Run, frame: &Frame, selected: Option<u32>) -> Vec<(u32, Rect)> {
    let is_in_window = |job: &u32| {
        let (waiting, running) = run.phases(*job);
        waiting.start < frame.window.until && running.end > frame.window.from
    };
    let jobs: Vec<u32> = run.by_submission.iter().copied().filter(is_in_window).collect();
    let (room, count) = (frame.plot.height, jobs.len() as f64);
    let mut height = (room / count).min(TALLEST);
    let is_cramped =
        height < SELECTED && jobs.len() > 1 && selected.is_some_and(|job| jobs.contains(&job));
    let selected_height = if is_cramped { SELECTED.min(room / 2.0) } else { height };
    if is_cramped {
        height = (room - selected_height) / (count - 1.0);
    }
    let mut y = frame.plot.y;
    let rows = jobs.into_iter().map(|job| {
        let row = Rect {
            y,
            height: if Some(job) == selected { selected_height } else { height },
            ..frame.plot
        };
        y = row.bottom();
        (job, row)
    });
    rows.collect()
}

pub fn row_at(rows: &[(u32, Rect)], y: f64) -> Option<(u32, Rect)> {
    rows.get(rows.partition_point(|(_, row)| row.bottom() < y))
        .copied()
        .filter(|(_, row)| row.y <= y)
}
