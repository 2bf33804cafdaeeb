//! The cluster map, which moves with the cursor.

mod geometry;
mod holdings;
mod paint;

use yew::prelude::*;

use super::ViewProps;
use super::parts::job_link;
use crate::canvas::{Point, Subject, use_canvas};
use crate::state::{Action, Focus, Look};
use crate::words::{counted, grouped, percent};

const QUEUE_SHOWN: usize = 8;

#[component]
pub fn Map(ViewProps { scene, focus, dispatch }: &ViewProps) -> Html {
    let (painted, picked, focus, selector) =
        (scene.clone(), scene.clone(), *focus, dispatch.clone());
    // Zooming leaves the map as it is.
    let unzoomed = Focus { window: scene.run.extent, speed: 0.0, ..focus };
    let subject = Subject { scene: scene.clone(), focus: unzoomed, scrolled: 0.0 };
    let canvas = use_canvas(
        Some(subject),
        Box::new(move |painter| paint::cluster(painter, &painted, focus)),
    );
    let onclick = move |event: MouseEvent| {
        let (point, bounds) = Point::of(&event);
        selector.dispatch(Action::Look(Look::Select(paint::pick(
            &picked,
            focus.cursor,
            bounds,
            point,
        ))));
    };
    let run = &scene.run;
    let waiting = run.usage.all.queue.at(focus.cursor) as u64;
    let running = format!("{} running", counted(run.running_at(focus.cursor).len(), "job"));
    let held = percent(run.usage.all.held.at(focus.cursor) / run.capacity.max(1.0));
    html! {
        <section class="panel map" aria-label="Cluster">
            <div class="heading">
                <h2>{"Cluster"}</h2>
                <small>{&running}<span class="roomy">{format!(" on {held} of the {}s", run.unit)}</span></small>
                <div class="queue">
                    <small>{if waiting == 0 { "none waiting".to_owned() } else { format!("{} waiting", grouped(waiting)) }}</small>
                    {for run.waiting_at(focus.cursor, QUEUE_SHOWN).into_iter().map(|job| job_link(run, job, dispatch))}
                </div>
                if !run.report.links.is_empty() {
                    <small class="key"><i class="stroke communication" />{"load"}<i class="stroke contention" />{"full and shared"}</small>
                }
            </div>
            <div class="surface">
                <canvas ref={canvas} role="img" aria-label={format!("Map of the cluster, with {running}. The Jobs and Network tabs have the same facts as tables.")} {onclick} />
            </div>
        </section>
    }
}
