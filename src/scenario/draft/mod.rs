//! Edits a scenario's text by key, keeping its comments and layout.

mod merge;

use std::fmt;

use serde_json::Value as Json;
use toml_edit::{Array, ArrayOfTables, DocumentMut, InlineTable, Item, Table, Value};

use super::read::{is_json, read_tree, toml_error};
use super::{Federated, Generator, HostGroup, Job, Level, Organisation, Scenario};
use crate::base::error::{Error, Result};
use crate::base::text::without_byte_order_mark;

/// Keys that hold text even when it looks like a number.
const TEXT_KEYS: &str = "name config currency stack host_names names reservation together after model \
    trace organisation parent user partition recorded_on queue_formula placement_formula script";

/// A scenario being edited. Its syntax is sound, but its settings need not be.
///
/// Keys are dotted paths, with list positions counted from 0: `cluster.levels.1.bandwidth`.
#[derive(Clone, Debug)]
pub struct Draft {
    /// The comment that the text opens with. It describes the whole scenario, so no edit moves it.
    opening: String,
    document: DocumentMut,
}

impl Draft {
    /// Reads TOML as it is, and JSON as the same scenario in TOML.
    pub fn read(text: &str) -> Result<Self> {
        let text = without_byte_order_mark(text);
        if !is_json(text) {
            let comments = text.split_inclusive('\n');
            let comments =
                comments.take_while(|line| line.starts_with('#') && line.ends_with('\n'));
            let (opening, rest) = text.split_at(comments.map(str::len).sum());
            let parse = |part: &str, start: usize| {
                part.parse::<DocumentMut>().map_err(|error| {
                    let span = error.span().map(|span| start + span.start..start + span.end);
                    toml_error(text, error.message(), span)
                })
            };
            parse(opening, 0)?;
            return Ok(Self { opening: opening.to_owned(), document: parse(rest, opening.len())? });
        }
        let mut document = DocumentMut::new();
        for (key, value) in read_tree(text)?.as_object().into_iter().flatten() {
            if let Some(value) = to_toml(value) {
                document[key] = as_section(value);
            }
        }
        Ok(Self { opening: String::new(), document })
    }

    /// A setting as [`Self::set`] would take it, if the text states it.
    pub fn get(&self, key: &str) -> Option<String> {
        self.item(key)?.clone().into_value().ok().map(shown)
    }

    /// The value that a setting has when the text does not state it.
    pub fn default_of(&self, key: &str) -> Option<String> {
        self.default_value(key).map(shown)
    }

    /// A setting, stated or by default.
    pub fn effective(&self, key: &str) -> Option<String> {
        self.get(key).or_else(|| self.default_of(key))
    }

    /// How many entries the list at `key` has, stated or by default.
    pub fn count(&self, key: &str) -> usize {
        match self.item(key) {
            Some(Item::ArrayOfTables(tables)) => tables.len(),
            Some(item) => item.as_array().map_or(0, Array::len),
            None => {
                self.default_value(key).as_ref().and_then(Value::as_array).map_or(0, Array::len)
            }
        }
    }

    /// The keys of the table at `key`.
    pub fn keys(&self, key: &str) -> Vec<String> {
        let table = self.item(key).and_then(Item::as_table_like);
        table.into_iter().flat_map(|table| table.iter()).map(|(key, _)| key.to_owned()).collect()
    }

    /// Sets `key` to what a person typed: a TOML value if it is one, and otherwise text.
    pub fn set(&mut self, key: &str, typed: &str) -> Result<()> {
        let name = key.rsplit('.').next().unwrap_or(key);
        let is_filter = key.starts_with("workload.only.");
        // Elsewhere, `qos` is a weight or the list of them all.
        let names_qos =
            name == "qos" && ["jobs.", "partitions."].iter().any(|it| key.starts_with(it));
        let is_text = TEXT_KEYS.split(' ').any(|it| it == name) || is_filter || names_qos;
        let takes_list = ["partition", "after", "recorded_on"].contains(&name) || is_filter;
        let is_text_or_list = |value: &Value| value.is_str() || takes_list && value.is_array();
        let value = toml_value(typed.trim()).filter(|value| !is_text || is_text_or_list(value));
        let mut value = value.unwrap_or_else(|| typed.into());
        let item = self.item_mut(key)?;
        *value.decor_mut() = item.as_value().map(|old| old.decor().clone()).unwrap_or_default();
        *item = if key == "workload.generate" { as_section(value) } else { Item::Value(value) };
        Ok(())
    }

