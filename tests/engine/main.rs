//! The engine and the command line, from outside.

mod accounts;
mod advice;
mod calibration;
mod cli;
mod closer;
mod collectives;
mod compare;
mod digests;
mod dispatch;
mod docs;
mod examples;
mod experts;
mod exports;
mod fabrics;
mod failures;
mod fast;
mod fast_traffic;
mod federated;
mod findings;
mod gpus;
mod hosts;
mod large_runs;
mod layers;
mod links;
mod lone_collectives;
mod meetings;
mod megatron;
mod migration;
mod mixes;
mod model_configs;
mod nccl;
mod organisations;
mod placement;
mod policies;
mod properties;
mod queues;
mod random;
mod recordings;
mod reference;
mod rings;
mod scenarios;
mod servers;
mod slurm;
mod snapshot;
mod sweep;
mod traces;
mod transformers;
mod wire;
mod withdrawals;

use trainyard::{Input, Report, simulate};

/// A scenario that states no version gets the first one's defaults, which keep closed forms short: one
/// 100 Gbps card in each host, links that carry their whole rate at once, and free reductions in a host.
fn run(scenario: &str) -> Report {
    match scenario.lines().any(|line| line.starts_with("version")) {
        true => run_as_written(scenario),
        false => run_as_written(&trainyard::unstable::from_version_1(scenario)),
    }
}

fn run_as_written(scenario: &str) -> Report {
    simulate(&Input::new(scenario)).unwrap_or_else(|error| panic!("{error}"))
}

#[track_caller]
fn assert_near(found: f64, due: f64) {
    assert!((found - due).abs() <= 1e-9 * due.abs(), "found {found}, but {due} was due");
}

/// Links that take 1 ms a packet and have no delay, and a model `unit` of one layer: 100 packets,
/// 10 ms forward, 20 ms backward and 5 ms to update. Racks are hosts 0 to 3 and 4 to 7.
///
/// Alone in one rack its aggregation takes 2 hops and 99 more packets, so an iteration is 136 ms.
const ROUND_NUMBERS: &str = "
    cluster.levels = [
        { name = 'rack', children = 4, bandwidth = '8 Mbps', delay = '0 s' },
        { name = 'core', children = 2, bandwidth = '8 Mbps', delay = '0 s' },
    ]
    network.mtu = 1000
    network.elements_per_packet = 100
    models.unit.layers = [{ parameters = 10000, forward = '10 ms', backward = '20 ms', update = '5 ms' }]
";

fn run_round(rest: &str) -> Report {
    run(&format!("{ROUND_NUMBERS}\n{rest}"))
}
