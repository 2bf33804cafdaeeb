//! The frame that every chart over time shares: a minimap, an axis, a gutter and the cursor.

use std::ops::Range;

use super::{Align, Painter, Point, Rect};
use crate::results::{Run, Steps, Window};
use crate::words;

const NARROW_GUTTER: f64 = 84.0;
/// Round times for a logarithmic axis.
pub const LOG_TICKS: [f64; 12] =
    [1e-6, 1e-3, 0.01, 0.1, 1.0, 10.0, 60.0, 600.0, 3_600.0, 86_400.0, 864_000.0, 8_640_000.0];

#[derive(Clone, Copy)]
pub struct Frame {
    pub minimap: Rect,
    pub plot: Rect,
    pub window: Window,
}

impl Frame {
    pub fn new(bounds: Rect, window: Window) -> Self {
        let gutter = if bounds.width < 560.0 { NARROW_GUTTER } else { 132.0 };
        let width = (bounds.width - gutter - 16.0).floor().max(1.0);
        let plot = Rect::new(gutter, 54.0, width, (bounds.height - 60.0).max(1.0));
        Self { minimap: Rect::new(gutter, 8.0, width, 22.0), plot, window }
    }

    pub fn is_narrow(&self) -> bool {
        self.plot.x == NARROW_GUTTER
    }

    /// Kept near the plot, since a canvas draws very large shapes badly.
    pub fn x(&self, time: f64) -> f64 {
        self.plot.x + self.window.share(time).clamp(-0.01, 1.01) * self.plot.width
    }

    pub fn time(&self, x: f64) -> f64 {
        self.window.at((x - self.plot.x) / self.plot.width)
    }

    pub fn seconds_per_pixel(&self) -> f64 {
        self.window.width() / self.plot.width
    }

    /// The part of `row` that `during` covers.
    pub fn bar(&self, during: &Range<f64>, row: Rect) -> Rect {
        let x = self.x(during.start);
        Rect { x, width: self.x(during.end) - x, ..row }
    }

    /// A name in the gutter, after a swatch if it has a colour.
    pub fn name(&self, painter: &Painter, name: &str, y: f64, swatch: Option<&str>, colour: &str) {
        let x = if swatch.is_some() { 30.0 } else { 16.0 };
        if let Some(swatch) = swatch {
            painter.rounded(Rect::new(16.0, y - 4.0, 8.0, 8.0), 2.0, swatch);
        }
        painter.text(
            &painter.shortened(name, self.plot.x - x - 6.0),
            Point { x, y },
            Align::Left,
            colour,
        );
    }

    /// The mean of `steps` under each column of pixels, as a share of `top`.
    pub fn shares(&self, steps: &Steps, top: f64) -> Vec<f64> {
        let columns = self.plot.width.ceil();
        let mut means =
            steps.means(self.window.from, self.window.width() / columns, columns as usize);
        for mean in means.iter_mut() {
            *mean /= top;
        }
        means
    }

    pub fn paint(&self, painter: &Painter, run: &Run) {
        self.paint_minimap(painter, run);
        self.paint_axis(painter, run.layout.epoch_s);
        if !run.report.failures.is_empty() {
            self.paint_failures(painter, run);
        }
    }

    /// A strip above the plot marks when anything is slow, and over that when anything is dead.
    fn paint_failures(&self, painter: &Painter, run: &Run) {
        let (theme, columns) = (&painter.theme, self.plot.width as usize);
        let (from, scale) = (self.window.from, 1.0 / self.seconds_per_pixel());
        // For each column, the furthest that a failure that starts in it reaches.
        let mut reaches = [vec![0.0; columns], vec![0.0; columns]];
        for failure in run.failures_until(self.window.until) {
            let column = ((failure.from_s - from) * scale) as usize;
            if let Some(reach) = reaches[usize::from(failure.speed == 0.0)].get_mut(column) {
                *reach = ((failure.until_s.unwrap_or(f64::MAX) - from) * scale).max(*reach);
            }
        }
        let strip = Rect { y: self.plot.y - 4.0, height: 3.0, ..self.plot };
        for (marks, colour) in reaches.iter_mut().zip([&theme.slow, &theme.contention]) {
            let mut reach = 0.0;
            for (column, mark) in marks.iter_mut().enumerate() {
                reach = mark.max(reach);
                *mark = f64::from(reach > column as f64);
            }
            painter.columns(strip, marks, colour);
        }
        self.name(painter, "failures", strip.y - 5.0, None, &theme.muted);
    }

