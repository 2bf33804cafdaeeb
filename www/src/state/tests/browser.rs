//! A browser's history and storage, and an engine that answers at once.

use std::collections::BTreeMap;

use trainyard::unstable::{self, Draft, Shared, Variant};
use trainyard::{Input, Trace};

use crate::state::{Action, Alter, Arrival, Effect, Entry, Mode, State, Step};
use crate::worker::{Reply, fitted, replies_to};

/// Two jobs queue for the one host.
pub const QUEUE: &str = "# A lesson's text.
name = 'Queue'
network.fidelity = 'off'

[cluster]
# Of each host.
gpus = 8 # not more
levels = [{ children = 1 }]

[[jobs]]
name = 'long'
gpus = 8
duration = '10 h'

[[jobs]]
name = 'short'
gpus = 8
duration = '1 h'
";

#[derive(Clone)]
pub struct Browser {
    pub state: State,
    pub entries: Vec<Entry>,
    pub entry: usize,
    pub files: BTreeMap<u64, Trace>,
    pub draft: Option<String>,
    now_ms: f64,
    awaits_pause: bool,
}

/// What a user can lose.
#[derive(Debug, PartialEq)]
pub struct Work {
    input: Input,
    pinned: Vec<Variant>,
    sweep: Option<unstable::Sweep>,
    search: Option<unstable::Search>,
    swept: Option<String>,
}

pub fn work(State { input, study, .. }: &State) -> Work {
    let pinned = study.pinned.iter().map(|pinned| (**pinned).clone()).collect();
    Work {
        input: (**input).clone(),
        pinned,
        sweep: study.sweep.clone(),
        search: study.search.clone(),
        swept: study.swept.clone(),
    }
}

impl Browser {
    pub fn open(scenario: &str) -> Self {
        Self::at(Shared::new(Input::new(scenario), Default::default()).to_fragment().unwrap())
    }

    pub fn at(fragment: String) -> Self {
        let (state, _) = State::opened(Arrival { link: None, files: Vec::new() });
        let mut browser = Self {
            state,
            entries: vec![Entry { fragment, is_private: false }],
            entry: 0,
            files: BTreeMap::new(),
            draft: None,
            now_ms: 0.0,
            awaits_pause: false,
        };
        browser.reload();
        browser
    }

    /// Acts two seconds after the last action.
    pub fn act(&mut self, action: Action) {
        self.now_ms += 2_000.0;
        self.act_at_once(action);
    }

    pub fn act_at_once(&mut self, action: Action) {
        let effects;
        (self.state, effects) = self.state.reduce(action, self.now_ms);
        self.perform(effects);
    }

    pub fn pause(&mut self) {
        if std::mem::take(&mut self.awaits_pause) {
            self.act(Action::Pause);
        }
    }

    pub fn reload(&mut self) {
        let effects;
        (self.state, effects) = State::opened(self.arrival(&self.entries[self.entry].fragment));
        self.awaits_pause = false;
        self.perform(effects);
    }

    /// Back is -1, and Forward 1.
    pub fn go(&mut self, by: isize) {
        if let Some(entry) = self.entry.checked_add_signed(by).filter(|it| *it < self.entries.len())
        {
            (self.entry, self.awaits_pause) = (entry, false);
            self.act(Action::Navigate(self.arrival(&self.entries[entry].fragment)));
        }
    }

    pub fn arrival(&self, fragment: &str) -> Arrival {
        let link = (!fragment.is_empty())
            .then(|| Shared::from_link(fragment).map_err(|it| it.to_string()));
        let digests = link.iter().flatten().flat_map(|shared| &shared.kept_files);
        Arrival { files: digests.filter_map(|it| self.files.get(it).cloned()).collect(), link }
    }

    pub fn set(&mut self, key: &str, value: &str) {
        self.act(Action::Set { key: key.into(), value: value.into() });
    }

    pub fn drop_file(&mut self, name: &str, text: &str) {
        self.act(Action::OpenTable { name: name.into(), text: text.into() });
    }

    pub fn switch_to(&mut self, mode: Mode) {
        self.act(Action::Study(Step::Mode(mode)));
    }

    pub fn alter(&mut self, column: usize, alter: Alter) {
        let column = self.state.study.columns(&self.state.input)[column].clone();
        self.act(Action::Study(Step::Column(column, alter)));
    }

    /// Presses a button of the notice.
    pub fn press(&mut self, label: &str) {
        let mut offers = self.state.notice.iter().flat_map(|notice| &notice.offers);
        let found = offers.find(|(name, _)| *name == label).cloned();
        let (_, offer) = found.unwrap_or_else(|| panic!("no `{label}` beside `{}`", self.notice()));
        self.act(Action::Accept(offer));
    }

    pub fn notice(&self) -> &str {
        self.state.notice.as_ref().map_or("", |notice| &notice.text)
    }

    /// What the form shows for `key`.
    pub fn setting(&self, key: &str) -> Option<String> {
        Draft::read(&self.state.input.scenario).unwrap().get(key)
    }

    fn perform(&mut self, effects: Vec<Effect>) {
        for effect in effects {
            match effect {
                Effect::Run { input, .. } | Effect::ShowOpening(input) => {
                    for reply in replies_to(&input) {
                        self.act_at_once(Action::Hear(input.clone(), Some(reply)));
                    }
                }
                Effect::Fit { input, configuration, for_nodes } => {
                    let reply = Reply::Fitted(fitted((*input).clone(), configuration, &for_nodes));
                    self.act_at_once(Action::Hear(input, Some(reply)));
                }
                Effect::Calibrate(input) => {
                    let reply = Reply::Calibrated(crate::worker::calibrated(&input));
                    self.act_at_once(Action::Hear(input, Some(reply)));
                }
                Effect::Stop => {}
                Effect::Address { entry, .. } if entry == self.entries[self.entry] => {}
                Effect::Address { entry, is_new: false } => self.entries[self.entry] = entry,
                Effect::Address { entry, is_new: true } => {
                    self.entry += 1;
                    self.entries.truncate(self.entry);
                    self.entries.push(entry);
                }
                Effect::AwaitPause => self.awaits_pause = true,
                Effect::KeepFile(digest, file) => {
                    self.files.insert(digest, file);
                }
                Effect::KeepDraft(fragment) => self.draft = Some(fragment),
                Effect::FindDraft => {
                    if let Some(fragment) = &self.draft
                        && let Arrival { link: Some(Ok(mut draft)), files } = self.arrival(fragment)
                    {
                        Arrival::restore(&mut draft, &files);
                        self.act_at_once(Action::Recover(draft));
                    }
                }
            }
        }
    }
}
