//! Transformer jobs: the pipeline's schedule, beside what a step is spent on.

mod schedule;

use schedule::Schedule;
use trainyard::TransformerReport;
use trainyard::unstable::Selection;
use yew::prelude::*;

use super::ViewProps;
use super::details::transformer::step_split;
use super::gestures::{self, TimeCanvas};
use crate::canvas::axis::Frame;
use crate::canvas::{Point, job_colour};
use crate::results::Run;
use crate::state::{Action, Look};
use crate::widgets::{
    Toggle, empty, icon_button, icons, legend, look, set_to, still, swatch, unseen_table,
};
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

    let (has_numbers, note) = *drawn;
    let closer = (!has_numbers && !run.is_fast()).then(|| {
        let (window, page) = (schedule::few_passes(run, job, about, focus.cursor), page.setter());
        let dispatch = dispatch.clone();
        let onclick = move |_| {
            page.set(first.or(Some(0)));
            dispatch.dispatch(Action::Look(Look::Show(window)));
        };
        html! { <button {onclick}>{"Zoom in to passes"}</button> }
    });
    // The first few jobs, and the one that is shown.
    let offered =
        run.transformers.iter().enumerate().filter(|(at, it)| *at < MOST_OFFERED || **it == job);
    html! {
        <div class="transformers" style={format!("--own: var({})", job_colour(job))}>
            <div class="story">
                for (_, &other) in offered {
                    <Toggle class="job-link" is_on={other == job} onclick={look(dispatch, Look::Select(Some(Selection::Job(other))))}>
                        {swatch(other)}<span>{&run.job(other).name}</span>
                    </Toggle>
                }
                <p>{outline(about)}</p>
                if let Some(first) = first {
                    <div class="pager">
                        {icon_button(icons::LEFT, "Earlier stages", set_to(&page, Some(first.saturating_sub(PAGE))))}
                        {format!("Stages {first} to {}", stages.end - 1)}
                        {icon_button(icons::RIGHT, "Later stages", set_to(&page, Some(if stages.end < about.pipeline { stages.end } else { first })))}
                        <button onclick={set_to(&page, None)}>{"All stages"}</button>
                    </div>
                }
            </div>
            <div class="beside">
                <TimeCanvas view={view.clone()} label="Pipeline schedule. A table follows." {plot} {onhover}
                    variant={first.map_or(0, |first| first as usize + 1)} />
                {still(run, Some(job), move |run| first_passes(run, job))}
                <div class="side step" tabindex="0">
                    <h3>{format!("One step of {}", time(about.step_s))}</h3>
                    {step_split(about)}
                </div>
            </div>
            {legend(&KEYS, hovered.as_deref().unwrap_or(note), closer.unwrap_or_default())}
        </div>
    }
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
