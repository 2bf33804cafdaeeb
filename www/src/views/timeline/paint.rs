//! Paints jobs as bars, and as steps per layer where there is room. What is under a pixel merges.

use trainyard::RoundReport;
use trainyard::unstable::{Activity, Span};

use super::rows::Rows;
use crate::canvas::axis::Frame;
use crate::canvas::{Painter, Rect};
use crate::results::{Life, Run};
use crate::state::{Scene, spans_of};
use crate::words::{accuracy, counted, size};

/// Whether an iteration of `job` is wide enough, and its row tall enough, to show steps.
pub fn has_room_for_steps(run: &Run, frame: &Frame, job: u32, row: Rect) -> bool {
    let iteration = run.job(job).training.as_ref().map(|training| training.contiguous_iteration_s);
    row.height >= 13.0
        && iteration.is_some_and(|seconds| seconds >= 8.0 * frame.seconds_per_pixel())
}

/// The part of a row that one kind of step is drawn in.
pub fn lane(step: Activity, row: Rect) -> Rect {
    match step {
        Activity::Forward | Activity::Backward => row.band(0.05, 0.44),
        Activity::Update => row.band(0.88, 0.94),
        _ => row.band(0.47, 0.85),
    }
}

pub fn jobs(painter: &Painter, scene: &Scene, frame: &Frame, rows: &Rows<'_>) {
    let (run, theme) = (&scene.run, &painter.theme);
    let selected = rows.selected.map(|position| rows.row(position).0);
    for (job, row) in rows.apart().filter(|(job, row)| row.height >= 12.0 || Some(*job) == selected)
    {
        if Some(job) == selected {
            painter.faded(0.09, || {
                painter.fill(Rect { x: 0.0, width: painter.bounds.width, ..row }, theme.job(job))
            });
        }
        frame.name(painter, &run.job(job).name, row.centre().y, Some(theme.job(job)), &theme.ink);
    }
    let recording = scene.spans(frame.window);
    painter.clipped(frame.plot, || {
        if rows.are_merged() {
            merged(painter, frame, rows);
        }
        for (job, row) in rows.apart() {
            match recording {
                Some(recording) if has_room_for_steps(run, frame, job, row) => {
                    steps(painter, run, frame, job, row, spans_of(recording, job))
                }
                _ => whole(painter, run, frame, job, row),
            }
            deaths(painter, run, frame, job, row);
        }
    });
}

/// Paints a job's waits: before its first stint, between stints, and after the last if it still waits.
fn waiting(painter: &Painter, run: &Run, frame: &Frame, job: u32, row: Rect) {
    let line = Rect::around(row.centre(), row.width, (row.height * 0.4).clamp(1.0, 4.0));
    let (mut since, end) = (run.job(job).submit_s, run.phases(job).1.end);
    for stint in run.stints(job).map(|(during, _)| during).chain(std::iter::once(end..end)) {
        painter.fill(frame.bar(&(since..stint.start), line), &painter.theme.waiting);
        since = stint.end;
    }
}

fn whole(painter: &Painter, run: &Run, frame: &Frame, job: u32, row: Rect) {
    waiting(painter, run, frame, job, row);
    let (report, lane) =
        (run.job(job), Rect::around(row.centre(), row.width, (row.height * 0.76).clamp(1.0, 26.0)));
    let has_rounds = lane.height >= 4.0
        && run.federation(job).is_some_and(|it| it.mean_round_s >= 3.0 * frame.seconds_per_pixel());
    for (during, _) in run.stints(job) {
        let bar = frame.bar(&during, lane);
        let bar = Rect { width: bar.width.max(1.0), ..bar };
        painter.rounded(bar, (bar.height / 5.0).min(3.0), painter.theme.job(job));
        if bar.height >= 11.0 && !has_rounds {
            let size = size(report);
            let described =
                report.model.as_ref().map_or(size.clone(), |model| format!("{model} · {size}"));
            let described = match run.rounds(job).len() {
                0 => described,
                rounds => format!("{} · {described}", counted(rounds, "round")),
            };
            painter.label(&[&described, &size], bar, &painter.theme.on_colour);
        }
    }
    if has_rounds {
        rounds(painter, frame, run.rounds(job), lane);
    }
}

/// Cuts a federated job's bar where each round ends.
fn rounds(painter: &Painter, frame: &Frame, rounds: &[RoundReport], lane: Rect) {
    for (number, round) in (1..).zip(rounds) {
        if round.end_s > frame.window.from && round.start_s < frame.window.until {
            let bar = frame.bar(&(round.start_s..round.end_s), lane);
            painter.fill(Rect { x: bar.right().round(), width: 1.0, ..bar }, &painter.theme.panel);
            if bar.width > 16.0 {
                let name = format!("round {number}");
                let scored = round.accuracy.map(|share| format!("{name} · {}", accuracy(share)));
                let names = [scored.as_deref().unwrap_or(&name), &name, &name["round ".len()..]];
                painter.label(&names, bar, &painter.theme.on_colour);
            }
        }
    }
}

