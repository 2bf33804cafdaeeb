//! Regression snapshots of the examples, which the native and the browser tests both check.

use trainyard::Report;
use xxhash_rust::xxh64::xxh64;

pub const SNAPSHOTS: &str = include_str!("../data/example-snapshots.txt");

/// The headline figures for a reviewer, and a digest that covers every bit of the report.
pub fn snapshot(file: &str, report: &Report) -> String {
    let (summary, digest) = (&report.summary, xxh64(&serde_json::to_vec(report).unwrap(), 0));
    format!(
        "{file}\n  {}\n  mean JCT {} s, makespan {} s, digest {digest:016x}\n",
        report.finding, summary.mean_jct_s, summary.makespan_s
    )
}
