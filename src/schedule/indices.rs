//! Which of a host's GPUs each job has.

use super::Shares;
use crate::ids::HostId;

/// GPU indices by host, in ascending order. A job without GPUs has hosts with none.
pub(crate) type Allocation = Vec<(HostId, Vec<u32>)>;

/// By host and GPU. A host's list grows as its GPUs are first used.
pub(super) struct Indices(Vec<Vec<bool>>);

impl Indices {
    pub fn new(host_count: usize) -> Self {
        Self(vec![Vec::new(); host_count])
    }

    /// Takes the lowest-numbered free GPUs of each host.
    pub fn take(&mut self, shares: &Shares, has_gpus: bool) -> Allocation {
        let take = |&(host, units): &(HostId, u32)| {
            let is_taken = &mut self.0[host.index()];
            let is_free = |gpu: &u32| !is_taken.get(*gpu as usize).copied().unwrap_or(false);
            let gpus: Vec<u32> =
                (0..).filter(is_free).take(if has_gpus { units as usize } else { 0 }).collect();
            is_taken.resize(
                is_taken.len().max(gpus.last().map_or(0, |last| *last as usize + 1)),
                false,
            );
            gpus.iter().for_each(|gpu| is_taken[*gpu as usize] = true);
            (host, gpus)
        };
        shares.iter().map(take).collect()
    }

    pub fn release(&mut self, allocation: &Allocation) {
        for (host, gpus) in allocation {
            gpus.iter().for_each(|gpu| self.0[host.index()][*gpu as usize] = false);
        }
    }
}
