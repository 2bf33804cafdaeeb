//! A small scenario that looks closer at one moment of a run.

use crate::base::error::{Error, Result};
use crate::base::units::format_seconds;
use crate::report::{FailureReport, HostShare, JobReport, Report, each_stint};
use crate::scenario::{Draft, Input, quoted, state_version};
use crate::sim::Simulation;
use crate::workload::transformer::is_transformer;

/// Jobs that start together need a few iterations to settle into their pattern of sharing.
const FLOW_ITERATIONS: u32 = 8;
/// One iteration can be millions of packets.
const PACKET_ITERATIONS: u32 = 1;
/// A transformer's step has many passes, and the second step shows what overlaps with the first.
const TRANSFORMER_STEPS: u32 = 2;

/// The settings that decide when and where jobs run, which a snapshot has already settled.
const SETTLED: [&str; 11] = [
    "jobs",
    "workload",
    "organisations",
    "partitions",
    "qos",
    "reservations",
    "failures",
    "recovery",
    "policy.queue",
    "policy.backfill",
    "policy.preemption",
];

/// The keys of a listed job that say how it trains.
const TRAINING_KEYS: [&str; 4] = ["staleness", "parameter_server", "transformer", "traffic"];

/// A job that held GPUs at the moment.
struct Present<'a> {
    /// The job's position in the report, and also in the scenario if it is listed there.
    position: usize,
    job: &'a JobReport,
    hosts: &'a [HostShare],
    is_last_stint: bool,
}

/// Writes a [`snapshot`], and refuses if it would not run.
pub fn look_closer(scenario: &str, report: &Report, time_s: f64, fidelity: &str) -> Result<String> {
    let text = snapshot(scenario, report, time_s, fidelity)?;
    // The error's key and line would point into a text that the user never sees.
    Simulation::new(&Input::new(&text)).map_err(|error| {
        let moment = format_seconds(time_s);
        Error::new(format!("the jobs at {moment} cannot be simulated again: {}", error.message))
    })?;
    Ok(text)
}

/// Writes a scenario of the jobs that held GPUs at `time_s`, on those GPUs, with what was slow then.
///
/// Federated jobs are left out. The result is a re-simulation: the jobs start together, and not
/// where they were in their iterations.
pub fn snapshot(scenario: &str, report: &Report, time_s: f64, fidelity: &str) -> Result<String> {
    let (mut whole, moment) = (Draft::read(scenario)?, format_seconds(time_s));
    state_version(&mut whole)?;
    let present = jobs_at(report, time_s);
    if present.is_empty() {
        return Err(Error::new(format!(
            "no job holds a GPU at {moment}, apart from any federated one. Choose another moment."
        )));
    }
    let mut draft = whole.clone();
    for key in SETTLED {
        draft.remove(key)?;
    }
    draft.set("name", &quoted(&format!("Re-simulation of {} at {moment}", report.name)))?;
    draft.set("network.fidelity", fidelity)?;
    for key in ["workload.jitter", "workload.larger_batches"] {
        if let Some(value) = whole.get(key) {
            draft.set(key, &value)?;
        }
    }
    for job in &present {
        add_job(&mut draft, &whole, job, fidelity)?;
    }
    add_failures(&mut draft, report, time_s, &present)?;
    // The opening comment was about the whole run.
    Ok(draft.to_string().split_inclusive('\n').skip_while(|line| line.starts_with('#')).collect())
}

fn jobs_at(report: &Report, time_s: f64) -> Vec<Present<'_>> {
    let mut present = Vec::new();
    for (position, job) in report.jobs.iter().enumerate() {
        if job.gpus == 0 || job.federated.is_some() {
            continue;
        }
        let mut stints = each_stint(job);
        if let Some((.., hosts)) = stints.find(|(start, end, _)| spans(*start, *end, time_s)) {
            present.push(Present { position, job, hosts, is_last_stint: stints.next().is_none() });
        }
    }
    present
}

