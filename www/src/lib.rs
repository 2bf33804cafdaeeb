//! Trainyard in a browser. The page computes no results: it asks the engine, in a worker.

#![cfg_attr(not(feature = "page"), allow(dead_code, unused_imports))]

pub mod api;
mod canvas;
mod editor;
mod effects;
pub mod examples;
mod results;
mod same;
mod shell;
mod state;
mod views;
mod widgets;
mod words;
pub mod worker;

#[cfg(feature = "page")]
pub use shell::App;
