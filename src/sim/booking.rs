//! Divides the time that a program was simulated for into compute, communication, contention and loss.

use super::baseline::Pace;
use super::progress::{Account, Tally};
use crate::base::units::{Time, share};
use crate::programs::Details;
use crate::runtime::{Record, Usage};

/// A program's life so far.
#[derive(Clone, Copy)]
pub(super) struct Life {
    pub began: Time,
    /// The job's iterations when it began.
    pub first_iteration: u64,
    /// The time that it was paused for, and the iterations that this stood for.
    pub skipped: (Time, u64),
    /// Whether a slow GPU or link has touched it.
    pub is_degraded: bool,
}

/// What becomes of the iteration that a program is in when it ends.
#[derive(Clone, Copy)]
pub(super) enum Remainder {
    /// No iteration is part done, or the part is booked as ordinary running time.
    None,
    Lost,
    /// This share of it is done, and the job goes on from there without a program.
    Kept(f64),
}

impl Life {
    /// `alone` gives the job's pace alone, and is asked only if that matters.
    pub fn book(
        &self,
        (record, usage): (Record<Details>, Usage),
        now: Time,
        remainder: Remainder,
        alone: impl FnOnce() -> Option<Pace>,
    ) -> Tally {
        let Record { checkpoint, mut lost, contention, iterations, mut details, .. } = record;
        let (paused, skipped) = self.skipped;
        if let Remainder::Kept(_) = remainder {
            if let Some(servers) = &mut details.servers {
                servers.go_on();
            }
            lost = Time::ZERO;
        }
        let held = now - self.began - paused;
        let until_checkpoint = checkpoint.at.since(self.began + paused);
        let useful =
            if let Remainder::Lost = remainder { until_checkpoint } else { held }.since(lost);
        details.count(&usage);

        let part = if let Remainder::Kept(part) = remainder { part } else { 0.0 };
        let pace = if usage.blame.is_empty() && part == 0.0 { None } else { alone() };
        let mut compute = checkpoint.compute;
        if usage.sliced_away > Time::ZERO {
            compute = compute.scaled(1.0 - share(usage.sliced_away.picos_f64(), held.picos_f64()));
        }
        compute = useful.min(compute + pace.map_or(Time::ZERO, |pace| pace.compute().scaled(part)));
        let stall = useful - compute;
        let (contention, blame) = match (contention, pace) {
            (Some((time, blame)), _) => (time.min(stall), blame),
            (None, Some(pace)) if !usage.blame.is_empty() => {
                let simulated =
                    checkpoint.iterations.saturating_sub(self.first_iteration + skipped);
                let in_part = pace.period().since(pace.compute()).scaled(part);
                let mut extra = stall.since(pace.stall(simulated) + in_part);
                // The pace alone is that of sound hardware, and neighbours cost no more than they delayed.
                if self.is_degraded {
                    extra = extra.min(Time::from_picos_f64(usage.blame.total_picos()));
                }
                (extra, usage.blame)
            }
            (None, _) => (Time::ZERO, usage.blame),
        };
        let (communication, lost) = (stall - contention, held - useful);
        Tally {
            account: Account { compute, communication, contention, lost, blame },
            packets: usage.traffic.packets,
            carried: usage.carried,
            iterations,
            details,
            ..Tally::default()
        }
    }
}
