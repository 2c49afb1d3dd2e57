//! The page in a real browser.

use report::Clock;
use serde_json::json;

use super::chromium::Chromium;
use super::example::night;
use crate::support::Sandbox;

/// It breaks out of an attribute, of `<title>` and of `<pre>`, runs a script and asks for a file.
const HOSTILE: &str = "\"'></title></pre><script>window.ran=1</script><img src=x.png>";
const UNFOLD: &str = "document.querySelectorAll('details').forEach(fold => fold.open = true)";

#[derive(Debug, PartialEq, Eq)]
enum Fault {
    ConsoleMessage,
    Request,
    ScriptRan,
    BecameMarkup,
}

fn hostile_page() -> String {
    let report = night(3, |field| format!("{field} {HOSTILE} `{HOSTILE}`"));
    report::page(&report, &Clock::utc()).unwrap()
}

fn open(sandbox: &Sandbox, page: &str) -> Chromium {
    sandbox.write("page.html", page);
    Chromium::showing(&sandbox.path("page.html"))
}

/// What is wrong with a page on which each of `texts` should be readable.
fn faults(browser: &mut Chromium, texts: &[String]) -> Vec<Fault> {
    browser.evaluate(UNFOLD);
    let shown = browser.evaluate("document.body.innerText");
    let is_text = texts.iter().all(|text| shown.as_str().unwrap().contains(text));
    let has_elements = browser.evaluate("document.querySelector('script, img') != null") == true;
    let has_run = browser.evaluate("'ran' in window") == true;
    let all = [
        (Fault::ConsoleMessage, !browser.console().is_empty()),
        (Fault::Request, browser.requests().len() != 1),
        (Fault::ScriptRan, has_run),
        (Fault::BecameMarkup, has_elements || !is_text),
    ];
    all.into_iter().filter(|(_, is_found)| *is_found).map(|(fault, _)| fault).collect()
}

fn hostile_fields() -> [String; 5] {
    ["prompt", "file name", "test name", "diff", "message"]
        .map(|field| format!("{field} {HOSTILE}"))
}

#[test]
#[ignore = "needs Chromium"]
fn markup_in_any_field_stays_text_and_nothing_is_loaded() {
    let sandbox = Sandbox::empty();
    let mut browser = open(&sandbox, &hostile_page());
    assert_eq!(faults(&mut browser, &hostile_fields()), [], "{:?}", browser.console());
}

#[test]
#[ignore = "needs Chromium"]
fn a_page_that_is_not_escaped_is_caught_and_its_policy_still_stops_the_script() {
    let sandbox = Sandbox::empty();
    let unescaped = hostile_page().replace("&lt;", "<").replace("&gt;", ">").replace("&#x2f;", "/");
    let found = faults(&mut open(&sandbox, &unescaped), &hostile_fields());
    assert!(
        found.contains(&Fault::BecameMarkup) && !found.contains(&Fault::ScriptRan),
        "{found:?}"
    );

    let without_policy = unescaped.replace("Content-Security-Policy", "nothing");
    assert_eq!(
        faults(&mut open(&sandbox, &without_policy), &hostile_fields()),
        [Fault::ConsoleMessage, Fault::Request, Fault::ScriptRan, Fault::BecameMarkup]
    );
}

#[test]
#[ignore = "needs Chromium"]
fn it_fits_a_phone_and_a_diff_opens_from_the_keyboard() {
    let sandbox = Sandbox::empty();
    let report = night(3, |field| field.replace(' ', "_").repeat(30));
    let mut browser = open(&sandbox, &report::page(&report, &Clock::utc()).unwrap());
    let phone = json!({"width": 360, "height": 740, "deviceScaleFactor": 1, "mobile": false});
    browser.call("Emulation.setDeviceMetricsOverride", phone);

    let reaches_diff = (0..30).any(|_| {
        browser.press("Tab", b'\t');
        browser.evaluate("document.activeElement.matches('.files summary')") == true
    });
    assert!(reaches_diff);
    let shows_diff = "document.querySelector('pre').checkVisibility()";
    assert_eq!(browser.evaluate(shows_diff), false);
    browser.press("Enter", b'\r');
    assert_eq!(browser.evaluate(shows_diff), true);

    browser.evaluate(UNFOLD);
    assert!(browser.evaluate("document.documentElement.scrollWidth").as_u64().unwrap() <= 360);
}
