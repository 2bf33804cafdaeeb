//! What every owner holds now, and the caps that one more job would break.
//!
//! As in Slurm, the cap of a partition's QOS takes the place of the same cap of the job's own QOS, and
//! either takes the place of the organisations'.

use std::collections::BTreeMap;

use super::claim::Claim;
use super::limit::{Hold, Limit, Owner, Resource};
use super::organisations::{Organisations, ROOT};
use crate::base::ids::{MemberId, OrganisationId, QosId, UserId};
use crate::scenario::{Cap, Qos};

/// Jobs, GPUs, cores and memory.
pub(super) type Amounts = [u128; 4];

/// Whose jobs a cap adds up, other than a whole organisation's.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Scope {
    Member(MemberId),
    User(OrganisationId, UserId),
    Qos(QosId),
    QosUser(QosId, UserId),
    QosOrganisation(QosId, OrganisationId),
}

/// One limit that applies to a claim.
#[derive(Clone, Copy)]
struct Applying {
    /// `None` is the whole of the organisation that owns the limit.
    scope: Option<Scope>,
    hold: Hold,
    resource: Resource,
    most: u128,
}

#[derive(Clone)]
pub(super) struct Holdings {
    /// By organisation, with its descendants'.
    by_organisation: Vec<Amounts>,
    by_scope: BTreeMap<Scope, Amounts>,
    /// The organisations with a lending limit, the deepest first.
    lenders: Vec<OrganisationId>,
}

impl Holdings {
    pub fn new(tree: &Organisations) -> Self {
        let mut lenders = tree.by_depth();
        lenders.retain(|id| tree.get(*id).given.lending_limit.is_some());
        lenders.reverse();
        Self { by_organisation: vec![[0; 4]; tree.all.len()], by_scope: BTreeMap::new(), lenders }
    }

    /// What an organisation holds, in what guarantees count.
    pub fn size_of(&self, tree: &Organisations, id: OrganisationId) -> u128 {
        size(tree, self.by_organisation[id.index()])
    }

    /// Adds or removes what a job holds, by `change`.
    pub fn count(&mut self, tree: &Organisations, claim: &Claim, change: fn(u128, u128) -> u128) {
        let apply = |held: &mut Amounts| {
            for (held, amount) in held.iter_mut().zip(claim.amounts()) {
                *held = change(*held, amount);
            }
        };
        for id in tree.path(claim.organisation).chain([ROOT]) {
            apply(&mut self.by_organisation[id.index()]);
        }
        for_each_cap(tree, claim, |scope, _, _, _| {
            if let Some(scope) = scope {
                apply(self.by_scope.entry(scope).or_default());
            }
        });
    }

    /// The cap, borrowing limit or lending limit that the job would break by starting now.
    pub fn broken_by(&self, tree: &Organisations, claim: &Claim) -> Option<Hold> {
        let (asked, mut broken) = (claim.amounts(), None);
        for_each_limit(tree, claim, |Applying { scope, hold, resource, most }| {
            let held = match (scope, hold.owner) {
                (None, Owner::Organisation(id)) => self.by_organisation.get(id.index()),
                _ => scope.and_then(|scope| self.by_scope.get(&scope)),
            };
            if held.map_or(0, |held| held[resource as usize]) + asked[resource as usize] > most {
                broken.get_or_insert(hold);
            }
        });
        broken
            .or_else(|| self.borrowing_broken_by(tree, claim))
            .or_else(|| self.lender(tree, claim))
            .or_else(|| claim.parts.iter().find_map(|part| self.broken_by(tree, part)))
    }

    fn borrowing_broken_by(&self, tree: &Organisations, claim: &Claim) -> Option<Hold> {
        let is_broken = |id: &OrganisationId| {
            let organisation = tree.get(*id);
            organisation.given.borrowing_limit.is_some_and(|limit| {
                let most = organisation.guarantee + u64::from(limit);
                self.size_of(tree, *id) + size(tree, claim.amounts()) > most.into()
            })
        };
        tree.path(claim.organisation).find(is_broken).map(|id| Hold::of(id, Limit::Borrowing))
    }