    /// Appends `entry`, an inline TOML table, to the list at `key`.
    pub fn push(&mut self, key: &str, entry: &str) -> Result<()> {
        let not_a_list = || Error::at(key, "expected a list of tables.");
        let Ok(Value::InlineTable(entry)) = entry.parse() else { return Err(not_a_list()) };
        let item = self.item_mut(key)?;
        if !key.contains('.') && item.as_array().is_some_and(Array::is_empty) {
            *item = ArrayOfTables::new().into();
        }
        match item {
            Item::ArrayOfTables(tables) => tables.push(entry.into_table()),
            Item::Value(Value::Array(list)) => {
                list.push(entry);
                if list.iter().last().is_some_and(|last| last.decor().prefix().is_none()) {
                    one_per_line(list);
                }
            }
            _ => return Err(not_a_list()),
        }
        Ok(())
    }

    /// Removes a setting, so that it has its default, or an entry of a list. The comments around a
    /// setting stay, and those of a table go with it.
    pub fn remove(&mut self, key: &str) -> Result<()> {
        let (parent, last) = key.rsplit_once('.').unwrap_or(("", key));
        let position = last.parse::<usize>().ok().filter(|at| *at < self.count(parent));
        if position.is_none() && self.item(key).is_none() {
            return Ok(());
        }
        let has_own_line = self.item(parent).is_some_and(Item::is_table)
            && self.item(key).is_some_and(Item::is_value);
        if has_own_line && self.has_comments(parent, last) {
            return self.remove_from_its_line(key);
        }
        match (self.item_mut(parent)?, position) {
            (Item::ArrayOfTables(tables), Some(at)) => {
                tables.remove(at);
            }
            (Item::Value(Value::Array(list)), Some(at)) => {
                list.remove(at);
            }
            (item, _) => {
                if let Some(table) = item.as_table_like_mut() {
                    table.remove(last);
                }
            }
        }
        Ok(())
    }

    /// Gives each key of the table at `key` the name that `rename` makes of it.
    pub(crate) fn rename_keys(
        &mut self,
        key: &str,
        mut rename: impl FnMut(&str) -> String,
    ) -> Result<()> {
        let names = self.keys(key);
        if !names.is_empty()
            && let Some(table) = self.item_mut(key)?.as_table_like_mut()
        {
            let items: Vec<_> = names.iter().filter_map(|name| table.remove(name)).collect();
            for (name, item) in names.iter().zip(items) {
                table.insert(&rename(name), item);
            }
        }
        Ok(())
    }

    /// Whether there is a comment above the setting `name` of the table at `parent`, or after it.
    fn has_comments(&self, parent: &str, name: &str) -> bool {
        let setting =
            self.item(parent).and_then(Item::as_table).and_then(|it| it.get_key_value(name));
        setting.is_some_and(|(key, item)| {
            let around =
                [key.leaf_decor().prefix(), item.as_value().and_then(|it| it.decor().suffix())];
            around
                .into_iter()
                .flatten()
                .any(|text| text.as_str().is_some_and(|text| text.contains('#')))
        })
    }

    /// Cuts `key = value` out of the text, since in the document its comments would go with it.
    fn remove_from_its_line(&mut self, key: &str) -> Result<()> {
        // A value that is nowhere else in the text shows where the setting is.
        let text = self.to_string();
        let mut mark = "cut".to_owned();
        while text.contains(&mark) {
            mark.push('_');
        }
        self.set(key, &mark)?;
        let text = self.to_string();
        let (before, after) = text.split_once(&format!("\"{mark}\"")).expect("it was just set");
        let above = &before[..before.rfind('\n').map_or(0, |end| end + 1)];
        let after = after.trim_start_matches([' ', '\t']);
        *self = Self::read(&format!("{above}{}", after.strip_prefix('\n').unwrap_or(after)))?;
        Ok(())
    }

    fn item(&self, key: &str) -> Option<&Item> {
        steps(key).try_fold(self.document.as_item(), |item, step| match list_position(item, step) {
            Some(position) => item.get(position),
            None => item.get(step),
        })
    }

