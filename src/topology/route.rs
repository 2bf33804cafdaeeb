//! The one router: it turns a pattern of traffic among GPUs into the links that the pattern loads.
//!
//! Traffic between two hosts is a number of *connections*, which carry equal parts of it. A host's
//! GPUs divide its network cards evenly, and a connection uses the cards of its two GPUs. Above the
//! cards, ideal routing spreads a connection over all parallel links, and ECMP hashes it to one,
//! the same on the way up and down.
//!
//! With rails, card i of every host in a rack meets its own switch, which has an equal share of the
//! rack's uplinks. A connection keeps to one rail, and crosses a host to reach it if it must.

use std::collections::BTreeMap;

use super::{Part, Topology, Tree};
use crate::base::ids::{HostId, LinkId};
use crate::base::registry::{Registered, Registry};
use crate::base::units::Time;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Routing {
    Ideal,
    Ecmp,
}

pub(crate) const ROUTINGS: Registry<Routing> = Registry {
    key: "network.routing",
    noun: "kind of routing",
    entries: &[
        Registered::new("ideal", "Traffic spreads evenly over parallel uplinks.", Routing::Ideal),
        Registered::new(
            "ecmp",
            "Each connection is hashed to one uplink, so some collide.",
            Routing::Ecmp,
        ),
    ],
};

/// An all-to-all among more hosts than this has so many connections that their hashes even out.
const MOST_HASHED_HOSTS: usize = 256;

/// Some GPUs of one host. With none it is a process that may use all of the host's cards.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Endpoint<'a> {
    pub host: HostId,
    pub gpus: &'a [u32],
}

/// `share` of each transfer goes from one endpoint to the other.
#[derive(Clone, Copy)]
pub(crate) struct Hop<'a> {
    pub from: Endpoint<'a>,
    pub to: Endpoint<'a>,
    pub share: f64,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Direction {
    ToServer,
    FromServer,
}

