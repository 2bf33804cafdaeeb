//! Banners: progress, questions, errors and notices.

use yew::prelude::*;

use super::header::OpenButton;
use super::on;
use super::parts::{icon_button, icons, with_code};
use crate::state::{Action, Dispatch, Notice, Status};
use crate::words;

#[derive(PartialEq, Properties)]
pub struct BannersProps {
    pub status: Status,
    pub notice: Option<Notice>,
    pub is_stale: bool,
    pub onstop: Callback<MouseEvent>,
    pub dispatch: Dispatch,
}

#[component]
pub fn Banners(props: &BannersProps) -> Html {
    html! {
        <div class="banners">
            {props.notice.as_ref().map(|notice| notice_banner(notice, &props.dispatch))}
            {status_banner(props)}
        </div>
    }
}

fn banner(is_error: bool, text: String, controls: Html) -> Html {
    let is_sentence = ["this ", "the "].iter().any(|start| text.starts_with(start));
    let text = if is_sentence { format!("T{}", &text[1..]) } else { text };
    html! {
        <div class={classes!("banner", is_error.then_some("error"))} role={if is_error { "alert" } else { "status" }}>
            <p>{with_code(&text)}</p>
            {controls}
        </div>
    }
}

fn notice_banner(Notice { text, is_error, offer }: &Notice, dispatch: &Dispatch) -> Html {
    let controls = html! {
        <>
            if let Some((label, input)) = offer.clone() {
                <button onclick={on(dispatch, move || Action::Replace(input.clone()))}>{label}</button>
            }
            {icon_button(icons::CLOSE, "Dismiss", on(dispatch, || Action::Dismiss))}
        </>
    };
    banner(*is_error, text.clone(), controls)
}

fn status_banner(BannersProps { status, is_stale, onstop, dispatch, .. }: &BannersProps) -> Html {
    let run = |label: &'static str| html! { <button onclick={on(dispatch, || Action::RunAnyway)}>{label}</button> };
    match status {
        Status::Starting | Status::Finished => Html::default(),
        Status::Running { done, clock_s } => html! {
            <div class="banner running">
                <p>{format!("Simulating: {} done, at {}", words::percent(*done), words::time(*clock_s))}</p>
                <progress aria-label="Progress" value={done.to_string()} />
                <button onclick={onstop}>{"Cancel"}</button>
            </div>
        },
        Status::Long(seconds) => {
            let flow = on(dispatch, || Action::Set {
                key: "network.fidelity".to_owned(),
                value: "flow".to_owned(),
            });
            let text = format!(
                "Simulating every packet will take about {}. Flow fidelity is much quicker, and is usually within 2% for catalogue models.",
                words::time(*seconds)
            );
            banner(
                false,
                text,
                html! { <><button class="primary" onclick={flow}>{"Use flow"}</button>{run("Run every packet")}</> },
            )
        }
        Status::Refused(error) if error.key.as_deref() == Some("workload.trace") => banner(
            true,
            error.message.clone(),
            html! { <OpenButton label="Choose the file" dispatch={dispatch.clone()} /> },
        ),
        Status::Refused(error) => banner(
            true,
            error.to_string(),
            html! { if *is_stale { <small>{"Showing the last good run"}</small> } },
        ),
        Status::Stopped => {
            banner(false, "Cancelled. These are the results so far.".to_owned(), run("Run again"))
        }
        Status::Failed => {
            let text = "The engine could not load, or ran out of memory. Your scenario is safe.";
            banner(true, text.to_owned(), run("Try again"))
        }
    }
}
