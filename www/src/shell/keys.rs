//! Keyboard shortcuts, and the list of them.

use gloo_events::{EventListener, EventListenerOptions};
use gloo_utils::window;
use wasm_bindgen::JsCast;
use web_sys::Element;
use yew::prelude::*;

use crate::state::{Action, Dispatch, Look};
use crate::views::STEP;
use crate::widgets::{Dialog, set_to};

const LISTED: [(&[&str], &str); 11] = [
    (&["/"], "Find jobs, users, hosts, settings and the manual"),
    (&["Space"], "Play or pause"),
    (&[",", "."], "Step back, step forward"),
    (&["W", "S"], "Zoom in and out; so do the wheel and a pinch"),
    (&["A", "D"], "Pan; so does a drag"),
    (&["F"], "Fit the whole run; a double click fits one job"),
    (&["←", "↑", "↓", "→"], "On the map, select hosts, links and switches"),
    (&["Ctrl", "Z"], "Undo an edit"),
    (&["Ctrl", "Shift", "Z"], "Redo it"),
    (&["Esc"], "Clear the selection"),
    (&["?"], "Show this list"),
];

fn shortcut(key: &str, is_playing: bool) -> Option<Look> {
    Some(match key {
        " " => Look::Play(!is_playing),
        "," => Look::Advance(-STEP),
        "." => Look::Advance(STEP),
        "w" => Look::Zoom { factor: 0.7, around: None },
        "s" => Look::Zoom { factor: 1.0 / 0.7, around: None },
        "a" => Look::Pan(-0.15),
        "d" => Look::Pan(0.15),
        "f" => Look::Fit,
        "escape" => Look::Select(None),
        _ => return None,
    })
}

/// Keys are off while typing, and Space still presses a button.
pub(super) fn is_taken(event: &KeyboardEvent) -> bool {
    let typing = "input:not([type=range]), .source, select, dialog, [popover]";
    let takers =
        if event.key() == " " { format!("{typing}, button, summary") } else { typing.to_owned() };
    let target = event.target().and_then(|target| target.dyn_into::<Element>().ok());
    let is_modified = event.ctrl_key() || event.meta_key() || event.alt_key();
    is_modified || target.is_some_and(|target| matches!(target.closest(&takers), Ok(Some(_))))
}

#[derive(PartialEq, Properties)]
pub struct KeysProps {
    pub is_playing: bool,
    pub dispatch: Dispatch,
}

#[component]
pub fn Keys(KeysProps { is_playing, dispatch }: &KeysProps) -> Html {
    let is_listed = use_state(|| false);
    let (dispatch, list) = (dispatch.clone(), is_listed.setter());
    use_effect_with(*is_playing, move |&is_playing| {
        let options = EventListenerOptions::enable_prevent_default();
        let listener =
            EventListener::new_with_options(&window(), "keydown", options, move |event| {
                let Some(event) = event.dyn_ref::<KeyboardEvent>().filter(|event| !is_taken(event))
                else {
                    return;
                };
                if event.key() == "?" {
                    list.set(true);
                } else if let Some(look) = shortcut(&event.key().to_ascii_lowercase(), is_playing) {
                    if event.key() == " " {
                        event.prevent_default();
                    }
                    dispatch.dispatch(Action::Look(look));
                }
            });
        || drop(listener)
    });
    html! {
        <>
            <button class="quiet square keys-button" title="Keys (?)" aria-label="Keys" onclick={set_to(&is_listed, true)}>{"?"}</button>
            if *is_listed {
                <Dialog title="Keys" onclose={set_to(&is_listed, false)}>
                    <dl class="keys">
                        for (keys, meaning) in LISTED {
                            <dt>for key in keys { <kbd>{*key}</kbd> }</dt>
                            <dd>{meaning}</dd>
                        }
                    </dl>
                </Dialog>
            }
        </>
    }
}
