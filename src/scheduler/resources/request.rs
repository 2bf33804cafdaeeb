//! What a job asks of hosts, and the place that it is given.

use std::sync::Arc;

use crate::base::ids::{HostId, PartitionId, ReservationId};
use crate::base::units::Time;
use crate::topology::{HostSet, Topology};
use crate::workload::{GpuMemory, Job, Queues, Work};

/// A job's units by host.
pub(crate) type Shares = Vec<(HostId, u32)>;

/// A host, and the position of a GPU among those of the host that jobs may use.
pub(crate) type Seat = (HostId, u32);

/// Where a job runs, or would run.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Place {
    pub shares: Shares,
    /// The job's GPUs in ascending order, on the hosts where it matters which ones it has.
    pub seats: Vec<Seat>,
    /// The places of its request's later parts, until they start.
    pub later_parts: Vec<Place>,
}

impl Place {
    /// Its hosts, with those of any later parts.
    pub fn hosts(&self) -> impl Iterator<Item = HostId> + '_ {
        let later = self.later_parts.iter().flat_map(|part| &part.shares);
        self.shares.iter().chain(later).map(|(host, _)| *host)
    }
}

/// A job is placed in *units*: its GPUs, or its cores if it has no GPUs. Each host gives cores and
/// memory in proportion to the units that it holds. What the cluster does not state is not needed.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Request {
    pub units: u32,
    pub gpus: u32,
    pub cpus: u64,
    pub memory: u64,
    /// The shares that the job states. The list is empty if the placement policy chooses.
    pub place: Shares,
    /// The hosts that the job may use. `None` allows any.
    pub hosts: Option<HostSet>,
    /// The job runs within one of these, if there are any.
    pub partitions: Arc<[PartitionId]>,
    /// How many hosts the job has, in parts as equal as can be, unless the placement policy chooses.
    pub host_count: Option<u32>,
    pub reservation: Option<ReservationId>,
    /// The job's estimate, if it could run into a reservation. Otherwise zero, so that more are alike.
    pub length: Time,
    /// The parts that must start with the job, each with the most units that one idle host holds.
    pub later_parts: Vec<(Request, u32)>,
    /// The GPUs that the job names, in ascending order.
    pub named_gpus: Vec<Seat>,
    /// What the job needs of each GPU's memory, if that is known and the cluster shares GPUs.
    pub gpu_memory: Option<Arc<GpuMemory>>,
    /// Whether the job's traffic leaves the cluster through the top switch.
    pub needs_outside: bool,
}

impl Request {
    pub fn of(job: &Job, cluster: &Topology) -> Self {
        let (hosts, cpus) = (cluster.hosts(), job.fewest_cpus());
        let seat =
            |&(host, index): &(HostId, u32)| Some((host, hosts[host.index()].position_of(index)?));
        Self {
            units: if job.gpus > 0 { job.gpus } else { cpus.max(1) },
            gpus: job.gpus,
            // Either every host states a resource or none does.
            cpus: if hosts[0].cpus.is_some() { cpus.into() } else { 0 },
            memory: if hosts[0].memory.is_some() { job.memory.0 } else { 0 },
            place: job.place.clone(),
            hosts: job.constraint.as_ref().map(|constraint| constraint.hosts.clone()),
            partitions: job.constraint.as_ref().map(|it| it.partitions.clone()).unwrap_or_default(),
            host_count: if let Work::Moldable(_) = job.work { Some(1) } else { job.host_count },
            reservation: job.reservation,
            length: Time::ZERO,
            later_parts: Vec::new(),
            named_gpus: job.named_gpus.iter().filter_map(seat).collect(),
            gpu_memory: job.gpu_memory.clone(),
            needs_outside: job.work.federation().is_some(),
        }
    }

    /// The same request, for a job of this `estimate` that joins the queue at `now`.
    pub fn lasting(self, estimate: Time, now: Time, queues: &Queues) -> Self {
        let mut foreseen = queues.reservations.iter().filter(|reservation| !reservation.is_drain);
        let could_meet_one = foreseen.any(|reservation| reservation.during.start > now);
        Self { length: if could_meet_one { estimate } else { Time::ZERO }, ..self }
    }

    /// The units that a host must have room for, to be of any use.
    pub fn least_on_a_host(&self) -> u32 {
        self.host_count.map_or(1, |count| self.units.div_ceil(count))
    }

    /// A request for nothing but `gpus` GPUs, among `hosts`.
    pub fn for_gpus(gpus: u32, hosts: Option<HostSet>) -> Self {
        Self { units: gpus, gpus, hosts, ..Self::default() }
    }

    pub fn allows(&self, host: HostId) -> bool {
        self.hosts.as_ref().is_none_or(|hosts| hosts.contains(host))
    }

    /// The job's GPUs, cores and memory.
    pub fn amounts(&self) -> [u64; 3] {
        [self.gpus.into(), self.cpus, self.memory]
    }

    /// What `units` of the job's units take of one of its `amounts`, rounded up.
    pub fn part(&self, amount: u64, units: u32) -> u64 {
        if amount == u64::from(self.units) {
            return units.into();
        }
        (u128::from(amount) * u128::from(units)).div_ceil(self.units.into()) as u64
    }

    /// How many of the job's units can have their part of `amount` out of `free`.
    pub fn units_in(&self, amount: u64, free: u64) -> u64 {
        if amount == u64::from(self.units) {
            return free;
        }
        (u128::from(free) * u128::from(self.units) / u128::from(amount))
            .try_into()
            .unwrap_or(u64::MAX)
    }
}

/// The part of `seats`, which are in ascending order, that is on `host`.
pub(super) fn seats_on(seats: &[Seat], host: HostId) -> &[Seat] {
    let from = seats.partition_point(|(other, _)| *other < host);
    &seats[from..seats.partition_point(|(other, _)| *other <= host)]
}
