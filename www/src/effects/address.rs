//! The address bar.

use gloo_utils::window;
use trainyard::unstable::Shared;

use crate::state::{ELSEWHERE, Entry};

/// Stands for a fragment that the history's entry holds as its state.
const PRIVATE: &str = "private";

/// `None` if the address has no fragment.
pub fn read() -> Option<Result<Shared, String>> {
    let fragment = window().location().hash().ok().filter(|fragment| fragment.len() > 1)?;
    let fragment = match fragment[1..] == *PRIVATE {
        true => held().ok_or_else(|| ELSEWHERE.to_owned()),
        false => Ok(js_sys::decode_uri_component(&fragment).map_or(fragment, String::from)),
    };
    Some(fragment.and_then(|it| Shared::from_link(&it).map_err(|error| error.to_string())))
}

fn held() -> Option<String> {
    window().history().ok()?.state().ok()?.as_string()
}

/// This page's address, with another fragment.
pub fn link(fragment: &str) -> String {
    let address = window().location().href().unwrap_or_default();
    format!("{}#{fragment}", address.split('#').next().unwrap_or_default())
}

pub(super) fn write(Entry { fragment, is_private }: &Entry, is_new: bool) {
    let link = link(if *is_private { PRIVATE } else { fragment });
    let (state, Ok(history)) = (is_private.then_some(&**fragment), window().history()) else {
        return;
    };
    if window().location().href().is_ok_and(|now| now == link) && held().as_deref() == state {
        return;
    }
    // Browsers refuse frequent changes, and the next one makes up for it.
    let _ = if is_new && !is_framed() {
        history.push_state_with_url(&state.into(), "", Some(&link))
    } else {
        history.replace_state_with_url(&state.into(), "", Some(&link))
    };
}

/// In a frame, Back belongs to the page around it.
fn is_framed() -> bool {
    window().parent().ok().flatten().is_some_and(|parent| parent != window())
}

/// The folder that the page is served from, which tells it from other deployments on its origin.
pub(super) fn folder() -> String {
    let path = window().location().pathname().unwrap_or_default();
    path[..path.rfind('/').map_or(0, |slash| slash + 1)].to_owned()
}
