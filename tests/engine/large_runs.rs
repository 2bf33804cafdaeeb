//! Runs that are long or large: forecasts, refusals, summaries, and short cuts that change no result.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use tempfile::TempDir;
use trainyard::policy::Policies;
use trainyard::unstable::{Labour, forecast};
use trainyard::{Estimator, Input, JobState, Simulation, simulate};

use crate::cli::{file, trainyard};
use crate::run_as_written;

const TRAINYARD: &str = env!("CARGO_BIN_EXE_trainyard");
const DAYS_OF_PACKETS: &str =
    "network.fidelity = 'packet'\njobs = [{ model = 'bert', gpus = 16, iterations = 10_000_000 }]";

/// Three organisations ask for about twice what 16 GPUs can do.
fn overloaded(policy: &str) -> Input {
    Input::new(format!(
        "network.fidelity = 'off'
        cluster.levels = [{{ children = 2 }}]
        policy = {{ placement = 'pack', {policy} }}
        [workload.generate]
        jobs = 600
        jobs_per_hour = 24
        gpus = {{ 1 = 4, 2 = 2, 8 = 1 }}
        models = {{}}
        organisations = {{ a = 1, b = 2, c = 4 }}
        shortest = '1 min'
        longest = '3 h'"
    ))
}

/// A run that can be stepped works its formula out for every job at every pass.
#[test]
fn a_formula_gives_the_order_that_working_it_out_in_full_gives() {
    for formula in [
        "wait / estimate",
        "(wait / estimate)^3 * gpus",
        "sqrt(wait) - usage / 1000",
        "fair_share * 5000 + wait % 4000",
        "floor(wait / 3600) - held",
    ] {
        for backfill in ["none", "any", "easy", "conservative"] {
            let input = overloaded(&format!(
                "queue = 'formula', queue_formula = '{formula}', backfill = '{backfill}'"
            ));
            let plain = Simulation::with_policies(&input, &Policies::new().stepping()).unwrap();
            let [found, due] = [simulate(&input), plain.finish()].map(|report| {
                report.unwrap().jobs.iter().map(|job| job.start_s).collect::<Vec<_>>()
            });
            assert!(found == due, "{formula}, with {backfill}");
        }
    }
}

#[test]
fn a_forecast_names_what_takes_the_time() {
    for (scenario, labour) in [
        (DAYS_OF_PACKETS, Labour::Packets),
        (&DAYS_OF_PACKETS.replace("packet", "flow"), Labour::Transfers),
        (
            "jobs = [{ model = 'bert', gpus = 16, iterations = 1 }]
            policy = { collective = 'bytescheduler', chunk = 10 }",
            Labour::Probes,
        ),
        (
            "jobs = [{ sync = 'federated', gpus = 1, model = 'bert', iterations = 1_000_000, \
            federated = { clients = 10_000, per_round = 10_000 } }]",
            Labour::Rounds,
        ),
    ] {
        let forecast = forecast(&Simulation::new(&Input::new(scenario)).unwrap());
        assert_eq!((forecast.labour, forecast.seconds > 10.0), (labour, true), "{scenario}");
    }
    let small = Simulation::new(&overloaded("queue = 'easy'")).unwrap();
    assert!(forecast(&small).seconds < 1.0);
}

#[test]
fn every_command_says_first_how_long_it_will_take() {
    let folder = TempDir::new().unwrap();
    let scenario = file(&folder, "long.toml", DAYS_OF_PACKETS);
    let vary = ["--vary", "policy.queue=fifo,easy"];
    for (command, flags) in [
        ("run", &[][..]),
        ("sweep", &["--seeds", "2"]),
        ("compare", &vary),
        ("search", &[vary[0], vary[1], "--minimise", "mean_jct_s"]),
    ] {
        let mut child = Command::new(TRAINYARD);
        child.args([command, &scenario]).args(flags).stdout(Stdio::null()).stderr(Stdio::piped());
        let mut child = child.spawn().unwrap();
        let first = BufReader::new(child.stderr.take().unwrap()).lines().next().unwrap().unwrap();
        child.kill().and_then(|()| child.wait()).unwrap();
        assert!(first.starts_with("note: simulating every packet will take"), "{command}: {first}");
    }
}

/// Each of the 200,000 jobs lists a million hosts, which no machine has room for.
#[test]
fn a_run_that_would_not_fit_in_memory_is_refused_before_it_starts() {
    let folder = TempDir::new().unwrap();
    let scenario = "workload.generate = { jobs = 200_000, gpus = { 8000000 = 1 }, models = {} }
        cluster.levels = [{ children = 1_000 }, { children = 1_000 }]
        policy.placement = 'pack'";
    let output = trainyard(&["run", &file(&folder, "wide.toml", scenario)]);
    assert_eq!(output.code, Some(2));
    assert!(output.stderr.contains("Use fewer or smaller jobs"), "{}", output.stderr);
}

