//! The benchmark cases, and how they are timed.

use std::hint::black_box;
use std::time::{Duration, Instant};

use trainyard::{Input, Simulation};

/// Each with the CPU seconds that the SwitchML simulator took on it, on another machine.
pub const CASES: [(&str, &str, f64); 3] = [
    ("speed-small", include_str!("speed-small.toml"), 0.77),
    ("speed-medium", include_str!("speed-medium.toml"), 10.19),
    ("speed-large", include_str!("speed-large.toml"), 37.05),
];

pub fn input(scenario: &str, fidelity: &str) -> Input {
    Input::new(format!("network.fidelity = '{fidelity}'\n{scenario}"))
}

/// The seconds of the quickest of several runs, from set-up's end to the finished report.
pub fn quickest(input: &Input) -> f64 {
    let (began, mut times) = (Instant::now(), Vec::new());
    while times.len() < 3 || began.elapsed() < Duration::from_secs(2) {
        let mut simulation = Simulation::new(input).expect("the cases are valid");
        let start = Instant::now();
        while simulation.advance() {}
        black_box(simulation.report());
        times.push(start.elapsed().as_secs_f64());
    }
    times.into_iter().fold(f64::MAX, f64::min)
}
