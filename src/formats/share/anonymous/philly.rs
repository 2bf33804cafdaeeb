//! Philly's log in JSON. Reading it into these types drops every other field, such as a host's name.

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize, Serializer};
use serde_json::Value;

use super::pseudonyms::{Named, Pseudonyms};
use crate::workload::trace::json::under_comments;

#[derive(Serialize, Deserialize)]
struct Job {
    jobid: String,
    vc: Option<String>,
    #[serde(default)]
    user: Value,
    submitted_time: Option<String>,
    attempts: Vec<Attempt>,
}

#[derive(Serialize, Deserialize)]
struct Attempt {
    start_time: Option<String>,
    end_time: Option<String>,
    detail: Vec<Machine>,
}

#[derive(Serialize, Deserialize)]
struct Machine {
    #[serde(serialize_with = "numbered")]
    gpus: Vec<IgnoredAny>,
}

fn numbered<S: Serializer>(gpus: &[IgnoredAny], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(0..gpus.len())
}

pub fn trace(text: &str, names: &mut Pseudonyms) -> Option<String> {
    let mut jobs: Vec<Job> = serde_json::from_str(under_comments(text).0).ok()?;
    for job in &mut jobs {
        job.jobid = names.of(Named::Job, &job.jobid);
        job.vc = job.vc.as_ref().map(|name| names.of(Named::Organisation, name));
        job.user = job.user.as_str().map(|name| names.of(Named::User, name)).into();
    }
    serde_json::to_string(&jobs).ok()
}
