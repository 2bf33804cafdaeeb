//! Paints the cluster at the cursor: GPUs by job, and cables by load.

use std::collections::BTreeMap;

use trainyard::unstable::Selection;

use super::geometry::Geometry;
use crate::canvas::{Painter, Point, Rect};
use crate::state::{Focus, Run, Scene};

/// A load that rounds to nothing.
const IDLE: f64 = 0.005;
/// From this load, a link that several jobs use takes the colour of contention.
const FULL: f64 = 0.95;

/// A link's load and colour, by the node under it.
type Traffic<'a> = &'a dyn Fn(u32) -> (f64, &'a str);

pub fn cluster(painter: &Painter, scene: &Scene, focus: Focus) {
    let (run, theme) = (&scene.run, &painter.theme);
    let mut users = vec![0u32; run.layout.nodes.len()];
    let routes = run.running_at(focus.cursor).map(|job| run.route(job, focus.cursor));
    let is_sending = |route: &Vec<u32>| {
        route.first().is_some_and(|host| scene.load(*host, focus.cursor) >= IDLE)
    };
    routes.filter(is_sending).flatten().for_each(|node| users[node as usize] += 1);
    let traffic = |node: u32| {
        let load = scene.load(node, focus.cursor);
        let is_contended = load >= FULL && users[node as usize] > 1;
        (load, if is_contended { &*theme.contention } else { &*theme.communication })
    };
    let geometry = Geometry::new(run, painter.bounds);
    let selected = focus.job().filter(|job| run.hosts_at(*job, focus.cursor).is_some());
    cables(painter, run, focus, selected, &geometry, &traffic);
    nodes(painter, run, focus, &geometry, &traffic);
    jobs(painter, run, focus, selected, &geometry);
}

fn cables(
    painter: &Painter,
    run: &Run,
    focus: Focus,
    selected: Option<u32>,
    geometry: &Geometry,
    traffic: Traffic<'_>,
) {
    let (theme, route) =
        (&painter.theme, selected.map(|job| run.route(job, focus.cursor)).unwrap_or_default());
    let mut labels = Vec::new();
    for node in 0..geometry.nodes.len() as u32 - 1 {
        let Some(curve) = run.parent(node).and_then(|parent| geometry.cable(node, parent)) else {
            continue;
        };
        let ((load, colour), points) = (traffic(node), || curve.iter().copied());
        if focus.selection == Some(Selection::Uplink(node)) {
            painter.faded(0.16, || painter.line(points(), 12.0, &theme.ink));
        } else if let Some(job) = selected.filter(|_| route.contains(&node)) {
            painter.faded(0.2, || painter.line(points(), 11.0, theme.job(job)));
        }
        if load < IDLE {
            painter.line(points(), 1.25, &theme.waiting);
            continue;
        }
        painter.line(points(), 1.25 + 3.25 * load, colour);
        // A host's label sits low, clear of its neighbours'; a switch's has its long run sideways.
        let (along, room) = if run.node(node).height == 0 { (5, 34.0) } else { (2, 10.0) };
        if geometry.is_one_row && curve[0].y - curve[curve.len() - 1].y > room {
            labels.push((curve[curve.len() / along], format!("{:.0}%", 100.0 * load), colour));
        }
    }
    for (at, text, colour) in labels {
        let pill = Rect::around(at, painter.text_width(&text) + 8.0, 15.0);
        painter.rounded(pill, 7.5, &theme.panel);
        painter.outline(pill, 7.5, 1.0, colour);
        painter.label(&[&text], pill, &theme.ink);
    }
}

fn nodes(painter: &Painter, run: &Run, focus: Focus, geometry: &Geometry, traffic: Traffic<'_>) {
    let theme = &painter.theme;
    for ((node, about), &rect) in (0..).zip(&run.layout.nodes).zip(&geometry.nodes) {
        let names = [about.name.as_str(), about.name.rsplit(' ').next().unwrap_or_default()];
        if about.height > 0 {
            painter.rounded(rect, 6.0, &theme.panel);
            painter.outline(rect, 6.0, 1.0, &theme.muted);
            painter.label(&names, rect, &theme.ink);
        } else if geometry.is_one_row {
            painter.rounded(rect, 6.0, &theme.well);
            painter.outline(rect, 6.0, 1.0, &theme.line);
            painter.label(
                &names[usize::from(rect.width < 56.0)..],
                Rect { y: rect.bottom() - 18.0, height: 16.0, ..rect },
                &theme.muted,
            );
        } else {
            let (bar, (load, colour)) = (geometry.load_bar(node), traffic(node));
            painter.fill(Rect { width: bar.width * load, ..bar }, colour);
        }
        let gpu = geometry.gpus(node, about.gpus);
        if gpu(0).width >= 2.0 {
            (0..about.gpus).for_each(|index| paint_gpu(painter, gpu(index), &theme.idle));
        } else if about.gpus > 0 {
            painter.fill(rect.band(0.2, 1.0), &theme.idle);
        }
        let is_in_grid = about.height == 0 && !geometry.is_one_row;
        if focus.selection == Some(Selection::Node(node))
            || is_in_grid && focus.selection == Some(Selection::Uplink(node))
        {
            painter.outline(rect, if is_in_grid { 1.0 } else { 6.0 }, 2.0, &theme.ink);
        }
    }
}

fn paint_gpu(painter: &Painter, rect: Rect, colour: &str) {
    if rect.width > 8.0 { painter.rounded(rect, 3.0, colour) } else { painter.fill(rect, colour) }
}

fn jobs(painter: &Painter, run: &Run, focus: Focus, selected: Option<u32>, geometry: &Geometry) {
    let theme = &painter.theme;
    // Jobs without GPUs, by host.
    let mut tallies = BTreeMap::new();
    for job in run.running_at(focus.cursor) {
        let name = &run.job(job).name;
        // Names tend to differ at their end.
        let last_part = name.rsplit(['-', '_', ' ']).next().unwrap_or(name);
        let digits =
            &last_part[last_part.trim_end_matches(|last: char| last.is_ascii_digit()).len()..];
        let initial: String = last_part.chars().take(1).chain(digits.chars()).collect();
        let names = [name, last_part, &initial];
        painter.faded(
            if selected.is_none_or(|selected| selected == job) { 1.0 } else { 0.45 },
            || {
                for share in run.hosts_at(job, focus.cursor).unwrap_or_default() {
                    if share.gpus.is_empty() {
                        let tally = tallies.entry(share.host).or_insert(0);
                        painter.fill(geometry.tally(share.host, *tally), theme.job(job));
                        *tally += 1;
                    }
                    let gpu = geometry.gpus(share.host, run.node(share.host).gpus);
                    for rect in share.gpus.iter().map(|index| gpu(*index)) {
                        paint_gpu(painter, rect, theme.job(job));
                        painter.label(&names, rect, &theme.on_colour);
                    }
                }
            },
        );
    }
}

/// What is at `point`: a job's GPU, a host or a switch, or else a cable that passes near.
pub fn pick(scene: &Scene, cursor: f64, bounds: Rect, point: Point) -> Option<Selection> {
    let (run, geometry) = (&scene.run, Geometry::new(&scene.run, bounds));
    if let Some(node) =
        geometry.nodes.iter().position(|rect| rect.contains(point)).map(|node| node as u32)
    {
        let gpu = geometry.gpus(node, run.node(node).gpus);
        let is_under = |job: &u32| {
            let mut here = run
                .hosts_at(*job, cursor)
                .unwrap_or_default()
                .iter()
                .filter(|share| share.host == node)
                .flat_map(|share| &share.gpus);
            here.any(|index| gpu(*index).contains(point))
        };
        return Some(
            run.running_at(cursor).find(is_under).map_or(Selection::Node(node), Selection::Job),
        );
    }
    let distances = (0..geometry.nodes.len() as u32).filter_map(|node| {
        let curve = geometry.cable(node, run.parent(node)?)?;
        Some((node, curve.iter().map(|along| along.distance(point)).fold(f64::MAX, f64::min)))
    });
    let nearest =
        distances.filter(|(_, distance)| *distance < 12.0).min_by(|a, b| a.1.total_cmp(&b.1));
    nearest.map(|(node, _)| Selection::Uplink(node))
}
