//! Shows the `aria-description` of whatever is pointed at, tapped or focused.

use gloo_events::{EventListener, EventListenerOptions};
use gloo_utils::window;
use wasm_bindgen::JsCast;
use web_sys::Element;
use yew::prelude::*;

use super::with_code;

const DESCRIBED: &str = "[aria-description]:not([aria-description=''])";
/// The width that the style sheet allows a tooltip.
const WIDTH: f64 = 280.0;
/// More than the tallest explanation needs.
const HEIGHT: f64 = 110.0;

#[derive(PartialEq)]
struct Explanation {
    text: String,
    /// Where it goes, as a style.
    place: String,
}

impl Explanation {
    fn of(event: &Event) -> Option<Self> {
        let element = event.target()?.dyn_into::<Element>().ok()?.closest(DESCRIBED).ok()??;
        let (bounds, page) =
            (element.get_bounding_client_rect(), window().document()?.document_element()?);
        let (width, height) = (f64::from(page.client_width()), f64::from(page.client_height()));
        let left = bounds.left().min(width - WIDTH - 8.0).max(8.0);
        let place = match bounds.bottom() + HEIGHT < height {
            true => format!("left: {left}px; top: {}px", bounds.bottom() + 6.0),
            false => format!("left: {left}px; bottom: {}px", height - bounds.top() + 6.0),
        };
        Some(Self { text: element.get_attribute("aria-description")?, place })
    }
}

#[component]
pub fn Tooltip() -> Html {
    let shown = use_state_eq(|| None::<Explanation>);
    let setter = shown.setter();
    use_effect_with((), move |()| {
        let listen = |kind, find: fn(&Event) -> Option<Explanation>| {
            let (setter, options) = (setter.clone(), EventListenerOptions::run_in_capture_phase());
            EventListener::new_with_options(&window(), kind, options, move |event| {
                setter.set(find(event))
            })
        };
        let listeners = [
            listen("pointerover", Explanation::of),
            listen("focusin", Explanation::of),
            listen("scroll", |_| None),
            listen("keydown", |_| None),
        ];
        || drop(listeners)
    });
    html! {
        if let Some(Explanation { text, place }) = &*shown {
            // Screen readers have the description itself.
            <p class="tooltip" style={place.clone()} aria-hidden="true">{with_code(text)}</p>
        }
    }
}
