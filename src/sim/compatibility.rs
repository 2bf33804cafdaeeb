//! The one table of what goes together. A combination works, or is refused, or is warned of.
//!
//! Each kind of job lists its own exceptions. The refusals, the warnings and the manual's matrix
//! all come from those lists.

use std::collections::BTreeMap;

use super::fidelity::Fidelity;
use super::plan::Plan;
use crate::base::error::{Error, Result, excerpt};
use crate::base::ids::JobId;
use crate::base::warning::{Consequence, Remedy, Warning};
use crate::programs::{Feature, Support};
use crate::scenario::Traffic;

/// A column of the table.
struct Column {
    feature: Feature,
    /// The setting that turns it on.
    key: &'static str,
    /// What messages and the manual call it.
    name: &'static str,
    /// What to do about a refusal.
    fix: &'static str,
    is_on: fn(&Plan, JobId) -> bool,
}

const PACKETS: Column = Column {
    feature: Feature::Packets,
    key: "network.fidelity",
    name: "`packet` fidelity",
    fix: "Use `flow`.",
    is_on: |plan, _| plan.fidelity == Fidelity::Packet,
};

const COLUMNS: [Column; 6] = [
    PACKETS,
    Column {
        feature: Feature::Fast,
        name: "`fast` fidelity",
        is_on: |plan, _| plan.fidelity == Fidelity::Fast,
        ..PACKETS
    },
    Column {
        feature: Feature::Schedulers,
        key: "policy.collective",
        name: "a collective scheduler",
        fix: "Use `none`.",
        is_on: |plan, _| plan.scenario.policy.collective != "none",
    },
    Column {
        feature: Feature::Compression,
        key: "policy.compression",
        name: "compression",
        fix: "Turn it off.",
        is_on: |plan, _| plan.scenario.policy.compression && plan.fidelity != Fidelity::Off,
    },
    Column {
        feature: Feature::Checkpoints,
        key: "recovery.checkpoint_every",
        name: "checkpoints",
        fix: "Remove it.",
        is_on: |plan, id| plan.has_program(id) && plan.recovery(id).checkpoint_every.is_some(),
    },
    Column {
        feature: Feature::SharedGpus,
        key: "cluster.jobs_per_gpu",
        name: "shared GPUs",
        fix: "Use 1.",
        is_on: |plan, id| plan.job(id).gpus > 0 && plan.cluster.has_shared_gpus(),
    },
];

/// The kinds of failure that a feature cannot have, and why.
const FAILURES: [(&str, Column, &str); 1] = [("slow-link", PACKETS, "keep their rates")];

const NO_STEERING: &str = "switches know nothing of jobs' priorities, weights or phases";

const SHARING_AT_OFF: &str = "At `off` fidelity, jobs that share a GPU do not slow each other.";

/// Refuses what does not go together, and returns a warning for each feature that a kind of job in
/// the run is not affected by. `steers` says that a policy sets jobs' traffic.
pub(super) fn check(plan: &Plan, steers: bool) -> Result<Vec<Warning>> {
    let (mut warnings, of_traffic) = (BTreeMap::new(), check_traffic(plan, steers)?);
    for id in plan.job_ids() {
        let kind = plan.kind(id);
        let (name, exceptions) = (kind.get().name, kind.get().exceptions);
        for (feature, support) in exceptions {
            let position = COLUMNS.iter().position(|column| column.feature == *feature);
            let Some(position) = position.filter(|at| (COLUMNS[*at].is_on)(plan, id)) else {
                continue;
            };
            let Column { key, name: feature, fix, .. } = COLUMNS[position];
            match support {
                Support::Unaffected(instead) => {
                    let warning = || {
                        let text = format!("With {feature}, {name} jobs {instead}.");
                        Warning::new(Consequence::Ignored, text, Remedy::review(key))
                    };
                    warnings.entry((position, kind)).or_insert_with(warning);
                }
                Support::Refused(why) => {
                    let job = excerpt(&plan.job(id).name);
                    let message =
                        format!("`{job}` cannot have {feature}: {name} jobs {why}. {fix}");
                    return Err(Error::at(key, message));
                }
            }
        }
    }
    for (position, failure) in plan.scenario.failures.iter().enumerate() {
        for (kind, Column { name, fix, is_on, .. }, why) in &FAILURES {
            if failure.kind == *kind && is_on(plan, JobId(0)) {
                return Err(Error::at(
                    format!("failures.{position}.kind"),
                    format!("links {why} at {name}. {fix}"),
                ));
            }
        }
    }
    let has_model = |id| plan.job(id).work.model().is_some();
    let ignores_sharing = plan.fidelity == Fidelity::Off
        && plan.cluster.has_shared_gpus()
        && plan.job_ids().any(has_model);
    let of_sharing = ignores_sharing.then(|| {
        let remedy = Remedy::set("Simulate the sharing", "network.fidelity", "auto");
        Warning::new(Consequence::Ignored, SHARING_AT_OFF, remedy)
    });
    Ok(warnings.into_values().chain(of_sharing).chain(of_traffic).collect())
}

