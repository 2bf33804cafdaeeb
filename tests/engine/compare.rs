//! Comparisons, and the settings that variants change.

use serde_json::Value;
use tempfile::TempDir;
use trainyard::unstable::{
    Axis, Comparison, Figure, JobResult, Measurement, Row, Shared, Trim, Variant, Verdict,
    changed_settings, compare, gather, job_results, layout, measure, with_settings,
};
use trainyard::{Input, Simulation, simulate};

use crate::cli::{file, trainyard};
use crate::{ROUND_NUMBERS, assert_near};

/// On one host, `long` runs from 0 to 10 h, `short` to 12 h and `last` to 13 h.
pub const THREE_JOBS: &str = "
    cluster.levels = [{ name = 'rack', children = 1 }]
    jobs = [
        { name = 'long', organisation = 'a', gpus = 8, duration = '10 h' },
        { name = 'short', organisation = 'b', gpus = 8, duration = '2 h' },
        { name = 'last', organisation = 'b', gpus = 8, duration = '1 h' },
    ]
";
const HOUR: f64 = 3_600.0;

pub fn measured(input: &Input, trim: Trim) -> (Measurement, Vec<JobResult>) {
    let mut simulation = Simulation::new(input).unwrap();
    while simulation.advance() {}
    let ended = gather(&mut simulation);
    (measure(&ended, trim), job_results(&ended))
}

fn changed(scenario: &str, settings: &[(&str, &str)]) -> Input {
    with_settings(&Input::new(scenario), settings).unwrap()
}

fn compared(inputs: impl IntoIterator<Item = Input>) -> Comparison {
    let variants = (0..).zip(inputs).map(|(number, input): (u32, _)| {
        let run = measured(&input, Trim::default());
        (Variant { price: Some(2.0), ..Variant::new(number.to_string(), input) }, run)
    });
    let variants: Vec<_> = variants.collect();
    compare(&Vec::from_iter(
        variants.iter().map(|(it, (run, jobs))| (it, std::slice::from_ref(run), &jobs[..])),
    ))
}

fn row<'a>(rows: &'a [Row], key: &str, organisation: Option<&str>) -> &'a Row {
    rows.iter().find(|row| row.key == key && row.organisation.as_deref() == organisation).unwrap()
}

fn values(row: &Row, unit: f64) -> Vec<f64> {
    row.cells.iter().map(|cell| cell.value.unwrap() / unit).collect()
}

/// Under `sjf` the jobs end at 13, 3 and 1 h. On two hosts they end at 10, 2 and 3 h.
#[test]
fn a_comparison_agrees_with_schedules_worked_by_hand() {
    let settings = [&[][..], &[("policy.queue", "sjf")], &[("hosts", "+1")]];
    let found = compared(settings.map(|settings| changed(THREE_JOBS, settings)));
    let jct = row(&found.rows, "mean_jct_s", None);
    assert_eq!(values(jct, HOUR / 3.0), [35.0, 17.0, 15.0]);
    assert_near(jct.cells[1].difference.unwrap().change, -6.0 * HOUR);
    assert_near(jct.cells[2].difference.unwrap().relative.unwrap(), -20.0 / 35.0);
    assert_eq!(
        Vec::from_iter(jct.cells.iter().map(|it| it.is_better)),
        [None, Some(true), Some(true)]
    );
    let makespan = row(&found.rows, "makespan_s", None);
    assert_eq!(makespan.cells[1].difference.unwrap().verdict, Verdict::Same);

    // 8 GPUs for 13 h, and 16 for 10 h, at 2 an hour.
    let cost = row(&found.rows, "cost", None);
    assert_eq!(
        (values(cost, 1.0), cost.cells[2].is_better),
        (vec![208.0, 208.0, 320.0], Some(false))
    );
    let waits = |key, name| values(row(&found.organisations, key, Some(name)), HOUR);
    assert_eq!(waits("median_wait_s", "a"), [0.0, 3.0, 0.0]);
    assert_eq!(waits("median_wait_s", "b"), [10.0, 0.0, 0.0]);
    assert_eq!(waits("p95_wait_s", "b"), [12.0, 1.0, 2.0]);

    let sjf = &found.columns[1];
    let movers = sjf.gained.iter().chain(&sjf.lost);
    let movers: Vec<_> = movers.map(|it| (&*it.name, (it.after_s - it.before_s) / HOUR)).collect();
    assert_eq!(movers, [("last", -12.0), ("short", -9.0), ("long", 3.0)]);
    assert_eq!((found.columns[2].sooner, found.columns[2].later), (2, 0));
    let who =
        |words| &found.assumptions.iter().find(|it| it.text.contains(words)).unwrap().variants;
    assert_eq!((who("true duration"), who("Nothing fails")), (&vec!["1".to_owned()], &vec![]));
}

