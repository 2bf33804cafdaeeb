//! `fast` fidelity against `flow`, which is its oracle, and what long runs report.

use trainyard::unstable::look_closer;
use trainyard::{Estimator, Input, JobState, Report, Simulation};

use crate::{ROUND_NUMBERS, assert_near, run, run_round};

const A_DAY_MS: usize = 86_400_000;

pub fn at(fidelity: &str, scenario: &str) -> Report {
    run(&format!("network.fidelity = '{fidelity}'\n{scenario}"))
}

/// The mean and the worst error in the running times of the first `count` jobs.
fn errors(due: &Report, found: &Report, count: usize) -> [f64; 2] {
    let pairs = due.jobs.iter().zip(&found.jobs).take(count);
    let errors: Vec<f64> = pairs
        .map(|(due, found)| (found.time_s.running() / due.time_s.running() - 1.0).abs())
        .collect();
    [errors.iter().sum::<f64>() / count as f64, errors.into_iter().fold(0.0, f64::max)]
}

/// Eight seeded jobs of three models on three GPUs each, at random over four racks.
pub fn mixed(seed: u32, policy: &str, gap_ms: usize) -> String {
    let jobs = (0..8).map(|job| {
        let (model, iterations) = (["a", "b", "c"][job % 3], 150 + 40 * (job * 5 % 7));
        format!(
            "{{ model = '{model}', gpus = 3, iterations = {iterations}, submit = '{} ms' }},",
            A_DAY_MS + gap_ms * job
        )
    });
    let layers = |sizes: &[u32], us| -> String {
        sizes
            .iter()
            .map(|size| {
                format!(
                    "{{ parameters = {size}00000, forward = '{us} us', backward = '{} us' }},",
                    2 * us
                )
            })
            .collect()
    };
    format!(
        "seed = {seed}\ncluster = {{ gpus = 2, levels = [{{ children = 4, bandwidth = '25 Gbps' }}, {{ children = 4, bandwidth = '25 Gbps' }}] }}
        policy = {{ placement = 'random-multi-rack', {policy} }}
        models = {{ a.layers = [{}], b.layers = [{}], c.layers = [{}] }}\njobs = [{}]",
        layers(&[50, 20, 30], 1_700),
        layers(&[10, 70], 6_100),
        layers(&[20, 10, 10, 5], 2_300),
        jobs.collect::<String>()
    )
}

/// `-- --nocapture` prints the table of `docs/validation.md`.
#[test]
fn every_kind_of_synchronisation_and_scheduler_stays_near_flow() {
    let syncs = ["switchml", "ring", "hierarchical", "parameter-server"]
        .map(|name| format!("sync = '{name}'"));
    let collectives = [
        "ready-and-go",
        "fifo-exclusive",
        "bytescheduler",
        "sincronia",
        "sincronia-exclusive",
        "drr",
        "drr-exclusive",
    ];
    for policy in syncs.into_iter().chain(collectives.map(|name| format!("collective = '{name}'")))
    {
        let seeds = [1, 2, 3].map(|seed| {
            let [scenario, nudged] =
                [700, 707].map(|gap| mixed(seed, &format!("chunk = 2000000, {policy}"), gap));
            let due = at("flow", &scenario);
            [at("fast", &late_in_a_long_trace(&scenario)), at("flow", &nudged)]
                .map(|found| errors(&due, &found, 8))
        });
        let [fast, nudged] = [0, 1].map(|run| {
            let errors = seeds.map(|runs| runs[run]);
            [
                errors.iter().map(|[mean, _]| mean / 3.0).sum(),
                errors.iter().map(|[_, worst]| *worst).fold(0.0, f64::max),
            ]
        });
        println!("{policy}: {fast:.3?}, against {nudged:.3?} for flow itself with later arrivals");
        // Regression bounds, a little above what the manual states.
        assert!(fast[0] < 0.05 && fast[1] < 0.25, "{policy}");
    }
}

/// Adds pairs of rivals in the first day, which use up what the run may spend on windows. No
/// estimator takes their kind until it has.
pub fn late_in_a_long_trace(scenario: &str) -> String {
    let earlier = (0..60).map(|job| {
        let minutes = job / 2 * 30;
        format!(
            "{{ model = 'bert', sync = 'parameter-server', place = {{ 0 = 1, 1 = 1 }}, iterations = 190, submit = '{minutes} min' }},"
        )
    });
    format!("{}{}]", scenario.strip_suffix(']').unwrap(), earlier.collect::<String>())
}

