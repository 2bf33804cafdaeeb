//! The scripts' language: its limits, its errors and what it prints.

use trainyard::unstable::{Draft, Shared, edit_script};
use trainyard::{Input, simulate};

use super::{THREE, mistake, run_script, scripted, starter, starts};

#[test]
fn a_script_without_end_is_stopped_at_its_line_within_its_memory() {
    for (body, why) in [
        ("loop { }", "steps"),
        ("loop { try { loop { } } catch { } }", "steps"),
        ("for i in 0..9000000000000000000 { }", "steps"),
        ("order(job)", "deep"),
        ("[1].map(|x| order(x))", "deep"),
        ("let a = []; loop { a.push(1); }", "steps"),
        ("let a = [1]; loop { a += a; }", "steps"),
        ("let a = [1]; loop { a = [a, a, a, a]; }", "steps"),
        ("let a = []; loop { a = [a]; }", "deep"),
        ("let s = \"x\"; loop { s += s; }", "steps"),
        ("let s = \"x\"; loop { s = `${[s, s]}`; }", "steps"),
        ("let m = #{}; for i in 0..1000000000 { m[`${i}`] = #{ a: i }; }", "steps"),
        ("let a = []; a.pad(9000000000000, 0); 0", "steps"),
        ("let a = []; a.pad(9000, 0); loop { let b = a; }", "steps"),
        ("let a = []; a.pad(100000, 0); for i in 0..1000000 { remember(i, a); }", "remembers"),
    ] {
        let mut error = None;
        let script = format!("// One.\nfn order(job) {{\n{body}\n}}");
        let memory = allocation_counter::measure(|| error = Some(mistake(THREE, &script)));
        let error = error.unwrap();
        assert!(error.message.contains(why) && error.in_script.unwrap()[0] == 3, "{body}: {error}");
        // The limit is 8 million cells of 16 bytes, and a growing list can have twice its room.
        assert!(memory.bytes_max < 256 << 20, "{body}: {}", memory.bytes_max);
    }
    assert!(mistake(THREE, "loop { } fn order(job) { 0 }").message.contains("steps"));
}

#[test]
fn a_script_reaches_nothing_outside_the_run() {
    for body in [
        "import \"x\" as x; 0",
        "eval(\"1\")",
        "timestamp()",
        "sleep(9); 0",
        "Fn(\"sleep\")",
        "2.0 ** 0.5",
    ] {
        assert_eq!(
            mistake(THREE, &format!("fn order(job) {{ {body} }}")).in_script.unwrap()[0],
            1,
            "{body}"
        );
    }
}

#[test]
fn an_error_is_placed_in_the_scenario_and_says_what_to_do() {
    let scenario = format!(
        "{THREE}[policy]\nqueue = 'script'\nscript = '''\nfn order(job) {{\n  job.gpu_count\n}}'''"
    );
    let error = simulate(&Input::new(&scenario)).unwrap_err();
    assert_eq!(scenario.lines().nth(error.line.unwrap() - 1), Some("  job.gpu_count"));
    assert!(error.message.contains("Did you mean `gpus`?"), "{error}");
    for (script, due) in [
        ("fn order(job) { 1 +", "Script is incomplete"),
        ("fn ordre(job) { 0 }", "Did you mean `order`?"),
        ("const preemtive = true; fn order(job) { 0 }", "Did you mean `preemptive`?"),
        ("fn order(job) { 0 } fn preempt(job) { true }", "`preempt`"),
        ("fn order(a, b, c) { 0 }", "as `fn order(job, cluster)`"),
        ("let n = 0; fn order(job) { n += 1; n }", "use `remember` and `recall`"),
        ("fn order(job) { [1].filter(|x| x < job.size).len() }", "`job` is not known here"),
        ("fn order(job) { options.rate }", "rate"),
        ("fn order(job) { print(job); throw \"no\" }", "no. It had printed: a"),
    ] {
        let message = mistake(THREE, script).message;
        assert!(message.contains(due), "{message}");
    }
    let unwritten = simulate(&Input::new("policy.placement = 'script'")).unwrap_err();
    assert!(unwritten.message.contains("write a script with `fn place`"));
}

#[test]
fn what_it_prints_is_beside_its_decision() {
    let report = run_script(
        THREE,
        "fn order(job) { print(`${job} of ${job.owner}`); print(2); [job.estimate_s, 1] }",
    );
    let last = &report.printed[2];
    assert_eq!(
        (last.job, &*last.function, &*last.answer, &*last.text),
        (Some(2), "order", "[10, 1]", "c of y\n2")
    );
    let chatty = run_script(THREE, "fn decide(c) { print(1); #{ wake_in_s: 0.1 } }");
    assert!(chatty.printed.len() == 1_000 && chatty.warnings[0].contains("left out"));
}

#[test]
fn it_has_the_manuals_functions_of_text() {
    let script = r#"fn order(job) {
        let it = "große";
        print([it.len(), it.starts_with("gr"), it.ends_with("gr"), it.contains("oß"), "x" in it]);
        0
    }"#;
    assert_eq!(run_script(THREE, script).printed[0].text, "[5, true, false, true, false]");
}

#[test]
fn options_reach_the_script_and_a_link_carries_both() {
    let input = scripted(
        &format!("{THREE}policy.options.sign = -1"),
        "fn order(job) { options.sign * job.id }",
    );
    let link = Shared::new(input, Default::default()).to_fragment().unwrap();
    let opened = Shared::from_link(&format!("#{link}")).unwrap().input;
    assert_eq!(starts(&simulate(&opened).unwrap()), [40.0, 10.0, 0.0]);
}

#[test]
fn a_function_that_no_key_chooses_is_warned_of() {
    let mut draft = Draft::read(THREE).unwrap();
    edit_script(&mut draft, &starter("sjf")).unwrap();
    assert_eq!(draft.get("policy.script"), Some(starter("sjf")));
    draft.set("policy.queue", "fifo").unwrap();
    let report = simulate(&Input::new(draft.to_string())).unwrap();
    assert_eq!(
        report.warnings,
        ["The script's `order` is not used, since `policy.queue` is `fifo`."]
    );
}
