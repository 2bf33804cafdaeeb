//! Keeps the runs of a sweep or a search from one render to the next.

use trainyard::Input;
use yew::prelude::*;

use crate::same::Same;

struct Kept<S, R> {
    settings: S,
    input: Same<Input>,
    runs: Same<R>,
}

/// The runs for `settings`, and whether they are those of `input`.
///
/// The last results stay until `may_start` says that the engine has taken the scenario that replaces
/// theirs. `start` then makes the new runs, and is given the last.
#[hook]
pub fn use_kept_runs<S, R, F>(
    settings: Option<&S>,
    input: &Same<Input>,
    may_start: bool,
    start: F,
) -> (Option<Same<R>>, bool)
where
    S: Clone + PartialEq + 'static,
    R: 'static,
    F: FnOnce(&S, Option<&R>) -> R,
{
    let kept = use_mut_ref(|| None::<Kept<S, R>>);
    let Some(settings) = settings else { return (None, false) };
    let mut kept = kept.borrow_mut();
    let is_current = |it: &Kept<S, R>| it.settings == *settings && *it.input == **input;
    if may_start && !kept.as_ref().is_some_and(is_current) {
        let runs = Same::new(start(settings, kept.as_ref().map(|it| &*it.runs)));
        *kept = Some(Kept { settings: settings.clone(), input: input.clone(), runs });
    }
    match &*kept {
        Some(kept) if kept.settings == *settings => (Some(kept.runs.clone()), is_current(kept)),
        _ => (None, false),
    }
}
