//! Paints jobs as bars, and as steps per layer where there is room. What is under a pixel merges.

use trainyard::unstable::{SpanRecord, Step};

use crate::canvas::axis::Frame;
use crate::canvas::{Painter, Rect};
use crate::state::{Run, Scene, spans_of};
use crate::words::size;

/// Whether an iteration of `job` is wide enough, and its row tall enough, to show steps.
pub fn has_room_for_steps(run: &Run, frame: &Frame, job: u32, row: Rect) -> bool {
    let iteration = run.job(job).training.as_ref().map(|training| training.contiguous_iteration_s);
    row.height >= 13.0
        && iteration.is_some_and(|seconds| seconds >= 8.0 * frame.seconds_per_pixel())
}

/// The part of a row that one kind of step is drawn in.
pub fn lane(step: Step, row: Rect) -> Rect {
    match step {
        Step::Forward | Step::Backward => row.band(0.05, 0.44),
        Step::Aggregate => row.band(0.47, 0.85),
        Step::Update => row.band(0.88, 0.94),
    }
}

pub fn jobs(
    painter: &Painter,
    scene: &Scene,
    frame: &Frame,
    rows: &[(u32, Rect)],
    selected: Option<u32>,
) {
    let (run, theme) = (&scene.run, &painter.theme);
    for &(job, row) in rows.iter().filter(|(job, row)| row.height >= 12.0 || Some(*job) == selected)
    {
        if Some(job) == selected {
            painter.faded(0.09, || {
                painter.fill(Rect { x: 0.0, width: painter.bounds.width, ..row }, theme.job(job))
            });
        }
        frame.name(painter, &run.job(job).name, row.centre().y, Some(theme.job(job)), &theme.ink);
    }
    let recording = scene.spans(frame.window);
    let shares_a_pixel = |(_, a): &(u32, Rect), (_, b): &(u32, Rect)| {
        a.height < 1.0 && b.height < 1.0 && a.y.floor() == b.y.floor()
    };
    painter.clipped(frame.plot, || {
        for group in rows.chunk_by(shares_a_pixel) {
            let (job, row) = group[0];
            match recording.filter(|_| has_room_for_steps(run, frame, job, row)) {
                Some(recording) => steps(painter, run, frame, job, row, spans_of(recording, job)),
                None if row.height >= 1.0 => whole(painter, run, frame, job, row),
                None => merged(painter, run, frame, group),
            }
        }
    });
}

/// Before its first stint, between stints, and after the last if it is still preempted.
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
    for (during, _) in run.stints(job) {
        let bar = frame.bar(&during, lane);
        let bar = Rect { width: bar.width.max(1.0), ..bar };
        painter.rounded(bar, (bar.height / 5.0).min(3.0), painter.theme.job(job));
        if bar.height >= 11.0 {
            let size = size(report);
            let described =
                report.model.as_ref().map_or(size.clone(), |model| format!("{model} · {size}"));
            painter.label(&[&described, &size], bar, &painter.theme.on_colour);
        }
    }
}

/// Jobs that share one row of pixels, each pixel painted once.
fn merged(painter: &Painter, run: &Run, frame: &Frame, group: &[(u32, Rect)]) {
    let row = Rect { y: group[0].1.y.floor(), height: 1.0, ..group[0].1 };
    let last_start = group.iter().map(|(job, _)| run.phases(*job).0.end).fold(0.0, f64::max);
    painter.fill(
        frame.bar(&(run.phases(group[0].0).0.start..last_start), row),
        &painter.theme.waiting,
    );
    let mut painted = 0.0..0.0;
    for (job, _) in group {
        let bar = frame.bar(&run.phases(*job).1, row);
        if !painted.contains(&bar.x) || bar.right() > painted.end {
            let width = bar.width.max(1.0);
            painter.fill(Rect { width, ..bar }, painter.theme.job(*job));
            painted = bar.x.floor()..bar.x + width + 1.0;
        }
    }
}

fn steps(painter: &Painter, run: &Run, frame: &Frame, job: u32, row: Rect, spans: &[SpanRecord]) {
    let theme = &painter.theme;
    waiting(painter, run, frame, job, row);
    // The GPU's stalls show as gaps in this band.
    for (during, _) in run.stints(job) {
        painter.faded(0.14, || {
            painter.fill(frame.bar(&during, lane(Step::Forward, row)), theme.job(job))
        });
    }
    let mut painted_to = [f64::MIN; 4];
    let visible = spans.iter().take_while(|span| span.start_s < frame.window.until);
    for span in visible.filter(|span| span.end_s > frame.window.from) {
        let bar = frame.bar(&(span.start_s..span.end_s), lane(span.step, row));
        let edge = &mut painted_to[span.step as usize];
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
        let (colour, opacity) = match span.step {
            Step::Forward => (theme.job(job), 0.5),
            Step::Backward => (theme.job(job), 1.0),
            Step::Aggregate => {
                (theme.communication.as_str(), 0.35 + 0.65 / f64::from(span.priority.max(1)))
            }
            Step::Update => (theme.muted.as_str(), 1.0),
        };
        painter.faded(opacity, || painter.fill(bar, colour));
        if bar.width > 12.0 {
            label(painter, span, bar);
        }
    }
}

fn label(painter: &Painter, span: &SpanRecord, bar: Rect) {
    let (theme, layer) = (&painter.theme, span.layer);
    let (long, short, colour) = match (span.step, span.priority) {
        (Step::Forward, _) => (format!("forward {layer}"), format!("F{layer}"), &theme.ink),
        (Step::Backward, _) => (format!("backward {layer}"), format!("B{layer}"), &theme.on_colour),
        (Step::Aggregate, 0) if span.chunk == 0 => {
            (format!("aggregate {layer}"), format!("A{layer}"), &theme.on_communication)
        }
        (Step::Aggregate, 0) => (
            format!("layer {layer}, chunk {}", span.chunk),
            format!("A{layer}"),
            &theme.on_communication,
        ),
        (Step::Aggregate, rank) => (
            format!("layer {layer}, rank {rank}"),
            format!("#{rank}"),
            if rank == 1 { &theme.on_communication } else { &theme.ink },
        ),
        (Step::Update, _) => return,
    };
    painter.label(&[&long, &short], bar, colour);
}
