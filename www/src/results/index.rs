//! The look-ups over a run's jobs. They are built as the jobs arrive, a few thousand at a time, so
//! that no size of run holds the page for long.

use serde::{Deserialize, Serialize};
use trainyard::JobReport;

use super::Tab;
use super::usage::{Usages, was_queued};

#[derive(Default, Serialize, Deserialize)]
pub struct Index {
    /// The jobs that were queued, in the report's order.
    pub(super) lives: Vec<Life>,
    pub usage: Usages,
    pub(super) federated: Vec<u32>,
    pub(super) transformers: Vec<u32>,
    pub(super) has_other_than_federated: bool,
    pub(super) has_other_than_switchml: bool,
    /// For each of [`Tab::ALL`], whether some job has something to show in it.
    pub(super) fills_tab: [bool; Tab::ALL.len()],
}

/// A job's times, apart from its report so that a frame can scan them all.
/// What has not happened is at infinity, until `Run::new` moves it to the end of the run.
#[derive(Serialize, Deserialize)]
pub struct Life {
    pub job: u32,
    pub submit: f64,
    pub start: f64,
    pub end: f64,
    pub trains: bool,
}

impl Index {
    /// Takes in the next jobs, of which the first is at the position `first` in the report.
    pub fn add(&mut self, first: usize, jobs: &[JobReport]) {
        for (id, job) in (first as u32..).zip(jobs) {
            if was_queued(job) {
                let [start, end] =
                    [job.start_s, job.finish_s].map(|it| it.unwrap_or(f64::INFINITY));
                let trains = job.training.is_some();
                self.lives.push(Life { job: id, submit: job.submit_s, start, end, trains });
            }
            if job.federated.is_some() {
                self.federated.push(id);
            }
            if job.transformer.is_some() {
                self.transformers.push(id);
            }
            self.has_other_than_federated |= !has_rounds(job);
            self.has_other_than_switchml |= job.sync.as_ref().is_some_and(|it| it != "switchml");
        }
        for (tab, is_filled) in Tab::ALL.into_iter().zip(&mut self.fills_tab) {
            *is_filled = *is_filled || jobs.iter().any(|job| tab.shows(job));
        }
    }
}

pub fn has_rounds(job: &JobReport) -> bool {
    job.sync.as_deref() == Some("federated")
}
