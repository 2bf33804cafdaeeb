//! Seeded jobs: Poisson arrivals, weighted sizes and models, and log-uniform lengths.
//!
//! Each property has its own stream, so changing one mix leaves the other draws alone, and more
//! jobs only add to the end.
//!
//! Jobs can come in bursts of geometric size, and the rate can follow a cosine over each day. Arrivals
//! are drawn at the mean rate, and time is then stretched where the rate is low.

use std::f64::consts::TAU;

use super::{Catalogue, Job, Work};
use crate::base::error::{Result, require};
use crate::base::limits;
use crate::base::random::Key;
use crate::base::units::Time;
use crate::scenario::Generator;

pub(super) fn generate(given: &Generator, catalogue: &Catalogue, seed: Key) -> Result<Vec<Job>> {
    let mut model_mix = Vec::new();
    for (name, weight) in &given.models {
        model_mix
            .push((catalogue.require(name, format!("workload.generate.models.{name}"))?, *weight));
    }
    let [mut gaps, mut sizes, mut models, mut lengths, mut owners, mut bursts] =
        ["gap", "size", "model", "length", "organisation", "burst"]
            .map(|purpose| seed.named("generate").named(purpose).stream());
    let mean_gap = Time::from_secs(3_600).scaled(given.burst / given.jobs_per_hour);
    let spread = given.longest.picos_f64() / given.shortest.picos_f64();

    let mut jobs = Vec::with_capacity(given.jobs as usize);
    let mut submit = Time::ZERO;
    for number in 1..=given.jobs {
        require(
            submit <= limits::TIME,
            "workload.generate.jobs_per_hour",
            "at this rate the jobs arrive over more than 100 years. Use a higher one.",
        )?;
        let gpus = sizes.weighted(given.gpus.iter().map(|(gpus, weight)| (*gpus, *weight)));
        let duration = given.shortest.scaled(libm::pow(spread, lengths.uniform()));
        let work = match models.weighted(model_mix.iter().map(|(model, weight)| (model, *weight))) {
            Some(model) => Work::Filling { model: model.clone(), duration },
            None => Work::Fixed(duration),
        };
        let gpus = gpus.expect("the scenario's check leaves a weight above zero");
        let owner =
            owners.weighted(given.organisations.iter().map(|(name, weight)| (name, *weight)));
        jobs.push(Job {
            organisation: owner.map(|name| name.as_str().into()),
            ..Job::new(format!("gen-{number}"), in_the_day(submit, given), gpus, work)
        });
        if bursts.uniform() * given.burst < 1.0 {
            submit += mean_gap.scaled(gaps.exponential());
        }
    }
    Ok(jobs)
}

/// The time by which as many jobs are due as there would be by `even` at a steady rate.
fn in_the_day(even: Time, given: &Generator) -> Time {
    if given.daily_swing == 0.0 {
        return even;
    }
    let (midnight, per_second) = (even.rounded_down(Time::DAY), TAU / Time::DAY.seconds());
    let wave = |time: f64| libm::sin((time - given.busiest_at.seconds()) * per_second) / per_second;
    let due = |time: f64| time + given.daily_swing * (wave(time) - wave(0.0));
    // Forty halvings of a day leave under a microsecond.
    let (mut early, mut late) = (0.0, Time::DAY.seconds());
    for _ in 0..40 {
        let middle = f64::midpoint(early, late);
        if due(middle) < (even - midnight).seconds() { early = middle } else { late = middle }
    }
    midnight + Time::from_seconds_f64(early)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn jobs(given: &Generator) -> Vec<Job> {
        generate(given, &Catalogue::built_in(), Key::seed(3)).unwrap()
    }

    #[test]
    fn draws_follow_the_rate_the_mix_and_the_lengths() {
        let jobs = jobs(&Generator {
            jobs: 10_000,
            jobs_per_hour: 3_600.0,
            gpus: [(1, 3.0), (8, 1.0)].into(),
            models: Default::default(),
            organisations: Default::default(),
            shortest: Time::SECOND,
            longest: Time::from_secs(100),
            ..Generator::default()
        });
        let share =
            |test: fn(&Job) -> bool| jobs.iter().filter(|job| test(job)).count() as f64 / 1e4;
        // Each bound is four standard errors. Half of a log-uniform lies below the geometric mean.
        assert!((jobs[9_999].submit.seconds() - 9_999.0).abs() < 400.0);
        assert!((share(|job| job.gpus == 8) - 0.25).abs() < 0.018);
        let short =
            share(|job| matches!(job.work, Work::Fixed(time) if time < Time::from_secs(10)));
        assert!((short - 0.5).abs() < 0.02);
    }

    #[test]
    fn a_daily_swing_and_bursts_keep_the_mean_rate() {
        let steady = Generator { jobs: 48_000, jobs_per_hour: 100.0, ..Generator::default() };
        let daily = jobs(&Generator { daily_swing: 0.8, ..steady.clone() });
        let hours = daily.iter().map(|job| job.submit.seconds() / 3_600.0 % 24.0);
        // The twelve hours around the peak have 1/2 + swing/π of the jobs.
        let by_day = hours.filter(|hour| (8.0..20.0).contains(hour)).count() as f64 / 48_000.0;
        assert!((by_day - (0.5 + 0.8 / std::f64::consts::PI)).abs() < 0.01, "{by_day}");
        let bursty = jobs(&Generator { burst: 8.0, ..steady });
        let moments = bursty.chunk_by(|a, b| a.submit == b.submit).count() as f64;
        // Each bound is about four standard errors.
        assert!((moments / 6_000.0 - 1.0).abs() < 0.05, "{moments}");
        for jobs in [daily, bursty] {
            assert!((jobs[47_999].submit.seconds() / (480.0 * 3_600.0) - 1.0).abs() < 0.07);
        }
    }

    #[test]
    fn another_model_mix_leaves_arrivals_and_sizes_alone() {
        let draws =
            |given| jobs(&given).iter().map(|job| (job.submit, job.gpus)).collect::<Vec<_>>();
        let without_models = Generator { models: Default::default(), ..Generator::default() };
        assert_eq!(draws(without_models), draws(Generator::default()));
    }
}
