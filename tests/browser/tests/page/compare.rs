//! Comparisons: pinning, naming and pricing variants, and comparing every policy.

use serde_json::json;
use trainyard::Simulation;
use trainyard::unstable::{
    Comparison, Shared, Trim, Variant, compare, comparison_csv, gather, job_results, measure,
};
use trainyard_browser::Browser;

use crate::{SETTLED, enter, open_page, open_scenario, saved_by};

const COMPARED: &str = "main[aria-busy=false] .study[aria-busy=false]";

/// On one host, `short` waits 10 h for `long`, so they take 11 h and 10 h.
const QUEUE: &str = "cluster = { gpus = 8, levels = [{ children = 1 }] }
jobs = [{ name = 'long', gpus = 8, duration = '10 h' }, { name = 'short', gpus = 8, duration = '1 h' }]";

fn natively(variants: &[Variant]) -> Comparison {
    let run = |variant: &Variant| {
        let mut simulation = Simulation::new(&variant.input).unwrap();
        while simulation.advance() {}
        let ended = gather(&mut simulation);
        ([measure(&ended, Trim::default())], job_results(&ended))
    };
    let runs: Vec<_> = variants.iter().map(run).collect();
    let runs =
        variants.iter().zip(&runs).map(|(variant, (run, jobs))| (variant, &run[..], &jobs[..]));
    compare(&runs.collect::<Vec<_>>())
}

#[tokio::test]
async fn a_change_is_set_against_the_baseline_and_reaches_another_browser_by_link() {
    let page = open_scenario(QUEUE).await;
    page.press("Compare").await;
    page.expect(&format!("{COMPARED} .finding"), "pinned as the baseline").await;
    page.fill("[id='cluster.levels.0.children']", "2").await;
    // With a host each, they take 10 h and 1 h.
    page.expect(".finding", "48% lower than in “Baseline”: 5.50 h against 10.5 h").await;
    page.expect(".settings tr > *", "cluster.levels.0.children|1|2").await;
    page.expect(".movers", "1 job sooner").await;

    page.press("Pin").await;
    enter(&page, "Name of variant 2", "Baseline").await;
    page.expect("[role=alert]", "a name of its own").await;
    enter(&page, "Name of variant 2", "<b>more</b>").await;
    enter(&page, "Price in Baseline", "2").await;
    // 8 GPUs for 11 h, and 16 for 10 h.
    page.expect(".variants tr > *", "Cost|176.00|320.00+82%, worse").await;
    page.fill("[id='jobs.1.duration']", "3 h").await;
    let cells = format!("{COMPARED} .variants tr > *");
    let table = page.expect(&cells, "jobs.1.duration|1 h|1 h|3 h").await;
    assert!(table.contains("<b>more</b>"), "{table}");

    page.press("Share").await;
    let other = Browser::open(&page.expect("#share-link", "#").await).await;
    other.expect(&cells, &table).await;
    other.press("short").await;
    other.expect(&format!("{SETTLED} .details h2"), "short").await;
    other.client.back().await.unwrap();
    other.expect(&cells, &table).await;
}

#[tokio::test]
async fn one_click_compares_every_queue_policy_as_the_command_line_would() {
    let page = open_scenario(QUEUE).await;
    page.press("Compare").await;
    page.press("Queue policies").await;
    // With `short` first, they take 1 h and 11 h.
    let finding = page.expect(&format!("{COMPARED} .finding"), "6.00 h against 10.5 h").await;
    assert!(finding.contains("beats “sjf” †"), "{finding}");
    page.expect(".variants .note", "knows true durations").await;
    let saved = saved_by(&page, &["Save CSV"]).await;
    page.press("Share").await;
    let variants = Shared::from_link(&page.expect("#share-link", "#").await).unwrap().variants;
    assert_eq!(saved, json!(["comparison.csv", comparison_csv(&natively(&variants))]));
}

#[tokio::test]
async fn a_trace_goes_back_to_every_variant() {
    let page = open_scenario("cluster = { gpus = 8, levels = [{ children = 1 }] }").await;
    let trace = format!("gpus,duration\n8,3600\n8,3600{}", "\n".repeat(1_300_000));
    page.drop_file("long.csv", &trace).await;
    page.press("Keep my cluster").await;
    page.expect(&format!("{SETTLED} .scope"), "2 jobs finished on 8 GPUs").await;
    page.press("Compare").await;
    page.fill("[id='cluster.levels.0.children']", "2").await;
    let finding = page.expect(".finding", "60.0 min against 90.0 min").await;
    page.press("Open Baseline").await;
    page.client.back().await.unwrap();
    page.expect(".finding", &finding).await;

    page.client.refresh().await.unwrap();
    page.expect(".finding", &finding).await;
    page.press("Saved").await;
    page.press("Forget draft and files").await;
    page.expect("dialog", "forgotten").await;
    page.client.refresh().await.unwrap();
    page.expect(".refusals", "“Baseline” cannot run: workload.trace").await;
    page.drop_file("long.csv", &trace).await;
    page.expect(".finding", &finding).await;
}

#[tokio::test]
async fn back_returns_to_the_comparison_when_the_address_catches_up_during_a_click() {
    let (_, page) = open_page().await;
    page.expect(&format!("{SETTLED} .scope"), "finished").await;
    let hold_address = "const later = setTimeout;
        window.setTimeout = (act, ms) => ms == 300 ? void (window.catchUp = act) : later(act, ms);";
    page.script(hold_address, &[]).await;
    page.press("Compare").await;
    let button = "[aria-label='Open Baseline']";
    page.expect(button, "Open").await;
    let click = "return (async () => {
        while (!window.catchUp) await new Promise(requestAnimationFrame);
        document.querySelector(arguments[0]).click();
        catchUp();
    })()";
    page.script(click, &[json!(button)]).await;
    page.expect(".finding", "shares rack 0's uplink").await;
    page.client.back().await.unwrap();
    page.expect(button, "Open").await;
}

#[tokio::test]
async fn a_cancelled_run_can_be_continued_from_the_comparison() {
    let month = include_str!("../../../../examples/month.toml");
    let page = open_scenario(&month.replace("jobs = 1440", "jobs = 17520")).await;
    page.press("Compare").await;
    page.press("Cancel").await;
    page.expect(&format!("{COMPARED} .progress"), "Stopped at 0 of 1 run").await;
    page.press("Continue").await;
    page.expect(".banner.running", "done, at").await;
}
