//! Banners: progress, questions, errors and notices.

use trainyard::unstable::{Forecast, Labour};
use yew::prelude::*;

use super::OpenButton;
use crate::state::{Action, Dispatch, Notice, State, Status};
use crate::widgets::{icon_button, icons, on, with_code};
use crate::words;
use crate::worker::Progress;

pub fn banners(state: &State, is_stale: bool, dispatch: &Dispatch) -> Html {
    html! {
        <div class="banners">
            if let Some(notice) = &state.notice {
                {notice_banner(notice, dispatch)}
            }
            {status_banner(state, is_stale, dispatch)}
        </div>
    }
}

#[derive(PartialEq, Properties)]
struct BannerProps {
    text: AttrValue,
    #[prop_or_default]
    is_error: bool,
    children: Html,
}

#[component]
fn Banner(BannerProps { text, is_error, children }: &BannerProps) -> Html {
    // The engine's messages start in lower case, and so do the names of files and keys.
    let is_sentence = ["this ", "the "].iter().any(|start| text.starts_with(start));
    let text = if is_sentence { words::capitalised(text) } else { text.to_string() };
    html! {
        <div class={classes!("banner", is_error.then_some("error"))} role={if *is_error { "alert" } else { "status" }}>
            <p>{with_code(&text)}</p>
            {children.clone()}
        </div>
    }
}

fn notice_banner(Notice { text, is_error, offers }: &Notice, dispatch: &Dispatch) -> Html {
    html! {
        <Banner text={text.clone()} {is_error}>
            for (label, offer) in offers.iter().cloned() {
                <button onclick={on(dispatch, move || Action::Accept(offer.clone()))}>{label}</button>
            }
            {icon_button(icons::CLOSE, "Dismiss", on(dispatch, || Action::Dismiss))}
        </Banner>
    }
}

fn names_a_file(key: &str) -> bool {
    key == "workload.trace" || key.ends_with(".federated.data")
}

fn status_banner(state: &State, is_stale: bool, dispatch: &Dispatch) -> Html {
    let has_own_results = state.run.is_some() && !state.is_stale();
    let run = on(dispatch, || Action::RunAnyway);
    match &state.status {
        Status::Starting | Status::Finished => Html::default(),
        &Status::Running(Progress { done, clock_s, elapsed_s }) => html! {
            <div class="banner running">
                <p>{format!("Simulating: {} done, at {}{}", words::percent(done), words::time(clock_s), words::time_left(done, elapsed_s))}</p>
                <progress aria-label="Progress" value={done.to_string()} />
                <button onclick={on(dispatch, || Action::Cancel)}>{"Cancel"}</button>
            </div>
        },
        Status::Long(forecast) => long_run(forecast, dispatch),
        Status::Refused(error) if error.key.as_deref().is_some_and(names_a_file) => html! {
            <Banner text={error.message.clone()} is_error=true>
                <OpenButton label="Choose the file" dispatch={dispatch.clone()} />
            </Banner>
        },
        Status::Refused(error) => html! {
            <Banner text={error.to_string()} is_error=true>
                <small>{is_stale.then_some("Showing the last good run")}</small>
            </Banner>
        },
        Status::Stopped => html! {
            <Banner text={if has_own_results { "Cancelled. These are the results so far." } else { "Cancelled before there were any results." }}>
                <button onclick={run}>{"Run again"}</button>
            </Banner>
        },
        Status::Failed => html! {
            <Banner text="The engine could not load, or ran out of memory. Your scenario is safe, and a reload keeps it." is_error=true>
                <button onclick={run}>{"Try again"}</button>
            </Banner>
        },
    }
}

fn long_run(forecast: &Forecast, dispatch: &Dispatch) -> Html {
    let (advice, anyway) = match forecast.labour {
        Labour::Packets => (
            " Flow fidelity is much quicker, and is usually within 2% for catalogue models.",
            "Run every packet",
        ),
        Labour::Transfers => {
            (" Fast fidelity skips the iterations that repeat.", "Run every transfer")
        }
        Labour::Probes => {
            (" With the network off, jobs take their compute time alone.", "Run anyway")
        }
        Labour::Rounds | Labour::Jobs => ("", "Run anyway"),
    };
    let quicker = forecast.quicker().map(|(key, value)| {
        let choose = on(dispatch, move || Action::Set { key: key.into(), value: value.into() });
        let label =
            if value == "off" { "Turn the network off".into() } else { format!("Use {value}") };
        html! { <button class="primary" onclick={choose}>{label}</button> }
    });
    html! {
        <Banner text={format!("{}.{advice}", words::capitalised(&forecast.sentence(1.0)))}>
            {quicker}
            <button onclick={on(dispatch, || Action::RunAnyway)}>{anyway}</button>
        </Banner>
    }
}
