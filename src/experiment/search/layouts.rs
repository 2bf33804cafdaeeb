//! The layouts of a scenario's largest transformer job that are worth simulating.

use super::{Goal, Search, Settings};
use crate::base::error::{Error, Result};
use crate::base::ids::JobId;
use crate::base::units::{Bytes, Time};
use crate::experiment::metrics::Figure;
use crate::scenario::{Draft, Input, Parallelism, Scenario};
use crate::sim::Plan;
use crate::workload::transformer::{is_transformer, rank_layouts};

/// How many of the best in closed form are simulated.
pub(super) const SIMULATED: usize = 10;
/// An interval between checkpoints is rounded to minutes from this length, and to seconds below it.
const WHOLE_MINUTES_FROM_S: f64 = 300.0;

/// The settings of each, and how many were ranked. A key that `fixed` sets keeps its value, and any other
/// that the job states is tried afresh.
pub(super) fn shortlist(
    input: &Input,
    fixed: &Settings,
    search: &Search,
) -> Result<(Vec<Settings>, usize)> {
    let (scenario, mut draft) = (Scenario::read(&input.scenario)?, Draft::read(&input.scenario)?);
    let job = largest_transformer(&scenario, &draft)?;
    let key = |name: &str| format!("jobs.{job}.transformer.{name}");
    let is_open = |name: &&str| fixed.iter().all(|(fixed, _)| *fixed != key(name));
    for name in Parallelism::LAYOUT_KEYS.into_iter().filter(is_open) {
        draft.remove(&key(name))?;
    }
    let opened = Input { scenario: draft.to_string(), ..input.clone() };
    // The batch is that of the job as it stands, unless that cannot run.
    let plan = Plan::new(input).or_else(|_| Plan::new(&opened))?;
    let id = JobId::new(job);
    let layout = plan.job(id).work.model().and_then(|model| model.layout());
    let layout = layout.ok_or_else(no_transformer)?;
    let given = Scenario::read(&opened.scenario)?.jobs.swap_remove(job).transformer;
    let batch = u32::try_from(layout.batch()).ok();
    let given = Parallelism { batch, ..given.map(|it| *it).unwrap_or_default() };
    let ranking =
        rank_layouts(&plan.cluster, plan.job(id), (layout, given), most_memory(search), SIMULATED)?;
    if ranking.best.is_empty() {
        let fix =
            "no layout leaves a tenth of the memory free. Use more GPUs or a shorter sequence.";
        return Err(Error::at(format!("jobs.{job}.transformer"), fix));
    }

    let mut common = Settings::new();
    if draft.get(&key("micro_batches_per_stage")).is_some() {
        common.push((key("batch"), layout.batch().to_string()));
    }
    let interval = format!("jobs.{job}.recovery.checkpoint_every");
    if fixed.iter().all(|(key, _)| !key.ends_with("recovery.checkpoint_every")) {
        common.extend(best_interval(&plan, id).map(|time| (interval, time.to_string())));
    }
    let settings = ranking.best.iter().map(|layout| {
        let own = layout.settings().into_iter().filter(|(name, _)| is_open(name));
        own.map(|(name, value)| (key(name), value)).chain(common.clone()).collect()
    });
    Ok((settings.collect(), ranking.considered))
}

/// What a search lets a layout need. One for the least memory allows none, and so gets the leanest.
fn most_memory(search: &Search) -> Bytes {
    if search.goal == Goal::minimise(Figure::Memory) {
        return Bytes(0);
    }
    let limits =
        search.requirements.iter().filter(|it| it.figure == Figure::Memory && !it.is_floor);
    Bytes(limits.map(|it| it.limit as u64).min().unwrap_or(u64::MAX))
}

fn no_transformer() -> Error {
    Error::at("jobs", "layouts are for a listed job whose `model` is a transformer. Add one.")
}

/// The first, of several as large.
fn largest_transformer(scenario: &Scenario, draft: &Draft) -> Result<usize> {
    let jobs = scenario.jobs.iter().enumerate().rev();
    let jobs =
        jobs.filter(|(_, job)| job.model.as_ref().is_some_and(|it| is_transformer(draft, it)));
    let largest = jobs.max_by_key(|(_, job)| {
        let placed = job.place.values().map(|gpus| u64::from(gpus.count()));
        job.gpus.map_or_else(|| placed.sum(), u64::from)
    });
    largest.map(|(position, _)| position).ok_or_else(no_transformer)
}

/// The work between checkpoints that loses least to saving and to random deaths of hosts.
/// It is √(2CM) − C for a checkpoint of C and a mean time M between the job's failures (Daly, 2006).
fn best_interval(plan: &Plan, id: JobId) -> Option<Time> {
    let saving = plan.recovery(id).checkpoint_time.filter(|time| *time > Time::ZERO)?.seconds();
    let per_host = plan.cluster.hosts().iter().map(|host| host.gpus()).max()?;
    let hosts = f64::from(plan.job(id).gpus.div_ceil(per_host.max(1)));
    let deaths = plan.scenario.failures.iter().filter(|failure| failure.kind == "dead-host");
    let rates = deaths.filter_map(|failure| {
        Some(if failure.host.is_some() { 1.0 } else { hosts } / failure.every?.seconds())
    });
    let between = 1.0 / rates.reduce(|a, b| a + b)?;
    let best =
        if saving < between / 2.0 { (2.0 * saving * between).sqrt() - saving } else { between };
    let unit = if best < WHOLE_MINUTES_FROM_S { 1.0 } else { 60.0 };
    Some(Time::from_seconds_f64((best / unit).round().max(1.0) * unit))
}
