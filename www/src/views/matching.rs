//! How well a replay matches its trace: in the mean, by owner and by job, and where the two first part.

use trainyard::{MatchReport, OwnerMatch};
use yew::prelude::*;

use super::ViewProps;
use crate::results::Run;
use crate::state::{Action, Dispatch};
use crate::widgets::{job_link, legend, on, rich_table, table};
use crate::words::{counted, grouped, percent, time};

/// The rest have too small a part in the error to be worth a row.
const MOST_OWNERS: usize = 50;

const OWNERS: [(&str, &str); 5] = [
    ("Owner", "A user, or an organisation where jobs name no user."),
    ("Jobs", "Those that started in both."),
    ("Mean wait", "From submission to the first start."),
    ("Recorded", "In the trace."),
    ("Replayed", "In this run."),
];
const ERRORS: [(&str, &str); 3] = [
    ("Error", ""),
    ("Time", "On average, over the jobs that started in both."),
    ("Of the mean wait", "As a share of the recorded mean wait."),
];

pub fn matching(ViewProps { scene, dispatch, .. }: &ViewProps) -> Html {
    let run = &scene.run;
    let Some(found) = &run.report.recorded_match else {
        return html! { <div class="empty"><p>{"No job that has started has a recorded wait."}</p></div> };
    };
    let owners = &found.owners[..found.owners.len().min(MOST_OWNERS)];
    let longest =
        owners.iter().map(|it| it.recorded_wait_s.max(it.replayed_wait_s)).fold(0.0, f64::max);
    let order = match found.owners.len() - owners.len() {
        0 => "Owners are in order of their part in the error.".to_owned(),
        more => {
            format!("Not shown: {}, each with a smaller part in the error.", counted(more, "owner"))
        }
    };
    html! {
        <>
            <div class="beside match">
                <div class="owners" tabindex="0" role="group" aria-label="Waits by owner">
                    {rich_table(&OWNERS, owners.iter().map(|owner| row(owner, longest)).collect())}
                </div>
                <div class="side verdict" tabindex="0" role="group" aria-label="The match">
                    <h3 class={classes!((!found.is_close).then_some("caution"))}>
                        {if found.is_close { "The replay is close to the trace" } else { "The replay does not match the trace" }}
                    </h3>
                    {errors(found)}
                    {first_difference(run, found, dispatch)}
                    <p>
                        if found.job_error_s > 0.0 {
                            <button class="edits" onclick={on(dispatch, as_recorded)}>{"Show it as recorded"}</button>
                        }
                        <button onclick={on(dispatch, || Action::Manual(Some("slurm.md#when-the-match-is-bad".to_owned())))}>
                            {"What parts them"}
                        </button>
                    </p>
                </div>
            </div>
            {legend(&[("recorded-bar", "recorded"), ("replayed-bar", "replayed")], &order, Html::default())}
        </>
    }
}

fn row(owner: &OwnerMatch, longest: f64) -> Vec<Html> {
    let width =
        |seconds: f64| format!("width: {:.1}%", 100.0 * seconds / longest.max(f64::MIN_POSITIVE));
    let bars = html! {
        <>
            <i class="recorded-bar" style={width(owner.recorded_wait_s)} />
            <i class="replayed-bar" style={width(owner.replayed_wait_s)} />
        </>
    };
    let name = if owner.name.is_empty() { "No owner" } else { &owner.name };
    let [recorded, replayed] = [owner.recorded_wait_s, owner.replayed_wait_s].map(time);
    vec![name.into(), grouped(owner.jobs as u64).into(), bars, recorded.into(), replayed.into()]
}

fn errors(found: &MatchReport) -> Html {
    let seconds = [
        (found.replayed_wait_s - found.recorded_wait_s).abs(),
        found.owner_error_s,
        found.job_error_s,
    ];
    let rows = ["In the mean", "By owner", "By job"].into_iter().enumerate().map(|(at, name)| {
        let share = found.errors().map_or("–".to_owned(), |shares| percent(shares[at]));
        vec![name.to_owned(), time(seconds[at]), share]
    });
    table(&ERRORS, rows.collect())
}

fn first_difference(run: &Run, found: &MatchReport, dispatch: &Dispatch) -> Option<Html> {
    let position = found.first_difference? as u32;
    let job = run.job(position);
    let (replayed, recorded) = (job.start_s? - job.submit_s, job.recorded_wait_s?);
    let when = run.moment(job.submit_s + replayed.min(recorded));
    Some(html! {
        <p>
            {format!("They first part at {when}, where job ")}
            {job_link(run, position, dispatch)}
            {format!(" waits {}, against {} recorded.", time(replayed), time(recorded))}
        </p>
    })
}

fn as_recorded() -> Action {
    Action::Try {
        edit: Box::new(|draft| draft.set("policy.queue", "recorded")),
        note: "Each job now starts when and where the trace says.".to_owned(),
    }
}
