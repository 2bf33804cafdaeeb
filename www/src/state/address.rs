//! What the address holds, and when it changes.
//!
//! The address follows every change of the work at once, so that a reload loses nothing, and follows
//! the view after a pause. A user's own file is never in it. The browser stores the file, and the
//! address has its digest. Nor is a private scenario, which the entry of the tab's history holds.

use trainyard::unstable::{Shared, Variant, file_digest, fragment_of};
use trainyard::{Input, Trace};

use super::history::Cause;
use super::{Effect, Offer, State, Status, Study, View, opening};
use crate::examples;
use crate::same::Same;

/// What to say at the address of a private scenario that this tab has never held.
pub const ELSEWHERE: &str = "This address stands for a scenario with real names in it, which stays in the tab that opened it. Share makes a link that opens anywhere.";

/// One step of the browser's history.
#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    pub fragment: String,
    /// Whether the fragment must be kept out of the address bar.
    pub is_private: bool,
}

/// An address that the page has come to.
pub struct Arrival {
    /// `None` if it has no fragment. The error is a whole message.
    pub link: Option<Result<Shared, String>>,
    /// Those of the link's kept files that the browser's storage has.
    pub files: Vec<Trace>,
}

impl Arrival {
    /// Gives a link the files that it left out, as far as they are among `files`.
    pub fn restore<'a>(shared: &mut Shared, files: impl IntoIterator<Item = &'a Trace>) {
        let digests = std::mem::take(&mut shared.kept_files);
        if digests.is_empty() {
            return;
        }
        let files: Vec<_> = files.into_iter().map(|file| (file_digest(file), file)).collect();
        for (place, digest) in shared.files_mut().zip(digests) {
            if let Some((_, file)) = files.iter().find(|(known, _)| *known == digest) {
                *place = Some((*file).clone());
            }
        }
    }
}

/// What the address was last given.
#[derive(Clone)]
pub struct Address {
    input: Same<Input>,
    study: Study,
    view: View,
    /// The digests of its files that are in the browser's storage.
    kept: Vec<u64>,
    /// The digests of files that came in a link. They stay in the address, so it is still that link.
    linked: Vec<u64>,
}

impl Address {
    pub fn new(input: Same<Input>) -> Self {
        Self {
            input,
            study: Study::default(),
            view: View::default(),
            kept: Vec::new(),
            linked: Vec::new(),
        }
    }

    pub fn forget_files(&mut self) {
        self.kept.clear();
    }

    /// Whether Back should lead from `state` to here.
    fn is_left_by(&self, state: &State) -> bool {
        let (input, study) = (&state.input, &state.study);
        !(input.is_like(&self.input)
            && study.has_work_of(&self.study)
            && study.mode == self.study.mode)
    }

    fn has_view_of(&self, state: &State) -> bool {
        (self.view, self.study.figure, self.study.is_heat_map)
            == (state.view, state.study.figure, state.study.is_heat_map)
    }
}

pub(super) fn navigate(state: &mut State, Arrival { link, files }: Arrival) {
    match link.unwrap_or_else(|| Ok(Shared::new(examples::opening(), Default::default()))) {
        Ok(mut shared) => {
            for digest in shared.files().map(file_digest) {
                if !state.address.linked.contains(&digest) {
                    state.address.linked.push(digest);
                }
            }
            // The files on the page serve too, in case the browser stores nothing.
            let pinned = state.study.pinned.iter().map(|pinned| &pinned.input);
            let held = pinned.chain([&*state.input]).flat_map(|it| it.trace.iter().chain(&it.data));
            Arrival::restore(&mut shared, files.iter().chain(held));
            state.address.kept = files.iter().map(file_digest).collect();
            state.controls = std::mem::take(&mut shared.controls);
            opening::open(state, shared);
        }
        Err(message) => state.complain(message),
    }
    note_written(state);
}

/// Offers the draft on the opening example, and on its own scenario if that lacks its files.
pub(super) fn recover(state: &mut State, draft: Shared) {
    let is_opening = *state.input == examples::opening() && state.study.pinned.is_empty();
    let is_news = match is_opening {
        true => {
            draft.inputs().any(|input| *input != *state.input)
                || (&draft.sweep, &draft.search) != (&state.study.sweep, &state.study.search)
        }
        false => draft.input.scenario == state.input.scenario && draft.input != *state.input,
    };
    let is_quiet = state.notice.as_ref().is_none_or(|notice| notice.text == ELSEWHERE);
    if is_news && !state.history.is_edited && is_quiet {
        let sentence = "This browser has kept the scenario that you last edited.";
        state.tell(sentence, "Restore it", Offer::Open(Same::new(draft)));
    }
}

