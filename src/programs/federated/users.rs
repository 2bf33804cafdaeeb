//! The users of one date, and which node each belongs to.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use xxhash_rust::xxh32::xxh32;
use xxhash_rust::xxh64::Xxh64Builder;

use crate::base::error::{Result, excerpt, require};
use crate::base::proto::scheduler::{Request, UserInstNum};
use crate::base::random::Stream;

pub(super) fn shard(uid: &str, shards: u32) -> u32 {
    xxh32(uid.as_bytes(), 101) % shards
}

/// About one user in a hundred is kept for testing, and never trains.
pub(super) fn is_test_user(uid: &str) -> bool {
    xxh32(uid.as_bytes(), 222) % 100 == 3
}

/// Each node has an equal run of shards, and those left over go one to each of the first nodes.
fn owner(shard: u32, shards: u32, nodes: u32) -> u32 {
    let run = shards / nodes;
    shard.checked_sub(run * nodes).unwrap_or_else(|| shard / run)
}

pub(super) struct Users {
    pub shards: u32,
    /// Each user's examples, in order of registration.
    counts: IndexMap<Box<str>, i32, Xxh64Builder>,
    /// Positions in `counts`.
    testers: Vec<u32>,
    eligible: Eligible,
}

/// The training users of each node, kept while requests have the same node count and minimum.
#[derive(Default)]
struct Eligible {
    terms: Option<(i32, i32)>,
    by_node: BTreeMap<u32, Vec<u32>>,
}

impl Users {
    pub fn new(shards: u32) -> Self {
        let counts = IndexMap::with_hasher(Xxh64Builder::new(0));
        Self { shards, counts, testers: Vec::new(), eligible: Eligible::default() }
    }

    /// Adds all of `users`, or else none.
    pub fn register(&mut self, users: &[UserInstNum]) -> Result<()> {
        let mut totals: BTreeMap<&str, i64> = BTreeMap::new();
        for (position, UserInstNum { uid, inst_num }) in users.iter().enumerate() {
            let total = totals.entry(uid).or_insert_with(|| self.count(uid).unwrap_or(0).into());
            *total += i64::from(*inst_num);
            require(
                *inst_num >= 0 && *total <= i32::MAX.into(),
                format_args!("inst_nums.{position}.inst_num"),
                format_args!("keep each count, and each user's total, from 0 to {}.", i32::MAX),
            )?;
        }
        for UserInstNum { uid, inst_num } in users {
            let position = self.counts.len() as u32;
            *self.counts.entry(uid.as_str().into()).or_insert_with(|| {
                if is_test_user(uid) {
                    self.testers.push(position);
                }
                0
            }) += inst_num;
        }
        self.eligible = Eligible::default();
        Ok(())
    }

    fn count(&self, uid: &str) -> Option<i32> {
        self.counts.get(uid).copied()
    }

    pub fn named(&self, uid: &str) -> Result<UserInstNum> {
        let inst_num = self.count(uid);
        require(
            inst_num.is_some(),
            "sample_num",
            format_args!(
                "the fixed user `{}` is not registered on this date. Register it, or ask for fewer.",
                excerpt(uid)
            ),
        )?;
        Ok(UserInstNum { uid: uid.to_owned(), inst_num: inst_num.unwrap_or(0) })
    }

    fn at(&self, position: u32) -> UserInstNum {
        let (uid, count) =
            self.counts.get_index(position as usize).expect("users are never removed");
        UserInstNum { uid: uid.to_string(), inst_num: *count }
    }

    /// The node's test users, by shard and then in order of registration.
    pub fn testers(&self, request: &Request) -> Vec<UserInstNum> {
        let (node, nodes) = (request.node_idx as u32, request.node_num as u32);
        let mut own: Vec<UserInstNum> = self.testers.iter().map(|user| self.at(*user)).collect();
        own.retain(|user| owner(shard(&user.uid, self.shards), self.shards, nodes) == node);
        own.sort_by_key(|user| shard(&user.uid, self.shards));
        own
    }

    /// Draws among the node's training users that have enough examples.
    pub fn draw(&mut self, request: &Request, draws: &mut Stream) -> Vec<UserInstNum> {
        let terms = (request.node_num, request.min_ins_num);
        if self.eligible.terms != Some(terms) {
            self.eligible =
                Eligible { terms: Some(terms), by_node: self.eligible_by_node(request) };
        }
        let own =
            self.eligible.by_node.get(&(request.node_idx as u32)).map_or(&[][..], Vec::as_slice);
        let drawn = draws.distinct(request.sample_num as usize, own.len());
        drawn.into_iter().map(|position| self.at(own[position])).collect()
    }

    fn eligible_by_node(&self, request: &Request) -> BTreeMap<u32, Vec<u32>> {
        let mut by_node: BTreeMap<u32, Vec<u32>> = BTreeMap::new();
        for (position, (uid, count)) in (0..).zip(&self.counts) {
            if *count >= request.min_ins_num && !is_test_user(uid) {
                let node = owner(shard(uid, self.shards), self.shards, request.node_num as u32);
                by_node.entry(node).or_default().push(position);
            }
        }
        by_node
    }
}
