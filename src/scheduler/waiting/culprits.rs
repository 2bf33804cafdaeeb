//! Who made each job wait. The log names a few jobs for each reason, at a small fixed cost per start.

use std::cmp::Reverse;
use std::ops::Range;

use super::lanes::LaneId;
use super::reasons::WaitReason;
use crate::base::ids::JobId;
use crate::base::table::JobTable;
use crate::base::units::Time;
use crate::scheduler::quota::Hold;
use crate::scheduler::resources::Shares;

/// A reader can take in three names for a reason, and every job of a long trace stores this many.
const MOST_NAMED: usize = 3;

/// A short list of different jobs. Once it is full, further jobs are left out.
#[derive(Clone, Copy, Debug, Default)]
struct NamedJobs([Option<JobId>; MOST_NAMED]);

impl NamedJobs {
    fn add(&mut self, job: JobId) {
        if let Some(place) = self.0.iter_mut().find(|place| place.is_none_or(|named| named == job))
        {
            *place = Some(job);
        }
    }

    /// The jobs with the largest times.
    fn top(candidates: impl Iterator<Item = (Time, JobId)>) -> Self {
        // The best is first. A job can be a candidate on each of its hosts.
        let mut best = [None::<(Time, Reverse<JobId>)>; MOST_NAMED];
        for (time, job) in candidates {
            let same = best.iter().position(|it| it.is_some_and(|(_, named)| named.0 == job));
            let (rival, candidate) = (same.unwrap_or(MOST_NAMED - 1), Some((time, Reverse(job))));
            if candidate > best[rival] {
                let place = best[..rival].partition_point(|it| *it > candidate);
                best[rival] = candidate;
                best[place..=rival].rotate_right(1);
            }
        }
        Self(best.map(|it| it.map(|(_, job)| job.0)))
    }
}

/// Who was responsible for one job's waits.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Culprits {
    /// Of the jobs that left the hosts that this job then got, those that held them for most of its wait.
    holders: NamedJobs,
    /// The jobs that were longest at the front while this job waited.
    ahead: NamedJobs,
    /// The first jobs that this job was stopped for.
    evictors: NamedJobs,
    /// The limit that held this job last.
    pub hold: Option<Hold>,
}

impl Culprits {
    pub fn jobs(&self, reason: WaitReason) -> impl Iterator<Item = JobId> + use<> {
        let named = match reason {
            WaitReason::NoCapacity | WaitReason::Fragmented => self.holders,
            WaitReason::BehindAnotherJob => self.ahead,
            WaitReason::Preempted => self.evictors,
            _ => NamedJobs::default(),
        };
        named.0.into_iter().flatten()
    }
}

/// A time for which one job held something.
#[derive(Clone)]
struct Spell {
    job: JobId,
    during: Range<Time>,
    /// How many later spells have been at least as long.
    longer_ones_since: usize,
}

/// The past spells that can still be among the longest within some wait.
///
/// A spell that ended later and lasted as long overlaps any wait that reaches the present at least
/// as much. So a spell that enough others have outdone is forgotten, and few are ever kept.
#[derive(Clone, Default)]
struct Spells(Vec<Spell>);

impl Spells {
    fn add(&mut self, job: JobId, during: Range<Time>) {
        let length = |during: &Range<Time>| during.end - during.start;
        self.0.retain_mut(|spell| {
            spell.longer_ones_since += usize::from(length(&spell.during) <= length(&during));
            spell.longer_ones_since <= MOST_NAMED
        });
        self.0.push(Spell { job, during, longer_ones_since: 0 });
    }

    /// How much of each spell came after `start`, for those that have such a part.
    fn since(&self, start: Time) -> impl Iterator<Item = (Time, JobId)> {
        let recent = self.0.iter().rev().take_while(move |spell| spell.during.end > start);
        recent.map(move |spell| (spell.during.end - spell.during.start.max(start), spell.job))
    }
}

/// The jobs that have been blocked at the front of one lane.
#[derive(Clone, Default)]
struct Fronts {
    past: Spells,
    /// The job that is blocked there now, and since when.
    present: Option<(JobId, Time)>,
}

impl Fronts {
    fn set(&mut self, front: Option<JobId>, now: Time) {
        if self.present.map(|(job, _)| job) != front
            && let Some((job, since)) =
                std::mem::replace(&mut self.present, front.map(|it| (it, now)))
        {
            self.past.add(job, since..now);
        }
    }

    /// How long each job other than `job` was at the front during its `wait`.
    fn during(&self, job: JobId, wait: Range<Time>) -> impl Iterator<Item = (Time, JobId)> {
        let present = self.present.map(|(job, since)| (wait.end.since(since.max(wait.start)), job));
        let overlaps = self.past.since(wait.start).chain(present);
        overlaps.filter(move |(time, other)| *time > Time::ZERO && *other != job)
    }
}

pub(crate) struct CulpritLog {
    by_job: JobTable<Culprits>,
    /// By host, the runs that have ended on it.
    runs: Vec<Spells>,
    /// By lane.
    fronts: Vec<Fronts>,
}

impl CulpritLog {
    pub fn new(job_count: usize, host_count: usize) -> Self {
        Self {
            by_job: JobTable::new(job_count),
            runs: vec![Spells::default(); host_count],
            fronts: Vec::new(),
        }
    }

    /// The culprits of `job`, with the limit that held it last.
    pub fn of(&self, job: JobId, hold: Option<Hold>) -> Culprits {
        Culprits { hold, ..self.by_job[job] }
    }

    pub fn forget(&mut self, job: JobId) {
        self.by_job.remove(job);
    }

    /// Takes the job that holds up each lane, if one does.
    pub fn record_fronts(&mut self, by_lane: impl Iterator<Item = Option<JobId>>, now: Time) {
        for (lane, front) in by_lane.enumerate() {
            if lane == self.fronts.len() {
                self.fronts.push(Fronts::default());
            }
            self.fronts[lane].set(front, now);
        }
    }

    pub fn record_leave(&mut self, job: JobId, shares: &Shares, held: Range<Time>) {
        for (host, _) in shares {
            self.runs[host.index()].add(job, held.clone());
        }
    }

    pub fn record_eviction(&mut self, job: JobId, evictor: JobId) {
        // A policy can preempt a job for nobody.
        if evictor != job {
            self.by_job[job].evictors.add(evictor);
        }
    }

    /// Names the culprits of a job that first starts at the end of `wait`.
    pub fn record_start(&mut self, job: JobId, lane: LaneId, shares: &Shares, wait: Range<Time>) {
        if wait.is_empty() {
            return;
        }
        let runs = shares.iter().flat_map(|(host, _)| self.runs[host.index()].since(wait.start));
        let holders = NamedJobs::top(runs);
        let fronts = self.fronts.get(lane.0);
        let ahead = fronts.map(|it| NamedJobs::top(it.during(job, wait))).unwrap_or_default();
        let culprits = &mut self.by_job[job];
        (culprits.holders, culprits.ahead) = (holders, ahead);
    }
}
