//! Who is entitled to what.

use trainyard::Error;
use trainyard::unstable::Draft;
use yew::prelude::*;

use super::policies::PREEMPTION_COST;
use crate::state::Action;
use crate::ui::editor::field::{Control, Field, Form, field};
use crate::ui::editor::lists::plus_button;
use crate::ui::on;
use crate::ui::parts::{element, text};
use crate::words::quoted;

/// The name that stands for every organisation that is not listed.
const UNLISTED: &str = "*";

const SHARE: &str = "Its part, from 0 to 1, of what it and its siblings have used. Above it, its jobs go behind theirs.";
const BUDGET: &str = "The most that it may use in a quota period.";
const CAP: &str = "The most that it may run at once.";
const USER_CAP: &str = "The most that each of its users may run at once.";

const fn limit(key: &'static str, label: &'static str, hint: &'static str) -> Field {
    field(key, label, hint).or("no limit").rare()
}

const FIELDS: &[Field] = &[
    field("name", "Name", "As its jobs give it. The name * stands for every organisation that is not listed.").or("–"),
    field("parent", "Parent", "The organisation that it is part of.").with(Control::Organisation).or("none"),
    field("weight", "Weight", "Its fair share, against its siblings'."),
    field("guarantee", "Guarantee", "The GPUs that are its own, or cores on a cluster without GPUs. Others borrow them while they are idle.").or("–"),
    field("borrowing_limit", "May borrow", "The most that it may hold beyond its guarantee.").or("no limit"),
    field("reclaim", "Reclaim", "Preempts borrowers to get its guarantee back.").with(Control::Flag),
    limit("share.jobs", "Jobs", SHARE).under("Share of"),
    limit("share.gpu_hours", "GPU-hours", SHARE).under("Share of"),
    limit("share.cpu_hours", "Core-hours", SHARE).under("Share of"),
    limit("share.ram_hours", "GiB-hours", SHARE).under("Share of"),
    limit("budget.gpu_hours", "GPU-hours", BUDGET).under("Budget of"),
    limit("budget.cpu_hours", "Core-hours", BUDGET).under("Budget of"),
    limit("budget.ram_hours", "GiB-hours", BUDGET).under("Budget of"),
    limit("cap.jobs", "Jobs", CAP).under("Cap on"),
    limit("cap.gpus", "GPUs", CAP).under("Cap on"),
    limit("cap.cpus", "Cores", CAP).under("Cap on"),
    limit("cap.memory", "Memory", CAP).under("Cap on"),
    limit("user_cap.jobs", "Jobs", USER_CAP).under("Each user's cap on"),
    limit("user_cap.gpus", "GPUs", USER_CAP).under("Each user's cap on"),
    limit("user_cap.cpus", "Cores", USER_CAP).under("Each user's cap on"),
    limit("user_cap.memory", "Memory", USER_CAP).under("Each user's cap on"),
];

const QUOTA_PERIOD: Field = field(
    "policy.quota_period",
    "Quota period",
    "How often budgets and shares start afresh, such as 30 d.",
)
.or("never");

pub fn view(form: &Form<'_>) -> Vec<Html> {
    let listed = form.values("organisations", "name");
    let card = |_, key: &str| {
        let name = form.name_of(key);
        let note = if name == UNLISTED { "each one that is not listed" } else { "" };
        form.entry(key, name.into(), note, FIELDS)
    };
    let add =
        |label, name: &str| form.adder(label, "organisations", format!("{{ name = \"{name}\" }}"));
    let mut buttons = vec![add("Organisation", &form.new_name("organisations", "team"))];
    let unlisted: Vec<String> =
        form.props.owners.iter().filter(|name| !listed.contains(name)).cloned().collect();
    let pattern = listed.iter().position(|name| name == UNLISTED);
    if !unlisted.is_empty() {
        let label = format!("List the {} in use", unlisted.len());
        let list_them = on(&form.props.dispatch, move || {
            let names = unlisted.clone();
            Action::Edit(Box::new(move |draft| list(draft, &names, pattern)))
        });
        buttons.push(plus_button(&label, list_them));
        buttons.extend(pattern.is_none().then(|| add("Rule for the unlisted", UNLISTED)));
    }
    // A preemptive queue policy shows the cost of a restart itself.
    let is_shown = form
        .chosen("policy.queue")
        .is_some_and(|queue| queue.settings.contains(&PREEMPTION_COST.key));
    let reclaims = form.values("organisations", "reclaim").iter().any(|reclaim| reclaim == "true");
    vec![
        text(
            "p",
            "note",
            if listed.is_empty() {
                "List teams to give them weights, guarantees and limits."
            } else {
                ""
            },
        ),
        form.cards("organisations", &card),
        element("div", "buttons", buttons),
        if listed.is_empty() { Html::default() } else { form.field("", &QUOTA_PERIOD) },
        if reclaims && !is_shown { form.field("", &PREEMPTION_COST) } else { Html::default() },
    ]
}

/// Each starts as a copy of the entry for the unlisted, if there is one, so that the run stays the same.
fn list(draft: &mut Draft, names: &[String], pattern: Option<usize>) -> Result<(), Error> {
    let entry = pattern.and_then(|position| draft.get(&format!("organisations.{position}")));
    for name in names {
        let key = format!("organisations.{}.name", draft.count("organisations"));
        draft.push("organisations", entry.as_deref().unwrap_or("{}"))?;
        // In quotes, so that a name that has its own keeps them.
        draft.set(&key, &quoted(name))?;
    }
    Ok(())
}
