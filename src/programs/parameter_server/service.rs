//! A parameter-server job's settings and place: where its servers go, and the channels to them.
//!
//! Every matrix is split evenly over all servers. A push or a pull is one flow, which loads each
//! link by the share of the servers that lie beyond it.

use std::sync::{Arc, OnceLock};

use crate::base::ids::HostId;
use crate::base::units::Time;
use crate::network::Carriage;
use crate::programs::blueprint::Site;
use crate::runtime::{ChannelSpec, Devices, Seats, Transport, endpoints};
use crate::scenario::ParameterServer;
use crate::topology::{Direction, Endpoint, GpuType, Pattern, Route, Topology};
use crate::workload::Model;

#[derive(Clone)]
pub(super) struct Service {
    pub given: ParameterServer,
    /// How many clocks ahead of the slowest worker a read may be. `None` is any.
    pub staleness: Option<u64>,
    /// The time that a new attempt takes to start.
    pub launch_time: Time,
    pub model: Arc<Model>,
    pub seats: Arc<Seats>,
    pub digest: u64,
    transport: Transport,
    /// Whether it has one worker and one server on each host, which wait for each other at every clock.
    pub is_symmetric: bool,
    pub slowest_gpu: GpuType,
    /// Whether its workers do exactly the same while it is alone.
    is_in_lockstep: bool,
    /// The routes of all its pulls together, and of all its pushes.
    routes_of_all: OnceLock<[Route; 2]>,
    /// If its one worker stands in for several, how many.
    stands_for: Option<usize>,
}

impl Service {
    pub fn new(site: &Site<'_>) -> Self {
        let given = site.listed.and_then(|job| job.parameter_server.clone()).unwrap_or_default();
        let staleness = site.listed.and_then(|job| job.staleness).unwrap_or(0).try_into().ok();
        let layout = (given.servers, given.dedicated, &given.hosts, given.tasks_per_worker);
        let indices = site.cluster.has_parallel_links().then_some(site.seats);
        let has_usual_layout = layout == (None, false, &Vec::new(), None);
        let place = ((!has_usual_layout).then(|| site.tree.hosts()), site.gpu_counts(), indices);
        let is_symmetric = has_usual_layout && staleness == Some(0) && !given.replace_slow;
        let are_alike = site.gpus().windows(2).all(|pair| pair[0] == pair[1]);
        Self {
            digest: site.digest((site.model().id, staleness, layout, place), &[]),
            given,
            staleness,
            launch_time: site.restart_time,
            model: site.model().clone(),
            seats: site.seats.clone(),
            transport: site.settings.transport,
            is_symmetric,
            slowest_gpu: site.slowest_gpu(),
            is_in_lockstep: is_symmetric
                && are_alike
                && indices.is_none()
                && site.settings.jitter == 0.0,
            routes_of_all: OnceLock::new(),
            stands_for: None,
        }
    }

    fn routes_of_all(&self, cluster: &Topology) -> &[Route; 2] {
        self.routes_of_all.get_or_init(|| {
            let servers = &endpoints(&self.seats);
            [Direction::FromServer, Direction::ToServer].map(|direction| {
                servers.iter().fold(Route::default(), |mut all, &worker| {
                    all.add(cluster.route(Pattern::Servers { worker, servers, direction }), 1.0);
                    all.merged()
                })
            })
        })
    }

    /// One channel with the loads of all the pulls and pushes of a symmetric job.
    pub fn channel_of_all(&self, cluster: &Topology) -> ChannelSpec {
        let [mut all, pushes] = self.routes_of_all(cluster).clone();
        all.add(pushes, 1.0);
        self.channel_on(all.merged(), Direction::ToServer)
    }

    /// The job with one worker that stands in for all, if it is in lockstep. Every cable is as full in
    /// one direction as in the other, and every transfer crosses it in one of the two. So transfers that
    /// start together have one rate, and end together.
    pub fn with_one_worker(&self, cluster: &Topology) -> Option<Self> {
        let workers = self.seats.len();
        (self.is_in_lockstep && workers > 1).then(|| {
            let mut routes = self.routes_of_all(cluster).clone();
            cluster.thin(&mut routes.each_mut());
            let (seats, stands_for) = (self.seats[..1].into(), Some(workers));
            Self { seats, routes_of_all: routes.into(), stands_for, ..self.clone() }
        })
    }

    /// The host of each server when the job starts.
    pub fn place_servers(&self, devices: &Devices) -> Vec<HostId> {
        if !self.given.hosts.is_empty() {
            return self.given.hosts.iter().copied().map(HostId).collect();
        }
        let hosts: Vec<HostId> = self.seats.iter().map(|(host, _)| *host).collect();
        let count = self.given.servers.map_or(hosts.len(), |servers| servers as usize);
        let mut homes: Vec<HostId> = self.dedicated_hosts(devices, &hosts).take(count).collect();
        if homes.is_empty() {
            homes = hosts;
        }
        homes.into_iter().cycle().take(count).collect()
    }

    /// The hosts that `taken` can reach, going round from their last. There are none unless the
    /// servers are dedicated.
    pub fn dedicated_hosts<'a>(
        &self,
        Devices { cluster, health, .. }: &'a Devices,
        taken: &'a [HostId],
    ) -> impl Iterator<Item = HostId> + 'a {
        let count = cluster.hosts().len();
        let last = if self.given.dedicated { taken.last().copied() } else { None };
        last.into_iter().flat_map(move |last| {
            let round = (1..count).map(move |step| HostId::new((last.index() + step) % count));
            round.filter(move |host| {
                !taken.contains(host) && health.connects_pair(cluster, last, *host)
            })
        })
    }

    /// When silence from `now` on is noticed, for something that has sent heartbeats since `launched`.
    pub fn notice_time(&self, launched: Time, now: Time) -> Time {
        let ParameterServer { heartbeat, timeout, .. } = self.given;
        launched + heartbeat * (now - launched).count_of(heartbeat) + timeout
    }

    /// A worker's channel to or from all the servers.
    pub fn channel(
        &self,
        cluster: &Topology,
        worker: Endpoint<'_>,
        servers: &[Endpoint<'_>],
        direction: Direction,
    ) -> ChannelSpec {
        let route = match self.stands_for {
            Some(workers) => {
                let (all, mut mean) = (self.routes_of_all(cluster), Route::default());
                let own = &all[usize::from(direction == Direction::ToServer)];
                mean.add(own.clone(), 1.0 / workers as f64);
                mean
            }
            None => cluster.route(Pattern::Servers { worker, servers, direction }),
        };
        self.channel_on(route, direction)
    }

    fn channel_on(&self, route: Route, direction: Direction) -> ChannelSpec {
        let tail =
            if route.cables.is_empty() { Time::ZERO } else { self.transport.latency + route.delay };
        let mut stream = self.transport.stream(tail);
        stream.bytes_per_element *= self.stands_for.unwrap_or(1) as f64;
        let carriage = Carriage::Streamed(stream);
        ChannelSpec {
            layers: self.model.tensors().len(),
            // A worker asks for one matrix at a time, but pushes each as soon as it has it.
            is_reorderable: direction == Direction::ToServer,
            ..ChannelSpec::new(route, carriage, self.model.parameters() as f64)
        }
    }
}
