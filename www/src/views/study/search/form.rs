//! What to search for, under which requirements, and among what.

use trainyard::unstable::{Axis, Figure, Goal, Requirement, Search};
use yew::prelude::*;

use crate::state::{Action, Dispatch, Step};
use crate::widgets::{Entry, Select, with_code};
use crate::words::capitalised;

/// The value that stands for no requirement in the menu of figures.
const NO_FIGURE: &str = "-";

/// The form as it was typed. Each list ends in an empty row, which adds an entry.
#[derive(Clone, PartialEq)]
struct Typed {
    goal: Goal,
    /// A figure, whether its limit is a floor, and that limit.
    limits: Vec<(Option<Figure>, bool, String)>,
    axes: Vec<String>,
    has_layouts: bool,
    price: String,
    seeds: String,
}

type Edit = dyn Fn(&mut Typed, String);

impl Typed {
    fn of(search: &Search) -> Self {
        let limits = (search.requirements.iter())
            .map(|it| (Some(it.figure), it.is_floor, it.figure.unit().write(it.limit)));
        Self {
            goal: search.goal,
            limits: limits.chain([Default::default()]).collect(),
            axes: search.axes.iter().map(Axis::to_string).chain([String::new()]).collect(),
            has_layouts: search.has_layouts,
            price: search.price.map(|price| price.to_string()).unwrap_or_default(),
            seeds: search.seeds.to_string(),
        }
    }

    fn read(&self) -> Result<Search, String> {
        let said = |error: trainyard::Error| capitalised(&error.message);
        let requirements = self.limits.iter().filter_map(|(figure, is_floor, limit)| {
            Some(Requirement::new((*figure)?, *is_floor, limit).map_err(said))
        });
        let axes = self.axes.iter().filter(|it| !it.trim().is_empty());
        let price = Some(self.price.trim()).filter(|it| !it.is_empty()).map(str::parse).transpose();
        let search = Search {
            goal: self.goal,
            requirements: requirements.collect::<Result<_, _>>()?,
            axes: axes.map(|it| Axis::parse(it).map_err(said)).collect::<Result<_, _>>()?,
            has_layouts: self.has_layouts,
            price: price.map_err(|_| "Write the price as a number, such as 2.50.")?,
            seeds: self
                .seeds
                .trim()
                .parse()
                .map_err(|_| "Write the seeds as a whole number, such as 5.")?,
        };
        search.check().map(|()| search).map_err(|error| error.to_string())
    }
}

#[derive(PartialEq, Properties)]
pub struct FormProps {
    pub search: Search,
    pub dispatch: Dispatch,
}

fn figures() -> Html {
    html! {
        for figure in Figure::ALL {
            <option value={figure.key()}>{figure.label()}</option>
        }
    }
}

