//! Links' loads over time: a chart each while they fit, and otherwise a heat map under a few charts.

mod heat;
mod link;

use trainyard::LinkReport;
use trainyard::unstable::Selection;
use yew::prelude::*;

use super::ViewProps;
use super::gestures::{TimeCanvas, paint};
use crate::canvas::axis::Frame;
use crate::canvas::{Point, Rect};
use crate::results::Run;
use crate::state::{Action, Focus, Look};
use crate::widgets::{legend, unseen_table};
use crate::words::{counted, percent, prefixed};

/// More links than this make a heat map.
const FEW: usize = 16;
const LISTED: usize = 100;

#[component]
pub fn Network(view: &ViewProps) -> Html {
    let ViewProps { scene, focus, dispatch } = view;
    let (run, links) = (&scene.run, &scene.run.report.links);
    let shown = use_state_eq(|| 0);
    let (painted, picked, focus, count, selector) =
        (scene.clone(), run.clone(), *focus, shown.setter(), dispatch.clone());
    let plot = paint(move |painter, frame| {
        let (charts, heat) = arrange(&painted.run, frame, focus);
        for (links, row) in &charts {
            link::paint(painter, &painted, frame, focus, &links[0], *row);
        }
        if let Some(area) = heat {
            heat::paint(painter, &painted, frame, area);
        }
        count.set(charts.len());
    });
    let onpick = move |(frame, point): (Frame, Point)| {
        let (mut rows, heat) = arrange(&picked, &frame, focus);
        rows.extend(heat.map(|area| heat::rows(&picked, area)).unwrap_or_default());
        if let Some((links, _)) =
            rows.iter().find(|(_, row)| (row.y..row.bottom()).contains(&point.y))
        {
            let node = links[busiest_first(links)[0]].node;
            selector.dispatch(Action::Look(Look::Select(Some(Selection::Uplink(node)))));
        }
    };
    let note = match links.len() {
        0 => "No job sent anything over the network.".to_owned(),
        _ if run.overview.series.cables.is_empty() => "Loads appear when the run ends.".to_owned(),
        all if all > FEW => {
            "Links that share a row show their highest load. Click one to chart it.".to_owned()
        }
        all if all > *shown => format!(
            "The busiest {} of {}. Select any other on the map.",
            *shown,
            counted(all, "link")
        ),
        _ => String::new(),
    };
    let mut keys = vec![if links.len() > FEW {
        ("shades", "idle to full")
    } else {
        ("communication", "load")
    }];
    if run.report.summary.peak_queue.is_some() {
        keys.extend([
            ("stroke queue-up", "queue going up"),
            ("stroke queue-down", "queue going down"),
        ]);
    } else if run.overview.series.cables.iter().any(|cable| !cable.busiest_link.is_empty()) {
        keys.push(("stroke contention", "busiest parallel link"));
    }
    let facts =
        busiest_first(links).into_iter().take(LISTED).map(|at| &links[at]).map(|link| {
            vec![link.name.clone(), percent(link.utilisation), prefixed(link.bytes, "B")]
        });
    html! {
        <>
            <TimeCanvas view={view.clone()} label="Link load over time" {plot} {onpick} />
            {legend(&keys, &note, Html::default())}
            {unseen_table(&[("Link", ""), ("Mean load", ""), ("Carried", "")], facts.collect())}
        </>
    }
}

fn busiest_first(links: &[LinkReport]) -> Vec<usize> {
    let mut order: Vec<usize> = (0..links.len()).collect();
    order.sort_by(|a, b| links[*b].utilisation.total_cmp(&links[*a].utilisation));
    order
}

/// The charts of the busiest links, with the selected one among them, and any room for a heat map.
fn arrange<'a>(run: &'a Run, frame: &Frame, focus: Focus) -> (Vec<heat::Row<'a>>, Option<Rect>) {
    let (all, plot) = (&run.report.links, frame.plot);
    let (mut order, is_many) = (busiest_first(all), all.len() > FEW);
    let count = if is_many { 1 } else { all.len().min((plot.height / 30.0) as usize).max(1) };
    let is_selected = |at: &usize| focus.selection == Some(Selection::Uplink(all[*at].node));
    if let Some(selected) = order.iter().position(is_selected) {
        order.swap(selected, selected.min(count - 1));
    }
    let height = if is_many { 44.0 } else { plot.height.min(72.0 * count as f64) };
    let mut charts = Vec::new();
    for (position, &at) in order.iter().take(count).enumerate() {
        charts.push((&all[at..=at], Rect { height, ..plot }.cell(position, 1, count)));
    }
    (charts, is_many.then_some(Rect { y: plot.y + height, height: plot.height - height, ..plot }))
}
