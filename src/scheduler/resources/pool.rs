//! What is free on each host.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use super::mask::HostMask;
use super::request::{Place, Request, Seat, Shares, seats_on};
use super::seats::HostSeats;
use crate::base::ids::HostId;
use crate::base::units::Time;
use crate::topology::{HostSet, Island, Topology};
use crate::workload::Queues;

/// The position of GPUs in every array by resource.
const GPUS: usize = 0;

/// Free GPUs, cores and memory. A resource that the cluster does not state has no entries, and a
/// shared GPU counts once for each job that it can hold.
#[derive(Clone)]
pub(crate) struct Pool {
    cluster: Arc<Topology>,
    queues: Arc<Queues>,
    /// When this is what is free. A pool without a time knows no reservations.
    time: Option<Time>,
    /// The free amounts by resource, and then by host.
    free: [Vec<u64>; 3],
    totals: [u128; 3],
    /// The hosts whose GPUs are told apart.
    seats: BTreeMap<HostId, HostSeats>,
    /// What is alive. It is `None` while nothing is dead.
    islands: Option<Arc<[Island]>>,
}

impl Pool {
    pub fn idle(cluster: Arc<Topology>, queues: Arc<Queues>) -> Self {
        let hosts = cluster.hosts();
        let free: [Vec<u64>; 3] = [
            hosts.iter().map(|host| host.seats()).collect(),
            hosts.iter().filter_map(|host| host.cpus.map(u64::from)).collect(),
            hosts.iter().filter_map(|host| Some(host.memory?.0)).collect(),
        ];
        let sharing = (0..).map(HostId).zip(hosts).filter(|(_, host)| host.jobs_per_gpu > 1);
        let seats = sharing.map(|(id, host)| (id, HostSeats::idle(id, host))).collect();
        let totals = free.each_ref().map(|free| total(free));
        Self { cluster, queues, time: None, free, totals, seats, islands: None }
    }

    pub fn cluster(&self) -> &Topology {
        &self.cluster
    }

    pub fn queues(&self) -> &Queues {
        &self.queues
    }

    pub fn time(&self) -> Option<Time> {
        self.time
    }

    pub fn set_time(&mut self, time: Time) {
        self.time = Some(time);
    }

    pub fn without_reservations(&self) -> Self {
        Self { time: None, ..self.clone() }
    }

    pub fn set_islands(&mut self, islands: Option<Arc<[Island]>>) {
        self.islands = islands;
    }

    /// This pool, with the same hosts and switches dead as in `other`.
    pub fn with_failures_of(&self, other: &Self) -> Self {
        Self { islands: other.islands.clone(), ..self.clone() }
    }

    /// Whether the same hosts and switches are dead in `other`, and the same GPUs are told apart.
    pub fn is_like(&self, other: &Self) -> bool {
        let islands = |pool: &Self| pool.islands.as_ref().map(|it| it.as_ptr());
        islands(self) == islands(other) && self.seats.len() == other.seats.len()
    }

    pub fn has_failures(&self) -> bool {
        self.islands.is_some()
    }

