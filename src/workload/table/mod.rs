//! Tables as people, spreadsheets and Slurm's commands save them, read by header name.

mod repair;
mod row;

use std::cell::{Cell, OnceCell};
use std::ops::Range;

use csv::{ReaderBuilder, StringRecord};
use repair::Repair;
pub(crate) use row::Row;

use crate::base::error::{Error, Result, excerpt};
use crate::base::text::without_byte_order_mark;
use crate::scenario::Trace;

/// What may stand between the cells of a row.
pub const DELIMITERS: [u8; 4] = *b",;\t|";
/// How far down the header may be, under titles and notes.
pub const HEADER_LINES: usize = 30;
const TOTALS: [&str; 4] = ["total", "totals", "grand total", "sum"];

/// How a line is cut into cells.
#[derive(Clone)]
enum Layout<'a> {
    /// At this byte, except within quotation marks.
    Quoted(u8),
    /// At this text, wherever it stands.
    Bare(&'a str),
    /// At these bytes of each line, which a rule of dashes under the header shows.
    Fixed(Vec<Range<usize>>),
}

/// Takes the cells of a line, its number, and the text that follows it.
type VisitLine<'a> = dyn FnMut(&StringRecord, usize, &[u8]) -> Result<()> + 'a;

#[derive(Clone)]
pub(crate) struct Table<'a> {
    file_name: &'a str,
    layout: Layout<'a>,
    /// Whether `sacct` wrote it, which writes no fractions, and protects no delimiter within a cell.
    is_sacct: bool,
    header: StringRecord,
    header_line: usize,
    /// The file's text under the header.
    text: &'a str,
    /// Whether a row has shown a fault of the whole file, and not only of itself.
    is_in_doubt: Cell<bool>,
    has_decimal_commas: OnceCell<bool>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Column(usize);

impl<'a> Table<'a> {
    /// Finds the first line that, cut in some way, `is_header`.
    pub fn find(trace: &'a Trace, is_header: impl Fn(&Self) -> bool) -> Option<Self> {
        let mut text = without_byte_order_mark(&trace.text);
        for header_line in 1..=HEADER_LINES {
            let (line, rest) = text.split_at(text.find(['\r', '\n']).unwrap_or(text.len()));
            text = rest.strip_prefix("\r\n").or(rest.get(1..)).unwrap_or_default();
            let fixed = text.lines().next().and_then(ruled_columns).map(Layout::Fixed);
            let layouts = fixed.into_iter().chain(DELIMITERS.map(Layout::Quoted));
            // `sacct --delimiter` takes any text, of which a longer one may hold a usual one.
            let (long, short) = match first_separator(line) {
                Some(it) if it.len() > 1 => (Some(Layout::Bare(it)), None),
                other => (None, other.map(Layout::Bare)),
            };
            for layout in long.into_iter().chain(layouts).chain(short) {
                let table = Self::new(&trace.name, layout, (line, header_line), text);
                if is_header(&table) {
                    return Some(table);
                }
            }
        }
        None
    }

    /// A table that was made from another format, with `|` between cells and no header of its own.
    pub fn of_rows(file_name: &'a str, header: &str, rows: &'a str) -> Self {
        Self::new(file_name, Layout::Bare("|"), (header, 0), rows).of_sacct()
    }

    fn new(name: &'a str, layout: Layout<'a>, header: (&str, usize), text: &'a str) -> Self {
        let (line, header_line) = header;
        let mut header = StringRecord::new();
        layout.cut(line, &mut header);
        Self {
            file_name: name,
            layout,
            is_sacct: false,
            header,
            header_line,
            text,
            is_in_doubt: Cell::new(false),
            has_decimal_commas: OnceCell::new(),
        }
    }

    /// `sacct` quotes nothing, so a quotation mark is only a character unless a spreadsheet wrote it.
    pub fn of_sacct(self) -> Self {
        let layout = match self.layout {
            Layout::Quoted(b'|') if !self.text.starts_with('"') => Layout::Bare("|"),
            other => other,
        };
        Self { layout, is_sacct: true, ..self }
    }

    /// The column with the earliest of `names`. Case, spaces and punctuation do not count.
    pub fn column(&self, names: &[&str]) -> Option<Column> {
        let mut positions = names
            .iter()
            .filter_map(|name| self.header.iter().position(|given| same_name(given, name)));
        positions.next().map(Column)
    }

    pub fn has(&self, names: &[&str]) -> bool {
        self.column(names).is_some()
    }

    /// A column for each list of names. One that the header has twice is refused.
    pub fn columns<const N: usize>(&self, names: [&[&str]; N]) -> Result<[Option<Column>; N]> {
        let columns = names.map(|names| self.column(names));
        self.require_distinct(&columns).map(|()| columns)
    }

