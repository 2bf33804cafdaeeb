//! What was wrong with an input, where, and how to fix it.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Why a scenario, trace or link was refused.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Error {
    /// The cause and the fix.
    pub message: String,
    /// The setting at fault, as a dotted path such as `jobs.0.model`.
    pub key: Option<String>,
    /// The name of the trace or data file at fault, when the fault is not in the scenario.
    pub trace: Option<String>,
    /// The line at fault, counted from 1.
    pub line: Option<usize>,
    /// The column at fault, counted in characters from 1.
    pub column: Option<usize>,
    /// The line and the column at fault within `policy.script`, when the fault is there.
    #[serde(default)]
    pub in_script: Option<[u32; 2]>,
}

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    pub(crate) fn new(message: impl Into<String>) -> Self {
        let message = message.into();
        Self { message, key: None, trace: None, line: None, column: None, in_script: None }
    }

    pub(crate) fn at(key: impl Into<String>, message: impl Into<String>) -> Self {
        Self { key: Some(key.into()), ..Self::new(message) }
    }

    /// A fault in the trace or data file of this name.
    pub(crate) fn in_file(name: &str, line: Option<usize>, message: impl Into<String>) -> Self {
        Self { trace: Some(name.to_owned()), line, ..Self::new(message) }
    }

    /// Moves a key under `any`, such as `jobs.N`, to under `entry`, such as `jobs.3`.
    pub(crate) fn in_entry(self, any: &str, entry: &str) -> Self {
        Self { key: self.key.map(|key| key.replacen(any, entry, 1)), ..self }
    }
}

/// An error in a scenario that was made from the user's own. Its lines would only mislead, but a trace's stand.
pub fn without_line(error: &Error) -> String {
    let mut error = error.clone();
    if error.trace.is_none() {
        (error.line, error.column) = (None, None);
    }
    error.to_string()
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let place = [
            self.trace.clone(),
            self.line.map(|line| format!("line {line}")),
            self.column.map(|column| format!("column {column}")),
            self.key.clone(),
            self.in_script.map(|[line, _]| format!("line {line} of the script")),
        ];
        let place: Vec<String> = place.into_iter().flatten().collect();
        if !place.is_empty() {
            write!(f, "{}: ", place.join(", "))?;
        }
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

/// Refuses the setting `key` unless `holds`.
pub(crate) fn require(holds: bool, key: impl fmt::Display, fix: impl fmt::Display) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::at(key.to_string(), fix.to_string())) }
}

/// Says that `given` is not a known `kind` of name, and offers the nearest spelling.
pub(crate) fn unknown_name<'a>(
    kind: &str,
    given: &str,
    known: impl IntoIterator<Item = &'a str>,
) -> String {
    let known: Vec<&str> = known.into_iter().collect();
    let given = excerpt(given);
    let spelling = given.to_lowercase();
    let edits = |name: &str| strsim::damerau_levenshtein(&spelling, &name.to_lowercase());
    let alike =
        known.iter().filter(|name| strsim::jaro_winkler(&spelling, &name.to_lowercase()) > 0.7);
    // Other tools write `gpu_count` or `num_gpus` where a scenario has the plural alone.
    let counted = spelling.trim_start_matches("num_").trim_end_matches("_count");
    let plural =
        known.iter().find(|name| name.strip_suffix('s') == Some(counted.trim_end_matches('s')));
    let nearest = alike.min_by_key(|name| (edits(name), name.len().abs_diff(given.len())));
    let choices = known.join(", ");
    match plural.or(nearest) {
        Some(name) => {
            format!("unknown {kind} `{given}`. Did you mean `{name}`? The choices are: {choices}.")
        }
        None => format!("unknown {kind} `{given}`. The choices are: {choices}."),
    }
}

/// The start of a user's text, short enough to quote in a message.
pub(crate) fn excerpt(text: &str) -> String {
    match text.char_indices().nth(60) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}
