//! The dispatcher, against skygrid/schedulers (14c80bd) and against exhaustive search.
//!
//! The data file has that library's decisions for `fcfs` and `moldable`. For `quota` it has those of
//! a separate implementation of the corrected rule in `docs/organisations.md`.

use std::collections::BTreeMap;

use proptest::collection::vec;
use proptest::prelude::*;
use prost::Message;
use serde::Deserialize;
use trainyard::schedulers::quotum::Q;
use trainyard::schedulers::{Decision, Dispatcher, Organization, Quotum, ResourceVolume};

#[derive(Deserialize)]
struct Case {
    name: String,
    rule: String,
    calls: Vec<Call>,
}

/// Id, CPU, GPU, RAMmb, TimePeriod and Param.
type Volume = (u64, u32, u32, u32, u64, u64);

#[derive(Deserialize)]
struct Call {
    quotas: BTreeMap<String, Option<BTreeMap<String, f32>>>,
    jobs: Vec<(Volume, Option<String>)>,
    workers: Vec<Volume>,
    decisions: Vec<(u64, u64, u32)>,
}

fn volume((id, cpu, gpu, ra_mmb, time_period, param): Volume) -> ResourceVolume {
    ResourceVolume { id, cpu, gpu, ra_mmb, time_period, param, owner: None }
}

fn quotum(fields: &BTreeMap<String, f32>) -> Quotum {
    let arm = |name: &str, arm: fn(f32) -> Q| fields.get(name).copied().map(arm);
    Quotum {
        project_ratio: fields.get("ProjectRatio").copied().unwrap_or(0.0),
        q: arm("CpuHoursRatio", Q::CpuHoursRatio)
            .or(arm("CpuHoursAbs", Q::CpuHoursAbs))
            .or(arm("RamHoursAbs", Q::RamHoursAbs))
            .or(arm("RamHoursRatio", Q::RamHoursRatio)),
    }
}

fn triples(decisions: Vec<Decision>) -> Vec<(u64, u64, u32)> {
    decisions
        .iter()
        .map(|decision| (decision.job_idx, decision.worker_idx, decision.cores_num))
        .collect()
}

/// `None` if nothing is placed. No worker may give more cores than it has.
fn longest(
    jobs: &[ResourceVolume],
    workers: &[ResourceVolume],
    decisions: &[(u64, u64, u32)],
    serial: f64,
) -> Option<f64> {
    for worker in workers {
        let given = decisions.iter().filter(|(_, id, _)| *id == worker.id).map(|(.., cores)| cores);
        assert!(given.sum::<u32>() <= worker.cpu);
    }
    let time = |job: &ResourceVolume| {
        let (.., cores) = decisions.iter().find(|(id, ..)| *id == job.id)?;
        Some(job.param as f64 * (serial + (1.0 - serial) / f64::from(*cores)))
    };
    jobs.iter().try_fold(0.0, |longest: f64, job| Some(longest.max(time(job)?)))
}

#[test]
fn the_reference_cases_hold() {
    for line in include_str!("../data/quota-reference.jsonl").lines() {
        let Case { name, rule, calls } = serde_json::from_str(line).unwrap();
        let mut dispatcher = match &*rule {
            "fcfs" => Dispatcher::fcfs(),
            "quota" => Dispatcher::quota(),
            _ => Dispatcher::moldable(0.0).unwrap(),
        };
        for Call { quotas, jobs, workers, decisions } in calls {
            let owner =
                |name: String| Organization { quota: quotas[&name].as_ref().map(quotum), name };
            let jobs: Vec<_> = jobs
                .into_iter()
                .map(|(job, name)| ResourceVolume { owner: name.map(owner), ..volume(job) })
                .collect();
            let workers: Vec<_> = workers.into_iter().map(volume).collect();
            let found = triples(dispatcher.schedule(&jobs, &workers).unwrap());
            if rule == "moldable" {
                let [found, due] =
                    [found, decisions].map(|decisions| longest(&jobs, &workers, &decisions, 0.0));
                assert_eq!(found, due, "{name}");
            } else {
                assert_eq!(found, decisions, "{name}");
            }
        }
    }
}

