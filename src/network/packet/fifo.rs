//! The queues on a packet's path.
//!
//! Nearly all of a packet run is spent pushing and popping. These have a power-of-two capacity and
//! counters that only rise, which takes about half the instructions of `VecDeque`.

use crate::network::Priority;

pub(super) struct Fifo<T> {
    items: Box<[T]>,
    popped: usize,
    pushed: usize,
}

impl<T> Default for Fifo<T> {
    fn default() -> Self {
        Self { items: Box::default(), popped: 0, pushed: 0 }
    }
}

impl<T: Copy + Default> Fifo<T> {
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.pushed.wrapping_sub(self.popped)
    }

    #[inline(always)]
    fn place(&self, count: usize) -> usize {
        count & self.items.len().wrapping_sub(1)
    }

    /// The item `ahead` places from the front, which must exist.
    #[inline(always)]
    pub fn peek(&self, ahead: usize) -> &T {
        &self.items[self.place(self.popped.wrapping_add(ahead))]
    }

    #[inline(always)]
    pub fn push(&mut self, item: T) {
        if self.len() == self.items.len() {
            self.grow();
        }
        self.items[self.place(self.pushed)] = item;
        self.pushed = self.pushed.wrapping_add(1);
    }

    /// The queue must not be empty.
    #[inline(always)]
    pub fn pop(&mut self) -> T {
        let item = *self.peek(0);
        self.popped = self.popped.wrapping_add(1);
        item
    }

    pub fn for_each(&mut self, mut visit: impl FnMut(&mut T)) {
        for ahead in 0..self.len() {
            visit(&mut self.items[self.place(self.popped.wrapping_add(ahead))]);
        }
    }

    /// It is not given the new item, which would then be built in memory and stall every push.
    #[cold]
    fn grow(&mut self) {
        let len = self.len();
        let kept = (0..len).map(|ahead| *self.peek(ahead));
        let items = kept.chain(std::iter::repeat(T::default())).take((2 * len).max(8)).collect();
        *self = Self { items, popped: 0, pushed: len };
    }
}

/// By priority, and then by arrival.
pub(super) struct PriorityQueue<T> {
    /// The queue of class `best`, taken out of `classes` since most packets use no other.
    front: Fifo<T>,
    classes: Vec<Fifo<T>>,
    /// No better class has anything.
    best: usize,
    len: u32,
}

impl<T> Default for PriorityQueue<T> {
    fn default() -> Self {
        Self { front: Fifo::default(), classes: Vec::new(), best: 0, len: 0 }
    }
}

impl<T: Copy + Default> PriorityQueue<T> {
    #[inline(always)]
    pub fn len(&self) -> u32 {
        self.len
    }

    #[inline(always)]
    pub fn push(&mut self, priority: Priority, item: T) {
        let class = priority.0 as usize;
        let queue = if class == self.best { &mut self.front } else { self.other_queue(class) };
        queue.push(item);
        self.len += 1;
    }

    #[inline(always)]
    pub fn pop(&mut self) -> Option<T> {
        self.len = self.len.checked_sub(1)?;
        while self.front.len() == 0 {
            self.bring_to_front(self.best + 1);
        }
        Some(self.front.pop())
    }

    pub fn for_each(&mut self, mut visit: impl FnMut(&mut T)) {
        self.front.for_each(&mut visit);
        self.classes.iter_mut().for_each(|class| class.for_each(&mut visit));
    }

    /// The queue of a class other than `best`, which is about to get an item.
    #[cold]
    fn other_queue(&mut self, class: usize) -> &mut Fifo<T> {
        if class >= self.classes.len() {
            self.classes.resize_with(class + 1, Fifo::default);
        }
        if class > self.best && self.len > 0 {
            return &mut self.classes[class];
        }
        self.bring_to_front(class);
        &mut self.front
    }

    #[cold]
    fn bring_to_front(&mut self, class: usize) {
        std::mem::swap(&mut self.front, &mut self.classes[self.best]);
        self.best = class;
        std::mem::swap(&mut self.front, &mut self.classes[class]);
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::*;

    proptest! {
        /// `Some` pushes with that priority, and `None` pops.
        #[test]
        fn it_pops_as_a_sorted_set_does(steps in vec(proptest::option::weighted(0.7, 0..4u32), 0..400)) {
            let (mut queue, mut sorted) = (PriorityQueue::default(), std::collections::BTreeSet::new());
            for (arrival, step) in steps.into_iter().enumerate() {
                if let Some(priority) = step {
                    queue.push(Priority(priority), (priority, arrival));
                    sorted.insert((priority, arrival));
                } else {
                    prop_assert_eq!(queue.pop(), sorted.pop_first());
                }
            }
        }
    }
}
