//! Each organisation's share of the cluster over time, against what it is entitled to.

use trainyard::{JobState, OrganisationReport};
use web_sys::Element;
use yew::prelude::*;

use super::ViewProps;
use super::tracks::{Track, chart};
use crate::results::{Run, organisation};
use crate::widgets::{empty, legend, still, table};
use crate::words::{grouped, percent, time};

const MOST_SHOWN: usize = 100;
/// More rows than this are too low to share a scale.
const FEW: usize = 6;

const COLUMNS: [(&str, &str); 7] = [
    ("Organisation", ""),
    (
        "Entitled to",
        "Its part of the cluster by guarantees, or else by shares, or else by weights.",
    ),
    ("Share of use", "Its part of all that was used over the whole run."),
    ("Median wait", "Over its finished jobs."),
    ("p95 wait", "95% of its finished jobs waited no longer than this."),
    ("Pre-emptions", "How often its jobs were stopped for others."),
    ("GPU-h lost", "On checkpoints, restarts and work redone."),
];

#[component]
pub fn Fairness(view: &ViewProps) -> Html {
    let (run, scrolled) = (&view.scene.run, use_state_eq(|| 0.0));
    let all = &run.report.organisations;
    if all.is_empty() {
        let advice = "No job belongs to an organisation. Give jobs one in the form, or open the example “Fair share among teams”.";
        return empty(advice, Html::default());
    }
    let scroll = scrolled.setter();
    let onscroll = move |event: Event| {
        let list: Element = event.target_unchecked_into();
        let hidden = (list.scroll_height() - list.client_height()).max(1);
        scroll.set(f64::from(list.scroll_top()) / f64::from(hidden));
    };
    let is_guaranteed = all.iter().any(|organisation| organisation.guarantee > 0);
    let held = format!("share of the {}s", run.unit);
    let level = if is_guaranteed { "guarantee" } else { "entitlement" };
    let keys = [("area", &*held), ("stroke level", level), ("stroke strip", "has jobs waiting")];
    let note = match all.len() {
        count if count > MOST_SHOWN => format!(
            "The first {MOST_SHOWN} of {}. Each row has its own scale.",
            grouped(count as u64)
        ),
        count if count > FEW => "Scroll the table for more. Each row has its own scale.".to_owned(),
        _ => String::new(),
    };
    html! {
        <>
            <div class="beside">
                {chart(view, "Each organisation's share over time. The table has its figures.", tracks, *scrolled)}
                <div class="side organisations" tabindex="0" role="group" aria-label="Organisations" {onscroll}>
                    {still(run, None, figures)}
                </div>
            </div>
            {legend(&keys, &note, Html::default())}
        </>
    }
}

/// A tree keeps its order, and a flat list starts with the largest user.
fn shown(run: &Run) -> Vec<usize> {
    let all = &run.report.organisations;
    let is_tree = all.iter().any(|organisation| organisation.parent.is_some());
    let mut order: Vec<usize> = (0..all.len()).collect();
    if !is_tree {
        order.sort_by(|a, b| all[*b].share.total_cmp(&all[*a].share));
    }
    order.truncate(MOST_SHOWN);
    order
}

fn name(run: &Run, of: &OrganisationReport) -> String {
    let parent = |child: &&OrganisationReport| {
        Some(
            &run.report.organisations
                [organisation(&run.report.organisations, child.parent.as_ref()?)?],
        )
    };
    let depth = std::iter::successors(Some(of), parent).count() - 1;
    format!("{}{}", "› ".repeat(depth), if of.name.is_empty() { "(none)" } else { &of.name })
}

fn tracks(run: &Run) -> Vec<Track<'_>> {
    let track = |at: usize| {
        let (of, usage) = (&run.report.organisations[at], &run.usage.by_organisation[at]);
        let (level, entitled) = (of.entitlement * run.capacity, percent(of.entitlement));
        let note = match of.guarantee {
            0 => format!("entitled to {entitled}"),
            guarantee => format!("guaranteed {}", grouped(guarantee)),
        };
        Track {
            name: name(run, of),
            notes: [note, format!("due {entitled}")],
            area: &usage.held,
            is_muted: false,
            top: usage.held.peak().max(level).max(1.0),
            reading: |run, held| percent(held / run.capacity),
            line: None,
            level: Some(level),
            strip: Some(&usage.queue),
        }
    };
    let mut tracks: Vec<Track<'_>> = shown(run).into_iter().map(track).collect();
    if tracks.len() <= FEW {
        let top = tracks.iter().map(|track| track.top).fold(1.0, f64::max);
        for track in tracks.iter_mut() {
            track.top = top;
        }
    }
    tracks
}

fn figures(run: &Run) -> Html {
    let row = |at: usize| {
        let of = &run.report.organisations[at];
        let is_stuck = || {
            let mut own = run
                .report
                .jobs
                .iter()
                .filter(|job| job.organisation.as_deref().unwrap_or_default() == of.name);
            own.any(|job| job.state == JobState::Waiting)
        };
        let no_wait = if of.finished == 0 && is_stuck() { "still waiting" } else { "–" };
        let wait = |seconds| if of.finished > 0 { time(seconds) } else { no_wait.to_owned() };
        let lost = match of.lost_gpu_hours {
            few if few > 0.0 && few < 10.0 => format!("{few:.1}"),
            hours => grouped(hours.round() as u64),
        };
        vec![
            name(run, of),
            percent(of.entitlement),
            percent(of.share),
            wait(of.median_wait_s),
            wait(of.p95_wait_s),
            grouped(of.preemptions),
            lost,
        ]
    };
    table(&COLUMNS, shown(run).into_iter().map(row).collect())
}
