//! Refuses a run that would not fit in memory.

use sysinfo::System;
use trainyard::Error;
use trainyard::unstable::Forecast;

/// Any machine has this much, so a smaller run does not pay for asking.
const SURELY_FREE: f64 = 1e8;

/// `bytes` is what the `forecast`'s run needs, together with any that go on beside it.
pub fn check(forecast: &Forecast, bytes: f64) -> Result<(), Error> {
    if bytes < SURELY_FREE { Ok(()) } else { forecast.check_memory(bytes, room() as f64) }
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
