//! A host, a switch or a link.

use trainyard::unstable::Selection;
use yew::prelude::*;

use super::{LISTED, facts, job_item, list};
use crate::results::{Run, partitions_of};
use crate::state::Look;
use crate::views::{ViewProps, failures};
use crate::widgets::look;
use crate::words::{grouped, percent, prefixed, size, time};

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
        let what = run.job(job).model.clone().unwrap_or_else(|| size(run.job(job)));
        job_item(run, job, "", &what, dispatch)
    };
    list("Used now by", "The jobs that run there at the cursor.", jobs.map(item))
}

pub fn about_node(props: &ViewProps, node: u32) -> Html {
    let (run, about) = (&props.scene.run, props.scene.run.node(node));
    let mut stated = Vec::new();
    let mut state =
        |name, value: Option<String>, meaning| stated.extend(value.map(|it| (name, it, meaning)));
    if about.height == 0 {
        let (usable, partitions) = (
            about.usable_gpus.as_ref(),
            partitions_of(&run.layout, node).collect::<Vec<_>>().join(", "),
        );
        let memory =
            about.memory_bytes.map(|bytes| format!("{} GiB", bytes as f64 / f64::from(1 << 30)));
        state(
            "GPUs",
            (about.gpus > 0).then(|| format!("{} × {}", about.gpus, about.gpu)),
            "All that it has.",
        );
        state(
            "of which usable",
            usable.map(|it| it.len().to_string()),
            "Those that jobs may have.",
        );
        let sharing = (about.jobs_per_gpu > 1).then(|| about.jobs_per_gpu.to_string());
        state("jobs per GPU", sharing, "How many jobs can share one of its GPUs.");
        state("cores", about.cpus.map(|cpus| cpus.to_string()), "For the jobs that ask for cores.");
        state("memory", memory, "For the jobs that ask for memory.");
        state(
            "partitions",
            Some(partitions).filter(|it| !it.is_empty()),
            "Those that it belongs to.",
        );
    } else {
        let children = (0..node).filter(|child| run.parent(*child) == Some(node)).count();
        state(
            "directly under it",
            Some(grouped(children as u64)),
            "The hosts or switches that it joins.",
        );
        let rails = run.rails();
        if about.height == 1 {
            state(
                "rails",
                rails.map(|it| it.to_string()),
                "Each of a host's network cards has its own switch here.",
            );
        }
    }
    html! {
        <>
            {facts(&stated)}
            {failures::of_node(props, node)}
            {users(props, node, Run::tree)}
            if let Some(uplink) = &about.uplink {
                <p>
                    <button onclick={look(&props.dispatch, Look::Select(Some(Selection::Uplink(node))))}>
                        {format!("See {}", uplink.name)}
                    </button>
                </p>
            }
        </>
    }
}

pub fn about_uplink(props: &ViewProps, node: u32) -> Html {
    let ViewProps { scene, focus, dispatch } = props;
    let run = &scene.run;
    let Some(uplink) = &run.node(node).uplink else { return Html::default() };
    let traffic = run.report.links.iter().find(|link| link.node == node);
    let mut rows = vec![
        (
            "load now",
            percent(scene.load(node, focus.cursor)),
            "In its busier direction, around the cursor.",
        ),
        ("mean load", percent(traffic.map_or(0.0, |link| link.utilisation)), "Over the whole run."),
        (
            "carried",
            prefixed(traffic.map_or(0.0, |link| link.bytes), "B"),
            "In its busier direction, with headers.",
        ),
    ];
    if let Some(load) = scene.busiest_link(node, focus.cursor) {
        let meaning = "Of its parallel links. Routing can fill one while others are idle.";
        rows.insert(1, ("busiest link now", percent(load), meaning));
    }
    let senders = traffic.iter().flat_map(|link| {
        link.by_job.iter().map(|part| {
            job_item(run, part.job as u32, "", &percent(part.bytes / link.bytes), dispatch)
        })
    });
    html! {
        <>
            <p>{format!("To {} · {} each way · {} delay", run.node(uplink.parent).name, uplink.bandwidth, time(uplink.delay_s))}</p>
            {facts(&rows)}
            {failures::of_node(props, node)}
            {list("Its traffic, by job", "Each job's share of the bytes in its busier direction.", senders)}
            {users(props, node, Run::route)}
        </>
    }
}
