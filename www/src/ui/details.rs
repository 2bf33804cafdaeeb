//! The selected job, host, switch or link: where its time went, and because of whom.

use trainyard::unstable::Selection;
use trainyard::{JobReport, TimeSplit, TrainingMetrics};
use yew::prelude::*;

use super::parts::{TimePart, icon_button, icons, job_link, split_bar, swatch, time_parts};
use super::{ViewProps, look};
use crate::state::{Dispatch, Look, Run, Same};
use crate::words::{counted, grouped, percent, prefixed, size, time};

/// How many jobs or hosts a list names.
const LISTED: usize = 8;

#[component]
pub fn Details(props: &ViewProps) -> Html {
    let (run, dispatch) = (&props.scene.run, &props.dispatch);
    let (title, body) = match props.focus.selection {
        None => (
            html! { "Where the time went" },
            html! { <Account run={run.clone()} job={None} dispatch={dispatch.clone()} /> },
        ),
        Some(Selection::Job(job)) => (
            html! { <>{swatch(job)}{&run.job(job).name}</> },
            html! { <Account run={run.clone()} job={Some(job)} dispatch={dispatch.clone()} /> },
        ),
        Some(Selection::Node(node)) => (html! { {&run.node(node).name} }, about_node(props, node)),
        Some(Selection::Uplink(node)) => (
            html! { {run.node(node).uplink.as_ref().map_or("", |uplink| &uplink.name)} },
            about_uplink(props, node),
        ),
    };
    html! {
        <section class="panel details" aria-label="Details">
            <div class="heading">
                <h2>{title}</h2>
                if props.focus.selection.is_some() {
                    {icon_button(icons::CLOSE, "Clear the selection", look(dispatch, Look::Select(None)))}
                }
            </div>
            <div class="body" tabindex="0">{body}</div>
        </section>
    }
}

#[derive(PartialEq, Properties)]
struct AccountProps {
    run: Same<Run>,
    /// `None` for all of them.
    job: Option<u32>,
    dispatch: Dispatch,
}

/// It does not follow the cursor, so it is not rendered again while playing.
#[component]
fn Account(AccountProps { run, job, dispatch }: &AccountProps) -> Html {
    job.map_or_else(|| about_all(run, dispatch), |job| about_job(run, run.job(job), dispatch))
}

fn split_table(parts: &[TimePart]) -> Html {
    let total: f64 = parts.iter().map(|(.., seconds)| seconds).sum();
    html! {
        <>
            {split_bar(parts)}
            <dl class="facts shares">
                for (name, meaning, seconds) in parts.iter().filter(|(.., seconds)| *seconds > 0.0) {
                    <div title={*meaning}>
                        <dt><i class={*name} />{*name}</dt>
                        <dd>{time(*seconds)}</dd>
                        <dd>{percent(seconds / total)}</dd>
                    </div>
                }
            </dl>
        </>
    }
}

/// Names, values and meanings.
fn facts(rows: impl IntoIterator<Item = (&'static str, String, &'static str)>) -> Html {
    html! { <dl class="facts">for (name, value, meaning) in rows { <div title={meaning}><dt>{name}</dt><dd>{value}</dd></div> }</dl> }
}

fn list(title: &'static str, items: impl Iterator<Item = Html>) -> Html {
    let items: Vec<Html> = items.take(LISTED).collect();
    html! { if !items.is_empty() { <h3>{title}</h3><ul class="causes">for item in items { <li>{item}</li> }</ul> } }
}

fn about_all(run: &Run, dispatch: &Dispatch) -> Html {
    let mut parts = time_parts(&TimeSplit::default());
    for job in &run.report.jobs {
        parts.iter_mut().zip(time_parts(&job.time_s)).for_each(|(sum, part)| sum.2 += part.2);
    }
    let delay = |job: &u32| run.job(*job).time_s.waiting + run.job(*job).time_s.contention;
    let mut delayed: Vec<u32> =
        run.by_submission.iter().copied().filter(|job| delay(job) > 0.0).collect();
    delayed.sort_by(|a, b| delay(b).total_cmp(&delay(a)));
    let delayed = delayed.iter().map(
        |job| html! { <><span>{job_link(run, *job, dispatch)}</span><b>{time(delay(job))}</b></> },
    );
    html! {
        <>
            <p>{format!("Shares of completion time, summed over {}.", counted(run.by_submission.len(), "job"))}</p>
            {split_table(&parts)}
            {list("Most delayed by others", delayed)}
        </>
    }
}

