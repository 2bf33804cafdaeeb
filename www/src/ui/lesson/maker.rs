//! The part of Share that makes a lesson of a link.

use trainyard::Input;
use web_sys::HtmlSelectElement;
use yew::prelude::*;

use super::with_controls;
use crate::state::{Dispatch, Same};
use crate::ui::editor::EditorProps;
use crate::ui::editor::chosen::{MOST_CONTROLS, Offer, offers};
use crate::ui::parts::{clickable, element, icon, icons, labelled, tagged, text};
use crate::ui::share::copy_box;

type Change = dyn Fn(&mut Vec<String>);

#[derive(PartialEq, Properties)]
pub struct MakerProps {
    pub link: String,
    pub input: Same<Input>,
    pub dispatch: Dispatch,
}

#[component]
pub fn Maker(MakerProps { link, input, dispatch }: &MakerProps) -> Html {
    let offered = use_memo((), |()| {
        let (owners, model_names, error) = Default::default();
        offers(&EditorProps {
            input: input.clone(),
            owners,
            model_names,
            error,
            dispatch: dispatch.clone(),
        })
    });
    let chosen = use_state(Vec::<String>::new);
    let copy_labels = [use_state(|| "Copy lesson"), use_state(|| "Copy HTML")];
    let list = use_node_ref();
    let choose = |change: Box<Change>| {
        let (chosen, labels) = (chosen.clone(), copy_labels.clone());
        Callback::from(move |_| {
            let mut keys = (*chosen).clone();
            change(&mut keys);
            chosen.set(keys);
            labels[0].set("Copy lesson");
            labels[1].set("Copy HTML");
        })
    };

    let group = |group: &[Offer]| {
        let option =
            |it: &Offer| tagged("option", &["value"], &[&it.key], vec![(&it.label).into()]);
        tagged("optgroup", &["label"], &[&group[0].owner], group.iter().map(option).collect())
    };
    let groups: Html = offered.chunk_by(|a, b| a.owner == b.owner).map(group).collect();
    let picked = list.clone();
    let add = choose(Box::new(move |keys| {
        let key = picked.cast::<HtmlSelectElement>().map(|list| list.value());
        keys.extend(
            key.filter(|key| !key.is_empty() && !keys.contains(key) && keys.len() < MOST_CONTROLS),
        );
    }));
    let mut chips = Vec::new();
    for Offer { key, owner, label } in
        chosen.iter().filter_map(|key| offered.iter().find(|it| it.key == *key))
    {
        let (key, name) = (key.clone(), format!("{owner} · {label}"));
        let parts = vec![text("span", "", &name), icon(icons::CLOSE)];
        let remove = choose(Box::new(move |keys| keys.retain(|other| *other != key)));
        chips.push(clickable(labelled("button", "", &format!("Remove {name}"), parts), remove));
    }

    let list = html! { <select ref={list} id="lesson-control" aria-label="Control"><option value="" selected=true>{"Choose a setting"}</option>{groups}</select> };
    let mut parts = vec![
        element("summary", "", vec![text("h3", "", "Make a lesson"), icon(icons::DOWN)]),
        text(
            "p",
            "note",
            "Its page shows only the controls that you add, under the scenario's opening comment.",
        ),
        element("p", "row", vec![list, clickable(text("button", "", "Add control"), add)]),
        element("p", "buttons", chips),
    ];
    match with_controls(link, &chosen) {
        _ if chosen.is_empty() => {}
        None => {
            parts.push(text("p", "caution", "With these controls, the link would be too long."))
        }
        Some(link) => {
            let source = link.replace('&', "&amp;").replace('"', "&quot;");
            let frame = format!(
                r#"<iframe src="{source}" title="Trainyard lesson" width="100%" height="820"></iframe>"#
            );
            parts.push(copy_box("lesson-link", "Lesson link", &link, &copy_labels[0]));
            parts.push(copy_box("lesson-frame", "HTML that embeds it", &frame, &copy_labels[1]));
        }
    }
    element("details", "section maker", parts)
}
