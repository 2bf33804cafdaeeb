//! The selected job, host, switch or link: where its time went, and because of whom.

mod waits;

use trainyard::unstable::Selection;
use trainyard::{JobReport, JobState, TimeSplit, TrainingMetrics};
use yew::prelude::*;

use super::parts::{
    TimePart, button, described, element, icon_button, icons, job_link, split_bar, still, swatch,
    text, time_parts, with_code,
};
use super::{ViewProps, look};
use crate::order::ascending;
use crate::state::{Dispatch, Look, Run};
use crate::words::{counted, grouped, percent, prefixed, size, time};

/// How many jobs or hosts a list names.
const LISTED: usize = 8;

pub fn details(props: &ViewProps) -> Html {
    let (run, dispatch) = (&props.scene.run, &props.dispatch);
    let account = |job: Option<u32>| {
        let dispatch = dispatch.clone();
        still(
            run,
            job,
            Box::new(move |run| {
                let parts = match job {
                    Some(job) => about_job(run, run.job(job), &dispatch),
                    None => about_all(run, &dispatch),
                };
                parts.into_iter().collect()
            }),
        )
    };
    let (title, body): (Vec<Html>, _) = match props.focus.selection {
        None => (vec!["Where the time went".into()], vec![account(None)]),
        Some(Selection::Job(job)) => {
            (vec![swatch(job), (&run.job(job).name).into()], vec![account(Some(job))])
        }
        Some(Selection::Node(node)) => {
            (vec![(&run.node(node).name).into()], about_node(props, node))
        }
        Some(Selection::Uplink(node)) => (
            vec![run.node(node).uplink.as_ref().map_or("", |uplink| &uplink.name).into()],
            about_uplink(props, node),
        ),
    };
    html! {
        <section class="panel details" aria-label="Details">
            <div class="heading">
                {element("h2", "", title)}
                if props.focus.selection.is_some() {
                    {icon_button(icons::CLOSE, "Clear the selection", look(dispatch, Look::Select(None)))}
                }
            </div>
            <div class="body" tabindex="0">{for body}</div>
        </section>
    }
}

fn split_table(parts: &[TimePart]) -> Html {
    let total: f64 = parts.iter().map(|(.., seconds)| seconds).sum();
    let rows =
        parts.iter().filter(|(.., seconds)| *seconds > 0.0).map(|&(name, meaning, seconds)| {
            let name = element("dt", "", vec![element("i", name, Vec::new()), name.into()]);
            let (seconds, share) = (time(seconds), percent(seconds / total));
            described(
                "div",
                "",
                meaning,
                vec![name, text("dd", "", &seconds), text("dd", "", &share)],
            )
        });
    [split_bar(parts), element("dl", "facts shares", rows.collect())].into_iter().collect()
}

/// A name, a value and a meaning.
type Fact = (&'static str, String, &'static str);

fn facts(facts: &[Fact]) -> Html {
    let row = |(name, value, meaning): &Fact| {
        described("div", "", meaning, vec![text("dt", "", name), text("dd", "", value)])
    };
    element("dl", "facts", facts.iter().map(row).collect())
}

fn list(title: &str, items: Vec<Vec<Html>>) -> Html {
    if items.is_empty() {
        return Html::default();
    }
    let items = items.into_iter().map(|item| element("li", "", item));
    [text("h3", "", title), element("ul", "causes", items.collect())].into_iter().collect()
}

/// An item of a list: a job, some words after its name, and a figure.
fn job_item(run: &Run, job: u32, words: &str, figure: &str, dispatch: &Dispatch) -> Vec<Html> {
    vec![
        element("span", "", vec![job_link(run, job, dispatch), words.into()]),
        text("b", "", figure),
    ]
}

fn about_all(run: &Run, dispatch: &Dispatch) -> Vec<Html> {
    let (jobs, mut parts) = (&run.report.jobs, time_parts(&TimeSplit::default()));
    for job in jobs {
        parts.iter_mut().zip(time_parts(&job.time_s)).for_each(|(sum, part)| sum.2 += part.2);
    }
    let delay = |job: usize| jobs[job].time_s.waiting + jobs[job].time_s.contention;
    let delayed = ascending(jobs.len(), &|job| -delay(job))
        .into_iter()
        .take(LISTED)
        .filter(|job| delay(*job) > 0.0);
    let delayed = delayed.map(|job| job_item(run, job as u32, "", &time(delay(job)), dispatch));
    vec![
        text(
            "p",
            "",
            &format!("Completion time, summed over {}.", counted(run.lives.len(), "job")),
        ),
        split_table(&parts),
        list("Most delayed by others", delayed.collect()),
    ]
}

