use serde_json::json;

use super::{column, files, none, text};
use crate::support::Sandbox;

fn turn(sandbox: &mut Sandbox, session: &str, file: &str) {
    sandbox.session = session.into();
    sandbox.prompt("Write a file.");
    sandbox.agent_writes(file, "1\n");
    sandbox.stop("Written.");
}

#[test]
fn the_latest_session_comes_unless_another_or_a_span_is_named() {
    let mut sandbox = Sandbox::calculator("$1 * 2");
    turn(&mut sandbox, "abc-first", "one.txt");
    turn(&mut sandbox, "abd-second", "two.txt");
    assert_eq!(sandbox.report(&[])["scope"]["name"], "abd-second");
    assert_eq!(files(&sandbox.report(&["ABC"])["work"][0]), json!([["one.txt", 1, 0]]));
    let both = column(&sandbox.report(&["--since", "1h"])["work"], "id");
    assert_eq!(both, json!(["turn 1 of abc-firs", "turn 1 of abd-seco"]));

    for (typed, complaint) in [("ab", "could be any of these"), ("zebra", "nothing matches")] {
        let said = sandbox.tenter(&["report", typed]).exits(2).stderr;
        assert!(said.contains(complaint), "{said}");
        assert!(said.contains("abc-first") && said.contains("abd-second"), "{said}");
    }
}

#[test]
fn a_neighbouring_projects_session_never_shows() {
    let mut sandbox = Sandbox::repository(&[("api/a.txt", ""), ("web/b.txt", "")]);
    let top = sandbox.root.clone();
    for part in ["api", "web"] {
        sandbox.root = top.join(part);
        sandbox.write(
            ".claude/tenter.toml",
            "[[check]]\nname = \"test\"\nkind = \"test\"\nrun = \"true\"\n",
        );
        sandbox.sh("tenter init");
        turn(&mut sandbox, &format!("in-{part}"), "new.txt");
    }
    sandbox.root = top.join("api");
    assert_eq!(sandbox.report(&[])["scope"]["name"], "in-api");
    assert_eq!(column(&sandbox.report(&["--since", "1h"])["work"], "id"), json!(["turn 1"]));
    sandbox.tenter(&["report", "in-web"]).exits(2);
}

#[test]
fn a_run_is_no_session_and_can_be_taken_back_whole() {
    let sandbox = Sandbox::before_a_night();
    sandbox.prompt("Hello.");
    sandbox.stop("Hello.");
    let routine = "description = \"Grow it\"\n\
        [[step]]\nname = \"note\"\ncommand = \"echo grown > note.txt\"\n\
        [[step]]\nname = \"grow\"\nagent = \"implementer\"\nprompt = \"grow.md\"\n\
        [[step]]\nname = \"checks\"\ncheck = \"all\"\n";
    sandbox.write(".claude/routines/grow/routine.toml", routine);
    sandbox.write(".claude/routines/grow/grow.md", "Task: Add triple\n");
    sandbox.sh("git add -A && git commit -qm routine");
    sandbox.tenter(&["run", "grow"]).exits(0);

    let report = sandbox.report(&[]);
    assert_eq!(report["scope"]["kind"], "run");
    assert_eq!(column(&report["work"], "title standing"), json!([["grow", "proven"]]));
    assert_eq!(files(&report["work"][0]), json!([["calc.sh", 3, 0], ["note.txt", 1, 0]]));
    let costs = column(&report["costs"], "role model input_tokens dollars");
    assert_eq!(costs, json!([["implementer", "sonnet", 12000, 0.25]]));
    assert!(report["costs"][0]["seconds"].is_number(), "{report:#}");
    assert_eq!(report["needs"], none());
    assert_eq!(sandbox.report(&["--since", "1h"])["work"].as_array().unwrap().len(), 2);

    sandbox.sh(text(&report["work"][0]["undo"]));
    assert_eq!(sandbox.sh("git status --short"), "");
}
