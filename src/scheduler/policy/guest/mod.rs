//! Policies in other languages: scripts, JavaScript and Python.
//!
//! A language supplies one thing, a [`Guest`] that calls a function by name. Everything else is the
//! same for all three: the functions, the views' fields, what an answer may be and what is said of
//! one that is wrong.

mod answers;
mod fields;
#[cfg(test)]
mod reference;
mod value;
mod view;

use std::time::Duration;

pub use answers::actions;
pub(crate) use answers::key as sort_key;
pub use fields::{FieldSummary, field_summaries};
pub use value::Value;
use view::Change;
pub use view::{View, looking_at, print};
pub(crate) use view::{note_hidden_change, search_length, spend};

use super::interface::{
    Abilities, Actions, Answer, Cluster, Drift, Job, Offer, Policy, Question, SortKey,
};
use crate::base::error::unknown_name;
use crate::base::ids::HostId;
use crate::base::steering::Steering;

/// The functions that a policy can have, with their parameters. It may leave off later parameters.
pub const FUNCTIONS: [(&str, &[&str]); 5] = [
    ("order", &["job", "cluster"]),
    ("demote_at", &["job", "cluster"]),
    ("place", &["job", "hosts", "cluster"]),
    ("traffic", &["job", "cluster"]),
    ("decide", &["cluster"]),
];

/// The one setting that a policy can have beside them.
pub const PREEMPTIVE: &str = "preemptive";

pub fn is_known(name: &str) -> bool {
    name == PREEMPTIVE || FUNCTIONS.iter().any(|(known, _)| *known == name)
}

/// Whether a member of a class, which may have any others, is one of a policy's or a guess at one.
pub fn looks_meant(name: &str) -> bool {
    const GUESSES: [&str; 7] =
        ["preempt", "placement", "schedule", "priority", "rank", "timer", "demote"];
    let plain = name.to_lowercase().replace('_', "");
    let mut known = FUNCTIONS.iter().map(|(known, _)| *known).chain([PREEMPTIVE]);
    !name.starts_with('_')
        && (GUESSES.contains(&name)
            || known.any(|it| strsim::damerau_levenshtein(&plain, &it.replace('_', "")) <= 1))
}

pub trait Guest {
    /// Whether every read of its own state goes through [`note_hidden_change`].
    const SHOWS_ITS_STATE: bool = false;

    fn call(&mut self, function: &'static str, arguments: Vec<Value>) -> Answer<Value>;
}

/// A guest as a policy.
///
/// It starts by taking a waiting job's key to be fixed. Once `order` has read anything that can
/// change, every waiting job is asked again at every pass.
pub struct Hosted<G> {
    guest: G,
    abilities: Abilities,
}

impl<G: Guest> Hosted<G> {
    /// `names` are those that the guest means for the engine. One that the engine has no use for is
    /// an error, since it would otherwise be dropped unseen.
    pub fn new(guest: G, names: &[String], is_preemptive: bool) -> Result<Self, String> {
        let known = FUNCTIONS.map(|(name, _)| name);
        let [orders, demotes, places, steers, decides] =
            known.map(|name| names.iter().any(|it| it == name));
        if let Some(name) = names.iter().find(|name| !is_known(name)) {
            return Err(unknown_name(
                "part of a policy,",
                name,
                known.into_iter().chain([PREEMPTIVE]),
            ));
        }
        if (is_preemptive || demotes) && !orders {
            return Err("a policy preempts by its `order`, and this has none. Add one.".into());
        }
        if !(orders || places || steers || decides) {
            return Err("a policy needs one of `order`, `place`, `traffic` and `decide`.".into());
        }
        // What another function does to the guest's state may change its keys unseen.
        let may_change_unseen = !G::SHOWS_ITS_STATE && (decides || steers);
        let abilities = Abilities {
            orders,
            preempts: is_preemptive || demotes,
            demotes,
            places,
            steers,
            decides,
            drift: if orders && may_change_unseen { Drift::Any } else { Drift::None },
            ..Abilities::NONE
        };
        Ok(Self { guest, abilities })
    }

    fn ask_about(&mut self, function: &'static str, job: Job<'_>) -> (Answer<Value>, Change) {
        let arguments = vec![View::Job(job.id).into(), View::Cluster.into()];
        view::within(job.cluster(), None, || self.guest.call(function, arguments))
    }
}

impl<G: Guest> Policy for Hosted<G> {
    fn abilities(&self) -> Abilities {
        self.abilities
    }

    fn order(&mut self, job: Job<'_>, _: Cluster<'_>) -> Answer<SortKey> {
        if !self.abilities.orders {
            return Ok(SortKey::default());
        }
        let (answer, change) = self.ask_about("order", job);
        // A preemptive order gives a job a new key before it stops it, and `decide` does not.
        let follows_progress = self.abilities.preempts && !self.abilities.decides;
        if change == Change::Any || change == Change::Progress && !follows_progress {
            self.abilities.drift = Drift::Any;
        }
        Ok(answers::key(&answer?)?)
    }

    fn demote_at(&mut self, job: Job<'_>, _: Cluster<'_>) -> Answer<Option<Duration>> {
        Ok(answers::optional_time(&self.ask_about("demote_at", job).0?)?)
    }

    fn place(&mut self, offer: &Offer<'_>) -> Answer<Option<Vec<(HostId, u32)>>> {
        let hosts = offer.hosts().into_iter().map(|host| View::Host(host.id).into());
        let arguments = vec![
            View::Job(offer.job().id).into(),
            Value::List(hosts.collect()),
            View::Cluster.into(),
        ];
        let (answer, _) =
            view::within(offer.cluster(), Some(offer), || self.guest.call("place", arguments));
        Ok(answers::shares(&answer?, offer)?)
    }

    fn traffic(&mut self, jobs: &[Job<'_>], _: Cluster<'_>) -> Answer<Vec<Option<Steering>>> {
        let each = jobs.iter().map(|job| {
            let answer = self.ask_about("traffic", *job).0;
            let steering = answer.and_then(|answer| Ok(answers::steering(&answer)?));
            let steering = steering.map_err(|error| error.about(job.id))?;
            let question = Question { function: "traffic", job: Some(job.id), facts: job.facts };
            job.facts
                .known
                .journal
                .file(question, || steering.map_or("no change".to_owned(), |it| it.in_words()));
            Ok(steering)
        });
        each.collect()
    }

    fn decide(&mut self, cluster: Cluster<'_>) -> Answer<Actions> {
        let arguments = vec![View::Cluster.into()];
        let (answer, _) = view::within(cluster, None, || self.guest.call("decide", arguments));
        Ok(actions(&answer?)?)
    }
}
