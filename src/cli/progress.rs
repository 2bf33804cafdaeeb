//! One line on a terminal, rewritten as work goes on.

use std::io::{self, IsTerminal};
use std::time::{Duration, Instant};

const CLEAR_LINE: &str = "\r\x1b[K";

pub struct Progress {
    is_watched: bool,
    /// `None` once the line has been cleared for other output.
    last_shown: Option<Instant>,
}

impl Progress {
    pub fn new() -> Self {
        Self { is_watched: io::stderr().is_terminal(), last_shown: Some(Instant::now()) }
    }

    pub fn show(&mut self, words: impl FnOnce() -> String) {
        if self.is_watched
            && self.last_shown.is_none_or(|at| at.elapsed() > Duration::from_millis(250))
        {
            eprint!("{CLEAR_LINE}{}", words());
            self.last_shown = Some(Instant::now());
        }
    }

    pub fn clear(&mut self) {
        if self.is_watched && self.last_shown.take().is_some() {
            eprint!("{CLEAR_LINE}");
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.clear();
    }
}
