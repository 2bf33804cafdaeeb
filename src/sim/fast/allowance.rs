//! How much simulating a run can still afford, beyond the least that each window needs.
//!
//! A run begins with a fixed allowance, and each window may spend a share of what is left. So a small
//! scenario is simulated closely, and a long trace soon settles down to short windows and estimates.
//! What a window gets depends only on the past, so later jobs never change an earlier job's result.

use crate::runtime::Settings;

/// This is about a tenth of a second of work, counted in timers and chunks.
const FIRST: f64 = 3e5;
/// Cutting tensors into chunks makes an iteration tens of times dearer. Such runs get about the root
/// of that more, which divides the cost between speed and accuracy.
const FOR_CHUNKS: f64 = 8.0;
/// Each event shares the links afresh among its group. With every this many jobs in the group, it
/// costs as much again.
const JOBS_PER_DOUBLING: f64 = 8.0;
/// A window may spend one part in this many on its rates, which leaves some for the next dozens.
const MEASURING: f64 = 16.0;
/// A window may spend one part in this many on running to the end, since that has no error at all.
const FINISHING: f64 = 3.0;

/// A window's share of this is a few iterations of one job.
const SPENT: f64 = 3e3;

pub(super) struct Allowance {
    left: f64,
}

impl Allowance {
    pub fn new(settings: &Settings) -> Self {
        Self { left: if settings.collective.cuts_tensors() { FIRST * FOR_CHUNKS } else { FIRST } }
    }

    /// The work of this many events in a group of this many jobs.
    pub fn work(events: f64, jobs: usize) -> f64 {
        events * (1.0 + jobs as f64 / JOBS_PER_DOUBLING)
    }

    /// What one window may spend on making its rates more exact.
    pub fn for_measuring(&self) -> f64 {
        self.left / MEASURING
    }

    /// What one window may spend on skipping nothing at all.
    pub fn for_finishing(&self) -> f64 {
        self.left / FINISHING
    }

    /// Whether too little is left to make any window longer than it must be.
    pub fn is_spent(&self) -> bool {
        self.left < SPENT
    }

    pub fn spend(&mut self, work: f64) {
        self.left = (self.left - work).max(0.0);
    }
}
