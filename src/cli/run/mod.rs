//! The `run` and `closer` commands.

mod table;

use std::io::{self, Write};
use std::mem::ManuallyDrop;

use trainyard::unstable::{
    Brief, Trim, Watch, clock_seconds, decisions, forecast, format_seconds, gather, layout,
    look_closer, measure, parameters, parse_seconds, perfetto, recording, watch, write_jobs_csv,
};
use trainyard::{Input, Report, Simulation};

use crate::failure::Failure;
use crate::load::Source;
use crate::memory;
use crate::print::{self, note};
use crate::progress::Progress;

#[derive(clap::Args)]
pub struct Request {
    #[command(flatten)]
    source: Source,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(clap::Args)]
pub struct Closer {
    #[command(flatten)]
    source: Source,
    /// The moment, such as "36 h"
    #[arg(long, value_name = "TIME", value_parser = parse_seconds)]
    at: f64,
    #[arg(long, default_value = "flow", value_parser = ["flow", "packet"])]
    fidelity: String,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Format {
    /// For people
    #[default]
    Table,
    /// The whole report
    Json,
    /// One row for each job
    Csv,
    /// Every start, as length-delimited `schedulers.Decision` messages
    Decisions,
    /// The model that federated learning ends with, as one `scheduler.GlobalParams` message
    Parameters,
    /// The timeline, as a trace that Perfetto opens
    Perfetto,
    /// A report in plain words, to print or to send
    Html,
}

impl Request {
    pub fn answer(&self, out: &mut impl Write) -> Result<(), Failure> {
        let is_streamed =
            !matches!(self.format, Format::Decisions | Format::Parameters | Format::Perfetto);
        let (_, mut simulation) = run(&self.source, is_streamed, |simulation| {
            if let Format::Perfetto = self.format {
                watch(simulation, Watch::default());
            }
        })?;
        let run = gather(&mut simulation);
        print::warnings(&run.report.warnings);
        match self.format {
            Format::Table => table::print(&run.report, out)?,
            Format::Json => print::json(&run.report, out)?,
            Format::Csv => write_jobs_csv(&run.report.jobs, out)?,
            Format::Html => print::brief(&Brief::of_run(&measure(&run, Trim::default())), out)?,
            Format::Decisions => out.write_all(&decisions(&run.report.unpacked()))?,
            Format::Parameters => {
                let message = parameters(&run.report.unpacked());
                if message.is_empty() {
                    note("no federated job has learned a model, so there is nothing to write.");
                }
                out.write_all(&message)?;
            }
            Format::Perfetto => {
                let report = run.report.unpacked();
                timeline(ManuallyDrop::into_inner(simulation), &report, out)?;
            }
        }
        Ok(())
    }
}

impl Closer {
    pub fn answer(&self, out: &mut impl Write) -> Result<(), Failure> {
        let (input, mut simulation) = run(&self.source, false, |_| {})?;
        let report = simulation.report();
        print::warnings(&report.warnings);
        Ok(write!(out, "{}", look_closer(&input.scenario, &report, self.at, &self.fidelity)?)?)
    }
}

/// Runs to the end, and returns the input without its files. The process is about to end, which frees
/// a long run far sooner than dropping it would.
fn run(
    source: &Source,
    is_streamed: bool,
    prepare: impl FnOnce(&mut Simulation),
) -> Result<(Input, ManuallyDrop<Simulation>), Failure> {
    let (input, mut simulation) = source.load()?;
    // The braces move the whole input, which frees its files before the run.
    let (input, forecast) = (Input::new({ input }.scenario), forecast(&simulation));
    memory::check(&forecast, if is_streamed { forecast.bytes } else { forecast.bytes_unpacked })?;
    prepare(&mut simulation);
    let progress = Progress::new();
    progress.expect(1);
    progress.foresee(&forecast, 1);
    progress.follow(&mut simulation, || true).map_err(|it| source.explain_run(it, &input))?;
    Ok((input, ManuallyDrop::new(simulation)))
}

fn timeline(simulation: Simulation, report: &Report, out: &mut impl Write) -> io::Result<()> {
    let (layout, end_s) = (layout(&simulation), clock_seconds(&simulation));
    let recording = recording(simulation);
    if recording.until_s < end_s {
        let until = format_seconds(recording.until_s);
        note(&format!(
            "the trace has every job's waits and runs, but steps for only the first {until}."
        ));
    }
    out.write_all(&perfetto(report, &layout, &recording))
}
