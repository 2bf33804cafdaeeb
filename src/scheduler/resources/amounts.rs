//! A pool as one list of numbers, for a calendar that follows each of them through time.
//!
//! The list has every host's GPUs, then their cores and their memory, and then the GPUs that are told
//! apart. A place is free for a time if each number's least value in that time has room for it.

use super::pool::{Pool, later_parts, total};
use super::request::{Place, Request};
use super::seats::HostSeats;

impl Pool {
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
}
