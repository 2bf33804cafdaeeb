//! The scenario that looks closer at one moment of a run.

use proptest::prelude::*;
use trainyard::unstable::{each_stint, look_closer};
use trainyard::{HostShare, Input, JobReport, JobState, Report, simulate};

use crate::random::scenario;
use crate::{assert_near, run};

fn closer(scenario: &str, time_s: f64) -> Report {
    run(&look_closer(scenario, &run(scenario), time_s, "flow").unwrap())
}

fn gpus(hosts: &[HostShare]) -> Vec<(u32, Vec<u32>)> {
    hosts.iter().map(|share| (share.host, share.gpus.clone())).collect()
}

/// The jobs that a closer look at `time_s` must have, each with its hosts then.
fn present(report: &Report, time_s: f64) -> Vec<(&JobReport, &[HostShare])> {
    let jobs = report.jobs.iter().filter(|job| job.gpus > 0 && job.federated.is_none());
    let found = jobs.filter_map(|job| {
        let mut stints = each_stint(job);
        Some((job, stints.find(|it| it.0 <= time_s && it.1.is_none_or(|end| time_s < end))?.2))
    });
    found.collect()
}

proptest! {
    #[test]
    fn a_closer_look_runs_on_the_same_gpus_or_says_why_not(
        scenario in scenario(),
        stint in any::<prop::sample::Index>(),
        fidelity in prop::sample::select(&["flow", "flow", "packet"][..]),
    ) {
        let whole = run(&scenario);
        let starts: Vec<f64> = whole.jobs.iter().flat_map(each_stint).map(|it| it.0).chain([0.0]).collect();
        let time_s = *stint.get(&starts);
        let due = present(&whole, time_s);
        let text = match look_closer(&scenario, &whole, time_s, fidelity) {
            Ok(text) => text,
            Err(error) if due.is_empty() => {
                prop_assert!(error.message.starts_with("no job holds a GPU"), "{error}");
                return Ok(());
            }
            Err(error) => {
                prop_assert!(fidelity == "packet" && error.message.contains("Use `flow`"), "{error}");
                return Ok(());
            }
        };
        let closer = run(&text);
        prop_assert_eq!(closer.jobs.len(), due.len());
        for (job, (original, hosts)) in closer.jobs.iter().zip(due) {
            prop_assert_eq!((job.state, job.start_s), (JobState::Finished, Some(0.0)), "{}", text);
            prop_assert_eq!((&job.name, &job.model), (&original.name, &original.model));
            prop_assert_eq!(gpus(&job.hosts), gpus(hosts));
        }
    }
}

#[test]
fn a_job_keeps_its_slow_gpu() {
    let report = closer(
        "cluster.levels = [{ children = 1 }]
        failures = [{ kind = 'slow-gpu', host = 0, gpu = 5, speed = 0.25, at = '0 s' }]
        models.m.layers = [{ parameters = 1, forward = '1 s', backward = '0 s' }]
        jobs = [{ gpus = 5, duration = '10 s' }, { model = 'm', gpus = 1, iterations = 100 }]",
        20.0,
    );
    assert_eq!(gpus(&report.jobs[0].hosts), [(0, vec![5])]);
    // Eight iterations of 1 s at a quarter of the speed.
    assert_near(report.jobs[0].time_s.compute, 32.0);
}

#[test]
fn a_tensor_group_that_spanned_small_hosts_spans_them_again() {
    let report = closer(
        "cluster = { gpus = 1, hosts = [{ first = 0, gpus = 2 }], levels = [{ children = 3 }] }
        policy.placement = 'pack'
        transformers.t = { layers = 2, hidden = 256, sequence = 64, vocabulary = 8 }
        jobs = [{ gpus = 2, duration = '1 h' }, { model = 't', gpus = 2, iterations = 3, transformer.tensor = 2 }]",
        0.0,
    );
    assert_eq!(gpus(&report.jobs[1].hosts), [(1, vec![0]), (2, vec![0])]);
    assert_eq!(report.jobs[1].transformer.as_ref().unwrap().tensor, 2);
}

#[test]
fn dedicated_servers_keep_off_a_host_that_was_dead() {
    for fidelity in ["flow", "fast"] {
        let scenario = format!(
            "network.fidelity = '{fidelity}'
            cluster.levels = [{{ children = 3 }}]
            failures = [{{ host = 1, at = '0 s' }}]
            [[jobs]]
            model = 'resnet50'
            place = {{ 0 = 1 }}
            iterations = 5
            sync = 'parameter-server'
            parameter_server.dedicated = true"
        );
        let report = closer(&scenario, 0.0);
        assert_eq!(report.jobs[0].parameter_server.as_ref().unwrap().servers, [2], "{fidelity}");
    }
}

#[test]
fn a_json_scenario_with_a_trace_needs_no_trace_afterwards() {
    let scenario = r#"{"workload": {"trace": "t.csv"}, "policy": {"sync": "parameter-server"},
        "jobs": [{"gpus": 3, "duration": "1 h", "staleness": 2}]}"#;
    let input = Input::new(scenario)
        .with_trace("t.csv", "name,submit,gpus,model,iterations\ntraced,0,2,resnet50,5\n");
    let whole = simulate(&input).unwrap();
    let report = run(&look_closer(scenario, &whole, 0.0, "flow").unwrap());
    assert_eq!((&*report.jobs[1].name, report.jobs[1].state), ("traced", JobState::Finished));
    assert_eq!(report.jobs[1].hosts, whole.jobs[1].hosts);
}

#[test]
fn packets_are_refused_for_a_ring() {
    let scenario = "jobs = [{ model = 'resnet50', gpus = 16, iterations = 1, sync = 'ring' }]";
    let error = look_closer(scenario, &run(scenario), 0.0, "packet").unwrap_err();
    assert!(error.message.contains("ring jobs") && error.message.contains("Use `flow`"), "{error}");
    assert_eq!((error.key, error.line), (None, None));
}

#[test]
fn a_job_keeps_the_priority_of_its_traffic() {
    let job = "model = 'vgg16', iterations = 50, sync = 'ring', place = { 0 = 1, 1 = 1 }";
    let cluster = "cluster.levels = [{ children = 2, bandwidth = '10 Gbps' }]";
    let near =
        closer(&format!("{cluster}\njobs = [{{ {job}, traffic.priority = 2 }}, {{ {job} }}]"), 1.0);
    assert_near(near.jobs[0].time_s.contention, 0.0);
    assert!(near.jobs[1].time_s.contention > 0.0);
}