    pub fn paint_cursor(&self, painter: &Painter, run: &Run, cursor: f64) {
        let ink = &painter.theme.ink;
        let x = self.minimap.at(run.extent.share(cursor), 0.0).x;
        painter.fill(Rect { x: x - 0.5, width: 1.0, ..self.minimap }, ink);
        if self.window.clamp(cursor) == cursor {
            let (x, y) = (self.x(cursor), self.plot.y);
            painter.fill(Rect::new(x - 0.5, y - 2.0, 1.0, self.plot.height + 2.0), ink);
            let head = [(-4.0, -6.0), (4.0, -6.0), (0.0, 0.0)];
            painter.polygon(head.map(|(dx, dy)| Point { x: x + dx, y: y + dy }), ink);
        }
    }

    fn paint_minimap(&self, painter: &Painter, run: &Run) {
        let (map, theme, usage) = (self.minimap, &painter.theme, &run.usage.all);
        let (whole, longest) = (Self { window: run.extent, ..*self }, usage.queue.peak());
        painter.rounded(map, 3.0, &theme.well);
        painter.columns(map, &whole.shares(&usage.held, run.capacity), &theme.waiting);
        let y = map.at(0.0, if longest > 0.0 { 0.2 } else { 0.5 }).y;
        self.name(painter, run.mean_use().0, y, Some(&theme.waiting), &theme.muted);
        if longest > 0.0 {
            painter.curve(map, &whole.shares(&usage.queue, longest), &theme.ink);
            let name = format!("queue ≤ {}", words::grouped(longest as u64));
            let name = if self.is_narrow() { "queue" } else { &name };
            self.name(painter, name, map.at(0.0, 0.8).y, Some(&theme.ink), &theme.muted);
        }
        if self.window != run.extent {
            let x = |time| map.at(run.extent.share(time), 0.0).x;
            let width = (x(self.window.until) - x(self.window.from)).max(3.0);
            painter.outline(Rect { x: x(self.window.from), width, ..map }, 2.0, 1.5, &theme.ink);
        }
    }

    /// With an `epoch`, the ticks are round dates, as long as they are whole seconds apart.
    fn paint_axis(&self, painter: &Painter, epoch: Option<f64>) {
        let step = round_step(100.0 * self.seconds_per_pixel());
        let epoch = if step >= 1.0 { epoch } else { None };
        let origin = epoch.unwrap_or_default();
        let first = ((origin + self.window.from) / step).ceil();
        let ticks = (0..100).map(|tick| (first + f64::from(tick)) * step - origin);
        for (tick, time) in ticks.take_while(|time| *time <= self.window.until).enumerate() {
            let x = self.x(time).round();
            painter.fill(
                Rect::new(x, self.plot.y - 16.0, 1.0, self.plot.height + 16.0),
                &painter.theme.line,
            );
            let label = match epoch {
                Some(epoch) => words::date_tick(epoch + time, step, tick == 0),
                None => words::instant(time, step, self.window.until),
            };
            if x + 5.0 + painter.text_width(&label) < painter.bounds.width {
                painter.text(
                    &label,
                    Point { x: x + 5.0, y: self.plot.y - 11.0 },
                    Align::Left,
                    &painter.theme.muted,
                );
            }
        }
    }
}

/// The shortest round interval of at least `seconds`.
pub fn round_step(seconds: f64) -> f64 {
    const DAY: f64 = 86_400.0;
    const CLOCK_STEPS: [f64; 13] = [
        10.0, 15.0, 30.0, 60.0, 120.0, 300.0, 600.0, 900.0, 1_800.0, 3_600.0, 7_200.0, 21_600.0,
        43_200.0,
    ];
    if seconds <= 5.0 {
        return decimal_step(seconds);
    }
    CLOCK_STEPS
        .into_iter()
        .find(|step| *step >= seconds)
        .unwrap_or_else(|| DAY * decimal_step(seconds / DAY))
}

/// The least of 1, 2 or 5 times a power of ten that is at least `value`.
pub fn decimal_step(value: f64) -> f64 {
    let power = f64::powf(10.0, f64::log10(value).floor());
    [1.0, 2.0, 5.0].into_iter().find(|step| step * power >= value).unwrap_or(10.0) * power
}
