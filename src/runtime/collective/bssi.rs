//! Bottleneck, select, scale, iterate: Sincronia's order (Agarwal et al., SIGCOMM 2018).
//!
//! Find the most loaded host link. Of the candidates on it, the one with the least weight per
//! element goes last. Take its weight per element off the others there, and repeat without it.
//! Uplinks are ignored. Ties go to the lowest-numbered host, and the later candidate goes last.

use std::ops::Range;

use crate::base::ids::HostId;
use crate::base::units::Elements;

/// This is about the root of the number of hosts in a large group.
const HOSTS_IN_A_BLOCK: usize = 12;

#[derive(Default)]
pub(crate) struct Bssi {
    candidates: Vec<Candidate>,
    /// Each host with each candidate on it.
    uses: Vec<(HostId, usize)>,
    /// The hosts that can be a bottleneck, in ascending order, as ranges of `uses`.
    hosts: Vec<Range<usize>>,
    /// As `hosts`: the elements of the candidates still to be ranked.
    loads: Vec<u64>,
    /// For each block of `loads`, a figure that none is above. Loads only fall, so an old one will do.
    bounds: Vec<u64>,
    /// Each candidate's positions in `hosts`.
    seats: Vec<usize>,
    worst_first: Vec<usize>,
}

#[derive(Default)]
struct Candidate {
    seats: Range<usize>,
    has_own_host: bool,
    /// Zero unless it is still to be ranked.
    remaining: Elements,
    weight: f64,
}

impl Candidate {
    /// One more than it has left, as in the SwitchML simulator.
    fn demand(&self) -> f64 {
        (self.remaining.0 + 1) as f64
    }
}

impl Bssi {
    /// Takes the hosts of each candidate, for any number of rankings.
    pub fn seat<'a>(&mut self, candidates: impl Iterator<Item = &'a [HostId]>) {
        self.candidates.clear();
        self.uses.clear();
        self.hosts.clear();
        for (candidate, hosts) in candidates.enumerate() {
            let seats = self.uses.len()..self.uses.len();
            self.candidates.push(Candidate { seats, ..Candidate::default() });
            self.uses.extend(hosts.iter().map(|host| (*host, candidate)));
        }
        self.uses.sort_unstable();
        self.seats.resize(self.uses.len(), 0);
        let mut end = 0;
        for users in self.uses.chunk_by(|a, b| a.0 == b.0) {
            end += users.len();
            // The hosts that a candidate has to itself tie, and the lowest wins.
            if let [(_, only)] = users
                && std::mem::replace(&mut self.candidates[*only].has_own_host, true)
            {
                continue;
            }
            for (_, user) in users {
                let seats = &mut self.candidates[*user].seats;
                self.seats[seats.end] = self.hosts.len();
                seats.end += 1;
            }
            self.hosts.push(end - users.len()..end);
        }
        self.loads.resize(self.hosts.len(), 0);
    }

    /// Puts a seated candidate in the next ranking. It must have something `remaining`.
    pub fn enter(&mut self, candidate: usize, remaining: Elements, weight: f64) {
        let candidate = &mut self.candidates[candidate];
        (candidate.remaining, candidate.weight) = (remaining, weight);
        for host in &self.seats[candidate.seats.clone()] {
            self.loads[*host] += remaining.0;
        }
    }

    /// The candidates that have entered, by the order in which they were seated, from best to worst.
    pub fn rank(&mut self) -> impl Iterator<Item = usize> + '_ {
        self.worst_first.clear();
        self.bounds.clear();
        self.bounds.extend(self.loads.chunks(HOSTS_IN_A_BLOCK).map(|block| most_loaded(block).1));
        while let (block, bound @ 1..) = most_loaded(&self.bounds) {
            let first = block * HOSTS_IN_A_BLOCK;
            let end = self.loads.len().min(first + HOSTS_IN_A_BLOCK);
            let (host, load) = most_loaded(&self.loads[first..end]);
            if load < bound {
                self.bounds[block] = load;
                continue;
            }
            let last = self.select_and_scale(first + host);
            self.worst_first.push(last);
            let Candidate { seats, remaining, .. } = &mut self.candidates[last];
            for host in self.seats[seats.clone()].iter() {
                self.loads[*host] -= remaining.0;
            }
            *remaining = Elements(0);
        }
        self.worst_first.iter().rev().copied()
    }

    fn select_and_scale(&mut self, bottleneck: usize) -> usize {
        let on_it = self.uses[self.hosts[bottleneck].clone()].iter().map(|(_, user)| *user);
        let densities = on_it.clone().rev().filter_map(|user| {
            let candidate = &self.candidates[user];
            (candidate.remaining.0 > 0).then(|| (user, candidate.weight / candidate.demand()))
        });
        // Of equals, `min_by` takes the first.
        let (last, least) =
            densities.min_by(|a, b| a.1.total_cmp(&b.1)).expect("a load has a candidate");
        for user in on_it {
            self.candidates[user].weight -= least * self.candidates[user].demand();
        }
        last
    }
}

/// The position of the first of the highest loads, and that load.
fn most_loaded(loads: &[u64]) -> (usize, u64) {
    let all = loads.iter().copied().enumerate();
    all.fold((0, 0), |most, next| std::hint::select_unpredictable(next.1 > most.1, next, most))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ranked(candidates: &[(&[u32], u64, f64)]) -> Vec<usize> {
        let mut bssi = Bssi::default();
        let hosts: Vec<Vec<_>> = candidates
            .iter()
            .map(|(hosts, ..)| hosts.iter().copied().map(HostId).collect())
            .collect();
        bssi.seat(hosts.iter().map(Vec::as_slice));
        for (candidate, (_, remaining, weight)) in candidates.iter().enumerate() {
            bssi.enter(candidate, Elements(*remaining), *weight);
        }
        bssi.rank().collect()
    }

    #[test]
    fn on_one_link_it_is_smiths_rule() {
        // Weights per element are 1/100, 1/10 and 8/200.
        assert_eq!(ranked(&[(&[0], 99, 1.0), (&[0], 9, 1.0), (&[0], 199, 8.0)]), [1, 2, 0]);
    }

    #[test]
    fn scaling_carries_over_to_the_next_bottleneck() {
        // Host 0 puts candidate 0 last and leaves candidate 1 with 1 − 40/100. On host 1 its
        // 0.6/40 is then below candidate 2's 1/50, though unscaled it would be above.
        assert_eq!(ranked(&[(&[0], 99, 1.0), (&[0, 1], 39, 1.0), (&[1], 49, 1.0)]), [2, 1, 0]);
    }

    #[test]
    fn one_seating_serves_rankings_of_different_candidates() {
        let (mut bssi, hosts) =
            (Bssi::default(), [0, 1, 2].map(|own| [own, 3, 4 + own].map(HostId)));
        bssi.seat(hosts.iter().map(|hosts| &hosts[..]));
        // All share host 3 and weigh the same, so the smallest goes first.
        for (entrants, due) in [([(0, 9), (1, 5)], [1, 0]), ([(1, 5), (2, 7)], [1, 2])] {
            for (entrant, size) in entrants {
                bssi.enter(entrant, Elements(size), 1.0);
            }
            assert_eq!(bssi.rank().collect::<Vec<_>>(), due);
        }
    }

    #[test]
    fn a_candidate_off_the_bottleneck_is_not_selected() {
        assert_eq!(ranked(&[(&[0], 99, 1.0), (&[1], 9, 0.0)]), [1, 0]);
    }
}
