//! The part of a run that a chart shows.

use serde::{Deserialize, Serialize};

/// A stretch of simulated time, in seconds.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Window {
    pub from: f64,
    pub until: f64,
}

impl Window {
    pub fn width(self) -> f64 {
        self.until - self.from
    }

    pub fn clamp(self, time: f64) -> f64 {
        time.max(self.from).min(self.until)
    }

    /// Where `time` is, from 0 at the start to 1 at the end.
    pub fn share(self, time: f64) -> f64 {
        (time - self.from) / self.width()
    }

    pub fn at(self, share: f64) -> f64 {
        self.from + share * self.width()
    }

    /// Moved inside `extent`, and no narrower than doubles can draw. `None` if it is all of it.
    pub fn within(self, extent: Self) -> Option<Self> {
        let width = self.width().max(1e-7).max(extent.until * 1e-12);
        let from = self.from.min(extent.until - width).max(extent.from);
        (width < extent.width()).then_some(Self { from, until: from + width })
    }
}
