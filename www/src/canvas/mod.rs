//! Drawing on a canvas, in CSS pixels and in the page's colours.

pub mod axis;
pub mod figure;
mod svg;
mod theme;

use std::cell::RefCell;
use std::rc::Rc;

use gloo_events::EventListener;
use gloo_utils::window;
use wasm_bindgen::prelude::*;
use web_sys::{CanvasRenderingContext2d, Element, HtmlCanvasElement, ResizeObserver};
use yew::prelude::*;

use svg::Svg;
pub use theme::{JOB_COLOURS, Theme, job_colour};

use crate::state::{Focus, Scene};

/// These marks tell series apart without colour.
pub const MARKS: [&str; 6] = ["●", "▲", "■", "◆", "▼", "★"];

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Point {
    pub x: f64,
    pub y: f64,
}

impl Point {
    /// Where a mouse or a finger is in the canvas under it, and the canvas's size.
    pub fn of(event: &MouseEvent) -> (Self, Rect) {
        let Some(bounds) =
            event.target_dyn_into::<Element>().map(|canvas| canvas.get_bounding_client_rect())
        else {
            return Default::default();
        };
        let point = Self {
            x: f64::from(event.client_x()) - bounds.left(),
            y: f64::from(event.client_y()) - bounds.top(),
        };
        (point, Rect::new(0.0, 0.0, bounds.width(), bounds.height()))
    }

    pub fn towards(self, other: Self, share: f64) -> Self {
        Self { x: self.x + (other.x - self.x) * share, y: self.y + (other.y - self.y) * share }
    }

