//! Saves a chart as SVG or PNG.

use yew::prelude::*;

use super::MENU;
use crate::canvas::figure::Figure;
use crate::canvas::window;
use crate::files;
use crate::state::{Action, Dispatch};
use crate::ui::parts::{clickable, element, tagged, text};

type Save = fn(&Figure, String, Dispatch) -> Option<()>;

pub fn row(figure: &Figure, dispatch: &Dispatch) -> Html {
    let mut parts = vec![text("strong", "", &figure.name)];
    for (format, save) in [("SVG", svg as Save), ("PNG", png)] {
        let values = [MENU, &format!("{} as {format}", figure.name)];
        let button =
            tagged("button", &["popovertarget", "aria-label"], &values, vec![format.into()]);
        let (figure, dispatch) = (figure.clone(), dispatch.clone());
        let onclick = move |_| {
            let stem = figure.name.replace(' ', "-").replace([',', '\'', '.'], "");
            let file = format!("{stem}.{format}").to_ascii_lowercase();
            if save(&figure, file, dispatch.clone()).is_none() {
                complain(&dispatch);
            }
        };
        parts.push(clickable(button, onclick.into()));
    }
    element("div", "chart", parts)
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