    /// An organisation that keeps idle what the job needs, if the cluster has room apart from that.
    fn lender(&self, tree: &Organisations, claim: &Claim) -> Option<Hold> {
        let asked = size(tree, claim.amounts());
        if self.lenders.is_empty() || asked == 0 {
            return None;
        }
        let free = (tree.cluster_size() as u128).checked_sub(self.size_of(tree, ROOT) + asked)?;
        // By organisation, what it and those under it keep idle.
        let (mut kept, mut keeper) = (BTreeMap::<OrganisationId, u128>::new(), None);
        for &id in &self.lenders {
            let (organisation, mut own) = (tree.get(id), tree.path(claim.organisation));
            let unlent =
                organisation.guarantee.saturating_sub(organisation.given.lending_limit?.into());
            let held = self.size_of(tree, id) + if own.any(|it| it == id) { asked } else { 0 };
            let more = u128::from(unlent).saturating_sub(held + kept.get(&id).unwrap_or(&0));
            if more > 0 {
                keeper = Some(id);
                for above in tree.path(id).chain([ROOT]) {
                    *kept.entry(above).or_default() += more;
                }
            }
        }
        let keeper = keeper?;
        (kept[&ROOT] > free).then(|| Hold::of(keeper, Limit::Lending))
    }
}

/// Picks what guarantees count out of `amounts`.
pub(super) fn size(tree: &Organisations, amounts: Amounts) -> u128 {
    amounts[if tree.counts_gpus { Resource::Gpus } else { Resource::Cpus } as usize]
}

/// The kinds of cap that take each other's place.
#[derive(Clone, Copy)]
enum Reach {
    All,
    EachUser,
    EachOrganisation,
}

/// Visits each limit of the job's caps that no earlier cap has taken the place of.
fn for_each_limit(tree: &Organisations, claim: &Claim, mut visit: impl FnMut(Applying)) {
    let mut is_replaced = [[false; 4]; 3];
    for_each_cap(tree, claim, |scope, (owner, reach), Cap { jobs, gpus, cpus, memory }, limit| {
        let [jobs, gpus, cpus] = [jobs, gpus, cpus].map(|most| most.map(u128::from));
        let stated = [jobs, gpus, cpus, memory.map(|bytes| bytes.0.into())];
        for (resource, most) in Resource::ALL.into_iter().zip(stated) {
            let is_replaced = &mut is_replaced[reach as usize][resource as usize];
            if let Some(most) = most
                && !*is_replaced
            {
                visit(Applying {
                    scope,
                    hold: Hold { owner, limit: limit(resource) },
                    resource,
                    most,
                });
                *is_replaced = matches!(owner, Owner::Qos(_));
            }
        }
    });
}

/// Visits each cap that states anything and that the job counts towards, those of a QOS first.
fn for_each_cap(
    tree: &Organisations,
    claim: &Claim,
    mut visit: impl FnMut(Option<Scope>, (Owner, Reach), Cap, fn(Resource) -> Limit),
) {
    let Some(member) = claim.member else { return };
    let (user, organisation) = (tree.members.get(member).user, claim.organisation);
    let mut offer = |scope, whose, cap: Cap, limit: fn(Resource) -> Limit| {
        if cap != Cap::default() {
            visit(scope, whose, cap, limit);
        }
    };
    let of_partition = claim.partition.and_then(|id| tree.queues.partition(id).qos);
    for id in of_partition.into_iter().chain(claim.qos.filter(|own| of_partition != Some(*own))) {
        let (Qos { cap, user_cap, organisation_cap, .. }, owner) =
            (&tree.queues.qos(id).given, Owner::Qos(id));
        offer(Some(Scope::Qos(id)), (owner, Reach::All), *cap, Limit::Cap);
        if let Some(user) = user {
            let scope = Some(Scope::QosUser(id, user));
            offer(scope, (owner, Reach::EachUser), *user_cap, Limit::UserCap);
        }
        let scope = Some(Scope::QosOrganisation(id, organisation));
        offer(scope, (owner, Reach::EachOrganisation), *organisation_cap, Limit::OrganisationCap);
    }
    let whose = (Owner::Organisation(organisation), Reach::EachUser);
    offer(Some(Scope::Member(member)), whose, tree.members.get(member).cap, Limit::MemberCap);
    for id in tree.path(organisation) {
        let (given, owner) = (&tree.get(id).given, Owner::Organisation(id));
        offer(None, (owner, Reach::All), given.cap, Limit::Cap);
        if let Some(user) = user {
            let scope = Some(Scope::User(id, user));
            offer(scope, (owner, Reach::EachUser), given.user_cap, Limit::UserCap);
        }
    }
}
