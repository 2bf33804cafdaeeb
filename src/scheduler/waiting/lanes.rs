//! The parts of the queue that wait apart: one for each partition, list of partitions or reservation.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::base::ids::{PartitionId, ReservationId};
use crate::scheduler::resources::{HostMask, Pool, Request};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct LaneId(pub usize);

pub(crate) struct Lane {
    /// The hosts that a job at its front keeps from those behind it.
    pub hosts: HostMask,
    /// The jobs of a higher tier go first. As in Slurm, those with a reservation have the highest.
    pub tier: u64,
}

#[derive(Default)]
pub(crate) struct Lanes {
    pub all: Vec<Lane>,
    ids: BTreeMap<(Arc<[PartitionId]>, Option<ReservationId>), LaneId>,
}

impl Lanes {
    pub fn of(&mut self, request: &Request, pool: &Pool) -> LaneId {
        *self.ids.entry((request.partitions.clone(), request.reservation)).or_insert_with(|| {
            self.all.push(Lane::new(request, pool));
            LaneId(self.all.len() - 1)
        })
    }
}

impl Lane {
    fn new(request: &Request, pool: &Pool) -> Self {
        let (queues, count) = (pool.queues(), pool.cluster().hosts().len());
        if let Some(id) = request.reservation {
            let hosts = HostMask::of(&queues.reservations[id.index()].hosts, count);
            return Self { hosts, tier: u64::MAX };
        }
        let Some(first) = request.partitions.first() else {
            return Self { hosts: HostMask::all(count), tier: 1 };
        };
        let mut hosts = HostMask::none(count);
        for id in request.partitions.iter() {
            hosts.set(&queues.partition(*id).hosts, true);
        }
        Self { hosts, tier: queues.partition(*first).given.tier.into() }
    }
}
