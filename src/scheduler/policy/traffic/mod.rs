//! Policies for the traffic between jobs: whose goes first, when, and by which path.

mod cassini;
mod crux;
mod mltcp;

use super::interface::{Abilities, Build, Cycle, Job, Policy, shared};
use crate::base::registry::{Registered, Registry};
use crate::scenario;
use crate::topology::Part;

pub(crate) const TRAFFIC: Registry<Build> = Registry {
    key: "policy.traffic",
    noun: "policy for traffic",
    entries: &[
        NONE,
        crux::CRUX,
        cassini::CASSINI,
        mltcp::MLTCP,
        SCRIPT.reading(&["policy.script"]),
    ],
};

const NONE: Registered<Build> = Registered::new(
    "none",
    "Transfers share each link equally, unless their jobs state a `traffic` of their own.",
    |_| Ok(shared(Unsteered)),
);

/// A script's policy is made before any other, and this entry only lists it.
const SCRIPT: Registered<Build> = Registered::new(
    scenario::Policy::SCRIPT,
    "Your own `traffic`, written in the scenario.",
    NONE.value,
);

struct Unsteered;

impl Policy for Unsteered {
    fn abilities(&self) -> Abilities {
        Abilities::NONE
    }
}

fn cycles<'a>(jobs: &[Job<'a>]) -> Vec<&'a Cycle> {
    jobs.iter().map(|job| job.cycle().expect("a job that sends has been observed")).collect()
}

/// The positions of the jobs that are joined by shared cables. Each job of a group shares one with
/// a job before it.
fn groups(cycles: &[&Cycle]) -> Vec<Vec<usize>> {
    let cables = |job: usize| {
        let parts = cycles[job].loads.iter().map(|(part, _)| *part);
        parts.filter(|part| *part == Part::whole(part.cable)).map(|part| part.cable.index())
    };
    let last_cable = (0..cycles.len()).flat_map(cables).max().unwrap_or(0);
    let mut users = vec![Vec::new(); last_cable + 1];
    for job in 0..cycles.len() {
        for cable in cables(job) {
            users[cable].push(job);
        }
    }
    let (mut groups, mut is_grouped) = (Vec::new(), vec![false; cycles.len()]);
    for first in 0..cycles.len() {
        if std::mem::replace(&mut is_grouped[first], true) {
            continue;
        }
        let (mut group, mut next) = (vec![first], 0);
        while let Some(&job) = group.get(next) {
            let neighbours = cables(job).flat_map(|cable| std::mem::take(&mut users[cable]));
            group.extend(neighbours.filter(|it| !std::mem::replace(&mut is_grouped[*it], true)));
            next += 1;
        }
        groups.push(group);
    }
    groups
}
