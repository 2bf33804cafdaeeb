//! One run of the backfill loop.
//!
//! A plan matters only to the jobs behind it that could start now. So the run ends with the last of
//! those, and on a full cluster it plans nothing.

use std::collections::BTreeMap;

use super::bookings::Bookings;
use super::outlook::Outlook;
use crate::base::ids::JobId;
use crate::base::units::Time;
use crate::scenario::Loops;
use crate::scheduler::jobs::ANY_MOMENT;
use crate::scheduler::policy::backfill::Pass;
use crate::scheduler::resources::{HostMask, Place};
use crate::scheduler::waiting::LaneId;

pub(super) struct Cycle<'a> {
    pass: &'a mut dyn Pass,
    loops: &'a Loops,
    bookings: Bookings,
    /// By lane, and by the class of the jobs that look at it.
    outlooks: BTreeMap<(LaneId, Option<i64>, bool), Outlook>,
}

impl<'a> Cycle<'a> {
    /// Returns whether any job that was looked at had room, but for the plans of others.
    pub fn run(pass: &'a mut dyn Pass, loops: &'a Loops) -> bool {
        let waiting = within_depth(pass, loops);
        let bookings = Bookings::new(pass.pool().cluster().hosts().len());
        let mut cycle = Self { pass, loops, bookings, outlooks: BTreeMap::new() };
        let (mut hopefuls, mut has_room) = (Vec::from_iter(0..waiting.len()), BTreeMap::new());
        hopefuls.retain(|position| {
            let job = waiting[*position];
            let key = (cycle.pass.group(job).shape, cycle.pass.preemptor_class(job));
            *has_room.entry(key).or_insert_with(|| cycle.could_start(job))
        });
        let had_hopefuls = !hopefuls.is_empty();
        for (position, job) in waiting.iter().enumerate() {
            while hopefuls.pop_if(|last| !cycle.could_start(waiting[*last])).is_some() {}
            if hopefuls.last().is_none_or(|last| *last < position) {
                break;
            }
            if cycle.pass.admits(*job) {
                cycle.plan(*job);
            }
            hopefuls.pop_if(|last| *last == position);
        }
        had_hopefuls
    }

    fn could_start(&mut self, job: JobId) -> bool {
        let open = self.open_from(job, self.pass.now());
        let (outlook, pass) = self.outlook(job);
        outlook.could_hold_now(pass, job, &open)
    }

    /// Starts `job` if it can, and otherwise books the earliest hosts that it could have.
    fn plan(&mut self, job: JobId) {
        let (now, Loops { window, resolution, .. }) = (self.pass.now(), *self.loops);
        let (mut from, horizon) = (now, now + window);
        while from <= horizon {
            let open = self.open_from(job, from);
            // More hosts are open to a job that starts after a booking, so it is tried again from there.
            let later = self.bookings.next_release(from, &self.pass.lane(job).hosts, horizon);
            let until = later.unwrap_or(horizon);
            let (outlook, pass) = self.outlook(job);
            let Some((start, place)) = outlook.earliest(pass, job, &open, (from, until)) else {
                from = later.unwrap_or(Time::NEVER);
                continue;
            };
            if start == now {
                return self.start(job, place, &open);
            }
            let [begin, end] =
                [start, start + self.pass.estimate_left(job)].map(|it| it.rounded_down(resolution));
            let during = begin..end.max(begin + resolution);
            if self.bookings.is_open(&place, &during) {
                return self.bookings.book(&place, &during);
            }
            from = if start > from { start } else { later.unwrap_or(Time::NEVER) };
        }
    }

    /// Starts `job` on the `place` that its outlook found, or else in the room that it can make.
    fn start(&mut self, job: JobId, place: Place, open: &HostMask) {
        let pass = &mut *self.pass;
        if pass.is_preemptive() {
            // A start then changes which jobs can be stopped, and so what an outlook counts as free.
            self.outlooks.clear();
            let free = pass.place(job, pass.pool(), Some(open));
            if let Some(place) = free.or_else(|| pass.place_by_preempting(job, Some(open))) {
                pass.start(job, place);
            }
        } else {
            let end = pass.now() + pass.estimate_left(job).max(ANY_MOMENT);
            for outlook in self.outlooks.values_mut() {
                outlook.take(pass.request(job), &place, end);
            }
            pass.start(job, place);
        }
    }

    fn open_from(&self, job: JobId, start: Time) -> HostMask {
        self.bookings.open(start, start + self.pass.estimate_left(job))
    }

    fn outlook(&mut self, job: JobId) -> (&mut Outlook, &dyn Pass) {
        let (pass, group) = (&*self.pass, self.pass.group(job));
        let key = (group.lane, pass.preemptor_class(job), group.request.later_parts.is_empty());
        (self.outlooks.entry(key).or_insert_with(|| Outlook::new(pass, job)), pass)
    }
}

/// The jobs that the loop looks at, in order.
fn within_depth(pass: &mut dyn Pass, loops: &Loops) -> Vec<JobId> {
    let (mut jobs, mut by_user, mut by_lane) = (Vec::new(), BTreeMap::new(), BTreeMap::new());
    pass.rewind();
    while jobs.len() < loops.backfill_depth as usize
        && let Some(job) = pass.next_job()
    {
        let of_user: &mut u32 = by_user.entry(pass.user(job)).or_default();
        let of_lane: &mut u32 = by_lane.entry(pass.group(job).lane).or_default();
        if loops.user_depth == Some(*of_user) || loops.partition_depth == Some(*of_lane) {
            pass.skip_alike();
            continue;
        }
        (*of_user, *of_lane) = (*of_user + 1, *of_lane + 1);
        jobs.push(job);
    }
    jobs
}
