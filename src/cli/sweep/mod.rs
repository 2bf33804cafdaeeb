//! The `sweep` command.

mod table;

use std::collections::BTreeMap;
use std::io::Write;

use trainyard::unstable::{
    Axis, Figure, Measurement, Shared, Sweep, Trim, measure, summarise, sweep_header, sweep_row,
    with_later_seed, without_line,
};
use trainyard::{Error, Input, Simulation};

use crate::failure::Failure;
use crate::journal::Journal;
use crate::load::Source;
use crate::pool::{Crew, Pool};
use crate::print::note;
use crate::progress::Progress;
use crate::shard::Part;
use crate::share::Page;

#[derive(clap::Args)]
pub struct Request {
    #[command(flatten)]
    source: Source,
    /// A setting and its values, such as hosts=8,16 or load=1,1.5. A KEY alone takes every choice
    #[arg(long, value_name = "KEY=A,B", value_parser = Axis::parse)]
    vary: Vec<Axis>,
    /// How many seeds each point gets, counting up from the scenario's own [default: 1]
    #[arg(long, value_name = "N")]
    seeds: Option<u32>,
    /// Leaves this share of the jobs, the first to arrive, out of the figures, such as 10%
    #[arg(long, value_name = "SHARE", value_parser = share)]
    warm_up: Option<f64>,
    /// The same for the last to arrive
    #[arg(long, value_name = "SHARE", value_parser = share)]
    drain: Option<f64>,
    #[command(flatten)]
    part: Part,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// The CSV column that the table or the link shows [default: mean_jct_s]
    #[arg(long, value_name = "NAME", value_parser = Figure::named)]
    figure: Option<Figure>,
    #[command(flatten)]
    page: Page,
    #[command(flatten)]
    pool: Pool,
}

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
enum Format {
    /// One row for each run
    #[default]
    Csv,
    /// Means and differences, with 95% confidence intervals
    Table,
    /// Runs nothing, and prints a link to the sweep
    Link,
    /// The same as a .trainyard file
    Trainyard,
}

fn share(text: &str) -> Result<f64, &'static str> {
    let (number, whole) = text.strip_suffix('%').map_or((text, 1.0), |number| (number, 100.0));
    let share = number.trim().parse().ok().map(|number: f64| number / whole);
    share.filter(|share| (0.0..1.0).contains(share)).ok_or("write a share of the jobs, such as 10%")
}

impl Request {
    pub fn answer(&self, out: &mut impl Write) -> Result<(), Failure> {
        // An absurd size is refused before a large trace is read.
        self.sweep(Sweep::default())?;
        let Shared { input, sweep, figure, .. } = self.source.load_shared()?;
        let (sweep, figure) = (self.sweep(sweep.unwrap_or_default())?, self.figure.or(figure));
        self.check_points(&sweep, &input)?;
        if let Format::Link | Format::Trainyard = self.format {
            let shared =
                Shared { sweep: Some(sweep), figure, ..Shared::new(input, Default::default()) };
            return match self.format {
                Format::Link => self.page.link(&shared, out),
                _ => Ok(out.write_all(&shared.to_bytes())?),
            };
        }
        let figure = figure.unwrap_or(Figure::MeanJct);
        let summary = summarise(&sweep, &self.run(&sweep, &input, out)?, figure);
        if self.format == Format::Table {
            return Ok(table::print(&sweep, &summary, figure, out)?);
        }
        for text in summary.notes.iter() {
            note(text);
        }
        Ok(())
    }

    /// `shared`, with whatever the flags replace.
    fn sweep(&self, shared: Sweep) -> Result<Sweep, Error> {
        let sweep = Sweep {
            axes: if self.vary.is_empty() { shared.axes } else { self.vary.clone() },
            seeds: self.seeds.unwrap_or(shared.seeds),
            trim: Trim {
                warm_up: self.warm_up.unwrap_or(shared.trim.warm_up),
                drain: self.drain.unwrap_or(shared.trim.drain),
            },
        };
        sweep.check().map(|()| sweep)
    }

    /// Sets up one run of each point, so that a misspelt value is not heard of hours later. A sweep
    /// none of whose points can run is refused.
    fn check_points(&self, sweep: &Sweep, base: &Input) -> Result<(), Failure> {
        let last = sweep.runs() - 1;
        with_later_seed(base.clone(), sweep.repeat(last)).map_err(|it| refusal(sweep, last, it))?;
        let runs: Vec<usize> = self.part.shard.of(sweep.runs()).take(sweep.points()).collect();
        let mut refused = BTreeMap::new();
        self.pool.run(
            &runs,
            &Progress::new(),
            |run, _| Simulation::new(&sweep.input(base, run)?).map(drop),
            |run, checked| {
                refused.extend(checked.err().map(|error| (run, error)));
                Ok::<_, Failure>(())
            },
        )?;
        let count = refused.len();
        let Some((run, error)) = refused.pop_first() else { return Ok(()) };
        if count == sweep.points() {
            return Err(refusal(sweep, run, error));
        }
        let reason = without_line(&error);
        let place = place(sweep, run);
        note(&format!(
            "{count} of the points cannot run, and have no figures. With{place}: {reason}"
        ));
        Ok(())
    }

    /// The results by run. As CSV, each row is printed once all before it have been.
    fn run(
        &self,
        sweep: &Sweep,
        base: &Input,
        out: &mut impl Write,
    ) -> Result<Vec<Option<Measurement>>, Failure> {
        let runs = self.part.shard.of(sweep.runs());
        let mut done = vec![None; sweep.runs()];
        let mut journal =
            self.part.journal.as_ref().map(|it| Journal::open(it, base, sweep.trim)).transpose()?;
        if let Some(journal) = &mut journal {
            for run in runs.clone() {
                done[run] = journal.take((&sweep.settings(run), sweep.repeat(run)));
            }
        }
        let left: Vec<usize> = runs.clone().filter(|run| done[*run].is_none()).collect();
        let (mut ended, all) = (runs.len() - left.len(), runs.len());
        if ended > 0 {
            note(&format!("the journal has {ended} of the {all} runs."));
        }

        let is_csv = self.format == Format::Csv;
        if is_csv {
            out.write_all(&sweep_header(sweep))?;
        }
        let mut unprinted = runs;
        let mut print = |done: &[Option<Measurement>]| {
            while is_csv && let Some(Some(result)) = done[unprinted.clone()].first() {
                out.write_all(&sweep_row(sweep, unprinted.start, result))?;
                unprinted.start += 1;
            }
            out.flush()
        };
        print(&done)?;

        let work = |run, crew: &Crew<'_>| {
            crew.run(sweep.input(base, run), |ended| measure(ended, sweep.trim))
        };
        let progress = Progress::new();
        self.pool.run(&left, &progress, work, |run, result| {
            let result = result.unwrap_or_else(|error| sweep.refused(base, run, &error));
            let name = (&sweep.settings(run), sweep.repeat(run));
            if let Some(journal) = &mut journal {
                journal.record(name, &result)?;
            }
            (done[run], ended) = (Some(result), ended + 1);
            progress.make_way(|| print(&done))?;
            progress.say(|| format!("{ended} of {all} runs done"));
            Ok::<_, Failure>(())
        })?;
        Ok(done)
    }
}

fn place(sweep: &Sweep, run: usize) -> String {
    sweep.settings(run).iter().map(|(key, value)| format!(" {key}={value}")).collect()
}

fn refusal(sweep: &Sweep, run: usize, error: Error) -> Failure {
    Failure::of(&format!("the run{}", place(sweep, run)), error)
}
