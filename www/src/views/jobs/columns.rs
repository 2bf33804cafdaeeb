//! The columns of the table of jobs.

use trainyard::unstable::Unit;
use trainyard::{JobReport, JobState};

use crate::results::Run;
use crate::words::time;

pub const NOTHING: &str = "–";

pub enum Cell {
    Text(fn(&JobReport) -> &str),
    /// A number, if the job has one, and how to write it.
    Number(fn(&JobReport) -> Option<f64>, fn(f64) -> String),
    /// A time of the run, which is a date if its trace has dates.
    Moment(fn(&JobReport) -> f64),
}

pub const COLUMNS: [(&str, &str, Cell); 22] = [
    ("Job", "Its name.", Cell::Text(|job| &job.name)),
    (
        "JCT",
        "From submission to finish.",
        Cell::Number(|job| (job.state == JobState::Finished).then(|| job.time_s.total()), time),
    ),
    (
        "Slowdown",
        "Its JCT over its time alone.",
        Cell::Number(|job| job.slowdown, |times| format!("{times:.2}×")),
    ),
    (
        "Waiting",
        "In the queue, at first or after being stopped.",
        Cell::Number(
            |job| job.start_s.map(|_| job.time_s.waiting).or(above_zero(job.time_s.waiting)),
            time,
        ),
    ),
    (
        "Recorded",
        "How long its trace says that it really waited.",
        Cell::Number(|job| job.recorded_wait_s, time),
    ),
    (
        "Compute",
        "Forward and backward steps.",
        Cell::Number(|job| job.start_s.map(|_| job.time_s.compute), time),
    ),
    (
        "Comm.",
        "Communication: stalled as it would be alone.",
        Cell::Number(|job| job.start_s.map(|_| job.time_s.communication), time),
    ),
    (
        "Contention",
        "Stalled because of other jobs.",
        Cell::Number(|job| job.start_s.map(|_| job.time_s.contention), time),
    ),
    (
        "Lost",
        "On checkpoints, restarts and work redone.",
        Cell::Number(|job| above_zero(job.time_s.lost), time),
    ),
    (
        "Failures",
        "How often a failure stopped it.",
        Cell::Number(|job| above_zero(job.restarts.into()), whole),
    ),
    (
        "Uncertainty",
        "The standard error that skipping ahead leaves in its running time.",
        Cell::Number(|job| above_zero(job.uncertainty_s), time),
    ),
    ("Submitted", "When it joined the queue.", Cell::Moment(|job| job.submit_s)),
    ("GPUs", "Its size.", Cell::Number(|job| above_zero(job.gpus.into()), whole)),
    ("Cores", "For the whole job.", Cell::Number(|job| above_zero(job.cpus.into()), whole)),
    ("Cost", "The price of what it held.", Cell::Number(|job| job.cost, |it| Unit::Money.show(it))),
    (
        "Energy",
        "What it drew, with the site's overhead.",
        Cell::Number(|job| job.cost.map(|_| job.energy_mwh), |it| Unit::Energy.show(it)),
    ),
    (
        "Model",
        "Without one, a job only holds its resources.",
        Cell::Text(|job| job.model.as_deref().unwrap_or(NOTHING)),
    ),
    (
        "Organisation",
        "Whose it is.",
        Cell::Text(|job| job.organisation.as_deref().unwrap_or(NOTHING)),
    ),
    ("User", "Who submitted it.", Cell::Text(|job| job.user.as_deref().unwrap_or(NOTHING))),
    (
        "Partition",
        "The hosts that it was kept to.",
        Cell::Text(|job| job.partition.as_deref().unwrap_or(NOTHING)),
    ),
    ("QOS", "Its quality of service.", Cell::Text(|job| job.qos.as_deref().unwrap_or(NOTHING))),
    ("State", "How far it got.", Cell::Text(|job| job.state.name())),
];
pub const SUBMITTED: usize = 11;

fn above_zero(number: f64) -> Option<f64> {
    (number > 0.0).then_some(number)
}

fn whole(count: f64) -> String {
    count.to_string()
}

impl Cell {
    /// Sorts the positions `order` of `jobs` by this column.
    pub fn sort(&self, order: &mut [usize], jobs: &[JobReport], is_descending: bool) {
        match self {
            Self::Text(text) => order.sort_by_cached_key(|job| {
                let text = text(&jobs[*job]);
                // Shorter first keeps numbered names in order.
                (text.trim_end_matches(|last: char| last.is_ascii_digit()), text.len(), text)
            }),
            _ => {
                let keys: Vec<f64> =
                    jobs.iter().map(|job| self.number(job).unwrap_or(-1.0)).collect();
                order.sort_by(|a, b| keys[*a].total_cmp(&keys[*b]));
            }
        }
        if is_descending {
            order.reverse();
        }
    }

    fn number(&self, job: &JobReport) -> Option<f64> {
        match self {
            Self::Text(_) => None,
            Self::Number(number, _) => number(job),
            Self::Moment(moment) => Some(moment(job)),
        }
    }

    pub fn is_blank(&self, jobs: &[JobReport]) -> bool {
        jobs.iter().all(|job| match self {
            Self::Text(text) => text(job) == NOTHING,
            _ => self.number(job).is_none(),
        })
    }

    pub fn class(&self, run: &Run) -> Option<&'static str> {
        match self {
            Self::Text(_) => None,
            Self::Moment(_) if run.layout.epoch_s.is_some() => Some("number date"),
            _ => Some("number"),
        }
    }

    pub fn text(&self, run: &Run, job: &JobReport) -> String {
        match self {
            Self::Text(text) => text(job).to_owned(),
            Self::Number(number, write) => number(job).map_or(NOTHING.to_owned(), write),
            Self::Moment(moment) => run.moment(moment(job)),
        }
    }
}
