//! Typed quantities, read exactly from text such as `"100 Gbps"`.

mod quantity;
mod time;

use serde::{Deserialize, Serialize};

use quantity::{Quantity, text_form};
pub(crate) use time::Time;
pub use time::format_seconds;

/// A link's rate in one direction, in bits per second.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Bandwidth(pub u64);

const BANDWIDTH: Quantity = Quantity {
    name: "bandwidth",
    example: "100 Gbps",
    most: (1_000_000_000_000_000_000, "1000000 Tbps"),
    units: &[
        ("Tbps", 1_000_000_000_000),
        ("Gbps", 1_000_000_000),
        ("Mbps", 1_000_000),
        ("kbps", 1_000),
        ("bps", 1),
        ("Tb/s", 1_000_000_000_000),
        ("Gb/s", 1_000_000_000),
        ("Mb/s", 1_000_000),
        ("TB/s", 8_000_000_000_000),
        ("GB/s", 8_000_000_000),
        ("MB/s", 8_000_000),
    ],
};
text_form!(Bandwidth, BANDWIDTH);

impl Bandwidth {
    pub const fn gbps(gbps: u64) -> Self {
        Self(gbps * 1_000_000_000)
    }

    /// How long `bytes` occupy the link, rounded up to a picosecond.
    pub fn time_for(self, bytes: Bytes) -> Time {
        Time::from_picos((u128::from(bytes.0) * 8 * Time::SECOND.picos()).div_ceil(self.0.into()))
    }

    pub fn bytes_per_pico(self) -> f64 {
        self.0 as f64 / 8e12
    }
}

/// An amount of data or memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Bytes(pub u64);

const BYTES: Quantity = Quantity {
    name: "size",
    example: "512 GiB",
    most: (1 << 60, "1048576 TiB"),
    units: &[
        ("TiB", 1 << 40),
        ("TB", 1_000_000_000_000),
        ("GiB", 1 << 30),
        ("GB", 1_000_000_000),
        ("MiB", 1 << 20),
        ("MB", 1_000_000),
        ("KiB", 1 << 10),
        ("kB", 1_000),
        ("B", 1),
    ],
};
text_form!(Bytes, BYTES);

impl Bytes {
    pub const GIB: Self = Self(1 << 30);

    pub fn gibibytes(self) -> f64 {
        self.0 as f64 / Self::GIB.0 as f64
    }

    /// Reads a size with a unit, or a bare number of `unit`.
    pub fn parse_or_in(text: &str, unit: &str) -> Result<Self, String> {
        BYTES.parse_or_in(text, unit).map(|bytes| Self(bytes as u64))
    }

    pub fn times(self, count: u32) -> Self {
        Self(self.0.saturating_mul(count.into()).min(BYTES.most.0 as u64))
    }
}

/// A count of 4-byte gradient elements.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Elements(pub u64);

impl Elements {
    /// Of each one.
    pub const BYTES: f64 = 4.0;

    pub fn bytes(self) -> Bytes {
        Bytes(self.0.saturating_mul(Self::BYTES as u64))
    }
}

/// A whole number that sorts as `value` does. A float's bits grow with its magnitude, and its sign
/// bit is the highest. Adding zero makes both zeros equal.
pub fn sortable(value: f64) -> u64 {
    let bits = (value + 0.0).to_bits();
    if bits >> 63 == 1 { !bits } else { bits | 1 << 63 }
}

/// `part / whole`, or zero if there is no whole.
pub fn share(part: f64, whole: f64) -> f64 {
    if whole > 0.0 { part / whole } else { 0.0 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn decimals_are_exact() {
        assert_eq!("2358282 ps".parse(), Ok(Time::from_picos(2_358_282)));
        assert_eq!("0.1 s".parse(), Ok(Time::from_picos(100_000_000_000)));
        assert_eq!("1.5h".parse(), Ok(Time::from_secs(5_400)));
        assert_eq!("2.5e-3 ms".parse(), Ok(Time::from_picos(2_500_000)));
        // 2^64 ps is 213 days; a double would lose the last digit here.
        assert_eq!(
            "31536000.000000000001 s".parse(),
            Ok(Time::from_picos(31_536 * 10u128.pow(15) + 1))
        );
    }

    #[test]
    fn bytes_per_second_are_eight_times_bits() {
        assert_eq!("12.5 GB/s".parse(), Ok(Bandwidth::gbps(100)));
    }

    #[test]
    fn a_jumbo_frame_takes_720_ns_at_100_gbps() {
        assert_eq!(Bandwidth::gbps(100).time_for(Bytes(9_000)), Time::from_picos(720_000));
    }

    #[test]
    fn quantities_print_in_the_largest_whole_unit() {
        assert_eq!(Time::from_secs(7_200).to_string(), "2 h");
        assert_eq!(Time::from_secs(90).to_string(), "90 s");
        assert_eq!(Time::ZERO.to_string(), "0 s");
        assert_eq!(Bandwidth(2_500_000_000).to_string(), "2500 Mbps");
    }

    #[test]
    fn each_refusal_names_its_cause() {
        for (text, cause) in [
            ("100", "needs a unit"),
            ("100 Gpbs", "Did you mean `Gbps`?"),
            ("-1 Gbps", "negative"),
            ("2,5 Gbps", "decimal point"),
            ("1e99 Gbps", "at most"),
            ("inf Gbps", "not a bandwidth"),
            ("", "not a bandwidth"),
        ] {
            let message = text.parse::<Bandwidth>().unwrap_err();
            assert!(message.contains(cause), "{text}: {message}");
        }
    }

    #[test]
    fn seconds_are_shown_to_three_digits() {
        let shown = [0.0, 0.001_424, 1.9, 75.0, 600.0, 9_000.0, 864_000.0].map(format_seconds);
        assert_eq!(shown, ["0 s", "1.42 ms", "1.90 s", "75.0 s", "10.0 min", "2.50 h", "10.0 d"]);
    }
}
