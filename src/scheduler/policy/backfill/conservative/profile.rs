//! How much of one thing, such as one host's GPUs, is free from now on.

use std::ops::Range;

use crate::base::units::Time;

/// Each amount holds from its time until the next one's. Neighbours differ, and the last holds for ever.
pub(super) struct Profile(Vec<(Time, u64)>);

impl Profile {
    pub fn constant(amount: u64) -> Self {
        Self(vec![(Time::ZERO, amount)])
    }

    /// The least that is free `during` a time, and the earliest start at which a stretch of that
    /// length could have more.
    pub fn least(&self, during: &Range<Time>) -> (u64, Time) {
        let mut position = self.0.partition_point(|(from, _)| *from < during.end);
        let (mut least, mut rises) = (u64::MAX, position);
        while position > 0 {
            let (from, amount) = self.0[position - 1];
            if amount < least {
                (least, rises) = (amount, position);
            }
            if from <= during.start || least == 0 {
                break;
            }
            position -= 1;
        }
        (least, self.0.get(rises).map_or(Time::NEVER, |(from, _)| *from))
    }

    pub fn change(&mut self, during: &Range<Time>, change: impl Fn(u64) -> u64) {
        let [first, end] = [during.start, during.end].map(|time| self.split_at(time));
        for (_, amount) in &mut self.0[first..end] {
            *amount = change(*amount);
        }
        for position in [end, first] {
            if position > 0 && self.0.get(position).is_some_and(|it| it.1 == self.0[position - 1].1)
            {
                self.0.remove(position);
            }
        }
    }

    pub fn forget_before(&mut self, now: Time) {
        let past = self.0.partition_point(|(from, _)| *from <= now) - 1;
        self.0.drain(..past);
    }

    /// Makes an entry begin at `time`, and returns its position.
    fn split_at(&mut self, time: Time) -> usize {
        self.0.binary_search_by_key(&time, |(from, _)| *from).unwrap_or_else(|position| {
            self.0.insert(position, (time, self.0[position - 1].1));
            position
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn it_agrees_with_a_list_of_every_second(spans in vec((0..20usize, 1..10usize), 1..12)) {
            let (mut profile, mut seconds) = (Profile::constant(12), [12; 30]);
            for (start, length) in spans {
                let [from, until] = [start, start + length].map(|it| Time::from_secs(it as u64));
                let (own, during) = (&mut seconds[start..start + length], from..until);
                prop_assert_eq!(Some(profile.least(&during).0), own.iter().copied().min());
                profile.change(&during, |free| free - 1);
                for free in own {
                    *free -= 1;
                }
            }
        }
    }
}
