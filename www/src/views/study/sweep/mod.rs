//! A figure against one or two settings, over several seeds, drawn as the runs end.

mod form;
mod heat;
mod lines;
mod runs;
mod table;

use runs::Runs;
use trainyard::unstable::{Draft, Figure, Sweep, SweepSummary, sweep_command, sweep_csv};
use yew::prelude::*;

use super::batch::use_batch;
use super::kept::use_kept_runs;
use super::plot::{Plot, mark, paint};
use super::{Frame, ORACLE, Scope, StudyProps, assumptions, oracle, remarks, step};
use crate::canvas::{Point, Rect};
use crate::effects::files;
use crate::same::Same;
use crate::state::{Action, Mode, Step, settings};
use crate::widgets::{Select, Toggle};

/// What is known so far of one figure.
struct Chart {
    sweep: Sweep,
    /// The name of each axis.
    names: Vec<String>,
    figure: Figure,
    summary: SweepSummary,
    /// The least that the figure can be, by point. Empty if no closed form gives it.
    bounds: Vec<Option<f64>>,
    is_heat_map: bool,
}

impl Chart {
    /// The values of the second axis, each of which has a line.
    fn lines(&self) -> usize {
        self.sweep.axes.get(1).map_or(1, |axis| axis.values.len())
    }

    /// The point at a place on the canvas.
    fn pick(&self, (at, bounds): (Point, Rect)) -> Option<usize> {
        if self.is_heat_map { heat::pick(self, bounds, at) } else { lines::pick(self, bounds, at) }
    }

    /// The least and the greatest mean.
    fn range(&self) -> Option<(f64, f64)> {
        let means = self.summary.points.iter().filter_map(|point| Some(point.estimate?.mean));
        means.clone().reduce(f64::min).zip(means.reduce(f64::max))
    }
}

#[component]
pub(super) fn SweepView(StudyProps { scope, pool }: &StudyProps) -> Html {
    let (study, is_open) = (&scope.study, scope.study.mode == Mode::Sweep);
    let refusal = study.sweep.as_ref().and_then(|sweep| runs::check(sweep).err());
    let sweep = if is_open && refusal.is_none() { study.sweep.as_ref() } else { None };
    let (runs, is_wanted) =
        use_kept_runs(sweep, &scope.input, scope.is_accepted, |sweep, earlier| {
            Runs::new(scope.input.clone(), sweep.clone(), earlier)
        });
    let asked = runs.clone();
    let tasks = Box::new(move || asked.map_or(Box::new(std::iter::empty()) as _, Runs::tasks));
    let progress = use_batch(pool, runs.clone(), is_wanted, tasks);
    let (Some(stated), true) = (&study.sweep, is_open) else { return Html::default() };

    let (finding, refusals, results, is_busy) = match &runs {
        None => (
            "The sweep has not started.".to_owned(),
            Vec::from_iter(refusal.clone()),
            None,
            refusal.is_none(),
        ),
        Some(runs) => {
            let (chart, ended) = (chart(scope, runs), runs.ended());
            let is_busy =
                !is_wanted && !scope.is_stale || ended < stated.runs() && !progress.is_halted();
            let results = results(scope, runs, &chart, progress.view(ended, stated.runs()));
            (table::sentence(&chart), runs.refusals(), Some(results), is_busy)
        }
    };
    html! {
        <Frame scope={scope.clone()} {is_busy} {finding}>
            <form::Form sweep={stated.clone()} input={scope.input.clone()} hosts={settings::host_count(scope.run.as_deref())} dispatch={scope.dispatch.clone()} />
            {remarks("refusals", &refusals)}
            // Yew matches children from the last, so an absent one would remake the form.
            {results.unwrap_or_default()}
            <p class="note command">
                {"With the scenario from Export, the command line repeats this: "}
                <code>{sweep_command("scenario.toml", stated)}</code>
            </p>
        </Frame>
    }
}

/// The chart of the chosen figure, or else of the first that the runs have.
fn chart(Scope { study, .. }: &Scope, runs: &Runs) -> Same<Chart> {
    let stated = &runs.sweep;
    let offered = runs.figures();
    let wanted = study.figure.into_iter().chain([Figure::Accuracy]).chain(Figure::ALL);
    let figure = wanted
        .into_iter()
        .find(|it| offered.contains(it))
        .or(study.figure)
        .unwrap_or(Figure::MeanJct);
    let draft = Draft::read(&runs.swept.scenario).ok();
    let name =
        |key: &str| draft.as_ref().map_or(key.to_owned(), |draft| settings::name(draft, key));
    Same::new(Chart {
        names: stated.axes.iter().map(|axis| name(&axis.key)).collect(),
        summary: runs.summary(figure),
        bounds: runs.bounds(figure),
        is_heat_map: study.is_heat_map && stated.axes.len() == 2,
        sweep: stated.clone(),
        figure,
    })
}

