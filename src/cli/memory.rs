//! Refuses a run that would not fit in memory, and holds one back until it fits beside the others.

use std::sync::{Condvar, LazyLock, Mutex};

use sysinfo::System;
use trainyard::Error;
use trainyard::unstable::Forecast;

/// Any machine has this much, so a smaller run does not pay for asking.
const SURELY_FREE: f64 = 1e8;

static ROOM: LazyLock<f64> = LazyLock::new(|| room() as f64);

/// `bytes` is what the `forecast`'s run needs.
pub fn check(forecast: &Forecast, bytes: f64) -> Result<(), Error> {
    if bytes < SURELY_FREE { Ok(()) } else { forecast.check_memory(bytes, *ROOM) }
}

/// The memory of the runs that go on together.
#[derive(Default)]
pub struct Reservations {
    bytes: Mutex<u64>,
    freed: Condvar,
}

impl Reservations {
    /// Waits until there is room for `bytes`, and keeps that for the time of `work`.
    pub fn with_room<R>(&self, bytes: f64, work: impl FnOnce() -> R) -> R {
        let is_full = |held: &mut u64| {
            let total = *held as f64 + bytes;
            *held > 0 && total >= SURELY_FREE && total > *ROOM
        };
        let held = self.bytes.lock().and_then(|held| self.freed.wait_while(held, is_full));
        *held.expect("nothing panics under this lock") += bytes as u64;
        let result = work();
        *self.bytes.lock().expect("nothing panics under this lock") -= bytes as u64;
        self.freed.notify_all();
        result
    }
}

/// The least of the machine's memory, its container's, and this process's own limits.
fn room() -> u64 {
    let of_system = System::new().into_iter().flat_map(|mut system| {
        system.refresh_memory();
        [Some(system.total_memory()), system.cgroup_limits().map(|limits| limits.total_memory)]
    });
    let limits = of_system.flatten();
    #[cfg(unix)]
    let limits = {
        let own = [rlimit::Resource::DATA, rlimit::Resource::AS].map(rlimit::Resource::get_soft);
        limits.chain(own.into_iter().flatten())
    };
    // A system that cannot tell says zero.
    limits.filter(|bytes| *bytes > 0).min().unwrap_or(u64::MAX)
}
