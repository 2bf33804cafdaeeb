//! The hosts that one run of the backfill loop has promised to waiting jobs, and for when.

use std::ops::Range;

use crate::base::units::Time;
use crate::scheduler::resources::{HostMask, Place};

/// The hosts that are not booked from each time on. The first time is 0.
pub(super) struct Bookings(Vec<(Time, HostMask)>);

impl Bookings {
    pub fn new(host_count: usize) -> Self {
        Self(vec![(Time::ZERO, HostMask::all(host_count))])
    }

    /// The hosts that are open from `start` up to and including `end`, as Slurm counts them.
    pub fn open(&self, start: Time, end: Time) -> HostMask {
        let slots = &self.0[self.slot_at(start)..];
        let mut open = slots[0].1.clone();
        for (_, hosts) in slots[1..].iter().take_while(|(from, _)| *from <= end) {
            open.keep_only(hosts);
        }
        open
    }

    /// The first time after `start`, and by `until`, at which a booking of one of `hosts` ends.
    pub fn next_release(&self, start: Time, hosts: &HostMask, until: Time) -> Option<Time> {
        let steps = self.0[self.slot_at(start)..].windows(2);
        let mut steps = steps.take_while(|pair| pair[1].0 <= until);
        let release = steps.find(|pair| pair[1].1.exceeds(&pair[0].1, hosts));
        release.map(|pair| pair[1].0)
    }

    pub fn is_open(&self, place: &Place, during: &Range<Time>) -> bool {
        let slots = self.0[self.slot_at(during.start)..].iter();
        slots.take_while(|(from, _)| *from < during.end).all(|(_, hosts)| hosts.covers(place))
    }

    pub fn book(&mut self, place: &Place, during: &Range<Time>) {
        let slots = self.split_at(during.start)..self.split_at(during.end);
        for (_, hosts) in &mut self.0[slots] {
            hosts.remove_place(place);
        }
    }

    fn slot_at(&self, time: Time) -> usize {
        self.0.partition_point(|(from, _)| *from <= time) - 1
    }

    /// Makes a slot begin at `time`, and returns its position.
    fn split_at(&mut self, time: Time) -> usize {
        let slot = self.slot_at(time);
        if self.0[slot].0 == time {
            return slot;
        }
        self.0.insert(slot + 1, (time, self.0[slot].1.clone()));
        slot + 1
    }
}
