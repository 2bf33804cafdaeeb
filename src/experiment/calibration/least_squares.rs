//! Finds the stack with the least mean error, by reweighted Gauss-Newton steps.
//!
//! Every constant but `speed` is held near the base stack's, and less tightly the more models there
//! are. So one run only scales a stack, and a constant that no run tells of stays as it was.

use crate::scenario::{CONSTANTS, ConstantRange, Stack};

/// Errors count by their square below this size, and by their size above it, so that outliers count little.
const USUAL_ERROR: f64 = 0.05;
/// With one model, a constant changes by a factor of e only to remove this much mean error.
const PRICE_OF_CHANGE: f64 = 0.04;
const MOST_STEPS: usize = 20;
/// The step in each constant by which its slopes are found, as finite differences.
const NUDGE: f64 = 1e-3;

/// How far each constant is from the base's: the logarithm of its ratio, or of a share's odds.
type Change = [f64; CONSTANTS];

fn changed(mut stack: Stack, change: Change) -> Stack {
    for ((_, range, value), change) in stack.constants().into_iter().zip(change) {
        let (scaled, (least, most)) = (*value * libm::exp(change), range.limits());
        *value =
            if range == ConstantRange::Share { scaled / (scaled + 1.0 - *value) } else { scaled }
                .clamp(least, most);
    }
    stack
}

fn change_between(mut base: Stack, mut stack: Stack) -> Change {
    let (before, after) = (base.constants(), stack.constants());
    std::array::from_fn(|at| {
        let odds = |value: f64| {
            if before[at].1 == ConstantRange::Share { value / (1.0 - value) } else { value }
        };
        Some(libm::log(odds(*after[at].2) / odds(*before[at].2)))
            .filter(|it| it.is_finite())
            .unwrap_or(0.0)
    })
}

/// `errors` gives each run's relative error under a stack, and `weights` add up to 1.
pub(super) fn fit(
    errors: impl Fn(Stack) -> Vec<f64>,
    weights: &[f64],
    models: usize,
    base: Stack,
    start: Stack,
) -> Stack {
    let prices: Change =
        std::array::from_fn(|at| if at == 0 { 0.0 } else { PRICE_OF_CHANGE / models as f64 });
    let errors_at = |change| errors(changed(base, change));
    let loss = |change: Change, errors: &[f64]| {
        let misses = errors
            .iter()
            .zip(weights)
            .map(|(error, weight)| weight * libm::hypot(*error, USUAL_ERROR));
        misses.sum::<f64>()
            + change.iter().zip(prices).map(|(change, price)| price * change * change).sum::<f64>()
    };
    let mut change = change_between(base, start);
    let mut present = errors_at(change);
    for _ in 0..MOST_STEPS {
        let slopes: [Vec<f64>; CONSTANTS] = std::array::from_fn(|nudged| {
            let errors = errors_at(std::array::from_fn(|at| {
                change[at] + if at == nudged { NUDGE } else { 0.0 }
            }));
            errors.iter().zip(&present).map(|(after, before)| (after - before) / NUDGE).collect()
        });
        let pulls: Vec<f64> = present
            .iter()
            .zip(weights)
            .map(|(error, weight)| weight / libm::hypot(*error, USUAL_ERROR))
            .collect();
        let dot = |a: &[f64], b: &[f64]| {
            a.iter().zip(b).zip(&pulls).map(|((a, b), pull)| a * b * pull).sum::<f64>()
        };
        let curvature = std::array::from_fn(|row| {
            std::array::from_fn(|column| {
                dot(&slopes[row], &slopes[column])
                    + if row == column { 2.0 * prices[row] + 1e-9 } else { 0.0 }
            })
        });
        let step = solve(
            curvature,
            std::array::from_fn(|at| -dot(&slopes[at], &present) - 2.0 * prices[at] * change[at]),
        );
        // The step is cut to a factor of e, and then halved until it helps.
        let longest = step.iter().fold(1.0_f64, |longest, it| longest.max(it.abs()));
        let mut tried = (0..5).map(|halvings| {
            let next: Change = std::array::from_fn(|at| {
                change[at] + step[at] / longest / f64::from(1 << halvings)
            });
            (next, errors_at(next))
        });
        let to_beat = loss(change, &present) - 1e-7;
        let Some(better) = tried.find(|(next, errors)| loss(*next, errors) < to_beat) else {
            break;
        };
        (change, present) = better;
    }
    changed(base, change)
}

/// Gauss-Jordan elimination. The matrix is positive definite, so it needs no pivoting.
fn solve(mut matrix: [Change; CONSTANTS], mut values: Change) -> Change {
    for pivot in 0..CONSTANTS {
        let (pivot_row, pivot_value) = (matrix[pivot], values[pivot]);
        for row in (0..CONSTANTS).filter(|row| *row != pivot) {
            let factor = matrix[row][pivot] / pivot_row[pivot];
            matrix[row] =
                std::array::from_fn(|column| matrix[row][column] - factor * pivot_row[column]);
            values[row] -= factor * pivot_value;
        }
    }
    std::array::from_fn(|at| values[at] / matrix[at][at])
}
