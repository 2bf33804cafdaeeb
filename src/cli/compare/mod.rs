//! The `compare` command.

mod edits;
mod table;

use std::collections::BTreeMap;
use std::io::Write;

use edits::{Edit, Edits};
use trainyard::unstable::{
    Axis, Brief, Comparison, Measurement, Shared, Trim, Variant, check_seeds, check_variants,
    compare, comparison_csv, job_results, measure, with_later_seed, with_settings,
};
use trainyard::{Error, Simulation};

use crate::failure::{BadInput, Failure};
use crate::load::Source;
use crate::pool::{Crew, Pool};
use crate::print::{self, note};
use crate::progress::Progress;
use crate::share::Page;

#[derive(clap::Args)]
pub struct Request {
    #[command(flatten)]
    source: Source,
    /// More scenarios, each of which is a variant
    others: Vec<String>,
    #[command(flatten)]
    edits: Edits,
    /// A variant for each value, of which the first is the baseline. A KEY alone takes every choice
    #[arg(long, value_name = "KEY=A,B", value_parser = Axis::parse, conflicts_with_all = ["others", "variant"])]
    vary: Option<Axis>,
    /// Adds the cost, at this price for a GPU-hour: one for all variants, or one for each
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    price: Vec<f64>,
    /// How many seeds each variant gets, counting up from its own [default: 1]
    #[arg(long, value_name = "N")]
    seeds: Option<u32>,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    page: Page,
    #[command(flatten)]
    pool: Pool,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Format {
    /// For people
    #[default]
    Table,
    /// One row for each figure of each variant
    Csv,
    /// A report in plain words, to print or to send
    Html,
    /// Runs nothing, and prints a link to the comparison
    Link,
    /// The same as a .trainyard file
    Trainyard,
}

impl Request {
    pub fn answer(&self, out: &mut impl Write) -> Result<(), Failure> {
        let loaded = self.source.load_shared()?;
        let seeds = self.seeds.unwrap_or(loaded.seeds);
        check_seeds(seeds)?;
        let variants = self.priced(self.variants(loaded)?)?;
        check_variants(&variants)?;
        for variant in &variants {
            Simulation::new(&variant.input).map_err(|error| refusal(&variant.name, error))?;
        }
        let shared = |variants: Vec<Variant>| {
            let input = variants[0].input.clone();
            Shared { variants, seeds, ..Shared::new(input, Default::default()) }
        };
        match self.format {
            Format::Table => table::print(&self.run(&variants, seeds)?.0, out)?,
            Format::Html => {
                let (mut comparison, baseline) = self.run(&variants, seeds)?;
                // Its reader has not seen the command, and a value alone does not say what was varied.
                if let Some(setting) = self.vary.as_ref().and_then(|it| it.key.rsplit('.').next()) {
                    for column in &mut comparison.columns {
                        column.name = format!("{} {}", setting.replace('_', " "), column.name);
                    }
                }
                print::brief(&Brief::of_comparison(&comparison, &baseline), out)?;
            }
            Format::Csv => {
                let (comparison, _) = self.run(&variants, seeds)?;
                for caveat in table::caveats(&comparison) {
                    note(&caveat);
                }
                out.write_all(&comparison_csv(&comparison))?;
            }
            Format::Link => self.page.link(&shared(variants), out)?,
            Format::Trainyard => out.write_all(&shared(variants).to_bytes())?,
        }
        Ok(())
    }

    fn variants(&self, loaded: Shared) -> Result<Vec<Variant>, Failure> {
        let Shared { input, variants: shared, .. } = loaded;
        if let Some(axis) = &self.vary {
            return Variant::each(&input, axis).map_err(|error| Failure::of("--vary", error));
        }
        if self.others.is_empty() && self.edits.0.is_empty() {
            if shared.is_empty() {
                let fix = "say what to compare it with: another scenario, --variant NAME KEY=VALUE or --vary KEY=A,B.";
                return Err(BadInput::new(fix.into()).into());
            }
            let changed = |variant: Variant| {
                Ok(Variant { input: self.source.prepare(variant.input, None)?.0, ..variant })
            };
            return shared.into_iter().map(changed).collect();
        }
        let name = if self.others.is_empty() { None } else { self.source.short_name() };
        let mut variants = vec![Variant::new(name.unwrap_or("baseline"), input)];
        for other in &self.others {
            let source = self.source.with_scenario(other);
            let name = match source.short_name() {
                Some(name) if variants.iter().all(|known| known.name != name) => name.to_owned(),
                Some(_) => other.clone(),
                None => format!("link {}", variants.len() + 1),
            };
            variants.push(Variant::new(name, source.load()?.0));
        }
        for Edit { name, settings } in &self.edits.0 {
            let settings: Vec<_> = settings.iter().map(|(key, value)| (&**key, &**value)).collect();
            let input = with_settings(&variants[0].input, &settings);
            variants.push(Variant::new(name, input.map_err(|error| refusal(name, error))?));
        }
        Ok(variants)
    }

    fn priced(&self, mut variants: Vec<Variant>) -> Result<Vec<Variant>, BadInput> {
        let (prices, count) = (self.price.len(), variants.len());
        if prices > 1 && prices != count {
            return Err(BadInput::new(format!(
                "--price: there are {prices} prices for {count} variants. Give one, or one for each."
            )));
        }
        for (variant, price) in variants.iter_mut().zip(self.price.iter().cycle()) {
            variant.price = Some(*price);
        }
        Ok(variants)
    }

    /// The comparison, and the baseline's first run.
    fn run(&self, variants: &[Variant], seeds: u32) -> Result<(Comparison, Measurement), Failure> {
        let (count, all) = (variants.len(), variants.len() * seeds as usize);
        let work = |run: usize, crew: &Crew<'_>| {
            let input = with_later_seed(variants[run % count].input.clone(), (run / count) as u32);
            crew.run(input, |ended| {
                let jobs = if run < count { job_results(ended) } else { Vec::new() };
                (measure(ended, Trim::default()), jobs)
            })
        };
        let (mut done, progress) = (BTreeMap::new(), Progress::new());
        self.pool.run(&Vec::from_iter(0..all), &progress, work, |run, result| {
            done.insert(run, result.map_err(|error| refusal(&variants[run % count].name, error))?);
            progress.say(|| format!("{} of {all} runs done", done.len()));
            Ok::<_, Failure>(())
        })?;
        let by_seed =
            |at: usize| (at..all).step_by(count).map(|run| done[&run].0.clone()).collect();
        let measured: Vec<Vec<Measurement>> = (0..count).map(by_seed).collect();
        let runs = (0..count).map(|at| (&variants[at], &measured[at][..], &done[&at].1[..]));
        Ok((compare(&runs.collect::<Vec<_>>()), measured[0][0].clone()))
    }
}

fn refusal(variant: &str, error: Error) -> Failure {
    Failure::of(&format!("the variant `{variant}`"), error)
}
