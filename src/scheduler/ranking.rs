//! Gives jobs their ranks under the queue's order, so that ties keep their previous order.

use std::ops::{Bound, RangeBounds};

use super::envelopes::Envelopes;
use super::policy::interface::{Abilities, Cluster, Drift, Facts, Policy, Question, Slot};
use super::policy::order::ByFormula;
use super::waiting::{Group, GroupId, Rank};
use crate::base::events::Budget;
use crate::base::ids::JobId;
use crate::base::table::JobTable;
use crate::base::units::Time;

#[derive(Clone, Copy, Default)]
struct Position {
    rank: Rank,
    /// Within an envelope, `rank` has the job's best key and this is its worst.
    worst: u128,
    /// The tie that the job was given on arrival.
    arrival: i64,
    /// When the job's key next changes while it runs, if the order says.
    demotion: Option<Time>,
}

pub(super) struct Ranking {
    order: Slot,
    envelopes: Option<Envelopes>,
    by_job: JobTable<Position>,
    /// The jobs that were running when the present pass began and still are, best first. The list
    /// is empty unless the order is preemptive.
    running: Vec<JobId>,
    /// The lowest and the highest tie so far. Each new tie is before all others or after them.
    front: i64,
    back: i64,
    /// No running job is demoted before this time. It comes with the job that is, or was to be.
    next_demotion: Option<(Time, JobId)>,
}

impl Ranking {
    pub fn new(order: Slot, formula: Option<ByFormula>, job_count: usize) -> Self {
        let by_job = JobTable::new(job_count);
        let envelopes = formula.map(Envelopes::new);
        Self {
            order,
            envelopes,
            by_job,
            running: Vec::new(),
            front: 0,
            back: 0,
            next_demotion: None,
        }
    }

    pub fn abilities(&self) -> Abilities {
        self.order.abilities()
    }

    pub fn is_preemptive(&self) -> bool {
        self.order.abilities().preempts
    }

    pub fn next_demotion(&self) -> Time {
        self.next_demotion.map_or(Time::NEVER, |(at, _)| at)
    }

    /// The rank under which a job is filed in its group, or among the running jobs.
    pub fn rank(&self, job: JobId) -> Rank {
        self.by_job[job].rank
    }

    /// A waiting job's rank among the jobs of its group.
    pub fn in_group(&self, job: JobId, facts: &Facts<'_>) -> Rank {
        let rank = self.rank(job);
        self.envelopes.as_ref().map_or(rank, |it| Rank { key: it.key(job, facts), ..rank })
    }

    /// A group's first job from `start` on with an estimate of at most `longest`.
    pub fn first(
        &self,
        group: &Group,
        start: Bound<Rank>,
        longest: Time,
        facts: &Facts<'_>,
    ) -> Option<JobId> {
        let Some(envelopes) = &self.envelopes else { return group.first(start, longest) };
        let (mut best, mut keys, from_start) =
            (None::<(Rank, JobId)>, 0, (start, Bound::Unbounded));
        for (filed, job) in group.at_most(longest) {
            if best.is_some_and(|(rank, _)| rank < filed) {
                break;
            }
            if from_start.contains(&Rank { key: self.by_job[job].worst, ..filed }) {
                let rank = Rank { key: envelopes.key(job, facts), ..filed };
                if from_start.contains(&rank) && best.is_none_or(|(other, _)| rank < other) {
                    best = Some((rank, job));
                }
                keys += 1;
            }
        }
        facts.known.journal.spend(keys as u64);
        best.map(|(_, job)| job).inspect(|job| envelopes.waste(*job, keys - 1, facts))
    }

    /// A waiting job's rank against the jobs of other groups.
    pub fn rank_now(&self, job: JobId, facts: &Facts<'_>) -> Rank {
        let rank = self.in_group(job, facts);
        match self.order.abilities().drift {
            Drift::AlikeKeepOrder => Rank { key: key(&self.order, job, facts), ..rank },
            Drift::None | Drift::Any => rank,
        }
    }

    /// Puts a new job behind its equals.
    pub fn rank_arrival(&mut self, job: JobId, facts: &Facts<'_>) {
        let key = match self.order.abilities().drift {
            Drift::None => key(&self.order, job, facts),
            Drift::AlikeKeepOrder | Drift::Any => 0,
        };
        self.back += 1;
        self.by_job[job] = Position {
            rank: Rank { key, tie: self.back },
            arrival: self.back,
            ..Position::default()
        };
    }

    /// Gives new keys to the waiting jobs that need them, and returns their groups. The queue must then
    /// file those anew.
    pub fn rank_waiting(&mut self, facts: &Facts<'_>) -> Vec<GroupId> {
        let mut changed = Vec::new();
        if self.order.abilities().drift != Drift::Any {
            return changed;
        }
        for (id, group) in facts.queue.occupied() {
            if self.envelopes.as_mut().is_some_and(|envelopes| !envelopes.renew(id, facts)) {
                continue;
            }
            for (_, job) in group.jobs() {
                match self.envelopes {
                    Some(_) => self.bound(job, facts),
                    None => self.by_job[job].rank.key = key(&self.order, job, facts),
                }
            }
            facts.known.journal.spend(Budget::EVENT * group.len() as u64);
            changed.push(id);
        }
        changed
    }

