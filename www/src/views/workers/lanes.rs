//! Which workers have a lane, and where.

use trainyard::unstable::{WorkerState, worker_state};
use trainyard::{ServerOutage, WorkerReport};

use crate::canvas::Rect;
use crate::canvas::axis::Frame;
use crate::results::{Run, Window};
use crate::state::Scene;

pub const MOST: usize = 64;
const TALLEST: f64 = 56.0;
/// Between one job's lanes and the next's.
const GAP: f64 = 8.0;

pub struct Lane<'a> {
    pub job: u32,
    pub worker: u32,
    pub about: &'a WorkerReport,
    /// The outages of the job's servers, during which the worker can neither pull nor push.
    pub server_outages: &'a [ServerOutage],
    /// How many jobs have lanes above its job's.
    jobs_above: u32,
}

/// The lanes of the parameter-server jobs. If they are too many, they start at the selected job.
pub fn lanes(run: &Run, selected: Option<u32>) -> Vec<Lane<'_>> {
    let (mut lanes, mut jobs_above) = (Vec::new(), 0);
    for (job, report) in (0..).zip(&run.report.jobs) {
        let Some(parameter_server) = &report.parameter_server else { continue };
        if Some(job) == selected && lanes.len() + parameter_server.workers.len() > MOST {
            (lanes, jobs_above) = (Vec::new(), 0);
        }
        for (worker, about) in (0..).zip(&parameter_server.workers).take(MOST - lanes.len()) {
            lanes.push(Lane {
                job,
                worker,
                about,
                server_outages: &parameter_server.server_outages,
                jobs_above,
            });
        }
        jobs_above += 1;
    }
    lanes
}

pub fn row(lanes: &[Lane<'_>], position: usize, frame: &Frame) -> Rect {
    let gap = GAP.min(frame.plot.height / 2.0 / lanes.len() as f64);
    let gaps = |position: usize| gap * f64::from(lanes[position].jobs_above);
    let height = ((frame.plot.height - gaps(lanes.len() - 1)) / lanes.len() as f64).min(TALLEST);
    Rect { y: frame.plot.y + height * position as f64 + gaps(position), height, ..frame.plot }
}

impl Lane<'_> {
    pub fn name(&self, run: &Run) -> String {
        format!("{} {}", run.job(self.job).name, self.worker)
    }

    pub fn state(&self, scene: &Scene, time: f64) -> Option<WorkerState> {
        let recording = scene.spans(Window { from: time, until: time })?;
        worker_state(recording, &scene.run.report, self.job, self.worker, time)
    }

    /// The lowest of its matrices' clocks.
    pub fn clock(&self, scene: &Scene, time: f64) -> Option<u64> {
        self.state(scene, time)?.clocks.into_iter().min()
    }
}
