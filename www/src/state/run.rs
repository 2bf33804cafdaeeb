//! A run's results, with the look-ups that the views share.

use std::ops::Range;

use trainyard::unstable::{CableSeries, Layout, LayoutNode, Recording, Series, SpanRecord};
use trainyard::{HostShare, Input, JobReport, JobState, Report};

use super::{Same, Window};
use crate::engine::Results;

pub struct Run {
    pub input: Same<Input>,
    pub report: Report,
    pub layout: Layout,
    /// The whole run's link loads, and its first spans.
    pub overview: Recording,
    /// From the first submission to the last moment simulated.
    pub extent: Window,
    /// The jobs that were queued, in order of submission.
    pub by_submission: Vec<u32>,
    /// The GPUs in use from each time on.
    gpus_in_use: Vec<(f64, u64)>,
    /// The same for the jobs that wait, and the most that ever do.
    queue_lengths: Vec<(f64, u64)>,
    pub longest_queue: u64,
    pub total_gpus: u64,
    /// Where the cursor starts.
    pub opening_moment: f64,
}

impl Run {
    pub fn new(
        input: Same<Input>,
        Results { report, layout, recording, clock_s }: Results,
    ) -> Self {
        let jobs = &report.jobs;
        let mut by_submission: Vec<u32> =
            (0..jobs.len() as u32).filter(|job| was_queued(&jobs[*job as usize])).collect();
        by_submission
            .sort_by(|a, b| jobs[*a as usize].submit_s.total_cmp(&jobs[*b as usize].submit_s));
        let from = by_submission.first().map_or(0.0, |job| jobs[*job as usize].submit_s);
        let until = by_submission
            .iter()
            .map(|job| jobs[*job as usize].finish_s.unwrap_or(clock_s))
            .fold(from, f64::max);
        let (gpus_in_use, queue_lengths) = (gpus_in_use(jobs), queue_lengths(jobs));
        Self {
            opening_moment: busiest_moment(&recording.series, &gpus_in_use),
            extent: Window { from, until: if until > from { until } else { from + 1.0 } },
            gpus_in_use,
            longest_queue: queue_lengths.iter().map(|(_, length)| *length).max().unwrap_or(0),
            queue_lengths,
            total_gpus: layout.total_gpus,
            by_submission,
            input,
            report,
            layout,
            overview: recording,
        }
    }

    pub fn job(&self, job: u32) -> &JobReport {
        &self.report.jobs[job as usize]
    }

    pub fn node(&self, node: u32) -> &LayoutNode {
        &self.layout.nodes[node as usize]
    }

    pub fn parent(&self, node: u32) -> Option<u32> {
        Some(self.node(node).uplink.as_ref()?.parent)
    }

    /// A job's first wait, and the time from its first start to its finish. Either can be empty.
    pub fn phases(&self, job: u32) -> (Range<f64>, Range<f64>) {
        let JobReport { submit_s, start_s, finish_s, .. } = *self.job(job);
        let start = start_s.unwrap_or(self.extent.until);
        (submit_s..start, start..finish_s.unwrap_or(self.extent.until))
    }

    /// When and where a job held resources.
    pub fn stints(&self, job: u32) -> impl Iterator<Item = (Range<f64>, &[HostShare])> {
        stints(self.job(job))
            .map(|(start, end, hosts)| (start..end.unwrap_or(self.extent.until), hosts))
    }

    /// `None` if it is not running then.
    pub fn hosts_at(&self, job: u32, time: f64) -> Option<&[HostShare]> {
        self.stints(job).find(|(during, _)| during.contains(&time)).map(|(_, hosts)| hosts)
    }

    /// The share of the cluster's GPUs that jobs hold.
    pub fn gpu_use_at(&self, time: f64) -> f64 {
        value_at(&self.gpus_in_use, time) as f64 / self.total_gpus.max(1) as f64
    }

    pub fn queue_length_at(&self, time: f64) -> u64 {
        value_at(&self.queue_lengths, time)
    }

    /// The jobs that have been submitted and have not finished.
    fn present_at(&self, time: f64) -> impl Iterator<Item = u32> + '_ {
        let submitted = self
            .by_submission
            .iter()
            .copied()
            .take_while(move |job| self.job(*job).submit_s <= time);
        submitted.filter(move |job| time < self.phases(*job).1.end)
    }

    pub fn waiting_at(&self, time: f64) -> impl Iterator<Item = u32> + '_ {
        self.present_at(time).filter(move |job| self.hosts_at(*job, time).is_none())
    }

    pub fn running_at(&self, time: f64) -> impl Iterator<Item = u32> + '_ {
        self.present_at(time).filter(move |job| self.hosts_at(*job, time).is_some())
    }

    /// A job's hosts, then each level of switches up to the one that covers them, which is last.
    /// If it is not running at `time`, they are those where it ran last.
    pub fn tree(&self, job: u32, time: f64) -> Vec<u32> {
        let hosts = self.hosts_at(job, time).unwrap_or(&self.job(job).hosts);
        let mut nodes: Vec<u32> = hosts.iter().map(|share| share.host).collect();
        let mut level = 0..nodes.len();
        while level.len() > 1 {
            let mut parents: Vec<u32> =
                nodes[level.clone()].iter().filter_map(|node| self.parent(*node)).collect();
            parents.dedup();
            level = nodes.len()..nodes.len() + parents.len();
            nodes.extend(parents);
        }
        nodes
    }

    /// The nodes under the cables that a job sends on.
    pub fn route(&self, job: u32, time: f64) -> Vec<u32> {
        let mut nodes = self.tree(job, time);
        nodes.pop();
        nodes.retain(|_| self.job(job).model.is_some());
        nodes
    }
}

