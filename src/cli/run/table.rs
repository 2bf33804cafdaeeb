//! A report for people.

use std::io::{self, Write};

use trainyard::unstable::words::counted;
use trainyard::unstable::{JobRows, Unit, format_seconds, largest};
use trainyard::{JobReport, MatchReport, OrganisationReport, Printed};

use crate::print::{columns, plain};

type Report<'a> = trainyard::Report<JobRows<'a>>;

/// A run with more jobs or organisations than the first number lists only as many as the second.
const LISTED: [usize; 2] = [100, 20];

/// All the jobs of a small run. Of a large one, those that spent longest on anything but computing.
fn listed_jobs(jobs: &JobRows<'_>) -> Vec<JobReport> {
    let delays = jobs.times().map(|time| time.total() - time.compute);
    the_most(delays).into_iter().map(|position| jobs.get(position)).collect()
}

/// The positions of the amounts that are listed, in their own order.
fn the_most(amounts: impl ExactSizeIterator<Item = f64>) -> Vec<usize> {
    let count = if amounts.len() > LISTED[0] { LISTED[1] } else { LISTED[0] };
    let mut positions: Vec<usize> = largest(amounts.enumerate(), count).map(|(at, _)| at).collect();
    positions.sort_unstable();
    positions
}

pub fn print(report: &Report<'_>, out: &mut impl Write) -> io::Result<()> {
    let summary = &report.summary;
    writeln!(out, "{} ({} fidelity, seed {})", plain(&report.name), report.fidelity, report.seed)?;
    writeln!(out, "{}\n", plain(&report.finding))?;
    let figures = [
        format_seconds(summary.mean_jct_s),
        format_seconds(summary.p95_wait_s),
        percent(summary.gpu_use),
        percent(summary.contention_share),
        format_seconds(summary.makespan_s),
    ];
    columns(
        ["mean JCT", "p95 wait", "GPU use", "lost to contention", "makespan"],
        vec![figures],
        0,
        out,
    )?;
    writeln!(out)?;
    if let Some(cost) = summary.cost {
        let (cost, energy) =
            (Unit::Money.show_in(cost, &report.currency), Unit::Energy.show(summary.energy_mwh));
        writeln!(out, "The cluster costs {} and uses {energy} over that time.\n", plain(&cost))?;
    }
    if let Some(recorded) = &report.recorded_match {
        recorded_match(report, recorded, out)?;
    }
    let contention = &report.contention;
    if let Some((link, neighbour)) =
        contention.worst_links.first().zip(contention.worst_neighbours.first())
    {
        let (lost, name) =
            (format_seconds(3_600.0 * contention.gpu_hours), &report.jobs.get(neighbour.job).name);
        let [at_link, to_neighbour] =
            [link.gpu_hours, neighbour.gpu_hours].map(|part| percent(part / contention.gpu_hours));
        writeln!(
            out,
            "Contention cost {lost} of GPU time: {at_link} at {}, and {to_neighbour} due to {}.\n",
            plain(&link.name),
            plain(name)
        )?;
    }
    if !report.organisations.is_empty() {
        let header = [
            "organisation",
            "jobs",
            "share",
            "entitlement",
            "median wait",
            "p95 wait",
            "preemptions",
        ];
        let all = &report.organisations;
        let listed = the_most(all.iter().map(|organisation| organisation.share));
        if listed.len() < all.len() {
            let of_all = counted(all.len(), "organisation");
            writeln!(out, "The {} largest of {of_all}:", listed.len())?;
        }
        columns(header, listed.iter().map(|at| organisation_row(&all[*at])).collect(), 1, out)?;
        writeln!(out)?;
    }
    let (jobs, count) = (listed_jobs(&report.jobs), report.jobs.times().len());
    if jobs.len() < count {
        let (listed, all) = (jobs.len(), counted(count, "job"));
        writeln!(out, "The {listed} most delayed of {all}. For all of them, add --format csv.")?;
    }
    let header = [
        "job",
        "model",
        "state",
        "GPUs",
        "submit",
        "waiting",
        "compute",
        "communication",
        "contention",
        "lost",
        "JCT",
    ];
    columns(header, jobs.iter().map(table_row).collect(), 3, out)?;
    let header =
        ["federated job", "rounds", "mean round", "wasted", "staleness", "accuracy", "to target"];
    more_columns(header, jobs.iter().filter_map(federated_row).collect(), out)?;
    let header = [
        "transformer job",
        "TP×PP×DP",
        "step",
        "error",
        "tokens/s",
        "TFLOP/s",
        "MFU",
        "memory",
        "compute",
        "bubble",
        "tensor",
        "context",
        "expert",
        "pipeline",
        "data",
        "contention",
    ];
    more_columns(header, jobs.iter().filter_map(transformer_row).collect(), out)?;
    let header =
        ["layout of", "context", "expert", "chunks", "micro-batch", "sharding", "recomputation"];
    more_columns(header, jobs.iter().filter_map(layout_row).collect(), out)?;
    let header = ["job", "iterations", "mean", "median", "p95", "p99"];
    more_columns(header, jobs.iter().filter_map(iterations_row).collect(), out)?;
    let header = ["printed at", "in", "job", "answer", "text"];
    let rows = report.printed.iter().map(|it| printed_row(report, it));
    if !report.printed.is_empty() {
        writeln!(out)?;
        columns(header, rows.collect(), header.len(), out)?;
    }
    for (alias, model) in &report.model_aliases {
        writeln!(out, "The trace's {} was read as {}.", plain(alias), plain(model))?;
    }
    Ok(())
}

