//! From TOML or JSON text to a checked [`Scenario`].
//!
//! Both syntaxes become one tree of values first. A fault found after that names its key, and
//! `locate` finds that key in the text.

use std::ops::Range;

use serde_json::Value;

use super::{FORMAT_VERSION, Scenario, from_version_1};
use crate::base::error::{Error, Result, excerpt, unknown_name};
use crate::base::text::without_byte_order_mark;

impl Scenario {
    pub fn read(text: &str) -> Result<Self> {
        let mut tree = read_tree(text)?;
        // A text that is faulty as it stands is refused for that, and not for what migration makes of it.
        if tree["version"] == 1 && Self::from_tree(&tree).is_ok() {
            tree = read_tree(&from_version_1(text))?;
        }
        // Checked first: a newer format's keys would otherwise pass for misspellings.
        if let Some(version) = tree["version"].as_u64().filter(|v| *v > FORMAT_VERSION.into()) {
            let message = format!(
                "format version {version} needs a newer Trainyard. This one reads version {FORMAT_VERSION}."
            );
            return Err(Error::at("version", message));
        }
        let scenario = Self::from_tree(&tree)?;
        scenario.check()?;
        Ok(scenario)
    }

    fn from_tree(tree: &Value) -> Result<Self> {
        serde_path_to_error::deserialize(tree).map_err(|error| {
            let key = error.path().to_string().replace('[', ".").replace(']', "");
            Error::at(key.trim_end_matches(".?"), reword(&error.inner().to_string()))
        })
    }
}

/// Whether a file is meant as a scenario, however faulty, and not as a trace or a cluster's settings.
pub fn is_scenario(name: &str, text: &str) -> bool {
    const OF_TRACES: [&str; 3] = ["\"submission\":", "\"subtime\":", "\"meta\":"];
    let text = without_byte_order_mark(text);
    let mut lines = text.lines().map(str::trim).filter(|it| !it.is_empty() && !it.starts_with('#'));
    // A scenario's keys and tables begin in lower case, and Slurm's settings do not.
    let is_key = |key: &str| {
        key.starts_with(|first: char| first.is_ascii_lowercase() || "\"'".contains(first))
            && !key.contains([',', ';', '|'])
    };
    let is_toml = |line: &str| match line.strip_prefix('[') {
        Some(table) => is_key(table.trim_start_matches(['[', ' '])),
        None => line.split_once('=').is_some_and(|(key, _)| is_key(key)),
    };
    name.ends_with(".toml")
        || if is_json(text) {
            !OF_TRACES.iter().any(|key| text.contains(key))
        } else {
            lines.next().is_none_or(is_toml)
        }
}

/// Whether a scenario says that it is `private`. One that cannot be read is taken to, if it has the word.
pub fn is_private(text: &str) -> bool {
    text.contains("private")
        && super::Draft::read(text)
            .ok()
            .is_none_or(|it| it.get("private").is_some_and(|it| it != "false"))
}

/// A JSON scenario is an object, and no TOML document starts with a brace.
pub(super) fn is_json(text: &str) -> bool {
    text.trim_start().starts_with('{')
}

pub(super) fn read_tree(text: &str) -> Result<Value> {
    let text = without_byte_order_mark(text);
    if is_json(text) {
        serde_json::from_str(text).map_err(|error| {
            let said = error.to_string();
            let cause = said.rsplit_once(" at line ").map_or(&*said, |(cause, _)| cause);
            Error {
                line: Some(error.line()),
                column: Some(error.column().max(1)),
                ..Error::new(format!("this is not valid JSON: {cause}."))
            }
        })
    } else {
        toml_edit::de::from_str(text)
            .map_err(|error| toml_error(text, error.message(), error.span()))
    }
}

pub(super) fn toml_error(text: &str, cause: &str, span: Option<Range<usize>>) -> Error {
    let plainer = span.clone().and_then(|span| common_slip(text, cause, span));
    let message = plainer.unwrap_or_else(|| {
        format!("this is not valid TOML: {}.", cause.trim_end().replace('\n', ", "))
    });
    super::locate::at_offset(Error::new(message), text, span.map(|span| span.start))
}

/// Describes the two faults for which the parser's own words name no key, or suggest the wrong fix.
fn common_slip(text: &str, cause: &str, span: Range<usize>) -> Option<String> {
    let (before, faulty) = (text.get(..span.start)?, text.get(span)?);
    if cause.starts_with("duplicate key") {
        return Some(format!("`{}` is given twice. Remove one of them.", excerpt(faulty)));
    }
    let key = before.trim_end_matches([' ', '\t']).strip_suffix('=')?;
    let key = key.rsplit(['\n', '{', ',']).next()?.trim();
    faulty.trim().is_empty().then(|| {
        format!("`{}` has no value. Write one after the `=`, or remove the key.", excerpt(key))
    })
}

/// Turns serde's terms into a user's.
fn reword(message: &str) -> String {
    for (prefix, kind) in [("unknown field `", "key"), ("unknown variant `", "name")] {
        let parts = message.strip_prefix(prefix).and_then(|rest| rest.rsplit_once("`, expected "));
        if let Some((given, known)) = parts {
            return unknown_name(kind, given, known.split('`').skip(1).step_by(2));
        }
    }
    if let Some(key) = message.strip_prefix("missing field ") {
        return format!("the key {key} is missing. Add it.");
    }
    let Some((found, expected)) = message.rsplit_once(", expected ") else {
        return message.replace(
            "invalid value: expected key to be a number in quotes",
            "each key here must be a whole number, as in { 0 = 1, 4 = 1 }.",
        );
    };
    let expected = match expected {
        "u32" => "a whole number, from 0 to 4 billion",
        "u64" => "a whole number, 0 or more",
        "f64" => "a finite number",
        "a string" => "text in quotes",
        "a boolean" => "true or false",
        "a sequence" => "a list",
        table if table.starts_with("struct ") || table == "a map" => {
            "a table, written { key = value }"
        }
        other => other,
    };
    let found = match found.split_once(": ").map_or(found, |(_, found)| found) {
        "map" => "a table",
        "sequence" => "a list",
        "null" => "no value",
        other => other.trim_start_matches("string "),
    };
    format!("expected {expected}, but found {}.", excerpt(found))
}
