//! Organisations from Slurm's associations, and its list of QOS.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use toml_edit::Array;

use super::item::{Item, ItemKind};
use super::toml::Table;
use super::{Site, policy};
use crate::base::error::Result;
use crate::base::limits;
use crate::base::units::Bytes;
use crate::workload::trace::Resources;

const ROOT: &str = "root";
const SHARE: &str = "Share Shares Fairshare";
const PARENT: &str = "ParentName ParName";

#[derive(Default)]
struct Account<'a> {
    item: Option<&'a Item>,
    parent: Option<&'a str>,
    users: BTreeMap<&'a str, &'a Item>,
}

type Accounts<'a> = IndexMap<&'a str, Account<'a>>;

pub(super) fn qos(site: &Site) -> Result<Vec<Table>> {
    let all: BTreeMap<&str, &Item> =
        site.all(ItemKind::Qos).filter_map(|it| Some((it.name("Name")?, it))).collect();
    let tables = all.iter().map(|(name, item)| {
        let mut table = Table::with("name", *name);
        table.set("priority", item.count("Priority")?.filter(|it| *it > 0).map(i64::from));
        table.number("usage_factor", item.number("UsageFactor")?.filter(|it| *it != 1.0));
        let preempts: Array = item.list("Preempt").filter(|it| all.contains_key(it)).collect();
        table.set("preempts", (!preempts.is_empty()).then_some(preempts));
        if policy::preemption(site) == Some("qos") {
            table.set("preempted", policy::own_fate(site, item));
        }
        if enforces_limits(site) {
            table.quantity("time_limit", item.time("MaxWall")?);
            table.inline("cap", cap(item, "GrpJobs", "GrpTRES")?);
            table.inline(
                "user_cap",
                cap(item, "MaxJobsPU MaxJobsPerUser", "MaxTRESPU MaxTRESPerUser")?,
            );
            table.inline("organisation_cap", cap(item, "MaxJobsPA", "MaxTRESPA")?);
        }
        Ok(table)
    });
    tables.collect()
}

/// Each account comes before those under it. The root's own users make an organisation called `root`.
pub(super) fn organisations(site: &Site, notes: &mut Vec<String>) -> Result<Vec<Table>> {
    let accounts = accounts(site, notes);
    let path = |name| {
        let above = std::iter::successors(Some(name), |name| accounts.get(name)?.parent);
        above.take(limits::ORGANISATION_DEPTH + 1).collect::<Vec<&str>>()
    };
    let mut names: Vec<&str> = accounts.keys().copied().collect();
    names.retain(|name| *name != ROOT || !accounts[ROOT].users.is_empty());
    names.sort_by_cached_key(|name| path(name).into_iter().rev().collect::<Vec<_>>());
    let tables = names.into_iter().map(|name| {
        let (Account { item, parent, users }, mut table) =
            (&accounts[name], Table::with("name", name));
        table.set("parent", *parent);
        if let Some(item) = item
            && name != ROOT
        {
            table.number("weight", weight(item)?);
            if enforces_limits(site) {
                table.inline("cap", cap(item, "GrpJobs", "GrpTRES")?);
            }
        }
        let is_pooled = !users.is_empty() && users.values().all(|user| uses_parent(user));
        table.set("pools_usage", is_pooled.then_some(true));
        // A user without a `MaxJobs` has that of the nearest account above.
        let above = path(name).into_iter().chain([ROOT]).filter_map(|it| accounts.get(it)?.item);
        let users = users.iter().map(|(name, user)| {
            let mut entry = Table::with("name", *name);
            entry.number("weight", weight(user)?);
            if enforces_limits(site) {
                let mut limit = cap(user, "GrpJobs", "GrpTRES")?;
                let holder = [*user]
                    .into_iter()
                    .chain(above.clone())
                    .find(|it| it.text("MaxJobs").is_some());
                let most = holder.map(|item| item.count("MaxJobs")).transpose()?.flatten();
                limit.set(
                    "jobs",
                    most.into_iter().chain(user.count("GrpJobs")?).min().map(i64::from),
                );
                entry.inline("cap", limit);
            }
            Ok(entry)
        });
        table.list("users", users.collect::<Result<Vec<_>>>()?);
        Ok(table)
    });
    tables.collect()
}

