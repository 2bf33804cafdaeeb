//! A box whose text counts once Enter is pressed or the focus leaves.

use web_sys::HtmlInputElement;
use yew::prelude::*;

pub fn entry(
    label: &str,
    value: &str,
    placeholder: &'static str,
    ondone: Callback<String>,
) -> Html {
    html! { <Entry label={label.to_owned()} value={value.to_owned()} {placeholder} {ondone} /> }
}

#[derive(PartialEq, Properties)]
struct EntryProps {
    label: AttrValue,
    value: AttrValue,
    placeholder: AttrValue,
    ondone: Callback<String>,
}

#[component]
fn Entry(EntryProps { label, value, placeholder, ondone }: &EntryProps) -> Html {
    // Results that arrive meanwhile render it again, and must not undo the typing.
    let typed = use_state(|| None::<AttrValue>);
    let read = |event: &Event| event.target_unchecked_into::<HtmlInputElement>().value();
    let (typing, ending, leaving) = (typed.setter(), typed.setter(), typed.setter());
    let ondone = ondone.clone();
    let oninput = move |event: InputEvent| typing.set(Some(read(&event).into()));
    let onchange = move |event: Event| {
        ondone.emit(read(&event));
        ending.set(None);
    };
    html! {
        <input aria-label={label} value={typed.as_ref().unwrap_or(value)} {placeholder} {oninput} {onchange}
            onblur={move |_| leaving.set(None)} autocomplete="off" autocapitalize="off" spellcheck="false" />
    }
}
