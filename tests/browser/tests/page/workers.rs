//! Parameter-server jobs: their lanes, their staleness and their workers' messages.

use serde_json::json;
use trainyard::unstable::{Watch, recording, watch, worker_state};
use trainyard::{Input, Simulation};

use crate::{SETTLED, open_scenario, saved_by, seek};

const STRAGGLER: &str = include_str!("../../../../examples/straggler.toml");
const WORKER_DIES: &str = include_str!("../../../../examples/worker-dies.toml");

#[tokio::test]
async fn a_straggler_blocks_bsp_most_and_asp_never() {
    let page = open_scenario(STRAGGLER).await;
    page.press("Workers").await;
    page.expect(".staleness tbody tr > *", "bsp|100%|–|–|–|–|–|ssp").await;
    seek(&page, 0.45).await;
    let cells = ".beside .for-readers tbody tr > *";
    for worker in ["bsp 0|6|4.80 s", "ssp 0|9|1.82 s", "ssp 3|6|0 s", "asp 0|9|0 s"] {
        page.expect(cells, worker).await;
    }
    page.fill("[id='jobs.0.staleness']", "-1").await;
    page.expect(&format!("{SETTLED} {cells}"), "bsp 0|9|0 s").await;
}

#[tokio::test]
async fn a_new_attempt_shows_its_message_and_exports_the_same_bytes() {
    let page = open_scenario(WORKER_DIES).await;
    page.press("Workers").await;
    page.expect(".beside .for-readers", "dead at 6.50 s, noticed at 10.0 s. On host 4").await;
    seek(&page, 0.51).await;
    page.press("Previous worker").await;
    page.press("Previous worker").await;
    let message = page.expect(".workers pre", "workerIndex: 2").await;
    for part in ["attemptIndex: 1", r#"ip: "10.0.0.4""#, "matrixClock { matrixId: 0 clock: 5 }"] {
        assert!(message.contains(part), "{message}");
    }

    let mut simulation = Simulation::new(&Input::new(WORKER_DIES)).unwrap();
    watch(&mut simulation, Watch::default());
    while simulation.advance() {}
    let report = simulation.report();
    let cursor = 0.51 * report.summary.makespan_s;
    let native = worker_state(&recording(simulation), &report, 0, 2, cursor).unwrap();
    let saved = saved_by(&page, &["Export WorkerMetaInfoProto"]).await;
    assert_eq!(saved, json!(["worker.pb", native.meta_info]));
}
