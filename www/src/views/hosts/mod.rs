//! Hosts against time, with what each job held coloured by job, owner or partition.

mod blocks;
mod colours;

use blocks::{Block, blocks};
use colours::Colouring;
use trainyard::unstable::Selection;
use yew::prelude::*;

use super::gestures::{self, TimeCanvas};
use super::jobs::{FACETS, Facet};
use super::{ViewProps, failures};
use crate::canvas::axis::Frame;
use crate::canvas::{JOB_COLOURS, Painter, Point, Rect, job_colour};
use crate::results::Run;
use crate::state::{Action, Look};
use crate::widgets::{Toggle, key, legend, set_to};
use crate::words::size;

/// The greatest height of a host's row.
const TALLEST: f64 = 72.0;

/// Where the chart puts things.
struct Rows<'a> {
    frame: &'a Frame,
    height: f64,
}

impl<'a> Rows<'a> {
    fn new(run: &Run, frame: &'a Frame) -> Self {
        Self { frame, height: (frame.plot.height / run.host_count() as f64).min(TALLEST) }
    }

    /// On whole pixels, so that where hosts are many, each line of pixels shows one GPU of them.
    fn y(&self, down: f64) -> f64 {
        (self.frame.plot.y + down * self.height).round()
    }

    fn band(&self, top: f64, bottom: f64) -> Rect {
        Rect { y: self.y(top), height: self.y(bottom) - self.y(top), ..self.frame.plot }
    }

    /// `None` if it is outside the window, or between two lines of pixels.
    fn rect(&self, Block { during, down, .. }: &Block) -> Option<Rect> {
        let (window, band) = (self.frame.window, self.band(down.start, down.end));
        (during.start < window.until && during.end > window.from && band.height > 0.0)
            .then(|| self.frame.bar(during, band))
    }

    fn at(&self, run: &Run, blocks: &[Block], point: Point) -> (Option<u32>, Option<u32>) {
        let host = (point.y - self.frame.plot.y) / self.height;
        let is_under = |block: &&Block| self.rect(block).is_some_and(|rect| rect.contains(point));
        let job = if self.frame.plot.contains(point) { blocks.iter().find(is_under) } else { None };
        (
            (0.0..run.host_count() as f64).contains(&host).then_some(host as u32),
            job.map(|block| block.job),
        )
    }
}

#[component]
pub fn Hosts(view: &ViewProps) -> Html {
    let ViewProps { scene, focus, dispatch } = view;
    let run = &scene.run;
    let (choice, hovered) = (use_state(|| None::<usize>), use_state_eq(|| None::<String>));
    let blocks = use_memo(run.clone(), |run| blocks(run));
    // The last two facets, model and state, say nothing of whose a host is.
    let offered = use_memo(run.clone(), |run| {
        let is_used =
            |at: &usize| run.report.jobs.iter().any(|job| (FACETS[*at].of)(job).is_some());
        (0..3).filter(is_used).collect::<Vec<_>>()
    });
    let chosen = choice.filter(|at| offered.contains(at));
    let facet = chosen.map(|at| FACETS[at]);
    let colouring = use_memo((run.clone(), chosen), |(run, _)| Colouring::new(run, facet));

    let plot = {
        let (run, blocks, colouring, selection) =
            (run.clone(), blocks.clone(), colouring.clone(), focus.selection);
        gestures::paint(move |painter, frame| {
            let rows = Rows::new(&run, frame);
            paint_rows(painter, &run, &rows, selection);
            painter.clipped(frame.plot, || {
                paint_blocks(painter, &run, &rows, &blocks, &colouring, facet, selection)
            });
        })
    };
    let (picked, all, selector) = (run.clone(), blocks.clone(), dispatch.clone());
    let onpick = move |(frame, point): (Frame, Point)| {
        let (host, job) = Rows::new(&picked, &frame).at(&picked, &all, point);
        selector.dispatch(Action::Look(Look::Select(
            job.map(Selection::Job).or(host.map(Selection::Node)),
        )));
    };
    let (described, hover) = (run.clone(), hovered.setter());
    let onhover = move |at: Option<(Frame, Point)>| {
        hover.set(at.and_then(|(frame, point)| {
            let (host, job) = Rows::new(&described, &frame).at(&described, &blocks, point);
            Some(describe(&described, host?, job))
        }));
    };
    let mut keys = vec![("idle", "idle")];
    if !run.report.failures.is_empty() {
        keys.extend(failures::KEYS);
    }
    let note = format!("Each row is a host, divided among its {}s.", run.unit);
    let by = facet.map_or("job".to_owned(), |facet| facet.name.to_lowercase());
    html! {
        <>
            if !offered.is_empty() {
                <div class="story colours">
                    <div class="switch" role="group" aria-label="Colour by">
                        <Toggle is_on={chosen.is_none()} onclick={set_to(&choice, None)}>{"Job"}</Toggle>
                        for at in offered.iter().copied() {
                            <Toggle is_on={chosen == Some(at)} onclick={set_to(&choice, Some(at))}>{FACETS[at].name}</Toggle>
                        }
                    </div>
                    <div class="jobs">
                        for (colour, name) in (0..).zip(&colouring.names) {
                            <span><i class="swatch" style={format!("background: var({})", job_colour(colour))} />{name}</span>
                        }
                        if colouring.by_job.contains(&None) {
                            {key("waiting", "others")}
                        }
                    </div>
                </div>
            }
            <TimeCanvas view={view.clone()} label={format!("Hosts over time by {by}. The Jobs tab has the same facts as a table.")}
                variant={chosen.map_or(0, |at| at + 1)} {plot} {onpick} {onhover} />
            {legend(&keys, hovered.as_deref().unwrap_or(&note), Html::default())}
        </>
    }
}

