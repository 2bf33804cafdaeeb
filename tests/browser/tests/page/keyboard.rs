//! What a pointer does on a canvas, by keyboard.

use fantoccini::Locator;
use fantoccini::key::Key;

use super::open_page;

#[tokio::test]
async fn arrows_walk_the_map_from_a_host_to_its_switch() {
    let (_, page) = open_page().await;
    let map = page.client.find(Locator::Css(".map canvas")).await.unwrap();
    for (key, name) in [
        (Key::Right, "host 0"),
        (Key::Right, "host 1"),
        (Key::Up, "host 1's"),
        (Key::Up, "rack 0"),
        (Key::Right, "rack 1"),
    ] {
        map.send_keys(&key.to_string()).await.unwrap();
        page.expect(".details h2", name).await;
    }
}

#[tokio::test]
async fn choosing_a_job_in_the_details_keeps_the_focus_there() {
    let (_, page) = open_page().await;
    let job = page.client.find(Locator::Css(".details .job-link")).await.unwrap();
    job.send_keys(&Key::Enter.to_string()).await.unwrap();
    page.expect(".details:focus-within h2", "bert-").await;
}
