//! Serves `dist/` on this computer and drives it in a headless browser.
//!
//! Build the page first, with `./x trunk build --release`.

mod driver;

use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::middleware::{Next, from_fn_with_state};
use axum::response::Response;
use driver::{DevTools, Driver};
use fantoccini::actions::{InputSource, KeyAction, KeyActions, MouseActions, PointerAction};
use fantoccini::elements::Element;
use fantoccini::key::Key;
use fantoccini::{Client, Locator};
use serde_json::{Value, json};
use tower_http::services::ServeDir;

const PATIENCE: Duration = Duration::from_secs(60);

pub fn dist() -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("../../dist")
}

/// A scenario for the benchmarks, of jobs that only queue and take time.
pub fn many_jobs(count: u32) -> String {
    format!(
        "network.fidelity = 'off'
        cluster = {{ gpus = 8, levels = [{{ children = 15 }}, {{ children = 16 }}] }}
        policy = {{ queue = 'easy', placement = 'pack' }}
        [workload.generate]
        jobs = {count}
        jobs_per_hour = 110
        gpus = {{ 1 = 8, 4 = 4, 8 = 4, 32 = 1 }}
        models = {{}}
        shortest = '10 min'
        longest = '12 h'"
    )
}

/// Serves the page under a sub-path, and returns its address. `../other/` is a second deployment.
pub async fn serve() -> String {
    serve_with_log().await.0
}

/// Also lists the name of a file each time that it is sent in full.
pub async fn serve_with_log() -> (String, Arc<Mutex<Vec<String>>>) {
    assert!(dist().join("index.html").exists(), "build the page first: ./x trunk build --release");
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = format!("http://{}/some/where/", listener.local_addr().unwrap());
    let site = axum::Router::new().nest_service("/some/where", ServeDir::new(dist()));
    let site = site.nest_service("/some/other", ServeDir::new(dist()));
    let log = Arc::default();
    let site = site.layer(from_fn_with_state(Arc::clone(&log), note_file));
    tokio::spawn(async { axum::serve(listener, site).await });
    (address, log)
}

async fn note_file(log: State<Arc<Mutex<Vec<String>>>>, request: Request, next: Next) -> Response {
    let name = request.uri().path().rsplit('/').next().filter(|name| !name.is_empty());
    let name = name.unwrap_or("index.html").to_owned();
    let response = next.run(request).await;
    if response.status() == StatusCode::OK {
        log.lock().unwrap().push(name);
    }
    response
}

/// A browser with a profile of its own.
pub struct Browser {
    pub client: Client,
    _driver: Driver,
}

impl Browser {
    pub async fn open(address: &str) -> Self {
        let (_driver, client) = Driver::start().await;
        let browser = Self { client, _driver };
        browser.client.goto(address).await.unwrap();
        browser
    }

    /// Runs the body of a function, and awaits what it returns.
    pub async fn script(&self, body: &str, arguments: &[Value]) -> Value {
        self.client.execute(body, arguments.to_vec()).await.unwrap()
    }

    /// The value or the text of everything that `selector` matches, in the editor too, joined by `|`.
    pub async fn text(&self, selector: &str) -> String {
        let body = "return [document, document.querySelector('.source')?.shadowRoot]
            .flatMap((root) => [...root?.querySelectorAll(arguments[0]) ?? []])
            .map((it) => it.value || it.textContent).join('|')";
        self.script(body, &[json!(selector)]).await.as_str().unwrap().to_owned()
    }

    /// Waits until the text of `selector` has `part` in it, and returns the text.
    pub async fn expect(&self, selector: &str, part: &str) -> String {
        eventually(async || match self.text(selector).await {
            text if text.contains(part) && !text.is_empty() => Ok(text),
            text => Err(format!("`{selector}` should have `{part}`, but has `{text}`")),
        })
        .await
    }

    /// Clicks the button with this text or label.
    pub async fn press(&self, label: &str) {
        let path = format!(
            "//button[normalize-space()='{label}' or @aria-label='{label}' or strong='{label}']"
        );
        eventually(async || {
            async { self.client.find(Locator::XPath(&path)).await?.click().await }
                .await
                .map_err(|error| error.to_string())
        })
        .await;
    }

