//! The first setting across, and a line for each value of the second, with confidence intervals.

use trainyard::unstable::{Axis, Estimate};

use super::Chart;
use crate::canvas::{Align, Painter, Point, Rect};
use crate::results::Window;
use crate::views::study::oracle;
use crate::views::study::plot::{paint_mark, rule, step_of, tick_label, ticks};

/// How near a pointer must be to a point.
const REACH: f64 = 24.0;

struct Layout<'a> {
    chart: &'a Chart,
    area: Rect,
    /// Where each value of the first setting lies, from 0 to 1.
    across: Vec<f64>,
    is_numeric: bool,
    is_log: bool,
    up: Window,
    step: f64,
}

impl<'a> Layout<'a> {
    fn new(chart: &'a Chart, bounds: Rect) -> Self {
        let area = Rect::new(68.0, 28.0, (bounds.width - 86.0).max(1.0), bounds.height - 74.0);
        let axis = &chart.sweep.axes[0];
        let numbers = positions(axis);
        let linear = numbers.as_deref().and_then(spread);
        let logs = numbers.filter(|all| all.iter().all(|number| *number > 0.0));
        let log = logs.and_then(|all| spread(&all.into_iter().map(f64::log10).collect::<Vec<_>>()));
        let gap = |places: &Option<Vec<f64>>| places.as_deref().map_or(0.0, least_gap);
        let is_log = gap(&log) > 1.5 * gap(&linear);
        let places = if is_log { log } else { linear };
        let count = axis.values.len();
        let evenly = || (0..count).map(|at| (at as f64 + 0.5) / count as f64).collect();

        let (least, most) = chart.range().unwrap_or((0.0, 1.0));
        let (mut low, mut high) =
            (chart.bounds.iter().flatten().copied().fold(least, f64::min), most);
        for Estimate { mean, margin, .. } in chart.summary.points.iter().flat_map(|it| it.estimate)
        {
            // The vast intervals of the first two seeds would flatten the lines.
            let margin = margin.unwrap_or(0.0).min(most / 2.0);
            (low, high) = (low.min(mean - margin), high.max(mean + margin));
        }
        let low = if low < 0.7 * high || high - low < 1e-3 * high { 0.0 } else { low };
        let high = if high > 0.0 { high } else { 1.0 };
        let step = step_of(chart.figure.unit(), (high - low) / (area.height / 44.0).max(2.0));
        let up = Window { from: (low / step).floor() * step, until: (high / step).ceil() * step };
        Self {
            chart,
            area,
            is_numeric: places.is_some(),
            across: places.unwrap_or_else(evenly),
            is_log,
            up,
            step,
        }
    }

    fn y(&self, value: f64) -> f64 {
        self.area.at(0.0, 1.0 - self.up.share(self.up.clamp(value))).y
    }

    fn place(&self, point: usize) -> Option<Point> {
        let lines = self.chart.lines();
        // Lines stand a little apart, so that their intervals can be told from each other.
        let room = self.area.width / (self.across.len() * (lines + 2)) as f64;
        let apart = room.min(if self.is_numeric { 24.0 / (lines + 2) as f64 } else { 18.0 });
        let aside = apart * ((point % lines) as f64 - (lines - 1) as f64 / 2.0);
        let x = self.area.at(self.across[point / lines], 0.0).x + aside;
        Some(Point { x, y: self.y(self.chart.summary.points[point].estimate?.mean) })
    }

    fn bound(&self, point: usize) -> Option<Point> {
        Some(Point { y: self.y((*self.chart.bounds.get(point)?)?), ..self.place(point)? })
    }
}

fn dashed(painter: &Painter, from: Point, to: Point, colour: &str) {
    let dashes = (from.distance(to) / 7.0).ceil();
    for dash in 0..dashes as u32 {
        let ends = [0.2, 0.8].map(|part| from.towards(to, (f64::from(dash) + part) / dashes));
        painter.line(ends, 1.0, colour);
    }
}

/// The values as numbers, if they lie on one scale. `+4` hosts is a change to the cluster, so it has
/// no place among counts such as `4`.
fn positions(axis: &Axis) -> Option<Vec<f64>> {
    let changes = axis.values.iter().filter(|value| value.starts_with(['+', '-'])).count();
    let is_mixed = axis.key == "hosts" && (1..axis.values.len()).contains(&changes);
    if is_mixed { None } else { axis.positions() }
}

