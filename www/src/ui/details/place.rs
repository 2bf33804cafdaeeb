//! A host, a switch or a link.

use trainyard::unstable::Selection;
use yew::prelude::*;

use super::{LISTED, facts, job_item, list};
use crate::state::{Look, Run};
use crate::ui::parts::{button, element, text};
use crate::ui::{ViewProps, failures, look};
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

pub fn about_node(props: &ViewProps, node: u32) -> Vec<Html> {
    let (run, about) = (&props.scene.run, props.scene.run.node(node));
    let mut stated = Vec::new();
    let mut state =
        |name, value: Option<String>| stated.extend(value.map(|value| (name, value, "")));
    if about.height == 0 {
        state("GPUs", (about.gpus > 0).then(|| format!("{} × {}", about.gpus, about.gpu)));
        state("of which usable", about.usable_gpus.as_ref().map(|usable| usable.len().to_string()));
        state("jobs per GPU", (about.jobs_per_gpu > 1).then(|| about.jobs_per_gpu.to_string()));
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
    vec![
        facts(&stated),
        failures::of_node(props, node),
        users(props, node, Run::tree),
        uplink.unwrap_or_default(),
    ]
}

pub fn about_uplink(props: &ViewProps, node: u32) -> Vec<Html> {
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
    let mut senders = Vec::new();
    if let Some(link) = traffic {
        for part in &link.by_job {
            let share = percent(part.bytes / link.bytes);
            senders.push(job_item(run, part.job as u32, "", &share, &props.dispatch));
        }
    }
    vec![
        text("p", "", &about),
        facts(&rows),
        failures::of_node(props, node),
        list("Its traffic, by job", senders),
        users(props, node, Run::route),
    ]
}
