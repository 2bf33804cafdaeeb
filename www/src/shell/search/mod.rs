//! One search for jobs, users, hosts, settings and the manual.

mod matches;

use gloo_events::{EventListener, EventListenerOptions};
use gloo_utils::window;
use matches::{Match, Target};
use wasm_bindgen::JsCast;
use web_sys::{HtmlDialogElement, HtmlInputElement};
use yew::prelude::*;

use super::keys::is_taken;
use super::manual::use_manual;
use crate::results::Run;
use crate::same::Same;
use crate::state::{Action, Dispatch, Look, Mode, Step};
use crate::widgets::{Dialog, icon, icons, set_to, with_code};

#[derive(Clone, PartialEq, Properties)]
pub struct SearchProps {
    pub run: Option<Same<Run>>,
    pub dispatch: Dispatch,
}

#[component]
pub fn Search(props: &SearchProps) -> Html {
    let is_open = use_state(|| false);
    let open = is_open.setter();
    use_effect_with((), move |()| {
        let options = EventListenerOptions::enable_prevent_default();
        let listener =
            EventListener::new_with_options(&window(), "keydown", options, move |event| {
                let Some(event) = event.dyn_ref::<KeyboardEvent>() else { return };
                let is_modified = event.ctrl_key() || event.meta_key();
                if event.key() == "/" && !is_taken(event) || event.key() == "k" && is_modified {
                    event.prevent_default();
                    open.set(true);
                }
            });
        || drop(listener)
    });
    html! {
        <>
            <button class="search-button" aria-label="Find" aria-keyshortcuts="/" onclick={set_to(&is_open, true)}>
                {icon(icons::SEARCH)}<span>{"Find"}</span><kbd>{"/"}</kbd>
            </button>
            if *is_open {
                <Dialog title="Find" class="search" onclose={set_to(&is_open, false)}><Finder ..props.clone() /></Dialog>
            }
        </>
    }
}

fn go_to(target: Target, dispatch: &Dispatch) {
    dispatch.dispatch(match target {
        Target::Selection(selection) => {
            dispatch.dispatch(Action::Study(Step::Mode(Mode::Run)));
            Action::Look(Look::Select(Some(selection)))
        }
        Target::Filter(filter) => Action::Filter(filter),
        Target::Setting(key) => Action::Reveal(key),
        Target::Manual(place) => Action::Manual(Some(place)),
    });
}

#[component]
fn Finder(SearchProps { run, dispatch }: &SearchProps) -> Html {
    let (query, active, manual) = (use_state(String::new), use_state(|| 0_usize), use_manual());
    let found = use_memo(((*query).clone(), run.clone(), manual), |(query, run, manual)| {
        matches::all(query, run.as_deref(), manual.as_deref().map_or(&[], |pages| pages))
    });
    let input = use_node_ref();
    use_effect_with(*active, |active| {
        let option =
            window().document().and_then(|it| it.get_element_by_id(&format!("match-{active}")));
        if let Some(option) = option {
            option.scroll_into_view_with_bool(false);
        }
    });
    let choose = {
        let (found, input, dispatch) = (found.clone(), input.clone(), dispatch.clone());
        Callback::from(move |position: usize| {
            let Some(Match { target, .. }) = found.get(position) else { return };
            // The dialog closes first, since that gives the focus back to what opened it.
            if let Some(dialog) =
                input.cast::<HtmlInputElement>().and_then(|it| it.closest("dialog").ok()?)
            {
                dialog.unchecked_into::<HtmlDialogElement>().close();
            }
            go_to(target.clone(), &dispatch);
        })
    };
    let (typed, reset) = (query.setter(), active.setter());
    let oninput = move |event: InputEvent| {
        typed.set(event.target_unchecked_into::<HtmlInputElement>().value());
        reset.set(0);
    };
    let (moved, entered, count) = (active.clone(), choose.clone(), found.len().max(1));
    let onkeydown = move |event: KeyboardEvent| {
        match &*event.key() {
            "ArrowDown" => moved.set((*moved + 1) % count),
            "ArrowUp" => moved.set((*moved + count - 1) % count),
            "Enter" if !event.is_composing() => entered.emit(*moved),
            _ => return,
        }
        event.prevent_default();
    };
    html! {
        <>
            <input ref={input} role="combobox" aria-label="What to find" placeholder="A job, a user, a host, a setting, or words of the manual"
                aria-controls="matches" aria-expanded={(!found.is_empty()).to_string()}
                aria-activedescendant={(*active < found.len()).then(|| format!("match-{}", *active))}
                value={(*query).clone()} autocomplete="off" autocapitalize="off" spellcheck="false" {oninput} {onkeydown} />
            <ul id="matches" role="listbox" aria-label="Matches">
                for (position, it) in found.iter().enumerate() {
                    <li id={format!("match-{position}")} role="option" aria-selected={(position == *active).to_string()}
                        onclick={choose.reform(move |_| position)}>
                        <small>{it.kind}</small><strong>{&it.title}</strong><span>{with_code(&it.detail)}</span>
                    </li>
                }
            </ul>
            if found.is_empty() && !query.trim().is_empty() {
                <p class="note" role="status">{"Nothing has all of these words."}</p>
            }
        </>
    }
}
