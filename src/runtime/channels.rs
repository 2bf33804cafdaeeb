//! The open channels of all jobs, and the way of a tensor through them.
//!
//! A tensor goes to the collective scheduler, which releases it in chunks. Each chunk waits in its
//! member's outbox, for its compression and for the chunks before it, and then joins a transfer.
//! Without a scheduler, or on a channel that stays inside a host, the tensor is one chunk.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::Settings;
use super::collective::{Chunk, Order, ReadyTensors, Scheduler};
use super::gate::Gate;
use super::outbox::Outbox;
use super::spans::{Activity, SpanLog, Step, Track};
use super::steered::Steered;
use super::transport::{ChannelSpec, Delivered, Tensor};
use super::usage::{Drag, Usage};
use crate::base::ids::{JobId, NodeId};
use crate::base::random::Key;
use crate::base::units::{Elements, Time, share};
use crate::network::{
    Blame, Carriage, ChannelId, Connection, Network, SlotMemory, Standing, Transfer,
};
use crate::topology::Topology;

pub(super) struct Channels {
    pub network: Box<dyn Network>,
    cluster: Arc<Topology>,
    settings: Settings,
    /// By channel.
    open: Vec<Option<Channel>>,
    slots: SlotMemory,
    scheduler: Option<Box<dyn Scheduler>>,
    pub ready: ReadyTensors,
    pub steered: BTreeMap<JobId, Steered>,
    /// Whether slots have been given back since this was last taken.
    pub has_freed_slots: bool,
    /// Chunks that have begun to wait for compression or for their gate since this was last emptied.
    pub compressing: Vec<Compression>,
}

/// A member's outbox has a chunk that can go at this time.
pub(super) struct Compression {
    pub ends_at: Time,
    pub channel: ChannelId,
    pub member: usize,
}

/// Who opens a channel.
#[derive(Clone, Copy)]
pub(super) struct Opener {
    pub job: JobId,
    pub key: Key,
    pub tag: usize,
    pub members: usize,
}

struct Channel {
    opener: Opener,
    spec: Arc<ChannelSpec>,
    /// By member.
    outboxes: Vec<Outbox>,
    is_scheduled: bool,
    /// The chunks that every member has had.
    chunks_done: u64,
    grant: Option<SlotGrant>,
    /// Its first member's elements that were sent whole, and those that were compressed.
    elements: [Elements; 2],
    drag: Option<Arc<Drag>>,
    /// The delay that drags have added.
    dragged: Blame,
    /// The time that its first member's chunks have taken.
    sending: Time,
}

struct SlotGrant {
    switches: Vec<NodeId>,
    /// The picoseconds that each packet loses to the slots that other jobs hold.
    lost_per_packet: f64,
    holders: Blame,
}

impl Channels {
    pub fn new(cluster: Arc<Topology>, settings: Settings, network: Box<dyn Network>) -> Self {
        Self {
            network,
            cluster,
            settings,
            open: Vec::new(),
            slots: SlotMemory::new(settings.switch_slots),
            scheduler: settings.collective.scheduler(),
            ready: ReadyTensors::new(&settings.collective),
            steered: BTreeMap::new(),
            has_freed_slots: false,
            compressing: Vec::new(),
        }
    }

    pub fn now(&self) -> Time {
        self.ready.now
    }

    fn get(&self, id: ChannelId) -> &Channel {
        self.open[id.index()].as_ref().expect("the channel is open")
    }

    fn get_mut(&mut self, id: ChannelId) -> &mut Channel {
        self.open[id.index()].as_mut().expect("the channel is open")
    }

    pub fn spec(&self, id: ChannelId) -> &Arc<ChannelSpec> {
        &self.get(id).spec
    }

    /// `None` if the channel has been closed.
    pub fn job_of(&self, id: ChannelId) -> Option<JobId> {
        Some(self.open[id.index()].as_ref()?.opener.job)
    }

    /// An aggregation that can have no slot is refused, with the jobs that hold them.
    pub fn open(&mut self, spec: &Arc<ChannelSpec>, opener: Opener) -> Result<ChannelId, Blame> {
        let Opener { job, key, members, .. } = opener;
        let (mut slots, mut grant) = (self.settings.protocol.slots, None);
        if let (Carriage::Aggregated(path), Some(_)) = (spec.carriage, self.settings.switch_slots) {
            let switches = self.cluster.extent(&spec.route).switches;
            let (granted, holders) = self.slots.grant(job, &switches, slots);
            if granted == 0 {
                return Err(holders);
            }
            let lost_per_packet = path.picos_per_packet(granted) - path.picos_per_packet(slots);
            (slots, grant) = (granted, Some(SlotGrant { switches, lost_per_packet, holders }));
        }
        let (route, carriage) = (&spec.route, spec.carriage);
        let id = self.network.open(Connection { job, route, carriage, members, slots, key });
        let is_scheduled = self.scheduler.is_some() && !route.cables.is_empty();
        if is_scheduled {
            self.ready.add(id, (job, key), spec, members, self.cluster.extent(route));
        }
        if self.open.len() <= id.index() {
            self.open.resize_with(id.index() + 1, || None);
        }
        self.open[id.index()] = Some(Channel {
            opener,
            spec: spec.clone(),
            outboxes: (0..members).map(|_| Outbox::default()).collect(),
            is_scheduled,
            chunks_done: 0,
            grant,
            elements: Default::default(),
            drag: None,
            dragged: Blame::default(),
            sending: Time::ZERO,
        });
        if self.steered.contains_key(&job) {
            self.steer(id, 0);
        }
        Ok(id)
    }