/// Whether any job after the first day has skipped by it.
pub fn has_used(report: &Report, estimator: Estimator) -> bool {
    let mut late = report.jobs.iter().filter(|job| 1e3 * job.submit_s >= A_DAY_MS as f64);
    late.any(|job| job.skipped_s.contains_key(&estimator))
}

/// 24 short BERT jobs on five racks each.
pub fn alike(seed: u32, policy: &str, gap_ms: usize) -> String {
    let jobs = (0..24).map(|job| {
        let (iterations, submit) = (30 + job, A_DAY_MS + gap_ms * job);
        format!(
            "{{ model = 'bert', gpus = 5, iterations = {iterations}, submit = '{submit} ms' }},"
        )
    });
    format!(
        "seed = {seed}\ncluster = {{ gpu = 'a100-v100-batch', levels = [{{ children = 15 }}, {{ children = 16 }}] }}
        policy = {{ placement = 'random-multi-rack', {policy} }}\njobs = [{}]",
        jobs.collect::<String>()
    )
}

/// Prints a row of `docs/validation.md`, and holds its mean and worst errors to `bounds`.
pub fn check_estimate(
    policy: &str,
    estimator: Estimator,
    scenarios: &[String],
    count: usize,
    bounds: [f64; 2],
) {
    let (mut mean, mut worst, mut totals, mut covered) = (0.0, 0.0_f64, [0.0; 2], 0);
    for scenario in scenarios {
        let (due, found) = (at("flow", scenario), at("fast", &late_in_a_long_trace(scenario)));
        assert!(has_used(&found, estimator), "{policy}");
        let errors = errors(&due, &found, count);
        (mean, worst) = (mean + errors[0] / scenarios.len() as f64, worst.max(errors[1]));
        for (due, found) in due.jobs.iter().zip(&found.jobs) {
            let times = [due, found].map(|job| job.time_s.running());
            totals = [totals[0] + times[0], totals[1] + times[1]];
            covered += usize::from((times[1] - times[0]).abs() <= 2.0 * found.uncertainty_s);
        }
    }
    let (in_total, jobs) = (totals[1] / totals[0] - 1.0, count * scenarios.len());
    println!(
        "{policy}: {:.3?}, {in_total:+.3} in total, {covered} of {jobs} within twice their uncertainty",
        [mean, worst]
    );
    assert!(mean < bounds[0] && worst < bounds[1], "{policy}");
    let most_in_total = if policy.contains("compression") { 0.08 } else { 0.05 };
    assert!(in_total.abs() < most_in_total && 4 * covered >= 3 * jobs, "{policy}");
}

/// The bounds are regression bounds, set after seeing the errors. The seeds, which move only
/// Sincronia's results, are not those that the estimate was tuned on.
#[test]
fn the_fluid_estimate_stays_near_flow() {
    check_on_mixed_jobs(&[
        ("'fifo-exclusive'", [0.05, 0.09]),
        ("'drr'", [0.04, 0.1]),
        ("'sincronia'", [0.08, 0.7]),
        ("'sincronia', compression = true", [0.08, 0.7]),
        ("'sincronia-exclusive', compression = true", [0.08, 0.7]),
    ]);
}

#[test]
fn parameter_servers_that_no_window_can_be_afforded_for_stay_near_flow() {
    check_on_mixed_jobs(&[("'none', sync = 'parameter-server'", [0.08, 0.3])]);
}

#[test]
#[ignore = "minutes of `flow` fidelity"]
fn the_fluid_estimate_stays_near_flow_under_every_variant() {
    check_on_mixed_jobs(&[
        ("'drr-exclusive'", [0.04, 0.1]),
        ("'sincronia', sync = 'ring'", [0.06, 0.3]),
        ("'sincronia', weighting = 'layer'", [0.08, 0.5]),
        ("'sincronia', weighting = 'idle'", [0.09, 0.5]),
        ("'sincronia', weighting = 'remaining-sizes-more'", [0.08, 0.5]),
        ("'sincronia', weighting = 'remaining-sizes-less'", [0.1, 0.4]),
        ("'sincronia-exclusive'", [0.07, 0.4]),
    ]);
}

