//! The few controls that a lesson shows, and all those that it could.

use trainyard::unstable::Draft;
use yew::prelude::*;

use crate::editor::conventions::label;
use crate::editor::schema::{Setting, Shape, pattern};
use crate::editor::{EditorProps, Field, Form};
use crate::examples::opening_comment;
use crate::widgets::with_code;

pub const MOST_CONTROLS: usize = 24;
/// The most entries of any one list that get controls.
const MOST_ENTRIES: usize = 40;

/// A control that the form has for a scenario.
pub struct Offer {
    pub key: String,
    /// What it is a setting of, such as a job's name.
    pub owner: String,
    pub label: String,
}

/// The name of the entry of a list that `key` is in, and the tables that it is in within that.
fn owner(draft: &Draft, key: &str) -> String {
    let steps: Vec<&str> = key.split('.').collect();
    let tables = &steps[..steps.len() - 1];
    let entry = (1..tables.len()).find_map(|at| Some((at, steps[at].parse::<u32>().ok()?)));
    let Some((at, position)) = entry else {
        return if tables.is_empty() { "run".to_owned() } else { tables.join(" · ") };
    };
    let name = draft.effective(&format!("{}.name", steps[..=at].join(".")));
    let name = name.filter(|name| !name.is_empty()).unwrap_or_else(|| {
        format!("{} {}", steps[at - 1].trim_end_matches('s'), position.saturating_add(1))
    });
    [&[&*name], &tables[at + 1..]].concat().join(" · ")
}

/// The keys of each table are together.
pub fn offers(scenario: &str) -> Vec<Offer> {
    let mut offers = Vec::new();
    if let Ok(draft) = Draft::read(scenario) {
        add_offers(&draft, "", Setting::root(), &mut offers);
    }
    offers.retain(|offer| !matches!(&*offer.key, "version" | "workload.trace"));
    offers
}

/// `prefix` is the table's key with a dot after it, or nothing.
fn add_offers(draft: &Draft, prefix: &str, table: Setting, offers: &mut Vec<Offer>) {
    let mut inner = Vec::new();
    for (name, setting) in table.keys() {
        let key = format!("{prefix}{name}");
        match setting.shape() {
            Shape::Flag | Shape::Value => {
                let (owner, label) = (owner(draft, &key), label(&pattern(key.split('.'))));
                offers.push(Offer { key, owner, label });
            }
            Shape::OptionalTable if draft.get(&key).is_none() => {}
            Shape::Table | Shape::OptionalTable => inner.push((key, setting)),
            Shape::List(entry) => {
                inner.extend(
                    (0..draft.count(&key).min(MOST_ENTRIES))
                        .map(|at| (format!("{key}.{at}"), entry)),
                );
            }
            Shape::Named(entry) => {
                inner.extend(draft.keys(&key).iter().map(|name| (format!("{key}.{name}"), entry)));
            }
        }
    }
    for (key, table) in inner {
        add_offers(draft, &(key + "."), table, offers);
    }
}

#[derive(PartialEq, Properties)]
pub struct ControlsProps {
    pub editor: EditorProps,
    pub keys: Vec<String>,
}

#[component]
pub fn Controls(ControlsProps { editor, keys }: &ControlsProps) -> Html {
    let Ok(form) = Form::read(editor) else { return Html::default() };
    html! {
        <aside class="controls" aria-label="Controls">
            <p class="note">{with_code(&opening_comment(&editor.input.scenario))}</p>
            <div>
                // A link can list any number of keys.
                for key in keys.iter().take(MOST_CONTROLS) {
                    <fieldset>
                        <legend>{owner(&form.draft, key)}</legend>
                        <Field form={form.clone()} path={key.clone()} default={form.draft.default_of(key)} is_compact=true />
                    </fieldset>
                }
            </div>
        </aside>
    }
}