    /// The item at `key`. Missing tables on the way are made, and missing lists get their defaults.
    fn item_mut(&mut self, key: &str) -> Result<&mut Item> {
        let prefixes = key.match_indices('.').map(|(dot, _)| &key[..dot]).chain([key]);
        let default_lists: Vec<Option<Value>> =
            prefixes.map(|prefix| self.default_value(prefix).filter(Value::is_array)).collect();
        let mut item = self.document.as_item_mut();
        for (step, default_list) in steps(key).zip(default_lists) {
            if item.is_none() {
                let mut table = Table::new();
                table.set_implicit(true);
                *item = table.into();
            }
            let is_inline = item.is_inline_table();
            let next = match list_position(item, step) {
                Some(position) => item.get_mut(position),
                None if item.is_table_like() => item.get_mut(step),
                None => None,
            };
            let missing =
                || Error::at(key, format!("there is no `{step}` here. Lists count from 0."));
            item = next.ok_or_else(missing)?;
            if item.is_none() {
                let inline_table = is_inline.then(|| InlineTable::new().into());
                *item = default_list.or(inline_table).map_or(Item::None, Item::Value);
            }
        }
        Ok(item)
    }

    fn default_value(&self, key: &str) -> Option<Value> {
        let mut defaults = Scenario::default();
        let cluster = &mut defaults.cluster;
        let position = |step: usize| steps(key).nth(step).and_then(|at| at.parse::<usize>().ok());
        // A stated list does not inherit the default list: its entries have their own defaults.
        if key.starts_with("cluster.levels.") && self.item("cluster.levels").is_some() {
            cluster.levels = vec![Level::default()];
        } else if position(2).is_some_and(|at| at < cluster.levels.len()) {
            cluster.levels.rotate_left(position(2)?);
        } else if key.starts_with("cluster.levels.") {
            return None;
        }
        if key.starts_with("cluster.hosts.") {
            cluster.hosts.push(HostGroup::default());
        } else if key.starts_with("jobs.") {
            let mut federated = Box::<Federated>::default();
            match key.split_once(".federated.classes.") {
                Some((job, _)) if self.item(&format!("{job}.federated.classes")).is_some() => {
                    federated.classes = vec![Default::default()];
                }
                Some(_) => {
                    federated.classes.drain(..position(4)?.min(federated.classes.len()));
                }
                None => {}
            }
            let (parameter_server, federated) = (Some(Default::default()), Some(federated));
            let (transformer, collective) = (Some(Default::default()), Some(Default::default()));
            defaults.jobs.push(Job {
                parameter_server,
                federated,
                transformer,
                collective,
                ..Job::default()
            });
        } else if key.starts_with("failures.") {
            defaults.failures.push(Default::default());
        } else if key.starts_with("organisations.") {
            defaults.organisations.push(Organisation::default());
        } else if key.starts_with("workload.generate.") {
            defaults.workload.generate = Some(Generator::default());
        }
        let defaults = serde_json::to_value(defaults).ok()?;
        let found = steps(key).try_fold(&defaults, |value, step| match value {
            Json::Array(list) => list.first(),
            table => table.get(step),
        });
        to_toml(found?)
    }
}

impl fmt::Display for Draft {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.opening, self.document)
    }
}

/// People write `.05`, which TOML does not allow.
fn toml_value(typed: &str) -> Option<Value> {
    let with_zero = || format!("0{typed}").parse().ok().filter(Value::is_float);
    if typed.starts_with('.') { with_zero() } else { typed.parse().ok() }
}

fn steps(key: &str) -> impl Iterator<Item = &str> {
    key.split_terminator('.')
}

fn list_position(item: &Item, step: &str) -> Option<usize> {
    if item.is_array() || item.is_array_of_tables() { step.parse().ok() } else { None }
}

fn shown(value: Value) -> String {
    match value {
        Value::String(text) => text.into_value(),
        other => other.decorated("", "").to_string(),
    }
}

/// Converts a value. Null gives `None`, since TOML writes it by leaving the key out.
fn to_toml(json: &Json) -> Option<Value> {
    Some(match json {
        Json::Null => return None,
        Json::String(text) => text.into(),
        Json::Bool(_) | Json::Number(_) => {
            // A number too large for TOML stays, as text, so that reading it is refused.
            let text = json.to_string();
            text.parse().unwrap_or_else(|_| text.into())
        }
        Json::Array(values) => {
            let mut list: Array = values.iter().filter_map(to_toml).collect();
            one_per_line(&mut list);
            list.into()
        }
        Json::Object(entries) => {
            entries.iter().filter_map(|(key, value)| Some((key, to_toml(value)?))).collect()
        }
    })
}

/// Puts each table of a list on its own line, leaving alone those that have a comment before them.
fn one_per_line(list: &mut Array) {
    if list.is_empty() || !list.iter().all(Value::is_inline_table) {
        return;
    }
    let has_comment = |text: Option<&str>| text.is_some_and(|text| text.contains('#'));
    for table in list.iter_mut() {
        if !has_comment(table.decor().prefix().and_then(|prefix| prefix.as_str())) {
            table.decor_mut().set_prefix("\n  ");
        }
    }
    list.set_trailing_comma(true);
    if !has_comment(list.trailing().as_str()) {
        list.set_trailing("\n");
    }
}

