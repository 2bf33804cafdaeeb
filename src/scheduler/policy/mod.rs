//! The choices that a scenario can make: an order, a backfill rule, a placement, a rule of
//! preemption and a policy for traffic.
//!
//! Orders, placements and policies for traffic all implement the one trait in `interface`, as a
//! user's own policy does. Each of their folders has one file for each policy, and its registry in
//! `mod.rs`.

pub(super) mod backfill;
pub(super) mod custom;
pub(super) mod formula;
pub mod guest;
pub(super) mod interface;
pub(super) mod order;
pub(super) mod placement;
pub(super) mod preemption;
pub(super) mod roles;
pub(super) mod traffic;
