//! The frame that every chart over time shares: a minimap, an axis, a gutter and the cursor.

use std::ops::Range;

use super::{Align, Painter, Point, Rect};
use crate::state::{Focus, Run, Window};
use crate::words;

#[derive(Clone, Copy)]
pub struct Frame {
    pub minimap: Rect,
    pub plot: Rect,
    pub window: Window,
}

impl Frame {
    pub fn new(bounds: Rect, window: Window) -> Self {
        let gutter = if bounds.width < 560.0 { 84.0 } else { 132.0 };
        let width = (bounds.width - gutter - 16.0).max(1.0);
        let plot = Rect::new(gutter, 54.0, width, (bounds.height - 60.0).max(1.0));
        Self { minimap: Rect::new(gutter, 8.0, width, 22.0), plot, window }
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

    /// Paints the frame around what `paint` draws in the plot.
    pub fn paint(&self, painter: &Painter, run: &Run, focus: Focus, paint: impl FnOnce()) {
        self.paint_minimap(painter, run, focus.cursor);
        self.paint_axis(painter);
        paint();
        if self.window.clamp(focus.cursor) == focus.cursor {
            let (x, y) = (self.x(focus.cursor), self.plot.y);
            painter
                .fill(Rect::new(x - 0.5, y - 2.0, 1.0, self.plot.height + 2.0), &painter.theme.ink);
            painter.polygon(
                [(-4.0, -6.0), (4.0, -6.0), (0.0, 0.0)]
                    .map(|(dx, dy)| Point { x: x + dx, y: y + dy }),
                &painter.theme.ink,
            );
        }
    }

    fn paint_minimap(&self, painter: &Painter, run: &Run, cursor: f64) {
        let (map, theme) = (self.minimap, &painter.theme);
        painter.rounded(map, 3.0, &theme.well);
        let columns = map.width as u32;
        let curve = |height: &dyn Fn(f64) -> f64| -> Vec<Point> {
            let shares = (0..=columns).map(|column| f64::from(column) / f64::from(columns));
            shares.map(|share| map.at(share, 1.0 - height(run.extent.at(share)))).collect()
        };
        let in_use = curve(&|time| run.gpu_use_at(time));
        painter.polygon(
            in_use.into_iter().chain([map.at(1.0, 1.0), map.at(0.0, 1.0)]),
            &theme.waiting,
        );
        let has_queue = run.longest_queue > 0;
        self.name(
            painter,
            "GPU use",
            map.at(0.0, if has_queue { 0.2 } else { 0.5 }).y,
            Some(&theme.waiting),
            &theme.muted,
        );
        if has_queue {
            painter.line(
                curve(&|time| run.queue_length_at(time) as f64 / run.longest_queue as f64),
                1.25,
                &theme.ink,
            );
            let name = format!("queue, up to {}", words::grouped(run.longest_queue));
            self.name(painter, &name, map.at(0.0, 0.8).y, Some(&theme.ink), &theme.muted);
        }
        let x = |time| map.at(run.extent.share(time), 0.0).x;
        if self.window != run.extent {
            let width = (x(self.window.until) - x(self.window.from)).max(3.0);
            painter.outline(Rect { x: x(self.window.from), width, ..map }, 2.0, 1.5, &theme.ink);
        }
        painter.fill(Rect { x: x(cursor) - 0.5, width: 1.0, ..map }, &theme.ink);
    }

    fn paint_axis(&self, painter: &Painter) {
        let step = round_step(100.0 * self.seconds_per_pixel());
        let first = (self.window.from / step).ceil();
        let ticks = (0..100).map(|tick| (first + f64::from(tick)) * step);
        for time in ticks.take_while(|time| *time <= self.window.until) {
            let x = self.x(time).round();
            painter.fill(
                Rect::new(x, self.plot.y - 16.0, 1.0, self.plot.height + 16.0),
                &painter.theme.line,
            );
            let label = words::instant(time, step, self.window.until);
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
fn round_step(seconds: f64) -> f64 {
    const DAY: f64 = 86_400.0;
    const CLOCK_STEPS: [f64; 13] = [
        10.0, 15.0, 30.0, 60.0, 120.0, 300.0, 600.0, 900.0, 1_800.0, 3_600.0, 7_200.0, 21_600.0,
        43_200.0,
    ];
    let decimal = |value: f64| {
        let power = 10f64.powf(value.log10().floor());
        [1.0, 2.0, 5.0].into_iter().find(|step| step * power >= value).unwrap_or(10.0) * power
    };
    if seconds <= 5.0 {
        return decimal(seconds);
    }
    CLOCK_STEPS
        .into_iter()
        .find(|step| *step >= seconds)
        .unwrap_or_else(|| DAY * decimal(seconds / DAY))
}
