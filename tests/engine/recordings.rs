//! What the page is given to draw, and runs that are watched or stopped part-way.

use trainyard::unstable::{Activity, Watch};
use trainyard::{Input, JobState, Simulation};

use crate::properties::watched;
use crate::{ROUND_NUMBERS, assert_near};

fn on(place: &str, iterations: u64, settings: &str) -> String {
    format!(
        "{ROUND_NUMBERS}\n{settings}\njobs = [{{ model = 'unit', iterations = {iterations}, place = {place} }}]"
    )
}

fn steps_ms(scenario: &str, from_s: f64, until_s: f64) -> Vec<(Activity, u64, f64, f64)> {
    let (.., recording) =
        watched(scenario, Watch { from_s, until_s: Some(until_s), ..Watch::default() });
    let ms = |seconds: f64| (1e3 * seconds).round();
    recording
        .spans
        .iter()
        .map(|span| (span.activity, span.iteration, ms(span.start_s), ms(span.end_s)))
        .collect()
}

#[test]
fn a_window_holds_every_step_that_touches_it() {
    let due = [
        (Activity::Update, 0, 131.0, 136.0),
        (Activity::Forward, 1, 136.0, 146.0),
        (Activity::Backward, 1, 146.0, 166.0),
        (Activity::AGGREGATE, 1, 166.0, 267.0),
    ];
    assert_eq!(
        steps_ms(&on("{ 0 = 1, 1 = 1 }", 1_000_000_000, "network.fidelity = 'flow'"), 0.133, 0.170),
        due
    );
}

#[test]
fn iterations_that_are_skipped_can_still_be_watched() {
    let due = [
        (Activity::Forward, 1_000_000, 35e6, 35e6 + 10.0),
        (Activity::Backward, 1_000_000, 35e6 + 10.0, 35e6 + 30.0),
    ];
    assert_eq!(steps_ms(&on("{ 0 = 1 }", 1_000_000_000, ""), 35_000.001, 35_000.02), due);
}

#[test]
fn detail_is_bounded_and_says_where_it_ends() {
    let (_, _, recording) = watched(&on("{ 0 = 1, 1 = 1 }", 50_000, ""), Watch::default());
    // Four steps an iteration fill the 120,000 places in 30,000 iterations.
    assert!(recording.spans.len() <= 120_004);
    assert!((recording.until_s - 30_000.0 * 0.136).abs() < 0.136);
}

#[test]
fn the_packet_log_and_the_queues_follow_one_aggregation() {
    let scenario = on("{ 0 = 1, 1 = 1 }", 1, "network.fidelity = 'packet'");
    let (.., recording) = watched(
        &scenario,
        Watch { from_s: 0.0, until_s: Some(0.14), packets_of: Some(0), ..Watch::default() },
    );
    assert_eq!(recording.packets.len(), 4 * 100);
    let first: Vec<_> = recording
        .packets
        .iter()
        .filter(|packet| packet.slot == 0)
        .map(|packet| (packet.node, packet.filled))
        .collect();
    assert_eq!(first, [(1, Some(1)), (0, Some(2)), (1, None), (0, None)]);
    // The whole tensor fits the window: one packet leaves at once, and 99 queue.
    assert_eq!(recording.series.cables[0].queue_up.iter().max(), Some(&99));
}

#[test]
fn a_run_can_be_reported_part_way_and_go_on() {
    let scenario = on("{ 0 = 1, 1 = 1 }", 20_000, "");
    let mut simulation = Simulation::new(&Input::new(&scenario)).unwrap();
    assert!(simulation.advance());
    let (job, progress) = (simulation.report().jobs.remove(0), simulation.progress());
    assert_eq!((job.state, job.finish_s), (JobState::Running, None));
    assert!(progress > 0.0 && (job.time_s.total() - progress * 20_000.0 * 0.136).abs() <= 0.136);
    while simulation.advance() {}
    assert_eq!((simulation.report(), simulation.progress()), (crate::run(&scenario), 1.0));
}

#[test]
fn a_flow_run_that_would_take_days_is_known_beforehand() {
    let estimate = |fidelity| {
        let scenario = format!(
            "network.fidelity = '{fidelity}'
            workload.generate = {{ jobs = 9000, gpus = {{ 64 = 1 }}, shortest = '90 d', longest = '90 d' }}"
        );
        trainyard::unstable::forecast(&Simulation::new(&Input::new(scenario)).unwrap()).seconds
    };
    assert!(estimate("flow") > 86_400.0);
    assert!(estimate("auto") < 60.0);
}

#[test]
fn the_estimate_of_a_packet_run_grows_with_its_hops() {
    let estimate = |place, iterations, fidelity| {
        let scenario = on(place, iterations, &format!("network.fidelity = '{fidelity}'"));
        Simulation::new(&Input::new(scenario)).unwrap().estimated_seconds()
    };
    // Two racks have twice the links of one.
    assert_near(
        estimate("{ 0 = 1, 4 = 1 }", 30, "packet").unwrap()
            / estimate("{ 0 = 1, 1 = 1 }", 10, "packet").unwrap(),
        6.0,
    );
    assert_eq!(
        (estimate("{ 0 = 2 }", 10, "packet"), estimate("{ 0 = 1, 1 = 1 }", 10, "flow")),
        (Some(0.0), None)
    );
}

#[test]
fn a_collision_shows_on_one_link_of_a_cable_that_is_far_from_full() {
    let (_, _, recording) = watched(include_str!("../../examples/two-llms.toml"), Watch::default());
    let bins = recording.series.cables.iter().flat_map(|it| it.load.iter().zip(&it.busiest_link));
    assert!(bins.clone().all(|(load, busiest)| load <= busiest && *busiest < 1.001));
    assert!(bins.clone().any(|(load, busiest)| *load < 0.5 && *busiest > 0.95));
}

#[test]
fn a_log_can_hold_only_losses_and_copies() {
    let scenario = include_str!("../../examples/packet-loss.toml");
    let log = |skips_sound_packets| {
        let watch = Watch { packets_of: Some(0), skips_sound_packets, ..Watch::default() };
        watched(scenario, watch).2.packets
    };
    let mut all = log(false);
    all.retain(|packet| packet.is_lost || packet.is_copy);
    assert!(!all.is_empty() && all == log(true));
}