/// Scaled to lie inside 0 to 1. `None` if they are all the same.
fn spread(numbers: &[f64]) -> Option<Vec<f64>> {
    let all = || numbers.iter().copied();
    let range = Window { from: all().reduce(f64::min)?, until: all().reduce(f64::max)? };
    range.width().is_normal().then(|| all().map(|it| 0.06 + 0.88 * range.share(it)).collect())
}

fn least_gap(places: &[f64]) -> f64 {
    let mut places = places.to_vec();
    places.sort_by(f64::total_cmp);
    places.windows(2).map(|pair| pair[1] - pair[0]).fold(1.0, f64::min)
}

pub fn pick(chart: &Chart, bounds: Rect, at: Point) -> Option<usize> {
    let layout = Layout::new(chart, bounds);
    let distances =
        (0..chart.summary.points.len()).filter_map(|it| Some((it, layout.place(it)?.distance(at))));
    distances.filter(|(_, far)| *far < REACH).min_by(|a, b| a.1.total_cmp(&b.1)).map(|(it, _)| it)
}

pub fn paint(painter: &Painter, chart: &Chart, hovered: Option<usize>) {
    let (layout, theme, lines) =
        (Layout::new(chart, painter.bounds), &painter.theme, chart.lines());
    let (&Layout { area, up, step, .. }, points) = (&layout, &chart.summary.points);
    for tick in 0..=(up.width() / step).round() as u32 {
        let value = up.from + f64::from(tick) * step;
        let label = tick_label(chart.figure.unit(), value, step, up.until);
        rule(painter, area, layout.y(value), if chart.range().is_some() { &label } else { "" });
    }
    let mut order: Vec<usize> = (0..layout.across.len()).collect();
    order.sort_by(|a, b| layout.across[*a].total_cmp(&layout.across[*b]));
    let label = |at: &usize| {
        let is_marked =
            !layout.is_numeric && points[at * lines..][..lines].iter().all(|it| it.knows_durations);
        let name = format!("{}{}", chart.sweep.axes[0].values[*at], oracle(is_marked));
        let room = if layout.is_numeric {
            120.0
        } else {
            (area.width / order.len() as f64 - 8.0).max(28.0)
        };
        (area.at(layout.across[*at], 0.0).x, painter.shortened(&name, room))
    };
    ticks(painter, area, layout.is_numeric, order.iter().map(label).collect());
    let name = format!("{}{}", chart.names[0], if layout.is_log { ", on a log scale" } else { "" });
    painter.text(
        &name,
        Point { x: area.centre().x, y: area.bottom() + 32.0 },
        Align::Centre,
        &theme.ink,
    );
    painter.text(chart.figure.label(), Point { x: 16.0, y: 10.0 }, Align::Left, &theme.ink);

    for line in 0..lines {
        let (colour, own) = (theme.job(line as u32), order.iter().map(|at| at * lines + line));
        let bounds: Vec<Point> = own.clone().filter_map(|point| layout.bound(point)).collect();
        if layout.is_numeric {
            for ends in bounds.windows(2) {
                dashed(painter, ends[0], ends[1], colour);
            }
            painter.line(own.clone().filter_map(|point| layout.place(point)), 1.75, colour);
        } else {
            for Point { x, y } in bounds {
                dashed(painter, Point { x: x - 8.0, y }, Point { x: x + 8.0, y }, colour);
            }
        }
        for point in own {
            let Some((at, estimate)) = layout.place(point).zip(points[point].estimate) else {
                continue;
            };
            if let Some(margin) = estimate.margin.filter(|margin| *margin > 0.0) {
                let [top, foot] = [margin, -margin].map(|by| layout.y(estimate.mean + by));
                painter.faded(0.7, || {
                    painter.fill(Rect::new(at.x - 0.6, top, 1.2, foot - top), colour);
                    // An interval that leaves the chart has no cap there.
                    for y in [top, foot].into_iter().filter(|y| *y > area.y && *y < area.bottom()) {
                        painter.fill(Rect::around(Point { y, ..at }, 7.0, 1.2), colour);
                    }
                });
            }
            paint_mark(painter, line, Point { y: at.y - 1.0, ..at });
        }
    }
    if let Some(at) = hovered.and_then(|point| layout.place(point)) {
        painter.outline(Rect::around(at, 17.0, 17.0), 8.5, 1.5, &theme.ink);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn changes_and_counts_of_hosts_share_no_scale() {
        let of = |axis| positions(&Axis::parse(axis).unwrap());
        assert_eq!(of("hosts=2,4,+4,-4"), None);
        assert_eq!(of("hosts=-4,+4"), Some(vec![-4.0, 4.0]));
    }
}