/// Only a job that neighbours have slowed has a row.
fn iterations_row(job: &JobReport) -> Option<[String; 6]> {
    if job.time_s.contention <= 0.0 {
        return None;
    }
    let times = job.iterations.as_ref()?;
    let [mean, p50, p95, p99] =
        [times.mean_s, times.p50_s, times.p95_s, times.p99_s].map(format_seconds);
    Some([job.name.clone(), times.count.to_string(), mean, p50, p95, p99])
}

fn printed_row(report: &Report<'_>, printed: &Printed) -> [String; 5] {
    let Printed { at_s, function, job, answer, text, .. } = printed;
    let job = job.map(|job| report.jobs.get(job).name).unwrap_or_default();
    [format_seconds(*at_s), function.clone(), job, answer.clone(), text.replace('\n', " ⏎ ")]
}

fn recorded_match(
    report: &Report<'_>,
    found: &MatchReport,
    out: &mut impl Write,
) -> io::Result<()> {
    const OWNERS_SHOWN: usize = 10;
    // A bad match is the finding.
    if found.is_close {
        writeln!(out, "{}", found.verdict())?;
    }
    if found.job_error_s == 0.0 {
        return writeln!(out);
    }
    if let Some([mean, owner, job]) = found.errors().map(|errors| errors.map(percent)) {
        writeln!(
            out,
            "Against the recorded mean wait, it is off by {mean} in the mean, {owner} by owner and {job} by job."
        )?;
    }
    if let Some(job) = found.first_difference.map(|position| report.jobs.get(position)) {
        let [recorded, replayed] = [job.recorded_wait_s, job.start_s.map(|it| it - job.submit_s)]
            .map(|wait| format_seconds(wait.unwrap_or(0.0)));
        let (name, submit) = (plain(&job.name), format_seconds(job.submit_s));
        writeln!(
            out,
            "The two first part at the job {name}, submitted at {submit}, which waits {replayed} and really waited {recorded}."
        )?;
    }
    let rows = found.owners.iter().take(OWNERS_SHOWN).map(|owner| {
        let name = Some(&*owner.name).filter(|name| !name.is_empty()).unwrap_or("-");
        let [recorded, replayed] =
            [owner.recorded_wait_s, owner.replayed_wait_s].map(format_seconds);
        [plain(name), owner.jobs.to_string(), recorded, replayed]
    });
    more_columns(["owner", "jobs", "recorded wait", "replayed wait"], rows.collect(), out)?;
    writeln!(out)
}

