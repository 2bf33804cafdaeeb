//! What a job's colour stands for in the chart of hosts.

use std::collections::BTreeMap;

use crate::canvas::JOB_COLOURS;
use crate::results::Run;
use crate::views::jobs::Facet;

pub struct Colouring {
    /// The label that each colour stands for, the largest user first. Empty if colours are jobs' own.
    pub names: Vec<String>,
    /// `None` is grey, for a job without a label or with a rarer one.
    pub by_job: Vec<Option<u32>>,
}

impl Colouring {
    pub fn new(run: &Run, facet: Option<Facet>) -> Self {
        let jobs = &run.report.jobs;
        let Some(facet) = facet else {
            return Self {
                names: Vec::new(),
                by_job: (0..jobs.len() as u32).map(|job| Some(job % JOB_COLOURS)).collect(),
            };
        };
        let mut held = BTreeMap::<&str, f64>::new();
        for (label, job) in jobs.iter().filter_map(|job| Some(((facet.of)(job)?, job))) {
            *held.entry(label).or_default() += job.time_s.running() * f64::from(run.size_of(job));
        }
        let mut held = Vec::from_iter(held);
        held.sort_by(|a, b| b.1.total_cmp(&a.1));
        let names: Vec<String> =
            held.iter().take(JOB_COLOURS as usize).map(|(name, _)| (*name).to_owned()).collect();
        let colour =
            |job| Some(names.iter().position(|name| Some(&**name) == (facet.of)(job))? as u32);
        Self { by_job: jobs.iter().map(colour).collect(), names }
    }
}
