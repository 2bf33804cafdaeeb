//! Small pieces that several views use.

use std::rc::Rc;

use trainyard::TimeSplit;
use trainyard::unstable::Selection;
use web_sys::HtmlDialogElement;
use yew::prelude::*;
use yew::virtual_dom::{AttributeOrProperty, Attributes, VTag};

use super::look;
use crate::canvas::job_colour;
use crate::state::{Dispatch, Look, Run, Same};

/// Paths on a 16 × 16 grid.
pub mod icons {
    pub const PLAY: &str = "M5 3.2v9.6l8-4.8z";
    pub const PAUSE: &str = "M5.5 3.5v9M10.5 3.5v9";
    pub const START: &str = "M4 3.5v9M12 4v8L6.5 8z";
    pub const STEP: &str = "M12 3.5v9M4 4v8l5.5-4z";
    pub const CLOSE: &str = "M4 4l8 8M12 4l-8 8";
    pub const PLUS: &str = "M8 3.5v9M3.5 8h9";
    pub const MINUS: &str = "M3.5 8h9";
    pub const FIT: &str = "M2.5 4v8M13.5 4v8M5 8h6M6.5 6.5L5 8l1.5 1.5M9.5 6.5L11 8l-1.5 1.5";
    pub const DOWN: &str = "M4.5 6.5L8 10l3.5-3.5";
    pub const LEFT: &str = "M9.5 4.5L6 8l3.5 3.5";
    pub const RIGHT: &str = "M6.5 4.5L10 8l-3.5 3.5";
    pub const DIE: &str = "M4.5 2.5h7a2 2 0 012 2v7a2 2 0 01-2 2h-7a2 2 0 01-2-2v-7a2 2 0 012-2zM5.5 5.5h.01M8 8h.01M10.5 10.5h.01";
    pub const TRACKS: &str = "M2 8h12M3.5 8c3.5 0 3-3.6 6.5-3.6h4M3.5 8c3.5 0 3 3.6 6.5 3.6h4";
}

/// Plain markup in a fraction of the code that `html!` expands to. `class` may be empty.
pub fn element(tag: &'static str, class: &'static str, children: Vec<Html>) -> Html {
    described(tag, class, "", children)
}

pub fn text(tag: &'static str, class: &'static str, text: &str) -> Html {
    element(tag, class, vec![text.into()])
}

/// With an explanation under the pointer.
pub fn described(
    tag: &'static str,
    class: &'static str,
    title: &'static str,
    children: Vec<Html>,
) -> Html {
    tagged(tag, &["class", "title"], &[class, title], children)
}

/// With a name for screen readers.
pub fn labelled(tag: &'static str, class: &str, label: &str, children: Vec<Html>) -> Html {
    tagged(tag, &["class", "aria-label"], &[class, label], children)
}

/// With a value for each of the attributes `keys`. Those that are empty are left out.
pub fn tagged(
    tag: &'static str,
    keys: &'static [&'static str],
    values: &[&str],
    children: Vec<Html>,
) -> Html {
    let mut element = VTag::new(tag);
    let stated = |value: &&str| {
        (!value.is_empty()).then(|| AttributeOrProperty::Attribute((*value).to_owned().into()))
    };
    element
        .set_attributes(Attributes::Dynamic { keys, values: values.iter().map(stated).collect() });
    element.add_children(children);
    element.into()
}

/// A `span` with an inline style.
pub fn styled(class: &str, style: &str, children: Vec<Html>) -> Html {
    tagged("span", &["class", "style"], &[class, style], children)
}

pub fn clickable(mut button: Html, onclick: Callback<MouseEvent>) -> Html {
    if let Html::VTag(tag) = &mut button {
        Rc::make_mut(tag).add_listener(Rc::new(yew::html::onclick::Wrapper::new(onclick)));
    }
    button
}

pub fn tab(name: &str, is_open: bool, onclick: Callback<MouseEvent>) -> Html {
    let pressed = if is_open { "true" } else { "false" };
    clickable(tagged("button", &["aria-pressed"], &[pressed], vec![name.into()]), onclick)
}

pub fn button(label: &str, onclick: Callback<MouseEvent>) -> Html {
    clickable(text("button", "", label), onclick)
}

/// One that changes the scenario from among the results, and that a lesson hides.
pub fn edit_button(label: &str, onclick: Callback<MouseEvent>) -> Html {
    clickable(text("button", "edits", label), onclick)
}

/// A button that opens `entries`, which are made for the same `id`.
pub fn menu(label: &'static str, id: &'static str, entries: Vec<Html>) -> Html {
    let opener = ["quiet", id, if entries.is_empty() { "disabled" } else { "" }];
    together(vec![
        tagged(
            "button",
            &["class", "popovertarget", "disabled"],
            &opener,
            vec![label.into(), icon(icons::DOWN)],
        ),
        tagged("div", &["class", "id", "popover"], &["menu", id, "auto"], entries),
    ])
}

pub fn menu_entry(
    id: &'static str,
    name: &str,
    about: &str,
    onclick: Callback<MouseEvent>,
) -> Html {
    let words = vec![text("strong", "", name), text("span", "", about)];
    clickable(tagged("button", &["popovertarget"], &[id], words), onclick)
}

