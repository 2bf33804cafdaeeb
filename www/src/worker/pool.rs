//! Workers that share out a list of runs.

use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};

use yew::Callback;

use super::{Client, Reply, Request};

/// Each holds an engine and a run in memory.
const MOST_WORKERS: usize = 8;

/// A request that gets one reply besides its progress, and what to do with that.
pub type Task = (Request, Box<dyn Fn(Reply)>);
pub type Tasks = Box<dyn Iterator<Item = Task>>;

/// A worker is loaded when it is first given a task.
pub struct Pool(Vec<Rc<Worker>>);

#[derive(Default)]
struct Worker {
    client: Client,
    /// Where its present task came from.
    serving: RefCell<Weak<Queue>>,
}

struct Queue {
    tasks: RefCell<Tasks>,
    on_advance: Callback<Option<f64>>,
}

/// Dropping it stops its tasks.
pub struct Batch {
    queue: Rc<Queue>,
    workers: Vec<Rc<Worker>>,
}

impl Pool {
    pub fn new(cores: usize) -> Self {
        Self((0..cores.clamp(1, MOST_WORKERS)).map(|_| Rc::default()).collect())
    }

    /// `on_advance` hears of each further share of a task that is done, or `None` if the engine
    /// failed. That worker then rests.
    pub fn start(&self, tasks: Tasks, on_advance: Callback<Option<f64>>) -> Batch {
        let queue = Rc::new(Queue { tasks: RefCell::new(tasks), on_advance });
        for worker in self.0.iter() {
            worker.take_from(&queue);
        }
        Batch { queue, workers: self.0.clone() }
    }
}

impl Worker {
    fn take_from(self: &Rc<Self>, queue: &Rc<Queue>) {
        let Some((request, keep)) = queue.tasks.borrow_mut().next() else { return };
        self.serving.replace(Rc::downgrade(queue));
        let (worker, done) = (Rc::downgrade(self), Cell::new(0.0));
        let on_reply = move |reply: Option<Reply>| {
            let Some(worker) = worker.upgrade() else { return };
            let Some(queue) = worker.serving.borrow().upgrade() else { return };
            if let Some(Reply::Progress(progress)) = reply {
                return queue.on_advance.emit(Some(progress.done - done.replace(progress.done)));
            }
            worker.serving.take();
            let is_sound = reply.is_some();
            if let Some(reply) = reply {
                keep(reply);
                worker.take_from(&queue);
            }
            queue.on_advance.emit(is_sound.then(|| 1.0 - done.get()));
        };
        self.client.ask(request, on_reply.into());
    }
}

impl Drop for Batch {
    fn drop(&mut self) {
        for worker in &self.workers {
            // A later batch may have taken it over.
            if worker.serving.borrow().ptr_eq(&Rc::downgrade(&self.queue)) {
                worker.serving.take();
                worker.client.ask(Request::Stop, Callback::noop());
            }
        }
    }
}
