//! Everything that the page knows, and the one reducer that changes it.

mod closer;
mod data;
mod draft;
mod history;
mod outcome;
mod run;
pub mod settings;
mod steps;
mod study;
mod traces;
mod usage;
mod view;

use std::ops::Deref;
use std::rc::Rc;

use trainyard::unstable::{Draft, Shared, data_file};
use trainyard::{Error, Input, Trace};
use yew::{Reducible, UseReducerDispatcher};

pub use data::is_federated;
pub use outcome::Outcome;
pub use run::{Life, Run, Scene, cable, spans_of};
pub use steps::Steps;
pub use study::{Alter, Mode, Step, Study};
use traces::Fitting;
pub use usage::organisation;
pub use view::{Focus, Look, Tab, View, Window, aggregates_in_switches};

use crate::engine::{Long, Reply};
use crate::{address, examples};

pub type Dispatch = UseReducerDispatcher<State>;

/// A large shared value that equals only itself, so that properties compare in no time.
pub struct Same<T>(Rc<T>);

impl<T> Same<T> {
    pub fn new(value: T) -> Self {
        Self(Rc::new(value))
    }
}

impl<T> Clone for Same<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T> PartialEq for Same<T> {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }
}

impl<T> Deref for Same<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

#[derive(Clone, PartialEq)]
pub struct State {
    pub input: Same<Input>,
    /// Whether the user has agreed to wait for this input.
    pub may_be_long: bool,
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
    pub history: Rc<history::History>,
    /// Results that the engine's next reply will show.
    arrived: Option<Same<Run>>,
    /// What to go back to if the trace or data just opened cannot be read.
    before_file: Option<Same<Input>>,
    fitting: Option<Fitting>,
    /// The run that a closer look was taken from, and whether it had finished.
    long_run: Option<(Same<Run>, bool)>,
}

#[derive(Clone, PartialEq)]
pub enum Status {
    Starting,
    Running { done: f64, clock_s: f64 },
    Long(Long),
    Refused(Error),
    Stopped,
    Finished,
    Failed,
}

#[derive(Clone, PartialEq)]
pub struct Notice {
    pub text: String,
    pub is_error: bool,
    /// Each button's label, and the input that it gives.
    pub offers: Vec<(&'static str, Same<Input>)>,
}

pub type Edit = dyn FnOnce(&mut Draft) -> Result<(), Error>;

pub enum Action {
    Type(String),
    /// An empty value removes the key.
    Set {
        key: String,
        value: String,
    },
    Edit(Box<Edit>),
    /// Edits, says so, and offers to undo it.
    Try {
        edit: Box<Edit>,
        note: String,
    },
    /// At the cursor, at this fidelity.
    LookCloser(&'static str),
    Replace(Same<Input>),
    Undo,
    Redo,
    /// The stored draft, and the scenario of the address that the page was opened at.
    Recover {
        draft: Input,
        linked: Option<String>,
    },
    RemoveTrace,
    RemoveData,
    FitCluster,
    OpenShared(Shared),
    OpenScenario {
        name: String,
        text: String,
    },
    /// A trace, or data to learn from.
    OpenTable {
        name: String,
        text: String,
    },
    /// The address changed under the page.
    Navigate,
    RunAnyway,
    /// `None` if the worker failed.
    Hear(Same<Input>, Option<Reply>),
    Look(Look),
    Study(Step),
    Complain(String),
    Note(String),
    Dismiss,
}

impl State {
    pub fn from_address() -> Self {
        let input = Same::new(examples::opening());
        let mut state = Self {
            input,
            may_be_long: false,
            status: Status::Starting,
            run: None,
            view: View::default(),
            study: Study::default(),
            notice: None,
            model_names: Vec::new(),
            controls: Vec::new(),
            history: Rc::default(),
            arrived: None,
            before_file: None,
            fitting: None,
            long_run: None,
        };
        state.navigate();
        state.catch_up();
        state
    }

    /// Whether the results on the page are not those of the input.
    pub fn is_stale(&self) -> bool {
        self.run.as_ref().is_some_and(|run| run.input != self.input)
    }