    /// Has the network treat a channel as its job now is. Until now it was on `old_path`.
    pub fn steer(&mut self, id: ChannelId, old_path: u32) {
        let Channel { opener, spec, .. } =
            self.open[id.index()].as_ref().expect("the channel is open");
        let steered = self.steered.get(&opener.job);
        let path = steered.map_or(0, |it| it.steering.path);
        if path != old_path && !spec.route.parts.is_empty() {
            self.network.reroute(id, &self.cluster.route_on_path(&spec.route, path));
        }
        let standing =
            steered.map(|it| Standing { iteration_bytes: spec.volume(), ..it.standing() });
        self.network.set_standing(id, standing.unwrap_or_default());
    }

    pub fn gate(&mut self, job: JobId) -> Option<&mut Gate> {
        self.steered.get_mut(&job)?.gate.as_mut()
    }

    /// Drops whatever the channel has in flight, and adds what it has done to `usage`.
    pub fn close(&mut self, id: ChannelId, usage: &mut Usage) {
        self.network.close(id);
        self.add_usage(id, usage);
        self.add_carried(id, usage);
        let Some(channel) = self.open[id.index()].take() else { return };
        if let Some(grant) = channel.grant {
            self.slots.release(channel.opener.job, &grant.switches);
            self.has_freed_slots = true;
        }
        if channel.is_scheduled && self.ready.remove(id) {
            self.reconsider();
        }
    }

    /// Lets the scheduler decide afresh, after tensors have gone or come back unannounced.
    pub fn reconsider(&mut self) {
        if let Some(scheduler) = &mut self.scheduler {
            scheduler.reconsider(&mut self.ready);
        }
    }

    pub fn send(&mut self, id: ChannelId, member: usize, tensor: Tensor) {
        let Channel { is_scheduled, opener, spec, .. } = self.get(id);
        if !is_scheduled {
            let chance = self.settings.collective.compression_chance();
            let chance = if spec.is_compressible { chance } else { 0.0 };
            self.enqueue(id, member, Chunk::unscheduled(opener.key, chance, tensor));
        } else if self.ready.report(id, member, tensor)
            && let Some(scheduler) = &mut self.scheduler
        {
            scheduler.tensor_ready(&mut self.ready, id, tensor.layer);
        }
    }

    pub fn carry_out_orders(&mut self) {
        while let Some((id, order)) = self.ready.orders.pop_front() {
            match order {
                Order::Send(chunk) => {
                    for position in 0..self.get(id).outboxes.len() {
                        let member = self.ready.queue(id).reporters(chunk.layer)[position];
                        self.enqueue(id, member, chunk);
                    }
                }
                Order::Reprioritise(priority) => self.network.set_priority(id, priority),
            }
        }
    }

    fn enqueue(&mut self, id: ChannelId, member: usize, chunk: Chunk) {
        let (now, Channel { opener, spec, .. }) = (self.now(), self.get(id));
        let gate = if spec.route.cables.is_empty() { None } else { self.gate(opener.job) };
        let (opens_at, channel) = (gate.map_or(now, |gate| gate.opens(now)), self.get_mut(id));
        if member == 0 && channel.spec.is_compressible {
            let sum = &mut channel.elements[usize::from(chunk.is_compressed)];
            sum.0 = sum.0.saturating_add(chunk.elements.0);
        }
        match channel.outboxes[member].push(now, opens_at, chunk) {
            Some(ends_at) => self.compressing.push(Compression { ends_at, channel: id, member }),
            None => self.send_next(id, member),
        }
    }

    pub fn send_next(&mut self, id: ChannelId, member: usize) {
        let now = self.now();
        let outbox = self.get_mut(id).outboxes.get_mut(member);
        if let Some(chunk) = outbox.and_then(|outbox| outbox.start_next(now)) {
            let transfer = Transfer { elements: chunk.sent_elements(), priority: chunk.priority };
            self.network.join(now, id, member, transfer);
        }
    }

