//! Numbers names in the order that they are met, which says nothing of their spelling.

use std::collections::BTreeMap;

use crate::base::{hostlist, limits};

/// What a name is of.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Named {
    User,
    Organisation,
    Job,
    Client,
    Host,
    Reservation,
    Qos,
}

impl Named {
    /// The first two are what the reader of SWF puts before its numbers.
    pub fn stem(self) -> &'static str {
        match self {
            Self::User => "user",
            Self::Organisation => "group",
            Self::Job => "job",
            Self::Client => "client",
            Self::Host => "host",
            Self::Reservation => "reservation",
            Self::Qos => "qos",
        }
    }
}

#[derive(Default)]
pub struct Pseudonyms(BTreeMap<Named, BTreeMap<String, usize>>);

impl Pseudonyms {
    /// Counts from 1.
    pub fn number(&mut self, named: Named, name: &str) -> usize {
        let known = self.0.entry(named).or_default();
        let next = known.len() + 1;
        *known.entry(name.to_owned()).or_insert(next)
    }

    /// An empty name stays empty, and a job that has only a number keeps it.
    pub fn of(&mut self, named: Named, name: &str) -> String {
        let is_job_number = named == Named::Job && name.bytes().all(|byte| byte.is_ascii_digit());
        if name.is_empty() || is_job_number {
            return name.to_owned();
        }
        match name.rsplit_once('#') {
            Some((name, count)) if named == Named::Reservation && count.parse::<u32>().is_ok() => {
                format!("{}#{count}", self.of(named, name))
            }
            _ => format!("{}-{}", named.stem(), self.number(named, name)),
        }
    }

    /// Replaces each name in a list of hosts. A count stays, and so does the lack of any host.
    pub fn of_hosts(&mut self, list: &str) -> String {
        if list.parse::<f64>().is_ok() {
            return list.to_owned();
        }
        let is_whole = !list.starts_with("None") && !list.ends_with('+');
        let names =
            if is_whole { hostlist::expand(list, limits::HOSTS as usize).ok() } else { None };
        let names: Vec<String> =
            names.iter().flatten().map(|it| self.of(Named::Host, it)).collect();
        hostlist::compress(&names).unwrap_or_default()
    }

    pub fn has_met(&self, named: Named, name: &str) -> bool {
        self.0.get(&named).is_some_and(|known| known.contains_key(name))
    }

    pub fn has_renamed_jobs(&self) -> bool {
        self.0.contains_key(&Named::Job)
    }
}
