//! One measure of every federated job's rounds, against time or against their number.

use trainyard::{FederatedReport, RoundReport};

use super::measure::Measure;
use crate::canvas::axis::decimal_step;
use crate::canvas::{Align, MARKS, Painter, Point, Rect};
use crate::results::{Run, Window};
use crate::words::grouped;

const MARK_SPACING: f64 = 120.0;

pub fn mark(position: usize) -> &'static str {
    MARKS[position]
}

/// As many of the first jobs as there are marks, of which the last gives way to `featured`.
pub fn shown(run: &Run, featured: u32) -> Vec<(u32, &FederatedReport)> {
    let mut jobs = Vec::new();
    for &job in &run.federated {
        if jobs.len() < MARKS.len() || job == featured {
            jobs.truncate(MARKS.len() - 1);
            jobs.extend(run.federation(job).map(|federated| (job, federated)));
        }
    }
    jobs
}

#[derive(Clone, Copy, PartialEq)]
pub enum Across {
    Time(Window),
    Rounds,
}

pub struct Chart<'a> {
    run: &'a Run,
    measure: Measure,
    jobs: Vec<(u32, &'a FederatedReport)>,
    featured: u32,
    area: Rect,
    is_by_round: bool,
    /// What the two axes span.
    across: Window,
    up: Window,
    step: f64,
}

impl<'a> Chart<'a> {
    pub fn new(run: &'a Run, measure: Measure, featured: u32, area: Rect, across: Across) -> Self {
        let jobs = shown(run, featured);
        let (mut low, mut high, mut most) = (0.9_f64, 1e-9_f64, 1);
        for (_, FederatedReport { rounds, target_accuracy, .. }) in &jobs {
            most = most.max(rounds.len());
            low = low.min(*target_accuracy);
            // The first rounds of learning would flatten all the rest.
            let is_steep = measure == Measure::Accuracy && rounds.len() > 20;
            let rounds = &rounds[if is_steep { 3 } else { 0 }..];
            for value in rounds.iter().filter_map(|round| measure.of(round)) {
                (low, high) = (low.min(value), high.max(value));
            }
        }
        let (low, high) = if measure == Measure::Accuracy { (low, 1.0) } else { (0.0, high) };
        let least = (high - low) / (area.height / 24.0).max(2.0);
        let step = measure.step(least);
        let up = Window { from: (low / step).floor() * step, until: (high / step).ceil() * step };
        let (is_by_round, across) = match across {
            Across::Time(window) => (false, window),
            Across::Rounds => (true, Window { from: 0.0, until: most as f64 }),
        };
        Self { run, measure, jobs, featured, area, is_by_round, across, up, step }
    }

    fn y(&self, value: f64) -> f64 {
        self.area.at(0.0, 1.0 - self.up.share(value)).y
    }

    fn point(&self, rounds: &[RoundReport], at: usize) -> Option<Point> {
        let along = if self.is_by_round { (at + 1) as f64 } else { rounds[at].end_s };
        let x = self.area.at(self.across.share(along).clamp(-1e3, 1e3), 0.0).x;
        Some(Point { x, y: self.y(self.measure.of(&rounds[at])?) })
    }

    pub fn paint(&self, painter: &Painter) {
        let (theme, area) = (&painter.theme, self.area);
        self.paint_axes(painter);
        painter.clipped(Rect { y: area.y - 5.0, height: area.height + 7.0, ..area }, || {
            // The featured job lies on top.
            for is_featured in [false, true] {
                for (position, (job, federated)) in self.jobs.iter().enumerate() {
                    if is_featured == (*job == self.featured) {
                        self.paint_curve(painter, position, &federated.rounds, *job);
                    }
                }
            }
        });
        if let (Some(featured), Measure::Accuracy) =
            (self.run.federation(self.featured), self.measure)
        {
            let target = featured.target_accuracy;
            let y = self.y(target).round();
            painter.dashes(Rect { y, ..area }, &theme.ink);
            let name = format!("target {}", self.measure.words(target).replace(".0%", "%"));
            // Curves that reach it end above it.
            let y = if area.bottom() - y < 18.0 { y - 8.0 } else { y + 11.0 };
            painter.text(&name, Point { x: area.right() - 3.0, y }, Align::Right, &theme.ink);
        }
    }