fn molded(params: &[u64], cores: &[u32], serial: f64) -> Option<f64> {
    let jobs: Vec<_> =
        (0..).zip(params).map(|(id, param)| volume((id, 0, 0, 0, 0, *param))).collect();
    let workers: Vec<_> =
        (0..).zip(cores).map(|(id, cores)| volume((id, *cores, 0, 0, 0, 0))).collect();
    let decisions =
        triples(Dispatcher::moldable(serial).unwrap().schedule(&jobs, &workers).unwrap());
    longest(&jobs, &workers, &decisions, serial)
}

/// Tries every worker and core count for every job.
fn best_longest(params: &[u64], free: &[u32], serial: f64) -> Option<f64> {
    let Some((param, rest)) = params.split_first() else { return Some(0.0) };
    let choices =
        (0..free.len()).flat_map(|worker| (1..=free[worker]).map(move |cores| (worker, cores)));
    let times = choices.filter_map(|(worker, cores)| {
        let mut free = free.to_vec();
        free[worker] -= cores;
        Some(
            best_longest(rest, &free, serial)?
                .max(*param as f64 * (serial + (1.0 - serial) / f64::from(cores))),
        )
    });
    times.min_by(f64::total_cmp)
}

proptest! {
    #[test]
    fn small_molds_are_the_best_possible(params in vec(1..200u64, 1..6), cores in vec(1..7u32, 1..4), serial in 0.0..0.5) {
        let (found, due) = (molded(&params, &cores, serial), best_longest(&params, &cores, serial));
        prop_assert!((found.unwrap_or(-1.0) - due.unwrap_or(-1.0)).abs() < 1e-9, "{found:?} for {due:?}");
    }
}

#[test]
fn molding_hundreds_of_jobs_is_no_search_of_every_assignment() {
    // 200 jobs of 120 s and 200 of 40 s fill 100 workers of 8 cores, at 3 cores and 1.
    assert_eq!(molded(&[[120; 200], [40; 200]].concat(), &[8; 100], 0.0), Some(40.0));
}

#[test]
fn molding_respects_memory() {
    let jobs = [volume((1, 0, 0, 600, 0, 80)), volume((2, 0, 0, 600, 0, 10))];
    let workers = [volume((10, 16, 0, 1000, 0, 0)), volume((20, 1, 0, 1000, 0, 0))];
    let found = Dispatcher::moldable(0.0).unwrap().schedule(&jobs, &workers).unwrap();
    assert_eq!(triples(found), [(1, 10, 16), (2, 20, 1)]);
}

#[test]
fn a_bad_quota_is_refused_and_changes_nothing() {
    let job = |id, hours| {
        let quota = Some(Quotum { project_ratio: 0.0, q: Some(Q::CpuHoursAbs(hours)) });
        ResourceVolume {
            owner: Some(Organization { name: "a".into(), quota }),
            ..volume((id, 1, 0, 0, 3600, 0))
        }
    };
    let (mut dispatcher, workers) = (Dispatcher::quota(), [volume((10, 1, 0, 0, 0, 0))]);
    let error = dispatcher.schedule(&[job(1, 1.0), job(2, f32::NAN)], &workers).unwrap_err();
    assert!(error.message.starts_with("job 2 gives `a`"), "{error}");
    assert_eq!(triples(dispatcher.schedule(&[job(1, 1.0)], &workers).unwrap()), [(1, 10, 1)]);
}

#[test]
fn a_run_exports_each_start_on_each_host() {
    let report = crate::run(
        "policy.queue = 'srtf'
        cluster = { gpus = 2, levels = [{ children = 2 }] }
        jobs = [{ gpus = 1, duration = '1 s', submit = '1 s' }, { gpus = 4, cpus = 6, duration = '9 s' }]",
    );
    let bytes = trainyard::unstable::decisions(&report);
    let mut rest = &bytes[..];
    let found = std::iter::from_fn(|| {
        (!rest.is_empty()).then(|| Decision::decode_length_delimited(&mut rest).unwrap())
    });
    assert_eq!(triples(found.collect()), [(1, 0, 3), (1, 1, 3), (0, 0, 0), (1, 0, 3), (1, 1, 3)]);
}