/// A menu of two choices, whose values are `false` and `true`.
fn either(label: String, names: [&'static str; 2], chosen: bool, onpick: Callback<String>) -> Html {
    html! {
        <Select {label} chosen={chosen.to_string()} {onpick}>
            <option value="false">{names[0]}</option>
            <option value="true">{names[1]}</option>
        </Select>
    }
}

#[component]
pub fn Form(FormProps { search, dispatch }: &FormProps) -> Html {
    // What cannot be read stays in the form, until Back or a link brings another search.
    let faulty = use_state(|| None::<(Search, Typed)>);
    let shown = faulty.as_ref().filter(|(of, _)| of == search);
    let typed = shown.map_or_else(|| Typed::of(search), |(_, typed)| typed.clone());
    let editor = |edit: Box<Edit>| {
        let (before, typed, keep, dispatch) =
            (search.clone(), typed.clone(), faulty.setter(), dispatch.clone());
        Callback::from(move |text| {
            let mut typed = typed.clone();
            edit(&mut typed, text);
            match typed.read() {
                Ok(search) => {
                    keep.set(None);
                    dispatch.dispatch(Action::Study(Step::Search(search)));
                }
                Err(_) => keep.set(Some((before.clone(), typed))),
            }
        })
    };
    let set_goal = editor(Box::new(|typed, key| {
        if let Ok(figure) = Figure::named(&key) {
            typed.goal = Goal { figure, is_maximised: figure.is_better(1.0).unwrap_or(true) };
        }
    }));
    let limit = |(at, (figure, is_floor, limit)): (usize, &(Option<Figure>, bool, String))| {
        let set_figure = editor(Box::new(move |typed, key| {
            let figure = Figure::named(&key).ok();
            let is_floor = figure.is_some_and(|it| it.is_better(1.0) != Some(false));
            typed.limits[at] =
                (figure, is_floor, figure.map_or("", |it| it.unit().example()).to_owned());
        }));
        let set_way = editor(Box::new(move |typed, way| typed.limits[at].1 = way == "true"));
        html! {
            <div class="clause">
                <small>{if at == 0 { "with" } else { "and" }}</small>
                <Select label={format!("Requirement {}", at + 1)} chosen={figure.map_or(NO_FIGURE, Figure::key)} onpick={set_figure}>
                    <option value={NO_FIGURE}>{if at == 0 { "no requirement" } else { "nothing else" }}</option>
                    {figures()}
                </Select>
                if figure.is_some() {
                    {either(format!("Side of limit {}", at + 1), ["at most", "at least"], *is_floor, set_way)}
                    <Entry label={format!("Limit {}", at + 1)} value={limit.clone()} ondone={editor(Box::new(move |typed, limit| typed.limits[at].2 = limit))} />
                }
            </div>
        }
    };
    let settings =
        if typed.axes.len() > 1 { "these settings" } else { "changes that suit this cluster" };
    let among = [settings, "layouts of the largest transformer"];
    html! {
        <div class="panel axes asking">
            <div class="clauses">
                <div class="clause">
                    <small>{"Find"}</small>
                    {either("Aim".to_owned(), ["the lowest", "the highest"], typed.goal.is_maximised, editor(Box::new(|typed, way| typed.goal.is_maximised = way == "true")))}
                    <Select label="Goal" title={typed.goal.figure.meaning()} chosen={typed.goal.figure.key()} onpick={set_goal}>{figures()}</Select>
                </div>
                {for typed.limits.iter().enumerate().map(limit)}
            </div>
            <div class="clauses">
                <div class="clause">
                    <small>{"among"}</small>
                    {either("Candidates".to_owned(), among, typed.has_layouts, editor(Box::new(|typed, has| typed.has_layouts = has == "true")))}
                </div>
                for (at, axis) in typed.axes.iter().enumerate() {
                    <div class="clause">
                        <small>{if at == 0 { "varying" } else { "and" }}</small>
                        <Entry label={format!("Setting {}", at + 1)} value={axis.clone()} placeholder="any key, as in hosts.h100=+2,+4" ondone={editor(Box::new(move |typed, axis| typed.axes[at] = axis))} />
                    </div>
                }
                <div class="clause">
                    <small>{"at"}</small>
                    <label aria-description="The rent of a GPU for an hour, or of a core on a cluster without GPUs. Types with prices in the scenario keep those.">
                        <Entry label="Price" value={typed.price.clone()} placeholder="its prices" ondone={editor(Box::new(|typed, price| typed.price = price))} />
                        <small>{"an hour, on"}</small>
                    </label>
                    <label aria-description="The runs of each candidate. The winner then runs on fresh seeds.">
                        <Entry label="Seeds" value={typed.seeds.clone()} ondone={editor(Box::new(|typed, seeds| typed.seeds = seeds))} />
                        <small>{if typed.seeds == "1" { "seed" } else { "seeds" }}</small>
                    </label>
                </div>
            </div>
            if let Some(problem) = shown.and_then(|(_, typed)| typed.read().err()) {
                <p class="problem" role="alert">{with_code(&problem)}</p>
            }
        </div>
    }
}
