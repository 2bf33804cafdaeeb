//! A random host with room, as in NNI's remote-machine scheduler. Free GPUs give no extra weight.
//!
//! A job larger than every host takes all that each drawn host has free until it has enough.

use super::{Build, Placement, Pool, Shares, Stream};
use crate::registry::Registered;

pub(super) const RANDOM: Registered<Build> = Registered::new(
    "random",
    "Any host with room, at random. A job stays on one host unless it is larger than any.",
    |_| Box::new(Random),
);

struct Random;

impl Placement for Random {
    fn fits(&self, gpus: u32, pool: &Pool) -> bool {
        pool.fits_whole_or_spanning(gpus)
    }

    fn place(&mut self, gpus: u32, pool: &Pool, draws: &mut Stream) -> Shares {
        let needed = pool.needed_on_a_host(gpus);
        let mut with_room: Shares = pool.hosts().filter(|(_, free)| *free >= needed).collect();
        let (mut shares, mut missing) = (Shares::new(), gpus);
        while missing > 0 {
            let (host, free) = with_room.swap_remove(draws.below(with_room.len()));
            shares.push((host, free.min(missing)));
            missing -= free.min(missing);
        }
        shares
    }
}