    /// Gives a job that is about to be filed its bounds, if the order has envelopes.
    pub fn bound(&mut self, job: JobId, facts: &Facts<'_>) {
        if let Some(envelopes) = &self.envelopes {
            let position = &mut self.by_job[job];
            [position.rank.key, position.worst] =
                envelopes.keys(job, facts).unwrap_or([0, u128::MAX]);
        }
    }

    pub fn forget(&mut self, job: JobId) {
        self.by_job.remove(job);
    }

    /// Puts each running job whose key has changed behind its new equals, and every other ahead of
    /// its equals that wait.
    pub fn rank_running(&mut self, facts: &Facts<'_>) {
        self.front -= self.running.len() as i64;
        let Abilities { drifts_while_running: drifts, demotes, .. } = self.order.abilities();
        let first_moved = self.back + 1;
        let (mut were_demoted, mut is_in_order, mut last) = (false, true, None);
        for (&job, tie) in self.running.iter().zip(self.front..) {
            let Position { rank, demotion: next, .. } = &mut self.by_job[job];
            rank.tie = tie;
            let is_due = next.is_none_or(|at| at <= facts.now);
            if is_due && (demotes || next.is_some()) {
                were_demoted |= next.is_some();
                *next = demotion(&self.order, job, facts);
                self.next_demotion = sooner(self.next_demotion, *next, job);
            }
            if is_due || drifts {
                let key = key(&self.order, job, facts);
                if key != rank.key {
                    self.back += 1;
                    *rank = Rank { key, tie: self.back };
                }
            }
            is_in_order &= last.replace(*rank) < Some(*rank);
        }
        if were_demoted {
            let mut moved = self.running.clone();
            moved.retain(|job| self.rank(*job).tie >= first_moved);
            moved.sort_by_key(|job| self.by_job[*job].arrival);
            for (job, tie) in moved.into_iter().zip(first_moved..) {
                self.by_job[job].rank.tie = tie;
            }
        }
        if were_demoted || !is_in_order {
            // The list is nearly in order, which the stable sort is quick at.
            self.running.sort_by_key(|job| self.by_job[*job].rank);
        }
    }

    /// Gives a new key to a job that has lost work.
    pub fn rank_after_loss(&mut self, job: JobId, facts: &Facts<'_>) {
        if self.is_preemptive() {
            self.by_job[job].rank.key = key(&self.order, job, facts);
        }
    }

    /// Lists the jobs that a pass has started among the running. Until then no job can preempt them.
    pub fn add_started(&mut self, started: impl Iterator<Item = JobId>, facts: &Facts<'_>) {
        if !self.is_preemptive() {
            return;
        }
        for job in started {
            let next = demotion(&self.order, job, facts);
            self.by_job[job].demotion = next;
            self.next_demotion = sooner(self.next_demotion, next, job);
            self.insert_running(job);
        }
        if let Some((at, job)) = self.next_demotion
            && (self.by_job[job].demotion != Some(at) || !self.running.contains(&job))
        {
            let running = self.running.iter();
            self.next_demotion =
                running.filter_map(|job| Some((self.by_job[*job].demotion?, *job))).min();
        }
    }

    pub fn running(&self) -> &[JobId] {
        &self.running
    }

    pub fn insert_running(&mut self, job: JobId) {
        if self.is_preemptive() {
            let at = self.running.partition_point(|other| self.rank(*other) < self.rank(job));
            self.running.insert(at, job);
        }
    }

    pub fn remove_running(&mut self, job: JobId) {
        // Preemption takes the worst jobs, so the search starts from the end.
        if let Some(at) = self.running.iter().rposition(|other| *other == job) {
            self.running.remove(at);
        }
    }
}

fn sooner(known: Option<(Time, JobId)>, at: Option<Time>, job: JobId) -> Option<(Time, JobId)> {
    known.into_iter().chain(at.map(|at| (at, job))).min()
}

#[inline]
fn key(order: &Slot, job: JobId, facts: &Facts<'_>) -> u128 {
    let cluster = Cluster { facts };
    let call = |policy: &mut dyn Policy| policy.order(cluster.job(job), cluster);
    let question = Question { function: "order", job: Some(job), facts };
    order.ask(question, call, |key| format!("{key:?}")).unwrap_or_default().0
}

/// When a running job is next demoted, if the order demotes jobs at set times.
fn demotion(order: &Slot, id: JobId, facts: &Facts<'_>) -> Option<Time> {
    if !order.abilities().demotes {
        return None;
    }
    let (cluster, job) = (Cluster { facts }, Cluster { facts }.job(id));
    let call = |policy: &mut dyn Policy| match policy.demote_at(job, cluster)?.map(Time::from) {
        Some(at) if at <= job.ran() => {
            Err(format!("it gave {at}, and the job has already run for {}", job.ran()).into())
        }
        at => Ok(at),
    };
    let in_words = |at: &Option<Time>| at.map_or("never".to_owned(), |at| at.to_string());
    let question = Question { function: "demote_at", job: Some(id), facts };
    let at = order.ask(question, call, in_words).flatten();
    Some(at.map_or(Time::NEVER, |at| at - job.ran() + facts.now.max(facts.jobs[id].progress_from)))
}
