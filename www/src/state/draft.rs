//! Getting back what a reload or a closed tab would otherwise lose.

use trainyard::Input;
use trainyard::unstable::LONGEST_FRAGMENT;

use super::history::file_bytes;
use super::{Same, State};
use crate::address;

impl State {
    /// Whether the input should replace the stored draft. An example that is only opened should not.
    pub fn is_draft(&self) -> bool {
        self.history.is_edited || file_bytes(&self.input) > LONGEST_FRAGMENT
    }

    /// Takes up the edits that the address had not caught up with before a reload.
    pub(super) fn catch_up(&mut self) {
        if let Some(text) = address::edits_ahead() {
            self.replace(Same::new(self.with_text(text)));
            std::rc::Rc::make_mut(&mut self.history).is_edited = true;
        }
    }

    /// `linked` is the scenario of the address that the page was opened at.
    pub(super) fn recover(&mut self, mut draft: Input, linked: Option<String>) {
        let Some(linked) = linked else {
            if draft != *self.input && !self.history.is_edited {
                let sentence = "This browser has kept the scenario that you last edited.";
                self.tell(sentence, "Restore it", Same::new(draft));
            }
            return;
        };
        // Another scenario's file may have the same name, so the whole text has to match.
        let is_its_own = draft.scenario == linked || draft.scenario == self.input.scenario;
        if is_its_own && file_bytes(&self.input) == 0 && file_bytes(&draft) > 0 {
            draft.scenario.clone_from(&self.input.scenario);
            self.replace(Same::new(draft));
        }
    }
}
