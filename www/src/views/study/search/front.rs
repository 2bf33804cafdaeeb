//! Every candidate by what it pays and what it gains, with a line through those that none beats.

use trainyard::unstable::{Figure, Standing};
use yew::prelude::*;

use super::Results;
use crate::canvas::{Align, Painter, Point, Rect};
use crate::results::Window;
use crate::same::Same;
use crate::views::study::plot::{Plot, paint, rule, step_of, tick_label, ticks};
use crate::words::capitalised;

/// How near a pointer must be to a point.
const REACH: f64 = 16.0;

struct Scale {
    figure: Figure,
    range: Window,
    step: f64,
}

impl Scale {
    /// It covers the candidates and any limit on the figure, in about `parts` steps.
    fn new(results: &Results, figure: Figure, parts: f64) -> Option<Self> {
        let values =
            results.charted.iter().filter_map(|at| results.findings.outcomes[*at].get(figure));
        let (least, most) = (values.clone().reduce(f64::min)?, values.reduce(f64::max)?);
        let near = limits(results, figure).filter(|limit| *limit <= 2.0 * most);
        let (least, most) = near.fold((least, most), |(a, b), it| (a.min(it), b.max(it)));
        let step =
            step_of(figure.unit(), (most - least).max(1e-3 * most).max(1e-9) / parts.max(2.0));
        let from = (least / step).floor() * step;
        let range = Window { from, until: ((most / step).ceil() * step).max(from + step) };
        Some(Self { figure, range, step })
    }

    fn ticks(&self) -> impl Iterator<Item = (f64, String)> {
        (0..=(self.range.width() / self.step).round() as u32).map(|tick| {
            let value = self.range.from + f64::from(tick) * self.step;
            (
                self.range.share(value),
                tick_label(self.figure.unit(), value, self.step, self.range.until),
            )
        })
    }
}

fn limits(results: &Results, figure: Figure) -> impl Iterator<Item = f64> {
    results.search.requirements.iter().filter(move |it| it.figure == figure).map(|it| it.limit)
}

struct Layout<'a> {
    results: &'a Results,
    area: Rect,
    across: Scale,
    up: Scale,
}

impl<'a> Layout<'a> {
    fn new(results: &'a Results, bounds: Rect) -> Option<Self> {
        let area = Rect::new(76.0, 32.0, (bounds.width - 104.0).max(1.0), bounds.height - 78.0);
        let [paid, gained] = results.findings.trade_off?;
        let across = Scale::new(results, paid.figure, area.width / 110.0)?;
        Some(Self {
            results,
            area,
            across,
            up: Scale::new(results, gained.figure, area.height / 44.0)?,
        })
    }

    fn place(&self, candidate: usize) -> Option<Point> {
        if !self.results.charted.contains(&candidate) {
            return None;
        }
        let outcome = self.results.findings.outcomes.get(candidate)?;
        let [x, y] =
            [&self.across, &self.up].map(|it| Some(it.range.share(outcome.get(it.figure)?)));
        Some(self.area.at(x?, 1.0 - y?))
    }

    /// The candidate at a point, or the best of several there.
    fn pick(&self, at: Point) -> Option<usize> {
        let order = self.results.findings.order.iter();
        let distances = order.filter_map(|it| Some((*it, self.place(*it)?.distance(at))));
        distances.filter(|(_, far)| *far < REACH).min_by(|a, b| a.1.total_cmp(&b.1)).map(|it| it.0)
    }

