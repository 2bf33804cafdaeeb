//! Opens, pauses, resumes and closes the windows of a run.

use std::collections::{BTreeMap, BTreeSet};

use super::allowance::Allowance;
use super::member::Member;
use super::rate::Rate;
use super::sample::Sample;
use super::window::{Pause, Role, Window};
use crate::base::events::EventQueue;
use crate::base::ids::{JobId, LinkId};
use crate::base::units::Time;
use crate::runtime::{Event, Settings};
use crate::sim::plan::Plan;
use crate::sim::trainees::Trainees;

/// Groups above these sizes share their links afresh only [`SOLVES`] times in their shortest
/// iteration: the first where a window could not be afforded, and the second always. Smaller ones can
/// lock into step, which only exact solving keeps.
const LARGEST_EXACT: [usize; 2] = [4, 24];
const SOLVES: u64 = 16;
/// The events of an ordinary job over a window of a useful length.
const EVENTS_IN_A_WINDOW: f64 = 1_000.0;
/// The slowest that a GPU or a link can be made is a thousandth of its speed.
const MOST_SLOWING: f64 = 1_000.0;

type Members = BTreeMap<JobId, Member>;

/// Each window goes by its first job.
pub(super) struct Windows {
    all: BTreeMap<JobId, Window>,
    /// The windows that are being simulated, each with the grain of solving that it can do with.
    live: BTreeMap<JobId, Time>,
    /// The others, each with that grain, the serial of its timer, and whether its pause expires.
    paused: BTreeMap<JobId, (Time, u64, bool)>,
    /// The ends of pauses, each with its window and its serial.
    timers: EventQueue<(JobId, u64)>,
    pauses: u64,
    reviews_due: BTreeSet<JobId>,
    allowance: Allowance,
}

impl Windows {
    pub fn new(settings: &Settings) -> Self {
        let (all, live, paused, timers, reviews_due) = Default::default();
        Self {
            all,
            live,
            paused,
            timers,
            pauses: 0,
            reviews_due,
            allowance: Allowance::new(settings),
        }
    }

    pub fn allowance(&self) -> &Allowance {
        &self.allowance
    }

    /// Whether a lone job's whole assignment could be simulated out of the allowance.
    pub fn can_finish(&self, plan: &Plan, id: JobId, trainees: &Trainees) -> bool {
        let assignment = &trainees.get(id).assignment;
        let (kind, hosts) = (assignment.job.kind.get(), assignment.job.seats.len());
        let each =
            plan.job(id).work.model().map_or(0.0, |it| (kind.cost)(it, hosts, &plan.settings));
        each * (assignment.iterations.end - assignment.iterations.start) as f64
            <= self.allowance.for_measuring()
    }

    /// A group of bystanders alone needs none.
    pub fn open(
        &mut self,
        plan: &Plan,
        group: &[JobId],
        members: &mut Members,
        trainees: &mut Trainees,
    ) {
        let (mut jobs, mut shortest_job, mut stretch) = (Vec::new(), u64::MAX, 1.0);
        for &id in group {
            let (member, trainee) = (&members[&id], trainees.get(id));
            let (iterations, has_program) =
                (trainee.assignment.iterations.clone(), trainee.life.is_some());
            let role = match trainees.executor.skippable(id) {
                _ if trainee.assignment.job.blueprint.digest().is_none() => Role::InRounds,
                None if has_program => Role::Waiting,
                _ => Role::Measured,
            };
            let devices = trainees.executor.devices();
            let (is_plain, is_degraded) = (
                member.is_plain(&trainees.executor)
                    && !plan.settings.collective.compresses_by_rank(),
                member.is_degraded(devices),
            );
            // A probe is dear, and a job that nothing can delay needs none.
            let is_undisturbed = group.len() == 1
                && plan.settings.switch_slots.is_none()
                && devices.neighbours(id, &member.seats).is_empty();
            let alone = match member.alone {
                None if role == Role::Measured && !is_undisturbed => trainees.baseline(plan, id),
                known => known,
            };
            if role == Role::Measured {
                shortest_job = shortest_job.min(iterations.end - iterations.start);
                stretch = if is_degraded { MOST_SLOWING } else { stretch };
            }
            trainees.executor.tell(id, Event::MeasurementBegins);
            jobs.push((Sample::new(id, alone, [is_plain, is_degraded], &trainees.executor), role));
        }
        if jobs.iter().all(|(_, role)| *role != Role::Measured) {
            return;
        }
        let work = Allowance::work(EVENTS_IN_A_WINDOW * group.len() as f64, group.len());
        let largest_exact = LARGEST_EXACT[usize::from(work <= self.allowance.for_measuring())];
        let shortest = jobs.iter().filter_map(|(sample, _)| Some(sample.alone?.period())).min();
        let grain = if group.len() > largest_exact {
            shortest.unwrap_or_default() / SOLVES
        } else {
            Time::ZERO
        };
        let window = Window::new(jobs, (shortest_job, stretch), &self.allowance, trainees.now());
        for id in group {
            members.entry(*id).and_modify(|member| member.window = Some(group[0]));
        }
        self.all.insert(group[0], window);
        self.live.insert(group[0], grain);
        self.set_grain(trainees);
    }

