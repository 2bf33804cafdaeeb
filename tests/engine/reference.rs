//! Agreement with the SwitchML simulator (github.com/ChenYuHo/SwitchML-omnetpp, 65440a9).
//!
//! Each line of the data file is a scenario, and what that simulator gave for it without jitter.

use serde::Deserialize;
use serde_json::Value;
use trainyard::Report;

#[derive(Deserialize)]
struct Case {
    id: String,
    finish_ps: Vec<f64>,
    packets: u64,
    /// At a host, at a switch port, and in a whole switch.
    peak_queue: [u32; 3],
    scenario: Value,
}

fn cases() -> impl Iterator<Item = Case> {
    include_str!("../data/switchml-reference.jsonl")
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
}

impl Case {
    fn run(&mut self, fidelity: &str) -> Report {
        self.scenario["network"]["fidelity"] = fidelity.into();
        crate::run(&self.scenario.to_string())
    }
}

#[test]
fn packets_agree_to_the_picosecond() {
    for mut case in cases() {
        let report = case.run("packet");
        let finishes: Vec<f64> =
            report.jobs.iter().map(|job| (job.finish_s.unwrap() * 1e12).round()).collect();
        assert_eq!(
            (finishes, report.summary.packets_sent),
            (case.finish_ps, case.packets),
            "{}",
            case.id
        );
        // A packet that arrives just as its port comes free may or may not count as waiting.
        let peaks = report.summary.peak_queue.unwrap();
        for (found, due) in
            [peaks.host, peaks.switch_port, peaks.switch].into_iter().zip(case.peak_queue)
        {
            assert!(found.abs_diff(due) <= 2, "{}: a queue of {found} for {due}", case.id);
        }
    }
}

/// Flows assume tensors much larger than the slot window, which the catalogue's are.
#[test]
fn flows_agree_within_two_percent_on_catalogue_models() {
    let catalogue_cases: Vec<Case> =
        cases().filter(|case| case.scenario["models"].is_null()).collect();
    assert_eq!(catalogue_cases.len(), 9);
    for mut case in catalogue_cases {
        let allowed = if case.finish_ps.len() == 1 { 0.001 } else { 0.02 };
        for (job, finish_ps) in case.run("flow").jobs.iter().zip(&case.finish_ps) {
            let error = job.time_s.total() / (finish_ps / 1e12 - job.submit_s) - 1.0;
            assert!(error.abs() <= allowed, "{}: off by {error}", case.id);
        }
    }
}
