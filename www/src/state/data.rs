//! Opening and removing a file of rows for federated jobs to learn from.

use trainyard::unstable::{Draft, data_file};
use trainyard::{Error, Input};

use super::editing::{assign, edited};
use super::opening::TableFile;
use super::table::{self, Preview};
use super::{Offer, State};
use crate::same::Same;
use crate::words::quoted;

/// The column that holds the labels, unless a job names another.
const LABEL: &str = "label";

pub fn is_federated(draft: &Draft, job: &str) -> bool {
    let sync = draft.get(&format!("{job}.sync")).or_else(|| draft.get("policy.sync"));
    sync.as_deref() == Some("federated")
}

/// The keys of the listed jobs that are.
pub(super) fn federated_jobs(draft: &Draft) -> Vec<String> {
    let jobs = (0..draft.count("jobs")).map(|job| format!("jobs.{job}"));
    jobs.filter(|job| is_federated(draft, job)).collect()
}

/// The scenario's federated jobs learn from the file, or else a new one does.
pub(super) fn open_data(
    state: &mut State,
    TableFile { name, text, base }: &TableFile,
) -> Result<(), Error> {
    let draft = Draft::read(&base.scenario)?;
    if data_file(&draft).is_some_and(|named| table::is_named(&named, name)) {
        state.replace(Same::new((**base).clone().with_data(name, text)));
        return Ok(());
    }
    let (input, who) = match federated_jobs(&draft).is_empty() {
        true => (&learner(name, text), "a new federated job learns"),
        false => (&**base, "the federated jobs learn"),
    };
    let own_label = own_label(&draft).filter(|label| table::has_column(text, &[label]));
    // By custom, what is to be predicted comes last.
    let last_column = Preview::of(text).and_then(|mut table| table.columns.pop());
    let guess = if has_labels(&draft, text) { None } else { last_column };
    let label = own_label.as_ref().or(guess.as_ref()).map(|label| quoted(label));
    let input = edited(input, |draft| {
        federated_jobs(draft)
            .iter()
            .try_for_each(|job| learn_from(draft, job, name, label.as_deref()))
    })?;
    state.replace(Same::new(input.with_data(name, text)));
    let sentence = match guess {
        Some(column) => {
            format!("{name} has no label column, so {who} its last one, `{column}`.")
        }
        None => format!("{name} has a label column, so {who} from it."),
    };
    state.tell(&sentence, "Undo", Offer::Undo);
    Ok(())
}

/// The jobs that learned from it go back to the digits, so that the scenario still runs.
pub(super) fn remove_data(state: &mut State) -> Result<(), Error> {
    let mut input = edited(&state.input, |draft| {
        let (file, mut jobs) = (data_file(draft), federated_jobs(draft));
        jobs.retain(|job| file.is_some() && draft.get(&format!("{job}.federated.data")) == file);
        jobs.iter().try_for_each(|job| learn_from(draft, job, "digits", None))
    })?;
    input.data = None;
    state.replace(Same::new(input));
    Ok(())
}

/// Without a `label`, the job reads the usual column.
fn learn_from(draft: &mut Draft, job: &str, data: &str, label: Option<&str>) -> Result<(), Error> {
    draft.set(&format!("{job}.federated.data"), &quoted(data))?;
    assign(draft, &format!("{job}.federated.label_column"), label.unwrap_or_default())
}

fn own_label(draft: &Draft) -> Option<String> {
    federated_jobs(draft).iter().find_map(|job| draft.get(&format!("{job}.federated.label_column")))
}

pub(super) fn has_labels(draft: &Draft, text: &str) -> bool {
    table::has_column(text, &[LABEL, own_label(draft).as_deref().unwrap_or(LABEL)])
}

/// A scenario of one job, whose clients each get some twenty rows or more.
fn learner(name: &str, text: &str) -> Input {
    let (name, clients) = (quoted(name), (text.lines().count() / 25).clamp(2, 100));
    Input::new(format!(
        "name = {name}\n\n[cluster]\ncpus = 96\n\n[[jobs]]\nname = \"learner\"\nsync = \"federated\"\n\
         cpus = 4\niterations = 100\n\n[jobs.federated]\ndata = {name}\nclients = {clients}\n"
    ))
}