fn check_traffic(plan: &Plan, steers: bool) -> Result<Option<Warning>> {
    let stated = plan.scenario.jobs.iter().position(|job| job.traffic != Traffic::default());
    let own = stated.map(|position| format!("jobs.{position}.traffic"));
    let Some(key) = steers.then(|| "policy.traffic".to_owned()).or(own) else { return Ok(None) };
    if plan.fidelity == Fidelity::Packet {
        let Column { name, fix, .. } = PACKETS;
        return Err(Error::at(key, format!("at {name}, {NO_STEERING}. {fix}")));
    }
    Ok((plan.fidelity == Fidelity::Off).then(|| {
        let remedy = Remedy::set("Simulate the network", "network.fidelity", "auto");
        let text = format!("`{key}` has no effect: `off` fidelity has no network.");
        Warning::new(Consequence::Ignored, text, remedy)
    }))
}

#[cfg(test)]
mod tests {
    use std::fmt::Write;
    use std::{env, fs};

    use super::*;
    use crate::programs::JobKind;

    /// The matrix, and then a line for each exception.
    fn matrix() -> String {
        let names = COLUMNS.map(|column| column.name);
        let mut table = format!(
            "| Job | With {} |\n|---|{}\n",
            names.join(" | With "),
            "---|".repeat(names.len())
        );
        let mut notes = String::new();
        for kind in JobKind::all().map(JobKind::get) {
            write!(table, "| {} |", kind.name).unwrap();
            for Column { feature, name, .. } in COLUMNS {
                let support = kind.exceptions.iter().find(|(listed, _)| *listed == feature);
                let (cell, reason) = match support.map(|(_, support)| *support) {
                    None => ("yes", None),
                    Some(Support::Unaffected(instead)) => ("warns", Some(instead)),
                    Some(Support::Refused(why)) => ("**refused**", Some(why)),
                };
                write!(table, " {cell} |").unwrap();
                if let Some(reason) = reason {
                    writeln!(notes, "| {} | {name} | They {reason} |", kind.name).unwrap();
                }
            }
            table.push('\n');
        }
        for (kind, Column { name, .. }, why) in FAILURES {
            writeln!(
                notes,
                "| any, with a `{kind}` failure | {name} | Refused, since links {why} |"
            )
            .unwrap();
        }
        let steered = "any, with a `traffic` of its own or a policy for it";
        writeln!(notes, "| {steered} | {} | Refused, since {NO_STEERING} |", PACKETS.name).unwrap();
        format!("{table}\n| Jobs | With | Why not |\n|---|---|---|\n{notes}")
    }

    /// `UPDATE_SNAPSHOTS=1` rewrites the page from its matrix on.
    #[test]
    fn the_manual_prints_the_reference_table() {
        const PATH: &str = "docs/compatibility.md";
        let page = fs::read_to_string(PATH).unwrap();
        let due = page[..page.find("| Job |").unwrap()].to_owned() + &matrix();
        if env::var_os("UPDATE_SNAPSHOTS").is_some() {
            fs::write(PATH, &due).unwrap();
        }
        assert!(fs::read_to_string(PATH).unwrap() == due, "rewrite {PATH} with UPDATE_SNAPSHOTS=1");
    }
}
