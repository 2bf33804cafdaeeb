//! Simulated time.

use std::iter::Sum;
use std::ops::{Add, AddAssign, Div, Mul, Sub};

use super::quantity::{Quantity, text_form};
use crate::base::limits;

/// An instant or a duration, in picoseconds. It has 128 bits because 64 end after 213 days.
/// Aligned to 16 bytes, it would pad every table of jobs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[repr(Rust, packed(8))]
pub(crate) struct Time(u128);

const SECOND: u128 = 1_000_000_000_000;

const TIME: Quantity = Quantity {
    name: "time",
    example: "1.5 s",
    most: (limits::TIME.0, "100 years"),
    units: &[
        ("d", 86_400 * SECOND),
        ("h", 3_600 * SECOND),
        ("min", 60 * SECOND),
        ("s", SECOND),
        ("ms", 1_000_000_000),
        ("us", 1_000_000),
        ("µs", 1_000_000),
        ("ns", 1_000),
        ("ps", 1),
    ],
};
text_form!(Time, TIME);

impl Time {
    pub const ZERO: Self = Self(0);
    pub const MICROSECOND: Self = Self(1_000_000);
    pub const SECOND: Self = Self(SECOND);
    pub const MINUTE: Self = Self::from_secs(60);
    pub const DAY: Self = Self::from_secs(86_400);
    /// Later than any event, yet safe to add to.
    pub const NEVER: Self = Self((1 << 80) - 1);

    pub const fn from_picos(picos: u128) -> Self {
        Self(picos)
    }

    pub const fn from_secs(seconds: u64) -> Self {
        Self(seconds as u128 * SECOND)
    }

    /// The nearest time to `picos`, from zero to [`Self::NEVER`].
    pub fn from_picos_f64(picos: f64) -> Self {
        // 128-bit conversions are library calls, and nearly every span fits 63 bits.
        if picos < i64::MAX as f64 {
            Self((picos + 0.5).max(0.0) as i64 as u128)
        } else {
            Self(picos as u128).min(Self::NEVER)
        }
    }

    pub fn from_seconds_f64(seconds: f64) -> Self {
        Self::from_picos_f64(seconds * SECOND as f64)
    }

    /// Reads a time with a unit, or a bare number of `unit`.
    pub fn parse_or_in(text: &str, unit: &str) -> Result<Self, String> {
        TIME.parse_or_in(text, unit).map(Self)
    }

    pub const fn picos(self) -> u128 {
        self.0
    }

    pub fn picos_f64(self) -> f64 {
        /// Inlined, this slow conversion would be done for every time, in case it were needed.
        #[cold]
        #[inline(never)]
        fn beyond_106_days(picos: u128) -> f64 {
            picos as f64
        }
        i64::try_from(self.0).map_or_else(|_| beyond_106_days(self.0), |picos| picos as f64)
    }

    pub fn seconds(self) -> f64 {
        match i64::try_from(self.0) {
            Ok(picos) if picos < 1 << f64::MANTISSA_DIGITS => picos as f64 / SECOND as f64,
            // Converted apart, whole seconds stay whole.
            _ => (self.0 / SECOND) as f64 + (self.0 % SECOND) as f64 / SECOND as f64,
        }
    }

    pub fn scaled(self, factor: f64) -> Self {
        Self::from_picos_f64(self.picos_f64() * factor)
    }

    /// The time since `earlier`, or zero if that is later.
    pub fn since(self, earlier: Self) -> Self {
        Self(self.0.saturating_sub(earlier.0))
    }

    /// The last multiple of `step` up to this time.
    pub fn rounded_down(self, step: Self) -> Self {
        Self(self.0 - self.0 % step.0)
    }

    /// The first multiple of `step` from this time on.
    pub fn rounded_up(self, step: Self) -> Self {
        Self(self.0.next_multiple_of(step.0))
    }

    /// How many whole times `part` fits.
    pub fn count_of(self, part: Self) -> u64 {
        self.0.checked_div(part.0).and_then(|count| count.try_into().ok()).unwrap_or(u64::MAX)
    }
}

impl From<std::time::Duration> for Time {
    fn from(duration: std::time::Duration) -> Self {
        Self::from_picos(duration.as_nanos() * 1_000).min(Self::NEVER)
    }
}

impl Add for Time {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0 + other.0)
    }
}

impl AddAssign for Time {
    fn add_assign(&mut self, other: Self) {
        self.0 += other.0;
    }
}

impl Sub for Time {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0 - other.0)
    }
}

impl Mul<u64> for Time {
    type Output = Self;

    fn mul(self, count: u64) -> Self {
        Self(self.0.saturating_mul(count.into()))
    }
}

impl Div<u64> for Time {
    type Output = Self;

    fn div(self, count: u64) -> Self {
        Self(self.0 / u128::from(count))
    }
}

impl Sum for Time {
    fn sum<I: Iterator<Item = Self>>(times: I) -> Self {
        times.fold(Self::ZERO, Add::add)
    }
}

/// A time for people to read, to three digits: `1.42 ms`, `10.0 min`.
pub fn format_seconds(seconds: f64) -> String {
    // Each unit, its size and where it takes over: 90 s reads better than 1.50 min.
    const UNITS: [(&str, f64, f64); 7] = [
        ("d", 86_400.0, 172_800.0),
        ("h", 3_600.0, 7_200.0),
        ("min", 60.0, 120.0),
        ("s", 1.0, 0.9995),
        ("ms", 1e-3, 0.9995e-3),
        ("µs", 1e-6, 0.9995e-6),
        ("ns", 1e-9, 1e-12),
    ];
    let Some((unit, size, _)) = UNITS.iter().find(|(_, _, from)| seconds >= *from) else {
        return "0 s".to_owned();
    };
    let value = seconds / size;
    let decimals = usize::from(value < 99.95) + usize::from(value < 9.995);
    format!("{value:.decimals$} {unit}")
}
