//! Undo, saved scenarios and drafts.

use fantoccini::key::Key;
use serde_json::json;
use trainyard::unstable::Shared;
use trainyard_browser::{Browser, eventually};

use super::{SETTLED, choose, open_page};

const QUEUE: &str = "[id='policy.queue']";

/// What IndexedDB holds, as an array.
async fn stored(page: &Browser, store: &str, key: &str) -> serde_json::Value {
    let body = "return new Promise((resolve) => indexedDB.open('trainyard').onsuccess = ({ target: { result } }) =>
        result.transaction(arguments[0]).objectStore(arguments[0]).get(arguments[1]).onsuccess =
            ({ target }) => resolve([...target.result ?? []]))";
    page.script(body, &[json!(store), json!(key)]).await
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

    for (button, outcome) in
        [("Saved", ""), ("Save", "Saved"), ("Delete <i>mine", "Deleted"), ("Undo", "Restored")]
    {
        page.press(button).await;
        page.expect("dialog", outcome).await;
    }
    let bytes: Vec<u8> = serde_json::from_value(stored(&page, "saved", "<i>mine").await).unwrap();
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
    // Names that will not deflate make it too large for the address.
    let name =
        |job: u128| (1..9).map(move |part| format!("{:x}", (8 * job + part).wrapping_pow(97)));
    let rows = (0..1500).map(|job| format!("j{},1,{job},5\n", name(job).collect::<String>()));
    page.drop_file("big.csv", &format!("name,gpus,submit,duration\n{}", rows.collect::<String>()))
        .await;
    page.expect(&format!("{SETTLED} .scope"), "1,500 jobs finished").await;
    let in_address = eventually(async || {
        let shared = Shared::from_link(page.client.current_url().await.unwrap().as_str());
        let input = shared.ok().map(|it| it.input).filter(|it| it.scenario.contains("big.csv"));
        input.ok_or("the address is behind".to_owned())
    })
    .await;
    assert!(in_address.trace.is_none());
    eventually(async || {
        (stored(&page, "draft", "last").await[1] == "big.csv")
            .then_some(())
            .ok_or("no draft".to_owned())
    })
    .await;

    // An engine that never answers leaves the address as it was.
    page.script("Worker.prototype.postMessage = () => {}", &[]).await;
    page.fill("#seed", "42").await;
    page.client.refresh().await.unwrap();
    let scope = page.expect(&format!("{SETTLED} .scope"), "1,500 jobs finished").await;
    assert!(scope.ends_with("seed 42"), "{scope}");

    page.client.goto("about:blank").await.unwrap();
    page.client.goto(&address).await.unwrap();
    page.press("Restore it").await;
    page.expect(&format!("{SETTLED} .scope"), "1,500 jobs finished").await;
}
