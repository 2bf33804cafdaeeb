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

/// A copy of the build with its own stamp, which its engine has in its name and exports too.
fn release(folder: &Path, stamp: u32) {
    let _ = fs::remove_dir_all(folder);
    fs::create_dir_all(folder).unwrap();
    let renamed = |text: &str| text.replace("engine-", &format!("engine-r{stamp}r"));
    for file in fs::read_dir(dist()).unwrap().flatten().filter(|file| file.path().is_file()) {
        let (name, mut bytes) =
            (file.file_name().into_string().unwrap(), fs::read(file.path()).unwrap());
        if name.starts_with("engine-") && name.ends_with(".js") {
            bytes.extend(format!("export const stamp = {stamp};").bytes());
        }
        fs::write(folder.join(renamed(&name)), bytes).unwrap();
    }
    let page = fs::read_to_string(folder.join("index.html")).unwrap();
    let page = page.replace("start.js?", &format!("start.js?r{stamp}r"));
    fs::write(folder.join("index.html"), page.replace("./engine-", &renamed("./engine-"))).unwrap();
}

/// Waits until this release's service worker is in charge.
async fn kept(page: &Browser, stamp: u32) {
    let body = "return navigator.serviceWorker.controller?.scriptURL.includes(arguments[0])";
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
    kept(&page, 1).await;

    release(&folder, 2);
    page.client.refresh().await.unwrap();
    kept(&page, 2).await;
    drop(stop);
    server.join().unwrap();
    fs::remove_dir_all(folder).unwrap();

    // The refresh of Firefox's driver is a forced one, which passes the service worker by.
    page.client.goto("about:blank").await.unwrap();
    page.client.goto(&address).await.unwrap();
    page.expect(&format!("{SETTLED} .finding"), "shares rack 0's uplink").await;
    page.drop_file("one.csv", "gpus,duration\n1,5").await;
    page.expect(&format!("{SETTLED} .scope"), "1 job finished").await;
    page.press("TOML").await;
    page.expect(".cm-line", "one.csv").await;
    page.press("Manual").await;
    page.expect(".manual article h1", "Start here").await;
    // A tab that is still open on the first release gets that release's engine.
    let stamps = "const now = document.querySelector('[data-wasm]').dataset.engineScript;
        return Promise.all([now, now.replace('r2r', 'r1r')].map((file) =>
            import(new URL(file, location)).then((engine) => engine.stamp)))";
    assert_eq!(page.script(stamps, &[]).await, json!([2, 1]));
}