    fn replace(&mut self, input: Same<Input>) {
        if *input != *self.input {
            (self.input, self.may_be_long, self.status) = (input, false, Status::Starting);
            self.recall_long_run();
        }
        (self.notice, self.before_file, self.fitting) = (None, None, None);
    }

    fn with_text(&self, text: String) -> Input {
        let mut input = (*self.input).clone();
        input.scenario = text;
        input
    }

    fn edited(&self, edit: impl FnOnce(&mut Draft) -> Result<(), Error>) -> Result<Input, Error> {
        let mut draft = Draft::read(&self.input.scenario)?;
        edit(&mut draft)?;
        Ok(self.with_text(draft.to_string()))
    }

    fn edit(&mut self, edit: impl FnOnce(&mut Draft) -> Result<(), Error>) {
        match self.edited(edit) {
            Ok(input) => self.replace(Same::new(input)),
            Err(error) => self.complain(error.to_string()),
        }
    }

    fn complain(&mut self, text: String) {
        self.notice = Some(Notice { text, is_error: true, offers: Vec::new() });
    }

    /// Adds a sentence and a button to the notice.
    fn tell(&mut self, sentence: &str, label: &'static str, input: Same<Input>) {
        let blank = Notice { text: String::new(), is_error: false, offers: Vec::new() };
        let notice = self.notice.get_or_insert(blank);
        notice.text = format!("{} {sentence}", notice.text).trim().to_owned();
        notice.offers.push((label, input));
    }

    /// A new identity for the same input runs it again.
    fn run_again(&mut self) {
        (self.input, self.status) = (Same::new((*self.input).clone()), Status::Starting);
    }

    fn navigate(&mut self) {
        self.controls = address::controls();
        match address::read() {
            Some(Ok(shared)) => self.open(shared),
            Some(Err(error)) => self.complain(error.to_string()),
            None => self.open(Shared::new(examples::opening(), Default::default())),
        }
    }

    fn open(&mut self, mut shared: Shared) {
        let note = shared.version_note();
        let mut input = std::mem::replace(&mut shared.input, Input::new(""));
        let has_tab = !shared.view.tab.is_empty();
        self.view = shared.view.clone().into();
        if let Ok(draft) = Draft::read(&input.scenario) {
            // An address leaves out a file that is too large for it, and a scenario only names one.
            let held = |of: fn(&Input) -> &Option<Trace>, named: Option<String>| {
                let long_run = self.long_run.as_ref().and_then(|(run, _)| of(&run.input).as_ref());
                let file = of(&self.input).as_ref().or(long_run)?;
                named?.ends_with(&file.name).then(|| file.clone())
            };
            input.trace = input.trace.or_else(|| held(|it| &it.trace, draft.get("workload.trace")));
            input.data = input.data.or_else(|| held(|it| &it.data, data_file(&draft)));
            if !has_tab && !data::federated_jobs(&draft).is_empty() {
                self.view.tab = Tab::Federated;
            }
        }
        self.replace(Same::new(input));
        self.notice = note.map(|text| Notice { text, is_error: false, offers: Vec::new() });
        self.open_study(shared);
    }

    fn hear(&mut self, reply: Option<Reply>) {
        self.status = match reply {
            None => Status::Failed,
            Some(
                Reply::Ready
                | Reply::Jobs { .. }
                | Reply::Recorded(_)
                | Reply::Compared(_)
                | Reply::Measured(_)
                | Reply::Exported(_),
            ) => return,
            Some(Reply::ModelNames(names)) => return self.model_names = names,
            Some(Reply::Fitted(fitted)) => return self.hear_fitted(fitted),
            Some(Reply::Results(results)) => {
                return self.arrived = Some(Same::new(Run::new(self.input.clone(), *results)));
            }
            Some(Reply::Partial) => return self.show_arrived(),
            Some(Reply::Progress { done, clock_s }) => Status::Running { done, clock_s },

            Some(Reply::Long(long)) => Status::Long(long),
            Some(Reply::Ended { was_stopped }) => {
                self.show_arrived();
                let mut jobs = self.run.iter().flat_map(|run| &run.report.jobs);
                let has_recorded_waits = jobs.any(|job| job.recorded_wait_s.is_some());
                // Whether the replay is like the real thing is what to know first about a new trace.
                if has_recorded_waits && self.before_file.is_some() && self.view == View::default()
                {
                    self.view.tab = Tab::Waits;
                }
                if was_stopped { Status::Stopped } else { Status::Finished }
            }
            Some(Reply::Refused(error)) => {
                match self.before_file.take().filter(|_| error.trace.is_some()) {
                    Some(before) => {
                        // Its columns or its models may only need mapping, which the form offers.
                        let offers = vec![("Load it anyway", self.input.clone())];
                        self.replace(before);
                        self.notice =
                            Some(Notice { text: error.to_string(), is_error: true, offers });
                        return;
                    }
                    None => Status::Refused(error),
                }
            }
        };
    }

