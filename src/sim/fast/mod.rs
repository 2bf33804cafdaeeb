//! `fast` fidelity: `flow` for a while whenever a job's neighbours change, and then a skip ahead.
//!
//! A *group* is the jobs that affect each other through cables, switches, GPUs or the collective
//! scheduler. Whenever a group changes, one of the [`estimators`] may give its rates with no
//! simulation. Otherwise the group runs in a [`window`], which is the same code as at `flow` and on
//! the same clock, and is then paused while its jobs skip on at the rates that they showed.

mod allowance;
mod estimators;
mod footprint;
mod groups;
mod member;
mod rate;
mod sample;
mod steady;
mod window;
mod windows;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use estimators::{Estimators, Subject};
use footprint::Footprint;
use groups::Groups;
use member::Member;
use windows::Windows;

use super::booking::Remainder;
use super::plan::Plan;
use super::trainees::{Done, Trainees};
use crate::base::events::{Budget, EventQueue};
use crate::base::ids::{JobId, NodeId};
use crate::base::units::{Time, share};
use crate::network::{Carriage, Cause};
use crate::programs::{Details, Saving};
use crate::runtime::Seats;

/// Once any job has skipped, neighbours meet in other phases than they would at `flow`. This is the
/// error that this leaves, as a share of the time lost to them: under a scheduler that ranks jobs, and
/// under any other. `docs/validation.md` has how well it covers the errors.
const RHYTHM_ERROR: [f64; 2] = [0.15, 0.04];

pub(super) struct Fast {
    members: BTreeMap<JobId, Member>,
    groups: Groups,
    estimators: Estimators,
    windows: Windows,
    /// Each with its job and that job's serial.
    timers: EventQueue<(JobId, u64, Due)>,
    timers_set: u64,
    /// Jobs whose groups have changed in this instant.
    changed: BTreeSet<JobId>,
    /// Jobs whose estimates have run out.
    expired: BTreeSet<JobId>,
    /// Whether a job with any traffic has skipped at an estimator's rate.
    has_skipped: bool,
}

/// What is due to a job that has no program.
#[derive(Clone, Copy)]
enum Due {
    End,
    Expiry,
    /// It begins an iteration, and so can join its window.
    Boundary,
}

impl Fast {
    pub fn new(plan: &Plan) -> Self {
        Self {
            members: BTreeMap::new(),
            groups: Groups::new(plan.settings.collective.reach(), plan.cluster.node_count()),
            estimators: Estimators::new(plan),
            windows: Windows::new(&plan.settings),
            timers: EventQueue::default(),
            timers_set: 0,
            changed: BTreeSet::new(),
            expired: BTreeSet::new(),
            has_skipped: false,
        }
    }

    /// Begins a job's assignment. It has no rate until the end of the instant.
    pub fn add(&mut self, plan: &Plan, id: JobId, earlier: &Details, trainees: &mut Trainees) {
        let job = trainees.get(id).assignment.job.clone();
        let (blueprint, channels) = (&job.blueprint, job.blueprint.channels());
        let holds_slots = plan.settings.switch_slots.is_some()
            && channels.iter().any(|channel| matches!(channel.carriage, Carriage::Aggregated(_)));
        let has_attempts = job.kind.get().saving == Saving::Attempts;
        if blueprint.digest().is_some() {
            trainees.executor.spans().mute(id);
        }
        let mut member = Member::new(id, job.seats.clone(), Footprint::of(channels));
        member.keeps_program = holds_slots;
        if !has_attempts || self.windows.allowance().is_spent() {
            member.prepare_to_skip(plan, &mut self.estimators, trainees);
        }
        if member.alone.is_none() {
            trainees.launch(id, earlier);
        }
        self.groups.add(id, &member.footprint, &member.seats, trainees.executor.devices());
        self.members.insert(id, member);
        self.changed.insert(id);
    }

    /// Books a job's skipping, because it ends or is stopped.
    pub fn remove(&mut self, id: JobId, remainder: Remainder, trainees: &mut Trainees) {
        self.disturb(id, trainees);
        self.changed.extend(self.groups.remove(id));
        let Some(mut member) = self.members.remove(&id) else { return };
        if let Some(steady) = member.end_steady(trainees) {
            let (now, trainee) = (trainees.now(), trainees.get_mut(id));
            trainee.done.iterations = trainee.assignment.iterations.end;
            if let Remainder::Lost = remainder {
                trainee.done.iterations = steady.whole_iterations(now);
                steady.lose_part_done(&mut trainee.done.tally);
            }
        }
    }

    /// Something about a job has changed. If it is in a window, all the window's programs run again.
    pub fn disturb(&mut self, id: JobId, trainees: &mut Trainees) {
        self.changed.insert(id);
        if let Some(window) = self.members.get(&id).and_then(|member| member.window) {
            self.changed.extend(self.windows.close(window, &mut self.members, trainees));
        }
    }