    fn paint_axes(&self, painter: &Painter) {
        let (theme, area) = (&painter.theme, self.area);
        for tick in 0..=(self.up.width() / self.step).round() as u32 {
            let value = self.up.from + f64::from(tick) * self.step;
            let y = self.y(value).round();
            painter.fill(Rect { y, height: 1.0, ..area }, &theme.line);
            let tick = self.measure.tick(value, self.step);
            painter.text(&tick, Point { x: area.x - 6.0, y }, Align::Right, &theme.muted);
        }
        if self.is_by_round {
            let (step, y) = (decimal_step(self.across.until / 5.0).max(1.0), area.bottom() + 12.0);
            painter.text(
                "round",
                Point { x: area.x - 6.0, y: y + 1.0 },
                Align::Right,
                &theme.muted,
            );
            for tick in 1..=(self.across.until / step) as u64 {
                let x = area.at(tick as f64 * step / self.across.until, 0.0).x.round();
                painter.fill(Rect { x, width: 1.0, ..area }, &theme.line);
                let align = if x + 20.0 > area.right() { Align::Right } else { Align::Centre };
                painter.text(&grouped(tick * step as u64), Point { x, y }, align, &theme.muted);
            }
        }
    }

    fn paint_curve(&self, painter: &Painter, position: usize, rounds: &[RoundReport], job: u32) {
        let (colour, mut points) = (painter.theme.job(job), Vec::<Point>::new());
        let mut next_mark =
            self.area.x + MARK_SPACING * (position as f64 + 0.5) / self.jobs.len() as f64;
        for point in (0..rounds.len()).filter_map(|at| self.point(rounds, at)) {
            if point.x < self.area.x {
                points.clear();
            }
            if points.last().is_none_or(|last| point.x - last.x >= 0.5) {
                points.push(point);
            }
            if point.x > self.area.right() {
                break;
            } else if point.x >= next_mark && (self.jobs.len() > 1 || rounds.len() == 1) {
                painter.text(mark(position), point, Align::Centre, colour);
                next_mark = point.x + MARK_SPACING;
            }
        }
        painter.line(points, if job == self.featured { 2.0 } else { 1.1 }, colour);
    }

    /// Rings each job's latest round. Over time, it also gives their values.
    pub fn paint_cursor(&self, painter: &Painter, cursor: f64) {
        let (theme, area, mut readings) = (&painter.theme, self.area, Vec::new());
        for (position, (job, FederatedReport { rounds, .. })) in self.jobs.iter().enumerate() {
            let ended = rounds.partition_point(|round| round.end_s <= cursor);
            let Some(point) = ended.checked_sub(1).and_then(|at| self.point(rounds, at)) else {
                continue;
            };
            if area.inset(-1.0).contains(point) {
                painter.rounded(Rect::around(point, 7.0, 7.0), 3.5, &theme.panel);
                painter.outline(Rect::around(point, 7.0, 7.0), 3.5, 1.5, theme.job(*job));
            }
            let value = self.measure.of(&rounds[ended - 1]).unwrap_or_default();
            readings.push((format!("{} {}", mark(position), self.measure.words(value)), *job));
        }
        if self.is_by_round {
            return;
        }
        // They keep to the corner that learning curves leave empty.
        let height = 14.0 * readings.len() as f64;
        let top =
            if self.measure == Measure::Accuracy { area.bottom() - height - 2.0 } else { area.y };
        let x = area.at(self.across.share(cursor), 0.0).x;
        let x = if x + 72.0 > area.right() { x - 70.0 } else { x + 6.0 };
        let plate = Rect::new(x, top, 64.0, height);
        painter.faded(0.88, || painter.rounded(plate, 3.0, &theme.panel));
        for (line, (reading, job)) in readings.iter().enumerate() {
            let at = Point { x: x + 3.0, y: top + 7.0 + 14.0 * line as f64 };
            painter.text(reading, at, Align::Left, theme.job(*job));
        }
    }
}
