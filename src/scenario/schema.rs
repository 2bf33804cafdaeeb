//! Makes `schema.json` from the scenario's types. `UPDATE_SNAPSHOTS=1` rewrites it.

use std::fs;

use schemars::generate::SchemaSettings;
use serde_json::{Value, json};

use super::Scenario;
use crate::unstable::MENUS;

fn schema() -> Value {
    let settings = SchemaSettings::draft07().with(|settings| settings.inline_subschemas = true);
    let mut schema = settings.into_generator().into_root_schema_for::<Scenario>().to_value();
    for menu in MENUS {
        let parts = menu.key.split('.');
        let pointer = parts
            .map(|part| if part == "N" { "/items".into() } else { format!("/properties/{part}") });
        let names: Vec<&str> = menu.choices.iter().map(|choice| choice.name).collect();
        // A scenario can add GPU types of its own.
        let keyword = if menu.key == "cluster.gpu" { "examples" } else { "enum" };
        schema.pointer_mut(&pointer.collect::<String>()).expect(menu.key)[keyword] = json!(names);
    }
    schema
}

fn keys<'a>(schema: &'a Value, found: &mut Vec<&'a str>) {
    let own = schema["properties"].as_object().into_iter().flatten();
    for (name, inner) in own {
        found.push(name);
        keys(inner, found);
    }
    for inner in ["items", "additionalProperties"].into_iter().filter_map(|part| schema.get(part)) {
        keys(inner, found);
    }
}

#[test]
fn the_file_follows_the_types() {
    let text = format!("{:#}\n", schema());
    if std::env::var_os("UPDATE_SNAPSHOTS").is_some() {
        return fs::write("src/scenario/schema.json", text).unwrap();
    }
    assert!(text == include_str!("schema.json"), "run the tests with UPDATE_SNAPSHOTS=1");
}

#[test]
fn the_manual_names_every_key() {
    let pages = fs::read_dir("docs")
        .unwrap()
        .filter_map(|page| fs::read_to_string(page.unwrap().path()).ok());
    let (manual, schema, mut all) = (pages.collect::<String>(), schema(), Vec::new());
    keys(&schema, &mut all);
    let is_named = |key: &str| {
        [format!("{key}`"), format!("{key} ="), format!("{key}]"), format!("{key}.")]
            .iter()
            .any(|form| manual.contains(form))
    };
    assert!(all.len() > 100);
    all.retain(|key| !is_named(key));
    assert_eq!(all, [""; 0]);
}
