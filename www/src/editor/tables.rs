//! The scenario's tables and lists, as groups of controls.
//!
//! Controls keep the schema's order. One shows if its key is common, is read by a choice in its
//! table, or has been stated, and otherwise waits under More. So nothing moves while it is edited.

use std::collections::BTreeSet;
use std::rc::Rc;

use yew::prelude::*;

use super::conventions::{is_common, label, templates, values};
use super::extras;
use super::field::{Field, chosen};
use super::form::{Form, is_within};
use super::schema::{Setting, Shape, pattern};
use crate::state::Action;
use crate::widgets::{icon_button, icons, on, plus_button, set_to, swatch};

/// Longer lists are edited as text.
const MOST_CARDS: usize = 40;

/// The table or the list at `key`.
pub fn view(form: &Rc<Form>, key: &str) -> Html {
    let Some(setting) = Setting::of(key) else { return Html::default() };
    let (draft, pattern) = (&form.draft, pattern(key.split('.')));
    let entries: Vec<String> = match setting.shape() {
        Shape::List(_) => (0..draft.count(key)).map(|position| position.to_string()).collect(),
        // A dot in a name would be read as a step of the key.
        Shape::Named(_) => draft.keys(key).into_iter().filter(|name| !name.contains('.')).collect(),
        _ => return html! { <Table form={form.clone()} path={key.to_owned()} /> },
    };
    html! {
        <div class="list" id={key.to_owned()}>
            for entry in entries.iter().take(MOST_CARDS) {
                <Table form={form.clone()} path={format!("{key}.{entry}")} />
            }
            if entries.len() > MOST_CARDS {
                <p class="note">{format!("{} more in the TOML view.", entries.len() - MOST_CARDS)}</p>
            }
            {form.problem_with(key)}
            for (label, template) in templates(&pattern) {
                {adder(form, key, setting, &label, template)}
            }
        </div>
    }
}

/// A button that adds `template` to the list or the named tables at `key`, under a new name.
fn adder(form: &Form, key: &str, setting: Setting, label: &str, template: &str) -> Html {
    let draft = &form.draft;
    if let Shape::Named(_) = setting.shape() {
        // A price is for one of the cluster's types, and any other name is new.
        let in_use =
            draft.effective("cluster.gpu").into_iter().chain(values(draft, "cluster.hosts", "gpu"));
        let names: Box<dyn Iterator<Item = String>> = match key {
            "cost.gpus" => Box::new(in_use),
            _ => Box::new((1..).map(|number| format!("mine-{number}"))),
        };
        let Some(new) =
            names.map(|name| format!("{key}.{name}")).find(|key| draft.get(key).is_none())
        else {
            return Html::default();
        };
        return plus_button(label, form.setter(&new, template));
    }
    let (list, template) = (key.to_owned(), template.to_owned());
    let push = on(&form.props.dispatch, move || {
        let (list, template) = (list.clone(), template.clone());
        Action::Edit(Box::new(move |draft| {
            let taken: Vec<String> = values(draft, &list, "name").collect();
            let mut numbers = (draft.count(&list) + 1..).map(|number| number.to_string());
            let number =
                numbers.find(|it| taken.iter().all(|name| !name.ends_with(&format!("-{it}"))));
            draft.push(&list, &template.replace('#', &number.unwrap_or_default()))
        }))
    });
    plus_button(label, push)
}

/// One key of a table.
struct Member {
    name: &'static str,
    key: String,
    setting: Setting,
    /// Whether it shows without More.
    is_open: bool,
}

/// The further keys that the choices in the table at `path` read.
fn read_by_choices(form: &Form, path: &str) -> Vec<&'static str> {
    let keys = Setting::of(path).map(Setting::keys).unwrap_or_default();
    let choices = keys.iter().filter_map(|(name, _)| chosen(form, &format!("{path}.{name}")));
    choices.flat_map(|choice| choice.settings).copied().collect()
}

/// The keys of the table at `path`. `seen` holds those that have ever been stated or sought.
fn members(form: &Form, path: &str, seen: &mut BTreeSet<String>) -> Vec<Member> {
    let (keys, of_table) =
        (Setting::of(path).map(Setting::keys).unwrap_or_default(), pattern(path.split('.')));
    // A policy may read the keys of other tables.
    let read = [read_by_choices(form, path), read_by_choices(form, "policy")].concat();
    let member = |(name, setting): (&'static str, Setting)| {
        let key = format!("{path}.{name}");
        let is_wanted = form.draft.get(&key).is_some()
            || form.is_sought(&key)
            || form.complaint_within(&key).is_some();
        // A box that is emptied stays, or the next control would jump under the pointer.
        if is_wanted && !matches!(setting.shape(), Shape::OptionalTable) {
            seen.insert(key.clone());
        }
        let is_read = read.iter().any(|it| *it == name || *it == format!("{of_table}.{name}"));
        let is_open =
            is_wanted || is_read || seen.contains(&key) || is_common(form, path, &of_table, name);
        Member { name, key, setting, is_open }
    };
    keys.into_iter().filter(|(name, _)| !extras::is_file(&of_table, name)).map(member).collect()
}

