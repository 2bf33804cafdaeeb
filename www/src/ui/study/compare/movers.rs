//! The jobs that gained and lost most in one variant.

use trainyard::unstable::{Column, Mover, Unit};
use yew::prelude::*;

use super::Series;
use crate::state::{Dispatch, Step};
use crate::ui::parts::{clickable, element, rich_table, text};
use crate::ui::study::{panel, step};
use crate::words::{counted, time};

pub fn view(
    column: &Column,
    Series { position, variant, .. }: &Series,
    dispatch: &Dispatch,
) -> Html {
    let list = |movers: &[Mover], count, way: &str, class| {
        let row = |Mover { name, job, before_s, after_s }: &Mover| {
            let open = step(dispatch, Step::OpenVariant(variant.clone(), Some(*job as u32)));
            let link = clickable(element("button", "job-link", vec![text("span", "", name)]), open);
            let change = Unit::Seconds.show_change(after_s - before_s).replace('-', "−");
            vec![link, time(*before_s).into(), time(*after_s).into(), text("span", class, &change)]
        };
        let columns = [
            ("Job", ""),
            ("Before", "Its completion time in the baseline."),
            ("After", ""),
            ("Change", ""),
        ];
        let table = (count > 0).then(|| rich_table(&columns, movers.iter().map(row).collect()));
        let title = format!("{} {way}", counted(count, "job"));
        element("div", "", vec![text("h3", "", &title), table.unwrap_or_default()])
    };
    let body = match position {
        0 => vec![text("p", "note", "A variant's greatest gains and losses are listed here.")],
        _ if column.sooner + column.later == 0 => {
            vec![text("p", "note", "No job that finishes in both runs takes a different time.")]
        }
        _ => vec![
            list(&column.gained, column.sooner, "sooner", "better"),
            list(&column.lost, column.later, "later", "worse"),
        ],
    };
    let variant = if *position > 0 { format!(" in “{}”", column.name) } else { String::new() };
    let title = format!("Gains and losses{variant}");
    panel("panel movers", &title, Vec::new(), vec![element("div", "lists", body)])
}
