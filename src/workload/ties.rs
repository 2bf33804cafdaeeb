//! What ties a job to others: the jobs that it follows, its array, and the parts that start with it.

use std::collections::BTreeMap;

use super::Job;
use crate::base::error::{Error, Result, excerpt, require};
use crate::base::ids::JobId;
use crate::scenario::{self, Names};

#[derive(Clone, Debug, Default)]
pub(crate) struct Ties {
    /// It joins the queue once these have ended.
    pub after: Vec<JobId>,
    pub throttle: Option<Throttle>,
    /// The other parts of its heterogeneous job, if it is the first. They join the queue with it.
    pub later_parts: Vec<JobId>,
    pub is_later_part: bool,
}

/// The limit on an array's tasks that are queued or running.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Throttle {
    /// The first task stands for the array.
    pub array: JobId,
    pub at_once: u32,
}

/// Makes `part` start with `first`. They join the queue when the last of them is submitted.
pub(super) fn join_parts(jobs: &mut [Job], first: JobId, part: JobId) {
    jobs[part.index()].ties_mut().is_later_part = true;
    jobs[first.index()].submit = jobs[first.index()].submit.max(jobs[part.index()].submit);
    jobs[first.index()].ties_mut().later_parts.push(part);
}

/// Ties the jobs that the scenario lists. A job can follow only those above it, so no wait is circular.
pub(super) fn tie_listed(jobs: &mut [Job], listed: &[scenario::Job]) -> Result<()> {
    let mut by_name = BTreeMap::<String, Vec<JobId>>::new();
    let (mut arrays, mut labels) = (BTreeMap::new(), BTreeMap::new());
    let has_followers = listed.iter().any(|given| given.after.is_some());
    for (id, given) in (0..).map(JobId).zip(listed) {
        let key = |name| format!("jobs.{}.{name}", id.0);
        for name in given.after.as_ref().map_or(&[][..], Names::as_slice) {
            let earlier = by_name.get(name).ok_or_else(|| {
                let name = excerpt(name);
                Error::at(key("after"), format!("no job or array above this is called `{name}`."))
            })?;
            jobs[id.index()].ties_mut().after.extend(earlier);
        }
        if let Some(given) = &given.array {
            let first = Throttle { array: id, at_once: given.at_once };
            let throttle = *arrays.entry(&given.name).or_insert(first);
            require(
                throttle.at_once == given.at_once,
                key("array.at_once"),
                format_args!("the array's first task has {}. Use that.", throttle.at_once),
            )?;
            jobs[id.index()].ties_mut().throttle = Some(throttle);
        }
        let first = given.together.as_ref().map(|label| *labels.entry(label).or_insert(id));
        if let Some(first) = first.filter(|first| *first != id) {
            let fix =
                "jobs that start together follow what the first of them does. Move this there.";
            require(given.after.is_none(), key("after"), fix)?;
            join_parts(jobs, first, id);
        }
        if has_followers {
            let array = given.array.as_ref().map(|array| &array.name);
            for name in [&jobs[id.index()].name].into_iter().chain(array) {
                by_name.entry(name.clone()).or_default().push(id);
            }
        }
    }
    Ok(())
}
