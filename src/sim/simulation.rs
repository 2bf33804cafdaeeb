//! The run loop.
//!
//! At one instant, completions come first, then failures and repairs, then arrivals in row order,
//! then one scheduling pass.

use super::faults::Faults;
use super::fidelity::Fidelity;
use super::forecast::Forecast;
use super::lifecycle::Lifecycle;
use super::observer::Observer;
use super::plan::Plan;
use super::trainer::Stop;
use super::warnings::EarlyEnd;
use super::watch::Watcher;
use super::{compatibility, cost, results};
use crate::base::error::Error;
use crate::base::events::Budget;
use crate::base::limits;
use crate::base::random::Key;
use crate::base::units::Time;
use crate::base::warning::Warning;
use crate::programs::Executor;
use crate::report::recording::{Layout, Recording, Watch};
use crate::report::{JobRows, Report};
use crate::scenario::{Input, locate};
use crate::scheduler::{Actions, Cluster, Foresight, Policies, Roles, Scheduler, Setup};
use crate::script;
use crate::topology::Damage;

/// Runs a scenario to its end. The same input always gives the same report, on any platform.
pub fn simulate(input: &Input) -> Result<Report, Error> {
    Simulation::new(input)?.finish()
}

/// A run that advances in short slices, so that its caller can show progress, or stop.
pub struct Simulation {
    plan: Plan,
    jobs: Lifecycle,
    faults: Faults,
    /// Why the run has ended with jobs left, if it has.
    early_end: Option<EarlyEnd>,
    watcher: Option<Watcher>,
    /// The scenario's text, in which a policy's error is located.
    text: String,
    is_stepping: bool,
    turn: Turn,
}

/// Where a run that is being stepped is in a scheduling pass.
#[derive(Clone, Copy, PartialEq)]
enum Turn {
    /// There is no pass.
    None,
    Deciding,
    /// Jobs have been started or preempted, so there may be more to decide.
    Acted,
}

impl Simulation {
    /// This is the work of a few milliseconds.
    const SLICE: Budget = Budget(200_000);

    /// Checks the input, and sets the run up at time zero.
    pub fn new(input: &Input) -> Result<Self, Error> {
        Self::with_policies(input, &Policies::new())
    }

    /// The same, with policies of your own.
    pub fn with_policies(input: &Input, policies: &Policies) -> Result<Self, Error> {
        Self::set_up(input, policies).map_err(|error| locate(error, &input.scenario))
    }

    fn set_up(input: &Input, policies: &Policies) -> Result<Self, Error> {
        let mut plan = Plan::new(input)?;
        let Plan { scenario, cluster, jobs, .. } = &plan;
        let setup =
            Setup { settings: &scenario.policy, cluster, jobs, jitter: scenario.workload.jitter };
        let mut roles = Roles::new(&setup, policies, script::policy(scenario)?)?;
        let (traffic, unused) = (roles.traffic.abilities(), std::mem::take(&mut roles.warnings));
        let observer = (roles.is_watched || traffic.steers)
            .then(|| Observer::new(traffic.reads_profiles, roles.is_watched));
        let scheduler = Scheduler::new(&setup, roles, &plan.organisations)?;
        if plan.scenario.network.fidelity == "auto" && cost::is_too_long_for_flow(&plan, &scheduler)
        {
            plan.fidelity = Fidelity::Fast;
        }
        let faults =
            Faults::new(&plan.scenario.failures, &plan.cluster, Key::seed(plan.scenario.seed))?;
        let warnings = compatibility::check(&plan, traffic.steers)?;
        plan.workload.warnings.extend(warnings.into_iter().chain(unused));
        let mut jobs = Lifecycle::new(&plan, scheduler, observer);
        executor(&mut jobs).set_calm_until(faults.next_time());
        let (text, is_stepping) = (input.scenario.clone(), policies.is_stepping);
        Ok(Self {
            plan,
            jobs,
            faults,
            early_end: None,
            watcher: None,
            text,
            is_stepping,
            turn: Turn::None,
        })
    }

