//! The steps of [the fluid estimate](super::fluid). In each, jobs take what is left of their cables, or
//! their switches, in the order that their priorities and the collective scheduler give.

use std::ops::Range;

use super::demand::Demand;
use super::runner::Runner;
use super::{Group, Subject};
use crate::base::ids::LinkId;
use crate::base::units::{Elements, Time, share};
use crate::network::{MaxMin, Standing};
use crate::runtime::collective::{self, Bssi, Turns};

const ROUNDING: f64 = 1e-9;
/// A job that compresses catches up with the best, if their tensors are alike. Each is then the best
/// as it releases its next chunk, and sends that whole. This share of its time is fitted to `flow`.
const LEVEL_WITH_THE_BEST: f64 = 0.5;

/// What is spoken for of one link, in the present step.
#[derive(Clone, Copy, Default)]
struct Room {
    capacity: f64,
    taken: f64,
    /// The claims of the jobs that have yet to take theirs.
    claims: f64,
}

/// What a race has found of one job.
#[derive(Clone, Copy, Default)]
pub(super) struct Outcome {
    /// The work that it has sent whole, and compressed.
    pub work_done: [f64; 2],
    /// The last link to hold it back.
    pub bottleneck: Option<LinkId>,
}

pub(super) struct Race<'a> {
    /// `None` if only priorities put one job before another.
    turns: Option<Turns>,
    demands: &'a [&'a Demand],
    standings: Vec<Standing>,
    /// Each job's period alone. This and the step are in picoseconds.
    periods: Vec<f64>,
    step: f64,
    runners: Vec<Runner>,
    outcomes: Vec<Outcome>,
    rooms: Vec<Room>,
    bssi: Bssi,
    solver: MaxMin<usize>,
    /// The jobs that have something to send in this step, in the order of their turns.
    order: Vec<usize>,
    /// Those among them that have claimed or taken any room.
    takers: Vec<usize>,
}

