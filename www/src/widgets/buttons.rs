//! Buttons that look and speak alike wherever they are.

use web_sys::{HtmlElement, HtmlInputElement};
use yew::prelude::*;

use super::{icon, icons};
use crate::effects::files;
use crate::state::Dispatch;

#[derive(PartialEq, Properties)]
pub struct ToggleProps {
    pub is_on: bool,
    pub onclick: Callback<MouseEvent>,
    #[prop_or_default]
    pub class: Classes,
    pub children: Html,
}

/// One of several buttons, such as tabs, of which one is on.
#[component]
pub fn Toggle(ToggleProps { is_on, onclick, class, children }: &ToggleProps) -> Html {
    html! {
        <button class={class.clone()} aria-pressed={is_on.to_string()} {onclick}>{children.clone()}</button>
    }
}

pub fn icon_button(path: &'static str, label: &str, onclick: Callback<MouseEvent>) -> Html {
    let label = AttrValue::from(label.to_owned());
    html! { <button class="quiet square" title={&label} aria-label={&label} {onclick}>{icon(path)}</button> }
}

pub fn plus_button(label: &str, onclick: Callback<MouseEvent>) -> Html {
    html! { <button class="adder" {onclick}>{icon(icons::PLUS)}{label}</button> }
}

#[derive(PartialEq, Properties)]
pub struct OpenButtonProps {
    pub label: &'static str,
    #[prop_or_default]
    pub class: &'static str,
    pub dispatch: Dispatch,
}

#[component]
pub fn OpenButton(OpenButtonProps { label, class, dispatch }: &OpenButtonProps) -> Html {
    let chooser = use_node_ref();
    let (clicked, dispatch) = (chooser.clone(), dispatch.clone());
    let onclick = move |_| {
        if let Some(chooser) = clicked.cast::<HtmlElement>() {
            chooser.click();
        }
    };
    let onchange = move |event: Event| {
        let chooser: HtmlInputElement = event.target_unchecked_into();
        files::open(chooser.files(), dispatch.clone());
        // So that the same file can be opened again after it has been fixed.
        chooser.set_value("");
    };
    html! {
        <>
            <button class={*class} title="A trace, a Slurm cluster's files, data to learn from, a scenario or a .trainyard file" {onclick}>{*label}</button>
            <input ref={chooser} type="file" multiple=true hidden=true {onchange} />
        </>
    }
}
