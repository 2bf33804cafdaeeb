//! What an hour of each host costs, in money and in energy.
//!
//! A host costs the same whether or not it is busy, but for the electricity of its busy GPUs. A GPU is
//! busy for as long as a job holds it.

use std::iter::Sum;
use std::ops::{Add, Mul};

use super::{Host, Topology};
use crate::base::error::{Error, Result, excerpt, require};
use crate::base::ids::HostId;
use crate::base::units::{Bandwidth, share};
use crate::scenario::{Cost, Scenario};

const HOURS_PER_YEAR: f64 = 365.25 * 24.0;
/// What an idle GPU draws, as a share of a busy one.
const IDLE_SHARE: f64 = 0.15;
/// What `cost.uplink_price` is the price of.
const UPLINK: Bandwidth = Bandwidth::gbps(100);

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Charge {
    pub money: f64,
    pub mwh: f64,
}

impl Add for Charge {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { money: self.money + other.money, mwh: self.mwh + other.mwh }
    }
}

impl Mul<f64> for Charge {
    type Output = Self;

    fn mul(self, times: f64) -> Self {
        Self { money: self.money * times, mwh: self.mwh * times }
    }
}

impl Sum for Charge {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        all.fold(Self::default(), Add::add)
    }
}

/// An hour of a host, or of a part of one.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Hourly {
    pub standing: Charge,
    /// What is added while its GPUs are busy.
    pub running: Charge,
}

#[derive(Debug)]
pub(crate) struct Tariff {
    /// Without prices, its amounts of money mean nothing.
    pub has_prices: bool,
    /// An hour of the whole cluster, with no job on it.
    pub standing: Charge,
    by_host: Vec<Hourly>,
}

impl Tariff {
    pub fn new(scenario: &Scenario, cluster: &Topology) -> Result<Self> {
        let cost = &scenario.cost;
        for name in cost.gpus.keys() {
            cluster.gpu_types.find(name, &format!("cost.gpus.{name}"))?;
        }
        let core_price = if cluster.total_gpus() == 0 {
            cost.core_price.or(cost.price)
        } else {
            cost.core_price
        };
        let by_host = cluster.hosts().iter().map(|host| match host.gpus() {
            0 => Ok(of_cores(cost, core_price.unwrap_or(0.0) * f64::from(host.cpus.unwrap_or(0)))),
            _ => of_gpus(scenario, cluster, host),
        });
        let by_host = by_host.collect::<Result<Vec<_>>>()?;
        let uplinks = cluster.levels.windows(2).map(|levels| {
            levels[0].switches.len() as f64 * levels[1].cable.bandwidth.0 as f64 / UPLINK.0 as f64
        });
        let uplinks = Charge { money: cost.uplink_price * uplinks.sum::<f64>(), mwh: 0.0 };
        let standing = by_host.iter().map(|host| host.standing).sum::<Charge>() + uplinks;
        Ok(Self { has_prices: cost.has_prices(), standing, by_host })
    }

    /// A job's part of a host: by its GPUs, or by its cores on a host that has none.
    pub fn part(&self, cluster: &Topology, id: HostId, gpus: usize, cpus: u32) -> Hourly {
        let (host, Hourly { standing, running }) =
            (&cluster.hosts()[id.index()], self.by_host[id.index()]);
        let part = match host.seats() {
            0 => share(cpus.into(), host.cpus.unwrap_or(0).into()),
            seats => gpus as f64 / seats as f64,
        };
        Hourly { standing: standing * part, running: running * part }
    }
}

fn mwh(cost: &Cost, watts: f64) -> f64 {
    watts * cost.overhead / 1e6
}

fn of_cores(cost: &Cost, money: f64) -> Hourly {
    Hourly {
        standing: Charge { money, mwh: mwh(cost, cost.host_watts) },
        running: Charge::default(),
    }
}

fn of_gpus(scenario: &Scenario, cluster: &Topology, host: &Host) -> Result<Hourly> {
    let (cost, name, gpus) = (&scenario.cost, &*host.gpu_name, f64::from(host.gpus()));
    let given = scenario.gpu_cost(name);
    let busy = given.busy_watts.unwrap_or(cluster.gpu_types.get(host.gpu).watts);
    let idle = given.idle_watts.unwrap_or(IDLE_SHARE * busy);
    require(
        idle <= busy,
        format_args!("cost.gpus.{name}.idle_watts"),
        format_args!("use at most what it draws when busy, which is {busy}."),
    )?;
    let (each, per_mwh) = match (given.purchase, given.price.or(cost.price)) {
        (Some(purchase), _) => {
            (purchase / (cost.write_off_years * HOURS_PER_YEAR), 1e3 * cost.electricity)
        }
        (None, Some(price)) => (price, 0.0),
        // A type that came free would win every comparison.
        (None, None) if cost.has_prices() => {
            let name = excerpt(name);
            let fix = format!("Set `cost.gpus.{name}.price`, or `cost.price` for all other types");
            return Err(Error::at("cost", format!("`{name}` has no price. {fix}.")));
        }
        (None, None) => (0.0, 0.0),
    };
    let drawing = |watts| Charge { money: per_mwh * mwh(cost, watts), mwh: mwh(cost, watts) };
    Ok(Hourly {
        standing: drawing(cost.host_watts + gpus * idle) + Charge { money: gpus * each, mwh: 0.0 },
        running: drawing(gpus * (busy - idle)),
    })
}
