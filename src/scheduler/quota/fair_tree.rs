//! Slurm's Fair Tree: every user of an organisation that has had less of its share than a sibling
//! ranks above every user of that sibling.
//!
//! Siblings are visited in order of weight over usage, users before organisations that equal them. A
//! user's factor is their rank over the number of users, and equals share a rank.

use super::organisations::{Organisations, ROOT};
use super::usage::RecentUsage;
use crate::base::ids::{MemberId, OrganisationId};

#[derive(Clone, Copy)]
enum Child {
    Member(MemberId),
    Organisation(OrganisationId),
}

pub(super) struct FairTree {
    /// By organisation, its members and then the organisations under it.
    children: Vec<Vec<Child>>,
}

struct Ranks {
    factors: Vec<f64>,
    /// The members that have yet to be ranked, and the rank that was given last.
    left: usize,
    last: usize,
}

impl FairTree {
    pub fn new(tree: &Organisations) -> Self {
        let mut children = vec![Vec::new(); tree.all.len()];
        for (id, member) in (0..).map(MemberId).zip(&tree.members.all) {
            children[member.organisation.index()].push(Child::Member(id));
        }
        for id in tree.ids() {
            children[tree.get(id).parent.index()].push(Child::Organisation(id));
        }
        Self { children }
    }

    /// Each member's factor.
    pub fn factors(&self, tree: &Organisations, usage: &RecentUsage) -> Vec<f64> {
        let count = tree.members.all.len();
        let mut ranks = Ranks { factors: vec![0.0; count], left: count, last: count };
        self.rank_under(ROOT, false, tree, usage, &mut ranks);
        ranks.factors
    }

    /// `is_tied` says that the organisation equals the sibling before it.
    fn rank_under(
        &self,
        parent: OrganisationId,
        mut is_tied: bool,
        tree: &Organisations,
        usage: &RecentUsage,
        ranks: &mut Ranks,
    ) {
        let level = |child: Child| {
            let (weight, used) = match child {
                Child::Member(_) if tree.get(parent).given.pools_usage => (1.0, 0.0),
                Child::Member(id) => (tree.members.get(id).weight, usage.of_member(id)),
                Child::Organisation(id) => (tree.get(id).given.weight, usage.of_organisation(id)),
            };
            if weight > 0.0 { weight / used } else { 0.0 }
        };
        let mut siblings: Vec<(f64, Child)> =
            self.children[parent.index()].iter().map(|child| (level(*child), *child)).collect();
        siblings.sort_by(|a, b| b.0.total_cmp(&a.0));
        for (position, (level, child)) in siblings.iter().enumerate() {
            if position > 0 {
                is_tied = *level == siblings[position - 1].0;
            }
            match *child {
                Child::Organisation(id) => self.rank_under(id, is_tied, tree, usage, ranks),
                Child::Member(id) => {
                    ranks.last = if is_tied { ranks.last } else { ranks.left };
                    ranks.factors[id.index()] = ranks.last as f64 / ranks.factors.len() as f64;
                    ranks.left -= 1;
                }
            }
        }
    }
}
