//! A program with its pending timers and its iterations' times, in a form that hides the timers' type from the executor.

use slab::Slab;

use super::context::{Context, JobState, Reason, World};
use super::devices::Devices;
use super::iterations::IterationLog;
use super::program::{Checkpoint, Event, HostWanted, Program, Record};
use crate::base::units::Time;

/// A program as the executor holds it. The methods are those of [`Program`], and `postpone`.
pub(super) trait Process<D> {
    fn on(&mut self, event: Event<'_>, job: &mut JobState, world: &mut World);
    fn on_timer(&mut self, token: u32, job: &mut JobState, world: &mut World);
    fn checkpoint(&self, now: Time) -> Checkpoint;
    fn record(&self, now: Time) -> Record<D>;
    fn skippable(&self) -> Option<u64>;
    fn open_since(&self) -> Option<Time>;
    fn hosts_wanted(&mut self, devices: &Devices) -> Vec<HostWanted>;

    fn last_iteration(&self) -> Option<Time>;

    /// Sets every pending timer again, `time` later.
    fn postpone(&mut self, time: Time, job: &JobState, world: &mut World);
}

pub(super) struct WithTimers<P: Program> {
    program: P,
    timers: Slab<(Time, P::Timer)>,
    iterations: IterationLog,
    /// The count of iterations that `iterations` reaches, and when it did.
    logged: (u64, Time),
    last_iteration: Option<Time>,
}

impl<P: Program> WithTimers<P> {
    pub fn new(program: P, now: Time) -> Self {
        let (logged, iterations) =
            ((program.checkpoint(now).iterations, now), IterationLog::default());
        Self { program, timers: Slab::new(), iterations, logged, last_iteration: None }
    }

    fn log_lap(&mut self, job: &mut JobState, world: &World) {
        if std::mem::take(&mut job.has_lapped) {
            let Checkpoint { iterations, at, .. } = self.program.checkpoint(world.channels.now());
            if let count @ 1.. = iterations.saturating_sub(self.logged.0) {
                let time = at.since(self.logged.1);
                self.iterations.add(at, count as f64, time);
                (self.logged, self.last_iteration) = ((iterations, at), Some(time / count));
            }
        }
    }
}

impl<P: Program> Process<P::Details> for WithTimers<P> {
    fn on(&mut self, event: Event<'_>, job: &mut JobState, world: &mut World) {
        if let Event::Skipped { iterations, time } = event {
            self.logged = (self.logged.0 + iterations, self.logged.1 + time);
        }
        self.program.on(event, &mut Context { world, job, timers: &mut self.timers });
        self.log_lap(job, world);
    }

    fn on_timer(&mut self, token: u32, job: &mut JobState, world: &mut World) {
        let (_, timer) = self.timers.remove(token as usize);
        self.program.on_timer(timer, &mut Context { world, job, timers: &mut self.timers });
        self.log_lap(job, world);
    }

    fn checkpoint(&self, now: Time) -> Checkpoint {
        self.program.checkpoint(now)
    }

    fn record(&self, now: Time) -> Record<P::Details> {
        let mut record = Record { iterations: self.iterations.clone(), ..self.program.record(now) };
        // A program that jumps over iterations tells of them only when it ends a later one.
        let Checkpoint { iterations, at, .. } = record.checkpoint;
        let count = iterations.saturating_sub(self.logged.0);
        record.iterations.add(at, count as f64, at.since(self.logged.1));
        record
    }

    fn last_iteration(&self) -> Option<Time> {
        self.last_iteration
    }

    fn skippable(&self) -> Option<u64> {
        self.program.skippable()
    }

    fn open_since(&self) -> Option<Time> {
        self.program.open_since()
    }

    fn hosts_wanted(&mut self, devices: &Devices) -> Vec<HostWanted> {
        self.program.hosts_wanted(devices)
    }

    fn postpone(&mut self, time: Time, job: &JobState, world: &mut World) {
        for (token, (due, _)) in &mut self.timers {
            *due += time;
            job.wake(*due, Reason::Timer(token as u32), world);
        }
    }
}
