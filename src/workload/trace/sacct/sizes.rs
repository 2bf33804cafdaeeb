//! A job's size, from whichever of `sacct`'s columns a dump has.

use super::tres::{self, Resources};
use crate::base::error::Result;
use crate::workload::table::{Column, Row, Table};

pub(super) struct Sizes {
    pub allocated: Option<Column>,
    pub requested: Option<Column>,
    /// Before Slurm 20.11, a site could count GPUs here alone.
    pub gres: Option<Column>,
    allocated_cpus: Option<Column>,
    requested_cpus: Option<Column>,
    memory: Option<Column>,
    nodes: Option<Column>,
}

pub(super) struct Size {
    /// What the job was given, or else what it asked for.
    pub resources: Resources,
    /// Whether it asked for no GPU type, whichever it was given.
    pub takes_any_gpu: bool,
}

impl Sizes {
    pub fn of(table: &Table<'_>) -> Result<Self> {
        let [allocated, requested, gres, allocated_cpus, requested_cpus, memory, nodes] = table
            .columns([
                &["AllocTRES"],
                &["ReqTRES"],
                &["AllocGRES", "ReqGRES"],
                &["AllocCPUS", "NCPUS"],
                &["ReqCPUS"],
                &["ReqMem"],
                &["NNodes", "AllocNodes", "ReqNodes"],
            ])?;
        Ok(Self { allocated, requested, gres, allocated_cpus, requested_cpus, memory, nodes })
    }

    pub fn read(&self, row: &Row<'_>) -> Result<Size> {
        let allocated = row.parsed(self.allocated, Resources::parse)?;
        let requested = match row.parsed(self.requested, Resources::parse) {
            // What was given is enough.
            Err(_) if allocated.is_some() => None,
            requested => requested?,
        };
        let takes_any_gpu = requested.as_ref().is_some_and(|it| it.gpu_types.is_empty());
        let asked_nodes = requested.as_ref().and_then(|it| it.nodes);
        let mut resources = match allocated.or(requested) {
            Some(resources) => resources,
            None => self.by_separate_columns(row)?,
        };
        // A job that was spread over more nodes than it asked for left their number to Slurm.
        resources.nodes.take_if(|nodes| *nodes == 0 || asked_nodes.is_some_and(|it| it != *nodes));
        if resources.gpus == 0
            && let Some(gres) = row.text(self.gres)
        {
            resources.add_gres(gres);
        }
        Ok(Size { resources, takes_any_gpu })
    }

    fn by_separate_columns(&self, row: &Row<'_>) -> Result<Resources> {
        let allocated = row.count(self.allocated_cpus)?.filter(|cpus| *cpus > 0);
        let cpus = allocated.or(row.count(self.requested_cpus)?).unwrap_or(0);
        // A large count is written as `1K`, and a request can be a range.
        let nodes = row.count(self.nodes).ok().flatten();
        let memory =
            row.parsed(self.memory, |it| tres::requested_memory(it, cpus, nodes.unwrap_or(1)))?;
        Ok(Resources { cpus, memory: memory.unwrap_or_default(), nodes, ..Resources::default() })
    }
}
