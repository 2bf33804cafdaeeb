//! The finding and the headline figures.

use yew::prelude::*;

use super::details::{federated, transformer};
use super::parts::{described, element, labelled, swatch, tagged, text, with_code};
use crate::state::Run;
use crate::words::{capitalised, counted, percent, time};

/// With a `featured` federated or transformer job, the figures are that job's.
pub fn summary(run: &Run, featured: Option<u32>) -> Html {
    let (report, summary) = (&run.report, &run.report.summary);
    let is_off = report.fidelity == "off";
    let fidelity =
        if is_off { "no network".to_owned() } else { format!("{} fidelity", report.fidelity) };
    let (use_name, mean_use) = run.mean_use();
    let is_shared = run.counts_gpus() && run.layout.nodes.iter().any(|host| host.jobs_per_gpu > 1);
    let size = counted(run.capacity as usize, if is_shared { "GPU slot" } else { run.unit });
    let figures = [
        (
            "Mean JCT",
            time(summary.mean_jct_s),
            "Job completion time: from submission to finish, averaged over finished jobs.",
        ),
        ("p95 wait", time(summary.p95_wait_s), "95% of finished jobs waited no longer than this."),
        (
            use_name,
            percent(mean_use),
            "The share of the cluster that jobs held, over the whole run.",
        ),
        (
            "GPU time lost to contention",
            if is_off { "–".to_owned() } else { percent(summary.contention_share) },
            "The share of held GPU time spent stalled because of other jobs.",
        ),
        (
            "Goodput",
            percent(summary.goodput),
            "The share of GPU time that was not lost to checkpoints, restarts and work redone.",
        ),
        ("Makespan", time(summary.makespan_s), "From the first submission to the last finish."),
    ];
    let mut figures = Vec::from(figures);
    figures.retain(|(name, ..)| match *name {
        "Goodput" => run.counts_gpus() && summary.lost_share > 0.0,
        name => run.counts_gpus() || !name.starts_with("GPU"),
    });
    let mut shown = Vec::new();
    if let Some(job) = featured {
        let mut own =
            [federated::figures(run.job(job)), transformer::figures(run.job(job))].concat();
        own.truncate(5);
        if let Some(goodput) = figures.iter().find(|(name, ..)| *name == "Goodput") {
            own.extend((!run.is_all_federated).then(|| goodput.clone()));
        }
        figures = own;
        if run.federated.len() + run.transformers.len() > 1 {
            let name = element("dd", "", vec![swatch(job), (&run.job(job).name).into()]);
            let meaning = "Whose figures these are. Select another job to see its own.";
            shown.push(described("div", "featured", meaning, vec![text("dt", "", "Job"), name]));
        }
    }
    let failed =
        if summary.failed > 0 { format!(", {} failed", summary.failed) } else { String::new() };
    let aliases =
        report.model_aliases.iter().map(|(alias, model)| format!("{alias} is read as {model}."));
    let aliases = aliases.collect::<Vec<_>>().join(" ");
    for (name, value, meaning) in &figures {
        let name = if featured.is_some() { &capitalised(name) } else { *name };
        shown.push(described(
            "div",
            "",
            meaning,
            vec![text("dt", "", name), text("dd", "", value)],
        ));
    }
    let scope = vec![
        text(
            "span",
            "",
            &format!("{} finished on {size}{failed}", counted(summary.finished, "job")),
        ),
        text("span", "", &format!("{fidelity} · seed {}", report.seed)),
    ];
    let warnings =
        report.warnings.iter().map(|warning| element("li", "caution", vec![with_code(warning)]));
    let aliases = (!aliases.is_empty()).then(|| text("li", "", &aliases));
    let parts = vec![
        tagged(
            "p",
            &["class", "aria-live"],
            &["finding", "polite"],
            vec![(&report.finding).into()],
        ),
        element("div", "figures", vec![element("dl", "", shown), element("p", "scope", scope)]),
        element("ul", "warnings", warnings.chain(aliases).collect()),
    ];
    labelled("section", "summary", "Summary", parts)
}
