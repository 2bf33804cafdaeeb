//! The engine as an npm package, outside the checkout.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use serde_json::Value;
use trainyard::{Input, simulate};
use trainyard_browser::dist;

const SCENARIO: &str = "jobs = [{ model = 'bert', gpus = 16, iterations = 10 }]";

fn output(folder: &Path, program: &str, arguments: &[&str]) -> String {
    let ran = Command::new(program).args(arguments).current_dir(folder).output().unwrap();
    assert!(ran.status.success(), "{}", String::from_utf8_lossy(&ran.stderr));
    String::from_utf8(ran.stdout).unwrap().trim().to_owned()
}

#[test]
fn the_package_gives_the_native_result_in_node_and_runs_the_manuals_scripts() {
    let folder = env::temp_dir().join(format!("trainyard-npm-{}", std::process::id()));
    fs::create_dir_all(&folder).unwrap();
    fs::write(folder.join("package.json"), "{}").unwrap();
    let pack = concat!(env!("CARGO_MANIFEST_DIR"), "/../../www/npm/pack.sh");
    let package = output(&folder, pack, &["."]);
    output(&folder, "npm", &["install", "--offline", "--no-audit", &package]);
    let script = "import init, { run } from 'trainyard';
        await init();
        console.log(run(process.argv[1]).summary.mean_jct_s);";
    let printed = output(&folder, "node", &["--input-type=module", "-e", script, SCENARIO]);
    let manual = [
        "docs/using.md",
        "docs/interfaces.md",
        "docs/policies.md",
        "docs/sharing.md",
        "www/npm/README.md",
    ];
    for page in manual.map(|page| fs::read_to_string(dist().join("..").join(page)).unwrap()) {
        assert!(page.contains("```js\n"));
        for rest in page.split("```js\n").skip(1) {
            let script = rest.split("```").next().unwrap().replace("./engine.js", "trainyard");
            output(&folder, "node", &["--input-type=module", "-e", &script]);
        }
    }
    fs::copy(dist().join("../www/npm/example.js"), folder.join("example.mjs")).unwrap();
    assert!(output(&folder, "node", &["example.mjs"]).ends_with("job for job: true"));
    fs::remove_dir_all(folder).unwrap();
    assert_eq!(printed.parse(), Ok(simulate(&Input::new(SCENARIO)).unwrap().summary.mean_jct_s));
}

#[test]
fn the_types_name_every_field_of_a_report() {
    fn check(value: &Value, types: &str) {
        for item in value.as_array().into_iter().flatten() {
            check(item, types);
        }
        for (key, inner) in value.as_object().into_iter().flatten() {
            assert!(types.contains(&format!(" {key}: ")), "add `{key}` to www/npm/report.d.ts");
            // These are keyed by names, not by fields.
            if !matches!(key.as_str(), "waiting_s" | "waited_for" | "model_aliases") {
                check(inner, types);
            }
        }
    }
    let types = fs::read_to_string(dist().join("engine.d.ts")).unwrap();
    for scenario in [
        include_str!("../../../../examples/shared-uplink.toml"),
        include_str!("../../../../examples/straggler.toml"),
        include_str!("../../../../examples/borrowing.toml"),
        include_str!("../../../../examples/two-llms.toml"),
        "cluster.cpus = 4\njobs = [{ sync = 'federated', cpus = 1, iterations = 1, federated.data = 'digits' }]",
    ] {
        check(&serde_json::to_value(simulate(&Input::new(scenario)).unwrap()).unwrap(), &types);
    }
}
