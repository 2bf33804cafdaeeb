//! The built engine, used from a script.

use serde_json::json;

use crate::open_page;

#[tokio::test]
async fn the_built_engine_is_a_javascript_module() {
    let (_, page) = open_page().await;
    let body = "return import(new URL('engine.js', location)).then(async ({ default: init, run }) => {
        await init();
        return run({ cluster: { gpus: 1 } }, 'gpus,submit,duration\\n8,0,60\\n8,0,60').summary.mean_jct_s;
    })";
    assert_eq!(page.script(body, &[]).await, 90);
}

#[tokio::test]
async fn the_dispatcher_takes_and_gives_protobuf_messages() {
    let (_, page) = open_page().await;
    let body = "return import(new URL('engine.js', location)).then(async ({ default: init, Dispatcher }) => {
        await init();
        const volume = (id, cores) => Uint8Array.of(8, id, 16, cores);
        const decide = (rule, jobs) => {
            try {
                return new Dispatcher(rule).schedule(jobs, [volume(10, 4)]).map((bytes) => [...bytes]);
            } catch (error) {
                return error.message;
            }
        };
        const jobs = [volume(1, 8), volume(2, 2)];
        return [decide('fcfs', jobs), decide('quota', jobs), decide('quota', [7]), decide('best', jobs)];
    })";
    // Job 1 is too large, so job 2 gets all 4 cores of worker 10.
    let decisions = json!([[8, 2, 16, 10, 24, 4]]);
    let outcomes = page.script(body, &[]).await;
    assert_eq!((&outcomes[0], &outcomes[1]), (&decisions, &decisions));
    assert!(outcomes[2].as_str().unwrap().starts_with("jobs[0] is not a Uint8Array"));
    assert!(outcomes[3].as_str().unwrap().starts_with("the rule must be"));
}
