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

/// A lesson's, or none. They stay in the address as it changes.
pub fn controls() -> Vec<String> {
    read().and_then(Result::ok).map(|shared| shared.controls).unwrap_or_default()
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
    let fragment = Shared { controls: controls(), ..study.shared(input, view) }.to_fragment()?;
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
    let _ = if new_entry && !is_framed() {
        history.push_state_with_url(&JsValue::NULL, "", Some(&link))
    } else {
        history.replace_state_with_url(&JsValue::NULL, "", Some(&link))
    };
    note_edits_ahead(None);
}

/// In the tab's own storage: an address, a space, and the scenario that it has yet to be given.
const AHEAD: &str = "trainyard-edits";

/// The address waits for a pause and for the engine, but a reload does not.
pub fn note_edits_ahead(scenario: Option<&str>) {
    if let (Ok(Some(storage)), Ok(address)) =
        (window().session_storage(), window().location().href())
    {
        // If there is no room, the address still gets them.
        let _ = storage.remove_item(AHEAD);
        let _ = scenario.map(|scenario| storage.set_item(AHEAD, &format!("{address} {scenario}")));
    }
}

pub fn edits_ahead() -> Option<String> {
    let noted = window().session_storage().ok()??.get_item(AHEAD).ok()??;
    Some(noted.strip_prefix(&window().location().href().ok()?)?.strip_prefix(' ')?.to_owned())
}

/// In a frame, Back belongs to the page around it.
pub fn is_framed() -> bool {
    window().parent().ok().flatten().is_some_and(|parent| parent != window())
}
