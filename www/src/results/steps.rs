//! A quantity that changes in steps, whose mean over any stretch takes two searches.

use serde::{Deserialize, Serialize};

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Steps {
    steps: Vec<Step>,
    /// The highest step before the last, which may still change.
    earlier_peak: Step,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Step {
    time: f64,
    value: f64,
    /// The integral up to `time`.
    area: f64,
}

impl Step {
    fn area_at(self, time: f64) -> f64 {
        self.area + self.value * (time - self.time)
    }
}

impl Steps {
    /// Changes must come in order of time.
    pub fn change(&mut self, time: f64, by: f64) {
        match self.steps.last_mut() {
            _ if by == 0.0 => {}
            Some(last) if last.time == time => last.value += by,
            last => {
                let last = last.copied().unwrap_or_default();
                self.earlier_peak = self.highest();
                self.steps.push(Step { time, value: last.value + by, area: last.area_at(time) });
            }
        }
    }

    pub fn at(&self, time: f64) -> f64 {
        self.step(time).value
    }

    pub fn peak(&self) -> f64 {
        self.highest().value
    }

    /// When it first reaches its peak.
    pub fn peak_time(&self) -> f64 {
        self.highest().time
    }

    /// Its mean over each of `count` stretches of `width`.
    pub fn means(&self, from: f64, width: f64, count: usize) -> Vec<f64> {
        let mut before = self.step(from);
        let means = (0..count).map(|position| {
            let start = from + position as f64 * width;
            let (first, last) = (before, self.step(start + width));
            before = last;
            // Subtracting areas would lose a narrow stretch to rounding.
            if first.time == last.time && first.value == last.value {
                return first.value;
            }
            (last.area_at(start + width) - first.area_at(start)) / width
        });
        means.collect()
    }

    /// A copy, with means in place of the steps if there are more than `most`.
    pub fn coarse(&self, most: usize) -> Self {
        let Some([first, .., last]) = self.steps.get(..).filter(|steps| steps.len() > most) else {
            return self.clone();
        };
        let (mut coarse, width) = (Self::default(), (last.time - first.time) / most as f64);
        let means = self.means(first.time, width, most).into_iter().chain([last.value]);
        for (position, mean) in means.enumerate() {
            let time = first.time + position as f64 * width;
            coarse.change(time, mean - coarse.at(time));
        }
        coarse
    }

    fn step(&self, time: f64) -> Step {
        let past = self.steps.partition_point(|step| step.time <= time);
        self.steps[..past].last().copied().unwrap_or_default()
    }

    fn highest(&self) -> Step {
        *self
            .steps
            .last()
            .filter(|last| last.value > self.earlier_peak.value)
            .unwrap_or(&self.earlier_peak)
    }
}
