//! What every other module builds on: quantities, ids, the event queue, random streams and errors.

pub mod error;
pub mod events;
pub mod hostlist;
pub mod ids;
pub mod limits;
pub mod proto;
pub mod random;
pub mod registry;
pub mod steering;
pub mod table;
pub mod text;
pub mod units;
pub mod warning;
pub mod words;