/// `is_same_step` says that the action went on with the last one's typing.
pub(super) fn update_address(
    state: &mut State,
    before: &State,
    cause: &Cause,
    is_same_step: bool,
) -> Vec<Effect> {
    let mut effects = Vec::new();
    let write = |entry, is_new| Effect::Address { entry, is_new };
    let has_left = state.address.is_left_by(state);
    // Back should return to the very moment that was left, however soon after a change of view.
    if has_left && !before.address.is_left_by(before) && !before.address.has_view_of(before) {
        effects.push(write(entry(before).0, false));
    }
    // A file that the engine goes on to refuse should leave no entry, and not be stored.
    let is_on_trial = state.trial.is_some() && state.status == Status::Starting;
    if has_left && is_on_trial {
        return effects;
    }
    if has_left {
        let (entry, files) = entry(state);
        let is_new = |(digest, _): &&(u64, &Trace)| !state.address.kept.contains(digest);
        let new_files = files.iter().filter(is_new);
        effects.extend(new_files.map(|(digest, file)| Effect::KeepFile(*digest, (*file).clone())));
        if state.history.is_edited && state.controls.is_empty() {
            effects.push(Effect::KeepDraft(entry.fragment.clone()));
        }
        // Browsers refuse frequent changes of the address, so it is written again at the pause.
        effects.extend([write(entry, !is_same_step), Effect::AwaitPause]);
        state.address.kept = files.iter().map(|(digest, _)| *digest).collect();
        note_written(state);
    } else if matches!(cause, Cause::Pause) {
        effects.push(write(entry(state).0, false));
        note_written(state);
    } else {
        // Sharing the identity spares comparing a large trace at every later action.
        (state.address.input, state.address.study.pinned) =
            (state.input.clone(), state.study.pinned.clone());
        let has_moved = state.view != before.view || state.study != before.study;
        if has_moved && !state.address.has_view_of(state) {
            effects.push(Effect::AwaitPause);
        }
    }
    effects
}

fn note_written(state: &mut State) {
    let Address { input, study, view, .. } = &mut state.address;
    (*input, *study, *view) = (state.input.clone(), state.study.clone(), state.view);
}

/// The entry for `state`, and the files that it leaves out, each once and with its digest.
fn entry(state: &State) -> (Entry, Vec<(u64, &Trace)>) {
    let mut left_out = Vec::new();
    let (input, own_digests) = without_private_files(state, &state.input, &mut left_out);
    let mut shared =
        Shared { kept_files: own_digests.into(), ..state.study.around(input, state.view.into()) };
    let pinned = state.study.pinned.iter().map(|it| (it.name.clone(), it.price, &it.input));
    let now = state.study.unpinned(&state.input).map(|(name, price)| (name, price, &*state.input));
    for (name, price, input) in pinned.chain(now) {
        let (input, digests) = without_private_files(state, input, &mut left_out);
        shared.variants.push(Variant { name, input, price });
        shared.kept_files.extend(digests);
    }
    if left_out.is_empty() {
        shared.kept_files.clear();
    }
    shared.controls.clone_from(&state.controls);
    (Entry { fragment: fragment_of(&shared.to_bytes()), is_private: shared.is_private() }, left_out)
}

/// Also returns the digests of the trace and the data that it adds to `left_out`, or zeros.
fn without_private_files<'a>(
    state: &State,
    input: &'a Input,
    left_out: &mut Vec<(u64, &'a Trace)>,
) -> (Input, [u64; 2]) {
    let mut public = Input::new(&input.scenario);
    let places = [(&input.trace, &mut public.trace), (&input.data, &mut public.data)];
    let digests = places.map(|(file, place)| {
        let Some(file) = file else { return 0 };
        let digest = file_digest(file);
        if state.address.linked.contains(&digest) || examples::has_file(file) {
            *place = Some(file.clone());
            return 0;
        }
        if left_out.iter().all(|(known, _)| *known != digest) {
            left_out.push((digest, file));
        }
        digest
    });
    (public, digests)
}
