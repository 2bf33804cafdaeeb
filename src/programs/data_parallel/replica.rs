//! One host's training loop.
//!
//! | Step | Starts when |
//! |---|---|
//! | forward l | forward l − 1 and the last iteration's update l are done |
//! | backward l | backward l + 1 is done, or the last forward |
//! | update l | tensor l has been aggregated; updates overlap everything |
//!
//! A step's end is known as soon as its start is, so forward steps and updates are booked ahead
//! and cost no events. Only the end of a backward step, which readies a tensor, is an event.

use std::ops::{Add, Mul, Range, Sub};

use crate::base::units::Time;
use crate::runtime::{Activity, Checkpoint, Jitter, Step};
use crate::scenario::Layer;

/// Sums over a host's iterations so far.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Totals {
    /// Forward and backward.
    pub compute: Time,
    /// Running no forward, backward or update.
    pub idle: Time,
    /// From the first forward to the end of the last update.
    pub full_iterations: Time,
    /// From the first forward to the end of update 0.
    pub contiguous_iterations: Time,
    /// From the first tensor being ready to the last being aggregated.
    pub exchanging: Time,
}

impl Totals {
    fn zip(self, other: Self, join: impl Fn(Time, Time) -> Time) -> Self {
        Self {
            compute: join(self.compute, other.compute),
            idle: join(self.idle, other.idle),
            full_iterations: join(self.full_iterations, other.full_iterations),
            contiguous_iterations: join(self.contiguous_iterations, other.contiguous_iterations),
            exchanging: join(self.exchanging, other.exchanging),
        }
    }
}

impl Add for Totals {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        self.zip(other, Time::add)
    }
}

impl Sub for Totals {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self.zip(other, Time::sub)
    }
}

impl Mul<u64> for Totals {
    type Output = Self;

    fn mul(self, count: u64) -> Self {
        self.zip(self, |time, _| time * count)
    }
}

/// Backward `layer` will end at `at`.
#[derive(Clone, Copy)]
pub(super) struct Backward {
    pub at: Time,
    pub layer: usize,
}

pub(super) struct Replica {
    pub jitter: Jitter,
    /// The number at which it stops.
    iterations: u64,
    pub checkpoint: Checkpoint,
    previous_checkpoint: Checkpoint,
    /// `totals.compute` when the last backward pass had been booked.
    compute_through_backward: Time,
    /// Iterations whose tensors have all been aggregated.
    pub done: u64,
    /// The iteration whose forward pass is next to be booked, and how far that has got.
    forward_iteration: u64,
    next_forward: usize,
    /// When each layer's update ends, for those that the next forward pass has yet to use.
    updated_at: Vec<Option<Time>>,
    tensors_missing: usize,
    /// The end of the last forward or backward step booked.
    pub busy_until: Time,
    /// The latest end of any update booked.
    pub updating_until: Time,
    forward_began: Time,
    /// The start of the iteration whose tensors are being aggregated.
    iteration_began: Time,
    first_ready: Time,
    pub totals: Totals,
}

impl Replica {
    pub fn new(now: Time, layer_count: usize, iterations: Range<u64>, jitter: Jitter) -> Self {
        Self {
            jitter,
            iterations: iterations.end,
            checkpoint: Checkpoint { iterations: iterations.start, at: now, compute: Time::ZERO },
            previous_checkpoint: Checkpoint::default(),
            compute_through_backward: Time::ZERO,
            done: iterations.start,
            forward_iteration: iterations.start,
            next_forward: 0,
            updated_at: vec![Some(now); layer_count],
            tensors_missing: 0,
            busy_until: now,
            updating_until: now,
            forward_began: now,
            iteration_began: now,
            first_ready: now,
            totals: Totals::default(),
        }
    }

    pub fn is_finished(&self) -> bool {
        self.done == self.iterations
    }

