//! The finding and the headline figures.

use trainyard::unstable::{Figure, Unit};
use yew::prelude::*;

use super::details::{Fact, federated, transformer};
use super::warnings::Warnings;
use crate::results::Run;
use crate::same::Same;
use crate::state::Dispatch;
use crate::widgets::{swatch, with_code};
use crate::words::{capitalised, counted, percent, time};

/// The most figures of a featured job that the summary shows.
const MOST_FIGURES: usize = 5;

#[derive(PartialEq, Properties)]
pub struct SummaryProps {
    pub run: Same<Run>,
    /// A federated or transformer job whose figures take the place of the run's.
    pub featured: Option<u32>,
    pub dispatch: Dispatch,
}

#[component]
pub fn Summary(SummaryProps { run, featured, dispatch }: &SummaryProps) -> Html {
    let (report, summary) = (&run.report, &run.report.summary);
    let fidelity = match &*report.fidelity {
        "off" => "no network".to_owned(),
        fidelity => format!("{fidelity} fidelity"),
    };
    let is_shared = run.counts_gpus() && run.layout.nodes.iter().any(|host| host.jobs_per_gpu > 1);
    let size = counted(run.capacity as usize, if is_shared { "GPU slot" } else { run.unit });
    let unfinished = [(summary.failed, "failed"), (summary.cancelled, "cancelled")];
    let unfinished = unfinished.iter().filter(|(count, _)| *count > 0);
    let failed =
        unfinished.map(|(count, state)| format!(", {count} {state}")).collect::<Vec<_>>().concat();
    let has_choice = run.federated.len() + run.transformers.len() > 1;
    html! {
        <section class="summary" aria-label="Summary">
            <p class="finding" aria-live="polite">{with_code(&report.finding)}</p>
            <div class="figures">
                <dl>
                    if let (Some(job), true) = (*featured, has_choice) {
                        <div class="featured" aria-description="Whose figures these are. Select another job to see its own.">
                            <dt>{"Job"}</dt>
                            <dd>{swatch(job)}{&run.job(job).name}</dd>
                        </div>
                    }
                    for (name, value, meaning) in figures(run, *featured) {
                        <div tabindex="0" aria-description={meaning}>
                            <dt>{if featured.is_some() { capitalised(name) } else { name.to_owned() }}</dt>
                            <dd>{value}</dd>
                        </div>
                    }
                </dl>
                <p class="scope">
                    <span>{format!("{} finished on {size}{failed}", counted(summary.finished, "job"))}</span>
                    <span>{format!("{fidelity} · seed {}", report.seed)}</span>
                </p>
            </div>
            <Warnings run={run.clone()} dispatch={dispatch.clone()} />
        </section>
    }
}

fn figures(run: &Run, featured: Option<u32>) -> Vec<Fact> {
    let fact = |figure: Figure, value| (figure.label(), value, figure.meaning());
    let summary = &run.report.summary;
    let goodput = (run.counts_gpus() && summary.lost_share > 0.0 && !run.is_all_federated)
        .then(|| fact(Figure::Goodput, percent(summary.goodput)));
    let cost =
        summary.cost.map(|it| fact(Figure::Cost, Unit::Money.show_in(it, &run.report.currency)));
    if let Some(job) = featured.map(|job| run.job(job)) {
        let own = federated::figures(job).into_iter().chain(transformer::figures(job));
        return own.take(MOST_FIGURES).chain(goodput).chain(cost).collect();
    }
    let usage = if run.counts_gpus() { Figure::GpuUse } else { Figure::CpuUse };
    let mut figures = vec![
        fact(Figure::MeanJct, time(summary.mean_jct_s)),
        fact(Figure::P95Wait, time(summary.p95_wait_s)),
        fact(usage, percent(run.mean_use().1)),
    ];
    if run.counts_gpus() {
        // Without traffic or failures the two are the same.
        if percent(summary.gpu_compute) != percent(summary.gpu_use) {
            figures.push(fact(Figure::GpuCompute, percent(summary.gpu_compute)));
        }
        let share = if run.report.fidelity == "off" {
            "–".to_owned()
        } else {
            percent(summary.contention_share)
        };
        figures.push(("GPU time lost to contention", share, Figure::Contention.meaning()));
    }
    figures.extend(goodput);
    figures.push(fact(Figure::Makespan, time(summary.makespan_s)));
    figures.extend(cost);
    figures
}
