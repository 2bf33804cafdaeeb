//! Lessons: links whose page shows only a few controls, to be set in another page.

mod controls;
mod maker;

pub use controls::Controls;
use gloo_utils::window;
pub use maker::Maker;
use trainyard::unstable::Shared;
use web_sys::HtmlAnchorElement;
use yew::prelude::*;

/// The same link with other controls. `None` if it is then too long.
fn with_controls(link: &str, controls: &[String]) -> Option<String> {
    let shared = Shared { controls: controls.to_vec(), ..Shared::from_link(link).ok()? };
    Some(format!("{}#{}", link.split('#').next()?, shared.to_fragment()?))
}

/// Leads to the whole page, in a tab of its own.
pub fn way_out() -> Html {
    // The address changes with every edit, so it is read just before any way of following the link.
    let aim = Callback::from(|event: Event| {
        if let Some(link) = window().location().href().ok().and_then(|it| with_controls(&it, &[])) {
            event.target_unchecked_into::<HtmlAnchorElement>().set_href(&link);
        }
    });
    html! {
        <a class="way-out" href="./" target="_blank" onpointerdown={aim.reform(Event::from)}
            onfocus={aim.reform(Event::from)} onclick={aim.reform(Event::from)}>{"Open in full"}</a>
    }
}
