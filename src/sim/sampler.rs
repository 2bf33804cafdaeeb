//! Link load and queue length over time, in bounded memory.
//!
//! The run pauses at the end of each bin to read the network's counters. When the bins run out,
//! neighbours merge and the width doubles.

use std::collections::BTreeMap;

use crate::base::ids::{LinkId, NodeId};
use crate::base::units::Time;
use crate::network::Network;
use crate::report::recording::{CableSeries, Series};
use crate::topology::Topology;

pub(crate) struct Sampler {
    from: Time,
    until: Time,
    width: Time,
    most_bins: usize,
    host_count: usize,
    /// `None` before the reading at `from`.
    bins: Option<usize>,
    /// By the node under the cable: its upward and downward link.
    cables: BTreeMap<NodeId, [Track; 2]>,
}

/// One direction of a cable.
#[derive(Clone, Default)]
struct Track {
    busy_picos: f64,
    /// The same for each of its parallel links.
    parts: BTreeMap<LinkId, f64>,
    /// Bins from before the cable was first used are filled in late.
    bins: Vec<Bin>,
}

#[derive(Clone, Copy, Default)]
struct Bin {
    load: f32,
    busiest_link: f32,
    longest_queue: u32,
}

impl Track {
    /// What has happened since the last reading, which was `width` ago.
    fn read(
        &mut self,
        link: LinkId,
        parts: &[LinkId],
        width: Time,
        network: &mut dyn Network,
    ) -> Bin {
        let load_since = |link, before: &mut f64| {
            let now = network.busy_picos(link);
            ((now - std::mem::replace(before, now)) / width.picos_f64()) as f32
        };
        let load = load_since(link, &mut self.busy_picos);
        let parts =
            parts.iter().map(|part| load_since(*part, self.parts.entry(*part).or_default()));
        let busiest_link = parts.fold(load, f32::max);
        Bin { load, busiest_link, longest_queue: network.take_peak_queue(link) }
    }
}

impl Bin {
    fn merged(self, next: Self) -> Self {
        Self {
            load: (self.load + next.load) / 2.0,
            busiest_link: (self.busiest_link + next.busiest_link) / 2.0,
            longest_queue: self.longest_queue.max(next.longest_queue),
        }
    }
}

impl Sampler {
    /// Without an end, the bins first cover at least `expected`.
    pub fn new(cluster: &Topology, from: Time, until: Time, expected: Time) -> Self {
        const MOST_VALUES: usize = 1 << 22;
        const FEWEST_BINS: usize = 16;
        const MOST_BINS: usize = 2_048;
        // The count is even, because bins merge in pairs.
        let most_bins = (MOST_VALUES / cluster.link_count()).clamp(FEWEST_BINS, MOST_BINS) & !1;
        let width = if until < Time::NEVER {
            until.since(from) / most_bins as u64 + Time::from_picos(1)
        } else {
            (expected / most_bins as u64).max(Time::from_picos(1 << 16))
        };
        let host_count = cluster.hosts().len();
        Self { from, until, width, most_bins, host_count, bins: None, cables: BTreeMap::new() }
    }

    pub fn has_begun(&self) -> bool {
        self.bins.is_some()
    }

    /// When the run must next pause for [`Self::sample`].
    pub fn next_time(&self) -> Time {
        let Some(bins) = self.bins else { return self.from };
        let start = self.from + self.width * bins as u64;
        if start < self.until { (start + self.width).min(Time::NEVER) } else { Time::NEVER }
    }

    /// Ends the current bin.
    pub fn sample(&mut self, network: &mut dyn Network) {
        for node in &network.used_cables()[self.cables.len()..] {
            self.cables.insert(*node, Default::default());
        }
        for (node, tracks) in &mut self.cables {
            for (link, track) in [LinkId::up(*node), LinkId::down(*node)].into_iter().zip(tracks) {
                // A host's cards belong to its jobs, and reading them all would be slow.
                let is_uplink = node.index() >= self.host_count;
                let parts = if is_uplink { network.parts_of(link) } else { Vec::new() };
                let bin = track.read(link, &parts, self.width, network);
                if let Some(bins) = self.bins {
                    track.bins.resize(bins, Bin::default());
                    track.bins.push(bin);
                }
            }
        }
        let bins = self.bins.insert(self.bins.map_or(0, |bins| bins + 1));
        if *bins == self.most_bins && self.until == Time::NEVER {
            *bins /= 2;
            self.width = self.width * 2;
            for track in self.cables.values_mut().flatten() {
                let merged = track.bins.chunks_exact(2).map(|pair| pair[0].merged(pair[1]));
                track.bins = merged.collect();
            }
        }
    }

    /// Ends the last bin early.
    pub fn into_series(mut self, network: &mut dyn Network) -> Series {
        if self.bins.is_some() && self.next_time() < Time::NEVER {
            self.sample(network);
        }
        let has_queues = network.queue_peaks().is_some();
        let queues = |track: &Track| {
            if has_queues {
                track.bins.iter().map(|bin| bin.longest_queue).collect()
            } else {
                Vec::new()
            }
        };
        let cables = self.cables.iter().map(|(node, [up, down])| {
            let busier = |load: fn(&Bin) -> f32| {
                up.bins.iter().zip(&down.bins).map(|(up, down)| load(up).max(load(down))).collect()
            };
            let has_parts = !(up.parts.is_empty() && down.parts.is_empty());
            CableSeries {
                node: node.0,
                load: busier(|bin| bin.load),
                busiest_link: if has_parts { busier(|bin| bin.busiest_link) } else { Vec::new() },
                queue_up: queues(up),
                queue_down: queues(down),
            }
        });
        Series {
            from_s: self.from.seconds(),
            bin_s: self.width.seconds(),
            cables: cables.collect(),
        }
    }
}
