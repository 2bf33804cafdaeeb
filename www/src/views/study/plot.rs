//! A chart that does not follow the time cursor, and the marks of its series.

use trainyard::unstable::Unit;
use yew::prelude::*;

use crate::canvas::axis::{decimal_step, round_step};
use crate::canvas::{Align, MARKS, Painter, Point, Rect, job_colour, use_canvas};
use crate::same::Same;
use crate::words::instant;

pub type Paint = Same<Box<dyn Fn(&Painter)>>;

pub fn paint(paint: impl Fn(&Painter) + 'static) -> Paint {
    Same::new(Box::new(paint))
}

#[derive(PartialEq, Properties)]
pub struct PlotProps {
    pub label: AttrValue,
    pub paint: Paint,
    /// The least, in pixels.
    pub height: usize,
    /// Each is given the place and the canvas's size.
    #[prop_or_default]
    pub onpick: Callback<(Point, Rect)>,
    #[prop_or_default]
    pub onhover: Callback<Option<(Point, Rect)>>,
}

#[component]
pub fn Plot(PlotProps { label, paint, height, onpick, onhover }: &PlotProps) -> Html {
    let paint = paint.clone();
    let canvas = use_canvas(
        None,
        Box::new(move |painter| {
            // With its own ground, it can be read on paper in either colour scheme.
            painter.fill(painter.bounds, &painter.theme.panel);
            paint(painter);
        }),
    );
    html! {
        <div class="surface" style={format!("min-height: {height}px")}>
            <canvas ref={canvas} role="img" aria-label={label}
                onclick={onpick.reform(|event| Point::of(&event))}
                onmousemove={onhover.reform(|event| Some(Point::of(&event)))}
                onmouseleave={onhover.reform(|_| None)} />
        </div>
    }
}

/// The mark of the series at `position`, in its colour.
pub fn mark(position: usize) -> Html {
    let style = format!("color: var({})", job_colour(position as u32));
    html! { <span class="mark" {style}>{MARKS[position % MARKS.len()]}</span> }
}

pub fn paint_mark(painter: &Painter, position: usize, at: Point) {
    let colour = painter.theme.job(position as u32);
    painter.text(MARKS[position % MARKS.len()], at, Align::Centre, colour);
}

/// A round distance between an axis's ticks, of at least `least`.
pub fn step_of(unit: Unit, least: f64) -> f64 {
    let gibibyte = f64::from(1 << 30);
    match unit {
        Unit::Seconds => round_step(least),
        Unit::Count => decimal_step(least).max(1.0),
        Unit::Bytes => decimal_step(least / gibibyte).max(0.1) * gibibyte,
        Unit::Energy => decimal_step(least).max(1e-7),
        _ => decimal_step(least).max(1e-3),
    }
}

/// `value` on an axis that has this `step`, and ends at `most`.
pub fn tick_label(unit: Unit, value: f64, step: f64, most: f64) -> String {
    match unit {
        Unit::Seconds => instant(value, step, most),
        unit => unit.show(value).replace(".0%", "%").replace(".0 ", " "),
    }
}

/// A line across `area`, and its value at the left.
pub fn rule(painter: &Painter, area: Rect, y: f64, label: &str) {
    let y = y.round();
    painter.fill(Rect { y, height: 1.0, ..area }, &painter.theme.line);
    painter.text(label, Point { x: area.x - 6.0, y }, Align::Right, &painter.theme.muted);
}

/// Labels under `area`, from left to right, leaving out those that would collide.
pub fn ticks(painter: &Painter, area: Rect, has_lines: bool, ticks: Vec<(f64, String)>) {
    let mut free = f64::MIN;
    for (x, label) in ticks {
        let half = painter.text_width(&label) / 2.0;
        let middle = x.min(painter.bounds.width - half - 2.0);
        if middle - half >= free {
            free = middle + half + 8.0;
            if has_lines {
                painter.fill(Rect { x: x.round(), width: 1.0, ..area }, &painter.theme.line);
            }
            let at = Point { x: middle, y: area.bottom() + 12.0 };
            painter.text(&label, at, Align::Centre, &painter.theme.muted);
        }
    }
}
