//! The event queue.

use std::cmp::Ordering;
use std::collections::BinaryHeap;

use crate::base::units::Time;

/// Yields events by time and, within an instant, in the order they were scheduled.
pub(crate) struct EventQueue<E> {
    heap: BinaryHeap<Entry<E>>,
    scheduled: u64,
}

/// The time sits above the insertion number in one integer, so one comparison orders both.
struct Entry<E> {
    key: u128,
    event: E,
}

/// This leaves 80 bits for the time, which hold [`Time::NEVER`].
const INSERTION_BITS: u32 = 48;

impl<E> Default for EventQueue<E> {
    fn default() -> Self {
        Self { heap: BinaryHeap::new(), scheduled: 0 }
    }
}

impl<E> EventQueue<E> {
    pub fn schedule(&mut self, at: Time, event: E) {
        let key = at.min(Time::NEVER).picos() << INSERTION_BITS | u128::from(self.scheduled);
        self.scheduled += 1;
        self.heap.push(Entry { key, event });
    }

    /// The time of the next event, or [`Time::NEVER`].
    pub fn next_time(&self) -> Time {
        self.heap.peek().map_or(Time::NEVER, |entry| Time::from_picos(entry.key >> INSERTION_BITS))
    }

    /// The next event, unless it is later than `until`.
    pub fn pop_until(&mut self, until: Time) -> Option<(Time, E)> {
        let at = self.next_time();
        if at > until {
            return None;
        }
        self.heap.pop().map(|entry| (at, entry.event))
    }
}

impl<E> Ord for Entry<E> {
    fn cmp(&self, other: &Self) -> Ordering {
        other.key.cmp(&self.key)
    }
}

impl<E> PartialOrd for Entry<E> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<E> PartialEq for Entry<E> {
    fn eq(&self, other: &Self) -> bool {
        self.key == other.key
    }
}

impl<E> Eq for Entry<E> {}

/// How much more work a slice of the run may do, in units of about one packet hop.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Budget(pub u64);

impl Budget {
    pub const UNLIMITED: Self = Self(u64::MAX);
    /// What an event of the flow network or of a training loop costs.
    pub const EVENT: u64 = 8;

    pub fn spend(&mut self, work: u64) {
        self.0 = self.0.saturating_sub(work);
    }

    pub fn is_spent(self) -> bool {
        self.0 == 0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn simultaneous_events_keep_their_order() {
        let year = Time::from_secs(365 * 86_400);
        let mut queue = EventQueue::default();
        for (at, event) in [(year, 'b'), (year, 'c'), (Time::SECOND, 'a'), (year, 'd')] {
            queue.schedule(at, event);
        }
        assert_eq!(queue.pop_until(Time::ZERO), None);
        let order: Vec<_> = std::iter::from_fn(|| queue.pop_until(year)).collect();
        assert_eq!(order, [(Time::SECOND, 'a'), (year, 'b'), (year, 'c'), (year, 'd')]);
    }
}
