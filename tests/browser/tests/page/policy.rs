//! The Content-Security-Policy.

use serde_json::json;

use super::{SETTLED, open_page};

/// Includes those from before it was called.
const VIOLATIONS: &str = "return new Promise((resolve) => {
        const seen = [];
        new ReportingObserver((reports) => seen.push(...reports), { types: ['csp-violation'], buffered: true }).observe();
        setTimeout(() => resolve(seen.map((report) => report.body.effectiveDirective)), 200);
    })";

#[tokio::test]
async fn a_run_breaks_no_rule_but_an_inline_script_does() {
    let (_, page) = open_page().await;
    page.drop_file("one.csv", "gpus,duration\n1,5").await;
    page.expect(&format!("{SETTLED} .scope"), "1 job finished").await;
    for button in ["Jobs", "TOML", "Share"] {
        page.press(button).await;
    }
    assert_eq!(page.script(VIOLATIONS, &[]).await, json!([]));

    let inline = "document.head.append(Object.assign(document.createElement('script'), { text: 'window.ran = true' }));
        return window.ran ?? false";
    assert_eq!(page.script(inline, &[]).await, false);
    assert_eq!(page.script(VIOLATIONS, &[]).await, json!(["script-src-elem"]));
}
