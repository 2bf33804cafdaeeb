//! What will be free in a partition as its jobs reach their time limits.
//!
//! Slurm does not try a waiting job after every end. It takes the ends in batches, over windows that
//! double in length, and gives the job the last end of the first batch that makes room.

use std::collections::BTreeMap;

use crate::base::ids::JobId;
use crate::base::units::Time;
use crate::scheduler::policy::backfill::Pass;
use crate::scheduler::policy::backfill::interface::ExpectedEnd;
use crate::scheduler::resources::{HostMask, Place, Pool, Request};
use crate::scheduler::waiting::{Group, ShapeId};

/// Ends within one window count as one step. The windows start at this length, and double.
const FIRST_WINDOW: Time = Time::from_secs(30);

struct Step {
    at: Time,
    free: Pool,
    /// The hosts that had room for each shape when it was first tried. No host has gained any since.
    usable: BTreeMap<ShapeId, HostMask>,
}

pub(super) struct Outlook {
    /// The job whose view it is. To it, the jobs that it may preempt have already ended.
    viewer: JobId,
    /// Now, and then each batch, as far ahead as any job has looked.
    steps: Vec<Step>,
    /// Where the first window begins.
    origin: Option<Time>,
    /// The next end after the last step, or an earlier time if that is not known.
    next_end: Time,
}

impl Outlook {
    pub fn new(pass: &dyn Pass, viewer: JobId) -> Self {
        let mut free = pass.pool().clone();
        if pass.preemptor_class(viewer).is_some() {
            let running = pass.expected_ends().filter_map(|end| end.job);
            for (_, request, place) in running.filter(|(job, ..)| pass.may_preempt(viewer, *job)) {
                free.give(request, place);
            }
        }
        let steps = vec![Step { at: pass.now(), free, usable: BTreeMap::new() }];
        Self { viewer, steps, origin: None, next_end: pass.now() }
    }

    /// Adds the step of the next batch, if there is one.
    fn extend(&mut self, pass: &dyn Pass) {
        let (viewer, last) = (self.viewer, &self.steps[self.steps.len() - 1]);
        let (hosts, is_alone) =
            (&pass.lane(viewer).hosts, pass.request(viewer).later_parts.is_empty());
        let is_preemptor = pass.preemptor_class(viewer).is_some();
        let counts = |end: &ExpectedEnd<'_>| {
            end.job.is_none_or(|(job, _, place)| {
                (!is_alone || hosts.touches(place))
                    && !(is_preemptor && pass.may_preempt(viewer, job))
            })
        };
        let mut ends = pass.expected_ends_after(last.at).filter(counts).peekable();
        self.next_end = Time::NEVER;
        let Some(first) = ends.peek().map(|end| end.at) else { return };
        let origin = *self.origin.get_or_insert(first.rounded_down(FIRST_WINDOW) + FIRST_WINDOW);
        let windows =
            first.since(origin).picos().div_ceil(FIRST_WINDOW.picos()).next_power_of_two();
        let close = origin + FIRST_WINDOW * windows as u64;
        let mut step = Step { at: first, free: last.free.clone(), usable: BTreeMap::new() };
        while let Some(end) = ends.next_if(|end| end.at <= close) {
            end.apply_to(&mut step.free);
            step.at = end.at;
        }
        self.next_end = ends.peek().map_or(Time::NEVER, |end| end.at);
        self.steps.push(step);
    }

    fn step(&mut self, pass: &dyn Pass, position: usize, until: Time) -> Option<&mut Step> {
        if position == self.steps.len() && self.next_end <= until {
            self.extend(pass);
        }
        self.steps.get_mut(position).filter(|step| step.at <= until)
    }

    /// The earliest time from `from` to `until` at which `job` has room on the hosts that are `open`.
    pub fn earliest(
        &mut self,
        pass: &dyn Pass,
        job: JobId,
        open: &HostMask,
        (from, until): (Time, Time),
    ) -> Option<(Time, Place)> {
        let group = pass.group(job);
        // Room only grows from step to step, so the last one in time shows most failures at once.
        let in_time = self.steps.partition_point(|step| step.at <= until);
        if in_time < self.steps.len() || self.next_end > until {
            self.steps[in_time - 1].usable_among(group, open)?;
        }
        // Slurm chooses the hosts that are free soonest, even for a job that starts later.
        for position in 0.. {
            let step = self.step(pass, position, until)?;
            let at = step.at.max(from);
            step.free.set_time(at);
            let Some(mut hosts) = step.usable_among(group, open).cloned() else { continue };
            hosts.keep_only(open);
            // Later parts have their own needs, so they may take other hosts than the first could.
            let hosts = if pass.request(job).later_parts.is_empty() { &hosts } else { open };
            if let Some(place) = pass.place(job, &step.free, Some(hosts)) {
                return Some((at, place));
            }
        }
        None
    }

    /// Whether enough of the hosts that are `open` have room now. It never says no in error.
    pub fn could_hold_now(&mut self, pass: &dyn Pass, job: JobId, open: &HostMask) -> bool {
        self.steps[0].usable_among(pass.group(job), open).is_some()
    }

    /// Takes account of a job that starts now on what was free, and holds it until `end`.
    pub fn take(&mut self, request: &Request, place: &Place, end: Time) {
        self.next_end = self.next_end.min(end);
        for step in self.steps.iter_mut().take_while(|step| step.at < end) {
            step.free.take(request, place);
        }
    }
}

impl Step {
    /// The hosts that have room for a part of a job of `group`, if enough of them are `open`.
    fn usable_among(&mut self, group: &Group, open: &HostMask) -> Option<&HostMask> {
        if !self.free.has_enough(&group.request) {
            return None;
        }
        let usable = self.usable.entry(group.shape);
        let usable = usable.or_insert_with(|| self.free.usable_hosts(&group.request));
        (usable.count_shared(open) >= group.fewest_hosts() as usize).then_some(usable)
    }
}
