//! The timeline: from whole jobs down to each layer's forward, backward and aggregation.

mod paint;
mod rows;

use rows::Rows;
use trainyard::unstable::{Activity, Selection, Span};
use yew::prelude::*;

use super::gestures::{self, TimeCanvas};
use super::{ViewProps, failures};
use crate::canvas::Point;
use crate::canvas::axis::Frame;
use crate::results::{Run, Window};
use crate::state::{Action, Focus, Look, Scene, spans_of};
use crate::widgets::{legend, still};
use crate::words::{counted, time};

/// How much the timeline can show at its present zoom.
#[derive(Clone, Copy, PartialEq)]
enum Depth {
    /// No job in view has layers.
    Jobs,
    /// The same, and they are too many for a row each.
    Merged,
    TooFar,
    /// There is room for steps, but they have not been recorded.
    Unrecorded,
    Steps,
}

#[component]
pub fn Timeline(view: &ViewProps) -> Html {
    let ViewProps { scene, focus, dispatch } = view;
    let (depth, hovered) = (use_state_eq(|| Depth::Jobs), use_state_eq(|| None::<String>));
    let (painted, focus, found) = (scene.clone(), *focus, depth.setter());
    let plot = gestures::paint(move |painter, frame| {
        let (run, rows) = (&painted.run, Rows::new(&painted.run, frame, focus.job()));
        paint::jobs(painter, &painted, frame, &rows);
        let has_room =
            rows.apart().any(|(job, row)| paint::has_room_for_steps(run, frame, job, row));
        found.set(match painted.spans(focus.window) {
            Some(_) if has_room => Depth::Steps,
            None if has_room => Depth::Unrecorded,
            _ if rows.lives.iter().any(|life| life.trains) => Depth::TooFar,
            _ if rows.are_merged() => Depth::Merged,
            _ => Depth::Jobs,
        });
    });

    let pick = |look: fn(&Scene, Option<u32>) -> Option<Look>| {
        let (scene, dispatch) = (scene.clone(), dispatch.clone());
        Callback::from(move |(frame, point): (Frame, Point)| {
            let job = Rows::new(&scene.run, &frame, focus.job()).at(point.y).map(|(job, _)| job);
            if let Some(look) = look(&scene, job) {
                dispatch.dispatch(Action::Look(look));
            }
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
        Depth::Jobs | Depth::TooFar => (&["waiting", "running"], ""),
        Depth::Merged => {
            (&["waiting", "running"], "Several jobs share each line. Zoom in to part them.")
        }
        Depth::Unrecorded => (
            &["waiting", "running"],
            "Recording the layers. If they do not appear there are too many: zoom in.",
        ),
        Depth::Steps => (
            &["forward", "backward", "stalled", "aggregation", "update"],
            "Each row follows its job's first host.",
        ),
    };
    let mut keys: Vec<_> = keys.iter().map(|key| (*key, *key)).collect();
    if !scene.run.report.failures.is_empty() {
        keys.extend(failures::KEYS);
    }
    let to_layers =
        (*depth == Depth::TooFar).then(|| onto_layers(&scene.run, focus)).flatten().map(|looks| {
            let onclick = move |_| {
                for look in looks {
                    zoomer.dispatch(Action::Look(look));
                }
            };
            html! { <button {onclick}>{"Zoom in to layers"}</button> }
        });
    html! {
        <>
            <TimeCanvas view={view.clone()} label="Timeline. The Jobs tab has the same facts as a table." {plot} {onpick} {ondoublepick} {onhover} />
            {legend(&keys, hovered.as_deref().unwrap_or(hint), to_layers.unwrap_or_default())}
            {still(&scene.run, None, failures::for_readers)}
        </>
    }
}

/// Shows a few iterations near the cursor: of the selected job, or else of one that trains then.
fn onto_layers(run: &Run, focus: Focus) -> Option<[Look; 3]> {
    let mut jobs =
        focus.job().into_iter().chain(run.running_at(focus.cursor)).chain(run.by_submission());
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
    let (job, row) = Rows::new(run, frame, selected).at(point.y)?;
    let (report, at, slack) = (run.job(job), frame.time(point.x), frame.seconds_per_pixel() / 2.0);
    let rounds = run.rounds(job);
    let ended = rounds.partition_point(|round| round.end_s < at);
    if let Some(round) = rounds.get(ended).filter(|round| round.start_s <= at) {
        return Some(format!(
            "{} · round {} · {} · {}, {} dropped, {} too late",
            report.name,
            ended + 1,
            time(round.end_s - round.start_s),
            counted(round.updates as usize, "update"),
            round.dropped,
            round.late
        ));
    }
    let is_under = |span: &&Span| {
        (span.start_s - slack..span.end_s + slack).contains(&at)
            && paint::lane(span.activity, row).contains(point)
    };
    let recording = if paint::has_room_for_steps(run, frame, job, row) {
        scene.spans(frame.window)
    } else {
        None
    };
    let Some(span) = recording.and_then(|recording| spans_of(recording, job).iter().find(is_under))
    else {
        return Some(format!(
            "{} waits {} and runs {}",
            report.name,
            time(report.time_s.waiting),
            time(report.time_s.running())
        ));
    };
    let step = match span.activity {
        Activity::Forward => "forward".to_owned(),
        Activity::Backward => "backward".to_owned(),
        Activity::Aggregate { priority, is_compressed } => {
            let rank = if priority > 0 { format!(" at rank {priority}") } else { String::new() };
            format!("chunk {}{rank}{}", span.piece, if is_compressed { ", compressed" } else { "" })
        }
        _ => "update".to_owned(),
    };
    Some(format!(
        "{} · iteration {} · layer {} · {step} · {}",
        report.name,
        span.iteration + 1,
        span.layer,
        time(span.end_s - span.start_s)
    ))
}
