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
    sandbox.write(".gitignore", ".env\n");
    for (at, path) in [".env", "server.key", "client.key", "conf/local.txt"].iter().enumerate() {
        sandbox.write(path, &format!("{UNMARKED} {at}\n"));
    }
    sandbox.sh("ln -s conf/local.txt prod.env && git add -A && git commit -qm keys");
    sandbox.prompt("Rearrange.");
    sandbox.agent_does("cp .env copy.txt");
    sandbox.agent_does("mv server.key moved.txt");
    sandbox.agent_does("echo more >> prod.env");
    sandbox.agent_does("echo plain words >> calc.sh");
    sandbox.prompt("And the rest.");
    sandbox.agent_does("echo more >> moved.txt");
    sandbox.agent_does("mv client.key edited.txt && echo more >> edited.txt");

    let page = page(&sandbox);
    assert!(page.contains("plain words") && !page.contains(UNMARKED), "{page}");
    let second = files(&sandbox.report(&[])["work"][1]);
    assert_eq!(second, json!([["client.key", 0, 0], ["edited.txt", 0, 0], ["moved.txt", 0, 0]]));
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
