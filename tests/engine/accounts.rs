//! Where time goes, against closed forms. [`crate::ROUND_NUMBERS`] gives the figures.

use trainyard::{DelayCause, JobReport, JobState, WaitReason};

use crate::{assert_near, run, run_round};

#[track_caller]
fn assert_split_ms(job: &JobReport, due: [f64; 4]) {
    let time = job.time_s;
    for (found, due) in
        [time.waiting, time.compute, time.communication, time.contention].into_iter().zip(due)
    {
        assert_near(1e3 * found, due);
    }
}

#[test]
fn a_job_alone_has_no_contention() {
    for fidelity in ["flow", "packet"] {
        let jobs = "jobs = [{ model = 'unit', iterations = 3, place = { 0 = 1, 1 = 1 } }]";
        let report = run_round(&format!("network.fidelity = '{fidelity}'\n{jobs}"));
        assert_split_ms(&report.jobs[0], [0.0, 90.0, 3.0 * 106.0, 0.0]);
        assert_eq!(report.jobs[0].slowdown, Some(1.0));
    }
}

#[test]
fn two_jobs_halve_a_shared_uplink() {
    // Alone, 100 packets and 3 more hops take 103 ms. Together the 100 ms of draining doubles.
    let report = run_round(
        "jobs = [{ name = 'a', model = 'unit', iterations = 4, place = { 0 = 1, 4 = 1 } },
                 { name = 'b', model = 'unit', iterations = 4, place = { 1 = 1, 5 = 1 } }]",
    );
    assert_split_ms(&report.jobs[0], [0.0, 120.0, 4.0 * 108.0, 400.0]);
    let [delay] = &report.jobs[0].delayed_by[..] else { panic!("one neighbour delays it") };
    assert_eq!((delay.job, delay.cause, &*delay.over), (1, DelayCause::Link, "rack 0's uplink"));
    assert_near(delay.seconds, 0.4);
    // 400 ms on top of 552.
    assert_eq!(
        report.finding,
        "a runs 72% longer than it would alone: it shares rack 0's uplink with b."
    );
    let uplink = report.links.iter().find(|link| link.name == "rack 0's uplink").unwrap();
    assert_eq!(uplink.bytes, 2.0 * 4.0 * 100.0 * 1000.0);
    assert_near(uplink.utilisation, 800.0 / 952.0);
}

#[test]
fn a_great_stretch_is_told_as_a_factor() {
    // Thirteen neighbours add 1,300 ms to an iteration of 138.
    let job =
        |host| format!("{{ model = 'unit', iterations = 1, place = {{ {host} = 1, 4 = 1 }} }},");
    let jobs: String = (0..14).map(|number| job(number % 4)).collect();
    let report = run_round(&format!("cluster.gpus = 16\njobs = [{jobs}]"));
    assert!(
        report.finding.contains(" runs 10 times as long as it would alone"),
        "{}",
        report.finding
    );
}

#[test]
fn the_slowest_level_sets_the_rate() {
    // 2 ms a packet on the uplinks: a round trip of 6 ms, and 99 more packets.
    let scenario =
        crate::ROUND_NUMBERS.replace("2, bandwidth = '8 Mbps'", "2, bandwidth = '4 Mbps'");
    for fidelity in ["flow", "packet"] {
        let jobs = "jobs = [{ model = 'unit', iterations = 1, place = { 0 = 1, 4 = 1 } }]";
        let report = run(&format!("{scenario}\nnetwork.fidelity = '{fidelity}'\n{jobs}"));
        assert_split_ms(&report.jobs[0], [0.0, 30.0, 6.0 + 198.0 + 5.0, 0.0]);
    }
}

#[test]
fn a_billion_iterations_on_one_host_are_exact() {
    let report = run_round("jobs = [{ model = 'unit', gpus = 8, iterations = 1_000_000_000 }]");
    assert_eq!((report.jobs[0].finish_s, report.jobs[0].time_s.compute), (Some(35e6), 30e6));
    assert_eq!(report.jobs[0].training.as_ref().unwrap().exchange_s, 0.0);
}

#[test]
fn a_duration_is_filled_when_packed_and_stretched_when_spread() {
    // On one host an iteration is 35 ms, so 3.5 s holds 100. Over two hosts each takes 136 ms.
    let finish = |place| {
        run_round(&format!("jobs = [{{ model = 'unit', duration = '3.5 s', place = {place} }}]"))
            .jobs[0]
            .finish_s
    };
    assert_eq!((finish("{ 0 = 2 }"), finish("{ 0 = 1, 1 = 1 }")), (Some(3.5), Some(13.6)));
}

#[test]
fn without_a_network_jobs_take_their_recorded_or_compute_time() {
    let report = run_round(
        "network.fidelity = 'off'
         jobs = [{ model = 'unit', gpus = 16, iterations = 10, duration = '7 s' },
                 { model = 'unit', gpus = 16, iterations = 10 }]",
    );
    assert_split_ms(&report.jobs[0], [0.0, 7_000.0, 0.0, 0.0]);
    assert_split_ms(&report.jobs[1], [0.0, 300.0, 0.0, 0.0]);
}