fn check_on_mixed_jobs(policies: &[(&str, [f64; 2])]) {
    for &(policy, bounds) in policies {
        let scenarios =
            [10, 11, 12].map(|seed| mixed(seed, &format!("collective = {policy}"), 700));
        let estimator =
            if policy.starts_with("'none'") { Estimator::MeanField } else { Estimator::Fluid };
        check_estimate(policy, estimator, &scenarios, 8, bounds);
    }
}

/// With seeds and bounds as above.
#[test]
#[ignore = "minutes of `flow` fidelity"]
fn the_fluid_estimate_stays_near_flow_among_alike_jobs() {
    for (policy, bounds) in [
        ("'fifo-exclusive'", [0.03, 0.07]),
        ("'drr'", [0.01, 0.03]),
        ("'sincronia'", [0.26, 2.5]),
        ("'sincronia', compression = true", [0.26, 2.5]),
        ("'sincronia-exclusive'", [0.2, 1.0]),
    ] {
        let scenarios = [2, 3].map(|seed| alike(seed, &format!("collective = {policy}"), 130));
        check_estimate(policy, Estimator::Fluid, &scenarios, 24, bounds);
    }
}

#[test]
fn jobs_that_take_turns_at_one_switch_take_the_sum_of_their_times() {
    // They hardly compute and share no cable, so the switch is busy until the last one ends.
    let scenario = |collective: &str, count: usize| {
        let jobs = (0..count).map(|job| {
            let hosts = format!("{} = 1, {} = 1", 2 * job, 2 * job + 1);
            format!(
                "{{ model = 'm', iterations = 100000000, submit = '1 d', place = {{ {hosts} }} }},"
            )
        });
        format!(
            "cluster.levels = [{{ children = 24 }}]\npolicy.collective = '{collective}'
            models.m.layers = [{{ parameters = 60000000, forward = '0 s', backward = '1 ns', update = '0 s' }}]
            jobs = [{}]",
            jobs.collect::<String>()
        )
    };
    for collective in ["fifo-exclusive", "drr", "sincronia-exclusive"] {
        let alone = at("fast", &scenario(collective, 1)).jobs[0].time_s.running();
        let together = at("fast", &late_in_a_long_trace(&scenario(collective, 12)));
        assert!(has_used(&together, Estimator::Fluid));
        let together = together.jobs.iter().map(|job| job.time_s.running()).fold(0.0, f64::max);
        assert!(
            (together / alone / 12.0 - 1.0).abs() < 0.01,
            "{collective}: {together} for {alone}"
        );
    }
}

#[test]
fn the_mean_field_estimate_stays_near_flow() {
    let scenario = alike(1, "collective = 'none'", 130);
    let found = at("fast", &late_in_a_long_trace(&scenario));
    assert!(has_used(&found, Estimator::MeanField));
    let [mean, worst] = errors(&at("flow", &scenario), &found, 24);
    println!("mean field: {:.3?}", [mean, worst]);
    assert!(mean < 0.02 && worst < 0.08);
}

#[test]
fn estimates_use_up_a_slice_so_that_a_run_can_be_stopped() {
    let jobs = alike(1, "collective = 'sincronia'", 130);
    let input = Input::new(format!("network.fidelity = 'fast'\n{jobs}"));
    let mut simulation = Simulation::new(&input).unwrap();
    assert!(simulation.advance());
    assert!(simulation.report().summary.finished < 24);
}

#[test]
fn a_job_alone_takes_exactly_its_time_however_short_or_long() {
    for iterations in [1, 2, 1_000_000_000] {
        let report = at(
            "fast",
            &format!(
                "{ROUND_NUMBERS}\njobs = [{{ model = 'unit', iterations = {iterations}, place = {{ 0 = 1, 1 = 1 }} }}]"
            ),
        );
        let (time, count) = (report.jobs[0].time_s, f64::from(iterations));
        assert_near(time.compute, 0.03 * count);
        assert_near(time.communication, 0.106 * count);
        assert_near(report.links[0].bytes, 100_000.0 * count);
    }
}

