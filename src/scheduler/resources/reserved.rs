//! The hosts that reservations and drains leave to a job.
//!
//! A job keeps off a reservation that it would run into, by its estimate, and off a drain that has
//! begun. A job that names a reservation has only those hosts, from its start until its end.

use std::ops::Range;

use super::mask::HostMask;
use super::pool::Pool;
use super::request::Request;
use crate::base::units::Time;

/// The hosts that are left to a job that starts at the pool's time, or `None` if all are.
pub(crate) fn unreserved(pool: &Pool, request: &Request) -> Option<HostMask> {
    left_by(pool, request, pool.time()?, |_| true)
}

/// The same, if only the reservations count that have begun by `now` and never end.
pub(crate) fn unreserved_for_good(pool: &Pool, request: &Request, now: Time) -> Option<HostMask> {
    left_by(pool, request, now, |during| during.start <= now && during.end == Time::NEVER)
}

fn left_by(
    pool: &Pool,
    request: &Request,
    at: Time,
    counts: impl Fn(&Range<Time>) -> bool,
) -> Option<HostMask> {
    let (mut open, count) = (None, pool.cluster().hosts().len());
    for (position, reservation) in pool.queues().reservations.iter().enumerate() {
        let during = &reservation.during;
        if during.end <= at || !counts(during) {
            continue;
        }
        let foreseen = if reservation.is_drain { Time::ZERO } else { request.length };
        if request.reservation.is_some_and(|own| own.index() == position) {
            let mut own = HostMask::none(count);
            own.set(&reservation.hosts, during.start <= at);
            open.get_or_insert_with(|| HostMask::all(count)).keep_only(&own);
        } else if during.start <= at || during.start < at + foreseen {
            open.get_or_insert_with(|| HostMask::all(count)).set(&reservation.hosts, false);
        }
    }
    open
}
