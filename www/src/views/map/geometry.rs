//! Where the map puts each switch, host, GPU and cable.
//!
//! Each rack has a grid of hosts, and each switch sits above the middle of its children. A small
//! cluster needs one row, and only then is there room to draw a cable to every host.

use crate::canvas::{Point, Rect};
use crate::results::Run;

const MARGIN: f64 = 16.0;
const SWITCH_HEIGHT: f64 = 22.0;

pub struct Geometry {
    /// By node.
    pub nodes: Vec<Rect>,
    pub host_count: usize,
    pub is_one_row: bool,
}

impl Geometry {
    pub fn new(run: &Run, bounds: Rect) -> Self {
        let nodes = &run.layout.nodes;
        let host_count = run.host_count();
        let parent = |node: usize| run.parent(node as u32).map_or(node, |parent| parent as usize);
        let racks: Vec<usize> = nodes[..host_count]
            .chunk_by(|a, b| {
                a.uplink.as_ref().map(|up| up.parent) == b.uplink.as_ref().map(|up| up.parent)
            })
            .map(<[_]>::len)
            .collect();
        let levels = nodes.last().map_or(1.0, |top| f64::from(top.height));
        let foot =
            MARGIN + if run.kinds_of_host.names.is_empty() { 0.0 } else { super::zones::HEIGHT };
        let area = Rect { y: 4.0, height: bounds.height - 4.0 - foot, ..bounds.inset(MARGIN) };

        let is_one_row = area.width / host_count as f64 >= 36.0;
        let hosts_height = if is_one_row {
            (area.height * 0.32).min(84.0)
        } else {
            area.height - (34.0 * levels).min(area.height / 2.0)
        };
        let hosts_area = Rect { y: area.bottom() - hosts_height, height: hosts_height, ..area };
        let mut rects = place_hosts(&racks, hosts_area, is_one_row);

        // The leftmost and rightmost reach of what is under each switch.
        let mut reach: Vec<(f64, f64)> = rects.iter().map(|host| (host.x, host.right())).collect();
        reach.resize(nodes.len(), (f64::MAX, f64::MIN));
        let lowest = hosts_area.y
            - if is_one_row {
                (hosts_area.y - area.y) / levels * 0.9
            } else {
                SWITCH_HEIGHT / 2.0 + 4.0
            };
        let rise = if levels > 1.0 {
            (lowest - area.y - SWITCH_HEIGHT / 2.0) / (levels - 1.0)
        } else {
            0.0
        };
        for (node, about) in nodes.iter().enumerate() {
            let (left, right) = reach[node];
            let above = &mut reach[parent(node)];
            *above = (above.0.min(left), above.1.max(right));
            if about.height > 0 {
                let centre = Point {
                    x: (left + right) / 2.0,
                    y: lowest - rise * f64::from(about.height - 1),
                };
                let width = if about.height == 1 && !is_one_row {
                    right - left
                } else {
                    (right - left).min(72.0)
                };
                rects.push(Rect::around(
                    centre,
                    width,
                    SWITCH_HEIGHT.min(if levels > 1.0 { rise * 0.7 } else { SWITCH_HEIGHT }),
                ));
            }
        }
        Self { nodes: rects, host_count, is_one_row }
    }

    /// A curve from `node` up to `parent`. `None` for a host in a grid, which shows its load as a bar.
    pub fn cable(&self, node: u32, parent: u32) -> Option<Vec<Point>> {
        if !self.is_one_row && (node as usize) < self.host_count {
            return None;
        }
        let (from, above) = (self.nodes[node as usize].at(0.5, 0.0), self.nodes[parent as usize]);
        // Cables fan out along the switch, so that each can be told from the next.
        let across = 0.5 + 0.42 * f64::tanh((from.x - above.centre().x) / 160.0);
        let to = above.at(across, 1.0);
        let curve = (0..=24).map(|step| f64::from(step) / 24.0).map(|along| {
            let eased = along * along * (3.0 - 2.0 * along);
            Point { x: from.towards(to, eased).x, y: from.towards(to, 1.5 * along - 0.5 * eased).y }
        });
        Some(curve.collect())
    }

    /// The strip of a host in a grid that shows its link's load.
    pub fn load_bar(&self, host: u32) -> Rect {
        let host = self.nodes[host as usize];
        Rect { height: (host.height * 0.16).min(4.0), ..host }
    }

    /// The mark of a host's `position`th job without GPUs. Those that do not fit share the last.
    pub fn tally(&self, host: u32, position: u32) -> Rect {
        let host = self.nodes[host as usize];
        let x = (host.x + 5.0 * f64::from(position)).min(host.right() - 4.0).max(host.x);
        Rect::new(x, host.bottom() - 3.0, host.width.min(4.0), 5.0)
    }

    /// The part of a host that shows its GPUs, or its cores if it has none.
    pub fn inside(&self, host: u32) -> Rect {
        let host = self.nodes[host as usize];
        if self.is_one_row {
            Rect { height: host.height - 14.0, ..host }.inset(4.0)
        } else {
            host.band(0.2, 1.0)
        }
    }

    /// Each of a host's `count` GPUs.
    pub fn gpus(&self, host: u32, count: u32) -> impl Fn(u32) -> Rect + use<> {
        let area = self.inside(host);
        let count = count.max(1) as usize;
        let side = |columns: &usize| {
            (area.width / *columns as f64).min(area.height / count.div_ceil(*columns) as f64)
        };
        let even = (0..usize::BITS)
            .map(|power| 1 << power)
            .take_while(|columns| *columns < count)
            .chain([count]);
        let columns = even.max_by(|a, b| side(a).total_cmp(&side(b))).unwrap_or(1);
        move |gpu| {
            let cell = area.cell(gpu as usize, columns, count.div_ceil(columns));
            cell.inset((cell.width.min(cell.height) * 0.07).min(1.5))
        }
    }
}

fn place_hosts(racks: &[usize], area: Rect, is_one_row: bool) -> Vec<Rect> {
    const RACK_GAP: f64 = 0.3;
    let columns = |rows: usize| {
        racks.iter().map(|hosts| hosts.div_ceil(rows) as f64 + RACK_GAP).sum::<f64>() - RACK_GAP
    };
    let tallest = racks.iter().copied().max().unwrap_or(1);
    // Hosts look best about three times as wide as they are tall.
    let size = |rows: &usize| (area.width / columns(*rows) / 3.0).min(area.height / *rows as f64);
    let rows = if is_one_row {
        1
    } else {
        (1..=tallest.min(200)).max_by(|a, b| size(a).total_cmp(&size(b))).unwrap_or(1)
    };
    let width = (area.width / columns(rows)).min(120.0);
    let height = if is_one_row { area.height } else { (area.height / rows as f64).min(48.0) };
    let mut x = area.centre().x - width * columns(rows) / 2.0;
    let mut hosts = Vec::new();
    for count in racks {
        let across = count.div_ceil(rows);
        let rack = Rect::new(x, area.y, width * across as f64, height * rows as f64);
        hosts.extend(
            (0..*count).map(|host| {
                rack.cell(host, across, rows).inset((width.min(height) * 0.07).min(4.0))
            }),
        );
        x = rack.right() + width * RACK_GAP;
    }
    hosts
}
