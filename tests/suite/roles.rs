//! The role templates, their scopes, and their hand-overs.

use serde_json::json;

use crate::support::{Answers, Sandbox, TAP_SUITE};

const RUST: &str = "pub fn one() -> u8 { 1 }\n\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn \
    is_one() { \
     assert_eq!(one(), 1); }\n}\n";
pub const PLAN: &str =
    "## Goal\nAnswer\n## Task 1: Answer\n- `answer.txt`: 42\nVerify: `sh tests/run.sh`\n";

fn project() -> Sandbox {
    let files = [
        ("tests/run.sh", TAP_SUITE),
        ("answer.txt", "42"),
        ("src/lib.rs", RUST),
        ("web/a.js", ""),
        ("web/a.test.js", ""),
        (".gitignore", "target\n"),
        ("target/x.o", ""),
    ];
    Sandbox::project(&files, "sh tests/run.sh")
}

#[test]
fn init_installs_the_roles_whose_own_examples_are_well_formed() {
    let sandbox = project();
    let example = |role: &str| {
        let page = sandbox.read(&format!(".claude/agents/{role}.md"));
        page.split("```").nth(1).unwrap().split_once('\n').unwrap().1.to_owned()
    };
    let plan = example("planner").replace("the ids of the tasks that must come first, or ", "");
    assert_eq!(formats::artifacts::Plan::parse(&plan).unwrap().tasks.len(), 1);
    assert_eq!(formats::artifacts::Review::parse(&example("reviewer")).unwrap().findings.len(), 1);
    assert_eq!(formats::artifacts::Changes::parse(&example("implementer")).unwrap().files.len(), 1);
    assert!(
        sandbox.has(".claude/review-checklist.md")
            && sandbox.read("CLAUDE.md").contains("`BLOCKED:`")
    );
}

#[test]
fn scopes_hold_for_shell_writes() {
    let sandbox = project();
    sandbox.write(".claude/tenter.toml", "[roles.scribe]\nwrites = [\"docs/\"]");
    sandbox.write("web/a.test.js", "// new");
    let cases = [
        ("tester", "echo x >> web/a.js", "deny"),
        ("tester", "sed -i s/1/2/ src/lib.rs", "deny"),
        ("tester", "cd web && cp a.test.js a.js", "deny"),
        ("tester", "mkdir -p e2e && echo x > e2e/b.js && rm -rf target && ls > /dev/stderr", ""),
        ("fixer", "python3 -c \"open('tests/run.sh', 'w').write('')\"", "deny"),
        ("fixer", "find . -name '*.test.js' -delete", "deny"),
        ("fixer", "mv web old", "deny"),
        ("fixer", "git checkout -- .", "deny"),
        ("fixer", "git checkout HEAD~1 -- tests", "deny"),
        ("fixer", "git restore --source=main tests/run.sh", "deny"),
        ("fixer", "git checkout HEAD~1 -- web/a.js", ""),
        ("reviewer", "git stash", "deny"),
        ("reviewer", "git stash list", ""),
        ("fixer", "sed -i s/1/2/ src/lib.rs", "deny"),
        ("fixer", "sed -i s/1/2/ web/a.js && find . -name '*.txt' | xargs sed -i s/a/b/", ""),
        ("reviewer", "git diff > $TMPDIR/diff; echo PASS > .agent-workspace/review-report.md", ""),
        ("reviewer", "touch answer.txt", "deny"),
        ("reviewer", "echo x > target/lcov.info", ""),
        ("reviewer", "echo x > coverage/unignored.info", "deny"),
        ("implementer", "echo PASS > .agent-workspace/review-report.md", "deny"),
        ("implementer", "echo x >> tests/run.sh", ""),
        ("scribe", "echo x > docs/a.md", ""),
        ("scribe", "echo x > README.md", "deny"),
        ("unlisted", "echo x > README.md", ""),
    ];
    for (role, command, decision) in cases {
        let answers = sandbox.agent_calls(role, "Bash", json!({"command": command}));
        assert_eq!(answers.decision(), decision, "{role}: {command}: {}", answers.to_agent());
    }
}

#[test]
fn tests_inside_a_source_file_are_told_from_the_source() {
    let sandbox = project();
    let edit = |role, old, new| {
        let input =
            json!({"file_path": sandbox.path("src/lib.rs"), "old_string": old, "new_string": new});
        sandbox.agent_calls(role, "Edit", input).decision()
    };
    assert_eq!(
        [edit("tester", "{ 1 }", "{ 2 }"), edit("tester", "(), 1)", "(), 2)")],
        ["deny", ""]
    );
    assert_eq!(
        [edit("fixer", "{ 1 }", "{ 2 }"), edit("fixer", "#[test]", "#[ignore]\n#[test]")],
        ["", "deny"]
    );
}

#[test]
fn a_stale_or_malformed_hand_over_goes_back_three_times_at_most() {
    let sandbox = project();
    sandbox.write(".agent-workspace/plan.md", PLAN);
    sandbox.sh("sleep 0.1");
    sandbox.as_agent("planner", "SubagentStart", json!({}));
    assert!(sandbox.agent_stops("planner", "Done.").to_agent().contains("it is from earlier work"));
    assert!(sandbox.agent_stops("planner", "QUESTION: which answer?").is_silent());
    sandbox.write(".agent-workspace/plan.md", &PLAN.replace("Verify", "Check"));
    assert!(
        sandbox
            .agent_stops("planner", "Done.")
            .to_agent()
            .contains("task 1 needs one line \"Verify")
    );
    sandbox.write(".agent-workspace/plan.md", &PLAN.replace('\n', "\r\n"));
    assert!(sandbox.agent_stops("planner", "Done.").is_silent());

    let stops = [(); 4].map(|()| sandbox.agent_stops("reviewer", "PASS"));
    assert_eq!(stops.each_ref().map(Answers::decision), ["block", "block", "block", ""]);
    assert!(
        stops[3]
            .to_person()
            .contains("review-report.md is not ready to hand over: it does not exist")
    );
}

#[test]
fn changes_json_is_held_against_the_implementers_own_diff() {
    let sandbox = project();
    sandbox.as_agent("implementer", "SubagentStart", json!({}));
    sandbox.agent_calls(
        "implementer",
        "Write",
        json!({"file_path": sandbox.path("web/b.js"), "content": "b"}),
    );
    sandbox.write("web/b.js", "b");
    sandbox.write("web/a.js", "the person's");
    let stop_with = |path: &str| {
        let account = json!({"summary": "s", "files": [{"path": path, "change": "c"}]});
        sandbox.write(".agent-workspace/changes.json", &account.to_string());
        sandbox.agent_stops("implementer", "Done.")
    };
    assert!(
        stop_with("src/lib.rs")
            .to_agent()
            .contains("leaves out web/b.js, which did change; it lists src/lib.rs")
    );
    assert!(stop_with("web/b.js").is_silent());
}
