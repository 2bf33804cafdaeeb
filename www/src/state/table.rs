//! A glance at the top of a table, to tell what it is and to show its columns.

use csv::ReaderBuilder;
use trainyard::unstable::{DELIMITERS, HEADER_LINES};

const ROWS_SHOWN: usize = 3;

/// A column of one of these names shows that the rows are jobs or nodes.
const SIZES: &str = "gpus num_gpu num_gpus gpu_num cpus cpu_milli num_gpu_p_node jobid jobidraw";

/// A job key, what to call it, and parts of a column's name that suggest it.
pub const JOB_KEYS: [(&str, &str, &[&str]); 14] = [
    ("gpus", "GPUs", &["gpu", "chip", "accelerator"]),
    ("cpus", "Cores", &["cpu", "core"]),
    ("duration", "Duration", &["duration", "runtime", "run_time", "elapsed", "length"]),
    ("submit", "Submit time", &["submit", "arriv", "creat"]),
    ("estimate", "Estimate", &["estimate", "limit", "walltime"]),
    ("memory", "Memory", &["mem"]),
    ("organisation", "Organisation", &["organi", "tenant", "account", "team", "project"]),
    ("user", "User", &["user", "owner"]),
    ("partition", "Partition", &["partition", "queue"]),
    ("model", "Model", &["model"]),
    ("iterations", "Iterations", &["iter", "steps"]),
    ("priority", "Priority", &["priority"]),
    ("gpu", "GPU type", &["gpu_type", "gpu_model"]),
    ("name", "Name", &["name", "job"]),
];

/// Whether a scenario's `path` leads to the file of this `name`.
pub fn is_named(path: &str, name: &str) -> bool {
    path == name || path.rsplit(['/', '\\']).next() == Some(name)
}

/// Whether any cell where a header could be is one of `names`, in any letter case.
pub fn has_column(text: &str, names: &[&str]) -> bool {
    let cells =
        text.lines().take(HEADER_LINES).flat_map(|line| line.split(DELIMITERS.map(char::from)));
    let mut cells = cells.map(|cell| cell.trim_matches([' ', '"', '\u{feff}']));
    !is_json(text) && cells.any(|cell| names.iter().any(|name| cell.eq_ignore_ascii_case(name)))
}

pub fn has_job_sizes(text: &str) -> bool {
    has_column(text, &SIZES.split(' ').collect::<Vec<_>>())
}

fn is_json(text: &str) -> bool {
    text.trim_start().starts_with('[')
}

/// A table's header and its first rows.
#[derive(PartialEq)]
pub struct Preview {
    pub columns: Vec<String>,
    pub rows: Vec<Vec<String>>,
}

impl Preview {
    /// The header is the first line that is mostly filled, and has as many cells as the next.
    pub fn of(text: &str) -> Option<Self> {
        // The comments of an SWF log start with a delimiter.
        if is_json(text) || text.trim_start().starts_with("; ") {
            return None;
        }
        let lines = text.split_inclusive('\n').take(HEADER_LINES);
        let starts = lines.scan(0, |end, line| Some(std::mem::replace(end, *end + line.len())));
        let mut places = starts.flat_map(|start| DELIMITERS.map(|delimiter| (start, delimiter)));
        places.find_map(|(start, delimiter)| Self::at_top(&text[start..], delimiter))
    }

    fn at_top(text: &str, delimiter: u8) -> Option<Self> {
        let mut reader = ReaderBuilder::new().delimiter(delimiter).from_reader(text.as_bytes());
        let cells =
            |row: &csv::StringRecord| row.iter().map(|cell| cell.trim().to_owned()).collect();
        let columns: Vec<String> = cells(reader.headers().ok()?);
        let rows = reader.records().take(ROWS_SHOWN).map_while(Result::ok);
        let rows: Vec<Vec<String>> = rows.map(|row| cells(&row)).collect();
        let named = columns.iter().filter(|name| !name.is_empty()).count();
        (named >= 2 && 2 * named > columns.len() && !rows.is_empty())
            .then_some(Self { columns, rows })
    }

    /// For each column, the job key that its name suggests. The longest match wins, and no key is
    /// given twice.
    pub fn guesses(&self) -> Vec<Option<&'static str>> {
        let mut guesses = Vec::new();
        for column in &self.columns {
            let column = column.to_ascii_lowercase();
            let hints = JOB_KEYS
                .iter()
                .flat_map(|(key, _, hints)| hints.iter().map(move |hint| (*key, hint)));
            let fitting = hints
                .filter(|(key, hint)| column.contains(**hint) && !guesses.contains(&Some(*key)));
            let best = fitting.min_by_key(|(_, hint)| std::cmp::Reverse(hint.len()));
            guesses.push(best.map(|(key, _)| key));
        }
        guesses
    }
}