#[test]
fn the_limit_on_rounds_holds_however_it_is_reached() {
    let listed = "jobs = [{ sync = 'federated', gpus = 1, duration = '3000 d', model = 'googlenet', \
        federated = { rounds = 'deadline', deadline = '1 s' } }]";
    let error = simulate(&Input::new(listed)).unwrap_err();
    assert_eq!(error.key.as_deref(), Some("jobs.0.duration"));
    // 3,000 days have this many seconds.
    assert!(error.message.contains("259,200,000 rounds"), "{error}");

    let trace = "submit,gpus,model,iterations\n0,1,googlenet,1000001";
    let report = simulate(&Input::new("policy.sync = 'federated'").with_trace("a.csv", trace));
    assert_eq!(report.unwrap().jobs[0].state, JobState::Rejected);
}

#[test]
fn a_job_that_runs_out_of_clock_ticks_has_not_finished() {
    let report = run_as_written(
        "models.tiny.layers = [{ parameters = 1, forward = '1 us', backward = '1 us' }]
        jobs = [{ model = 'tiny', sync = 'parameter-server', gpus = 1, duration = '10 d' }]",
    );
    assert_eq!(report.jobs[0].state, JobState::Failed);
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_standard_error_loses_no_report() {
    let words = ["run", "examples/partitions.toml"];
    let (usual, full) = (trainyard(&words), std::fs::File::create("/dev/full").unwrap());
    assert!(usual.stderr.starts_with("warning"));
    let output = Command::new(TRAINYARD).args(words).stderr(full).output().unwrap();
    assert_eq!((output.status.code(), output.stdout), (Some(0), usual.stdout.into_bytes()));
}

/// The jobs run one after the other, so the last 20 have waited longest.
#[test]
fn the_table_of_a_large_run_lists_the_most_delayed_jobs() {
    let folder = TempDir::new().unwrap();
    let trace = format!("submit,gpus,duration\n{}", "0,8,60\n".repeat(101));
    let scenario = file(&folder, "a.toml", "cluster.levels = [{ children = 1 }]");
    let table = trainyard(&["run", &scenario, "--trace", &file(&folder, "a.csv", trace)]).stdout;
    assert!(table.contains("The 20 most delayed of 101 jobs"), "{table}");
    let names = table.lines().filter_map(|line| line.strip_prefix("row-")?.split(' ').next());
    assert!(names.map(|row| row.parse::<u32>().unwrap()).eq(82..=101), "{table}");
}

#[test]
fn help_fits_a_screen_and_choices_has_the_lists() {
    let help = trainyard(&["--help"]).stdout;
    assert!(help.lines().count() <= 24, "{help}");
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    for command in
        listed.map_while(|line| line.split_whitespace().next()).filter(|it| *it != "help")
    {
        let help = trainyard(&[command, "--help"]).stdout;
        assert!((1..=30).contains(&help.lines().count()), "{help}");
    }
    let choices = trainyard(&["choices", "policy.queue"]).stdout;
    assert!(choices.contains("  conservative ") && !choices.contains("  pack "), "{choices}");
    assert_eq!(trainyard(&["choices", "policy.queues"]).code, Some(2));
}

/// The bounds are regression bounds. The jobs are too quiet for the mean field to be chosen on merit.
#[test]
fn chunks_that_no_window_can_be_afforded_for_stay_near_flow() {
    let [due, found] = ["flow", "fast"].map(|fidelity| {
        run_as_written(&format!(
            "network.fidelity = '{fidelity}'
            policy = {{ collective = 'bytescheduler', placement = 'random-gpus' }}
            cluster.levels = [
              {{ children = 15, bandwidth = '200 Gbps' }}, {{ children = 8, bandwidth = '400 Gbps' }},
            ]
            [workload.generate]
            jobs = 64
            jobs_per_hour = 3000
            gpus = {{ 5 = 1 }}
            models = {{ bert = 2, vgg16 = 1, resnet50 = 1 }}
            shortest = '3 s'
            longest = '10 s'"
        ))
    });
    let late = || due.jobs.iter().zip(&found.jobs).skip(54);
    assert!(late().all(|(_, job)| !job.skipped_s.contains_key(&Estimator::Window)));
    assert!(late().any(|(_, job)| job.time_s.contention > 0.0));
    for (due, found) in late() {
        assert!((found.time_s.running() / due.time_s.running() - 1.0).abs() < 0.08, "{}", due.name);
    }
}

#[test]
fn the_memory_of_parameter_servers_grows_with_their_number() {
    let bytes = |servers: &str| {
        let scenario = format!(
            "cluster.levels = [{{ children = 100 }}, {{ children = 100 }}]
            jobs = [{{ model = 'bert', gpus = 80_000, iterations = 1, sync = 'parameter-server', {servers} }}]"
        );
        forecast(&Simulation::new(&Input::new(scenario)).unwrap()).bytes
    };
    assert!(bytes("name = 'one on each host'") > 1e10);
    assert!(bytes("parameter_server.servers = 2") < 1e8);
    assert!(bytes("parameter_server.hosts = [0]") < 1e8);
}