    /// Runs one slice, and says whether there is more to do. Slicing never changes the result.
    ///
    /// A policy's mistake ends the run early, and [`Self::error`] then has it.
    pub fn advance(&mut self) -> bool {
        let mut budget = Self::SLICE;
        if self.turn == Turn::Acted && self.has_a_choice() {
            self.turn = Turn::Deciding;
            return true;
        } else if std::mem::replace(&mut self.turn, Turn::None) != Turn::None {
            self.jobs.end_pass(&self.plan);
        }
        while self.jobs.ended < self.jobs.outcomes.len() && self.early_end.is_none() {
            let journal = self.jobs.scheduler.journal();
            if journal.fault.get().is_some() {
                break;
            }
            // The scheduler counts its own work, and that of a script, in the same units.
            budget.spend(journal.work.take());
            if self.turn == Turn::Deciding {
                return true;
            }
            if self.is_stalled() {
                self.early_end = Some(EarlyEnd::Stalled);
                break;
            }
            let next_instant = self.next_instant();
            let next_sample = self.watcher.as_ref().map_or(Time::NEVER, Watcher::next_time);
            let until = next_instant.min(next_sample).min(limits::CLOCK);
            match self.jobs.running.trainer.advance(&self.plan, until, &mut budget) {
                Stop::BudgetSpent => return !self.has_watched_enough(),
                Stop::Ended(id, done) => self.jobs.end_assignment(&self.plan, id, *done),
                Stop::HostsWanted => self.jobs.is_pass_due = true,
                Stop::Reached if until == next_instant => self.end_instant(),
                Stop::Reached if until == limits::CLOCK => {
                    self.early_end = Some(EarlyEnd::OutOfTime)
                }
                Stop::Reached => {
                    if let Some(watcher) = &mut self.watcher {
                        watcher.sample(executor(&mut self.jobs));
                    }
                    if self.has_watched_enough() {
                        return false;
                    }
                }
            }
            budget.spend(Budget::EVENT);
        }
        false
    }

    /// Runs to the end, and returns the report.
    pub fn finish(mut self) -> Result<Report, Error> {
        while self.advance() {}
        self.error().map_or_else(|| Ok(self.report()), Err)
    }

    /// The mistake of a policy that has ended the run, if one has.
    pub fn error(&self) -> Option<Error> {
        Some(locate(self.jobs.scheduler.journal().fault.get()?.clone(), &self.text))
    }

    /// Whether the run has stopped before a scheduling pass, with a job waiting. It does so only
    /// under [`Policies::stepping`]. [`Self::advance`] lets the scenario's own policies make the pass,
    /// or stops at the same moment again if [`Self::act`] has started or preempted a job.
    pub fn is_deciding(&self) -> bool {
        self.turn != Turn::None
    }