fn add_job(draft: &mut Draft, whole: &Draft, present: &Present<'_>, fidelity: &str) -> Result<()> {
    let Present { position, job, hosts, is_last_stint } = *present;
    let place: Vec<String> =
        hosts.iter().map(|share| format!("{} = {:?}", share.host, share.gpus)).collect();
    let new = format!("jobs.{}", draft.count("jobs"));
    let key = |name: &str| format!("{new}.{name}");
    let entry = format!("{{ name = {}, place = {{ {} }} }}", quoted(&job.name), place.join(", "));
    draft.push("jobs", &entry)?;
    let Some(model) = &job.model else {
        // The job sends nothing, and is there to be seen in its place.
        return draft.set(&key("duration"), "\"1 ms\"");
    };
    match whole.get(&format!("jobs.{position}.collective")) {
        Some(collective) => draft.set(&key("collective"), &collective)?,
        None => draft.set(&key("model"), &quoted(model))?,
    }
    if let Some(sync) = &job.sync {
        draft.set(&key("sync"), &quoted(sync))?;
    }
    let iterations = match fidelity {
        _ if is_transformer(whole, model) => TRANSFORMER_STEPS,
        "packet" => PACKET_ITERATIONS,
        _ => FLOW_ITERATIONS,
    };
    draft.set(&key("iterations"), &iterations.to_string())?;
    for name in TRAINING_KEYS {
        if let Some(value) = whole.get(&format!("jobs.{position}.{name}")) {
            draft.set(&key(name), &value)?;
        }
    }
    // A transformer's layout depends on the GPUs that it could have had, so it is stated.
    if let Some(layout) = &job.transformer {
        for (name, value) in [
            ("tensor", layout.tensor.to_string()),
            ("pipeline", layout.pipeline.to_string()),
            ("interleave", layout.interleave.to_string()),
            ("context", layout.context.to_string()),
            ("expert", layout.expert.to_string()),
            ("micro_batch", layout.micro_batch.to_string()),
            ("sharding", layout.sharding.clone()),
            ("recomputation", layout.recomputation.clone()),
        ] {
            draft.set(&key(&format!("transformer.{name}")), &value)?;
        }
    }
    // Dedicated servers went to the hosts that were alive, and the report has their last ones.
    if let Some(parameter_server) = &job.parameter_server
        && is_last_stint
        && has_dedicated_servers(draft, &new)
    {
        draft.set(&key("parameter_server.hosts"), &format!("{:?}", parameter_server.servers))?;
    }
    Ok(())
}

/// Whether the job at the key `job` leaves it to the run to find other hosts for its servers.
fn has_dedicated_servers(draft: &Draft, job: &str) -> bool {
    draft.get(&format!("{job}.parameter_server.dedicated")).as_deref() == Some("true")
        && draft.count(&format!("{job}.parameter_server.hosts")) == 0
}

/// Adds what was slow, and the dead hosts that dedicated servers must keep off. Whatever else was
/// dead is left alive, since no job could run on it.
fn add_failures(
    draft: &mut Draft,
    report: &Report,
    time_s: f64,
    present: &[Present<'_>],
) -> Result<()> {
    let jobs: Vec<String> = (0..present.len()).map(|job| format!("jobs.{job}")).collect();
    let seeks_hosts = jobs.iter().any(|job| has_dedicated_servers(draft, job));
    let mut server_hosts = Vec::new();
    for job in &jobs {
        let key = format!("{job}.parameter_server.hosts");
        if draft.get(&key).is_some() {
            server_hosts
                .extend((0..draft.count(&key)).flat_map(|at| draft.get(&format!("{key}.{at}"))));
        }
    }
    let shares_on =
        |host| present.iter().flat_map(|job| job.hosts).filter(move |share| share.host == host);
    for failure in &report.failures {
        let FailureReport { kind, node, name, gpu, speed, from_s, until_s } = failure;
        if !spans(*from_s, *until_s, time_s) {
            continue;
        }
        let matters = match (kind.as_str(), gpu) {
            ("dead-host", _) => {
                seeks_hosts
                    && shares_on(*node).next().is_none()
                    && !server_hosts.contains(&node.to_string())
            }
            // A random failure can strike an index that its host does not have.
            (_, Some(gpu)) => shares_on(*node).any(|share| share.gpus.contains(gpu)),
            (_, None) => *speed > 0.0,
        };
        if !matters {
            continue;
        }
        let mut keys = vec![format!("kind = {}", quoted(kind))];
        keys.push(match name.strip_suffix("'s uplink") {
            Some(switch) => format!("switch = {}", quoted(switch)),
            None => format!("host = {node}"),
        });
        keys.extend(gpu.map(|gpu| format!("gpu = {gpu}")));
        if *speed > 0.0 {
            keys.push(format!("speed = {speed:?}"));
        }
        draft.push("failures", &format!("{{ {}, at = \"0 s\" }}", keys.join(", ")))?;
    }
    Ok(())
}

/// Whether `time_s` is in a spell that may have no end.
fn spans(start_s: f64, end_s: Option<f64>, time_s: f64) -> bool {
    start_s <= time_s && end_s.is_none_or(|end_s| time_s < end_s)
}
