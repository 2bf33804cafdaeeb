//! First in, first out.

use std::collections::VecDeque;

use super::{Build, Pass, Queue};
use crate::ids::JobId;
use crate::registry::Registered;

pub(super) const FIFO: Registered<Build> = Registered::new(
    "fifo",
    "Jobs start in the order they arrive; one that does not fit blocks the rest.",
    || Box::<Fifo>::default(),
);

#[derive(Default)]
struct Fifo(VecDeque<JobId>);

impl Queue for Fifo {
    fn add(&mut self, job: JobId) {
        self.0.push_back(job);
    }

    fn schedule(&mut self, pass: &mut Pass<'_>) {
        while self.0.pop_front_if(|job| pass.try_start(*job)).is_some() {}
    }
}
