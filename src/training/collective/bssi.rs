//! Bottleneck, select, scale, iterate: Sincronia's order (Agarwal et al., SIGCOMM 2018).
//!
//! Find the most loaded host link. Of the candidates on it, the one with the least weight per
//! element goes last. Take its weight per element off the others there, and repeat without it.
//! Uplinks are ignored. Ties go to the lowest-numbered host, and the later candidate goes last.

use crate::ids::NodeId;
use crate::units::Elements;

#[derive(Default)]
pub(super) struct Bssi {
    candidates: Vec<Candidate>,
    /// Each host with each candidate on it.
    uses: Vec<(NodeId, usize)>,
    worst_first: Vec<usize>,
}

struct Candidate {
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
    pub fn clear(&mut self) {
        self.candidates.clear();
        self.uses.clear();
    }

    pub fn add(&mut self, hosts: &[NodeId], remaining: Elements, weight: f64) {
        self.uses.extend(hosts.iter().map(|host| (*host, self.candidates.len())));
        self.candidates.push(Candidate { remaining, weight });
    }

    /// The candidates, by the order in which they were added, from best to worst.
    pub fn rank(&mut self) -> impl Iterator<Item = usize> + '_ {
        self.worst_first.clear();
        self.uses.sort_unstable();
        while let Some(last) = self.select_and_scale() {
            self.worst_first.push(last);
            self.uses.retain(|(_, candidate)| *candidate != last);
        }
        self.worst_first.iter().rev().copied()
    }

    fn select_and_scale(&mut self) -> Option<usize> {
        let candidates = &mut self.candidates;
        let load = |host: &&[(NodeId, usize)]| -> u64 {
            host.iter().map(|(_, on)| candidates[*on].remaining.0).sum()
        };
        // Of equals, `max_by_key` takes the last and `min_by` the first.
        let bottleneck = self.uses.chunk_by(|a, b| a.0 == b.0).rev().max_by_key(load)?;
        let density =
            |candidate: usize| candidates[candidate].weight / candidates[candidate].demand();
        let on_it = bottleneck.iter().map(|(_, candidate)| *candidate);
        let last = on_it.clone().rev().min_by(|a, b| density(*a).total_cmp(&density(*b)))?;
        let least = density(last);
        for candidate in on_it {
            candidates[candidate].weight -= least * candidates[candidate].demand();
        }
        Some(last)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ranked(candidates: &[(&[u32], u64, f64)]) -> Vec<usize> {
        let mut bssi = Bssi::default();
        for (hosts, remaining, weight) in candidates {
            bssi.add(
                &hosts.iter().copied().map(NodeId).collect::<Vec<_>>(),
                Elements(*remaining),
                *weight,
            );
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
    fn a_candidate_off_the_bottleneck_is_not_selected() {
        assert_eq!(ranked(&[(&[0], 99, 1.0), (&[1], 9, 0.0)]), [1, 0]);
    }
}
