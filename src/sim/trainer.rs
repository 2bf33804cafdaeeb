//! Has jobs do their assignments, at any fidelity.

use std::collections::BTreeSet;

use super::assignment::Assignment;
use super::baseline::Baselines;
use super::booking::Remainder;
use super::fast::Fast;
use super::fidelity::Fidelity;
use super::plan::Plan;
use super::trainees::{Done, Trainees};
use crate::base::events::Budget;
use crate::base::ids::{HostId, JobId, NodeId};
use crate::base::steering::Steering;
use crate::base::units::Time;
use crate::programs::{Details, Executor, Saving};
use crate::runtime::{Event, Halt, HostWanted, Notice, Seats};
use crate::scenario::Traffic;
use crate::topology::Health;

pub(super) struct Trainer {
    trainees: Trainees,
    /// `None` at the other fidelities, where every job has a program from start to end.
    fast: Option<Fast>,
    /// Jobs that may want a new host for a worker.
    wanting_hosts: BTreeSet<JobId>,
}

/// Why [`Trainer::advance`] returned.
pub(super) enum Stop {
    /// A job has done all of its assignment, or has given up.
    Ended(JobId, Box<Done>),
    HostsWanted,
    /// Everything up to and including the given time has happened.
    Reached,
    BudgetSpent,
}

impl Trainer {
    pub fn new(plan: &Plan) -> Self {
        let (executor, is_fast) = (plan.executor(plan.fidelity), plan.fidelity == Fidelity::Fast);
        Self {
            trainees: Trainees::new(if is_fast {
                executor.in_lockstep().measuring()
            } else {
                executor
            }),
            fast: is_fast.then(|| Fast::new(plan)),
            wanting_hosts: BTreeSet::new(),
        }
    }

    pub fn now(&self) -> Time {
        self.trainees.now()
    }

    pub fn executor(&self) -> &Executor {
        &self.trainees.executor
    }

    pub fn executor_mut(&mut self) -> &mut Executor {
        &mut self.trainees.executor
    }

    pub fn health(&self) -> &Health {
        &self.trainees.executor.devices().health
    }

    pub fn baselines(&mut self) -> &mut Baselines {
        &mut self.trainees.baselines
    }

    /// `earlier` is what the job did before this assignment.
    pub fn start(&mut self, plan: &Plan, id: JobId, assignment: Assignment, earlier: &Details) {
        self.trainees.add(id, assignment);
        match &mut self.fast {
            Some(fast) => fast.add(plan, id, earlier, &mut self.trainees),
            None => self.trainees.launch(id, earlier),
        }
    }

    /// Stops a job before the end of its assignment. Its part-done iteration is lost.
    pub fn interrupt(&mut self, plan: &Plan, id: JobId) -> Done {
        self.end(plan, id, Remainder::Lost)
    }

    fn end(&mut self, plan: &Plan, id: JobId, remainder: Remainder) -> Done {
        if let Some(fast) = &mut self.fast {
            fast.remove(id, remainder, &mut self.trainees);
        }
        self.trainees.end_program(plan, id, remainder);
        self.wanting_hosts.remove(&id);
        let done = self.trainees.remove(id);
        self.shown(plan, done)
    }

    /// What a job has done so far, as if it lost nothing by stopping now.
    pub fn done_so_far(&mut self, plan: &Plan, id: JobId) -> Done {
        let done = match &self.fast {
            Some(fast) => fast.done_so_far(plan, id, &mut self.trainees),
            None => self.trainees.done_so_far(plan, id, self.now()),
        };
        self.shown(plan, done)
    }

    /// Figures for each layer would cover only the iterations that were not skipped.
    fn shown(&self, plan: &Plan, mut done: Done) -> Done {
        if let Some(fast) = &self.fast {
            fast.add_rhythm_error(plan, &mut done);
            done.tally.details.layers = None;
        }
        done
    }

    /// `None` unless the job is at work.
    pub fn iterations_done(&self, id: JobId) -> Option<u64> {
        let skipping = self.fast.as_ref().and_then(|fast| fast.iterations_done(id, &self.trainees));
        skipping.or_else(|| Some(self.trainees.executor.checkpoint(id)?.iterations))
    }

    /// How long the job's last iteration took, or those that it is skipping take.
    pub fn last_iteration_s(&self, id: JobId) -> Option<f64> {
        let skipping = self.fast.as_ref().and_then(|fast| fast.period_s(id));
        skipping.or_else(|| Some(self.trainees.executor.last_iteration(id)?.seconds()))
    }

