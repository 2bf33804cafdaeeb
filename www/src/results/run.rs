//! A run's results, with the look-ups that the views share.

use std::ops::Range;
use std::rc::Rc;

pub(super) use trainyard::unstable::each_stint as stints;
use trainyard::unstable::{Layout, LayoutNode, Measurement, Recording, Series, Warning};
use trainyard::{
    FailureReport, FederatedReport, HostShare, Input, JobReport, LinkReport, Report, RoundReport,
    TransformerReport,
};

use super::index::{Index, Life};
use super::kinds::KindsOfHost;
use super::usage::Usages;
use super::{Results, Steps, Tab, Window};
use crate::same::Same;
use crate::words;

pub struct Run {
    pub input: Same<Input>,
    pub report: Report,
    /// The report's warnings, with their remedies.
    pub warnings: Vec<Warning>,
    pub layout: Layout,
    /// `None` unless it has finished.
    pub measurement: Option<Measurement>,
    /// Whether a job that does not fit holds back all behind it.
    pub lacks_backfill: bool,
    /// The whole run's link loads, and its first spans.
    pub overview: Recording,
    /// From the first submission to the last moment simulated.
    pub extent: Window,
    /// The jobs that were queued, in order of submission.
    pub lives: Vec<Life>,
    pub usage: Usages,
    pub kinds_of_host: KindsOfHost,
    /// The names of the organisations that have jobs.
    pub owners: Rc<Vec<String>>,
    /// The federated jobs that have started.
    pub federated: Vec<u32>,
    /// Whether there are no others, so that figures about GPUs would say nothing.
    pub is_all_federated: bool,
    /// Whether all that is sent goes through SwitchML, which is all that packets simulate.
    pub has_only_switchml: bool,
    /// The transformer jobs that have ended a step.
    pub transformers: Vec<u32>,
    /// The tabs that have something to show.
    pub tabs: Vec<Tab>,
    /// What use is counted in: `GPU`, or `core` where GPUs play no part.
    pub unit: &'static str,
    /// How many of them the cluster has.
    pub capacity: f64,
    /// Where the cursor starts.
    pub opening_moment: f64,
}

impl Run {
    pub fn new(input: Same<Input>, results: Results) -> Self {
        let Results { report, warnings, layout, recording, clock_s, counts_gpus, .. } = results;
        let Index { mut lives, usage, federated, transformers, fills_tab, .. } = results.index;
        lives.sort_by(|a, b| a.submit.total_cmp(&b.submit));
        let from = lives.first().map_or(0.0, |life| life.submit);
        let ends = lives.iter().map(|life| if life.end.is_finite() { life.end } else { clock_s });
        let until = ends.fold(from, f64::max);
        let until = if until > from { until } else { from + 1.0 };
        for life in &mut lives {
            (life.start, life.end) = (life.start.min(until), life.end.min(until));
        }
        let cores: f64 = layout.nodes.iter().filter_map(|node| node.cpus).map(f64::from).sum();
        let is_all_federated = !federated.is_empty() && !results.index.has_other_than_federated;
        let tabs = Tab::ALL.into_iter().zip(fills_tab);
        let tabs = tabs.filter(|(tab, is_filled)| tab.suits(&report, *is_filled));
        let owners = report.organisations.iter().filter(|of| of.jobs > 0 && !of.name.is_empty());
        Self {
            owners: Rc::new(owners.map(|owner| owner.name.clone()).collect()),
            opening_moment: match is_all_federated {
                true => from + 0.6 * (until - from),
                false => busiest_moment(&recording.series, &usage.all.held),
            },
            federated,
            is_all_federated,
            has_only_switchml: !results.index.has_other_than_switchml,
            lacks_backfill: results.lacks_backfill,
            transformers,
            extent: Window { from, until },
            tabs: tabs.map(|(tab, _)| tab).collect(),
            unit: if counts_gpus { "GPU" } else { "core" },
            capacity: if counts_gpus { layout.total_gpus as f64 } else { cores },
            kinds_of_host: KindsOfHost::new(&layout),
            lives,
            usage,
            input,
            report,
            warnings,
            layout,
            measurement: results.measurement,
            overview: recording,
        }
    }

    pub fn counts_gpus(&self) -> bool {
        self.unit == "GPU"
    }

    /// A job's size in the run's `unit`.
    pub fn size_of(&self, job: &JobReport) -> u32 {
        if self.counts_gpus() { job.gpus } else { job.cpus }
    }

    pub fn host_count(&self) -> usize {
        self.layout.nodes.partition_point(|node| node.height == 0)
    }

    /// How many rails each rack has, if it has several.
    pub fn rails(&self) -> Option<u32> {
        let cards = self.node(0).uplink.as_ref()?.links;
        (self.layout.has_rails && cards > 1).then_some(cards)
    }

    /// A time of the run in words: as a date if its trace has dates.
    pub fn moment(&self, time: f64) -> String {
        self.layout
            .epoch_s
            .map_or_else(|| words::time(time), |epoch| words::date_and_time(epoch + time))
    }

    pub fn federation(&self, job: u32) -> Option<&FederatedReport> {
        self.job(job).federated.as_deref()
    }

