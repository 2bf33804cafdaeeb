//! A number and a unit, to and from text, in integer arithmetic.

use std::fmt;

use crate::base::error::{excerpt, unknown_name};

/// One kind of quantity, counted in its smallest unit.
pub(super) struct Quantity {
    pub name: &'static str,
    pub example: &'static str,
    /// The largest value, and how to say it.
    pub most: (u128, &'static str),
    /// Printing takes the first unit that divides the value.
    pub units: &'static [(&'static str, u128)],
}

impl Quantity {
    pub fn parse(&self, text: &str) -> Result<u128, String> {
        self.parse_or_in(text, "")
    }

    /// Takes a bare number to be in `bare_unit`.
    pub fn parse_or_in(&self, text: &str, bare_unit: &str) -> Result<u128, String> {
        let Self { name, example, .. } = self;
        let text = text.trim();
        let shown = || excerpt(text);
        let number_end = text.rfind(|c: char| c.is_ascii_digit()).map_or(0, |last| last + 1);
        let (number, unit) = (&text[..number_end], text[number_end..].trim_start());
        if number.starts_with('-') {
            return Err(format!("a {name} cannot be negative. Write one such as \"{example}\"."));
        }
        if number.contains(',') {
            return Err(format!(
                "`{}` has a comma. Use a decimal point, and no separators.",
                shown()
            ));
        }
        let Some(decimal) = Decimal::parse(number) else {
            return Err(format!("`{}` is not a {name}. Write one such as \"{example}\".", shown()));
        };
        let unit = if unit.is_empty() { bare_unit } else { unit };
        if unit.is_empty() {
            return Err(format!("`{}` needs a unit, as in \"{example}\".", shown()));
        }
        let Some(&(_, size)) = self.units.iter().find(|(known, _)| *known == unit) else {
            return Err(unknown_name("unit", unit, self.units.iter().map(|(known, _)| *known)));
        };
        let value = decimal.times(size).filter(|value| *value <= self.most.0);
        value.ok_or_else(|| {
            format!("`{}` is too large. A {name} is at most {}.", shown(), self.most.1)
        })
    }

    pub fn write(&self, value: u128, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if value == 0 {
            return write!(f, "0 {}", self.example.rsplit(' ').next().unwrap_or_default());
        }
        let whole = self.units.iter().find(|(_, size)| value.is_multiple_of(*size));
        let (unit, size) = whole.ok_or(fmt::Error)?;
        write!(f, "{} {unit}", value / size)
    }
}

/// `digits` × 10^`exponent`.
struct Decimal {
    digits: u128,
    exponent: i32,
}

impl Decimal {
    /// Digits past these are dropped, so that a product with any unit fits 128 bits.
    const PRECISION: u128 = 10u128.pow(20);

    fn parse(text: &str) -> Option<Self> {
        let (mantissa, exponent) =
            text.split_once(|c: char| c.eq_ignore_ascii_case(&'e')).unwrap_or((text, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        if whole.is_empty() && fraction.is_empty() {
            return None;
        }
        let places = i32::try_from(fraction.len()).ok()?;
        let mut decimal =
            Self { digits: 0, exponent: exponent.parse::<i32>().ok()?.checked_sub(places)? };
        for character in whole.chars().chain(fraction.chars()) {
            let digit = character.to_digit(10)?;
            if decimal.digits < Self::PRECISION {
                decimal.digits = decimal.digits * 10 + u128::from(digit);
            } else {
                decimal.exponent = decimal.exponent.checked_add(1)?;
            }
        }
        Some(decimal)
    }

    /// The product with `unit`, to the nearest integer.
    fn times(&self, unit: u128) -> Option<u128> {
        let product = self.digits.checked_mul(unit)?;
        let power = 10u128.checked_pow(self.exponent.unsigned_abs());
        if self.exponent >= 0 {
            product.checked_mul(power?)
        } else {
            Some(power.map_or(0, |power| (product + power / 2) / power))
        }
    }
}

/// Accepts a bare number too, so that the message can ask for its unit.
pub(super) struct Visitor(pub &'static Quantity);

impl serde::de::Visitor<'_> for Visitor {
    type Value = u128;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "a {} such as \"{}\"", self.0.name, self.0.example)
    }

    fn visit_str<E: serde::de::Error>(self, text: &str) -> Result<u128, E> {
        self.0.parse(text).map_err(E::custom)
    }

    fn visit_u64<E: serde::de::Error>(self, number: u64) -> Result<u128, E> {
        self.visit_str(&number.to_string())
    }

    fn visit_f64<E: serde::de::Error>(self, number: f64) -> Result<u128, E> {
        self.visit_str(&number.to_string())
    }
}

/// Makes an integer newtype parse, print and serialise as a quantity of `$kind`.
macro_rules! text_form {
    ($type:ident, $kind:ident) => {
        impl std::str::FromStr for $type {
            type Err = String;

            fn from_str(text: &str) -> Result<Self, String> {
                $kind.parse(text).map(|value| Self(value as _))
            }
        }

        impl std::fmt::Display for $type {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                $kind.write(self.0.into(), f)
            }
        }

        #[cfg(test)]
        impl schemars::JsonSchema for $type {
            fn schema_name() -> std::borrow::Cow<'static, str> {
                $kind.name.into()
            }

            fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
                schemars::json_schema!({ "type": "string", "examples": [$kind.example] })
            }
        }

        impl serde::Serialize for $type {
            fn serialize<S: serde::Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
                to.collect_str(self)
            }
        }

        impl<'de> serde::Deserialize<'de> for $type {
            fn deserialize<D: serde::Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
                let visitor = $crate::base::units::quantity::Visitor(&$kind);
                from.deserialize_any(visitor).map(|value| Self(value as _))
            }
        }
    };
}
pub(super) use text_form;
