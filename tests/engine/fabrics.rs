//! Several cards on each host, parallel uplinks, and routing over them.

use trainyard::Report;
use trainyard::unstable::Draft;

use crate::{assert_near, run};

/// Hosts have two GPUs and two cards, and racks two uplinks. Every link carries 1 GB/s, so a ring of
/// two hosts takes 1 s for these gradients on one link.
fn rings(settings: &str, places: &[&str]) -> Report {
    let job = |place| format!("{{ model = 'm', iterations = 1, place = {place} }}");
    run(&format!(
        "{settings}
        cluster.gpus = 2
        cluster.levels = [
            {{ name = 'rack', children = 2, links = 2, bandwidth = '1 GB/s', delay = '0 s' }},
            {{ name = 'core', children = 2, links = 2, bandwidth = '1 GB/s', delay = '0 s' }},
        ]
        policy.sync = 'hierarchical'
        models.m.layers = [{{ parameters = 250000000, forward = '1 s', backward = '0 s' }}]
        jobs = [{}]",
        places.iter().map(job).collect::<Vec<_>>().join(", ")
    ))
}

fn sending(report: &Report) -> f64 {
    report.summary.makespan_s - 1.0
}

#[test]
fn a_job_has_the_cards_of_its_own_gpus() {
    assert_near(sending(&rings("", &["{ 0 = 2, 1 = 2 }"])), 0.5);
    assert_near(sending(&rings("", &["{ 0 = 1, 1 = 1 }"])), 1.0);
    // So two jobs on the same hosts do not meet.
    assert_eq!(rings("", &["{ 0 = 1, 1 = 1 }"; 2]).jobs[0].time_s.contention, 0.0);
}

#[test]
fn a_slow_cable_slows_each_of_its_lanes() {
    for at in ["0 s", "0.5 s"] {
        let failure = format!("failures = [{{ kind = 'slow-link', host = 0, at = '{at}' }}]");
        assert_near(sending(&rings(&failure, &["{ 0 = 1, 1 = 1 }"])), 2.0);
    }
}

#[test]
fn hashed_connections_collide_as_often_as_chance_gives() {
    let places = ["{ 0 = 1, 2 = 1 }", "{ 1 = 1, 3 = 1 }"];
    assert_near(sending(&rings("", &places)), 1.0);
    // Two connections each way share one of two uplinks with a chance of 1 − ½ × ½.
    let collides = |seed: &u32| {
        let report = rings(&format!("seed = {seed}\nnetwork.routing = 'ecmp'"), &places);
        let delays = &report.jobs[0].delayed_by;
        assert_near(sending(&report), if delays.is_empty() { 1.0 } else { 2.0 });
        assert!(delays.iter().all(|delay| delay.over.ends_with("uplink")));
        !delays.is_empty()
    };
    // The bound is four standard errors.
    assert!((0..400).filter(collides).count().abs_diff(300) < 35);
}

#[test]
fn a_rail_has_only_its_own_uplinks() {
    for seed in 0..10 {
        let settings = format!("seed = {seed}\ncluster.rails = true\nnetwork.routing = 'ecmp'");
        // A job on both rails never collides with itself, and two on rail 0 always do.
        assert_near(sending(&rings(&settings, &["{ 0 = 2, 2 = 2 }"])), 0.5);
        assert_near(sending(&rings(&settings, &["{ 0 = 1, 2 = 1 }", "{ 1 = 1, 3 = 1 }"])), 2.0);
    }
}

#[test]
fn the_rail_preset_has_512_h100s_and_another_preset_takes_its_rails_away() {
    let mut draft =
        Draft::read("jobs = [{ model = 'llama3-70b', gpus = 512, iterations = 1 }]").unwrap();
    draft.use_hardware("h100").unwrap();
    let report = run(&draft.to_string());
    assert_eq!((report.jobs[0].hosts.len(), report.summary.gpu_use), (64, 1.0));
    draft.use_hardware("a100").unwrap();
    assert_eq!(draft.get("cluster.rails"), None);
}