    /// Something that a job uses has broken or been repaired. Only its program can see a job with
    /// attempts through that.
    pub fn on_damage(&mut self, id: JobId, trainees: &mut Trainees) {
        self.disturb(id, trainees);
        let trainee = trainees.get(id);
        if trainee.assignment.job.kind.get().saving == Saving::Attempts
            && let Some(member) = self.members.get_mut(&id)
        {
            if trainee.life.is_none() {
                member.launch(trainees);
            }
            (member.keeps_program, member.alone, member.demand) = (true, None, None);
            self.set_timer(id, Time::NEVER, Due::End);
        }
    }

    /// A job's connections have been moved to other uplinks.
    pub fn reroute(&mut self, plan: &Plan, id: JobId, trainees: &mut Trainees) {
        if let Some(member) = self.members.get_mut(&id)
            && member.demand.is_some()
        {
            member.prepare_to_skip(plan, &mut self.estimators, trainees);
        }
    }

    /// A job has been given other GPUs, or those that it has have other tenants.
    pub fn reseat(&mut self, id: JobId, seats: &Seats, trainees: &mut Trainees) {
        self.disturb(id, trainees);
        if let Some(member) = self.members.get_mut(&id) {
            member.seats = Arc::from(seats);
        }
    }

    pub fn touches(&self, id: JobId, nodes: &[NodeId], trainees: &Trainees) -> bool {
        self.members[&id].nodes(trainees.executor.devices()).any(|node| nodes.contains(&node))
    }

    /// The period at which the job is skipping, in seconds.
    pub fn period_s(&self, id: JobId) -> Option<f64> {
        Some(self.members.get(&id)?.steady.as_ref()?.rate.period / 1e12)
    }

    pub fn is_skipping(&self, id: JobId) -> bool {
        self.members[&id].steady.is_some()
    }

    /// `None` unless the job is skipping.
    pub fn iterations_done(&self, id: JobId, trainees: &Trainees) -> Option<u64> {
        let skipped = self.members.get(&id)?.steady.as_ref()?.whole_iterations(trainees.now());
        Some(skipped + trainees.executor.checkpoint(id).map_or(0, |paused| paused.iterations))
    }

    /// Adds the error that is in all of a job's contention, whether that was simulated or skipped.
    pub fn add_rhythm_error(&self, plan: &Plan, done: &mut Done) {
        if self.has_skipped || self.windows.has_paused() {
            let account = &done.tally.account;
            // What slots and GPU slices cost does not depend on phases.
            let by_phase = account.blame.iter().map(|(_, cause, picos)| match cause {
                Cause::Uplink(_) | Cause::Scheduler => picos,
                Cause::Slots(_) | Cause::Gpu(_) => 0.0,
            });
            let part = share(by_phase.sum(), account.blame.total_picos());
            let error = RHYTHM_ERROR[usize::from(!plan.settings.collective.is_ranked())];
            done.tally.variance_s2 += (error * part * account.contention.seconds()).powi(2);
        }
    }

    pub fn done_so_far(&self, plan: &Plan, id: JobId, trainees: &mut Trainees) -> Done {
        let (now, member) = (trainees.now(), &self.members[&id]);
        let mut done =
            trainees.done_so_far(plan, id, trainees.executor.paused_at(id).unwrap_or(now));
        if let Some(mut steady) = member.steady.clone() {
            steady.finish(now, &member.footprint, &mut done.tally);
        }
        done.iterations = self.iterations_done(id, trainees).unwrap_or(done.iterations);
        done.tally.details.add(trainees.get(id).skipped(done.iterations, now, None));
        done
    }

    /// When it next has something to do, which is `now` if [`Self::settle`] has.
    pub fn next_time(&self, now: Time) -> Time {
        if self.changed.is_empty() && self.expired.is_empty() && !self.windows.has_reviews_due() {
            self.timers.next_time().min(self.windows.next_time())
        } else {
            now
        }
    }

    pub fn has_timer_due(&self, now: Time) -> bool {
        self.timers.next_time().min(self.windows.next_time()) <= now
    }

    /// Handles one timer that is due. Returns its job, if that has done all of its assignment.
    pub fn on_timer(&mut self, trainees: &mut Trainees) -> Option<JobId> {
        let Some((_, (id, serial, due))) = self.timers.pop_until(trainees.now()) else {
            self.windows.on_timer(&mut self.members, trainees);
            return None;
        };
        let member = self.members.get_mut(&id).filter(|member| member.serial == serial)?;
        match due {
            Due::End => return Some(id),
            Due::Expiry => drop(self.expired.insert(id)),
            Due::Boundary => member.launch(trainees),
        }
        None
    }

