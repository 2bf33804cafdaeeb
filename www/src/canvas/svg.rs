//! A drawing as SVG text.

use std::cell::RefCell;
use std::fmt::Write;

use super::{Point, Rect};

/// Writing to a string cannot fail, so the results of `write!` are dropped.
#[derive(Default)]
pub struct Svg(RefCell<String>);

impl Svg {
    /// The whole document.
    pub fn finish(&self, title: &str, size: Rect, font: &str) -> String {
        let (Rect { width, height, .. }, title, font) = (size, escaped(title), escaped(font));
        format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" viewBox=\"0 0 {width} {height}\" \
             font-family=\"{font}\" font-size=\"11\" font-weight=\"500\" stroke-linejoin=\"round\">\n\
             <title>{title}</title>\n{}</svg>\n",
            self.0.take()
        )
    }

    /// Until [`Self::close`], what is drawn shows only in `area`, and has its origin at `origin`.
    pub fn open(&self, area: Rect, origin: Point) {
        let mut text = self.0.borrow_mut();
        let id = text.len();
        let _ = writeln!(
            text,
            "<clipPath id=\"c{id}\"><{}/></clipPath><g clip-path=\"url(#c{id})\"><g transform=\"translate({} {})\">",
            rectangle(area, 0.0),
            rounded(origin.x),
            rounded(origin.y)
        );
    }

    pub fn close(&self) {
        self.0.borrow_mut().push_str("</g></g>\n");
    }

    /// `shape` is from [`rectangle`] or [`polyline`]. Without a stroke's width, it is filled.
    pub fn shape(&self, shape: &str, stroke: Option<f64>, colour: &str, opacity: f64) {
        let (paint, mut text) = (paint(stroke, colour, opacity), self.0.borrow_mut());
        let _ = writeln!(text, "<{shape} {paint}/>");
    }

    /// `at` is level with the middle of the letters.
    pub fn text(&self, words: &str, at: Point, anchor: &str, colour: &str, opacity: f64) {
        // Drawing programs differ over `dominant-baseline`, so the baseline is placed here.
        let (x, y, paint) = (rounded(at.x), rounded(at.y + 4.0), paint(None, colour, opacity));
        let _ = writeln!(
            self.0.borrow_mut(),
            "<text x=\"{x}\" y=\"{y}\" text-anchor=\"{anchor}\" {paint}>{}</text>",
            escaped(words)
        );
    }
}

pub fn rectangle(rect: Rect, radius: f64) -> String {
    // A canvas takes negative sizes, and SVG does not.
    let (x, y) = (rect.x.min(rect.right()), rect.y.min(rect.bottom()));
    let [x, y, width, height] = [x, y, rect.width.abs(), rect.height.abs()].map(rounded);
    let corners = if radius > 0.0 { format!(" rx=\"{}\"", rounded(radius)) } else { String::new() };
    format!("rect x=\"{x}\" y=\"{y}\" width=\"{width}\" height=\"{height}\"{corners}")
}

pub fn polyline(points: &[Point]) -> String {
    let mut text = "polyline points=\"".to_owned();
    for point in points {
        let _ = write!(text, "{},{} ", rounded(point.x), rounded(point.y));
    }
    text + "\""
}

fn paint(stroke: Option<f64>, colour: &str, opacity: f64) -> String {
    let colour = escaped(colour.trim());
    let paint = match stroke {
        Some(width) => {
            format!("fill=\"none\" stroke=\"{colour}\" stroke-width=\"{}\"", rounded(width))
        }
        None => format!("fill=\"{colour}\""),
    };
    if opacity < 1.0 { format!("{paint} opacity=\"{}\"", rounded(opacity)) } else { paint }
}

fn rounded(number: f64) -> f64 {
    (100.0 * number).round() / 100.0
}

/// As text or an attribute's value. What XML cannot hold at all is replaced.
fn escaped(text: &str) -> String {
    let mut safe = String::new();
    for letter in text.chars() {
        match letter {
            '&' => safe += "&amp;",
            '<' => safe += "&lt;",
            '>' => safe += "&gt;",
            '"' => safe += "&quot;",
            '\0'..' ' | '\u{fffe}' | '\u{ffff}' => safe.push('\u{fffd}'),
            letter => safe.push(letter),
        }
    }
    safe
}
