//! The command line that repeats a result, for a POSIX shell. `source` is a link or a file's name.

use crate::experiment::search::Search;
use crate::experiment::sweep::Sweep;

pub fn run_command(source: &str) -> String {
    command("run", source, &[])
}

/// The variants are in the source, which is a link or a `.trainyard` file.
pub fn compare_command(source: &str) -> String {
    command("compare", source, &[])
}

pub fn sweep_command(source: &str, sweep: &Sweep) -> String {
    let mut flags: Vec<_> = sweep.axes.iter().map(|axis| ("vary", axis.to_string())).collect();
    flags.push(("seeds", sweep.seeds.to_string()));
    for (flag, share) in [("warm-up", sweep.trim.warm_up), ("drain", sweep.trim.drain)] {
        if share > 0.0 {
            flags.push((flag, share.to_string()));
        }
    }
    command("sweep", source, &flags)
}

pub fn search_command(source: &str, search: &Search) -> String {
    let aim = if search.goal.is_maximised { "maximise" } else { "minimise" };
    let mut flags = vec![(aim, search.goal.figure.key().to_owned())];
    flags.extend(search.requirements.iter().map(|it| ("require", it.to_string())));
    flags.extend(search.axes.iter().map(|axis| ("vary", axis.to_string())));
    flags.extend(search.price.map(|price| ("price", price.to_string())));
    if search.seeds > 1 {
        flags.push(("seeds", search.seeds.to_string()));
    }
    command("search", source, &flags) + if search.has_layouts { " --layouts" } else { "" }
}

fn command(verb: &str, source: &str, flags: &[(&str, String)]) -> String {
    let folder = if source.starts_with('-') { "./" } else { "" };
    let mut line = format!("trainyard {verb} {folder}{}", quoted(source));
    for (flag, value) in flags {
        let joint = if value.starts_with('-') { '=' } else { ' ' };
        line += &format!(" --{flag}{joint}{}", quoted(value));
    }
    line
}

/// No quoting keeps a terminal from obeying a pasted control character, so those are replaced.
fn quoted(word: &str) -> String {
    let word = word.replace(char::is_control, "\u{fffd}");
    shlex::try_quote(&word).expect("only a null cannot be quoted").into_owned()
}
