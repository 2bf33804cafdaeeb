//! The `trainyard` command. Results go to standard output, and all else to standard error.

mod inspect;
mod load;
mod print;

use std::fmt::Write as _;
use std::io::{self, IsTerminal, Write};
use std::mem::ManuallyDrop;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use clap::{Parser, Subcommand};
use load::{BadInput, Source};
use print::Format;
use trainyard::unstable::{
    HARDWARE, LONGEST_FRAGMENT, MENUS, Shared, format_seconds, look_closer, parse_seconds,
};
use trainyard::{Input, Report, Simulation};

/// Simulates a shared machine-learning cluster, and says where every second of every job went.
#[derive(Parser)]
#[command(version, after_long_help = choices())]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Runs a scenario and prints its report
    #[command(after_long_help = choices())]
    Run {
        #[command(flatten)]
        source: Source,
        #[arg(long, value_enum, default_value_t)]
        format: Format,
    },
    /// Says what a trace holds, and what of it is skipped
    Inspect(inspect::Request),
    /// Runs a scenario, and prints a small one of the jobs that were running at one moment
    Closer {
        #[command(flatten)]
        source: Source,
        /// The moment, such as "36 h"
        #[arg(long, value_name = "TIME", value_parser = parse_seconds)]
        at: f64,
        #[arg(long, default_value = "flow", value_parser = ["flow", "packet"])]
        fidelity: String,
    },
    /// Prints a link that opens the scenario on the page
    Link {
        #[command(flatten)]
        source: Source,
        /// Where the page is served
        #[arg(long, value_name = "URL", default_value = "http://127.0.0.1:8080/")]
        base: String,
    },
}

fn main() -> ExitCode {
    let mut out = io::BufWriter::with_capacity(1 << 18, io::stdout().lock());
    let written = match Arguments::parse().command {
        Command::Run { source, format } => run(&source)
            .map(|(_, report)| print::report(&ManuallyDrop::new(report), format, &mut out)),
        Command::Closer { source, at, fidelity } => run(&source).and_then(|(input, report)| {
            let text = look_closer(&input.scenario, &report, at, &fidelity)
                .map_err(|error| BadInput(error.to_string()))?;
            Ok(write!(out, "{text}"))
        }),
        Command::Inspect(request) => request.answer(&mut out),
        Command::Link { source, base } => link(&source, &base).map(|link| writeln!(out, "{link}")),
    };
    match written.map(|written| written.and_then(|()| out.flush())) {
        Err(BadInput(message)) => {
            eprintln!("error: {}", print::plain(&message));
            ExitCode::from(2)
        }
        Ok(Err(error)) if error.kind() != io::ErrorKind::BrokenPipe => {
            eprintln!("error: cannot write the result: {error}");
            ExitCode::FAILURE
        }
        Ok(_) => ExitCode::SUCCESS,
    }
}

fn run(source: &Source) -> Result<(Input, Report), BadInput> {
    const LONG_RUN_SECONDS: f64 = 10.0;
    let (input, mut simulation) = source.load()?;
    if let Some(seconds) =
        simulation.estimated_seconds().filter(|seconds| *seconds > LONG_RUN_SECONDS)
    {
        let time = format_seconds(seconds);
        eprintln!(
            "note: simulating every packet will take about {time}. For a quick answer, add --set network.fidelity=flow"
        );
    }
    advance_with_progress(&mut simulation);
    let report = simulation.report();
    print::warnings(&report.warnings);
    // The process is about to end, which frees a long run far sooner than dropping it would.
    std::mem::forget(simulation);
    Ok((input, report))
}

fn advance_with_progress(simulation: &mut Simulation) {
    const CLEAR_LINE: &str = "\r\x1b[K";
    let is_watched = io::stderr().is_terminal();
    let mut last_shown = Instant::now();
    while simulation.advance() {
        if is_watched && last_shown.elapsed() > Duration::from_millis(250) {
            eprint!("{CLEAR_LINE}{:.0}% done", 100.0 * simulation.progress());
            last_shown = Instant::now();
        }
    }
    if is_watched {
        eprint!("{CLEAR_LINE}");
    }
}

fn link(source: &Source, base: &str) -> Result<String, BadInput> {
    let (input, _) = source.load()?;
    for file in input.trace.iter().chain(&input.data) {
        eprintln!(
            "note: the link holds all of {}, with any names in it.",
            print::plain(&file.name)
        );
    }
    let fragment = Shared::new(input, Default::default()).to_fragment().ok_or_else(|| {
        BadInput(format!(
            "this run needs a link of over {LONGEST_FRAGMENT} characters. Send its files, or open them on the page, where Share saves one .trainyard file."
        ))
    })?;
    Ok(format!("{}#{fragment}", base.split('#').next().unwrap_or(base)))
}

fn choices() -> String {
    let mut text = String::new();
    for menu in MENUS.iter().chain([&HARDWARE]) {
        let _ = writeln!(text, "{}:", menu.key);
        for choice in menu.choices {
            let _ = writeln!(text, "  {:22}{}", choice.name, choice.summary);
        }
    }
    text
}
