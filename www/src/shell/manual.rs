//! The manual, which the build makes of `docs/`.

use std::cell::RefCell;

use gloo_utils::window;
use serde::Deserialize;
use wasm_bindgen_futures::spawn_local;
use web_sys::Element;
use yew::prelude::*;

use crate::effects::assets;
use crate::same::Same;
use crate::state::{Action, Dispatch};
use crate::widgets::{Dialog, Toggle, on};

pub const FIRST_PAGE: &str = "README.md";

#[derive(Deserialize)]
pub struct Page {
    pub file: String,
    pub title: String,
    /// The id of each heading is its anchor after `manual-`.
    html: String,
    pub sections: Vec<Section>,
}

/// The text under one heading, for searching.
#[derive(Deserialize)]
pub struct Section {
    pub anchor: String,
    pub title: String,
    pub text: String,
}

thread_local! {
    static LOADED: RefCell<Option<Same<Vec<Page>>>> = RefCell::default();
}

/// `None` while it loads, and no pages if it cannot. The next use then tries again.
#[hook]
pub fn use_manual() -> Option<Same<Vec<Page>>> {
    let manual = use_state(|| LOADED.with_borrow(Clone::clone));
    let (keep, is_loaded) = (manual.setter(), manual.is_some());
    use_effect_with((), move |()| {
        if is_loaded {
            return;
        }
        spawn_local(async move {
            let pages =
                assets::bytes("manual").await.and_then(|file| serde_json::from_slice(&file).ok());
            let pages = pages.map(Same::new);
            LOADED.set(pages.clone());
            keep.set(pages.or_else(|| Some(Same::new(Vec::new()))));
        });
    });
    (*manual).clone()
}

#[derive(PartialEq, Properties)]
pub struct ReaderProps {
    /// A file of `docs/`, with or without an anchor.
    pub place: String,
    pub dispatch: Dispatch,
}

#[component]
pub fn Reader(ReaderProps { place, dispatch }: &ReaderProps) -> Html {
    let (manual, article) = (use_manual(), use_node_ref());
    let (file, anchor) = place.split_once('#').unwrap_or((place, ""));
    let heading = format!("manual-{anchor}");
    use_effect_with((place.clone(), manual.clone(), article.clone()), move |(.., article)| {
        match window().document().and_then(|document| document.get_element_by_id(&heading)) {
            Some(heading) => heading.scroll_into_view(),
            None => _ = article.cast::<Element>().map(|article| article.set_scroll_top(0)),
        }
    });
    let opener = dispatch.clone();
    // The build gives each link within the manual the place that it leads to.
    let follow = move |click: MouseEvent| {
        let link =
            click.target_dyn_into::<Element>().and_then(|it| it.closest("[data-place]").ok()?);
        if let Some(place) = link.and_then(|link| link.get_attribute("data-place")) {
            click.prevent_default();
            opener.dispatch(Action::Manual(Some(place)));
        }
    };
    let pages = manual.as_deref().map_or(&[][..], |pages| pages);
    let open = |page: &Page| {
        let file = page.file.clone();
        on(dispatch, move || Action::Manual(Some(file.clone())))
    };
    html! {
        <Dialog title="Manual" class="manual" onclose={on(dispatch, || Action::Manual(None))}>
            <nav aria-label="Pages of the manual">
                for page in pages {
                    <Toggle is_on={page.file == file} onclick={open(page)}>{&page.title}</Toggle>
                }
            </nav>
            <article ref={article} tabindex="0" onclick={follow}>
                if let Some(page) = pages.iter().find(|page| page.file == file) {
                    {Html::from_html_unchecked(page.html.clone().into())}
                } else if manual.is_some() {
                    <p class="problem" role="alert">{"The manual could not load. Close it, and try again."}</p>
                }
            </article>
        </Dialog>
    }
}
