//! Dates as a spreadsheet keeps them: a count of days, in which 45306.375 is 09:00 on 15 January 2024.

use super::log::Log;
use crate::base::units::Time;
use crate::base::warning::{Consequence, Remedy};
use crate::scenario::Workload;
use crate::workload::table::{Column, Table};

/// The counts from the year 2000 to 2050.
const LIKELY: std::ops::Range<f64> = 36_526.0..54_789.0;
const DAY_OF_1970: Time = Time::from_secs(25_569);
/// No trace spans more days than this.
const LONGEST: f64 = 3_660.0;

/// Whether a column's numbers are such days.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Days {
    AreNot,
    /// They are whole, so they are as likely to be seconds.
    CouldBe,
    Are,
}

impl Days {
    pub fn of(table: &Table<'_>, column: Option<Column>, settings: &Workload) -> Self {
        let (mut least, mut most, mut has_fractions) = (f64::INFINITY, 0.0_f64, false);
        let are_likely = table.all_rows(|row| {
            let Some(text) = row.text(column) else { return true };
            let number = text.replace(',', ".").parse::<f64>().ok();
            let Some(number) = number.filter(|it| LIKELY.contains(it)) else { return false };
            (least, most) = (least.min(number), most.max(number));
            has_fractions |= number.fract() > 0.0;
            true
        });
        match settings.units.get("submit").map(String::as_str) {
            _ if !are_likely || !(0.0..LONGEST).contains(&(most - least)) => Self::AreNot,
            Some("d") => Self::Are,
            Some(_) => Self::AreNot,
            None if has_fractions => Self::Are,
            None => Self::CouldBe,
        }
    }

    /// The date of a count that was read as seconds, to the nearest second.
    pub fn since_1970(count: Time) -> Time {
        (count.since(DAY_OF_1970) * 86_400 + Time::SECOND / 2).rounded_down(Time::SECOND)
    }

    pub fn warn(self, log: &mut Log<'_>, settings: &Workload) {
        let (text, label, unit) = match self {
            Self::Are if !settings.units.contains_key("submit") => (
                "has times that look like a spreadsheet's dates, so they are read as days. If they are seconds, set `workload.units.submit` to \"s\".",
                "Read them as seconds",
                "s",
            ),
            Self::CouldBe => (
                "has times that could be a spreadsheet's dates, and they are read as seconds. If they are days, set `workload.units.submit` to \"d\".",
                "Read them as dates",
                "d",
            ),
            _ => return,
        };
        log.warn(Consequence::Assumed, text, Remedy::set(label, "workload.units.submit", unit));
    }
}
