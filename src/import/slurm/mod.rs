//! A scenario from Slurm's configuration, as its files hold it or its commands print it.
//!
//! Every form is read into [`Item`]s. Each part of the scenario is then made from those, and whatever
//! affects scheduling and was not read is listed.

mod accounts;
mod forms;
mod hosts;
mod item;
mod observed;
mod partitions;
mod policy;
mod reservations;
mod switches;
mod toml;
mod unused;

pub use forms::configuration_kind;
use hosts::Hosts;
use item::{Item, ItemKind};
use toml::Table;

use crate::base::error::Result;
use crate::scenario::{Draft, Trace};
use crate::workload::trace::Log;

/// A comment longer than this is wrapped.
const COMMENT_WIDTH: usize = 96;

pub(super) struct Site {
    /// The settings of the whole cluster.
    settings: Item,
    items: Vec<Item>,
}

impl Site {
    pub fn read<'a>(files: impl Iterator<Item = &'a Trace>) -> Result<Self> {
        let mut all = Vec::new();
        for file in files {
            all.extend(forms::read(file)?);
        }
        // What a running Slurm has printed is newer than its files, so it comes last and wins.
        all.sort_by_key(|item| item.is_printed);
        let (settings, items): (Vec<_>, _) =
            all.into_iter().partition(|it| it.kind == ItemKind::Settings);
        let settings = settings.into_iter().fold(Item::new(ItemKind::Settings), Item::merged);
        Ok(Self { settings, items })
    }

    fn all(&self, kind: ItemKind) -> impl Iterator<Item = &Item> + Clone {
        self.items.iter().filter(move |item| item.kind == kind)
    }

    fn is_slurm(&self, log: Option<&Log<'_>>) -> bool {
        !self.items.is_empty()
            || !self.settings.is_empty()
            || log.is_some_and(|it| it.format == "sacct")
    }

    pub fn has_accounts(&self) -> bool {
        self.all(ItemKind::Association).next().is_some()
    }

    /// Writes what the files and the `log` say, and returns whether that includes the hosts.
    pub fn write_into(
        &self,
        draft: &mut Draft,
        log: Option<&Log<'_>>,
        notes: &mut Vec<String>,
    ) -> Result<bool> {
        let (hosts, mut scenario) = (Hosts::new(self, log, notes)?, Table::default());
        if hosts.is_none() && !self.is_slurm(log) {
            return Ok(false);
        }
        scenario.set("name", self.settings.text("ClusterName"));
        let mut policy =
            if self.is_slurm(log) { policy::table(self)? } else { Table::with("queue", "easy") };
        if let Some(hosts) = &hosts {
            hosts.write_into(&mut scenario, log, notes);
            policy.set("sync", Some("nccl"));
            policy.set("placement", Some("pack"));
        }
        scenario.section("policy", policy);
        if let Some(hosts) = &hosts {
            scenario.sections("partitions", partitions::tables(self, hosts, log, notes)?);
            scenario.sections("reservations", reservations::tables(self, hosts, log)?);
        }
        scenario.sections("qos", accounts::qos(self)?);
        scenario.sections("organisations", accounts::organisations(self, notes)?);
        notes.extend(self.missing_files(log));
        notes.extend(unused::note(self));
        let mut imported = Draft::read(&(comment(notes) + &scenario.into_text()))?;
        let replaced =
            if hosts.is_some() { &["cluster", "partitions", "reservations"][..] } else { &[] };
        imported.fill_from(draft, replaced);
        *draft = imported;
        Ok(hosts.is_some())
    }

    pub fn write_placement(&self, draft: &mut Draft, log: Option<&Log<'_>>) -> Result<()> {
        if !self.is_slurm(log) {
            return Ok(());
        }
        let is_least_loaded = self.settings.has_flag("SelectTypeParameters", "CR_LLN");
        draft.set("policy.placement", if is_least_loaded { "spread" } else { "slurm" })
    }

    /// Names the files that would make a replay truer.
    fn missing_files(&self, log: Option<&Log<'_>>) -> Option<String> {
        let has = |kind| self.all(kind).next().is_some();
        let is_weighed = |key| self.settings.text(key).is_some_and(|weight| weight != "0");
        let missing = [
            (log.is_none(), "dump of sacct, so there are no jobs, reservations or drains"),
            (
                self.settings.is_empty(),
                "slurm.conf, so jobs go in order of arrival with backfill, as by default in Slurm",
            ),
            (
                is_weighed("PriorityWeightFairshare") && !has(ItemKind::Association),
                "list of associations, so all accounts have equal shares and no limits",
            ),
            (
                is_weighed("PriorityWeightQOS") && !has(ItemKind::Qos),
                "list of QOS, so none has a priority or a limit",
            ),
            (
                self.settings.has_flag("TopologyPlugin", "topology/tree") && !has(ItemKind::Switch),
                "topology.conf, so all hosts are under one switch",
            ),
        ];
        let missing = missing.iter().filter(|(is_missing, _)| *is_missing && self.is_slurm(log));
        let sentences: Vec<String> =
            missing.map(|(_, what)| format!("There is no {what}.")).collect();
        (!sentences.is_empty()).then(|| sentences.join(" "))
    }
}

/// The notes name settings and never a user, an account or a host, since a shared link keeps comments.
fn comment(notes: &[String]) -> String {
    let mut text = String::new();
    for note in notes {
        let mut line = String::from("#");
        for word in note.split_whitespace() {
            if line.len() + word.len() >= COMMENT_WIDTH {
                text += &(std::mem::replace(&mut line, "#".to_owned()) + "\n");
            }
            line = format!("{line} {}", word.replace(char::is_control, ""));
        }
        text += &(line + "\n");
    }
    text
}
