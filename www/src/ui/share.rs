//! Share: a link that holds the whole run, or a file if that is too large.

use trainyard::Input;
use wasm_bindgen_futures::{JsFuture, spawn_local};
use web_sys::HtmlInputElement;
use yew::prelude::*;

use super::parts::Dialog;
use crate::canvas::window;
use crate::state::{Dispatch, Same, Study, View};
use crate::words::counted;
use crate::{address, files};

#[derive(Clone, PartialEq, Properties)]
pub struct ShareProps {
    pub input: Same<Input>,
    pub view: View,
    pub study: Study,
    pub dispatch: Dispatch,
}

#[component]
pub fn Share(props: &ShareProps) -> Html {
    // The run as it was when the button was pressed, since the cursor may be moving.
    let shared = use_state(|| None::<ShareProps>);
    let (opener, closer, now) = (shared.setter(), shared.setter(), props.clone());
    html! {
        <>
            <button class="primary" onclick={move |_| opener.set(Some(now.clone()))}>{"Share"}</button>
            if let Some(props) = (*shared).clone() {
                <Dialog title="Share this run" onclose={move |()| closer.set(None)}><Ways ..props /></Dialog>
            }
        </>
    }
}

#[component]
fn Ways(ShareProps { input, view, study, dispatch }: &ShareProps) -> Html {
    let link = use_memo((), |()| address::link(input, (*view).into(), study));
    let (copy_label, maker) = (use_state(|| "Copy link"), dispatch.clone());
    // A variant may hold a file that the scenario being edited does not.
    let (mut traces, mut data) = (Vec::new(), Vec::new());
    for input in [&**input].into_iter().chain(study.pinned.iter().map(|pinned| &pinned.input)) {
        for (names, file) in [(&mut traces, &input.trace), (&mut data, &input.data)] {
            names
                .extend(file.as_ref().map(|file| &*file.name).filter(|name| !names.contains(name)));
        }
    }
    let (saved, view, study, dispatch) = (input.clone(), *view, study.clone(), dispatch.clone());
    let save = move |_| {
        files::save("run.trainyard", &study.shared(&saved, view.into()).to_bytes(), &dispatch)
    };
    html! {
        <>
            if !traces.is_empty() {
                <p class="caution">{format!("This holds all of {}, with any user, account or job names in it.", traces.join(" and "))}</p>
            }
            if !data.is_empty() {
                <p class="caution">{format!("This holds all of {}, with any personal data or client names in it.", data.join(" and "))}</p>
            }
            if let Some(link) = &*link {
                <p>{"The link holds the scenario, the seed, the view, and any comparison or sweep. No server sees them, and any browser gives the same figures."}</p>
                {copy_box("share-link", "Link", link, &copy_label)}
            } else {
                <p>{"This run is too large for a link. Save it as a file, which opens the same way when it is dropped on the page."}</p>
            }
            <p class="row">
                <small>{link.as_deref().map(|link| counted(link.len(), "character"))}</small>
                <button onclick={save}>{"Save as a file"}</button>
            </p>
            if let Some(link) = (*link).clone() {
                <super::lesson::Maker {link} input={input.clone()} dispatch={maker} />
            }
        </>
    }
}

/// Text to copy, in a box with this `id` and `name`.
pub fn copy_box(
    id: &'static str,
    name: &'static str,
    text: &str,
    label: &UseStateHandle<&'static str>,
) -> Html {
    let (copied, outcome) = (text.to_owned(), label.setter());
    let copy = move |_| {
        // Only pages served over HTTPS or from this computer have a clipboard.
        let written = window()
            .is_secure_context()
            .then(|| window().navigator().clipboard().write_text(&copied));
        let outcome = outcome.clone();
        spawn_local(async move {
            let is_copied = if let Some(written) = written {
                JsFuture::from(written).await.is_ok()
            } else {
                false
            };
            outcome.set(if is_copied { "Copied" } else { "Copy it by hand" });
        });
    };
    let onfocus = |event: FocusEvent| event.target_unchecked_into::<HtmlInputElement>().select();
    html! {
        <p class="row">
            <input {id} aria-label={name} readonly=true value={text.to_owned()} {onfocus} />
            <button class="primary" aria-live="polite" onclick={copy}>{**label}</button>
        </p>
    }
}