#[test]
fn a_variant_that_rejects_jobs_is_not_simply_faster() {
    let is_noted = |gpus| {
        let found =
            compared([Input::new(THREE_JOBS), changed(THREE_JOBS, &[("jobs.0.gpus", gpus)])]);
        found.notes.iter().any(|note| note.contains("not of the same jobs"))
    };
    assert!(is_noted("9") && !is_noted("7"));
    let (nothing_runs, _) =
        measured(&changed(THREE_JOBS, &[("cluster.gpus", "1")]), Trim::default());
    assert_eq!(nothing_runs.get(Figure::MeanJct), None);
}

/// Each variant runs a job of 8 GPUs for 10 h and one of 1 GPU for 1 h.
#[test]
fn a_variant_that_does_less_is_never_crowned() {
    let on = |hosts: u32, gpus: u32| {
        Input::new(format!(
            "cluster = {{ gpus = {gpus}, levels = [{{ children = {hosts} }}] }}
            jobs = [{{ gpus = 8, duration = '10 h' }}, {{ gpus = 1, duration = '1 h' }}]"
        ))
    };
    // The small cluster rejects the long job, so its mean is 1 h against 10.5 h and 5.5 h.
    let found = compared([on(1, 8), on(1, 4), on(2, 8)]);
    let said = found.finding(Figure::label, "variant", "*");
    assert!(said.starts_with("In “2”, mean JCT is 48% lower"), "{said}");
    assert!(said.ends_with("“1” is not ranked: it finishes 1 job against 2."), "{said}");
    assert_eq!(row(&found.rows, "mean_jct_s", None).cells[1].is_better, None);
}

#[test]
fn another_batch_is_other_work_in_time_and_not_in_rate() {
    let said = |length: &str| {
        let scenario = format!(
            "jobs = [{{ model = 'llama3-8b', gpus = 8, {length}, transformer = {{ tensor = 4, pipeline = 1, batch = 64 }} }}]"
        );
        let found = compared([
            Input::new(&scenario),
            changed(&scenario, &[("jobs.0.transformer.batch", "16")]),
        ]);
        let verdict = |key| row(&found.rows, key, None).cells[1].difference.unwrap().verdict;
        assert_eq!(
            [verdict("makespan_s"), verdict("tokens_per_s")],
            [Verdict::OtherWork, Verdict::Clear]
        );
        found.finding(Figure::label, "variant", "*")
    };
    // A step of 64 sequences of 8,192 has 524,288 tokens.
    assert!(said("iterations = 1").contains("But it trains on 131.1 k tokens against 524.3 k"));
    assert!(said("tokens = 524288").contains("But it has a batch of 16 against 64"));
}

#[test]
fn a_comparison_over_seeds_has_the_means_and_the_verdicts_of_a_sweep() {
    let printed = |words: &str| {
        let line = format!("{words} examples/capacity.toml --vary policy.queue=fifo,las --seeds 4");
        trainyard(&line.split(' ').collect::<Vec<_>>()).stdout
    };
    let (swept, compared) = (printed("sweep"), printed("compare --format csv"));
    let rows = swept.lines().filter(|row| row.starts_with("las,"));
    let due =
        rows.map(|row| row.split(',').nth(3).unwrap().parse::<f64>().unwrap()).sum::<f64>() / 4.0;
    let found = compared.lines().find_map(|row| row.strip_prefix("las,,mean_jct_s,")).unwrap();
    assert_near(found.split(',').next().unwrap().parse().unwrap(), due);
    let table = printed("sweep --format table");
    assert_eq!(found.ends_with("clear"), table.contains(" clear"), "{table}");
    let link = printed("compare --format link");
    assert_eq!(trainyard(&["compare", link.trim(), "--format", "csv"]).stdout, compared);
}

#[test]
fn jobs_are_matched_by_name_and_not_by_position() {
    let scenario = |first: &str, hours: u32| {
        let jobs = "{ name = 'x', gpus = 1, duration = '1 h' }, { name = 'x', gpus = 1, duration";
        Input::new(format!("jobs = [{first} {jobs} = '{hours} h' }}]"))
    };
    let found = compared([scenario("", 2), scenario("{ gpus = 1, duration = '9 h' },", 3)]);
    let column = &found.columns[1];
    assert_eq!((column.sooner, column.later, column.lost[0].job), (0, 1, 2));
}