    /// Reads the cluster, as a policy would.
    pub fn look<R>(&self, at: impl FnOnce(Cluster<'_>) -> R) -> R {
        self.jobs.scheduler.look(at)
    }

    /// Carries out a decision, while the run [is deciding](Self::is_deciding).
    pub fn act(&mut self, actions: &Actions) -> Result<(), Error> {
        if !self.is_deciding() {
            return Err(Error::new(
                "the run has not stopped for a decision. Step it to one first.",
            ));
        }
        if self.jobs.act(&self.plan, actions) {
            self.turn = Turn::Acted;
        }
        self.error().map_or(Ok(()), Err)
    }

    /// How much of the run is done, from 0 to 1. Every job counts the same.
    pub fn progress(&self) -> f64 {
        let running: f64 = self.jobs.running.ids().map(|id| self.jobs.share_done(id)).sum();
        (self.jobs.ended as f64 + running) / self.jobs.outcomes.len().max(1) as f64
    }

    /// The report so far. Before the end of the run, it has jobs that have not finished.
    pub fn report(&mut self) -> Report {
        gather(self).report.unpacked()
    }

    /// Roughly how many seconds of real time the run needs. `None` unless it simulates packets.
    pub fn estimated_seconds(&self) -> Option<f64> {
        let is_packet = self.plan.fidelity == Fidelity::Packet;
        is_packet.then(|| cost::packet_seconds(&self.plan, &self.jobs.scheduler))
    }

    pub(crate) fn plan(&self) -> &Plan {
        &self.plan
    }

    fn has_a_choice(&self) -> bool {
        let scheduler = &self.jobs.scheduler;
        self.is_stepping && scheduler.has_waiting() && scheduler.journal().fault.get().is_none()
    }

    fn has_watched_enough(&self) -> bool {
        let executor = self.jobs.running.trainer.executor();
        self.watcher.as_ref().is_some_and(|watcher| watcher.has_seen_enough(executor))
    }

    fn is_stalled(&self) -> bool {
        self.jobs.running.is_empty()
            && self.jobs.arrivals.next_time(&self.plan) == Time::NEVER
            && !self.jobs.is_pass_due
            && !self.faults.is_repairing()
            && self.jobs.scheduler.next_pass() == Time::NEVER
    }

    /// When something next happens outside the trainer.
    fn next_instant(&self) -> Time {
        if self.jobs.is_pass_due {
            return self.jobs.now();
        }
        let arrival = self.jobs.arrivals.next_time(&self.plan);
        let of_jobs = self.jobs.running.next_timer().min(self.jobs.scheduler.next_pass());
        arrival.min(of_jobs).min(self.faults.next_time())
    }

    /// What follows the training of one instant.
    fn end_instant(&mut self) {
        let now = self.jobs.now();
        self.jobs.end_phases(&self.plan);
        self.apply_faults(now);
        self.jobs.rehouse_workers(&self.plan, &self.faults.permanent);
        self.jobs.submit_arrivals(&self.plan);
        if !self.jobs.begin_pass(&self.plan) {
            return;
        }
        if self.has_a_choice() {
            self.turn = Turn::Deciding;
        } else {
            self.jobs.end_pass(&self.plan);
        }
    }

    /// Breaks and repairs all that is due.
    fn apply_faults(&mut self, now: Time) {
        let (executor, mut nodes, mut has_deaths) = (executor(&mut self.jobs), Vec::new(), false);
        while let Some(change) = self.faults.pop_until(now, &self.plan.cluster) {
            executor.change_health(change.node, |health| change.apply(health));
            nodes.push(change.node);
            has_deaths |= change.damage == Damage::Dead;
        }
        if !nodes.is_empty() {
            executor.set_calm_until(self.faults.next_time());
            self.jobs.on_health_change(&self.plan, &nodes, has_deaths);
        }
    }
}

fn executor(jobs: &mut Lifecycle) -> &mut Executor {
    jobs.running.trainer.executor_mut()
}

/// A run's report so far, with jobs that are unpacked as they are read.
pub struct Gathered<'a> {
    pub report: Report<JobRows<'a>>,
    /// The report's warnings, each with its remedy.
    pub warnings: Vec<Warning>,
    pub(crate) plan: &'a Plan,
    pub(crate) foresight: Foresight,
}

/// Gathers the report so far, in a fraction of the memory of [`Simulation::report`].
pub fn gather(Simulation { plan, jobs, faults, early_end, .. }: &mut Simulation) -> Gathered<'_> {
    let foresight = jobs.scheduler.foresight();
    let (report, warnings) = results::report(plan, jobs, faults, *early_end);
    Gathered { report, warnings, plan, foresight }
}

/// Starts to record. Call it before the first slice.
pub fn watch(simulation: &mut Simulation, watch: Watch) {
    simulation.watcher =
        Some(Watcher::new(&simulation.plan, watch, executor(&mut simulation.jobs)));
}

/// What has been recorded.
pub fn recording(mut simulation: Simulation) -> Recording {
    let watcher = simulation.watcher.take();
    watcher.map(|it| it.into_recording(executor(&mut simulation.jobs))).unwrap_or_default()
}

/// The cluster that is being simulated.
pub fn layout(Simulation { plan, .. }: &Simulation) -> Layout {
    Layout::new(&plan.scenario, &plan.cluster, plan.settings.protocol.mtu, plan.workload.epoch)
}

/// The simulated time that the run has reached.
pub fn clock_seconds(simulation: &Simulation) -> f64 {
    simulation.jobs.now().seconds()
}

/// The real time and the memory that the run will need.
pub fn forecast(Simulation { plan, jobs, .. }: &Simulation) -> Forecast {
    Forecast::new(plan, &jobs.scheduler)
}
