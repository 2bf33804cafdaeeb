//! Quantities over time, one above another, each with its value at the cursor.

use yew::prelude::*;

use super::ViewProps;
use super::gestures::{TimeCanvas, paint};
use crate::canvas::axis::Frame;
use crate::canvas::{Align, Painter, Point, Rect};
use crate::results::{Run, Steps};

/// The least height of a track, which the style sheet gives the rows of the table beside them too.
const LOWEST: f64 = 36.0;

pub struct Track<'a> {
    pub name: String,
    /// A line under the name, and a shorter one for a narrow screen.
    pub notes: [String; 2],
    pub area: &'a Steps,
    pub is_muted: bool,
    /// The value at the top of the track.
    pub top: f64,
    /// A value in words.
    pub reading: fn(&Run, f64) -> String,
    /// Drawn over the area, to the same scale.
    pub line: Option<&'a Steps>,
    /// A value to compare the area with.
    pub level: Option<f64>,
    /// A strip under the area marks where this is above zero.
    pub strip: Option<&'a Steps>,
}

type Tracks = fn(&Run) -> Vec<Track<'_>>;

/// Tracks that do not all fit are `scrolled`, from 0 to 1.
pub fn chart(view: &ViewProps, label: &'static str, tracks: Tracks, scrolled: f64) -> Html {
    let cursor = view.focus.cursor;
    let layer = |draw: fn(&Painter, &Frame, &Run, &Track<'_>, Rect, f64)| {
        let run = view.scene.run.clone();
        paint(move |painter, frame| {
            let (tracks, plot) = (tracks(&run), frame.plot);
            let height = (plot.height / tracks.len() as f64).max(LOWEST);
            let mut y = plot.y - scrolled * (height * tracks.len() as f64 - plot.height);
            painter.clipped(Rect { x: 0.0, width: painter.bounds.width, ..plot }, || {
                for track in &tracks {
                    if y + height > plot.y && y < plot.bottom() {
                        let gap = (height / 10.0).round();
                        let row =
                            Rect { y: y.round() + gap, height: height.round() - gap - 4.0, ..plot };
                        draw(painter, frame, &run, track, row, cursor);
                    }
                    y += height;
                }
            });
        })
    };
    let plot = layer(|painter, frame, _, track, row, _| paint_track(painter, frame, track, row));
    html! { <TimeCanvas view={view.clone()} {label} {plot} at_cursor={layer(paint_reading)} {scrolled} /> }
}

fn paint_track(painter: &Painter, frame: &Frame, track: &Track<'_>, row: Rect) {
    let theme = &painter.theme;
    frame.name(painter, &track.name, row.centre().y - 5.0, None, &theme.ink);
    let note = &track.notes[usize::from(frame.is_narrow())];
    frame.name(painter, note, row.centre().y + 8.0, None, &theme.muted);
    painter.fill(Rect { y: row.bottom(), height: 1.0, ..row }, &theme.line);
    let (colour, opacity) =
        if track.is_muted { (&*theme.waiting, 0.8) } else { (theme.job(0), 0.55) };
    painter.faded(opacity, || painter.columns(row, &frame.shares(track.area, track.top), colour));
    if let Some(line) = track.line {
        painter.curve(row, &frame.shares(line, track.top), &theme.ink);
    }
    if let Some(strip) = track.strip {
        let mut marks = frame.shares(strip, 1.0);
        for mark in marks.iter_mut() {
            *mark = if *mark > 1e-6 { 1.0 } else { 0.0 };
        }
        painter.columns(Rect { y: row.bottom() + 1.0, height: 3.0, ..row }, &marks, &theme.muted);
    }
    if let Some(level) = track.level {
        let y = row.at(0.0, 1.0 - level / track.top).y.round();
        painter.dashes(Rect { y, ..row }, &theme.ink);
    }
}

fn paint_reading(
    painter: &Painter,
    frame: &Frame,
    run: &Run,
    track: &Track<'_>,
    row: Rect,
    cursor: f64,
) {
    if frame.window.clamp(cursor) != cursor {
        return;
    }
    let (theme, x) = (&painter.theme, frame.x(cursor));
    let reading = (track.reading)(run, track.area.at(cursor));
    let width = painter.text_width(&reading) + 8.0;
    let side = if x + width + 3.0 > row.right() { -1.0 } else { 1.0 };
    let centre = Point { x: x + side * (width / 2.0 + 3.0), y: row.y + 7.0 };
    painter.faded(0.9, || painter.rounded(Rect::around(centre, width, 15.0), 3.0, &theme.panel));
    painter.text(&reading, centre, Align::Centre, &theme.ink);
}
