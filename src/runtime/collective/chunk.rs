//! A tensor or a piece of one, and its compression.

use crate::base::random::Key;
use crate::base::units::{Elements, Time};
use crate::network::Priority;
use crate::runtime::transport::Tensor;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Chunk {
    pub layer: usize,
    pub iteration: u64,
    /// Its size before compression.
    pub elements: Elements,
    /// Its place in its tensor, from 0.
    pub number: u32,
    pub ends_tensor: bool,
    pub priority: Priority,
    pub is_compressed: bool,
}

impl Chunk {
    /// A whole tensor that a member sends unscheduled. Every member makes the same draw.
    pub fn unscheduled(job: Key, chance: f64, tensor: Tensor) -> Self {
        let Tensor { layer, elements, iteration } = tensor;
        let is_compressed = draws_compression(job, chance, iteration, layer, 0);
        let priority = Priority::default();
        Self { layer, iteration, elements, number: 0, ends_tensor: true, priority, is_compressed }
    }

    /// What goes on the wire.
    pub fn sent_elements(&self) -> Elements {
        let compressed = Elements((self.elements.0 / COMPRESSION_RATIO).max(1));
        if self.is_compressed { compressed } else { self.elements }
    }

    pub fn preparation(&self) -> Time {
        if self.is_compressed { compression_time(self.elements) } else { Time::ZERO }
    }
}

/// Compression turns 32-bit numbers into 8-bit ones.
pub(crate) const COMPRESSION_RATIO: u64 = 4;

/// The rate is the SwitchML simulator's.
pub(crate) fn compression_time(elements: Elements) -> Time {
    const ELEMENTS_PER_NANOSECOND: f64 = 44.525_520_170;
    Time::from_picos(1_000) * (elements.0 as f64 / ELEMENTS_PER_NANOSECOND) as u64
}

pub(super) fn draws_compression(
    job: Key,
    chance: f64,
    round: u64,
    layer: usize,
    chunk: u32,
) -> bool {
    let key = || job.named("compression").numbered(round).numbered(layer as u64);
    chance > 0.0 && key().numbered(chunk.into()).stream().uniform() < chance
}
