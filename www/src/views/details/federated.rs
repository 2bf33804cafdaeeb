//! A federated job's figures, and those of several side by side.

use trainyard::JobReport;
use yew::prelude::*;

use super::Fact;
use crate::results::Run;
use crate::state::Dispatch;
use crate::widgets::{job_link, rich_table};
use crate::words::{accuracy, grouped, percent, prefixed, time};

const MOST_COMPARED: usize = 20;
const ACCURACY: &str = "The share of held-out rows that the last model gets right.";
const TO_TARGET: &str = "From the job's start to the first round that reaches its target accuracy.";
const ROUND: &str = "The mean time from looking for clients to changing the model.";
const WASTED: &str = "The share of clients' time in sessions that dropped out or were too late.";

/// The most telling first. Those about learning are left out if only timing was simulated.
pub fn figures(job: &JobReport) -> Vec<Fact> {
    let (Some(it), mut all) = (&job.federated, Vec::new()) else { return Vec::new() };
    if let Some(last) = job.accuracy {
        let to_target = it.time_to_target_s.map_or("not reached".to_owned(), time);
        all.extend([
            ("accuracy", accuracy(last), ACCURACY),
            ("time to target", to_target, TO_TARGET),
        ]);
    }
    let clients = it.classes.iter().map(|class| u64::from(class.clients)).sum();
    all.extend([
        ("mean round", time(it.mean_round_s), ROUND),
        ("client time wasted", percent(it.wasted_share), WASTED),
        ("rounds", grouped(it.rounds.len() as u64), "How many have ended."),
        ("clients", grouped(clients), "In all its classes."),
        ("model size", prefixed(it.model_bytes, "B"), "Of each download and each upload."),
        (
            "mean staleness",
            format!("{:.2}", it.mean_staleness),
            "The rounds that ended while an update was being made.",
        ),
        ("with no client at work", time(it.idle_s), "Waiting for clients to come online."),
    ]);
    all
}

pub fn comparison(run: &Run, dispatch: &Dispatch) -> Html {
    let learns = run.federated.iter().any(|job| run.job(*job).accuracy.is_some());
    let mut rows = Vec::new();
    for &job in run.federated.iter().take(MOST_COMPARED) {
        let Some(it) = run.federation(job) else { continue };
        let figures = [
            if learns { it.time_to_target_s } else { Some(it.mean_round_s) }.map(time),
            match learns {
                true => run.job(job).accuracy.map(accuracy),
                false => Some(grouped(it.rounds.len() as u64)),
            },
            Some(percent(it.wasted_share)),
        ];
        let mut cells = vec![job_link(run, job, dispatch)];
        cells.extend(figures.map(|figure| figure.as_deref().unwrap_or("–").into()));
        rows.push(cells);
    }
    let [first, second] = match learns {
        true => [("To target", TO_TARGET), ("Accuracy", ACCURACY)],
        false => [("Round", ROUND), ("Rounds", "How many have ended.")],
    };
    let columns = [("Job", ""), first, second, ("Wasted", WASTED)];
    html! { <div class="compared">{rich_table(&columns, rows)}</div> }
}
