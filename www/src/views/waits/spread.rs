//! How waits and completion times are distributed over the finished jobs.

use std::fmt::Write;

use trainyard::{JobReport, JobState};
use yew::prelude::*;

use crate::canvas::axis::LOG_TICKS;
use crate::results::Run;
use crate::widgets::table;
use crate::words::{instant, time};

/// A name, the class of its line, and a job's seconds.
type Measure = (&'static str, &'static str, fn(&JobReport) -> Option<f64>);

/// The style sheet marks the table's rows in this order.
const MEASURES: [Measure; 3] = [
    ("Completion", "completion", |job| Some(job.time_s.total())),
    ("Wait", "wait", |job| Some(job.time_s.waiting)),
    ("Recorded wait", "recorded", |job| job.recorded_wait_s),
];

const COLUMNS: [(&str, &str); 4] = [
    ("Time", ""),
    ("Median", "Half of the finished jobs took no longer."),
    ("p95", "95% of the finished jobs took no longer."),
    ("Longest", "Of any finished job."),
];

/// The most that the axis spans, as a ratio.
const WIDEST: f64 = 1e6;
const POINTS: usize = 200;

pub fn view(run: &Run) -> Html {
    let measured = MEASURES.iter().map(|(name, class, of)| (*name, *class, sorted(run, *of)));
    let measured: Vec<_> = measured.filter(|(.., seconds)| !seconds.is_empty()).collect();
    if measured.is_empty() {
        return html! { <div class="side empty"><p>{"No job has finished."}</p></div> };
    }
    let (mut shortest, mut longest) = (f64::MAX, f64::MIN_POSITIVE);
    for (.., seconds) in &measured {
        let above_zero = &seconds[seconds.partition_point(|seconds| *seconds <= 0.0)..];
        shortest = shortest.min(*above_zero.get(above_zero.len() / 100).unwrap_or(&f64::MAX));
        longest = longest.max(at_rank(seconds, 100));
    }
    let from = (shortest / 2.0).min(longest / 20.0).max(longest / WIDEST);
    let span = f64::log10(1.1 * longest / from);

    let (mut lines, mut labels, mut last_tick) = (String::new(), Vec::new(), -0.1);
    for tick in LOG_TICKS {
        let x = f64::log10(tick / from) / span;
        if x > last_tick + 0.13 && x < 0.97 {
            last_tick = x;
            // Writing to a string cannot fail.
            let _ = write!(lines, "M{x:.3} 0 {x:.3} 1");
            let place = format!("left: {:.1}%", 100.0 * x);
            labels.push(html! { <span style={place}>{instant(tick, tick, tick)}</span> });
        }
    }
    let mut paths = vec![path("grid", lines + "M0 0 1 0M0 .5 1 .5M0 1 1 1")];
    for (_, class, seconds) in &measured {
        let mut points = "M".to_owned();
        for x in (0..=POINTS).map(|point| point as f64 / POINTS as f64) {
            let limit = from * f64::powf(10.0, x * span);
            let within = seconds.partition_point(|seconds| *seconds <= limit);
            let _ = write!(points, "{x:.3} {:.3} ", 1.0 - within as f64 / seconds.len() as f64);
        }
        paths.push(path(class, points));
    }
    let rows = measured.iter().map(|(name, _, seconds)| {
        let figures = [50, 95, 100].map(|percent| time(at_rank(seconds, percent)));
        [(*name).to_owned()].into_iter().chain(figures).collect()
    });
    html! {
        <div class="side spread">
            <h3>{"Share of jobs within each time"}</h3>
            <div class="curves" aria-hidden="true">
                {for labels}
                <svg viewBox="0 0 1 1" preserveAspectRatio="none">{for paths}</svg>
                <small>{"100%"}</small><small>{"50%"}</small><small>{"0"}</small>
            </div>
            {table(&COLUMNS, rows.collect())}
        </div>
    }
}

fn path(class: &'static str, points: String) -> Html {
    html! { <path {class} d={points} /> }
}

fn sorted(run: &Run, of: fn(&JobReport) -> Option<f64>) -> Vec<f64> {
    let finished = run.report.jobs.iter().filter(|job| job.state == JobState::Finished);
    let mut seconds: Vec<f64> = finished.filter_map(of).collect();
    seconds.sort_by(f64::total_cmp);
    seconds
}

/// By nearest rank, as the report's percentiles are.
fn at_rank(sorted: &[f64], percent: usize) -> f64 {
    sorted[(sorted.len() * percent).div_ceil(100) - 1]
}
