//! The `[policy]` table.

use serde::{Deserialize, Serialize};

use super::check::{positive, positive_time, within};
use crate::error::{Result, require};
use crate::units::{Elements, Time};

const WEEK: Time = Time::from_secs(7 * 86_400);

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Policy {
    pub queue: String,
    /// `None` is the queue policy's own.
    pub backfill: Option<String>,
    pub preemption_cost: Time,
    /// In GPU-seconds.
    pub thresholds: Vec<u32>,
    pub half_life: Time,
    pub factors: Factors,
    pub queue_formula: String,
    /// How often budgets and shares start afresh.
    pub quota_period: Option<Time>,
    pub placement: String,
    pub placement_formula: String,
    pub placement_fallback: bool,
    /// For the jobs that do not state their own.
    pub sync: String,
    pub collective: String,
    pub chunk: Elements,
    pub weighting: String,
    pub compression: bool,
    pub compression_probability: f64,
}

impl Default for Policy {
    fn default() -> Self {
        Self {
            queue: "fifo".into(),
            backfill: None,
            preemption_cost: Time::ZERO,
            thresholds: vec![3_250, 7_200],
            half_life: WEEK,
            factors: Factors::default(),
            queue_formula: "wait / estimate".into(),
            quota_period: None,
            placement: "round-robin".into(),
            placement_formula: "-room".into(),
            placement_fallback: false,
            sync: "switchml".into(),
            collective: "none".into(),
            chunk: Elements(262_144),
            weighting: "none".into(),
            compression: false,
            compression_probability: 1.0,
        }
    }
}

/// The weights of the `multifactor` order.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Factors {
    pub age: f64,
    pub fair_share: f64,
    pub size: f64,
    pub priority: f64,
    /// The wait at which age counts in full.
    pub full_age: Time,
}

impl Default for Factors {
    fn default() -> Self {
        Self { age: 1_000.0, fair_share: 10_000.0, size: 1_000.0, priority: 1.0, full_age: WEEK }
    }
}

impl Policy {
    pub(super) fn check(&self) -> Result<()> {
        let is_rising =
            self.thresholds.first() != Some(&0) && self.thresholds.is_sorted_by(|a, b| a < b);
        require(
            is_rising,
            "policy.thresholds",
            "give rising numbers of GPU-seconds, such as [3250, 7200].",
        )?;
        let Factors { age, fair_share, size, priority, full_age } = self.factors;
        within(age, 0.0..=1e9, "policy.factors.age")?;
        for (name, weight) in [("fair_share", fair_share), ("size", size), ("priority", priority)] {
            within(weight, -1e9..=1e9, format_args!("policy.factors.{name}"))?;
        }
        for (name, time) in [
            ("factors.full_age", Some(full_age)),
            ("half_life", Some(self.half_life)),
            ("quota_period", self.quota_period),
        ] {
            positive_time(time, format_args!("policy.{name}"))?;
        }
        positive(self.chunk.0, "policy.chunk")?;
        within(self.compression_probability, 0.0..=1.0, "policy.compression_probability")
    }
}