#[test]
fn policies_that_know_true_durations_are_marked() {
    let knowing = |estimate: &str| {
        let input = Input::new(format!("jobs = [{{ gpus = 1, duration = '1 h' {estimate} }}]"));
        let all = Variant::each(&input, &Axis::parse("policy.queue").unwrap()).unwrap().into_iter();
        let marked = all.filter(|it| measured(&it.input, Trim::default()).0.knows_durations);
        marked.map(|it| it.name).collect::<Vec<_>>()
    };
    assert_eq!(knowing(", estimate = '3 h'"), ["srtf", "srsf"]);
    // Without an estimate, every policy that reads one is told the truth.
    let unmarked = ["fifo", "first-fit", "las"].map(String::from);
    let marked = knowing("");
    assert!(
        ["easy", "conservative", "sjf", "formula"]
            .iter()
            .all(|it| marked.contains(&it.to_string()))
    );
    assert!(!marked.iter().any(|name| unmarked.contains(name)));
    let backfilled = changed(THREE_JOBS, &[("policy.backfill", "easy")]);
    assert!(measured(&backfilled, Trim::default()).0.knows_durations);
}

#[test]
fn only_a_change_of_meaning_is_a_changed_setting() {
    let before = "name = 'a'\ncluster.gpus = 8\n[[jobs]]\ngpus = 1\nduration = '1 h'";
    let after = r#"{"name": "b", "policy": {"queue": "easy", "placement": "round-robin"},
        "jobs": [{"gpus": 1, "duration": "60 min"}, {"gpus": 2, "duration": "1.5 h"}]}"#;
    let changes = changed_settings(&Input::new(before), &Input::new(after).with_trace("t.csv", ""));
    let changes = changes.unwrap();
    let found = changes.iter().map(|it| (&*it.key, it.from.as_deref(), it.to.as_deref()));
    let due = [
        ("jobs.1", None, Some(r#"{ duration = "1.5 h", gpus = 2 }"#)),
        ("policy.queue", Some("fifo"), Some("easy")),
        ("trace", None, Some("t.csv")),
    ];
    assert_eq!(found.collect::<Vec<_>>(), due);
}

/// Two jobs share both uplinks and take about 240 ms, of which a slower update adds 1 ms.
#[test]
fn a_difference_that_the_fidelity_could_make_is_said_to_be_one() {
    let scenario = format!(
        "{ROUND_NUMBERS}\njobs = [{{ model = 'unit', iterations = 1, place = {{ 0 = 1, 4 = 1 }} }},
            {{ model = 'unit', iterations = 1, place = {{ 1 = 1, 5 = 1 }} }}]"
    );
    let verdict = |fidelity, change| {
        let at = ("network.fidelity", fidelity);
        let found = compared([changed(&scenario, &[at]), changed(&scenario, &[at, change])]);
        row(&found.rows, "mean_jct_s", None).cells[1].difference.unwrap().verdict
    };
    let (small, large) = (("models.unit.layers.0.update", "6 ms"), ("jobs.0.iterations", "5"));
    assert_eq!(verdict("flow", small), Verdict::WithinError);
    assert_eq!(verdict("flow", large), Verdict::Clear);
    assert_eq!(verdict("packet", small), Verdict::Clear);
}

#[test]
fn the_stated_error_covers_every_case_of_the_switchml_simulator() {
    for line in include_str!("../data/switchml-reference.jsonl").lines() {
        let mut case: Value = serde_json::from_str(line).unwrap();
        case["scenario"]["network"]["fidelity"] = "flow".into();
        let input = Input::new(case["scenario"].to_string());
        let stated = measured(&input, Trim::default()).0.error;
        for (position, job) in simulate(&input).unwrap().jobs.iter().enumerate() {
            let due = case["finish_ps"][position].as_f64().unwrap() / 1e12 - job.submit_s;
            let error = (job.time_s.total() / due - 1.0).abs();
            assert!(error <= stated + 1e-9, "{}: off by {error}, and {stated} stated", case["id"]);
        }
    }
}

#[test]
fn hosts_fill_the_last_rack_and_then_new_ones() {
    let children = |levels: &str, hosts| {
        let input = changed(&format!("cluster.levels = [{levels}]"), &[("hosts", hosts)]);
        let nodes = layout(&Simulation::new(&input).unwrap()).nodes;
        let under = |switch| {
            nodes
                .iter()
                .filter(|it| it.uplink.as_ref().is_some_and(|up| up.parent == switch))
                .count()
        };
        (0..nodes.len() as u32).map(under).filter(|count| *count > 0).collect::<Vec<_>>()
    };
    let (two, three) = ("{ children = 4 }, { children = 2 }", "{ children = 2 }, {}, {}");
    assert_eq!(children(two, "+16"), [4, 4, 4, 4, 4, 4, 6]);
    assert_eq!(children(two, "10"), [4, 4, 2, 3]);
    assert_eq!(children(two, "-5"), [3, 1]);
    assert_eq!(children("{ children = [2, 6, 3] }, { children = 3 }", "+4"), [2, 6, 6, 1, 4]);
    assert_eq!(children(three, "9"), [2, 2, 2, 2, 1, 2, 2, 1, 3]);
    for bad in ["0", "-8", "2.5", "many", "99999999999"] {
        let error = with_settings(&Input::default(), &[("hosts", bad)]).unwrap_err();
        assert!(error.message.contains("from 1 to 1000000"), "{error}");
    }
}

