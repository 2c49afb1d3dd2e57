//! The installed roles as subagents of the real client.

use serde_json::json;

use crate::roles::PLAN;
use crate::support::{Model, Sandbox, Turn, bash, call, say, write};

fn delegate(role: &str) -> Turn {
    call(
        "Agent",
        json!({
            "subagent_type": role,
            "description": role,
            "prompt": "Go.",
            "run_in_background": false,
        }),
    )
}

#[test]
#[ignore = "needs the Claude Code client"]
fn each_role_is_held_to_its_scope_and_its_hand_over() {
    let sandbox = Sandbox::with_answer("41");
    let account = |path| {
        let account = json!({"summary": "s", "files": [{"path": path, "change": "c"}]});
        bash(&format!("echo '{account}' > .agent-workspace/changes.json"))
    };
    let model =
        Model::new([delegate("planner"), delegate("fixer"), delegate("implementer"), say("Done.")])
            .thread(
                "You plan a change",
                [
                    write("x.txt", ""),
                    say("Done."),
                    write(".agent-workspace/plan.md", PLAN),
                    say("Done."),
                ],
            )
            .thread(
                "You fix one failure",
                [bash("echo 'echo ok 1' > tests/run.sh"), say("BLOCKED: no.")],
            )
            .thread(
                "You build what",
                [
                    bash("echo 42 > answer.txt"),
                    account("README.md"),
                    say("Done."),
                    account("answer.txt"),
                    say("Done."),
                ],
            );
    sandbox.claude(&model, "Find the answer.", &[]);

    assert_eq!((model.unused(), sandbox.sh("git status --short")), (0, " M answer.txt\n".into()));
    let planner = model.told("You plan a change");
    assert!(
        planner.contains("may write only .agent-workspace/plan.md")
            && planner.contains("it does not exist"),
        "{planner}"
    );
    assert!(model.told("You fix one failure").contains("the fixer may write anything but tests"));
    assert!(model.told("You build what").contains("it leaves out answer.txt"));
}
