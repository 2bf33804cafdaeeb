//! Files that a worker writes from the results that the page holds.

use serde::{Deserialize, Serialize};
use trainyard::Report;
use trainyard::unstable::{Layout, Recording, jobs_csv, perfetto, report_json};

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Format {
    Jobs,
    Report,
    Perfetto,
}

pub fn write(format: Format, results: &[u8]) -> Vec<u8> {
    let (report, layout, recording): (Report, Layout, Recording) =
        postcard::from_bytes(results).expect("the page and its workers are of one build");
    match format {
        Format::Jobs => jobs_csv(&report),
        Format::Report => report_json(&report),
        Format::Perfetto => perfetto(&report, &layout, &recording),
    }
}
