//! What a run and its jobs cost, in money and in energy.

use super::{JobReport, each_stint};
use crate::base::ids::HostId;
use crate::topology::{Charge, Tariff, Topology};

/// Charges a job for what it held, and adds what it drew by running to the `whole` cluster's charge.
/// A job that is still running is charged up to `now_s`.
pub(crate) fn charge(
    job: &mut JobReport,
    tariff: &Tariff,
    cluster: &Topology,
    now_s: f64,
    whole: &mut Charge,
) {
    let mut own = Charge::default();
    for (start, end, hosts) in each_stint(job) {
        let hours = (end.unwrap_or(now_s) - start) / 3_600.0;
        for held in hosts {
            let part = tariff.part(cluster, HostId(held.host), held.gpus.len(), held.cpus);
            own = own + (part.standing + part.running) * hours;
            *whole = *whole + part.running * hours;
        }
    }
    (job.cost, job.energy_mwh) = (tariff.has_prices.then_some(own.money), own.mwh);
}
