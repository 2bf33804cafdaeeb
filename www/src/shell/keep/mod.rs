//! Undo, redo and Saved.

mod saved;

use gloo_events::{EventListener, EventListenerOptions};
use gloo_utils::window;
use trainyard::Input;
use trainyard::unstable::Shared;
use wasm_bindgen::JsCast;
use web_sys::Element;
use yew::prelude::*;

use crate::same::Same;
use crate::state::{Action, Dispatch, Study, View};
use crate::widgets::{Dialog, icon, icons, on, set_to};

#[derive(Clone, PartialEq, Properties)]
pub struct KeepProps {
    pub input: Same<Input>,
    pub view: View,
    pub study: Study,
    pub can_undo: bool,
    pub can_redo: bool,
    pub dispatch: Dispatch,
}

#[component]
pub fn Keep(props: &KeepProps) -> Html {
    let dispatch = props.dispatch.clone();
    use_effect_with((), move |()| {
        let options = EventListenerOptions::enable_prevent_default();
        let listener =
            EventListener::new_with_options(&window(), "keydown", options, move |event| {
                if let Some(action) = event.dyn_ref().and_then(shortcut) {
                    event.prevent_default();
                    dispatch.dispatch(action);
                }
            });
        || drop(listener)
    });
    // The run as it was when the button was pressed.
    let saving = use_state(|| None::<Same<Shared>>);
    let (now, opener, dispatch) = (props.clone(), saving.setter(), &props.dispatch);
    let open = move |_| opener.set(Some(Same::new(now.study.shared(&now.input, now.view.into()))));
    // A button that is really disabled would drop the focus at the last step.
    let travel = |path, name: &'static str, is_possible: bool, action: fn() -> Action| {
        html! {
            <button class="quiet square" title={name} aria-label={name} aria-disabled={(!is_possible).then_some("true")}
                onclick={on(dispatch, action)}>{icon(path)}</button>
        }
    };
    html! {
        <section class="keep" aria-label="Edits">
            {travel(icons::UNDO, "Undo edit", props.can_undo, || Action::Undo)}
            {travel(icons::REDO, "Redo edit", props.can_redo, || Action::Redo)}
            <button class="quiet" onclick={open}>{"Saved"}</button>
            if let Some(shared) = (*saving).clone() {
                <Dialog title="Saved in this browser" onclose={set_to(&saving, None)}>
                    <saved::Saved {shared} dispatch={dispatch.clone()} />
                </Dialog>
            }
        </section>
    }
}

/// A box that is being typed in keeps the browser's own undo. The text editor has the page's.
fn shortcut(event: &KeyboardEvent) -> Option<Action> {
    let typing = "input:not([type=range], [type=checkbox]), dialog";
    let target = event.target().and_then(|target| target.dyn_into::<Element>().ok());
    let is_typing = target.is_some_and(|target| matches!(target.closest(typing), Ok(Some(_))));
    if is_typing || event.alt_key() || !(event.ctrl_key() || event.meta_key()) {
        return None;
    }
    match (event.key().to_ascii_lowercase().as_str(), event.shift_key()) {
        ("z", false) => Some(Action::Undo),
        ("z", true) => Some(Action::Redo),
        ("y", false) if event.ctrl_key() => Some(Action::Redo),
        _ => None,
    }
}
