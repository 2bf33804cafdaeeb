//! The part of Share that makes a lesson of a link.

use trainyard::Input;
use web_sys::HtmlSelectElement;
use yew::prelude::*;

use super::controls::{MOST_CONTROLS, Offer, offers};
use super::with_controls;
use crate::same::Same;
use crate::widgets::{CopyBox, icon, icons, set_to};

#[derive(PartialEq, Properties)]
pub struct MakerProps {
    pub link: String,
    pub input: Same<Input>,
}

#[component]
pub fn Maker(MakerProps { link, input }: &MakerProps) -> Html {
    let offered = use_memo((), |()| offers(&input.scenario));
    let (chosen, list) = (use_state(Vec::<String>::new), use_node_ref());
    let (picked, keys) = (list.clone(), chosen.clone());
    let add = move |_| {
        let key = picked.cast::<HtmlSelectElement>().map(|list| list.value()).unwrap_or_default();
        if !key.is_empty() && !keys.contains(&key) && keys.len() < MOST_CONTROLS {
            keys.set([&keys[..], &[key]].concat());
        }
    };
    let chip = |Offer { key, owner, label }: &Offer| {
        let (name, others) = (format!("{owner} · {label}"), chosen.iter().filter(|it| *it != key));
        html! {
            <button aria-label={format!("Remove {name}")} onclick={set_to(&chosen, others.cloned().collect())}>
                <span>{name}</span>{icon(icons::CLOSE)}
            </button>
        }
    };
    let chips = chosen.iter().filter_map(|key| offered.iter().find(|it| it.key == *key)).map(chip);
    html! {
        <details class="section maker">
            <summary><h3>{"Make a lesson"}</h3>{icon(icons::DOWN)}</summary>
            <p class="note">{"Its page shows only the controls that you add, under the scenario's opening comment."}</p>
            <p class="row">
                <select ref={list} id="lesson-control" aria-label="Control">
                    <option value="" selected=true>{"Choose a setting"}</option>
                    for group in offered.chunk_by(|a, b| a.owner == b.owner) {
                        <optgroup label={group[0].owner.clone()}>
                            for offer in group {
                                <option value={offer.key.clone()}>{&offer.label}</option>
                            }
                        </optgroup>
                    }
                </select>
                <button onclick={add}>{"Add control"}</button>
            </p>
            <p class="buttons">{for chips}</p>
            if !chosen.is_empty() {
                {lesson_link(link, &chosen)}
            }
        </details>
    }
}

fn lesson_link(link: &str, controls: &[String]) -> Html {
    let Some(link) = with_controls(link, controls) else {
        return html! { <p class="caution">{"With these controls, the link would be too long."}</p> };
    };
    let source = link.replace('&', "&amp;").replace('"', "&quot;");
    let frame = format!(
        r#"<iframe src="{source}" title="Trainyard lesson" width="100%" height="820"></iframe>"#
    );
    html! {
        <>
            <CopyBox id="lesson-link" name="Lesson link" text={link} label="Copy lesson" />
            <CopyBox id="lesson-frame" name="HTML that embeds it" text={frame} label="Copy HTML" />
        </>
    }
}
