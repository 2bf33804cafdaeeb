//! Generates the manual's tables of fields, and the views' types for TypeScript and Python.
//! `UPDATE_SNAPSHOTS=1` rewrites them.

use std::fmt::Write;
use std::fs;

use super::{FieldSummary, field_summaries};
use crate::scenario::reference::assert_file_holds;

fn capitalised(name: &str) -> String {
    name[..1].to_uppercase() + &name[1..]
}

/// `words` are a language's for a whole number, a number, a truth value, text and nothing.
fn type_in(kind: &str, words: [&str; 5], list: fn(String) -> String) -> String {
    if let Some(inner) = kind.strip_suffix('?') {
        return format!("{} | {}", type_in(inner, words, list), words[4]);
    }
    match ["int", "float", "bool", "text"].iter().position(|it| *it == kind) {
        Some(position) => words[position].to_owned(),
        None if kind.starts_with('[') => list(capitalised(kind.trim_matches(['[', ']']))),
        None => capitalised(kind),
    }
}

/// Replaces what follows `marker` in the file at `path`.
fn assert_ends_with(path: &str, marker: &str, generated: &str) {
    let text = fs::read_to_string(path).unwrap();
    assert_file_holds(
        path,
        &(text[..text.find(marker).unwrap() + marker.len()].to_owned() + generated),
    );
}

#[test]
fn the_manual_and_the_types_list_every_field() {
    let (mut manual, mut typescript, mut python) = (String::new(), String::new(), String::new());
    for (view, fields) in field_summaries() {
        write!(manual, "\n| Of each {view} | Is |\n|---|---|\n").unwrap();
        write!(typescript, "\nexport interface {} {{\n", capitalised(view)).unwrap();
        write!(python, "\n\nclass {}(Protocol):", capitalised(view)).unwrap();
        for FieldSummary { name, kind, meaning } in fields {
            let or_nothing = if kind.ends_with('?') { ", or nothing" } else { "" };
            writeln!(manual, "| `{name}` | {meaning}{or_nothing} |").unwrap();
            let own =
                type_in(kind, ["number", "number", "boolean", "string", "null"], |it| it + "[]");
            writeln!(typescript, "  /** {meaning}. */\n  readonly {name}: {own};").unwrap();
            let own =
                type_in(kind, ["int", "float", "bool", "str", "None"], |it| format!("list[{it}]"));
            write!(
                python,
                "\n    @property\n    def {name}(self) -> {own}:\n        \"\"\"{meaning}.\"\"\"\n"
            )
            .unwrap();
        }
        typescript += "}\n";
    }
    assert_ends_with("docs/policies.md", "Times are in seconds.\n", &manual);
    assert_ends_with("www/npm/policy.d.ts", "// The rest is generated.\n", &typescript);
    assert_ends_with("python/trainyard/views.py", "from typing import Protocol\n", &python);
}
