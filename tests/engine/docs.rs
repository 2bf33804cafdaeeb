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
        let table = format!("| `{}` | Meaning |\n|---|---|\n{rows}\n", menu.key);
        assert!(page.contains(&table), "docs/scenario.md lacks:\n{table}");
    }
}
