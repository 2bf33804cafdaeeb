//! What jobs ask of hosts, and what hosts have free. Nothing here knows of queues or policies.

mod indices;
mod mask;
mod pool;
mod request;
mod reserved;
mod room;
mod seats;

pub(crate) use indices::Allocation;
pub(super) use indices::GpuIndices;
pub(super) use mask::HostMask;
pub(super) use pool::Pool;
pub(crate) use request::Shares;
pub(super) use request::{Place, Request};
pub(super) use reserved::{unreserved, unreserved_for_good};
pub(super) use room::{Room, fill, in_equal_parts};
