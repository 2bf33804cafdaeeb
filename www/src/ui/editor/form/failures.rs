//! What breaks, and how jobs recover.

use yew::prelude::*;

use crate::ui::editor::field::{Control, Field, Form, field};
use crate::ui::parts::{element, text, together};

const FAILURE: &[Field] = &[
    field("kind", "Kind", "What breaks.").with(Control::Menu).wide(),
    field("at", "At", "When it strikes, if it strikes once.").or("–"),
    field(
        "every",
        "Or every",
        "The mean time between random strikes on each thing that it can hit.",
    )
    .or("–"),
    field("lasts", "Lasts", "Until it is repaired. Random failures need it.").or("for good"),
];

/// Each kind reads some of these.
const SETTINGS: &[Field] = &[
    field("host", "Host", "Its number, from 0. Random failures can hit any.").or("–"),
    field("switch", "Switch", "Its name, such as rack 0. Random failures can hit any.").or("–"),
    field("gpu", "GPU", "Its index on the host, from 0.").or("all"),
    field("speed", "Speed", "The share that is left, from 0.001 to 1."),
];

pub const RECOVERY: [Field; 3] = [
    field(
        "recovery.checkpoint_every",
        "Save every",
        "The work between checkpoints, such as 30 min.",
    )
    .or("never"),
    field(
        "recovery.checkpoint_time",
        "Saving takes",
        "A job pauses this long for each checkpoint.",
    )
    .or("0 s"),
    field(
        "recovery.restart_time",
        "Restart takes",
        "A job holds its GPUs this long before it resumes from a failure.",
    )
    .or("0 s"),
];

pub fn view(form: &Form<'_>) -> Vec<Html> {
    let card = |position: usize, key: &str| {
        let kind = form.chosen(&format!("{key}.kind"));
        let mut fields = FAILURE.to_vec();
        for field in SETTINGS {
            // What another kind left behind stays in sight, to be removed.
            if kind.is_some_and(|kind| kind.settings.contains(&field.key))
                || form.draft.get(&format!("{key}.{}", field.key)).is_some()
            {
                fields.push(*field);
            }
        }
        let summary = text("p", "note", kind.map_or("", |kind| kind.summary));
        let (title, body) =
            (format!("Failure {}", position + 1), vec![summary, form.columns(key, &fields)]);
        form.card(key, title.into(), "", Some(form.setter(key, "")), together(body))
    };
    let add = |label, entry: &str| form.adder(label, "failures", entry.to_owned());
    let buttons = vec![
        add("Failure", r#"{ kind = "dead-host", host = 0, at = "1 s", lasts = "1 s" }"#),
        add("Random failures", r#"{ kind = "dead-host", every = "6000 h", lasts = "30 min" }"#),
    ];
    vec![
        form.cards("failures", &card),
        element("div", "buttons", buttons),
        form.rows("", &RECOVERY),
    ]
}
