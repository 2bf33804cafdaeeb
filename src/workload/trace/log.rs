//! What a trace recorded, whatever its format.

use std::collections::{BTreeMap, BTreeSet};

use super::offer::Offer;
use super::record::{Progress, Record, gpu_hours};
use crate::base::error::{Error, Result, excerpt};
use crate::base::units::Time;
use crate::base::warning::{Consequence, Remedy, Warning};
use crate::scenario::Trace;
use crate::workload::table::{Row, Table};

/// A smaller number of seconds is a time from a trace's own start, and not since 1970.
const UNIX_TIMES: Time = Time::from_secs(600_000_000);
/// Past this share of faulty rows, what is left is another workload.
const FEW_FAULTS: f64 = 0.05;

/// Why a row is not a job of the replay.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Skip {
    NoSizeOrLength,
    NeverStarted,
    NoSubmitTime,
    Step,
    Total,
    Repeated,
    Faulty,
}

impl Skip {
    pub fn name(self) -> &'static str {
        match self {
            Self::NoSizeOrLength => "no_size_or_length",
            Self::NeverStarted => "never_started",
            Self::NoSubmitTime => "no_submit_time",
            Self::Step => "job_step",
            Self::Total => "total_row",
            Self::Repeated => "repeated",
            Self::Faulty => "faulty",
        }
    }
}

pub(crate) struct Skipped {
    pub reason: Skip,
    pub rows: usize,
    first_line: usize,
    gpu_hours: f64,
}

pub(crate) struct Log<'a> {
    pub trace: &'a Trace,
    pub format: &'static str,
    pub records: Vec<Record>,
    pub skipped: Vec<Skipped>,
    pub warnings: Vec<Warning>,
    /// Whether its times count from 1970, rather than from its own start.
    pub is_dated: bool,
    /// The time since 1970 that its own times count from, if it says.
    pub epoch: Option<Time>,
    /// What a record's `line` counts.
    pub place: &'static str,
    /// The cluster, if the file lists nodes rather than jobs.
    pub nodes: Option<Offer>,
    /// The hosts and the cores that the file says its cluster has.
    pub stated_size: Option<(u64, u64)>,
    /// When the trace was taken, as far as it shows.
    pub last_moment: Time,
    /// Where its window begins, if it holds only those jobs from before then that had not ended.
    pub window_start: Time,
    first_fault: Option<Error>,
}

impl<'a> Log<'a> {
    pub fn new(trace: &'a Trace, format: &'static str) -> Self {
        Self {
            trace,
            format,
            records: Vec::new(),
            skipped: Vec::new(),
            warnings: Vec::new(),
            is_dated: false,
            epoch: None,
            place: "line",
            nodes: None,
            stated_size: None,
            last_moment: Time::ZERO,
            window_start: Time::ZERO,
            first_fault: None,
        }
    }

    pub fn dated(trace: &'a Trace, format: &'static str) -> Self {
        Self { is_dated: true, ..Self::new(trace, format) }
    }

