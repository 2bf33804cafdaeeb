//! Numbers and dates, as sentences have them.

use time::UtcDateTime;

pub fn percent(share: f64) -> String {
    match 100.0 * share {
        tiny if tiny > 0.0 && tiny < 0.05 => "<0.1%".to_owned(),
        small if small > 0.0 && small < 9.95 => format!("{small:.1}%"),
        percent => format!("{percent:.0}%"),
    }
}

/// With commas between thousands.
pub fn grouped(number: u64) -> String {
    match number / 1_000 {
        0 => number.to_string(),
        thousands => format!("{},{:03}", grouped(thousands), number % 1_000),
    }
}

/// Such as `1 job` or `2,000 jobs`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{} {noun}{}", grouped(count as u64), if count == 1 { "" } else { "s" })
}

/// A real time that is only estimated, in whole units: `40 s`, `33 min`.
pub fn roughly(seconds: f64) -> String {
    let units = [("d", 86_400.0), ("h", 3_600.0), ("min", 60.0)];
    let (unit, size) =
        units.into_iter().find(|(_, size)| seconds >= 2.0 * size).unwrap_or(("s", 1.0));
    format!("{} {unit}", grouped((seconds / size).round() as u64))
}

/// With a decimal prefix: `1.5 GB`.
pub fn prefixed(value: f64, unit: &str) -> String {
    let prefixes = [("P", 1e15), ("T", 1e12), ("G", 1e9), ("M", 1e6), ("k", 1e3)];
    match prefixes.into_iter().find(|(_, size)| value >= *size) {
        Some((prefix, size)) => format!("{:.1} {prefix}{unit}", value / size),
        None => format!("{value:.0} {unit}"),
    }
}

/// Such as `a, b and c`.
pub fn listed(parts: &[String]) -> String {
    match parts {
        [all @ .., last] if !all.is_empty() => format!("{} and {last}", all.join(", ")),
        _ => parts.concat(),
    }
}

pub fn capitalised(text: &str) -> String {
    text.split_at_checked(1)
        .map_or(text.to_owned(), |(first, rest)| first.to_ascii_uppercase() + rest)
}

/// A label within a sentence. One that opens with an abbreviation keeps its capitals.
pub fn in_sentence(label: &str) -> String {
    match label.split_at_checked(1) {
        Some((first, rest)) if !rest.starts_with(char::is_uppercase) => first.to_lowercase() + rest,
        _ => label.to_owned(),
    }
}

/// The calendar and the clock at these seconds since 1970. A trace's times are shown as it gives them.
pub fn calendar(seconds: f64) -> UtcDateTime {
    UtcDateTime::from_unix_timestamp(seconds.round() as i64).unwrap_or(UtcDateTime::MAX)
}

/// Such as `3 Sep 2025`.
pub fn date(seconds: f64) -> String {
    let at = calendar(seconds);
    format!("{} {:.3} {}", at.day(), at.month().to_string(), at.year())
}