    /// Leaves all its programs running, and returns its jobs.
    pub fn close(
        &mut self,
        key: JobId,
        members: &mut Members,
        trainees: &mut Trainees,
    ) -> Vec<JobId> {
        self.end_pause(key, members, trainees);
        self.reviews_due.remove(&key);
        self.live.remove(&key);
        self.set_grain(trainees);
        let Some(mut window) = self.all.remove(&key) else { return Vec::new() };
        window.charge(&mut self.allowance);
        for sample in &window.samples {
            if let Some(member) = members.get_mut(&sample.job) {
                (member.window, member.last_period) =
                    (None, sample.period().or(member.last_period));
            }
        }
        window.jobs().collect()
    }

    fn set_grain(&self, trainees: &mut Trainees) {
        trainees
            .executor
            .network_mut()
            .set_grain(self.live.values().copied().min().unwrap_or_default());
    }

    pub fn on_lap(&mut self, key: JobId, job: JobId, executor: &crate::programs::Executor) {
        if self.live.contains_key(&key)
            && let Some(window) = self.all.get_mut(&key)
            && window.on_lap(job, executor)
        {
            self.reviews_due.insert(key);
        }
    }

    pub fn has_paused(&self) -> bool {
        self.pauses > 0
    }

    pub fn has_reviews_due(&self) -> bool {
        !self.reviews_due.is_empty()
    }

    /// Pauses the windows that have seen enough.
    pub fn review(&mut self, members: &mut Members, trainees: &mut Trainees) {
        while let Some(key) = self.reviews_due.pop_first() {
            let (executor, Some(window)) = (&trainees.executor, self.all.get_mut(&key)) else {
                continue;
            };
            let skippable = |id| Some(executor.skippable(id)? as f64 - members[&id].carry);
            let Some(Pause { mut rates, length, expires }) =
                window.review(executor, &mut self.allowance, skippable)
            else {
                continue;
            };
            fit_to_capacity(&mut rates, members, trainees);
            let paused: Vec<JobId> = rates.iter().map(|(job, _)| *job).collect();
            for bystander in window.bystanders() {
                trainees
                    .executor
                    .set_drag(bystander.job, bystander.drag(&paused, &trainees.executor));
            }
            trainees.executor.pause(&paused);
            for (job, rate) in rates {
                members.entry(job).and_modify(|member| member.pause(rate, trainees));
            }
            self.pauses += 1;
            self.timers.schedule(trainees.now() + length, (key, self.pauses));
            self.paused
                .insert(key, (self.live.remove(&key).unwrap_or_default(), self.pauses, expires));
            self.set_grain(trainees);
        }
    }

    pub fn next_time(&self) -> Time {
        self.timers.next_time()
    }

    pub fn on_timer(&mut self, members: &mut Members, trainees: &mut Trainees) {
        if let Some((_, (key, serial))) = self.timers.pop_until(trainees.now())
            && self.paused.get(&key).is_some_and(|(_, current, _)| *current == serial)
        {
            self.end_pause(key, members, trainees);
            self.set_grain(trainees);
        }
    }

    fn end_pause(&mut self, key: JobId, members: &mut Members, trainees: &mut Trainees) {
        let (Some((grain, _, expires)), Some(window)) =
            (self.paused.remove(&key), self.all.get_mut(&key))
        else {
            return;
        };
        let skips =
            window.jobs().filter_map(|id| Some((id, members.get_mut(&id)?.end_pause(trainees)?)));
        let skips: Vec<(JobId, u64)> = skips.collect();
        trainees.executor.resume(&skips);
        for bystander in window.bystanders() {
            trainees.executor.set_drag(bystander.job, None);
        }
        window.resume(expires, trainees.now());
        self.live.insert(key, grain);
    }
}

/// Jobs are measured over different iterations, so their rates can add up to more than a cable has.
/// Those on such a cable are slowed until they fit.
fn fit_to_capacity(rates: &mut [(JobId, Rate)], members: &Members, trainees: &Trainees) {
    let (devices, mut loads) = (trainees.executor.devices(), BTreeMap::<LinkId, f64>::new());
    for (job, rate) in &*rates {
        for (cable, load) in &members[job].footprint.cables {
            let full_rate = devices.cluster.cable(*cable).bandwidth.bytes_per_pico();
            let capacity = full_rate * devices.health.link_speed(cable.node());
            *loads.entry(*cable).or_default() += load * rate.volume / rate.period / capacity;
        }
    }
    for (job, rate) in rates {
        let fullest =
            members[job].footprint.cables.iter().map(|(cable, _)| loads[cable]).fold(1.0, f64::max);
        if fullest > 1.0 && rate.period.is_finite() {
            if !rate.blame.is_empty() {
                rate.contention += rate.period * (fullest - 1.0);
            }
            rate.period *= fullest;
        }
    }
}
