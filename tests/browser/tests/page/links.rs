//! Links and the address. A user's file enters them only by choice.

use trainyard::simulate;
use trainyard::unstable::{Shared, format_seconds};
use trainyard_browser::{Browser, eventually};

use crate::{SETTLED, files_stored, in_address, open_page, trace};

const DUMP: &str = "JobID|JobName|User|Account|Submit|Start|End|AllocTRES|Comment
1|thesis|alice|physics|2025-03-01T09:00:00|2025-03-01T09:00:00|2025-03-01T10:00:00|gres/gpu=1|urgent";
const NAMES: [&str; 4] = ["thesis", "alice", "physics", "urgent"];

/// Whether a link has the trace, and how many of its names.
fn held_by(link: &str) -> (bool, usize) {
    let shared = Shared::from_link(link).unwrap();
    let everything = format!("{shared:?}");
    (shared.input.trace.is_some(), NAMES.iter().filter(|name| everything.contains(**name)).count())
}

#[tokio::test]
async fn a_dump_enters_a_link_only_by_choice_and_reload_and_back_still_find_it() {
    let (_, page) = open_page().await;
    let scope = format!("{SETTLED} .scope");
    page.drop_file("dump.txt", DUMP).await;
    page.expect(&scope, "1 job finished").await;
    files_stored(&page).await;
    let address = page.client.current_url().await.unwrap();
    assert_eq!(held_by(address.as_str()), (false, 0));

    page.drop_file("dump.txt", "gpus,duration\n1,5\n1,5\n1,5").await;
    page.expect(&scope, "3 jobs finished").await;
    page.client.refresh().await.unwrap();
    page.expect(&scope, "3 jobs finished").await;
    page.client.back().await.unwrap();
    page.expect(&scope, "1 job finished").await;

    page.press("Share").await;
    assert_eq!(held_by(&page.expect("#share-link", "#").await), (false, 0));
    for (choice, due) in [(2, (true, 0)), (3, (true, NAMES.len())), (1, (false, 0))] {
        page.click(&format!(".choices label:nth-of-type({choice})")).await;
        eventually(async || match held_by(&page.expect("#share-link", "#").await) {
            held if held == due => Ok(()),
            held => Err(format!("choice {choice} gives {held:?}")),
        })
        .await;
    }

    let other = Browser::open(address.as_str()).await;
    other.expect("[role=alert]", "dump.txt is not loaded").await;
    other.drop_file("dump.txt", DUMP).await;
    other.expect(&scope, "1 job finished").await;
}

#[tokio::test]
async fn a_form_edit_and_a_dropped_trace_reach_another_browser_by_link() {
    let (address, page) = open_page().await;
    page.drop_file("sixty.csv", &trace()).await;
    page.press("Keep my cluster").await;
    page.fill("[id='cluster.levels.0.children']", "3").await;
    page.expect(&format!("{SETTLED} .scope"), "60 jobs finished on 12 GPUs").await;
    let figures = page.text(".finding, .figures dd").await;
    page.press("Jobs").await;
    page.press("JCT").await;
    page.click("tbody td").await;
    let details = page.expect(".details", "its time alone").await;
    page.press("Share").await;
    page.expect("dialog legend", "sixty.csv").await;
    page.click(".choices label:nth-of-type(2)").await;
    page.expect("dialog .caution", "stay as they are").await;
    let link = page.expect("#share-link", &address).await;

    let native = simulate(&Shared::from_link(&link).unwrap().input).unwrap();
    assert!(native.summary.p95_wait_s > 0.0 && native.summary.contention_share > 0.0);
    assert!(
        figures.starts_with(&format!(
            "{}|{}",
            native.finding,
            format_seconds(native.summary.mean_jct_s)
        )),
        "{figures}"
    );
    let longest =
        native.jobs.iter().max_by(|a, b| a.time_s.total().total_cmp(&b.time_s.total())).unwrap();
    assert_eq!(page.text(".details h2").await, longest.name);

    let other = Browser::open(&link).await;
    other.expect(&format!("{SETTLED} :is(.finding, .figures dd)"), &figures).await;
    assert_eq!(other.text(".details").await, details);
    other.press("TOML").await;
    other.expect(".cm-line", "children = 3,").await;
}

#[tokio::test]
async fn reload_and_back_keep_the_scenario() {
    let (_, page) = open_page().await;
    page.press("New seed").await;
    let new_seed = async || {
        Some(simulate(&in_address(&page).await?.input).unwrap().seed)
            .filter(|seed| *seed != 1)
            .ok_or("the address has the old seed".to_owned())
    };
    let seed = eventually(new_seed).await;
    page.client.refresh().await.unwrap();
    page.expect(".scope", &format!("seed {seed}")).await;
    page.client.back().await.unwrap();
    eventually(async || {
        page.text(".scope")
            .await
            .ends_with("seed 1")
            .then_some(())
            .ok_or("Back kept the seed".to_owned())
    })
    .await;
}