/// Marks the ends of the stints that a death cut short.
fn deaths(painter: &Painter, run: &Run, frame: &Frame, job: u32, row: Rect) {
    let y = row.centre().y - (row.height * 0.5).min(19.0);
    for (during, _) in run.stints(job) {
        let latest = run.failures_until(during.end).last();
        if latest.is_some_and(|failure| failure.from_s == during.end && failure.speed == 0.0) {
            let tick = Rect::new(frame.x(during.end).round(), y, 1.0, row.height.min(5.0));
            painter.fill(tick, &painter.theme.contention);
        }
    }
}

/// Rows of pixels that several jobs share. No job could be told by its colour, so all have one.
fn merged(painter: &Painter, frame: &Frame, rows: &Rows<'_>) {
    let groups = (0..frame.plot.height as u32).map(|line| {
        let row = Rect { y: frame.plot.y + f64::from(line), height: 1.0, ..frame.plot };
        (row, &rows.lives[rows.position(row.y)..rows.position(row.bottom())])
    });
    let mut running = Vec::new();
    for (row, lives) in groups.filter(|(_, lives)| !lives.is_empty()) {
        let last_start = cover(frame, row, lives, &mut running);
        painter.fill(frame.bar(&(lives[0].submit..last_start), row), &painter.theme.waiting);
    }
    for bar in running {
        painter.fill(bar, painter.theme.job(0));
    }
}

/// Adds the stretches of `row` in which any of `lives` runs to `bars`, and gives their last start.
fn cover(frame: &Frame, row: Rect, lives: &[&Life], bars: &mut Vec<Rect>) -> f64 {
    let (from, scale) = (frame.window.from, 1.0 / frame.seconds_per_pixel());
    // For each column, the furthest that a job that starts in it reaches.
    let (mut reach, mut last_start) = (vec![0u32; row.width as usize], 0.0);
    for life in lives {
        if life.start > last_start {
            last_start = life.start;
        }
        if let Some(reach) = reach.get_mut(((life.start - from) * scale) as usize) {
            let end = (((life.end - from) * scale) as u32).saturating_add(1);
            if end > *reach {
                *reach = end;
            }
        }
    }
    let mut column = 0;
    while column < reach.len() {
        let (start, mut end) = (column, column);
        while column < reach.len() && column <= end {
            if reach[column] as usize > end {
                end = reach[column] as usize;
            }
            column += 1;
        }
        if end > start {
            let width = (end.min(reach.len()) - start) as f64;
            bars.push(Rect { x: row.x + start as f64, width, ..row });
        }
    }
    last_start
}

fn steps(painter: &Painter, run: &Run, frame: &Frame, job: u32, row: Rect, spans: &[Span]) {
    let theme = &painter.theme;
    waiting(painter, run, frame, job, row);
    // The GPU's stalls show as gaps in this band.
    for (during, _) in run.stints(job) {
        painter.faded(0.14, || {
            painter.fill(frame.bar(&during, lane(Activity::Forward, row)), theme.job(job))
        });
    }
    let mut painted_to = [f64::MIN; 4];
    let visible = spans.iter().take_while(|span| span.start_s < frame.window.until);
    for span in visible.filter(|span| span.end_s > frame.window.from) {
        let bar = frame.bar(&(span.start_s..span.end_s), lane(span.activity, row));
        let (kind, colour, opacity) = match span.activity {
            Activity::Forward => (0, theme.job(job), 0.5),
            Activity::Backward => (1, theme.job(job), 1.0),
            Activity::Aggregate { priority, .. } => {
                (2, theme.communication.as_str(), 0.35 + 0.65 / f64::from(priority.max(1)))
            }
            _ => (3, theme.muted.as_str(), 1.0),
        };
        let edge = &mut painted_to[kind];
        if bar.right() <= *edge {
            continue;
        }
        // Narrow steps are snapped to whole pixels and merge; wide ones are set apart.
        let bar = if bar.width > 4.0 {
            Rect { width: bar.width - 1.0, ..bar }
        } else {
            let x = bar.x.floor().max(*edge);
            Rect { x, width: bar.right().ceil() - x, ..bar }
        };
        *edge = bar.right();
        painter.faded(opacity, || painter.fill(bar, colour));
        if bar.width > 12.0 {
            label(painter, span, bar);
        }
    }
}

fn label(painter: &Painter, span: &Span, bar: Rect) {
    let (theme, layer) = (&painter.theme, span.layer);
    let (long, short, colour) = match span.activity {
        Activity::Forward => (format!("forward {layer}"), format!("F{layer}"), &theme.ink),
        Activity::Backward => (format!("backward {layer}"), format!("B{layer}"), &theme.on_colour),
        Activity::Aggregate { priority: 0, .. } if span.piece == 0 => {
            (format!("aggregate {layer}"), format!("A{layer}"), &theme.on_communication)
        }
        Activity::Aggregate { priority: 0, .. } => (
            format!("layer {layer}, chunk {}", span.piece),
            format!("A{layer}"),
            &theme.on_communication,
        ),
        Activity::Aggregate { priority: rank, .. } => (
            format!("layer {layer}, rank {rank}"),
            format!("#{rank}"),
            if rank == 1 { &theme.on_communication } else { &theme.ink },
        ),
        _ => return,
    };
    painter.label(&[&long, &short], bar, colour);
}
