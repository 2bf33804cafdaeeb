//! Jobs from a CSV trace: Trainyard's own columns, Tiresias's, or the SwitchML simulator's.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::table::{Column, Row, Table};
use super::{Catalogue, Job, Model, Work, Workload};
use crate::error::{Error, Result, excerpt};
use crate::scenario::{self, Trace};
use crate::units::Time;

const GPUS: &[&str] = &["gpus", "num_gpu", "num_gpus"];
const BUILT_IN_ALIASES: [(&str, &str); 3] =
    [("inception3", "inception"), ("inception4", "inception"), ("resnet", "resnet50")];

struct Columns {
    name: Option<Column>,
    submit: Option<Column>,
    gpus: Option<Column>,
    model: Option<Column>,
    iterations: Option<Column>,
    duration: Option<Column>,
}

impl Columns {
    fn of(table: &Table<'_>) -> Result<Self> {
        let columns = [
            &["name", "job_id"][..],
            &["submit", "submit_time"],
            GPUS,
            &["model", "model_name"],
            &["iterations", "iteration"],
            &["duration"],
        ]
        .map(|names| table.column(names));
        table.require_distinct(columns.into_iter().flatten())?;
        let [name, submit, gpus, model, iterations, duration] = columns;
        Ok(Self { name, submit, gpus, model, iterations, duration })
    }
}

/// Adds the trace's jobs to `workload`, in row order.
pub(super) fn add(
    workload: &mut Workload,
    trace: &Trace,
    settings: &scenario::Workload,
    catalogue: &Catalogue,
) -> Result<()> {
    let refuse = |message: &str| Error { trace: Some(trace.name.clone()), ..Error::new(message) };
    let table = Table::find(trace, |table| table.column(GPUS).is_some()).ok_or_else(|| {
        refuse(
            "no header row has a `gpus` or `num_gpu` column. \
             A trace is a CSV file that starts like this: name,submit,gpus,duration",
        )
    })?;
    let columns = Columns::of(&table)?;
    if columns.duration.or(columns.iterations).is_none() {
        return Err(refuse("the jobs have no length. Add a `duration` or an `iterations` column."));
    }
    if columns.submit.is_none() {
        workload
            .warnings
            .push(format!("{} has no `submit` column, so its jobs all arrive at 0 s.", trace.name));
    }
    if columns.iterations.is_some() && columns.model.is_none() {
        workload
            .warnings
            .push(format!("{} has no `model` column, so its iterations are not used.", trace.name));
    }

    let mut reader = Reader::new(columns, settings, catalogue)?;
    table.for_each_row(|row| reader.read(&row))?;
    reader.finish(workload, &trace.name);
    Ok(())
}

struct Reader<'a> {
    columns: Columns,
    settings: &'a scenario::Workload,
    catalogue: &'a Catalogue,
    aliases: BTreeMap<&'a str, Arc<Model>>,
    jobs: Vec<Job>,
    aliases_used: BTreeMap<String, String>,
    /// Jobs by model name.
    unknown_models: BTreeMap<String, usize>,
    /// The lines of rows whose size or length is zero.
    skipped: Vec<usize>,
}

impl<'a> Reader<'a> {
    fn new(
        columns: Columns,
        settings: &'a scenario::Workload,
        catalogue: &'a Catalogue,
    ) -> Result<Self> {
        let built_in =
            BUILT_IN_ALIASES.into_iter().filter(|(alias, _)| catalogue.get(alias).is_none());
        let stated = settings.aliases.iter().map(|(alias, name)| (alias.as_str(), name.as_str()));
        let aliases = built_in.chain(stated).map(|(alias, name)| {
            Ok((alias, catalogue.require(name, format!("workload.aliases.{alias}"))?))
        });
        Ok(Self {
            columns,
            settings,
            catalogue,
            aliases: aliases.collect::<Result<_>>()?,
            jobs: Vec::new(),
            aliases_used: BTreeMap::new(),
            unknown_models: BTreeMap::new(),
            skipped: Vec::new(),
        })
    }