#[derive(PartialEq, Properties)]
struct TableProps {
    form: Rc<Form>,
    path: AttrValue,
}

#[component]
fn Table(TableProps { form, path }: &TableProps) -> Html {
    let (shows_all, seen) = (use_state(|| false), use_mut_ref(BTreeSet::new));
    let members = members(form, path, &mut seen.borrow_mut());
    let has_more = members.iter().any(|member| !member.is_open);
    // The scenario's own tables fill their sections, and all others are cards.
    let heading = extras::heading(form, path).or_else(|| heading(form, path));
    let is_compact = path.contains('.');

    let (mut controls, mut inner) = (Vec::new(), Vec::new());
    for Member { name, key, setting, is_open } in
        members.into_iter().filter(|it| it.is_open || *shows_all)
    {
        let field = |key: String, default| {
            html! { <Field key={key.clone()} form={form.clone()} path={key.clone()} {default} {is_compact} /> }
        };
        match setting.shape() {
            Shape::Flag | Shape::Value => controls.push(field(key, default_in_entry(form, path, name))),
            Shape::Table => controls.push(html! {
                <fieldset key={key.clone()} id={key.clone()}>
                    <legend title={setting.meaning()}>{label(&pattern(key.split('.')))}</legend>
                    <>{for setting.keys().iter().map(|(name, _)| field(format!("{key}.{name}"), None))}</>
                    {form.problem_with(&key)}
                </fieldset>
            }),
            // A job's table shows with its defaults if the job's kind reads it.
            Shape::OptionalTable if form.draft.get(&key).is_none() && !(is_open && is_within(&key, "jobs")) => {
                let (label, template) = templates(&pattern(key.split('.'))).swap_remove(0);
                let add = plus_button(&label, form.setter(&key, template));
                inner.push(html! { <div key={key.clone()} class="list" id={key}>{add}</div> });
            }
            _ => inner.push(html! { <key={key.clone()}>{view(form, &key)}</> }),
        }
    }
    let more = html! {
        if has_more {
            <button class="more" aria-expanded={shows_all.to_string()} onclick={set_to(&shows_all, !*shows_all)}>{"More"}</button>
        }
    };
    let controls = html! { <div class={classes!("fields", is_compact.then_some("columns"))}>{for controls}</div> };
    html! {
        <>
            if let Some(Heading { title, note, onremove, buttons }) = heading {
                <div class="card" role="group" id={path}>
                    <div class="title">
                        <h3>{title}<small>{note}</small></h3>
                        {more}
                        if let Some(onremove) = onremove {
                            {icon_button(icons::CLOSE, "Remove", onremove)}
                        }
                    </div>
                    {buttons}
                    {controls}
                    {form.problem_with(path)}
                </div>
            } else {
                <div class="table-of-section" id={path}>{more}{controls}{form.problem_with(path)}</div>
            }
            <div class={if is_compact { "nested" } else { "lists" }}>{for inner}</div>
        </>
    }
}

/// The top of a card.
#[derive(Default)]
pub struct Heading {
    pub title: Html,
    pub note: String,
    pub onremove: Option<Callback<MouseEvent>>,
    pub buttons: Html,
}

/// `None` for one of the scenario's own tables.
fn heading(form: &Form, path: &str) -> Option<Heading> {
    let (outer, last) = path.rsplit_once('.')?;
    let kind = templates(&pattern(outer.split('.'))).swap_remove(0).0;
    let name =
        form.draft.get(&format!("{path}.name")).or_else(|| default_in_entry(form, path, "name"));
    let (title, note) = match (Setting::of(outer)?.shape(), last.parse::<u32>()) {
        (Shape::List(_), Ok(position)) if outer == "jobs" => {
            let name = name.unwrap_or_else(|| format!("job-{}", position + 1));
            (html! { <>{swatch(position)}{name}</> }, String::new())
        }
        (Shape::List(_), Ok(position)) => match name {
            Some(name) => (name.into(), extras::note_of_entry(form, outer, position as usize)),
            None => (format!("{kind} {}", position + 1).into(), String::new()),
        },
        (Shape::Named(_), _) => (last.into(), kind),
        _ => (label(&pattern(path.split('.'))).into(), String::new()),
    };
    // A cluster needs a level, and a table of defaults is not there to remove.
    let can_go = match last.parse::<u32>() {
        Ok(_) => outer != "cluster.levels" || form.draft.count(outer) > 1,
        Err(_) => form.draft.get(path).is_some(),
    };
    Some(Heading {
        title,
        note,
        onremove: can_go.then(|| form.setter(path, "")),
        ..Heading::default()
    })
}

/// What the entry at `path` has for `name`, if its whole list is the default one.
fn default_in_entry(form: &Form, path: &str, name: &str) -> Option<String> {
    let (list, position) = path.rsplit_once('.')?;
    let default = Setting::of(list)?.default_in_entry(position.parse().ok()?, name)?;
    form.draft.get(list).is_none().then_some(default)
}
