//! Saves a chart as SVG or PNG.

use gloo_utils::window;
use yew::prelude::*;

use super::MENU;
use crate::canvas::figure::Figure;
use crate::effects::files;
use crate::state::{Action, Dispatch};

type Save = fn(&Figure, String, Dispatch) -> Option<()>;

pub fn row(figure: &Figure, dispatch: &Dispatch) -> Html {
    let button = |(format, save): (&'static str, Save)| {
        let label = format!("{} as {format}", figure.name);
        let (figure, dispatch) = (figure.clone(), dispatch.clone());
        let onclick = move |_| {
            let words =
                figure.name.split(|letter: char| !letter.is_alphanumeric() && letter != '\'');
            let stem = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-");
            let file = format!("{}.{format}", stem.replace('\'', "")).to_ascii_lowercase();
            if save(&figure, file, dispatch.clone()).is_none() {
                complain(&dispatch);
            }
        };
        html! { <button popovertarget={MENU} aria-label={label} {onclick}>{format}</button> }
    };
    html! { <div class="chart"><strong>{&figure.name}</strong>{button(("SVG", svg))}{button(("PNG", png))}</div> }
}

fn svg(figure: &Figure, file: String, dispatch: Dispatch) -> Option<()> {
    figure.svg().map(|svg| files::save(&file, svg.as_bytes(), &dispatch))
}

/// `toBlob` waits for idle time, which can take Chromium seconds.
fn png(figure: &Figure, file: String, dispatch: Dispatch) -> Option<()> {
    let address = figure.bitmap()?.to_data_url().ok()?;
    let letters = window().atob(address.split_once(',')?.1).ok()?;
    files::save(&file, &letters.chars().map(|byte| byte as u8).collect::<Vec<_>>(), &dispatch);
    Some(())
}

fn complain(dispatch: &Dispatch) {
    dispatch.dispatch(Action::Complain("The chart could not be saved. Open Export again.".into()));
}