    fn paint_axes(&self, painter: &Painter) {
        let (area, theme, currency) = (self.area, &painter.theme, &self.results.findings.currency);
        for (share, label) in self.up.ticks() {
            rule(painter, area, area.at(0.0, 1.0 - share).y, &label);
        }
        ticks(
            painter,
            area,
            true,
            self.across.ticks().map(|(at, label)| (area.at(at, 0.0).x, label)).collect(),
        );
        let name = |figure: Figure| match figure {
            Figure::Cost => format!("Cost, {currency}"),
            figure => figure.label().to_owned(),
        };
        let below = Point { x: area.centre().x, y: area.bottom() + 32.0 };
        painter.text(&name(self.across.figure), below, Align::Centre, &theme.ink);
        painter.text(&name(self.up.figure), Point { x: 16.0, y: 12.0 }, Align::Left, &theme.ink);
        let within = |scale: &Scale| {
            let shares = limits(self.results, scale.figure).map(|it| scale.range.share(it));
            shares.filter(|share| (0.0..=1.0).contains(share)).collect::<Vec<_>>()
        };
        let level = within(&self.up).into_iter().map(|it| [0.0, 1.0].map(|x| area.at(x, 1.0 - it)));
        let upright = within(&self.across).into_iter().map(|it| [1.0, 0.0].map(|y| area.at(it, y)));
        for ends in level.chain(upright) {
            painter.line(ends, 1.0, &theme.ink);
            painter.text(
                "limit",
                Point { x: ends[1].x - 4.0, y: ends[1].y - 8.0 },
                Align::Right,
                &theme.ink,
            );
        }
    }

    fn paint(&self, painter: &Painter, hovered: Option<usize>) {
        let (findings, theme) = (&self.results.findings, &painter.theme);
        let dot = |at: Point, size: f64, colour: &str| {
            painter.rounded(Rect::around(at, size, size), size / 2.0, colour)
        };
        self.paint_axes(painter);
        painter.line(findings.front.iter().filter_map(|it| self.place(*it)), 1.5, theme.job(0));
        for &candidate in findings.order.iter().rev() {
            let Some(at) = self.place(candidate) else { continue };
            let meets = findings.outcomes[candidate].standing == Standing::Meets;
            painter.faded(if findings.front.contains(&candidate) { 1.0 } else { 0.55 }, || {
                dot(at, 9.0, if meets { theme.job(0) } else { &theme.muted });
            });
        }
        let chosen = findings.best.or(findings.nearest);
        let present = (chosen != Some(0)).then_some(0);
        for (candidate, name) in [(present, "now"), (chosen, "")] {
            let Some((candidate, at)) = candidate.and_then(|it| Some((it, self.place(it)?))) else {
                continue;
            };
            let name = if name.is_empty() { findings.verdict(candidate) } else { name };
            painter.outline(Rect::around(at, 15.0, 15.0), 7.5, 1.5, &theme.ink);
            painter.pill(name, Point { y: at.y - 20.0, ..at }, &theme.ink);
        }
        if let Some(at) = hovered.and_then(|it| self.place(it)) {
            painter.outline(Rect::around(at, 19.0, 19.0), 9.5, 1.5, theme.job(0));
        }
    }
}

#[derive(PartialEq, Properties)]
pub(super) struct FrontProps {
    pub results: Same<Results>,
    pub onopen: Callback<usize>,
}

#[component]
pub(super) fn Front(FrontProps { results, onopen }: &FrontProps) -> Html {
    let hovered = use_state_eq(|| None::<usize>);
    let candidate = hovered.filter(|at| *at < results.candidates.len());
    let [painted, pointed, picked] = [(); 3].map(|()| results.clone());
    let paint = paint(move |painter| {
        if let Some(layout) = Layout::new(&painted, painter.bounds) {
            layout.paint(painter, candidate);
        }
    });
    let pick = |results: &Results, (at, bounds)| Layout::new(results, bounds)?.pick(at);
    let (hover, onopen) = (hovered.setter(), onopen.clone());
    let onhover = move |place: Option<_>| hover.set(place.and_then(|place| pick(&pointed, place)));
    let onpick = move |place| {
        if let Some(at) = pick(&picked, place) {
            onopen.emit(at);
        }
    };
    let reading = candidate.map_or("Click a point to open its run.".to_owned(), |at| {
        capitalised(&results.candidates[at].words)
    });
    html! {
        <div class={classes!("drawing", candidate.is_some().then_some("pointed"))}>
            <Plot label="Each candidate, by what it pays and what it gains. A table follows." {paint} height=300 {onpick} {onhover} />
            <div class="series">
                if !results.search.requirements.is_empty() {
                    <span>{"Coloured points meet the requirements"}</span>
                }
                <span>{"The line joins those that no other beats on both. Far worse ones are left out"}</span>
                <p>{reading}</p>
            </div>
        </div>
    }
}
