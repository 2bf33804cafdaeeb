//! Carries out the starts and preemptions that a policy names, or says why one cannot be.

use super::transaction::Transaction;
use crate::base::ids::{HostId, JobId};
use crate::scheduler::policy::interface::{Action, Answer, Cluster, PolicyError};
use crate::scheduler::resources::{HostMask, Place};
use crate::scheduler::state::State;
use crate::topology::HostSet;

pub(super) fn carry_out(transaction: &mut Transaction<'_>, actions: &[Action]) -> Answer<()> {
    for (position, action) in actions.iter().enumerate() {
        let (Action::Start(job, _) | Action::Preempt(job)) = *action;
        if !transaction.state.jobs.is_submitted(job) {
            return Err(format!("no job with the id {} has been submitted", job.0).into());
        }
        let done = match action {
            Action::Start(_, hosts) => {
                place(transaction.state, job, hosts.as_deref()).map(|it| transaction.start(job, it))
            }
            Action::Preempt(_) => {
                // It is taken to make way for the next job that starts.
                let next = actions[position..].iter().find_map(|action| match action {
                    Action::Start(other, _) => Some(*other),
                    Action::Preempt(_) => None,
                });
                preempt(transaction, job, next.unwrap_or(job))
            }
        };
        done.map_err(|why| PolicyError::from(why).about(job))?;
    }
    Ok(())
}

fn preempt(transaction: &mut Transaction<'_>, job: JobId, evictor: JobId) -> Result<(), String> {
    match transaction.state.running.start(job) {
        None => Err("it cannot be preempted, since it is not running".into()),
        // Otherwise a policy could start and stop one job for ever, with no time passing.
        Some(start) if start == transaction.state.now() => {
            Err("it cannot be preempted at the moment that it starts. Check its `stint_s`".into())
        }
        Some(_) => {
            transaction.stop_for(evictor, vec![job]);
            Ok(())
        }
    }
}

fn place(state: &State, job: JobId, hosts: Option<&[HostId]>) -> Result<Place, String> {
    let (group, quotas, count) = (state.group(job), &state.quotas, state.pool.hosts().len());
    if state.running.start(job).is_some() {
        return Err("it cannot start, since it is already running".into());
    }
    let budget = quotas.affordable(&group.claim);
    let budget = budget.filter(|(longest, _)| state.jobs.estimate_left(job) > *longest);
    if let Some(hold) = quotas.cap(&group.claim).or(budget.map(|(_, hold)| hold)) {
        return Err(format!("starting it would exceed {}", quotas.tree().words(hold)));
    }
    if !state.clocks.is_queued(job) {
        return Err("it cannot start, since it is not in the queue".into());
    }
    let (size, whole) = (group.request.units, (&group.request, group.largest_host));
    let Some(hosts) = hosts else {
        let (facts, pool) = (&state.facts(), &state.pool);
        // A job that fits starts, even where the placement policy would rather it waited.
        let place = state.place(job, pool, None).or_else(|| state.placer.pack(whole, pool, None));
        let free = Cluster { facts }.free_gpus();
        return place.ok_or_else(|| {
            format!("there is no room to start it. Its size is {size}, and {free} GPUs are free. Check its `fits`")
        });
    };
    if let Some(unknown) = hosts.iter().find(|host| host.index() >= count) {
        return Err(format!("there is no host {}", unknown.0));
    }
    let mut hosts = hosts.to_vec();
    hosts.sort();
    hosts.dedup();
    let open = HostMask::of(&HostSet::of(hosts), count);
    let place = state.placer.pack(whole, &state.pool, Some(&open));
    place.ok_or_else(|| format!("the hosts that are named have no room for its size of {size}"))
}
