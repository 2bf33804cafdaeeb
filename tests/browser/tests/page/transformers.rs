//! Transformer jobs: their figures, their pipelines, and their part of the form.

use trainyard::unstable::format_seconds;
use trainyard::{Input, JobReport, simulate};

use crate::{SETTLED, choose, open_scenario};

const SCENARIO: &str = r#"
transformers.mine = { layers = 32, hidden = 2048 }
transformers.wider = { layers = 32, hidden = 4096 }

[[jobs]]
model = "mine"
gpus = 64
iterations = 1
transformer = { tensor = 1, pipeline = 32, batch = 128 }
"#;

fn native(scenario: &str) -> JobReport {
    simulate(&Input::new(scenario)).unwrap().jobs.remove(0)
}

fn step_time(scenario: &str) -> String {
    format_seconds(native(scenario).transformer.unwrap().step_s)
}

#[tokio::test]
async fn a_pipeline_shows_its_passes_and_the_form_lays_it_out_again() {
    let (page, figures) = (open_scenario(SCENARIO).await, format!("{SETTLED} .figures dd"));
    let shown = page.expect(&figures, &step_time(SCENARIO)).await;
    let job = native(SCENARIO);
    assert!(shown.contains(&format!("|{:.0}|", job.tflops_per_gpu.unwrap())), "{shown}");

    page.press("Transformers").await;
    page.expect(".story p", "2 replicas of 32 stages of 1 GPU").await;
    let bubble = format_seconds(job.transformer.unwrap().step_split_s.bubble);
    page.expect(".step .shares div", &format!("pipeline bubble{bubble}")).await;
    // The first stage fills the pipeline, and the last alternates from the start.
    let rows = ".transformers .for-readers tbody tr";
    page.expect(&format!("{rows}:first-child"), "forward 2, forward 3").await;
    page.expect(&format!("{rows}:last-child"), "backward 1, forward 2, backward 2").await;
    page.press("Zoom in to passes").await;
    page.expect(".legend", "Numbers are micro-batches").await;
    page.press("Later stages").await;
    page.expect(".pager", "Stages 16 to 31").await;

    page.fill("[id='jobs.0.transformer.pipeline']", "8").await;
    choose(&page, "jobs.0.transformer.recomputation", "full").await;
    choose(&page, "jobs.0.model", "wider").await;
    let edited = SCENARIO.replace("pipeline = 32", "pipeline = 8, recomputation = 'full'");
    page.expect(&figures, &step_time(&edited.replace("\"mine\"", "'wider'"))).await;
    page.expect(".story p", "8 replicas of 8 stages").await;
}
