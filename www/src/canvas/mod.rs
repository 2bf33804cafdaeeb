//! Drawing on a canvas, in CSS pixels and in the page's colours.

pub mod axis;
mod theme;

use gloo_events::EventListener;
use wasm_bindgen::prelude::*;
use web_sys::{CanvasRenderingContext2d, Element, HtmlCanvasElement, ResizeObserver};
use yew::prelude::*;

pub use theme::{Theme, job_colour};

pub fn window() -> web_sys::Window {
    web_sys::window().expect("the page runs in a window")
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Point {
    pub x: f64,
    pub y: f64,
}

impl Point {
    /// Where a mouse or a finger is in `canvas`, and the canvas's size.
    pub fn of(event: &MouseEvent, canvas: &NodeRef) -> (Self, Rect) {
        let Some(bounds) = canvas.cast::<Element>().map(|canvas| canvas.get_bounding_client_rect())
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
        (self.x - other.x).hypot(self.y - other.y)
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
    pub bounds: Rect,
    pub theme: Theme,
}

impl Painter {
    /// Clears `canvas`, at the screen's resolution.
    fn new(canvas: &HtmlCanvasElement) -> Option<Self> {
        let (bounds, scale) = (canvas.get_bounding_client_rect(), window().device_pixel_ratio());
        canvas.set_width((bounds.width() * scale).round() as u32);
        canvas.set_height((bounds.height() * scale).round() as u32);
        let context: CanvasRenderingContext2d = canvas.get_context("2d").ok()??.unchecked_into();
        context.scale(scale, scale).ok()?;
        let theme = Theme::of(canvas)?;
        context.set_font(&format!("500 11px {}", theme.font));
        context.set_text_baseline("middle");
        context.set_line_join("round");
        Some(Self { context, bounds: Rect::new(0.0, 0.0, bounds.width(), bounds.height()), theme })
    }

    pub fn faded(&self, opacity: f64, draw: impl FnOnce()) {
        let before = self.context.global_alpha();
        self.context.set_global_alpha(before * opacity);
        draw();
        self.context.set_global_alpha(before);
    }

    pub fn clipped(&self, to: Rect, draw: impl FnOnce()) {
        self.context.save();
        self.context.begin_path();
        self.context.rect(to.x, to.y, to.width, to.height);
        self.context.clip();
        draw();
        self.context.restore();
    }

    pub fn fill(&self, rect: Rect, colour: &str) {
        self.context.set_fill_style_str(colour);
        self.context.fill_rect(rect.x, rect.y, rect.width, rect.height);
    }

    pub fn rounded(&self, rect: Rect, radius: f64, colour: &str) {
        self.trace_rounded(rect, radius);
        self.context.set_fill_style_str(colour);
        self.context.fill();
    }

    pub fn outline(&self, rect: Rect, radius: f64, width: f64, colour: &str) {
        self.trace_rounded(rect, radius);
        self.stroke(width, colour);
    }

    pub fn line(&self, points: impl IntoIterator<Item = Point>, width: f64, colour: &str) {
        self.trace(points);
        self.stroke(width, colour);
    }

    pub fn polygon(&self, points: impl IntoIterator<Item = Point>, colour: &str) {
        self.trace(points);
        self.context.set_fill_style_str(colour);
        self.context.fill();
    }

    pub fn text(&self, text: &str, at: Point, align: Align, colour: &str) {
        self.context.set_text_align(["left", "center", "right"][align as usize]);
        self.context.set_fill_style_str(colour);
        // Drawing fails only for coordinates that are not numbers.
        let _ = self.context.fill_text(text, at.x, at.y + 0.5);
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

    /// As much of `text` as fits in `width`.
    pub fn shortened(&self, text: &str, width: f64) -> String {
        if self.text_width(text) <= width {
            return text.to_owned();
        }
        let starts = text.char_indices().take(60).map(|(end, _)| format!("{}…", &text[..end]));
        starts.take_while(|start| self.text_width(start) <= width).last().unwrap_or_default()
    }

    fn trace(&self, points: impl IntoIterator<Item = Point>) {
        self.context.begin_path();
        points.into_iter().for_each(|point| self.context.line_to(point.x, point.y));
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

/// Paints a canvas after each render, and again when its size or the colour scheme changes.
#[hook]
pub fn use_canvas<F: FnOnce(&Painter) + 'static>(paint: F) -> NodeRef {
    let canvas = use_node_ref();
    let repaint = use_force_update();
    use_effect_with(canvas.clone(), move |canvas| {
        let scheme = window().match_media("(prefers-color-scheme: dark)").ok().flatten();
        let on_scheme = repaint.clone();
        let listener = scheme
            .map(|scheme| EventListener::new(&scheme, "change", move |_| on_scheme.force_update()));
        let on_resize = Closure::<dyn Fn()>::new(move || repaint.force_update());
        let observer = ResizeObserver::new(on_resize.as_ref().unchecked_ref()).ok();
        observer
            .iter()
            .zip(canvas.cast::<Element>())
            .for_each(|(observer, canvas)| observer.observe(&canvas));
        move || {
            observer.inspect(|observer| observer.disconnect());
            drop((listener, on_resize));
        }
    });
    let painted = canvas.clone();
    use_effect(move || {
        if let Some(painter) = painted.cast().and_then(|canvas| Painter::new(&canvas)) {
            paint(&painter);
        }
    });
    canvas
}
