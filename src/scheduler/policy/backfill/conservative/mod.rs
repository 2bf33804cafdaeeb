//! Conservative backfill (Mu'alem and Feitelson, 2001): every waiting job has a reservation.
//!
//! A job reserves real hosts for its estimate, at the earliest time that disturbs no other. When a job
//! ends before its estimate, each reservation in turn is taken out and put back as early as it can
//! be, so none ever moves later. Later completions do the same until none moves, and then one that
//! is on time frees nothing that was not counted on. Only a job that overruns its estimate, or a
//! preemption, makes all start afresh.

mod calendar;
mod profile;

use std::collections::{BTreeMap, BTreeSet};

use calendar::{Booking, Calendar};

use super::interface::{Backfill, BuildBackfill, Pass};
use crate::base::ids::JobId;
use crate::base::registry::Registered;
use crate::base::units::Time;
use crate::scheduler::jobs::ANY_MOMENT;
use crate::scheduler::policy::interface::Foresight;

pub(crate) const CONSERVATIVE: Registered<BuildBackfill> = Registered::new(
    "conservative",
    "A job may jump ahead if it delays no other job's reservation.",
    |_| Box::<Conservative>::default(),
);

#[derive(Default)]
struct Conservative {
    reservations: Reservations,
    /// The running jobs and the reservations, as of the last pass.
    calendar: Option<Calendar>,
    /// Whether a job was past its estimate at the last pass.
    is_provisional: bool,
    /// Whether a reservation moved when they were last looked at, which may have made room for one
    /// that was looked at before it.
    has_moved_any: bool,
}

#[derive(Default)]
struct Reservations {
    by_job: BTreeMap<JobId, Booking>,
    by_start: BTreeSet<(Time, JobId)>,
}

impl Reservations {
    fn insert(&mut self, job: JobId, booking: Booking) {
        self.by_start.insert((booking.during.start, job));
        self.by_job.insert(job, booking);
    }

    fn remove(&mut self, job: JobId) -> Option<Booking> {
        let booking = self.by_job.remove(&job)?;
        self.by_start.remove(&(booking.during.start, job));
        Some(booking)
    }

    fn first_start(&self) -> Time {
        self.by_start.first().map_or(Time::NEVER, |(start, _)| *start)
    }
}

impl Backfill for Conservative {
    fn foresight(&self) -> Foresight {
        Foresight::Estimates
    }

    fn schedule(&mut self, pass: &mut dyn Pass) {
        let mut has_room_changed = pass.has_completions();
        loop {
            if pass.is_preemptive() {
                pass.start_front(None);
                (self.reservations, self.calendar) = Default::default();
            }
            let (mut calendar, newcomers) = self.reserve(pass, has_room_changed);
            if self.start_due(pass, &mut calendar, &newcomers) {
                self.calendar = Some(calendar);
                break;
            }
            has_room_changed = true;
        }
        pass.refuse_those_that_do_not_fit();
        self.is_provisional =
            pass.expected_ends().next().is_some_and(|end| end.at <= pass.now() + ANY_MOMENT);
    }

    fn next_pass(&self) -> Time {
        // Times that count on an overrunning job would slip for ever. Its completion brings a pass.
        if self.is_provisional { Time::NEVER } else { self.reservations.first_start() }
    }
}

impl Conservative {
    /// Gives every waiting job a reservation, and returns those that had none.
    fn reserve(&mut self, pass: &mut dyn Pass, has_room_changed: bool) -> (Calendar, Vec<JobId>) {
        let mut kept =
            self.calendar.take().filter(|_| self.reservations.first_start() >= pass.now());
        let has_early_ends = kept.as_mut().and_then(|calendar| calendar.follow(pass));
        if has_early_ends.is_none() {
            kept = None;
        }
        let mut may_move =
            has_room_changed && (has_early_ends != Some(false) || self.has_moved_any);
        let (mut reserved, mut newcomers) = (Vec::new(), Vec::new());
        if kept.is_some()
            && !may_move
            && let Some(arrivals) = pass.arrivals_beyond(self.reservations.by_job.len())
        {
            newcomers = arrivals;
        } else {
            for job in pass.all_waiting() {
                let has_one = self.reservations.by_job.contains_key(&job);
                if has_one { &mut reserved } else { &mut newcomers }.push(job);
            }
            // A job loses its reservation if a quota holds it back, or if it has reclaimed a guarantee.
            if reserved.len() < self.reservations.by_job.len() {
                let mut all = std::mem::take(&mut self.reservations);
                for &job in &reserved {
                    self.reservations.insert(job, all.remove(job).expect("it has a reservation"));
                }
                (kept, may_move) = (None, true);
            }
        }
        let mut calendar = kept.or_else(|| self.rebook(pass)).unwrap_or_else(|| {
            (self.reservations, newcomers) = (Reservations::default(), pass.all_waiting());
            reserved.clear();
            Calendar::of_running(pass)
        });
        self.has_moved_any &= !may_move;
        let movable = if may_move { &reserved[..] } else { &[] };
        // Newcomers come after the moves, and must not take what a completion has freed for others.
        for &job in movable.iter().chain(&newcomers) {
            let old = self.reservations.remove(job);
            if let Some(booking) = &old {
                calendar.cancel(booking);
            }
            if let Some(booking) = calendar.earliest(pass, job) {
                self.has_moved_any |= old.is_some_and(|old| {
                    (&old.during, &old.place) != (&booking.during, &booking.place)
                });
                calendar.book(&booking);
                self.reservations.insert(job, booking);
            }
        }
        (calendar, newcomers)
    }

    /// A new calendar with all the reservations, unless one of them can no longer be kept.
    fn rebook(&mut self, pass: &dyn Pass) -> Option<Calendar> {
        let mut calendar = Calendar::of_running(pass);
        for (job, booking) in &mut self.reservations.by_job {
            let request = pass.request(*job);
            if booking.during.start < pass.now() || !calendar.holds(request, booking) {
                return None;
            }
            // The pool's amounts have other positions once it tells more GPUs apart.
            let place = (request, std::mem::take(&mut booking.place));
            *booking = Booking::new(booking.during.clone(), place, pass.pool());
            calendar.book(booking);
        }
        Some(calendar)
    }

    /// Starts the jobs whose reservations begin now. It returns false if a quota has refused one,
    /// whose room other jobs may then use.
    fn start_due(&mut self, pass: &mut dyn Pass, calendar: &mut Calendar, new: &[JobId]) -> bool {
        let starts = self.reservations.by_start.iter().take_while(|(at, _)| *at == pass.now());
        let (mut due, new): (Vec<JobId>, BTreeSet<&JobId>) =
            (starts.map(|(_, job)| *job).collect(), new.iter().collect());
        pass.sort(&mut due);
        due.sort_by_key(|job| new.contains(job));
        let mut have_all_started = true;
        for job in due {
            let Some(booking) = self.reservations.remove(job) else { continue };
            if pass.admits(job) {
                pass.start(job, booking.place.clone());
                calendar.start(job, booking);
            } else {
                have_all_started = false;
            }
        }
        have_all_started
    }
}
