//! What can be plotted of each round.

use trainyard::RoundReport;

use crate::canvas::axis::{decimal_step, round_step};
use crate::results::Run;
use crate::words::{accuracy, instant, percent, time};

#[derive(Clone, Copy, PartialEq)]
pub enum Measure {
    Accuracy,
    Loss,
    Length,
    Staleness,
}

impl Measure {
    pub const ALL: [Self; 4] = [Self::Accuracy, Self::Loss, Self::Length, Self::Staleness];

    pub fn name(self) -> &'static str {
        ["Accuracy", "Loss", "Round length", "Staleness"][self as usize]
    }

    pub fn of(self, round: &RoundReport) -> Option<f64> {
        match self {
            Self::Accuracy => round.accuracy,
            Self::Loss => round.loss.filter(|loss| loss.is_finite()),
            Self::Length => Some(round.end_s - round.start_s),
            Self::Staleness => Some(round.mean_staleness),
        }
    }

    pub fn words(self, value: f64) -> String {
        match self {
            Self::Accuracy => accuracy(value),
            Self::Length => time(value),
            Self::Loss | Self::Staleness => format!("{value:.2}"),
        }
    }

    /// The round distance between ticks that is at least `least`.
    pub fn step(self, least: f64) -> f64 {
        if self == Self::Length { round_step(least) } else { decimal_step(least) }
    }

    pub fn tick(self, value: f64, step: f64) -> String {
        match self {
            Self::Accuracy => percent(value),
            Self::Length => instant(value, step, step),
            Self::Loss | Self::Staleness => self.words(value),
        }
    }

    pub fn suits(self, run: &Run) -> bool {
        let is_shown = |round| self.of(round).is_some_and(|value| value > 0.0);
        run.federated.iter().any(|job| run.rounds(*job).iter().any(is_shown))
    }

    /// What it means, and on which data the jobs that are drawn were scored.
    pub fn about(self, run: &Run, featured: u32) -> String {
        let mut sources = Vec::new();
        for (_, federated) in super::curves::shown(run, featured) {
            sources.extend(federated.data.as_deref().filter(|data| !sources.contains(data)));
        }
        let data = sources.join(", or ");
        let caveat = if sources.is_empty() { ". Timing alone: nothing is learned" } else { "" };
        match self {
            Self::Accuracy => format!("On {data}"),
            Self::Loss => format!("Cross-entropy on {data}"),
            Self::Length => format!("From looking for clients to changing the model{caveat}"),
            Self::Staleness => format!("The rounds that end while an update is made{caveat}"),
        }
    }
}
