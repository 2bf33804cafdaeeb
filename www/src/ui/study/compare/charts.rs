//! The charts under a comparison's table, and the choice of the variant that they dwell on.

use trainyard::unstable::compare;
use yew::prelude::*;

use super::{Series, movers, spread, timelines};
use crate::state::Dispatch;
use crate::ui::parts::{clickable, element, key, tab, tagged, text, together};
use crate::ui::study::plot::{Plot, mark, paint};
use crate::ui::study::{oracle, panel};

#[derive(PartialEq, Properties)]
pub(super) struct ChartsProps {
    /// The baseline first.
    pub series: Vec<Series>,
    /// Chosen until the user chooses.
    pub best: Option<usize>,
    pub dispatch: Dispatch,
}

#[component]
pub(super) fn Charts(ChartsProps { series, best, dispatch }: &ChartsProps) -> Html {
    let (choice, shows_waits) = (use_state(|| None::<String>), use_state(|| false));
    let named = series.iter().position(|it| Some(&it.variant.name) == choice.as_ref());
    let chosen = named.or(*best).unwrap_or(series.len() - 1);
    let pair = use_memo([0, chosen].map(|at| series[at].clone()), |pair| {
        compare(
            &pair
                .each_ref()
                .map(|it| (&*it.variant, &it.outcome.measurement, &it.outcome.jobs[..])),
        )
    });
    let choices = series.iter().enumerate().map(|(at, Series { position, variant, .. })| {
        let (choose, name) = (choice.setter(), variant.name.clone());
        let values = ["job-link", if at == chosen { "true" } else { "false" }];
        let parts = vec![
            mark(*position),
            text(
                "span",
                "",
                &(name.clone() + oracle(series[at].outcome.measurement.knows_durations)),
            ),
        ];
        let link = tagged("button", &["class", "aria-pressed"], &values, parts);
        clickable(link, (move |_| choose.set(Some(name.clone()))).into())
    });
    let spread =
        distributions(series, chosen, &shows_waits, element("div", "series", choices.collect()));
    let movers = movers::view(&pair.columns[1], &series[chosen], dispatch);
    together(vec![element("div", "pair", vec![spread, movers]), aligned(series)])
}

fn distributions(
    series: &[Series],
    chosen: usize,
    shows_waits: &UseStateHandle<bool>,
    choices: Html,
) -> Html {
    let has_waits = series.iter().any(|it| it.outcome.waits.last() > Some(&0.0));
    let are_waits = has_waits && **shows_waits;
    let switch = [("Completion", false), ("Wait", true)].map(|(name, it)| {
        let show = shows_waits.setter();
        tab(name, it == are_waits, (move |_| show.set(it)).into())
    });
    let switch = has_waits.then(|| element("div", "switch", switch.into()));
    let series = series.to_vec();
    let paint = paint(move |painter| spread::paint(painter, &series, chosen, are_waits));
    let plot = html! { <Plot label="Each variant's distribution. The table has its mean and 95th percentile." {paint} height=200 /> };
    let title = if are_waits { "Waits" } else { "Completion times" };
    panel("panel", title, switch.into_iter().collect(), vec![plot, choices])
}

fn aligned(series: &[Series]) -> Html {
    let (height, series) = (timelines::height(series), series.to_vec());
    let keys = match timelines::most_bars(&series) {
        Some(_) => key(("stroke waiting", "waiting")),
        None => {
            let held = format!("{}s held", series[0].outcome.unit);
            together(vec![
                key(("waiting", &held)),
                key(("stroke queue-up", &timelines::queue_name(&series))),
            ])
        }
    };
    let paint = paint(move |painter| timelines::paint(painter, &series));
    let plot = html! { <Plot label="Each variant over the same time. The table has its makespan and use." {paint} {height} /> };
    panel("panel", "On one clock", vec![element("small", "key", vec![keys])], vec![plot])
}
