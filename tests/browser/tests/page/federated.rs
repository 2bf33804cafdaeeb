//! Federated jobs: their curves, their clients, and a file of rows to learn from.

use serde_json::json;
use trainyard::unstable::{Shared, parameters};
use trainyard::{Input, simulate};
use trainyard_browser::{Browser, eventually};

use crate::{SETTLED, choose, open_page, open_scenario, saved_by};

const DIGITS: &str = include_str!("../../../../examples/federated-digits.toml");
const LAST_ROUND: &str = ".federated .for-readers tbody tr:last-child > *";

fn accuracy(input: &Input) -> String {
    format!("{:.1}%", 100.0 * simulate(input).unwrap().jobs[0].accuracy.unwrap())
}

#[tokio::test]
async fn the_digits_are_learned_to_the_native_bits_and_the_form_changes_the_rule() {
    let (_, page) = open_page().await;
    page.press("Examples").await;
    page.press("Fifty phones learn to read digits").await;
    let native = Input::new(DIGITS);
    page.expect(&format!("{SETTLED} .figures dd"), &accuracy(&native)).await;
    page.expect(LAST_ROUND, "|10, 0, 0|").await;
    page.expect(".legend", "A lane for each client of digits").await;
    page.expect(".map .key", "aggregator").await;
    let saved = saved_by(&page, &["Export", "Parameters"]).await;
    assert_eq!(saved, json!(["parameters.pb", parameters(&simulate(&native).unwrap())]));

    page.press("Loss").await;
    page.expect(".story p", "Cross-entropy on 360 held-out rows").await;
    // Thirteen are invited, and the last three are too late.
    choose(&page, "jobs.0.federated.rounds", "over-select").await;
    page.expect(LAST_ROUND, "|10, 0, 3|").await;
}

#[tokio::test]
async fn rounds_appear_while_the_run_goes_on() {
    let endless = DIGITS.replace("iterations = 120", "iterations = 100_000") + "hidden = 64";
    let page = open_scenario(&endless).await;
    page.press("Run anyway").await;
    let running = format!("main[aria-busy=true] {LAST_ROUND}");
    let first = page.expect(&running, "%").await;
    eventually(async || {
        let now = page.expect(&running, "%").await;
        (now != first).then_some(()).ok_or(format!("the last round is still {first}"))
    })
    .await;
}

#[tokio::test]
async fn dropped_rows_are_learned_and_reach_another_browser_by_link() {
    let (address, page) = open_page().await;
    page.drop_file("bad.csv", "x,label\n1,a\nmany,b").await;
    page.expect("[role=alert]", "bad.csv, line 3").await;

    // Two kinds that overlap, at four sites.
    let row = |n: usize| format!("{},{},site {}\n", n % 7 + 4 * (n % 2), n % 2, n % 9 % 4);
    let rows = format!("x,label,client\n{}", (0..200).map(row).collect::<String>());
    page.drop_file("sites.csv", &rows).await;
    page.expect(&format!("{SETTLED} .story p"), "40 held-out rows of sites.csv").await;
    page.press("Share").await;
    page.expect("dialog legend", "sites.csv").await;
    page.click(".choices label:nth-of-type(3)").await;
    let link = page.expect("#share-link", &address).await;
    let input = Shared::from_link(&link).unwrap().input;
    assert_eq!(input.data.as_ref().unwrap().text, rows);

    let other = Browser::open(&link).await;
    other.expect(&format!("{SETTLED} .figures dd"), &accuracy(&input)).await;
}
