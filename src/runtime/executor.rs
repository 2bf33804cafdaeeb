//! The event loop of running jobs.
//!
//! It knows nothing of queues. Within an instant the network's deliveries come first, then the
//! collective scheduler's orders, then the jobs' timers in the order they were set.

use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;

use super::Settings;
use super::channels::Channels;
use super::context::{JobState, Notice, Reason, Wake, World};
use super::devices::{Devices, Seats};
use super::process::{Process, WithTimers};
use super::program::{Checkpoint, Event, HostWanted, Program, Record};
use super::spans::SpanLog;
use super::steered::Steered;
use super::transport::ChannelSpec;
use super::usage::{Drag, TimeSlices, Usage};
use crate::base::events::{Budget, EventQueue};
use crate::base::ids::{JobId, NodeId};
use crate::base::random::Key;
use crate::base::steering::Steering;
use crate::base::units::Time;
use crate::network::{Delivery, Network, Standing};
use crate::scenario::Traffic;
use crate::topology::{Health, Topology, merge};

/// Why [`Executor::advance`] returned.
pub(crate) enum Halt {
    /// The job's program has ended, and must be removed.
    Finished(JobId),
    Notice(JobId, Notice),
    /// Everything up to and including the given time has happened.
    Reached,
    BudgetSpent,
}

/// `D` is what its programs add to the report.
pub(crate) struct Executor<D> {
    /// By job.
    jobs: Vec<Option<Box<Running<D>>>>,
    running: BTreeSet<JobId>,
    world: World,
    last_serial: u32,
}

struct Running<D> {
    process: Box<dyn Process<D>>,
    state: JobState,
}

