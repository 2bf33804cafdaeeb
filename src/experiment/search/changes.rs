//! The changes that an operator would think of, for a search that names none.
//!
//! Each change to the hosts is tried with each change to the rules, and each by itself.

use std::collections::BTreeMap;

use super::Settings;
use crate::base::error::Result;
use crate::base::units::Bandwidth;
use crate::scenario::{Cap, Input, Policy, Scenario};
use crate::sim::{Fidelity, Plan};

/// Changes in the hosts of one kind, as shares of their number.
const GROWTH: [f64; 6] = [-0.25, -0.1, 0.1, 0.25, 0.5, 1.0];
/// The commonest kinds of host are the ones that are varied.
const MOST_KINDS: usize = 3;
/// With limits on more owners than this, a candidate would be too long to read.
const MOST_LIMITS: usize = 400;

pub(super) fn suggested(input: &Input) -> Result<Vec<Settings>> {
    let plan = Plan::new(input)?;
    let [hosts, rules] =
        [hosts(&plan), rules(&plan)].map(|all| [vec![Settings::new()], all].concat());
    let both = hosts.iter().flat_map(|hosts| rules.iter().map(|rule| [&hosts[..], rule].concat()));
    Ok(both.skip(1).collect())
}

fn setting(key: impl Into<String>, value: impl ToString) -> Settings {
    vec![(key.into(), value.to_string())]
}

fn hosts(plan: &Plan) -> Vec<Settings> {
    let mut counts = BTreeMap::<String, usize>::new();
    let partitions = &plan.workload.queues.partitions;
    for (id, host) in plan.cluster.host_ids().zip(plan.cluster.hosts()) {
        // Hosts without GPUs are known by their partition.
        let partition = || partitions.iter().find(|it| it.hosts.contains(id));
        let kind = match host.gpus() {
            0 => partition().map(|it| it.given.name.as_str()),
            _ => Some(&*host.gpu_name),
        };
        *counts.entry(kind.map_or("hosts".into(), |it| format!("hosts.{it}"))).or_default() += 1;
    }
    let mut kinds: Vec<(String, usize)> = counts.into_iter().collect();
    let has_gpus = |key: &str| {
        let mut hosts = plan.cluster.hosts().iter();
        hosts.any(|it| it.gpus() > 0 && key.strip_prefix("hosts.") == Some(&it.gpu_name))
    };
    kinds.sort_by_cached_key(|(key, count)| std::cmp::Reverse((has_gpus(key), *count)));
    let mut all = Vec::new();
    for (key, count) in kinds.into_iter().take(MOST_KINDS) {
        let change = |share: &f64| (share.abs() * count as f64).ceil().copysign(*share) as i64;
        let mut changes: Vec<i64> = GROWTH.iter().map(change).collect();
        changes.dedup();
        changes.retain(|change| change + count as i64 > 0);
        all.extend(changes.iter().map(|change| setting(&key, format!("{change:+}"))));
    }
    all
}

fn rules(plan: &Plan) -> Vec<Settings> {
    let (scenario, policy) = (&plan.scenario, &plan.scenario.policy);
    let mut all = Vec::new();
    let lacks_backfill = crate::scheduler::backfill_rule(policy).is_ok_and(|it| it.is_blocking());
    if lacks_backfill {
        all.push(setting("policy.backfill", "easy"));
    }
    // Without estimates, that order would be told true durations, which no operator can arrange.
    let has_estimates = plan.jobs.iter().all(|job| job.estimate.is_some());
    if has_estimates && !["sjf", Policy::RECORDED].contains(&&*policy.queue) {
        let backfill = policy.backfill.is_none().then(|| setting("policy.backfill", "easy"));
        all.push([setting("policy.queue", "sjf"), backfill.unwrap_or_default()].concat());
    }
    if !["pack", "slurm", "topology"].contains(&&*policy.placement) {
        all.push(setting("policy.placement", "pack"));
    }
    let limits = doubled_limits(scenario);
    if (1..=MOST_LIMITS).contains(&limits.len()) {
        all.push(limits);
    }
    let sends =
        plan.fidelity != Fidelity::Off && plan.jobs.iter().any(|it| it.work.model().is_some());
    if !sends {
        return all;
    }
    for (level, given) in scenario.cluster.levels.iter().enumerate().skip(1) {
        if let Some(Bandwidth(rate)) = given.bandwidth {
            let key = format!("cluster.levels.{level}.bandwidth");
            all.push(setting(key, Bandwidth(rate.saturating_mul(2))));
        }
    }
    all
}

/// Every limit on what an owner may run at once.
fn doubled_limits(scenario: &Scenario) -> Settings {
    let mut all = Settings::new();
    let mut double = |key: String, limit: Option<u32>| {
        all.extend(limit.filter(|it| *it > 0).map(|it| (key, it.saturating_mul(2).to_string())));
    };
    let mut caps: Vec<(String, Cap)> = Vec::new();
    for (at, owner) in scenario.organisations.iter().enumerate() {
        double(format!("organisations.{at}.borrowing_limit"), owner.borrowing_limit);
        let own = [("cap", owner.cap), ("user_cap", owner.user_cap)];
        caps.extend(own.map(|(name, cap)| (format!("organisations.{at}.{name}"), cap)));
    }
    for (at, qos) in scenario.qos.iter().enumerate() {
        let own = [
            ("cap", qos.cap),
            ("user_cap", qos.user_cap),
            ("organisation_cap", qos.organisation_cap),
        ];
        caps.extend(own.map(|(name, cap)| (format!("qos.{at}.{name}"), cap)));
    }
    for (key, cap) in caps {
        for (name, limit) in [("gpus", cap.gpus), ("cpus", cap.cpus), ("jobs", cap.jobs)] {
            double(format!("{key}.{name}"), limit);
        }
    }
    all
}