fn about_job(run: &Run, job: &JobReport, dispatch: &Dispatch) -> Html {
    let size = size(job);
    if let Some(reason) = &job.reason {
        return html! { <p class="caution">{format!("Rejected: {reason}. It blocks nobody.")}</p> };
    }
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
    let waits = job.waiting_s.iter().map(
        |(reason, seconds)| html! { <><span>{reason.phrase()}</span><b>{time(*seconds)}</b></> },
    );
    let delays = job.delayed_by.iter().map(|delay| {
        html! { <><span>{job_link(run, delay.job as u32, dispatch)}{format!(" at {}", delay.over)}</span><b>{time(delay.seconds)}</b></> }
    });
    html! {
        <>
            <p>{[job.organisation.clone(), job.model.clone(), Some(place), Some(outcome), preempted].into_iter().flatten().collect::<Vec<_>>().join(" · ")}</p>
            {split_table(&time_parts(&job.time_s))}
            {list("It waited", waits)}
            {list("It was slowed by", delays)}
            {facts(job.recorded_wait_s.map(|seconds| ("its recorded wait", time(seconds), "What the trace says that it really waited.")))}
            if let Some(training) = &job.training {
                <h3>{"Training"}</h3>
                {training_facts(training)}
            }
        </>
    }
}

fn training_facts(training: &TrainingMetrics) -> Html {
    let compressed = training.compressed_elements as f64;
    let always = [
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
    ];
    let on_the_network = [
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
    facts(always.into_iter().chain(on_the_network.into_iter().filter(|_| training.sent_bits > 0.0)))
}

/// The jobs at the cursor that have `node` among their `nodes`.
fn users(
    ViewProps { scene, focus, dispatch }: &ViewProps,
    node: u32,
    nodes: fn(&Run, u32, f64) -> Vec<u32>,
) -> Html {
    let run = &scene.run;
    let jobs =
        run.running_at(focus.cursor).filter(|job| nodes(run, *job, focus.cursor).contains(&node));
    list("Used now by", jobs.map(|job| html! { <><span>{job_link(run, job, dispatch)}</span><b>{run.job(job).model.clone()}</b></> }))
}

fn about_node(props: &ViewProps, node: u32) -> Html {
    let (run, about) = (&props.scene.run, props.scene.run.node(node));
    let children = (0..node).filter(|child| run.parent(*child) == Some(node)).count();
    let stated = [
        ("GPUs", Some(format!("{} × {}", about.gpus, about.gpu))),
        ("CPUs", about.cpus.map(|cpus| cpus.to_string())),
        (
            "memory",
            about.memory_bytes.map(|bytes| format!("{} GiB", bytes as f64 / f64::from(1 << 30))),
        ),
    ];
    html! {
        <>
            if about.height == 0 {
                {facts(stated.into_iter().filter_map(|(name, value)| Some((name, value?, ""))))}
            } else {
                {facts([("children", grouped(children as u64), "The hosts or switches directly under it.")])}
            }
            {users(props, node, Run::tree)}
            if let Some(uplink) = &about.uplink {
                <p><button onclick={look(&props.dispatch, Look::Select(Some(Selection::Uplink(node))))}>{format!("See {}", uplink.name)}</button></p>
            }
        </>
    }
}

fn about_uplink(props: &ViewProps, node: u32) -> Html {
    let run = &props.scene.run;
    let Some(uplink) = &run.node(node).uplink else { return Html::default() };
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
    html! {
        <>
            <p>{format!("To {} · {} each way · {} delay", run.node(uplink.parent).name, uplink.bandwidth, time(uplink.delay_s))}</p>
            {facts(rows)}
            {users(props, node, Run::route)}
        </>
    }
}
