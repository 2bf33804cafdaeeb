//! Cards for the entries of the scenario's lists, and the buttons that add to them.

use yew::prelude::*;

use super::field::{Field, Form};
use crate::state::Action;
use crate::ui::on;
use crate::ui::parts::{clickable, element, icon, icon_button, icons, tagged, text};

/// Longer lists are edited as text.
const MOST_CARDS: usize = 40;

impl Form<'_> {
    /// What `one` makes of each entry's position and key.
    pub fn cards(&self, list: &str, one: &dyn Fn(usize, &str) -> Html) -> Html {
        let count = self.draft.count(list);
        let cards =
            (0..count.min(MOST_CARDS)).map(|position| one(position, &format!("{list}.{position}")));
        let rest = (count > MOST_CARDS)
            .then(|| text("p", "note", &format!("{} more in the TOML view.", count - MOST_CARDS)));
        [cards.chain(rest).collect(), self.problem(list, false)].into_iter().collect()
    }

    /// The card of a table that can be removed.
    pub fn entry(&self, key: &str, title: Html, note: &str, fields: &[Field]) -> Html {
        self.card(key, title, note, Some(self.setter(key, "")), self.columns(key, fields))
    }

    pub fn card(
        &self,
        key: &str,
        title: Html,
        note: &str,
        onremove: Option<Callback<MouseEvent>>,
        body: Html,
    ) -> Html {
        let heading = element("h3", "", vec![title, text("small", "", note)]);
        let remove = onremove.map(|onremove| icon_button(icons::CLOSE, "Remove", onremove));
        let parts = vec![heading, remove.unwrap_or_default(), body, self.problem(key, false)];
        tagged("div", &["class", "role"], &["card", "group"], parts)
    }

    /// A button that appends `entry`, an inline table, to `list`.
    pub fn adder(&self, label: &str, list: &str, entry: String) -> Html {
        let list = list.to_owned();
        let push = on(&self.props.dispatch, move || {
            let (list, entry) = (list.clone(), entry.clone());
            Action::Edit(Box::new(move |draft| draft.push(&list, &entry)))
        });
        plus_button(label, push)
    }

    pub fn name_of(&self, entry: &str) -> String {
        self.draft.get(&format!("{entry}.name")).unwrap_or_default()
    }

    /// What each entry of `list` has for `key`, or nothing.
    pub fn values(&self, list: &str, key: &str) -> Vec<String> {
        let value = |position| self.draft.get(&format!("{list}.{position}.{key}"));
        (0..self.draft.count(list)).map(|position| value(position).unwrap_or_default()).collect()
    }

    /// Such as `team-3`, which no entry of `list` has.
    pub fn new_name(&self, list: &str, stem: &str) -> String {
        let taken = self.values(list, "name");
        let mut names = (taken.len() + 1..).map(|number| format!("{stem}-{number}"));
        names.find(|name| !taken.contains(name)).unwrap_or_default()
    }
}

pub fn plus_button(label: &str, onclick: Callback<MouseEvent>) -> Html {
    clickable(element("button", "", vec![icon(icons::PLUS), label.into()]), onclick)
}
