//! Recognisable clusters to start from. A preset is written into the scenario, so a link never
//! depends on it. Each states `hierarchical` and `pack`, as real clusters run.

use super::Draft;
use crate::error::{Error, Result};
use crate::registry::{Registered, Registry};

pub(crate) struct Hardware {
    gpu: &'static str,
    gpu_link: &'static str,
    host_gbps: u32,
}

pub(crate) const HARDWARE: Registry<Hardware> = Registry {
    key: "--hardware",
    noun: "hardware preset",
    entries: &[
        Registered::new(
            "v100",
            "32 hosts of 8 V100s, at 100 Gbps.",
            Hardware { gpu: "v100", gpu_link: "150 GB/s", host_gbps: 100 },
        ),
        Registered::new(
            "a100",
            "32 hosts of 8 A100s, at 400 Gbps, like AWS's p4de.",
            Hardware { gpu: "a100", gpu_link: "300 GB/s", host_gbps: 400 },
        ),
    ],
};

impl Draft {
    /// Makes the cluster a preset's: four racks of eight hosts, each rack's uplink half of their sum.
    pub fn use_hardware(&mut self, name: &str) -> Result<()> {
        let Hardware { gpu, gpu_link, host_gbps } =
            HARDWARE.find(name).map_err(|error| Error::new(error.message))?;
        let levels = format!(
            "[\n  {{ name = \"rack\", children = 8, bandwidth = \"{host_gbps} Gbps\" }},\n  \
             {{ name = \"core\", children = 4, bandwidth = \"{} Gbps\" }},\n]",
            4 * host_gbps
        );
        self.remove("cluster.hosts")?;
        // The latency and the efficiency are fitted to NCCL on p4de: see `docs/validation.md`.
        let settings = [
            ("cluster.gpu", *gpu),
            ("cluster.gpus", "8"),
            ("cluster.gpu_link", gpu_link),
            ("cluster.levels", &levels),
            ("network.latency", "749 us"),
            ("network.efficiency", "0.842"),
            ("policy.sync", "hierarchical"),
            ("policy.placement", "pack"),
        ];
        settings.into_iter().try_for_each(|(key, value)| self.set(key, value))
    }
}
