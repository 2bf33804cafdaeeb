//! The page without its server, and when the server gets a new release.

use std::path::{Path, PathBuf};
use std::{env, fs};

use axum::http::header::CACHE_CONTROL;
use axum::middleware::map_response;
use axum::response::Response;
use serde_json::json;
use tokio::sync::oneshot;
use tower_http::services::ServeDir;
use trainyard_browser::{Browser, dist, eventually};

use super::SETTLED;

/// Serves until the sender is dropped, and then closes every connection.
async fn host(folder: PathBuf) -> (String, oneshot::Sender<()>, std::thread::JoinHandle<()>) {
    // The browser's ordinary cache could otherwise stand in for the service worker.
    let uncached = async |mut response: Response| {
        response.headers_mut().insert(CACHE_CONTROL, "no-store".parse().unwrap());
        response
    };
    let site =
        axum::Router::new().fallback_service(ServeDir::new(folder)).layer(map_response(uncached));
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap().into_std().unwrap();
    let address = format!("http://{}/", listener.local_addr().unwrap());
    let (stop, stopped) = oneshot::channel();
    let thread = std::thread::spawn(move || {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        runtime
            .spawn(async { axum::serve(tokio::net::TcpListener::from_std(listener)?, site).await });
        let _ = runtime.block_on(stopped);
    });
    (address, stop, thread)
}

/// A copy of the build with its own stamp, which its engine exports too.
fn release(folder: &Path, stamp: u32) {
    fs::create_dir_all(folder).unwrap();
    for file in fs::read_dir(dist()).unwrap().flatten().filter(|file| file.path().is_file()) {
        fs::copy(file.path(), folder.join(file.file_name())).unwrap();
    }
    let read = |file| fs::read_to_string(folder.join(file)).unwrap();
    let page = read("index.html").replace("start.js?", &format!("start.js?r{stamp}r"));
    fs::write(folder.join("index.html"), page).unwrap();
    fs::write(
        folder.join("engine.js"),
        format!("{}export const stamp = {stamp};", read("engine.js")),
    )
    .unwrap();
}

/// Waits until this release's service worker is in charge, and holds the whole engine.
async fn kept(page: &Browser, stamp: u32) {
    let body = "const worker = navigator.serviceWorker.controller?.scriptURL;
        return worker?.includes(arguments[0]) && caches.match('engine_bg.wasm' + new URL(worker).search).then(Boolean)";
    eventually(async || {
        let is_kept = page.script(body, &[json!(format!("?r{stamp}r"))]).await == true;
        is_kept.then_some(()).ok_or(format!("release {stamp} is not kept"))
    })
    .await;
}

#[tokio::test]
async fn a_reload_takes_a_new_release_which_then_works_offline() {
    let folder = env::temp_dir().join(format!("trainyard-site-{}", std::process::id()));
    release(&folder, 1);
    let (address, stop, server) = host(folder.clone()).await;
    let page = Browser::open(&address).await;
    page.press("Examples").await;
    kept(&page, 1).await;

    release(&folder, 2);
    page.client.refresh().await.unwrap();
    kept(&page, 2).await;
    drop(stop);
    server.join().unwrap();
    fs::remove_dir_all(folder).unwrap();

    page.client.refresh().await.unwrap();
    page.expect(&format!("{SETTLED} .finding"), "shares rack 0's uplink").await;
    page.drop_file("one.csv", "gpus,duration\n1,5").await;
    page.expect(&format!("{SETTLED} .scope"), "1 job finished").await;
    // A tab that is still open on the first release gets that release's engine.
    let stamps = "const now = new URL(document.querySelector('[data-wasm]').src).search;
        return Promise.all([now, now.replace('r2r', 'r1r')].map((query) =>
            import(new URL('engine.js' + query, location)).then((engine) => engine.stamp)))";
    assert_eq!(page.script(stamps, &[]).await, json!([2, 1]));
}
