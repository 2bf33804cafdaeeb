//! The scenario, as a form and as text. Both edit the same text.

mod field;
mod form;
mod lists;
mod text;

use trainyard::unstable::Draft;
use trainyard::{Error, Input};
use yew::prelude::*;

use crate::state::{Dispatch, Run, Same};

#[derive(Clone, PartialEq, Properties)]
pub struct EditorProps {
    pub input: Same<Input>,
    pub run: Option<Same<Run>>,
    pub model_names: Vec<String>,
    pub error: Option<Error>,
    pub dispatch: Dispatch,
}

#[component]
pub fn Editor(props: &EditorProps) -> Html {
    let is_text = use_state(|| false);
    let tab = |name: &'static str, shows_text: bool| {
        let show = is_text.setter();
        html! { <button aria-pressed={(*is_text == shows_text).to_string()} onclick={move |_| show.set(shows_text)}>{name}</button> }
    };
    let body = match (!*is_text).then(|| Draft::read(&props.input.scenario)) {
        None => text::view(props),
        Some(Ok(draft)) => form::view(&field::Form { draft, props }),
        Some(Err(error)) => html! {
            <div class="empty"><p>{"The form needs text that it can read."}</p><p class="problem">{error.to_string()}</p>{tab("Fix it in the text", true)}</div>
        },
    };
    html! {
        <aside class="editor" aria-label="Scenario editor">
            <div class="tabs">{tab("Form", false)}{tab("TOML", true)}</div>
            <div class="body">{body}</div>
        </aside>
    }
}
