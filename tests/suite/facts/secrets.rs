use serde_json::json;

use super::files;
use crate::support::Sandbox;

/// No rule of redaction knows it, so only leaving its file unread keeps it out.
const UNMARKED: &str = "hunter2hunter2";

fn page(sandbox: &Sandbox) -> String {
    sandbox.tenter(&["report", "--html", "../page.html"]).exits(0);
    sandbox.read("../page.html")
}

#[test]
fn a_secret_file_stays_unread_under_another_name_and_behind_a_link() {
    let sandbox = Sandbox::calculator("$1 * 2");
    sandbox.write(".gitignore", ".env\nlocal/\n");
    sandbox.write("local/deep/prod.env", &format!("{UNMARKED} in a folder\n"));
    for (at, path) in [".env", "server.key", "client.key", "conf/local.txt"].iter().enumerate() {
        sandbox.write(path, &format!("{UNMARKED} {at}\n"));
    }
    sandbox.sh("ln -s conf/local.txt prod.env && git add -A && git commit -qm keys");
    sandbox.prompt("Rearrange.");
    sandbox.agent_does("cp .env copy.txt");
    sandbox.agent_does("cp local/deep/prod.env other.txt");
    sandbox.agent_does("mv server.key moved.txt");
    sandbox.agent_does("echo more >> prod.env");
    sandbox.agent_does("echo plain words >> calc.sh");
    sandbox.prompt("And the rest.");
    sandbox.agent_does("echo more >> moved.txt");
    sandbox.agent_does("mv client.key edited.txt && echo more >> edited.txt");

    let page = page(&sandbox);
    assert!(page.contains("plain words") && !page.contains(UNMARKED), "{page}");
    let second = files(&sandbox.report(&[])["work"][1]);
    assert_eq!(
        second,
        json!([["client.key", null, null], ["edited.txt", 2, 0], ["moved.txt", null, null]])
    );
}

#[test]
fn no_token_and_no_path_of_the_machine_is_in_the_facts() {
    let token = ["ghp", "abcdefghijklmnopqrstuvwxyz0123456789"].join("_");
    let sandbox = Sandbox::calculator("$1 * 2");
    sandbox.prompt(&format!("Use {token} in {}.", sandbox.path("calc.sh").display()));
    sandbox.agent_does(&format!("echo '# {token}' >> calc.sh && git commit -qam 'Use {token}'"));
    sandbox.stop("Used.");

    let report = sandbox.report(&[]);
    assert_eq!(report["work"][0]["request"], "Use [redacted] in calc.sh.");
    assert_eq!(report["work"][0]["commits"][0]["subject"], "Use [redacted]");
    assert!(!page(&sandbox).contains(&token));
    assert_eq!(sandbox.sh(&format!("grep -rl {token} .agent-workspace || true")), "");
}

#[test]
fn a_value_from_the_env_file_is_in_no_form() {
    let sandbox = Sandbox::calculator("$1 * 2");
    sandbox.write(".env", &format!("DB_PASSWORD={UNMARKED}\n"));
    sandbox.prompt("Connect.");
    sandbox.agent_does(&format!("echo '# {UNMARKED}' >> calc.sh"));
    sandbox.stop(&format!("QUESTION: Is {UNMARKED} right?"));
    let markdown = sandbox.tenter(&["report", "--markdown"]).says("right?").stdout;
    assert!(!(markdown + &page(&sandbox)).contains(UNMARKED));
}

#[test]
fn public_markdown_has_nothing_of_other_sessions_or_of_files_in_no_commit() {
    let sandbox = Sandbox::before_a_night();
    sandbox.sh("git branch before");
    sandbox.prompt(&format!("{}Acme Corp is leaving us next week.", "Some words. ".repeat(100)));
    sandbox.stop("QUESTION: Who knows that Acme Corp is leaving us?");
    let markdown = |more: &[&str]| sandbox.tenter(&[&["report", "--markdown"], more].concat());
    assert!(!markdown(&[]).says("Who knows").stdout.contains("Acme"));

    sandbox.tenter(&["work", "triple"]).says("Who knows");
    assert!(!markdown(&[]).stdout.contains("Who knows"));
    sandbox.write("my ideas.md", "Mine.\n");
    let body = markdown(&["--base", "before"]).says("are not committed").stdout;
    assert!(!body.contains("ideas"), "{body}");
}

#[test]
fn a_page_in_the_project_stays_out_of_git_and_makes_no_check_stale() {
    let sandbox = Sandbox::after_a_quiet_session();
    for _ in 0..2 {
        sandbox.tenter(&["report", "--html", "tests/my [1].html"]).exits(0);
    }
    assert_eq!(sandbox.sh("git status --short; grep -c html .git/info/exclude"), "1\n");
    assert_eq!(sandbox.report(&[])["checks"][0]["holds"], "now");
}
