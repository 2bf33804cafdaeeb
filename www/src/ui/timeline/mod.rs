//! The timeline: from whole jobs down to each layer's forward, backward and aggregation.

mod paint;
mod rows;

use rows::{row_at, rows};
use trainyard::unstable::{Selection, SpanRecord, Step};
use yew::prelude::*;

use super::ViewProps;
use super::gestures::TimeCanvas;
use crate::canvas::axis::Frame;
use crate::canvas::{Point, use_canvas};
use crate::state::{Action, Focus, Look, Run, Scene, Window, spans_of};
use crate::words::time;

/// How much the timeline can show at its present zoom.
#[derive(Clone, Copy, PartialEq)]
enum Depth {
    /// No job in view has layers.
    Jobs,
    TooFar,
    /// There is room for steps, but they have not been recorded.
    Unrecorded,
    Steps,
}

#[component]
pub fn Timeline(ViewProps { scene, focus, dispatch }: &ViewProps) -> Html {
    let (depth, hovered) = (use_state_eq(|| Depth::Jobs), use_state_eq(|| None));
    let (painted, focus, found) = (scene.clone(), *focus, depth.setter());
    let canvas = use_canvas(move |painter| {
        let (run, frame) = (&painted.run, Frame::new(painter.bounds, focus.window));
        let rows = rows(run, &frame, focus.job());
        frame.paint(painter, run, focus, || {
            paint::jobs(painter, &painted, &frame, &rows, focus.job())
        });
        let has_room =
            rows.iter().any(|(job, row)| paint::has_room_for_steps(run, &frame, *job, *row));
        found.set(match painted.spans(focus.window) {
            Some(_) if has_room => Depth::Steps,
            None if has_room => Depth::Unrecorded,
            _ if rows.iter().any(|(job, _)| run.job(*job).training.is_some()) => Depth::TooFar,
            _ => Depth::Jobs,
        });
    });

    let pick = |look: fn(&Scene, Option<u32>) -> Option<Look>| {
        let (scene, dispatch) = (scene.clone(), dispatch.clone());
        Callback::from(move |(frame, point): (Frame, Point)| {
            let job = row_at(&rows(&scene.run, &frame, focus.job()), point.y).map(|(job, _)| job);
            look(&scene, job).into_iter().for_each(|look| dispatch.dispatch(Action::Look(look)));
        })
    };
    let onpick = pick(|_, job| job.map(|job| Look::Select(Some(Selection::Job(job)))));
    let ondoublepick = pick(|scene, job| {
        let (waiting, running) = scene.run.phases(job?);
        Some(Look::Show(Window { from: waiting.start, until: running.end }))
    });
    let (described, hover) = (scene.clone(), hovered.setter());
    let onhover = move |at: Option<(Frame, Point)>| {
        hover.set(at.and_then(|(frame, point)| describe(&described, &frame, focus.job(), point)))
    };

    let zoomer = dispatch.clone();
    let (keys, hint): (&[&str], _) = match *depth {
        Depth::Jobs => (&["waiting", "running"], ""),
        Depth::TooFar => (&["waiting", "running"], ""),
        Depth::Unrecorded => (
            &["waiting", "running"],
            "Recording the layers. If they do not appear there are too many: zoom in.",
        ),
        Depth::Steps => (
            &["forward", "backward", "stalled", "aggregation", "update"],
            "Each row follows its job's first host.",
        ),
    };
    html! {
        <>
            <TimeCanvas {canvas} label="Timeline. The Jobs tab has the same facts as a table." extent={scene.run.extent}
                window={focus.window} dispatch={dispatch.clone()} {onpick} {ondoublepick} {onhover} />
            <div class="legend">
                for key in keys { <span><i class={*key} />{*key}</span> }
                <p>{(*hovered).clone().unwrap_or_else(|| hint.to_owned())}</p>
                if let Some(looks) = (*depth == Depth::TooFar).then(|| onto_layers(&scene.run, focus)).flatten() {
                    <button onclick={move |_| looks.into_iter().for_each(|look| zoomer.dispatch(Action::Look(look)))}>{"Zoom in to layers"}</button>
                }
            </div>
        </>
    }
}

/// Shows a few iterations near the cursor: of the selected job, or else of one that trains then.
fn onto_layers(run: &Run, focus: Focus) -> Option<[Look; 3]> {
    let mut jobs = focus
        .job()
        .into_iter()
        .chain(run.running_at(focus.cursor))
        .chain(run.by_submission.iter().copied());
    let (job, training) = jobs.find_map(|job| Some((job, run.job(job).training.as_ref()?)))?;
    let from = if run.hosts_at(job, focus.cursor).is_some() {
        focus.cursor
    } else {
        run.phases(job).1.start
    };
    let window = Window { from, until: from + 4.0 * training.contiguous_iteration_s };
    Some([Look::Select(Some(Selection::Job(job))), Look::Show(window), Look::Seek(window.at(0.1))])
}

/// What is under the pointer, in words.
fn describe(scene: &Scene, frame: &Frame, selected: Option<u32>, point: Point) -> Option<String> {
    let run = &scene.run;
    let (job, row) = row_at(&rows(run, frame, selected), point.y)?;
    let (report, at, slack) = (run.job(job), frame.time(point.x), frame.seconds_per_pixel() / 2.0);
    let is_under = |span: &&SpanRecord| {
        (span.start_s - slack..span.end_s + slack).contains(&at)
            && paint::lane(span.step, row).contains(point)
    };
    let recording =
        scene.spans(frame.window).filter(|_| paint::has_room_for_steps(run, frame, job, row));
    let Some(span) = recording.and_then(|recording| spans_of(recording, job).iter().find(is_under))
    else {
        return Some(format!(
            "{} waits {} and runs {}",
            report.name,
            time(report.time_s.waiting),
            time(report.time_s.running())
        ));
    };
    let step = match span.step {
        Step::Forward => "forward".to_owned(),
        Step::Backward => "backward".to_owned(),
        Step::Update => "update".to_owned(),
        Step::Aggregate => {
            let rank = if span.priority > 0 {
                format!(" at rank {}", span.priority)
            } else {
                String::new()
            };
            format!(
                "chunk {}{rank}{}",
                span.chunk,
                if span.is_compressed { ", compressed" } else { "" }
            )
        }
    };
    Some(format!(
        "{} · iteration {} · layer {} · {step} · {}",
        report.name,
        span.iteration + 1,
        span.layer,
        time(span.end_s - span.start_s)
    ))
}
