//! The cluster map, which moves with the cursor.

mod arrows;
mod failures;
mod geometry;
mod holdings;
mod paint;
mod roles;
mod zones;

use yew::prelude::*;

use super::ViewProps;
use super::failures::in_brief;
use crate::canvas::{Point, Subject, job_colour, use_canvas};
use crate::state::{Action, Focus, Look};
use crate::widgets::panes::{Pane, PaneButtons};
use crate::widgets::{job_link, key};
use crate::words::{counted, grouped, percent};

const QUEUE_SHOWN: usize = 6;

#[derive(PartialEq, Properties)]
pub struct MapProps {
    pub view: ViewProps,
    pub is_folded: bool,
}

#[component]
pub fn Map(MapProps { view, is_folded }: &MapProps) -> Html {
    let (run, cursor) = (&view.scene.run, view.focus.cursor);
    let jobs = run.running_at(cursor);
    let held = percent(run.usage.all.held.at(cursor) / run.capacity.max(1.0));
    let waiting = match run.usage.all.queue.at(cursor) as u64 {
        0 => "none waiting".to_owned(),
        jobs => format!("{} waiting", grouped(jobs)),
    };
    html! {
        <section class={classes!("panel", "map", is_folded.then_some("folded"))} aria-label="Cluster">
            <div class="heading">
                <h2>{"Cluster"}</h2>
                <div class="queue">
                    <small>{format!("{} running", counted(jobs.len(), "job"))}<span class="roomy">{format!(" on {held} of the {}s", run.unit)}</span></small>
                    <small>{waiting}</small>
                    <small class="broken">{in_brief(run, cursor)}</small>
                    {for run.waiting_at(cursor, QUEUE_SHOWN).into_iter().map(|job| job_link(run, job, &view.dispatch))}
                </div>
                <PaneButtons pane={Pane::Map} {is_folded} />
            </div>
            if !*is_folded {
                <Drawing view={view.clone()} {jobs} />
            }
        </section>
    }
}

#[derive(PartialEq, Properties)]
struct DrawingProps {
    view: ViewProps,
    /// The jobs that run at the cursor.
    jobs: Vec<u32>,
}

#[component]
fn Drawing(
    DrawingProps { view: ViewProps { scene, focus, dispatch }, jobs }: &DrawingProps,
) -> Html {
    let (run, focus) = (&scene.run, *focus);
    // Zooming leaves the map as it is and, without traffic, playing changes only what jobs hold.
    let subject = |cursor| {
        let focus = Focus { cursor, window: run.extent, speed: 0.0, ..focus };
        Some(Subject { scene: scene.clone(), focus, scrolled: 0.0, variant: 0 })
    };
    let has_traffic = !run.report.links.is_empty();
    let has_routes = has_traffic || focus.job().is_some_and(|job| run.job(job).sync.is_some());
    let painted = scene.clone();
    let canvas = use_canvas(
        subject(if has_routes { focus.cursor } else { 0.0 }),
        Box::new(move |painter| paint::cluster(painter, &painted, focus)),
    );
    let label = format!(
        "Map of the cluster, with {} running. The arrow keys select its hosts, links and switches. The Jobs and Network tabs have the same facts as tables.",
        counted(jobs.len(), "job")
    );
    let (painted, jobs, roles) = (run.clone(), jobs.clone(), roles::roles(run, jobs, focus.cursor));
    let role = roles.first().map(|(.., [name, _])| *name);
    let overlay = use_canvas(
        subject(focus.cursor),
        Box::new(move |painter| {
            paint::jobs(painter, &painted, focus, &jobs);
            roles::paint(painter, &painted, &roles);
            failures::paint(painter, &painted, focus.cursor);
        }),
    );
    let (picked, selector) = (scene.clone(), dispatch.clone());
    let onclick = move |event: MouseEvent| {
        let (point, bounds) = Point::of(&event);
        selector.dispatch(Action::Look(Look::Select(paint::pick(&picked, focus, bounds, point))));
    };
    let (walked, selector) = (run.clone(), dispatch.clone());
    let onkeydown = move |event: KeyboardEvent| {
        if !event.alt_key()
            && let Some(next) = arrows::step(&walked, focus.selection, &event.key())
        {
            event.prevent_default();
            selector.dispatch(Action::Look(Look::Select(Some(next))));
        }
    };
    let has_parallel_links =
        run.overview.series.cables.iter().any(|cable| !cable.busiest_link.is_empty());
    html! {
        <>
            <div class="surface">
                <canvas ref={canvas} role="img" aria-label={label} tabindex="0" {onclick} {onkeydown} />
                <canvas ref={overlay} class="overlay" aria-hidden="true" />
            </div>
            <small class="key">
                for (kind, name) in (0..).zip(&run.kinds_of_host.names) {
                    <span><i class="zone" style={format!("background: var({})", job_colour(zones::colour(kind)))} />{name}</span>
                }
                if let Some(rails) = run.rails() {
                    {key("rails", &format!("{rails} rails in each rack"))}
                }
                if let Some(role) = role {
                    {key("diamond", role)}
                }
                if has_traffic {
                    {key("stroke communication", "load")}
                    {key("stroke contention", "full and shared")}
                }
                if has_parallel_links {
                    {key("stroke strand", "one of its links is full")}
                }
            </small>
        </>
    }
}
