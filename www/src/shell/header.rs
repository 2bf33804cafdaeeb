//! The scenario's name, in the header and in the tab's title.

use gloo_utils::window;
use trainyard::Input;
use trainyard::unstable::Draft;
use yew::prelude::*;

use crate::same::Same;
use crate::widgets::{icon, icons};

#[derive(PartialEq, Properties)]
pub struct TitleProps {
    pub input: Same<Input>,
}

#[component]
pub fn Title(TitleProps { input }: &TitleProps) -> Html {
    // The name stays while the text cannot be read.
    let last = use_mut_ref(String::new);
    if let Ok(draft) = Draft::read(&input.scenario) {
        last.replace(draft.effective("name").unwrap_or_default());
    }
    let name = last.borrow().clone();
    use_effect_with(name.clone(), |name| {
        if let Some(document) = window().document() {
            document.set_title(&format!("{name} · Trainyard"));
        }
    });
    html! {
        <>
            <span class="brand">{icon(icons::TRACKS)}<span>{"Trainyard"}</span></span>
            <h1>{name}</h1>
        </>
    }
}