    fn require_distinct(&self, columns: &[Option<Column>]) -> Result<()> {
        for Column(position) in columns.iter().flatten() {
            let name = self.header[*position].trim();
            if self.header.iter().skip(position + 1).any(|other| same_name(other, name)) {
                let message = format!("two columns are called `{}`. Remove one.", excerpt(name));
                return Err(self.error(self.header_line, message));
            }
        }
        Ok(())
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.header.iter().map(str::trim)
    }

    /// All but those with an empty header, such as an index that pandas wrote.
    pub fn named_columns(&self) -> impl Iterator<Item = Column> {
        self.names().enumerate().filter(|(_, name)| !name.is_empty()).map(|(at, _)| Column(at))
    }

    /// The delimiter for writing it again, and whether a cell may then be quoted.
    pub fn punctuation(&self) -> (u8, bool) {
        if let Layout::Quoted(delimiter) = self.layout {
            (delimiter, true)
        } else {
            (b'|', !self.is_sacct)
        }
    }

    /// Each column with its name.
    pub fn header(&self) -> impl Iterator<Item = (Column, &str)> {
        self.names().enumerate().map(|(at, name)| (Column(at), name))
    }

    /// Marks the fault that is being reported as one that no skipping of rows would mend.
    pub fn doubt(&self) {
        self.is_in_doubt.set(true);
    }

    pub fn is_in_doubt(&self) -> bool {
        self.is_in_doubt.get()
    }

