//! The manual against the product.

use std::fs;

use trainyard::unstable::MENUS;
use trainyard::{Input, Simulation};

#[test]
fn every_scenario_in_the_manual_is_accepted() {
    let pages = fs::read_dir("docs")
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .chain(["README.md".into()]);
    let mut checked = 0;
    for page in pages.filter(|path| path.extension().is_some_and(|extension| extension == "md")) {
        for after_fence in fs::read_to_string(&page).unwrap().split("```toml\n").skip(1) {
            let error =
                Simulation::new(&Input::new(after_fence.split("```").next().unwrap())).err();
            assert_eq!(error, None, "{}", page.display());
            checked += 1;
        }
    }
    assert!(checked > 0);
}

/// A failure prints the table to paste into the page.
#[test]
fn the_reference_lists_every_registered_choice() {
    let page = include_str!("../../docs/scenario.md");
    for menu in MENUS {
        let rows: String = menu
            .choices
            .iter()
            .map(|choice| format!("| `{}` | {} |\n", choice.name, choice.summary))
            .collect();
        let table = format!("| `{}` | Meaning |\n|---|---|\n{rows}", menu.key);
        assert!(page.contains(&table), "docs/scenario.md lacks:\n{table}");
    }
}

#[test]
fn every_command_of_the_tutorial_runs_on_its_files() {
    let (folder, mut commands) = (tempfile::TempDir::new().unwrap(), 0);
    let parts: Vec<&str> = include_str!("../../docs/tutorial.md").split("```").collect();
    for [before, block] in parts.as_chunks().0 {
        if let Some(scenario) = block.strip_prefix("toml\n") {
            let name = before.rsplit('`').nth(1).unwrap();
            crate::cli::file(&folder, name, scenario);
        }
        for line in block.strip_prefix("sh\n").into_iter().flat_map(str::lines) {
            let output = std::process::Command::new(env!("CARGO_BIN_EXE_trainyard"))
                .args(&shlex::split(line).unwrap()[1..])
                .current_dir(&folder)
                .output()
                .unwrap();
            assert!(output.status.success() && !output.stdout.is_empty(), "{line}: {output:?}");
            commands += 1;
        }
    }
    assert!(commands > 0);
}
