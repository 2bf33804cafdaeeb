//! The Standard Workload Format, whose comments name the site and whose numbers may be real ids.

use super::pseudonyms::{Named, Pseudonyms};
use crate::workload::trace::swf::{FIELDS, GROUP, USER};

/// Fields are numbered as in the standard. Any past [`FIELDS`] are a site's own.
const EXECUTABLE: usize = 14;
const UNKNOWN: &str = "-1";

pub fn trace(text: &str, names: &mut Pseudonyms) -> String {
    let rows = text.split(['\n', '\r']).map(str::trim);
    let mut replaced = String::new();
    // The size of the cluster is all that is kept of the header.
    for row in rows.clone().filter_map(|row| row.strip_prefix(';')) {
        if let [key @ ("MaxNodes:" | "MaxProcs:"), size] =
            row.split_whitespace().collect::<Vec<_>>()[..]
        {
            replaced += &format!("; {key} {}\n", size.parse::<u32>().unwrap_or(0));
        }
    }
    for row in rows.filter(|row| !row.is_empty() && !row.starts_with(';')) {
        let fields = row.split_whitespace().zip(1..=FIELDS).map(|(field, number)| match number {
            USER => renumbered(field, Named::User, names),
            GROUP => renumbered(field, Named::Organisation, names),
            EXECUTABLE => UNKNOWN.to_owned(),
            _ => field.to_owned(),
        });
        replaced += &fields.collect::<Vec<_>>().join(" ");
        replaced.push('\n');
    }
    replaced
}

/// A scenario knows group 7 as `group-7`, so that is the name to replace.
fn renumbered(field: &str, named: Named, names: &mut Pseudonyms) -> String {
    match field.parse::<f64>() {
        Ok(id) if id >= 0.0 => names.number(named, &format!("{}-{id}", named.stem())).to_string(),
        _ => UNKNOWN.to_owned(),
    }
}
