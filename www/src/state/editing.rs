//! Changes to the input.

use trainyard::unstable::{Draft, SCRIPT_KEY, edit_script};
use trainyard::{Error, Input};

use super::State;
use crate::same::Same;

/// Typing in one box. Each keystroke edits the text as it was before the first, so that a key keeps
/// its place and its comments though its box is empty for a moment.
#[derive(Clone)]
pub struct Typing {
    key: String,
    before: Same<Input>,
    /// What the last keystroke gave.
    after: Same<Input>,
}

/// An empty value removes the key.
pub fn assign(draft: &mut Draft, key: &str, value: &str) -> Result<(), Error> {
    if key == SCRIPT_KEY {
        edit_script(draft, value)
    } else if value.trim().is_empty() {
        draft.remove(key)
    } else {
        draft.set(key, value)
    }
}

/// `key` with the first name of its table in place of `NAME`, if the scenario has any.
pub(super) fn in_first_entry(input: &Input, key: String) -> String {
    let named = key.split_once(".NAME").and_then(|(table, rest)| {
        let name = Draft::read(&input.scenario).ok()?.keys(table).into_iter().next()?;
        Some(format!("{table}.{name}{rest}"))
    });
    named.unwrap_or(key)
}

pub fn edited(
    input: &Input,
    edit: impl FnOnce(&mut Draft) -> Result<(), Error>,
) -> Result<Input, Error> {
    let mut draft = Draft::read(&input.scenario)?;
    edit(&mut draft)?;
    let mut input = input.clone();
    input.scenario = draft.to_string();
    Ok(input)
}

pub(super) fn type_in(state: &mut State, key: String, value: &str) {
    let typing = state.typing.take().filter(|it| it.key == key && it.after == state.input);
    let before = typing.map_or_else(|| state.input.clone(), |typing| typing.before);
    state.replace_or_complain(edited(&before, |draft| assign(draft, &key, value)));
    state.typing = Some(Typing { key, before, after: state.input.clone() });
}
