//! Lays out the views of one run, and fetches finer detail as they zoom.

use js_sys::Math;
use trainyard::unstable::Watch;
use yew::prelude::*;

use super::details::details;
use super::fairness::Fairness;
use super::federated::Federated;
use super::hooks::{use_playback, use_recording};
use super::jobs::Jobs;
use super::keys::Keys;
use super::map::Map;
use super::network::Network;
use super::packets::packets;
use super::parts::{element, icon_button, icons, labelled, still, tab, together};
use super::summary::summary;
use super::timeline::Timeline;
use super::training::training;
use super::transformers::Transformers;
use super::transport::transport;
use super::waits::waits;
use super::workers::Workers;
use super::{ViewProps, look};
use crate::engine::Client;
use crate::state::{Dispatch, Look, Run, Same, Scene, Tab, View, Window};

#[derive(PartialEq, Properties)]
pub struct ResultsProps {
    pub run: Same<Run>,
    pub view: View,
    pub is_stale: bool,
    /// Whether the run has ended.
    pub is_final: bool,
    pub dispatch: Dispatch,
}

#[component]
pub fn Results(ResultsProps { run, view, is_stale, is_final, dispatch }: &ResultsProps) -> Html {
    let focus = view.of(run);
    let recorder = (*use_memo((), |()| Same::new(Client::default()))).clone();
    // Loaded now, so that zooming needs no network later.
    use_effect_with(recorder.clone(), |recorder| recorder.start());
    let watch = detail_for(run, focus.window).filter(|_| *is_final && view.tab != Tab::Packets);
    let detail = use_recording(&recorder, run, watch).map(|(_, recording)| recording);
    use_playback(view.is_playing, dispatch);

    let props =
        ViewProps { scene: Scene { run: run.clone(), detail }, focus, dispatch: dispatch.clone() };
    let mut tabs = Vec::new();
    for offered in Tab::ALL.into_iter().filter(|tab| *tab == view.tab || run.tabs.contains(tab)) {
        tabs.push(tab(offered.name(), offered == view.tab, look(dispatch, Look::Tab(offered))));
    }
    let keys = html! { <Keys is_playing={view.is_playing} dispatch={dispatch.clone()} /> };
    tabs.push(element("span", "tools", vec![zoom_buttons(view.tab, dispatch), keys]));
    let over_time = vec![
        transport(&props),
        element("div", "tabs", tabs),
        open_tab(view.tab, props.clone(), &recorder),
    ];
    let featured = run.headlined(focus.job());
    let panels = vec![
        still(run, featured, Box::new(move |run| summary(run, featured))),
        html! { <Map ..props.clone() /> },
        details(&props),
        labelled("section", "panel views", "Over time", over_time),
    ];
    element("div", if *is_stale { "results stale" } else { "results" }, panels)
}

fn zoom_buttons(tab: Tab, dispatch: &Dispatch) -> Html {
    if matches!(tab, Tab::Jobs | Tab::Training | Tab::Packets) {
        return Html::default();
    }
    let zoom = |factor| look(dispatch, Look::Zoom { factor, around: None });
    together(vec![
        icon_button(icons::MINUS, "Zoom out (S)", zoom(2.0)),
        icon_button(icons::PLUS, "Zoom in (W)", zoom(0.5)),
        icon_button(icons::FIT, "Fit the whole run (F)", look(dispatch, Look::Fit)),
    ])
}

fn open_tab(tab: Tab, props: ViewProps, recorder: &Same<Client>) -> Html {
    match tab {
        Tab::Timeline => html! { <Timeline ..props /> },
        Tab::Jobs => {
            html! { <Jobs run={props.scene.run} selected={props.focus.job()} dispatch={props.dispatch} /> }
        }
        Tab::Waits => waits(&props),
        Tab::Fairness => html! { <Fairness ..props /> },
        Tab::Training => training(&props),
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
    let grain = Math::pow(2.0, Math::log2(window.width()).floor() - 1.0);
    // Federated jobs are simulated in full at every fidelity.
    (is_zoomed && !(run.is_fast() && run.federated.is_empty())).then(|| Watch {
        from_s: (window.from / grain).floor() * grain,
        until_s: Some((window.until / grain).ceil() * grain),
        packets_of: None,
    })
}
