//! A comparison, for people.

use std::io::{self, Write};

use trainyard::unstable::{
    Cell, Column, Comparison, Figure, Mover, Row, Unit, Verdict, format_seconds,
};

use crate::print::{grid, list, plain};

/// Beside the baseline, so that a table fits a page.
const VARIANTS_ACROSS: usize = 3;
const CHANGES_NAMED: usize = 12;

pub fn print(comparison: &Comparison, out: &mut impl Write) -> io::Result<()> {
    let Comparison { columns, rows, organisations, .. } = comparison;
    writeln!(out, "{}\n", plain(&comparison.finding(Figure::label, "variant", "*")))?;
    let rows: Vec<&Row> = rows.iter().chain(organisations).collect();
    for group in Vec::from_iter(1..columns.len()).chunks(VARIANTS_ACROSS) {
        let mut header = vec![String::new(), name(&columns[0])];
        header.extend(group.iter().flat_map(|shown| [name(&columns[*shown]), String::new()]));
        let lines = rows.iter().map(|row| {
            let cells = group.iter().map(|shown| row.cells[*shown]);
            let cells = cells.flat_map(|cell| [value(cell, row.unit), change(cell, row.unit)]);
            [label(row), value(row.cells[0], row.unit)].into_iter().chain(cells).collect()
        });
        grid(&[header].into_iter().chain(lines).collect::<Vec<_>>(), 1, out)?;
        writeln!(out)?;
    }
    let differences = rows.iter().flat_map(|row| &row.cells).filter_map(|cell| cell.difference);
    let has = |verdict| differences.clone().any(|difference| difference.verdict == verdict);
    let marks = [
        (columns.iter().any(|column| column.knows_durations), "* knows true durations\n"),
        (has(Verdict::WithinError), "~ within the fidelity's error\n"),
        (has(Verdict::WithinNoise), "? within the noise\n"),
        (has(Verdict::OtherWork), "! not the same work\n"),
    ];
    let legend: String = marks.iter().filter(|(is_used, _)| *is_used).map(|mark| mark.1).collect();
    if !legend.is_empty() {
        writeln!(out, "{legend}")?;
    }
    for column in &columns[1..] {
        list(&format!("{} against {}", column.name, columns[0].name), details(column), out)?;
        writeln!(out)?;
    }
    list("Assumptions and notes", caveats(comparison), out)
}

pub fn caveats(comparison: &Comparison) -> impl Iterator<Item = String> {
    let assumptions = comparison.assumptions.iter().map(|assumption| match &*assumption.variants {
        [] => assumption.text.clone(),
        some => format!("{} ({})", assumption.text, some.join(", ")),
    });
    assumptions.chain(comparison.notes.iter().cloned())
}

fn name(column: &Column) -> String {
    format!("{}{}", plain(&column.name), if column.knows_durations { "*" } else { "" })
}

fn label(row: &Row) -> String {
    match row.organisation.as_deref() {
        None => row.label.clone(),
        Some("") => format!("{}, no organisation", row.label),
        Some(name) => format!("{}, {}", row.label, plain(name)),
    }
}

fn value(cell: Cell, unit: Unit) -> String {
    cell.value.map_or("-".into(), |value| unit.show(value))
}

fn change(cell: Cell, unit: Unit) -> String {
    let Some(difference) = cell.difference.filter(|it| it.verdict != Verdict::Same) else {
        return String::new();
    };
    let mark = match difference.verdict {
        Verdict::WithinError => "~",
        Verdict::WithinNoise => "?",
        Verdict::OtherWork => "!",
        Verdict::Same | Verdict::Clear => "",
    };
    match difference.relative {
        Some(share) if unit.is_relative() => {
            format!("({mark}{:+.1}%)", 100.0 * share)
        }
        _ => format!("({mark}{})", unit.show_change(difference.change)),
    }
}

fn details(column: &Column) -> Vec<String> {
    let changes = column.changes.iter().take(CHANGES_NAMED).map(|change| {
        let [from, to] = [&change.from, &change.to].map(|it| it.as_deref().unwrap_or("not set"));
        format!("{}: {from} -> {to}", change.key)
    });
    let mut lines: Vec<String> = changes.collect();
    match column.changes.len() {
        0 => lines.push("No setting differs.".into()),
        1..=CHANGES_NAMED => {}
        all => lines.push(format!("{all} settings differ in all.")),
    }
    lines.push(format!("Jobs that take less time: {}. More: {}.", column.sooner, column.later));
    for (verb, movers) in [("gains", &column.gained), ("loses", &column.lost)] {
        lines.extend(movers.iter().map(|Mover { name, before_s, after_s, .. }| {
            let [change, before, after] =
                [(after_s - before_s).abs(), *before_s, *after_s].map(format_seconds);
            format!("{name} {verb} {change}: {before} -> {after}")
        }));
    }
    lines
}
