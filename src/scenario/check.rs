//! The range of each setting.

use std::fmt::Display;
use std::ops::RangeInclusive;

use super::{Cluster, FORMAT_VERSION, Job, Model, Network, Policy, Scenario};
use crate::error::{Result, require};
use crate::limits;
use crate::units::{Bandwidth, Time};

impl Scenario {
    pub(super) fn check(&self) -> Result<()> {
        require(self.version > 0, "version", format_args!("write {FORMAT_VERSION}."))?;
        self.cluster.check()?;
        self.network.check()?;
        self.policy.check()?;
        self.workload.check()?;
        for (name, model) in &self.models {
            model.check(name)?;
        }
        self.jobs.iter().enumerate().try_for_each(|(position, job)| job.check(position))
    }
}

pub(super) fn within<T: PartialOrd + Display>(
    value: T,
    range: RangeInclusive<T>,
    key: impl Display,
) -> Result<()> {
    let (least, most) = (range.start(), range.end());
    require(
        range.contains(&value),
        key,
        format_args!("{value} is out of range. Use {least} to {most}."),
    )
}

pub(super) fn positive(value: impl Into<u64>, key: impl Display) -> Result<()> {
    require(value.into() > 0, key, "0 is too small. Use 1 or more.")
}

impl Cluster {
    fn check(&self) -> Result<()> {
        require(
            (1..=limits::LEVELS).contains(&self.levels.len()),
            "cluster.levels",
            format_args!("give 1 to {} levels of switches.", limits::LEVELS),
        )?;
        for (position, level) in self.levels.iter().enumerate() {
            let key = |name| format!("cluster.levels.{position}.{name}");
            require(
                level.bandwidth >= Bandwidth(1_000_000),
                key("bandwidth"),
                "use 1 Mbps or more.",
            )?;
            within(level.delay, Time::ZERO..=Time::from_secs(10), key("delay"))?;
        }
        Ok(())
    }
}

impl Network {
    fn check(&self) -> Result<()> {
        within(self.mtu.into(), u64::from(Self::OVERHEAD_BYTES) + 4..=limits::MTU, "network.mtu")?;
        let most = self.most_elements_per_packet();
        require(
            self.elements_per_packet.is_none_or(|elements| (1..=most).contains(&elements)),
            "network.elements_per_packet",
            format_args!("a packet of {} bytes holds 1 to {most} elements.", self.mtu),
        )?;
        within(self.slots.into(), 1..=limits::SLOTS, "network.slots")?;
        positive(self.switch_slots.unwrap_or(1), "network.switch_slots")?;
        within(self.loss, 0.0..=0.5, "network.loss")?;
        within(self.timeout, Time::MICROSECOND..=Time::from_secs(60), "network.timeout")
    }
}

impl Policy {
    fn check(&self) -> Result<()> {
        let is_rising =
            self.thresholds.first() != Some(&0) && self.thresholds.is_sorted_by(|a, b| a < b);
        require(
            is_rising,
            "policy.thresholds",
            "give rising numbers of GPU-seconds, such as [3250, 7200].",
        )?;
        positive(self.chunk.0, "policy.chunk")?;
        within(self.compression_probability, 0.0..=1.0, "policy.compression_probability")
    }
}

impl Model {
    fn check(&self, name: &str) -> Result<()> {
        let key = format!("models.{name}.layers");
        require(
            (1..=limits::LAYERS).contains(&self.layers.len()),
            &key,
            format_args!("give 1 to {} layers.", limits::LAYERS),
        )?;
        for (position, layer) in self.layers.iter().enumerate() {
            let parameters = layer.parameters.0;
            within(
                parameters,
                1..=limits::LAYER_PARAMETERS,
                format_args!("{key}.{position}.parameters"),
            )?;
        }
        let takes_time =
            self.layers.iter().any(|layer| layer.forward + layer.backward > Time::ZERO);
        require(takes_time, key, "give at least one layer a forward or backward time above 0.")
    }
}

impl Job {
    fn check(&self, position: usize) -> Result<()> {
        let job = format!("jobs.{position}");
        let placed: u64 = self.place.values().map(|gpus| u64::from(*gpus)).sum();
        let has_gpus = self.gpus.is_some_and(|gpus| gpus > 0) || !self.place.is_empty();
        require(
            has_gpus || self.cpus > 0,
            &job,
            "this job has no size. Add one, such as `gpus = 2` or `cpus = 16`.",
        )?;
        require(
            has_gpus || self.model.is_none(),
            format_args!("{job}.model"),
            "a job with a model needs GPUs. Add `gpus = 1`.",
        )?;
        for (host, gpus) in &self.place {
            positive(*gpus, format_args!("{job}.place.{host}"))?;
        }
        if let Some(gpus) = self.gpus.filter(|_| !self.place.is_empty()) {
            require(
                placed == u64::from(gpus),
                format_args!("{job}.place"),
                format_args!(
                    "this places {placed} GPUs, but `gpus` is {gpus}. Make the two agree."
                ),
            )?;
        }
        positive(self.iterations.unwrap_or(1), format_args!("{job}.iterations"))?;
        require(
            self.duration != Some(Time::ZERO),
            format_args!("{job}.duration"),
            "use a time above 0.",
        )?;
        require(
            self.iterations.is_some() || self.duration.is_some(),
            &job,
            "this job has no length. Add `iterations = 10` or `duration = \"2 h\"`.",
        )?;
        require(
            self.model.is_some() || self.duration.is_some(),
            format_args!("{job}.iterations"),
            "iterations need a model. Add one, such as `model = \"resnet50\"`, or give a `duration`.",
        )
    }
}
