//! Says how long the work will take: in a note if that is long, and on a terminal with a bar.

use std::sync::Once;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};
use trainyard::unstable::Forecast;
use trainyard::unstable::words::roughly;
use trainyard::{Error, Simulation};

use crate::print::note;

/// Work that takes longer than this many seconds gets a note.
const LONG_SECONDS: f64 = 10.0;
/// Work that is done by now shows no bar.
const QUIET: Duration = Duration::from_millis(500);
/// By now the pace says how long work will take that no forecast has found to be long.
const PACE_KNOWN: Duration = Duration::from_secs(3);
/// The bar counts each run as this many steps.
const STEPS: u64 = 1 << 20;

pub struct Progress {
    bar: ProgressBar,
    shown: Once,
    noted: Once,
}

impl Progress {
    pub fn new() -> Self {
        let style = ProgressStyle::with_template("{bar:24} {percent:>3}%, {eta} left  {wide_msg}");
        let bar = ProgressBar::with_draw_target(Some(0), ProgressDrawTarget::hidden())
            .with_style(style.expect("the template is well formed"))
            .with_finish(ProgressFinish::AndClear);
        Self { bar, shown: Once::new(), noted: Once::new() }
    }

    pub fn expect(&self, runs: usize) {
        self.bar.inc_length(STEPS * runs as u64);
    }

    /// Tells of a run that is about to start, beside `at_once` − 1 others, if all that is left is long.
    pub fn foresee(&self, forecast: &Forecast, at_once: usize) {
        let left = (self.length() - self.bar.position()) as f64 / STEPS as f64;
        let turns = (left / at_once as f64).ceil();
        if forecast.seconds * turns > LONG_SECONDS {
            let fix = forecast
                .quicker()
                .map(|(key, value)| format!(" For a quick answer, add --set {key}={value}"));
            self.note_once(&format!("{}.{}", forecast.sentence(turns), fix.unwrap_or_default()));
        }
    }

    /// Takes a run to its end, or as far as it `is_wanted`.
    pub fn follow(&self, run: &mut Simulation, is_wanted: impl Fn() -> bool) -> Result<(), Error> {
        let mut counted = 0;
        while run.advance() && is_wanted() {
            let steps = ((run.progress() * STEPS as f64) as u64).clamp(counted, STEPS);
            self.advance(steps - std::mem::replace(&mut counted, steps));
        }
        self.advance(STEPS - counted);
        run.error().map_or(Ok(()), Err)
    }

    /// Counts a run that was refused.
    pub fn skip(&self) {
        self.advance(STEPS);
    }

    /// Puts words beside the bar. They are asked for only if it is shown.
    pub fn say(&self, words: impl FnOnce() -> String) {
        if !self.bar.is_hidden() {
            self.bar.set_message(words());
        }
    }

    /// Takes the bar off the terminal while `print` writes to it.
    pub fn make_way<R>(&self, print: impl FnOnce() -> R) -> R {
        self.bar.suspend(print)
    }

    fn advance(&self, steps: u64) {
        self.bar.inc(steps);
        let (elapsed, done) = (self.bar.elapsed(), self.bar.position());
        if elapsed > QUIET {
            self.shown.call_once(|| self.bar.set_draw_target(ProgressDrawTarget::stderr()));
        }
        let left = elapsed.as_secs_f64() * (self.length() - done) as f64 / done.max(1) as f64;
        if elapsed > PACE_KNOWN && left > LONG_SECONDS && self.bar.is_hidden() {
            self.note_once(&format!("at this pace, the rest will take about {}.", roughly(left)));
        }
    }

    fn length(&self) -> u64 {
        self.bar.length().unwrap_or_default().max(self.bar.position())
    }

    fn note_once(&self, text: &str) {
        self.noted.call_once(|| self.make_way(|| note(text)));
    }
}