/// Who sends to whom. Lists of endpoints are in ascending order, with one for each host.
#[derive(Clone, Copy)]
pub(crate) enum Pattern<'a> {
    /// Every host sends to the lowest switch that covers them all, and gets one result back.
    Aggregation(&'a [Endpoint<'a>]),
    /// Every host sends to the next, and the last to the first.
    Ring(&'a [Endpoint<'a>]),
    /// Every GPU sends an equal part of the transfer to every GPU, itself included.
    AllToAll(&'a [Endpoint<'a>]),
    /// GPUs send to their counterparts on other hosts.
    Hops(&'a [Hop<'a>]),
    /// A worker exchanges an equal part with each server, over all the cards that the two have.
    Servers { worker: Endpoint<'a>, servers: &'a [Endpoint<'a>], direction: Direction },
    /// One connection between a server and a numbered client beyond the top switch.
    Client { client: u32, server: Endpoint<'a>, direction: Direction },
}

/// The share of a transfer's bytes that crosses each link. The lists are in ascending order.
#[derive(Clone, Debug, Default)]
pub(crate) struct Route {
    pub cables: Vec<(LinkId, f64)>,
    /// The parts of those cables, where they can fill before the cable as a whole does.
    pub parts: Vec<(Part, f64)>,
    /// The delay of the longest path from a sender to a receiver.
    pub delay: Time,
    /// How many times a transfer's bytes are put on the network, by all senders together.
    pub copies: f64,
}

impl Route {
    /// Adds the loads of `times` transfers over `other`, which go at the same time as its own.
    pub fn add(&mut self, other: Self, times: f64) {
        self.cables.extend(other.cables.into_iter().map(|(cable, share)| (cable, share * times)));
        self.parts.extend(other.parts.into_iter().map(|(part, share)| (part, share * times)));
        (self.delay, self.copies) =
            (self.delay.max(other.delay), self.copies + other.copies * times);
    }

    /// The same with one entry for each link that it loads, in order.
    pub fn merged(mut self) -> Self {
        merge(&mut self.cables);
        merge(&mut self.parts);
        // Loads that were taken back leave only their rounding.
        self.cables.retain(|(_, share)| *share > 1e-9);
        self
    }
}

/// One end of a connection.
#[derive(Clone, Copy)]
struct Port {
    host: HostId,
    /// Its position among the ports of the host's GPUs, or its card's for a process without GPUs.
    number: u32,
    card: u32,
}

impl Topology {
    pub fn route(&self, pattern: Pattern<'_>) -> Route {
        let mut router = Router { cluster: self, route: Route::default() };
        match pattern {
            Pattern::Aggregation(ends) => router.aggregation(ends),
            Pattern::Ring(ends) => router.ring(ends),
            Pattern::AllToAll(ends) => router.all_to_all(ends),
            Pattern::Hops(hops) => router.hops(hops),
            Pattern::Servers { worker, servers, direction } => {
                router.servers(worker, servers, direction)
            }
            Pattern::Client { client, server, direction } => {
                router.client(client, server, direction)
            }
        }
        router.route.merged()
    }

    pub fn has_parallel_links(&self) -> bool {
        self.levels.iter().any(|level| level.cable.links > 1)
    }

    /// For routes that have the network to themselves: of links that have the same rate and the
    /// same loads, it keeps one, since they would all fill together.
    pub fn thin(&self, routes: &mut [&mut Route]) {
        let cables = routes.iter_mut().map(|route| &mut route.cables);
        keep_distinct(cables.collect(), |cable| (self.height(cable.node()), 1));
        let parts = routes.iter_mut().map(|route| &mut route.parts);
        keep_distinct(parts.collect(), |part| (self.height(part.cable.node()), part.out_of));
    }
}

struct Router<'a> {
    cluster: &'a Topology,
    route: Route,
}

impl Router<'_> {
    /// The tensor is striped over as many connections as the host with the fewest GPUs has. Above
    /// a rack, each stripe goes as the first host's connection would.
    fn aggregation(&mut self, ends: &[Endpoint<'_>]) {
        let tree = self.span(ends);
        if !self.cluster.has_parallel_links() {
            return;
        }
        let stripes = ends.iter().map(|end| self.ports(*end).len()).min().unwrap_or(0);
        let (leaders, share) = (self.ports(ends[0]), 1.0 / stripes as f64);
        for (position, &node) in tree.nodes()[..tree.parents().len()].iter().enumerate() {
            let (height, end) = (self.cluster.height(node), ends.get(position));
            if end.is_some_and(|end| self.is_even(*end, stripes) && self.is_even(ends[0], stripes))
            {
                continue;
            }
            let ports = end.map_or_else(|| leaders.clone(), |end| self.ports(*end));
            for (port, leader) in ports.iter().zip(&leaders).take(stripes) {
                let name = [node.0, leader.host.0, leader.number, 0];
                for cable in [LinkId::up(node), LinkId::down(node)] {
                    self.load_part(cable, height, (port.card, leader.card), name, share);
                }
            }
        }
    }

    /// Hosts are in the order of the hierarchy, so a ring crosses each cable of their tree once in
    /// each direction. Between NVLink domains it is many rings, which use the cards of all hosts.
    fn ring(&mut self, ends: &[Endpoint<'_>]) {
        let domains = self.domains(ends);
        if domains.len() < ends.len() {
            if domains.len() == 1 {
                return;
            }
            for (from, to) in domains.iter().zip(domains.iter().cycle().skip(1)) {
                let count = from.len().max(to.len());
                let pairs = from.iter().cycle().zip(to.iter().cycle()).take(count);
                self.hops(
                    &pairs
                        .map(|(from, to)| Hop { from: *from, to: *to, share: 1.0 / count as f64 })
                        .collect::<Vec<_>>(),
                );
            }
            return;
        }
        self.span(ends);
        for (from, to) in ends.iter().zip(ends.iter().cycle().skip(1)) {
            self.pair_up(Hop { from: *from, to: *to, share: 1.0 });
        }
    }

    /// Of g GPUs in all, the k under a cable send k (g - k) / g transfers over it, and get as many.
    fn all_to_all(&mut self, ends: &[Endpoint<'_>]) {
        let tree = self.span(ends);
        let mut under: Vec<f64> = ends.iter().map(|end| end.gpus.len() as f64).collect();
        let all: f64 = under.iter().sum();
        under.resize(tree.nodes().len(), 0.0);
        for (child, parent) in tree.parents().iter().enumerate() {
            under[*parent] += under[child];
        }
        let crossing = |position: usize| under[position] * (all - under[position]) / all;
        for (position, (_, share)) in self.route.cables.iter_mut().enumerate() {
            *share = crossing(position / 2);
        }
        self.route.copies = (0..ends.len()).map(crossing).sum();
        // What stays inside an NVLink domain is taken back off the cables.
        let mut outside = Vec::new();
        for domain in self.domains(ends) {
            let gpus = |end: &Endpoint<'_>| end.gpus.len() as f64;
            outside.extend(std::iter::repeat_n(
                all - domain.iter().map(gpus).sum::<f64>(),
                domain.len(),
            ));
            for (from, to) in domain.iter().flat_map(|from| domain.iter().map(move |to| (from, to)))
            {
                self.cross(Hop { from: *from, to: *to, share: -gpus(from) * gpus(to) / all });
            }
        }
        if !self.cluster.has_parallel_links() {
            return;
        }
        for (sender, from) in ends.iter().enumerate() {
            if ends.len() > MOST_HASHED_HOSTS {
                let share = outside[sender] / all / f64::from(self.ports_per_gpu(from.host));
                if share > 0.0 {
                    for port in self.ports(*from) {
                        let node = port.host.into();
                        for cable in [LinkId::up(node), LinkId::down(node)] {
                            self.load_part(cable, 0, (port.card, port.card), [0; 4], share);
                        }
                    }
                }
                continue;
            }
            let cluster = self.cluster;
            for (receiver, to) in ends
                .iter()
                .enumerate()
                .filter(|(_, to)| !cluster.share_a_domain(from.host, to.host))
            {
                let share = under[sender] * under[receiver] / all;
                self.fan_out(Hop { from: *from, to: *to, share }, Direction::FromServer);
            }
            // Merging as it goes keeps the list near its final length.
            merge(&mut self.route.parts);
        }
    }

    fn domains<'e, 'g>(&self, ends: &'e [Endpoint<'g>]) -> Vec<&'e [Endpoint<'g>]> {
        ends.chunk_by(|a, b| self.cluster.share_a_domain(a.host, b.host)).collect()
    }

    fn hops(&mut self, hops: &[Hop<'_>]) {
        for hop in hops {
            self.cross(*hop);
            self.pair_up(*hop);
        }
    }

    fn servers(&mut self, worker: Endpoint<'_>, servers: &[Endpoint<'_>], direction: Direction) {
        for &server in servers {
            let (from, to) =
                if direction == Direction::ToServer { (worker, server) } else { (server, worker) };
            let hop = Hop { from, to, share: 1.0 / servers.len() as f64 };
            self.cross(hop);
            self.fan_out(hop, direction);
        }
    }

    /// Clients take the server's cards in turn.
    fn client(&mut self, client: u32, server: Endpoint<'_>, direction: Direction) {
        let ports = self.ports(server);
        let port = ports[client as usize % ports.len()];
        for (height, up) in self.cluster.climb(server.host).enumerate() {
            let cable = if direction == Direction::ToServer { LinkId::down(up.node()) } else { up };
            self.route.cables.push((cable, 1.0));
            let name = [server.host.0, port.number, u32::MAX, client];
            self.load_part(cable, height, (port.card, port.card), name, 1.0);
        }
        self.route.copies = 1.0;
    }

    /// Loads every cable between the endpoints once in each direction.
    fn span(&mut self, ends: &[Endpoint<'_>]) -> Tree {
        let tree = Tree::new(self.cluster, ends.iter().map(|end| end.host));
        self.route.cables = tree.links().map(|cable| (cable, 1.0)).collect();
        self.route.delay = tree.climb().map(|up| self.cluster.cable(up).delay).sum::<Time>() * 2;
        self.route.copies = if ends.len() > 1 { ends.len() as f64 } else { 0.0 };
        tree
    }

    /// Loads the cables between two hosts.
    fn cross(&mut self, Hop { from, to, share }: Hop<'_>) {
        let mut delay = Time::ZERO;
        for cables in self.cluster.path(from.host, to.host) {
            self.route.cables.extend(cables.map(|cable| (cable, share)));
            delay += self.cluster.cable(cables[0]).delay * 2;
        }
        self.route.delay = self.route.delay.max(delay);
        if from.host != to.host {
            self.route.copies += share;
        }
    }

    /// Makes one connection for each port of the end that has fewer, on its destination's rail, as
    /// NCCL's PXN does.
    fn pair_up(&mut self, hop: Hop<'_>) {
        if self.cluster.has_parallel_links() {
            let count = self.ports(hop.from).len().min(self.ports(hop.to).len());
            self.connect(hop, count, |_, to| to.card);
        }
    }

    /// Makes enough connections to load all the cards of both ends evenly. They keep to the rails of
    /// the end that is not the server.
    fn fan_out(&mut self, hop: Hop<'_>, direction: Direction) {
        if self.cluster.has_parallel_links() {
            let [senders, receivers] = [hop.from, hop.to].map(|end| self.ports(end).len());
            let mut multiples = (1..=receivers).map(|times| senders * times);
            let count = multiples.find(|count| count % receivers == 0).unwrap_or(senders);
            let is_sender = direction == Direction::ToServer;
            self.connect(hop, count, |from, to| if is_sender { from.card } else { to.card });
        }
    }

    /// Loads the parts of cables that `count` connections take, with each end's ports in turn.
    fn connect(&mut self, hop: Hop<'_>, count: usize, rail: impl Fn(Port, Port) -> u32) {
        let (sources, destinations) = (self.ports(hop.from), self.ports(hop.to));
        let are_cards_even = self.is_even(hop.from, count) && self.is_even(hop.to, count);
        let (cluster, share) = (self.cluster, hop.share / count as f64);
        for (height, [up, down]) in cluster.path(hop.from.host, hop.to.host).enumerate() {
            if height == 0 && are_cards_even {
                continue;
            }
            for (from, to) in sources.iter().cycle().zip(destinations.iter().cycle()).take(count) {
                let name = [from.host.0, from.number, to.host.0, to.number];
                self.load_part(up, height, (from.card, rail(*from, *to)), name, share);
                self.load_part(down, height, (to.card, rail(*from, *to)), name, share);
            }
        }
    }

    /// Loads the part of `cable` that one connection takes, unless it spreads over all. `name` is
    /// what ECMP hashes.
    fn load_part(
        &mut self,
        cable: LinkId,
        height: usize,
        (card, rail): (u32, u32),
        name: [u32; 4],
        share: f64,
    ) {
        let Topology { levels, has_rails, ecmp, .. } = self.cluster;
        let (links, cards) = (levels[height].cable.links, levels[0].cable.links);
        let (rail, rails) = if *has_rails && height <= 1 { (rail, cards) } else { (0, 1) };
        let (number, out_of) = match ecmp {
            _ if height == 0 => (if *has_rails { rail } else { card }, cards),
            None => (rail, rails),
            Some(seed) => {
                let key = seed.numbered(height as u64);
                let key = name.iter().fold(key, |key, part| key.numbered((*part).into()));
                let choices = links / rails;
                (rail * choices + key.stream().below(choices as usize) as u32, links)
            }
        };
        if out_of > 1 {
            self.route.parts.push((Part { cable, number, out_of }, share));
        }
    }

    fn ports(&self, Endpoint { host, gpus }: Endpoint<'_>) -> Vec<Port> {
        let cards = self.cluster.levels[0].cable.links;
        if gpus.is_empty() {
            return (0..cards).map(|card| Port { host, number: card, card }).collect();
        }
        let installed = u64::from(self.cluster.hosts[host.index()].installed_gpus);
        let each = self.ports_per_gpu(host);
        let card =
            |port: u32| (u64::from(port) * u64::from(cards) / (installed * u64::from(each))) as u32;
        let ports = gpus.iter().flat_map(|gpu| gpu * each..(gpu + 1) * each);
        ports.map(|number| Port { host, number, card: card(number) }).collect()
    }

    /// A GPU with several cards has a port on each.
    fn ports_per_gpu(&self, host: HostId) -> u32 {
        let installed = self.cluster.hosts[host.index()].installed_gpus;
        (self.cluster.levels[0].cable.links / installed.max(1)).max(1)
    }

    /// Whether `connections` load an endpoint's cards equally, and no other job has a GPU there.
    /// The cable's total then says all that its parts would.
    fn is_even(&self, end: Endpoint<'_>, connections: usize) -> bool {
        let host = &self.cluster.hosts[end.host.index()];
        let installed = host.installed_gpus as usize;
        let ports = installed * self.ports_per_gpu(end.host) as usize;
        end.gpus.len() == installed
            && installed > 0
            && connections.is_multiple_of(ports)
            && ports.is_multiple_of(self.cluster.levels[0].cable.links as usize)
            && host.jobs_per_gpu == 1
    }
}

/// Sorts a list of loads, and adds up what each link has.
pub(crate) fn merge<L: Copy + Ord>(shares: &mut Vec<(L, f64)>) {
    shares.sort_by_key(|(link, _)| *link);
    shares.dedup_by(|(link, more), (kept, share)| {
        if link == kept {
            *share += *more;
        }
        link == kept
    });
}

/// Links of one `class` have the same rate.
fn keep_distinct<L: Copy + Ord>(
    mut routes: Vec<&mut Vec<(L, f64)>>,
    class: impl Fn(L) -> (usize, u32),
) {
    let mut uses: Vec<(L, (usize, u64))> = Vec::new();
    for (user, route) in routes.iter_mut().enumerate() {
        uses.extend(route.drain(..).map(|(link, share)| (link, (user, share.to_bits()))));
    }
    uses.sort_by_key(|(link, _)| *link);
    let mut seen = BTreeMap::new();
    for users in uses.chunk_by(|a, b| a.0 == b.0) {
        let (link, loads) = (users[0].0, users.iter().map(|(_, load)| *load));
        if seen.insert((class(link), loads.clone().collect::<Vec<_>>()), ()).is_none() {
            for (user, share) in loads {
                routes[user].push((link, f64::from_bits(share)));
            }
        }
    }
}
