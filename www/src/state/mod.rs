//! Everything that the page knows, and the one reducer that changes it.
//!
//! The reducer is a pure function: it is told the time, and returns what the browser should do as
//! [`Effect`]s. So it is tested natively, with a model of a browser.

mod action;
mod address;
mod cluster;
mod data;
mod editing;
mod effect;
mod engine;
mod history;
mod notice;
mod opening;
mod scene;
pub mod settings;
mod snapshot;
mod study;
pub mod table;
#[cfg(all(test, not(target_arch = "wasm32")))]
mod tests;
mod traces;
mod transformers;
mod trial;
mod view;

use std::rc::Rc;

pub use action::{Action, Dispatch};
pub use address::{Arrival, ELSEWHERE, Entry};
pub use data::is_federated;
pub use effect::Effect;
pub use engine::Status;
pub use notice::{Notice, Offer, Unmapped};
pub use opening::{Reading, TableFile};
pub use scene::{Scene, cable, spans_of};
pub use study::{Alter, MOST_POINTS, Mode, Step, Study};
use trainyard::unstable::{Draft, is_model_config};
use trainyard::{Error, Input, Trace};
pub use view::{Focus, Look, View};

use crate::examples;
use crate::results::{Run, Tab};
use crate::same::Same;

#[derive(Clone)]
pub struct State {
    pub input: Same<Input>,
    /// Whether the user has agreed to wait for this input.
    may_be_long: bool,
    pub status: Status,
    /// The last results, which stay while the input is wrong.
    pub run: Option<Same<Run>>,
    pub view: View,
    pub study: Study,
    pub notice: Option<Notice>,
    /// Empty until the engine has answered.
    pub model_names: Vec<String>,
    /// The only keys that can be edited, if the address is a lesson's.
    pub controls: Vec<String>,
    /// The dialog that chooses columns is open while there is one.
    pub unmapped: Option<Unmapped>,
    /// The key that was last asked for. Each request is a new value, even for the same key.
    pub revealed: Option<Same<String>>,
    /// The manual is open at this place while there is one.
    pub manual: Option<String>,
    /// The filter can name a user, so it is never in the address.
    pub job_filter: String,
    pub history: Rc<history::History>,
    address: address::Address,
    typing: Option<editing::Typing>,
    /// Results that the engine's next reply will show.
    arrived: Option<Same<Run>>,
    /// Whether the selection counts the jobs of `run`, and not those of a run that has yet to arrive.
    is_selection_in_run: bool,
    trial: Option<trial::Trial>,
    fitting: Option<traces::Fitting>,
    /// The files of Slurm's that were last opened, which later ones join.
    configuration: Rc<Vec<Trace>>,
    /// The run that a closer look was taken from, and whether it had finished.
    long_run: Option<(Same<Run>, bool)>,
}

impl State {
    /// The page as it opens at an address.
    pub fn opened(arrival: Arrival) -> (Self, Vec<Effect>) {
        let input = Same::new(examples::opening());
        let mut state = Self {
            address: address::Address::new(input.clone()),
            input,
            may_be_long: false,
            status: Status::Starting,
            run: None,
            view: View::default(),
            study: Study::default(),
            notice: None,
            model_names: Vec::new(),
            controls: Vec::new(),
            unmapped: None,
            revealed: None,
            manual: None,
            job_filter: String::new(),
            history: Rc::default(),
            typing: None,
            arrived: None,
            is_selection_in_run: false,
            trial: None,
            fitting: None,
            configuration: Rc::default(),
            long_run: None,
        };
        address::navigate(&mut state, arrival);
        let mut effects = vec![match *state.input == examples::opening() {
            true => Effect::ShowOpening(state.input.clone()),
            false => engine::run_effect(&state),
        }];
        if state.controls.is_empty() && history::file_bytes(&state.input) == 0 {
            effects.push(Effect::FindDraft);
        }
        (state, effects)
    }

    /// The state after `action`, and what the browser should do about it.
    pub fn reduce(&self, action: Action, now_ms: f64) -> (Self, Vec<Effect>) {
        let (mut state, cause) = (self.clone(), history::Cause::of(&action));
        let mut effects = Vec::from_iter(state.act(action));
        state.is_selection_in_run |= state.run.is_some() && !state.is_stale();
        let is_same_step = history::remember(&mut state, self, &cause, now_ms);
        effects.extend(address::update_address(&mut state, self, &cause, is_same_step));
        if state.input != self.input {
            effects.push(engine::run_effect(&state));
        }
        (state, effects)
    }

    /// Whether the results on the page are not those of the input.
    pub fn is_stale(&self) -> bool {
        self.run.as_ref().is_some_and(|run| run.input != self.input)
    }

