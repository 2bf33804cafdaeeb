//! Looking closer at one moment of a long run, which is kept for the way back.

use trainyard::Input;
use trainyard::unstable::look_closer;

use super::{Notice, Same, State, Status, View};
use crate::address;

impl State {
    pub(super) fn look_closer(&mut self, fidelity: &str) {
        let Some(run) = self.run.clone() else { return };
        let cursor = self.view.of(&run).cursor;
        let scenario = match look_closer(&run.input.scenario, &run.report, cursor, fidelity) {
            Ok(scenario) => scenario,
            Err(error) => return self.complain(error.to_string()),
        };
        let is_whole = self.status == Status::Finished && !self.is_stale();
        if !self.is_stale() {
            // The address lags the cursor, and Back should return to this very moment.
            address::write(&self.input, self.view.into(), &self.study, false);
        }
        self.long_run = Some((run, is_whole));
        self.replace(Same::new(Input::new(scenario)));
        self.view = View::default();
        let text = "This is a re-simulation: the jobs of that moment start together, in the same places. Back returns to the long run.";
        self.notice = Some(Notice { text: text.to_owned(), is_error: false, offers: Vec::new() });
    }

    /// Shows the long run again, if the input is its own.
    pub(super) fn recall_long_run(&mut self) {
        if let Some((run, true)) = &self.long_run
            && *run.input == *self.input
        {
            (self.input, self.status) = (run.input.clone(), Status::Finished);
            self.run = Some(run.clone());
        }
    }
}
