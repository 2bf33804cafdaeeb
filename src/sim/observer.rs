//! Tells the scheduler what policies may read of the jobs that train, and of the network.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::assignment::Placed;
use super::baseline::Baselines;
use super::fidelity::Fidelity;
use super::plan::Plan;
use super::running::RunningJobs;
use crate::base::events::Budget;
use crate::base::ids::{JobId, LinkId, NodeId};
use crate::base::units::{Time, share};
use crate::network::Network;
use crate::programs::{Details, Executor, Launch, Saving};
use crate::runtime::{ChannelSpec, Halt, Notice};
use crate::scheduler::{Cycle, Observed, Training};
use crate::topology::{Part, Topology, merge};

/// A profile is sampled this many times in each of its slices, to find its first transfer closely.
const SAMPLES_IN_A_SLICE: usize = 4;

pub(super) struct Observer {
    reads_profiles: bool,
    reads_loads: bool,
    /// The layouts that the observed cycles are of.
    placed: BTreeMap<JobId, Arc<Placed>>,
    /// By digest.
    profiles: BTreeMap<u64, Vec<f64>>,
    probes: Option<Executor>,
    /// When the cables were last read, and the picoseconds that each direction had been busy.
    read: (Time, BTreeMap<NodeId, [f64; 2]>),
}

impl Observer {
    pub fn new(reads_profiles: bool, reads_loads: bool) -> Self {
        Self {
            reads_profiles,
            reads_loads,
            placed: BTreeMap::new(),
            profiles: BTreeMap::new(),
            probes: None,
            read: (Time::ZERO, BTreeMap::new()),
        }
    }

    /// Brings `observed` up to date, and says whether the jobs in it have changed.
    pub fn observe(
        &mut self,
        plan: &Plan,
        running: &mut RunningJobs,
        observed: &mut Observed,
    ) -> bool {
        let now: BTreeMap<_, _> = running.placed().map(|(id, job)| (id, job.clone())).collect();
        let count_before = observed.jobs.len();
        observed
            .jobs
            .retain(|id, _| now.get(id).is_some_and(|it| Arc::ptr_eq(it, &self.placed[id])));
        let has_changed = observed.jobs.len() != count_before || now.len() != count_before;
        let trainer = &mut running.trainer;
        for (id, job) in &now {
            let seen = observed.jobs.entry(*id).or_insert_with(|| {
                let cycle = self.cycle(plan, job, trainer.baselines());
                Training { iterations: 0, last_iteration_s: None, cycle }
            });
            seen.iterations = trainer.iterations_done(*id).unwrap_or(seen.iterations);
            seen.last_iteration_s = trainer.last_iteration_s(*id).or(seen.last_iteration_s);
        }
        self.placed = now;
        if self.reads_loads && trainer.now() > self.read.0 {
            let now = trainer.now();
            self.read_loads(trainer.executor_mut().network(), now, observed);
        }
        has_changed
    }

    fn read_loads(&mut self, network: &dyn Network, now: Time, observed: &mut Observed) {
        let elapsed = (now - std::mem::replace(&mut self.read.0, now)).picos_f64();
        for &node in network.used_cables() {
            let busy = [LinkId::up(node), LinkId::down(node)].map(|it| network.busy_picos(it));
            let before = self.read.1.insert(node, busy).unwrap_or_default();
            observed.loads.insert(node, (busy[0] - before[0]).max(busy[1] - before[1]) / elapsed);
        }
    }

    fn cycle(&mut self, plan: &Plan, job: &Placed, baselines: &mut Baselines) -> Cycle {
        let (pace, stated) = (baselines.pace(plan, &job.blueprint), job.blueprint.channels());
        // A job that chooses its routes as it runs shows them only by running.
        let loads = match pace {
            Some(_) if stated.is_empty() && job.kind.get().saving == Saving::Attempts => {
                loads(&plan.cluster, &self.probe(plan, job, |it| it.open_channels(PROBED)))
            }
            _ => loads(&plan.cluster, stated),
        };
        let profile = match pace.zip(job.blueprint.digest()) {
            Some((pace, digest)) if self.reads_profiles && !loads.is_empty() => {
                if !self.profiles.contains_key(&digest) {
                    let profile = self.probe(plan, job, |it| profile(it, pace.period()));
                    self.profiles.insert(digest, profile);
                }
                self.profiles[&digest].clone()
            }
            _ => Vec::new(),
        };
        Cycle {
            period_s: pace.map(|pace| pace.period().seconds()),
            compute_s: pace.map_or(0.0, |pace| pace.compute().seconds()),
            loads,
            profile,
        }
    }

    /// Runs a job alone to the end of its first iteration, and has `read` go on from there.
    fn probe<R>(&mut self, plan: &Plan, job: &Placed, read: impl FnOnce(&mut Executor) -> R) -> R {
        let new = || plan.executor(Fidelity::Flow).in_lockstep().measuring();
        let (executor, earlier) = (self.probes.get_or_insert_with(new), &Details::default());
        // A profile spans up to two more, and the last iteration is unlike the others.
        let launch = Launch { job: PROBED, key: job.key, iterations: 0..5, earlier, executor };
        job.blueprint.clone().start(launch);
        let mut halt = || executor.advance(Time::NEVER, &mut { Budget::UNLIMITED });
        while matches!(halt(), Halt::Notice(_, notice) if notice != Notice::Lap) {}
        let found = read(executor);
        executor.interrupt(PROBED);
        found
    }
}

const PROBED: JobId = JobId(0);

fn loads(cluster: &Topology, channels: &[Arc<ChannelSpec>]) -> Vec<(Part, f64)> {
    let mut loads = Vec::new();
    for channel in channels {
        let cables =
            channel.route.cables.iter().map(|(cable, share)| (Part::whole(*cable), *share));
        loads.extend(cables.chain(channel.route.parts.iter().copied()).map(|(part, share)| {
            let rate =
                cluster.cable(part.cable).bandwidth.bytes_per_pico() / f64::from(part.out_of);
            (part, channel.volume() * share / rate / 1e12)
        }));
    }
    merge(&mut loads);
    loads
}

/// See [`Cycle::profile`].
fn profile(executor: &mut Executor, period: Time) -> Vec<f64> {
    let (count, start) = (Cycle::SLICES * SAMPLES_IN_A_SLICE, executor.now());
    let carried: Vec<f64> = (0..=2 * count as u64)
        .map(|sample| {
            let until = start + period * sample / count as u64;
            while let Halt::Notice(..) = executor.advance(until, &mut { Budget::UNLIMITED }) {}
            executor.bytes_carried(PROBED)
        })
        .collect();
    let first = carried.iter().take(count).rposition(|bytes| *bytes == carried[0]).unwrap_or(0);
    let ends: Vec<f64> =
        carried[first..=first + count].iter().step_by(SAMPLES_IN_A_SLICE).copied().collect();
    let total = ends[Cycle::SLICES] - ends[0];
    ends.windows(2).map(|slice| share(slice[1] - slice[0], total)).collect()
}