    /// Calls `read` with each row under the header that is not empty, and refuses one of the wrong length.
    pub fn for_each_row(&self, read: &mut dyn FnMut(&Row<'_>) -> Result<()>) -> Result<()> {
        self.for_each_row_or_fault(&mut |row| read(row?)).map(drop)
    }

    /// The same, but `read` also gets the fault of a row of the wrong length. A header that is repeated
    /// is left out. So is a closing row of totals, whose line is returned.
    pub fn for_each_row_or_fault(
        &self,
        read: &mut dyn FnMut(Result<&Row<'_>>) -> Result<()>,
    ) -> Result<Option<usize>> {
        let (mut total, mut repair) = (None, self.is_sacct.then(|| Repair::new(self)));
        let mut take = |cells: &StringRecord, line| {
            let row = Row { table: self, cells, line };
            read(self.check_length(&row).map(|()| &row))
        };
        self.for_each_line(&mut |cells, line, rest| {
            let is_rule = matches!(self.layout, Layout::Fixed(_))
                && cells.as_slice().bytes().all(|byte| b"- ".contains(&byte));
            if is_rule || *cells == self.header || cells.iter().all(|cell| cell.trim().is_empty()) {
                return Ok(());
            } else if self.is_total(cells, rest) {
                total = Some(line);
                return Ok(());
            }
            match &mut repair {
                Some(repair) => repair.push(cells, line, &mut take),
                None => take(cells, line),
            }
        })?;
        if let Some(repair) = &mut repair {
            repair.flush(&mut take)?;
        }
        Ok(total)
    }

    /// Whether the table can be read and `holds` is true of each row, which is asked until it is not.
    /// A faulty row is passed over, and is reported when its turn comes.
    pub fn all_rows(&self, mut holds: impl FnMut(&Row<'_>) -> bool) -> bool {
        // Only an error ends the scan early.
        let scan = self.for_each_row_or_fault(&mut |row| match row {
            Ok(row) if !holds(row) => Err(Error::new("")),
            _ => Ok(()),
        });
        scan.is_ok()
    }

    fn for_each_line(&self, visit: &mut VisitLine<'_>) -> Result<()> {
        let (mut cells, bytes) = (StringRecord::new(), self.text.as_bytes());
        let Layout::Quoted(delimiter) = self.layout else {
            let (line_end, mut done) = (if self.text.contains('\n') { '\n' } else { '\r' }, 0);
            for (line, number) in self.text.split_inclusive(line_end).zip(self.header_line + 1..) {
                done += line.len();
                self.layout.cut(line.trim_end_matches(['\r', '\n']), &mut cells);
                visit(&cells, number, &bytes[done..])?;
            }
            return Ok(());
        };
        let mut reader = reader(self.text, delimiter);
        let fault = |error: csv::Error| self.error(self.header_line, error.to_string());
        while reader.read_record(&mut cells).map_err(fault)? {
            // The record's position is where the last one ended, before any empty lines.
            let (byte, line) = cells.position().map_or((0, 1), |it| (it.byte(), it.line()));
            let blank = bytes[byte as usize..].iter().take_while(|byte| b"\r\n".contains(byte));
            let line = self.header_line + line as usize + blank.filter(|it| **it == b'\n').count();
            visit(&cells, line, &bytes[reader.position().byte() as usize..])?;
        }
        Ok(())
    }

    /// Whether any cell is a number such as `12,5`.
    fn has_decimal_commas(&self) -> bool {
        let is_digits = |text: &str| !text.is_empty() && text.bytes().all(|it| it.is_ascii_digit());
        let is_decimal = |cell: &str| {
            let parts = cell.trim().split_once(',');
            parts.is_some_and(|(whole, part)| is_digits(whole) && is_digits(part))
        };
        *self.has_decimal_commas.get_or_init(|| {
            let mut has_one = false;
            // A faulty row is reported when its turn comes.
            let _ = self.for_each_line(&mut |cells, _, _| {
                has_one |= cells.iter().any(is_decimal);
                Ok(())
            });
            has_one
        })
    }

    fn check_length(&self, row: &Row<'_>) -> Result<()> {
        let (found, due) = (row.cells.len(), self.header.len());
        if found >= due && row.cells.iter().skip(due).all(|cell| cell.trim().is_empty()) {
            return Ok(());
        }
        let fix = match self.layout {
            Layout::Quoted(delimiter) if !self.is_sacct => format!(
                "Complete or remove it, and put quotes around any cell that holds a `{}`.",
                char::from(delimiter).escape_default()
            ),
            _ => "Complete or remove it.".to_owned(),
        };
        // An open quotation mark has swallowed the rows below.
        if !self.is_sacct && row.cells.iter().any(|cell| cell.contains('\n')) {
            self.doubt();
        }
        Err(row.error(format!("this row has {found} cells, but the header has {due}. {fix}")))
    }

    /// Whether this is the last row, and its first cell calls it a sum of the others.
    fn is_total(&self, cells: &StringRecord, rest: &[u8]) -> bool {
        let label = || cells.iter().find(|cell| !cell.trim().is_empty()).unwrap_or_default();
        !rest.iter().any(u8::is_ascii_alphanumeric)
            && TOTALS.iter().any(|total| same_name(label(), total))
    }

    fn error(&self, line: usize, message: String) -> Error {
        Error::in_file(self.file_name, Some(line), message)
    }
}

impl Layout<'_> {
    fn cut(&self, line: &str, cells: &mut StringRecord) {
        cells.clear();
        match self {
            Self::Quoted(delimiter) => {
                // A line of text that is already in memory cannot fail to be read.
                let _ = reader(line, *delimiter).read_record(cells);
            }
            Self::Bare(delimiter) => cells.extend(line.split(delimiter)),
            Self::Fixed(columns) => cells.extend(columns.iter().map(|column| {
                let [start, end] = [column.start, column.end].map(|at| at.min(line.len()));
                String::from_utf8_lossy(&line.as_bytes()[start..end])
            })),
        }
    }
}

/// The columns of a line of dashes and spaces, if it has several.
fn ruled_columns(rule: &str) -> Option<Vec<Range<usize>>> {
    let (mut columns, mut start) = (Vec::new(), 0);
    for dashes in rule.split(' ') {
        if dashes.bytes().any(|byte| byte != b'-') {
            return None;
        }
        if !dashes.is_empty() {
            columns.push(start..start + dashes.len());
        }
        start += dashes.len() + 1;
    }
    (columns.len() > 1).then_some(columns)
}

/// What stands between the first two words of a line, unless a spreadsheet or a person could have put it.
fn first_separator(line: &str) -> Option<&str> {
    let rest = line.trim_start_matches(|letter: char| letter.is_ascii_alphanumeric());
    let separator = &rest[..rest.find(|letter: char| letter.is_ascii_alphanumeric())?];
    let is_plain = !separator.contains(['"', ' ', '_', '\t', ',']) && rest.len() < line.len();
    is_plain.then_some(separator)
}

pub(crate) fn refusal(trace: &Trace, line: Option<usize>, message: impl Into<String>) -> Error {
    Error::in_file(&trace.name, line, message)
}

fn reader(text: &str, delimiter: u8) -> csv::Reader<&[u8]> {
    ReaderBuilder::new()
        .delimiter(delimiter)
        .has_headers(false)
        .flexible(true)
        .from_reader(text.as_bytes())
}

/// Case, spaces and punctuation do not count.
pub(crate) fn same_name(a: &str, b: &str) -> bool {
    fn letters(name: &str) -> impl Iterator<Item = char> {
        name.chars().filter(|c| c.is_alphanumeric()).map(|c| c.to_ascii_lowercase())
    }
    letters(a).eq(letters(b))
}
