//! Marks each host's GPU type and partitions on the map.

use super::geometry::Geometry;
use crate::canvas::{Align, JOB_COLOURS, Painter, Point, Rect};
use crate::results::Run;

/// The room that the names take under a row of hosts.
pub const HEIGHT: f64 = 10.0;

/// A kind's colour. They are taken from the end, since the first jobs have those at the start.
pub fn colour(kind: u32) -> u32 {
    JOB_COLOURS - 1 - kind
}

/// In a row, each run of alike hosts has a bracket and a name. In a grid, each host has a tint.
pub fn paint(painter: &Painter, run: &Run, geometry: &Geometry) {
    let (theme, kinds, mut first) = (&painter.theme, &run.kinds_of_host, 0);
    for alike in kinds.by_host.chunk_by(|a, b| a == b) {
        let hosts = &geometry.nodes[first..][..alike.len()];
        first += alike.len();
        let Some(kind) = alike[0] else { continue };
        let colour = theme.job(colour(kind));
        if geometry.is_one_row {
            let (left, right) = (hosts[0], hosts[hosts.len() - 1]);
            let bracket = Rect::new(left.x, left.bottom() + 3.0, right.right() - left.x, 3.0);
            painter.faded(0.5, || painter.rounded(bracket, 1.5, colour));
            let name = painter.shortened(&kinds.names[kind as usize], bracket.width);
            painter.text(
                &name,
                Point { y: bracket.y + 12.0, ..bracket.centre() },
                Align::Centre,
                &theme.ink,
            );
        } else {
            painter.faded(0.5, || {
                for host in hosts {
                    painter.fill(
                        Rect {
                            y: host.bottom(),
                            height: (host.height * 0.14).clamp(1.0, 3.0),
                            ..*host
                        },
                        colour,
                    );
                }
            });
        }
    }
}
