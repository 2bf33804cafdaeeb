//! The jobs' totals by one of their labels.

use std::collections::BTreeMap;

use yew::prelude::*;

use super::filter::Facet;
use crate::results::Run;
use crate::widgets::rich_table;
use crate::words::{counted, grouped, time};

const MOST_GROUPS: usize = 200;

#[derive(Default)]
struct Totals {
    jobs: usize,
    /// GPUs, or cores, times seconds.
    held: f64,
    waiting: f64,
    longest_wait: f64,
}

/// The largest user first. `onpick` is given the filter that keeps one group.
pub fn view(run: &Run, jobs: &[usize], facet: Facet, onpick: &Callback<String>) -> Html {
    let mut groups = BTreeMap::<&str, Totals>::new();
    for job in jobs.iter().map(|job| &run.report.jobs[*job]) {
        let totals = groups.entry((facet.of)(job).unwrap_or_default()).or_default();
        totals.jobs += 1;
        totals.held += job.time_s.running() * f64::from(run.size_of(job));
        totals.waiting += job.time_s.waiting;
        totals.longest_wait = totals.longest_wait.max(job.time_s.waiting);
    }
    let mut groups = Vec::from_iter(groups);
    groups.sort_by(|a, b| b.1.held.total_cmp(&a.1.held));
    let rows = groups.iter().take(MOST_GROUPS).map(|(name, totals)| {
        let (filter, hours) = (facet.filter(name), totals.held / 3_600.0);
        let link = html! {
            <button class="job-link" onclick={onpick.reform(move |_| filter.clone())}>
                <span>{if name.is_empty() { "(none)" } else { *name }}</span>
            </button>
        };
        let figures = [
            grouped(totals.jobs as u64),
            if hours < 10.0 { format!("{hours:.2}") } else { grouped(hours.round() as u64) },
            time(totals.waiting / totals.jobs as f64),
            time(totals.longest_wait),
        ];
        [link].into_iter().chain(figures.map(Html::from)).collect()
    });
    let columns = [
        (facet.name, "Choose one to list its jobs."),
        ("Jobs", "Those that the filter keeps."),
        (if run.counts_gpus() { "GPU-hours" } else { "Core-hours" }, "What they held."),
        ("Mean wait", "Over all its jobs, whether or not they finished."),
        ("Longest wait", "Of any one of its jobs."),
    ];
    html! {
        <div class="table groups">
            {rich_table(&columns, rows.collect())}
            if groups.len() > MOST_GROUPS {
                <p class="note">{format!("The largest {MOST_GROUPS} of {}.", counted(groups.len(), "group"))}</p>
            }
        </div>
    }
}