#[test]
fn every_wait_has_its_reason() {
    // Two hosts of 2. Job 3 first finds 1 GPU free, then 2 on different hosts, and starts at 30 s.
    let report = run("cluster = { gpus = 2, levels = [{ children = 2 }] }
         jobs = [{ place = { 0 = 1 }, duration = '30 s' }, { place = { 1 = 1 }, duration = '50 s' },
                 { place = { 1 = 1 }, duration = '10 s' }, { gpus = 2, duration = '1 s' },
                 { gpus = 1, duration = '1 s', submit = '4 s' }]");
    assert_eq!(
        report.jobs[3].waiting_s,
        [(WaitReason::NoCapacity, 10.0), (WaitReason::Fragmented, 20.0)].into()
    );
    assert_eq!(report.jobs[4].waiting_s, [(WaitReason::BehindAnotherJob, 26.0)].into());
    assert_near(report.summary.gpu_use, (30.0 + 50.0 + 10.0 + 2.0 + 1.0) / (4.0 * 50.0));
}

#[test]
fn completions_come_before_arrivals_and_rows_keep_their_order() {
    let report = run(
        "jobs = [{ gpus = 64, duration = '1 s', submit = '3000 d' }, { gpus = 64, duration = '1 s', submit = '3000 d' },
                 { gpus = 64, duration = '3000 d' }]",
    );
    let waits: Vec<f64> = report.jobs.iter().map(|job| job.time_s.waiting).collect();
    assert_eq!(waits, [0.0, 1.0, 0.0]);
}

#[test]
fn a_job_that_can_never_fit_is_rejected_and_blocks_nobody() {
    let report = run(
        "jobs = [{ gpus = 65, duration = '1 s' }, { place = { 0 = 9 }, duration = '1 s' }, { gpus = 64, duration = '1 s' }]",
    );
    let states: Vec<JobState> = report.jobs.iter().map(|job| job.state).collect();
    assert_eq!(states, [JobState::Rejected, JobState::Rejected, JobState::Finished]);
    assert_eq!(
        report.jobs[0].reason.as_deref(),
        Some("it needs 65 GPUs, and the whole cluster has 64")
    );
    assert_eq!(report.jobs[1].reason.as_deref(), Some("it asks for 9 GPUs on host 0, which has 8"));
    assert_eq!((report.jobs[2].start_s, report.summary.makespan_s), (Some(0.0), 1.0));
}

#[test]
fn empty_and_wholly_rejected_workloads_end() {
    assert!(run("").finding.starts_with("There are no jobs"));
    assert!(run("jobs = [{ gpus = 99, duration = '1 s' }]").finding.contains("job-1 is rejected"));
}

#[test]
fn a_job_on_two_kinds_of_gpu_keeps_the_pace_of_the_slower() {
    let finish = |hosts| {
        let jobs = "jobs = [{ model = 'resnet50', iterations = 5, place = { 0 = 1, 1 = 1 } }]";
        run(&format!("cluster = {{ gpu = 'a100-v100-batch', hosts = {hosts} }}\n{jobs}")).jobs[0]
            .finish_s
            .unwrap()
    };
    let all_slow = finish("[{ first = 0, last = 1, gpu = 'v100' }]");
    assert!((finish("[{ first = 1, gpu = 'v100' }]") / all_slow - 1.0).abs() < 1e-3);
    assert!(finish("[]") < all_slow / 2.0);
}

#[test]
fn jitter_has_the_stated_spread() {
    // One iteration's compute is N(10, 1) + N(20, 2) ms, whose variance is 5.
    let job = "{ model = 'unit', gpus = 1, iterations = 1 },";
    let report = run_round(&format!("workload.jitter = 0.1\njobs = [{}]", job.repeat(2_000)));
    let mean = |of: &dyn Fn(f64) -> f64| {
        report.jobs.iter().map(|job| of(1e3 * job.time_s.compute)).sum::<f64>() / 2e3
    };
    assert!((mean(&|ms| ms) - 30.0).abs() < 0.2);
    assert!((mean(&|ms| (ms - 30.0).powi(2)) - 5.0).abs() < 0.65);
}

#[test]
fn a_jobs_draws_follow_the_seed_and_nothing_else() {
    let compute = |settings: &str, others: &str| {
        let jobs = format!(
            "jobs = [{others} {{ name = 'mine', model = 'unit', gpus = 16, iterations = 5 }}]"
        );
        run_round(&format!("workload.jitter = 0.1\n{settings}\n{jobs}"))
            .jobs
            .last()
            .unwrap()
            .time_s
            .compute
    };
    let neighbour = "{ model = 'unit', gpus = 24, iterations = 9 },";
    assert_eq!(
        compute("", ""),
        compute("policy = { placement = 'random', collective = 'drr' }", neighbour)
    );
    assert_ne!(compute("", ""), compute("seed = 2", ""));
}

#[test]
fn training_metrics_of_a_job_alone() {
    let report = run_round("jobs = [{ model = 'unit', iterations = 2, place = { 0 = 1, 1 = 1 } }]");
    let metrics = report.jobs[0].training.as_ref().unwrap();
    for (found, due) in [
        (metrics.host_completion_s, 0.272),
        (metrics.full_iteration_s, 0.136),
        (metrics.contiguous_iteration_s, 0.136),
        (metrics.idle_s, 0.212),
        (metrics.idle_without_updates_s, 0.202),
        (metrics.gpu_utilisation, 30.0 / 136.0),
        (metrics.gpu_utilisation_with_updates, 35.0 / 136.0),
        (metrics.exchange_s, 0.202),
        (metrics.sending_s, 0.202),
        (metrics.exchange_delay_s, 0.0),
        (metrics.sent_bits, 2.0 * 2.0 * 100.0 * 8_000.0),
        (metrics.mean_bandwidth_bps, 8e6 * 100.0 / 101.0),
    ] {
        assert_near(found, due);
    }
    assert_eq!((metrics.racks, metrics.uncompressed_elements), (1, 20_000));
}
