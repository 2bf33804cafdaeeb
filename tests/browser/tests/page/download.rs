//! What the server is asked for, and when.

use std::fs;
use std::time::Duration;

use trainyard_browser::{Browser, dist, eventually, serve_with_log};

use super::{SETTLED, open_page};

const WHOLE_ENGINE: &str = "engine_bg.wasm";

fn gzipped_size(file: &str) -> usize {
    const GZIP_FRAME: usize = 18;
    miniz_oxide::deflate::compress_to_vec(&fs::read(dist().join(file)).unwrap(), 6).len()
        + GZIP_FRAME
}

#[tokio::test]
async fn the_first_view_is_under_a_megabyte_gzipped_and_the_rest_waits_for_a_click() {
    let (address, log) = serve_with_log().await;
    let sent = || log.lock().unwrap().clone();
    let times_sent = || sent().iter().filter(|file| *file == WHOLE_ENGINE).count();
    let page = Browser::open(&address).await;
    page.expect(&format!("{SETTLED} .finding"), "shares rack 0's uplink").await;
    // Long enough for the page's timers, and for its second worker to load.
    tokio::time::sleep(Duration::from_secs(2)).await;
    let bytes: usize = sent().iter().map(|file| gzipped_size(file)).sum();
    println!("The first view is {bytes} bytes gzipped: {:?}", sent());
    assert!((100_000..1_000_000).contains(&bytes));
    assert_eq!(times_sent(), 0);

    page.press("Examples").await;
    eventually(async || (times_sent() > 0).then_some(()).ok_or("no prefetch".to_owned())).await;
    page.press("Packet loss").await;
    page.expect(&format!("{SETTLED} .finding"), "sent again").await;
    assert_eq!(times_sent(), 1);
}

#[tokio::test]
async fn a_whole_engine_that_will_not_load_is_reported_and_the_lean_one_goes_on() {
    let (_, page) = open_page().await;
    let lose_it = "const post = Worker.prototype.postMessage;
        Worker.prototype.postMessage = function (message, buffers) {
            post.call(this, /engine/.test(message[0]) ? ['./missing.js'] : message, buffers);
        };";
    page.script(lose_it, &[]).await;
    page.press("Examples").await;
    page.press("Packet loss").await;
    page.expect(".banner", "The engine could not load").await;
    page.drop_file("one.toml", "jobs = [{ gpus = 1, duration = '1 h' }]").await;
    page.expect(&format!("{SETTLED} .scope"), "1 job finished").await;
}
