//! A scenario with its names resolved into parts.

use std::sync::Arc;

use super::fidelity::{FIDELITIES, Fidelity};
use crate::base::error::{Error, Result, excerpt, require};
use crate::base::ids::JobId;
use crate::base::limits;
use crate::base::random::Key;
use crate::base::units::Time;
use crate::base::warning::{Consequence, Remedy, Warning};
use crate::network::{FlowNetwork, Network, NoPayload, PacketNetwork, Protocol};
use crate::programs::{Executor, JobKind, SYNCS, Saving, Site};
use crate::runtime::{self, Seats, Transport, collective};
use crate::scenario::{self, Input, Recovery, Scenario};
use crate::scheduler::Organisations;
use crate::topology::{Tariff, Topology, Tree, no_such_host};
use crate::workload::{Job, Workload};

pub(crate) struct Plan {
    pub scenario: Scenario,
    pub cluster: Arc<Topology>,
    pub tariff: Tariff,
    pub fidelity: Fidelity,
    pub settings: runtime::Settings,
    /// Its jobs have been moved to `jobs`, which the scheduler shares.
    pub workload: Workload,
    pub jobs: Arc<Vec<Job>>,
    pub organisations: Arc<Organisations>,
    /// By job.
    pub keys: Vec<Key>,
    /// The kind that each listed job's `sync` names, and the one that the policy's does.
    syncs: Vec<JobKind>,
    usual_sync: JobKind,
}

impl Plan {
    pub fn new(input: &Input) -> Result<Self> {
        let scenario = Scenario::read(&input.scenario)?;
        let cluster = Topology::new(&scenario)?;
        let fidelity = *FIDELITIES.find(&scenario.network.fidelity)?;
        let settings = runtime::Settings {
            protocol: Protocol::new(&scenario.network),
            switch_slots: scenario.network.switch_slots,
            transport: Transport::new(&scenario),
            collective: collective::Settings::new(&scenario.policy)?,
            jitter: scenario.workload.jitter,
        };
        let mut workload = Workload::new(&scenario, input, &cluster)?;
        if scenario.network.loss > 0.0 && fidelity != Fidelity::Packet {
            workload.warnings.push(Warning::new(
                Consequence::Ignored,
                "`network.loss` has no effect: only `packet` fidelity loses packets.",
                Remedy::set("Simulate every packet", "network.fidelity", "packet"),
            ));
        }
        if scenario.cluster.cpus.is_none() && workload.jobs.iter().any(|job| job.gpus == 0) {
            workload.warnings.push(Warning::new(
                Consequence::Ignored,
                "Jobs without GPUs never wait, because `cluster.cpus` is not set.",
                Remedy::review("cluster.cpus"),
            ));
        }
        let organisations =
            Arc::new(Organisations::new(&scenario.organisations, &workload, &cluster)?);
        workload.warnings.extend(organisations.warnings());
        let keys = workload.keys(Key::seed(scenario.seed));
        let usual_sync = *SYNCS.find(&scenario.policy.sync)?;
        let syncs = scenario.jobs.iter().enumerate().map(|(position, job)| {
            let found = job.sync.as_ref().map_or(Ok(&usual_sync), |name| SYNCS.find(name));
            found
                .copied()
                .map_err(|error| Error::at(format!("jobs.{position}.sync"), error.message))
        });
        let syncs = syncs.collect::<Result<_>>()?;
        let plan = Self {
            tariff: Tariff::new(&scenario, &cluster)?,
            scenario,
            cluster: Arc::new(cluster),
            fidelity,
            settings,
            jobs: Arc::new(std::mem::take(&mut workload.jobs)),
            workload,
            organisations,
            keys,
            syncs,
            usual_sync,
        };
        plan.job_ids().try_for_each(|job| plan.check_job(job))?;
        Ok(plan)
    }

    pub fn executor(&self, fidelity: Fidelity) -> Executor {
        let (cluster, protocol) = (self.cluster.clone(), self.settings.protocol);
        let network: Box<dyn Network> = if fidelity == Fidelity::Packet {
            Box::new(PacketNetwork::<NoPayload>::new(cluster.clone(), protocol))
        } else {
            Box::new(FlowNetwork::new(&cluster, protocol))
        };
        Executor::new(cluster, self.settings, network)
    }

    pub fn job(&self, id: JobId) -> &Job {
        &self.jobs[id.index()]
    }

