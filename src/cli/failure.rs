//! Why a command did not do its work.

use std::io;

use trainyard::Error;

use crate::load::BadInput;

pub enum Failure {
    Input(BadInput),
    Output(io::Error),
}

impl Failure {
    /// An error in a scenario that `origin` made, whose lines the user has never seen.
    pub fn of(origin: &str, mut error: Error) -> Self {
        if error.trace.is_none() {
            (error.line, error.column) = (None, None);
        }
        BadInput(format!("{origin}: {error}")).into()
    }
}

impl From<BadInput> for Failure {
    fn from(error: BadInput) -> Self {
        Self::Input(error)
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        BadInput(error.to_string()).into()
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::Output(error)
    }
}
