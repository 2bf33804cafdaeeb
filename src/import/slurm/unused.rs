//! The settings that affect scheduling and have no part in the scenario.

use std::collections::BTreeSet;

use super::item::{Field, Item, ItemKind};
use super::{Site, accounts, policy};
use crate::base::error::excerpt;

/// For each kind of item, how the note calls it, and the keys that affect scheduling. A key is
/// followed by the values at which it has no effect, if 0 and `NO` are not the only ones.
const WATCHED: [(ItemKind, &str, &str); 6] = [
    (
        ItemKind::Settings,
        "",
        "Include PriorityWeightAssoc PriorityUsageResetPeriod FairShareDampeningFactor=1 \
         PrioritySiteFactorPlugin PreemptExemptTime PreemptParameters OverTimeLimit Licenses \
         JobSubmitPlugins CompleteWait SuspendProgram TopologyParam Prolog Epilog PrologSlurmctld \
         EpilogSlurmctld DownNodes BurstBufferType FederationParameters MCSPlugin=mcs/none",
    ),
    (
        ItemKind::Partition,
        "a partition's ",
        "MaxNodes MinNodes=1 MaxCPUsPerNode OverSubscribe Shared ExclusiveUser GraceTime LLN \
         OverTimeLimit State=UP ReqResv QOS SelectTypeParameters",
    ),
    (ItemKind::Reservation, "a reservation's ", "CoreIDs Licenses MaxStartDelay"),
    (ItemKind::Node, "a node's ", "CpuSpecList"),
    (
        ItemKind::Association,
        "an association's ",
        "Partition Priority GrpJobs GrpTRES GrpSubmit GrpSubmitJobs GrpWall GrpTRESMins \
         GrpTRESRunMins GrpJobsAccrue MaxJobsAccrue MaxTRES MaxTRESPerJob MaxTRESPerNode MaxSubmit \
         MaxSubmitJobs MaxWall MaxWallDurationPerJob MaxTRESMins MaxTRESMinsPerJob MinPrioThresh",
    ),
    (
        ItemKind::Qos,
        "a QOS's ",
        "GraceTime PreemptExemptTime Flags UsageThres GrpTRES GrpTRESMins GrpTRESRunMins GrpJobs \
         GrpSubmit GrpWall MaxTRES MaxTRESPerNode MaxTRESMins MaxWall MaxTRESPU MaxJobsPU \
         MaxSubmitPU MaxTRESPA MaxJobsPA MaxSubmitPA MinTRES LimitFactor",
    ),
];

const RESOURCES: &str = "cpu mem gres/gpu";
/// The lists of which only some entries are read, and those entries, with any that change nothing here.
const LISTS: [(ItemKind, &str, &str); 12] = [
    (ItemKind::Settings, "SchedulerParameters", "bf_continue batch_sched_delay=0"),
    (
        ItemKind::Settings,
        "PriorityFlags",
        "FAIR_TREE NO_FAIR_TREE MAX_TRES NO_NORMAL_QOS NO_NORMAL_PART",
    ),
    (ItemKind::Settings, "PriorityWeightTRES", RESOURCES),
    (
        ItemKind::Settings,
        "SelectTypeParameters",
        "CR_Core CR_Core_Memory CR_CPU CR_CPU_Memory CR_LLN",
    ),
    (ItemKind::Settings, "PreemptMode", "OFF REQUEUE CANCEL"),
    (
        ItemKind::Settings,
        "TopologyPlugin",
        "topology/tree topology/none topology/default topology/flat",
    ),
    (ItemKind::Partition, "TRESBillingWeights", "cpu mem node gres/gpu gres/gpu:"),
    (ItemKind::Reservation, "Flags", "MAINT SPEC_NODES ALL_NODES IGNORE_JOBS OVERLAP"),
    (ItemKind::Association, "GrpTRES", RESOURCES),
    (ItemKind::Qos, "GrpTRES", RESOURCES),
    (ItemKind::Qos, "MaxTRESPU", RESOURCES),
    (ItemKind::Qos, "MaxTRESPA", RESOURCES),
];

/// It must follow all other reading, since a setting that was read is a setting that was used.
pub(super) fn note(site: &Site) -> Option<String> {
    let mut unused = BTreeSet::new();
    for item in site.items.iter().chain([&site.settings]) {
        let Some((_, whose, keys)) = WATCHED.iter().find(|(kind, ..)| *kind == item.kind) else {
            continue;
        };
        let unread = item.fields().filter(|field| !field.was_read.get());
        let names = unread.filter_map(|field| watched_name(field, keys)).map(str::to_owned);
        let names: Vec<String> = names.chain(unread_entries(item)).collect();
        unused.extend(names.into_iter().map(|name| (item.kind, format!("{whose}{name}"))));
        if item.kind == ItemKind::Association
            && item.name("User").is_none()
            && accounts::uses_parent(item)
        {
            unused.insert((item.kind, "an account's Fairshare=parent".to_owned()));
        }
    }
    let names: Vec<String> = unused.into_iter().map(|(_, name)| name).collect();
    (!names.is_empty())
        .then(|| format!("These affect scheduling, and are not used: {}.", names.join(", ")))
}

/// The field's name among `keys`, if it is set to something that has an effect.
fn watched_name<'a>(field: &Field, keys: &'a str) -> Option<&'a str> {
    let is_off = field.value.split(' ').next()?.bytes().all(|byte| b"0:.".contains(&byte))
        || field.value.eq_ignore_ascii_case("no");
    let mut entries = keys.split(' ').map(|entry| entry.split_once('=').unwrap_or((entry, "")));
    let (name, harmless) = entries.find(|(name, _)| name.eq_ignore_ascii_case(&field.key))?;
    (!is_off && !field.value.eq_ignore_ascii_case(harmless)).then_some(name)
}

fn unread_entries(item: &Item) -> Vec<String> {
    let mut unread = Vec::new();
    for (_, key, known) in LISTS.iter().filter(|(kind, ..)| *kind == item.kind) {
        for entry in item.list(key) {
            let name = entry.split('=').next().unwrap_or(entry);
            let typed = name.find(':').map_or(name, |colon| &name[..=colon]);
            let mut known = known.split(' ').chain(policy::LOOPS.map(|(name, ..)| name));
            if !known.any(|it| [entry, name, typed].iter().any(|own| own.eq_ignore_ascii_case(it)))
            {
                unread.push(format!("{} in {key}", excerpt(name)));
            }
        }
    }
    unread
}
