//! The one message above the results, and what its buttons do.

use trainyard::Input;
use trainyard::unstable::Shared;

use super::opening::{Reading, TableFile};
use super::{State, history, opening};
use crate::same::Same;

#[derive(Clone, Default)]
pub struct Notice {
    pub text: String,
    pub is_error: bool,
    /// Each has its button's label.
    pub offers: Vec<(&'static str, Offer)>,
}

#[derive(Clone)]
pub enum Offer {
    Undo,
    /// Takes the place of the input.
    Input(Same<Input>),
    /// Takes the place of the input, the comparison and the sweep.
    Open(Same<Shared>),
    /// Takes a file for something else.
    Reread(Same<TableFile>, Reading),
    /// Asks which column of a trace holds what.
    Columns(Unmapped),
}

/// An input whose trace's columns are to be chosen.
#[derive(Clone)]
pub struct Unmapped {
    pub input: Same<Input>,
    /// The file as it was opened, unless it is the scenario's own trace.
    pub file: Option<Same<TableFile>>,
}

pub(super) fn accept(state: &mut State, offer: Offer) {
    match offer {
        Offer::Undo => history::undo(state),
        Offer::Input(input) => state.replace(input),
        Offer::Open(shared) => opening::open_shared(state, (*shared).clone()),
        Offer::Reread(file, reading) => opening::read_table(state, &file, reading),
        Offer::Columns(unmapped) => state.unmapped = Some(unmapped),
    }
}
