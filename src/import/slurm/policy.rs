//! The `[policy]` table: priorities, the two loops, and preemption.

use super::Site;
use super::item::{Item, ItemKind, number};
use super::toml::Table;
use crate::base::error::Result;
use crate::base::limits;
use crate::base::units::Time;

/// Each of `SchedulerParameters` that is read, its key in `policy.loops`, and the seconds in its unit.
pub(super) const LOOPS: [(&str, &str, Option<u64>); 8] = [
    ("default_queue_depth", "main_depth", None),
    ("sched_interval", "main_every", Some(1)),
    ("bf_interval", "backfill_every", Some(1)),
    ("bf_max_job_test", "backfill_depth", None),
    ("bf_max_job_user", "user_depth", None),
    ("bf_max_job_part", "partition_depth", None),
    ("bf_window", "window", Some(60)),
    ("bf_resolution", "resolution", Some(1)),
];

pub(super) fn table(site: &Site) -> Result<Table> {
    let (settings, mut policy) = (&site.settings, Table::with("queue", "slurm"));
    let has_backfill = !settings.has_flag("SchedulerType", "sched/builtin")
        && !settings.has_flag("SchedulerParameters", "bf_interval=-1");
    policy.set("backfill", (!has_backfill).then_some("none"));
    let is_classic =
        ["NO_FAIR_TREE", "DEPTH_OBLIVIOUS"].iter().any(|it| settings.has_flag("PriorityFlags", it));
    policy.set("fair_share", is_classic.then_some("classic"));
    // With a half-life of 0, usage never fades.
    let half_life = settings.time("PriorityDecayHalfLife")?;
    policy.quantity(
        "half_life",
        half_life.map(|it| if it == Time::ZERO { limits::TIME } else { it }),
    );
    policy.quantity(
        "priority_period",
        settings.time("PriorityCalcPeriod")?.filter(|it| *it > Time::ZERO),
    );
    policy.inline("factors", factors(site)?);
    policy.inline("loops", settings.parsed("SchedulerParameters", loops)?.unwrap_or_default());
    if let Some(rule) = preemption(site) {
        policy.set("preemption", Some(rule));
        policy.set("preempted", fate(site, settings));
        let lifetime = settings.list("AuthInfo").find_map(|it| it.strip_prefix("cred_expire="));
        let seconds = lifetime.and_then(|it| it.parse::<u32>().ok());
        policy.quantity("requeue_delay", seconds.map(|it| Time::from_secs(u64::from(it) + 1)));
    }
    Ok(policy)
}

/// Every weight is 0 unless it is stated, and with `priority/basic` even then.
fn factors(site: &Site) -> Result<Table> {
    let (settings, mut factors) = (&site.settings, Table::default());
    let is_basic = settings.has_flag("PriorityType", "priority/basic");
    let weight = |key| {
        let stated = settings.number(key)?.unwrap_or(0.0);
        Ok(if is_basic { 0.0 } else { stated })
    };
    // A priority that Slurm does not divide by the highest counts for that many times as much.
    let scale = |flag, kind, keys| -> Result<f64> {
        let is_raw =
            [flag, "NO_NORMAL_ALL"].iter().any(|it| settings.has_flag("PriorityFlags", it));
        if !is_raw {
            return Ok(1.0);
        }
        let mut all = site.all(kind);
        all.try_fold(1.0, |highest: f64, item| Ok(highest.max(item.number(keys)?.unwrap_or(0.0))))
    };
    let sign = if settings.has_flag("PriorityFavorSmall", "yes") { -1.0 } else { 1.0 };
    let weights: [(&str, &str, f64); 5] = [
        ("age", "PriorityWeightAge", 1.0),
        ("fair_share", "PriorityWeightFairshare", 1.0),
        ("size", "PriorityWeightJobSize", sign),
        ("qos", "PriorityWeightQOS", scale("NO_NORMAL_QOS", ItemKind::Qos, "Priority")?),
        (
            "partition",
            "PriorityWeightPartition",
            scale("NO_NORMAL_PART", ItemKind::Partition, "PriorityJobFactor")?,
        ),
    ];
    for (key, setting, scale) in weights {
        let weight: Result<f64> = weight(setting);
        factors.number(key, Some(weight? * scale + 0.0));
    }
    for (key, resource) in [("gpus", "gres/gpu="), ("cpus", "cpu="), ("memory", "mem=")] {
        let weight = settings.parsed("PriorityWeightTRES", |list| {
            let list = list.to_ascii_lowercase();
            list.split(',').find_map(|entry| entry.strip_prefix(resource)).map(number).transpose()
        })?;
        if !is_basic {
            factors.number(key, weight.flatten());
        }
    }
    factors.quantity("full_age", settings.time("PriorityMaxAge")?.filter(|age| *age > Time::ZERO));
    Ok(factors)
}

fn loops(parameters: &str) -> Result<Table, String> {
    let mut table = Table::default();
    for (name, key, unit) in LOOPS {
        let entries = parameters.split(',').filter_map(|entry| entry.trim().split_once('='));
        let mut values =
            entries.filter(|(other, value)| other.eq_ignore_ascii_case(name) && *value != "-1");
        // A depth of 0 is no limit.
        let value =
            values.next_back().map(|(_, value)| number(value)).transpose()?.filter(|it| *it >= 1.0);
        match unit {
            Some(unit) => table
                .quantity(key, value.map(|it| Time::from_secs(it as u64 * unit).min(limits::TIME))),
            None => table.number(key, value.map(f64::floor)),
        }
    }
    Ok(table)
}

/// The rule of preemption, if Slurm has one.
pub(super) fn preemption(site: &Site) -> Option<&'static str> {
    let rules = [("preempt/qos", "qos"), ("preempt/partition_prio", "tier")];
    let (_, rule) =
        rules.iter().find(|(plugin, _)| site.settings.has_flag("PreemptType", plugin))?;
    fate(site, &site.settings).is_some().then_some(*rule)
}

/// What becomes of the jobs of a partition or a QOS, where that differs from the cluster's.
pub(super) fn own_fate(site: &Site, item: &Item) -> Option<&'static str> {
    fate(site, item).filter(|own| Some(*own) != fate(site, &site.settings))
}

/// Slurm cancels a job that cannot be requeued. One that it suspends keeps its work.
fn fate(site: &Site, item: &Item) -> Option<&'static str> {
    let requeue = if site.settings.has_flag("JobRequeue", "0") { "cancel" } else { "requeue" };
    let modes = [("REQUEUE", requeue), ("CANCEL", "cancel"), ("SUSPEND", "resume")];
    modes.into_iter().find(|(mode, _)| item.has_flag("PreemptMode", mode)).map(|(_, fate)| fate)
}
