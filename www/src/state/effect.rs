//! What the reducer asks of the browser.

use trainyard::{Input, Trace};

use super::Entry;
use crate::same::Same;

pub enum Effect {
    /// Runs the input in place of the last one. The replies come back as `Action::Hear`.
    Run {
        input: Same<Input>,
        may_be_long: bool,
        /// A run that is not urgent waits for a moment, in case more is being typed.
        is_urgent: bool,
    },
    /// Finds a cluster for the input's trace, in any of Slurm's `configuration`. That of a list of
    /// nodes goes into `for_nodes`.
    Fit { input: Same<Input>, configuration: Vec<Trace>, for_nodes: String },
    /// Fits a stack to the input's measured steps.
    Calibrate(Same<Input>),
    /// Gives the opening example the replies that were recorded for it, and then loads the engine.
    ShowOpening(Same<Input>),
    /// Ends the run where it is.
    Stop,
    /// Back returns to the address before a new entry.
    Address { entry: Entry, is_new: bool },
    /// Sends `Action::Pause` after a moment, unless this is asked again before then.
    AwaitPause,
    /// Stores a file under its digest.
    KeepFile(u64, Trace),
    /// Stores an address's fragment as the draft.
    KeepDraft(String),
    /// Sends `Action::Recover` if there is a draft.
    FindDraft,
}
