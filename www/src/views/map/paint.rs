//! Paints the cluster at the cursor: GPUs by job, and cables by load.

use trainyard::unstable::Selection;

use super::geometry::Geometry;
use super::holdings::holdings;
use super::zones;
use crate::canvas::{JOB_COLOURS, Painter, Point, Rect};
use crate::results::Run;
use crate::state::{Focus, Scene};

/// A load that rounds to nothing.
const IDLE: f64 = 0.005;
/// From this load, a link that several jobs use takes the colour of contention.
const FULL: f64 = 0.95;

/// What a cable carries at the cursor.
struct Load<'a> {
    share: f64,
    colour: &'a str,
    /// Whether one of its parallel links is full, though the cable is not.
    has_full_link: bool,
}

/// By the node under the cable.
type Traffic<'a> = &'a dyn Fn(u32) -> Load<'a>;

/// All but what jobs hold.
pub fn cluster(painter: &Painter, scene: &Scene, focus: Focus) {
    let (run, theme) = (&scene.run, &painter.theme);
    let mut users = vec![0u32; run.layout.nodes.len()];
    let running = run.running_at(focus.cursor);
    let senders = running.iter().filter(|job| run.job(**job).sync.is_some());
    let routes = senders.map(|job| run.route(*job, focus.cursor));
    let is_sending = |route: &Vec<u32>| {
        route.first().is_some_and(|host| scene.load(*host, focus.cursor) >= IDLE)
    };
    for node in routes.filter(is_sending).flatten() {
        users[node as usize] += 1;
    }
    let traffic = |node: u32| {
        let load = scene.load(node, focus.cursor);
        let is_contended = load >= FULL && users[node as usize] > 1;
        Load {
            share: load,
            colour: if is_contended { &theme.contention } else { &theme.communication },
            has_full_link: load < FULL && scene.busiest_link(node, focus.cursor) >= Some(FULL),
        }
    };
    let geometry = Geometry::new(run, painter.bounds);
    cables(painter, run, focus, selected_if_running(run, focus), &geometry, &traffic);
    nodes(painter, run, focus, &geometry, &traffic);
    zones::paint(painter, run, &geometry);
}

fn selected_if_running(run: &Run, focus: Focus) -> Option<u32> {
    focus.job().filter(|job| run.hosts_at(*job, focus.cursor).is_some())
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
        let (Load { share: load, colour, has_full_link }, points) =
            (traffic(node), || curve.iter().copied());
        if focus.selection == Some(Selection::Uplink(node)) {
            painter.faded(0.16, || painter.line(points(), 12.0, &theme.ink));
        } else if let Some(job) = selected
            && route.contains(&node)
        {
            painter.faded(0.2, || painter.line(points(), 11.0, theme.job(job)));
        }
        if load < IDLE {
            painter.line(points(), 1.25, &theme.waiting);
            continue;
        }
        painter.line(points(), 1.25 + 3.25 * load, colour);
        if has_full_link {
            let beside = points().map(|point| Point { y: point.y - 4.0, ..point });
            painter.line(beside, 1.5, &theme.contention);
        }
        // A host's label sits low, clear of its neighbours'; a switch's has its long run sideways.
        let (along, room) = if run.node(node).height == 0 { (5, 34.0) } else { (2, 10.0) };
        let is_wide = geometry.nodes[node as usize].width >= 36.0;
        if geometry.is_one_row && is_wide && curve[0].y - curve[curve.len() - 1].y > room {
            labels.push((curve[curve.len() / along], format!("{:.0}%", 100.0 * load), colour));
        }
    }
    for (at, text, colour) in labels {
        painter.pill(&text, at, colour);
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
            if let (Some(rails), 1) = (run.rails(), about.height) {
                // Each rail's switch is a notch in the rack's lower edge.
                let edge = Rect::new(rect.x + 5.0, rect.bottom() - 3.0, rect.width - 10.0, 3.0);
                for rail in 0..rails.min(32) as usize {
                    let notch = edge.cell(rail, rails.min(32) as usize, 1);
                    painter.fill(Rect { width: notch.width * 0.7, ..notch }, &theme.muted);
                }
            }
        } else if geometry.is_one_row {
            painter.rounded(rect, 6.0, &theme.well);
            painter.outline(rect, 6.0, 1.0, &theme.line);
            painter.label(
                &names[usize::from(rect.width < 56.0)..],
                Rect { y: rect.bottom() - 18.0, height: 16.0, ..rect },
                &theme.muted,
            );
        } else {
            let (bar, Load { share: load, colour, .. }) = (geometry.load_bar(node), traffic(node));
            if load >= IDLE {
                painter.fill(Rect { width: bar.width * load, ..bar }, colour);
            }
        }
        if about.height == 0 {
            idle_host(painter, run, geometry, node);
        }
        let is_in_grid = about.height == 0 && !geometry.is_one_row;
        if focus.selection == Some(Selection::Node(node))
            || is_in_grid && focus.selection == Some(Selection::Uplink(node))
        {
            painter.outline(rect, if is_in_grid { 1.0 } else { 6.0 }, 2.0, &theme.ink);
        }
    }
}

