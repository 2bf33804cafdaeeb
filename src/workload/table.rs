//! Delimited text as people and spreadsheets save it, read by header name.

use csv::{ReaderBuilder, StringRecord, Trim};

use crate::error::{Error, Result, excerpt};
use crate::scenario::Trace;
use crate::units::Time;

const DELIMITERS: [u8; 4] = *b",;\t|";
/// How far down the header may be, under titles and notes.
const HEADER_LINES: usize = 30;

pub(super) struct Table<'a> {
    trace: &'a Trace,
    delimiter: u8,
    header: StringRecord,
    lines_above: usize,
    /// From the header on.
    text: &'a str,
}

#[derive(Clone, Copy)]
pub(super) struct Column(usize);

impl<'a> Table<'a> {
    /// Finds the first line that, split by some delimiter, `is_header`.
    pub fn find(trace: &'a Trace, is_header: impl Fn(&Self) -> bool) -> Option<Self> {
        let mut text = trace.text.as_str();
        for (lines_above, line) in trace.text.split_inclusive('\n').take(HEADER_LINES).enumerate() {
            for delimiter in DELIMITERS {
                let header = reader(line, delimiter).records().next().and_then(Result::ok);
                let table = Self {
                    trace,
                    delimiter,
                    header: header.unwrap_or_default(),
                    lines_above,
                    text,
                };
                if is_header(&table) {
                    return Some(table);
                }
            }
            text = &text[line.len()..];
        }
        None
    }

    /// The column with the earliest of `names`. Case, spaces and punctuation do not count.
    pub fn column(&self, names: &[&str]) -> Option<Column> {
        let mut positions = names
            .iter()
            .filter_map(|name| self.header.iter().position(|given| same_name(given, name)));
        positions.next().map(Column)
    }

    /// Refuses a header that has one of `columns` twice, since either could be meant.
    pub fn require_distinct(&self, columns: impl IntoIterator<Item = Column>) -> Result<()> {
        for Column(position) in columns {
            let name = &self.header[position];
            if self.header.iter().skip(position + 1).any(|other| same_name(other, name)) {
                let message = format!("two columns are called `{}`. Remove one.", excerpt(name));
                return Err(self.error(1, message));
            }
        }
        Ok(())
    }

    /// Calls `read` with each row under the header that is not empty.
    pub fn for_each_row(&self, mut read: impl FnMut(Row<'_>) -> Result<()>) -> Result<()> {
        let mut reader = reader(self.text, self.delimiter);
        let mut cells = StringRecord::new();
        let mut past_header = false;
        while reader.read_record(&mut cells).map_err(|error| self.error(1, error.to_string()))? {
            if !std::mem::replace(&mut past_header, true) || cells.iter().all(str::is_empty) {
                continue;
            }
            let row = Row { table: self, cells: &cells };
            let (found, due) = (cells.len(), self.header.len());
            if found < due || cells.iter().skip(due).any(|cell| !cell.is_empty()) {
                return Err(row.error(format!(
                    "this row has {found} cells, but the header has {due}. \
                     Complete or remove it, and put quotes around any cell that holds a `{}`.",
                    char::from(self.delimiter).escape_default()
                )));
            }
            read(row)?;
        }
        Ok(())
    }

    /// An error at `line`, counted from the header.
    fn error(&self, line: usize, message: String) -> Error {
        Error {
            trace: Some(self.trace.name.clone()),
            line: Some(self.lines_above + line),
            ..Error::new(message)
        }
    }
}

fn reader(text: &str, delimiter: u8) -> csv::Reader<&[u8]> {
    let mut builder = ReaderBuilder::new();
    builder.delimiter(delimiter).has_headers(false).flexible(true).trim(Trim::All);
    builder.from_reader(text.as_bytes())
}

fn same_name(a: &str, b: &str) -> bool {
    fn letters(name: &str) -> impl Iterator<Item = char> {
        name.chars().filter(|c| c.is_alphanumeric()).map(|c| c.to_ascii_lowercase())
    }
    letters(a).eq(letters(b))
}

pub(super) struct Row<'a> {
    table: &'a Table<'a>,
    cells: &'a StringRecord,
}

impl<'a> Row<'a> {
    pub fn line(&self) -> usize {
        self.table.lines_above + self.line_from_header()
    }

    fn line_from_header(&self) -> usize {
        // The reader's position is where the last row ended, before any empty lines.
        let Some(position) = self.cells.position() else { return 1 };
        let ahead = self.table.text.as_bytes()[position.byte() as usize..].iter();
        let skipped =
            ahead.take_while(|byte| b"\r\n".contains(byte)).filter(|byte| **byte == b'\n');
        position.line() as usize + skipped.count()
    }

    pub fn error(&self, message: String) -> Error {
        self.table.error(self.line_from_header(), message)
    }

    /// `None` if there is no such column, or the cell is empty.
    pub fn text(&self, column: Option<Column>) -> Option<&'a str> {
        self.cells.get(column?.0).filter(|cell| !cell.is_empty())
    }

    /// A whole number, which a spreadsheet may have written as `8.0`.
    pub fn count<T: std::str::FromStr>(&self, column: Option<Column>) -> Result<Option<T>> {
        self.number(column, |text| {
            let digits =
                text.split_once('.').filter(|(_, fraction)| fraction.bytes().all(|b| b == b'0'));
            digits.map_or(text, |(whole, _)| whole).parse().map_err(|_| {
                format!("`{}` is not a count. Write a whole number, such as 8.", excerpt(text))
            })
        })
    }

    /// A time with a unit, or bare seconds.
    pub fn time(&self, column: Option<Column>) -> Result<Option<Time>> {
        self.number(column, |text| match text.parse::<f64>() {
            Ok(_) => format!("{text} s").parse(),
            Err(_) => text.parse(),
        })
    }

    fn number<T>(
        &self,
        column: Option<Column>,
        parse: impl Fn(&str) -> Result<T, String>,
    ) -> Result<Option<T>> {
        let Some((text, Column(position))) = self.text(column).zip(column) else { return Ok(None) };
        let value = if self.could_be_thousands(text) {
            Err(format!(
                "`{text}` could be thousands or a decimal. Save the file without thousands separators, or add a 0 after a decimal."
            ))
        } else if text.contains(',') {
            parse(&text.replacen(',', ".", 1))
        } else {
            parse(text)
        };
        let in_column =
            |cause| self.error(format!("in `{}`, {cause}", &self.table.header[position]));
        value.map(Some).map_err(in_column)
    }

    /// `1,234` always could, and `1.234` where semicolons show that commas are decimals.
    fn could_be_thousands(&self, text: &str) -> bool {
        let marks: &[char] = if self.table.delimiter == b';' { &[',', '.'] } else { &[','] };
        text.split_once(marks).is_some_and(|(before, after)| {
            (1..=3).contains(&before.len())
                && after.len() == 3
                && !before.starts_with('0')
                && before.bytes().chain(after.bytes()).all(|byte| byte.is_ascii_digit())
        })
    }
}