impl<'a> Race<'a> {
    pub fn new(
        turns: Option<Turns>,
        group: &Group<'_>,
        demands: &'a [&'a Demand],
        step: f64,
    ) -> Self {
        let (jobs, resources) = (group.jobs.iter(), group.resources);
        let mut rooms = vec![Room::default(); resources.count()];
        for (link, _) in demands.iter().flat_map(|demand| &demand.links) {
            rooms[link.index()].capacity = resources.capacity(*link);
        }
        let mut bssi = Bssi::default();
        if let Some(Turns::Ranked(_)) = turns {
            bssi.seat(demands.iter().map(|demand| &demand.hosts[..]));
        }
        // A job that has its switches to itself meets no other on a link.
        let standing = |job: &Subject<'_>| match resources.are_switches() {
            true => Standing::default(),
            false => job.standing,
        };
        Self {
            turns,
            demands,
            standings: jobs.clone().map(standing).collect(),
            periods: jobs.clone().map(|job| job.alone.period().picos_f64()).collect(),
            step,
            runners: jobs.map(|job| job.memory.runner.clone()).collect(),
            outcomes: vec![Outcome::default(); demands.len()],
            solver: MaxMin::new(vec![0.0; if turns.is_none() { rooms.len() } else { 0 }]),
            rooms,
            bssi,
            order: Vec::new(),
            takers: Vec::new(),
        }
    }

    /// Returns each job's progress.
    pub fn run(&mut self, steps: usize) -> Vec<f64> {
        for _ in 0..steps {
            self.line_up();
            if self.turns.is_some() {
                let mut silence = 1.0;
                for turn in 0..self.order.len() {
                    silence *= 1.0 - self.take_turn(self.order[turn], silence, f64::INFINITY);
                }
            } else {
                self.serve_classes();
            }
            for runner in &mut self.runners {
                runner.end_step(self.step);
            }
            for (link, _) in self.takers.drain(..).flat_map(|job| &self.demands[job].links) {
                let room = &mut self.rooms[link.index()];
                (room.taken, room.claims) = (0.0, 0.0);
            }
        }
        let jobs = self.runners.iter().zip(self.demands).zip(&self.periods);
        jobs.map(|((runner, demand), period)| runner.progress(demand, *period)).collect()
    }

    pub fn finish(self) -> (Vec<Outcome>, Vec<Runner>) {
        (self.outcomes, self.runners)
    }

    /// A job's weight among those that take equal turns. Other jobs claim nothing.
    fn claim(&self, demand: &Demand) -> f64 {
        match self.turns {
            Some(Turns::ByChunk) => demand.work / demand.chunks,
            Some(Turns::ByIteration) => demand.work,
            Some(Turns::Ranked(_)) | None => 0.0,
        }
    }

    fn line_up(&mut self) {
        self.order.clear();
        for (position, demand) in self.demands.iter().enumerate() {
            let runner = &mut self.runners[position];
            let Some((layer, left)) = runner.candidate(demand, self.step) else { continue };
            if let Some(Turns::Ranked(weighting)) = self.turns {
                let stage = &demand.stages[layer];
                let standing = collective::Standing {
                    // The scheduler sees only whole chunks arrive.
                    share_left: (share(left, stage.work) * stage.chunks).ceil() / stage.chunks,
                    depth: layer as f64 / demand.stages.len() as f64,
                    idle_s: Time::from_picos_f64(runner.since_ready() * demand.hosts.len() as f64)
                        .seconds(),
                };
                let remaining = Elements((standing.share_left * stage.size.0 as f64) as u64 + 1);
                self.bssi.enter(position, remaining, weighting(&standing));
            } else {
                let claim = self.claim(demand);
                if claim > 0.0 {
                    for (link, _) in &demand.links {
                        self.rooms[link.index()].claims += claim;
                    }
                }
                self.order.push(position);
            }
        }
        self.order.extend(self.bssi.rank());
        self.order.sort_by_key(|job| self.standings[*job].class);
    }

    /// Gives each class of priority its turn, from the best down.
    fn serve_classes(&mut self) {
        let mut first = 0;
        while let Some(&job) = self.order.get(first) {
            let is_alike =
                |other: &&usize| self.standings[**other].class == self.standings[job].class;
            let end = first + self.order[first..].iter().take_while(is_alike).count();
            if end == first + 1 {
                self.take_turn(job, 1.0, f64::INFINITY);
            } else {
                for (job, most) in self.fair_loads(first..end) {
                    self.take_turn(job, 1.0, most);
                }
            }
            first = end;
        }
    }

    /// Divides what better classes have left among the jobs with these turns, as the network would.
    /// A job that gets all it has to send has no limit, since it may send that early in the step.
    fn fair_loads(&mut self, turns: Range<usize>) -> Vec<(usize, f64)> {
        self.solver.clear();
        for &job in &self.order[turns] {
            let (demand, runner) = (self.demands[job], &self.runners[job]);
            for (link, _) in &demand.links {
                let Room { capacity, taken, .. } = self.rooms[link.index()];
                self.solver.set_capacity(*link, (capacity - taken).max(0.0));
            }
            let wanted = demand.load * (runner.backlog(demand, self.step) / self.step).min(1.0);
            let weight = self.standings[job].weight_after(runner.share_sent(demand));
            self.solver.add(job, &demand.links, wanted, Default::default(), weight);
        }
        let shares = self.solver.solve().iter().map(|share| {
            let Some(link) = share.bottleneck else { return (share.flow, f64::INFINITY) };
            self.outcomes[share.flow].bottleneck = Some(link);
            (share.flow, share.rate)
        });
        shares.collect()
    }

    /// Returns the share of the step in which the job sends. `silence` is the share in which no better
    /// job does. A job that compresses by rank is then the best, and sends whole chunks on empty links.
    /// `limit` is the most load that its class leaves it.
    fn take_turn(&mut self, position: usize, silence: f64, limit: f64) -> f64 {
        let demand = self.demands[position];
        let (whole, level) = match demand.compressed {
            Some(_) if demand.bytes == self.demands[self.order[0]].bytes => {
                (silence, LEVEL_WITH_THE_BEST)
            }
            Some(_) => (silence, 0.0),
            None => (0.0, 1.0),
        };
        let mix = |whole: f64, compressed: f64| level * whole + (1.0 - level) * compressed;
        let (speed, most) = demand
            .compressed
            .map_or((1.0, demand.load), |it| (mix(1.0, it.speed), mix(demand.load, it.load)));
        let (mut load, claim) = (limit.min((1.0 - whole) * most), self.claim(demand));
        for (link, weight) in &demand.links {
            let room = &mut self.rooms[link.index()];
            let mut left = ((1.0 - whole) * room.capacity - room.taken) / weight;
            if room.claims > claim {
                left *= claim / room.claims;
                room.claims -= claim;
            }
            if left < load - ROUNDING * demand.load {
                (load, self.outcomes[position].bottleneck) = (left, Some(*link));
                if claim == 0.0 && load <= ROUNDING * demand.load {
                    break;
                }
            }
        }
        let rest = if load > ROUNDING * demand.load { speed * load / most } else { 0.0 };
        let sends = whole + rest > ROUNDING;
        if sends || claim > 0.0 {
            self.takers.push(position);
        }
        if !sends {
            return 0.0;
        }
        let runner = &mut self.runners[position];
        let work = runner.step(demand, self.periods[position], self.step, whole + rest);
        let whole_work = work * whole / (whole + rest);
        let compressed = (work - whole_work) * (1.0 - level / speed);
        let done = &mut self.outcomes[position].work_done;
        *done = [done[0] + work - compressed, done[1] + compressed];
        let taken = (demand.load * whole_work + most * (work - whole_work) / speed) / self.step;
        for (link, weight) in &demand.links {
            self.rooms[link.index()].taken += taken * weight;
        }
        (work / (whole + rest) / self.step).min(1.0)
    }
}