/// A table as `[section]`, and a list of tables as `[[sections]]`.
fn as_section(value: Value) -> Item {
    let item = Item::Value(value).into_table().map_or_else(|other| other, Item::Table);
    item.into_array_of_tables().map_or_else(|other| other, Item::ArrayOfTables)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn edited(text: &str, edit: impl FnOnce(&mut Draft) -> Result<()>) -> String {
        let mut draft = Draft::read(text).unwrap();
        edit(&mut draft).unwrap();
        draft.to_string()
    }

    #[test]
    fn an_edit_keeps_comments() {
        let text = "# Mine\n[cluster]\ngpus = 8  # per host\n";
        let due = "# Mine\n[cluster]\ngpus = 2  # per host\n";
        assert_eq!(edited(text, |draft| draft.set("cluster.gpus", "2")), due);
    }

    #[test]
    fn a_qos_is_text_only_where_it_is_a_name() {
        let mut draft = Draft::read("jobs = [{}]").unwrap();
        draft.set("jobs.0.qos", "1").unwrap();
        draft.set("policy.weights.qos", "2").unwrap();
        let text = draft.to_string();
        assert!(text.contains("qos = \"1\"") && text.contains("qos = 2"), "{text}");
    }

    #[test]
    fn removing_a_setting_keeps_its_comments() {
        let text = "seed = 1\n\n[cluster]\n# Above\ngpus = 8  # after a cut\ncpus = 4\n# Dotted\nx.y = [\n1]\n";
        let removed = edited(text, |draft| {
            draft.remove("cluster.gpus")?;
            draft.remove("cluster.x.y")
        });
        assert_eq!(removed, "seed = 1\n\n[cluster]\n# Above\n# after a cut\ncpus = 4\n# Dotted\n");
    }

    #[test]
    fn the_opening_comment_stays_first() {
        let text = edited("# A lesson.\nname = 'a'\n[[jobs]]\n", |draft| {
            draft.remove("name")?;
            draft.remove("jobs.0")?;
            draft.set("name", "b")
        });
        assert_eq!(text, "# A lesson.\nname = \"b\"\n");
        assert_eq!(Draft::read("# One\n# Two\nseed = = 1").unwrap_err().line, Some(3));
    }

    #[test]
    fn a_fraction_needs_no_leading_zero() {
        assert_eq!(edited("", |draft| draft.set("jitter", ".05")), "jitter = 0.05\n");
    }

    #[test]
    fn editing_one_default_level_keeps_the_others() {
        let text = edited("", |draft| draft.set("cluster.levels.1.bandwidth", "10 Gbps"));
        let levels = Scenario::read(&text).unwrap().cluster.levels;
        let read: Vec<_> =
            levels.iter().map(|level| (&*level.name, level.bandwidth.map(|it| it.0))).collect();
        assert_eq!(read, [("rack", None), ("core", Some(10_000_000_000))]);
    }

    #[test]
    fn a_name_that_looks_like_a_number_stays_text() {
        assert_eq!(edited("", |draft| draft.set("name", "2024")), "name = \"2024\"\n");
    }

    #[test]
    fn jobs_come_and_go() {
        let text = edited("", |draft| {
            draft.push("jobs", "{ gpus = 1 }")?;
            draft.push("jobs", "{ gpus = 2 }")?;
            draft.set("jobs.1.place", "{ 0 = 2 }")?;
            draft.remove("jobs.0")
        });
        assert_eq!(text, "[[jobs]]\ngpus = 2\nplace = { 0 = 2 }\n");
    }

    #[test]
    fn json_becomes_the_same_scenario_in_toml() {
        let json = r#"{"seed": 7, "cluster": {"cpus": null, "levels": [{"children": [3]}]},
            "jobs": [{"duration": "1 h", "place": {"0": 1, "2": 4}}]}"#;
        let meaning = |text: &str| serde_json::to_value(Scenario::read(text).unwrap()).unwrap();
        assert_eq!(meaning(&Draft::read(json).unwrap().to_string()), meaning(json));
    }

    #[test]
    fn a_position_past_the_end_is_refused() {
        let error = Draft::read("").unwrap().set("jobs.3.gpus", "1").unwrap_err();
        assert!(error.message.contains("no `3`"), "{error}");
    }
}
