//! Finds a key's line and column in a scenario's text.
//!
//! Both parsers put a position on any error raised while they read. So the text is read again by
//! a visitor that follows the key's path and fails on purpose where the path ends.

use std::fmt;

use serde::de::{self, DeserializeSeed, IgnoredAny, MapAccess, SeqAccess, Visitor};

use super::read::is_json;
use crate::base::error::Error;
use crate::base::text::without_byte_order_mark;

/// Adds the position of the error's key, or of the nearest table around it that the text has.
pub fn locate(error: Error, text: &str) -> Error {
    let (Some(key), None) = (error.key.as_deref(), error.line) else { return error };
    let text = without_byte_order_mark(text);
    let mut paths = std::iter::successors(Some(key), |path| Some(path.rsplit_once('.')?.0));
    let offset = paths.find_map(|path| offset_of(path, text));
    let within = offset.zip(error.in_script).and_then(|(at, place)| in_script(text, at, place));
    at_offset(error, text, within.or(offset))
}

/// The offset of a line and a column of the string whose key is at `start`, if it has lines of its own.
fn in_script(text: &str, start: usize, place: [u32; 2]) -> Option<usize> {
    let (rest, [line, column]) =
        (text.get(start..)?.split_once('=')?.1.trim_start(), place.map(|it| it as usize));
    let body = rest.strip_prefix("'''").or_else(|| rest.strip_prefix("\"\"\""))?;
    // TOML drops a line break that follows the opening quotes.
    let body = body.strip_prefix('\n').or_else(|| body.strip_prefix("\r\n")).unwrap_or(body);
    let mut lines = body.split_inclusive('\n');
    let before: usize = lines.by_ref().take(line.checked_sub(1)?).map(str::len).sum();
    let (within, _) = lines.next()?.char_indices().take(column).last()?;
    Some(text.len() - body.len() + before + within)
}

pub(super) fn at_offset(error: Error, text: &str, offset: Option<usize>) -> Error {
    let Some(before) = offset.map(|at| &text[..text.floor_char_boundary(at)]) else { return error };
    let column = before.chars().rev().take_while(|c| *c != '\n').count() + 1;
    Error { line: Some(before.matches('\n').count() + 1), column: Some(column), ..error }
}

fn offset_of(path: &str, text: &str) -> Option<usize> {
    if is_json(text) {
        let stop = Seek(path).deserialize(&mut serde_json::Deserializer::from_str(text)).err()?;
        let lines_before = text.split_inclusive('\n').take(stop.line().saturating_sub(1));
        let end = lines_before.map(str::len).sum::<usize>() + stop.column();
        // This parser stops after the key or value; a quoted one began at the quote before that.
        let read = &text[..text.floor_char_boundary(end)];
        let start = read.strip_suffix('"').and_then(|inside| inside.rfind('"'));
        Some(start.unwrap_or(end.saturating_sub(1)))
    } else {
        let document = toml_edit::de::Deserializer::parse(text).ok()?;
        Some(Seek(path).deserialize(document).err()?.span()?.start)
    }
}

/// What is left of a dotted path. Any value that it cannot enter is an error, and so a find.
#[derive(Clone, Copy)]
struct Seek<'p>(&'p str);

impl<'p> Seek<'p> {
    /// The rest of the path, if it goes through `step`.
    fn through(self, step: &str) -> Option<Self> {
        match self.0.strip_prefix(step)? {
            "" => Some(Self("")),
            rest => rest.strip_prefix('.').map(Self),
        }
    }
}

impl<'de> DeserializeSeed<'de> for Seek<'_> {
    type Value = ();

    fn deserialize<D: de::Deserializer<'de>>(self, from: D) -> Result<(), D::Error> {
        from.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Seek<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a table or a list")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut table: A) -> Result<(), A::Error> {
        if self.0.is_empty() {
            return Err(de::Error::custom("found"));
        }
        while let Some(rest) = table.next_key_seed(SeekKey(self))? {
            match rest {
                Some(rest) => table.next_value_seed(rest)?,
                None => {
                    table.next_value::<IgnoredAny>()?;
                }
            }
        }
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<(), A::Error> {
        for position in 0usize.. {
            let more = match self.through(&position.to_string()) {
                Some(rest) => list.next_element_seed(rest)?.is_some(),
                None => list.next_element::<IgnoredAny>()?.is_some(),
            };
            if !more {
                break;
            }
        }
        Ok(())
    }
}

/// Reads a key, and fails if the path ends there.
struct SeekKey<'p>(Seek<'p>);

impl<'de, 'p> DeserializeSeed<'de> for SeekKey<'p> {
    type Value = Option<Seek<'p>>;

    fn deserialize<D: de::Deserializer<'de>>(self, from: D) -> Result<Self::Value, D::Error> {
        from.deserialize_str(self)
    }
}

impl<'p> Visitor<'_> for SeekKey<'p> {
    type Value = Option<Seek<'p>>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a key")
    }

    fn visit_str<E: de::Error>(self, key: &str) -> Result<Self::Value, E> {
        match self.0.through(key) {
            Some(Seek("")) => Err(E::custom("found")),
            rest => Ok(rest),
        }
    }
}
