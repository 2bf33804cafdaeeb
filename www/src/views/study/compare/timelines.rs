//! A row for each variant on one time axis: its jobs if they are few, or else its use and queue.

use std::ops::Range;

use super::Series;
use crate::canvas::axis::round_step;
use crate::canvas::{Align, Painter, Point, Rect};
use crate::results::{Outcome, Steps, Window};
use crate::views::study::plot::{paint_mark, ticks};
use crate::words::{grouped, instant};

const AXIS: usize = 28;
const BAR: usize = 15;
const GAP: f64 = 8.0;

/// `None` unless every variant has few jobs.
pub fn most_bars(series: &[Series]) -> Option<usize> {
    series.iter().try_fold(1, |most, it| Some(it.outcome.bars.as_ref()?.len().max(most)))
}

pub fn height(series: &[Series]) -> usize {
    AXIS + series.len() * most_bars(series).map_or(48, |bars| BAR * bars + GAP as usize)
}

fn most(series: &[Series], of: fn(&Outcome) -> f64) -> f64 {
    series.iter().map(|it| of(&it.outcome)).fold(f64::MIN, f64::max)
}

pub fn queue_name(series: &[Series]) -> String {
    format!("queue, up to {}", grouped(most(series, |it| it.longest_queue) as u64))
}

pub fn paint(painter: &Painter, series: &[Series]) {
    let (theme, Rect { width, height, .. }) = (&painter.theme, painter.bounds);
    let gutter = if width < 560.0 { 96.0 } else { 168.0 };
    let area = Rect::new(gutter, 0.0, (width - gutter - 18.0).max(1.0), height - AXIS as f64);
    let window = Window {
        from: -most(series, |it| -it.extent.from),
        until: most(series, |it| it.extent.until),
    };
    let x = |time| area.at(window.share(time), 0.0).x;
    let step = round_step(window.width() * 90.0 / area.width.max(90.0));
    let times = (0..100).map(|tick| ((window.from / step).ceil() + f64::from(tick)) * step);
    let times = times.take_while(|time| *time <= window.until);
    ticks(painter, area, true, times.map(|it| (x(it), instant(it, step, window.until))).collect());

    let (capacity, longest) = (most(series, |it| it.capacity), most(series, |it| it.longest_queue));
    let lanes = most_bars(series);
    for (at, Series { position, variant, outcome }) in series.iter().enumerate() {
        let cell = area.cell(at, 1, series.len());
        let (row, colour) =
            (Rect { height: cell.height - GAP, ..cell }, theme.job(*position as u32));
        let y = row.centre().y;
        paint_mark(painter, *position, Point { x: 21.0, y });
        let name = painter.shortened(&variant.name, gutter - 40.0);
        painter.text(&name, Point { x: 31.0, y }, Align::Left, &theme.ink);
        if let Some((lanes, bars)) = lanes.zip(outcome.bars.as_ref()) {
            for (lane, bar) in bars.iter().enumerate() {
                let lane = row.cell(lane, 1, lanes).band(0.0, 0.88);
                let span = |during: &Range<f64>| Rect {
                    x: x(during.start),
                    width: (x(during.end) - x(during.start)).max(1.0),
                    ..lane
                };
                painter.fill(span(&bar.life).band(0.4, 0.6), &theme.waiting);
                for stint in &bar.stints {
                    painter.rounded(span(stint), 2.0, colour);
                    painter.label(&[&bar.name], span(stint), &theme.on_colour);
                }
            }
        } else {
            let shares = |steps: &Steps, top: f64| {
                let columns = area.width.ceil();
                let means = steps.means(window.from, window.width() / columns, columns as usize);
                means.into_iter().map(|mean| mean / top).collect::<Vec<_>>()
            };
            // The pale ground is the whole cluster, for as long as the run lasts.
            let ground = row.band(1.0 - outcome.capacity / capacity, 1.0);
            let ground = Rect { width: x(outcome.extent.until) - row.x, ..ground };
            painter.faded(0.1, || painter.fill(ground, colour));
            painter.faded(0.45, || painter.columns(row, &shares(&outcome.held, capacity), colour));
            if longest > 0.0 {
                let until = Rect { width: ground.width, ..row }.inset(-1.0);
                painter.clipped(until, || {
                    painter.curve(row, &shares(&outcome.queue, longest), &theme.ink)
                });
            }
        }
    }
}