fn percent(share: f64) -> String {
    Unit::Share.show(share)
}

fn organisation_row(organisation: &OrganisationReport) -> [String; 7] {
    let name = Some(&*organisation.name).filter(|name| !name.is_empty()).unwrap_or("-");
    let parent = organisation.parent.as_ref().map(|parent| format!(" ({parent})"));
    [
        plain(&format!("{name}{}", parent.unwrap_or_default())),
        organisation.jobs.to_string(),
        percent(organisation.share),
        percent(organisation.entitlement),
        format_seconds(organisation.median_wait_s),
        format_seconds(organisation.p95_wait_s),
        organisation.preemptions.to_string(),
    ]
}

fn table_row(job: &JobReport) -> [String; 11] {
    let time = &job.time_s;
    let [waiting, compute, communication, contention, lost, jct] =
        [time.waiting, time.compute, time.communication, time.contention, time.lost, time.total()]
            .map(
                |seconds| {
                    if job.start_s.is_some() { format_seconds(seconds) } else { "-".to_owned() }
                },
            );
    let (name, model) = (plain(&job.name), plain(job.model.as_deref().unwrap_or("-")));
    let (state, gpus, submit) =
        (job.state.name().to_owned(), job.gpus.to_string(), format_seconds(job.submit_s));
    [name, model, state, gpus, submit, waiting, compute, communication, contention, lost, jct]
}

fn federated_row(job: &JobReport) -> Option<[String; 7]> {
    let federated = job.federated.as_ref()?;
    Some([
        plain(&job.name),
        federated.rounds.len().to_string(),
        format_seconds(federated.mean_round_s),
        percent(federated.wasted_share),
        format!("{:.2}", federated.mean_staleness),
        job.accuracy.map_or("-".to_owned(), percent),
        federated.time_to_target_s.map_or("-".to_owned(), format_seconds),
    ])
}

fn layout_row(job: &JobReport) -> Option<[String; 7]> {
    let it = job.transformer.as_ref()?;
    let [context, expert, chunks, micro_batch] =
        [it.context, it.expert, it.interleave, it.micro_batch].map(|size| size.to_string());
    let (sharding, recomputation) = (it.sharding.clone(), it.recomputation.clone());
    Some([plain(&job.name), context, expert, chunks, micro_batch, sharding, recomputation])
}

fn transformer_row(job: &JobReport) -> Option<[String; 16]> {
    let it = job.transformer.as_ref()?;
    let (split, of_step) = (it.step_split_s, |seconds| percent(seconds / it.step_s));
    Some([
        plain(&job.name),
        format!("{}×{}×{}", it.tensor, it.pipeline, it.data),
        format_seconds(it.step_s),
        format!("±{:.0}%", 100.0 * it.expected_error),
        format!("{:.0}", it.tokens_per_s),
        format!("{:.0}", job.tflops_per_gpu?),
        percent(it.model_flops_utilisation),
        format!("{:.0} GiB", it.memory_bytes / f64::from(1 << 30)),
        of_step(split.compute),
        of_step(split.bubble),
        of_step(split.tensor),
        of_step(split.context),
        of_step(split.expert),
        of_step(split.pipeline),
        of_step(split.data),
        of_step(split.contention),
    ])
}

/// A further table, for the jobs of one kind, if there are any.
fn more_columns<const N: usize>(
    header: [&str; N],
    rows: Vec<[String; N]>,
    out: &mut impl Write,
) -> io::Result<()> {
    if rows.is_empty() {
        return Ok(());
    }
    writeln!(out)?;
    columns(header, rows, 1, out)
}
