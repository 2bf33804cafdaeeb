//! The recent usage of every organisation and member, which halves every half-life.
//!
//! Only ratios of usage matter. So the present is made to count for ever more, in place of making
//! every account fade, and time passes at no cost for each of them.

use std::f64::consts::LN_2;

use super::claim::{Claim, PARTS};
use super::organisations::{Organisations, ROOT};
use crate::base::ids::{MemberId, OrganisationId};
use crate::base::units::{Time, share};

/// After this many half-lives every account is scaled back, long before a float would overflow.
const RESCALE_AFTER: f64 = 256.0;

/// GPUs, cores, memory and billing, in [`PARTS`] and times their QOS's factor.
type Held = [u128; 4];

#[derive(Clone, Copy, Default)]
struct Account {
    held: Held,
    /// How fast it uses the cluster now.
    rate: f64,
    /// Its usage when the growth was `as_of`.
    used: f64,
    as_of: f64,
}

pub(super) struct RecentUsage {
    half_life: Time,
    /// Whether jobs count for their billing, and not for their largest share of any one resource.
    is_billed: bool,
    since: Time,
    /// How much more a second counts for now than at `since`, less 1.
    growth: f64,
    /// The organisations, each with its descendants' usage, and then the members.
    accounts: Vec<Account>,
    first_member: usize,
}

impl RecentUsage {
    pub fn new(tree: &Organisations, half_life: Time, is_billed: bool) -> Self {
        let first_member = tree.all.len();
        let accounts = vec![Account::default(); first_member + tree.members.all.len()];
        let mut usage =
            Self { half_life, is_billed, since: Time::ZERO, growth: 0.0, accounts, first_member };
        for (member, past) in &tree.past_use {
            let claim = Claim::new(&past.job, *member, &tree.members, &tree.queues);
            let used = past.weight * usage.rate(tree, held(tree, &claim));
            for at in usage.positions(tree, &claim) {
                usage.accounts[at].used += used;
            }
        }
        usage
    }

    pub fn advance(&mut self, now: Time) {
        let half_lives = (now - self.since).picos_f64() / self.half_life.picos_f64();
        if half_lives < RESCALE_AFTER {
            self.growth = libm::expm1(LN_2 * half_lives);
            return;
        }
        let kept = libm::exp2(-half_lives);
        for account in &mut self.accounts {
            let before = account.used - account.rate * (1.0 + account.as_of);
            (account.used, account.as_of) = ((account.rate + before * kept).max(0.0), 0.0);
        }
        (self.since, self.growth) = (now, 0.0);
    }

    /// Adds or removes what a job holds, by `change`.
    pub fn count(&mut self, tree: &Organisations, claim: &Claim, change: fn(u128, u128) -> u128) {
        let amounts = held(tree, claim);
        for at in self.positions(tree, claim) {
            let held = std::array::from_fn(|it| change(self.accounts[at].held[it], amounts[it]));
            let (rate, used) = (self.rate(tree, held), self.at(at));
            self.accounts[at] = Account { held, rate, used, as_of: self.growth };
        }
    }

    pub fn of_organisation(&self, id: OrganisationId) -> f64 {
        self.at(id.index())
    }

    pub fn of_member(&self, id: MemberId) -> f64 {
        self.at(self.first_member + id.index())
    }

    fn at(&self, position: usize) -> f64 {
        let Account { rate, used, as_of, .. } = self.accounts[position];
        used + rate * (self.growth - as_of)
    }

    fn positions<'a>(
        &self,
        tree: &'a Organisations,
        claim: &Claim,
    ) -> impl Iterator<Item = usize> + use<'a> {
        let member = claim.member.map(|id| self.first_member + id.index());
        tree.path(claim.organisation).chain([ROOT]).map(OrganisationId::index).chain(member)
    }

    fn rate(&self, tree: &Organisations, [resources @ .., billing]: Held) -> f64 {
        if self.is_billed {
            return billing as f64;
        }
        let shares =
            resources.iter().zip(tree.capacity).map(|(held, all)| share(*held as f64, all));
        shares.fold(0.0, f64::max)
    }
}

fn held(tree: &Organisations, claim: &Claim) -> Held {
    let factor = claim.qos.map_or(1.0, |id| tree.queues.qos(id).given.usage_factor);
    let [_, gpus, cpus, memory] = claim.amounts();
    [gpus, cpus, memory, claim.billing.into()].map(|amount| amount * (factor * PARTS) as u128)
}
