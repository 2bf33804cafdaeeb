//! How long the page holds its main thread, with 80,000 jobs.

use serde_json::json;
use trainyard_browser::{Browser, many_jobs, serve};

/// The browser reports only tasks of over 50 ms.
const WATCH_TASKS: &str = "window.tasks = [];
    new PerformanceObserver((list) => tasks.push(...list.getEntries().map((task) => task.duration)))
        .observe({ type: 'longtask' });";

/// A wheel event a frame: in from the whole run, along, and out again. Each is timed to the end of
/// the page's rendering and layout. The browser's own rasterising comes after that.
const FRAMES: &str = "return (async () => {
    const canvas = document.querySelector('canvas.pannable');
    const { x, y, width, height } = canvas.getBoundingClientRect();
    const [context, times] = [canvas.getContext('2d'), []];
    let drawn;
    context.fillText = function (...given) {
        drawn = true;
        CanvasRenderingContext2D.prototype.fillText.apply(this, given);
    };
    for (const turn of [{ deltaY: -40 }, { deltaX: 40 }, { deltaY: 40 }])
        for (let frame = 0; frame < 60; frame++) {
            await new Promise(requestAnimationFrame);
            drawn = false;
            const began = performance.now();
            canvas.dispatchEvent(new WheelEvent('wheel', { ...turn, clientX: x + width / 2, clientY: y + height / 2, cancelable: true }));
            // Yew renders in microtasks.
            for (let tick = 0; tick < 20; tick++) await null;
            document.body.offsetHeight;
            times.push(performance.now() - began);
            if (!drawn) throw new Error('the frame was not painted while it was timed');
        }
    return times.sort((a, b) => a - b);
})()";

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let page = Browser::open(&serve().await).await;
    page.expect(".finding", "").await;
    page.script(WATCH_TASKS, &[]).await;
    page.drop_file("many.toml", &many_jobs(80_000)).await;
    page.expect("main[aria-busy=false] .scope", "80,000 jobs finished").await;
    let longest =
        "return new Promise((resolve) => setTimeout(() => resolve(Math.max(0, ...tasks)), 1000))";
    match page.script(longest, &[]).await {
        none if none == json!(0) => {
            println!("longest task during the run: under 50 ms (target 100 ms)")
        }
        longest => println!("longest task during the run: {longest} ms (target 100 ms)"),
    }
    let times: Vec<f64> = serde_json::from_value(page.script(FRAMES, &[]).await).unwrap();
    let [median, p95, most] = [50, 95, 100].map(|percent| times[(times.len() - 1) * percent / 100]);
    println!(
        "pan and zoom, a frame: median {median:.1} ms, p95 {p95:.1} ms, most {most:.1} ms (target 16 ms)"
    );
}
