//! One node, partition, association or the like, with its settings as Slurm spells them.

use std::cell::Cell;
use std::sync::Arc;

use indexmap::IndexMap;

use crate::base::error::{Error, Result, excerpt};
use crate::base::units::Time;
use crate::base::{hostlist, limits};

/// Slurm's words for a setting that is not set.
const NOTHING: [&str; 9] =
    ["", "(null)", "n/a", "none", "unlimited", "infinite", "unknown", "-1", "cluster"];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum ItemKind {
    Settings,
    Node,
    NodeSet,
    Partition,
    Switch,
    Reservation,
    /// A time for which a node was down or drained.
    Event,
    Association,
    Qos,
}

/// A file's name, and a line of it.
pub(super) type Place = (Arc<str>, usize);

#[derive(Clone)]
pub(super) struct Field {
    pub key: String,
    pub value: String,
    place: Place,
    pub was_read: Cell<bool>,
}

#[derive(Clone)]
pub(super) struct Item {
    pub kind: ItemKind,
    /// Whether a command printed it, and a person did not write it.
    pub is_printed: bool,
    /// By key in lower case, without spaces.
    fields: IndexMap<String, Field>,
}

impl Item {
    pub fn new(kind: ItemKind) -> Self {
        Self { kind, is_printed: false, fields: IndexMap::new() }
    }

    pub fn insert(&mut self, key: &str, value: &str, place: &Place) {
        let field = Field {
            key: key.into(),
            value: value.into(),
            place: place.clone(),
            was_read: false.into(),
        };
        self.fields.insert(folded(key), field);
    }

    /// This item, with the settings of a `later` one in place of its own.
    pub fn merged(mut self, later: Self) -> Self {
        self.fields.extend(later.fields);
        Self { is_printed: later.is_printed, ..self }
    }

    pub fn is_empty(&self) -> bool {
        self.fields.is_empty()
    }

    pub fn has(&self, key: &str) -> bool {
        self.fields.contains_key(&folded(key))
    }

    /// The fields that are set to something.
    pub fn fields(&self) -> impl Iterator<Item = &Field> {
        self.fields.values().filter(|field| is_something(&field.value))
    }

    /// A name, which may be any word.
    pub fn name(&self, key: &str) -> Option<&str> {
        Some(&*self.fields.get(&folded(key))?.value).filter(|name| !name.is_empty())
    }

    /// A setting, under the first of the `keys` that sets it. They are separated by spaces.
    pub fn text(&self, keys: &str) -> Option<&str> {
        self.field(keys).map(|field| &*field.value)
    }

    /// The entries of a list with commas.
    pub fn list(&self, keys: &str) -> impl Iterator<Item = &str> {
        self.text(keys).into_iter().flat_map(|list| list.split(',')).map(str::trim)
    }

    pub fn has_flag(&self, keys: &str, flag: &str) -> bool {
        self.list(keys).any(|entry| entry.eq_ignore_ascii_case(flag))
    }

    pub fn number(&self, keys: &str) -> Result<Option<f64>> {
        self.parsed(keys, number)
    }

    pub fn count(&self, keys: &str) -> Result<Option<u32>> {
        self.parsed(keys, |text| number(text).map(|number| number as u32))
    }

    pub fn time(&self, keys: &str) -> Result<Option<Time>> {
        self.parsed(keys, time)
    }

    pub fn host_names(&self, keys: &str) -> Result<Vec<String>> {
        Ok(self
            .parsed(keys, |list| hostlist::expand(list, limits::HOSTS as usize))?
            .unwrap_or_default())
    }

    /// A setting as `parse` reads it, or its complaint with the file and the line.
    pub fn parsed<T>(
        &self,
        keys: &str,
        parse: impl FnOnce(&str) -> Result<T, String>,
    ) -> Result<Option<T>> {
        let Some(Field { key, value, place: (file, line), .. }) = self.field(keys) else {
            return Ok(None);
        };
        parse(value).map(Some).map_err(|cause| {
            Error::in_file(file, Some(*line), format!("in `{}`, {cause}", excerpt(key)))
        })
    }

    fn field(&self, keys: &str) -> Option<&Field> {
        let fields = keys.split(' ').filter_map(|key| self.fields.get(&folded(key)));
        let read: Vec<&Field> = fields.inspect(|field| field.was_read.set(true)).collect();
        read.into_iter().find(|field| is_something(&field.value))
    }
}

fn folded(key: &str) -> String {
    key.replace(' ', "").to_ascii_lowercase()
}

fn is_something(value: &str) -> bool {
    !NOTHING.iter().any(|nothing| nothing.eq_ignore_ascii_case(value.trim()))
}

pub(super) fn number(text: &str) -> Result<f64, String> {
    let number = text.trim().parse().ok().filter(|it| (0.0..=f64::from(u32::MAX)).contains(it));
    number.ok_or_else(|| format!("`{}` is not a number from 0 to 4 billion.", excerpt(text)))
}

/// Reads `minutes`, `minutes:seconds`, `hours:minutes:seconds`, or `days-hours[:minutes[:seconds]]`.
fn time(text: &str) -> Result<Time, String> {
    let fault =
        || format!("`{}` is not a time. Write one such as 30, 12:00:00 or 7-0.", excerpt(text));
    let parts = text.trim().split(['-', ':']).map(|part| part.parse::<u32>().map_err(|_| fault()));
    let parts = parts.collect::<Result<Vec<u32>, String>>()?;
    let units: &[u64] = match (text.contains('-'), parts.len()) {
        (true, ..=4) => &[86_400, 3_600, 60, 1],
        (false, ..=2) => &[60, 1],
        (false, 3) => &[3_600, 60, 1],
        _ => return Err(fault()),
    };
    let seconds = parts.iter().zip(units).map(|(part, unit)| u64::from(*part) * unit).sum();
    Ok(Time::from_secs(seconds).min(limits::TIME))
}
