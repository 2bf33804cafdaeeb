//! The address bar, which always holds the scenario and the view.

use trainyard::unstable::{Shared, ViewState};
use trainyard::{Error, Input};
use wasm_bindgen::JsValue;

use crate::canvas::window;
use crate::state::Study;

/// `None` if the address has no fragment.
pub fn read() -> Option<Result<Shared, Error>> {
    let fragment = window().location().hash().ok().filter(|fragment| fragment.len() > 1)?;
    let unescaped = js_sys::decode_uri_component(&fragment).map_or(fragment, String::from);
    Some(Shared::from_link(&unescaped))
}

/// `None` if the run is too large for a link.
pub fn link(input: &Input, view: ViewState, study: &Study) -> Option<String> {
    // Text rarely deflates to a twentieth, and finding out for a large trace would stall the page.
    let length = |input: &Input| {
        let files = input.trace.iter().chain(&input.data).map(|file| file.text.len());
        input.scenario.len() + files.sum::<usize>()
    };
    let longest =
        study.pinned.iter().map(|pinned| length(&pinned.input)).fold(length(input), usize::max);
    if longest > 20 * trainyard::unstable::LONGEST_FRAGMENT {
        return None;
    }
    let fragment = study.shared(input, view).to_fragment()?;
    let address = window().location().href().ok()?;
    Some(format!("{}#{fragment}", address.split('#').next()?))
}

/// Back returns to the address before a `new_entry`. Files too large for a link are left out.
pub fn write(input: &Input, view: ViewState, study: &Study, new_entry: bool) {
    let link = link(input, view.clone(), study)
        .or_else(|| link(&Input::new(&input.scenario), view, &study.without_files()));
    let (Some(link), Ok(history)) = (link, window().history()) else { return };
    let new_entry = new_entry && window().location().href().is_ok_and(|now| now != link);
    // Browsers refuse frequent changes, and the next one makes up for it.
    let _ = if new_entry {
        history.push_state_with_url(&JsValue::NULL, "", Some(&link))
    } else {
        history.replace_state_with_url(&JsValue::NULL, "", Some(&link))
    };
}
