//! Controls that each edit one key of the scenario.

use trainyard::unstable::{Choice, Draft, MENUS};
use web_sys::{HtmlInputElement, HtmlSelectElement};
use yew::prelude::*;

use super::EditorProps;
use crate::state::{Action, Dispatch};
use crate::ui::on;
use crate::ui::parts::with_code;

pub struct Form<'a> {
    pub draft: Draft,
    pub props: &'a EditorProps,
}

/// The words of one control.
#[derive(Clone, Copy)]
pub struct Words {
    pub label: &'static str,
    /// One line of explanation.
    pub hint: &'static str,
    /// What an empty box means, where the key has no default to show.
    pub empty: &'static str,
}

pub const fn words(label: &'static str, hint: &'static str) -> Words {
    Words { label, hint, empty: "" }
}

impl Words {
    pub const fn or(self, empty: &'static str) -> Self {
        Self { empty, ..self }
    }
}

impl Form<'_> {
    /// A handler that sets `key`, or with an empty value removes it.
    pub fn setter<E>(&self, key: &str, value: &'static str) -> Callback<E> {
        let key = key.to_owned();
        on(&self.props.dispatch, move || Action::Set { key: key.clone(), value: value.to_owned() })
    }

    /// The engine's complaint about `key` itself or, if `inside`, about anything in it.
    fn complaint(&self, key: &str, inside: bool) -> Option<&str> {
        let error = self.props.error.as_ref()?;
        let rest = error.key.as_ref()?.strip_prefix(key)?;
        (rest.is_empty() || inside && rest.starts_with('.')).then_some(&error.message)
    }

    /// Always one node, so that a box before it is not rebuilt, and keeps the focus, when it appears.
    pub fn problem(&self, key: &str, inside: bool) -> Html {
        html! { if let Some(message) = self.complaint(key, inside) { <p class="problem">{with_code(message)}</p> } }
    }

    fn field(&self, key: &str, words: Words, control: Html) -> Html {
        html! {
            <>
                <div class="field" title={words.hint}>
                    <label for={key.to_owned()}>{words.label}</label>
                    {control}
                    <p class="hint" id={format!("{key}-hint")}>{words.hint}</p>
                </div>
                {self.problem(key, true)}
            </>
        }
    }

    pub fn text(&self, key: &str, words: Words) -> Html {
        let (value, placeholder) = (
            self.draft.get(key).unwrap_or_default(),
            self.draft.default_of(key).filter(|value| value != "{}"),
        );
        let placeholder = placeholder.unwrap_or_else(|| words.empty.to_owned());
        let (is_invalid, dispatch) =
            (self.complaint(key, true).is_some(), self.props.dispatch.clone());
        self.field(
            key,
            words,
            html! { <TextBox id={key.to_owned()} {value} {placeholder} {is_invalid} {dispatch} /> },
        )
    }

    pub fn flag(&self, key: &str, words: Words) -> Html {
        let checked = self.draft.get(key).is_some_and(|value| value == "true");
        let onchange = self.setter(key, if checked { "" } else { "true" });
        self.field(key, words, html! { <input type="checkbox" id={key.to_owned()} aria-describedby={format!("{key}-hint")} {checked} {onchange} /> })
    }

    /// One of `names`. If the words say what empty means, that is a choice too.
    pub fn select(&self, key: &str, words: Words, names: impl IntoIterator<Item = String>) -> Html {
        let chosen = self.draft.effective(key).unwrap_or_default();
        let mut names: Vec<String> =
            (!words.empty.is_empty()).then(String::new).into_iter().chain(names).collect();
        if !names.contains(&chosen) {
            names.push(chosen.clone());
        }
        let (dispatch, edited) = (self.props.dispatch.clone(), key.to_owned());
        let onchange = move |event: Event| {
            dispatch.dispatch(Action::Set {
                key: edited.clone(),
                value: event.target_unchecked_into::<HtmlSelectElement>().value(),
            });
        };
        let control = html! {
            <select id={key.to_owned()} aria-describedby={format!("{key}-hint")} {onchange}>
                for name in names {
                    <option key={name.clone()} value={name.clone()} selected={name == chosen}>{if name.is_empty() { words.empty } else { &name }}</option>
                }
            </select>
        };
        self.field(key, words, control)
    }

    /// The names that the engine has registered for `key`.
    pub fn names(&self, key: &str) -> Vec<String> {
        self.choices(key).map(|choice| choice.name.to_owned()).collect()
    }

    /// The registered choice that `key` is set to.
    pub fn chosen(&self, key: &str) -> Option<Choice> {
        let name = self.draft.effective(key)?;
        self.choices(key).find(|choice| choice.name == name)
    }

    fn choices(&self, key: &str) -> impl Iterator<Item = Choice> {
        MENUS
            .iter()
            .filter(move |menu| menu.key == key)
            .flat_map(|menu| menu.choices.iter().copied())
    }
}

#[derive(PartialEq, Properties)]
struct TextBoxProps {
    id: AttrValue,
    value: AttrValue,
    placeholder: AttrValue,
    is_invalid: bool,
    dispatch: Dispatch,
}

/// Shows what is being typed, and the scenario's own spelling of it once the focus leaves.
#[component]
fn TextBox(TextBoxProps { id, value, placeholder, is_invalid, dispatch }: &TextBoxProps) -> Html {
    let typed = use_state(|| None::<AttrValue>);
    let (typing, leaving, key, dispatch) =
        (typed.setter(), typed.setter(), id.to_string(), dispatch.clone());
    let oninput = move |event: InputEvent| {
        let value = event.target_unchecked_into::<HtmlInputElement>().value();
        typing.set(Some(value.clone().into()));
        dispatch.dispatch(Action::Set { key: key.clone(), value });
    };
    // Back or a dropped file can change the value while the box has the focus.
    let squeezed = |text: &str| text.replace([' ', '"', '\''], "");
    let value = (*typed)
        .clone()
        .filter(|typed| squeezed(typed) == squeezed(value))
        .unwrap_or_else(|| value.clone());
    html! {
        <input {id} {value} {placeholder} aria-invalid={is_invalid.to_string()} aria-describedby={format!("{id}-hint")}
            autocomplete="off" autocapitalize="off" spellcheck="false" {oninput} onblur={move |_| leaving.set(None)} />
    }
}