    fn show_arrived(&mut self) {
        self.run = self.arrived.take().or(self.run.take());
    }

    fn act(&mut self, action: Action) {
        match action {
            Action::Type(text) => self.replace(Same::new(self.with_text(text))),
            Action::Set { key, value } if value.trim().is_empty() => {
                self.edit(|draft| draft.remove(&key))
            }
            Action::Set { key, value } => self.edit(|draft| draft.set(&key, &value)),
            Action::Edit(edit) => self.edit(edit),
            Action::Try { edit, note } => {
                let before = self.input.clone();
                self.edit(edit);
                if self.input != before {
                    self.tell(&note, "Undo", before);
                }
            }
            Action::LookCloser(fidelity) => self.look_closer(fidelity),
            Action::Replace(input) => self.replace(input),
            Action::Undo => self.travel(true),
            Action::Redo => self.travel(false),
            Action::Recover { draft, linked } => self.recover(draft, linked),
            Action::RemoveTrace => {
                let mut input = (*self.input).clone();
                input.trace = None;
                self.replace(Same::new(input));
                self.edit(|draft| draft.remove("workload.trace"));
            }
            Action::RemoveData => {
                if let Err(error) = self.remove_data() {
                    self.complain(error.to_string());
                }
            }
            Action::OpenShared(shared) => self.open(shared),
            Action::OpenScenario { name, text } => match Draft::read(&text) {
                Ok(draft) => {
                    // In a comparison, it is one more variant.
                    let comparison = (self.study.mode == Mode::Compare).then(|| self.study.clone());
                    self.open(Shared::new(Input::new(draft.to_string()), Default::default()));
                    self.study = comparison.unwrap_or_default();
                }
                Err(error) => {
                    let offers = vec![("Open it to fix it", Same::new(Input::new(text)))];
                    self.notice =
                        Some(Notice { text: format!("{name}: {error}"), is_error: true, offers });
                }
            },
            Action::OpenTable { name, text } => {
                if let Err(error) = self.open_table(&name, &text) {
                    self.complain(format!("Fix the scenario before opening {name}: {error}"));
                }
                self.restore_pinned_files();
            }
            Action::Navigate => self.navigate(),
            Action::RunAnyway => {
                self.may_be_long = true;
                self.run_again();
            }
            Action::FitCluster => {
                (self.fitting, self.before_file) = (Some(Fitting::Use), None);
                self.run_again();
            }
            Action::Hear(input, reply) if input == self.input => self.hear(reply),
            Action::Hear(..) => {}
            Action::Look(look) => {
                self.run.clone().into_iter().for_each(|run| self.view.apply(look, &run))
            }
            Action::Study(step) => self.step(step),
            Action::Complain(text) => self.complain(text),
            Action::Note(text) => {
                self.notice = Some(Notice { text, is_error: false, offers: Vec::new() })
            }
            Action::Dismiss => self.notice = None,
        }
    }
}

impl Reducible for State {
    type Action = Action;

    fn reduce(self: Rc<Self>, action: Action) -> Rc<Self> {
        let mut state = (*self).clone();
        let cause = history::Cause::of(&action);
        state.act(action);
        state.remember(&self, cause);
        Rc::new(state)
    }
}
