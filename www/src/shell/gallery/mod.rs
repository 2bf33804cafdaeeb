//! The Examples menu: a picture of each example's result, and the question that it answers.

mod catalogue;

use catalogue::{Opening, SECTIONS};
use trainyard::unstable::{
    Axis, Figure, Goal, Requirement, Search, Selection, Shared, Sweep, Variant, ViewState,
    with_settings,
};
use trainyard::{Error, Input};
use yew::prelude::*;

use crate::examples::{self, Example};
use crate::results::Tab;
use crate::state::{Action, Dispatch};
use crate::widgets::{Menu, on};

const MENU: &str = "examples";

#[derive(PartialEq, Properties)]
pub struct GalleryProps {
    pub dispatch: Dispatch,
}

#[component]
pub fn Gallery(GalleryProps { dispatch }: &GalleryProps) -> Html {
    let examples = examples::all();
    let find = |stem| examples.iter().find(|it| it.file.strip_suffix(".toml") == Some(stem));
    html! {
        <Menu label="Examples" id={MENU}>
            for (title, entries) in SECTIONS {
                <h2>{title}</h2>
                <div class="cards">
                    {for entries.iter().filter_map(|&(stem, opening, question)| Some(card(find(stem)?, opening, question, dispatch)))}
                </div>
            }
        </Menu>
    }
}

fn card(example: &Example, opening: Opening, question: &str, dispatch: &Dispatch) -> Html {
    let input = example.input.clone();
    let onclick = on(dispatch, move || match opened(input.clone(), opening) {
        Ok(shared) => Action::OpenShared(shared),
        Err(error) => Action::Complain(error.to_string()),
    });
    html! {
        <button popovertarget={MENU} {onclick}>
            // `loading` comes first, or the browser would fetch it at once.
            <img loading="lazy" src={format!("gallery/{}", example.file.replace(".toml", ".webp"))} alt="" />
            <strong>{&example.name}</strong>
            <span>{question}</span>
        </button>
    }
}

fn opened(input: Input, opening: Opening) -> Result<Shared, Error> {
    let view = |tab: Tab, selection| ViewState {
        tab: tab.name().to_owned(),
        selection,
        ..Default::default()
    };
    let mut shared = Shared::new(input, Default::default());
    match opening {
        Opening::View(tab) => shared.view = view(tab, None),
        Opening::Job(tab, job) => shared.view = view(tab, Some(Selection::Job(job))),
        Opening::Compare(baseline, variants) => {
            shared.variants.push(Variant::new(baseline, shared.input.clone()));
            for (name, settings) in variants {
                let settings: Vec<_> =
                    settings.split(' ').filter_map(|it| it.split_once('=')).collect();
                let input = with_settings(&shared.input, &settings)?;
                shared.variants.push(Variant::new(*name, input));
            }
        }
        Opening::Layouts => {
            shared.search =
                Some(Search { has_layouts: true, ..Search::new(Goal::maximise(Figure::Tokens)) });
        }
        Opening::Cheapest(requirement) => {
            let requirements = vec![Requirement::parse(requirement)?];
            shared.search =
                Some(Search { requirements, ..Search::new(Goal::minimise(Figure::Cost)) });
        }
        Opening::Sweep(axes) => {
            let axes = axes.into_iter().map(Axis::parse).collect::<Result<_, _>>()?;
            shared.sweep = Some(Sweep { axes, seeds: 2, ..Sweep::default() });
            shared.figure = Some(Figure::MeanStep);
        }
    }
    Ok(shared)
}

#[cfg(test)]
mod tests {
    use trainyard::{Simulation, WaitReason, simulate};

    use super::*;

    fn opened_example(file: &str) -> Shared {
        let mut entries = SECTIONS.iter().flat_map(|(_, entries)| *entries);
        let entry = entries.find(|(stem, ..)| file.strip_suffix(".toml") == Some(stem));
        let example = examples::all().into_iter().find(|example| example.file == file).unwrap();
        opened(example.input, entry.unwrap_or_else(|| panic!("add {file} to the catalogue")).1)
            .unwrap()
    }

    #[test]
    fn every_example_opens_on_scenarios_that_run_and_differ() {
        for example in examples::all() {
            for variant in opened_example(example.file).variants.iter().skip(1) {
                assert!(Simulation::new(&variant.input).is_ok() && variant.input != example.input);
            }
        }
    }

    #[test]
    fn placement_selects_the_job_that_waits_longest_beside_idle_gpus() {
        let shared = opened_example("placement.toml");
        let jobs = simulate(&shared.input).unwrap().jobs;
        let wait =
            |job: &usize| jobs[*job].waiting_s.get(&WaitReason::Fragmented).copied().unwrap_or(0.0);
        let longest = (0..jobs.len()).max_by(|a, b| wait(a).total_cmp(&wait(b))).unwrap();
        assert_eq!(shared.view.selection, Some(Selection::Job(longest as u32)));
    }
}
