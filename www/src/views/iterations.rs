//! Jobs' iteration times over the run, beside their percentiles.

use trainyard::IterationTimes;
use yew::prelude::*;

use super::ViewProps;
use super::gestures::{TimeCanvas, paint};
use crate::canvas::axis::{Frame, round_step};
use crate::canvas::{Align, Painter, Point, Rect};
use crate::results::Run;
use crate::state::Dispatch;
use crate::widgets::{job_link, legend, rich_table, still};
use crate::words::{grouped, instant, time};

/// More lines than this cannot be told apart.
const MOST_SHOWN: usize = 8;

const COLUMNS: [(&str, &str); 4] = [
    ("Job", ""),
    ("Mean", "Of all its iterations."),
    ("Median", "Half of its iterations took no longer."),
    ("p99", "99% of its iterations took no longer."),
];

pub fn iterations(view: &ViewProps) -> Html {
    let (run, selected, dispatch) =
        (view.scene.run.clone(), view.focus.job(), view.dispatch.clone());
    let note = match timed(&run).count() {
        ..=MOST_SHOWN => String::new(),
        all => format!(
            "Of {} jobs, those that lost most to contention, and any that is selected.",
            grouped(all as u64)
        ),
    };
    let plot =
        paint(move |painter, frame| paint_lines(painter, frame, &shown(&run, selected), selected));
    html! {
        <>
            <div class="beside">
                <TimeCanvas view={view.clone()} label="Iteration times over the run" {plot} />
                {still(&view.scene.run, selected, move |run| percentiles(run, selected, &dispatch))}
            </div>
            {legend(&[], &note, Html::default())}
        </>
    }
}

fn timed(run: &Run) -> impl Iterator<Item = (u32, &IterationTimes)> {
    let jobs = (0..).zip(&run.report.jobs).filter(|(_, job)| job.federated.is_none());
    jobs.filter_map(|(id, job)| Some((id, &**job.iterations.as_ref()?)))
}

fn shown(run: &Run, selected: Option<u32>) -> Vec<(u32, &IterationTimes)> {
    let claim =
        |id: u32| if Some(id) == selected { f64::MAX } else { run.job(id).time_s.contention };
    let mut jobs: Vec<_> = timed(run).collect();
    jobs.sort_by(|a, b| claim(b.0).total_cmp(&claim(a.0)));
    jobs.truncate(MOST_SHOWN);
    jobs.sort_by_key(|(id, _)| *id);
    jobs
}

fn paint_lines(
    painter: &Painter,
    frame: &Frame,
    jobs: &[(u32, &IterationTimes)],
    selected: Option<u32>,
) {
    let (area, theme) = (
        Rect { y: frame.plot.y + 10.0, height: frame.plot.height - 18.0, ..frame.plot },
        &painter.theme,
    );
    let points = jobs.iter().flat_map(|(_, times)| &times.series);
    let longest = points.map(|point| point.mean_s).fold(1e-12, f64::max);
    let step = round_step(longest / (area.height / 36.0).max(1.0));
    let top = (longest / step).ceil() * step;
    let y = |seconds: f64| area.bottom() - area.height * seconds / top;
    for level in (0..=(top / step).round() as u32).map(|line| f64::from(line) * step) {
        painter.fill(Rect { y: y(level).round(), height: 1.0, ..area }, &theme.line);
        let at = Point { x: area.x - 8.0, y: y(level) };
        painter.text(&instant(level, step, top), at, Align::Right, &theme.muted);
    }
    painter.clipped(frame.plot, || {
        for (id, times) in jobs {
            // Each point is the mean of a stretch, and so is drawn level across it.
            let steps = times.series.iter().flat_map(|point| {
                let ends = [point.end_s - point.count * point.mean_s, point.end_s];
                ends.map(|time| Point { x: frame.x(time), y: y(point.mean_s) })
            });
            let width = if Some(*id) == selected { 2.5 } else { 1.5 };
            painter.line(steps, width, theme.job(*id));
        }
    });
}

fn percentiles(run: &Run, selected: Option<u32>, dispatch: &Dispatch) -> Html {
    let rows = shown(run, selected).into_iter().map(|(id, times)| {
        let figures = [times.mean_s, times.p50_s, times.p99_s].map(|seconds| time(seconds).into());
        [job_link(run, id, dispatch)].into_iter().chain(figures).collect()
    });
    html! { <div class="side percentiles">{rich_table(&COLUMNS, rows.collect())}</div> }
}
