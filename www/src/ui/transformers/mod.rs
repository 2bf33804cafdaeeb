//! Transformer jobs: the pipeline's schedule, beside what a step is spent on.

mod schedule;

use schedule::Schedule;
use trainyard::TransformerReport;
use trainyard::unstable::Selection;
use yew::prelude::*;

use super::details::transformer::step_split;
use super::gestures::{self, TimeCanvas};
use super::parts::{
    button, clickable, element, empty, icon_button, icons, legend, still, swatch, tagged, text,
    together, unseen_table,
};
use super::{ViewProps, look};
use crate::canvas::axis::Frame;
use crate::canvas::{Point, job_colour};
use crate::state::{Action, Look, Run};
use crate::words::{grouped, layout, time};

const KEYS: [(&str, &str); 4] = [
    ("own faint", "forward"),
    ("own", "backward"),
    ("communication", "exchange among replicas"),
    ("idle", "idle"),
];
/// As many lanes as have room for numbers.
const PAGE: u32 = 16;
const MOST_OFFERED: usize = 6;

#[component]
pub fn Transformers(view: &ViewProps) -> Html {
    let ViewProps { scene, focus, dispatch } = view;
    let run = &scene.run;
    // The first of the stages that are shown, unless all are.
    let page = use_state_eq(|| None::<u32>);
    let (drawn, hovered) = (use_state_eq(|| (false, "")), use_state_eq(|| None::<String>));
    let Some((job, about)) = run.featured_transformer(focus.job()) else {
        return empty("No transformer has ended a step.", Html::default());
    };
    let first = page.filter(|first| *first < about.pipeline && about.pipeline > PAGE);
    let stages = first.map_or(0..about.pipeline, |first| first..about.pipeline.min(first + PAGE));

    let (painted, lanes, noted) = (scene.clone(), stages.clone(), drawn.setter());
    let plot = gestures::paint(move |painter, frame| {
        let schedule = Schedule::new(&painted, job, lanes.clone(), frame);
        schedule.paint(painter);
        noted.set((schedule.has_numbers(), schedule.note()));
    });
    let (described, lanes, hover) = (scene.clone(), stages.clone(), hovered.setter());
    let onhover = move |at: Option<(Frame, Point)>| {
        hover.set(at.and_then(|(frame, point)| {
            Schedule::new(&described, job, lanes.clone(), &frame).describe(point)
        }))
    };

    let mut story = vec![choices(view, job), text("p", "", &outline(about))];
    if let Some(first) = first {
        let turn = |to: Option<u32>| {
            let page = page.setter();
            Callback::from(move |_| page.set(to))
        };
        let next = if stages.end < about.pipeline { stages.end } else { first };
        let pager = vec![
            icon_button(icons::LEFT, "Earlier stages", turn(Some(first.saturating_sub(PAGE)))),
            format!("Stages {first} to {}", stages.end - 1).into(),
            icon_button(icons::RIGHT, "Later stages", turn(Some(next))),
            button("All stages", turn(None)),
        ];
        story.push(element("div", "pager", pager));
    }
    let (has_numbers, note) = *drawn;
    let closer = (!has_numbers && !run.is_fast()).then(|| {
        let (window, page) = (schedule::few_passes(run, job, about, focus.cursor), page.setter());
        let dispatch = dispatch.clone();
        let zoom = move |_| {
            page.set(first.or(Some(0)));
            dispatch.dispatch(Action::Look(Look::Show(window)));
        };
        button("Zoom in to passes", zoom.into())
    });

    let scrolled = first.map_or(0.0, |first| f64::from(first + 1) / f64::from(about.pipeline));
    let canvas = html! { <TimeCanvas view={view.clone()} label="Pipeline schedule. A table follows." {plot} {scrolled} {onhover} /> };
    let side =
        vec![text("h3", "", &format!("One step of {}", time(about.step_s))), step_split(about)];
    let table = still(run, Some(job), Box::new(move |run| first_passes(run, job)));
    let parts = vec![
        element("div", "story", story),
        element("div", "beside", vec![canvas, table, element("div", "side step", side)]),
        legend(&KEYS, hovered.as_deref().unwrap_or(note), closer.unwrap_or_default()),
    ];
    let own = format!("--own: var({})", job_colour(job));
    tagged("div", &["class", "style"], &["transformers", &own], parts)
}

/// The first few jobs, and the `shown` one.
fn choices(ViewProps { scene, dispatch, .. }: &ViewProps, shown: u32) -> Html {
    let mut links = Vec::new();
    for (position, &job) in scene.run.transformers.iter().enumerate() {
        if position < MOST_OFFERED || job == shown {
            let values = ["job-link", if job == shown { "true" } else { "false" }];
            let parts = vec![swatch(job), text("span", "", &scene.run.job(job).name)];
            let link = tagged("button", &["class", "aria-pressed"], &values, parts);
            links.push(clickable(link, look(dispatch, Look::Select(Some(Selection::Job(job))))));
        }
    }
    together(links)
}

fn outline(about: &TransformerReport) -> String {
    let count = grouped(about.micro_batches.into());
    format!("{}. Micro-batches in a step: {count}.", layout(about))
}

/// What each stage does first, for screen readers.
fn first_passes(run: &Run, job: u32) -> Html {
    let (mut rows, stages) = (Vec::new(), run.transformer(job).map_or(0, |it| it.pipeline));
    for stage in 0..stages.min(4 * PAGE) {
        let spans = schedule::of_stage(&run.overview, job, stage).iter().take(8);
        let names: Vec<String> = spans.map(schedule::name).collect();
        rows.push(vec![stage.to_string(), names.join(", ")]);
    }
    unseen_table(&[("Stage", ""), ("Begins with", "")], rows)
}
