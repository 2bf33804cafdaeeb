//! One scheduling pass: jobs keep their appointments, others reclaim their guarantees, and then a
//! backfill rule walks the queue.
//!
//! A pass is a transaction. Only what is still true at its end has happened.

mod actions;
mod appointments;
mod reclaim;
mod release;
mod scan;
mod transaction;
mod victims;
mod walk;

pub(super) use appointments::Appointment;
pub(super) use scan::Scan;
pub(crate) use transaction::Decisions;
use transaction::Transaction;
use walk::Walk;

use super::policy::backfill::{Backfill, Pass};
use super::policy::interface::{Action, Answer};
use super::state::State;

/// Runs a pass. `has_completions` says whether anything has come free since the last one. Without a
/// `backfill` rule the queue is held, and its jobs are only given their reasons.
pub(super) fn run(
    state: &mut State,
    scan: &mut Scan,
    appointments: Vec<Appointment>,
    backfill: Option<&mut dyn Backfill>,
    mut has_completions: bool,
) -> Decisions {
    let mut transaction = Transaction::new(state, scan);
    appointments::keep(&mut transaction, appointments);
    if transaction.state.quotas.has_reclaim() && backfill.is_some() {
        reclaim::reclaim(&mut transaction);
        has_completions |= transaction.has_evictions();
    }
    let mut walk = Walk::new(transaction, has_completions);
    match backfill {
        Some(backfill) => backfill.schedule(&mut walk),
        None => walk.refuse_those_that_do_not_fit(),
    }
    walk.end().commit()
}

/// Carries out a policy's own starts and preemptions, up to the first that cannot be.
pub(super) fn act(state: &mut State, scan: &mut Scan, list: &[Action]) -> (Decisions, Answer<()>) {
    // The last pass may have left it in the middle of the queue.
    *scan = Scan::default();
    let mut transaction = Transaction::new(state, scan);
    let outcome = actions::carry_out(&mut transaction, list);
    (transaction.commit(), outcome)
}
