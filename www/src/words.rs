//! Numbers and names as the page writes them.

use ::time::Time;
pub use trainyard::unstable::format_seconds as time;
use trainyard::unstable::words::{calendar, date, roughly};
pub use trainyard::unstable::words::{capitalised, counted, grouped, percent, prefixed};
use trainyard::{FailureReport, JobReport, TransformerReport};

/// A percentage, with the decimal that tells close models apart.
pub fn accuracy(share: f64) -> String {
    format!("{:.1}%", 100.0 * share)
}

/// A job's GPUs, or its cores if it has none.
pub fn size(job: &JobReport) -> String {
    if job.gpus > 0 {
        counted(job.gpus as usize, "GPU")
    } else {
        counted(job.cpus as usize, "core")
    }
}

/// Such as `6 replicas of 64 stages of 8 GPUs`.
pub fn layout(about: &TransformerReport) -> String {
    let counts =
        [(about.data, "replica"), (about.pipeline, "stage"), (about.tensor * about.context, "GPU")];
    let mut words = counts.map(|(count, noun)| counted(count as usize, noun)).join(" of ");
    for (parts, whole) in [(about.context, "each sequence"), (about.expert, "experts")] {
        if parts > 1 {
            words += &format!(", with {whole} in {parts} parts");
        }
    }
    words
}

/// An instant, with enough digits to tell it from one `step` away.
pub fn instant(seconds: f64, step: f64, latest: f64) -> String {
    let by_step = [("d", 86_400.0), ("h", 3_600.0), ("min", 60.0)]
        .into_iter()
        .find(|(_, size)| step >= *size);
    let by_size = [("s", 1.0), ("ms", 1e-3)].into_iter().find(|(_, size)| latest >= *size);
    let (unit, size) = by_step.or(by_size).unwrap_or(("µs", 1e-6));
    let decimals = (-f64::log10(step / size) - 1e-9).ceil().clamp(0.0, 9.0) as usize;
    format!("{:.decimals$} {unit}", seconds / size)
}

/// Such as `3 Sep 2025, 14:05`.
pub fn date_and_time(seconds: f64) -> String {
    let at = calendar(seconds);
    format!("{}, {:02}:{:02}", date(seconds), at.hour(), at.minute())
}

/// A date on an axis whose ticks are `step` apart. Only midnight and the first tick name their day.
pub fn date_tick(seconds: f64, step: f64, is_first: bool) -> String {
    let at = calendar(seconds);
    let day = format!("{} {:.3}", at.day(), at.month().to_string());
    let mut clock = format!("{:02}:{:02}", at.hour(), at.minute());
    if step < 60.0 {
        clock += &format!(":{:02}", at.second());
    }
    match at.time() == Time::MIDNIGHT {
        true if is_first || step >= 30.0 * 86_400.0 => format!("{day} {}", at.year()),
        true => day,
        false if is_first => format!("{day} {clock}"),
        false => clock,
    }
}

pub fn gpu_time(hours: f64) -> String {
    match hours {
        10.0.. => format!("{} GPU-hours", grouped(hours.round() as u64)),
        0.1.. => format!("{hours:.1} GPU-hours"),
        _ => format!("{:.1} GPU-seconds", 3_600.0 * hours),
    }
}

/// Such as `host 2 is dead`.
pub fn failure(FailureReport { name, gpu, speed, .. }: &FailureReport) -> String {
    let gpu = gpu.map(|gpu| format!("'s GPU {gpu}")).unwrap_or_default();
    let state = if *speed > 0.0 { format!("at {} speed", percent(*speed)) } else { "dead".into() };
    format!("{name}{gpu} is {state}")
}

/// As TOML text, whatever characters it has.
pub fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// The end of a sentence, for work of which a share is `done`. It is empty until the pace is known.
pub fn time_left(done: f64, elapsed_s: f64) -> String {
    const PACE_KNOWN_S: f64 = 2.0;
    let left_s = elapsed_s * (1.0 - done) / done;
    if elapsed_s < PACE_KNOWN_S || !(1.0..f64::MAX).contains(&left_s) {
        return String::new();
    }
    format!(", about {} left", roughly(left_s))
}
