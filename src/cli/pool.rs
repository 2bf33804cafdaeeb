//! Runs simulations on every core.

use std::num::NonZero;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc;
use std::thread;

use trainyard::unstable::{Gathered, forecast, gather};
use trainyard::{Error, Input, Simulation};

use crate::memory::{self, Reservations};
use crate::progress::Progress;

/// As much as the main thread has.
const STACK_BYTES: usize = 8 << 20;

#[derive(clap::Args)]
pub struct Pool {
    /// How many runs go on at once [default: one for each core]
    #[arg(long, value_name = "N")]
    threads: Option<NonZero<u16>>,
}

/// What the runs that go on together share.
pub struct Crew<'a> {
    progress: &'a Progress,
    threads: usize,
    memory: Reservations,
    /// Set when no more results are wanted.
    has_stopped: AtomicBool,
}

impl Crew<'_> {
    /// Runs to the end, unless the result is no longer wanted, and returns what `keep` takes of it.
    pub fn run<R>(
        &self,
        input: Result<Input, Error>,
        keep: impl FnOnce(&Gathered<'_>) -> R,
    ) -> Result<R, Error> {
        let started = input.and_then(|input| {
            let simulation = Simulation::new(&input)?;
            let forecast = forecast(&simulation);
            memory::check(&forecast, forecast.bytes).map(|()| (simulation, forecast))
        });
        let (simulation, forecast) = started.inspect_err(|_| self.progress.skip())?;
        self.progress.foresee(&forecast, self.threads);
        self.memory.with_room(forecast.bytes, move || {
            let mut simulation = simulation;
            self.progress.follow(&mut simulation, || !self.has_stopped.load(Relaxed))?;
            Ok(keep(&gather(&mut simulation)))
        })
    }
}

impl Pool {
    /// Starts `tasks` in order, and hands each result to `take` as it arrives, until that fails.
    pub fn run<R: Send, E>(
        &self,
        tasks: &[usize],
        progress: &Progress,
        work: impl Fn(usize, &Crew<'_>) -> R + Sync,
        mut take: impl FnMut(usize, R) -> Result<(), E>,
    ) -> Result<(), E> {
        let cores = || thread::available_parallelism().map_or(1, NonZero::get);
        let threads =
            self.threads.map_or_else(cores, |threads| threads.get().into()).min(tasks.len());
        let crew =
            &Crew { progress, threads, memory: Reservations::default(), has_stopped: false.into() };
        let (next, work) = (&AtomicUsize::new(0), &work);
        progress.expect(tasks.len());
        let (sender, results) = mpsc::channel();
        thread::scope(|scope| {
            let worker = |sender: mpsc::Sender<_>| {
                move || {
                    while let Some(task) = tasks.get(next.fetch_add(1, Relaxed)) {
                        if sender.send((*task, work(*task, crew))).is_err() {
                            break;
                        }
                    }
                }
            };
            // If the system allows fewer threads, or none, those that there are do all the work.
            let started = (0..threads).map_while(|_| {
                let builder = thread::Builder::new().stack_size(STACK_BYTES);
                builder.spawn_scoped(scope, worker(sender.clone())).ok()
            });
            if started.count() == 0 {
                return tasks.iter().try_for_each(|task| take(*task, work(*task, crew)));
            }
            drop(sender);
            let taken = results.into_iter().try_for_each(|(task, result)| take(task, result));
            crew.has_stopped.store(true, Relaxed);
            taken
        })
    }
}
