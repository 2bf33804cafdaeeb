//! Results as CSV, in which a user's text is never taken for a formula.

use std::borrow::Borrow;
use std::io;

use csv::Writer;

use crate::experiment::compare::Comparison;
use crate::experiment::metrics::{Figure, Measurement};
use crate::experiment::sweep::Sweep;
use crate::report::{JobReport, JobRows, Report, TimeSplit};

/// A row for each job.
pub fn jobs_csv(report: &Report) -> Vec<u8> {
    table(|writer| job_rows(&report.jobs, writer))
}

/// The same, written as the jobs are unpacked.
pub fn write_jobs_csv(jobs: &JobRows<'_>, out: impl io::Write) -> io::Result<()> {
    let mut writer = Writer::from_writer(out);
    job_rows(jobs.iter(), &mut writer).map_err(|error| match error.into_kind() {
        csv::ErrorKind::Io(error) => error,
        other => io::Error::other(format!("{other:?}")),
    })?;
    writer.flush()
}

fn job_rows(
    jobs: impl IntoIterator<Item: Borrow<JobReport>>,
    writer: &mut Writer<impl io::Write>,
) -> csv::Result<()> {
    const HEADER: &str = "name,model,gpus,state,submit_s,start_s,finish_s,waiting_s,compute_s,communication_s,contention_s,lost_s,slowdown,user,organisation,partition,recorded_wait_s,cost,energy_mwh";
    writer.write_record(HEADER.split(','))?;
    for job in jobs {
        let job = job.borrow();
        let TimeSplit { waiting, compute, communication, contention, lost, .. } = job.time_s;
        writer.serialize((
            (inert(&job.name), job.model.as_deref().map(inert), job.gpus, job.state),
            (job.submit_s, job.start_s, job.finish_s),
            (waiting, compute, communication, contention, lost, job.slowdown),
            [&job.user, &job.organisation, &job.partition].map(|it| it.as_deref().map(inert)),
            (job.recorded_wait_s, job.cost, job.energy_mwh),
        ))?;
    }
    Ok(())
}

/// A row for each figure of each variant.
pub fn comparison_csv(comparison: &Comparison) -> Vec<u8> {
    table(|writer| {
        writer.write_record("variant,organisation,figure,value,change,verdict".split(','))?;
        for (position, column) in comparison.columns.iter().enumerate() {
            for row in comparison.rows.iter().chain(&comparison.organisations) {
                let cell = row.cells[position];
                writer.write_record([
                    &*setting(&column.name),
                    &inert(row.organisation.as_deref().unwrap_or_default()),
                    &row.key,
                    &number(cell.value),
                    &number(cell.difference.map(|difference| difference.change)),
                    cell.difference.map_or("", |difference| difference.verdict.key()),
                ])?;
            }
        }
        Ok(())
    })
}

/// A row for each run that has ended. `done` is by run.
pub fn sweep_csv(sweep: &Sweep, done: &[Option<Measurement>]) -> Vec<u8> {
    let rows =
        (0..).zip(done).filter_map(|(run, done)| Some(sweep_row(sweep, run, done.as_ref()?)));
    sweep_header(sweep).into_iter().chain(rows.flatten()).collect()
}

pub fn sweep_header(sweep: &Sweep) -> Vec<u8> {
    let keys = sweep.axes.iter().map(|axis| &*axis.key).filter(|key| *key != "seed");
    let rest =
        ["seed", "fidelity"].into_iter().chain(Figure::ALL.map(Figure::key)).chain(["refusal"]);
    table(|writer| writer.write_record(keys.chain(rest).map(inert)))
}

pub fn sweep_row(sweep: &Sweep, run: usize, done: &Measurement) -> Vec<u8> {
    let values = sweep.axes.iter().zip(sweep.values(run)).filter(|(axis, _)| axis.key != "seed");
    let cells = values
        .map(|(_, value)| setting(value))
        .chain([done.seed.to_string(), inert(&done.fidelity)])
        .chain(Figure::ALL.map(|figure| number(done.get(figure))))
        .chain([inert(done.refusal.as_deref().unwrap_or_default())]);
    table(|writer| writer.write_record(cells))
}

fn table(write: impl FnOnce(&mut Writer<&mut Vec<u8>>) -> csv::Result<()>) -> Vec<u8> {
    let mut bytes = Vec::new();
    write(&mut Writer::from_writer(&mut bytes)).expect("rows of one length fit in memory");
    bytes
}

fn number(value: Option<f64>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

/// A signed number, such as a staleness of -1, stays a number.
fn setting(value: &str) -> String {
    if value.parse().is_ok_and(f64::is_finite) { value.to_owned() } else { inert(value) }
}

/// Some spreadsheets trim a cell before they read it.
fn inert(text: &str) -> String {
    let is_live =
        text.starts_with(['\t', '\r']) || text.trim_start().starts_with(['=', '+', '-', '@']);
    format!("{}{text}", if is_live { "'" } else { "" })
}