fn idle_host(painter: &Painter, run: &Run, geometry: &Geometry, host: u32) {
    let (theme, about) = (&painter.theme, run.node(host));
    let count = about.gpus;
    let gpu = geometry.gpus(host, count);
    if count == 0 || gpu(0).width < 2.0 {
        return block(painter, geometry.inside(host), &theme.idle);
    }
    for index in 0..count {
        let rect = gpu(index);
        if about.usable_gpus.as_ref().is_none_or(|usable| usable.contains(&index)) {
            block(painter, rect, &theme.idle);
        } else {
            painter.outline(rect.inset(0.5), rect.width.min(12.0) / 4.0, 1.0, &theme.waiting);
            painter.line([rect.at(0.1, 0.9), rect.at(0.9, 0.1)], 1.0, &theme.waiting);
        }
    }
}

fn block(painter: &Painter, rect: Rect, colour: &str) {
    if rect.width.min(rect.height) > 10.0 {
        painter.rounded(rect, 3.0, colour)
    } else {
        painter.fill(rect, colour)
    }
}

pub fn jobs(painter: &Painter, run: &Run, focus: Focus, running: &[u32]) {
    let holdings = holdings(run, &Geometry::new(run, painter.bounds), running, focus.cursor);
    let selected = selected_if_running(run, focus);
    let paint = |&(job, rect): &(u32, Rect)| block(painter, rect, painter.theme.job(job));
    painter.faded(if selected.is_some() { 0.45 } else { 1.0 }, || {
        // Colour by colour, since changing it is what takes time.
        for colour in 0..JOB_COLOURS {
            for holding in holdings.iter().filter(|(job, _)| job % JOB_COLOURS == colour) {
                paint(holding);
            }
        }
    });
    for holding in holdings.iter().filter(|(job, _)| Some(*job) == selected) {
        paint(holding);
    }
    for (job, rect) in holdings.iter().filter(|(_, rect)| rect.height >= 11.0 && rect.width >= 11.0)
    {
        let name = &run.job(*job).name;
        // Names tend to differ at their end.
        let last_part = name.rsplit(['-', '_', ' ']).next().unwrap_or(name);
        let digits =
            &last_part[last_part.trim_end_matches(|last: char| last.is_ascii_digit()).len()..];
        let initial: String = last_part.chars().take(1).chain(digits.chars()).collect();
        let initial = if digits == last_part { digits } else { &initial };
        let start = |letters| last_part.chars().take(letters).collect::<String>();
        let [three, two] =
            if digits.is_empty() { [3, 2].map(start) } else { [last_part; 2].map(Into::into) };
        painter.label(&[name, last_part, &three, &two, initial], *rect, &painter.theme.on_colour);
    }
}

/// What is at `point`: what a job holds, a host or a switch, or else a cable that passes near.
/// A busy host is mostly covered by its jobs, so a click on the selected job picks the host under it.
pub fn pick(scene: &Scene, focus: Focus, bounds: Rect, point: Point) -> Option<Selection> {
    let (run, geometry) = (&scene.run, Geometry::new(&scene.run, bounds));
    let holdings = holdings(run, &geometry, &run.running_at(focus.cursor), focus.cursor);
    let job = holdings.iter().find(|(_, rect)| rect.contains(point)).map(|(job, _)| *job);
    if let Some(job) = job.filter(|job| Some(*job) != focus.job()) {
        return Some(Selection::Job(job));
    }
    if let Some(node) = geometry.nodes.iter().position(|rect| rect.contains(point)) {
        return Some(Selection::Node(node as u32));
    }
    let distances = (0..geometry.nodes.len() as u32).filter_map(|node| {
        let curve = geometry.cable(node, run.parent(node)?)?;
        Some((node, curve.iter().map(|along| along.distance(point)).fold(f64::MAX, f64::min)))
    });
    let nearest =
        distances.filter(|(_, distance)| *distance < 12.0).min_by(|a, b| a.1.total_cmp(&b.1));
    nearest.map(|(node, _)| Selection::Uplink(node))
}
