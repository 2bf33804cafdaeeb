//! Confidence intervals for a mean, by Student's t.

use std::f64::consts::FRAC_PI_2;

use serde::{Deserialize, Serialize};

/// A figure's mean over seeds.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Estimate {
    pub mean: f64,
    /// Half the width of its 95% confidence interval. `None` with one run.
    pub margin: Option<f64>,
    pub runs: usize,
}

impl Estimate {
    /// Estimates the mean of `values`, unless there are none.
    pub(crate) fn of(values: &[f64]) -> Option<Self> {
        // Measured from the first, equal values have exactly their own mean and no spread.
        let (first, count) = (*values.first()?, values.len() as f64);
        let mean = first + values.iter().map(|value| value - first).sum::<f64>() / count;
        let squares: f64 = values.iter().map(|value| (value - mean) * (value - mean)).sum();
        let margin = (values.len() > 1)
            .then(|| critical_t(values.len() - 1) * libm::sqrt(squares / (count - 1.0) / count));
        Some(Self { mean, margin, runs: values.len() })
    }
}

/// The t that |T| stays under 95% of the time, found by halving the range of its angle.
fn critical_t(freedom: usize) -> f64 {
    let (mut low, mut high) = (0.0, FRAC_PI_2);
    for _ in 0..50 {
        let middle = (low + high) / 2.0;
        if coverage(middle, freedom) < 0.95 {
            low = middle;
        } else {
            high = middle;
        }
    }
    libm::sqrt(freedom as f64 / (libm::cos(low) * libm::cos(low)) - freedom as f64)
}

/// P(|T| < √ν tan θ) for ν degrees of freedom. It is ∫₀^θ cos^(ν−1) over its value at π/2, and
/// integration by parts takes that from ν − 2 to ν by adding one term.
fn coverage(angle: f64, freedom: usize) -> f64 {
    let (sine, cosine) = (libm::cos(FRAC_PI_2 - angle), libm::cos(angle));
    let (mut sum, mut term, first) = match freedom % 2 {
        0 => (0.0, sine, 2),
        _ => (angle / FRAC_PI_2, sine * cosine / FRAC_PI_2, 3),
    };
    for reached in (first..=freedom).step_by(2) {
        sum += term;
        term *= cosine * cosine * (reached - 1) as f64 / reached as f64;
    }
    sum
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::random::Key;

    #[test]
    fn critical_values_are_those_of_the_tables() {
        let table = [(1, 12.706), (2, 4.303), (3, 3.182), (4, 2.776), (9, 2.262), (30, 2.042)];
        for (freedom, due) in table.into_iter().chain([(99_999, 1.960)]) {
            assert!((critical_t(freedom) - due).abs() < 5e-4, "{freedom}: {}", critical_t(freedom));
        }
    }

    #[test]
    fn nineteen_intervals_in_twenty_hold_the_true_mean() {
        let mut draws = Key::seed(1).stream();
        let holding = (0..4_000).filter(|_| {
            let estimate = Estimate::of(&[(); 4].map(|()| 7.0 + draws.normal())).unwrap();
            (estimate.mean - 7.0).abs() < estimate.margin.unwrap()
        });
        // Four standard errors are 4 √(4000 × 0.95 × 0.05) = 55.
        assert!(holding.count().abs_diff(3_800) < 55);
    }
}
