//! The whole run's account, and who cost others most.

use trainyard::TimeSplit;
use trainyard::unstable::{Selection, largest};
use yew::prelude::*;

use super::{LISTED, federated, job_item, list, split_table, transformer};
use crate::results::Run;
use crate::state::{Dispatch, Look};
use crate::widgets::{look, time_parts};
use crate::words::{counted, gpu_time, percent, time};

/// How many of the worst links, and of the worst neighbours, are listed.
const WORST: usize = 3;

pub fn about_all(run: &Run, dispatch: &Dispatch) -> Html {
    let mut parts = time_parts(&TimeSplit::default());
    for job in &run.report.jobs {
        for (sum, part) in parts.iter_mut().zip(time_parts(&job.time_s)) {
            sum.2 += part.2;
        }
    }
    let contention = &run.report.contention;
    let links = contention.worst_links.iter().take(WORST);
    let links =
        links.map(|worst| link_item(run, &worst.name, &gpu_time(worst.gpu_hours), dispatch));
    let neighbours = contention.worst_neighbours.iter().take(WORST);
    let neighbours = neighbours
        .map(|worst| job_item(run, worst.job as u32, "", &gpu_time(worst.gpu_hours), dispatch));
    let busiest = run.busiest_links().into_iter().take(WORST);
    let busiest =
        busiest.map(|link| link_item(run, &link.name, &percent(link.utilisation), dispatch));
    html! {
        <>
            if run.is_all_federated {
                {federated::comparison(run, dispatch)}
            }
            {transformer::against_measured(run, dispatch)}
            {transformer::comparison(run, dispatch)}
            <p>{format!("Completion time, summed over {}.", counted(run.lives.len(), "job"))}</p>
            {split_table(&parts, time)}
            {list(
                &format!("Contention cost {}, most at", gpu_time(contention.gpu_hours)),
                "The time that jobs were stalled by others, times their GPUs.",
                links,
            )}
            {list("Worst neighbours", "The GPU time that each job cost the others.", neighbours)}
            {list("Most time lost", "On checkpoints, restarts and work redone.", worst_jobs(run, |time| time.lost, dispatch))}
            {list(
                "Most delayed by others",
                "Waiting and contention together.",
                worst_jobs(run, |time| time.waiting + time.contention, dispatch),
            )}
            if contention.worst_links.is_empty() {
                {list("Busiest links, over the whole run", "The share of each link's capacity that was used.", busiest)}
            }
        </>
    }
}

fn worst_jobs(run: &Run, seconds: fn(&TimeSplit) -> f64, dispatch: &Dispatch) -> Vec<Html> {
    let all = (0..).zip(&run.report.jobs).map(|(id, job)| (id, seconds(&job.time_s)));
    let worst = largest(all.filter(|(_, seconds)| *seconds > 0.0), LISTED);
    worst.map(|(job, seconds)| job_item(run, job, "", &time(seconds), dispatch)).collect()
}

/// Jobs also contend for what is not a link, such as a scheduler, and that cannot be selected.
fn link_item(run: &Run, name: &str, figure: &str, dispatch: &Dispatch) -> Html {
    html! {
        <li>
            <span class="place">
                if let Some(link) = run.report.links.iter().find(|link| link.name == name) {
                    <button onclick={look(dispatch, Look::Select(Some(Selection::Uplink(link.node))))}>{name}</button>
                } else {
                    {name}
                }
            </span>
            <b>{figure}</b>
        </li>
    }
}
