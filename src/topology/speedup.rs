//! How much faster a job with a recorded duration runs on GPUs that it was not recorded on.
//!
//! A trace does not say what bound its jobs. So the default is the lesser of the gains in arithmetic and
//! in the rate of memory, which work bound by either would at least see.
//!
//! On a type that the recorded cluster had, a duration holds as it is, so that a replay of an unchanged
//! cluster keeps every one. The exception is a job whose own type has since been replaced.

use std::collections::BTreeMap;

use super::{Gpu, GpuTypes, Host};
use crate::base::error::Result;
use crate::scenario::Workload;

/// A position in `workload.recorded_on`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct RecordedType(u16);

#[derive(Debug)]
struct Recorded {
    name: String,
    gpu: Gpu,
    /// Whether no host has this type any more.
    is_gone: bool,
}

#[derive(Debug)]
pub(crate) struct Speedups {
    recorded: Vec<Recorded>,
    stated: BTreeMap<String, f64>,
}

impl Speedups {
    pub(super) fn new(hosts: &[Host], given: &Workload, types: &GpuTypes) -> Result<Self> {
        for name in given.speedups.keys() {
            types.find(name, &format!("workload.speedups.{name}"))?;
        }
        let recorded = given.recorded_on().iter().map(|name| {
            let gpu = *types.get(types.find(name, Workload::RECORDED_ON)?);
            let is_gone = !hosts.iter().any(|host| host.gpus() > 0 && *host.gpu_name == **name);
            Ok(Recorded { name: name.clone(), gpu, is_gone })
        });
        Ok(Self { recorded: recorded.collect::<Result<_>>()?, stated: given.speedups.clone() })
    }

    /// The type that a job was recorded on, if it names just one and that is listed.
    pub fn type_of(&self, names: &[String]) -> Option<RecordedType> {
        let [name] = names else { return None };
        let position = self.recorded.iter().position(|it| it.name.eq_ignore_ascii_case(name))?;
        position.try_into().ok().map(RecordedType)
    }

    pub fn types(&self) -> impl Iterator<Item = (RecordedType, &str)> {
        (0..=u16::MAX).map(RecordedType).zip(self.recorded.iter().map(|it| &*it.name))
    }

    /// Whether the host stands in for the GPU `types` that a job asks for.
    pub fn stands_in(&self, host: &Host, types: &[String]) -> bool {
        let is_gone = |name: &String| {
            self.recorded.iter().any(|it| it.is_gone && it.name.eq_ignore_ascii_case(name))
        };
        self.is_new(host) || host.gpus() > 0 && types.iter().all(is_gone)
    }

    fn is_new(&self, host: &Host) -> bool {
        !self.recorded.is_empty()
            && host.gpus() > 0
            && self.recorded.iter().all(|it| *host.gpu_name != it.name)
    }

    /// How many times as fast as recorded a job runs on a host, whose GPUs are `new`. It is `None` if
    /// the job's duration holds there. A job of no known type is taken to be of the one that has gone.
    pub(super) fn on(&self, job: Option<RecordedType>, host: &Host, new: &Gpu) -> Option<f64> {
        let own = job.map(|position| &self.recorded[usize::from(position.0)]);
        if !self.is_new(host) && !own.is_some_and(|own| own.is_gone) {
            return None;
        }
        let gone = || self.recorded.iter().find(|it| it.is_gone);
        let old = &own.or_else(gone).or(self.recorded.first())?.gpu;
        let of_memory = new.memory_rate.0 as f64 / old.memory_rate.0 as f64;
        let stated = self.stated.get(&*host.gpu_name).copied();
        Some(stated.unwrap_or((new.tflops / old.tflops).min(of_memory)))
    }
}
