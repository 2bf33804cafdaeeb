//! Which part of which host each job held, and when.

use std::ops::Range;

use trainyard::HostShare;
use trainyard::unstable::LayoutNode;

use crate::results::Run;

/// A host with more cores than this has lanes of several, since no more could be seen.
const MOST_CORE_LANES: u32 = 128;

/// A rectangle of the chart.
#[derive(Debug, PartialEq)]
pub struct Block {
    pub job: u32,
    pub during: Range<f64>,
    /// Host 3 runs from 3 to 4, and its GPUs or cores divide that.
    pub down: Range<f64>,
}

/// One host's lanes: a place on a GPU each, or else some cores.
struct Lanes {
    free_from: Vec<f64>,
}

impl Lanes {
    fn new(host: &LayoutNode, counts_gpus: bool) -> Self {
        let count = if counts_gpus {
            host.gpus * host.jobs_per_gpu
        } else {
            host.cpus.unwrap_or(0).min(MOST_CORE_LANES)
        };
        Self { free_from: vec![f64::MIN; count as usize] }
    }

    /// The first lanes that are free of those that `share` can have, in ascending order. The report
    /// names GPUs, but not a job's turn on a shared one, or its cores.
    fn take(
        &mut self,
        host: &LayoutNode,
        share: &HostShare,
        during: &Range<f64>,
        counts_gpus: bool,
    ) -> Vec<usize> {
        let (count, is_free) =
            (self.free_from.len(), |lane: &usize| self.free_from[*lane] <= during.start);
        let mut lanes: Vec<usize> = if counts_gpus {
            let places = host.jobs_per_gpu as usize;
            share
                .gpus
                .iter()
                .filter_map(|gpu| (0..places).map(|it| *gpu as usize * places + it).find(is_free))
                .collect()
        } else {
            let wanted =
                (share.cpus as usize * count).div_ceil(host.cpus.unwrap_or(0).max(1) as usize);
            (0..count).filter(is_free).take(wanted).collect()
        };
        lanes.sort();
        for lane in &lanes {
            self.free_from[*lane] = during.end;
        }
        lanes
    }
}

/// In order of their starts.
pub fn blocks(run: &Run) -> Vec<Block> {
    let mut stints: Vec<_> =
        run.by_submission().flat_map(|job| run.stints(job).map(move |it| (job, it))).collect();
    stints.sort_by(|(_, a), (_, b)| a.0.start.total_cmp(&b.0.start));
    let (hosts, counts_gpus) = (&run.layout.nodes[..run.host_count()], run.counts_gpus());
    let mut all_lanes: Vec<Lanes> =
        hosts.iter().map(|host| Lanes::new(host, counts_gpus)).collect();
    let mut blocks = Vec::<Block>::new();
    for (job, (during, shares)) in stints {
        for share in shares {
            let lanes = &mut all_lanes[share.host as usize];
            let taken = lanes.take(run.node(share.host), share, &during, counts_gpus);
            let edge =
                |lane: usize| f64::from(share.host) + lane as f64 / lanes.free_from.len() as f64;
            for together in taken.chunk_by(|a, b| a + 1 == *b) {
                let down = edge(together[0])..edge(together[0] + together.len());
                match blocks.last_mut() {
                    Some(last)
                        if (last.job, &last.during, last.down.end)
                            == (job, &during, down.start) =>
                    {
                        last.down.end = down.end;
                    }
                    _ => blocks.push(Block { job, during: during.clone(), down }),
                }
            }
        }
    }
    blocks
}

#[cfg(test)]
mod tests {
    use trainyard::{Input, Simulation};

    use super::*;
    use crate::results::Results;
    use crate::same::Same;

    /// Each block's job and its place down the chart.
    fn places(scenario: &str) -> Vec<(u32, Range<f64>)> {
        let input = Input::new(format!("policy.placement = 'pack'\n{scenario}"));
        let mut simulation = Simulation::new(&input).unwrap();
        while simulation.advance() {}
        let results = Results::whole(&mut simulation, &input);
        blocks(&Run::new(Same::new(input), *results))
            .into_iter()
            .map(|it| (it.job, it.down))
            .collect()
    }

    #[test]
    fn jobs_have_their_own_gpus_and_never_overlap() {
        let whole = "jobs = [{ gpus = 16, duration = '1 h' }, { duration = '1 h', place = { 5 = [2, 3, 6] } }]";
        assert_eq!(places(whole), [(0, 0.0..2.0), (1, 5.25..5.5), (1, 5.75..5.875)]);
        let job = "{ duration = '1 h', place = { 0 = [0] } }";
        let shared =
            format!("cluster = {{ gpus = 1, jobs_per_gpu = 2 }}\njobs = [{job}, {job}, {job}]");
        assert_eq!(places(&shared), [(0, 0.0..0.5), (1, 0.5..1.0), (2, 0.0..0.5)]);
        let cores = "cluster = { gpus = 0, cpus = 8, levels = [{ children = 1 }] }
            jobs = [{ cpus = 2, duration = '1 h' }, { cpus = 4, duration = '1 h' }]";
        assert_eq!(places(cores), [(0, 0.0..0.25), (1, 0.25..0.75)]);
    }
}
