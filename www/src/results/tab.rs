//! The tabs of results, and which of them a run has something for.

use trainyard::{JobReport, Report};

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Tab {
    #[default]
    Timeline,
    Jobs,
    Hosts,
    Waits,
    Match,
    Fairness,
    Training,
    Iterations,
    Transformers,
    Workers,
    Federated,
    Network,
    Packets,
    Printed,
}

impl Tab {
    pub const ALL: [Self; 14] = [
        Self::Timeline,
        Self::Jobs,
        Self::Hosts,
        Self::Waits,
        Self::Match,
        Self::Fairness,
        Self::Training,
        Self::Iterations,
        Self::Transformers,
        Self::Workers,
        Self::Federated,
        Self::Network,
        Self::Packets,
        Self::Printed,
    ];

    /// Links hold these names.
    pub fn name(self) -> &'static str {
        match self {
            Self::Timeline => "Timeline",
            Self::Jobs => "Jobs",
            Self::Hosts => "Hosts",
            Self::Waits => "Waits",
            Self::Match => "Match",
            Self::Fairness => "Fairness",
            Self::Training => "Training",
            Self::Iterations => "Iterations",
            Self::Transformers => "Transformers",
            Self::Workers => "Workers",
            Self::Federated => "Federated",
            Self::Network => "Network",
            Self::Packets => "Packets",
            Self::Printed => "Printed",
        }
    }

    /// Whether it has something to show. `is_filled` says whether it [shows](Self::shows) any job.
    pub(super) fn suits(self, report: &Report, is_filled: bool) -> bool {
        match self {
            Self::Timeline | Self::Jobs => true,
            Self::Fairness => !report.organisations.is_empty(),
            Self::Network => !report.links.is_empty(),
            Self::Match => report.recorded_match.is_some(),
            Self::Printed => !report.printed.is_empty(),
            Self::Packets if matches!(&*report.fidelity, "fast" | "off") => false,
            _ => is_filled,
        }
    }

    /// Whether a job alone would give it something to show.
    pub(super) fn shows(self, job: &JobReport) -> bool {
        match self {
            Self::Timeline | Self::Jobs => true,
            Self::Fairness | Self::Network | Self::Match | Self::Printed => false,
            Self::Hosts => job.start_s.is_some(),
            Self::Waits => job.time_s.waiting > 0.0 || job.recorded_wait_s.is_some(),
            Self::Training => job.training.is_some(),
            Self::Iterations => {
                job.iterations.as_ref().is_some_and(|it| it.count > 1.0) && job.federated.is_none()
            }
            Self::Transformers => job.transformer.is_some(),
            Self::Workers => job.parameter_server.is_some(),
            Self::Federated => job.federated.is_some(),
            Self::Packets => aggregates_in_switches(job),
        }
    }
}

pub fn aggregates_in_switches(job: &JobReport) -> bool {
    job.hosts.len() > 1 && job.sync.as_deref() == Some("switchml")
}
