//! Undo, saved scenarios and drafts.

use fantoccini::key::Key;
use serde_json::json;
use trainyard::unstable::Shared;
use trainyard_browser::{Browser, eventually};

use super::{SETTLED, ask_store, choose, files_stored, in_address, open_page};

const QUEUE: &str = "[id='policy.queue']";

/// The bytes of a saved scenario.
async fn saved(page: &Browser, name: &str) -> serde_json::Value {
    ask_store(page, ["trainyard", "saved"], "get", json!([name])).await
}

#[tokio::test]
async fn edits_are_undone_and_saved_scenarios_outlive_the_page() {
    let (address, page) = open_page().await;
    choose(&page, "policy.queue", "srtf").await;
    page.fill("#name", "<i>mine").await;
    page.drop_file("bad.csv", "gpus,duration\nmany,5").await;
    page.expect("[role=alert]", "bad.csv").await;
    // The refused file is no step, and the typing is one, unless the browser paused in it.
    let mut steps = 0;
    while page.text("h1").await != "Two jobs share a rack uplink" {
        steps += 1;
        assert!(steps <= 3);
        page.press("Undo edit").await;
        assert_eq!(page.text(QUEUE).await, "srtf");
    }
    let keys = page.client.active_element().await.unwrap();
    keys.send_keys(&(Key::Control + "z")).await.unwrap();
    page.expect(QUEUE, "fifo").await;
    for _ in 0..=steps {
        page.press("Redo edit").await;
    }
    page.expect("h1", "<i>mine").await;

    for (button, outcome) in [
        ("Saved", ""),
        ("Save", "Saved"),
        ("Delete <i>mine", "Deleted"),
        ("Restore <i>mine", "Restored"),
    ] {
        page.press(button).await;
        page.expect("dialog", outcome).await;
    }
    let bytes: Vec<u8> = serde_json::from_value(saved(&page, "<i>mine").await).unwrap();
    assert!(Shared::from_bytes(&bytes).unwrap().input.scenario.contains("srtf"));
    // Until the address has a fragment, coming back to it is a reload, which keeps the edits.
    eventually(async || {
        let now = page.client.current_url().await.unwrap();
        now.fragment().map(drop).ok_or("the address is behind".to_owned())
    })
    .await;
    page.client.goto("about:blank").await.unwrap();
    page.client.goto(&address).await.unwrap();
    page.expect(QUEUE, "fifo").await;
    page.press("Saved").await;
    page.press("<i>mine").await;
    page.expect(QUEUE, "srtf").await;
}

#[tokio::test]
async fn a_draft_survives_a_dead_worker_a_reload_and_a_closed_tab() {
    let (address, page) = open_page().await;
    page.drop_file("two.csv", "gpus,duration\n1,5\n1,5").await;
    page.expect(&format!("{SETTLED} .scope"), "2 jobs finished on").await;
    page.expect("h1", "two.csv").await;
    files_stored(&page).await;

    // The address does not wait for an engine that never answers.
    page.script("Worker.prototype.postMessage = () => {}", &[]).await;
    page.fill("#seed", "42").await;
    // The driver reloads what the browser's own process has, which hears of a new address a moment late.
    eventually(async || {
        let scenario = in_address(&page).await?.input.scenario;
        if scenario.contains("seed = 42") { Ok(()) } else { Err(scenario) }
    })
    .await;
    page.client.refresh().await.unwrap();
    page.expect(&format!("{SETTLED} .scope"), "seed 42").await;

    // Another deployment on the origin has a draft of its own.
    page.client.goto(&format!("{address}../other/")).await.unwrap();
    page.expect(&format!("{SETTLED} .finding"), "shares rack 0's uplink").await;
    assert_eq!(page.text(".banner").await, "");
    page.fill("#seed", "7").await;
    page.expect(&format!("{SETTLED} .scope"), "seed 7").await;

    page.client.goto(&address).await.unwrap();
    page.expect(".banner", "has kept the scenario").await;
    page.press("Jobs").await;
    page.client.refresh().await.unwrap();
    page.press("Restore it").await;
    page.expect(&format!("{SETTLED} .scope"), "seed 42").await;
    page.expect("h1", "two.csv").await;
}

#[tokio::test]
async fn the_first_versions_draft_is_still_offered() {
    let (_, page) = open_page().await;
    let draft = ["", "old.csv", "gpus,duration\n1,5", "", ""];
    ask_store(&page, ["trainyard", "draft"], "put", json!([draft, "last"])).await;
    page.client.refresh().await.unwrap();
    page.press("Restore it").await;
    page.expect(&format!("{SETTLED} .scope"), "1 job finished").await;
}

#[tokio::test]
async fn impatience_in_saved_loses_nothing() {
    let (_, page) = open_page().await;
    page.press("Saved").await;
    for name in ["a", "b"] {
        page.fill("#saved-name", &format!("{name}\n")).await;
        page.expect(".outcome", &format!("Saved “{name}”")).await;
    }
    let original = saved(&page, "b").await;
    page.double_click("[aria-label='Delete a']").await;
    page.press("Restore a").await;
    page.expect(".outcome", "Restored “a”").await;
    assert_eq!(page.text(".shelf li:not(.deleted) span").await, "a|b");

    page.press("Close").await;
    choose(&page, "policy.queue", "srtf").await;
    page.press("Saved").await;
    page.fill("#saved-name", "b\n\n").await;
    page.expect(".outcome", "Replaced “b”").await;
    assert_ne!(saved(&page, "b").await, original);
    page.press("Restore b").await;
    page.expect(".outcome", "Restored “b”").await;
    assert_eq!(saved(&page, "b").await, original);
}
