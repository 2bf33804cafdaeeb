//! The clients that are at work, and what their work adds to the job's account.
//!
//! Clients are beyond the top switch. Each transfer is a flow over every link between there and the
//! aggregator's host, at no more than the client's own rate. Each moment is divided equally among
//! the clients at work: it is compute for those that train, and communication for the rest.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::aggregator::Weights;
use super::gateway::{Gateway, Leg};
use crate::base::ids::ClientId;
use crate::base::units::{Time, share};
use crate::network::{Blame, ChannelId};
use crate::runtime::{self, Tensor};
use crate::topology::Direction;
use crate::workload::federation::Session;

pub(super) type Context<'a> = runtime::Context<'a, Due>;

/// Each names the session or the round that it is for, which may have ended since.
pub(super) enum Due {
    Trained(ClientId, u64),
    /// A model has passed between the gateway and the client.
    Relayed(ClientId, u64),
    Leaves(ClientId, u64),
    Deadline(usize),
    /// More clients may be online.
    Retry,
}

pub(super) struct Visit {
    pub session: Session,
    /// Its place among the client's own sessions.
    pub number: u64,
    /// How many rounds had ended when it began.
    pub round: u64,
    pub fetched: Weights,
    pub start: Time,
    pub downloaded: Option<Time>,
    pub trained: Option<Time>,
    pub transfer: Option<Transfer>,
}

pub(super) struct Transfer {
    /// `None` on a leg outside the cluster.
    channel: Option<ChannelId>,
    next: Option<Leg>,
}

impl Transfer {
    fn start(
        leg: Leg,
        next: Option<Leg>,
        (client, visit): (ClientId, &Visit),
        gateway: &Gateway,
        cx: &mut Context<'_>,
    ) -> Self {
        let (direction, rate) = match leg {
            Leg::Inside(direction, rate) => (direction, rate),
            Leg::Outside(time) => {
                cx.set_timer(cx.now() + time, Due::Relayed(client, visit.number));
                return Self { channel: None, next };
            }
        };
        let spec = gateway.channel(&cx.devices().cluster, (client, rate), direction);
        let channel = cx.open(&Arc::new(spec), client.index(), 1);
        if let Some(channel) = channel {
            cx.send(
                channel,
                0,
                Tensor { layer: 0, elements: gateway.size, iteration: visit.round },
            );
        }
        Self { channel, next }
    }
}

pub(super) struct Clients {
    at_work: BTreeMap<ClientId, Visit>,
    gateway: Gateway,
    transferring: usize,
    settled_at: Time,
    pub account: Account,
}

/// The job's time since its program began.
#[derive(Clone, Debug, Default)]
pub(super) struct Account {
    pub compute: Time,
    pub idle: Time,
    /// The job's time that went to transfers.
    in_transfers: Time,
    /// The transfers' own picoseconds, added up.
    transfer_picos: f64,
}

impl Account {
    /// The part of the transfers' time that they lost to other jobs, which `blame` counts.
    pub fn contention(&self, blame: &Blame) -> Time {
        self.in_transfers.scaled(share(blame.total_picos(), self.transfer_picos).min(1.0))
    }
}

impl Clients {
    pub fn new(gateway: Gateway, now: Time) -> Self {
        Self {
            at_work: BTreeMap::new(),
            gateway,
            transferring: 0,
            settled_at: now,
            account: Account::default(),
        }
    }

    pub fn at_work(&self) -> &BTreeMap<ClientId, Visit> {
        &self.at_work
    }

    pub fn settle(&mut self, now: Time) {
        let (elapsed, account) =
            (now - std::mem::replace(&mut self.settled_at, now), &mut self.account);
        if self.at_work.is_empty() {
            account.idle += elapsed;
            return;
        }
        let in_transfers = elapsed * self.transferring as u64 / self.at_work.len() as u64;
        account.compute += elapsed - in_transfers;
        account.in_transfers += in_transfers;
        account.transfer_picos += elapsed.picos_f64() * self.transferring as f64;
    }

    pub fn add(&mut self, client: ClientId, visit: Visit) {
        self.settle(visit.start);
        self.at_work.insert(client, visit);
    }

    pub fn start_transfer(&mut self, client: ClientId, direction: Direction, cx: &mut Context<'_>) {
        self.settle(cx.now());
        let Some(visit) = self.at_work.get_mut(&client) else { return };
        let is_upload = direction == Direction::ToServer;
        let rate = if is_upload { visit.session.upload } else { visit.session.download };
        let (first, second) = self.gateway.legs(rate, direction);
        visit.trained = is_upload.then_some(cx.now());
        visit.transfer = Some(Transfer::start(first, second, (client, visit), &self.gateway, cx));
        self.transferring += 1;
    }

    /// A leg of a client's transfer has ended. Returns the visit if that was its last.
    pub fn end_leg(&mut self, client: ClientId, cx: &mut Context<'_>) -> Option<&Visit> {
        let next = self.close(client, cx);
        let visit = self.at_work.get_mut(&client)?;
        if let Some(leg) = next {
            visit.transfer = Some(Transfer::start(leg, None, (client, visit), &self.gateway, cx));
            self.transferring += 1;
            return None;
        }
        visit.downloaded.get_or_insert(cx.now());
        Some(visit)
    }

    pub fn remove(&mut self, client: ClientId, cx: &mut Context<'_>) -> Option<Visit> {
        self.close(client, cx);
        self.at_work.remove(&client)
    }

    /// Ends the client's present leg, and returns the one that was to follow.
    fn close(&mut self, client: ClientId, cx: &mut Context<'_>) -> Option<Leg> {
        self.settle(cx.now());
        let transfer = self.at_work.get_mut(&client)?.transfer.take()?;
        if let Some(channel) = transfer.channel {
            cx.close(channel);
        }
        self.transferring -= 1;
        transfer.next
    }
}