    /// Books every forward step that can be, and after the last one the first backward step.
    pub fn book_forward(
        &mut self,
        layers: &[Layer],
        log: &mut impl FnMut(Range<Time>, Step),
    ) -> Option<Backward> {
        if self.forward_iteration == self.iterations {
            return None;
        }
        while let Some(updated_at) = self.updated_at.get_mut(self.next_forward) {
            let (layer, start) = (self.next_forward, self.busy_until.max(updated_at.take()?));
            if layer == 0 {
                self.forward_began = start;
            }
            let length = self.jitter.forward(self.forward_iteration, layer, layers[layer].forward);
            log(
                self.compute(start, length),
                Step::new(Activity::Forward, self.forward_iteration, layer),
            );
            self.next_forward += 1;
        }
        self.next_forward = 0;
        self.forward_iteration += 1;
        self.tensors_missing = layers.len();
        self.iteration_began = self.forward_began;
        let backward = self.book_backward(layers.len() - 1, layers, log);
        self.first_ready = backward.at;
        Some(backward)
    }

    pub fn book_backward(
        &mut self,
        layer: usize,
        layers: &[Layer],
        log: &mut impl FnMut(Range<Time>, Step),
    ) -> Backward {
        let length = self.jitter.backward(self.done, layer, layers[layer].backward);
        log(self.compute(self.busy_until, length), Step::new(Activity::Backward, self.done, layer));
        self.compute_through_backward = self.totals.compute;
        Backward { at: self.busy_until, layer }
    }

    /// Tensor `layer` has been aggregated. Says whether it was its iteration's last.
    pub fn book_update(
        &mut self,
        now: Time,
        layer: usize,
        layers: &[Layer],
        log: &mut impl FnMut(Range<Time>, Step),
    ) -> bool {
        let end = now + self.jitter.update(self.done, layer, layers[layer].update);
        log(now..end, Step::new(Activity::Update, self.done, layer));
        self.totals.idle += now.since(self.busy_until.max(self.updating_until));
        self.updating_until = self.updating_until.max(end);
        self.updated_at[layer] = Some(end);
        if layer == 0 {
            self.totals.contiguous_iterations += end - self.iteration_began;
        }
        self.tensors_missing -= 1;
        if self.tensors_missing > 0 {
            return false;
        }
        self.totals.full_iterations += self.updating_until - self.iteration_began;
        self.totals.exchanging += now - self.first_ready;
        self.done += 1;
        self.previous_checkpoint = self.checkpoint;
        self.checkpoint =
            Checkpoint { iterations: self.done, at: now, compute: self.compute_through_backward };
        true
    }

    /// Jumps `count` iterations, each of which takes `period` and adds `each` to the totals.
    ///
    /// Only between an iteration's last update being booked and the next forward step.
    pub fn jump(&mut self, count: u64, period: Time, each: Totals) {
        let known_updates = self.updated_at.iter_mut().flatten();
        for time in known_updates.chain([&mut self.busy_until, &mut self.updating_until]) {
            *time += period * count;
        }
        self.done += count;
        self.forward_iteration += count;
        self.totals = self.totals + each * count;
        let Checkpoint { at, compute, .. } = self.checkpoint;
        let (at, compute) = (at + period * count, compute + each.compute * count);
        self.checkpoint = Checkpoint { iterations: self.done, at, compute };
    }

    /// The iterations after the one whose forward pass is next.
    pub fn skippable(&self) -> u64 {
        (self.iterations - self.forward_iteration).saturating_sub(1)
    }

    /// Goes on from the same point of an iteration that is `count` later, and `time` later.
    pub fn skip(&mut self, count: u64, time: Time) {
        let marks = [
            &mut self.busy_until,
            &mut self.updating_until,
            &mut self.forward_began,
            &mut self.iteration_began,
            &mut self.first_ready,
        ];
        for mark in self.updated_at.iter_mut().flatten().chain(marks) {
            *mark += time;
        }
        for checkpoint in [&mut self.checkpoint, &mut self.previous_checkpoint] {
            (checkpoint.iterations, checkpoint.at) =
                (checkpoint.iterations + count, checkpoint.at + time);
        }
        self.done += count;
        self.forward_iteration += count;
    }

    /// A job that is stopped with only its last updates left must redo them with their iteration.
    pub fn give_up_last_updates(&mut self) {
        if self.is_finished() {
            self.checkpoint = self.previous_checkpoint;
        }
    }

    fn compute(&mut self, start: Time, length: Time) -> Range<Time> {
        self.busy_until = start + length;
        self.totals.compute += length;
        start..self.busy_until
    }
}
