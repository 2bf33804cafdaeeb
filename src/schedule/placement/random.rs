//! A random host with room, as in NNI's remote-machine scheduler. Free GPUs give no extra weight.
//!
//! A job larger than every host takes all that each drawn host has free until it has enough.

use super::{Build, Key, Placement, Room, Shares, fill};
use crate::registry::Registered;

pub(super) const RANDOM: Registered<Build> = Registered::new(
    "random",
    "Any host with room, at random. A job stays on one host unless it is larger than any.",
    |_| Ok(Box::new(Random)),
);

struct Random;

impl Placement for Random {
    fn place(&self, units: u32, room: &Room<'_>, key: Key) -> Option<Shares> {
        let (mut hosts, mut draws): (Shares, _) =
            (room.usable_whole_or_spanning(units).collect(), key.stream());
        fill(units, (1..=hosts.len()).rev().map(|left| hosts.swap_remove(draws.below(left))))
    }
}
