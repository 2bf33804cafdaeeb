//! Lays out the views of one run, and fetches finer detail as they zoom.

use trainyard::unstable::Watch;
use yew::prelude::*;

use super::ViewProps;
use super::details::Details;
use super::fairness::Fairness;
use super::federated::Federated;
use super::hooks::{use_playback, use_recording};
use super::hosts::Hosts;
use super::iterations::iterations;
use super::jobs::Jobs;
use super::map::Map;
use super::matching::matching;
use super::network::Network;
use super::packets::packets;
use super::printed::printed;
use super::summary::Summary;
use super::timeline::Timeline;
use super::training::training;
use super::transformers::Transformers;
use super::transport::transport;
use super::waits::waits;
use super::workers::Workers;
use crate::results::{Run, Tab, Window};
use crate::same::Same;
use crate::state::{Dispatch, Look, Scene, View};
use crate::widgets::panes::{Pane, PaneButtons, Splitter, use_panes};
use crate::widgets::{Toggle, look};
use crate::worker::Client;

#[derive(PartialEq, Properties)]
pub struct ResultsProps {
    pub run: Same<Run>,
    pub view: View,
    pub job_filter: String,
    pub is_stale: bool,
    /// Whether the run has ended.
    pub is_final: bool,
    pub dispatch: Dispatch,
}

#[component]
pub fn Results(
    ResultsProps { run, view, job_filter, is_stale, is_final, dispatch }: &ResultsProps,
) -> Html {
    let (focus, panes) = (view.of(run), use_panes());
    let recorder = (*use_memo((), |()| Same::new(Client::default()))).clone();
    // Loaded now, so that zooming needs no network later.
    use_effect_with(recorder.clone(), |recorder| recorder.start());
    let watch =
        if *is_final && view.tab != Tab::Packets { detail_for(run, focus.window) } else { None };
    let detail = use_recording(&recorder, run, watch).map(|(_, recording)| recording);
    use_playback(view.is_playing, dispatch);

    let props =
        ViewProps { scene: Scene { run: run.clone(), detail }, focus, dispatch: dispatch.clone() };
    // A trace without traffic is about its jobs and waits, and they take the map's room.
    let is_map_folded =
        panes.is_folded(Pane::Map, run.input.trace.is_some() && run.report.links.is_empty());
    let has_side = matches!(
        view.tab,
        Tab::Waits
            | Tab::Match
            | Tab::Fairness
            | Tab::Training
            | Tab::Iterations
            | Tab::Transformers
            | Tab::Workers
            | Tab::Federated
    );
    let needs_width = is_map_folded && has_side && focus.selection.is_none();
    let are_details_folded = panes.is_folded(Pane::Details, needs_width);
    let class = classes!(
        "results",
        is_stale.then_some("stale"),
        is_map_folded.then_some("without-map"),
        are_details_folded.then_some("without-details"),
        (has_side && !is_map_folded).then_some("wide-views"),
        (!run.federated.is_empty() || !run.transformers.is_empty()).then_some("tall-views"),
    );
    let tabs = Tab::ALL.into_iter().filter(|tab| *tab == view.tab || run.tabs.contains(tab));
    html! {
        <div {class}>
            <Summary run={run.clone()} featured={run.headlined(focus.job())} dispatch={dispatch.clone()} />
            <Map view={props.clone()} is_folded={is_map_folded} />
            <Details view={props.clone()} is_folded={are_details_folded} />
            <section class="panel views" aria-label="Over time">
                <div class="tabs">
                    for tab in tabs {
                        <Toggle is_on={tab == view.tab} onclick={look(dispatch, Look::Tab(tab))}>{tab.name()}</Toggle>
                    }
                    <PaneButtons pane={Pane::Views} />
                </div>
                {transport(&props, !matches!(view.tab, Tab::Jobs | Tab::Match | Tab::Training | Tab::Packets | Tab::Printed))}
                {open_tab(view.tab, props.clone(), job_filter, &recorder)}
            </section>
            <Splitter pane={Pane::Map} />
            <Splitter pane={Pane::Details} />
        </div>
    }
}

fn open_tab(tab: Tab, props: ViewProps, job_filter: &str, recorder: &Same<Client>) -> Html {
    match tab {
        Tab::Timeline => html! { <Timeline ..props /> },
        Tab::Jobs => html! {
            <Jobs run={props.scene.run} selected={props.focus.job()} filter={job_filter.to_owned()} dispatch={props.dispatch} />
        },
        Tab::Hosts => html! { <Hosts ..props /> },
        Tab::Waits => waits(&props),
        Tab::Match => matching(&props),
        Tab::Fairness => html! { <Fairness ..props /> },
        Tab::Training => training(&props),
        Tab::Iterations => iterations(&props),
        Tab::Printed => printed(&props),
        Tab::Transformers => html! { <Transformers ..props /> },
        Tab::Workers => html! { <Workers ..props /> },
        Tab::Federated => html! { <Federated ..props /> },
        Tab::Network => html! { <Network ..props /> },
        Tab::Packets => packets(&props, recorder),
    }
}

/// What to record for `window`. It is rounded outwards, so that small moves need no new recording.
fn detail_for(run: &Run, window: Window) -> Option<Watch> {
    let is_zoomed = window.width() < run.extent.width() / 2.0 && !run.overview.spans.is_empty();
    let grain = f64::powf(2.0, f64::log2(window.width()).floor() - 1.0);
    // Federated jobs are simulated in full at every fidelity.
    (is_zoomed && !(run.is_fast() && run.federated.is_empty())).then(|| Watch {
        from_s: (window.from / grain).floor() * grain,
        until_s: Some((window.until / grain).ceil() * grain),
        ..Watch::default()
    })
}
