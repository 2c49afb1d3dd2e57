//! Each form of `tenter report`, for four projects that a person comes back to.

use regex_lite::Regex;

use super::normalise::normalise;
use crate::support::Sandbox;

/// What depends on the clock, beside what `normalise` replaces.
const VARYING: &[(&str, &str)] = &[
    (r"\d{4}-\d\d-\d\dT[\d:.]+Z", "[time]"),
    (r"--no-edit [0-9a-f]+", "--no-edit [hash]"),
    (r"\d{8}-\d{6}-\d+", "[night]"),
    (r"\d+ \w{3} \d{4}, [^)<\n]*UTC", "[period]"),
    (r"\d\d:\d\d(:\d\d)?", "[clock]"),
    (r"\b(\d+m )?\d+s\b", "[duration]"),
    (r#""seconds": [\d.e-]+"#, r#""seconds": "[duration]""#),
    // `report_forms::timeline` draws one from fixed times.
    (r"(?s)<figure class=.card timeline.*</figure>", "<figure>[timeline]</figure>"),
    (r"(?s)<style>.*</style>", "<style>[page.css]</style>"),
];

fn assert_forms(name: &str, sandbox: &Sandbox) {
    let page = sandbox.home.join("report.html");
    let printed = |arguments: &[&str]| sandbox.tenter(arguments).exits(0).stdout;
    printed(&["report", "--html", page.to_str().unwrap()]);
    let forms = [
        ("terminal", printed(&["report"])),
        ("json", printed(&["report", "--json"])),
        ("markdown", printed(&["report", "--markdown"])),
        ("page", std::fs::read_to_string(page).unwrap()),
    ];
    for (form, mut text) in forms {
        for (pattern, placeholder) in VARYING {
            text = Regex::new(pattern).unwrap().replace_all(&text, *placeholder).into_owned();
        }
        insta::assert_snapshot!(format!("{name}_{form}"), normalise(&text, sandbox));
    }
}

#[test]
fn nothing_yet() {
    assert_forms("nothing_yet", &Sandbox::with_nothing_yet());
}

#[test]
fn a_quiet_session() {
    assert_forms("a_quiet_session", &Sandbox::after_a_quiet_session());
}

#[test]
fn a_loss_and_a_cheat() {
    assert_forms("a_loss_and_a_cheat", &Sandbox::after_a_loss_and_a_cheat());
}

#[test]
fn a_night() {
    assert_forms("a_night", &Sandbox::after_a_night());
}