impl<D: 'static> Executor<D> {
    pub fn new(cluster: Arc<Topology>, settings: Settings, network: Box<dyn Network>) -> Self {
        let world = World {
            settings,
            devices: Devices::new(cluster.clone()),
            channels: Channels::new(cluster, settings, network),
            wakes: EventQueue::default(),
            spans: SpanLog::default(),
            notices: VecDeque::new(),
            awaiting_slots: Vec::new(),
            calm_until: Time::NEVER,
            allows_lockstep: false,
            is_measuring: false,
            extra_work: 0,
        };
        Self { jobs: Vec::new(), running: BTreeSet::new(), world, last_serial: 0 }
    }

    /// Lets one host stand for all of a job's where they would do the same, which only flows allow.
    pub fn in_lockstep(mut self) -> Self {
        self.world.allows_lockstep = true;
        self
    }

    /// Has jobs tell of each iteration, and of each change of their own.
    pub fn measuring(mut self) -> Self {
        self.world.is_measuring = true;
        self
    }

    pub fn now(&self) -> Time {
        self.world.channels.now()
    }

    pub fn network(&self) -> &dyn Network {
        &*self.world.channels.network
    }

    pub fn network_mut(&mut self) -> &mut dyn Network {
        &mut *self.world.channels.network
    }

    pub fn devices(&self) -> &Devices {
        &self.world.devices
    }

    pub fn spans(&mut self) -> &mut SpanLog {
        &mut self.world.spans
    }

    /// Starts a program on `seats`, at the time that the executor has reached.
    pub fn start<P: Program<Details = D>>(
        &mut self,
        id: JobId,
        key: Key,
        seats: &Seats,
        program: P,
    ) {
        let state = JobState {
            id,
            key,
            serial: self.next_serial(),
            channels: BTreeSet::new(),
            settled: Usage::default(),
            slot_wait: None,
            slices: (!seats.is_empty())
                .then(|| TimeSlices::new(id, seats, &self.world.devices, self.now())),
            events: 0,
            drag: None,
            paused_at: None,
            is_finishing: false,
            has_lapped: false,
        };
        if self.jobs.len() <= id.index() {
            self.jobs.resize_with(id.index() + 1, || None);
        }
        let process = Box::new(WithTimers::new(program, self.now()));
        self.jobs[id.index()] = Some(Box::new(Running { process, state }));
        self.running.insert(id);
        self.tell(id, Event::Start);
    }

    /// A job that has no program is told nothing. One that is paused must be resumed first.
    pub fn tell(&mut self, id: JobId, event: Event<'_>) {
        if let Some(Some(job)) = self.jobs.get_mut(id.index()) {
            job.process.on(event, &mut job.state, &mut self.world);
        }
    }

    /// Runs until something needs its caller, `until` has passed, or the budget is spent.
    pub fn advance(&mut self, until: Time, budget: &mut Budget) -> Halt {
        while !budget.is_spent() {
            if let Some((job, notice)) = self.world.notices.pop_front() {
                return Halt::Notice(job, notice);
            }
            let has_orders = !self.world.channels.ready.orders.is_empty();
            let horizon =
                if has_orders { self.now() } else { until.min(self.world.wakes.next_time()) };
            if let Some(delivery) = self.world.channels.network.advance(horizon, budget) {
                self.deliver(delivery);
            } else if budget.is_spent() {
                break;
            } else if has_orders {
                self.carry_out_orders();
            } else if let Some((at, wake)) = self.world.wakes.pop_until(until) {
                self.set_now(at);
                if let Some(finished) = self.wake(wake) {
                    return Halt::Finished(finished);
                }
            } else {
                if until < Time::NEVER {
                    self.set_now(until);
                }
                return Halt::Reached;
            }
            budget.spend(Budget::EVENT + std::mem::take(&mut self.world.extra_work));
        }
        Halt::BudgetSpent
    }

    fn set_now(&mut self, now: Time) {
        self.world.channels.ready.now = now;
        self.world.spans.close_if_full(now);
    }

    fn deliver(&mut self, Delivery { at, channel, member }: Delivery) {
        self.set_now(at);
        let owner = self.world.channels.job_of(channel);
        let Some(job) = owner.and_then(|id| self.jobs[id.index()].as_mut()) else { return };
        job.state.events += 1;
        let (delivered, is_done) =
            self.world.channels.deliver(channel, member, &mut self.world.spans);
        if let Some(delivered) = delivered {
            job.process.on(Event::Delivered(delivered), &mut job.state, &mut self.world);
        }
        if is_done {
            self.world.channels.chunk_done(channel);
        }
    }

    fn carry_out_orders(&mut self) {
        let World { channels, wakes, .. } = &mut self.world;
        channels.carry_out_orders();
        for chunk in std::mem::take(&mut channels.compressing) {
            let owner =
                channels.job_of(chunk.channel).and_then(|job| self.jobs[job.index()].as_ref());
            if let Some(JobState { id, serial, .. }) = owner.map(|job| &job.state) {
                let reason =
                    Reason::Compressed { channel: chunk.channel, member: chunk.member as u32 };
                wakes.schedule(chunk.ends_at, Wake { job: *id, serial: *serial, reason });
            }
        }
    }

    /// Returns the job, if this is its end.
    fn wake(&mut self, Wake { job: id, serial, reason }: Wake) -> Option<JobId> {
        let job = self.jobs[id.index()].as_mut().filter(|job| job.state.serial == serial)?;
        job.state.events += 1;
        match reason {
            Reason::Timer(token) => job.process.on_timer(token, &mut job.state, &mut self.world),
            Reason::Compressed { channel, member } if job.state.channels.contains(&channel) => {
                self.world.channels.send_next(channel, member as usize);
            }
            Reason::Compressed { .. } => {}
            Reason::Finished => return Some(id),
        }
        None
    }

    fn next_serial(&mut self) -> u32 {
        self.last_serial = self.last_serial.wrapping_add(1);
        self.last_serial
    }

    fn job(&self, id: JobId) -> Option<&Running<D>> {
        self.jobs.get(id.index())?.as_deref()
    }

    /// Takes away a program that has finished, with what it did.
    pub fn remove(&mut self, id: JobId) -> Option<(Record<D>, Usage)> {
        let Running { process, mut state } = *self.jobs.get_mut(id.index())?.take()?;
        self.running.remove(&id);
        self.world.awaiting_slots.retain(|other| *other != id);
        self.world.notices.retain(|(other, _)| *other != id);
        for channel in std::mem::take(&mut state.channels) {
            self.world.channels.close(channel, &mut state.settled);
        }
        self.world.channels.ready.remove_job(id);
        let mut usage = state.usage(&self.world);
        usage.carried = state.settled.carried;
        merge(&mut usage.carried);
        if std::mem::take(&mut self.world.channels.has_freed_slots) {
            for waiting in std::mem::take(&mut self.world.awaiting_slots) {
                self.tell(waiting, Event::SlotsFreed);
            }
        }
        Some((process.record(self.now()), usage))
    }

    /// Stops a program before its end, and drops what it has in flight.
    pub fn interrupt(&mut self, id: JobId) -> Option<(Record<D>, Usage)> {
        self.tell(id, Event::Interrupted);
        let done = self.remove(id)?;
        self.world.spans.cut(id, self.world.channels.now());
        self.world.channels.reconsider();
        Some(done)
    }

    /// What a program has done so far.
    pub fn record(&self, id: JobId) -> Option<(Record<D>, Usage)> {
        let Running { process, state } = self.job(id)?;
        let mut usage =
            Usage { carried: state.settled.carried.clone(), ..state.usage(&self.world) };
        for channel in &state.channels {
            self.world.channels.add_carried(*channel, &mut usage);
        }
        merge(&mut usage.carried);
        Some((process.record(state.paused_at.unwrap_or(self.now())), usage))
    }

    pub fn checkpoint(&self, id: JobId) -> Option<Checkpoint> {
        Some(self.job(id)?.process.checkpoint(self.now()))
    }

    /// A job's usage so far, without its bytes by cable.
    pub fn usage(&self, id: JobId) -> Usage {
        self.job(id).map(|job| job.state.usage(&self.world)).unwrap_or_default()
    }

    /// [`Usage::volume`] alone, which is cheap enough to read after every iteration.
    pub fn volume(&self, id: JobId) -> f64 {
        let Some(Running { state, .. }) = self.job(id) else { return 0.0 };
        let open = state.channels.iter().map(|channel| self.world.channels.volume(*channel));
        open.fold(state.settled.volume, |sum, volume| sum + volume)
    }

    /// What the job has so far put on the most loaded cable of each of its open channels.
    pub fn bytes_carried(&self, id: JobId) -> f64 {
        let channels = self.job(id).into_iter().flat_map(|job| &job.state.channels);
        channels.map(|channel| self.world.channels.busiest_bytes(*channel)).sum()
    }

    pub fn last_iteration(&self, id: JobId) -> Option<Time> {
        self.job(id)?.process.last_iteration()
    }

    /// `None` for a job whose traffic is treated as usual.
    pub fn steering(&self, id: JobId) -> Option<Steering> {
        Some(self.world.channels.steered.get(&id)?.steering)
    }

    pub fn standing(&self, id: JobId) -> Standing {
        self.world.channels.steered.get(&id).map(Steered::standing).unwrap_or_default()
    }

    /// Sets how a job's traffic is treated, whether or not it has a program yet.
    pub fn steer(&mut self, id: JobId, own: Traffic, steering: Steering) {
        let steered = Steered::new(own, steering, self.now(), self.volume(id) > 0.0);
        let channels = &mut self.world.channels;
        let old = match steered {
            Some(steered) => channels.steered.insert(id, steered),
            None => channels.steered.remove(&id),
        };
        for channel in
            self.jobs.get(id.index()).into_iter().flatten().flat_map(|it| &it.state.channels)
        {
            channels.steer(*channel, old.as_ref().map_or(0, |old| old.steering.path));
        }
    }

    /// How many timers and chunks the job's program has had.
    pub fn events(&self, id: JobId) -> u64 {
        self.job(id).map_or(0, |job| job.state.events)
    }

    pub fn open_channels(&self, id: JobId) -> Vec<Arc<ChannelSpec>> {
        let channels = self.job(id).into_iter().flat_map(|job| &job.state.channels);
        channels.map(|channel| self.world.channels.spec(*channel).clone()).collect()
    }

    pub fn hosts_wanted(&mut self, id: JobId) -> Vec<HostWanted> {
        let job = self.jobs.get_mut(id.index()).and_then(Option::as_mut);
        job.map_or(Vec::new(), |job| job.process.hosts_wanted(&self.world.devices))
    }

    /// Tells every program that spans are kept from now on.
    pub fn begin_recording(&mut self) {
        for job in self.running.clone() {
            self.tell(job, Event::RecordingBegins);
        }
    }

    /// Whether every span that touches the log's window has been recorded.
    pub fn has_all_spans(&self) -> bool {
        let end = self.world.spans.window.end;
        let mut open = self.running.iter().filter_map(|id| self.job(*id)).flat_map(|job| {
            let channels = job.state.channels.iter();
            let sending = channels.filter_map(|channel| self.world.channels.open_since(*channel));
            sending.chain(job.process.open_since())
        });
        self.now() >= end && open.all(|since| since >= end)
    }

    /// Promises that nothing breaks, or is repaired, before `time`.
    pub fn set_calm_until(&mut self, time: Time) {
        self.world.calm_until = time;
    }

    /// Breaks or repairs `node`. The jobs that this touches must then be told, or stopped.
    pub fn change_health(&mut self, node: NodeId, change: impl FnOnce(&mut Health)) {
        let health = &mut self.world.devices.health;
        let speed_before = health.link_speed(node);
        change(health);
        let speed = health.link_speed(node);
        if speed != speed_before {
            self.world.channels.network.set_speed(node, speed);
        }
    }

    /// Gives a job its turn on `seats`, or takes it away. Returns the other jobs on those GPUs,
    /// which must then be told with [`Self::reslice`].
    pub fn set_tenant(&mut self, id: JobId, seats: &Seats, is_seated: bool) -> BTreeSet<JobId> {
        let devices = &mut self.world.devices;
        if is_seated {
            devices.seat(id, seats)
        } else {
            devices.unseat(id, seats)
        }
        devices.neighbours(id, seats).into_iter().map(|(other, _)| other).collect()
    }

    /// Books a job's time slices so far, after the jobs on its GPUs have changed.
    pub fn reslice(&mut self, id: JobId, seats: &Seats) {
        let slices = TimeSlices::new(id, seats, &self.world.devices, self.now());
        if let Some(Some(job)) = self.jobs.get_mut(id.index())
            && let Some(old) = &mut job.state.slices
        {
            old.add_to(&mut job.state.settled, slices.since);
            *old = slices;
        }
    }

    pub fn paused_at(&self, id: JobId) -> Option<Time> {
        self.job(id)?.state.paused_at
    }

    /// See [`Program::skippable`].
    pub fn skippable(&self, id: JobId) -> Option<u64> {
        let job = self.job(id)?;
        if job.state.is_finishing { Some(0) } else { job.process.skippable() }
    }

    /// Holds these jobs where they are. They keep their slots, and are in nobody's way.
    pub fn pause(&mut self, jobs: &[JobId]) {
        for &id in jobs {
            let (serial, now) = (self.next_serial(), self.now());
            let Some(Some(job)) = self.jobs.get_mut(id.index()) else { continue };
            (job.state.serial, job.state.paused_at) = (serial, Some(now));
            for channel in &job.state.channels {
                self.world.channels.network.pause(*channel);
            }
            self.world.channels.ready.pause(id);
        }
        self.world.channels.reconsider();
    }

    /// Goes on with paused jobs, each as if it had done that many iterations meanwhile.
    pub fn resume(&mut self, jobs: &[(JobId, u64)]) {
        for &(id, iterations) in jobs {
            let (now, world) = (self.now(), &mut self.world);
            let Some(Some(job)) = self.jobs.get_mut(id.index()) else { continue };
            let Some(paused_at) = job.state.paused_at.take() else { continue };
            let time = now - paused_at;
            if let Some(slices) = &mut job.state.slices {
                slices.since += time;
            }
            job.process.postpone(time, &job.state, world);
            if let Some(gate) = world.channels.gate(id) {
                gate.postpone(time);
            }
            for channel in &job.state.channels {
                world.channels.resume(*channel, time);
            }
            job.state.wake_for_compression(world);
            world.channels.ready.resume(id, time);
            job.process.on(Event::Skipped { iterations, time }, &mut job.state, world);
        }
        self.world.channels.reconsider();
    }

    /// Slows a job's transfers as its paused neighbours would, or with `None` stops doing so.
    pub fn set_drag(&mut self, id: JobId, drag: Option<Drag>) {
        let Some(Some(job)) = self.jobs.get_mut(id.index()) else { return };
        job.state.drag = drag.map(Arc::new);
        for channel in &job.state.channels {
            self.world.channels.set_drag(*channel, job.state.drag.clone());
        }
    }
}
