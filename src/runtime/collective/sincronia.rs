//! Sincronia: jobs are ranked by [`Bssi`], and a job's rank is its packets' priority.
//!
//! Each channel has at most one chunk in flight. Its candidate is the tensor of that chunk, or else
//! its lowest ready one, until the first member has all of it. A job is ranked by the candidates of
//! all its channels together. Every ready tensor and every done chunk ranks all jobs afresh.

use super::bssi::Bssi;
use super::ready::Sender;
use super::{Build, Coupling, ReadyTensors, Scheduler, Settings, Terms, Turns};
use crate::base::ids::JobId;
use crate::base::registry::{Registered, Registry};
use crate::base::units::Elements;
use crate::network::{ChannelId, Priority};

pub(super) const SINCRONIA: Registered<Build> = Registered::new(
    "sincronia",
    "Jobs are ranked at their bottleneck links, and each chunk's rank is its priority.",
    |settings| Sincronia::boxed(settings, false),
);

pub(super) const SINCRONIA_EXCLUSIVE: Registered<Build> = Registered::new(
    "sincronia-exclusive",
    "Sincronia's ranks, but a chunk starts only when it has its switches to itself.",
    |settings| Sincronia::boxed(settings, true),
);

/// The weight of a job's candidate layer. A heavier one ranks better.
pub(crate) type Weighting = fn(&Standing) -> f64;

/// What a weighting knows of a job and its candidate layer.
pub(crate) struct Standing {
    /// The share of the layer's tensor that is left to send.
    pub share_left: f64,
    /// The share of the model's layers that are below it.
    pub depth: f64,
    /// How long the job's hosts have had nothing to compute, in all.
    pub idle_s: f64,
}

pub(crate) const WEIGHTINGS: Registry<Weighting> = Registry {
    key: "policy.weighting",
    noun: "weighting",
    entries: &[
        Registered::new("none", "All tensors weigh the same, so small ones go first.", |_| 1.0),
        Registered::new(
            "remaining-sizes-more",
            "Favours tensors with a larger share left to send.",
            |job| job.share_left,
        ),
        Registered::new("remaining-sizes-less", "Favours tensors that are nearly sent.", |job| {
            1.0 - job.share_left
        }),
        Registered::new(
            "layer",
            "Favours the layers that the next forward pass needs first.",
            |job| 1.0 - job.depth,
        ),
        Registered::new(
            "idle",
            "Favours jobs whose GPUs have been waiting longest for communication.",
            |job| job.idle_s,
        ),
    ],
};

/// What each of a job's hosts has left to send of its candidates, on average, and its standing.
fn candidacy(tensors: &ReadyTensors, sender: &Sender) -> Option<(Elements, Standing)> {
    let (mut remaining, mut size, mut depth) = (0.0, 0.0, 1.0_f64);
    for queue in tensors.queues_of(sender) {
        let Some(layer) = queue.current() else { continue };
        if let Elements(left @ 1..) = queue.remaining(layer) {
            let per_host = queue.copies / sender.extent.hosts.len() as f64;
            remaining += left as f64 * per_host;
            size += queue.size(layer).0 as f64 * per_host;
            depth = depth.min(queue.depth(layer));
        }
    }
    (remaining > 0.0).then(|| {
        let idle_s = sender.idle_s(tensors.now);
        (
            Elements(remaining.ceil() as u64),
            Standing { share_left: remaining / size, depth, idle_s },
        )
    })
}

struct Sincronia {
    settings: Settings,
    is_exclusive: bool,
    bssi: Bssi,
    /// Each job with what it has left and its weight.
    candidates: Vec<(JobId, Elements, f64)>,
    /// The jobs that this ranking has held back so far.
    held: Vec<JobId>,
    /// The channels of the job that is being served.
    channels: Vec<ChannelId>,
}

impl Sincronia {
    fn boxed(settings: &Settings, is_exclusive: bool) -> Option<Box<dyn Scheduler>> {
        Some(Box::new(Self {
            settings: *settings,
            is_exclusive,
            bssi: Bssi::default(),
            candidates: Vec::new(),
            held: Vec::new(),
            channels: Vec::new(),
        }))
    }

    fn reschedule(&mut self, tensors: &mut ReadyTensors) {
        self.candidates.clear();
        self.held.clear();
        self.bssi.seat(tensors.senders().filter_map(|(job, sender)| {
            let (remaining, standing) = candidacy(tensors, sender)?;
            self.candidates.push((job, remaining, (self.settings.weighting)(&standing)));
            Some(&sender.extent.hosts[..])
        }));
        for (candidate, &(_, remaining, weight)) in self.candidates.iter().enumerate() {
            self.bssi.enter(candidate, remaining, weight);
        }
        for (rank, candidate) in (1..).zip(self.bssi.rank()) {
            let (job, ..) = self.candidates[candidate];
            let Some(sender) = tensors.sender(job) else { continue };
            let is_held = self.is_exclusive && must_wait(tensors, (job, sender), &self.held);
            if is_held {
                self.held.push(job);
            }
            let terms = Terms {
                most: self.settings.chunk,
                priority: Priority(rank),
                is_compressed: Some(self.settings.compression && rank > 1),
            };
            self.channels.clone_from(&sender.channels);
            for &channel in &self.channels {
                let queue = tensors.queue(channel);
                if queue.is_sending() {
                    tensors.reprioritise(channel, terms.priority);
                } else if !is_held && let Some(layer) = queue.lowest_ready() {
                    tensors.release(channel, layer, terms);
                }
            }
        }
    }
}

/// A job that has its switches starts no more chunks while a better one is `held` by it. Otherwise
/// a job with several channels could keep them for ever.
fn must_wait(tensors: &ReadyTensors, (job, sender): (JobId, &Sender), held: &[JobId]) -> bool {
    if !sender.is_sending() {
        return tensors.is_obstructed(job);
    }
    let mut better = held.iter().filter_map(|other| tensors.sender(*other));
    sender.channels.len() > 1
        && better.any(|other| other.extent.shares_a_switch_with(&sender.extent))
}

impl Scheduler for Sincronia {
    fn tensor_ready(&mut self, tensors: &mut ReadyTensors, _: ChannelId, _: usize) {
        self.reschedule(tensors);
    }

    fn chunk_done(&mut self, tensors: &mut ReadyTensors, _: ChannelId) {
        self.reschedule(tensors);
    }

    fn coupling(&self) -> Coupling {
        if self.is_exclusive { Coupling::Switches } else { Coupling::Cables }
    }

    fn turns(&self) -> Option<Turns> {
        Some(Turns::Ranked(self.settings.weighting))
    }

    fn reconsider(&mut self, tensors: &mut ReadyTensors) {
        self.reschedule(tensors);
    }
}
