//! Each job's throughput against ideal speed-up, and what its iterations are made of.

use trainyard::JobReport;
use yew::prelude::*;

use super::ViewProps;
use crate::results::Run;
use crate::state::Dispatch;
use crate::widgets::{empty, job_link, legend, rich_table, split_bar, still, time_parts};
use crate::words::{grouped, percent, time};

const MOST_SHOWN: usize = 100;

const COLUMNS: [(&str, &str); 7] = [
    ("Job", ""),
    ("Sync", "How its hosts agree on their gradients."),
    ("GPU-iterations/s", "Its GPUs times its iterations per second."),
    ("Speed-up", "Over one GPU that never stalls. The ideal is its number of GPUs."),
    ("Of ideal", "The share of an iteration that its GPUs compute."),
    ("One iteration", "Its mean length, and what it is spent on."),
    ("Stalled", "The part of an iteration in which its GPUs wait."),
];

pub fn training(ViewProps { scene, dispatch, .. }: &ViewProps) -> Html {
    let dispatch = dispatch.clone();
    still(&scene.run, None, move |run| comparison(run, &dispatch))
}

fn comparison(run: &Run, dispatch: &Dispatch) -> Html {
    let (mut trained, mut most_gpus, mut longest) = (Vec::new(), 0, 0.0);
    let mut note = String::new();
    for (id, job) in (0..).zip(&run.report.jobs) {
        let Some(training) = &job.training else { continue };
        if trained.len() == MOST_SHOWN {
            note = format!("The first {MOST_SHOWN} jobs.");
            break;
        }
        let iteration = training.host_completion_s / training.iterations.max(1) as f64;
        (most_gpus, longest) = (job.gpus.max(most_gpus), iteration.max(longest));
        trained.push((id, iteration));
    }
    if trained.is_empty() {
        return empty(
            "No job with a model has finished at flow or packet fidelity.",
            Html::default(),
        );
    }
    let mut rows = Vec::new();
    for (id, iteration) in trained {
        let mut cells = vec![job_link(run, id, dispatch)];
        cells.extend(figures(run.job(id), iteration, most_gpus.into(), longest));
        rows.push(cells);
    }
    let keys = [
        ("gained", "speed-up"),
        ("missed", "ideal"),
        ("compute", "compute"),
        ("communication", "communication"),
        ("contention", "contention"),
    ];
    html! {
        <>
            <div class="surface"><div class="table training">{rich_table(&COLUMNS, rows)}</div></div>
            {legend(&keys, &note, Html::default())}
        </>
    }
}

/// The bars of all jobs share their scales, which end at `most_gpus` and at `longest`.
fn figures(job: &JobReport, iteration: f64, most_gpus: f64, longest: f64) -> Vec<Html> {
    let [_, compute, communication, contention, _] = time_parts(&job.time_s);
    let whole = (compute.2 + communication.2 + contention.2).max(f64::MIN_POSITIVE);
    let (gpus, efficiency) = (f64::from(job.gpus), compute.2 / whole);
    let speed_up = gpus * efficiency;
    let gains =
        [("gained", "", speed_up), ("missed", "", gpus - speed_up), ("rest", "", most_gpus - gpus)];
    let parts =
        [compute, communication, contention, ("rest", "", whole * (longest / iteration - 1.0))];
    let bar = |figure: &str, parts| {
        html! { <div class="measure"><span>{figure}</span>{split_bar(parts)}</div> }
    };
    let throughput = match gpus / iteration {
        many @ 100.0.. => grouped(many.round() as u64),
        some @ 10.0.. => format!("{some:.1}"),
        few => format!("{few:.2}"),
    };
    vec![
        job.sync.as_deref().unwrap_or_default().into(),
        throughput.into(),
        bar(&format!("{speed_up:.1}× of {gpus}"), &gains[..]),
        percent(efficiency).into(),
        bar(&time(iteration), &parts[..]),
        time(iteration * (1.0 - efficiency)).into(),
    ]
}
