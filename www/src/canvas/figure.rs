//! The charts on the page, drawn again for paper: light, with a title and their keys, and without
//! controls.
//!
//! A canvas is painted again by its own code. What is markup is copied from where the browser put it.

use std::cell::RefCell;
use std::rc::Rc;

use gloo_utils::window;
use wasm_bindgen::JsCast;
use web_sys::{CssStyleDeclaration, DomRect, Element, HtmlCanvasElement, Node};

use super::svg::Svg;
use super::{Align, Painter, Point, Rect, Theme};

/// A canvas stands for its parent, which has all its layers.
const CHARTS: &str = "main canvas[role=img], main .spread, main .step, main .training table";
/// Each is one entry of a key.
const SERIES: &str = ".jobs > *, .series > :not(p)";
const ALL_KEYS: &str = ".jobs > *, .series > :not(p), .legend > span, .key span:has(> i)";
/// The time cursor is among these.
const LEFT_OUT: &str = ".pannable + .overlay, .for-readers";
const MARGIN: f64 = 8.0;
const KEY_HEIGHT: f64 = 20.0;
/// A chart of 700 pixels then has 300 dots an inch across a page.
const PNG_SCALE: f64 = 3.0;

type Paint = Rc<dyn Fn(&Painter)>;

thread_local! {
    static CANVASES: RefCell<Vec<(Option<Node>, Paint)>> = RefCell::default();
}

/// Keeps how `canvas` is painted, until the result is called.
pub(super) fn remember(canvas: Option<Node>, paint: Box<dyn Fn(&Painter)>) -> impl FnOnce() {
    let paint = Paint::from(paint);
    CANVASES.with_borrow_mut(|all| all.push((canvas, paint.clone())));
    move || CANVASES.with_borrow_mut(|all| all.retain(|(_, kept)| !Rc::ptr_eq(kept, &paint)))
}

#[derive(Clone, PartialEq)]
pub struct Figure {
    pub name: String,
    root: Element,
}

impl Figure {
    /// The figures that are on the page now.
    pub fn all() -> Vec<Self> {
        let page = window().document().and_then(|document| document.document_element());
        let figure = |found: Element| {
            let heading = || select(&found, "h3").first()?.text_content();
            let label = found.get_attribute("aria-label").or_else(heading);
            let label = label.as_deref().unwrap_or("Speed-up and iterations");
            let name = label.split(". ").next()?.split(", with").next()?.to_owned();
            let root = if found.tag_name() == "CANVAS" { found.parent_element()? } else { found };
            Some(Self { name, root })
        };
        let charts = page.iter().flat_map(|page| select(page, CHARTS));
        // A pane that is folded or hidden has no size to draw at.
        charts.filter(|chart| chart.client_width() > 0).filter_map(figure).collect()
    }

    /// `None` if the chart has left the page.
    pub fn svg(&self) -> Option<String> {
        let svg = Rc::<Svg>::default();
        let (_, painter) = self.draw(1.0, Some(svg.clone()))?;
        Some(svg.finish(&self.name, painter.bounds, &painter.theme.font))
    }

    pub fn bitmap(&self) -> Option<HtmlCanvasElement> {
        Some(self.draw(PNG_SCALE, None)?.0)
    }

    fn draw(&self, scale: f64, svg: Option<Rc<Svg>>) -> Option<(HtmlCanvasElement, Painter)> {
        let main = self.root.closest("main").ok()??;
        let classes = main.class_name();
        main.set_class_name(&format!("{classes} paper"));
        let drawn = self.draw_on_paper(scale, svg);
        main.set_class_name(&classes);
        drawn
    }

