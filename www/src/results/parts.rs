//! A run's results, and how they cross from the worker to the page in parts.
//!
//! No part keeps the page busy for long, and a worker that sends parts unpacks only one part's jobs at
//! a time. For a comparison, and for the opening example, it unpacks them all with [`Results::whole`].

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use trainyard::unstable::{self, Draft, Gathered, Layout, Measurement, Recording, Trim, Warning};
use trainyard::{Input, JobReport, Report, Simulation};

use super::index::{Index, has_rounds};
use super::usage::{Change, Usages};

/// A part of either size takes the page about ten milliseconds.
const JOBS_IN_A_PART: usize = 2_000;
const CHANGES_IN_A_PART: usize = 20_000;

#[derive(Serialize, Deserialize)]
pub struct Results {
    pub report: Report,
    pub index: Index,
    pub warnings: Vec<Warning>,
    pub layout: Layout,
    pub recording: Recording,
    /// The time that the run has reached.
    pub clock_s: f64,
    /// `None` until the run has finished.
    pub measurement: Option<Measurement>,
    /// Whether use is counted in GPUs, and not in cores.
    pub counts_gpus: bool,
    /// The engine says so, because asking its policies would link them into the page.
    pub lacks_backfill: bool,
}

/// Parts come in this order, and before the rest of their results.
#[derive(Serialize, Deserialize)]
pub enum Part {
    First { jobs: usize, usage: Usages },
    Jobs(Vec<JobReport>),
    Changes(Vec<Change>),
}

/// The parts that have arrived.
#[derive(Default)]
pub struct Parts {
    jobs: Vec<JobReport>,
    index: Index,
}

impl Parts {
    pub fn add(&mut self, part: Part) {
        match part {
            Part::First { jobs, usage } => {
                *self = Self { jobs: Vec::with_capacity(jobs), index: Index::default() };
                self.index.usage = usage;
            }
            Part::Jobs(mut jobs) => {
                self.index.add(self.jobs.len(), &jobs);
                self.jobs.append(&mut jobs);
            }
            Part::Changes(changes) => {
                for change in &changes {
                    self.index.usage.apply(change);
                }
            }
        }
    }

    pub fn complete(self, results: &mut Results) {
        (results.report.jobs, results.index) = (self.jobs, self.index);
    }
}

impl Results {
    /// A finished run's results, all at once. They have no recording, since taking it ends the simulation.
    pub fn whole(simulation: &mut Simulation, input: &Input) -> Box<Self> {
        let mut parts = Parts::default();
        let mut results = Self::in_parts(simulation, input, true, |part| parts.add(part));
        parts.complete(&mut results);
        results
    }

    /// Hands each part to `send`, and returns the rest.
    pub fn in_parts(
        simulation: &mut Simulation,
        input: &Input,
        has_finished: bool,
        send: impl FnMut(Part),
    ) -> Box<Self> {
        let (layout, clock_s) = (unstable::layout(simulation), unstable::clock_seconds(simulation));
        let run = unstable::gather(simulation);
        let counts_gpus = layout.total_gpus > 0 && !uses_only_cores(&run, &layout);
        send_parts(&run, counts_gpus, send);
        let draft = Draft::read(&input.scenario);
        Box::new(Self {
            measurement: has_finished.then(|| unstable::measure(&run, Trim::default())),
            report: run.report.map_jobs(|_| Vec::new()),
            index: Index::default(),
            warnings: run.warnings,
            layout,
            recording: Recording::default(),
            clock_s,
            counts_gpus,
            lacks_backfill: draft.is_ok_and(|draft| unstable::lacks_backfill(&draft)),
        })
    }
}

fn uses_only_cores(run: &Gathered<'_>, layout: &Layout) -> bool {
    let jobs = || run.report.jobs.iter();
    layout.nodes.iter().any(|node| node.cpus.is_some_and(|cores| cores > 0))
        && jobs().all(|job| has_rounds(&job) && job.gpus == 0)
        && jobs().any(|job| job.federated.is_some())
}

fn send_parts(
    Gathered { report, .. }: &Gathered<'_>,
    counts_gpus: bool,
    mut send: impl FnMut(Part),
) {
    let names = report.organisations.iter().map(|listed| &*listed.name);
    let owners: BTreeMap<&str, usize> = names.zip(0..).collect();
    let mut left = report.jobs.iter();
    // Most jobs are submitted, start and end.
    let mut changes = Vec::with_capacity(3 * left.len());
    send(Part::First { jobs: left.len(), usage: Usages::new(&report.organisations) });
    while left.len() > 0 {
        let jobs: Vec<JobReport> = left.by_ref().take(JOBS_IN_A_PART).collect();
        for job in &jobs {
            let owner = owners.get(job.organisation.as_deref().unwrap_or_default()).copied();
            Change::add_all(
                job,
                owner,
                if counts_gpus { job.gpus } else { job.cpus },
                &mut changes,
            );
        }
        send(Part::Jobs(jobs));
    }
    changes.sort_unstable_by(|a, b| a.time.total_cmp(&b.time));
    for some in changes.chunks(CHANGES_IN_A_PART) {
        send(Part::Changes(some.to_vec()));
    }
}
