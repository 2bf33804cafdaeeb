//! One row of a table, and its cells as counts, times and sizes.

use csv::StringRecord;

use super::{Column, Layout, Table};
use crate::base::error::{Error, Result, excerpt};
use crate::base::units::{Bytes, Time};
use crate::workload::cell;

pub(crate) struct Row<'a> {
    pub table: &'a Table<'a>,
    pub(super) cells: &'a StringRecord,
    pub(super) line: usize,
}

impl<'a> Row<'a> {
    pub fn line(&self) -> usize {
        self.line
    }

    pub fn error(&self, message: String) -> Error {
        self.table.error(self.line, message)
    }

    /// The error for an empty cell that must hold `what`.
    pub fn lacks(&self, what: &str) -> Error {
        self.error(format!("this job has no {what}. Fill it in, or remove the row."))
    }

    /// A cell's text, unless there is no such column or the cell is empty.
    pub fn text(&self, column: Option<Column>) -> Option<&'a str> {
        self.cells.get(column?.0).map(str::trim).filter(|cell| !cell.is_empty())
    }

    pub fn cells(&self) -> impl Iterator<Item = &'a str> {
        self.cells.iter()
    }

    pub fn string<S: for<'text> From<&'text str>>(&self, column: Option<Column>) -> Option<S> {
        self.text(column).map(S::from)
    }

    pub fn count<T: TryFrom<u64>>(&self, column: Option<Column>) -> Result<Option<T>> {
        self.number(column, cell::count)
    }

    /// A length of time, in `unit` if it states none.
    pub fn time(&self, column: Option<Column>, unit: &str) -> Result<Option<Time>> {
        self.number(column, |text| cell::time(text, unit))
    }

    /// A size, in `unit` if it states none.
    pub fn bytes(&self, column: Option<Column>, unit: &str) -> Result<Option<Bytes>> {
        self.number(column, |text| Bytes::parse_or_in(text, unit))
    }

    /// A finite number, in a cell that may not be empty.
    pub fn real(&self, column: Column) -> Result<f32> {
        self.number(Some(column), cell::real)?.ok_or_else(|| self.is_empty_at(column))
    }

    /// Reads a cell as [`Self::parsed`] does, but refuses an empty one.
    pub fn filled<T>(
        &self,
        column: Column,
        parse: impl FnOnce(&str) -> Result<T, String>,
    ) -> Result<T> {
        self.parsed(Some(column), parse)?.ok_or_else(|| self.is_empty_at(column))
    }

    fn is_empty_at(&self, Column(position): Column) -> Error {
        let name = excerpt(self.table.header[position].trim());
        self.error(format!("this row has no `{name}`. Fill it in, or remove the row."))
    }

    /// The cell as `parse` reads it, or its complaint with the row and column.
    pub fn parsed<T>(
        &self,
        column: Option<Column>,
        parse: impl FnOnce(&str) -> Result<T, String>,
    ) -> Result<Option<T>> {
        let Some((text, Column(position))) = self.text(column).zip(column) else { return Ok(None) };
        let in_column =
            |cause| self.error(format!("in `{}`, {cause}", self.table.header[position].trim()));
        parse(text).map(Some).map_err(in_column)
    }

    fn number<T>(
        &self,
        column: Option<Column>,
        parse: impl Fn(&str) -> Result<T, String>,
    ) -> Result<Option<T>> {
        self.parsed(column, |text| {
            if self.could_be_thousands(text) {
                self.table.doubt();
                Err(format!(
                    "`{text}` could be thousands or a decimal. Save the file without thousands separators, or add a 0 after a decimal."
                ))
            } else if text.contains(',') {
                parse(&text.replacen(',', ".", 1)).or_else(|_| parse(text))
            } else {
                parse(text)
            }
        })
    }

    /// `1,234` always could, and `1.234` where commas are decimals or no fractions are due.
    fn could_be_thousands(&self, text: &str) -> bool {
        let Some((before, after)) = text.split_once([',', '.']) else { return false };
        let is_grouped = {
            (1..=3).contains(&before.len())
                && after.len() == 3
                && !before.starts_with('0')
                && before.bytes().chain(after.bytes()).all(|byte| byte.is_ascii_digit())
        };
        let has_semicolons = matches!(self.table.layout, Layout::Quoted(b';'));
        is_grouped
            && (text.contains(',')
                || self.table.is_sacct
                || has_semicolons
                || self.table.has_decimal_commas())
    }
}
