//! Where the map shows what each running job holds.

use super::geometry::Geometry;
use crate::canvas::Rect;
use crate::results::Run;

/// What has been given out on one host.
#[derive(Clone, Default)]
struct Taken {
    /// How many jobs are on each shared GPU.
    slots: Vec<u32>,
    cores: u32,
    tallies: u32,
}

/// A whole GPU, a band of a shared one, a slice of a host without GPUs, or else a small mark.
pub fn holdings(run: &Run, geometry: &Geometry, running: &[u32], time: f64) -> Vec<(u32, Rect)> {
    let mut taken = vec![Taken::default(); geometry.host_count];
    let mut holdings = Vec::new();
    for &job in running {
        for share in run.hosts_at(job, time).unwrap_or_default() {
            let (host, taken) = (run.node(share.host), &mut taken[share.host as usize]);
            if !share.gpus.is_empty() {
                let gpu = geometry.gpus(share.host, host.gpus);
                let slots = host.jobs_per_gpu;
                for &index in &share.gpus {
                    holdings.push((job, taken.slot(gpu(index), index as usize, slots)));
                }
            } else if let Some(cores) = host.cpus
                && host.gpus == 0
            {
                holdings.push((job, taken.slice(geometry.inside(share.host), share.cpus, cores)));
            } else {
                holdings.push((job, geometry.tally(share.host, taken.tallies)));
                taken.tallies += 1;
            }
        }
    }
    holdings
}

impl Taken {
    /// A shared GPU fills from its foot.
    fn slot(&mut self, gpu: Rect, index: usize, slots: u32) -> Rect {
        if slots <= 1 {
            return gpu;
        }
        self.slots.resize(self.slots.len().max(index + 1), 0);
        self.slots[index] += 1;
        let band = gpu.cell(slots.saturating_sub(self.slots[index]) as usize, 1, slots as usize);
        Rect { height: apart(band.height), ..band }
    }

    fn slice(&mut self, host: Rect, cores: u32, of: u32) -> Rect {
        let core = host.width / f64::from(of.max(1));
        let x = host.x + core * f64::from(self.cores);
        self.cores += cores;
        Rect { x, width: apart(core * f64::from(cores)), ..host }
    }
}

/// Leaves a hairline between neighbours where there is room for one.
fn apart(length: f64) -> f64 {
    if length > 4.0 { length - 1.0 } else { length }
}
