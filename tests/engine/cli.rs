//! The `trainyard` command.

use std::fs;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

pub struct Output {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

pub fn trainyard(words: &[&str]) -> Output {
    let output = Command::new(env!("CARGO_BIN_EXE_trainyard")).args(words).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Output { code: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
}

pub fn file(folder: &TempDir, name: &str, contents: impl AsRef<[u8]>) -> String {
    let path = folder.path().join(name);
    fs::write(&path, contents).unwrap();
    path.to_str().unwrap().to_owned()
}

#[test]
fn the_json_report_keeps_its_promised_fields() {
    let folder = TempDir::new().unwrap();
    let scenario = file(
        &folder,
        "a.toml",
        "jobs = [{ name = 'a', gpus = 2, duration = '2 s', submit = '1 s' }]",
    );
    let report: Value =
        serde_json::from_str(&trainyard(&["run", &scenario, "--format", "json"]).stdout).unwrap();
    let time =
        r#"{"waiting": 0.0, "compute": 2.0, "communication": 0.0, "contention": 0.0, "lost": 0.0}"#;
    for (field, due) in [
        ("/fidelity", "\"flow\""),
        ("/summary/mean_jct_s", "2.0"),
        ("/summary/makespan_s", "2.0"),
        ("/summary/packets_sent", "0"),
        ("/jobs/0/name", "\"a\""),
        ("/jobs/0/gpus", "2"),
        ("/jobs/0/state", "\"finished\""),
        ("/jobs/0/submit_s", "1.0"),
        ("/jobs/0/start_s", "1.0"),
        ("/jobs/0/finish_s", "3.0"),
        ("/jobs/0/preemptions", "0"),
        ("/jobs/0/waiting_s", "{}"),
        ("/jobs/0/time_s", time),
    ] {
        assert_eq!(report.pointer(field), Some(&serde_json::from_str(due).unwrap()), "{field}");
    }
}

#[test]
fn a_link_runs_as_its_files_and_flags_do() {
    let source = [
        "examples/small-trace.toml",
        "--set",
        "policy.placement=pack",
        "--set",
        "cluster.levels.1.bandwidth=10 Gbps",
    ];
    let link = trainyard(
        &[&["link", "--files", "whole", "--base", "https://example.org/yard/"], &source[..]]
            .concat(),
    )
    .stdout;
    assert!(link.starts_with("https://example.org/yard/#"));
    let from_files = trainyard(&[&["run"], &source[..]].concat()).stdout;
    assert_eq!(trainyard(&["run", link.trim()]).stdout, from_files);
    assert_ne!(trainyard(&["run", source[0]]).stdout, from_files);
}

#[test]
fn a_link_cannot_name_a_file_to_read() {
    let input = trainyard::Input::new("workload.trace = 'examples/small-trace.csv'");
    let fragment =
        trainyard::unstable::Shared::new(input, Default::default()).to_fragment().unwrap();
    assert!(trainyard(&["run", &format!("#{fragment}")]).stderr.contains("is not loaded"));
}

#[test]
fn bad_input_exits_with_2_and_names_the_place() {
    let folder = TempDir::new().unwrap();
    let wrong = file(&folder, "wrong.json", "{\n\"policy\": {\"queue\": \"fifi\"}}");
    let (empty, latin) =
        (file(&folder, "empty.toml", ""), file(&folder, "latin.toml", b"name = 'Zo\xeb'"));
    let model = file(&folder, "config.json", "{\"hidden_size\": 4096}");
    for (words, said) in [
        (
            &["run", &wrong, "--set", "cluster.gpus=2"][..],
            "wrong.json: line 2, column 12, policy.queue: unknown queue policy",
        ),
        (
            &["link", &empty, "--set", "cluster.gpus=many"],
            "--set cluster.gpus=many: cluster.gpus: expected a whole number",
        ),
        (&["run", &empty, "--set", "pack"], "write KEY=VALUE"),
        (&["run", &latin], "latin.toml is not UTF-8"),
        (&["run", &model], "config.json: this is a Hugging Face model"),
        (&["run", "missing.toml"], "cannot read missing.toml"),
        (&["run", "https://example.org/#eJwrSS0u"], "its end is missing"),
    ] {
        let output = trainyard(words);
        assert_eq!((output.code, &*output.stdout), (Some(2), ""), "{words:?}");
        assert!(output.stderr.contains(said), "{}", output.stderr);
    }
}

#[test]
fn names_stay_text_in_a_spreadsheet_and_a_terminal() {
    let folder = TempDir::new().unwrap();
    let scenario = file(
        &folder,
        "a.toml",
        r#"jobs = [{ name = "=1,\u001b[2J", gpus = 1, duration = '2 s' }]"#,
    );
    let csv = trainyard(&["run", &scenario, "--format", "csv"]).stdout;
    assert_eq!(
        csv.lines().nth(1).and_then(|row| row.rsplitn(3, ',').last()),
        Some("\"'=1,\u{1b}[2J\",,1,finished,0.0,0.0,2.0,0.0,2.0,0.0,0.0,0.0,1.0,,,,")
    );
    let table = trainyard(&["run", &scenario]).stdout;
    assert!(table.contains("=1,\u{fffd}[2J") && !table.contains('\u{1b}'));
}

#[test]
fn shells_and_editors_get_the_commands_and_the_keys() {
    assert!(trainyard(&["completions", "bash"]).stdout.contains("--hardware"));
    let schema: Value = serde_json::from_str(&trainyard(&["schema"]).stdout).unwrap();
    assert_eq!(schema["properties"]["policy"]["properties"]["queue"]["enum"][0], "fifo");
}

#[test]
fn an_error_shows_its_line_and_names_its_key() {
    let folder = TempDir::new().unwrap();
    for (line, cause, marks) in [
        ("iterations = ", "`iterations` has no value", "^"),
        ("gpus = 2", "`gpus` is given twice", "| ^^^^"),
        ("gpu_count = 2", "Did you mean `gpus`?", "| ^^^^^^^^^"),
    ] {
        let scenario = file(&folder, "a.toml", format!("[[jobs]]\ngpus = 1\n{line}\n"));
        let said = trainyard(&["run", &scenario]).stderr;
        assert!(said.contains(cause) && said.trim_end().ends_with(marks), "{said}");
        assert!(said.contains(&format!("3 | {}", line.trim())), "{said}");
    }
    let trace = file(&folder, "a.csv", "gpus,duration\nmany,\u{1b}[2J");
    let said = trainyard(&["inspect", &trace]).stderr;
    assert!(said.contains("2 | many,") && !said.contains('\u{1b}'), "{said}");
}

#[test]
fn the_jobs_table_says_whose_each_job_is() {
    let folder = TempDir::new().unwrap();
    let trace = file(&folder, "a.swf", "1 0 30 60 4 -1 -1 4 600 -1 1 5 7 -1 1 -1 -1 -1");
    let scenario = file(&folder, "a.toml", "cluster.cpus = 4");
    let csv = trainyard(&["run", &scenario, "--trace", &trace, "--format", "csv"]).stdout;
    assert!(
        csv.contains(",user,organisation,partition,recorded_wait_s,cost,energy_mwh\n"),
        "{csv}"
    );
    assert!(csv.ends_with(",user-5,group-7,,30.0,,0.0\n"), "{csv}");
}
