//! The cluster map, which moves with the cursor.

mod geometry;
mod paint;

use yew::prelude::*;

use super::ViewProps;
use super::parts::job_link;
use crate::canvas::{Point, use_canvas};
use crate::state::{Action, Look};
use crate::words::{counted, grouped};

const QUEUE_SHOWN: usize = 8;

#[component]
pub fn Map(ViewProps { scene, focus, dispatch }: &ViewProps) -> Html {
    let (painted, picked, focus, selector) =
        (scene.clone(), scene.clone(), *focus, dispatch.clone());
    let canvas = use_canvas(move |painter| paint::cluster(painter, &painted, focus));
    let clicked = canvas.clone();
    let onclick = move |event: MouseEvent| {
        let (point, bounds) = Point::of(&event, &clicked);
        selector.dispatch(Action::Look(Look::Select(paint::pick(
            &picked,
            focus.cursor,
            bounds,
            point,
        ))));
    };
    let run = &scene.run;
    let waiting: Vec<u32> = run.waiting_at(focus.cursor).collect();
    let running = format!("{} running", counted(run.running_at(focus.cursor).count(), "job"));
    html! {
        <section class="panel map" aria-label="Cluster">
            <div class="heading">
                <h2>{"Cluster"}</h2>
                <small>{&running}</small>
                <div class="queue">
                    <small>{if waiting.is_empty() { "none waiting".to_owned() } else { format!("{} waiting", grouped(waiting.len() as u64)) }}</small>
                    {for waiting.iter().take(QUEUE_SHOWN).map(|job| job_link(run, *job, dispatch))}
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