    fn act(&mut self, action: Action) -> Option<Effect> {
        match action {
            Action::Type(text) => self.replace(Same::new(self.with_text(text))),
            Action::TypeIn { key, value } => editing::type_in(self, key, &value),
            Action::Set { key, value } => self.edit(|draft| editing::assign(draft, &key, &value)),
            Action::Edit(edit) => self.edit(edit),
            Action::Try { edit, note } => {
                let before = self.input.clone();
                self.edit(edit);
                if self.input != before {
                    self.tell(&note, "Undo", Offer::Undo);
                }
            }
            Action::LookCloser(fidelity) => snapshot::look_closer(self, fidelity),
            Action::Accept(offer) => notice::accept(self, offer),
            Action::Undo => history::undo(self),
            Action::Redo => history::redo(self),
            Action::Recover(draft) => address::recover(self, draft),
            Action::Forgotten => self.address.forget_files(),
            Action::RemoveTrace => traces::remove_trace(self),
            Action::RemoveData => {
                if let Err(error) = data::remove_data(self) {
                    self.complain(error.to_string());
                }
            }
            Action::OpenShared(shared) => opening::open_shared(self, shared),
            Action::OpenScenario { name, text } if is_model_config(&text) => {
                transformers::open_config(self, &name, &text)
            }
            Action::OpenScenario { name, text } => opening::open_scenario(self, &name, text),
            Action::OpenTable { name, text } => opening::open_table(self, name, text),
            Action::OpenCluster { configuration, tables } => {
                cluster::open(self, configuration, tables)
            }
            Action::MapColumns(settings) => traces::map_columns(self, settings),
            Action::Navigate(arrival) => address::navigate(self, arrival),
            Action::Pause => {}
            Action::RunAnyway => {
                self.may_be_long = true;
                engine::run_again(self);
            }
            Action::Cancel => return Some(Effect::Stop),
            Action::FitCluster => traces::fit_cluster(self),
            Action::Calibrate => transformers::calibrate(self),
            Action::Hear(input, reply) if input == self.input => engine::hear(self, reply),
            Action::Hear(..) => {}
            Action::Look(look) => {
                self.view.apply(look, self.run.as_ref()?);
                self.is_selection_in_run |= matches!(look, Look::Select(_));
            }
            Action::Study(step) => study::step(self, step),
            Action::Reveal(key) => {
                self.revealed = Some(Same::new(editing::in_first_entry(&self.input, key)))
            }
            Action::Manual(place) => self.manual = place,
            Action::Filter(filter) => {
                self.study.mode = Mode::Run;
                (self.job_filter, self.view.tab) = (filter, Tab::Jobs);
            }
            Action::Complain(text) => self.complain(text),
            Action::Note(text) => self.note(text),
            Action::AddNote(sentence) => self.add_note(&sentence),
            Action::Dismiss => self.notice = None,
        }
        None
    }

    /// Every change of the input comes through here.
    fn replace(&mut self, input: Same<Input>) {
        if !input.is_like(&self.input) {
            // With other files, it is no longer a point of the sweep.
            if self.study.swept.is_some()
                && (&input.trace, &input.data) != (&self.input.trace, &self.input.data)
            {
                self.study.swept = None;
            }
            (self.input, self.may_be_long, self.status) = (input, false, Status::Starting);
            snapshot::recall_long_run(self);
        }
        (self.notice, self.trial, self.fitting, self.unmapped) = (None, None, None, None);
    }

    fn with_text(&self, text: String) -> Input {
        let mut input = (*self.input).clone();
        input.scenario = text;
        input
    }

    fn edit(&mut self, edit: impl FnOnce(&mut Draft) -> Result<(), Error>) {
        self.replace_or_complain(editing::edited(&self.input, edit));
    }

    fn replace_or_complain(&mut self, input: Result<Input, Error>) {
        match input {
            Ok(input) => self.replace(Same::new(input)),
            Err(error) => self.complain(error.to_string()),
        }
    }

    fn complain(&mut self, text: String) {
        self.notice = Some(Notice { text, is_error: true, offers: Vec::new() });
    }

    fn note(&mut self, text: String) {
        self.notice = Some(Notice { text, ..Notice::default() });
    }

    fn add_note(&mut self, sentence: &str) {
        let notice = self.notice.get_or_insert_default();
        notice.text = format!("{} {sentence}", notice.text).trim().to_owned();
    }

    /// Adds a button to the notice, if there is one.
    fn offer(&mut self, label: &'static str, offer: Offer) {
        if let Some(notice) = &mut self.notice {
            notice.offers.push((label, offer));
        }
    }

    /// Adds a sentence and a button to the notice.
    fn tell(&mut self, sentence: &str, label: &'static str, offer: Offer) {
        self.add_note(sentence);
        self.offer(label, offer);
    }
}
