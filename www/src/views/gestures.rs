//! A canvas over time that zooms and pans by wheel, drag and pinch.

use gloo_events::{EventListener, EventListenerOptions};
use wasm_bindgen::JsCast;
use web_sys::Element;
use yew::prelude::*;

use super::ViewProps;
use crate::canvas::axis::Frame;
use crate::canvas::{Painter, Point, Subject, use_canvas};
use crate::results::Window;
use crate::same::Same;
use crate::state::{Action, Focus, Look};

pub type Paint = Same<Box<dyn Fn(&Painter, &Frame)>>;

pub fn paint(paint: impl Fn(&Painter, &Frame) + 'static) -> Paint {
    Same::new(Box::new(paint))
}

#[derive(Clone, PartialEq, Properties)]
pub struct TimeCanvasProps {
    pub view: ViewProps,
    pub label: AttrValue,
    /// It must not depend on the cursor, which has its own layer so that playing repaints no more.
    pub plot: Paint,
    #[prop_or_default]
    pub at_cursor: Option<Paint>,
    /// How far the plot's rows are scrolled, from 0 to 1.
    #[prop_or_default]
    pub scrolled: f64,
    /// Which of its forms the plot has. A change paints it again.
    #[prop_or_default]
    pub variant: usize,
    /// A click that was not a drag. The cursor has moved there too.
    #[prop_or_default]
    pub onpick: Callback<(Frame, Point)>,
    #[prop_or_default]
    pub ondoublepick: Callback<(Frame, Point)>,
    #[prop_or_default]
    pub onhover: Callback<Option<(Frame, Point)>>,
}

/// The pointers that are down.
#[derive(Default)]
struct Touches {
    points: Vec<(i32, Point)>,
    travelled: f64,
    is_on_minimap: bool,
}

impl TimeCanvasProps {
    fn window(&self) -> Window {
        self.view.focus.window
    }

    fn locate(&self, event: &MouseEvent) -> (Frame, Point) {
        let (point, bounds) = Point::of(event);
        (Frame::new(bounds, self.window()), point)
    }

    fn look(&self, look: Look) {
        self.view.dispatch.dispatch(Action::Look(look));
    }

    fn on_wheel(&self, event: &WheelEvent) {
        event.prevent_default();
        let (frame, point) = self.locate(event);
        let pixels = if event.delta_mode() == WheelEvent::DOM_DELTA_PIXEL { 1.0 } else { 30.0 };
        if event.delta_x().abs() > event.delta_y().abs() {
            self.look(Look::Pan(pixels * event.delta_x() / frame.plot.width));
        } else {
            self.look(Look::Zoom {
                factor: f64::exp(pixels * event.delta_y() / 400.0),
                around: Some(frame.time(point.x)),
            });
        }
    }

    fn on_down(&self, event: &PointerEvent, touches: &mut Touches) {
        let (frame, point) = self.locate(event);
        if touches.points.is_empty() {
            (touches.travelled, touches.is_on_minimap) = (0.0, point.y <= frame.minimap.bottom());
        }
        touches.points.push((event.pointer_id(), point));
        // Without the capture, a drag only ends at the canvas's edge.
        let _ = event.target_unchecked_into::<Element>().set_pointer_capture(event.pointer_id());
        self.on_move(event, touches);
    }

    fn on_move(&self, event: &PointerEvent, touches: &mut Touches) {
        let (frame, point) = self.locate(event);
        let Some(finger) = touches.points.iter().position(|(id, _)| *id == event.pointer_id())
        else {
            return self.onhover.emit(Some((frame, point)));
        };
        let before = std::mem::replace(&mut touches.points[finger].1, point);
        touches.travelled += before.distance(point);
        if touches.is_on_minimap {
            let from =
                self.view.scene.run.extent.at((point.x - frame.minimap.x) / frame.minimap.width)
                    - self.window().width() / 2.0;
            self.look(Look::Show(Window { from, until: from + self.window().width() }));
        } else if let [a, b] = touches.points[..] {
            let other = if finger == 0 { b.1 } else { a.1 };
            let factor = before.distance(other).max(1.0) / point.distance(other).max(1.0);
            self.look(Look::Zoom { factor, around: Some(frame.time(other.x)) });
        } else {
            self.look(Look::Pan((before.x - point.x) / frame.plot.width));
        }
    }

    fn on_up(&self, event: &PointerEvent, touches: &mut Touches) {
        let (frame, point) = self.locate(event);
        let was_click =
            touches.points.len() == 1 && touches.travelled < 5.0 && !touches.is_on_minimap;
        touches.points.retain(|(id, _)| *id != event.pointer_id());
        if was_click && event.type_() == "pointerup" {
            if point.x >= frame.plot.x {
                self.look(Look::Seek(self.window().clamp(frame.time(point.x))));
            }
            self.onpick.emit((frame, point));
        }
    }
}

#[component]
pub fn TimeCanvas(props: &TimeCanvasProps) -> Html {
    let touches = use_mut_ref(Touches::default);
    let (ViewProps { scene, focus, .. }, window) = (&props.view, props.window());
    let (run, plot) = (scene.run.clone(), props.plot.clone());
    let subject = Subject {
        scene: scene.clone(),
        focus: Focus { cursor: 0.0, ..*focus },
        scrolled: props.scrolled,
        variant: props.variant,
    };
    let canvas = use_canvas(
        Some(subject),
        Box::new(move |painter| {
            let frame = Frame::new(painter.bounds, window);
            frame.paint(painter, &run);
            plot(painter, &frame);
        }),
    );
    let (run, at_cursor, cursor) = (scene.run.clone(), props.at_cursor.clone(), focus.cursor);
    let overlay = use_canvas(
        None,
        Box::new(move |painter| {
            let frame = Frame::new(painter.bounds, window);
            frame.paint_cursor(painter, &run, cursor);
            if let Some(paint) = &at_cursor {
                paint(painter, &frame);
            }
        }),
    );
    let (wheeled, target) = (props.clone(), canvas.clone());
    // Yew's own wheel listener is passive, and could not keep the page from scrolling.
    use_effect_with(window, move |_| {
        let options = EventListenerOptions::enable_prevent_default();
        let listener = target.get().map(|canvas| {
            EventListener::new_with_options(&canvas, "wheel", options, move |event| {
                wheeled.on_wheel(event.unchecked_ref())
            })
        });
        || drop(listener)
    });
    let pointer = |handle: fn(&TimeCanvasProps, &PointerEvent, &mut Touches)| {
        let (props, touches) = (props.clone(), touches.clone());
        Callback::from(move |event| {
            // Handling can render, so the touches are not left borrowed.
            let mut held = touches.take();
            handle(&props, &event, &mut held);
            touches.replace(held);
        })
    };
    let picked = props.clone();
    html! {
        <div class="surface">
            <canvas ref={canvas} class="pannable" role="img" aria-label={&props.label}
                onpointerdown={pointer(TimeCanvasProps::on_down)}
                onpointermove={pointer(TimeCanvasProps::on_move)}
                onpointerup={pointer(TimeCanvasProps::on_up)}
                onpointercancel={pointer(TimeCanvasProps::on_up)}
                onmouseleave={props.onhover.reform(|_| None)}
                ondblclick={move |event| picked.ondoublepick.emit(picked.locate(&event))} />
            <canvas ref={overlay} class="overlay" aria-hidden="true" />
        </div>
    }
}
