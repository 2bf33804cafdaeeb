//! Runs at `fast` fidelity, and looking closer at them.

use trainyard::unstable::Shared;
use trainyard_browser::eventually;

use crate::{SETTLED, open_scenario, seek};

/// Both jobs cross the same two uplinks for days.
const NEIGHBOURS: &str = "
    name = 'Days'
    cluster.levels = [{ name = 'rack', children = 2 }, { name = 'core', children = 2, bandwidth = '25 Gbps' }]
    policy.sync = 'hierarchical'
    jobs = [
      { name = 'a', model = 'bert', duration = '2 d', place = { 0 = 8, 2 = 8 } },
      { name = 'b', model = 'vgg16', duration = '2 d', place = { 1 = 8, 3 = 8 } },
    ]";

#[tokio::test]
async fn the_worst_link_names_its_traffic() {
    let page = open_scenario(NEIGHBOURS).await;
    page.expect(&format!("{SETTLED} .scope"), "fast fidelity").await;
    page.expect(".details h3", "GPU-hours, most at|Worst neighbours").await;
    page.script("document.querySelector('.details .place button').click()", &[]).await;
    page.expect(".details h2", "'s uplink").await;
    page.expect(".details h3", "Its traffic, by job").await;
}

#[tokio::test]
async fn back_from_a_closer_look_runs_nothing_again() {
    let page = open_scenario(NEIGHBOURS).await;
    let figures = page.expect(&format!("{SETTLED} .figures"), "fast fidelity").await;
    seek(&page, 0.25).await;
    let clock = page.text(".clock").await;
    page.press("at flows").await;
    page.expect("h1", "Re-simulation of Days").await;
    page.expect(&format!("{SETTLED} .scope"), "flow fidelity").await;
    eventually(async || {
        let shared = Shared::from_link(page.client.current_url().await.unwrap().as_str()).unwrap();
        shared
            .input
            .scenario
            .contains("Re-simulation")
            .then_some(())
            .ok_or("the old address".to_owned())
    })
    .await;

    page.script("Worker.prototype.postMessage = () => {}", &[]).await;
    page.client.back().await.unwrap();
    page.expect(&format!("{SETTLED} .figures"), &figures).await;
    assert_eq!(page.text(".clock").await, clock);
}

#[tokio::test]
async fn a_year_shows_results_while_it_runs() {
    let month = include_str!("../../../../examples/month.toml");
    let page = open_scenario(&month.replace("jobs = 1440", "jobs = 17520")).await;
    page.expect("main[aria-busy=true] .scope", "fast fidelity").await;
    page.press("Cancel").await;
    page.expect(".banner", "Cancelled").await;
    page.press("Network").await;
    page.expect(".legend", "idle to full").await;
}

#[tokio::test]
async fn results_too_large_for_one_message_arrive_whole() {
    let page = open_scenario("network.fidelity = 'off'\nworkload.generate.jobs = 9_001").await;
    page.expect(&format!("{SETTLED} .details p"), "summed over 9,001 jobs").await;
}

#[tokio::test]
async fn a_run_that_would_not_fit_in_memory_is_refused() {
    let page = open_scenario(
        "workload.generate = { jobs = 20_000, gpus = { 80000 = 1 }, models = {} }
        cluster.levels = [{ children = 100 }, { children = 100 }]
        policy.placement = 'pack'",
    )
    .await;
    page.expect(".banner.error", "Use fewer or smaller jobs").await;
}

#[tokio::test]
async fn a_long_run_gives_its_time_left_and_stops_even_if_its_worker_does_not_listen() {
    let page = open_scenario(
        "jobs = [{ sync = 'federated', gpus = 1, model = 'bert', iterations = 1_000_000, \
        federated = { clients = 1_000, per_round = 100 } }]",
    )
    .await;
    page.expect(".banner", "Simulating every client of every round will take about").await;
    page.press("Run anyway").await;
    page.expect(".banner.running", " left").await;
    page.script("Worker.prototype.postMessage = () => {}", &[]).await;
    page.press("Cancel").await;
    page.expect(".banner", "Cancelled").await;
}
