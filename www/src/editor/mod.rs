//! The scenario, as a form, as text, and by its script alone. All edit the same text.

mod assist;
pub mod conventions;
mod extras;
mod field;
mod form;
pub mod schema;
mod script;
mod script_assist;
mod tables;
mod text;

use std::rc::Rc;

pub use field::Field;
pub use form::Form;
use gloo_timers::callback::Timeout;
use gloo_utils::window;
use trainyard::unstable::{Draft, SCRIPT_KEY};
use trainyard::{Error, Input};
use wasm_bindgen::JsCast;
use web_sys::{HtmlElement, ScrollIntoViewOptions, ScrollLogicalPosition};
use yew::prelude::*;

use crate::same::Same;
use crate::state::Dispatch;
use crate::widgets::panes::{Pane, PaneButtons, Splitter, use_panes};
use crate::widgets::{Toggle, set_to, with_code};

#[derive(Clone, PartialEq, Properties)]
pub struct EditorProps {
    pub input: Same<Input>,
    /// All that it needs of the run, so that partial results do not render it again.
    pub owners: Rc<Vec<String>>,
    pub model_names: Vec<String>,
    pub error: Option<Error>,
    /// The key that a search or a warning last asked for.
    pub revealed: Option<Same<String>>,
    pub dispatch: Dispatch,
}

#[derive(Clone, Copy, PartialEq)]
enum Mode {
    Form,
    Toml,
    Script,
}

#[component]
pub fn Editor(props: &EditorProps) -> Html {
    let (mode, panes) = (use_state_eq(|| Mode::Form), use_panes());
    // A scenario that comes with a script is about that script.
    let about = use_memo(props.input.clone(), |input| {
        let draft = Draft::read(&input.scenario).ok();
        draft.map_or((false, None), |draft| (draft.get(SCRIPT_KEY).is_some(), draft.get("name")))
    });
    let ((has_script, name), shown) = ((*about).clone(), mode.clone());
    use_effect_with(has_script, move |has_script| {
        if *has_script && *shown == Mode::Form {
            shown.set(Mode::Script);
        }
    });
    // Another scenario that has none does not open on an empty editor.
    let shown = mode.clone();
    use_effect_with(name, move |_| {
        if !has_script && *shown == Mode::Script {
            shown.set(Mode::Form);
        }
    });
    let (show, layout) = (mode.setter(), panes.clone());
    use_effect_with(props.revealed.clone(), move |revealed| {
        let reveal = revealed.clone().map(|key| {
            show.set(if *key == SCRIPT_KEY { Mode::Script } else { Mode::Form });
            layout.set(layout.showing(Pane::Editor));
            // The control may only appear with the next render.
            gloo_render::request_animation_frame(move |_| _ = go_to(&key))
        });
        || drop(reveal)
    });
    // The form is the slowest part to build, so the page's first frame goes without it.
    let is_painted = use_state(|| false);
    let painted = is_painted.setter();
    use_effect_with((), move |()| {
        let frame = gloo_render::request_animation_frame(move |_| {
            _ = Timeout::new(0, move || painted.set(true)).forget()
        });
        || drop(frame)
    });
    let is_folded = panes.is_folded(Pane::Editor, false);
    let body = match (*mode != Mode::Toml && *is_painted).then(|| Form::read(props)) {
        None if *mode != Mode::Toml => Html::default(),
        None => html! { <text::Text props={props.clone()} /> },
        Some(Ok(form)) if *mode == Mode::Script => script::view(props, &form.draft),
        Some(Ok(form)) => form::view(&form),
        Some(Err(error)) => html! {
            <div class="empty">
                <p>{"The form needs text that it can read."}</p>
                <p class="problem">{with_code(&error.to_string())}</p>
                <button onclick={set_to(&mode, Mode::Toml)}>{"Fix it in the text"}</button>
            </div>
        },
    };
    html! {
        <aside class={classes!("editor", is_folded.then_some("folded"))} aria-label="Scenario editor">
            <div class="tabs">
                for (own, name) in [(Mode::Form, "Form"), (Mode::Toml, "TOML"), (Mode::Script, "Script")] {
                    <Toggle is_on={*mode == own} onclick={set_to(&mode, own)}>{name}</Toggle>
                }
                <PaneButtons pane={Pane::Editor} {is_folded} />
            </div>
            <div class="body">{body}</div>
            <Splitter pane={Pane::Editor} />
        </aside>
    }
}

/// Focuses the control of `key`, or else the first one of the nearest table or list around it.
fn go_to(key: &str) -> Option<()> {
    let document = window().document()?;
    let mut keys = std::iter::successors(Some(key), |key| Some(key.rsplit_once('.')?.0));
    let found = keys.find_map(|key| document.get_element_by_id(key))?;
    if let Ok(Some(section)) = found.closest("details") {
        section.set_attribute("open", "").ok()?;
    }
    let options = ScrollIntoViewOptions::new();
    options.set_block(ScrollLogicalPosition::Center);
    let inner = |selector| found.query_selector(selector).ok().flatten();
    let control = inner("input, select").or_else(|| inner("button")).unwrap_or(found.clone());
    control.scroll_into_view_with_scroll_into_view_options(&options);
    control.dyn_into::<HtmlElement>().ok()?.focus().ok()
}
