//! What the reference simulator lacks or gets wrong, against closed forms.

use trainyard::{DelayCause, Report};

use crate::{assert_near, run_round};

/// Two jobs on separate hosts of one rack.
const SIDE_BY_SIDE: &str = "jobs = [{ model = 'unit', iterations = 1, place = { 0 = 1, 1 = 1 } },
                                    { model = 'unit', iterations = 1, place = { 2 = 1, 3 = 1 } }]";

fn at_both_fidelities(scenario: &str) -> [Report; 2] {
    ["flow", "packet"]
        .map(|fidelity| run_round(&format!("network.fidelity = '{fidelity}'\n{scenario}")))
}

fn finishes_ms(report: &Report) -> Vec<f64> {
    report.jobs.iter().map(|job| (job.finish_s.unwrap() * 1e3).round()).collect()
}

#[test]
fn exclusive_schedulers_give_a_switch_to_one_job_at_a_time() {
    for collective in ["fifo-exclusive", "sincronia-exclusive", "drr-exclusive"] {
        for report in
            at_both_fidelities(&format!("policy.collective = '{collective}'\n{SIDE_BY_SIDE}"))
        {
            assert_eq!(finishes_ms(&report), [136.0, 136.0 + 101.0], "{collective}");
            let delay = &report.jobs[1].delayed_by[0];
            assert_eq!((delay.job, delay.cause), (0, DelayCause::Scheduler));
            assert_near(delay.seconds, 0.101);
        }
    }
}

#[test]
fn the_idle_weighting_favours_the_job_that_has_waited_longest() {
    // Job 0 holds the switch until 131 ms. By then job 1 has waited 91 ms, and job 2, whose
    // tensor is a tenth smaller, has waited 1 ms.
    let order = |weighting| {
        let report = run_round(&format!(
            "policy = {{ collective = 'sincronia-exclusive', weighting = '{weighting}' }}
             models.smaller.layers = [{{ parameters = 9000, forward = '10 ms', backward = '20 ms' }}]
             jobs = [{{ model = 'unit', iterations = 1, place = {{ 0 = 1, 1 = 1 }} }},
                     {{ model = 'unit', iterations = 1, place = {{ 0 = 1, 1 = 1 }}, submit = '10 ms' }},
                     {{ model = 'smaller', iterations = 1, place = {{ 0 = 1, 1 = 1 }}, submit = '100 ms' }}]"
        ));
        finishes_ms(&report)
    };
    assert_eq!(order("idle"), [136.0, 131.0 + 106.0, 131.0 + 101.0 + 91.0]);
    assert_eq!(order("none"), [136.0, 131.0 + 91.0 + 106.0, 131.0 + 91.0]);
}

#[test]
fn a_job_without_slots_waits_for_some() {
    for report in at_both_fidelities(&format!("network.switch_slots = 512\n{SIDE_BY_SIDE}")) {
        assert_eq!(finishes_ms(&report), [136.0, 272.0]);
        let delay = &report.jobs[1].delayed_by[0];
        assert_eq!((delay.job, &*delay.over), (0, "rack 0's slot memory"));
        assert_near(report.jobs[1].time_s.contention, 0.136);
    }
}

#[test]
fn a_job_with_one_slot_sends_a_packet_per_round_trip() {
    let report = run_round(&format!(
        "network.fidelity = 'packet'\nnetwork.switch_slots = 513\n{SIDE_BY_SIDE}"
    ));
    assert_eq!(finishes_ms(&report), [136.0, 35.0 + 100.0 * 2.0]);
    assert_eq!(report.jobs[1].delayed_by[0].cause, DelayCause::Slots);
    assert_near(report.jobs[1].time_s.contention, 0.099);
}

#[test]
fn compression_sends_a_quarter_after_a_delay() {
    // 10,000 elements take 224 ns to compress, and become 25 packets.
    for report in at_both_fidelities(&format!("policy.compression = true\n{SIDE_BY_SIDE}")) {
        assert_near(report.jobs[0].finish_s.unwrap(), 0.035 + 224e-9 + 0.026);
    }
}

#[test]
fn compression_by_probability_draws_for_each_chunk_or_tensor() {
    for collective in ["none", "bytescheduler"] {
        let report = run_round(&format!(
            "policy = {{ collective = '{collective}', compression = true, compression_probability = 0.25 }}
             workload.jitter = 0.2
             jobs = [{{ model = 'unit', gpus = 24, iterations = 2000 }}]"
        ));
        let metrics = report.jobs[0].training.as_ref().unwrap();
        let compressed = metrics.compressed_elements as f64 / 10_000.0;
        // Binomial, with a standard deviation of 19. Every host sends the same packets.
        assert!((compressed - 500.0).abs() < 78.0, "{compressed}");
        assert_eq!(
            metrics.sent_bits,
            3.0 * (25.0 * compressed + 100.0 * (2_000.0 - compressed)) * 8_000.0
        );
    }
}

#[test]
fn sincronia_compresses_only_while_a_job_ranks_below_first() {
    // Job 1 sends compressed chunks beside job 0, and whole ones once job 0 has finished.
    let report = run_round(
        "policy = { collective = 'sincronia', chunk = 2000, compression = true }
         models.large.layers = [{ parameters = 200000, forward = '10 ms', backward = '21 ms' }]
         jobs = [{ model = 'unit', iterations = 1, place = { 0 = 1, 1 = 1 } },
                 { model = 'large', iterations = 1, place = { 2 = 1, 3 = 1 } }]",
    );
    let compressed = |job: usize| report.jobs[job].training.as_ref().unwrap().compressed_elements;
    // Job 0's five chunks take 21 ms each, to 135 ms. From 31 ms, job 1 starts one every 6 ms.
    assert_eq!((compressed(0), compressed(1)), (0, 18 * 2_000));
}

#[test]
fn loss_costs_time_and_packets_and_follows_the_seed() {
    let lossy = |seed| {
        run_round(&format!(
            "seed = {seed}\nnetwork.fidelity = 'packet'\nnetwork.loss = 0.05\nnetwork.timeout = '150 ms'\n{SIDE_BY_SIDE}"
        ))
    };
    let report = lossy(1);
    let resent: u64 =
        report.jobs.iter().map(|job| job.training.as_ref().unwrap().retransmissions).sum();
    assert!(resent > 0 && report.summary.packets_sent == 400 + resent);
    assert!(
        report
            .jobs
            .iter()
            .all(|job| job.time_s.communication > 0.150 && job.time_s.contention == 0.0)
    );
    assert_eq!(report, lossy(1));
    assert_ne!(report.jobs, lossy(2).jobs);
    assert!(run_round("network.loss = 0.05").warnings[0].contains("no effect"));
}
