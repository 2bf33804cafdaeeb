//! The starts and evictions of one pass, which can be undone until the pass commits them.
//!
//! Each takes effect on the pool and the quotas at once, so that later decisions see it. Blame is
//! recorded, and the simulation is told, only of those that are left at the end.

use super::scan::Scan;
use crate::base::ids::JobId;
use crate::scheduler::resources::Place;
use crate::scheduler::state::{State, Stopped};
use crate::workload::Preempted;

/// What a pass decided. A job that moves to other hosts is in both lists.
#[derive(Default)]
pub(crate) struct Decisions {
    pub preempted: Vec<(JobId, Preempted)>,
    pub started: Vec<JobId>,
}

impl Decisions {
    pub fn is_empty(&self) -> bool {
        self.preempted.is_empty() && self.started.is_empty()
    }
}

enum Step {
    Start(JobId),
    Evict(Box<Eviction>),
}

struct Eviction {
    job: JobId,
    evictor: JobId,
    stopped: Stopped,
}

pub(super) struct Transaction<'a> {
    pub state: &'a mut State,
    pub scan: &'a mut Scan,
    steps: Vec<Step>,
    eviction_count: usize,
    /// The parts of heterogeneous jobs that this pass has started.
    parts: Vec<JobId>,
}

impl<'a> Transaction<'a> {
    pub fn new(state: &'a mut State, scan: &'a mut Scan) -> Self {
        Self { state, scan, steps: Vec::new(), eviction_count: 0, parts: Vec::new() }
    }

    /// Whether a running job can be stopped. Withdrawing one part's start would part it from the rest.
    pub fn may_stop(&self, job: JobId) -> bool {
        !self.parts.contains(&job)
    }

    /// Whether a job that this pass has evicted may go on at once elsewhere.
    pub fn may_move(&self, job: JobId) -> bool {
        self.state.jobs[job].if_preempted == Preempted::Resume && self.admits(job)
    }

    fn has_started(&self, job: JobId) -> bool {
        self.steps.iter().any(|step| matches!(step, Step::Start(other) if *other == job))
    }

    pub fn has_evictions(&self) -> bool {
        self.eviction_count > 0
    }

    /// The jobs that have been evicted, in order.
    pub fn evicted(&self) -> Vec<JobId> {
        let evicted = self.steps.iter().filter_map(|step| match step {
            Step::Evict(eviction) => Some(eviction.job),
            Step::Start(_) => None,
        });
        evicted.collect()
    }

    /// Whether a job's quotas still let it start, after those that this pass has started.
    pub fn admits(&self, job: JobId) -> bool {
        self.state.quotas.admits(self.state.claim(job), self.state.jobs.estimate_left(job))
    }

    /// Starts a job from the queue.
    pub fn start(&mut self, job: JobId, mut place: Place) {
        self.state.dequeue(job);
        if let Some(later) = self.state.untie_parts(job) {
            for (&part, place) in later.iter().zip(std::mem::take(&mut place.later_parts)) {
                self.state.clocks.copy(job, part);
                self.restart(part, place);
            }
            self.parts.extend(later.into_iter().chain([job]));
        }
        self.restart(job, place);
    }

    /// Starts a job that is out of the queue, as one that this pass has evicted is.
    pub fn restart(&mut self, job: JobId, place: Place) {
        self.state.start(job, place);
        self.steps.push(Step::Start(job));
        self.follow_quotas();
    }

    /// Stops a job that ran before this pass, and whose place has been given back.
    pub fn evict(&mut self, job: JobId, evictor: JobId) {
        let stopped = self.state.stop(job, self.state.now());
        self.steps.push(Step::Evict(Box::new(Eviction { job, evictor, stopped })));
        self.eviction_count += 1;
    }

    /// Stops `victims` for `job`, and returns those of them whose starts it has only withdrawn.
    pub fn stop_for(&mut self, job: JobId, mut victims: Vec<JobId>) -> Vec<JobId> {
        victims.retain(|&victim| {
            self.state.give_place(victim);
            let is_new = self.has_started(victim);
            if is_new {
                self.withdraw(victim)
            } else {
                self.evict(victim, job)
            }
            is_new
        });
        victims
    }

    /// Undoes a start, whose place has been given back. The job keeps its rank.
    fn withdraw(&mut self, job: JobId) {
        self.steps.retain(|step| !matches!(step, Step::Start(other) if *other == job));
        self.state.withdraw(job);
        // A job that had only just moved is queued with the other evicted ones.
        if !self.evicted().contains(&job) {
            self.state.enqueue(job);
        }
    }

    /// Undoes the evictions for `withdrawn` jobs where it can. The rest are then for `successor`.
    pub fn reconsider_evictions(&mut self, withdrawn: &[JobId], successor: JobId) {
        for mut step in std::mem::take(&mut self.steps) {
            let state = &mut *self.state;
            if let Step::Evict(mut eviction) = step {
                if withdrawn.contains(&eviction.evictor) {
                    let (job, place) = (eviction.job, &eviction.stopped.run.place);
                    if state.pool.holds(state.request(job), place)
                        && state.quotas.cap(state.claim(job)).is_none()
                    {
                        state.reinstate(job, eviction.stopped);
                        self.eviction_count -= 1;
                        continue;
                    }
                    eviction.evictor = successor;
                }
                step = Step::Evict(eviction);
            }
            self.steps.push(step);
        }
        self.follow_quotas();
    }

    /// Filters and orders what is left of the queue again, after a change in what owners hold.
    fn follow_quotas(&mut self) {
        if self.state.quotas.has_limits() {
            self.state.apply_quotas();
            self.scan.reorder(self.state);
        }
    }

    /// Records who is responsible for what, and queues the evicted jobs that have not moved.
    pub fn commit(self) -> Decisions {
        let (state, mut decisions) = (self.state, Decisions::default());
        for step in self.steps {
            match step {
                Step::Start(job) => {
                    state.blame_first_wait(job);
                    decisions.started.push(job);
                }
                Step::Evict(eviction) => {
                    let Eviction { job, evictor, stopped } = *eviction;
                    state.blame_eviction(job, &stopped.run, evictor);
                    decisions.preempted.push((job, state.jobs[job].if_preempted));
                }
            }
        }
        for &(job, fate) in &decisions.preempted {
            match fate {
                Preempted::Resume if !decisions.started.contains(&job) => state.enqueue(job),
                Preempted::Requeue => state.requeue_later(job),
                Preempted::Resume | Preempted::Cancel => {}
            }
        }
        decisions
    }
}
