//! How long a job's iterations took, in bounded space however many there are.

use crate::base::units::{Time, share};

/// The most stretches that are kept.
const STRETCHES: usize = 128;
/// Times whose first seven bits are the same share a bin, which is then under 0.8% wide.
const BITS_DROPPED: u32 = 45;

#[derive(Clone, Debug, Default)]
pub(crate) struct IterationLog {
    /// By the leading bits of their times, in ascending order.
    bins: Vec<(u64, Stretch)>,
    series: Vec<Stretch>,
    /// A stretch of the series takes in later iterations until it is this long.
    least: Time,
}

/// Some iterations together. A skip at `fast` fidelity can cover part of one.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Stretch {
    pub end: Time,
    pub count: f64,
    /// It is exact, so that a total does not depend on how its iterations were grouped.
    pub time: Time,
}

impl Stretch {
    pub fn mean_s(self) -> f64 {
        share(self.time.picos_f64(), self.count) / 1e12
    }

    fn runs_on_into(self, later: Self) -> bool {
        self.end + later.time == later.end
            && self.time.picos_f64() / self.count == later.time.picos_f64() / later.count
    }

    fn join(self, later: Self) -> Self {
        Self { count: self.count + later.count, time: self.time + later.time, ..later }
    }
}

impl IterationLog {
    /// Adds `count` equal iterations that took `time` in all, up to `end`.
    pub fn add(&mut self, end: Time, count: f64, time: Time) {
        if count > 0.0 {
            let stretch = Stretch { end, count, time };
            self.bin(stretch.mean_s().to_bits() >> BITS_DROPPED, stretch);
            self.extend(stretch);
        }
    }

    /// The two may cover the same span of time, where a program was paused and its job skipped on.
    pub fn merge(&mut self, other: Self) {
        for (key, stretch) in other.bins {
            self.bin(key, stretch);
        }
        self.least = self.least.max(other.least);
        let mut all = std::mem::take(&mut self.series);
        all.extend(other.series);
        all.sort_by_key(|stretch| stretch.end);
        for stretch in all {
            self.extend(stretch);
        }
    }

    fn bin(&mut self, key: u64, stretch: Stretch) {
        match self.bins.binary_search_by_key(&key, |(key, _)| *key) {
            Ok(at) => self.bins[at].1 = self.bins[at].1.join(stretch),
            Err(at) => self.bins.insert(at, (key, stretch)),
        }
    }

    /// Equal iterations in a row make one stretch, whether they came one by one or a program jumped over
    /// them. So the last stretch takes in no other until it has ended.
    fn extend(&mut self, stretch: Stretch) {
        match self.series.pop() {
            Some(last) if last.runs_on_into(stretch) => {
                return self.series.push(last.join(stretch));
            }
            Some(last) => append(&mut self.series, last, self.least),
            None => {}
        }
        if self.series.len() >= STRETCHES {
            self.least = self.total().time / (STRETCHES / 2) as u64;
            self.series = self.series(STRETCHES / 2);
        }
        self.series.push(stretch);
    }

    pub fn total(&self) -> Stretch {
        self.series.iter().fold(Stretch::default(), |sum, stretch| sum.join(*stretch))
    }

    /// The iterations in order, in about `most` stretches or fewer.
    pub fn series(&self, most: usize) -> Vec<Stretch> {
        let least =
            if self.series.len() > most { self.total().time / most as u64 } else { Time::ZERO };
        let mut series = Vec::new();
        for stretch in &self.series {
            append(&mut series, *stretch, least);
        }
        series
    }

    /// The mean of the bin that has this share of the iterations at or below it.
    pub fn quantile(&self, part: f64) -> f64 {
        let mut left = part * self.bins.iter().map(|(_, bin)| bin.count).sum::<f64>();
        let found = self.bins.iter().find(|(_, bin)| {
            left -= bin.count;
            left <= 1e-9
        });
        found.or(self.bins.last()).map_or(0.0, |(_, bin)| bin.mean_s())
    }

    /// Adds only how `other`'s times are spread, and not when they were.
    pub fn merge_spread(&mut self, other: &Self) {
        for (key, stretch) in &other.bins {
            self.bin(*key, *stretch);
        }
    }
}

fn append(series: &mut Vec<Stretch>, stretch: Stretch, least: Time) {
    match series.last_mut() {
        Some(last) if last.time < least => *last = last.join(stretch),
        _ => series.push(stretch),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_log_keeps_its_total_its_order_and_its_percentiles() {
        let (mut log, mut now) = (IterationLog::default(), Time::ZERO);
        // Of 10,000 iterations, the last 200 take 3 s and the rest 1 s.
        for iteration in 0..10_000 {
            let time = Time::from_secs(if iteration < 9_800 { 1 } else { 3 });
            now += time;
            log.add(now, 1.0, time);
        }
        assert_eq!((log.total().count, log.total().time.seconds()), (10_000.0, 10_400.0));
        assert_eq!([0.5, 0.98, 0.99].map(|part| log.quantile(part)), [1.0, 1.0, 3.0]);
        let series = log.series(STRETCHES);
        assert!(series.len() <= STRETCHES);
        assert_eq!([series[0].mean_s(), series[series.len() - 1].mean_s()], [1.0, 3.0]);
    }
}
