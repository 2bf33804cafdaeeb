//! Deficit round robin, in rounds that span the cluster.
//!
//! A round starts when nothing is running anywhere. Jobs with the most credit go first. Each pays
//! one credit to send a chunk of its lowest ready layer, if that chunk is no larger than the one
//! started before it and conflicts with none. As in the SwitchML simulator, credit counts chunks,
//! not bytes, and a round waits for unrelated racks.
//!
//! A job with several channels sends a chunk on each in its turn. It keeps them all busy for as
//! long as no other job is waiting for the round to end.

use super::ready::Sender;
use super::{Build, Coupling, ReadyTensors, Scheduler, Settings, Terms, Turns};
use crate::base::ids::JobId;
use crate::base::registry::Registered;
use crate::base::units::Elements;
use crate::network::ChannelId;
use crate::topology::Extent;

pub(super) const DRR: Registered<Build> = Registered::new(
    "drr",
    "Jobs take turns in rounds of one chunk; a job sits out if its top switch is in use.",
    |settings| Drr::boxed(settings, uses_top_switch_of),
);

pub(super) const DRR_EXCLUSIVE: Registered<Build> = Registered::new(
    "drr-exclusive",
    "Jobs take turns in rounds of one chunk; a job sits out if any of its switches is in use.",
    |settings| Drr::boxed(settings, Extent::shares_a_switch_with),
);

/// Whether a job that has started keeps another from starting.
type Conflict = fn(&Extent, &Extent) -> bool;

fn uses_top_switch_of(started: &Extent, other: &Extent) -> bool {
    other.switches.last().is_some_and(|top| started.switches.contains(top))
}

struct Drr {
    chunk: Elements,
    conflict: Conflict,
    /// Credit and job, in ascending order but for newcomers at the end.
    list: Vec<(i64, JobId)>,
    /// The jobs whose turns in this round have not ended.
    sending: Vec<JobId>,
}

impl Drr {
    fn boxed(settings: &Settings, conflict: Conflict) -> Option<Box<dyn Scheduler>> {
        Some(Box::new(Self {
            chunk: settings.chunk,
            conflict,
            list: Vec::new(),
            sending: Vec::new(),
        }))
    }

    fn enlist(&mut self, job: JobId) {
        if self.list.iter().all(|(_, listed)| *listed != job) {
            self.list.push((self.list.last().map_or(0, |(credit, _)| *credit), job));
        }
    }

    fn go_on(&mut self, tensors: &mut ReadyTensors) {
        self.sending.retain(|job| tensors.sender(*job).is_some_and(Sender::is_sending));
        if self.sending.is_empty() { self.start_round(tensors) } else { self.extend_turns(tensors) }
    }

    fn start_round(&mut self, tensors: &mut ReadyTensors) {
        self.list.retain(|(_, job)| next_size(tensors, *job, self.chunk).is_some());
        let mut largest = self.chunk;
        for (credit, job) in self.list.iter_mut().rev() {
            let Some(size) = next_size(tensors, *job, self.chunk) else { continue };
            let conflicts = |started: &JobId| {
                let both = tensors.sender(*started).zip(tensors.sender(*job));
                both.is_some_and(|(started, own)| (self.conflict)(&started.extent, &own.extent))
            };
            if size <= largest && !self.sending.iter().any(conflicts) {
                largest = size;
                *credit -= take_turn(tensors, *job, self.chunk);
                self.sending.push(*job);
            }
        }
        self.list.sort();
    }

    fn extend_turns(&mut self, tensors: &mut ReadyTensors) {
        let could_send = |job: JobId| next_size(tensors, job, self.chunk).is_some();
        if self.sending.iter().any(|job| could_send(*job))
            && self.list.iter().all(|(_, job)| self.sending.contains(job) || !could_send(*job))
        {
            for job in &self.sending {
                take_turn(tensors, *job, self.chunk);
            }
        }
    }
}

/// The largest chunk that the job's idle channels would send. `None` if they have nothing ready.
fn next_size(tensors: &ReadyTensors, job: JobId, chunk: Elements) -> Option<Elements> {
    let queues = tensors.queues_of(tensors.sender(job)?);
    queues.filter_map(|queue| Some(queue.remaining(queue.next_to_send()?).min(chunk))).max()
}

/// Sends a chunk on each of the job's idle channels. Returns the credits that this costs, which is
/// how many chunks of the usual size each of its hosts sends on average.
fn take_turn(tensors: &mut ReadyTensors, job: JobId, chunk: Elements) -> i64 {
    let (mut position, mut chunks, mut hosts) = (0, 0.0, 1);
    while let Some(sender) = tensors.sender(job)
        && let Some(&channel) = sender.channels.get(position)
    {
        (position, hosts) = (position + 1, sender.extent.hosts.len());
        if let Some(layer) = tensors.queue(channel).next_to_send() {
            let sent = tensors.release(channel, layer, Terms::chunks_of(chunk)).elements;
            chunks += sent.0.div_ceil(chunk.0) as f64 * tensors.queue(channel).copies;
        }
    }
    (chunks / hosts as f64).ceil() as i64
}

impl Scheduler for Drr {
    fn tensor_ready(&mut self, tensors: &mut ReadyTensors, channel: ChannelId, _: usize) {
        self.enlist(tensors.queue(channel).job);
        self.go_on(tensors);
    }

    fn chunk_done(&mut self, tensors: &mut ReadyTensors, _: ChannelId) {
        self.go_on(tensors);
    }

    fn coupling(&self) -> Coupling {
        Coupling::All
    }

    fn turns(&self) -> Option<Turns> {
        Some(Turns::ByChunk)
    }

    fn reconsider(&mut self, tensors: &mut ReadyTensors) {
        for (job, sender) in tensors.senders() {
            if sender.is_sending() && !self.sending.contains(&job) {
                self.sending.push(job);
            }
            if tensors.queues_of(sender).any(|queue| queue.lowest_ready().is_some()) {
                self.enlist(job);
            }
        }
        self.go_on(tensors);
    }
}
