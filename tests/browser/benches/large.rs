//! The page on large runs: its time over the native engine's, its longest task and its memory.
//!
//! `TRAINYARD_TRACE` names a trace to replay in place of the generated jobs.

use std::time::Instant;
use std::{env, fs};

use trainyard::unstable::Shared;
use trainyard::{Input, simulate};
use trainyard_browser::{Browser, many_jobs, serve};

const CLUSTER: &str = "cluster.levels = [
      { children = 15, bandwidth = '100 Gbps' }, { children = 16, bandwidth = '100 Gbps' },
    ]
    policy.placement = 'random-multi-rack'\n";
const TRAINING: &str = "[workload.generate]
    jobs = 5_000
    jobs_per_hour = 20
    gpus = { 1 = 2, 5 = 5, 16 = 1 }
    models = { bert = 1 }
    shortest = '5 min'
    longest = '2 h'";

/// Times the next dropped file: the seconds until the results with a seed are shown, and the longest
/// task in ms. The browser reports only tasks of over 50 ms.
const WATCH: &str = "window.timed = (async () => {
    const [tasks, pause] = [[], (ms) => new Promise((resume) => setTimeout(resume, ms))];
    await new Promise((resume) => addEventListener('drop', resume, { capture: true, once: true }));
    const began = performance.now();
    new PerformanceObserver((list) => tasks.push(...list.getEntries())).observe({ type: 'longtask' });
    const shown = () => document.querySelector('main[aria-busy=false] .scope')?.textContent;
    while (!shown()?.endsWith(`seed ${arguments[0]}`)) await pause(10);
    const seconds = (performance.now() - began) / 1000;
    await pause(1000);
    return [seconds, Math.max(0, ...tasks.map((task) => task.duration))];
})()";

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let address = serve().await;
    let page = Browser::open(&address).await;
    page.expect(".finding", "").await;
    println!("a trace with contention   native      page   ratio   longest task");
    for seed in 11..16 {
        let input = match env::var("TRAINYARD_TRACE") {
            Ok(path) => Input::new(format!("seed = {seed}\nworkload.trace = 'a.csv'\n{CLUSTER}"))
                .with_trace("a.csv", fs::read_to_string(path).expect("the trace can be read")),
            Err(_) => Input::new(format!("seed = {seed}\n{CLUSTER}{TRAINING}")),
        };
        let began = Instant::now();
        simulate(&input).expect("the scenario is sound");
        let native = began.elapsed().as_secs_f64();
        let [seconds, task] = open(&page, input, seed).await;
        let ratio = seconds / native;
        println!("seed {seed:<18} {native:6.2} s {seconds:7.2} s {ratio:7.2} {task:11.0} ms");
    }
    drop(page);

    let page = Browser::open(&address).await;
    page.expect(".finding", "").await;
    let idle = tab_megabytes();
    let [seconds, task] =
        open(&page, Input::new(format!("seed = 7\n{}", many_jobs(500_000))), 7).await;
    println!("\n500,000 jobs take {seconds:.1} s, and the longest task {task:.0} ms.");
    if let Some((idle, peak)) = idle.zip(tab_megabytes()) {
        println!("The tab peaks at {peak:.0} MB, from {idle:.0} MB.");
    }
}

async fn open(page: &Browser, input: Input, seed: u32) -> [f64; 2] {
    page.script(WATCH, &[seed.into()]).await;
    let file = Shared::new(input, Default::default()).to_bytes();
    page.drop_files(&[("run.trainyard", &file)]).await;
    serde_json::from_value(page.script("return timed", &[]).await).unwrap()
}

/// The highest peak of any of Chromium's tabs, as Linux reports it.
fn tab_megabytes() -> Option<f64> {
    let peaks = fs::read_dir("/proc").ok()?.flatten().filter_map(|process| {
        let read = |file| fs::read_to_string(process.path().join(file)).ok();
        let status = if read("cmdline")?.contains("--type=renderer") {
            read("status")?
        } else {
            return None;
        };
        status.split_once("VmHWM:")?.1.split_whitespace().next()?.parse::<f64>().ok()
    });
    peaks.reduce(f64::max).map(|kibibytes| kibibytes * 1024.0 / 1e6)
}
