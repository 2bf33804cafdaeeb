//! The `--variant` flags. Clap's derive would run their words together.

use clap::error::ErrorKind;
use clap::{Arg, ArgAction, ArgMatches, Command};

use crate::load::key_and_value;

const FLAG: &str = "variant";

/// A variant, as changes to the scenario.
pub struct Edit {
    pub name: String,
    pub settings: Vec<(String, String)>,
}

pub struct Edits(pub Vec<Edit>);

impl clap::Args for Edits {
    fn augment_args(command: Command) -> Command {
        command.arg(
            Arg::new(FLAG)
                .long(FLAG)
                .value_names(["NAME", "KEY=VALUE"])
                .num_args(2..)
                .action(ArgAction::Append)
                .help("Adds a variant: the scenario with these settings, such as bigger hosts=+16"),
        )
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl clap::FromArgMatches for Edits {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let edits =
            matches.get_occurrences::<String>(FLAG).into_iter().flatten().map(|mut words| {
                let name = words.next().cloned().unwrap_or_default();
                let refusal = |fix: &str| {
                    let message = crate::print::plain(&format!("--{FLAG} {name}: {fix}"));
                    clap::Error::raw(ErrorKind::InvalidValue, message)
                };
                if name.contains('=') {
                    return Err(refusal(
                        "put a name without `=` first, as in --variant bigger hosts=+16",
                    ));
                }
                let settings = words.map(|word| key_and_value(word)).collect::<Result<_, _>>();
                Ok(Edit { settings: settings.map_err(refusal)?, name })
            });
        edits.collect::<Result<_, _>>().map(Self)
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|edits| *self = edits)
    }
}
