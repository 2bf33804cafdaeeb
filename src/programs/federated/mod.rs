//! Federated learning: clients outside the cluster train, and one host averages their work.

mod aggregator;
mod average;
mod clients;
mod gateway;
mod ledger;
#[cfg(test)]
mod reference;
mod rounds;
mod server;
mod users;

use std::sync::Arc;

use gateway::Gateway;
pub(crate) use ledger::{Ledger, Round, Tally};
use rounds::Rounds;
pub use server::SchedulerServer;

use super::blueprint::{Blueprint, Launch, Site};
use super::kind::{Feature, Kind, Saving, Support};
use crate::base::ids::ClientId;
use crate::runtime::collective::Coupling;
use crate::runtime::{ChannelSpec, Seats};
use crate::scenario::Federated;
use crate::topology::Direction;
use crate::workload::federation::Federation;

pub(super) const FEDERATED: Kind = Kind {
    name: "federated",
    sync: Some(Federated::SYNC),
    lay_out: Some(lay_out),
    // Every round is simulated at every fidelity, so its cost decides nothing.
    cost: |_, _, _| 0.0,
    skips_on_one_host: false,
    saving: Saving::EveryIteration,
    exceptions: &[
        Support::NO_PACKETS,
        Support::NO_COMPRESSION,
        Support::NO_COMPUTE,
        (Feature::Checkpoints, Support::Unaffected("save after every round instead")),
    ],
};

/// A federated job, whose aggregator is on its lowest-numbered host.
struct Aggregation {
    federation: Arc<Federation>,
    seats: Arc<Seats>,
    gateway: Gateway,
    /// One client's download and upload, which cross the same cables as every other's.
    channels: [Arc<ChannelSpec>; 2],
}

fn lay_out(site: &Site<'_>) -> Arc<dyn Blueprint> {
    let federation = site.work.federation().expect("the job's kind follows from its work").clone();
    let home = site.has_network.then(|| site.seats[0].clone());
    let is_buffered = site.has_network && site.settings.collective.coupling() != Coupling::Cables;
    let (transport, size) = (site.settings.transport, federation.size);
    let gateway = Gateway { home, transport, size, is_buffered };
    let channels = [Direction::FromServer, Direction::ToServer]
        .map(|direction| Arc::new(gateway.channel(site.cluster, (ClientId(0), None), direction)));
    Arc::new(Aggregation { federation, seats: site.seats.clone(), gateway, channels })
}

impl Blueprint for Aggregation {
    fn start(self: Arc<Self>, launch: Launch<'_>) {
        let ledger = launch.earlier.rounds.as_deref().cloned().unwrap_or_default();
        let (federation, now) = (self.federation.clone(), launch.executor.now());
        // Its GPUs, if it has any, only hold it: the clients do the computing.
        launch.run(&self.seats[..0], Rounds::new(federation, ledger, self.gateway.clone(), now));
    }

    fn channels(&self) -> &[Arc<ChannelSpec>] {
        &self.channels
    }

    fn digest(&self) -> Option<u64> {
        None
    }
}
