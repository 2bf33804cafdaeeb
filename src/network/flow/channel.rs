//! One channel of the flow network, and the flow that it may have.

use super::max_min::TOLERANCE;
use crate::base::ids::{JobId, LinkId};
use crate::base::units::{Time, share};
use crate::network::{Blame, Priority, Standing, Traffic};
use crate::topology::Tail;

pub(super) struct Channel {
    pub job: JobId,
    pub members: usize,
    /// How many times a transfer is put on the network, by all its senders.
    pub copies: f64,
    /// Its links, each with the share of a transfer that crosses it.
    pub route: Vec<(LinkId, f64)>,
    /// The links of `route` that are slow, or that another open channel uses. Only they can slow it.
    pub shared: Vec<(LinkId, f64)>,
    /// `None` for an aggregation, which is sent in whole packets.
    pub bytes_per_element: Option<f64>,
    /// In bytes per picosecond, like every rate here.
    pub cap: f64,
    pub tails: Tail,
    /// From draining to delivery, for its present transfer.
    pub tail: Time,
    /// The share of a transfer's time by which its delivery is put off.
    pub drag: f64,
    /// When its transfer was joined by all.
    pub began_at: Time,
    pub paused: Option<Paused>,
    /// The time of its pending delivery.
    pub delivers_at: Time,
    pub joined: usize,
    pub priority: Priority,
    pub standing: Standing,
    /// What it had sent when its present iteration began.
    pub bytes_before_iteration: f64,
    pub flow: Option<Flow>,
    /// The bytes sent up to `flow.settled_at`.
    pub bytes_sent: f64,
    pub traffic: Traffic,
    pub blame: Blame,
    /// What the last solve gave a flow of its, and the link that held it to that.
    pub last_share: (f64, Option<LinkId>),
    /// In coarse solving, the picoseconds lost at each link that have yet to be blamed on anyone.
    pub lost_at: Vec<(LinkId, f64)>,
    pub opened_at: Time,
    pub reached_by: u64,
}

/// What was left of a transfer when its channel was paused.
pub(super) enum Paused {
    Sending { bytes_left: f64 },
    Delivering { time_left: Time },
}

pub(super) struct Flow {
    pub bytes_left: f64,
    pub settled_at: Time,
    pub rate: f64,
    pub bottleneck: Option<LinkId>,
    pub drains_at: Time,
    /// Its pending check. A flow that slows keeps the early one, and sets another then.
    pub checks_at: Time,
    /// When its weight is next brought up to date, if that is pending.
    pub reweighs_at: Time,
}

impl Flow {
    /// It has no rate until the next solve.
    pub fn new(bytes_left: f64, now: Time) -> Self {
        Self {
            bytes_left,
            settled_at: now,
            rate: 0.0,
            bottleneck: None,
            drains_at: Time::NEVER,
            checks_at: Time::NEVER,
            reweighs_at: Time::NEVER,
        }
    }
}

impl Channel {
    pub fn new(
        job: JobId,
        members: usize,
        route: Vec<(LinkId, f64)>,
        cap: f64,
        tails: Tail,
    ) -> Self {
        Self {
            job,
            members,
            copies: 0.0,
            drag: 0.0,
            began_at: Time::ZERO,
            paused: None,
            route,
            shared: Vec::new(),
            bytes_per_element: None,
            cap,
            tails,
            tail: tails.after(0.0),
            delivers_at: Time::NEVER,
            joined: 0,
            priority: Priority::default(),
            standing: Standing::default(),
            bytes_before_iteration: 0.0,
            flow: None,
            bytes_sent: 0.0,
            traffic: Traffic::default(),
            blame: Blame::default(),
            last_share: (0.0, None),
            lost_at: Vec::new(),
            opened_at: Time::ZERO,
            reached_by: 0,
        }
    }

    pub fn note_loss(&mut self, link: LinkId, picos: f64) {
        match self.lost_at.iter_mut().find(|(other, _)| *other == link) {
            Some((_, lost)) => *lost += picos,
            None => self.lost_at.push((link, picos)),
        }
    }

    /// Gives its flow its last share. Returns when to check it, if that is sooner than it was.
    pub fn take_share(&mut self, now: Time) -> Option<Time> {
        let (flow, (rate, bottleneck)) = (self.flow.as_mut()?, self.last_share);
        flow.bottleneck = bottleneck;
        if (rate - flow.rate).abs() <= flow.rate * TOLERANCE {
            return None;
        }
        flow.rate = rate;
        // At least a picosecond, so that a flow never drains in the instant that solves it.
        flow.drains_at = now + Time::from_picos_f64((flow.bytes_left / rate).max(1.0));
        (flow.drains_at < flow.checks_at).then(|| {
            flow.checks_at = flow.drains_at;
            flow.checks_at
        })
    }

    /// Its weight as of when it was last settled.
    pub fn weight(&self) -> f64 {
        // Every solve asks this of every flow, and few weights grow.
        if self.standing.weight_gain == 0.0 {
            return self.standing.weight;
        }
        let sent = self.bytes_sent - self.bytes_before_iteration;
        self.standing.weight_after(share(sent, self.standing.iteration_bytes))
    }

    /// When a flow that is held back, and whose weight grows, has sent enough to be weighed again.
    pub fn next_reweighing(&mut self, now: Time) -> Option<Time> {
        /// The steps in which a weight grows over an iteration.
        const STEPS: f64 = 16.0;
        let Standing { weight_gain, iteration_bytes, .. } = self.standing;
        let grows = weight_gain != 0.0 && iteration_bytes > 0.0;
        if !grows {
            return None;
        }
        let flow = self.flow.as_mut()?;
        let at = now + Time::from_picos_f64((iteration_bytes / STEPS / flow.rate).max(1.0));
        (flow.bottleneck.is_some() && at < flow.drains_at.min(flow.reweighs_at)).then(|| {
            flow.reweighs_at = at;
            at
        })
    }

    /// Ends the flow if it has drained, and says whether it did.
    pub fn end_flow_if_drained(&mut self, now: Time) -> bool {
        self.flow.take_if(|flow| flow.drains_at <= now).is_some()
    }

    pub fn rate(&self) -> f64 {
        self.flow.as_ref().map_or(0.0, |flow| flow.rate)
    }

    pub fn bytes_sent_by(&self, now: Time) -> f64 {
        let unsettled =
            |flow: &Flow| (flow.rate * now.since(flow.settled_at).picos_f64()).min(flow.bytes_left);
        self.bytes_sent + self.flow.as_ref().map_or(0.0, unsettled)
    }
}
