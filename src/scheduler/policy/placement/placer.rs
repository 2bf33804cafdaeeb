//! Turns a request into a place, by the job's own word or else by the placement policy.

use std::cell::Cell;
use std::cmp::Reverse;

use super::pack::Pack;
use crate::base::random::Key;
use crate::scheduler::policy::interface::{Job, Offer, Policy, Question, Slot, Tenancy, shared};
use crate::scheduler::resources::{
    HostMask, Place, Pool, Request, Room, Shares, in_equal_parts, unreserved,
};

/// The policy never hears of a job that states its own place.
pub(crate) struct Placer {
    policy: Slot,
    pack: Slot,
    /// Whether a user's policy has left a job waiting beside enough room, since this was last taken.
    has_declined: Cell<bool>,
}

impl Placer {
    pub fn new(policy: Slot) -> Self {
        Self { policy, pack: Slot::built_in("pack", shared(Pack)), has_declined: Cell::new(false) }
    }

    pub fn name(&self) -> &str {
        &self.policy.name
    }

    pub fn keeps_jobs_whole(&self) -> bool {
        self.policy.abilities().keeps_jobs_whole
    }

    /// A user's policy may tell alike jobs apart, so its refusal of one says nothing of the rest.
    pub fn take_has_declined(&self) -> bool {
        self.has_declined.take()
    }

    /// Finds a place in `pool`, on the hosts that are `open` if only some are. `largest_host` is the
    /// most units that one idle host holds. Without a `job`, `pack` stands in for a user's policy,
    /// which may refuse now what it will accept later.
    pub fn choose(
        &self,
        whole: (&Request, u32),
        pool: &Pool,
        open: Option<&HostMask>,
        key: Key,
        job: Option<Job<'_>>,
    ) -> Option<Place> {
        let slot = if self.policy.is_custom && job.is_none() { &self.pack } else { &self.policy };
        let policy = Chooser { placer: self, slot, key, job };
        if whole.0.later_parts.is_empty() {
            return policy.choose_part(whole.0, whole.1, pool, open);
        }
        // A policy knows nothing of the parts to come, and can take the only hosts that one of them has.
        policy.choose_parts(whole, pool, open).or_else(|| self.pack(whole, pool, open))
    }

    /// The same, by `pack` whatever the policy is.
    pub fn pack(
        &self,
        whole: (&Request, u32),
        pool: &Pool,
        open: Option<&HostMask>,
    ) -> Option<Place> {
        let pack = Chooser { placer: self, slot: &self.pack, key: Key::default(), job: None };
        match whole.0.later_parts.is_empty() {
            true => pack.choose_part(whole.0, whole.1, pool, open),
            false => pack.choose_parts(whole, pool, open),
        }
    }

    /// Whether a request can be met on the `idle` cluster, whatever the policy has drawn or done before.
    pub fn can_meet(&self, request: &Request, idle: &Pool, key: Key) -> bool {
        let whole = (request, idle.largest_host(request));
        match request.later_parts.is_empty() {
            true => self.choose(whole, idle, None, key, None).is_some(),
            false => self.pack(whole, idle, None).is_some(),
        }
    }

    pub fn tell(&self, change: Tenancy, request: &Request, shares: &Shares) {
        if request.place.is_empty() {
            self.policy.tell(change, shares);
        }
    }
}

/// A policy, and the job that it is asked about, with that job's draws.
struct Chooser<'a> {
    placer: &'a Placer,
    slot: &'a Slot,
    key: Key,
    job: Option<Job<'a>>,
}

impl Chooser<'_> {
    /// The parts with the fewest hosts to choose from go first, and of those the largest.
    fn choose_parts(
        &self,
        first: (&Request, u32),
        pool: &Pool,
        open: Option<&HostMask>,
    ) -> Option<Place> {
        let later = first.0.later_parts.iter().map(|(part, largest_host)| (part, *largest_host));
        let mut parts: Vec<_> = [first].into_iter().chain(later).enumerate().collect();
        parts.sort_by_cached_key(|(_, (part, _))| {
            (pool.usable_hosts(part).hosts().count(), Reverse(part.units))
        });
        let (mut rest, mut places) = (pool.clone(), vec![Place::default(); parts.len()]);
        for (position, (part, largest_host)) in parts {
            places[position] = self.choose_part(part, largest_host, &rest, open)?;
            rest.take(part, &places[position]);
        }
        let later_parts = places.split_off(1);
        Some(Place { later_parts, ..places.pop()? })
    }

    fn choose_part(
        &self,
        request: &Request,
        largest_host: u32,
        pool: &Pool,
        open: Option<&HostMask>,
    ) -> Option<Place> {
        if !pool.has_enough(request) {
            return None;
        }
        let unreserved = unreserved(pool, request);
        let is_open = |host| open.into_iter().chain(&unreserved).all(|mask| mask.contains(host));
        if !request.place.is_empty() {
            let is_free = pool.has_room(request, &request.place)
                && request.place.iter().all(|(host, _)| is_open(*host));
            return is_free.then(|| pool.seat(request, request.place.clone()));
        }
        let mut room = match open {
            Some(open) => Room::among(open, pool, request, largest_host),
            None => Room::new(pool, request, largest_host),
        };
        if room.has_free(request.units) && unreserved.is_some() {
            room = room.within(is_open);
        }
        let on_one_island = |room: &Room<'_>| match pool.islands_for(request) {
            Some(mut islands) => islands.find_map(|island| {
                self.place_in(request, &room.within(|host| island.contains(host)))
            }),
            None => self.place_in(request, room),
        };
        let shares = match &request.partitions[..] {
            [] | [_] => on_one_island(&room),
            several => several.iter().find_map(|id| {
                let hosts = &pool.queues().partition(*id).hosts;
                on_one_island(&room.within(|host| hosts.contains(host)))
            }),
        };
        Some(pool.seat(request, shares?))
    }

    fn place_in(&self, request: &Request, room: &Room<'_>) -> Option<Shares> {
        if !room.has_free(request.units) {
            return None;
        }
        let Some(count) = request.host_count else {
            return self.ask(request.units, room);
        };
        let least = request.least_on_a_host();
        // A job on one host goes where one unit would, among the hosts with room for all of it.
        let room = match count {
            1 => room.within(|host| room.on(host) >= least),
            _ => room.in_parts_of(least),
        };
        let hosts = room.has_free(count).then(|| self.ask(count, &room))??;
        Some(in_equal_parts(request.units, hosts))
    }

    fn ask(&self, size: u32, room: &Room<'_>) -> Option<Shares> {
        let offer = Offer { size, room, key: self.key, job: self.job };
        let job = match self.job {
            Some(job) if self.slot.is_custom => job,
            _ => return self.slot.ask_built_in(|policy| policy.place(&offer))?,
        };
        let checked = |policy: &mut dyn Policy| {
            let shares = policy.place(&offer)?;
            if let Some(shares) = &shares {
                offer.check(shares)?;
            }
            Ok(shares)
        };
        let in_words = |shares: &Option<Shares>| {
            let Some(shares) = shares else { return "wait".to_owned() };
            let each = shares
                .iter()
                .map(|(host, units)| format!("{units} on {}", room.cluster.name((*host).into())));
            each.collect::<Vec<_>>().join(", ")
        };
        let question = Question { function: "place", job: Some(job.id), facts: job.facts };
        let shares = self.slot.ask(question, checked, in_words)?;
        self.placer.has_declined.set(shares.is_none());
        shares
    }
}
