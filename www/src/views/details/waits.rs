//! Why a job waited: each reason, its time, and who was responsible.

use trainyard::{JobReport, Responsible, WaitReason};
use yew::prelude::*;

use crate::results::Run;
use crate::state::{Action, Dispatch, Look};
use crate::widgets::{job_link, look, on};
use crate::words::time;

/// The longest first.
pub fn reasons(run: &Run, job: &JobReport, dispatch: &Dispatch) -> Vec<Html> {
    let mut waits: Vec<(&WaitReason, &f64)> = job.waiting_s.iter().collect();
    waits.sort_by(|a, b| b.1.total_cmp(a.1));
    let item = |(&reason, &seconds): (&WaitReason, &f64)| {
        html! {
            <li>
                <span>{reason.phrase()}</span>
                <b>{time(seconds)}</b>
                if let Some(who) = job.waited_for.get(&reason).filter(|who| !who.jobs.is_empty() || who.limit.is_some()) {
                    {responsible(run, reason, who, dispatch)}
                }
                if reason == WaitReason::BehindAnotherJob && run.lacks_backfill {
                    <p><button class="edits" onclick={try_backfill(job, dispatch)}>{"Rerun with backfill"}</button></p>
                }
            </li>
        }
    };
    let show = job.start_s.filter(|start| *start > job.submit_s).map(|start| {
        let halfway = look(dispatch, Look::Seek(job.submit_s.midpoint(start)));
        html! { <li><p><button onclick={halfway}>{"Show the cluster while it waited"}</button></p></li> }
    });
    waits.into_iter().map(item).chain(show).collect()
}

fn try_backfill(job: &JobReport, dispatch: &Dispatch) -> Callback<MouseEvent> {
    let note =
        format!("Backfill is on. Without it, {} waited {}.", job.name, time(job.time_s.waiting));
    on(dispatch, move || Action::Try {
        edit: Box::new(|draft| draft.set("policy.backfill", "easy")),
        note: note.clone(),
    })
}

fn responsible(run: &Run, reason: WaitReason, who: &Responsible, dispatch: &Dispatch) -> Html {
    let role = match reason {
        WaitReason::BehindAnotherJob => "at the front:",
        WaitReason::Preempted => "evicted by",
        _ => "held by",
    };
    let owner = who.qos.as_ref().map(|name| format!("QOS {name}")).or(who.organisation.clone());
    html! {
        <p>
            if let (Some(owner), Some(limit)) = (owner, &who.limit) {
                <span>{"the "}<code>{limit}</code>{" of "}<strong>{owner}</strong></span>
            }
            if !who.jobs.is_empty() {
                <span>{role}</span>
                {for who.jobs.iter().map(|job| job_link(run, *job as u32, dispatch))}
            }
        </p>
    }
}
