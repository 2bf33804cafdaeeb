//! Trainyard in a browser. The page computes no results: it asks the engine, in a worker.
//!
//! Logarithms and powers come from the browser's `Math`, which keeps Rust's out of the download.

mod address;
mod canvas;
pub mod engine;
pub mod examples;
mod files;
mod order;
mod state;
mod storage;
mod ui;
mod words;

pub use ui::App;