/// When the most links and GPUs are busy, or else the most GPUs.
fn busiest_moment(Series { from_s, bin_s, cables }: &Series, gpus_in_use: &[(f64, u64)]) -> f64 {
    let middle = |bin: usize| from_s + (bin as f64 + 0.5) * bin_s;
    let score = |bin: &usize| {
        let load: u64 =
            cables.iter().map(|cable| (100.0 * cable.load[*bin].sqrt()).round() as u64).sum();
        load * value_at(gpus_in_use, middle(*bin))
    };
    let bins = cables.first().map_or(0, |cable| cable.load.len());
    let by_gpus = || gpus_in_use.iter().rev().max_by_key(|(_, gpus)| *gpus).map(|(time, _)| *time);
    (0..bins).rev().max_by_key(score).map(middle).or_else(by_gpus).unwrap_or(0.0)
}

fn value_at(steps: &[(f64, u64)], time: f64) -> u64 {
    steps[..steps.partition_point(|(from, _)| *from <= time)].last().map_or(0, |(_, value)| *value)
}

/// Each start, end and place. The report lists stints only for a job that was preempted.
fn stints(job: &JobReport) -> impl Iterator<Item = (f64, Option<f64>, &[HostShare])> {
    let only = job
        .start_s
        .filter(|_| job.stints.is_empty())
        .map(|start| (start, job.finish_s, &job.hosts[..]));
    job.stints.iter().map(|stint| (stint.start_s, stint.end_s, &stint.hosts[..])).chain(only)
}

fn gpus_in_use(jobs: &[JobReport]) -> Vec<(f64, u64)> {
    let edges = jobs.iter().flat_map(|job| {
        stints(job).flat_map(|(start, end, _)| {
            [(Some(start), i64::from(job.gpus)), (end, -i64::from(job.gpus))]
        })
    });
    running_total(edges)
}

/// A job joins the queue when it is submitted, and again after each stint but its last.
fn queue_lengths(jobs: &[JobReport]) -> Vec<(f64, u64)> {
    let edges = jobs.iter().filter(|job| was_queued(job)).flat_map(|job| {
        let stints = stints(job).flat_map(|(start, end, _)| [(Some(start), -1), (end, 1)]);
        stints.chain([(Some(job.submit_s), 1), (job.finish_s, -1)])
    });
    running_total(edges)
}

fn was_queued(job: &JobReport) -> bool {
    !matches!(job.state, JobState::Future | JobState::Rejected)
}

/// The total from each time on, given changes at times that may not have come.
fn running_total(edges: impl Iterator<Item = (Option<f64>, i64)>) -> Vec<(f64, u64)> {
    let mut edges: Vec<(f64, i64)> =
        edges.filter_map(|(time, change)| Some((time?, change))).collect();
    edges.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let mut total = 0;
    let steps = edges.chunk_by(|a, b| a.0 == b.0).map(|edges| {
        total += edges.iter().map(|(_, change)| change).sum::<i64>();
        (edges[0].0, total as u64)
    });
    steps.collect()
}

/// A run, and the finer recording of one window of it.
#[derive(Clone, PartialEq)]
pub struct Scene {
    pub run: Same<Run>,
    pub detail: Option<Same<Recording>>,
}

impl Scene {
    /// The finest link loads that cover `window`.
    pub fn series(&self, window: Window) -> &Series {
        let covers = |series: &&Series| {
            series.from_s <= window.from
                && window.until.min(self.run.extent.until) <= series_end(series)
        };
        self.detail
            .as_ref()
            .map(|detail| &detail.series)
            .filter(covers)
            .unwrap_or(&self.run.overview.series)
    }

    /// The load on the cable above `node`.
    pub fn load(&self, node: u32, time: f64) -> f64 {
        let series = self.series(Window { from: time, until: time });
        let bin = ((time - series.from_s) / series.bin_s) as usize;
        cable(series, node)
            .and_then(|cable| cable.load.get(bin))
            .map_or(0.0, |load| f64::from(*load))
    }

    /// A recording with every span of `window`.
    pub fn spans(&self, window: Window) -> Option<&Recording> {
        let mut recordings =
            [Some(&self.run.overview), self.detail.as_deref()].into_iter().flatten();
        recordings
            .find(|recording| recording.from_s <= window.from && window.until <= recording.until_s)
    }
}

fn series_end(series: &Series) -> f64 {
    series.from_s + series.bin_s * series.cables.first().map_or(0, |cable| cable.load.len()) as f64
}

pub fn cable(series: &Series, node: u32) -> Option<&CableSeries> {
    series.cables.binary_search_by_key(&node, |cable| cable.node).ok().map(|at| &series.cables[at])
}

/// One job's spans, by start.
pub fn spans_of(recording: &Recording, job: u32) -> &[SpanRecord] {
    let spans = &recording.spans;
    &spans[spans.partition_point(|span| span.job < job)
        ..spans.partition_point(|span| span.job <= job)]
}
