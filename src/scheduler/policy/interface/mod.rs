//! What a policy does, and what it may know.

mod abilities;
mod actions;
mod cluster;
mod facts;
mod job;
mod journal;
mod offer;
mod slot;

use std::cell::RefCell;
use std::fmt;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

pub use abilities::Abilities;
pub(crate) use abilities::{Drift, Foresight};
pub(crate) use actions::Action;
pub use actions::Actions;
pub use cluster::{Cluster, Host, Link, Owner};
pub(crate) use facts::{Cycle, Facts, Observed, PolicyInputs, Training};
pub use job::Job;
pub(crate) use journal::Journal;
pub use journal::Printed;
pub use offer::Offer;
pub(crate) use slot::{Question, Slot};

use crate::base::error::Result;
use crate::base::ids::{HostId, JobId};
use crate::base::steering::Steering;
use crate::base::units::sortable;
use crate::topology::Topology;
use crate::{scenario, workload};

/// Decides which job runs, where, and whose traffic goes first.
///
/// A policy implements the methods that its [`Abilities`] name, and is asked no others. An error
/// from any of them ends the run.
#[allow(unused_variables, reason = "the defaults show the parameters' names")]
pub trait Policy {
    /// Which decisions the policy makes.
    fn abilities(&self) -> Abilities;

    /// A job's place in the queue. Lower keys go first, and equals keep their order.
    fn order(&mut self, job: Job<'_>, cluster: Cluster<'_>) -> Answer<SortKey> {
        Ok(SortKey::default())
    }

    /// The running time at which a running job's key next changes, or `None` if it never does.
    /// That moment brings a scheduling pass.
    fn demote_at(&mut self, job: Job<'_>, cluster: Cluster<'_>) -> Answer<Option<Duration>> {
        Ok(None)
    }

    /// Divides a job among hosts, or leaves it waiting with `None`.
    ///
    /// Backfill and preemption also ask about room that is not free yet, so an answer is not a start.
    fn place(&mut self, offer: &Offer<'_>) -> Answer<Option<Vec<(HostId, u32)>>> {
        Ok(None)
    }

    /// Learns that a job has taken, or left, the hosts that [`Self::place`] chose.
    fn on_tenancy(&mut self, change: Tenancy, shares: &[(HostId, u32)]) {}

    /// Sets the traffic of the running `jobs` that send any, after each pass. There is one answer
    /// for each, and `None` leaves a job as it is.
    fn traffic(&mut self, jobs: &[Job<'_>], cluster: Cluster<'_>) -> Answer<Vec<Option<Steering>>> {
        Ok(vec![None; jobs.len()])
    }

    /// Starts and preempts jobs before each pass, or sets a timer. It is asked again at the same
    /// moment for as long as it starts or preempts any.
    fn decide(&mut self, cluster: Cluster<'_>) -> Answer<Actions> {
        Ok(Actions::default())
    }
}

/// What became of a job's place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Tenancy {
    /// The job has started there.
    Started,
    /// It has finished, or been stopped.
    Stopped,
    /// The pass that stopped it has let it stay after all.
    Reinstated,
}

/// A job's place in an order, made from one number or from two. Lower keys go first.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct SortKey(pub(crate) u128);

impl From<f64> for SortKey {
    fn from(value: f64) -> Self {
        (value, 0.0).into()
    }
}

/// The second number decides between jobs whose first are equal.
impl From<(f64, f64)> for SortKey {
    fn from((first, second): (f64, f64)) -> Self {
        Self(u128::from(sortable(first)) << 64 | u128::from(sortable(second)))
    }
}

impl fmt::Debug for SortKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let number =
            |bits: u64| f64::from_bits(if bits >> 63 == 1 { bits ^ 1 << 63 } else { !bits });
        match [(self.0 >> 64) as u64, self.0 as u64].map(number) {
            [first, 0.0] => write!(f, "{first}"),
            [first, second] => write!(f, "[{first}, {second}]"),
        }
    }
}

/// What a policy answers, unless it cannot.
pub type Answer<T> = std::result::Result<T, PolicyError>;

/// Why a policy could not answer. Any text converts to it.
#[derive(Clone, Debug, PartialEq)]
pub struct PolicyError {
    pub(crate) message: String,
    pub(crate) in_script: Option<[u32; 2]>,
    /// The job at fault, where the question was about several or none.
    pub(crate) job: Option<JobId>,
}

impl PolicyError {
    pub(crate) fn about(self, job: JobId) -> Self {
        Self { job: Some(job), ..self }
    }
}

impl From<String> for PolicyError {
    fn from(message: String) -> Self {
        Self { message, in_script: None, job: None }
    }
}

impl From<&str> for PolicyError {
    fn from(message: &str) -> Self {
        message.to_owned().into()
    }
}

impl fmt::Display for PolicyError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for PolicyError {}

/// What a built-in policy is made from.
pub(crate) struct Setup<'a> {
    pub settings: &'a scenario::Policy,
    pub cluster: &'a Arc<Topology>,
    pub jobs: &'a Arc<Vec<workload::Job>>,
    pub jitter: f64,
}

pub(crate) type Shared = Rc<RefCell<dyn Policy>>;

pub(crate) type Build = fn(&Setup<'_>) -> Result<Shared>;

pub(crate) fn shared(policy: impl Policy + 'static) -> Shared {
    Rc::new(RefCell::new(policy))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_sort_as_their_numbers_do() {
        let rising = [f64::NEG_INFINITY, -2.0, -1e-300, 0.0, 1e-300, 1.0, f64::INFINITY];
        assert!(rising.map(SortKey::from).is_sorted_by(|a, b| a < b));
        assert_eq!(SortKey::from(-0.0), SortKey::from(0.0));
        assert!(SortKey::from((1.0, 9.0)) < SortKey::from((2.0, -9.0)));
    }
}
