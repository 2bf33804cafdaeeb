//! Sweeps: their points, their links, and stopping them.

use fantoccini::Locator;
use serde_json::json;
use trainyard::unstable::{Shared, format_seconds, gather, measure, sweep_csv};
use trainyard::{Simulation, simulate};
use trainyard_browser::Browser;

use crate::{SETTLED, enter, open_scenario, saved_by};

const SWEPT: &str = "main[aria-busy=false] .study[aria-busy=false]";
const BUSY: &str = "network.fidelity = 'off'
workload.generate = { jobs = 60, jobs_per_hour = 2000 }";

async fn vary(page: &Browser, order: &str, key: &str, values: &str) {
    let menu = format!("[aria-label='{order} setting']");
    let menu = page.client.wait().for_element(Locator::Css(&menu)).await.unwrap();
    menu.select_by_value(key).await.unwrap();
    enter(page, &format!("{order} values"), values).await;
}

#[tokio::test]
async fn a_sweep_gives_the_native_figures_and_a_click_opens_a_point() {
    let page = open_scenario(BUSY).await;
    page.press("Sweep").await;
    vary(&page, "First", "hosts", "4, 6, 8").await;
    vary(&page, "Second", "policy.queue", "fifo, sjf, fifo").await;
    page.expect("[role=alert]", "fifo is listed twice").await;
    enter(&page, "Second values", "fifo, easy, sjf").await;
    enter(&page, "Warm-up %", "10").await;
    page.expect(&format!("{SWEPT} .notes"), "The first 10.0%").await;
    let table = page.expect(".points tbody", " ± ").await;
    let saved = saved_by(&page, &["Heat map", "Save CSV"]).await;
    page.press("Share").await;
    let link = page.expect("#share-link", "#").await;

    let Shared { input, sweep: Some(sweep), .. } = Shared::from_link(&link).unwrap() else {
        panic!("the link has no sweep")
    };
    let run = |run| {
        let mut simulation = Simulation::new(&sweep.input(&input, run).unwrap()).unwrap();
        while simulation.advance() {}
        let ended = gather(&mut simulation);
        Some(measure(&ended, sweep.trim))
    };
    let native = sweep_csv(&sweep, &(0..45).map(run).collect::<Vec<_>>());
    assert_eq!(saved, json!(["sweep.csv", native]));

    let other = Browser::open(&link).await;
    other.expect(&format!("{SWEPT} .points tbody"), &table).await;
    // The middle of a heat map of three by three is its fifth point.
    other.client.find(Locator::Css(".drawing canvas")).await.unwrap().click().await.unwrap();
    other.expect(".banner", "hosts 6, queue easy").await;
    let opened = simulate(&sweep.input(&input, 4).unwrap()).unwrap();
    other
        .expect(&format!("{SETTLED} .figures dd"), &format_seconds(opened.summary.mean_jct_s))
        .await;
    other.press("Sweep").await;
    other.expect(&format!("{SWEPT} .points tbody"), &table).await;
}

#[tokio::test]
async fn points_arrive_while_others_run_and_a_bad_one_spoils_no_other() {
    let job = "{ model = 'bert', gpus = 12, iterations = 2 }";
    let page = open_scenario(&format!("network.fidelity = 'flow'\njobs = [{job}, {job}]")).await;
    page.press("Sweep").await;
    vary(&page, "First", "jobs.0.iterations", "1, many, 100000000").await;
    page.expect(".refusals", "With iterations many: jobs.0.iterations").await;
    page.expect(".study[aria-busy=true] .finding", "Mean JCT is").await;
    page.press("Stop").await;
    page.expect(&format!("{SWEPT} .progress"), "Stopped at").await;
    // The workers are free again.
    enter(&page, "First values", "1, 2").await;
    page.expect(&format!("{SWEPT} .notes"), "Seeds change nothing").await;
}