    pub fn read_rows(
        &mut self,
        table: &Table<'_>,
        read: &mut dyn FnMut(&mut Self, &Row<'_>) -> Result<()>,
    ) -> Result<()> {
        let total = table.for_each_row_or_fault(&mut |row| {
            match row.and_then(|row| read(self, row)) {
                Err(fault) if table.is_in_doubt() => return Err(fault),
                Err(fault) => self.skip_faulty(fault.line.unwrap_or(0), fault),
                Ok(()) => {}
            }
            Ok(())
        })?;
        if let Some(line) = total {
            self.skip(Skip::Total, line, 0.0);
        }
        Ok(())
    }

    /// Leaves out a row that cannot be read, at the `place` that the file has it.
    pub fn skip_faulty(&mut self, place: usize, fault: Error) {
        self.skip(Skip::Faulty, place, 0.0);
        self.first_fault.get_or_insert(fault);
    }

    /// The time since 1970 at which its window begins.
    pub fn origin(&self) -> Option<Time> {
        Some(self.epoch? + self.window_start)
    }

    /// A name for the next row's job, which has none.
    pub fn row_name(&self) -> String {
        let skipped: usize = self.skipped.iter().map(|skipped| skipped.rows).sum();
        format!("row-{}", self.records.len() + skipped + 1)
    }

    /// Notes that the trace was taken no earlier than any of `moments`.
    pub fn reaches(&mut self, moments: &[Option<Time>]) {
        self.last_moment = moments.iter().flatten().copied().fold(self.last_moment, Time::max);
    }

    pub fn add(&mut self, mut record: Record) {
        record.estimate = record.estimate.filter(|estimate| *estimate > Time::ZERO);
        if record.gpus == 0 {
            record.gpu_types.clear();
        }
        self.records.push(Record { serial: self.records.len(), ..record });
    }

    /// Adds a job that started, and may have ended, at the given moments.
    pub fn add_run(&mut self, mut record: Record, start: Option<Time>, end: Option<Time>) {
        self.reaches(&[Some(record.submit), start, end]);
        let Some(start) = start else { return self.skip(Skip::NeverStarted, record.line, 0.0) };
        record.wait = Some(start.since(record.submit));
        match end {
            Some(end) => record.duration = end.since(start),
            None => record.progress = Progress::Running { since: start },
        }
        self.add(record);
    }

    pub fn skip(&mut self, reason: Skip, line: usize, gpu_hours: f64) {
        match self.skipped.iter_mut().find(|skipped| skipped.reason == reason) {
            Some(skipped) => {
                skipped.rows += 1;
                skipped.gpu_hours += gpu_hours;
            }
            None => self.skipped.push(Skipped { reason, rows: 1, first_line: line, gpu_hours }),
        }
    }

    /// `about_trace` continues a sentence that starts with the trace's name.
    pub fn warn(&mut self, consequence: Consequence, about_trace: &str, remedy: Remedy) {
        let text = format!("{} {about_trace}", self.trace.name);
        self.warnings.push(Warning::new(consequence, text, remedy));
    }

    /// Gives unfinished jobs their length, drops empty ones, and starts a dated trace at 0. It refuses a
    /// file that has faulty rows and no others.
    pub fn close(&mut self) -> Result<()> {
        if let Some(fault) = self.first_fault.take_if(|_| self.records.is_empty()) {
            return Err(fault);
        }
        let mut records = std::mem::take(&mut self.records);
        records.retain_mut(|record| {
            record.duration += match record.progress {
                Progress::Finished => Time::ZERO,
                Progress::Running { .. } if record.details().is_some_and(|it| it.was_suspended) => {
                    Time::ZERO
                }
                Progress::Running { since } => self.last_moment.since(since),
                Progress::Pending => self
                    .last_moment
                    .since(record.submit)
                    .min(record.estimate.unwrap_or(Time::NEVER)),
            };
            let has_length = record.duration > Time::ZERO || record.iterations.is_some();
            let is_job = has_length && (record.gpus > 0 || record.cpus > 0);
            if !is_job {
                self.skip(Skip::NoSizeOrLength, record.line, 0.0);
            }
            is_job
        });
        let first = records.iter().map(|record| record.submit).min().unwrap_or_default();
        if self.is_dated || first >= UNIX_TIMES {
            self.last_moment = self.last_moment.since(first);
            for record in &mut records {
                record.submit = record.submit - first;
            }
            self.epoch = Some(first);
        }
        self.records = records;
        if self.records.is_empty() {
            self.warn(Consequence::Unreal, "has no jobs to replay.", Remedy::manual("traces.md"));
        }
        self.warn_of_skipped();
        self.warn_of_unfinished();
        self.warn_of_spellings();
        if self.trace.text.contains(char::REPLACEMENT_CHARACTER) {
            let text = "is not all UTF-8, so some letters of its names are replaced. To keep them, save it with the encoding UTF-8.";
            self.warn(Consequence::Assumed, text, Remedy::manual("traces.md#files-as-they-come"));
        }
        Ok(())
    }

    /// Names are exact, so a slip in one makes another organisation.
    fn warn_of_spellings(&mut self) {
        let names = self.records.iter().filter_map(|record| record.organisation.as_deref());
        let (mut known, mut by_letters) = (BTreeSet::new(), BTreeMap::new());
        let twins = names.filter(|name| known.insert(*name)).find_map(|name| {
            let letters = name.trim_end_matches(['.', ',']).to_ascii_lowercase();
            by_letters.insert(letters, name).map(|twin| [twin, name].map(excerpt))
        });
        if let Some([one, other]) = twins {
            let text = format!(
                "has both `{one}` and `{other}`, which are two organisations. If they are one, spell them alike."
            );
            self.warn(Consequence::Assumed, &text, Remedy::manual("traces.md#files-as-they-come"));
        }
    }

    fn warn_of_skipped(&mut self) {
        for Skipped { reason, rows, first_line, gpu_hours } in &self.skipped {
            let why = match reason {
                Skip::NoSizeOrLength => "for a size or length of 0",
                Skip::NeverStarted => "for never having started, which omits no GPU-hours",
                Skip::NoSubmitTime => {
                    &format!("for having no submit time, which omits {gpu_hours:.1} GPU-hours")
                }
                Skip::Total => "for being a total of the others",
                Skip::Repeated => "for repeating a job, as dumps that overlap do",
                Skip::Faulty => "for a fault",
                // Its job holds all that a step used, so nothing is missing.
                Skip::Step => continue,
            };
            let (name, place) = (&self.trace.name, self.place);
            let fault = if *reason == Skip::Faulty { self.first_fault.as_ref() } else { None };
            let ending = fault.map_or(".".to_owned(), |fault| format!(": {}", fault.message));
            let text = format!(
                "Skipped {rows} of {name}'s rows {why}. The first is {place} {first_line}{ending}"
            );
            let are_many = fault.is_some() && *rows as f64 > FEW_FAULTS * self.records.len() as f64;
            let consequence = if are_many { Consequence::Unreal } else { Consequence::Omitted };
            let remedy = Remedy::manual("traces.md#inspecting-a-trace");
            self.warnings.push(Warning::new(consequence, text, remedy));
        }
    }

    fn warn_of_unfinished(&mut self) {
        let unfinished = self.records.iter().filter(|record| record.progress != Progress::Finished);
        if let jobs @ 1.. = unfinished.clone().count() {
            let text = format!(
                "ends with {jobs} of its jobs running or pending. They are replayed up to its last moment, as {:.1} of its {:.1} GPU-hours.",
                gpu_hours(unfinished),
                gpu_hours(&self.records)
            );
            self.warn(Consequence::Assumed, &text, Remedy::manual("slurm.md#the-dump"));
        }
    }
}
