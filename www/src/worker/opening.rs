//! The opening example's results, which the build records so that the page can paint them before the
//! engine has loaded.

use miniz_oxide::{deflate, inflate};
use trainyard::unstable::{self, Watch};
use trainyard::{Input, Simulation};

use super::Reply;
use crate::examples;
use crate::results::Results;

/// All that the page needs to hear of a run.
pub fn replies_to(input: &Input) -> Vec<Reply> {
    let mut simulation = match Simulation::new(input) {
        Ok(simulation) => simulation,
        Err(error) => return vec![Reply::Refused(error)],
    };
    unstable::watch(&mut simulation, Watch::default());
    while simulation.advance() {}
    let mut results = Results::whole(&mut simulation, input);
    results.recording = unstable::recording(simulation);
    vec![
        Reply::ModelNames(unstable::model_names()),
        Reply::Results(results),
        Reply::Ended { was_stopped: false },
    ]
}

/// The contents of the file. It is compressed, since hosts do not compress a type that they do not know.
pub fn opening_replies() -> Vec<u8> {
    let replies = replies_to(&examples::opening());
    deflate::compress_to_vec(&postcard::to_allocvec(&replies).expect("replies are plain data"), 9)
}

pub fn read_opening_replies(file: &[u8]) -> Option<Vec<Reply>> {
    postcard::from_bytes(&inflate::decompress_to_vec(file).ok()?).ok()
}
