//! Many links' loads over time, as shades. Each level of the hierarchy has a band, the top one first.

use trainyard::LinkReport;

use super::link::loads;
use crate::canvas::axis::Frame;
use crate::canvas::{Painter, Rect};
use crate::results::Run;
use crate::state::{Scene, cable};
use crate::words::counted;

const CELL_PIXELS: u32 = 4;
const LOWEST_ROW: f64 = 3.0;
const SHADES: u32 = 8;

/// A row, and the neighbouring links that share it.
pub type Row<'a> = (&'a [LinkReport], Rect);

fn bands(run: &Run, area: Rect) -> Vec<Row<'_>> {
    let height = |link: &LinkReport| run.node(link.node).height;
    let levels = || run.report.links.chunk_by(|a, b| height(a) == height(b));
    let (count, mut bands) = (levels().count(), Vec::new());
    for (position, links) in levels().enumerate() {
        let band = area.cell(count - 1 - position, 1, count);
        bands.push((links, Rect { y: band.y + 2.0, height: band.height - 4.0, ..band }));
    }
    bands
}

pub fn rows(run: &Run, area: Rect) -> Vec<Row<'_>> {
    let mut rows = Vec::new();
    for (links, band) in bands(run, area) {
        let merged = links.len().div_ceil(((band.height / LOWEST_ROW) as usize).max(1));
        for (position, some) in links.chunks(merged).enumerate() {
            let row = band.cell(position, 1, links.len().div_ceil(merged));
            rows.push((
                some,
                Rect { y: row.y.round(), height: row.bottom().round() - row.y.round(), ..row },
            ));
        }
    }
    rows
}

pub fn paint(painter: &Painter, scene: &Scene, frame: &Frame, area: Rect) {
    let (run, theme, series) = (&scene.run, &painter.theme, scene.series(frame.window));
    for (links, band) in bands(run, area) {
        let noun = if run.node(links[0].node).height == 0 { "host link" } else { "uplink" };
        frame.name(painter, &counted(links.len(), noun), band.centre().y, None, &theme.ink);
        painter.fill(band, &theme.well);
    }
    let mut cells = Vec::new();
    for (links, row) in rows(run, area) {
        let mut shades = vec![0; (row.width as u32 / CELL_PIXELS) as usize];
        for cable in links.iter().filter_map(|link| cable(series, link.node)) {
            for (shade, load) in
                shades.iter_mut().zip(loads(frame, series, &cable.load, CELL_PIXELS))
            {
                *shade = ((load * f64::from(SHADES) + 0.9) as u32).min(SHADES).max(*shade);
            }
        }
        let (mut x, height) = (row.x, row.height - f64::from(row.height > 5.0));
        for alike in shades.chunk_by(|a, b| a == b) {
            let width = f64::from(CELL_PIXELS) * alike.len() as f64;
            cells.push((alike[0], Rect { x, width, height, ..row }));
            x += width;
        }
    }
    // Shade by shade, since changing it is what takes time.
    for shade in 1..=SHADES {
        painter.faded(f64::from(shade) / f64::from(SHADES), || {
            for (_, cell) in cells.iter().filter(|cell| cell.0 == shade) {
                painter.fill(*cell, &theme.communication);
            }
        });
    }
}
