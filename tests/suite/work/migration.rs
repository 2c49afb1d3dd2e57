//! Work that is kept in the ways of release 0.1.0 goes on from a branch.

use serde_json::json;

use super::{project, statuses, subjects, task, work};
use crate::board::file_of;
use crate::support::Sandbox;

/// Its worker does the second half.
fn two_halves(sandbox: &Sandbox) -> String {
    let id = task(sandbox, "a", "grep -q six shared && test -f rest", ("touch rest", "rest"), &[]);
    sandbox.sh(&format!("tenter task claim {id}; tenter task red {id}; tenter task release {id}"));
    id
}

#[test]
fn a_parked_patch_becomes_the_tasks_branch_once() {
    let sandbox = project();
    let id = two_halves(&sandbox);
    sandbox.sh(&format!("echo six >> shared; tenter task park {id} --shelve"));
    work(&sandbox, &[]).exits(3);
    assert!(sandbox.sh(&format!("git show tenter/{id}:shared")).ends_with("six\n"));
    let tip = sandbox.sh(&format!("git rev-parse tenter/{id}; git branch -qD tenter/{id}"));
    work(&sandbox, &[]).exits(3);
    assert_eq!(sandbox.sh("git branch --list 'tenter/*'"), "");

    sandbox.sh(&format!("git branch tenter/{id} {}; tenter task reopen {id}", tip.trim()));
    work(&sandbox, &[]).exits(0);
    assert!(sandbox.read("shared").ends_with("5\nsix\n") && sandbox.has("rest"));
}

#[test]
fn an_ignored_file_in_a_patch_reaches_no_branch() {
    let sandbox = project();
    sandbox.sh("echo .env > .gitignore; git add -A; git commit -qm ignore; echo HUSH=1 > .env");
    let id = two_halves(&sandbox);
    sandbox.sh(&format!(
        "echo six >> shared; tenter task park {id} --shelve
        git diff --no-index /dev/null .env >> \"$(ls .git/tenterhooks/*/parked/*.patch)\" || true"
    ));
    work(&sandbox, &[]).exits(3);
    assert_eq!(sandbox.sh(&format!("git diff --name-only HEAD tenter/{id}")), "shared\n");
}

#[test]
fn an_attempt_that_was_left_half_done_goes_on_without_the_persons_work() {
    for (in_worktree, closing) in [(false, false), (false, true), (true, false)] {
        let sandbox = project();
        sandbox.sh("sed s/1/mine/ shared > new; mv new shared");
        let id = two_halves(&sandbox);
        let mut folder = sandbox.root.clone();
        if in_worktree {
            let digest = &text::digest(folder.as_os_str().as_encoded_bytes())[..6];
            folder = sandbox.home.join(format!(".local/state/tenterhooks-worktrees/{digest}-{id}"));
            let there = folder.display();
            sandbox.sh(&format!(
                "git worktree add -q --detach '{there}'; cp -R shared .claude '{there}'; \
                 cd '{there}'; tenter task claim {id}; tenter task release {id}"
            ));
        }
        sandbox.sh(&format!("cd '{}'; echo six >> shared", folder.display()));
        sandbox.write("draft", "Mine.\n");
        if closing {
            sandbox.task(&["done", &id, "--override", "Killed before its commit."]).exits(0);
        }
        let begun = folder.join(format!(".agent-workspace/tasks/{id}/begun.json"));
        let attempt = json!({
            "version": 1, "id": id, "in_worktree": in_worktree, "closing": closing,
            "start": sandbox.json(&begun.to_string_lossy())["start"],
            "runs": {"task": {"id": "20270104-145912-task", "dollars": 1.0, "succeeded": false}},
            "landing": null, "parking": null, "written": ["shared"], "unsure": ["draft"],
        });
        sandbox.write(&format!(".agent-workspace/attempts/{id}.json"), &attempt.to_string());

        work(&sandbox, &[]).exits(3);
        assert_eq!(statuses(&sandbox), json!({"a": "waiting"}));
        assert_eq!(sandbox.read("shared") + &sandbox.read("draft"), "mine\n2\n3\n4\n5\nMine.\n");
        sandbox.sh("git checkout -q shared; tenter work");
        assert_eq!(subjects(&sandbox), ["a"]);
        let committed = sandbox.sh("git show --name-only --format=; cat shared");
        assert_eq!(committed, format!("{}\nrest\nshared\n1\n2\n3\n4\n5\nsix\n", file_of(&id)));
    }
}
