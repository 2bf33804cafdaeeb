//! The page's protocol with the engine, from both ends.

mod client;
mod export;
mod messages;
mod opening;
mod pool;
mod reading;
mod serve;

pub(crate) use client::Client;
pub(crate) use export::Format;
pub(crate) use messages::{Fitted, Packed, Progress, Reply, Request};
pub use opening::opening_replies;
pub(crate) use opening::read_opening_replies;
pub(crate) use pool::{Pool, Task, Tasks};
pub(crate) use reading::FileKind;
pub use serve::serve;
#[cfg(all(test, not(target_arch = "wasm32")))]
pub(crate) use {
    opening::replies_to,
    serve::{calibrated, fitted},
};
