//! The settings that a sweep offers, the values that it suggests for them, and a first search.

use trainyard::Input;
use trainyard::unstable::{Axis, Draft, Figure, Goal, MENUS, Requirement, Search, Sweep};

use crate::results::Run;

const SEEDS: u32 = 5;
/// What a first search offers as the price of a GPU-hour, and of a core-hour, for the user to correct.
const PRICES: [f64; 2] = [2.0, 0.05];
/// Round waits, in minutes.
const WAITS: [f64; 10] = [0.0, 1.0, 5.0, 10.0, 30.0, 60.0, 120.0, 240.0, 720.0, 1_440.0];
/// How many entries of a list have their keys offered. Later entries' keys can be typed.
const ENTRIES_OFFERED: usize = 4;

/// A key, its name, and its values unless they follow from the scenario.
const COMMON: [(&str, &str, &str); 10] = [
    ("hosts", "Hosts", ""),
    ("load", "Load", "0.5, 0.75, 1, 1.25, 1.5"),
    ("policy.queue", "Queue", ""),
    ("policy.placement", "Placement", ""),
    ("policy.backfill", "Backfill", ""),
    ("policy.sync", "Sync", "switchml, ring, hierarchical, parameter-server"),
    ("policy.collective", "Collectives", ""),
    ("network.fidelity", "Fidelity", "off, fast, flow"),
    ("network.switch_slots", "Slots per switch", "128, 256, 512, 1024, 2048"),
    ("workload.jitter", "Jitter", "0, 0.05, 0.1, 0.2"),
];

/// Keys and their names: the common ones, and then those that the scenario states.
pub fn offered(draft: &Draft) -> [Vec<(String, String)>; 2] {
    let mut common = Vec::from(COMMON.map(|(key, name, _)| (key.to_owned(), name.to_owned())));
    for level in 0..draft.count("cluster.levels") {
        let key = format!("cluster.levels.{level}.bandwidth");
        common.insert(2 + level, (key.clone(), name(draft, &key)));
    }
    let mut stated = Vec::new();
    for key in draft.keys("") {
        leaves(draft, key, &mut stated);
    }
    stated.retain(|key| common.iter().all(|(known, _)| known != key));
    [common, stated.into_iter().map(|key| (key.clone(), name(draft, &key))).collect()]
}

fn leaves(draft: &Draft, key: String, found: &mut Vec<String>) {
    let mut steps = draft.keys(&key);
    if !draft.keys(&format!("{key}.0")).is_empty() {
        steps.extend((0..draft.count(&key).min(ENTRIES_OFFERED)).map(|at| at.to_string()));
    }
    if steps.is_empty() && !matches!(short(&key), "name" | "seed" | "version" | "trace") {
        return found.push(key);
    }
    for step in steps.iter().filter(|step| !matches!(step.as_str(), "place" | "layers" | "")) {
        leaves(draft, format!("{key}.{step}"), found);
    }
}

/// What to call `key` on a chart.
pub fn name(draft: &Draft, key: &str) -> String {
    if let Some((_, name, _)) = COMMON.iter().find(|(known, ..)| *known == key) {
        return (*name).to_owned();
    }
    // In an entry of a list, such as a job, that has a name.
    let in_entry = key.match_indices('.').find_map(|(at, _)| {
        let (entry, rest) = (&key[..at], &key[at + 1..]);
        short(entry).parse::<usize>().ok()?;
        Some((draft.effective(&format!("{entry}.name")).filter(|name| !name.is_empty())?, rest))
    });
    match in_entry {
        Some((level, "bandwidth")) if key.starts_with("cluster.") => {
            format!("Bandwidth to the {level}")
        }
        Some((entry, rest)) => format!("{entry}: {rest}"),
        None => key.to_owned(),
    }
}

/// The last step of a key.
pub fn short(key: &str) -> &str {
    key.rsplit('.').next().unwrap_or(key)
}

/// Such as `hosts 16, queue fifo`.
pub fn place(sweep: &Sweep, point: usize) -> String {
    let settings = sweep.axes.iter().zip(sweep.values(point));
    let settings = settings.map(|(axis, value)| format!("{} {value}", short(&axis.key)));
    settings.collect::<Vec<_>>().join(", ")
}

