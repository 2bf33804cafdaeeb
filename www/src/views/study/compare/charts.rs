//! The charts under a comparison's table, and the choice of the variant that they dwell on.

use std::slice;

use trainyard::unstable::compare;
use yew::prelude::*;

use super::{Series, movers, spread, timelines};
use crate::state::Dispatch;
use crate::views::study::oracle;
use crate::views::study::plot::{Plot, mark, paint};
use crate::widgets::{Toggle, key, set_to};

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
        compare(&pair.each_ref().map(|it| {
            (&*it.variant, slice::from_ref(&it.outcome.measurement), &it.outcome.jobs[..])
        }))
    });
    let has_waits = series.iter().any(|it| it.outcome.waits.last() > Some(&0.0));
    let (are_waits, painted) = (has_waits && *shows_waits, series.clone());
    let paint = paint(move |painter| spread::paint(painter, &painted, chosen, are_waits));
    let title = if are_waits { "Waits" } else { "Completion times" };
    html! {
        <>
            <div class="pair">
                <div class="panel">
                    <div class="heading">
                        <h2>{title}</h2>
                        if has_waits {
                            <div class="switch">
                                <Toggle is_on={!are_waits} onclick={set_to(&shows_waits, false)}>{"Completion"}</Toggle>
                                <Toggle is_on={are_waits} onclick={set_to(&shows_waits, true)}>{"Wait"}</Toggle>
                            </div>
                        }
                    </div>
                    <Plot label={format!("{title} in each variant. The table has their mean and 95th percentile.")} {paint} height=200 />
                    <div class="series">
                        for (at, Series { position, variant, outcome }) in series.iter().enumerate() {
                            <Toggle class="job-link" is_on={at == chosen} onclick={set_to(&choice, Some(variant.name.clone()))}>
                                {mark(*position)}
                                <span>{format!("{}{}", variant.name, oracle(outcome.measurement.knows_durations))}</span>
                            </Toggle>
                        }
                    </div>
                </div>
                {movers::view(&pair.columns[1], &series[chosen], dispatch)}
            </div>
            {aligned(series)}
        </>
    }
}

fn aligned(series: &[Series]) -> Html {
    let painted = series.to_vec();
    let paint = paint(move |painter| timelines::paint(painter, &painted));
    html! {
        <div class="panel">
            <div class="heading">
                <h2>{"On one clock"}</h2>
                <small class="key">
                    if timelines::most_bars(series).is_some() {
                        {key("stroke waiting", "waiting")}
                    } else {
                        {key("waiting", &format!("{}s held", series[0].outcome.unit))}
                        {key("stroke queue-up", &timelines::queue_name(series))}
                    }
                </small>
            </div>
            <Plot label="Each variant over the same time. The table has its makespan and use." {paint} height={timelines::height(series)} />
        </div>
    }
}
