//! Everything that can happen to the page.

use trainyard::unstable::{Draft, Shared};
use trainyard::{Error, Input, Trace};
use yew::Callback;

use super::{Arrival, Look, Offer, Step};
use crate::same::Same;
use crate::worker::Reply;

pub type Edit = dyn FnOnce(&mut Draft) -> Result<(), Error>;

pub enum Action {
    /// The whole text of the scenario, as it is being typed.
    Type(String),
    /// What the box of a key holds, as it is being typed. An empty value removes the key.
    TypeIn {
        key: String,
        value: String,
    },
    /// The same from a menu or a button, so each is a step of its own for Undo.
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
    /// Simulates the moment at the cursor again, at this fidelity.
    LookCloser(&'static str),
    Accept(Offer),
    Undo,
    Redo,
    /// The browser's storage has this draft.
    Recover(Shared),
    /// The browser's storage no longer has the draft or any file.
    Forgotten,
    RemoveTrace,
    RemoveData,
    FitCluster,
    /// Fits a stack to the jobs' measured steps.
    Calibrate,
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
    /// Slurm's configuration, with any other files that came with it.
    OpenCluster {
        configuration: Vec<Trace>,
        tables: Vec<Trace>,
    },
    /// Keys under `workload.columns` and `workload.units`, with their values. `None` cancels.
    MapColumns(Option<Vec<(String, String)>>),
    /// The address changed under the page.
    Navigate(Arrival),
    /// Nothing has changed for a moment.
    Pause,
    RunAnyway,
    Cancel,
    /// `None` if the worker failed.
    Hear(Same<Input>, Option<Reply>),
    Look(Look),
    Study(Step),
    /// Shows a key's control in the form.
    Reveal(String),
    /// Opens the manual at a place such as `slurm.md#windows`, or closes it.
    Manual(Option<String>),
    /// Opens Jobs with this filter.
    Filter(String),
    Complain(String),
    Note(String),
    /// A sentence for the end of the notice, which keeps its buttons.
    AddNote(String),
    Dismiss,
}

/// Where the components send their actions.
#[derive(Clone, PartialEq)]
pub struct Dispatch(pub Callback<Action>);

impl Dispatch {
    pub fn dispatch(&self, action: Action) {
        self.0.emit(action);
    }
}
