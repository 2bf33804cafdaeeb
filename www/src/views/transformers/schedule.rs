//! A lane for each stage of one job, with its passes and its exchanges.

use std::ops::Range;

use trainyard::TransformerReport;
use trainyard::unstable::{Activity, Recording, Span, Track};

use crate::canvas::axis::Frame;
use crate::canvas::{Painter, Point, Rect};
use crate::results::{Run, Window};
use crate::state::Scene;
use crate::words::{grouped, time};

const TALLEST: f64 = 120.0;
/// Narrower passes would only make a moiré, so they are drawn in runs.
const NARROWEST: f64 = 2.5;
/// The opacity of forward passes, as in the style sheet, and of a run of both kinds.
const FORWARD: f64 = 0.45;
const ALTERNATING: f64 = 0.72;

pub struct Schedule<'a> {
    scene: &'a Scene,
    job: u32,
    stages: Range<u32>,
    frame: &'a Frame,
    /// By lane, those in the window.
    passes: Vec<Vec<&'a Span>>,
    exchanges: Vec<Vec<&'a Span>>,
    /// The mean, in pixels.
    pass_width: f64,
}

impl<'a> Schedule<'a> {
    pub fn new(scene: &'a Scene, job: u32, stages: Range<u32>, frame: &'a Frame) -> Self {
        let window = frame.window;
        let recording = scene.spans(window).unwrap_or(&scene.run.overview);
        let (mut passes, mut exchanges, mut seconds, mut count) = (vec![], vec![], 0.0, 0.0_f64);
        for stage in stages.clone() {
            let (all, mut computed, mut sent) = (of_stage(recording, job, stage), vec![], vec![]);
            let begun = &all[..all.partition_point(|span| span.start_s < window.until)];
            for span in begun.iter().filter(|span| span.end_s > window.from) {
                if matches!(span.activity, Activity::Aggregate { .. }) {
                    sent.push(span);
                } else {
                    (seconds, count) = (seconds + span.end_s - span.start_s, count + 1.0);
                    computed.push(span);
                }
            }
            passes.push(computed);
            exchanges.push(sent);
        }
        let pass_width = seconds / count.max(1.0) / frame.seconds_per_pixel();
        Self { scene, job, stages, frame, passes, exchanges, pass_width }
    }

    fn lane_height(&self) -> f64 {
        (self.frame.plot.height / self.stages.len() as f64).min(TALLEST)
    }

    /// On whole pixels, so that thin lanes join without seams.
    fn row(&self, lane: usize) -> Rect {
        let top = |lane: usize| (self.frame.plot.y + lane as f64 * self.lane_height()).round();
        let gap = if self.lane_height() >= 8.0 { 1.0 } else { 0.0 };
        Rect { y: top(lane), height: top(lane + 1) - top(lane) - gap, ..self.frame.plot }
    }

    pub fn has_numbers(&self) -> bool {
        self.lane_height() >= 13.0 && self.pass_width >= 20.0
    }

