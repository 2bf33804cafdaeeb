//! Decides which job runs where. It knows nothing of tensors.
//!
//! Quotas filter and split the queue, an order ranks it, a backfill rule walks it in a pass, and a
//! placement policy chooses hosts. A module imports only from the rows below its own:
//!
//! | Modules | Their job |
//! |---|---|
//! | `dispatcher`, `submission`, `refusal` | Scheduling outside a simulation; taking jobs in; why one can never run |
//! | `director` | A policy's own starts and timer, and jobs' traffic |
//! | `pass`, `moldable` | One pass, as a transaction; the cores of moldable jobs |
//! | `state` | The moves of a job between waiting and running |
//! | `ranking`, `envelopes` | Each job's rank under the order; bounds on a formula's ranks |
//! | `policy` | Orders, backfill rules, placements and policies for traffic |
//! | `jobs`, `running`, `delayed`, `parts` | Each job's length and progress; each running job's place; jobs that join the queue later, or together |
//! | `waiting` | The queue, its clocks and blame |
//! | `quota`, `resources` | Organisations and their limits; requests and what is free |

mod delayed;
mod director;
mod dispatcher;
mod envelopes;
mod jobs;
mod moldable;
mod parts;
mod pass;
mod policy;
mod quota;
mod ranking;
mod refusal;
mod resources;
mod running;
mod state;
mod submission;
mod waiting;

use std::sync::Arc;

use delayed::Due;
use director::{Director, Moment};
pub use dispatcher::Dispatcher;
pub(crate) use jobs::Length;
pub(crate) use pass::Decisions;
use pass::{Appointment, Scan};
pub(crate) use policy::backfill::BACKFILLS;
use policy::backfill::Backfill;
pub use policy::custom::Policies;
pub use policy::guest;
use policy::interface::PolicyInputs;
pub use policy::interface::{
    Abilities, Actions, Answer, Cluster, Host, Job as JobView, Link, Offer, Owner, Policy,
    PolicyError, Printed, SortKey, Tenancy,
};
pub(crate) use policy::interface::{
    Cycle, Foresight, Journal, Observed, Setup, Shared, Training, shared,
};
pub use policy::order::QUEUE_VARIABLES;
pub(crate) use policy::order::QUEUES;
pub use policy::placement::PLACEMENT_VARIABLES;
pub(crate) use policy::placement::PLACEMENTS;
use policy::placement::pack;
pub(crate) use policy::preemption::PREEMPTIONS;
pub(crate) use policy::roles::{Roles, backfill_rule};
pub(crate) use policy::traffic::TRAFFIC;
pub(crate) use quota::{FAIR_SHARES, Organisations, ROOT};
pub(crate) use resources::{Allocation, Shares};
use resources::{GpuIndices, Pool, Request, Room, in_equal_parts, unreserved};
use state::State;
use submission::Intake;
pub(crate) use submission::Submission;
pub use waiting::WaitReason;
pub(crate) use waiting::{Culprits, Waits};

use crate::base::error::Result;
use crate::base::ids::{HostId, JobId};
use crate::base::random::Key;
use crate::base::steering::Steering;
use crate::base::units::Time;
use crate::topology::{HostSet, Island};
use crate::workload::Job;

pub(crate) struct Scheduler {
    state: State,
    backfill: Box<dyn Backfill>,
    director: Director,
    /// The jobs whose trace has them start in the pass that has been prepared.
    appointments: Vec<Appointment>,
    /// The scan is kept between passes for the sake of its buffer.
    scan: Scan,
    indices: GpuIndices,
    intake: Intake,
    /// Whether anything has come free since the last pass.
    has_completions: bool,
    /// How many groups there were when the stranded ones were last found. It is `None` if something
    /// has died or been repaired since, or a reservation has begun.
    groups_checked: Option<usize>,
}

/// What a job that has started is given.
pub(crate) struct Grant {
    pub allocation: Allocation,
    /// The job's GPUs by host, or its cores if it has none.
    pub shares: Shares,
    /// How long the job holds them before it makes progress.
    pub restart: Time,
}

