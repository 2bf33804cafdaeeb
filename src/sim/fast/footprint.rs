//! The cables that a job's traffic crosses.

use std::sync::Arc;

use crate::base::ids::{LinkId, NodeId};
use crate::base::units::share;
use crate::programs::Exchange;
use crate::runtime::ChannelSpec;
use crate::topology::Topology;

#[derive(Default)]
pub(super) struct Footprint {
    /// In ascending order, each with its load for every byte of the job's transfers.
    pub cables: Vec<(LinkId, f64)>,
}

impl Footprint {
    pub fn of(channels: &[Arc<ChannelSpec>]) -> Self {
        if let [only] = channels {
            return Self { cables: only.route.cables.to_vec() };
        }
        // A large job has thousands of channels over the same cables, which are slow to sort.
        let (whole, mut loads) = (channels.iter().map(|it| it.volume()).sum(), Vec::new());
        for channel in channels {
            let part = share(channel.volume(), whole);
            for (cable, load) in &channel.route.cables {
                if loads.len() <= cable.index() {
                    loads.resize(cable.index() + 1, None);
                }
                *loads[cable.index()].get_or_insert(0.0) += load * part;
            }
        }
        let loads = loads.into_iter().enumerate();
        let cables = loads.filter_map(|(cable, load)| Some((LinkId::new(cable), load?))).collect();
        Self { cables }
    }

    pub fn of_exchange(Exchange { channel, channels, .. }: &Exchange<'_>) -> Self {
        let cables = channel.route.cables.iter();
        Self { cables: cables.map(|(cable, load)| (*cable, load / *channels as f64)).collect() }
    }

    /// The switch above each cable. Most come several times.
    pub fn switches<'a>(&'a self, cluster: &'a Topology) -> impl Iterator<Item = NodeId> + 'a {
        self.cables.iter().filter_map(|(cable, _)| cluster.parent(cable.node()))
    }

    /// Both ends of each cable.
    pub fn nodes<'a>(&'a self, cluster: &'a Topology) -> impl Iterator<Item = NodeId> + 'a {
        self.cables.iter().map(|(cable, _)| cable.node()).chain(self.switches(cluster))
    }
}
