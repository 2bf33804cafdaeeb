//! A run's results, as a worker makes them and as the state holds them.

mod index;
mod kinds;
mod outcome;
mod parts;
mod run;
mod steps;
mod tab;
mod usage;
mod window;

pub use index::Life;
pub use kinds::partitions_of;
pub use outcome::Outcome;
pub use parts::{Part, Parts, Results};
pub use run::Run;
pub use steps::Steps;
pub use tab::{Tab, aggregates_in_switches};
pub use usage::organisation;
pub use window::Window;
