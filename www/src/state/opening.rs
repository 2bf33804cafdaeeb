//! Opening a link, a scenario or a table.

use trainyard::unstable::{Draft, Shared, data_file, migrate};
use trainyard::{Input, Trace};

use super::table::{self, Preview};
use super::trial::{Subject, Trial};
use super::{Mode, Offer, State, View, cluster, data, study, traces, trial};
use crate::results::Tab;
use crate::same::Same;

/// A trace, or data to learn from.
pub struct TableFile {
    pub name: String,
    pub text: String,
    /// The input that it was opened into.
    pub base: Same<Input>,
}

/// What a table is taken for.
#[derive(Clone, Copy, PartialEq)]
pub enum Reading {
    Trace,
    Data,
}

impl Reading {
    /// The other reading, and the button that chooses it.
    pub fn other(self) -> (&'static str, Self) {
        match self {
            Self::Trace => ("Learn from it", Self::Data),
            Self::Data => ("It is a trace", Self::Trace),
        }
    }
}

/// Takes a view that is meant for the input, and not for the run that is still on the page.
pub(super) fn look_afresh(state: &mut State, view: View) {
    (state.view, state.is_selection_in_run) = (view, false);
    state.view.is_playing = false;
    state.job_filter.clear();
}

pub(super) fn open(state: &mut State, mut shared: Shared) {
    let input = std::mem::take(&mut shared.input);
    look_afresh(state, shared.view.clone().into());
    let is_federated = |draft| !data::federated_jobs(&draft).is_empty();
    if shared.view.tab.is_empty() && Draft::read(&input.scenario).is_ok_and(is_federated) {
        state.view.tab = Tab::Federated;
    }
    state.replace(Same::new(input));
    if let Some(note) = shared.version_note() {
        state.note(note);
    }
    study::open_study(state, shared);
}

/// Opens an example, a file or a saved scenario, and says what that closes.
pub(super) fn open_shared(state: &mut State, mut shared: Shared) {
    for input in shared.variants.iter_mut().map(|it| &mut it.input).chain([&mut shared.input]) {
        lend_files(state, input);
    }
    let (was_compared, earlier) = (state.study.is_comparing(&state.input), state.study.clone());
    open(state, shared);
    if was_compared && state.study.pinned.is_empty() {
        state.tell("The comparison has been closed.", "Undo", Offer::Undo);
    } else if earlier.sweep.is_some() && state.study.sweep.is_none() {
        state.tell("The sweep has been closed.", "Undo", Offer::Undo);
    } else if earlier.search.is_some() && state.study.search.is_none() {
        state.tell("The search has been closed.", "Undo", Offer::Undo);
    }
}

pub(super) fn open_scenario(state: &mut State, name: &str, text: String) {
    let mut input =
        match Draft::read(&text).and_then(|mut draft| migrate(&mut draft).map(|_| draft)) {
            Ok(draft) => Input::new(draft.to_string()),
            Err(error) => {
                state.complain(format!("{name}: {error}"));
                return state.offer("Open it to fix it", Offer::Input(Same::new(Input::new(text))));
            }
        };
    if state.study.mode == Mode::Compare {
        // In a comparison, it is one more variant.
        lend_files(state, &mut input);
        state.replace(Same::new(input));
        look_afresh(state, View::default());
        state.study.swept = None;
    } else {
        open_shared(state, Shared::new(input, Default::default()));
    }
}

/// Gives `input` the files that it names and lacks, if the page has files of those names.
pub(super) fn lend_files(state: &State, input: &mut Input) {
    let Ok(draft) = Draft::read(&input.scenario) else { return };
    let held = |of: fn(&Input) -> &Option<Trace>, named: Option<String>| {
        let pinned = state.study.pinned.iter().map(|pinned| &pinned.input);
        let named = named?;
        let mut files = [&*state.input].into_iter().chain(pinned).flat_map(of);
        files.find(|file| table::is_named(&named, &file.name)).cloned()
    };
    input.trace = input.trace.take().or_else(|| held(|it| &it.trace, draft.get("workload.trace")));
    input.data = input.data.take().or_else(|| held(|it| &it.data, data_file(&draft)));
}

pub(super) fn open_table(state: &mut State, name: String, text: String) {
    if cluster::awaits_dump(state) && table::has_job_sizes(&text) {
        return cluster::open(state, state.configuration.to_vec(), vec![Trace::new(name, text)]);
    }
    let file = Same::new(TableFile { name, text, base: state.input.clone() });
    let reading = Draft::read(&state.input.scenario).map(|draft| likeliest_reading(&draft, &file));
    read_table(state, &file, reading.unwrap_or(Reading::Trace));
}

pub(super) fn read_table(state: &mut State, file: &Same<TableFile>, reading: Reading) {
    let trial = Trial::new(state, Subject::File(file.clone(), reading));
    let (outcome, tab) = match reading {
        Reading::Trace => (traces::open_trace(state, file), Tab::default()),
        Reading::Data => (data::open_data(state, file), Tab::Federated),
    };
    if let Err(error) = outcome {
        return state.complain(format!("Fix the scenario before opening {}: {error}", file.name));
    }
    if reading == Reading::Data {
        let (label, other) = reading.other();
        state.offer(label, Offer::Reread(file.clone(), other));
    }
    trial::begin_trial(state, trial, tab);
}

/// A file is what the scenario names it as, or else what its header suggests.
fn likeliest_reading(draft: &Draft, TableFile { name, text, .. }: &TableFile) -> Reading {
    let is_it = |named: Option<String>| named.is_some_and(|named| table::is_named(&named, name));
    let is_data = if is_it(data_file(draft)) {
        true
    } else if is_it(draft.get("workload.trace")) || table::has_job_sizes(text) {
        false
    } else {
        let is_for_learning =
            !data::federated_jobs(draft).is_empty() && draft.get("workload.columns").is_none();
        data::has_labels(draft, text) || is_for_learning && Preview::of(text).is_some()
    };
    if is_data { Reading::Data } else { Reading::Trace }
}
