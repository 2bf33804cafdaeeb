//! What every command prints with: notes, JSON and aligned columns.

use std::io::{self, Write};
use std::time::UNIX_EPOCH;

use trainyard::unstable::Brief;

pub fn brief(brief: &Brief, out: &mut impl Write) -> io::Result<()> {
    out.write_all(brief.html(UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64()).as_bytes())
}

pub fn json(value: &impl serde::Serialize, out: &mut impl Write) -> io::Result<()> {
    serde_json::to_writer(&mut *out, value)?;
    writeln!(out)
}

pub fn note(text: &str) {
    aside(&format!("note: {}", plain(text)));
}

/// Writes a line to standard error. If that is closed or full, the result still matters more.
pub fn aside(line: &str) {
    let _ = writeln!(io::stderr(), "{line}");
}

pub fn list(
    title: &str,
    items: impl IntoIterator<Item = String>,
    out: &mut impl Write,
) -> io::Result<()> {
    writeln!(out, "{}:", plain(title))?;
    items.into_iter().try_for_each(|item| writeln!(out, "  {}", plain(&item)))
}

pub fn warnings(warnings: &[String]) {
    for warning in warnings {
        aside(&format!("warning: {}", plain(warning)));
    }
}

/// A user's text without the control characters that a terminal would obey.
pub fn plain(text: &str) -> String {
    text.replace(char::is_control, "\u{fffd}")
}

/// The first `text_columns` are aligned left, and the rest right.
pub fn columns<const N: usize>(
    header: [&str; N],
    mut rows: Vec<[String; N]>,
    text_columns: usize,
    out: &mut impl Write,
) -> io::Result<()> {
    rows.insert(0, header.map(str::to_owned));
    grid(&rows, text_columns, out)
}

/// The same, with the header as the first row. Later rows may be shorter.
pub fn grid(
    rows: &[impl AsRef<[String]>],
    text_columns: usize,
    out: &mut impl Write,
) -> io::Result<()> {
    const WIDEST: usize = 60;
    let width = |column: usize| {
        let cells = rows.iter().filter_map(|row| row.as_ref().get(column));
        cells.map(|cell| cell.chars().count().min(WIDEST)).max()
    };
    let widths: Vec<usize> = (0..).map_while(width).collect();
    for row in rows {
        let cells = row.as_ref().iter().zip(&widths).enumerate().map(|(column, (cell, width))| {
            if column < text_columns { format!("{cell:width$}") } else { format!("{cell:>width$}") }
        });
        writeln!(out, "{}", cells.collect::<Vec<_>>().join("  ").trim_end())?;
    }
    Ok(())
}
