//! Lessons: links whose page shows only a few controls, to be set in another page.

mod maker;

pub use maker::Maker;
use trainyard::unstable::Shared;
use web_sys::HtmlAnchorElement;
use yew::prelude::*;

use super::editor::EditorProps;
use super::editor::chosen::Chosen;
use super::parts::{clickable, tagged};
use crate::canvas::window;
use crate::state::State;

/// The same link with other controls. `None` if it is then too long.
fn with_controls(link: &str, controls: &[String]) -> Option<String> {
    let shared = Shared { controls: controls.to_vec(), ..Shared::from_link(link).ok()? };
    Some(format!("{}#{}", link.split('#').next()?, shared.to_fragment()?))
}

pub fn controls(state: &State, editor: EditorProps) -> Html {
    html! { <Chosen {editor} keys={state.controls.clone()} /> }
}

/// Leads to the whole page, in a tab of its own.
pub fn way_out() -> Html {
    // Worked out when it is used, since the address changes with every edit.
    let aim = |event: MouseEvent| {
        if let Some(link) = window().location().href().ok().and_then(|it| with_controls(&it, &[])) {
            event.target_unchecked_into::<HtmlAnchorElement>().set_href(&link);
        }
    };
    let values = ["way-out", "./", "_blank"];
    let words = vec!["Open in full".into()];
    clickable(tagged("a", &["class", "href", "target"], &values, words), aim.into())
}
