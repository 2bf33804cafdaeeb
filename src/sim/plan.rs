//! A scenario with its names resolved into parts.

use std::ops::Range;
use std::sync::Arc;

use crate::cluster::{Cluster, Tree};
use crate::error::Result;
use crate::ids::HostId;
use crate::network::{FlowNetwork, Network, NoPayload, PacketNetwork, Protocol};
use crate::random::Key;
use crate::registry::{Registered, Registry};
use crate::scenario::{Input, Scenario};
use crate::schedule::Organisations;
use crate::training::{self, Assignment, Trainer, collective};
use crate::workload::{Model, Workload, gpu_type};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fidelity {
    Packet,
    Flow,
    Off,
}

const SWITCHML: &[&str] =
    &["network.mtu", "network.elements_per_packet", "network.slots", "network.switch_slots"];
const LOSSY_SWITCHML: &[&str] = &[
    "network.mtu",
    "network.elements_per_packet",
    "network.slots",
    "network.switch_slots",
    "network.loss",
    "network.timeout",
];

pub(crate) const FIDELITIES: Registry<Fidelity> = Registry {
    key: "network.fidelity",
    noun: "fidelity",
    entries: &[
        Registered::new("auto", "Lets Trainyard choose. It chooses flow.", Fidelity::Flow)
            .reading(SWITCHML),
        Registered::new(
            "packet",
            "Every packet, slot and port queue. For seconds of cluster time.",
            Fidelity::Packet,
        )
        .reading(LOSSY_SWITCHML),
        Registered::new(
            "flow",
            "Every layer and chunk, sharing links fairly. For minutes to hours.",
            Fidelity::Flow,
        )
        .reading(SWITCHML),
        Registered::new(
            "off",
            "No network: jobs take their recorded or compute-only time.",
            Fidelity::Off,
        ),
    ],
};

impl Fidelity {
    pub fn name(self) -> &'static str {
        match self {
            Self::Packet => "packet",
            Self::Flow => "flow",
            Self::Off => "off",
        }
    }
}

pub(super) struct Plan {
    pub scenario: Scenario,
    pub cluster: Arc<Cluster>,
    pub fidelity: Fidelity,
    pub training: training::Settings,
    pub workload: Workload,
    pub organisations: Arc<Organisations>,
    /// By job.
    pub keys: Vec<Key>,
}

impl Plan {
    pub fn new(input: &Input) -> Result<Self> {
        let scenario = Scenario::read(&input.scenario)?;
        let cluster =
            Cluster::new(&scenario.cluster, |name, key| gpu_type(name, key, &scenario.gpu_types))?;
        let fidelity = *FIDELITIES.find(&scenario.network.fidelity)?;
        let training = training::Settings {
            protocol: Protocol::new(&scenario.network),
            switch_slots: scenario.network.switch_slots,
            collective: collective::Settings::new(&scenario.policy)?,
            jitter: scenario.workload.jitter,
        };
        let mut workload = Workload::new(&scenario, input.trace.as_ref(), &cluster)?;
        if scenario.network.loss > 0.0 && fidelity != Fidelity::Packet {
            workload.warnings.push(
                "`network.loss` has no effect: only `packet` fidelity loses packets.".to_owned(),
            );
        }
        if scenario.cluster.cpus.is_none() && workload.jobs.iter().any(|job| job.gpus == 0) {
            workload.warnings.push(
                "Jobs without GPUs never wait, because `cluster.cpus` is not set.".to_owned(),
            );
        }
        if cluster.hosts().iter().any(|host| host.jobs_per_gpu > 1) {
            workload.warnings.push("Jobs that share a GPU do not slow each other here.".to_owned());
        }
        let organisations =
            Arc::new(Organisations::new(&scenario.organisations, &workload.jobs, &cluster)?);
        workload.warnings.extend(organisations.warning());
        let keys = workload.keys(Key::seed(scenario.seed));
        Ok(Self {
            scenario,
            cluster: Arc::new(cluster),
            fidelity,
            training,
            workload,
            organisations,
            keys,
        })
    }

    pub fn trainer(&self, fidelity: Fidelity) -> Trainer {
        let (cluster, protocol) = (self.cluster.clone(), self.training.protocol);
        let network: Box<dyn Network> = match fidelity {
            Fidelity::Packet => Box::new(PacketNetwork::<NoPayload>::new(&cluster, protocol)),
            Fidelity::Flow | Fidelity::Off => Box::new(FlowNetwork::new(cluster.clone(), protocol)),
        };
        Trainer::new(cluster, self.training, network)
    }

    /// `hosts` must be in ascending order.
    pub fn assignment(
        &self,
        model: &Arc<Model>,
        iterations: Range<u64>,
        hosts: impl Iterator<Item = HostId>,
        key: Key,
    ) -> Assignment {
        let tree = Tree::new(&self.cluster, hosts);
        let gpus = tree.hosts().iter().map(|host| self.cluster.hosts()[host.index()].gpu).collect();
        Assignment { model: model.clone(), iterations, tree, gpus, key }
    }
}
