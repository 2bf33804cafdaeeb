//! What is free from now on, once running jobs and reservations have had their part.
//!
//! Each amount of the pool has a [`Profile`] of its own, so a booking costs time only in its own hosts.
//! One more list has the cluster's totals, which rule out most starts without a look at any host.

use std::ops::Range;

use super::profile::Profile;
use crate::base::ids::JobId;
use crate::base::units::Time;
use crate::scheduler::policy::backfill::Pass;
use crate::scheduler::resources::{Place, Pool, Request};

/// A place for a time.
pub(super) struct Booking {
    pub during: Range<Time>,
    pub place: Place,
    /// Positions in [`Pool::amounts`], each with what the place takes of it.
    takes: Vec<(usize, u64)>,
    /// The GPUs and the cores among that.
    totals: [u64; 2],
}

impl Booking {
    pub fn new(during: Range<Time>, (request, place): (&Request, Place), pool: &Pool) -> Self {
        let takes = pool.amounts_taken(request, &place);
        Self { during, place, totals: pool.totals_of(takes.iter().copied()), takes }
    }
}

/// A time at which a job could start, because something else starts or ends then.
#[derive(Clone, Copy)]
struct Step {
    from: Time,
    /// The GPUs and the cores that are free in all, until the next step.
    totals: [u64; 2],
    /// How many things start or end then.
    edges: u32,
}

pub(super) struct Calendar {
    /// The first is now.
    steps: Vec<Step>,
    /// In the order of [`Pool::amounts`].
    profiles: Vec<Profile>,
    /// What is free throughout the time that was last asked about.
    throughout: Pool,
    /// Soonest to end first.
    running: Vec<(JobId, Booking)>,
}

impl Calendar {
    pub fn of_running(pass: &dyn Pass) -> Self {
        let (now, mut idle) = (pass.now(), pass.pool().clone());
        for end in pass.expected_ends() {
            end.apply_to(&mut idle);
        }
        let amounts = idle.amounts();
        let totals = idle.totals_of(amounts.iter().copied().enumerate());
        let mut calendar = Self {
            steps: vec![Step { from: now, totals, edges: 1 }],
            profiles: amounts.into_iter().map(Profile::constant).collect(),
            throughout: idle,
            running: Vec::new(),
        };
        for end in pass.expected_ends() {
            let Some((job, request, place)) = end.job else {
                calendar.add_edge(end.at);
                continue;
            };
            let booking = Booking::new(now..end.at, (request, place.clone()), pass.pool());
            calendar.book(&booking);
            calendar.running.push((job, booking));
        }
        calendar.running.sort_by_key(|(job, booking)| (booking.during.end, *job));
        calendar
    }

    /// Moves on to the time of `pass`, and says whether a job has ended before it was expected to. It is
    /// `None`, and of no more use, if anything but the ends of jobs has changed the cluster.
    pub fn follow(&mut self, pass: &dyn Pass) -> Option<bool> {
        let now = pass.now();
        let past = self.steps.partition_point(|step| step.from <= now) - 1;
        self.steps.drain(..past);
        self.steps[0].from = now;
        let mut ends = pass.expected_ends().filter_map(|end| Some((end.at, end.job?))).peekable();
        let mut running = std::mem::take(&mut self.running);
        let ended = running.extract_if(.., |(known, booking)| {
            let is_it = |(at, (job, _, place)): &(Time, (JobId, &Request, &Place))| {
                (*at, job, *place) == (booking.during.end, known, &booking.place)
            };
            ends.next_if(is_it).is_none()
        });
        let mut has_early_ends = false;
        for (_, booking) in ended.filter(|(_, booking)| booking.during.end > now) {
            self.cancel(&booking);
            has_early_ends = true;
        }
        self.running = running;
        (ends.next().is_none() && self.throughout.is_like(pass.pool())).then_some(has_early_ends)
    }

    /// A job has started on its booking.
    pub fn start(&mut self, job: JobId, mut booking: Booking) {
        booking.place.shares.sort();
        let key = (booking.during.end, job);
        let position = self.running.partition_point(|(job, it)| (it.during.end, *job) < key);
        self.running.insert(position, (job, booking));
    }

    pub fn book(&mut self, booking: &Booking) {
        let steps = self.add_edge(booking.during.start)..self.add_edge(booking.during.end);
        self.change(booking, steps, |free, taken| free - taken);
    }

    pub fn cancel(&mut self, booking: &Booking) {
        let steps = self.position(booking.during.start)..self.position(booking.during.end);
        self.change(booking, steps.clone(), |free, taken| free + taken);
        for position in [steps.end, steps.start].into_iter().filter(|position| *position > 0) {
            self.steps[position].edges -= 1;
            if self.steps[position].edges == 0 {
                self.steps.remove(position);
            }
        }
    }

    fn change(&mut self, booking: &Booking, steps: Range<usize>, change: fn(u64, u64) -> u64) {
        let now = self.steps[0].from;
        for Step { totals, .. } in &mut self.steps[steps] {
            *totals = [0, 1].map(|resource| change(totals[resource], booking.totals[resource]));
        }
        let during = booking.during.start.max(now)..booking.during.end;
        for &(position, taken) in &booking.takes {
            self.profiles[position].forget_before(now);
            self.profiles[position].change(&during, |free| change(free, taken));
        }
    }

    /// The position of the first step from `time` on.
    fn position(&self, time: Time) -> usize {
        self.steps.partition_point(|step| step.from < time)
    }

    fn add_edge(&mut self, time: Time) -> usize {
        let position = self.position(time);
        match self.steps.get_mut(position).filter(|step| step.from == time) {
            Some(step) => step.edges += 1,
            None => {
                let step = Step { from: time, edges: 1, ..self.steps[position - 1] };
                self.steps.insert(position, step);
            }
        }
        position
    }

    /// Whether a place that was chosen for an earlier calendar is still free.
    pub fn holds(&mut self, request: &Request, booking: &Booking) -> bool {
        self.look_at(&booking.during);
        self.throughout.holds(request, &booking.place)
    }

    /// Finds what is free throughout a time, and returns the next start that could have more.
    fn look_at(&mut self, during: &Range<Time>) -> Time {
        let boundaries = self.throughout.queues().boundaries_after(during.start);
        let mut more_from = boundaries.first().copied().unwrap_or(Time::NEVER);
        self.throughout.set_time(during.start);
        self.throughout.set_amounts(|position| {
            let (least, rises) = self.profiles[position].least(during);
            more_from = more_from.min(rises);
            least
        });
        more_from
    }

    /// Finds a job's earliest booking. It has one unless it is stranded, since the last step is idle.
    pub fn earliest(&mut self, pass: &dyn Pass, job: JobId) -> Option<Booking> {
        let (request, length) = (pass.request(job), pass.estimate_left(job));
        let [gpus, cpus, _] = request.amounts();
        // The steps from `first` up to `next` have enough in all.
        let (mut first, mut next) = (0, 0);
        loop {
            let start = self.steps.get(first)?.from;
            let during = start..start + length;
            next = next.max(first);
            let mut steps = self.steps[next..].iter().take_while(|step| step.from < during.end);
            let is_short = |step: &Step| step.totals[0] < gpus || step.totals[1] < cpus;
            if steps.any(|step| {
                next += 1;
                is_short(step)
            }) {
                first = next + self.steps[next..].iter().take_while(|step| is_short(step)).count();
                continue;
            }
            let more_from = self.look_at(&during);
            if let Some(place) = pass.place(job, &self.throughout, None) {
                return Some(Booking::new(during, (request, place), &self.throughout));
            }
            first = self.position(more_from);
        }
    }
}