    pub fn distance(self, other: Self) -> f64 {
        f64::hypot(self.x - other.x, self.y - other.y)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Rect {
    pub x: f64,
    pub y: f64,
    pub width: f64,
    pub height: f64,
}

impl Rect {
    pub fn new(x: f64, y: f64, width: f64, height: f64) -> Self {
        Self { x, y, width, height }
    }

    pub fn around(centre: Point, width: f64, height: f64) -> Self {
        Self::new(centre.x - width / 2.0, centre.y - height / 2.0, width, height)
    }

    pub fn right(self) -> f64 {
        self.x + self.width
    }

    pub fn bottom(self) -> f64 {
        self.y + self.height
    }

    /// The point at these shares of the width and the height.
    pub fn at(self, across: f64, down: f64) -> Point {
        Point { x: self.x + across * self.width, y: self.y + down * self.height }
    }

    pub fn centre(self) -> Point {
        self.at(0.5, 0.5)
    }

    pub fn inset(self, margin: f64) -> Self {
        Self::around(
            self.centre(),
            (self.width - 2.0 * margin).max(0.0),
            (self.height - 2.0 * margin).max(0.0),
        )
    }

    /// The horizontal band between these shares of the height.
    pub fn band(self, top: f64, bottom: f64) -> Self {
        Self { y: self.y + top * self.height, height: (bottom - top) * self.height, ..self }
    }

    pub fn contains(self, point: Point) -> bool {
        (self.x..=self.right()).contains(&point.x) && (self.y..=self.bottom()).contains(&point.y)
    }

    /// The cell at `position` of a grid that fills this, row by row.
    pub fn cell(self, position: usize, columns: usize, rows: usize) -> Self {
        let (width, height) = (self.width / columns as f64, self.height / rows as f64);
        Self::new(
            self.x + (position % columns) as f64 * width,
            self.y + (position / columns) as f64 * height,
            width,
            height,
        )
    }
}

#[derive(Clone, Copy)]
pub enum Align {
    Left,
    Centre,
    Right,
}

pub struct Painter {
    context: CanvasRenderingContext2d,
    /// Setting a colour costs more than filling a small shape, so it is not set twice.
    fill_colour: RefCell<String>,
    /// If there is one, it is drawn in too.
    svg: Option<Rc<Svg>>,
    pub bounds: Rect,
    pub theme: Theme,
}

impl Painter {
    /// Clears `canvas`, at the screen's resolution.
    fn new(canvas: &HtmlCanvasElement) -> Option<Self> {
        let size = canvas.get_bounding_client_rect();
        let bounds = Rect::new(0.0, 0.0, size.width(), size.height());
        Self::sized(canvas, bounds, window().device_pixel_ratio(), Theme::of(canvas)?)
    }

    fn sized(canvas: &HtmlCanvasElement, bounds: Rect, scale: f64, theme: Theme) -> Option<Self> {
        canvas.set_width((bounds.width * scale).round() as u32);
        canvas.set_height((bounds.height * scale).round() as u32);
        let context: CanvasRenderingContext2d = canvas.get_context("2d").ok()??.unchecked_into();
        context.scale(scale, scale).ok()?;
        context.set_font(&format!("500 11px {}", theme.font));
        context.set_text_baseline("middle");
        context.set_line_join("round");
        Some(Self { context, fill_colour: RefCell::default(), svg: None, bounds, theme })
    }

    pub fn faded(&self, opacity: f64, draw: impl FnOnce()) {
        let before = self.context.global_alpha();
        self.context.set_global_alpha(before * opacity);
        draw();
        self.context.set_global_alpha(before);
    }

    pub fn clipped(&self, to: Rect, draw: impl FnOnce()) {
        self.clip(to, Point::default());
        draw();
        self.unclip();
    }

    fn clip(&self, to: Rect, origin: Point) {
        self.context.save();
        self.context.begin_path();
        self.context.rect(to.x, to.y, to.width, to.height);
        self.context.clip();
        let _ = self.context.translate(origin.x, origin.y);
        if let Some(svg) = &self.svg {
            svg.open(to, origin);
        }
    }

    fn unclip(&self) {
        self.context.restore();
        self.fill_colour.take();
        if let Some(svg) = &self.svg {
            svg.close();
        }
    }

    fn record(&self, shape: &dyn Fn() -> String, stroke: Option<f64>, colour: &str) {
        if let Some(svg) = &self.svg {
            svg.shape(&shape(), stroke, colour, self.context.global_alpha());
        }
    }

    pub fn fill(&self, rect: Rect, colour: &str) {
        self.fill_with(colour);
        self.context.fill_rect(rect.x, rect.y, rect.width, rect.height);
        self.record(&|| svg::rectangle(rect, 0.0), None, colour);
    }

    /// Fills `area` from its foot to these shares of its height, in columns of equal width.
    pub fn columns(&self, area: Rect, shares: &[f64], colour: &str) {
        let pixels = |share: f64| (2.0 * area.height * share.min(1.0)).round() / 2.0;
        let (mut x, width) = (area.x, area.width / shares.len() as f64);
        for level in shares.chunk_by(|a, b| pixels(*a) == pixels(*b)) {
            let (width, height) = (width * level.len() as f64, pixels(level[0]));
            if height > 0.0 {
                self.fill(Rect::new(x, area.bottom() - height, width, height), colour);
            }
            x += width;
        }
    }

    /// A line across `area` at these shares of its height.
    pub fn curve(&self, area: Rect, shares: &[f64], colour: &str) {
        let height = |share: &f64| (area.height * share.min(1.0)).round();
        let (mut x, width) = (area.x, area.width / shares.len() as f64);
        let mut before = shares.first().map_or(0.0, height);
        // Rectangles are much quicker to draw than a jagged path.
        for level in shares.chunk_by(|a, b| height(a) == height(b)) {
            let (width, now) = (width * level.len() as f64, height(&level[0]));
            if now != before {
                let top = area.bottom() - now.max(before) - 1.0;
                self.fill(Rect::new(x, top, 1.0, (now - before).abs() + 1.0), colour);
            }
            if level.len() > 1 || now == before {
                self.fill(Rect::new(x, area.bottom() - now - 1.0, width, 1.0), colour);
            }
            (x, before) = (x + width, now);
        }
    }

    /// A dashed line along the top of `rect`.
    pub fn dashes(&self, rect: Rect, colour: &str) {
        for dash in 0..(rect.width / 8.0) as u32 {
            self.fill(Rect::new(rect.x + 8.0 * f64::from(dash), rect.y, 5.0, 1.0), colour);
        }
    }

    pub fn rounded(&self, rect: Rect, radius: f64, colour: &str) {
        self.trace_rounded(rect, radius);
        self.fill_with(colour);
        self.context.fill();
        self.record(&|| svg::rectangle(rect, radius), None, colour);
    }

    pub fn outline(&self, rect: Rect, radius: f64, width: f64, colour: &str) {
        self.trace_rounded(rect, radius);
        self.stroke(width, colour);
        self.record(&|| svg::rectangle(rect, radius), Some(width), colour);
    }

    pub fn line(&self, points: impl IntoIterator<Item = Point>, width: f64, colour: &str) {
        let points = self.trace(points);
        self.stroke(width, colour);
        self.record(&|| svg::polyline(&points), Some(width), colour);
    }

    pub fn polygon(&self, points: impl IntoIterator<Item = Point>, colour: &str) {
        let points = self.trace(points);
        self.fill_with(colour);
        self.context.fill();
        self.record(&|| svg::polyline(&points), None, colour);
    }

    pub fn text(&self, text: &str, at: Point, align: Align, colour: &str) {
        self.context.set_text_align(["left", "center", "right"][align as usize]);
        self.fill_with(colour);
        // Drawing fails only for coordinates that are not numbers.
        let _ = self.context.fill_text(text, at.x, at.y + 0.5);
        if let Some(svg) = &self.svg {
            let anchor = ["start", "middle", "end"][align as usize];
            svg.text(text, at, anchor, colour, self.context.global_alpha());
        }
    }

    pub fn text_width(&self, text: &str) -> f64 {
        self.context.measure_text(text).map_or(0.0, |metrics| metrics.width())
    }

    /// Centres the first of `choices` that fits in `rect`.
    pub fn label(&self, choices: &[&str], rect: Rect, colour: &str) {
        let fits = |text: &&&str| {
            rect.height >= 11.0 && rect.width > 8.0 && self.text_width(text) + 4.0 <= rect.width
        };
        if let Some(text) = choices.iter().find(fits) {
            self.text(text, rect.centre(), Align::Centre, colour);
        }
    }

    /// A label on a plate of its own, which can lie over anything.
    pub fn pill(&self, text: &str, centre: Point, edge: &str) {
        let pill = Rect::around(centre, self.text_width(text) + 8.0, 15.0);
        self.rounded(pill, 7.5, &self.theme.panel);
        self.outline(pill, 7.5, 1.0, edge);
        self.text(text, centre, Align::Centre, &self.theme.ink);
    }

    /// As much of `text` as fits in `width`.
    pub fn shortened(&self, text: &str, width: f64) -> String {
        if self.text_width(text) <= width {
            return text.to_owned();
        }
        let starts = text.char_indices().take(60).map(|(end, _)| format!("{}…", &text[..end]));
        starts.take_while(|start| self.text_width(start) <= width).last().unwrap_or_default()
    }

    fn fill_with(&self, colour: &str) {
        let mut current = self.fill_colour.borrow_mut();
        if *current != colour {
            colour.clone_into(&mut current);
            self.context.set_fill_style_str(colour);
        }
    }

    fn trace(&self, points: impl IntoIterator<Item = Point>) -> Vec<Point> {
        let points: Vec<Point> = points.into_iter().collect();
        self.context.begin_path();
        for point in points.iter() {
            self.context.line_to(point.x, point.y);
        }
        points
    }

    fn trace_rounded(&self, rect: Rect, radius: f64) {
        self.context.begin_path();
        let _ = self.context.round_rect_with_f64(
            rect.x,
            rect.y,
            rect.width,
            rect.height,
            radius.max(0.0),
        );
    }

    fn stroke(&self, width: f64, colour: &str) {
        self.context.set_line_width(width);
        self.context.set_stroke_style_str(colour);
        self.context.stroke();
    }
}

/// All that a picture depends on.
#[derive(Clone, PartialEq)]
pub struct Subject {
    pub scene: Scene,
    pub focus: Focus,
    pub scrolled: f64,
    pub variant: usize,
}

/// Paints a canvas when its `subject`, its size or the colour scheme changes. Without a subject, it
/// paints after each render.
#[hook]
pub fn use_canvas(subject: Option<Subject>, paint: Box<dyn Fn(&Painter)>) -> NodeRef {
    let (canvas, render) = (use_node_ref(), use_force_update());
    let shown = use_mut_ref(|| None::<Subject>);
    let forgotten = shown.clone();
    use_effect_with(canvas.clone(), move |canvas| {
        let repaint = move || {
            forgotten.take();
            render.force_update();
        };
        let scheme = window().match_media("(prefers-color-scheme: dark)").ok().flatten();
        let on_scheme = repaint.clone();
        let listener =
            scheme.map(|scheme| EventListener::new(&scheme, "change", move |_| on_scheme()));
        let on_resize = Closure::<dyn Fn()>::new(repaint);
        let observer = ResizeObserver::new(on_resize.as_ref().unchecked_ref()).ok();
        if let Some((observer, canvas)) = observer.as_ref().zip(canvas.cast::<Element>()) {
            observer.observe(&canvas);
        }
        move || {
            if let Some(observer) = observer {
                observer.disconnect();
            }
            drop((listener, on_resize));
        }
    });
    let painted = canvas.clone();
    use_effect(move || {
        let is_new = shown.replace(subject.clone()) != subject || subject.is_none();
        if is_new && let Some(painter) = painted.cast().and_then(|canvas| Painter::new(&canvas)) {
            paint(&painter);
        }
        figure::remember(painted.get(), paint)
    });
    canvas
}