    fn draw_on_paper(
        &self,
        scale: f64,
        svg: Option<Rc<Svg>>,
    ) -> Option<(HtmlCanvasElement, Painter)> {
        let size = place(&self.root.get_bounding_client_rect(), Point::default());
        let top = MARGIN + KEY_HEIGHT;
        let mut parts = vec![(self.root.clone(), Point { x: MARGIN, y: top })];
        let (mut x, mut bottom) = (f64::MAX, top + size.height);
        for key in self.keys() {
            let key_size = key.get_bounding_client_rect();
            if x + key_size.width() > size.width {
                (x, bottom) = (MARGIN + 16.0, bottom + KEY_HEIGHT);
            }
            parts.push((key, Point { x, y: bottom - (KEY_HEIGHT + key_size.height()) / 2.0 }));
            x += key_size.width() + 14.0;
        }
        let bounds =
            Rect::new(0.0, 0.0, (size.width + 2.0 * MARGIN).ceil(), (bottom + MARGIN).ceil());
        let canvas: HtmlCanvasElement =
            window().document()?.create_element("canvas").ok()?.unchecked_into();
        let painter =
            Painter { svg, ..Painter::sized(&canvas, bounds, scale, Theme::of(&self.root)?)? };
        painter.fill(bounds, &painter.theme.panel);
        let title = Point { x: MARGIN + 16.0, y: MARGIN + KEY_HEIGHT / 2.0 };
        painter.text(&self.name, title, Align::Left, &painter.theme.ink);
        for (part, at) in parts {
            let was = part.get_bounding_client_rect();
            copy(&painter, &part, Point { x: at.x - was.left(), y: at.y - was.top() });
        }
        Some((canvas, painter))
    }

    /// The legend under a panel is that of its main chart, and not of one at its side.
    fn keys(&self) -> Vec<Element> {
        let closest = |selector| self.root.closest(selector).ok().flatten();
        let wanted = if closest(".side").is_some() { SERIES } else { ALL_KEYS };
        let mut keys = closest(".panel").map(|panel| select(&panel, wanted)).unwrap_or_default();
        keys.retain(|key| key.get_bounding_client_rect().width() > 0.0);
        keys
    }
}

fn select(within: &Element, selector: &str) -> Vec<Element> {
    let Ok(found) = within.query_selector_all(selector) else { return Vec::new() };
    (0..found.length()).filter_map(|at| Some(found.get(at)?.unchecked_into())).collect()
}

fn place(rect: &DomRect, shift: Point) -> Rect {
    Rect::new(rect.left() + shift.x, rect.top() + shift.y, rect.width(), rect.height())
}

struct Style(CssStyleDeclaration);

impl Style {
    /// `pseudo` is empty for the element itself.
    fn of(element: &Element, pseudo: &str) -> Option<Self> {
        window().get_computed_style_with_pseudo_elt(element, pseudo).ok()?.map(Self)
    }

    fn get(&self, name: &str) -> String {
        self.0.get_property_value(name).unwrap_or_default()
    }

    fn number(&self, name: &str) -> f64 {
        self.get(name).trim_end_matches("px").parse().unwrap_or(0.0)
    }
}

/// Draws `element` and all that is in it, moved by `shift`.
fn copy(painter: &Painter, element: &Element, shift: Point) {
    let rect = place(&element.get_bounding_client_rect(), shift);
    let Some(style) = Style::of(element, "") else { return };
    if element.matches(LEFT_OUT).unwrap_or(false) || style.get("display") == "none" {
        return;
    }
    match element.tag_name().as_str() {
        "CANVAS" => return repaint(painter, element, rect),
        "path" => return path(painter, element, &style, shift),
        _ => {}
    }
    painter.faded(style.number("opacity"), || {
        decorate(painter, element, &style, rect);
        let mut child = element.first_child();
        while let Some(node) = child {
            match node.dyn_ref() {
                Some(element) => copy(painter, element, shift),
                None => {
                    words(painter, &node, &style, rect, shift);
                }
            }
            child = node.next_sibling();
        }
    });
}