fn describe(run: &Run, host: u32, job: Option<u32>) -> String {
    let mut parts = vec![run.node(host).name.clone()];
    if let Some(job) = job.map(|job| run.job(job)) {
        parts.extend([job.name.clone(), size(job)]);
        parts.extend([&job.user, &job.organisation, &job.partition].into_iter().flatten().cloned());
    }
    parts.join(" · ")
}

fn paint_rows(painter: &Painter, run: &Run, rows: &Rows<'_>, selection: Option<Selection>) {
    let (theme, hosts) = (&painter.theme, run.host_count() as u32);
    painter.faded(0.45, || painter.fill(rows.band(0.0, hosts.into()), &theme.idle));
    let named_every = ((13.0 / rows.height).ceil() as usize).next_power_of_two();
    for host in (0..hosts).step_by(named_every) {
        let y = rows.y(f64::from(host) + 0.5).max(rows.frame.plot.y + 5.0);
        rows.frame.name(painter, &run.node(host).name, y, None, &theme.muted);
    }
    if let Some(Selection::Node(host)) =
        selection.filter(|it| matches!(it, Selection::Node(node) if *node < hosts))
    {
        let row = rows.band(host.into(), f64::from(host + 1));
        painter.fill(Rect { x: 7.0, width: 3.0, height: row.height.max(3.0), ..row }, &theme.ink);
    }
}

fn paint_blocks(
    painter: &Painter,
    run: &Run,
    rows: &Rows<'_>,
    blocks: &[Block],
    colouring: &Colouring,
    facet: Option<Facet>,
    selection: Option<Selection>,
) {
    let theme = &painter.theme;
    let selected = if let Some(Selection::Job(job)) = selection { Some(job) } else { None };
    let shown: Vec<(u32, Rect)> =
        blocks.iter().filter_map(|block| Some((block.job, rows.rect(block)?))).collect();
    let apart = |length: f64| if length > 4.0 { length - 1.0 } else { length };
    // Colour by colour, since changing it is what takes time.
    for colour in (0..JOB_COLOURS).map(Some).chain([None]) {
        let name = colour.map_or(&*theme.waiting, |colour| theme.job(colour));
        for (_, rect) in shown.iter().filter(|(job, _)| colouring.by_job[*job as usize] == colour) {
            painter
                .fill(Rect { width: apart(rect.width), height: apart(rect.height), ..*rect }, name);
        }
    }
    for &(job, rect) in &shown {
        if rect.width > 24.0 && rect.height >= 12.0 {
            let about = run.job(job);
            let ink = if colouring.by_job[job as usize].is_some() {
                &theme.on_colour
            } else {
                &theme.ink
            };
            painter.label(
                &[facet.and_then(|facet| (facet.of)(about)).unwrap_or(&about.name)],
                rect,
                ink,
            );
        }
        if Some(job) == selected {
            painter.outline(rect, 1.0, 2.0, &theme.ink);
        }
    }
    for failure in run.failures_until(rows.frame.window.until) {
        if failure.speed == 0.0 && (failure.node as usize) < run.host_count() {
            let row = rows.band(failure.node.into(), f64::from(failure.node + 1));
            let bar =
                rows.frame.bar(&(failure.from_s..failure.until_s.unwrap_or(run.extent.until)), row);
            painter.fill(
                Rect { width: bar.width.max(1.0), height: bar.height.max(1.0), ..bar },
                &theme.contention,
            );
        }
    }
}
