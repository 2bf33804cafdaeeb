//! Which GPUs are free.

use std::sync::Arc;

use crate::cluster::Cluster;
use crate::ids::HostId;

/// GPU counts by host.
pub(crate) type Shares = Vec<(HostId, u32)>;

/// GPU indices by host, in ascending order.
pub(crate) type Allocation = Vec<(HostId, Vec<u32>)>;

pub(crate) struct Pool {
    pub cluster: Arc<Cluster>,
    /// By host.
    free: Vec<u32>,
    total_free: u64,
    largest_host: u32,
    /// By host and GPU. A host's list grows as its GPUs are first used.
    is_taken: Vec<Vec<bool>>,
}

impl Pool {
    pub fn idle(cluster: Arc<Cluster>) -> Self {
        let free: Vec<u32> = cluster.hosts().iter().map(|host| host.gpus).collect();
        Self {
            total_free: cluster.total_gpus(),
            largest_host: free.iter().copied().max().unwrap_or(0),
            is_taken: vec![Vec::new(); free.len()],
            free,
            cluster,
        }
    }

    pub fn free(&self, host: HostId) -> u32 {
        self.free[host.index()]
    }

    /// Every host with its free GPUs, in ascending order.
    pub fn hosts(&self) -> impl DoubleEndedIterator<Item = (HostId, u32)> + Clone + '_ {
        self.free.iter().enumerate().map(|(host, free)| (HostId::new(host), *free))
    }

    pub fn host_count(&self) -> usize {
        self.free.len()
    }

    pub fn has_free(&self, gpus: u32) -> bool {
        self.total_free >= gpus.into()
    }

    /// What one host must have free for a job that stays whole if any host could hold it.
    pub fn needed_on_a_host(&self, gpus: u32) -> u32 {
        if gpus <= self.largest_host { gpus } else { 1 }
    }

    /// Whether a job that stays whole, if any host could hold it, can start.
    pub fn fits_whole_or_spanning(&self, gpus: u32) -> bool {
        let needed = self.needed_on_a_host(gpus);
        self.has_free(gpus) && self.free.iter().any(|free| *free >= needed)
    }

    /// Takes the lowest-numbered free GPUs of each host.
    pub fn take(&mut self, mut shares: Shares) -> Allocation {
        shares.sort_unstable();
        let take = |(host, count): (HostId, u32)| {
            self.free[host.index()] -= count;
            self.total_free -= u64::from(count);
            let is_taken = &mut self.is_taken[host.index()];
            let is_free = |gpu: &u32| !is_taken.get(*gpu as usize).copied().unwrap_or(false);
            let gpus: Vec<u32> = (0..).filter(is_free).take(count as usize).collect();
            is_taken.resize(
                is_taken.len().max(gpus.last().map_or(0, |last| *last as usize + 1)),
                false,
            );
            gpus.iter().for_each(|gpu| is_taken[*gpu as usize] = true);
            (host, gpus)
        };
        shares.into_iter().map(take).collect()
    }

    pub fn release(&mut self, allocation: &Allocation) {
        for (host, gpus) in allocation {
            self.free[host.index()] += gpus.len() as u32;
            self.total_free += gpus.len() as u64;
            gpus.iter().for_each(|gpu| self.is_taken[host.index()][*gpu as usize] = false);
        }
    }
}