#[test]
fn load_brings_every_kind_of_job_sooner() {
    let input = Input::new(
        "workload = { multiply_load = 2, generate = { jobs = 3, models = {} } }
        jobs = [{ gpus = 1, duration = '1 s', submit = '1 h' }]",
    )
    .with_trace("t.csv", "submit,gpus,duration\n0,1,1\n80,1,1");
    let submits =
        |input: &Input| Vec::from_iter(simulate(input).unwrap().jobs.iter().map(|it| it.submit_s));
    let (before, after) =
        (submits(&input), submits(&with_settings(&input, &[("load", "4")]).unwrap()));
    assert_eq!(after[..3], [900.0, 0.0, 10.0]);
    assert!(before[5] > 0.0);
    assert_near(after[5], before[5] / 4.0);
}

#[test]
fn the_command_prints_a_table_and_its_link_gives_the_same() {
    let folder = TempDir::new().unwrap();
    let (today, sjf) = (
        file(&folder, "today.toml", THREE_JOBS),
        file(&folder, "sjf.toml", format!("policy.queue = 'sjf'\n{THREE_JOBS}")),
    );
    let words = ["compare", &today, &sjf, "--variant", "=two", "hosts=2", "--price", "2,2,1"];
    assert_eq!(trainyard(&words).code, Some(2));
    let words = words.map(|word| if word == "=two" { "+1 host" } else { word });
    let table = trainyard(&words).stdout;
    let lines: Vec<String> =
        table.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect();
    for due in [
        "today sjf* +1 host",
        "Mean JCT 11.7 h 5.67 h (-51.4%) 5.00 h (-57.1%)",
        "Cost 208.00 208.00 160.00 (-23.1%)",
        "cluster.levels.0.children: 1 -> 2",
        "long loses 3.00 h: 10.0 h -> 13.0 h",
    ] {
        assert!(lines.iter().any(|line| line == due), "no `{due}` in\n{table}");
    }
    let link = trainyard(&[&words[..], &["--format", "link"]].concat()).stdout;
    assert_eq!(trainyard(&["compare", link.trim()]).stdout, table);
    let csv =
        trainyard(&["compare", link.trim(), "--format", "csv", "--set", "jobs.0.duration=20 h"]);
    assert!(csv.stdout.contains("\n'+1 host,,makespan_s,72000,-10800,clear\n"), "{}", csv.stdout);
}

#[test]
fn a_link_holds_a_shared_trace_once_and_each_other_one_too() {
    let rows: String = (0..20_000_u64).map(|row| format!("{},1\n", row.pow(3) % 9_973)).collect();
    let input = Input::new("").with_trace("t.csv", rows);
    let mut shared = Shared::new(input.clone(), Default::default());
    let alone = shared.to_bytes().len();
    shared.variants = Variant::each(&input, &Axis::parse("policy.queue").unwrap()).unwrap();
    shared.variants.push(Variant { price: Some(0.0), ..Variant::new("none", Input::new("")) });
    shared.variants.push(Variant::new("other", Input::new("").with_trace("u.csv", "1,1")));
    assert!(shared.to_bytes().len() < alone + 500);
    assert_eq!(Shared::from_bytes(&shared.to_bytes()).as_ref(), Ok(&shared));

    shared.variants = vec![Variant::new("", Input::new("")); 33];
    assert!(Shared::from_bytes(&shared.to_bytes()).unwrap_err().message.contains("32 variants"));
}

#[test]
fn a_bad_comparison_exits_with_2_and_says_what_to_mend() {
    for (flags, said) in [
        ("", "say what to compare it with"),
        ("--variant a policy.queue=fifi", "the variant `a`: policy.queue: unknown queue policy"),
        ("--variant a hosts", "write KEY=VALUE"),
        (
            "--variant a hosts=9 --variant a hosts=10",
            "variant 3, `a`, has the name of an earlier one",
        ),
        ("--variant a workload.trace=other.csv", "Compare a scenario for each file"),
        ("--vary hosts=4", "needs 2 to 32 variants"),
        ("--vary hosts=4,5 --price 1,2,3", "3 prices for 2 variants"),
        ("--vary hosts=4,5 --price nan", "needs a price from 0"),
    ] {
        let line = format!("compare examples/capacity.toml {flags}");
        let output = trainyard(&line.split_whitespace().collect::<Vec<_>>());
        assert_eq!((output.code, &*output.stdout), (Some(2), ""), "{flags}");
        assert!(output.stderr.contains(said), "{}", output.stderr);
    }
}
