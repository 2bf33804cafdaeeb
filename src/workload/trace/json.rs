//! What the readers of JSON share.

use serde_json::Value;

use crate::base::error::{Error, excerpt};
use crate::scenario::Trace;
use crate::workload::table::refusal;

/// The text under any comment lines at its top, and how many lines that leaves out.
pub(crate) fn under_comments(text: &str) -> (&str, usize) {
    let is_comment = |line: &&str| {
        let line = line.trim_start();
        line.is_empty() || line.starts_with(['#', ';']) || line.starts_with("//")
    };
    let comments = text.split_inclusive('\n').take_while(is_comment);
    comments.fold((text, 0), |(rest, lines), line| (&rest[line.len()..], lines + 1))
}

pub(super) fn is_json(text: &str) -> bool {
    let text = under_comments(text).0.trim_start();
    text.strip_prefix('[').unwrap_or(text).trim_start().starts_with(['{', ']'])
}

/// A name that may be written as a string or as a number.
pub(crate) fn text_of(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

/// Refuses a file that is not what was `expected`. The JSON began under `lines_above` lines.
pub(super) fn fault(
    trace: &Trace,
    lines_above: usize,
    expected: &str,
    error: &serde_json::Error,
) -> Error {
    let said = error.to_string();
    let cause = excerpt(said.rsplit_once(" at line ").map_or(&*said, |(cause, _)| cause));
    refusal(trace, Some(lines_above + error.line()), format!("{expected}: {cause}."))
}
