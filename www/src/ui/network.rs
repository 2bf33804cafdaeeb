//! Each link's load over time and, at packet fidelity, the queue at each of its two ports.

use trainyard::LinkReport;
use trainyard::unstable::{Selection, Series};
use yew::prelude::*;

use super::ViewProps;
use super::gestures::{TimeCanvas, paint};
use super::parts::{legend, table};
use crate::canvas::axis::Frame;
use crate::canvas::{Align, Painter, Point, Rect};
use crate::order::ascending;
use crate::state::{Action, Focus, Look, Run, Scene, cable};
use crate::words::{counted, grouped, percent, prefixed};

#[component]
pub fn Network(view: &ViewProps) -> Html {
    let ViewProps { scene, focus, dispatch } = view;
    let run = &scene.run;
    let shown = use_state_eq(|| 0);
    let (painted, picked, focus, count, selector) =
        (scene.clone(), run.clone(), *focus, shown.setter(), dispatch.clone());
    let plot = paint(move |painter, frame| {
        let rows = rows(&painted.run, frame, focus);
        rows.iter().for_each(|(link, row)| paint_link(painter, &painted, frame, focus, link, *row));
        count.set(rows.len());
    });
    let onpick = move |(frame, point): (Frame, Point)| {
        if let Some((link, _)) = rows(&picked, &frame, focus)
            .iter()
            .find(|(_, row)| (row.y..row.bottom()).contains(&point.y))
        {
            selector.dispatch(Action::Look(Look::Select(Some(Selection::Uplink(link.node)))));
        }
    };
    let links = &run.report.links;
    let note = match links.len() {
        0 => "No job sent anything over the network.".to_owned(),
        all if all > *shown => format!(
            "The busiest {} of {}. Select any other on the map.",
            *shown,
            counted(all, "link")
        ),
        _ => String::new(),
    };
    let keys = [
        ("communication", "load"),
        ("stroke queue-up", "queue going up"),
        ("stroke queue-down", "queue going down"),
    ];
    let keys = &keys[..if run.report.summary.peak_queue.is_some() { 3 } else { 1 }];
    let facts = links
        .iter()
        .take(100)
        .map(|link| vec![link.name.clone(), percent(link.utilisation), prefixed(link.bytes, "B")]);
    html! {
        <>
            <TimeCanvas view={view.clone()} label="Link load over time" {plot} {onpick} />
            {legend(keys, &note, Html::default())}
            <div class="for-readers">{table(&[("Link", ""), ("Mean load", ""), ("Carried", "")], facts.collect())}</div>
        </>
    }
}

/// The busiest links that fit, with the selected one among them.
fn rows<'a>(run: &'a Run, frame: &Frame, focus: Focus) -> Vec<(&'a LinkReport, Rect)> {
    let all = &run.report.links;
    let busiest_first = ascending(all.len(), &|link| -all[link].utilisation);
    let mut links: Vec<&LinkReport> = busiest_first.into_iter().map(|link| &all[link]).collect();
    let count = links.len().min((frame.plot.height / 30.0) as usize).max(1);
    if let Some(selected) =
        links.iter().position(|link| focus.selection == Some(Selection::Uplink(link.node)))
    {
        links.swap(selected, selected.min(count - 1));
    }
    let area = Rect { height: frame.plot.height.min(72.0 * count as f64), ..frame.plot };
    links
        .into_iter()
        .take(count)
        .enumerate()
        .map(|(position, link)| (link, area.cell(position, 1, count)))
        .collect()
}

fn paint_link(
    painter: &Painter,
    scene: &Scene,
    frame: &Frame,
    focus: Focus,
    link: &LinkReport,
    row: Rect,
) {
    let (theme, series) = (&painter.theme, scene.series(frame.window));
    if focus.selection == Some(Selection::Uplink(link.node)) {
        painter.faded(0.06, || {
            painter.fill(Rect { x: 0.0, width: painter.bounds.width, ..row }, &theme.ink)
        });
    }
    let chart = Rect { y: row.y + 4.0, height: row.height - 6.0, ..row };
    frame.name(painter, &link.name, chart.centre().y - 6.0, None, &theme.ink);
    frame.name(
        painter,
        &format!("mean {}", percent(link.utilisation)),
        chart.centre().y + 7.0,
        None,
        &theme.muted,
    );
    painter.fill(Rect { y: chart.bottom(), height: 1.0, ..chart }, &theme.line);
    let Some(cable) = cable(series, link.node) else { return };

    let points = |values: &[f64], top: f64| -> Vec<Point> {
        (0..)
            .zip(values)
            .map(|(column, value)| Point {
                x: chart.x + f64::from(column),
                y: chart.bottom() - chart.height * value / top,
            })
            .collect()
    };
    let mean = |bins: &[f32]| {
        bins.iter().map(|load| f64::from(*load)).sum::<f64>() / bins.len().max(1) as f64
    };
    let load = points(&by_pixel(frame, series, &cable.load, mean), 1.0);
    let has_queues = !cable.queue_up.is_empty();
    painter.faded(if has_queues { 0.4 } else { 0.9 }, || {
        painter.polygon(
            load.into_iter().chain([chart.at(1.0, 1.0), chart.at(0.0, 1.0)]),
            &theme.communication,
        );
    });

    let peak = |bins: &[u32]| f64::from(bins.iter().copied().max().unwrap_or(0));
    let [up, down] =
        [&cable.queue_up, &cable.queue_down].map(|queue| by_pixel(frame, series, queue, peak));
    let longest = up.iter().chain(&down).copied().fold(0.0, f64::max);
    if longest > 0.0 {
        painter.line(points(&down, longest), 1.25, &theme.contention);
        painter.line(points(&up, longest), 1.25, &theme.ink);
        let label = format!("peak {}", grouped(longest as u64));
        let plate = Rect::new(
            chart.right() - painter.text_width(&label) - 8.0,
            chart.y - 1.0,
            painter.text_width(&label) + 8.0,
            14.0,
        );
        painter.faded(0.85, || painter.rounded(plate, 3.0, &theme.panel));
        painter.text(&label, plate.centre(), Align::Centre, &theme.ink);
    }
}

/// One value for each column of pixels, merged from the bins under it.
fn by_pixel<T>(
    frame: &Frame,
    series: &Series,
    bins: &[T],
    merge: impl Fn(&[T]) -> f64,
) -> Vec<f64> {
    let bin = |column: u32| {
        ((frame.time(frame.plot.x + f64::from(column)) - series.from_s) / series.bin_s) as usize
    };
    let columns = (0..=frame.plot.width as u32).map(|column| {
        let (first, end) = (bin(column), bin(column + 1));
        merge(bins.get(first..end.max(first.saturating_add(1)).min(bins.len())).unwrap_or_default())
    });
    columns.collect()
}