    /// Sets how a job's traffic is treated. A delay is from now, and so is never the same twice.
    pub fn steer(&mut self, plan: &Plan, id: JobId, steering: Steering) {
        let (own, old) = (plan.traffic(id), self.trainees.executor.steering(id));
        let is_new = match old {
            Some(old) => old != steering || !steering.delay.is_zero(),
            None => own != Traffic::default() || steering != Steering::default(),
        };
        if !is_new {
            return;
        }
        if let Some(fast) = &mut self.fast
            && self.trainees.contains(id)
        {
            fast.disturb(id, &mut self.trainees);
        }
        self.trainees.executor.steer(id, own, steering);
        if let Some(fast) = &mut self.fast
            && steering.path != old.unwrap_or_default().path
        {
            fast.reroute(plan, id, &mut self.trainees);
        }
    }

    /// Forgets how the traffic of a job that has left its place was treated.
    pub fn forget_steering(&mut self, id: JobId) {
        self.trainees.executor.steer(id, Traffic::default(), Steering::default());
    }

    /// Runs until something needs its caller, `until` has passed, or the budget is spent.
    pub fn advance(&mut self, plan: &Plan, until: Time, budget: &mut Budget) -> Stop {
        loop {
            let horizon =
                self.fast.as_ref().map_or(until, |it| until.min(it.next_time(self.now())));
            match (self.trainees.executor.advance(horizon, budget), &mut self.fast) {
                (Halt::BudgetSpent, _) => return Stop::BudgetSpent,
                (Halt::Finished(id), _) => {
                    return Stop::Ended(id, self.end(plan, id, Remainder::None).into());
                }
                (Halt::Notice(id, Notice::HostsWanted), _) => {
                    self.wanting_hosts.insert(id);
                    return Stop::HostsWanted;
                }
                (Halt::Notice(id, Notice::Lap), Some(fast)) => fast.on_lap(id, &self.trainees),
                (Halt::Notice(id, Notice::Unsettled), Some(fast)) => {
                    fast.disturb(id, &mut self.trainees)
                }
                (Halt::Notice(..), None) => {}
                (Halt::Reached, None) => return Stop::Reached,
                (Halt::Reached, Some(fast)) => {
                    if fast.has_timer_due(horizon) {
                        if let Some(id) = fast.on_timer(&mut self.trainees) {
                            return Stop::Ended(id, self.end(plan, id, Remainder::None).into());
                        }
                    } else if horizon < until {
                        // Nothing more happens in this instant, so its changes are all known.
                        fast.settle(plan, &mut self.trainees, budget);
                    } else {
                        return Stop::Reached;
                    }
                    budget.spend(Budget::EVENT);
                }
            }
        }
    }

    /// These nodes have broken or been repaired, and every job that is still at work goes on.
    pub fn on_health_change(&mut self, nodes: &[NodeId]) {
        for id in self.trainees.ids().collect::<Vec<_>>() {
            if let Some(fast) = &mut self.fast {
                if fast.touches(id, nodes, &self.trainees) {
                    fast.on_damage(id, &mut self.trainees);
                } else if fast.is_skipping(id) {
                    continue;
                }
            }
            let is_sound = self.trainees.is_sound(id);
            let trainee = self.trainees.get_mut(id);
            // A job that replaces its own hosts may by now be on others than its tree's.
            let has_moved = trainee.assignment.job.kind.get().saving == Saving::Attempts;
            if let Some(life) = &mut trainee.life {
                life.is_degraded |= has_moved || !is_sound;
            }
            self.trainees.executor.tell(id, Event::HardwareChanged);
        }
    }

    /// The jobs on a job's GPUs, which are `seats`, have changed.
    pub fn on_tenants_change(&mut self, id: JobId, seats: &Seats) {
        if self.trainees.contains(id) {
            if let Some(fast) = &mut self.fast {
                fast.reseat(id, seats, &mut self.trainees);
            }
            self.trainees.executor.reslice(id, seats);
            self.trainees.executor.tell(id, Event::HardwareChanged);
        }
    }

    pub fn hosts_wanted(&mut self) -> Vec<(JobId, HostWanted)> {
        let mut all = Vec::new();
        self.wanting_hosts.retain(|id| {
            let wanted = self.trainees.executor.hosts_wanted(*id);
            all.extend(wanted.iter().map(|wanted| (*id, *wanted)));
            !wanted.is_empty()
        });
        all
    }

    /// Moves a job's workers from one host to `gpus` of another.
    pub fn relocate(&mut self, id: JobId, from: HostId, (to, gpus): &(HostId, Vec<u32>)) {
        if let Some(fast) = &mut self.fast {
            fast.disturb(id, &mut self.trainees);
        }
        self.trainees.executor.tell(id, Event::Moved { from, to: *to, gpus });
    }
}
