//! Which jobs of a workload are federated.

use super::{Federation, Length};
use crate::base::error::{Error, Result, excerpt, require};
use crate::base::limits;
use crate::base::random::Key;
use crate::scenario::{Federated, Job, Scenario, Trace};
use crate::workload::{Model, Work, Workload};

/// The work of the scenario's job at `position`, if it is federated and has something to train.
pub(in crate::workload) fn of_listed(
    scenario: &Scenario,
    position: usize,
    model: Option<&Model>,
    file: Option<&Trace>,
) -> Result<Option<Work>> {
    let (job, key) = (&scenario.jobs[position], format!("jobs.{position}"));
    let length = job.iterations.map(Length::Rounds).or(job.duration.map(Length::Time));
    let trains = job.is_federated(&scenario.policy) && (model.is_some() || job.federated.is_some());
    if !trains {
        return Ok(None);
    }
    let Some(length) = length else { return Ok(None) };
    require(
        job.iterations <= Some(limits::ROUNDS),
        format_args!("{key}.iterations"),
        format_args!("use at most {} rounds.", limits::ROUNDS),
    )?;
    if let Some(own) = file_of(job) {
        let first = scenario.jobs.iter().find_map(file_of).unwrap_or(own);
        require(
            own == first,
            format_args!("{key}.federated.data"),
            format_args!(
                "a run has one data file, and an earlier job names `{}`. Use that.",
                excerpt(first)
            ),
        )?;
    }
    let given = job.federated.as_deref().cloned().unwrap_or_default();
    let federation = Federation::new(given, model, length, file, Key::seed(scenario.seed), &key)?;
    federation.check_rounds().map_err(|why| {
        Error::at(format!("{key}.duration"), format!("{why}. Use a shorter one, or longer rounds."))
    })?;
    Ok(Some(Work::Federated(federation.into())))
}

fn file_of(job: &Job) -> Option<&str> {
    job.federated.as_ref()?.data.as_deref().filter(|data| Federated::is_file(data))
}

impl Workload {
    /// Under `policy.sync = "federated"`, a trace's or a generator's jobs have the usual clients.
    pub(in crate::workload) fn federate_unlisted(&mut self, scenario: &Scenario) -> Result<()> {
        if scenario.policy.sync != Federated::SYNC {
            return Ok(());
        }
        for job in self.jobs.iter_mut().skip(scenario.jobs.len()) {
            let (model, length) = match &job.work {
                Work::Iterations { model, count, .. } => (model, Length::Rounds(*count)),
                Work::Filling { model, duration } => (model, Length::Time(*duration)),
                _ => continue,
            };
            let seed = Key::seed(scenario.seed);
            let federation =
                Federation::new(Federated::default(), Some(model), length, None, seed, "workload")?;
            job.refusal = federation.check_rounds().err().map(Into::into);
            job.work = Work::Federated(federation.into());
        }
        Ok(())
    }
}
