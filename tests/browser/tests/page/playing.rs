//! Running, cancelling and playing.

use trainyard::Input;
use trainyard::unstable::with_settings;
use trainyard_browser::eventually;

use crate::{SETTLED, open_page, open_scenario, seek};

#[tokio::test]
async fn a_long_packet_run_asks_first_and_any_run_can_be_cancelled() {
    let page = open_scenario(
        "network.fidelity = 'packet'
         jobs = [{ gpus = 1, duration = '1 ms' }, { model = 'bert', gpus = 48, iterations = 100_000_000 }]",
    )
    .await;
    page.expect(".banner", "Simulating every packet will take about").await;
    page.press("Use flow").await;
    page.expect(".banner", "Simulating every transfer will take at least").await;
    page.press("Run every transfer").await;
    page.expect(".banner.running", "done, at").await;
    page.expect(".scope", "1 job finished").await;
    page.press("Cancel").await;
    page.expect(".banner", "Cancelled").await;
    page.press("Jobs").await;
    page.expect("tbody", "running").await;
}

#[tokio::test]
async fn time_plays_and_zooms_down_to_layers() {
    let page =
        open_scenario("jobs = [{ model = 'resnet50', gpus = 16, iterations = 40_000 }]").await;
    page.expect(".legend", "Zoom in").await;
    let before = page.text(".clock").await;
    page.press("Play").await;
    eventually(async || {
        (page.text(".clock").await != before).then_some(()).ok_or("the clock stands".to_owned())
    })
    .await;
    page.press("Pause").await;
    seek(&page, 0.75).await;
    // This is far past what the first run recorded, so the layers come from a second one.
    page.client.active_element().await.unwrap().send_keys(&"w".repeat(24)).await.unwrap();
    page.expect(".legend", "backward").await;
}

#[tokio::test]
async fn a_loss_is_recovered_in_slow_motion() {
    let (_, page) = open_page().await;
    page.press("Examples").await;
    page.press("Packet loss").await;
    page.expect(&format!("{SETTLED} .finding"), "sent again").await;
    page.expect(".story > button:enabled", "Next recovery").await;
    page.press("Next recovery").await;
    page.expect(".story p", "has timed out").await;
}

#[tokio::test]
async fn a_rare_loss_is_found_however_far_ahead_it_is() {
    let lossy = include_str!("../../../../examples/packet-loss.toml");
    let rare = with_settings(&Input::new(lossy), &[("network.loss", "0.001")]).unwrap();
    let page = open_scenario(&rare.scenario).await;
    page.press("Packets").await;
    page.expect(".story > button:enabled", "Next loss|Next recovery").await;
    page.press("Next loss").await;
    page.expect(".story p", "lost").await;
}
