//! How each class of one job's clients took part, and what of its work was wasted.

use yew::prelude::*;

use crate::results::Run;
use crate::widgets::{rich_table, split_bar};
use crate::words::percent;

const COLUMNS: [(&str, &str); 6] = [
    ("Class", ""),
    ("Clients", "Its share of the job's clients."),
    (
        "Updates",
        "Its share of the updates that arrived. Below its share of clients, it is under-represented.",
    ),
    ("Dropped", "The share of its sessions that broke off or went offline."),
    ("Late", "The share of its sessions whose round or job ended first."),
    ("Wasted", "The share of its clients' time that went to those two."),
];

pub fn view(run: &Run, job: u32) -> Html {
    let classes = run.federation(job).map_or(&[][..], |federated| &federated.classes);
    let clients: u32 = classes.iter().map(|class| class.clients).sum();
    let updates: u64 = classes.iter().map(|class| class.updates).sum();
    let mut rows = Vec::new();
    for class in classes {
        let sessions = (class.updates + class.dropped + class.late) as f64;
        let mut cells = vec![(&class.name).into()];
        for (colour, part, whole) in [
            ("compute", class.clients.into(), clients.into()),
            ("own", class.updates as f64, updates as f64),
            ("contention", class.dropped as f64, sessions),
            ("strip", class.late as f64, sessions),
            ("compute", class.wasted_s, class.wasted_s + class.useful_s),
        ] {
            let share = if part > 0.0 { part / whole } else { 0.0 };
            let figure = if share > 0.0 { percent(share) } else { "–".to_owned() };
            let bar = split_bar(&[(colour, "", share), ("rest", "", 1.0 - share)]);
            cells.push(html! { <><span>{figure}</span>{bar}</> });
        }
        rows.push(cells);
    }
    html! { <div class="staleness classes" tabindex="0">{rich_table(&COLUMNS, rows)}</div> }
}