    /// Presses the mouse twice in quick succession, where the first match of `selector` is now.
    pub async fn double_click(&self, selector: &str) {
        let element = self.client.wait().for_element(Locator::Css(selector)).await.unwrap();
        self.script("arguments[0].scrollIntoView({ block: 'center' })", &[json!(element)]).await;
        self.point_at(element).await;
        let mut mouse = MouseActions::new("mouse".to_owned());
        for _ in 0..2 {
            mouse =
                mouse.then(PointerAction::Down { button: 0 }).then(PointerAction::Up { button: 0 });
        }
        self.client.perform_actions(mouse).await.unwrap();
    }

    /// Clicks the first match of `selector`.
    pub async fn click(&self, selector: &str) {
        self.client
            .wait()
            .for_element(Locator::Css(selector))
            .await
            .unwrap()
            .click()
            .await
            .unwrap();
    }

    /// Types `keys` over what a box holds.
    pub async fn fill(&self, selector: &str, keys: &str) {
        let field = self.client.wait().for_element(Locator::Css(selector)).await.unwrap();
        field.click().await.unwrap();
        self.script("document.activeElement.select()", &[]).await;
        field.send_keys(keys).await.unwrap();
    }

    /// Types wherever the focus is. Control is held from its place in `keys` to their end.
    pub async fn type_keys(&self, keys: &str) {
        let mut keyboard = KeyActions::new("keyboard".to_owned());
        for value in keys.chars().map(|key| if key == '\n' { Key::Enter.into() } else { key }) {
            keyboard = keyboard.then(KeyAction::Down { value });
            if value != char::from(Key::Control) {
                keyboard = keyboard.then(KeyAction::Up { value });
            }
        }
        self.client.perform_actions(keyboard).await.unwrap();
        self.client.release_actions().await.unwrap();
    }

    /// The first match of `selector` in the text editor's shadow root.
    pub async fn in_editor(&self, selector: &str) -> Element {
        let body =
            "return document.querySelector('.source')?.shadowRoot?.querySelector(arguments[0])";
        eventually(async || {
            let found = self.script(body, &[json!(selector)]).await;
            let id = found.as_object().and_then(|it| it.values().next()?.as_str());
            let id = id.ok_or(format!("the editor has no `{selector}`"))?.to_owned();
            Ok(Element::from_element_id(self.client.clone(), id.into()))
        })
        .await
    }

    pub async fn point_at(&self, element: Element) {
        let step = PointerAction::MoveToElement { element, duration: None, x: 0.0, y: 0.0 };
        self.client
            .perform_actions(MouseActions::new("mouse".to_owned()).then(step))
            .await
            .unwrap();
    }

    /// It works only in Chromium.
    pub async fn devtools(&self, command: &'static str, parameters: Value) {
        self.client.issue_cmd(DevTools(command, parameters)).await.unwrap();
    }

    /// Gives the page a screen of this size. It works only in Chromium.
    pub async fn emulate(&self, width: u32, height: u32) {
        let screen =
            json!({ "width": width, "height": height, "deviceScaleFactor": 1, "mobile": false });
        self.devtools("Emulation.setDeviceMetricsOverride", screen).await;
    }

    pub async fn drop_file(&self, name: &str, text: &str) {
        self.drop_files(&[(name, text.as_bytes())]).await;
    }

    pub async fn drop_files(&self, files: &[(&str, &[u8])]) {
        let body = "const dataTransfer = new DataTransfer();
            for (const [name, bytes] of arguments[0])
                dataTransfer.items.add(new File([Uint8Array.from(bytes, (it) => it.charCodeAt(0))], name));
            for (const type of ['dragover', 'drop'])
                document.querySelector('main').dispatchEvent(new DragEvent(type, { dataTransfer, bubbles: true, cancelable: true }));";
        let as_letters = |bytes: &[u8]| bytes.iter().copied().map(char::from).collect::<String>();
        let files: Vec<_> = files.iter().map(|(name, bytes)| (name, as_letters(bytes))).collect();
        self.script(body, &[json!(files)]).await;
    }
}

/// Tries until it succeeds, and fails with the last reason if it never does.
pub async fn eventually<T>(attempt: impl AsyncFn() -> Result<T, String>) -> T {
    let began = Instant::now();
    loop {
        match attempt().await {
            Ok(value) => return value,
            Err(reason) => assert!(began.elapsed() < PATIENCE, "{reason}"),
        }
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
}
