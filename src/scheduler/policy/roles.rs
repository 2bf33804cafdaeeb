//! Which policy makes each of a run's decisions.

use std::collections::BTreeMap;

use super::backfill::{self, BACKFILLS, Backfill};
use super::custom::Policies;
use super::interface::{Abilities, Build, Drift, Setup, Shared, Slot};
use super::order::{ByFormula, FORMULA, QUEUES};
use super::placement::PLACEMENTS;
use super::traffic::TRAFFIC;
use crate::base::error::{Error, Result, excerpt, unknown_name};
use crate::base::registry::Registry;
use crate::base::warning::{Consequence, Remedy, Warning};
use crate::scenario::Policy;

pub(crate) struct Roles {
    pub order: Slot,
    /// The order again, if it is a formula whose values change while jobs wait, and no user's policy
    /// could ask for the whole queue in order.
    pub formula: Option<ByFormula>,
    pub placement: Slot,
    pub traffic: Slot,
    /// The first of the user's policies that has `decide`.
    pub decider: Option<Slot>,
    pub backfill: Box<dyn Backfill>,
    /// Whether a user's policy, or a user who steps the run, could read any view.
    pub is_watched: bool,
    pub warnings: Vec<Warning>,
}

/// One of the three keys that choose a policy.
struct Role {
    key: &'static str,
    /// What a policy must have to be chosen, and what a script calls that.
    can: fn(Abilities) -> bool,
    function: &'static str,
}

const ORDER: Role = Role { key: QUEUES.key, can: |it| it.orders || it.decides, function: "order" };
const PLACE: Role = Role { key: PLACEMENTS.key, can: |it| it.places, function: "place" };
const STEER: Role = Role { key: TRAFFIC.key, can: |it| it.steers, function: "traffic" };

impl Roles {
    /// `script` is the policy that the scenario's script makes, if it has one.
    pub fn new(setup: &Setup<'_>, policies: &Policies, script: Option<Shared>) -> Result<Self> {
        let settings = setup.settings;
        let script = script.map(|it| Slot::custom(Policy::SCRIPT, Some("policy.script"), it));
        let used = policies.used.clone().map(|(name, it)| Slot::custom(&name, None, it));
        let mut resolver = RoleResolver { setup, policies, script, made: BTreeMap::new() };
        let mut order = resolver.fill(&ORDER, &QUEUES, &settings.queue, |it| it.order)?;
        let mut placement = resolver.fill(&PLACE, &PLACEMENTS, &settings.placement, |it| *it)?;
        let mut traffic = resolver.fill(&STEER, &TRAFFIC, &settings.traffic, |it| *it)?;
        let warnings = resolver.unused_functions();
        if let Some(used) = &used {
            let Abilities { orders, places, steers, .. } = used.abilities();
            let slots = [(orders, &mut order), (places, &mut placement), (steers, &mut traffic)];
            for (_, slot) in slots.into_iter().filter(|(is_able, _)| *is_able) {
                *slot = used.clone();
            }
        }
        let all = || used.iter().chain([&order, &placement, &traffic]);
        let is_watched = policies.is_stepping || all().any(|slot| slot.is_custom);
        let decider = all().find(|slot| slot.abilities().decides).cloned();
        // A preemptive order must look past a job that cannot start, as the built-in ones do.
        let backfill = match order.is_custom && order.abilities().preempts {
            true if settings.backfill.is_none() => (backfill::ANY.value)(settings),
            _ => backfill_rule(settings)?,
        };
        let is_formula = settings.queue == FORMULA.choice.name && !is_watched;
        let formula = is_formula.then(|| ByFormula::new(settings)).transpose()?;
        let formula = formula.filter(|formula| formula.drift == Drift::Any);
        Ok(Self { order, formula, placement, traffic, decider, backfill, is_watched, warnings })
    }
}

/// Builds the backfill rule that a policy states, or else its queue's own. A user's has none.
pub(crate) fn backfill_rule(policy: &Policy) -> Result<Box<dyn Backfill>> {
    Ok(match &policy.backfill {
        Some(name) => BACKFILLS.find(name)?(policy),
        None => QUEUES.find(&policy.queue).map_or(backfill::NONE.value, |it| it.backfill)(policy),
    })
}

struct RoleResolver<'a> {
    setup: &'a Setup<'a>,
    policies: &'a Policies,
    script: Option<Slot>,
    /// The registered policies that have been built, so that one in two roles has one state.
    made: BTreeMap<&'a str, Shared>,
}

impl<'a> RoleResolver<'a> {
    fn fill<T>(
        &mut self,
        Role { key, can, function }: &Role,
        registry: &Registry<T>,
        name: &'a str,
        build: fn(&T) -> Build,
    ) -> Result<Slot> {
        let slot = if let Some(build) = self.policies.registered.get(name) {
            let policy = match self.made.get(name) {
                Some(policy) => policy.clone(),
                None => build(self.setup.settings)?,
            };
            self.made.insert(name, policy.clone());
            Slot::custom(name, Some(key), policy)
        } else if name == Policy::SCRIPT {
            let fix = format!("write a script with `fn {function}`, or change `{key}`.");
            self.script.clone().ok_or_else(|| Error::at("policy.script", fix))?
        } else if let Ok(entry) = registry.find(name) {
            Slot::built_in(name, build(entry)(self.setup)?)
        } else {
            let built_in = registry.entries.iter().map(|entry| entry.choice.name);
            let known = built_in.chain(self.policies.registered.keys().map(String::as_str));
            return Err(Error::at(*key, unknown_name(registry.noun, name, known)));
        };
        if slot.is_custom && !can(slot.abilities()) {
            let name = excerpt(name);
            let message =
                format!("the policy `{name}` has no `{function}`. Add one, or change `{key}`.");
            return Err(Error::at(slot.key.unwrap_or(key), message));
        }
        Ok(slot)
    }

    /// Warns of each function of the script that no key chooses.
    fn unused_functions(&self) -> Vec<Warning> {
        let Some(abilities) = self.script.as_ref().map(Slot::abilities) else { return Vec::new() };
        let Policy { queue, placement, traffic, .. } = self.setup.settings;
        let is_chosen = [queue, placement, traffic].iter().any(|name| *name == Policy::SCRIPT);
        let functions = [
            (ORDER.function, ORDER.key, queue, abilities.orders),
            ("decide", ORDER.key, queue, abilities.decides && !is_chosen),
            (PLACE.function, PLACE.key, placement, abilities.places),
            (STEER.function, STEER.key, traffic, abilities.steers),
        ];
        let unused =
            functions.into_iter().filter(|(.., name, has)| *has && *name != Policy::SCRIPT);
        let warnings = unused.map(|(function, key, name, _)| {
            let text = format!("The script's `{function}` is not used, since `{key}` is `{name}`.");
            Warning::new(Consequence::Ignored, text, Remedy::set("Use it", key, Policy::SCRIPT))
        });
        warnings.collect()
    }
}
