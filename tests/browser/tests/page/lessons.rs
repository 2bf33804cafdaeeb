//! A lesson, from Share to another site's page.

use fantoccini::Locator;
use serde_json::json;
use trainyard::unstable::{Shared, with_settings};
use trainyard::{Input, simulate};
use trainyard_browser::eventually;

use super::{SETTLED, choose, open_scenario};

const SCENARIO: &str = "cluster = { gpus = 1, levels = [{ children = 1 }] }
    jobs = [{ name = '<b>long', gpus = 1, duration = '5 h' }, { gpus = 1, duration = '1 h' }]";

#[tokio::test]
async fn a_lesson_shows_only_its_controls_in_another_sites_frame() {
    let page = open_scenario(SCENARIO).await;
    page.press("Share").await;
    page.client.find(Locator::Css(".maker summary")).await.unwrap().click().await.unwrap();
    for key in ["policy.queue", "seed", "jobs.0.duration"] {
        choose(&page, "lesson-control", key).await;
        page.press("Add control").await;
    }
    page.press("Remove run · Seed").await;
    let link = page.text("#lesson-link").await;
    assert_eq!(Shared::from_link(&link).unwrap().controls, ["policy.queue", "jobs.0.duration"]);

    let html = page.text("#lesson-frame").await;
    let other_site = link.split('#').next().unwrap().replace("127.0.0.1", "localhost");
    page.client.goto(&format!("{other_site}worker.js")).await.unwrap();
    page.script("document.body.innerHTML = arguments[0]", &[json!(html)]).await;
    page.client.enter_frame(0).await.unwrap();
    page.expect(".controls legend", "policy|<b>long").await;
    let shown = "return [...document.querySelectorAll('input:not([type=range]), select, textarea, nav button')]
        .filter((it) => it.checkVisibility() && !it.closest('.transport')).map((it) => it.id)";
    assert_eq!(page.script(shown, &[]).await, json!(["policy.queue", "jobs.0.duration"]));

    let entries = page.script("return history.length", &[]).await;
    choose(&page, "policy.queue", "srtf").await;
    let edited = with_settings(&Input::new(SCENARIO), &[("policy.queue", "srtf")]).unwrap();
    let finding = simulate(&edited).unwrap().finding;
    assert_ne!(finding, simulate(&Input::new(SCENARIO)).unwrap().finding);
    page.expect(&format!("{SETTLED} .finding"), &finding).await;
    eventually(async || {
        let address = page.script("return location.href", &[]).await;
        let shared = Shared::from_link(address.as_str().unwrap()).unwrap();
        (shared.input.scenario.contains("srtf") && shared.controls.len() == 2)
            .then_some(())
            .ok_or("the address is not the edited lesson".to_owned())
    })
    .await;
    assert_eq!(page.script("return history.length", &[]).await, entries);
}
