//! How long a packet run will take, from the scenario alone.

use std::collections::BTreeMap;

use super::Simulation;
use super::plan::Fidelity;
use crate::cluster::{GpuType, Tree};
use crate::units::Time;
use crate::workload::{Job, Work};

/// The real time that one packet takes over one link, rounded from `docs/performance.md`.
const SECONDS_PER_HOP: f64 = if cfg!(target_family = "wasm") { 30e-9 } else { 22e-9 };

impl Simulation {
    /// Roughly how many seconds of real time the run needs. `None` unless it simulates packets.
    pub fn estimated_seconds(&self) -> Option<f64> {
        let plan = &self.plan;
        if plan.fidelity != Fidelity::Packet {
            return None;
        }
        let mut trees_by_size = BTreeMap::new();
        let hops = plan.workload.jobs.iter().zip(&plan.keys).filter_map(|(job, key)| {
            let preview = || {
                let shares = self.scheduler.preview(job, *key)?;
                Some(Tree::new(&plan.cluster, shares.into_iter().map(|(host, _)| host)))
            };
            let tree = trees_by_size.entry((job.gpus, &job.place)).or_insert_with(preview);
            self.hops(job, tree.as_ref()?)
        });
        Some(hops.fold(0.0, |sum, hops| sum + hops) * SECONDS_PER_HOP)
    }

    fn hops(&self, job: &Job, tree: &Tree) -> Option<f64> {
        let settings = &self.plan.training;
        let (model, protocol) = (job.work.model()?, settings.protocol);
        let packets: u64 = model.tensors().map(|size| protocol.packets(size)).sum();
        let iterations = match job.work {
            Work::Iterations { count, .. } => count,
            Work::Fixed(_) | Work::Moldable(_) => return None,
            Work::Filling { duration, .. } => {
                let per_packet =
                    protocol.path(&self.plan.cluster, tree).picos_per_packet(protocol.slots);
                let gpu: GpuType = self.plan.cluster.hosts()[tree.hosts()[0].index()].gpu;
                duration
                    .count_of(
                        model.compute(gpu).max(Time::from_picos_f64(per_packet * packets as f64)),
                    )
                    .max(1)
            }
        };
        Some(iterations as f64 * packets as f64 * tree.links().count() as f64)
    }
}
