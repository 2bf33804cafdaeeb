//! Priorities, weights and paths in the estimators of `fast` fidelity.

use trainyard::{Estimator, Report};

use crate::fast::{alike, at, check_estimate, has_used, late_in_a_long_trace, mixed};

/// Jobs that hardly compute, all on one pair of cables, each with its `traffic`.
fn senders(traffic: impl Iterator<Item = String>) -> String {
    let jobs = traffic.map(|traffic| {
        format!(
            "{{ model = 'm', iterations = 1000000, submit = '1 d', place = {{ 0 = 1, 1 = 1 }}, traffic = {{ {traffic} }} }},"
        )
    });
    format!(
        "models.m.layers = [{{ parameters = 60000000, forward = '0 s', backward = '1 ns', update = '0 s' }}]
        jobs = [{}]",
        jobs.collect::<String>()
    )
}

/// Holds each job's running time to its multiple of the time alone, within 1%.
fn assert_multiples(report: &Report, multiples: [f64; 8]) {
    let alone = at("fast", &senders([String::new()].into_iter())).jobs[0].time_s.running();
    for (job, due) in report.jobs.iter().zip(multiples) {
        let found = job.time_s.running() / alone;
        assert!((found / due - 1.0).abs() < 0.01, "{}: {found} for {due}", job.name);
    }
}

/// Each class has the cables to itself in turn. The second has two jobs, and the last has four.
#[test]
fn classes_of_priority_finish_one_after_another() {
    let traffic = [9, 5, 5, 2, 0, 0, 0, 0].map(|priority| format!("priority = {priority}"));
    let report = at("fast", &late_in_a_long_trace(&senders(traffic.into_iter())));
    assert!(has_used(&report, Estimator::Fluid));
    assert_multiples(&report, [1.0, 3.0, 3.0, 4.0, 8.0, 8.0, 8.0, 8.0]);
}

/// The heavy jobs have 3 parts in 16 each, and the cables stay full until all eight are done.
#[test]
fn weights_divide_the_mean_field() {
    let traffic = [3, 3, 3, 3, 1, 1, 1, 1].map(|weight| format!("weight = {weight}"));
    let report = at("fast", &late_in_a_long_trace(&senders(traffic.into_iter())));
    assert!(has_used(&report, Estimator::MeanField));
    let heavy = 16.0 / 3.0;
    assert_multiples(&report, [heavy, heavy, heavy, heavy, 8.0, 8.0, 8.0, 8.0]);
}

#[test]
fn a_run_that_can_afford_windows_has_no_estimate_of_priorities() {
    let report = at("fast", &senders((0..8).map(|priority| format!("priority = {priority}"))));
    assert!(has_used(&report, Estimator::Window) && !has_used(&report, Estimator::Fluid));
}

/// `-- --nocapture` prints rows of `docs/validation.md`. The bounds are regression bounds, set after
/// seeing the errors. The seeds are not those that the estimates were developed on.
#[test]
fn crux_and_mltcp_stay_near_flow() {
    let with_crux = |policy: &str| {
        [10, 11, 12].map(|seed| mixed(seed, &format!("traffic = 'crux', sync = '{policy}'"), 700))
    };
    check_estimate("crux", Estimator::Fluid, &with_crux("switchml"), 8, [0.05, 0.3]);
    let by_paths = with_crux("ring").map(|scenario| {
        let with_links = scenario.replace("'25 Gbps' }] }", "'12.5 Gbps', links = 4 }] }");
        format!("network.routing = 'ecmp'\n{with_links}")
    });
    check_estimate("crux, with ECMP", Estimator::Fluid, &by_paths, 8, [0.03, 0.2]);
    for (policy, estimator) in [("crux", Estimator::Fluid), ("mltcp", Estimator::MeanField)] {
        let scenario = alike(10, &format!("traffic = '{policy}'"), 130);
        check_estimate(&format!("{policy}, alike"), estimator, &[scenario], 24, [0.06, 0.2]);
    }
}
