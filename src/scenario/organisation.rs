//! The `[[organisations]]` list: who is entitled to what.

use serde::{Deserialize, Serialize};

use super::check::{distinct_names, within};
use crate::error::{Result, require};
use crate::units::Bytes;

/// A guarantee and a borrowing limit count GPUs, or cores on a cluster without GPUs.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Organisation {
    pub name: String,
    pub parent: Option<String>,
    /// Its fair share, against its siblings'.
    pub weight: f64,
    /// `None` is the sum of its children's.
    pub guarantee: Option<u32>,
    pub borrowing_limit: Option<u32>,
    pub reclaim: bool,
    pub share: Share,
    pub budget: Budget,
    pub cap: Cap,
    /// For each of its users.
    pub user_cap: Cap,
}

impl Default for Organisation {
    fn default() -> Self {
        Self {
            name: String::new(),
            parent: None,
            weight: 1.0,
            guarantee: None,
            borrowing_limit: None,
            reclaim: false,
            share: Share::default(),
            budget: Budget::default(),
            cap: Cap::default(),
            user_cap: Cap::default(),
        }
    }
}

/// Parts of what it and its siblings have used, above which its jobs go behind theirs.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Share {
    pub jobs: Option<f64>,
    pub gpu_hours: Option<f64>,
    pub cpu_hours: Option<f64>,
    pub ram_hours: Option<f64>,
}

/// The most that it may use in a quota period.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Budget {
    pub gpu_hours: Option<f64>,
    pub cpu_hours: Option<f64>,
    /// In GiB-hours.
    pub ram_hours: Option<f64>,
}

/// The most that may run at once.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Cap {
    pub jobs: Option<u32>,
    pub gpus: Option<u32>,
    pub cpus: Option<u32>,
    pub memory: Option<Bytes>,
}

impl Organisation {
    /// The entry that stands for each organisation that has jobs and is not listed.
    pub const UNLISTED: &str = "*";

    pub(super) fn check_all(organisations: &[Self]) -> Result<()> {
        distinct_names("organisations", organisations.iter().map(|given| &*given.name))?;
        organisations.iter().enumerate().try_for_each(|(position, given)| given.check(position))
    }

    fn check(&self, position: usize) -> Result<()> {
        let key = |name| format!("organisations.{position}.{name}");
        within(self.weight, 0.0..=1e9, key("weight"))?;
        let Self { share, budget, .. } = self;
        for (name, value, most) in [
            ("share.jobs", share.jobs, 1.0),
            ("share.gpu_hours", share.gpu_hours, 1.0),
            ("share.cpu_hours", share.cpu_hours, 1.0),
            ("share.ram_hours", share.ram_hours, 1.0),
            ("budget.gpu_hours", budget.gpu_hours, 1e15),
            ("budget.cpu_hours", budget.cpu_hours, 1e15),
            ("budget.ram_hours", budget.ram_hours, 1e15),
        ] {
            within(value.unwrap_or(0.0), 0.0..=most, key(name))?;
        }
        require(
            self.parent.as_deref() != Some(Self::UNLISTED),
            key("parent"),
            "`*` stands for many organisations. Name one.",
        )
    }
}
