//! Slurm's accounting, as `sacct` prints it.

mod command;
pub(super) mod json;
mod relations;
mod sizes;
mod tres;

use std::collections::BTreeSet;

pub(crate) use command::essentials;
use sizes::{Size, Sizes};
pub(crate) use tres::Resources;

use super::log::{Log, Skip};
use super::moment::Moments;
use super::record::{Progress, Record};
use crate::base::error::Result;
use crate::base::limits;
use crate::base::units::Time;
use crate::base::warning::{Consequence, Remedy};
use crate::scenario::Trace;
use crate::workload::table::{Column, Row, Table, refusal};

pub(super) const ID: &[&str] = &["JobID", "JobIDRaw"];
pub(super) const SIZES: &[&str] = &["AllocTRES", "ReqTRES", "AllocCPUS", "NCPUS", "ReqCPUS"];
/// The states of a job that has started and not ended.
const LIVE: [&str; 4] = ["RUNNING", "SUSPENDED", "COMPLETING", "CONFIGURING"];
/// Times are whole seconds, so a run and its span can differ by this much with nothing between.
const ROUNDING: Time = Time::from_secs(2);

pub(super) fn read<'a>(
    trace: &'a Trace,
    table: &Table<'_>,
    format: &'static str,
) -> Result<Log<'a>> {
    let mut reader = Reader::new(table)?;
    let Times { submit, start, end, elapsed, .. } = reader.times;
    let has_length = elapsed.is_some() || start.and(end).is_some();
    if submit.or(start).is_none() || !has_length {
        let columns = [("Submit", submit), ("Start", start), ("End", end)];
        let missing = columns.iter().find(|(_, column)| column.is_none()).map_or("", |it| it.0);
        let message = format!(
            "this is sacct's output without a `{missing}` column. Run sacct again with Submit, Start and End in its --format."
        );
        return Err(refusal(trace, None, message));
    }
    let mut log = Log::dated(trace, format);
    log.read_rows(table, &mut |log, row| reader.read(log, row))?;
    relations::relate(&mut log, &reader.withdrawn);
    reader.warn(&mut log);
    Ok(log)
}

