//! Gives jobs their ranks, so that ties keep their previous order.

use super::line::Rank;
use super::queue::{Order, Standing};
use super::state::State;
use crate::ids::JobId;
use crate::units::Time;

pub(super) struct Ranking {
    pub order: Box<dyn Order>,
    /// The ties last given out: each new one is before all others, or after all others.
    front: i64,
    back: i64,
    moved: Vec<JobId>,
}

impl Ranking {
    pub fn new(order: Box<dyn Order>) -> Self {
        Self { order, front: 0, back: 0, moved: Vec::new() }
    }

    /// A new job goes behind its equals.
    pub fn rank_arrival(&mut self, state: &mut State, job: JobId) {
        let (size, entry) = (state.need(job).units, &mut state.entries[job.index()]);
        let standing = Standing {
            size,
            estimate: entry.length.estimate,
            ran: Time::ZERO,
            left: entry.length.whole,
        };
        self.back += 1;
        (entry.arrival, entry.rank) =
            (self.back, Rank { key: self.order.key(&standing), tie: self.back });
    }

    /// A running job whose key has changed goes behind its new equals, and any other ahead of the
    /// waiting ones. `share_done` gives the progress of a job that trains.
    pub fn rank_running(
        &mut self,
        state: &mut State,
        now: Time,
        share_done: &dyn Fn(JobId) -> f64,
    ) {
        let ranked = std::mem::take(&mut state.ranked);
        self.front -= ranked.len() as i64;
        let mut were_demoted = false;
        for (&job, tie) in ranked.iter().zip(self.front..) {
            let entry = state.entry(job);
            let mut key = entry.rank.key;
            if entry.demotion.is_none_or(|at| at <= now) {
                were_demoted |= entry.demotion.is_some();
                key = self.order.key(&standing(state, job, now, share_done));
                self.set_demotion(state, job, now, share_done);
            }
            if std::mem::replace(&mut state.entries[job.index()].rank, Rank { key, tie }).key != key
            {
                self.moved.push(job);
            }
        }
        if were_demoted {
            self.moved.sort_unstable_by_key(|job| state.entry(*job).arrival);
        }
        for job in self.moved.drain(..) {
            self.back += 1;
            state.entries[job.index()].rank.tie = self.back;
        }
        state.ranked = ranked;
        sort(state);
    }

    /// Adds a job that has started to the ranked ones.
    pub fn add_running(
        &self,
        state: &mut State,
        job: JobId,
        now: Time,
        share_done: &dyn Fn(JobId) -> f64,
    ) {
        self.set_demotion(state, job, now, share_done);
        let position =
            state.ranked.partition_point(|other| state.entry(*other).rank < state.entry(job).rank);
        state.ranked.insert(position, job);
    }

    fn set_demotion(
        &self,
        state: &mut State,
        job: JobId,
        now: Time,
        share_done: &dyn Fn(JobId) -> f64,
    ) {
        let after = self.order.next_demotion(&standing(state, job, now, share_done));
        let entry = &mut state.entries[job.index()];
        entry.demotion = after.map(|after| entry.progress_resumes(now) + after);
    }
}

fn standing(state: &State, job: JobId, now: Time, share_done: &dyn Fn(JobId) -> f64) -> Standing {
    let entry = state.entry(job);
    let (length, ran) = (entry.length, entry.ran_by(now));
    let left = if length.trains {
        length.whole.scaled(1.0 - share_done(job))
    } else {
        length.whole.since(ran)
    };
    Standing { size: state.need(job).units, estimate: length.estimate, ran, left }
}

/// They are nearly in order, which the stable sort is quick at.
fn sort(state: &mut State) {
    let State { ranked, entries, .. } = state;
    ranked.sort_by_key(|job| entries[job.index()].rank);
}
