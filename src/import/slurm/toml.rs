//! Writes a scenario as a person would: sections, and a line for each entry of a short list.

use toml_edit::{Array, ArrayOfTables, DocumentMut, Item, Value};

use crate::topology::HostSet;

#[derive(Clone, Default)]
pub(super) struct Table(toml_edit::Table);

impl Table {
    pub fn with(key: &str, value: impl Into<Value>) -> Self {
        let mut table = Self::default();
        table.set(key, Some(value));
        table
    }

    /// A value of `None` leaves the key at its default.
    pub fn set(&mut self, key: &str, value: Option<impl Into<Value>>) {
        if let Some(value) = value {
            self.0[key] = Item::Value(value.into());
        }
    }

    /// Sets a time or a size, as text with its unit.
    pub fn quantity(&mut self, key: &str, value: Option<impl ToString>) {
        self.set(key, value.map(|value| value.to_string()));
    }

    /// Sets a number, without a decimal point if it is whole.
    pub fn number(&mut self, key: &str, value: Option<f64>) {
        let is_whole = |number: f64| number.fract() == 0.0 && number.abs() < 1e15;
        self.set(
            key,
            value.map(|it| if is_whole(it) { Value::from(it as i64) } else { it.into() }),
        );
    }

    pub fn inline(&mut self, key: &str, table: Self) {
        self.set(key, (!table.0.is_empty()).then(|| table.0.into_inline_table()));
    }

    pub fn list(&mut self, key: &str, entries: impl IntoIterator<Item = Self>) {
        let mut list: Array = entries.into_iter().map(|it| it.0.into_inline_table()).collect();
        if list.len() > 1 {
            for entry in list.iter_mut() {
                entry.decor_mut().set_prefix("\n  ");
            }
            list.set_trailing_comma(true);
            list.set_trailing("\n");
        }
        self.set(key, (!list.is_empty()).then_some(list));
    }

    /// Sets a list of ranges of hosts.
    pub fn hosts(&mut self, hosts: &HostSet) {
        self.list("hosts", hosts.runs().iter().map(|(first, last)| Self::range(*first, *last)));
    }

    pub fn range(first: u32, last: u32) -> Self {
        let mut range = Self::with("first", i64::from(first));
        range.set("last", (last > first).then_some(i64::from(last)));
        range
    }

    pub fn section(&mut self, key: &str, table: Self) {
        if !table.0.is_empty() {
            self.0[key] = Item::Table(table.0);
        }
    }

    pub fn sections(&mut self, key: &str, tables: Vec<Self>) {
        if !tables.is_empty() {
            self.0[key] = tables.into_iter().map(|it| it.0).collect::<ArrayOfTables>().into();
        }
    }

    pub fn into_text(self) -> String {
        DocumentMut::from(self.0).to_string()
    }
}
