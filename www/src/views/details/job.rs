//! One job's account.

use trainyard::{JobReport, JobState, TrainingMetrics};
use yew::prelude::*;

use super::{Fact, LISTED, facts, federated, job_item, list, split_table, transformer, waits};
use crate::results::Run;
use crate::state::Dispatch;
use crate::widgets::{time_parts, with_code};
use crate::words::{counted, grouped, percent, prefixed, size, time};

pub fn about_job(run: &Run, job: &JobReport, dispatch: &Dispatch) -> Html {
    let caution = job.reason.as_ref().map(|reason| match job.state {
        JobState::Rejected => format!("Rejected: {reason}. It blocks nobody."),
        JobState::Failed => format!("Failed: {reason}."),
        JobState::Cancelled => format!("Cancelled: {reason}."),
        _ => format!("Still waiting when nothing more could happen: {reason}."),
    });
    let caution = caution.map(|text| html! { <p class="caution">{with_code(&text)}</p> });
    if job.state == JobState::Rejected {
        return caution.unwrap_or_default();
    }
    let delays = job.delayed_by.iter().take(LISTED).map(|delay| {
        job_item(
            run,
            delay.job as u32,
            &format!(" at {}", delay.over),
            &time(delay.seconds),
            dispatch,
        )
    });
    html! {
        <>
            <p>{outline(run, job)}</p>
            {caution}
            {split_table(&time_parts(&job.time_s), time)}
            {facts(&about_times(run, job))}
            {list("Why it waited", "Its waiting time, by what kept it from starting.", waits::reasons(run, job, dispatch))}
            {list("It was slowed by", "Its contention time, by neighbour and by what they shared.", delays)}
            if let Some(federation) = &job.federated {
                <h3>{"Rounds"}</h3>
                {facts(&federated::figures(job))}
                if let Some(data) = &federation.data {
                    <p>{format!("Accuracy is measured on {data}.")}</p>
                } else {
                    <p>{"Timing alone is simulated: nothing is learned."}</p>
                }
            }
            if job.transformer.is_some() {
                <h3>{"Transformer"}</h3>
                {facts(&transformer::figures(job))}
            }
            if let Some(training) = &job.training {
                <h3>{"Training"}</h3>
                {training_facts(training)}
            }
        </>
    }
}

/// Whose it is, where it ran and how it fared, on one line.
fn outline(run: &Run, job: &JobReport) -> String {
    let names = job
        .hosts
        .iter()
        .take(LISTED)
        .map(|share| run.node(share.host).name.trim_start_matches("host "));
    let hosts: Vec<&str> = names.chain((job.hosts.len() > LISTED).then_some("…")).collect();
    let place = match hosts[..] {
        [] => size(job),
        [only] => format!("{} on host {only}", size(job)),
        _ => format!("{} on hosts {}", size(job), hosts.join(", ")),
    };
    let outcome = match job.slowdown {
        Some(slowdown) => format!("{}, {slowdown:.2}× its time alone", time(job.time_s.total())),
        None => job.state.name().to_owned(),
    };
    let synchronises = job.gpus > 1 && job.transformer.is_none() || job.federated.is_some();
    let stops = |count: u32, cause| {
        (count > 0).then(|| format!("stopped by {}", counted(count as usize, cause)))
    };
    let parts = [
        job.organisation.clone(),
        job.user.clone(),
        job.model.clone(),
        if synchronises { job.sync.clone() } else { None },
        Some(place),
        job.partition.as_ref().map(|name| format!("partition {name}")),
        job.qos.as_ref().map(|name| format!("QOS {name}")),
        Some(outcome),
        stops(job.preemptions, "preemption"),
        stops(job.restarts, "failure"),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(" · ")
}

fn about_times(run: &Run, job: &JobReport) -> Vec<Fact> {
    let mut facts = Vec::new();
    if run.layout.epoch_s.is_some() {
        facts.push(("submitted", run.moment(job.submit_s), "When it joined the queue."));
    }
    let recorded =
        job.recorded_wait_s.map(time).or(job.was_pending.then(|| "still pending".to_owned()));
    if let Some(wait) = recorded {
        facts.push(("its recorded wait", wait, "What the trace says that it really waited."));
    }
    if run.report.jobs.len() > 1
        && let Some(fairness) = job.finish_time_fairness
    {
        let meaning = "Its completion time over what it would take with an equal share of the cluster to itself. Above 1, sharing has cost it.";
        facts.push(("finish-time fairness", format!("{fairness:.2}×"), meaning));
    }
    if job.uncertainty_s > 0.0 {
        let meaning = "The standard error that skipping ahead leaves in its running time.";
        facts.push(("uncertainty", format!("± {}", time(job.uncertainty_s)), meaning));
    }
    facts
}

fn training_facts(training: &TrainingMetrics) -> Html {
    let compressed = training.compressed_elements as f64;
    let all = [
        ("iterations", grouped(training.iterations), "How many it ran."),
        (
            "one iteration",
            time(training.contiguous_iteration_s),
            "From the first forward step to the end of layer 0's update.",
        ),
        (
            "GPUs computing",
            percent(training.gpu_utilisation),
            "The share of its running time in forward and backward steps.",
        ),
        (
            "sent",
            prefixed(training.sent_bits / 8.0, "B"),
            "By all its hosts, with headers and retransmissions.",
        ),
        (
            "exchanging",
            time(training.exchange_s),
            "From each iteration's first ready tensor to its last aggregated one.",
        ),
        (
            "of which not sending",
            time(training.exchange_delay_s),
            "Waiting for tensors, compression or the collective scheduler.",
        ),
        ("rate per host", prefixed(training.mean_bandwidth_bps, "bps"), "While exchanging."),
        (
            "compressed",
            percent(compressed / (compressed + training.uncompressed_elements as f64)),
            "The share of its gradients.",
        ),
        (
            "retransmissions",
            grouped(training.retransmissions),
            "Packets sent again after a time-out.",
        ),
    ];
    // The rest are about the network.
    facts(if training.sent_bits > 0.0 { &all } else { &all[..3] })
}
