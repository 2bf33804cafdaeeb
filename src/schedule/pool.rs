//! What is free on each host, and the room that this leaves for one job.

use std::sync::Arc;

use super::need::Need;
use crate::cluster::Cluster;
use crate::ids::HostId;

/// A job's units by host.
pub(crate) type Shares = Vec<(HostId, u32)>;

/// Free GPUs, cores and memory. A resource that the cluster does not state has no entries.
#[derive(Clone)]
pub(crate) struct Pool {
    pub cluster: Arc<Cluster>,
    /// By resource, and then by host.
    free: [Vec<u64>; 3],
    totals: [u128; 3],
}

impl Pool {
    pub fn idle(cluster: Arc<Cluster>) -> Self {
        let everywhere = |amount: Option<u64>| {
            amount.map_or(Vec::new(), |amount| vec![amount; cluster.hosts().len()])
        };
        let free = [
            cluster.hosts().iter().map(|host| host.gpus.into()).collect(),
            everywhere(cluster.cpus.map(u64::from)),
            everywhere(cluster.memory.map(|bytes| bytes.0)),
        ];
        Self { totals: free.each_ref().map(|free| total(free)), free, cluster }
    }

    /// Whether enough is free in all, wherever it is.
    pub fn has_enough(&self, need: &Need) -> bool {
        self.totals.iter().zip(need.amounts()).all(|(total, amount)| *total >= amount.into())
    }

    /// Whether exactly these shares are free.
    pub fn holds(&self, need: &Need, shares: &Shares) -> bool {
        shares.iter().all(|(host, units)| self.units_on(need, *host) >= *units)
    }

    pub fn take(&mut self, need: &Need, shares: &Shares) {
        self.for_each_part(need, shares, |free, total, part| {
            (*free, *total) = (*free - part, *total - u128::from(part))
        });
    }

    pub fn give(&mut self, need: &Need, shares: &Shares) {
        self.for_each_part(need, shares, |free, total, part| {
            (*free, *total) = (*free + part, *total + u128::from(part))
        });
    }

    fn for_each_part(
        &mut self,
        need: &Need,
        shares: &Shares,
        change: impl Fn(&mut u64, &mut u128, u64),
    ) {
        for (resource, amount) in
            need.amounts().into_iter().enumerate().filter(|(_, amount)| *amount > 0)
        {
            for (host, units) in shares {
                change(
                    &mut self.free[resource][host.index()],
                    &mut self.totals[resource],
                    need.part(amount, *units),
                );
            }
        }
    }

    /// Keeps only what is free in `other` too.
    pub fn intersect(&mut self, other: &Self) {
        for (resource, free) in self.free.iter_mut().enumerate() {
            free.iter_mut()
                .zip(&other.free[resource])
                .for_each(|(ours, theirs)| *ours = (*ours).min(*theirs));
            self.totals[resource] = total(free);
        }
    }

    /// How many of a job's units a host has room for. It can be more than the job has.
    pub fn units_on(&self, need: &Need, host: HostId) -> u32 {
        let asked = self.free.iter().zip(need.amounts()).filter(|(_, amount)| *amount > 0);
        let units = asked.map(|(free, amount)| need.units_in(amount, free[host.index()])).min();
        // Where nothing counts its units, a host has room for the whole job and no more.
        let most = if need.gpus > 0 || need.cpus > 0 { u32::MAX } else { need.units };
        units.map_or(most, |units| units.min(most.into()) as u32)
    }

    /// The most units of a job that any one host has room for.
    pub fn largest_host(&self, need: &Need) -> u32 {
        self.room(need, 0).free.into_iter().max().unwrap_or(0)
    }

    /// `largest_host` is that of the idle cluster.
    pub fn room(&self, need: &Need, largest_host: u32) -> Room<'_> {
        let free: Vec<u32> = if need.amounts() == [need.units.into(), 0, 0] {
            self.free[0].iter().map(|gpus| *gpus as u32).collect()
        } else {
            (0..self.free[0].len()).map(|host| self.units_on(need, HostId::new(host))).collect()
        };
        Room {
            cluster: &self.cluster,
            pool: self,
            total: free.iter().map(|units| u64::from(*units)).sum(),
            free,
            largest_host,
        }
    }
}

fn total(free: &[u64]) -> u128 {
    free.iter().map(|amount| u128::from(*amount)).sum()
}

/// How many of one job's units each host has room for. It is all that a placement policy sees.
pub(crate) struct Room<'a> {
    pub cluster: &'a Cluster,
    pool: &'a Pool,
    free: Vec<u32>,
    total: u64,
    /// The most that any host would hold if it were idle.
    pub largest_host: u32,
}

impl Room<'_> {
    /// Every host with its room, in ascending order.
    pub fn hosts(&self) -> impl Iterator<Item = (HostId, u32)> + Clone + '_ {
        self.free.iter().enumerate().map(|(host, free)| (HostId::new(host), *free))
    }

    pub fn has_free(&self, units: u32) -> bool {
        self.total >= units.into()
    }

    pub fn is_idle(&self, host: HostId) -> bool {
        let [gpus, cpus, _] = self.pool.free.each_ref().map(|free| free.get(host.index()).copied());
        gpus == Some(self.cluster.hosts()[host.index()].gpus.into())
            && cpus == self.cluster.cpus.map(u64::from)
    }

    /// The hosts that a job can use if it stays whole whenever an idle host could hold it.
    pub fn usable_whole_or_spanning(
        &self,
        units: u32,
    ) -> impl Iterator<Item = (HostId, u32)> + Clone + '_ {
        let needed = if units <= self.largest_host { units } else { 1 };
        self.hosts().filter(move |(_, free)| *free >= needed)
    }
}

/// Takes all that each of `hosts` has until it has `units`.
pub(super) fn fill(units: u32, hosts: impl Iterator<Item = (HostId, u32)>) -> Option<Shares> {
    let (mut shares, mut missing) = (Shares::new(), units);
    for (host, free) in hosts {
        shares.push((host, free.min(missing)));
        missing = missing.saturating_sub(free);
        if missing == 0 {
            return Some(shares);
        }
    }
    None
}