    /// The rounds that a job has ended. Only federated jobs have any.
    pub fn rounds(&self, job: u32) -> &[RoundReport] {
        self.federation(job).map_or(&[], |federated| &federated.rounds)
    }

    /// The federated job to show: the selected one, or else the soonest to reach its target.
    pub fn featured(&self, selected: Option<u32>) -> Option<u32> {
        let seconds =
            |job| self.federation(job).and_then(|it| it.time_to_target_s).unwrap_or(f64::MAX);
        let soonest =
            self.federated.iter().copied().min_by(|a, b| seconds(*a).total_cmp(&seconds(*b)));
        selected.filter(|job| self.federation(*job).is_some()).or(soonest)
    }

    pub fn transformer(&self, job: u32) -> Option<&TransformerReport> {
        self.job(job).transformer.as_deref()
    }

    /// The busiest first.
    pub fn busiest_links(&self) -> Vec<&LinkReport> {
        let mut links: Vec<&LinkReport> = self.report.links.iter().collect();
        links.sort_by(|a, b| b.utilisation.total_cmp(&a.utilisation));
        links
    }

    /// The transformer job to show: the selected one, or else the largest, as in the finding.
    pub fn featured_transformer(&self, selected: Option<u32>) -> Option<(u32, &TransformerReport)> {
        let largest = self.transformers.iter().rev().max_by_key(|job| self.job(**job).gpus);
        let mut jobs = selected.iter().chain(largest);
        jobs.find_map(|job| Some((*job, self.transformer(*job)?)))
    }

    /// The job whose figures head the page, if all jobs are federated or a few are all transformers.
    pub fn headlined(&self, selected: Option<u32>) -> Option<u32> {
        let jobs = self.report.jobs.len();
        match self.featured_transformer(selected) {
            Some((job, _)) if self.transformers.len() == jobs && jobs <= 8 => Some(job),
            _ if self.is_all_federated => self.featured(selected),
            _ => None,
        }
    }

    /// Whether it skipped ahead, and so has no layers, workers or packets to record.
    pub fn is_fast(&self) -> bool {
        self.report.fidelity == "fast"
    }

    /// The failures that have struck by `time`.
    pub fn failures_until(&self, time: f64) -> &[FailureReport] {
        let all = &self.report.failures;
        &all[..all.partition_point(|failure| failure.from_s <= time)]
    }

    /// What is dead or slow.
    pub fn failures_at(&self, time: f64) -> Vec<&FailureReport> {
        let mut present = Vec::new();
        for failure in self.failures_until(time) {
            if time < failure.until_s.unwrap_or(f64::MAX) {
                present.push(failure);
            }
        }
        present
    }

    /// What to call the share of the cluster that jobs hold, and its mean.
    pub fn mean_use(&self) -> (&'static str, f64) {
        let summary = &self.report.summary;
        match summary.cpu_use {
            Some(cores) if !self.counts_gpus() => ("Core use", cores),
            _ => ("GPU use", summary.gpu_use),
        }
    }

    pub fn by_submission(&self) -> impl Iterator<Item = u32> + '_ {
        self.lives.iter().map(|life| life.job)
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

    /// The first jobs to be submitted of those that wait at `time`.
    pub fn waiting_at(&self, time: f64, most: usize) -> Vec<u32> {
        let (mut jobs, count) = (Vec::new(), most.min(self.usage.all.queue.at(time) as usize));
        for life in &self.lives {
            if jobs.len() == count || life.submit > time {
                break;
            } else if time < life.end && self.hosts_at(life.job, time).is_none() {
                jobs.push(life.job);
            }
        }
        jobs
    }

    pub fn running_at(&self, time: f64) -> Vec<u32> {
        let mut jobs = Vec::new();
        for life in &self.lives {
            if life.start <= time && time < life.end && self.hosts_at(life.job, time).is_some() {
                jobs.push(life.job);
            }
        }
        jobs
    }

    /// A job's hosts, then each level of switches up to the one that covers them, which is last.
    /// A federated job's clients are beyond the top switch.
    /// If it is not running at `time`, they are those where it ran last.
    pub fn tree(&self, job: u32, time: f64) -> Vec<u32> {
        let hosts = self.hosts_at(job, time).unwrap_or(&self.job(job).hosts);
        let mut nodes: Vec<u32> = hosts.iter().map(|share| share.host).collect();
        let is_federated = self.federation(job).is_some();
        let mut level = 0..if is_federated { nodes.len().min(1) } else { nodes.len() };
        while level.len() > usize::from(!is_federated) {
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
        if self.job(job).sync.is_none() {
            return Vec::new();
        }
        let mut nodes = self.tree(job, time);
        nodes.pop();
        nodes
    }
}

/// When the most links and GPUs are busy, or else the most GPUs.
fn busiest_moment(Series { from_s, bin_s, cables }: &Series, held: &Steps) -> f64 {
    let middle = |bin: usize| from_s + (bin as f64 + 0.5) * bin_s;
    let score = |bin: &usize| {
        let load: u64 =
            cables.iter().map(|cable| (100.0 * cable.load[*bin].sqrt()).round() as u64).sum();
        load * held.at(middle(*bin)) as u64
    };
    let bins = cables.first().map_or(0, |cable| cable.load.len());
    (0..bins).rev().max_by_key(score).map_or(held.peak_time(), middle)
}
