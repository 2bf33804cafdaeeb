//! Collective schedulers: which ready tensors go on the network, in what pieces, and when.
//!
//! A tensor is *ready* once every member of its channel has computed it, and a chunk is *done* once
//! every member has its result. Schedulers see only [`ReadyTensors`], and so serve every kind of job
//! at every fidelity. They decide between jobs: a job's own channels do not wait for each other.

mod bssi;
mod bytescheduler;
mod chunk;
mod drr;
mod fifo_exclusive;
mod queue;
mod ready;
mod ready_and_go;
mod sincronia;

pub(crate) use bssi::Bssi;
pub(super) use chunk::Chunk;
pub(crate) use chunk::{COMPRESSION_RATIO, compression_time};
use queue::Terms;
pub(super) use ready::{Order, ReadyTensors};
pub(crate) use sincronia::{Standing, WEIGHTINGS};

use crate::base::error::Result;
use crate::base::registry::{Registered, Registry};
use crate::base::units::Elements;
use crate::network::ChannelId;
use crate::scenario::Policy;

pub(crate) trait Scheduler {
    fn tensor_ready(&mut self, tensors: &mut ReadyTensors, channel: ChannelId, layer: usize);

    /// The channel may have been closed since its chunk was done.
    fn chunk_done(&mut self, tensors: &mut ReadyTensors, channel: ChannelId);

    fn coupling(&self) -> Coupling {
        Coupling::Cables
    }

    fn sequence(&self) -> Sequence {
        Sequence::LowestFirst
    }

    /// `None` if it never puts one job before another.
    fn turns(&self) -> Option<Turns> {
        None
    }

    /// Tensors have gone unsent, or jobs have been paused or resumed.
    fn reconsider(&mut self, _tensors: &mut ReadyTensors) {}
}

/// What two jobs must share for a scheduler to make one wait for the other.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Coupling {
    Cables,
    Switches,
    /// Nothing: it has one queue, or one round, for the whole cluster.
    All,
}

/// The order in which one job's tensors go.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Sequence {
    AsReady,
    LowestFirst,
}

/// How jobs that are in each other's way divide the time.
#[derive(Clone, Copy)]
pub(crate) enum Turns {
    /// The best by [`Bssi`] takes all that it can use.
    Ranked(sincronia::Weighting),
    /// Each sends as many chunks.
    ByChunk,
    /// Each sends as many iterations, since all its tensors wait in one queue.
    ByIteration,
}

/// `None` lets each host send each whole tensor as soon as it has it.
type Build = fn(&Settings) -> Option<Box<dyn Scheduler>>;

const WHOLE: &[&str] = &["policy.compression", "policy.compression_probability"];
const CHUNKED: &[&str] = &["policy.chunk", "policy.compression", "policy.compression_probability"];
const RANKED: &[&str] = &["policy.chunk", "policy.weighting", "policy.compression"];

pub(crate) const COLLECTIVES: Registry<Build> = Registry {
    key: "policy.collective",
    noun: "collective scheduler",
    entries: &[
        Registered::new(
            "none",
            "Each host sends each whole tensor as soon as it has it.",
            (|_| None) as Build,
        )
        .reading(WHOLE),
        ready_and_go::READY_AND_GO.reading(WHOLE),
        fifo_exclusive::FIFO_EXCLUSIVE.reading(WHOLE),
        bytescheduler::BYTESCHEDULER.reading(CHUNKED),
        sincronia::SINCRONIA.reading(RANKED),
        sincronia::SINCRONIA_EXCLUSIVE.reading(RANKED),
        drr::DRR.reading(CHUNKED),
        drr::DRR_EXCLUSIVE.reading(CHUNKED),
    ],
};

/// The scenario's collective policy, with its names resolved.
#[derive(Clone, Copy)]
pub(crate) struct Settings {
    build: Build,
    chunk: Elements,
    reads: &'static [&'static str],
    weighting: sincronia::Weighting,
    compression: bool,
    compression_probability: f64,
}

impl Settings {
    pub fn new(policy: &Policy) -> Result<Self> {
        let chosen = COLLECTIVES.entry(&policy.collective)?;
        Ok(Self {
            build: chosen.value,
            chunk: policy.chunk,
            reads: chosen.choice.settings,
            weighting: *WEIGHTINGS.find(&policy.weighting)?,
            compression: policy.compression,
            compression_probability: policy.compression_probability,
        })
    }

    pub(super) fn scheduler(&self) -> Option<Box<dyn Scheduler>> {
        (self.build)(self)
    }

    pub fn sequence(&self) -> Sequence {
        self.scheduler().map_or(Sequence::AsReady, |scheduler| scheduler.sequence())
    }

    /// Whether every job but the best in the cluster compresses.
    pub fn compresses_by_rank(&self) -> bool {
        self.compression && self.is_ranked()
    }

    /// What two jobs must share for one to change the other's pace.
    pub fn reach(&self) -> Coupling {
        if self.compresses_by_rank() { Coupling::All } else { self.coupling() }
    }

    pub fn turns(&self) -> Option<Turns> {
        self.scheduler()?.turns()
    }

    /// Whether it ranks jobs against each other.
    pub fn is_ranked(&self) -> bool {
        self.reads.contains(&"policy.weighting")
    }

    pub fn cuts_tensors(&self) -> bool {
        self.reads.contains(&"policy.chunk")
    }

    /// How many chunks a gradient is sent in.
    pub fn chunks(&self, size: Elements) -> u64 {
        if self.cuts_tensors() { size.0.div_ceil(self.chunk.0) } else { 1 }
    }

    /// The most chunks that any other tensor is sent in.
    pub fn most_pieces(&self) -> u64 {
        let is_cut = self.cuts_tensors() && self.turns().is_some();
        if is_cut { queue::MOST_PIECES } else { 1 }
    }

    pub fn coupling(&self) -> Coupling {
        self.scheduler().map_or(Coupling::Cables, |scheduler| scheduler.coupling())
    }

    /// The chance that a chunk is compressed, where its rank does not decide.
    pub fn compression_chance(&self) -> f64 {
        if self.compression { self.compression_probability } else { 0.0 }
    }
}
