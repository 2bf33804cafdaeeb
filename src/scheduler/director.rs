//! The decisions that lie outside a pass: a policy's own starts, its timer, and jobs' traffic.

use super::pass::{self, Decisions, Scan};
use super::policy::interface::{
    Action, Actions, Cluster, Facts, Policy, PolicyError, Question, Slot,
};
use super::state::State;
use crate::base::ids::JobId;
use crate::base::limits;
use crate::base::steering::Steering;
use crate::base::units::Time;

/// A shorter timer would make a run of any length seem never to end.
const SHORTEST_TIMER: Time = Time::from_picos(1_000_000_000);

pub(super) struct Director {
    decider: Option<Slot>,
    traffic: Slot,
    pub is_watched: bool,
    pub timer: Time,
    moment: Moment,
    idle_timers: u32,
}

/// What has been decided at the present moment, before its pass.
#[derive(Default)]
pub(super) struct Moment {
    pub has_acted: bool,
    /// Whether the pass is to start nothing.
    pub is_held: bool,
    pub started: Vec<JobId>,
}

impl Director {
    pub fn new(decider: Option<Slot>, traffic: Slot, is_watched: bool) -> Self {
        Self {
            decider,
            traffic,
            is_watched,
            timer: Time::NEVER,
            moment: Moment::default(),
            idle_timers: 0,
        }
    }

    /// What the policy's `decide` wants done, if it has one.
    pub fn ask(&self, facts: &Facts<'_>) -> Option<Actions> {
        let in_words = |actions: &Actions| {
            let name = |job: &JobId| facts.known.jobs.get(job.index()).map_or("?", |it| &it.name);
            let each = actions.list.iter().map(|action| match action {
                Action::Start(job, _) => format!("start {}", name(job)),
                Action::Preempt(job) => format!("preempt {}", name(job)),
            });
            let rest = [
                actions.holds.then(|| "hold".to_owned()),
                actions.timer.map(|time| format!("wake in {}", Time::from(time))),
            ];
            let words = each.chain(rest.into_iter().flatten()).collect::<Vec<_>>().join(", ");
            if words.is_empty() { "nothing".to_owned() } else { words }
        };
        let call = |policy: &mut dyn Policy| policy.decide(Cluster { facts });
        let question = Question { function: "decide", job: None, facts };
        self.decider.as_ref()?.ask(question, call, in_words)
    }

    /// `is_own` says that the actions are the policy's, and not those of someone who steps the run.
    pub fn act(
        &mut self,
        state: &mut State,
        scan: &mut Scan,
        actions: &Actions,
        is_own: bool,
    ) -> Decisions {
        let (decisions, mut outcome) = pass::act(state, scan, &actions.list);
        self.moment.has_acted = true;
        self.moment.started.extend(&decisions.started);
        self.moment.is_held |= actions.holds;
        match actions.timer.map(Time::from) {
            Some(time) if time < SHORTEST_TIMER => {
                outcome = Err(format!("a timer must be {SHORTEST_TIMER} or more").into());
            }
            Some(time) => self.timer = state.now() + time,
            None => {}
        }
        if let Err(error) = outcome {
            let culprit = if is_own { self.decider.as_ref() } else { None };
            let question = Question { function: "decide", job: None, facts: &state.facts() };
            Slot::blame(culprit, question, error);
        }
        decisions
    }

    /// Forgets a timer that is due.
    pub fn begin_moment(&mut self, now: Time) {
        if self.timer <= now {
            self.timer = Time::NEVER;
        }
    }

    pub fn end_moment(&mut self) -> Moment {
        std::mem::take(&mut self.moment)
    }

    /// Stops a timer that keeps a run going when nothing else does, so that the run can stall.
    pub fn note_idleness(&mut self, is_idle: bool) {
        self.idle_timers = if is_idle { self.idle_timers + 1 } else { 0 };
        if self.idle_timers > limits::IDLE_TIMERS {
            self.timer = Time::NEVER;
        }
    }

    /// What the policy for traffic sets of the running jobs that send any. The built-in ones go only
    /// by which jobs those are.
    pub fn steer(&self, facts: &Facts<'_>, has_new_neighbours: bool) -> Vec<(JobId, Steering)> {
        if !self.traffic.abilities().steers || !(has_new_neighbours || self.traffic.is_custom) {
            return Vec::new();
        }
        let (cluster, observed) = (Cluster { facts }, facts.known.observed.jobs.iter());
        let senders = observed.filter(|(_, job)| !job.cycle.loads.is_empty());
        let jobs: Vec<_> = senders.map(|(id, _)| cluster.job(*id)).collect();
        let call = |policy: &mut dyn Policy| {
            let answers = policy.traffic(&jobs, cluster)?;
            if answers.len() != jobs.len() {
                return Err(
                    format!("it gave {} answers for {} jobs", answers.len(), jobs.len()).into()
                );
            }
            let given = jobs.iter().zip(answers).filter_map(|(job, it)| Some((job.id, it?)));
            let checked = given.map(|(job, steering)| {
                steering.check().map_err(|why| PolicyError::from(why).about(job))?;
                Ok((job, steering))
            });
            checked.collect()
        };
        let in_words = |all: &Vec<_>| format!("{} jobs' traffic", all.len());
        let question = Question { function: "traffic", job: None, facts };
        self.traffic.ask(question, call, in_words).unwrap_or_default()
    }
}
