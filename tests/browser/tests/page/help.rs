//! The manual, search, explanations and warnings.

use serde_json::json;
use trainyard_browser::Browser;

use crate::{SETTLED, open_page, open_scenario};

const TEAMS: &str = "cluster = { gpus = 8, levels = [{ children = 2 }], host_names = 'gpu[07-08]' }
transformers.mine.layers = 2
jobs = [
  { name = 'thesis', user = 'alice', gpus = 8, duration = '2 h' },
  { name = 'sweep', user = 'alice', gpus = 4, duration = '1 h' },
  { name = 'demo', user = 'bob', gpus = 2, duration = '3 h' },
]";

/// Searches by keyboard, and takes the first match once it is of this kind.
async fn find(page: &Browser, words: &str, kind: &str) {
    page.press("Find").await;
    page.type_keys(words).await;
    page.expect("#match-0 small", kind).await;
    page.type_keys("\n").await;
}

#[tokio::test]
async fn one_search_leads_to_jobs_users_hosts_settings_and_the_manual() {
    let page = open_scenario(TEAMS).await;
    page.expect(SETTLED, "3 jobs finished").await;
    for (words, kind, selector, due) in [
        ("demo", "Job", ".details h2", "demo"),
        ("gpu08", "Host", ".details h2", "gpu08"),
        ("alice", "User", ".filters small", "2 of 3"),
        ("jobs_per_gpu", "Setting", ".field:focus-within .hint", "cluster.jobs_per_gpu"),
        ("kv_heads", "Setting", ".field:focus-within .hint", "transformers.mine.kv_heads"),
        ("batsim", "Manual", ".manual article h1", "Traces"),
    ] {
        find(&page, words, kind).await;
        page.expect(selector, due).await;
    }
}

#[tokio::test]
async fn jobs_are_grouped_and_a_group_opens_as_a_filter() {
    let page = open_scenario(TEAMS).await;
    page.press("Jobs").await;
    page.click("[aria-label='Group the jobs'] [value=User]").await;
    // Alice's jobs hold 8 GPUs for 2 h and 4 for 1 h.
    page.expect(".groups tbody tr:first-child > *", "alice|2|20|").await;
    page.press("bob").await;
    page.expect(".filters small", "1 of 3").await;
    assert_eq!(page.text(".table tbody th").await, "demo");
}

#[tokio::test]
async fn every_link_within_the_manual_leads_to_a_heading() {
    let (_, page) = open_page().await;
    let broken = "return fetch(document.querySelector('[data-manual]').dataset.manual).then((it) => it.json()).then((pages) => {
        const places = pages.flatMap(({ file, sections }) => [file, ...sections.map((it) => `${file}#${it.anchor}`)]);
        return pages.flatMap(({ html }) => [...html.matchAll(/data-place=\"(.*?)\"/g)].map((it) => it[1]))
            .filter((place) => !places.includes(place));
    })";
    assert_eq!(page.script(broken, &[]).await, json!([]));

    let address = page.client.current_url().await.unwrap();
    page.press("Manual").await;
    page.click("[data-place^='for-operators.md']").await;
    page.expect(".manual article h1", "For operators").await;
    assert_eq!(page.client.current_url().await.unwrap(), address);
}

#[tokio::test]
async fn a_figure_is_explained_when_it_has_the_focus() {
    let (_, page) = open_page().await;
    page.click(".figures dl > :last-child").await;
    page.expect(".tooltip", "last").await;
}

#[tokio::test]
async fn a_warnings_button_applies_its_remedy() {
    let (_, page) = open_page().await;
    page.drop_file("two.csv", "gpus,submit,duration\n32,0,60\n8,0,60").await;
    page.press("Keep my cluster").await;
    page.expect(&format!("{SETTLED} .scope"), "1 job finished").await;
    page.press("Fit the cluster").await;
    page.expect(&format!("{SETTLED} .scope"), "2 jobs finished").await;
    assert_eq!(page.text(".warnings li").await, "");
}