#[test]
fn preemption_checkpoints_and_failures_cost_what_they_do_at_flow() {
    let job = "{ model = 'unit', iterations = 1000, place = { 0 = 8, 1 = 8 } }";
    for (settings, other) in [
        (
            "policy = { queue = 'srtf', preemption_cost = '3 s' }",
            "{ place.0 = 1, duration = '2 s', submit = '20.05 s' }",
        ),
        (
            "recovery = { checkpoint_every = '10 s', checkpoint_time = '1 s' }\nfailures = [{ host = 1, at = '25 s', lasts = '5 s' }]",
            "",
        ),
        (
            // The iteration that is lost was done almost wholly at the earlier rate.
            "recovery = { checkpoint_every = '10 s', checkpoint_time = '1 s' }
            failures = [{ kind = 'slow-gpu', host = 0, at = '25 s', lasts = '1 s', speed = 0.001 }, { host = 1, at = '25.001 s', lasts = '5 s' }]",
            "",
        ),
        (
            "failures = [{ kind = 'slow-link', host = 1, at = '25 s', lasts = '50 s' }, { kind = 'slow-gpu', host = 0, at = '60 s' }]",
            "",
        ),
    ] {
        let scenario = format!("{ROUND_NUMBERS}\n{settings}\njobs = [{job}, {other}]");
        let [due, found] = ["flow", "fast"].map(|fidelity| at(fidelity, &scenario).jobs[0].time_s);
        let parts =
            [(due.total(), found.total()), (due.compute, found.compute), (due.lost, found.lost)];
        assert!(
            parts.iter().all(|(due, found)| (due - found).abs() < 0.1),
            "{found:?} for {due:?}"
        );
    }
}

#[test]
fn a_parameter_server_job_pauses_for_a_death_and_keeps_its_clocks() {
    let scenario = "models.m.layers = [{ parameters = 1, forward = '0 s', backward = '1 s' }]
        failures = [{ host = 1, at = '500.5 s' }]
        jobs = [{ model = 'm', gpus = 16, iterations = 1000, sync = 'parameter-server', recovery.restart_time = '30 s' }]";
    let [due, found] = ["flow", "fast"].map(|fidelity| at(fidelity, scenario).summary.makespan_s);
    // The last heartbeat can be up to 2.5 s from its mean time before the death.
    assert!(due > 1_600.0 && (due - found).abs() < 2.5, "{found} for {due}");
}

#[test]
fn auto_takes_flow_until_that_would_be_slow() {
    let fidelity = |gpus, iterations| {
        run(&format!("jobs = [{{ model = 'bert', gpus = {gpus}, iterations = {iterations} }}]"))
            .fidelity
    };
    assert_eq!(
        [fidelity(16, 100), fidelity(16, 10_000_000), fidelity(8, 10_000_000)],
        ["flow", "fast", "flow"]
    );
    for sync in ["ring", "hierarchical", "nccl"] {
        let job = format!("model = 'bert', gpus = 8, iterations = 10000000, sync = '{sync}'");
        assert_eq!(run(&format!("jobs = [{{ {job} }}]")).fidelity, "flow", "{sync}");
    }
}

#[test]
fn the_summary_names_the_link_and_the_neighbours() {
    // In step, each waits 100 ms more in each of its 1,000 iterations, on 2 GPUs and on 6.
    let jobs = "jobs = [{ model = 'unit', iterations = 1000, place = { 0 = 1, 4 = 1 } }, { model = 'unit', iterations = 1000, place = { 1 = 3, 5 = 3 } }]";
    for report in [run_round(jobs), run_round(&format!("network.fidelity = 'fast'\n{jobs}"))] {
        let found: Vec<_> = report
            .contention
            .worst_neighbours
            .iter()
            .map(|worst| (worst.job, (3_600.0 * worst.gpu_hours).round()))
            .collect();
        assert_eq!(found, [(0, 600.0), (1, 200.0)]);
        assert_eq!(report.contention.worst_links[0].name, "rack 0's uplink");
        let uplink = report.links.iter().find(|link| link.name == "rack 0's uplink").unwrap();
        assert_eq!(uplink.by_job.iter().map(|part| part.bytes).collect::<Vec<_>>(), [1e8, 1e8]);
    }
}

