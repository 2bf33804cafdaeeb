//! A parameter-server job, after Angel: workers pull matrices from servers, compute, and push.
//!
//! Each layer is a matrix. [`workers`] moves the training loops along, [`servers`] lives and dies,
//! and [`master`] notices deaths and starts new attempts.

mod clocks;
mod master;
pub(crate) mod meta;
mod pipeline;
mod record;
mod servers;
mod service;
mod skip;
mod timer;
mod workers;

use std::ops::Range;
use std::sync::Arc;

use master::Master;
pub use record::AttemptState;
pub(crate) use record::{Attempt, Outage, ServerRecord, WorkerRecord};
use servers::Servers;
use service::Service;
use skip::Sample;
use timer::{Context, Due, Timer};
use workers::Workers;

use super::blueprint::{Blueprint, Exchange, Launch, Probe, StintEnd};
use super::details::Details;
use super::kind::{Feature, Kind, Saving, Support};
use crate::base::units::Time;
use crate::runtime::{
    ChannelSpec, Checkpoint, Devices, Event, HostWanted, Program, Record, Settings,
};
use crate::topology::Topology;
use crate::workload::Model;

pub(super) const PARAMETER_SERVER: Kind = Kind {
    name: "parameter-server",
    sync: Some("parameter-server"),
    lay_out: Some(|site| Arc::new(Service::new(site))),
    cost,
    skips_on_one_host: false,
    saving: Saving::Attempts,
    exceptions: &[
        Support::NO_PACKETS,
        Support::NO_COMPRESSION,
        (
            Feature::Checkpoints,
            Support::Unaffected("take none, since their servers keep the model"),
        ),
    ],
};

/// For each matrix a worker has two steps, a pull, a push and an update. Each transfer crosses the
/// links of all the servers, and competes there with those of all the other workers.
fn cost(model: &Model, hosts: usize, settings: &Settings) -> f64 {
    let pushes = |size| if hosts > 1 { settings.collective.chunks(size) as f64 } else { 1.0 };
    let events: f64 = model.tensors().map(|size| 4.0 + pushes(size)).sum();
    events * (hosts * hosts) as f64
}

impl Blueprint for Service {
    fn start(self: Arc<Self>, launch: Launch<'_>) {
        let (now, devices) = (launch.executor.now(), launch.executor.devices());
        let job = Training::new(self.clone(), launch.iterations.clone(), devices, now);
        launch.run(&self.seats, job);
    }

    /// Where its servers are depends on what is alive when it starts.
    fn channels(&self) -> &[Arc<ChannelSpec>] {
        &[]
    }

    fn digest(&self) -> Option<u64> {
        Some(self.digest)
    }

    /// Workers take a few iterations to settle into their order at the servers.
    fn probe(&self) -> Probe {
        Probe::Overlapping { plain: 8, by_chance: 32 }
    }

    fn alone(&self, cluster: &Topology) -> Option<Arc<dyn Blueprint>> {
        Some(Arc::new(self.with_one_worker(cluster)?))
    }

    /// A matrix is pulled while the next is pushed, so the two are taken as one transfer.
    fn exchange(&self, cluster: &Topology) -> Option<Exchange<'_>> {
        self.is_symmetric.then(|| Exchange {
            layers: self.model.layers(self.slowest_gpu),
            channel: Arc::new(self.channel_of_all(cluster)),
            channels: 2 * self.seats.len(),
        })
    }

    fn skipped(&self, since: Time, iterations: Range<u64>, end: Option<StintEnd>) -> Details {
        let servers = ServerRecord::of_skipping(self, since, iterations, end);
        Details { servers: Some(Box::new(servers)), ..Details::default() }
    }
}

struct Training {
    master: Master,
    workers: Workers,
    servers: Servers,
    sample: Sample,
}

impl Training {
    fn new(service: Arc<Service>, iterations: Range<u64>, devices: &Devices, now: Time) -> Self {
        let workers = Workers::new(service.clone(), iterations, now);
        Self {
            servers: Servers::new(service.clone(), devices, now),
            master: Master::new(service, &workers, now),
            sample: Sample::new(&workers),
            workers,
        }
    }

