//! Federated jobs: what they learn over time and by round, and what their clients do.

mod classes;
mod curves;
mod lanes;
mod measure;

use curves::{Across, Chart};
use lanes::Lanes;
use measure::Measure;
use trainyard::unstable::Selection;
use yew::prelude::*;

use super::ViewProps;
use super::gestures::{self, TimeCanvas};
use crate::canvas::axis::Frame;
use crate::canvas::{Point, Rect, job_colour, use_canvas};
use crate::results::Run;
use crate::same::Same;
use crate::state::Look;
use crate::widgets::{Toggle, empty, legend, look, set_to, still, unseen_table};
use crate::words::{grouped, time};

const KEYS: [(&str, &str); 5] = [
    ("pull", "download"),
    ("own", "train"),
    ("communication", "upload"),
    ("stroke contention", "dropped"),
    ("stroke strip", "too late"),
];
const COUNT_KEYS: [(&str, &str); 3] =
    [("own", "arrived"), ("contention", "dropped"), ("waiting", "too late")];
/// How many of a job's rounds are in the table for screen readers.
const ROUNDS_READ: usize = 20;

#[component]
pub fn Federated(view: &ViewProps) -> Html {
    let ViewProps { scene, focus, dispatch } = view;
    let (run, cursor) = (&scene.run, focus.cursor);
    let choice = use_state(|| Measure::Accuracy);
    let (drawn, hovered) =
        (use_state_eq(|| (false, String::new())), use_state_eq(|| None::<String>));
    let featured = run.featured(focus.job());
    let offered: Vec<Measure> = Measure::ALL.into_iter().filter(|it| it.suits(run)).collect();
    let chosen = offered.iter().find(|measure| **measure == *choice).or(offered.first());
    let (Some(job), Some(&measure)) = (featured, chosen) else {
        return empty("No federated job has ended a round.", Html::default());
    };

    let (painted, read, described) = (scene.clone(), run.clone(), scene.clone());
    let (noted, hover) = (drawn.setter(), hovered.setter());
    let plot = gestures::paint(move |painter, frame| {
        over_time(&painted.run, measure, job, frame).paint(painter);
        let lanes = Lanes::new(&painted, job, frame, areas(frame).1);
        noted.set((lanes.are_counted(), lanes.paint(painter)));
    });
    let at_cursor = gestures::paint(move |painter, frame| {
        if frame.window.clamp(cursor) == cursor {
            over_time(&read, measure, job, frame).paint_cursor(painter, cursor);
        }
    });
    let onhover = move |at: Option<(Frame, Point)>| {
        hover.set(at.and_then(|(frame, point)| {
            Lanes::new(&described, job, &frame, areas(&frame).1).describe(point)
        }))
    };

    let (are_counted, note) = &*drawn;
    let keys = if *are_counted { &COUNT_KEYS[..] } else { &KEYS };
    let label =
        format!("{} over time, with each client's sessions. Tables follow.", measure.name());
    html! {
        <div class="federated" style={colour("--own", job)}>
            <div class="story">
                <div class="switch">
                    for other in offered {
                        <Toggle is_on={other == measure} onclick={set_to(&choice, other)}>{other.name()}</Toggle>
                    }
                </div>
                <p>{measure.about(run, job)}</p>
                <div class="jobs">
                    for (position, (id, _)) in curves::shown(run, job).into_iter().enumerate() {
                        <Toggle class="job-link" is_on={id == job} onclick={look(dispatch, Look::Select(Some(Selection::Job(id))))}>
                            <span class="mark" style={colour("color", id)}>{curves::mark(position)}</span>
                            <span>{&run.job(id).name}</span>
                        </Toggle>
                    }
                </div>
            </div>
            <div class="beside">
                <TimeCanvas view={view.clone()} {label} {plot} {at_cursor} {onhover} variant={measure as usize} />
                <div class="side">
                    <div class="surface"><ByRound run={run.clone()} {measure} {job} {cursor} /></div>
                    {still(run, featured, move |run| classes::view(run, job))}
                    {still(run, featured, move |run| rounds_table(run, job))}
                </div>
            </div>
            {legend(keys, hovered.as_deref().unwrap_or(note), Html::default())}
        </div>
    }
}

#[derive(PartialEq, Properties)]
struct ByRoundProps {
    run: Same<Run>,
    measure: Measure,
    job: u32,
    cursor: f64,
}

#[component]
fn ByRound(props: &ByRoundProps) -> Html {
    let (run, &ByRoundProps { measure, job, cursor, .. }) = (props.run.clone(), props);
    let canvas = use_canvas(
        None,
        Box::new(move |painter| {
            let Rect { width, height, .. } = painter.bounds;
            let area = Rect::new(48.0, 12.0, width - 50.0, height - 34.0);
            let chart = Chart::new(&run, measure, job, area, Across::Rounds);
            chart.paint(painter);
            chart.paint_cursor(painter, cursor);
        }),
    );
    html! { <canvas ref={canvas} role="img" aria-label={format!("{} by round", measure.name())} /> }
}

fn colour(property: &str, job: u32) -> String {
    format!("{property}: var({})", job_colour(job))
}

/// The area of the curves, and that of the lanes under them.
fn areas(frame: &Frame) -> (Rect, Rect) {
    let curves = frame.plot.band(0.03, 0.46);
    let y = curves.bottom().round() + 14.0;
    (curves, Rect { y, height: (frame.plot.bottom() - y).max(1.0), ..curves })
}

fn over_time<'a>(run: &'a Run, measure: Measure, job: u32, frame: &Frame) -> Chart<'a> {
    Chart::new(run, measure, job, areas(frame).0, Across::Time(frame.window))
}

/// Evenly spaced rounds, up to the last.
fn rounds_table(run: &Run, job: u32) -> Html {
    let mut columns = vec![("Round", ""), ("Ends at", ""), ("Updates, dropped, too late", "")];
    columns.extend(Measure::ALL.map(|measure| (measure.name(), "")));
    let (rounds, mut rows) = (run.rounds(job), Vec::new());
    let step = rounds.len().div_ceil(ROUNDS_READ);
    for (number, round) in (1..).zip(rounds) {
        if (rounds.len() - number).is_multiple_of(step) {
            let sessions = format!("{}, {}, {}", round.updates, round.dropped, round.late);
            let mut row = vec![grouped(number as u64), time(round.end_s), sessions];
            for measure in Measure::ALL {
                row.push(measure.of(round).map(|value| measure.words(value)).unwrap_or_default());
            }
            rows.push(row);
        }
    }
    unseen_table(&columns, rows)
}