    /// The sets of hosts within one of which `request` must be placed, or `None` if nothing is dead.
    pub fn islands_for(
        &self,
        request: &Request,
    ) -> Option<impl Iterator<Item = &HostSet> + use<'_>> {
        let needs_outside = request.needs_outside;
        let islands = self.islands.as_ref()?.iter();
        let suitable = islands.filter(move |island| island.reaches_outside || !needs_outside);
        Some(suitable.map(|island| &island.hosts))
    }

    /// Whether all of `hosts` are up, and reach each other and whatever else `request` must reach.
    pub fn connects(
        &self,
        request: &Request,
        hosts: impl IntoIterator<Item = HostId> + Clone,
    ) -> bool {
        let holds_all =
            |island: &HostSet| hosts.clone().into_iter().all(|host| island.contains(host));
        self.islands_for(request).is_none_or(|mut islands| islands.any(holds_all))
    }

    pub fn tells_gpus_apart(&self, host: HostId) -> bool {
        self.seats.contains_key(&host)
    }

    /// Tells the GPUs of `host` apart from now on. Jobs that already run there must then be seated.
    pub fn tell_gpus_apart(&mut self, host: HostId) {
        self.seats.insert(host, HostSeats::idle(host, &self.cluster.hosts()[host.index()]));
    }

    pub fn free_gpus(&self) -> u64 {
        self.totals[GPUS] as u64
    }

    /// Whether enough is free in all, wherever it is.
    pub fn has_enough(&self, request: &Request) -> bool {
        self.totals.iter().zip(request.amounts()).all(|(total, amount)| *total >= amount.into())
    }

    /// The free GPUs, cores and memory of the hosts that a job may use. A GPU with too little
    /// memory left for the job does not count.
    pub fn totals_for(&self, request: &Request) -> [u128; 3] {
        if request.hosts.is_none() && request.gpu_memory.is_none() && !self.has_failures() {
            return self.totals;
        }
        let mut totals = [0; 3];
        for host in self.hosts() {
            if !request.allows(host) || !self.connects(request, [host]) {
                continue;
            }
            let mut free = self.free_on(host).map(Option::unwrap_or_default);
            if request.gpu_memory.is_some()
                && let Some(seats) = self.seats.get(&host)
            {
                let positions = 0..self.cluster.hosts()[host.index()].gpus();
                let roomy = positions.filter(|position| seats.has_room(request, *position));
                free[GPUS] = roomy.map(|position| u64::from(seats.free_seats(position))).sum();
            }
            for (total, free) in totals.iter_mut().zip(free) {
                *total += u128::from(free);
            }
        }
        totals
    }

    /// A host's free GPUs, cores and memory. `None` is no limit.
    pub fn free_on(&self, host: HostId) -> [Option<u64>; 3] {
        self.free.each_ref().map(|free| free.get(host.index()).copied())
    }

    /// Whether exactly this place is free. A place that was chosen on a host before its GPUs were
    /// told apart never is.
    pub fn holds(&self, request: &Request, place: &Place) -> bool {
        let is_seated = |(host, _): &(HostId, u32)| {
            !self.tells_gpus_apart(*host) || !seats_on(&place.seats, *host).is_empty()
        };
        self.has_room(request, &place.shares)
            && place.seats.iter().all(|(host, gpu)| self.seats[host].has_room(request, *gpu))
            && (request.gpus == 0 || place.shares.iter().all(is_seated))
            && self.holds_later_parts(request, place)
    }

    fn holds_later_parts(&self, request: &Request, place: &Place) -> bool {
        if place.later_parts.is_empty() {
            return true;
        }
        let mut rest = self.clone();
        rest.take(request, &Place { later_parts: Vec::new(), ..place.clone() });
        later_parts(request, place).all(|(request, place)| {
            let is_free = rest.holds(request, place);
            if is_free {
                rest.take(request, place);
            }
            is_free
        })
    }

    pub fn has_room(&self, request: &Request, shares: &Shares) -> bool {
        shares.iter().all(|(host, units)| self.units_on(request, *host) >= *units)
            && self.connects(request, shares.iter().map(|(host, _)| *host))
    }

    /// Chooses GPUs on the hosts that tell them apart: the least busy, and then the lowest.
    pub fn seat(&self, request: &Request, shares: Shares) -> Place {
        let mut chosen = Vec::new();
        for &(host, units) in &shares {
            let Some(seats) = self.seats_for(request, host) else { continue };
            let mut gpus: Vec<u32> = seats.available(request).collect();
            if !self.cluster.fills_gpus_in_order {
                gpus.sort_by_key(|gpu| Reverse(seats.free_seats(*gpu)));
            }
            chosen.extend(gpus.into_iter().take(units as usize).map(|gpu| (host, gpu)));
        }
        chosen.sort();
        Place { shares, seats: chosen, later_parts: Vec::new() }
    }

    pub fn take(&mut self, request: &Request, place: &Place) {
        self.change_amounts(request, &place.shares, |free, part| free - part);
        for seat in &place.seats {
            self.take_seat(request, *seat);
        }
        for (request, place) in later_parts(request, place) {
            self.take(request, place);
        }
    }

    pub fn take_seat(&mut self, request: &Request, (host, gpu): Seat) {
        self.seats_mut(host).take(request, gpu);
    }

    pub fn give(&mut self, request: &Request, place: &Place) {
        self.change_amounts(request, &place.shares, |free, part| free + part);
        for &(host, gpu) in &place.seats {
            self.seats_mut(host).give(request, gpu);
        }
        for (request, place) in later_parts(request, place) {
            self.give(request, place);
        }
    }

    /// How many of a job's units each host has room for. That can be more than the job has.
    pub fn units_by_host(&self, request: &Request) -> Vec<u32> {
        let is_plain = request.amounts() == [request.units.into(), 0, 0] && request.hosts.is_none();
        if is_plain && self.seats.is_empty() {
            return self.free[GPUS].iter().map(|gpus| *gpus as u32).collect();
        }
        let mut units = vec![0; self.free[GPUS].len()];
        for host in self.usable_hosts(request).hosts() {
            units[host.index()] = self.units_on(request, host);
        }
        units
    }

    /// The hosts that have room for a part of the job.
    pub fn usable_hosts(&self, request: &Request) -> HostMask {
        let (count, least) = (self.free[GPUS].len(), request.least_on_a_host());
        let mut usable = request
            .hosts
            .as_ref()
            .map_or_else(|| HostMask::all(count), |it| HostMask::of(it, count));
        for (free, amount) in
            self.free.iter().zip(request.amounts()).filter(|(_, amount)| *amount > 0)
        {
            usable.keep_only(&HostMask::with_at_least(request.part(amount, least), free));
        }
        usable
    }

    /// The most units of a job that any one host has room for.
    pub fn largest_host(&self, request: &Request) -> u32 {
        self.units_by_host(request).into_iter().max().unwrap_or(0)
    }

    pub fn hosts(&self) -> impl ExactSizeIterator<Item = HostId> + use<> {
        (0..self.free[GPUS].len()).map(HostId::new)
    }

    /// The pool as one list of numbers, for a calendar that follows each of them through time.
    ///
    /// The list has every host's GPUs, then their cores and their memory, and then the GPUs that are told
    /// apart. A place is free for a time if each number's least value in that time has room for it.
    pub fn amounts(&self) -> Vec<u64> {
        let of_gpus = self.seats.values().flat_map(HostSeats::amounts);
        self.free.iter().flatten().copied().chain(of_gpus).collect()
    }

    /// `amount` is asked for each position in turn.
    pub fn set_amounts(&mut self, mut amount: impl FnMut(usize) -> u64) {
        let mut positions = 0..;
        let mut next = || positions.next().map_or(0, &mut amount);
        for (free, sum) in self.free.iter_mut().zip(&mut self.totals) {
            free.fill_with(&mut next);
            *sum = total(free);
        }
        for seats in self.seats.values_mut() {
            seats.set_amounts(&mut next);
        }
    }

    /// The positions of which a job takes something at `place`, each with how much.
    pub fn amounts_taken(&self, request: &Request, place: &Place) -> Vec<(usize, u64)> {
        let (mut taken, mut first) = (Vec::new(), 0);
        for (free, amount) in self.free.iter().zip(request.amounts()) {
            if amount > 0 {
                let parts = place.shares.iter();
                taken.extend(
                    parts.map(|(host, it)| (first + host.index(), request.part(amount, *it))),
                );
            }
            first += free.len();
        }
        for &(host, gpu) in &place.seats {
            let before: usize = self.seats.range(..host).map(|(_, it)| it.amount_count()).sum();
            let own = HostSeats::amounts_taken(request, gpu);
            taken.extend(own.map(|(position, amount)| (first + before + position, amount)));
        }
        for (request, place) in later_parts(request, place) {
            taken.extend(self.amounts_taken(request, place));
        }
        taken
    }

    /// The GPUs and the cores among some amounts, which come with their positions.
    pub fn totals_of(&self, amounts: impl Iterator<Item = (usize, u64)>) -> [u64; 2] {
        let ([gpus, cpus, _], mut totals) = (self.free.each_ref().map(Vec::len), [0; 2]);
        for (position, amount) in amounts.filter(|(position, _)| *position < gpus + cpus) {
            totals[usize::from(position >= gpus)] += amount;
        }
        totals
    }

    pub(super) fn units_on(&self, request: &Request, host: HostId) -> u32 {
        let asked = self.free.iter().zip(request.amounts()).filter(|(_, amount)| *amount > 0);
        let units = asked.map(|(free, amount)| request.units_in(amount, free[host.index()])).min();
        let most = match self.seats_for(request, host) {
            Some(seats) => seats.available(request).count() as u32,
            None if request.gpus > 0 || request.cpus > 0 => u32::MAX,
            // Where nothing counts a job's units, a host has room for the whole job and no more.
            None => request.units,
        };
        let units = units.map_or(most, |units| units.min(most.into()) as u32);
        if request.allows(host) { units } else { 0 }
    }

    fn seats_for(&self, request: &Request, host: HostId) -> Option<&HostSeats> {
        if request.gpus > 0 { self.seats.get(&host) } else { None }
    }

    fn seats_mut(&mut self, host: HostId) -> &mut HostSeats {
        self.seats.get_mut(&host).expect("a seat is on a host that tells its GPUs apart")
    }

    fn change_amounts(
        &mut self,
        request: &Request,
        shares: &Shares,
        change: impl Fn(u128, u128) -> u128,
    ) {
        for (resource, amount) in request.amounts().into_iter().enumerate() {
            if amount == 0 {
                continue;
            }
            for (host, units) in shares {
                let part = request.part(amount, *units).into();
                let free = &mut self.free[resource][host.index()];
                *free = change((*free).into(), part) as u64;
                self.totals[resource] = change(self.totals[resource], part);
            }
        }
    }
}

fn later_parts<'a>(
    request: &'a Request,
    place: &'a Place,
) -> impl Iterator<Item = (&'a Request, &'a Place)> {
    request.later_parts.iter().map(|(request, _)| request).zip(&place.later_parts)
}

fn total(free: &[u64]) -> u128 {
    free.iter().map(|amount| u128::from(*amount)).sum()
}