    fn on_applied(&mut self, worker: usize, matrix: usize, cx: &mut Context<'_>) {
        self.servers.count_updates(1.0, Time::ZERO, cx.now());
        let has_moved = self.workers.tick(worker, matrix, cx);
        if self.workers.has_pushed_all(worker) {
            self.master.on_success(worker, &mut self.workers, cx);
        }
        if has_moved { self.workers.go_on_everywhere(cx) } else { self.workers.go_on(worker, cx) }
    }
}

impl Program for Training {
    type Timer = Timer;
    type Details = Details;

    fn on(&mut self, event: Event<'_>, cx: &mut Context<'_>) {
        let Self { master, workers, servers, sample } = self;
        match event {
            Event::Start => {
                workers.log_clocks(cx);
                master.deploy(workers, servers, cx);
            }
            Event::Delivered(delivered) => workers.on_delivery(delivered, cx),
            Event::HardwareChanged => master.check_health(workers, servers, cx),
            Event::Moved { from, to, gpus } => {
                master.relocate(from, (to, gpus), workers, servers, cx)
            }
            Event::RecordingBegins => workers.log_clocks(cx),
            Event::MeasurementBegins => *sample = Sample::new(workers),
            Event::Skipped { iterations, time } => {
                let updates = sample.skip(workers, iterations, time);
                servers.count_updates(updates, time, cx.now());
                workers.go_on_everywhere(cx);
            }
            Event::Interrupted => master.kill_all(workers, cx),
            Event::SlotsFreed => {}
        }
    }

    fn on_timer(&mut self, Timer { owner, serial, due }: Timer, cx: &mut Context<'_>) {
        let Self { master, workers, servers, .. } = self;
        let current = match due {
            Due::ServerNoticed | Due::ServerLoaded => servers.serial(owner),
            _ => workers.all[owner].serial,
        };
        match due {
            _ if serial != current || master.failure.is_some() => {}
            Due::StepEnd => {
                if workers.end_step(owner, cx) {
                    master.look_for_slow_workers(workers, cx);
                }
                workers.go_on(owner, cx);
            }
            Due::Applied { matrix } => self.on_applied(owner, matrix, cx),
            Due::Noticed => master.on_noticed(owner, workers, servers, cx),
            Due::Registered => master.on_registered(owner, workers, servers, cx),
            Due::ServerNoticed => master.on_server_noticed(owner, workers, servers, cx),
            Due::ServerLoaded => master.on_server_loaded(owner, workers, servers, cx),
        }
    }

    fn checkpoint(&self, now: Time) -> Checkpoint {
        self.workers.checkpoint(now)
    }

    fn record(&self, now: Time) -> Record<Details> {
        let mut servers = ServerRecord {
            workers: self.master.records.clone(),
            servers: self.servers.hosts().collect(),
            reads: self.workers.reads.clone(),
            server_restarts: self.servers.restarts,
            outages: self.servers.outages(now),
            lost_updates: self.servers.lost_updates,
        };
        for (record, worker) in servers.workers.iter_mut().zip(&self.workers.all) {
            record.blocked = worker.blocked;
        }
        let layers = Some(Box::new(self.workers.layer_record(now)));
        Record {
            checkpoint: self.checkpoint(now),
            lost: self.workers.lost(now),
            contention: None,
            failure: self.master.failure.clone(),
            details: Details { layers, servers: Some(Box::new(servers)), rounds: None },
            ..Record::default()
        }
    }

    fn skippable(&self) -> Option<u64> {
        if self.workers.is_in_outage { None } else { self.sample.skippable(&self.workers) }
    }

    fn open_since(&self) -> Option<Time> {
        self.workers.open_since()
    }

    fn hosts_wanted(&mut self, devices: &Devices) -> Vec<HostWanted> {
        self.master.hosts_wanted(&self.workers, devices)
    }
}
