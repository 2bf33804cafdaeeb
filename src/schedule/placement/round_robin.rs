//! Round-robin, as in NNI's remote-machine scheduler.
//!
//! One cursor goes round the hosts. It advances to a host with room, takes it, and advances once
//! more. A job larger than every host takes all that each host has free until it has enough.

use super::{Build, Placement, Pool, Shares, Stream};
use crate::ids::HostId;
use crate::registry::Registered;

pub(super) const ROUND_ROBIN: Registered<Build> = Registered::new(
    "round-robin",
    "Hosts take turns. A job stays on one host unless it is larger than any.",
    |_| Box::new(RoundRobin { cursor: 0 }),
);

struct RoundRobin {
    cursor: usize,
}

impl Placement for RoundRobin {
    fn fits(&self, gpus: u32, pool: &Pool) -> bool {
        pool.fits_whole_or_spanning(gpus)
    }

    fn place(&mut self, gpus: u32, pool: &Pool, _: &mut Stream) -> Shares {
        let needed = pool.needed_on_a_host(gpus);
        let (mut shares, mut missing) = (Shares::new(), gpus);
        while missing > 0 {
            let host = HostId::new(self.cursor);
            self.cursor = (self.cursor + 1) % pool.host_count();
            if pool.free(host) >= needed {
                let share = pool.free(host).min(missing);
                shares.push((host, share));
                missing -= share;
            }
        }
        shares
    }
}
