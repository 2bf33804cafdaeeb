//! The `trainyard` command. Results go to standard output, and all else to standard error.

mod calibrate;
mod choices;
mod compare;
mod failure;
mod inspect;
mod journal;
mod load;
mod memory;
mod pool;
mod print;
mod progress;
mod run;
mod search;
mod shard;
mod share;
mod sweep;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use failure::{BadInput, Failure};
use trainyard::unstable::SCHEMA;

// With the system's allocator, page faults take much of a long trace's time.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Simulates a shared machine-learning cluster, and says where every second of every job went.
#[derive(Parser)]
#[command(version, disable_help_flag = true)]
struct Arguments {
    // The long form of help would give every option a paragraph, and fill several screens.
    /// Prints help
    #[arg(short, long, global = true, action = clap::ArgAction::HelpShort)]
    help: (),
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Runs a scenario and prints its report
    Run(run::Request),
    /// Runs variants of a scenario, and prints them side by side
    Compare(compare::Request),
    /// Runs a scenario for each value of some settings and each seed, on every core
    Sweep(sweep::Request),
    /// Finds the settings or the layout that minimise or maximise a figure, under requirements
    Search(search::Request),
    /// Fits a software stack to the measured steps of transformer jobs
    Calibrate(calibrate::Request),
    /// Says what a trace holds, or makes a scenario of a cluster's own files
    Inspect(inspect::Request),
    /// Runs a scenario, and prints a small one of the jobs that were running at one moment
    Closer(run::Closer),
    /// Prints a link that opens the scenario on the page
    Link(share::Link),
    /// Prints the scenario, with its flags applied, as TOML or a .trainyard file
    Export(share::Export),
    /// Lists the policies, fidelities and hardware that settings can name
    Choices(choices::Request),
    /// Prints the JSON Schema of scenarios, for editors
    Schema,
    /// Prints a script that completes these commands in a shell
    Completions { shell: clap_complete::Shell },
}

fn main() -> ExitCode {
    let mut out = io::BufWriter::with_capacity(1 << 18, io::stdout().lock());
    match answer(Arguments::parse().command, &mut out).and_then(|()| Ok(out.flush()?)) {
        Err(Failure::Input(BadInput { message, source_line })) => {
            print::aside(&format!("error: {}", print::plain(&message)));
            if let Some(source_line) = source_line {
                print::aside(&source_line);
            }
            ExitCode::from(2)
        }
        Err(Failure::Output(error)) if error.kind() != io::ErrorKind::BrokenPipe => {
            print::aside(&format!("error: cannot write the result: {error}"));
            ExitCode::FAILURE
        }
        _ => ExitCode::SUCCESS,
    }
}

fn answer(command: Command, out: &mut impl Write) -> Result<(), Failure> {
    match command {
        Command::Run(request) => request.answer(out),
        Command::Closer(request) => request.answer(out),
        Command::Choices(request) => request.answer(out),
        Command::Compare(request) => request.answer(out),
        Command::Sweep(request) => request.answer(out),
        Command::Search(request) => request.answer(out),
        Command::Calibrate(request) => request.answer(out),
        Command::Inspect(request) => Ok(request.answer(out)??),
        Command::Link(request) => request.answer(out),
        Command::Export(request) => request.answer(out),
        Command::Schema => Ok(out.write_all(SCHEMA.as_bytes())?),
        Command::Completions { shell } => {
            // The generator panics on a closed pipe, so it writes to memory.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "trainyard", &mut script);
            Ok(out.write_all(&script)?)
        }
    }
}