impl Scheduler {
    pub fn new(
        setup: &Setup<'_>,
        mut roles: Roles,
        organisations: &Arc<Organisations>,
    ) -> Result<Self> {
        let cluster = setup.cluster;
        let idle = Pool::idle(cluster.clone(), organisations.queues.clone());
        let known = PolicyInputs {
            jobs: setup.jobs.clone(),
            observed: Observed::default(),
            journal: Journal::default(),
        };
        Ok(Self {
            state: State::new(idle.clone(), setup, &mut roles, organisations, known)?,
            backfill: roles.backfill,
            director: Director::new(roles.decider, roles.traffic, roles.is_watched),
            appointments: Vec::new(),
            scan: Scan::default(),
            indices: GpuIndices::new(cluster.clone()),
            intake: Intake::new(idle),
            has_completions: false,
            groups_checked: None,
        })
    }

    /// Queues a job for the next pass, with any `later` parts that start with it, or says why it could
    /// never run.
    pub fn submit(
        &mut self,
        first: &Submission<'_>,
        later: &[Submission<'_>],
        now: Time,
    ) -> Result<(), String> {
        self.intake.submit(&mut self.state, first, later, now)?;
        for part in [first].into_iter().chain(later) {
            for (host, _) in &part.job.named_gpus {
                self.tell_gpus_apart(*host);
            }
        }
        Ok(())
    }

    /// Makes the pool follow each GPU of `host`, because a job has named some of them.
    fn tell_gpus_apart(&mut self, host: HostId) {
        let State { pool, running, queue, jobs, .. } = &mut self.state;
        if pool.tells_gpus_apart(host) {
            return;
        }
        pool.tell_gpus_apart(host);
        for (job, position) in self.indices.holders(host) {
            pool.take_seat(&queue.group(jobs[job].group).request, (host, position));
            let seats = &mut running.place_mut(job).seats;
            seats.insert(seats.partition_point(|seat| *seat < (host, position)), (host, position));
        }
    }

    /// Carries out what the policy's `decide` says, if it has one. It comes after [`Self::prepare`].
    pub fn decide(&mut self) -> Decisions {
        let actions = self.director.ask(&self.state.facts());
        actions.map(|actions| self.act(&actions, true)).unwrap_or_default()
    }

    /// `is_own` says that the actions are the policy's, and not those of someone who steps the run.
    pub fn act(&mut self, actions: &Actions, is_own: bool) -> Decisions {
        self.has_completions |= !actions.list.is_empty();
        let decisions = self.director.act(&mut self.state, &mut self.scan, actions, is_own);
        self.state.apply_quotas();
        moldable::grow(&mut self.state, &self.intake.idle, &decisions.started);
        decisions
    }

    /// Starts and preempts what the order and the backfill rule say. It comes after [`Self::prepare`].
    pub fn pass(&mut self) -> Decisions {
        let (state, has_completions) = (&mut self.state, std::mem::take(&mut self.has_completions));
        let Moment { is_held, has_acted, mut started } = self.director.end_moment();
        // What `decide` did or learned may have changed the order.
        if has_acted && !is_held {
            state.rank_waiting();
        }
        let backfill: Option<&mut dyn Backfill> =
            if is_held { None } else { Some(&mut *self.backfill) };
        let appointments = std::mem::take(&mut self.appointments);
        let decisions = pass::run(state, &mut self.scan, appointments, backfill, has_completions);
        self.has_completions = is_held;
        state.apply_quotas();
        moldable::grow(state, &self.intake.idle, &decisions.started);
        state.explain_waits();
        started.retain(|job| decisions.preempted.iter().all(|(other, _)| other != job));
        let (ranking, facts) = state.ranking_with_facts();
        ranking.add_started(started.iter().chain(&decisions.started).copied(), &facts);
        decisions
    }

    /// Brings the queue up to `now`: its clocks, its new jobs, its ranks and what holds jobs back.
    /// `share_done` gives a training job's progress.
    pub fn prepare(&mut self, now: Time, share_done: &dyn Fn(JobId) -> f64) {
        self.director.begin_moment(now);
        self.book_waits(now);
        let (state, Intake { idle, arrivals, .. }) = (&mut self.state, &mut self.intake);
        state.quotas.advance(now);
        state.clocks.blocked.clear();
        if next_boundary(&state.pool) <= now {
            (self.groups_checked, self.has_completions) = (None, true);
        }
        state.pool.set_time(now);
        let appointments = &mut self.appointments;
        while let Some((job, due)) = state.pop_due(now) {
            match due {
                Due::Queue => arrivals.push(job),
                Due::Start(hosts) => appointments.push((job, hosts)),
            }
        }
        state.rank_running(now, !arrivals.is_empty(), share_done);
        for (job, _) in &*appointments {
            state.rank_arrival(*job);
        }
        state.admit(arrivals);
        state.apply_quotas();
        let groups = Some(state.queue.group_count());
        let may_strand = state.pool.has_failures() || !idle.queues().reservations.is_empty();
        if self.groups_checked.is_none() || may_strand && self.groups_checked != groups {
            state.find_stranded(idle);
            self.groups_checked = groups;
        }
        state.rank_waiting();
    }

    /// When a pass is due even if no job arrives or finishes.
    pub fn next_pass(&self) -> Time {
        let State { queue, quotas, ranking, pool, .. } = &self.state;
        let boundary = if queue.is_empty() { Time::NEVER } else { next_boundary(pool) };
        let renewal = if queue.has_parked() { quotas.next_renewal() } else { Time::NEVER };
        let of_policies =
            ranking.next_demotion().min(self.backfill.next_pass()).min(self.director.timer);
        of_policies.min(renewal).min(boundary).min(self.state.next_due())
    }

    /// What the policy for traffic sets, given what has been observed.
    pub fn steer(&self, has_new_neighbours: bool) -> Vec<(JobId, Steering)> {
        self.director.steer(&self.state.facts(), has_new_neighbours)
    }

    /// `is_idle` says that nothing is running or yet to arrive, after a pass.
    pub fn note_idleness(&mut self, is_idle: bool) {
        self.director.note_idleness(is_idle);
    }

    pub fn look<R>(&self, at: impl FnOnce(Cluster<'_>) -> R) -> R {
        at(Cluster { facts: &self.state.facts() })
    }

    /// Whether a user's own policy, or a user who steps the run, has a say.
    pub fn is_watched(&self) -> bool {
        self.director.is_watched
    }

    pub fn has_waiting(&self) -> bool {
        !self.state.queue.is_empty()
    }

    pub fn observed(&mut self) -> &mut Observed {
        self.state.observed()
    }

    pub fn journal(&self) -> &Journal {
        self.state.journal()
    }

    /// What the policies have used of how long jobs will run.
    pub fn foresight(&self) -> Foresight {
        let stated = self.state.ranking.abilities().foresight.max(self.backfill.foresight());
        stated.max(self.journal().foresight.get())
    }

    /// Gives a job that has started its GPUs. Jobs that the same pass preempted must be freed first.
    pub fn grant(&mut self, job: JobId) -> Grant {
        let place = self.state.running.place(job);
        Grant {
            allocation: self.indices.take(job, place, self.state.request(job).gpus > 0),
            shares: place.shares.clone(),
            restart: self.state.jobs.restart_time(job),
        }
    }

    /// Takes back the GPUs of a job that has stopped for any reason.
    pub fn free(&mut self, allocation: &Allocation) {
        self.indices.release(allocation);
    }

    pub fn finish(&mut self, job: JobId, now: Time) {
        self.state.finish(job, now);
        self.has_completions = true;
    }

    /// Brings [`Self::waits`] up to `now`.
    pub fn book_waits(&mut self, now: Time) {
        self.state.clocks.advance(now, &mut self.state.queue);
    }

    pub fn waits(&self, job: JobId) -> (Waits, Culprits) {
        self.state.waits(job)
    }

    /// Frees what is kept of a job that has ended, unless a user's policy could still ask about it.
    pub fn forget(&mut self, job: JobId) {
        if !self.is_watched() {
            self.state.forget(job);
        }
    }

    /// Packs a job's GPUs as tightly as the idle hosts `within` and its own number of hosts allow.
    /// Those hosts must have enough GPUs.
    pub fn tightest(&self, job: &Job, within: &HostSet) -> Shares {
        let request = Request::for_gpus(job.gpus, Some(within.clone()));
        let room = Room::new(&self.intake.idle, &request, 0);
        let in_parts = job.host_count.and_then(|count| {
            let hosts = room.in_parts_of(job.gpus.div_ceil(count));
            hosts.has_free(count).then(|| in_equal_parts(job.gpus, pack(count, &hosts)))
        });
        let mut shares = in_parts.unwrap_or_else(|| pack(job.gpus, &room));
        shares.sort();
        shares
    }

    /// Whether the placement policy can split a job that one idle host could hold.
    pub fn may_split(&self) -> bool {
        !self.state.placer.keeps_jobs_whole()
    }

    /// Where a job might go on the idle cluster, or `None` if it could never run.
    pub fn preview(&self, job: &Job, key: Key) -> Option<Shares> {
        let idle = &self.intake.idle;
        let request = Request::of(job, idle.cluster());
        let shape = (&request, idle.largest_host(&request));
        let mut shares = self.state.placer.choose(shape, idle, None, key, None)?.shares;
        shares.sort();
        Some(shares)
    }

    /// Takes what is alive, or `None` if nothing is dead.
    pub fn set_islands(&mut self, islands: Option<Vec<Island>>) {
        self.state.pool.set_islands(islands.map(Into::into));
        (self.groups_checked, self.has_completions) = (None, true);
    }

    /// Why a job could not run even if nothing else did, if that is so.
    pub fn stranded_by(&self, job: JobId) -> Option<WaitReason> {
        self.state.stranded_by(job)
    }

    /// Forgets a job that has been preempted, and will not run again.
    pub fn cancel(&mut self, job: JobId) {
        self.state.cancel(job);
    }

    /// Notes that a job which was requeued must do this much of its work again.
    pub fn redo(&mut self, job: JobId, redone: Time, share_done: f64) {
        let record = &mut self.state.jobs[job];
        (record.ran, record.share_done) = (record.ran.since(redone), share_done);
    }

    /// Puts a job that a failure has stopped back in its old place in the queue, with `redone` more
    /// to do.
    pub fn requeue(&mut self, job: JobId, now: Time, redone: Time, share_done: f64) {
        self.finish(job, now);
        self.book_waits(now);
        self.redo(job, redone, share_done);
        self.state.jobs[job].stopped_by = Some(WaitReason::Failure);
        let (ranking, facts) = self.state.ranking_with_facts();
        ranking.rank_after_loss(job, &facts);
        self.state.enqueue(job);
    }

    /// Moves a running job's share of `from` to another host that `suits`: one of the same rack if
    /// it can, and then the fullest. Updates `allocation`, and returns the new part and all shares.
    pub fn replace(
        &mut self,
        job: JobId,
        from: HostId,
        allocation: &mut Allocation,
        suits: &dyn Fn(HostId) -> bool,
    ) -> Option<((HostId, Vec<u32>), Shares)> {
        let (state, cluster) = (&mut self.state, self.intake.idle.cluster());
        let (request, mut place) = (state.request(job), state.running.place(job).clone());
        let position = place.shares.iter().position(|(host, _)| *host == from)?;
        let units = place.shares[position].1;
        let open = unreserved(&state.pool, request);
        let room = Room::new(&state.pool, request, 0);
        let room = room.within(|host| open.as_ref().is_none_or(|open| open.contains(host)));
        let spare = room.hosts().filter(|(host, free)| {
            *free >= units && place.shares.iter().all(|(own, _)| own != host) && suits(*host)
        });
        let (to, _) =
            spare.min_by_key(|(host, free)| (cluster.rack(*host) != cluster.rack(from), *free))?;

        let part = state.pool.seat(request, vec![(to, units)]);
        place.shares[position].0 = to;
        place.shares.sort();
        place.seats.retain(|(host, _)| *host != from);
        place.seats.extend(&part.seats);
        place.seats.sort();
        let shares = place.shares.clone();
        state.relocate(job, place);
        self.has_completions = true;

        self.indices.release(&[allocation.remove(position)]);
        let home = self.indices.take(job, &part, true).remove(0);
        allocation.push(home.clone());
        allocation.sort();
        Some((home, shares))
    }
}

/// When a reservation next begins or ends, after the pool's time.
fn next_boundary(pool: &Pool) -> Time {
    let later = pool.queues().boundaries_after(pool.time().unwrap_or_default());
    later.first().copied().unwrap_or(Time::NEVER)
}
