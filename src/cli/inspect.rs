//! The `inspect` command.

use std::io::{self, Write};
use std::path::PathBuf;

use trainyard::Error;
use trainyard::unstable::{Imported, Inspection, Totals, format_seconds, import, locate};

use crate::failure::BadInput;
use crate::load::{naming_trace, read_file, read_text};
use crate::print::{self, plain};

#[derive(clap::Args)]
pub struct Request {
    /// A file of jobs, in any format that Trainyard reads, and any of Slurm's configuration
    #[arg(required = true)]
    files: Vec<PathBuf>,
    /// A scenario whose workload.columns and workload.units say how to read the trace
    #[arg(long, value_name = "FILE")]
    scenario: Option<PathBuf>,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Format {
    /// For people
    #[default]
    Table,
    /// For programs
    Json,
    /// A scenario of the cluster that the files describe, or of one that fits the trace
    Scenario,
}

impl Request {
    pub fn answer(&self, out: &mut impl Write) -> Result<io::Result<()>, BadInput> {
        let scenario = self.scenario.as_deref().map(read_text).transpose()?.unwrap_or_default();
        let files = self.files.iter().map(|path| read_file(path)).collect::<Result<Vec<_>, _>>()?;
        let explain = |error: Error| match &self.scenario {
            Some(path) if error.trace.is_none() => {
                let error = locate(error, &scenario);
                BadInput::new(format!("{}: {error}", path.display())).showing(&error, &scenario)
            }
            _ => BadInput::among(&error, &files),
        };
        let Imported { scenario: written, trace, notes, .. } =
            import(&files, &scenario).map_err(explain)?;
        if let Some((_, inspection)) = &trace {
            print::warnings(&inspection.warnings);
        }
        if matches!(self.format, Format::Scenario) || files.len() > 1 {
            for note in &notes {
                print::note(note);
            }
        }
        Ok(match (self.format, trace) {
            (Format::Scenario, trace) => {
                let with_jobs = trace.filter(|(_, inspection)| inspection.largest_job.is_some());
                let path = with_jobs.map(|(position, _)| &*self.files[position]);
                let text = written.and_then(|text| naming_trace(&text, path)).map_err(explain)?;
                out.write_all(text.as_bytes())
            }
            (Format::Table, Some((_, inspection))) => table(&inspection, out),
            (Format::Json, Some((_, inspection))) => print::json(&inspection, out),
            (_, None) => {
                let fix = "these files are Slurm's configuration, with no jobs. Add a dump of sacct, or --format scenario.";
                return Err(BadInput::new(fix.to_owned()));
            }
        })
    }
}

fn table(inspection: &Inspection, out: &mut impl Write) -> io::Result<()> {
    let Inspection { finished, running, pending, peak_gpus, peak_cpus, .. } = inspection;
    let row = |(label, totals): (&str, &Totals)| {
        let hours = |seconds: f64| format!("{:.1}", seconds / 3600.0);
        [
            plain(label),
            totals.jobs.to_string(),
            hours(totals.gpu_seconds),
            hours(totals.cpu_seconds),
        ]
    };
    let rows = [("finished", finished), ("running", running), ("pending", pending)].map(row);
    print::columns(["", "jobs", "GPU-hours", "CPU-hours"], rows.into(), 1, out)?;
    writeln!(out, "\nformat         {}", inspection.format)?;
    writeln!(out, "submitted over {}", format_seconds(inspection.span_s))?;
    if inspection.window_start_s > 0.0 {
        writeln!(out, "window begins  after {}", format_seconds(inspection.window_start_s))?;
    }
    writeln!(out, "organisations  {}", inspection.organisations)?;
    if let Some(job) = &inspection.largest_job {
        writeln!(
            out,
            "largest job    {} GPUs, {} CPUs ({})",
            job.gpus,
            job.cpus,
            plain(&job.name)
        )?;
    }
    writeln!(out, "most at once   {peak_gpus} GPUs, {peak_cpus} CPUs")?;
    for (reason, rows) in &inspection.skipped {
        writeln!(out, "skipped        {rows} ({})", reason.replace('_', " "))?;
    }
    if let Some(offer) = &inspection.cluster_offer {
        writeln!(out, "cluster        {offer} (--format scenario prints it)")?;
    }
    for (label, totals) in [
        ("organisation", &inspection.by_organisation),
        ("partition", &inspection.by_partition),
        ("GPU type", &inspection.by_gpu_type),
        ("QOS", &inspection.by_qos),
    ] {
        if !totals.is_empty() {
            writeln!(out)?;
            let rows = totals.iter().map(|(name, totals)| row((name, totals))).collect();
            print::columns([label, "jobs", "GPU-hours", "CPU-hours"], rows, 1, out)?;
        }
    }
    Ok(())
}
