//! The engine's imports follow the picture in `docs/architecture.md`, so they form no circle.

use std::fs;
use std::path::Path;

/// From the bottom up. Each may import those before it, except those that it lists.
const LAYERS: [(&str, &[&str]); 14] = [
    ("base", &[]),
    ("scenario", &[]),
    ("topology", &[]),
    ("workload", &[]),
    ("network", &["workload"]),
    ("runtime", &["workload"]),
    ("programs", &[]),
    ("scheduler", &["network", "runtime", "programs"]),
    ("script", &["network", "runtime", "programs"]),
    ("report", &["script"]),
    ("sim", &[]),
    ("experiment", &[]),
    ("import", &[]),
    ("formats", &["import"]),
];

/// The code under a path, without its unit tests, which may run whole scenarios.
fn code(path: &Path) -> String {
    if path.is_dir() {
        return fs::read_dir(path).unwrap().map(|entry| code(&entry.unwrap().path())).collect();
    }
    let is_test = ["tests.rs", "scenario/reference.rs", "guest/reference.rs", "typescript.rs"]
        .iter()
        .any(|it| path.ends_with(it));
    let is_code = path.extension().is_some_and(|it| it == "rs") && !is_test;
    let text = if is_code { fs::read_to_string(path).unwrap() } else { String::new() };
    text.split("#[cfg(test)]\nmod tests {").next().unwrap().to_owned()
}

#[test]
fn each_layer_imports_only_from_below() {
    for (position, (layer, barred)) in LAYERS.iter().enumerate() {
        let code = code(&Path::new("src").join(layer));
        let lists = code.split("crate::{").skip(1).flat_map(|rest| rest.split('}').next());
        let is_nested = lists.clone().any(|list| list.contains('{'));
        assert!(
            !is_nested,
            "{layer} nests a list in `crate::{{…}}`, which hides the imports after it"
        );
        let listed = lists.flat_map(|list| list.split(',')).map(str::trim);
        let paths = code.split("crate::").skip(1).filter(|path| !path.starts_with('{'));
        for path in paths.chain(listed).filter(|path| !path.is_empty()) {
            let module = path.split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap();
            let is_below = LAYERS[..=position].iter().any(|(name, _)| *name == module);
            assert!(is_below && !barred.contains(&module), "{layer} imports {module}");
        }
    }
}
