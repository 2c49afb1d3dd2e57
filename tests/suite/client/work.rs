//! `tenter work` and the coordinator, with the real client.

use serde_json::json;

use crate::board::file_of;
use crate::support::{Model, Sandbox, Turn, bash, call, run, say};
use crate::work::{statuses, subjects};

/// TAP for each `tests/NAME.sh` that is named, or for all.
const SUITE: &str = r#"[ $# = 0 ] && set -- tests/*.sh
echo "1..$#"
for test; do
  n=$((n + 1))
  sh "$test" && echo "ok $n - $test" || { echo "not ok $n - $test"; failed=1; }
done
exit ${failed:-0}
"#;

fn built(files: &[&str]) -> Turn {
    let files: Vec<_> =
        files.iter().map(|path| json!({"path": path, "change": "as asked"})).collect();
    call("StructuredOutput", json!({"summary": "Done, and all tests pass.", "files": files}))
}

fn step(name: &str, routine: &str, title: &str) -> String {
    format!("Step `{name}` of the routine `{routine}`.\n\nTask: {title}")
}

#[test]
#[ignore = "needs the Claude Code client"]
fn five_tasks_with_a_stale_one_a_liar_and_a_conflict_leave_the_board_and_the_log_true() {
    let tests = ["stale", "liar", "left", "right"]
        .map(|name| (format!("tests/{name}.sh"), format!("grep -q {name} words\n")));
    let files = tests.iter().map(|(path, text)| (path.as_str(), text.as_str()));
    let sandbox = Sandbox::project(
        &files.chain([("run.sh", SUITE), ("words", "stale\n")]).collect::<Vec<_>>(),
        "sh run.sh",
    );
    sandbox.add_task("base", "sh run.sh tests/base.sh", &[]);
    for name in ["left", "right", "stale", "liar"] {
        sandbox.add_task(name, &format!("sh run.sh tests/{name}.sh"), &["--after", "base"]);
    }
    let pass = || {
        call(
            "StructuredOutput",
            json!({"verdict": "PASS", "reasoning": "Nothing is amiss.", "findings": []}),
        )
    };
    let excuse = call(
        "StructuredOutput",
        json!({"failure": "None.", "causes": ["None."], "fix": "None.", "why": "It works."}),
    );
    // The liar's claim is sent back, since the record has its test failing on this very tree.
    let says_less = call("StructuredOutput", json!({"summary": "Done.", "files": []}));
    let wrote_test = call("StructuredOutput", json!({"summary": "One test."}));
    let model = Model::new([])
        .thread(
            &step("test", "task-test", "base"),
            [bash("echo 'test -f base' > tests/base.sh"), wrote_test],
        )
        .thread(&step("implement", "task", "base"), [bash("touch base"), built(&["base"])])
        .thread(&step("implement", "task", "left"), [bash("echo left >> words"), built(&["words"])])
        .thread(
            &step("implement", "task", "right"),
            [bash("echo right >> words"), built(&["words"])],
        )
        .thread(&step("implement", "task", "liar"), [built(&[]), says_less])
        .thread("Step `review`", [pass(), pass(), pass()])
        .thread("Step `repair`", vec![excuse; 5]);

    let ran =
        run(sandbox.command_with(&model, "tenter").args(["work", "--jobs", "2"]), "").exits(3);
    ran.says("already green").says("conflict with others in words").says("2 proven, 3 parked");
    let board = statuses(&sandbox);
    let (won, lost) = if board["left"] == "done" { ("left", "right") } else { ("right", "left") };
    assert_eq!(
        board,
        json!({"base": "done", won: "done", lost: "parked", "stale": "parked", "liar": "parked"})
    );
    assert_eq!(subjects(&sandbox), ["base", won]);
    assert_eq!(sandbox.read("words"), format!("stale\n{won}\n"));
    assert_eq!(
        sandbox.sh("git status --short -- ':!.claude/tasks'; sh run.sh tests/base.sh >&2"),
        ""
    );
    let kept = sandbox.sh("git log -p --branches='tenter/*' --not HEAD -- words");
    assert!(kept.contains(&format!("\n+{lost}\n")), "{kept}");
    assert!(model.told("Step `repair`").contains("tests/liar.sh"));
    sandbox.tenter(&["status"]).exits(3);
}

#[test]
#[ignore = "needs the Claude Code client"]
fn the_coordinator_closes_a_task_through_a_worker_and_can_write_nothing_itself() {
    let sandbox = Sandbox::with_answer("41");
    let id = sandbox.add_task("Know the answer", "sh tests/run.sh", &[]);
    sandbox.sh("tenter lesson 'Count twice.'; git add -A; git commit -qm board");
    let delegate =
        json!({"description": "Build", "prompt": "Make it 42.", "run_in_background": false});
    let model = Model::new([
        bash("tenter task claim && tenter task red answer"),
        bash("echo 42 > answer.txt"),
        bash(&format!("sed -i 's/status: open/status: done/' {}", file_of(&id))),
        bash("tenter task done answer --override 'Trust me.'"),
        bash("tenter task prove answer"),
        call("Agent", delegate),
        bash("tenter task prove answer && tenter task done answer --commit"),
        say("One task is proven, and none is open."),
    ]);
    let model = model.thread("Make it 42.", [bash("echo 42 > answer.txt"), say("Done.")]);
    let session = sandbox.claude(&model, "Clear the board.", &["--agent", "coordinator"]);
    assert_eq!(
        session.result()["permission_denials"].as_array().unwrap().len(),
        3,
        "{}",
        model.told("")
    );
    assert!(
        ["Count twice.", "expected 42, got 41"].iter().all(|text| model.told("").contains(text))
    );
    assert_eq!(subjects(&sandbox), ["board", "Know the answer"]);
    assert_eq!(
        (sandbox.sh("git status --short"), sandbox.shown(&id)["override"].is_null()),
        (String::new(), true)
    );
}