fn repaint(painter: &Painter, canvas: &Node, rect: Rect) {
    let is_its = |(of, _): &&(Option<Node>, Paint)| of.as_ref() == Some(canvas);
    let paint =
        CANVASES.with_borrow(|all| all.iter().rfind(is_its).map(|(_, paint)| paint.clone()));
    let inner = Painter {
        context: painter.context.clone(),
        fill_colour: RefCell::default(),
        svg: painter.svg.clone(),
        bounds: Rect { x: 0.0, y: 0.0, ..rect },
        theme: painter.theme.clone(),
    };
    painter.clip(rect, rect.at(0.0, 0.0));
    if let Some(paint) = paint {
        paint(&inner);
    }
    painter.unclip();
}

/// Paints an element's background, and the borders and marks that keys are made of.
fn decorate(painter: &Painter, element: &Element, style: &Style, rect: Rect) {
    let background = style.get("background-color");
    if background != "rgba(0, 0, 0, 0)" {
        painter.rounded(rect, style.number("border-top-left-radius").min(2.0), &background);
    }
    // `class_name` would crash on an SVG element, whose `className` is not a string.
    if element.matches(".shades").unwrap_or(false) {
        for shade in 0..6 {
            let fill = || painter.fill(rect.cell(shade, 6, 1), &painter.theme.communication);
            painter.faded(0.1 + 0.18 * shade as f64, fill);
        }
    } else if element.tag_name() == "I" && style.number("border-left-width") > 0.0 {
        painter.outline(rect.inset(1.0), 4.0, 2.0, &style.get("border-top-color"));
    } else if element.tag_name() == "I" {
        rule(painter, style, rect);
    }
    if let Some(before) = Style::of(element, "::before").filter(|it| it.get("content") != "none") {
        let at = rect.at(0.0, 0.5);
        rule(painter, &before, Rect::new(at.x, at.y, before.number("width") + 2.0, 0.0));
        let content = before.get("content");
        painter.label(&[content.trim_matches('"')], rect.inset(-3.0), &before.get("color"));
    }
}

/// The top border, if `style` has one.
fn rule(painter: &Painter, style: &Style, rect: Rect) {
    let (height, colour) = (style.number("border-top-width"), style.get("border-top-color"));
    match style.get("border-top-style").as_str() {
        "dashed" => painter.dashes(rect, &colour),
        "solid" => painter.fill(Rect { height, ..rect }, &colour),
        _ => {}
    }
}

/// A text node of the element at `parent`.
fn words(painter: &Painter, node: &Node, style: &Style, parent: Rect, shift: Point) -> Option<()> {
    let (text, range) = (node.text_content()?, window().document()?.create_range().ok()?);
    range.select_node_contents(node).ok()?;
    let rect = place(&range.get_bounding_client_rect(), shift);
    let room = parent.width + 8.0;
    let text = if rect.width > room { painter.shortened(&text, room) } else { text };
    let (across, align) = match style.get("text-align") == "right" {
        true => (1.0, Align::Right),
        false => (0.0, Align::Left),
    };
    if rect.width > 0.0 {
        painter.text(&text, rect.at(across, 0.5), align, &style.get("color"));
    }
    Some(())
}

/// A path of straight lines in a unit square, each after an `M` as pairs of numbers.
fn path(painter: &Painter, path: &Element, style: &Style, shift: Point) {
    let (Some(lines), Some(square)) = (path.get_attribute("d"), path.parent_element()) else {
        return;
    };
    let (area, colour) = (place(&square.get_bounding_client_rect(), shift), style.get("stroke"));
    let (width, is_dashed) =
        (style.number("stroke-width"), style.get("stroke-dasharray") != "none");
    for line in lines.split('M').skip(1) {
        let numbers: Vec<f64> = line.split(' ').filter_map(|number| number.parse().ok()).collect();
        let points: Vec<Point> = numbers.chunks_exact(2).map(|it| area.at(it[0], it[1])).collect();
        // A curve's points are a pixel or two apart, so leaving some out makes dashes.
        let (length, every) = if is_dashed { (4, 5) } else { (points.len(), points.len().max(1)) };
        for dash in points.chunks(every) {
            painter.line(dash.iter().copied().take(length), width, &colour);
        }
    }
}
