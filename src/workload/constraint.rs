//! Where a job may run and for how long, by its partitions and the GPU types that it accepts.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use super::queues::{Queues, find};
use crate::base::error::{Result, excerpt};
use crate::base::ids::PartitionId;
use crate::base::units::Time;
use crate::scenario::{self, Names};
use crate::topology::{HostSet, Topology};

#[derive(Debug)]
pub(crate) struct Constraint {
    pub hosts: HostSet,
    /// The job runs within one of these, and tries the highest tier first.
    pub partitions: Arc<[PartitionId]>,
    pub gpu_types: Vec<String>,
    pub time_limit: Option<Time>,
    /// The constraint in words, such as ``the `v100` part of the partition `short` ``.
    pub words: String,
}

/// Makes each distinct constraint once.
pub(super) struct Constraints<'a> {
    pub cluster: &'a Topology,
    pub queues: &'a Queues,
    made: BTreeMap<(Vec<PartitionId>, Vec<String>), Arc<Constraint>>,
}

impl<'a> Constraints<'a> {
    pub fn new(queues: &'a Queues, cluster: &'a Topology) -> Self {
        Self { cluster, queues, made: BTreeMap::new() }
    }

    /// Refuses a name that the scenario does not know. `key` gives the path of one of the job's keys.
    pub fn of_listed(
        &mut self,
        job: &scenario::Job,
        key: impl Fn(&str) -> String,
    ) -> Result<Option<Arc<Constraint>>> {
        let [partitions, gpu_types] =
            [&job.partition, &job.gpu].map(|names| names.as_ref().map_or(&[][..], Names::as_slice));
        for name in partitions {
            let known = self.queues.partition_names();
            find(("partition", "partitions"), name, known, key("partition"))?;
        }
        for name in gpu_types {
            self.cluster.gpu_types.find(name, &key("gpu"))?;
        }
        let partitions = partitions.iter().map(String::as_str);
        Ok(self.of(partitions, gpu_types, job.estimate.or(job.duration)))
    }

    /// An unknown partition is no constraint, and neither is an empty list of types. Of several
    /// partitions, those that `estimate` is too long for are left out.
    pub fn of<'n>(
        &mut self,
        partitions: impl Iterator<Item = &'n str>,
        gpu_types: &[String],
        estimate: Option<Time>,
    ) -> Option<Arc<Constraint>> {
        let (queues, cluster) = (self.queues, self.cluster);
        let known =
            partitions.filter_map(|name| queues.partition_names().position(|it| it == name));
        let mut ids: Vec<PartitionId> = known.map(PartitionId::new).collect();
        let accepts = |id: &PartitionId| {
            queues.partition(*id).given.time_limit.is_none_or(|limit| estimate <= Some(limit))
        };
        if ids.iter().any(accepts) {
            ids.retain(accepts);
        }
        if ids.is_empty() && gpu_types.is_empty() {
            return None;
        }
        ids.sort_by_key(|id| Reverse(queues.partition(*id).given.tier));
        let made = self.made.entry((ids, gpu_types.to_vec()));
        Some(
            made.or_insert_with_key(|(ids, types)| make(ids, types, queues, cluster).into())
                .clone(),
        )
    }
}

fn make(ids: &[PartitionId], types: &[String], queues: &Queues, cluster: &Topology) -> Constraint {
    let partitions = || ids.iter().map(|id| queues.partition(*id));
    let is_member = cluster.host_ids().zip(cluster.hosts()).map(|(id, host)| {
        (ids.is_empty() || partitions().any(|partition| partition.hosts.contains(id)))
            && (types.is_empty()
                || cluster.speedups.stands_in(host, types)
                || types.iter().any(|it| it.eq_ignore_ascii_case(&host.gpu_name)))
    });
    let names: Vec<&str> = partitions().map(|partition| &*partition.given.name).collect();
    let whole = match names[..] {
        [] => "the cluster".to_owned(),
        _ => format!("the partition `{}`", excerpt(&names.join("` or `"))),
    };
    let limits = partitions().map(|partition| partition.given.time_limit.unwrap_or(Time::NEVER));
    Constraint {
        hosts: HostSet::new(is_member),
        partitions: ids.into(),
        gpu_types: types.to_vec(),
        time_limit: limits.max().filter(|limit| *limit < Time::NEVER),
        words: match types {
            [] => whole,
            _ => format!("the `{}` part of {whole}", excerpt(&types.join("` or `"))),
        },
    }
}
