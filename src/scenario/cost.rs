//! The `[cost]` table: what the hardware costs, and what it draws.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::check::within;
use crate::base::error::{Result, require};
use crate::base::limits;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Cost {
    /// What follows an amount of money.
    pub currency: String,
    /// The rent of a GPU for an hour, for types without a price of their own. On a cluster without GPUs,
    /// that of a core.
    pub price: Option<f64>,
    /// Prices and power, by GPU type.
    pub gpus: BTreeMap<String, GpuCost>,
    /// The rent of a core for an hour, on hosts without GPUs. Default: nothing.
    pub core_price: Option<f64>,
    /// The price of 100 Gbps between two switches for an hour.
    pub uplink_price: f64,
    /// The years over which a purchase is written off, in equal parts.
    pub write_off_years: f64,
    /// The price of a kWh, for hosts whose GPUs are bought. A rent includes it.
    pub electricity: f64,
    /// What a host draws besides its GPUs, at all times.
    pub host_watts: f64,
    /// What the site draws for each watt of its hosts, with cooling: its PUE.
    pub overhead: f64,
}

impl Default for Cost {
    fn default() -> Self {
        Self {
            currency: "USD".into(),
            price: None,
            gpus: BTreeMap::new(),
            core_price: None,
            uplink_price: 0.0,
            write_off_years: 5.0,
            electricity: 0.15,
            host_watts: 1_000.0,
            overhead: 1.4,
        }
    }
}

/// One GPU of a type.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub(crate) struct GpuCost {
    /// Its rent for an hour. Give this or `purchase`.
    pub price: Option<f64>,
    /// What it costs to buy, with its part of its host.
    pub purchase: Option<f64>,
    /// While a job holds it. Default: its maker's limit.
    pub busy_watts: Option<f64>,
    /// While none does. Default: 15% of `busy_watts`.
    pub idle_watts: Option<f64>,
}

impl GpuCost {
    pub fn is_priced(&self) -> bool {
        self.price.or(self.purchase).is_some()
    }
}

impl Cost {
    pub fn has_prices(&self) -> bool {
        self.price.or(self.core_price).is_some() || self.gpus.values().any(GpuCost::is_priced)
    }

    pub(super) fn check(&self) -> Result<()> {
        require(
            self.currency.chars().count() <= 12,
            "cost.currency",
            "use a short name, such as EUR.",
        )?;
        let amount = |value: Option<f64>, key: String| {
            within(value.unwrap_or(0.0), 0.0..=limits::PRICE, format_args!("cost.{key}"))
        };
        for (key, value) in [
            ("price", self.price),
            ("core_price", self.core_price),
            ("uplink_price", Some(self.uplink_price)),
            ("electricity", Some(self.electricity)),
            ("host_watts", Some(self.host_watts)),
        ] {
            amount(value, key.into())?;
        }
        within(self.write_off_years, 0.1..=100.0, "cost.write_off_years")?;
        within(self.overhead, 1.0..=10.0, "cost.overhead")?;
        for (name, GpuCost { price, purchase, busy_watts, idle_watts }) in &self.gpus {
            let amounts = [price, purchase, busy_watts, idle_watts];
            for (key, value) in
                ["price", "purchase", "busy_watts", "idle_watts"].iter().zip(amounts)
            {
                amount(*value, format!("gpus.{name}.{key}"))?;
            }
            require(
                price.and(*purchase).is_none(),
                format_args!("cost.gpus.{name}.purchase"),
                "a GPU is either rented or bought. Remove this or `price`.",
            )?;
        }
        Ok(())
    }
}
