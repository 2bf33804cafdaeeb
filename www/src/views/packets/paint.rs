//! Paints one job's aggregation tree with its packets in flight and its slots filling.

use trainyard::unstable::PacketTrip;

use crate::canvas::{Align, Painter, Point, Rect};
use crate::results::Run;

const SLOTS_SHOWN: u32 = 16;

/// The tree lies on its side, hosts on the left, since the panel is wide and low.
pub fn aggregation(painter: &Painter, run: &Run, job: u32, packets: &[PacketTrip], now: f64) {
    let tree = run.tree(job, now);
    let slots = packets.iter().map(|packet| packet.slot + 1).max().unwrap_or(1);
    let boxes = place(run, &tree, painter.bounds);
    let theme = &painter.theme;
    let box_of = |node: u32| Some(boxes[tree.iter().position(|other| *other == node)?]);
    // A cable meets its switch on the side that it comes from, so that neighbours stay apart.
    let ends = |node: u32| {
        let (from, switch) = (box_of(node)?.at(1.0, 0.5), box_of(run.parent(node)?)?);
        Some((from, switch.at(0.0, 0.5 + 0.42 * f64::tanh((from.y - switch.centre().y) / 30.0))))
    };
    for (from, to) in tree.iter().filter_map(|node| ends(*node)) {
        painter.line([from, to], 1.25, &theme.waiting);
    }
    for packet in packets.iter().filter(|packet| packet.sent_s <= now) {
        if let Some((lower, upper)) = ends(packet.node) {
            paint_packet(painter, job, packet, lower, upper, now);
        }
    }
    for (&node, &rect) in tree.iter().zip(&boxes) {
        painter.rounded(rect, 6.0, &theme.well);
        painter.outline(rect, 6.0, 1.0, &theme.waiting);
        let children: Vec<u32> =
            tree.iter().copied().filter(|child| run.parent(*child) == Some(node)).collect();
        if children.is_empty() || rect.height < 40.0 {
            painter.label(&[&run.node(node).name], rect, &theme.ink);
        } else {
            let caption = Point { x: rect.x + 8.0, y: rect.y + 12.0 };
            painter.text(&run.node(node).name, caption, Align::Left, &theme.ink);
            if slots > SLOTS_SHOWN && rect.width > 150.0 {
                let shown = format!("first {SLOTS_SHOWN} slots");
                painter.text(
                    &shown,
                    Point { x: rect.right() - 8.0, ..caption },
                    Align::Right,
                    &theme.muted,
                );
            }
            let area = Rect { y: rect.y + 17.0, height: rect.height - 17.0, ..rect }.inset(6.0);
            paint_slots(painter, job, area, slots.min(SLOTS_SHOWN), &children, packets, now);
        }
    }
}

/// A box for each node of `tree`.
fn place(run: &Run, tree: &[u32], bounds: Rect) -> Vec<Rect> {
    let area = bounds.inset(14.0);
    let levels = tree.last().map_or(1, |root| run.node(*root).height).max(1);
    let hosts = tree.iter().filter(|node| run.node(**node).height == 0).count();
    let (host_width, switch_width) = (56.0, (area.width * 0.42 / f64::from(levels)).min(220.0));
    let pitch = area.height / hosts as f64;
    let mut boxes: Vec<Rect> = Vec::new();
    for (position, &node) in tree.iter().enumerate() {
        let height = run.node(node).height;
        let rect = if height == 0 {
            Rect::around(
                Point { x: area.x + host_width / 2.0, y: area.y + pitch * (position as f64 + 0.5) },
                host_width,
                (pitch - 4.0).clamp(1.0, 28.0),
            )
        } else {
            let children = tree
                .iter()
                .zip(&boxes)
                .filter(|(child, _)| run.parent(**child) == Some(node))
                .map(|(_, rect)| rect.centre().y);
            let (top, bottom) =
                children.fold((f64::MAX, f64::MIN), |(top, bottom), y| (top.min(y), bottom.max(y)));
            let right = area.x
                + host_width
                + (area.width - host_width) * f64::from(height) / f64::from(levels);
            Rect::around(
                Point { x: right - switch_width / 2.0, y: (top + bottom) / 2.0 },
                switch_width,
                (bottom - top + pitch - 6.0).clamp(1.0, 80.0),
            )
        };
        boxes.push(rect);
    }
    boxes
}

fn paint_packet(
    painter: &Painter,
    job: u32,
    packet: &PacketTrip,
    lower: Point,
    upper: Point,
    now: f64,
) {
    let theme = &painter.theme;
    let along = (now - packet.sent_s) / (packet.arrived_s - packet.sent_s);
    let (from, to, side) =
        if packet.is_upward { (lower, upper, -9.0) } else { (upper, lower, 9.0) };
    let at = |along: f64| Point { y: from.towards(to, along).y + side, ..from.towards(to, along) };
    // A lost packet gets halfway, and its cross lingers for a few hops' time.
    if packet.is_lost && (0.5..4.0).contains(&along) {
        let cross = Rect::around(at(0.5), 10.0, 10.0);
        painter.faded(1.0 - (along - 0.5) / 3.5, || {
            painter.line([cross.at(0.0, 0.0), cross.at(1.0, 1.0)], 2.5, &theme.contention);
            painter.line([cross.at(0.0, 1.0), cross.at(1.0, 0.0)], 2.5, &theme.contention);
        });
    } else if along < 1.0 {
        let slot = packet.slot.to_string();
        let rect = Rect::around(at(along), painter.text_width(&slot) + 10.0, 15.0);
        let (colour, text) = if packet.is_upward {
            (theme.job(job), &theme.on_colour)
        } else {
            (theme.communication.as_str(), &theme.on_communication)
        };
        painter.rounded(rect, if packet.is_upward { 3.0 } else { 7.5 }, colour);
        if packet.is_copy {
            painter.outline(rect.inset(-2.0), 5.0, 2.0, &theme.contention);
        }
        painter.label(&[&slot], rect, text);
    }
}

/// A slot fills with each child's contribution, and shows its result until its next round begins.
fn paint_slots(
    painter: &Painter,
    job: u32,
    area: Rect,
    slots: u32,
    children: &[u32],
    packets: &[PacketTrip],
    now: f64,
) {
    let theme = &painter.theme;
    // The latest round of each slot, its contributions, and whether its result has left.
    let mut states = vec![(0, 0, false); slots as usize];
    for packet in
        packets.iter().filter(|packet| packet.slot < slots && children.contains(&packet.node))
    {
        let state = &mut states[packet.slot as usize];
        match packet.filled {
            Some(filled) if packet.arrived_s <= now && packet.round >= state.0 => {
                *state = (packet.round, filled, state.2 && packet.round == state.0);
            }
            None if !packet.is_upward && packet.sent_s <= now && packet.round == state.0 => {
                state.2 = true
            }
            _ => {}
        }
    }
    for (slot, (_, filled, has_result)) in states.into_iter().enumerate() {
        let cell = area.cell(slot, slots as usize, 1).inset(1.0);
        painter.rounded(cell, 2.0, &theme.idle);
        let share = f64::from(filled) / children.len() as f64;
        let (colour, opacity) =
            if has_result { (theme.communication.as_str(), 0.6) } else { (theme.job(job), 1.0) };
        painter.faded(opacity, || painter.rounded(cell.band(1.0 - share, 1.0), 2.0, colour));
    }
}