/// A list as a person would type it. It is empty if nothing suggests itself.
pub fn suggested(draft: &Draft, key: &str, hosts: usize) -> String {
    let in_any_entry = key.split('.').map(|step| step.parse::<usize>().map_or(step, |_| "N"));
    let in_any_entry = in_any_entry.collect::<Vec<_>>().join(".");
    let present = draft.effective(key).unwrap_or_default();
    let (number, unit) =
        present.split_at(present.find(|c| !matches!(c, '0'..='9' | '.')).unwrap_or(present.len()));
    let mut values: Vec<String> = if let Some((.., values)) =
        COMMON.iter().find(|it| it.0 == key && !it.2.is_empty())
    {
        vec![(*values).to_owned()]
    } else if let Some(menu) = MENUS.iter().find(|menu| menu.key == in_any_entry) {
        let own = (present == "script").then_some("script");
        own.into_iter().chain(menu.built_in()).map(str::to_owned).collect()
    } else if key == "hosts" {
        [2, 3, 4, 6].map(|halves| (hosts * halves / 2).to_string()).into()
    } else if let Ok(number) = number.parse::<f64>() {
        // A whole number may be a count, and a fraction a share.
        let is_count = number.fract() == 0.0 && unit.is_empty();
        let factors = if number < 1.0 { [0.125, 0.25, 0.5, 1.0] } else { [0.5, 1.0, 2.0, 4.0] };
        let values = factors.map(|by| if is_count { (number * by).ceil() } else { number * by });
        values.map(|value| format!("{value}{unit}")).into()
    } else if present.parse::<bool>().is_ok() {
        vec!["false, true".to_owned()]
    } else {
        vec![present]
    };
    values.dedup();
    values.join(", ")
}

pub fn host_count(run: Option<&Run>) -> usize {
    run.map_or(8, Run::host_count)
}

/// Over whatever is likeliest to matter to this run.
pub(super) fn first_sweep(input: &Input, run: Option<&Run>) -> Sweep {
    let axis = || {
        let (draft, run) = (Draft::read(&input.scenario).ok()?, run?);
        let key = if let Some(job) = super::data::federated_jobs(&draft).first() {
            format!("{job}.federated.per_round")
        } else if run.report.summary.mean_wait_s == 0.0 && !run.report.links.is_empty() {
            let busiest = run.busiest_links().first().map(|link| run.node(link.node).height);
            format!("cluster.levels.{}.bandwidth", busiest?)
        } else {
            return None;
        };
        Axis::parse(&format!("{key}={}", suggested(&draft, &key, 0))).ok()
    };
    let axis = axis().or_else(|| Axis::parse(&format!("{}={}", COMMON[1].0, COMMON[1].2)).ok());
    Sweep { axes: axis.into_iter().collect(), seeds: SEEDS, ..Sweep::default() }
}

/// The fastest layout where the scenario lists a transformer and no queue. Otherwise the cheapest change
/// that halves the long waits.
pub(super) fn first_search(input: &Input, run: Option<&Run>) -> Search {
    let wait_s = run.map_or(0.0, |run| run.report.summary.p95_wait_s);
    let lists_transformer = Draft::read(&input.scenario).is_ok_and(|draft| {
        let mut models =
            (0..draft.count("jobs")).filter_map(|at| draft.get(&format!("jobs.{at}.model")));
        models.any(|model| trainyard::unstable::is_transformer(&draft, &model))
    });
    if lists_transformer && wait_s == 0.0 {
        return Search { has_layouts: true, ..Search::new(Goal::maximise(Figure::Tokens)) };
    }
    let limit = WAITS.map(|minutes| 60.0 * minutes).into_iter().rfind(|it| *it <= wait_s / 2.0);
    let is_priced = run.is_some_and(|run| run.report.summary.cost.is_some());
    Search {
        requirements: vec![Requirement {
            figure: Figure::P95Wait,
            is_floor: false,
            limit: limit.unwrap_or(0.0),
        }],
        price: (!is_priced).then(|| PRICES[usize::from(run.is_some_and(|run| !run.counts_gpus()))]),
        ..Search::new(Goal::minimise(Figure::Cost))
    }
}
