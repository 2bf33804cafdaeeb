//! Text to copy, and the button that copies it.

use gloo_utils::window;
use wasm_bindgen_futures::{JsFuture, spawn_local};
use web_sys::HtmlInputElement;
use yew::prelude::*;

#[derive(PartialEq, Properties)]
pub struct CopyBoxProps {
    pub id: &'static str,
    /// The box's name, for screen readers.
    pub name: &'static str,
    pub text: AttrValue,
    /// The button's label, until this very text has been copied.
    pub label: &'static str,
}

#[component]
pub fn CopyBox(CopyBoxProps { id, name, text, label }: &CopyBoxProps) -> Html {
    // The text of the last attempt, and whether that worked.
    let attempt = use_state(|| None::<(AttrValue, bool)>);
    let label = match &*attempt {
        Some((copied, true)) if copied == text => "Copied",
        Some((copied, false)) if copied == text => "Copy it by hand",
        _ => label,
    };
    let (copied, keep) = (text.clone(), attempt.setter());
    let onclick = move |_| {
        let (copied, keep) = (copied.clone(), keep.clone());
        spawn_local(async move {
            // Only pages served over HTTPS or from this computer have a clipboard.
            let is_copied = window().is_secure_context()
                && JsFuture::from(window().navigator().clipboard().write_text(&copied))
                    .await
                    .is_ok();
            keep.set(Some((copied, is_copied)));
        });
    };
    let onfocus = |event: FocusEvent| event.target_unchecked_into::<HtmlInputElement>().select();
    html! {
        <p class="row">
            <input id={*id} aria-label={*name} readonly=true value={text} {onfocus} />
            <button class="primary" aria-live="polite" {onclick}>{label}</button>
        </p>
    }
}
