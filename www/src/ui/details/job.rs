//! One job's account.

use trainyard::{JobReport, JobState, TrainingMetrics};
use yew::prelude::*;

use super::{LISTED, facts, federated, job_item, list, split_table, transformer, waits};
use crate::state::{Dispatch, Run};
use crate::ui::parts::{element, text, time_parts, with_code};
use crate::words::{counted, grouped, percent, prefixed, size, time};

pub fn about_job(run: &Run, job: &JobReport, dispatch: &Dispatch) -> Vec<Html> {
    let size = size(job);
    let caution = match &job.reason {
        Some(reason) if job.state == JobState::Rejected => {
            return vec![caution(&format!("Rejected: {reason}. It blocks nobody."))];
        }
        Some(reason) if job.state == JobState::Failed => caution(&format!("Failed: {reason}.")),
        Some(reason) => {
            caution(&format!("Still waiting when nothing more could happen: {reason}."))
        }
        None => Html::default(),
    };
    let mut hosts: Vec<String> =
        job.hosts.iter().take(LISTED).map(|share| share.host.to_string()).collect();
    hosts.extend((job.hosts.len() > LISTED).then(|| "…".to_owned()));
    let place = match hosts.len() {
        0 => size,
        1 => format!("{size} on host {}", hosts[0]),
        _ => format!("{size} on hosts {}", hosts.join(", ")),
    };
    let outcome = match job.slowdown {
        Some(slowdown) => format!("{}, {slowdown:.2}× its time alone", time(job.time_s.total())),
        None => job.state.name().to_owned(),
    };
    let preempted = (job.preemptions > 0).then(|| counted(job.preemptions as usize, "preemption"));
    let restarted = (job.restarts > 0).then(|| counted(job.restarts as usize, "restart"));
    let partition = job.partition.as_ref().map(|name| format!("partition {name}"));
    let about = [
        job.organisation.clone(),
        job.user.clone(),
        job.model.clone(),
        job.sync
            .clone()
            .filter(|_| job.gpus > 1 && job.transformer.is_none() || job.federated.is_some()),
        Some(place),
        partition,
        Some(outcome),
        preempted,
        restarted,
    ];
    let delays = job.delayed_by.iter().take(LISTED).map(|delay| {
        job_item(
            run,
            delay.job as u32,
            &format!(" at {}", delay.over),
            &time(delay.seconds),
            dispatch,
        )
    });
    let recorded = job.recorded_wait_s.map(|seconds| {
        ("its recorded wait", time(seconds), "What the trace says that it really waited.")
    });
    let uncertainty = (job.uncertainty_s > 0.0).then(|| {
        let meaning = "The standard error that skipping ahead leaves in its running time.";
        ("uncertainty", format!("± {}", time(job.uncertainty_s)), meaning)
    });
    let mut parts = vec![
        text("p", "", &about.into_iter().flatten().collect::<Vec<_>>().join(" · ")),
        caution,
        split_table(&time_parts(&job.time_s)),
        facts(uncertainty.as_slice()),
        facts(recorded.as_slice()),
        list("Why it waited", waits::reasons(run, job, dispatch)),
        list("It was slowed by", delays.collect()),
    ];
    if let Some(it) = &job.federated {
        let data = it.data.as_ref().map(|data| format!("Accuracy is measured on {data}."));
        let data = data.as_deref().unwrap_or("Timing alone is simulated: nothing is learned.");
        parts.extend([
            text("h3", "", "Rounds"),
            facts(&federated::figures(job)),
            text("p", "", data),
        ]);
    }
    if job.transformer.is_some() {
        parts.extend([text("h3", "", "Transformer"), facts(&transformer::figures(job))]);
    }
    if let Some(training) = &job.training {
        parts.extend([text("h3", "", "Training"), training_facts(training)]);
    }
    parts
}

fn caution(message: &str) -> Html {
    element("p", "caution", vec![with_code(message)])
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
