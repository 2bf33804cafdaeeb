//! A set of hosts with one bit for each, for the sets that a pass narrows again and again.

use fixedbitset::{Block, FixedBitSet};

use super::request::Place;
use crate::base::ids::HostId;
use crate::topology::HostSet;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct HostMask(FixedBitSet);

impl HostMask {
    pub fn none(count: usize) -> Self {
        Self(FixedBitSet::with_capacity(count))
    }

    pub fn all(count: usize) -> Self {
        let mut mask = Self::none(count);
        mask.0.insert_range(..);
        mask
    }

    pub fn of(hosts: &HostSet, count: usize) -> Self {
        let mut mask = Self::none(count);
        mask.set(hosts, true);
        mask
    }

    /// The hosts whose amount in `free` is at least `needed`.
    pub fn with_at_least(needed: u64, free: &[u64]) -> Self {
        let blocks = free.chunks(Block::BITS as usize).map(|hosts| {
            hosts.iter().rfold(0, |block, free| block + block + Block::from(*free >= needed))
        });
        Self(FixedBitSet::with_capacity_and_blocks(free.len(), blocks))
    }

    pub fn set(&mut self, hosts: &HostSet, is_member: bool) {
        for (first, last) in hosts.runs() {
            self.0.set_range(*first as usize..*last as usize + 1, is_member);
        }
    }

    pub fn contains(&self, host: HostId) -> bool {
        self.0.contains(host.index())
    }

    pub fn covers(&self, place: &Place) -> bool {
        place.hosts().all(|host| self.contains(host))
    }

    pub fn touches(&self, place: &Place) -> bool {
        place.hosts().any(|host| self.contains(host))
    }

    pub fn remove_place(&mut self, place: &Place) {
        for host in place.hosts() {
            self.0.remove(host.index());
        }
    }

    pub fn remove_all(&mut self, other: &Self) {
        self.0.difference_with(&other.0);
    }

    pub fn hosts(&self) -> impl Iterator<Item = HostId> {
        self.0.ones().map(HostId::new)
    }

    /// Whether this has any of `hosts` that `other` lacks.
    pub fn exceeds(&self, other: &Self, hosts: &Self) -> bool {
        let blocks = self.0.as_slice().iter().zip(other.0.as_slice()).zip(hosts.0.as_slice());
        blocks.into_iter().any(|((own, other), hosts)| own & !other & hosts != 0)
    }

    pub fn keep_only(&mut self, other: &Self) {
        self.0.intersect_with(&other.0);
    }

    pub fn is_disjoint(&self, other: &Self) -> bool {
        self.0.is_disjoint(&other.0)
    }

    pub fn count_shared(&self, other: &Self) -> usize {
        self.0.intersection_count(&other.0)
    }
}
