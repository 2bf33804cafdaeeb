//! Labelled rows to learn from. A fifth of them are held out for testing.

use super::file;
use crate::base::error::{Error, Result, excerpt, unknown_name};
use crate::base::random::Key;
use crate::scenario::{Federated, Synthetic, Trace};

/// One row in this many is kept from training, to measure accuracy and loss on.
const HELD_OUT_ONE_IN: usize = 5;

#[derive(Debug, Default)]
pub(crate) struct Dataset {
    /// What reports call the data, such as `the UCI handwritten digits`.
    pub name: String,
    pub features: usize,
    /// Row by row.
    pub(super) values: Vec<f32>,
    pub(super) labels: Vec<u32>,
    pub label_count: usize,
    /// The client of each row, if the data says.
    pub(super) clients: Vec<u32>,
    /// The rows that are held out, in ascending order.
    pub(super) held_out: Vec<u32>,
}

impl Dataset {
    pub(super) fn named(
        name: &str,
        given: &Federated,
        loaded: Option<&Trace>,
        key: Key,
    ) -> Result<Self> {
        let refusal = |message| Err(Error::at("jobs.N.federated.data", message));
        match (name, loaded) {
            ("digits", _) => Ok(Self::digits()),
            ("synthetic", _) => Ok(Self::synthetic(given.synthetic, key)),
            _ if !Federated::is_file(name) => refusal(format!(
                "{} Or name a file, such as `rows.csv`.",
                unknown_name("data", name, ["digits", "synthetic"])
            )),
            (_, Some(loaded)) => file::read(loaded, given),
            (_, None) => refusal(format!(
                "the data `{}` is not loaded. Open that file too, or name it with `--data`.",
                excerpt(name)
            )),
        }
    }

    /// Pixels run from 0 to 1.
    fn digits() -> Self {
        let name = "the UCI handwritten digits".to_owned();
        let mut data = Self { name, features: 64, label_count: 10, ..Self::default() };
        for row in include_str!("digits.txt").lines().filter(|row| !row.starts_with('#')) {
            let mut figures = row.chars().filter_map(|figure| figure.to_digit(17));
            data.labels.extend(figures.next());
            data.values.extend(figures.map(|pixel| pixel as f32 / 16.0));
        }
        data.hold_out(0..data.labels.len() as u32);
        data
    }

    /// Scaled so that each feature has a variance of 1.
    fn synthetic(Synthetic { rows, features, labels, noise }: Synthetic, key: Key) -> Self {
        let (features, label_count) = (features as usize, labels as usize);
        let (mut draws, scale) = (key.named("synthetic").stream(), libm::sqrt(1.0 + noise * noise));
        let centres: Vec<f64> = (0..label_count * features).map(|_| draws.normal()).collect();
        let mut data =
            Self { name: "synthetic data".to_owned(), features, label_count, ..Self::default() };
        for _ in 0..rows {
            let label = draws.below(label_count);
            let centre = &centres[label * features..][..features];
            data.values
                .extend(centre.iter().map(|mean| ((mean + noise * draws.normal()) / scale) as f32));
            data.labels.push(label as u32);
        }
        data.hold_out(0..rows);
        data
    }

    pub fn row(&self, row: u32) -> (&[f32], usize) {
        (
            &self.values[row as usize * self.features..][..self.features],
            self.labels[row as usize] as usize,
        )
    }

    /// Holds out every fifth of `rows`, from the first.
    pub(super) fn hold_out(&mut self, rows: impl IntoIterator<Item = u32>) {
        self.held_out = rows.into_iter().step_by(HELD_OUT_ONE_IN).collect();
        self.held_out.sort();
    }

    pub fn training_rows(&self) -> impl Iterator<Item = u32> + Clone {
        let mut held_out = self.test_rows().peekable();
        (0..self.labels.len() as u32).filter(move |row| held_out.next_if_eq(row).is_none())
    }

    pub fn test_rows(&self) -> impl ExactSizeIterator<Item = u32> + Clone {
        self.held_out.iter().copied()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_digits_have_the_published_totals() {
        let data = Dataset::digits();
        let rows_of = |label| data.labels.iter().filter(|own| **own == label).count();
        assert_eq!(
            [0, 1, 2, 3, 4, 5, 6, 7, 8, 9].map(rows_of),
            [178, 182, 177, 183, 181, 182, 181, 179, 174, 180]
        );
        assert_eq!(16.0 * data.values.iter().copied().map(f64::from).sum::<f64>(), 561_718.0);
        assert_eq!(data.test_rows().len(), 360);
    }
}