fn is_number(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Whether no id is a bare number, as when a spreadsheet has saved `123` as `123.0`.
fn has_decimal_ids(table: &Table<'_>) -> bool {
    let id = table.column(ID);
    table.all_rows(|row| !row.text(id).is_some_and(is_number))
}

struct Times {
    submit: Option<Column>,
    eligible: Option<Column>,
    start: Option<Column>,
    end: Option<Column>,
    elapsed: Option<Column>,
    limit: Option<Column>,
}

struct Labels {
    id: Option<Column>,
    account: Option<Column>,
    state: Option<Column>,
    user: Option<Column>,
    partition: Option<Column>,
    qos: Option<Column>,
    hosts: Option<Column>,
    reservation: Option<Column>,
    command: Option<Column>,
    cluster: Option<Column>,
}

struct Reader {
    labels: Labels,
    times: Times,
    sizes: Sizes,
    /// The jobs so far, if their ids are written as decimals.
    decimal_ids: Option<BTreeSet<String>>,
    moments: Moments,
    withdrawn: BTreeSet<(String, Time)>,
    clusters: BTreeSet<String>,
    with_shards: usize,
    cut_lists: usize,
}

impl Reader {
    fn new(table: &Table<'_>) -> Result<Self> {
        let [submit, eligible, start, end, elapsed, limit] = table.columns([
            &["Submit"],
            &["Eligible"],
            &["Start"],
            &["End"],
            &["ElapsedRaw", "Elapsed"],
            &["TimelimitRaw", "TimelimitR", "Timelimit"],
        ])?;
        let [id, account, state] = table.columns([ID, &["Account"], &["State"]])?;
        let column = |name| table.column(&[name]);
        Ok(Self {
            labels: Labels {
                id,
                account,
                state,
                user: column("User"),
                partition: column("Partition"),
                qos: column("QOS"),
                hosts: column("NodeList"),
                reservation: column("Reservation"),
                command: column("SubmitLine"),
                cluster: column("Cluster"),
            },
            times: Times { submit, eligible, start, end, elapsed, limit },
            sizes: Sizes::of(table)?,
            decimal_ids: has_decimal_ids(table).then(BTreeSet::new),
            moments: Moments::default(),
            withdrawn: BTreeSet::new(),
            clusters: BTreeSet::new(),
            with_shards: 0,
            cut_lists: 0,
        })
    }

    /// `123` for a `123.0` that is a job. A step follows its job, and has no user or partition.
    fn job_id<'a>(&mut self, id: &'a str, row: &Row<'_>) -> Option<&'a str> {
        let id = id.strip_suffix(".0").filter(|id| is_number(id))?;
        let column = self.labels.user.or(self.labels.partition);
        let could_be_job = column.is_none() || row.text(column).is_some();
        (could_be_job && self.decimal_ids.as_mut()?.insert(id.to_owned())).then_some(id)
    }

    fn read(&mut self, log: &mut Log<'_>, row: &Row<'_>) -> Result<()> {
        let Labels { id, state, .. } = self.labels;
        let name = row.text(id).ok_or_else(|| row.lacks("id"))?;
        let name = self.job_id(name, row).unwrap_or(name);
        if row.cells().any(|cell| cell.trim() == "JobID") {
            row.table.doubt();
            let message =
                "another dump begins here, with other columns. Give each the same --format.";
            return Err(row.error(message.to_owned()));
        } else if name.contains('.') && !name.contains('[') {
            log.skip(Skip::Step, row.line(), 0.0);
            return Ok(());
        }
        let Times { submit, eligible, start, end, elapsed, .. } = self.times;
        let mut date = |column| self.moments.date(row, column);
        let submitted = date(submit.or(start))?.ok_or_else(|| row.lacks("submit time"))?;
        let (eligible_at, started, ended) = (date(eligible)?, date(start)?, date(end)?);
        let (elapsed, state) =
            (row.time(elapsed, "s")?, row.text(state).map(str::to_ascii_uppercase));
        let mut record = self.record(row, name, submitted, eligible_at)?;
        let room = (limits::JOBS as usize).saturating_sub(log.records.len());
        let Some(tasks) = row.parsed(id, |_| command::tasks(name, room))? else { return Ok(()) };
        self.cut_lists += usize::from(tasks.is_cut);

        // Without a start, the job is put as early as it could have been, and its wait is not known.
        let has_run = start.is_none() && elapsed > Some(Time::ZERO);
        let started = started
            .or(has_run.then(|| ended.zip(elapsed).map_or(record.submit, |it| it.0.since(it.1))));
        let is_pending = state.as_deref().map_or(started.or(ended).is_none(), |it| it == "PENDING");
        log.reaches(&[Some(submitted), ended]);
        match started {
            Some(started) if !is_pending => {
                // With neither a state nor an end, every job is taken to have ended.
                let state = state.as_deref().or(end.is_none().then_some("COMPLETED"));
                run(log, &mut record, (started, ended, elapsed), state);
                record.wait.take_if(|_| submit.is_none() || start.or(end).is_none());
            }
            // A job that is held has no eligible time.
            _ if is_pending && (eligible_at.is_some() || eligible.is_none()) => {
                log.reaches(&[Some(record.submit)]);
                record.progress = Progress::Pending;
            }
            _ => {
                if !is_pending {
                    self.withdrawn.extend(tasks.names.into_iter().map(|name| (name, submitted)));
                }
                log.skip(Skip::NeverStarted, row.line(), 0.0);
                return Ok(());
            }
        }
        for name in tasks.names {
            log.add(Record { name, ..record.clone() });
        }
        Ok(())
    }

    /// The job as it was submitted.
    fn record(
        &mut self,
        row: &Row<'_>,
        id: &str,
        submitted: Time,
        eligible: Option<Time>,
    ) -> Result<Record> {
        let Labels { account, user, partition, qos, hosts, reservation, command, cluster, .. } =
            self.labels;
        let Size { resources, takes_any_gpu } = self.sizes.read(row)?;
        // A word such as `UNLIMITED` or `Partition_Limit` is no limit of the job's own.
        let has_no_limit =
            row.text(self.times.limit).is_some_and(|it| it.starts_with(char::is_alphabetic));
        let mut record = Record {
            line: row.line(),
            // Until its dependencies are met, a job is not waiting for the scheduler.
            submit: eligible.unwrap_or(submitted).max(submitted),
            gpus: resources.gpus,
            cpus: resources.cpus,
            memory: resources.memory,
            estimate: if has_no_limit { None } else { row.time(self.times.limit, "min")? },
            organisation: row.string(account),
            user: row.string(user),
            partition: row.string(partition),
            qos: row.string(qos),
            gpu_types: resources.gpu_types,
            takes_any_gpu,
            host_count: resources.nodes,
            hosts: row
                .text(hosts)
                .filter(|list| !list.starts_with("None") && !list.ends_with('+'))
                .map(Box::from),
            ..Record::default()
        };
        let command = row.text(command).unwrap_or_default();
        let (held, dependencies) = (record.submit - submitted, command::dependencies(command));
        let throttle = command::throttle(id, command);
        let reservation =
            row.text(reservation).or(command::reservation(command)).map(str::to_owned);
        let has_details = held > Time::ZERO || !dependencies.is_empty() || has_no_limit;
        if has_details || throttle.is_some() || reservation.is_some() {
            let details = record.details_mut();
            (details.held, details.dependencies, details.has_no_limit) =
                (held, dependencies, has_no_limit);
            details.has_command = !command.is_empty();
            (details.throttle, details.reservation) =
                (throttle.map(|limit| (0, limit)), reservation);
        }
        self.with_shards += usize::from(resources.has_shards && resources.gpus == 0);
        self.clusters.extend(row.string(cluster));
        Ok(record)
    }

    fn warn(&self, log: &mut Log<'_>) {
        let count =
            |is_so: &dyn Fn(&Record) -> bool| log.records.iter().filter(|it| is_so(it)).count();
        let Sizes { allocated, requested, gres, .. } = self.sizes;
        let on_gpu_partitions =
            count(&|it| it.partition.as_ref().is_some_and(|it| it.contains("gpu")));
        let is_untracked = count(&|it| it.gpus > 0) == 0 && self.with_shards == 0;
        let pending = count(&|it| it.progress == Progress::Pending);
        let suspended = count(&|it| it.details().is_some_and(|details| details.was_suspended));
        let sliced = count(&|it| it.gpu_types.iter().any(|name| is_mig_slice(name)));
        let (shards, cut, clusters) = (self.with_shards, self.cut_lists, self.clusters.len());
        let has_no_gpus = allocated.or(requested).or(gres).is_none();
        for (applies, consequence, text) in [
            (
                has_no_gpus,
                Consequence::Unreal,
                "has no `AllocTRES` column, so its jobs are replayed without GPUs.".to_owned(),
            ),
            (
                !has_no_gpus && is_untracked && on_gpu_partitions > 0,
                Consequence::Unreal,
                format!(
                    "counts no GPUs, though {on_gpu_partitions} of its jobs are in partitions named for them. Slurm records GPUs only with gres/gpu in AccountingStorageTRES."
                ),
            ),
            (
                !has_no_gpus && requested.is_none() && pending > 0,
                Consequence::Omitted,
                "has no `ReqTRES` column, so its pending jobs are replayed without GPUs."
                    .to_owned(),
            ),
            (
                clusters > 1,
                Consequence::Unreal,
                format!(
                    "has the jobs of {clusters} clusters, which are replayed on one. Run sacct with --clusters and one name."
                ),
            ),
            (
                cut > 0,
                Consequence::Omitted,
                format!(
                    "has the list of tasks cut short for {cut} of its arrays, so the tasks that it leaves out are missing. Run sacct with --array."
                ),
            ),
            (
                shards > 0,
                Consequence::Omitted,
                format!(
                    "gives {shards} of its jobs shards of a GPU, or MPS. Those are not counted as GPUs, so such a job holds only its cores and memory."
                ),
            ),
            (
                sliced > 0,
                Consequence::Assumed,
                format!(
                    "gives {sliced} of its jobs MIG slices. Each slice counts as one GPU of its own type."
                ),
            ),
            (
                suspended > 0,
                Consequence::Assumed,
                format!(
                    "has {suspended} of its jobs suspended for some time. Each counts for the time that it ran, and is replayed without the pause."
                ),
            ),
        ] {
            if applies {
                log.warn(consequence, &text, Remedy::manual("slurm.md#the-dump"));
            }
        }
    }
}

/// Gives a job that has started its wait and its length. It has these times and this state.
fn run(
    log: &mut Log<'_>,
    record: &mut Record,
    (start, end, elapsed): (Time, Option<Time>, Option<Time>),
    state: Option<&str>,
) {
    let is_live = |state: &str| LIVE.iter().any(|live| state.starts_with(live));
    record.wait = Some(start.since(record.submit));
    log.reaches(&[Some(record.submit), Some(start), elapsed.map(|elapsed| start + elapsed)]);
    // Unlike end minus start, the elapsed time leaves out a suspension and survives a change of the clocks.
    record.duration = elapsed.or(end.map(|end| end.since(start))).unwrap_or_default();
    let was_suspended = end.is_some_and(|end| end.since(start) > record.duration + ROUNDING);
    if was_suspended || state == Some("SUSPENDED") {
        record.details_mut().was_suspended = true;
    } else if end.is_none() && state.is_none_or(is_live) {
        record.duration = Time::ZERO;
    }
    if end.is_none() && state.is_none_or(is_live) {
        record.progress = Progress::Running { since: start };
    }
    if state == Some("PREEMPTED") {
        record.details_mut().was_preempted = true;
    }
}

/// Such as `1g_10gb` or `a100_3g_20gb`.
fn is_mig_slice(gpu_type: &str) -> bool {
    let is_slices =
        |word: &str| word.strip_suffix('g').is_some_and(|it| it.len() == 1 && is_number(it));
    gpu_type.split('_').any(is_slices)
}
