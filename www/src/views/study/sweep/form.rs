//! What to vary, over which values and how many seeds, and which jobs to leave out.

use trainyard::Input;
use trainyard::unstable::{Axis, Draft, Sweep, Trim};
use yew::prelude::*;

use crate::same::Same;
use crate::state::{Action, Dispatch, Step, settings};
use crate::widgets::{Entry, Select, with_code};
use crate::words::capitalised;

/// Two values in the menu of settings, of which neither can be a key.
const NO_KEY: &str = "-";
const OTHER_KEY: &str = "";

/// A name, and what it means.
const NUMBERS: [(&str, &str); 3] = [
    (
        "Seeds",
        "The runs at each point. Every point meets the same seeds, so differences are paired.",
    ),
    (
        "Warm-up %",
        "The share of the first jobs that no figure counts, since they meet an empty cluster.",
    ),
    (
        "Drain %",
        "The share of the last jobs that no figure counts, since nothing queues behind them.",
    ),
];

/// The form as it was typed.
#[derive(Clone, PartialEq)]
struct Typed {
    keys: [String; 2],
    values: [String; 2],
    numbers: [String; 3],
}

type Edit = dyn Fn(&mut Typed, String);

impl Typed {
    fn of(Sweep { axes, seeds, trim }: &Sweep) -> Self {
        let percent = |share: f64| ((1e8 * share).round() / 1e6).to_string();
        Self {
            keys: [0, 1].map(|at| axes.get(at).map_or(NO_KEY, |axis| &axis.key).to_owned()),
            values: [0, 1]
                .map(|at| axes.get(at).map(|it| it.values.join(", ")).unwrap_or_default()),
            numbers: [seeds.to_string(), percent(trim.warm_up), percent(trim.drain)],
        }
    }

    fn read(&self) -> Result<Sweep, String> {
        let mut axes = Vec::new();
        for (key, values) in self.keys.iter().zip(&self.values).filter(|(key, _)| *key != NO_KEY) {
            if key.trim().is_empty() || key.contains('=') {
                return Err("Type the setting's key, such as `jobs.0.gpus`.".to_owned());
            } else if values.trim().is_empty() {
                return Err(format!("List the values of `{key}`, with commas between them."));
            }
            axes.push(Axis::parse(&format!("{key}={values}")).map_err(|error| error.to_string())?);
        }
        let [seeds, warm_up, drain] = self.numbers.each_ref().map(|it| it.trim_matches([' ', '%']));
        let share = |typed: &str| match typed {
            "" => Ok(0.0),
            _ => typed
                .parse()
                .map(|percent: f64| percent / 100.0)
                .map_err(|_| "Write the warm-up and the drain as percentages, such as 10."),
        };
        let seeds = seeds.parse().map_err(|_| "Write the seeds as a whole number, such as 5.")?;
        let sweep =
            Sweep { axes, seeds, trim: Trim { warm_up: share(warm_up)?, drain: share(drain)? } };
        sweep.check().map(|()| sweep).map_err(|error| match error.key {
            Some(_) => error.to_string(),
            None => capitalised(&error.message),
        })
    }
}

#[derive(PartialEq, Properties)]
pub struct FormProps {
    pub sweep: Sweep,
    pub input: Same<Input>,
    pub hosts: usize,
    pub dispatch: Dispatch,
}

#[component]
pub fn Form(FormProps { sweep, input, hosts, dispatch }: &FormProps) -> Html {
    // What cannot be read stays in the form, until Back or a link brings another sweep.
    let faulty = use_state(|| None::<(Sweep, Typed)>);
    let shown = faulty.as_ref().filter(|(of, _)| of == sweep);
    let typed = shown.map_or_else(|| Typed::of(sweep), |(_, typed)| typed.clone());
    let editor = |edit: Box<Edit>| {
        let (before, typed, keep, dispatch) =
            (sweep.clone(), typed.clone(), faulty.setter(), dispatch.clone());
        Callback::from(move |text| {
            let mut typed = typed.clone();
            edit(&mut typed, text);
            let read = typed.read();
            keep.set(read.is_err().then(|| (before.clone(), typed)));
            if let Ok(sweep) = read {
                dispatch.dispatch(Action::Study(Step::Sweep(sweep)));
            }
        })
    };
    let draft = Draft::read(&input.scenario).ok();
    let [common, stated] = draft.as_ref().map(settings::offered).unwrap_or_default();

    let axis = |(at, order): (usize, &str)| {
        let (key, draft, hosts) = (&typed.keys[at], draft.clone(), *hosts);
        let set_key = editor(Box::new(move |typed, key| {
            typed.values[at] = match &draft {
                Some(draft) if ![NO_KEY, OTHER_KEY].contains(&&*key) => {
                    settings::suggested(draft, &key, hosts)
                }
                _ => String::new(),
            };
            typed.keys[at] = key;
        }));
        let set_values = editor(Box::new(move |typed, values| typed.values[at] = values));
        let is_other = key != NO_KEY && common.iter().chain(&stated).all(|(known, _)| known != key);
        let option =
            |(key, name): &(String, String)| html! { <option value={key.clone()}>{name}</option> };
        html! {
            <div class="axis">
                <small>{["Vary", "and"][at]}</small>
                <div class="setting">
                    <Select label={format!("{order} setting")} chosen={if is_other { OTHER_KEY.to_owned() } else { key.clone() }} onpick={set_key.clone()}>
                        if at > 0 || key == NO_KEY {
                            <option value={NO_KEY}>{"nothing else"}</option>
                        }
                        {for common.iter().map(option)}
                        if !stated.is_empty() {
                            <optgroup label="In this scenario">{for stated.iter().map(option)}</optgroup>
                        }
                        <option value={OTHER_KEY}>{"Another key"}</option>
                    </Select>
                    if is_other {
                        <Entry label={format!("{order} key")} value={key.clone()} placeholder="jobs.0.gpus" ondone={set_key} />
                    }
                </div>
                if key != NO_KEY {
                    <small>{"over"}</small>
                    <Entry label={format!("{order} values")} value={typed.values[at].clone()} placeholder="1, 2, 4" ondone={set_values} />
                }
            </div>
        }
    };
    html! {
        <div class="panel axes">
            {for ["First", "Second"].into_iter().enumerate().map(axis)}
            <div class="numbers">
                for (at, (name, meaning)) in NUMBERS.into_iter().enumerate() {
                    <label aria-description={meaning}>
                        <small>{name}</small>
                        <Entry label={name} value={typed.numbers[at].clone()} ondone={editor(Box::new(move |typed, number| typed.numbers[at] = number))} />
                    </label>
                }
            </div>
            if let Some(problem) = shown.and_then(|(_, typed)| typed.read().err()) {
                <p class="problem" role="alert">{with_code(&problem)}</p>
            }
        </div>
    }
}