/// Under columns with these names and meanings. Each row starts with its own heading.
pub fn rich_table(columns: &[(&'static str, &'static str)], rows: Vec<Vec<Html>>) -> Html {
    let heading =
        |&(name, meaning): &(&'static str, _)| described("th", "", meaning, vec![name.into()]);
    let mut body = Vec::new();
    for mut cells in rows {
        for (at, cell) in cells.iter_mut().enumerate() {
            *cell = element(if at == 0 { "th" } else { "td" }, "", vec![std::mem::take(cell)]);
        }
        body.push(element("tr", "", cells));
    }
    let head = element("thead", "", vec![element("tr", "", columns.iter().map(heading).collect())]);
    element("table", "", vec![head, element("tbody", "", body)])
}

pub fn table(columns: &[(&'static str, &'static str)], rows: Vec<Vec<String>>) -> Html {
    let mut cells = Vec::new();
    for row in &rows {
        cells.push(row.iter().map(Html::from).collect());
    }
    rich_table(columns, cells)
}

/// A canvas's facts, for screen readers.
pub fn unseen_table(columns: &[(&'static str, &'static str)], rows: Vec<Vec<String>>) -> Html {
    element("div", "for-readers", vec![table(columns, rows)])
}

/// Siblings, without an element around them.
pub fn together(parts: Vec<Html>) -> Html {
    parts.into_iter().collect()
}

/// What a view says when it has nothing to show.
pub fn empty(message: &str, control: Html) -> Html {
    element("div", "surface empty", vec![text("p", "", message), control])
}

/// The class of a mark, and what it stands for.
pub fn key((class, name): (&'static str, &str)) -> Html {
    element("span", "", vec![element("i", class, Vec::new()), name.into()])
}

/// The line under a chart.
pub fn legend(keys: &[(&'static str, &str)], note: &str, control: Html) -> Html {
    let keys = keys.iter().copied().map(key);
    element("div", "legend", keys.chain([text("p", "", note), control]).collect())
}

pub fn icon(path: &'static str) -> Html {
    let path = tagged("path", &["d"], &[path], Vec::new());
    tagged("svg", &["class", "viewBox", "aria-hidden"], &["icon", "0 0 16 16", "true"], vec![path])
}

pub fn icon_button(path: &'static str, label: &str, onclick: Callback<MouseEvent>) -> Html {
    let values = ["quiet square", label, label];
    clickable(
        tagged("button", &["class", "title", "aria-label"], &values, vec![icon(path)]),
        onclick,
    )
}

/// A message of the engine's, with what it puts in backticks set as code.
pub fn with_code(text: &str) -> Html {
    let parts = text.split('`').enumerate();
    parts
        .map(
            |(position, part)| {
                if position % 2 == 1 { self::text("code", "", part) } else { part.into() }
            },
        )
        .collect()
}

pub fn swatch(job: u32) -> Html {
    styled("swatch", &format!("background: var({})", job_colour(job)), Vec::new())
}

/// A job's name, which selects it.
pub fn job_link(run: &Run, job: u32, dispatch: &Dispatch) -> Html {
    let onclick = look(dispatch, Look::Select(Some(Selection::Job(job))));
    let parts = vec![swatch(job), text("span", "", &run.job(job).name)];
    clickable(element("button", "job-link", parts), onclick)
}

/// A part of a job's time: its name, which is also its class, what it means, and its seconds.
pub type TimePart = (&'static str, &'static str, f64);

pub fn time_parts(time: &TimeSplit) -> [TimePart; 5] {
    [
        ("waiting", "In the queue, at first or after being stopped.", time.waiting),
        ("compute", "Forward and backward steps, or a fixed job's duration.", time.compute),
        (
            "communication",
            "Stalled on its own gradients and updates, as it would be alone.",
            time.communication,
        ),
        ("contention", "Stalled because of other jobs.", time.contention),
        (
            "lost",
            "On checkpoints, restarts and outages, and on work that had to be redone.",
            time.lost,
        ),
    ]
}

pub fn split_bar(parts: &[TimePart]) -> Html {
    let total: f64 = parts.iter().map(|(.., seconds)| seconds).sum();
    let shown = parts.iter().filter(|(.., seconds)| *seconds > 0.002 * total);
    let part = |(name, _, seconds): &TimePart| {
        styled(name, &format!("flex-grow: {:.1}", 1e3 * seconds / total), Vec::new())
    };
    element("span", "split", shown.map(part).collect())
}

type Render = Box<dyn Fn(&Run) -> Html>;

/// What follows neither the cursor nor the window. It is rendered again only for another `run` or `job`.
pub fn still(run: &Same<Run>, job: Option<u32>, render: Render) -> Html {
    html! { <Still run={run.clone()} {job} render={Same::new(render)} /> }
}

#[derive(Properties)]
struct StillProps {
    run: Same<Run>,
    job: Option<u32>,
    render: Same<Render>,
}

impl PartialEq for StillProps {
    fn eq(&self, other: &Self) -> bool {
        (&self.run, self.job) == (&other.run, other.job)
    }
}

#[component]
fn Still(StillProps { run, render, .. }: &StillProps) -> Html {
    render(run)
}

#[derive(PartialEq, Properties)]
pub struct DialogProps {
    pub title: AttrValue,
    pub onclose: Callback<()>,
    pub children: Html,
}

/// Open for as long as it is rendered.
#[component]
pub fn Dialog(DialogProps { title, onclose, children }: &DialogProps) -> Html {
    let dialog = use_node_ref();
    use_effect_with(dialog.clone(), |dialog| {
        drop(dialog.cast::<HtmlDialogElement>().map(|dialog| dialog.show_modal()))
    });
    let closed = dialog.clone();
    // Closing it by its own method gives the focus back to what opened it.
    let close = Callback::from(move |_| {
        closed.cast::<HtmlDialogElement>().iter().for_each(HtmlDialogElement::close)
    });
    html! {
        <dialog ref={dialog} aria-label={title} onclose={onclose.reform(drop)}>
            <h2>{title}</h2>
            {children.clone()}
            <div class="corner">{icon_button(icons::CLOSE, "Close", close)}</div>
        </dialog>
    }
}
