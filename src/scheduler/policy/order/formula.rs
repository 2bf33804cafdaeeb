//! The user's own priority.

use super::QueuePolicy;
use crate::base::error::Result;
use crate::base::registry::Registered;
use crate::base::units::{Bytes, Time};
use crate::scenario;
use crate::scheduler::policy::backfill;
use crate::scheduler::policy::formula::{Formula, Interval};
use crate::scheduler::policy::interface::{
    Abilities, Answer, Cluster, Drift, Foresight, Job, Policy, SortKey, shared,
};
use crate::scheduler::quota::{Claim, Quotas, Reading};

pub(crate) const FORMULA: Registered<QueuePolicy> = Registered::new(
    "formula",
    "The highest value of your own formula goes first.",
    QueuePolicy {
        order: |setup| Ok(shared(ByFormula::new(setup.settings)?)),
        backfill: backfill::EASY.value,
    },
);

/// The names that a formula for the queue can use.
pub const VARIABLES: [&str; 12] = [
    "gpus",
    "cpus",
    "memory",
    "estimate",
    "submit",
    "priority",
    "entitlement",
    "guarantee",
    "wait",
    "fair_share",
    "usage",
    "held",
];
/// How many of the first variables never change while a job waits.
const STEADY: usize = 8;

pub(crate) struct ByFormula {
    formula: Formula,
    pub drift: Drift,
    reads_estimates: bool,
    /// Which of [`Self::of_owner`] it reads.
    reads_owner: [bool; 3],
}

impl ByFormula {
    pub fn new(policy: &scenario::Policy) -> Result<Self> {
        let over =
            |names: &[&str]| Formula::new(&policy.queue_formula, "policy.queue_formula", names);
        let reads =
            |name: &str| over(&VARIABLES.map(|it| if it == name { "" } else { it })).is_err();
        Ok(Self {
            formula: over(&VARIABLES)?,
            drift: if over(&VARIABLES[..STEADY]).is_ok() { Drift::None } else { Drift::Any },
            reads_estimates: reads("estimate"),
            reads_owner: ["fair_share", "usage", "held"].map(reads),
        })
    }

    /// The last three variables, which are the same for all jobs that are alike.
    pub fn of_owner(&self, claim: &Claim, quotas: &Quotas) -> [f64; 3] {
        let readers: [&dyn Fn() -> f64; 3] = [
            &|| quotas.organisations_fair_share(claim),
            &|| quotas.recent_usage(claim.organisation),
            &|| quotas.held(claim.organisation),
        ];
        std::array::from_fn(|at| if self.reads_owner[at] { readers[at]() } else { 0.0 })
    }

    pub fn key(&self, job: Job<'_>, of_owner: [f64; 3]) -> SortKey {
        (-self.formula.value(&values(job, job.facts.now, of_owner))).into()
    }

    /// The best and the worst key that a job can have from now `until` some time, while its owner's
    /// variables keep within their ranges.
    pub(in crate::scheduler) fn keys(
        &self,
        job: Job<'_>,
        until: Time,
        of_owner: [Interval; 3],
    ) -> [SortKey; 2] {
        let mut ranges = values(job, job.facts.now, [0.0; 3]).map(Interval::point);
        ranges[STEADY].high = job.record().age_at(until).seconds();
        ranges[STEADY + 1..].copy_from_slice(&of_owner);
        let [least, most] = self.formula.bounds(&ranges);
        [-most, -least].map(SortKey::from)
    }
}

fn values(job: Job<'_>, at: Time, [fair_share, usage, held]: [f64; 3]) -> [f64; VARIABLES.len()] {
    let (record, claim) = (job.record(), job.claim());
    let organisation = job.facts.quotas.tree().get(claim.organisation);
    [
        claim.gpus.into(),
        claim.cpus.into(),
        Bytes(claim.memory).gibibytes(),
        record.length.estimate.seconds(),
        job.submit_s(),
        claim.priority.into(),
        organisation.entitlement,
        organisation.guarantee as f64,
        record.age_at(at).seconds(),
        fair_share,
        usage,
        held,
    ]
}

impl Policy for ByFormula {
    fn abilities(&self) -> Abilities {
        let foresight = if self.reads_estimates { Foresight::Estimates } else { Foresight::None };
        let (drift, reading) = (self.drift, Reading::Usage);
        Abilities { drift, foresight, reading, ..Abilities::NONE.ordering() }
    }

    fn order(&mut self, job: Job<'_>, _: Cluster<'_>) -> Answer<SortKey> {
        Ok(self.key(job, self.of_owner(job.claim(), job.facts.quotas)))
    }
}