    /// A member has a chunk. Returns what its program is told if that ends a tensor, and whether
    /// [`Self::chunk_done`] must follow.
    pub fn deliver(
        &mut self,
        id: ChannelId,
        member: usize,
        spans: &mut SpanLog,
    ) -> (Option<Delivered>, bool) {
        let now = self.now();
        let channel = self.open[id.index()].as_mut().expect("a closed channel delivers nothing");
        let outbox = &mut channel.outboxes[member];
        let earlier = (outbox.chunks_finished - channel.chunks_done) as usize;
        let (chunk, started) = outbox.finish(now);
        let delivered = chunk.ends_tensor.then(|| Delivered {
            tag: channel.opener.tag,
            member,
            layer: chunk.layer,
            sending: std::mem::take(&mut outbox.sending_time),
        });
        if member == 0 {
            channel.note(chunk, started, now, spans);
        }
        let is_done = channel.is_scheduled && self.ready.finish(id, earlier);
        channel.chunks_done += u64::from(is_done);
        self.send_next(id, member);
        (delivered, is_done)
    }

    /// Tells the scheduler that every member has a chunk. The channel may have been closed since.
    pub fn chunk_done(&mut self, id: ChannelId) {
        if let Some(scheduler) = &mut self.scheduler {
            scheduler.chunk_done(&mut self.ready, id);
        }
    }

    /// When the earliest chunk that the channel has yet to log began.
    pub fn open_since(&self, id: ChannelId) -> Option<Time> {
        let Channel { spec, outboxes, .. } = self.get(id);
        if spec.is_on_job_track || spec.logged_as.is_some() {
            outboxes[0].sending_since()
        } else {
            None
        }
    }

    /// Goes on with a channel that has been paused for `time`.
    pub fn resume(&mut self, id: ChannelId, time: Time) {
        self.network.resume(id);
        let (now, Some(channel)) = (self.ready.now, &mut self.open[id.index()]) else { return };
        for (member, outbox) in channel.outboxes.iter_mut().enumerate() {
            let pending = outbox.postpone(time).filter(|ends_at| *ends_at > now);
            self.compressing.extend(pending.map(|ends_at| Compression {
                ends_at,
                channel: id,
                member,
            }));
        }
    }

    pub fn set_drag(&mut self, id: ChannelId, drag: Option<Arc<Drag>>) {
        self.network.set_drag(id, drag.as_ref().map_or(0.0, |drag| drag.share));
        self.get_mut(id).drag = drag;
    }

    /// The bytes of the channel's transfers so far, each counted once.
    pub fn volume(&self, id: ChannelId) -> f64 {
        let bytes = self.network.traffic(id).total_bytes(&self.settings.protocol);
        share(bytes, self.get(id).spec.route.copies)
    }

    pub fn busiest_bytes(&self, id: ChannelId) -> f64 {
        let shares = self.get(id).spec.route.cables.iter().map(|(_, share)| *share);
        self.network.bytes_carried(id) * shares.fold(0.0, f64::max)
    }

    /// Adds all that the channel has done, but for its bytes by cable.
    pub fn add_usage(&self, id: ChannelId, usage: &mut Usage) {
        let (channel, traffic) = (self.get(id), self.network.traffic(id));
        let ([whole, compressed], weight) = (channel.elements, channel.spec.blame_weight);
        usage.traffic += traffic;
        usage.sending_picos += channel.sending.picos_f64() * weight;
        usage.volume += self.volume(id);
        usage.uncompressed.0 = usage.uncompressed.0.saturating_add(whole.0);
        usage.compressed.0 = usage.compressed.0.saturating_add(compressed.0);
        if let Some(SlotGrant { lost_per_packet, holders, .. }) = &channel.grant {
            let packets_per_host = traffic.packets as f64 / channel.spec.route.copies;
            usage.blame.merge(holders, lost_per_packet * packets_per_host);
        }
        self.network.add_blame(id, weight, &mut usage.blame);
        usage.blame.merge(&channel.dragged, weight);
        if channel.is_scheduled {
            usage.blame.merge(&self.ready.queue(id).held_by, weight);
        }
    }

    pub fn add_carried(&self, id: ChannelId, usage: &mut Usage) {
        let (bytes, cables) = (self.network.bytes_carried(id), &self.get(id).spec.route.cables);
        if bytes > 0.0 {
            usage.carried.extend(cables.iter().map(|(cable, share)| (*cable, bytes * share)));
        }
    }
}

impl Channel {
    /// Logs a chunk that its first member has finished, and books what a drag added to it.
    fn note(&mut self, chunk: Chunk, started: Time, now: Time, spans: &mut SpanLog) {
        let Chunk { priority, is_compressed, iteration, layer, number: piece, .. } = chunk;
        let mut log = |track, activity| {
            let step = Step { activity, iteration, layer, piece };
            spans.record(self.opener.job, track, started..now, step);
        };
        if self.spec.is_on_job_track {
            log(Track::Job, Activity::Aggregate { priority: priority.0, is_compressed });
        }
        if let Some((track, activity)) = self.spec.logged_as {
            log(track, activity);
        }
        self.sending += now - started;
        if let Some(Drag { share, blame }) = self.drag.as_deref() {
            self.dragged.merge(blame, (now - started).picos_f64() * share / (1.0 + share));
        }
    }
}
