//! The run: one clock under the scheduler, the running jobs and the failures.
//!
//! From the outside in, [`simulation`] has the loop, [`lifecycle`] moves jobs between the queue and
//! their GPUs, [`running`] takes a job that holds GPUs through its phases, and [`trainer`] has it
//! train, with the help of [`fast`] at that fidelity.

mod arrivals;
mod assignment;
mod baseline;
mod booking;
mod compatibility;
mod cost;
mod fast;
mod faults;
mod fidelity;
mod forecast;
mod job_report;
mod length;
mod lifecycle;
mod menus;
mod observer;
mod plan;
mod progress;
mod results;
mod running;
mod sampler;
mod simulation;
mod trainees;
mod trainer;
mod warnings;
mod watch;

pub(crate) use fidelity::Fidelity;
pub use forecast::{Forecast, Labour};
pub use menus::MENUS;
pub(crate) use plan::Plan;
pub use simulation::{
    Gathered, Simulation, clock_seconds, forecast, gather, layout, recording, simulate, watch,
};
pub(crate) use warnings::UNLIKE_RECORDED;
