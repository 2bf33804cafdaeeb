//! The scenario's name, and the ways to open another.

use trainyard::Input;
use trainyard::unstable::Draft;
use web_sys::{HtmlElement, HtmlInputElement};
use yew::prelude::*;

use super::gallery;
use super::parts::{element, icon, icons, labelled, text};
use crate::canvas::window;
use crate::files;
use crate::state::{Dispatch, Same};

#[derive(PartialEq, Properties)]
pub struct HeaderProps {
    pub input: Same<Input>,
    pub modes: Html,
    pub dispatch: Dispatch,
    pub children: Html,
}

#[component]
pub fn Header(HeaderProps { input, modes, dispatch, children }: &HeaderProps) -> Html {
    let name = use_memo(input.clone(), |input| {
        let name = Draft::read(&input.scenario)
            .ok()
            .and_then(|draft| draft.effective("name"))
            .unwrap_or_default();
        window().document().inspect(|document| document.set_title(&format!("{name} · Trainyard")));
        name
    });
    let examples = use_memo((), |()| gallery::view(dispatch));
    let brand = element("span", "brand", vec![icon(icons::TRACKS), text("span", "", "Trainyard")]);
    let open = html! { <OpenButton label="Open" class="quiet" dispatch={dispatch.clone()} /> };
    let actions =
        labelled("nav", "", "Scenario", vec![(*examples).clone(), open, children.clone()]);
    element("header", "", vec![brand, text("h1", "", &name), modes.clone(), actions])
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
    let onclick = move |_| clicked.cast::<HtmlElement>().iter().for_each(HtmlElement::click);
    let onchange = move |event: Event| {
        let chooser: HtmlInputElement = event.target_unchecked_into();
        files::open(chooser.files(), dispatch.clone());
        // So that the same file can be opened again after it has been fixed.
        chooser.set_value("");
    };
    html! {
        <>
            <button class={*class} title="A trace, data to learn from, a scenario or a .trainyard file" {onclick}>{*label}</button>
            <input ref={chooser} type="file" multiple=true hidden=true {onchange} />
        </>
    }
}