    pub fn note(&self) -> &'static str {
        let run = &self.scene.run;
        if run.is_fast() {
            "Fast fidelity skips the passes. Look closer to see them."
        } else if run.overview.spans.is_empty() {
            "Passes appear when the run ends."
        } else if self.scene.spans(self.frame.window).is_none() {
            "Only the start is recorded. Zoom in to see the rest."
        } else if self.has_numbers() {
            "Numbers are micro-batches."
        } else if self.pass_width > 0.0 && self.pass_width < NARROWEST {
            "The shade between is forward and backward in turn."
        } else {
            ""
        }
    }

    pub fn paint(&self, painter: &Painter) {
        let (theme, frame) = (&painter.theme, self.frame);
        let named_every = ((13.0 / self.lane_height()).ceil() as u32).next_power_of_two();
        let mut stints = Vec::new();
        for (during, _) in self.scene.run.stints(self.job) {
            let bar = frame.bar(&during, frame.plot);
            match stints.last_mut() {
                Some(Rect { x, width, .. }) if bar.x < *x + *width + 1.0 => {
                    *width = bar.right() - *x
                }
                _ => stints.push(bar),
            }
        }
        for (lane, stage) in self.stages.clone().enumerate() {
            let row = self.row(lane);
            if stage.is_multiple_of(named_every) {
                frame.name(painter, &format!("stage {stage}"), row.centre().y, None, &theme.muted);
            }
            painter.clipped(frame.plot, || {
                for &Rect { x, width, .. } in &stints {
                    painter.faded(0.5, || painter.fill(Rect { x, width, ..row }, &theme.idle));
                }
                // Exchanges have a strip of their own, unless that would cost the passes their numbers.
                let has_strip = row.height >= 18.0 && !self.exchanges[lane].is_empty();
                let computing = if has_strip { row.band(0.0, 0.72) } else { row };
                match self.pass_width < NARROWEST {
                    true => self.paint_runs(painter, &self.passes[lane], computing),
                    false => self.paint_passes(painter, &self.passes[lane], computing),
                }
                let strip = row.band(if row.height < 8.0 { 0.0 } else { 0.76 }, 1.0);
                self.paint_exchanges(painter, &self.exchanges[lane], strip, row.height < 8.0);
            });
        }
    }

    fn bar(&self, span: &Span, row: Rect) -> Rect {
        self.frame.bar(&(span.start_s..span.end_s), row)
    }

    fn paint_passes(&self, painter: &Painter, passes: &[&Span], row: Rect) {
        let theme = &painter.theme;
        for span in passes {
            let bar = self.bar(span, row);
            let bar = if bar.width > 5.0 { Rect { width: bar.width - 1.0, ..bar } } else { bar };
            let (opacity, ink) = match span.activity {
                Activity::Forward => (FORWARD, &theme.ink),
                _ => (1.0, &theme.on_colour),
            };
            painter.faded(opacity, || painter.fill(bar, theme.job(self.job)));
            if bar.width > 9.0 && bar.height >= 11.0 {
                painter.label(&[&name(span), &(span.piece + 1).to_string()], bar, ink);
            }
        }
    }

    /// Joins passes that touch and are all forward, all backward, or each in turn.
    fn paint_runs(&self, painter: &Painter, passes: &[&Span], row: Rect) {
        let opacity = |at: usize| match passes.get(at + 1) {
            Some(next) if next.activity != passes[at].activity => ALTERNATING,
            _ if passes[at].activity == Activity::Forward => FORWARD,
            _ => 1.0,
        };
        let (mut first, gap) = (0, 1.5 * self.frame.seconds_per_pixel());
        for (at, span) in passes.iter().enumerate() {
            let touches = passes.get(at + 1).is_some_and(|next| next.start_s - span.end_s < gap);
            if !touches || opacity(at + 1) != opacity(first) {
                let bar = self.frame.bar(&(passes[first].start_s..span.end_s), row);
                painter.faded(opacity(first), || painter.fill(bar, painter.theme.job(self.job)));
                first = at + 1;
            }
        }
    }

    /// Over a thin lane they lie on the passes, so they take only its lower half.
    fn paint_exchanges(&self, painter: &Painter, spans: &[&Span], row: Rect, is_thin: bool) {
        let (row, mut painted_to) = (if is_thin { row.band(0.5, 1.0) } else { row }, f64::MIN);
        for span in spans {
            let bar = self.bar(span, row);
            if bar.right() > painted_to {
                painted_to = bar.right().ceil();
                let width = if bar.width > 5.0 { bar.width - 1.0 } else { painted_to - bar.x };
                painter.fill(Rect { width, ..bar }, &painter.theme.communication);
            }
        }
    }

    /// What is under `point`, in words.
    pub fn describe(&self, point: Point) -> Option<String> {
        let lane = (0..self.stages.len()).find(|lane| self.row(*lane).contains(point))?;
        let (at, mut lists) =
            (self.frame.time(point.x), [&self.passes[lane], &self.exchanges[lane]]);
        if point.y > self.row(lane).at(0.0, 0.74).y {
            lists.reverse();
        }
        let span =
            lists.into_iter().flatten().find(|span| (span.start_s..span.end_s).contains(&at))?;
        Some(format!(
            "Stage {} · step {} · chunk {} · {} · {}",
            self.stages.start + lane as u32,
            grouped(span.iteration + 1),
            span.layer,
            name(span),
            time(span.end_s - span.start_s)
        ))
    }
}

/// Such as `forward 3`. Micro-batches count from 1, as in Megatron-LM's figures.
pub fn name(span: &Span) -> String {
    let pass = match span.activity {
        Activity::Forward => "forward",
        Activity::Backward => "backward",
        _ => "exchange",
    };
    format!("{pass} {}", span.piece + 1)
}

pub fn of_stage(recording: &Recording, job: u32, stage: u32) -> &[Span] {
    recording.track(job, Track::Stage(stage))
}

/// A window of about twenty passes, from the first backward one of stage 0 after the cursor, which
/// is when the pipeline is full.
pub fn few_passes(run: &Run, job: u32, about: &TransformerReport, cursor: f64) -> Window {
    let spans = of_stage(&run.overview, job, 0);
    let forward = spans.iter().find(|span| span.activity == Activity::Forward);
    let seconds = forward.map_or(about.step_s / f64::from(3 * about.micro_batches), |span| {
        span.end_s - span.start_s
    });
    let from = if run.hosts_at(job, cursor).is_some() { cursor } else { run.phases(job).1.start };
    let full =
        spans.iter().find(|span| span.activity == Activity::Backward && span.start_s >= from);
    let from = full.map_or(from, |span| (span.start_s - 4.0 * seconds).max(0.0));
    Window { from, until: from + 24.0 * seconds }
}