#[test]
fn a_mix_gives_models_by_size_and_says_so() {
    let report = run("workload.mix = [{ from_gpus = 16, models.bert = 1 }, { from_gpus = 2, models.vgg16 = 1 }]
        jobs = [{ gpus = 1, duration = '9 s' }, { gpus = 8, duration = '9 s' }, { gpus = 16, duration = '9 s' },
            { gpus = 16, model = 'alexnet', duration = '9 s' }]");
    let models: Vec<_> = report.jobs.iter().map(|job| job.model.as_deref()).collect();
    assert_eq!(models, [None, Some("vgg16"), Some("bert"), Some("alexnet")]);
    assert!(report.warnings[0].starts_with("The models of 2 of the jobs are an assumption"));
}

#[test]
fn a_closer_look_has_the_jobs_and_the_faults_of_its_moment() {
    let scenario = "failures = [{ kind = 'slow-link', switch = 'rack 1', at = '1 h', speed = 0.25 }, { kind = 'slow-gpu', host = 2, at = '9 h' }]
        jobs = [{ name = 'gone', gpus = 8, duration = '1 h' }, { name = 'a \"b\"', model = 'bert', gpus = 32, duration = '9 d' },
            { name = 'ps', model = 'bert', gpus = 9, duration = '9 d', sync = 'parameter-server', staleness = 2, parameter_server.servers = 1 }]";
    let whole = run(scenario);
    let closer = run(&look_closer(scenario, &whole, 7_200.0, "flow").unwrap());
    assert_eq!(
        (&*whole.fidelity, &*closer.fidelity, &*closer.name),
        ("fast", "flow", "Re-simulation of Untitled at 2.00 h")
    );
    for (job, original) in closer.jobs.iter().zip(&whole.jobs[1..]) {
        assert_eq!(
            (job.state, &job.name, &job.hosts),
            (JobState::Finished, &original.name, &original.hosts)
        );
    }
    assert_eq!(closer.jobs[1].parameter_server.as_ref().unwrap().servers.len(), 1);
    assert_eq!(
        closer.failures.iter().map(|failure| (&*failure.name, failure.speed)).collect::<Vec<_>>(),
        [("rack 1's uplink", 0.25)]
    );
    assert!(
        look_closer(scenario, &whole, 1e9, "flow")
            .unwrap_err()
            .message
            .starts_with("no job holds a GPU")
    );
}

#[test]
fn the_slowest_hardware_is_still_measured() {
    let failure = "failures = [{ kind = 'slow-gpu', host = 0, at = '0 s', speed = 0.001 }]";
    let report = at(
        "fast",
        &format!(
            "{ROUND_NUMBERS}\n{failure}\njobs = [{{ model = 'unit', iterations = 1000, place.0 = 1 }}]"
        ),
    );
    // Forward, backward and update take 35 s where they took 35 ms.
    assert_near(report.summary.makespan_s, 35_000.0);
}

#[test]
fn a_job_that_chance_compresses_has_its_mean_pace_and_traffic() {
    let scenario = "
        cluster.levels = [{ children = 2, bandwidth = '10 Gbps', delay = '0 s' }]
        policy = { compression = true, compression_probability = 0.5 }
        models.m.layers = [{ parameters = 20000, forward = '0 s', backward = '5 us' }]
        jobs = [{ model = 'm', place = { 0 = 1, 1 = 1 }, iterations = 1000 }]";
    let [flow, fast] = ["flow", "fast"].map(|fidelity| at(fidelity, scenario));
    // An iteration has 3 or 9 packets, so the mean of 32 has a standard error of 9%.
    assert!((fast.links[0].bytes / flow.links[0].bytes - 1.0).abs() < 0.27);
    assert!((fast.summary.makespan_s / flow.summary.makespan_s - 1.0).abs() < 0.21);
}

#[test]
fn short_jobs_that_chance_compresses_do_not_overfill_their_link() {
    for seed in 0..16 {
        let scenario = format!(
            "seed = {seed}
            cluster.levels = [{{ children = 2, bandwidth = '10 Gbps', delay = '0 s' }}]
            network.fidelity = 'fast'
            policy = {{ compression = true, compression_probability = 0.5 }}
            models.m.layers = [{{ parameters = 20000, forward = '0 s', backward = '5 us' }}]
            jobs = [{0}, {0}]",
            "{ model = 'm', place = { 0 = 1, 1 = 1 }, iterations = 1 }"
        );
        let (.., recording) = crate::properties::watched(&scenario, Default::default());
        assert!(recording.series.cables[0].load.iter().all(|load| *load <= 1.0001), "{seed}");
    }
}
