//! Takes a job in: checks that it could ever run, and files it with the jobs that are like it.

use std::collections::BTreeMap;

use super::jobs::{JobRecord, Length};
use super::refusal;
use super::resources::{Pool, Request};
use super::state::State;
use crate::base::ids::JobId;
use crate::base::random::Key;
use crate::base::units::Time;
use crate::workload::{Job, Work};

/// A job as it is handed to the scheduler.
#[derive(Clone, Copy)]
pub(crate) struct Submission<'a> {
    pub id: JobId,
    pub job: &'a Job,
    pub length: Length,
    pub key: Key,
}

pub(super) struct Intake {
    /// The cluster with nothing running, dead or reserved.
    pub idle: Pool,
    /// Whether each request can be met there.
    fits: BTreeMap<Request, bool>,
    /// The jobs that join the queue at the next pass.
    pub arrivals: Vec<JobId>,
}

impl Intake {
    pub fn new(idle: Pool) -> Self {
        Self { idle, fits: BTreeMap::new(), arrivals: Vec::new() }
    }

    /// Takes in a job, with any `later` parts that start with it, or says why it could never run.
    pub fn submit(
        &mut self,
        state: &mut State,
        first: &Submission<'_>,
        later: &[Submission<'_>],
        now: Time,
    ) -> Result<(), String> {
        self.file(state, first, now)?;
        if !later.is_empty() {
            self.tie_parts(state, first, later, now)?;
        }
        let recorded = first.job.recorded.as_deref();
        match recorded.and_then(|recorded| recorded.appointment.as_ref()) {
            Some((time, hosts)) => state.appoint(first.id, *time, hosts.clone(), now),
            None => self.arrivals.push(first.id),
        }
        Ok(())
    }

    fn file(&mut self, state: &mut State, given: &Submission<'_>, now: Time) -> Result<(), String> {
        let (Submission { id, job, length, key }, queues) = (*given, self.idle.queues());
        let request = Request::of(job, self.idle.cluster());
        if !fits(&mut self.fits, &request, state, &self.idle, key) {
            return Err(refusal::never_fits(job, &request, &self.idle, state.placer.name()));
        }
        refusal::check_time_limit(job, length.estimate, queues)?;
        let claim = state.quotas.claim(id, job);
        if let Some(hold) = state.quotas.always_refuses(&claim, length.estimate) {
            return Err(format!("by itself it exceeds {}", state.quotas.tree().words(hold)));
        }
        let request = request.lasting(length.estimate, now, queues);
        state.jobs[id] = JobRecord {
            key: key.named("placement"),
            submit: now,
            queued: (now, job.recorded.as_ref().map_or(Time::ZERO, |it| it.waited_before)),
            if_preempted: queues.preempted(job.qos, job.partitions().first().copied()),
            length,
            moldable: match job.work {
                Work::Moldable(work) => Some((work, job.cpus)),
                _ => None,
            },
            group: state.queue.group_of(request, claim, &self.idle),
            ..JobRecord::default()
        };
        Ok(())
    }

    /// Makes the first part queue for what all the parts need.
    fn tie_parts(
        &mut self,
        state: &mut State,
        first: &Submission<'_>,
        later: &[Submission<'_>],
        now: Time,
    ) -> Result<(), String> {
        let (mut request, mut claim) =
            (state.request(first.id).clone(), state.claim(first.id).clone());
        for part in later {
            self.file(state, part, now)?;
            let group = state.group(part.id);
            request.later_parts.push((group.request.clone(), group.largest_host));
            claim = claim.with_part(&group.claim);
        }
        if !fits(&mut self.fits, &request, state, &self.idle, first.key) {
            return Err("the jobs that start with it do not all fit on the cluster at once".into());
        }
        if let Some(hold) = state.quotas.always_refuses(&claim, first.length.estimate) {
            let limit = state.quotas.tree().words(hold);
            return Err(format!("with the jobs that start with it, it exceeds {limit}"));
        }
        let group = state.queue.group_of(request, claim, &self.idle);
        state.tie_parts(first.id, group, later.iter().map(|part| part.id).collect());
        Ok(())
    }
}

fn fits(
    known: &mut BTreeMap<Request, bool>,
    request: &Request,
    state: &State,
    idle: &Pool,
    key: Key,
) -> bool {
    known.get(request).copied().unwrap_or_else(|| {
        *known.entry(request.clone()).or_insert(state.placer.can_meet(request, idle, key))
    })
}
