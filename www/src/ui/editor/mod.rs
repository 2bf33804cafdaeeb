//! The scenario, as a form and as text. Both edit the same text.

pub mod chosen;
mod field;
mod form;
mod lists;
mod text;

use std::rc::Rc;

use trainyard::unstable::Draft;
use trainyard::{Error, Input};
use yew::prelude::*;

use super::parts::{self, element, labelled};
use crate::state::{Dispatch, Same};

#[derive(Clone, PartialEq, Properties)]
pub struct EditorProps {
    pub input: Same<Input>,
    /// All that it needs of the run, so that partial results do not render it again.
    pub owners: Rc<Vec<String>>,
    pub model_names: Vec<String>,
    pub error: Option<Error>,
    pub dispatch: Dispatch,
}

#[component]
pub fn Editor(props: &EditorProps) -> Html {
    let is_text = use_state(|| false);
    let tab = |name: &'static str, shows_text: bool| {
        let show = is_text.setter();
        parts::tab(name, *is_text == shows_text, Callback::from(move |_| show.set(shows_text)))
    };
    let body = match (!*is_text).then(|| Draft::read(&props.input.scenario)) {
        None => text::view(props),
        Some(Ok(draft)) => form::view(&field::Form { draft, props, shown: Default::default() }),
        Some(Err(error)) => {
            let advice = parts::text("p", "", "The form needs text that it can read.");
            let problem = parts::text("p", "problem", &error.to_string());
            element("div", "empty", vec![advice, problem, tab("Fix it in the text", true)])
        }
    };
    let tabs = element("div", "tabs", vec![tab("Form", false), tab("TOML", true)]);
    labelled("aside", "editor", "Scenario editor", vec![tabs, element("div", "body", vec![body])])
}