    pub fn job_ids(&self) -> impl Iterator<Item = JobId> + use<> {
        (0..self.keys.len()).map(JobId::new)
    }

    /// What the scenario states of a job that it lists. Those come first.
    pub fn listed(&self, id: JobId) -> Option<&scenario::Job> {
        self.scenario.jobs.get(id.index())
    }

    pub fn traffic(&self, id: JobId) -> scenario::Traffic {
        self.listed(id).map(|job| job.traffic).unwrap_or_default()
    }

    pub fn kind(&self, id: JobId) -> JobKind {
        let sync = self.syncs.get(id.index()).copied().unwrap_or(self.usual_sync);
        JobKind::of(&self.job(id).work, sync)
    }

    /// Whether the job runs a program, and does not only take time. Without a network, only a job
    /// whose GPUs do none of its work needs one.
    pub fn has_program(&self, id: JobId) -> bool {
        self.kind(id).get().lay_out.is_some()
            && (self.fidelity != Fidelity::Off || self.job(id).work.model().is_none())
    }

    /// The work between a job's checkpoints, if it takes any.
    pub fn checkpoint_every(&self, id: JobId) -> Option<Time> {
        let takes_any = !self.has_program(id) || self.kind(id).get().saving == Saving::Checkpoints;
        if takes_any { self.recovery(id).checkpoint_every } else { None }
    }

    pub fn recovery(&self, id: JobId) -> Recovery {
        self.listed(id)
            .map_or(self.scenario.recovery, |job| job.recovery.or(self.scenario.recovery))
    }

    pub fn restart_time(&self, id: JobId) -> Time {
        self.recovery(id).restart_time.unwrap_or_default()
    }

    /// `tree` is that of the hosts of `seats`.
    pub fn site<'a>(&'a self, id: JobId, seats: &'a Arc<Seats>, tree: &'a Tree) -> Site<'a> {
        Site {
            cluster: &self.cluster,
            settings: &self.settings,
            has_network: self.fidelity != Fidelity::Off,
            work: &self.job(id).work,
            listed: self.listed(id),
            restart_time: self.restart_time(id),
            seats,
            tree,
        }
    }

    /// Refuses a job's settings that are out of range, or that its kind has no use for.
    fn check_job(&self, id: JobId) -> Result<()> {
        let (job, kind, listed) = (self.job(id), self.kind(id), self.listed(id));
        let key = |name: &str| format!("jobs.{}.{name}", id.0);
        let length = || job.work.time_without_network([self.cluster.hosts()[0].gpu], 1);
        if self
            .checkpoint_every(id)
            .is_some_and(|every| length().count_of(every) > limits::CHECKPOINTS)
        {
            let is_own = listed.is_some_and(|job| job.recovery.checkpoint_every.is_some());
            let message = format!(
                "`{}` would save over {} checkpoints. Use a longer time.",
                excerpt(&job.name),
                limits::CHECKPOINTS
            );
            return Err(Error::at(
                if is_own {
                    key("recovery.checkpoint_every")
                } else {
                    "recovery.checkpoint_every".into()
                },
                message,
            ));
        }
        let Some(listed) = listed else { return Ok(()) };
        let sync = self.syncs[id.index()];
        let is_ring = matches!(sync, JobKind::Ring | JobKind::Hierarchical | JobKind::Nccl);
        require(
            kind != JobKind::Transformer || listed.sync.is_none() || is_ring,
            key("sync"),
            "a transformer's replicas always use rings. Remove this.",
        )?;
        let has_parameter_servers =
            sync == JobKind::ParameterServer && [sync, JobKind::Fixed].contains(&kind);
        for (name, is_given) in [
            ("staleness", listed.staleness.is_some()),
            ("parameter_server", listed.parameter_server.is_some()),
        ] {
            require(
                has_parameter_servers || !is_given,
                key(name),
                "this is for parameter servers. Add `sync = \"parameter-server\"`, or remove it.",
            )?;
        }
        let hosts = self.cluster.hosts().len();
        if let Some(host) = listed
            .parameter_server
            .iter()
            .flat_map(|given| &given.hosts)
            .find(|host| **host as usize >= hosts)
        {
            return Err(Error::at(key("parameter_server.hosts"), no_such_host(*host, hosts)));
        }
        let most = limits::CLOCK_TICKS;
        require(
            !has_parameter_servers || listed.iterations <= Some(most),
            key("iterations"),
            format_args!("a worker's clock ends at {most}. Use fewer."),
        )
    }
}
