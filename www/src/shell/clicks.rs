//! Keeps the second half of a double click from pressing what the first half put under the pointer.

use gloo_events::{EventListener, EventListenerOptions, EventListenerPhase};
use gloo_utils::window;
use wasm_bindgen::JsCast;
use web_sys::Element;
use yew::prelude::*;

/// The name of the button that a click is on. Play and Pause are left out, since each is meant to
/// follow the other.
fn button_name(click: &MouseEvent) -> Option<String> {
    let target = click.target()?.dyn_into::<Element>().ok()?;
    let button = target.closest("button:not(.transport > *)").ok()??;
    button.get_attribute("aria-label").or_else(|| button.text_content())
}

#[hook]
pub fn use_double_click_guard() {
    use_effect_with((), |()| {
        let options = EventListenerOptions { phase: EventListenerPhase::Capture, passive: false };
        let mut first = None;
        let listener = EventListener::new_with_options(&window(), "click", options, move |event| {
            let Some(click) = event.dyn_ref::<MouseEvent>() else { return };
            let name = button_name(click);
            if click.detail() < 2 {
                first = name;
            // In a list, the next entry's Remove takes the place of the last one's.
            } else if name.as_ref().is_some_and(|it| name != first || it.starts_with("Remove")) {
                event.prevent_default();
                event.stop_propagation();
            }
        });
        || drop(listener)
    });
}
