//! Batsim's workloads, whose description and further fields can hold any text.

use serde_json::{Map, Value, json};

use super::pseudonyms::{Named, Pseudonyms};
use crate::workload::trace::json::{text_of, under_comments};

pub fn trace(text: &str, names: &mut Pseudonyms) -> Option<String> {
    let workload: Value = serde_json::from_str(under_comments(text).0).ok()?;
    let mut profiles = Pseudonyms::default();
    let mut profile = |name: &Value| profiles.number(Named::Job, &text_of(name)).to_string();
    let jobs = workload["jobs"].as_array()?.iter().map(|job| {
        let mut kept = numbers(job, &["subtime", "walltime", "res"]);
        kept.insert("id".into(), names.of(Named::Job, &text_of(&job["id"])).into());
        kept.insert("profile".into(), profile(&job["profile"]).into());
        kept
    });
    let jobs: Vec<_> = jobs.collect();
    let all = workload["profiles"].as_object()?.iter().map(|(name, given)| {
        let mut kept = numbers(given, &["delay", "repeat"]);
        kept.insert(
            "seq".into(),
            given["seq"].as_array().into_iter().flatten().map(&mut profile).collect(),
        );
        (profile(&json!(name)), Value::from(kept))
    });
    let all: Map<String, Value> = all.collect();
    Some(
        json!({ "nb_res": workload["nb_res"].as_u64(), "jobs": jobs, "profiles": all }).to_string(),
    )
}

fn numbers(object: &Value, keys: &[&str]) -> Map<String, Value> {
    let numeric = keys.iter().filter(|key| object[**key].is_number());
    numeric.map(|key| ((*key).to_owned(), object[*key].clone())).collect()
}