    pub fn on_lap(&mut self, id: JobId, trainees: &Trainees) {
        if let Some(window) = self.members.get(&id).and_then(|member| member.window) {
            self.windows.on_lap(window, id, &trainees.executor);
        }
    }

    /// Gives new rates to every group that needs them, or opens its window.
    pub fn settle(&mut self, plan: &Plan, trainees: &mut Trainees, budget: &mut Budget) {
        self.follow_routes(trainees);
        loop {
            let has_changed = !self.changed.is_empty();
            let Some(id) = self.changed.pop_first().or_else(|| self.expired.pop_first()) else {
                break;
            };
            let group = self.groups.around(id);
            for id in &group {
                if self.members[id].window.is_some() {
                    self.disturb(*id, trainees);
                }
            }
            for id in &group {
                self.changed.remove(id);
                self.expired.remove(id);
            }
            if !group.is_empty() && !self.estimate(plan, &group, has_changed, trainees, budget) {
                self.open_window(plan, &group, trainees);
            }
        }
        self.windows.review(&mut self.members, trainees);
    }

    /// Brings the groups up to date with the jobs that choose their own routes.
    fn follow_routes(&mut self, trainees: &mut Trainees) {
        let chooses = |id: &&JobId| {
            self.members.get(*id).is_some_and(|member| member.alone.is_none())
                && trainees.get(**id).assignment.job.blueprint.channels().is_empty()
        };
        for id in self.changed.iter().filter(chooses).copied().collect::<Vec<_>>() {
            self.disturb(id, trainees);
            self.changed.extend(self.groups.remove(id));
            let Some(member) = self.members.get_mut(&id) else { continue };
            member.footprint = Footprint::of(&trainees.executor.open_channels(id));
            self.groups.add(id, &member.footprint, &member.seats, trainees.executor.devices());
        }
    }

    /// Says whether an estimator has given the group its rates.
    fn estimate(
        &mut self,
        plan: &Plan,
        group: &[JobId],
        has_changed: bool,
        trainees: &mut Trainees,
        budget: &mut Budget,
    ) -> bool {
        if self.windows.allowance().is_spent() {
            for id in group {
                if let Some(member) = self.members.get_mut(id).filter(|it| it.alone.is_none()) {
                    member.prepare_to_skip(plan, &mut self.estimators, trainees);
                }
            }
        }
        let executor = &trainees.executor;
        let subjects = group.iter().map(|id| &self.members[id]).map(|member| {
            let Member { id, alone, demand, memory, .. } = member;
            let (demand, standing) = (demand.as_ref(), executor.standing(*id));
            let subject = Subject { id: *id, alone: (*alone)?, demand, standing, memory };
            member.is_plain(executor).then_some(subject)
        });
        let Some(subjects) = subjects.collect::<Option<Vec<Subject<'_>>>>() else { return false };
        // Without a program, a lone job would only meet a newcomer from its next iteration on.
        if let [only] = group
            && !self.members[only].footprint.cables.is_empty()
            && self.windows.can_finish(plan, *only, trainees)
        {
            return false;
        }
        let allowance = self.windows.allowance();
        let Some(estimates) = self.estimators.estimate(&subjects, has_changed, allowance, budget)
        else {
            return false;
        };
        for (&id, (rate, memory)) in group.iter().zip(estimates) {
            let Some(member) = self.members.get_mut(&id) else { continue };
            let expiry = rate.holds_for.map_or(Time::NEVER, |holds| trainees.now() + holds);
            self.has_skipped |= !member.footprint.cables.is_empty();
            member.memory = memory;
            member.skip_at(rate, plan, trainees);
            let end = member.steady.as_ref().map_or(Time::NEVER, |steady| steady.end());
            let (at, due) = if end <= expiry { (end, Due::End) } else { (expiry, Due::Expiry) };
            self.set_timer(id, at, due);
        }
        true
    }

    fn open_window(&mut self, plan: &Plan, group: &[JobId], trainees: &mut Trainees) {
        for &id in group {
            let Some(member) = self.members.get_mut(&id) else { continue };
            if trainees.get(id).life.is_some() {
                continue;
            }
            let (at, due) = match member.next_boundary(trainees) {
                Some(at) if at == trainees.now() => {
                    member.launch(trainees);
                    (Time::NEVER, Due::Boundary)
                }
                Some(at) => (at, Due::Boundary),
                None => (member.steady.as_ref().map_or(Time::NEVER, |it| it.end()), Due::End),
            };
            self.set_timer(id, at, due);
        }
        self.windows.open(plan, group, &mut self.members, trainees);
    }

    /// Replaces the job's timer.
    fn set_timer(&mut self, id: JobId, at: Time, due: Due) {
        self.timers_set += 1;
        if let Some(member) = self.members.get_mut(&id) {
            member.serial = self.timers_set;
        }
        if at < Time::NEVER {
            self.timers.schedule(at, (id, self.timers_set, due));
        }
    }
}