fn results(
    Scope { dispatch, .. }: &Scope,
    runs: &Same<Runs>,
    chart: &Same<Chart>,
    progress: Html,
) -> Html {
    let (swept, opener) = (runs.swept.clone(), dispatch.clone());
    let onopen = Callback::from(move |point| {
        opener.dispatch(Action::Study(Step::OpenPoint(swept.clone(), point)))
    });
    let (saved, saver, chooser) = (runs.clone(), dispatch.clone(), dispatch.clone());
    let save =
        move |_| files::save("sweep.csv", &sweep_csv(&saved.sweep, &saved.done.borrow()), &saver);
    let onpick = move |key: String| {
        if let Ok(figure) = Figure::named(&key) {
            chooser.dispatch(Action::Study(Step::Figure(figure)));
        }
    };
    let (offered, mut caveats) = (runs.figures(), chart.summary.assumptions.clone());
    if chart.summary.points.iter().any(|point| point.knows_durations) {
        caveats.insert(0, ORACLE.to_owned());
    }
    html! {
        <>
            <div class="panel chart">
                <div class="toolbar">
                    <Select label="Figure" title={chart.figure.meaning()} chosen={chart.figure.key()} {onpick}>
                        for figure in Figure::ALL.into_iter().filter(|it| offered.contains(it) || *it == chart.figure) {
                            <option key={figure.key()} value={figure.key()}>{figure.label()}</option>
                        }
                    </Select>
                    if chart.names.len() == 2 {
                        <div class="switch">
                            <Toggle is_on={!chart.is_heat_map} onclick={step(dispatch, Step::HeatMap(false))}>{"Lines"}</Toggle>
                            <Toggle is_on={chart.is_heat_map} onclick={step(dispatch, Step::HeatMap(true))}>{"Heat map"}</Toggle>
                        </div>
                    }
                    {progress}
                    <button onclick={save}>{"Save CSV"}</button>
                </div>
                <Drawing chart={chart.clone()} onopen={onopen.clone()} />
                {remarks("notes", &chart.summary.notes)}
            </div>
            {table::view(chart, &onopen)}
            {assumptions(&caveats)}
        </>
    }
}

#[derive(PartialEq, Properties)]
struct DrawingProps {
    chart: Same<Chart>,
    onopen: Callback<usize>,
}

#[component]
fn Drawing(DrawingProps { chart, onopen }: &DrawingProps) -> Html {
    let hovered = use_state_eq(|| None::<usize>);
    let point = hovered.filter(|point| *point < chart.summary.points.len());
    let [painted, pointed, picked] = [(); 3].map(|()| chart.clone());
    let draw = if chart.is_heat_map { heat::paint } else { lines::paint };
    let paint = paint(move |painter| draw(painter, &painted, point));
    let (hover, onopen) = (hovered.setter(), onopen.clone());
    let onhover = move |place: Option<_>| hover.set(place.and_then(|place| pointed.pick(place)));
    let onpick = move |place| {
        if let Some(point) = picked.pick(place) {
            onopen.emit(point);
        }
    };
    let points = &chart.summary.points;
    let has_bars = points.iter().flat_map(|it| it.estimate).any(|it| it.margin > Some(0.0));
    let reading = match point {
        Some(point) => {
            format!("{}: {}", settings::place(&chart.sweep, point), table::reading(chart, point))
        }
        None => "Click a point to open its run.".to_owned(),
    };
    let label =
        format!("{} by {}. A table follows.", chart.figure.label(), chart.names.join(" and "));
    html! {
        <div class={classes!("drawing", point.is_some().then_some("pointed"))}>
            <Plot {label} {paint} height=320 {onpick} {onhover} />
            <div class="series">
                if let (Some(axis), false) = (chart.sweep.axes.get(1), chart.is_heat_map) {
                    <span>{format!("{}:", chart.names[1])}</span>
                    for (line, value) in axis.values.iter().enumerate() {
                        <span>{mark(line)}{format!("{value}{}", oracle(points[line].knows_durations))}</span>
                    }
                }
                if points.iter().any(|point| point.knows_durations) {
                    <span>{"† knows true durations"}</span>
                }
                if has_bars && !chart.is_heat_map {
                    <span>{"Bars are 95% confidence intervals"}</span>
                }
                if !chart.bounds.is_empty() && !chart.is_heat_map {
                    <span>{"Dashes are the least possible step, by closed form"}</span>
                }
                <p>{reading}</p>
            </div>
        </div>
    }
}
