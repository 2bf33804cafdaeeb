//! A run's results as protobuf files.

use prost::Message;

use crate::proto::schedulers::Decision;
use crate::report::{Report, each_stint};
use crate::sort::Sort;

/// One `Decision` for each host of each start, in order of time, each after its length as a varint.
///
/// A job is its position in the report, and a worker is a host's number.
pub fn decisions(report: &Report) -> Vec<u8> {
    let mut starts = Vec::new();
    for (position, job) in (0..).zip(&report.jobs) {
        starts.extend(each_stint(job).map(|(start, _, hosts)| (start, position, hosts)));
    }
    starts.order_by(|a, b| a.0.total_cmp(&b.0));
    let decisions = starts.into_iter().flat_map(|(_, job_idx, hosts)| {
        hosts.iter().map(move |share| Decision {
            job_idx,
            worker_idx: share.host.into(),
            cores_num: share.cpus,
        })
    });
    decisions.flat_map(|decision| decision.encode_length_delimited_to_vec()).collect()
}
