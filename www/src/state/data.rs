//! Opening and removing a file of rows for federated jobs to learn from.

use trainyard::unstable::{Draft, data_file};
use trainyard::{Error, Input};

use super::{Same, State, Tab, View};
use crate::words::quoted;

/// As far down as the engine looks for a header.
const HEADER_LINES: usize = 30;

pub fn is_federated(draft: &Draft, job: &str) -> bool {
    let sync = draft.get(&format!("{job}.sync")).or_else(|| draft.get("policy.sync"));
    sync.as_deref() == Some("federated")
}

/// The keys of the listed jobs that are.
pub(super) fn federated_jobs(draft: &Draft) -> Vec<String> {
    let jobs = (0..draft.count("jobs")).map(|job| format!("jobs.{job}"));
    jobs.filter(|job| is_federated(draft, job)).collect()
}

impl State {
    /// A file is data if the scenario names it so, or if it has a label column.
    pub(super) fn open_table(&mut self, name: &str, text: &str) -> Result<(), Error> {
        let (before, draft) = (self.input.clone(), Draft::read(&self.input.scenario)?);
        let is_it = |named: Option<String>| named.is_some_and(|named| named.ends_with(name));
        let jobs = federated_jobs(&draft);
        if is_it(data_file(&draft)) {
            self.replace(Same::new((*before).clone().with_data(name, text)));
        } else if is_it(draft.get("workload.trace")) || !has_labels(&draft, &jobs, text) {
            return self.open_trace(name, text);
        } else {
            let as_trace = self.edited(|draft| draft.set("workload.trace", name))?;
            let (input, note) = match jobs.is_empty() {
                true => (learner(name, text), "a new federated job learns"),
                false => (self.learning_from(&jobs, name)?, "the federated jobs learn"),
            };
            self.replace(Same::new(input.with_data(name, text)));
            self.tell(
                &format!("{name} has a label column, so {note} from it."),
                "Undo",
                before.clone(),
            );
            self.tell("", "It is a trace", Same::new(as_trace.with_trace(name, text)));
        }
        (self.view, self.before_file) = (View::default(), Some(before));
        self.view.tab = Tab::Federated;
        Ok(())
    }

    /// The jobs that learned from it go back to the digits, so that the scenario still runs.
    pub(super) fn remove_data(&mut self) -> Result<(), Error> {
        let draft = Draft::read(&self.input.scenario)?;
        let (file, mut jobs) = (data_file(&draft), federated_jobs(&draft));
        jobs.retain(|job| file.is_some() && draft.get(&format!("{job}.federated.data")) == file);
        let mut input = self.learning_from(&jobs, "digits")?;
        input.data = None;
        self.replace(Same::new(input));
        Ok(())
    }

    fn learning_from(&self, jobs: &[String], data: &str) -> Result<Input, Error> {
        self.edited(|draft| {
            let data = quoted(data);
            jobs.iter().try_for_each(|job| draft.set(&format!("{job}.federated.data"), &data))
        })
    }
}

fn has_labels(draft: &Draft, jobs: &[String], text: &str) -> bool {
    let own = jobs.iter().find_map(|job| draft.get(&format!("{job}.federated.label_column")));
    let is_label = |cell: &str| {
        let cell = cell.trim_matches([' ', '"', '\u{feff}']);
        cell.eq_ignore_ascii_case("label") || own.as_deref() == Some(cell)
    };
    // Philly's log is JSON, in which `label` would be no column.
    !text.trim_start().starts_with('[')
        && text
            .lines()
            .take(HEADER_LINES)
            .any(|line| line.split([',', ';', '\t', '|']).any(is_label))
}

/// A scenario of one job, whose clients each get some twenty rows or more.
fn learner(name: &str, text: &str) -> Input {
    let (name, clients) = (quoted(name), (text.lines().count() / 25).clamp(2, 100));
    Input::new(format!(
        "name = {name}\n\n[cluster]\ncpus = 96\n\n[[jobs]]\nname = \"learner\"\nsync = \"federated\"\n\
         cpus = 4\niterations = 100\n\n[jobs.federated]\ndata = {name}\nclients = {clients}\n"
    ))
}
