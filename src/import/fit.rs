//! Gives a trace a cluster when no file says what its hosts were.

use crate::base::error::Result;
use crate::base::units::Time;
use crate::scenario::{Draft, Input};
use crate::sim::simulate;
use crate::workload::trace::{Log, Offer, Record};

/// Each try adds twice the hosts of the last.
const MOST_TRIES: u32 = 12;

pub(super) fn write_into(draft: &mut Draft, offer: Offer, log: &Log<'_>) -> Result<()> {
    let has = |is_so: fn(&Record) -> bool| log.records.iter().any(is_so);
    // A batch system that was told the lengths of its jobs will have backfilled.
    if has(|job| job.wait.is_some() && job.estimate.is_some())
        && draft.get("policy.queue").is_none()
    {
        draft.set("policy.queue", "easy")?;
    }
    let never_waited = !log.records.is_empty() && !has(|job| job.wait != Some(Time::ZERO));
    let offer =
        if never_waited && log.stated_size.is_none() { grown(offer, draft, log)? } else { offer };
    offer.write_into(draft)
}

/// Adds hosts until nothing waits. The peak alone can be too little, since jobs leave gaps.
fn grown(mut offer: Offer, draft: &Draft, log: &Log<'_>) -> Result<Offer> {
    let mut trial = Draft::read("network.fidelity = 'off'\nworkload.match_gpu_types = true")?;
    for key in ["workload.columns", "workload.units"] {
        if let Some(table) = draft.get(key) {
            trial.set(key, &table)?;
        }
    }
    trial.set("workload.start_empty", "true")?;
    for tries in 0..MOST_TRIES {
        offer.write_into(&mut trial)?;
        let input = Input { trace: Some(log.trace.clone()), ..Input::new(trial.to_string()) };
        let Ok(report) = simulate(&input) else { break };
        let waiting =
            report.jobs.iter().zip(&log.records).filter(|(job, _)| job.time_s.waiting > 0.0);
        let first = waiting.min_by(|a, b| a.0.submit_s.total_cmp(&b.0.submit_s));
        match first.and_then(|(_, record)| offer.with_more(record.gpu_types.first(), 1 << tries)) {
            Some(larger) => offer = larger,
            None => break,
        }
    }
    Ok(offer)
}
