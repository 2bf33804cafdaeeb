//! The settings that refer to a trace's users, organisations and hosts, which must follow their names.

use super::pseudonyms::{Named, Pseudonyms};
use crate::base::error::Result;
use crate::formats::share::Shared;
use crate::scenario::{Draft, Organisation};

/// A list of the scenario, a key of its entries, and what that key names.
const KEYS: [(&str, &str, Named); 9] = [
    ("organisations", "name", Named::Organisation),
    ("organisations", "parent", Named::Organisation),
    ("jobs", "organisation", Named::Organisation),
    ("jobs", "user", Named::User),
    ("qos", "name", Named::Qos),
    ("partitions", "qos", Named::Qos),
    ("jobs", "qos", Named::Qos),
    ("reservations", "name", Named::Reservation),
    ("jobs", "reservation", Named::Reservation),
];
/// Each is a name, or a list of them.
const FILTERS: [(&str, Named); 2] =
    [("workload.only.organisations", Named::Organisation), ("workload.only.users", Named::User)];
/// A table whose keys are organisations.
const GENERATED: &str = "workload.generate.organisations";

pub fn replace(shared: &mut Shared, names: &mut Pseudonyms) -> Result<()> {
    for input in shared.inputs_mut() {
        replace_in_scenario(&mut input.scenario, names)?;
    }
    if let Some(swept) = &mut shared.swept {
        replace_in_scenario(swept, names)?;
    }
    let searched = shared.search.iter_mut().flat_map(|search| &mut search.axes);
    for axis in shared.sweep.iter_mut().flat_map(|sweep| &mut sweep.axes).chain(searched) {
        if let Some(name) = axis.key.strip_prefix(&format!("{GENERATED}.")) {
            axis.key = format!("{GENERATED}.{}", names.of(Named::Organisation, name));
        } else if let Some(named) = named_by(&axis.key) {
            for value in &mut axis.values {
                *value = names.of(named, value.trim_matches(['"', '\'']));
            }
        }
    }
    // A variant is often called after the value that it changes.
    for variant in &mut shared.variants {
        let words = variant.name.split(' ').map(|word| {
            let kinds = [Named::Organisation, Named::User];
            let named = kinds.into_iter().find(|named| names.has_met(*named, word));
            named.map_or_else(|| word.to_owned(), |named| names.of(named, word))
        });
        variant.name = words.collect::<Vec<_>>().join(" ");
    }
    Ok(())
}

fn named_by(key: &str) -> Option<Named> {
    let filter = FILTERS.iter().find(|(filter, _)| *filter == key).map(|(_, named)| *named);
    let [list, _, last] = key.split('.').collect::<Vec<_>>()[..] else { return None };
    filter.or_else(|| Some(KEYS.iter().find(|it| (it.0, it.1) == (list, last))?.2))
}

fn replace_in_scenario(scenario: &mut String, names: &mut Pseudonyms) -> Result<()> {
    let mut draft = Draft::read(scenario)?;
    for (list, key, named) in KEYS {
        for entry in 0..draft.count(list) {
            let key = format!("{list}.{entry}.{key}");
            if let Some(name) = draft.get(&key).filter(|name| name != Organisation::UNLISTED) {
                draft.set(&key, &names.of(named, &name))?;
            }
        }
    }
    for users in (0..draft.count("organisations")).map(|at| format!("organisations.{at}.users")) {
        for key in (0..draft.count(&users)).map(|at| format!("{users}.{at}.name")) {
            if let Some(name) = draft.get(&key) {
                draft.set(&key, &names.of(Named::User, &name))?;
            }
        }
    }
    let preempted = (0..draft.count("qos")).map(|at| (format!("qos.{at}.preempts"), Named::Qos));
    for (list, named) in preempted.chain(FILTERS.map(|(key, named)| (key.to_owned(), named))) {
        let all = (0..draft.count(&list)).filter_map(|at| draft.get(&format!("{list}.{at}")));
        let only = draft.get(&list).filter(|it| !it.starts_with('['));
        let all: Vec<String> = all.chain(only).map(|name| names.of(named, &name)).collect();
        if !all.is_empty() {
            draft.set(&list, &format!("{all:?}"))?;
        }
    }
    let hosts = draft.get("cluster.host_names").map(|list| names.of_hosts(&list));
    draft.forget_names()?;
    draft.remove("private")?;
    // The trace's jobs find their hosts by name.
    if let Some(list) = hosts {
        draft.set("cluster.host_names", &list)?;
    }
    draft.rename_keys(GENERATED, |name| names.of(Named::Organisation, name))?;
    *scenario = draft.to_string();
    Ok(())
}