fn about_job(run: &Run, job: &JobReport, dispatch: &Dispatch) -> Vec<Html> {
    let size = size(job);
    let caution = match &job.reason {
        Some(reason) if job.state == JobState::Rejected => {
            return vec![caution(&format!("Rejected: {reason}. It blocks nobody."))];
        }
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
    let partition = job.partition.as_ref().map(|name| format!("partition {name}"));
    let about = [
        job.organisation.clone(),
        job.user.clone(),
        job.model.clone(),
        Some(place),
        partition,
        Some(outcome),
        preempted,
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
    let mut parts = vec![
        text("p", "", &about.into_iter().flatten().collect::<Vec<_>>().join(" · ")),
        caution,
        split_table(&time_parts(&job.time_s)),
        facts(recorded.as_slice()),
        list("Why it waited", waits::reasons(run, job, dispatch)),
        list("It was slowed by", delays.collect()),
    ];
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

/// The jobs at the cursor that have `node` among their `nodes`.
fn users(
    ViewProps { scene, focus, dispatch }: &ViewProps,
    node: u32,
    nodes: fn(&Run, u32, f64) -> Vec<u32>,
) -> Html {
    let run = &scene.run;
    let jobs = run.running_at(focus.cursor).into_iter();
    let jobs = jobs.filter(|job| nodes(run, *job, focus.cursor).contains(&node)).take(LISTED);
    let item = |job| {
        job_item(
            run,
            job,
            "",
            &run.job(job).model.clone().unwrap_or_else(|| size(run.job(job))),
            dispatch,
        )
    };
    list("Used now by", jobs.map(item).collect())
}

fn about_node(props: &ViewProps, node: u32) -> Vec<Html> {
    let (run, about) = (&props.scene.run, props.scene.run.node(node));
    let mut stated = Vec::new();
    let mut state =
        |name, value: Option<String>| stated.extend(value.map(|value| (name, value, "")));
    if let Some(rules) = run.gpu_rules.get(node as usize) {
        let usable = (0..about.gpus).filter(|gpu| rules.is_usable(*gpu)).count() as u32;
        state("GPUs", (about.gpus > 0).then(|| format!("{} × {}", about.gpus, about.gpu)));
        state("of which usable", (usable < about.gpus).then(|| usable.to_string()));
        state("jobs per GPU", (rules.jobs_per_gpu > 1).then(|| rules.jobs_per_gpu.to_string()));
        state("cores", about.cpus.map(|cpus| cpus.to_string()));
        state(
            "memory",
            about.memory_bytes.map(|bytes| format!("{} GiB", bytes as f64 / f64::from(1 << 30))),
        );
    } else {
        let children = (0..node).filter(|child| run.parent(*child) == Some(node)).count();
        state("directly under it", Some(grouped(children as u64)));
    }
    let uplink = about.uplink.as_ref().map(|uplink| {
        let select = look(&props.dispatch, Look::Select(Some(Selection::Uplink(node))));
        element("p", "", vec![button(&format!("See {}", uplink.name), select)])
    });
    vec![facts(&stated), users(props, node, Run::tree), uplink.unwrap_or_default()]
}

fn about_uplink(props: &ViewProps, node: u32) -> Vec<Html> {
    let run = &props.scene.run;
    let Some(uplink) = &run.node(node).uplink else { return Vec::new() };
    let traffic = run.report.links.iter().find(|link| link.node == node);
    let rows = [
        (
            "load now",
            percent(props.scene.load(node, props.focus.cursor)),
            "In its busier direction, around the cursor.",
        ),
        ("mean load", percent(traffic.map_or(0.0, |link| link.utilisation)), "Over the whole run."),
        (
            "carried",
            prefixed(traffic.map_or(0.0, |link| link.bytes), "B"),
            "In its busier direction, with headers.",
        ),
    ];
    let about = format!(
        "To {} · {} each way · {} delay",
        run.node(uplink.parent).name,
        uplink.bandwidth,
        time(uplink.delay_s)
    );
    vec![text("p", "", &about), facts(&rows), users(props, node, Run::route)]
}
