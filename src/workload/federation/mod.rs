//! What a federated job is given: its clients, their data, and the rules of its rounds.
//!
//! Its draws follow the seed and not the job's name, so jobs that differ only in their rules meet
//! the same clients with the same data.

mod data;
mod file;
mod jobs;
mod learner;
mod population;
mod split;

pub(crate) use data::Dataset;
pub(super) use jobs::of_listed;
pub(crate) use learner::{Learner, Score};
pub(crate) use population::{Population, Session};
pub(crate) use split::SPLITS;

use super::Model;
use crate::base::error::{Error, Result, require};
use crate::base::ids::ClientId;
use crate::base::limits;
use crate::base::random::Key;
use crate::base::registry::{Registered, Registry};
use crate::base::units::{Elements, Time};
use crate::base::words::grouped;
use crate::scenario::{Federated, Trace};

/// When a round ends.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum RoundRule {
    All,
    Deadline,
    OverSelect,
    Buffered,
}

pub(crate) const ROUNDS: Registry<RoundRule> = Registry {
    key: "jobs.N.federated.rounds",
    noun: "kind of round",
    entries: &[
        Registered::new(
            "all",
            "A round waits until every client has reported or dropped out.",
            RoundRule::All,
        ),
        Registered::new(
            "deadline",
            "A round waits no longer than its deadline.",
            RoundRule::Deadline,
        )
        .reading(&["jobs.N.federated.deadline"]),
        Registered::new(
            "over-select",
            "A round invites more clients than it needs, and takes the first.",
            RoundRule::OverSelect,
        )
        .reading(&["jobs.N.federated.over_selection"]),
        Registered::new(
            "buffered",
            "Clients come and go, and each full buffer is applied. Stale updates weigh less.",
            RoundRule::Buffered,
        )
        .reading(&["jobs.N.federated.concurrency", "jobs.N.federated.staleness_exponent"]),
    ],
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Sampling {
    Uniform,
    Fixed,
}

pub(crate) const SAMPLINGS: Registry<Sampling> = Registry {
    key: "jobs.N.federated.sampling",
    noun: "kind of sampling",
    entries: &[
        Registered::new(
            "uniform",
            "Any eligible client that is online, with equal chances.",
            Sampling::Uniform,
        ),
        Registered::new(
            "fixed",
            "Always the first that are online, of a list of at most 100.",
            Sampling::Fixed,
        ),
    ],
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Optimiser {
    FedAvg,
    Sum,
}

pub(crate) const OPTIMISERS: Registry<Optimiser> = Registry {
    key: "jobs.N.federated.optimiser",
    noun: "optimiser",
    entries: &[
        Registered::new(
            "fedavg",
            "The mean of the clients' changes, weighted by their examples.",
            Optimiser::FedAvg,
        ),
        Registered::new("sum", "The sum of the clients' changes.", Optimiser::Sum),
    ],
};

/// How long a federated job runs.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Length {
    Rounds(u64),
    /// Until the end of the first round that uses this up.
    Time(Time),
}

#[derive(Debug)]
pub(crate) struct Federation {
    pub given: Federated,
    pub rule: RoundRule,
    pub sampling: Sampling,
    pub optimiser: Optimiser,
    pub length: Length,
    /// The catalogue's model whose size is sent, unless it is the learner's.
    pub model_name: Option<String>,
    pub size: Elements,
    pub population: Population,
    /// What the clients learn. Without it, only their timing is simulated.
    pub learning: Option<Learning>,
    pub key: Key,
}

#[derive(Debug)]
pub(crate) struct Learning {
    pub data: Dataset,
    pub learner: Learner,
    /// The training rows of each client.
    pub holdings: Vec<Vec<u32>>,
}

impl Federation {
    /// `job` is the key of the job's table, for errors.
    fn new(
        given: Federated,
        model: Option<&Model>,
        length: Length,
        file: Option<&Trace>,
        seed: Key,
        job: &str,
    ) -> Result<Self> {
        let (key, in_job) = (seed.named("federated"), |error: Error| error.in_entry("jobs.N", job));
        let learning = given.data.as_ref().map(|name| Learning::new(name, &given, file, key));
        let learning = learning.transpose().map_err(in_job)?;
        let clients = learning.as_ref().map_or(given.clients, |it| it.holdings.len() as u32);
        let learned = learning.as_ref().map(|learning| learning.learner.size() as u64);
        let federation = Self {
            rule: *ROUNDS.find(&given.rounds).map_err(in_job)?,
            sampling: *SAMPLINGS.find(&given.sampling).map_err(in_job)?,
            optimiser: *OPTIMISERS.find(&given.optimiser).map_err(in_job)?,
            length,
            model_name: model.map(|model| model.name.clone()),
            size: Elements(model.map(Model::parameters).or(learned).unwrap_or_default()),
            population: Population::new(given.classes.clone(), clients, key),
            learning,
            key,
            given,
        };
        require(
            federation.eligible().next().is_some(),
            format_args!("{job}.federated.min_examples"),
            "no client has this many examples. Lower it, or use fewer clients.",
        )?;
        Ok(federation)
    }

    pub fn examples(&self, client: ClientId) -> u32 {
        let held = |learning: &Learning| learning.holdings[client.index()].len() as u32;
        self.learning.as_ref().map_or(self.given.examples, held)
    }

    /// The clients that have enough examples to train.
    pub fn eligible(&self) -> impl Iterator<Item = ClientId> + '_ {
        self.population.clients().filter(|client| self.examples(*client) >= self.given.min_examples)
    }

    /// The steps that a client with this many examples takes in a session.
    pub fn batches(&self, examples: u32) -> u64 {
        let each_epoch =
            if self.given.batch == 0 { 1 } else { examples.div_ceil(self.given.batch) };
        u64::from(each_epoch) * u64::from(self.given.epochs)
    }

    /// How many clients are set to work.
    pub fn invited(&self) -> usize {
        let Federated { per_round, over_selection, concurrency, .. } = self.given;
        match self.rule {
            RoundRule::All | RoundRule::Deadline => per_round as usize,
            RoundRule::OverSelect => (f64::from(per_round) * over_selection).round() as usize,
            RoundRule::Buffered => concurrency.unwrap_or(2 * per_round) as usize,
        }
    }

    /// The examples of an average client.
    pub fn mean_examples(&self) -> u32 {
        self.learning.as_ref().map_or(self.given.examples, |learning| {
            learning.data.training_rows().count().div_ceil(learning.holdings.len()) as u32
        })
    }

    /// How long a round is if it takes this many mean sessions of the slowest class, or ends at its deadline.
    fn round(&self, sessions: u64) -> Time {
        let session =
            self.population.slowest_session(self.size, self.batches(self.mean_examples()));
        let most =
            if self.rule == RoundRule::Deadline { self.given.deadline } else { limits::TIME };
        (session * sessions).min(most)
    }

    /// What the queue is told.
    pub fn expected_time(&self) -> Time {
        match self.length {
            Length::Time(time) => time,
            Length::Rounds(rounds) => (self.round(1) * rounds).min(limits::TIME),
        }
    }

    /// A duration is taken to hold rounds of this many sessions each.
    pub fn rounds(&self, sessions: u64) -> u64 {
        match self.length {
            Length::Time(time) => time.count_of(self.round(sessions)).max(1),
            Length::Rounds(rounds) => rounds,
        }
    }

    /// Says why not, if it would have too many rounds even with stragglers in all of them.
    fn check_rounds(&self) -> Result<(), String> {
        const SESSIONS_OF_A_STRAGGLER: u64 = 4;
        match self.rounds(SESSIONS_OF_A_STRAGGLER) {
            ..=limits::ROUNDS => Ok(()),
            rounds => Err(format!(
                "this makes {} rounds or more, and the limit is {}",
                grouped(rounds),
                grouped(limits::ROUNDS)
            )),
        }
    }
}

impl Learning {
    fn new(name: &str, given: &Federated, file: Option<&Trace>, key: Key) -> Result<Self> {
        let data = Dataset::named(name, given, file, key)?;
        let holdings = split::deal(&data, given, key)?;
        let learner = Learner::new(data.features, given.hidden as usize, data.label_count);
        Ok(Self { data, learner, holdings })
    }
}