fn accounts<'a>(site: &'a Site, notes: &mut Vec<String>) -> Accounts<'a> {
    let all = site.all(ItemKind::Association);
    let own = site.settings.text("ClusterName");
    let has_own = all.clone().any(|item| item.name("Cluster") == own);
    let cluster = if has_own { own } else { all.clone().find_map(|item| item.name("Cluster")) };
    if !has_own && all.clone().any(|it| it.name("Cluster").is_some_and(|it| Some(it) != cluster)) {
        notes.push("The associations are of several clusters, and the first is used.".to_owned());
    }
    let mut accounts = Accounts::new();
    for item in all.clone().filter(|it| it.name("Cluster").is_none_or(|it| Some(it) == cluster)) {
        let Some(account) = item.name("Account").map(|name| accounts.entry(name).or_default())
        else {
            continue;
        };
        match item.name("User") {
            Some(user) => {
                account.users.entry(user).or_insert(item);
            }
            None => {
                (account.item, account.parent) = (Some(item), item.text(PARENT).or(account.parent))
            }
        }
    }
    if accounts.values().all(|account| account.parent.is_none()) && infer_parents(&mut accounts) {
        notes.push(
            "The associations have no ParentName, so their tree is inferred from their order."
                .to_owned(),
        );
    }
    let known: Vec<&str> = accounts.keys().copied().filter(|name| *name != ROOT).collect();
    for account in accounts.values_mut() {
        account.parent.take_if(|parent| !known.contains(parent));
    }
    accounts
}

/// `sacctmgr` lists each account before those under it, and siblings by name. An account without
/// users is taken to have others under it. Returns whether any has a parent.
fn infer_parents(accounts: &mut Accounts<'_>) -> bool {
    // The last account at each depth, from the top down.
    let mut open: Vec<usize> = Vec::new();
    for position in
        (0..accounts.len()).filter(|at| name_at(accounts, *at) != ROOT).collect::<Vec<_>>()
    {
        let name = name_at(accounts, position);
        if open.last().is_some_and(|last| !accounts[*last].users.is_empty()) {
            while open.pop().is_some_and(|sibling| name_at(accounts, sibling) > name) {
                if open.is_empty() {
                    nest_those_after(accounts, position);
                }
            }
        }
        accounts[position].parent = open.last().map(|parent| name_at(accounts, *parent));
        open.push(position);
    }
    accounts.values().any(|account| account.parent.is_some())
}

/// The top accounts before `position` whose names come after its own must be under an earlier one.
fn nest_those_after(accounts: &mut Accounts<'_>, position: usize) {
    let is_top = |at: &usize| accounts[*at].parent.is_none() && name_at(accounts, *at) != ROOT;
    let tops: Vec<usize> = (0..position).filter(is_top).collect();
    let Some(last) =
        tops.iter().rposition(|at| name_at(accounts, *at) < name_at(accounts, position))
    else {
        return;
    };
    for later in &tops[last + 1..] {
        accounts[*later].parent = Some(name_at(accounts, tops[last]));
    }
}

fn name_at<'a>(accounts: &Accounts<'a>, position: usize) -> &'a str {
    accounts.get_index(position).map_or("", |(name, _)| name)
}

/// Without a `slurm.conf`, the limits that were given are meant to be used.
fn enforces_limits(site: &Site) -> bool {
    let mut flags = ["limits", "safe", "all"].into_iter();
    site.settings.is_empty()
        || flags.any(|it| site.settings.has_flag("AccountingStorageEnforce", it))
}

/// A dump writes `parent` as the largest number.
pub(super) fn uses_parent(item: &Item) -> bool {
    matches!(item.text(SHARE), Some("parent" | "2147483647"))
}

fn weight(item: &Item) -> Result<Option<f64>> {
    Ok(if uses_parent(item) {
        None
    } else {
        item.number(SHARE)?.filter(|it| *it != 1.0).map(|it| it.min(1e9))
    })
}

fn cap(item: &Item, jobs: &str, resources: &str) -> Result<Table> {
    let mut cap = Table::default();
    cap.set("jobs", item.count(jobs)?.map(i64::from));
    for entry in item.list(resources) {
        let Some(most) = item.parsed(resources, |_| Resources::parse(entry))? else { continue };
        match entry.to_ascii_lowercase().split('=').next() {
            Some("gres/gpu") => cap.set("gpus", Some(i64::from(most.gpus))),
            Some("cpu") => cap.set("cpus", Some(i64::from(most.cpus))),
            Some("mem") => {
                cap.quantity("memory", Some(Bytes(most.memory.0.next_multiple_of(1 << 20))))
            }
            _ => {}
        }
    }
    Ok(cap)
}
