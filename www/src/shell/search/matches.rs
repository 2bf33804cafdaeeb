//! What a search finds, and in which order.

use std::collections::BTreeMap;

use trainyard::unstable::Selection;

use crate::editor::conventions::label;
use crate::editor::schema::{Setting, choices};
use crate::results::Run;
use crate::shell::manual::Page;
use crate::views::FACETS;
use crate::words::{counted, size};

/// The most matches of each kind, so that a thousand jobs do not bury one setting.
const MOST_OF_A_KIND: usize = 5;

#[derive(Clone, Debug, PartialEq)]
pub enum Target {
    Selection(Selection),
    /// A filter for the table of jobs.
    Filter(String),
    Setting(String),
    Manual(String),
}

pub struct Match {
    pub kind: &'static str,
    pub title: String,
    pub detail: String,
    pub target: Target,
}

/// How well something matches. The best comes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    Name,
    StartOfName,
    InName,
    InText,
}

/// What is searched for, in lower case.
struct Query(String);

impl Query {
    /// Every word must be in the name, or else in the name and the text together.
    fn fit(&self, name: &str, text: &str) -> Option<Fit> {
        let name = name.to_lowercase();
        let mut missing = self.0.split_whitespace().filter(|word| !name.contains(word)).peekable();
        if missing.peek().is_some() {
            let text = text.to_lowercase();
            return missing.all(|word| text.contains(word)).then_some(Fit::InText);
        }
        Some(match name.strip_prefix(&self.0) {
            Some("") => Fit::Name,
            Some(_) => Fit::StartOfName,
            None => Fit::InName,
        })
    }
}

/// The best few of `candidates`, which are described only once they have been chosen.
fn best<T>(
    candidates: impl Iterator<Item = (Option<Fit>, T)>,
    describe: impl Fn(T) -> Match,
) -> Vec<(Fit, Match)> {
    let mut found: Vec<_> = candidates.filter_map(|(fit, it)| Some((fit?, it))).collect();
    found.sort_by_key(|(fit, _)| *fit);
    found.into_iter().take(MOST_OF_A_KIND).map(|(fit, it)| (fit, describe(it))).collect()
}

pub fn all(query: &str, run: Option<&Run>, manual: &[Page]) -> Vec<Match> {
    let query = Query(query.trim().to_lowercase());
    if query.0.is_empty() {
        return Vec::new();
    }
    let mut found = run.map(|run| in_run(&query, run)).unwrap_or_default();
    found.extend(in_settings(&query));
    found.extend(in_manual(&query, manual));
    found.sort_by_key(|(fit, _)| *fit);
    found.into_iter().map(|(_, it)| it).collect()
}

fn in_run(query: &Query, run: &Run) -> Vec<(Fit, Match)> {
    let jobs = (0..).zip(&run.report.jobs).map(|(id, job)| (query.fit(&job.name, ""), (id, job)));
    let mut found = best(jobs, |(id, job)| Match {
        kind: "Job",
        title: job.name.clone(),
        detail: format!("{} · {}", size(job), job.state.name()),
        target: Target::Selection(Selection::Job(id)),
    });
    for facet in FACETS {
        let mut counts = BTreeMap::<&str, usize>::new();
        for value in run.report.jobs.iter().filter_map(facet.of) {
            *counts.entry(value).or_default() += 1;
        }
        found.extend(best(
            counts.into_iter().map(|it| (query.fit(it.0, ""), it)),
            |(value, jobs)| Match {
                kind: facet.name,
                title: value.to_owned(),
                detail: counted(jobs, "job"),
                target: Target::Filter(facet.filter(value)),
            },
        ));
    }
    let nodes =
        (0..).zip(&run.layout.nodes).map(|(id, node)| (query.fit(&node.name, ""), (id, node)));
    found.extend(best(nodes, |(id, node)| Match {
        kind: if node.height == 0 { "Host" } else { "Switch" },
        title: node.name.clone(),
        detail: if node.gpus > 0 {
            format!("{} × {}", node.gpus, node.gpu)
        } else {
            String::new()
        },
        target: Target::Selection(Selection::Node(id)),
    }));
    found
}

/// A setting is also found by its label and by the names of its choices.
fn in_settings(query: &Query) -> Vec<(Fit, Match)> {
    let settings =
        Setting::all().into_iter().filter(|(key, _)| key != "version").map(|(key, setting)| {
            let names: Vec<&str> = choices(&key).iter().map(|choice| choice.name).collect();
            let text = format!("{} {}", setting.meaning(), names.join(" "));
            let fits = [query.fit(&key, &text), query.fit(&label(&key), "")];
            (fits.into_iter().flatten().min(), (key, setting))
        });
    best(settings, |(key, setting)| Match {
        kind: "Setting",
        detail: setting.meaning(),
        target: Target::Setting(key.replace(".N.", ".0.")),
        title: key,
    })
}

fn in_manual(query: &Query, manual: &[Page]) -> Vec<(Fit, Match)> {
    let sections = manual.iter().flat_map(|page| page.sections.iter().map(move |it| (page, it)));
    best(sections.map(|it| (query.fit(&it.1.title, &it.1.text), it)), |(page, section)| Match {
        kind: "Manual",
        title: section.title.clone(),
        detail: page.title.clone(),
        target: Target::Manual(format!("{}#{}", page.file, section.anchor)),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_setting_is_found_by_its_name_its_meaning_or_a_choice() {
        for (query, key) in [
            ("Backfill", "policy.backfill"),
            ("jobs per gpu", "cluster.jobs_per_gpu"),
            ("ecmp", "network.routing"),
            ("preempts borrowers", "organisations.0.reclaim"),
        ] {
            assert_eq!(all(query, None, &[])[0].target, Target::Setting(key.to_owned()), "{query}");
        }
        assert!(all("no such words", None, &[]).is_empty());
    }
}
