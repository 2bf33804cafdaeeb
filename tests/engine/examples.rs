//! The examples, through the command line.

use std::fs;

use trainyard::Report;

use crate::cli::trainyard;
use crate::snapshot::{SNAPSHOTS, snapshot};

fn example(file: &str, flags: &[&str]) -> Report {
    let output =
        trainyard(&[&["run", &format!("examples/{file}"), "--format", "json"], flags].concat());
    let shares_gpus = "warning: With shared GPUs, fixed-length jobs take their turns on a shared GPU, but keep their stated duration.\n";
    // Whether a note gives the time left depends on the machine's speed.
    let said: String =
        output.stderr.split_inclusive('\n').filter(|it| !it.contains("will take")).collect();
    assert_eq!(said, if file == "partitions.toml" { shares_gpus } else { "" }, "{file}");
    serde_json::from_str(&output.stdout).unwrap()
}

/// These are regression snapshots, not references. `UPDATE_SNAPSHOTS=1` rewrites them.
#[test]
fn reports_match_their_snapshots() {
    let files = fs::read_dir("examples")
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let mut files: Vec<String> = files.filter(|file| file.ends_with(".toml")).collect();
    files.sort();
    let found: String = files.iter().map(|file| snapshot(file, &example(file, &[]))).collect();
    if std::env::var_os("UPDATE_SNAPSHOTS").is_some() {
        return fs::write("tests/data/example-snapshots.txt", &found).unwrap();
    }
    assert!(found == SNAPSHOTS, "the examples now give:\n{found}");
}

#[test]
fn bytescheduler_beats_none() {
    let jct = |flags| example("bytescheduler.toml", flags).summary.mean_jct_s;
    assert!(jct(&[]) < 0.9 * jct(&["--set", "policy.collective=none"]));
}
