//! The `search` command.

mod table;

use std::io::Write;

use trainyard::Input;
use trainyard::unstable::{
    Axis, Brief, Figure, Goal, Requirement, Search, Shared, Standing, Trial, Trials, Trim, measure,
    search_json,
};

use crate::failure::{BadInput, Failure};
use crate::journal::Journal;
use crate::load::Source;
use crate::pool::{Crew, Pool};
use crate::print::{self, note, plain};
use crate::progress::Progress;
use crate::shard::Part;
use crate::share::Page;

#[derive(clap::Args)]
pub struct Request {
    #[command(flatten)]
    source: Source,
    /// The figure to make least, such as cost
    #[arg(long, alias = "minimize", value_name = "FIGURE", value_parser = Figure::named)]
    minimise: Option<Figure>,
    /// The figure to make greatest, such as tokens_per_s
    #[arg(long, alias = "maximize", value_name = "FIGURE", value_parser = Figure::named, conflicts_with = "minimise")]
    maximise: Option<Figure>,
    /// A limit that the winner must keep, such as "p95_wait_s <= 4 h"
    #[arg(long, value_name = "FIGURE <= NUMBER", value_parser = Requirement::parse)]
    require: Vec<Requirement>,
    /// A setting and its values, such as hosts.h100=+4,+8 [default: changes that suit the cluster]
    #[arg(long, value_name = "KEY=A,B", value_parser = Axis::parse)]
    vary: Vec<Axis>,
    /// Tries the layouts of the largest transformer job, at its batch
    #[arg(long)]
    layouts: bool,
    /// The price of a GPU-hour, in place of the scenario's cost.price
    #[arg(long, value_name = "P")]
    price: Option<f64>,
    /// How many seeds each candidate gets, counting up from the scenario's own [default: 1]
    #[arg(long, value_name = "N")]
    seeds: Option<u32>,
    #[command(flatten)]
    part: Part,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    page: Page,
    #[command(flatten)]
    pool: Pool,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Format {
    /// The answer, and the candidates from the best
    #[default]
    Table,
    /// The same with every figure
    Json,
    /// A report in plain words, to print or to send
    Html,
    /// Runs nothing, and prints a link to the search
    Link,
    /// The same as a .trainyard file
    Trainyard,
}

impl Request {
    pub fn answer(&self, out: &mut impl Write) -> Result<(), Failure> {
        // The layout that the scenario states need not fit, where the search is for one that does.
        let Shared { input, search, swept, .. } =
            if self.layouts { self.source.load_unchecked()? } else { self.source.load_shared()? };
        // A link that was made while one candidate was open holds the scenario that was searched too.
        let input = match swept {
            Some(scenario) if search.is_some() => {
                let mut searched = input;
                searched.scenario = scenario;
                self.source.assemble(searched, None)?
            }
            _ => input,
        };
        let search = self.search(search)?;
        let candidates = search.candidates(&input).map_err(|it| Failure::of("the search", it))?;
        let mut trials = Trials::new(search, candidates);
        let shared = |trials: Trials| Shared {
            search: Some(trials.search),
            ..Shared::new(input.clone(), Default::default())
        };
        match self.format {
            Format::Link => return self.page.link(&shared(trials), out),
            Format::Trainyard => return Ok(out.write_all(&shared(trials).to_bytes())?),
            _ => self.run(&mut trials, &input)?,
        }
        let findings = trials.findings();
        if findings.outcomes.iter().skip(1).all(|it| it.standing == Standing::Refused)
            && findings.best.is_none()
        {
            return Err(BadInput::new(findings.answer).into());
        }
        match self.format {
            Format::Json => out.write_all(&search_json(&trials, &findings))?,
            Format::Html => print::brief(&Brief::of_search(&trials, &findings), out)?,
            _ => table::print(&trials, &findings, &input, out)?,
        }
        Ok(())
    }

    /// `shared`, with whatever the flags replace.
    fn search(&self, shared: Option<Search>) -> Result<Search, BadInput> {
        let goal = self.minimise.map(Goal::minimise).or(self.maximise.map(Goal::maximise));
        let fix = "say what to search for, such as --minimise cost or --maximise tokens_per_s.";
        let shared = shared.or(goal.map(Search::new)).ok_or_else(|| BadInput::new(fix.into()))?;
        Ok(Search {
            goal: goal.unwrap_or(shared.goal),
            requirements: if self.require.is_empty() {
                shared.requirements
            } else {
                self.require.clone()
            },
            axes: if self.vary.is_empty() { shared.axes } else { self.vary.clone() },
            has_layouts: self.layouts || shared.has_layouts,
            price: self.price.or(shared.price),
            seeds: self.seeds.unwrap_or(shared.seeds),
        })
    }

    fn run(&self, trials: &mut Trials, base: &Input) -> Result<(), Failure> {
        let priced = trials.search.input(base, &[])?;
        let journal =
            self.part.journal.as_ref().map(|it| Journal::open(it, &priced, Trim::default()));
        let mut journal = journal.transpose()?;
        let contest: Vec<Trial> = trials.contest().collect();
        let mut wanted = contest[self.part.shard.of(contest.len())].to_vec();
        // The workers read from a copy, while results go into the original.
        let plan = Trials::new(trials.search.clone(), trials.candidates.clone());
        let name = |trial: Trial| (&plan.candidates.all[trial.candidate].settings, trial.repeat);
        let (progress, mut reused) = (Progress::new(), 0);
        while !wanted.is_empty() {
            wanted.retain(|trial| {
                let known = journal.as_mut().and_then(|journal| journal.take(name(*trial)));
                let Some(result) = known else { return true };
                trials.record(*trial, Ok(result));
                reused += 1;
                false
            });
            let all = trials.ended() + wanted.len();
            let work = |at: usize, crew: &Crew<'_>| {
                crew.run(plan.input(base, wanted[at]), |run| measure(run, Trim::default()))
            };
            self.pool.run(&Vec::from_iter(0..wanted.len()), &progress, work, |at, result| {
                if let (Some(journal), Ok(result)) = (&mut journal, &result) {
                    journal.record(name(wanted[at]), result)?;
                }
                trials.record(wanted[at], result);
                progress.say(|| {
                    let best = trials.findings().best.map(|at| &plan.candidates.all[at].words);
                    let best = best
                        .map_or(String::new(), |it| format!(". Best so far: {:.50}", plain(it)));
                    format!("{} of {all} runs done{best}", trials.ended())
                });
                Ok::<_, Failure>(())
            })?;
            wanted = if self.part.shard.is_whole() { trials.wanted() } else { Vec::new() };
        }
        drop(progress);
        if reused > 0 {
            note(&format!("the journal had {reused} of the {} runs.", trials.ended()));
        }
        if !self.part.shard.is_whole() {
            note(
                "this is one shard. For the answer, join the shards' journals and search again with that.",
            );
        }
        Ok(())
    }
}