    fn read(&mut self, row: &Row<'_>) -> Result<()> {
        let Columns { name, submit, gpus, model, iterations, duration } = self.columns;
        let empty = |what: &str| {
            row.error(format!("this job has no {what}. Fill it in, or remove the row."))
        };
        let gpus: u32 = row.count(gpus)?.ok_or_else(|| empty("GPU count"))?;
        let submit = match submit {
            Some(_) => row.time(submit)?.ok_or_else(|| empty("submit time"))?,
            None => Time::ZERO,
        };
        let (iterations, duration): (Option<u64>, _) =
            (row.count(iterations)?, row.time(duration)?);
        if iterations.is_none() && duration.is_none() {
            return Err(empty("duration or iteration count"));
        }
        let divisor = u64::from(self.settings.divide_iterations);
        let iterations =
            iterations.filter(|count| *count > 0).map(|count| (count / divisor).max(1));
        let duration = duration.map(|time| time / divisor).filter(|time| *time > Time::ZERO);
        let model_name = row.text(model);
        let no_length = duration.is_none()
            && (iterations.is_none()
                || model_name.is_none() && row.text(self.columns.duration).is_some());
        if gpus == 0 || no_length {
            self.skipped.push(row.line());
            return Ok(());
        }

        let model = model_name.and_then(|name| self.model(name));
        let work = Work::new(model, iterations, duration).ok_or_else(|| match model_name {
            Some(name) => {
                row.error(format!("this job has no duration, and {}", not_in_catalogue(name)))
            }
            None => empty("model for its iterations, and no duration"),
        })?;
        work.check_length().map_err(|message| row.error(message))?;
        let by_number = || format!("row-{}", self.jobs.len() + self.skipped.len() + 1);
        let name = row.text(name).map_or_else(by_number, str::to_owned);
        self.jobs.push(Job::new(
            name,
            submit,
            gpus.saturating_mul(self.settings.multiply_gpus),
            work,
        ));
        Ok(())
    }

    fn model(&mut self, name: &str) -> Option<Arc<Model>> {
        let spellings = [name, &name.to_lowercase()];
        if let Some(model) = spellings.iter().find_map(|name| self.aliases.get(name)) {
            self.aliases_used.insert(name.to_owned(), model.name.clone());
            return Some(model.clone());
        }
        let model = spellings.iter().find_map(|name| self.catalogue.get(name));
        if model.is_none() {
            *self.unknown_models.entry(name.to_owned()).or_default() += 1;
        }
        model.cloned()
    }

    fn finish(mut self, workload: &mut Workload, trace_name: &str) {
        const MODELS_NAMED: usize = 10;
        for (name, jobs) in self.unknown_models.iter().take(MODELS_NAMED) {
            let cause = not_in_catalogue(name);
            workload.warnings.push(format!(
                "{jobs} of the jobs run for their duration and send nothing, because {cause}"
            ));
        }
        if let Some(more @ 1..) = self.unknown_models.len().checked_sub(MODELS_NAMED) {
            workload.warnings.push(format!("The same goes for {more} more model names."));
        }
        if let Some(first) = self.skipped.first() {
            workload.warnings.push(format!(
                "Skipped {} of {trace_name}'s rows for a size or length of 0. The first is line {first}.",
                self.skipped.len()
            ));
        }
        if let Some(kept) = self.settings.first_jobs {
            self.jobs.sort_by_key(|job| job.submit);
            self.jobs.truncate(kept as usize);
        }
        if self.settings.submit_at_once {
            self.jobs.sort_by_key(|job| job.submit);
            self.jobs.iter_mut().for_each(|job| job.submit = Time::ZERO);
        }
        workload.jobs.append(&mut self.jobs);
        workload.aliases = self.aliases_used;
    }
}

fn not_in_catalogue(name: &str) -> String {
    let name = excerpt(name);
    format!(
        "the model `{name}` is not in the catalogue. Define it under [models], \
         or map it under [workload.aliases], as in \"{name}\" = \"resnet50\"."
    )
}
