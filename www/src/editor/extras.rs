//! The parts of the form that are not one key: files, presets, and help with organisations.

use trainyard::Error;
use trainyard::unstable::{
    Choice, Draft, HARDWARE, PLACEMENT_VARIABLES, QUEUE_VARIABLES, data_file,
};
use yew::prelude::*;

use super::conventions::values;
use super::form::Form;
use super::tables::Heading;
use crate::state::table::Preview;
use crate::state::{Action, Offer, Unmapped};
use crate::widgets::{OpenButton, icon_button, icons, on, plus_button};
use crate::words::{counted, quoted};

/// The name that stands for every organisation that is not listed.
const UNLISTED: &str = "*";

/// Whether the key is set by opening a file, and so has no box.
pub fn is_file(table: &str, name: &str) -> bool {
    (table, name) == ("workload", "trace")
}

/// What goes before the scenario's own `key`.
pub fn before(form: &Form, key: &str) -> Html {
    match key {
        "cluster" => presets(form),
        "organisations" if form.draft.count(key) == 0 => {
            html! { <p class="note">{"List teams to give them weights, guarantees and limits."}</p> }
        }
        _ => Html::default(),
    }
}

pub fn after(form: &Form, key: &str) -> Html {
    match key {
        "organisations" => unlisted_owners(form),
        "workload" => data(form).unwrap_or_default(),
        _ => Html::default(),
    }
}

/// The variables that a formula can use.
pub fn under_field(pattern: &str) -> Html {
    let variables: &[&str] = match pattern {
        "policy.queue_formula" => &QUEUE_VARIABLES,
        "policy.placement_formula" => &PLACEMENT_VARIABLES,
        _ => return Html::default(),
    };
    html! {
        <p class="note variables">
            {"The highest value wins."}
            for name in variables {
                <code>{*name}</code>
            }
        </p>
    }
}

/// The words after the name of the entry at `position` of `list`.
pub fn note_of_entry(form: &Form, list: &str, position: usize) -> String {
    let name = |position: usize| {
        form.draft.effective(&format!("{list}.{position}.name")).unwrap_or_default()
    };
    match (list, position) {
        ("cluster.levels", 0) => "joins hosts".to_owned(),
        ("cluster.levels", _) => format!("joins {} switches", name(position - 1)),
        ("partitions", _) => "partition".to_owned(),
        ("organisations", _) if name(position) == UNLISTED => {
            "each one that is not listed".to_owned()
        }
        _ => String::new(),
    }
}

/// The workload's card is that of its trace.
pub fn heading(form: &Form, path: &str) -> Option<Heading> {
    if path != "workload" {
        return None;
    }
    let (input, dispatch) = (&form.props.input, &form.props.dispatch);
    let onremove = Some(on(dispatch, || Action::RemoveTrace));
    let open = html! { <div class="buttons"><OpenButton label="Load a trace" dispatch={dispatch.clone()} /></div> };
    let Some(trace) = &input.trace else {
        return Some(match form.draft.get("workload.trace") {
            Some(name) => {
                Heading { title: name.into(), note: "not loaded".into(), onremove, buttons: open }
            }
            None => Heading { title: "Workload".into(), buttons: open, ..Heading::default() },
        });
    };
    let is_refused = form.props.error.as_ref().is_some_and(|error| error.trace.is_some());
    // A format that Trainyard knows would only be misread as a plain table.
    let is_mappable = (is_refused || form.draft.get("workload.columns").is_some())
        && Preview::of(&trace.text).is_some();
    let unmapped = Unmapped { input: input.clone(), file: None };
    let choose = on(dispatch, move || Action::Accept(Offer::Columns(unmapped.clone())));
    let buttons = html! {
        <div class="buttons">
            <button onclick={on(dispatch, || Action::FitCluster)}>{"Use a cluster that fits"}</button>
            if is_mappable {
                <button onclick={choose}>{"Choose columns"}</button>
            }
        </div>
    };
    let note = counted(trace.text.lines().count(), "line");
    Some(Heading { title: (&trace.name).into(), note, onremove, buttons })
}

fn data(form: &Form) -> Option<Html> {
    let (name, size) = match &form.props.input.data {
        Some(file) => (file.name.clone(), counted(file.text.lines().count(), "line")),
        None => (data_file(&form.draft)?, "not loaded".to_owned()),
    };
    Some(html! {
        <div class="card" role="group">
            <div class="title">
                <h3>{name}<small>{size}</small></h3>
                {icon_button(icons::CLOSE, "Remove", on(&form.props.dispatch, || Action::RemoveData))}
            </div>
            <p class="note data-file">{"Rows for federated jobs to learn from. A fifth are held out."}</p>
        </div>
    })
}

fn presets(form: &Form) -> Html {
    let choose = |&Choice { name, summary, .. }: &Choice| {
        on(&form.props.dispatch, move || Action::Try {
            edit: Box::new(move |draft| draft.use_hardware(name)),
            note: format!("The cluster is now {summary}"),
        })
    };
    html! {
        <div class="buttons presets">
            <span>{"Hardware preset"}</span>
            for preset in HARDWARE.choices {
                <button aria-description={preset.summary} onclick={choose(preset)}>{preset.name}</button>
            }
        </div>
    }
}

/// Buttons for the organisations that have jobs and no entry.
fn unlisted_owners(form: &Form) -> Html {
    let listed: Vec<String> = values(&form.draft, "organisations", "name").collect();
    let unlisted: Vec<String> =
        form.props.owners.iter().filter(|it| !listed.contains(it)).cloned().collect();
    if unlisted.is_empty() {
        return Html::default();
    }
    let adder = |label: &str, names: Vec<String>| {
        let list_them = on(&form.props.dispatch, move || {
            let names = names.clone();
            Action::Edit(Box::new(move |draft| list(draft, &names)))
        });
        plus_button(label, list_them)
    };
    html! {
        <div class="list">
            {adder(&format!("List the {} in use", unlisted.len()), unlisted)}
            if !listed.iter().any(|name| name == UNLISTED) {
                {adder("Rule for the unlisted", vec![UNLISTED.to_owned()])}
            }
        </div>
    }
}

/// Each starts as a copy of the entry for the unlisted, if there is one, so that the run stays the same.
fn list(draft: &mut Draft, names: &[String]) -> Result<(), Error> {
    let mut entries = (0..draft.count("organisations")).map(|at| format!("organisations.{at}"));
    let rule = entries.find(|key| draft.get(&format!("{key}.name")).as_deref() == Some(UNLISTED));
    let entry = rule.and_then(|key| draft.get(&key));
    for name in names {
        let key = format!("organisations.{}.name", draft.count("organisations"));
        draft.push("organisations", entry.as_deref().unwrap_or("{}"))?;
        // In quotes, so that a name that has its own keeps them.
        draft.set(&key, &quoted(name))?;
    }
    Ok(())
}
