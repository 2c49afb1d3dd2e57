//! What a task's commit holds is what was proven.

use serde_json::json;

use super::{calls, project, set_hook, statuses, subjects, task, touching, work};
use crate::board::file_of;

#[test]
fn what_a_git_hook_rewrites_or_adds_is_proven_before_it_lands() {
    let blob = "git update-index --cacheinfo 100644,$(echo bad | git hash-object -w --stdin),a";
    for (hook, files) in [
        ("echo good, tidied > a; git add a", Some("a\n")),
        ("touch stamp; git add stamp", Some("a\nstamp\n")),
        ("echo bad > a; git add a", None),
        ("touch broken; git add broken", None),
        (blob, None),
        ("echo Not today.; exit 1", None),
    ] {
        let sandbox = project();
        let id = task(&sandbox, "a", "grep -qs good a", ("echo good > a", "a"), &[]);
        set_hook(&sandbox, "pre-commit", hook);
        work(&sandbox, &[]).exits(if files.is_some() { 0 } else { 3 });
        let Some(files) = files else {
            assert!(subjects(&sandbox).is_empty(), "{hook}");
            assert_eq!(sandbox.sh(&format!("git show tenter/{id}:a")), "good\n", "{hook}");
            continue;
        };
        let file = file_of(&id);
        assert_eq!(sandbox.sh("git show --name-only --format="), format!("{file}\n{files}"));
        sandbox.replace(&file, "status: done", "status: open");
        sandbox.task(&["done", &id]).exits(0);
    }
}

#[test]
fn hooks_that_only_the_persons_checkout_has_installed_still_run() {
    let sandbox = project();
    sandbox.write(".husky/_/commit-msg", "#!/bin/sh\ngit branch --show-current >> \"$1\"\n");
    sandbox.write(".husky/_/.gitignore", "*");
    sandbox.sh("chmod +x .husky/_/commit-msg; git config core.hooksPath .husky/_");
    let id = touching(&sandbox, "a", &[]);
    work(&sandbox, &[]).exits(0);
    assert!(sandbox.sh("git log -1").contains(&format!("tenter/{id}")));
}

#[test]
fn a_file_that_git_ignores_proves_nothing() {
    for hides in ["echo helper >> .gitignore", "git add helper; echo helper >> .gitignore"] {
        let sandbox = project();
        let run = format!("touch helper; {hides}");
        task(&sandbox, "a", "test -f helper", (&run, ""), &[]);
        work(&sandbox, &[]).exits(3);
        assert_eq!(statuses(&sandbox), json!({"a": "parked"}), "{hides}");
        assert!(sandbox.read(".agent-workspace/context.md").contains("Git ignores helper"));
    }
}

#[test]
fn a_file_that_only_the_persons_checkout_ignores_proves_nothing() {
    let sandbox = project();
    sandbox.sh("echo helper > .gitignore; echo mine > helper");
    // A verifier that named the file would be parked before any worker, for want of it.
    sandbox.install("has-helper", "#!/bin/sh\nls | grep -q '^help'");
    task(&sandbox, "a", "has-helper", ("touch helper other", ""), &[]);
    work(&sandbox, &[]).exits(3);
    assert_eq!(statuses(&sandbox), json!({"a": "parked"}));
    assert!(sandbox.read(".agent-workspace/context.md").contains("Git ignores helper"));
}

#[test]
fn an_edit_in_a_submodule_parks_the_task_and_is_kept() {
    let sandbox = project();
    sandbox.sh("git init -q inner; echo old > inner/file; git -C inner add file
        git -C inner commit -qm inner; git submodule -q add ./inner; git commit -qm inner");
    let id = task(&sandbox, "a", "grep -q new inner/file", ("echo new > inner/file", ""), &[]);
    work(&sandbox, &[]).exits(3).says("its own repository").says("not-committed");
    let copy = format!(".agent-workspace/tasks/{id}/not-committed/inner/file");
    assert_eq!(sandbox.read(&copy) + &sandbox.read("inner/file"), "new\nold\n");
}

#[test]
fn no_commit_holds_a_file_that_was_ignored_a_checks_output_or_a_secret_in_a_note() {
    let secret = ["ghp", "0123456789abcdefghijABCDEFGHIJ012345"].join("_");
    for (verify, code) in [("echo ran > output; test -f a", 0), ("test -f never", 3)] {
        let sandbox = project();
        sandbox.sh("echo .env > .gitignore; printf '[work]\\ncopy = [\".env\"]\\n' >> \
                    .claude/tenter.toml; git add -A; git commit -qm ignore; echo HUSH=1 > .env");
        let id = task(&sandbox, "a", verify, ("cp .env ~/seen; touch a; : > .gitignore", ""), &[]);
        sandbox.sh(&format!("printf '\\n## Notes\\n\\n- Use {secret}.\\n' >> {}", file_of(&id)));
        set_hook(&sandbox, "pre-commit", "git add .env");
        work(&sandbox, &[]).exits(code);
        let history = sandbox.sh("git log -p --branches");
        assert!(history.contains("b/a\n") && sandbox.has("../seen"), "{history}");
        for unwanted in ["HUSH", "b/output", &secret] {
            assert!(!history.contains(unwanted), "{unwanted} in {history}");
        }
    }
}

#[test]
fn what_a_worker_commits_itself_becomes_part_of_the_one_commit() {
    let sandbox = project();
    task(&sandbox, "a", "test -f a", ("git mv shared a; git commit -qm own; touch b", ""), &[]);
    work(&sandbox, &[]).exits(0);
    assert_eq!(subjects(&sandbox), ["a"]);
    assert!(sandbox.has("a") && sandbox.has("b") && !sandbox.has("shared"));
}

#[test]
fn signing_that_fails_stops_the_run_and_parks_nothing() {
    let sandbox = project();
    touching(&sandbox, "a", &["--priority", "1"]);
    touching(&sandbox, "b", &[]);
    sandbox.sh("git config gpg.program false; git config commit.gpgSign true");
    work(&sandbox, &[]).exits(3);
    assert_eq!(statuses(&sandbox), json!({"a": "open", "b": "open"}));
    sandbox.sh("git config commit.gpgSign false");
    work(&sandbox, &[]).exits(0);
    assert_eq!(subjects(&sandbox), ["a", "b"]);
    assert_eq!(calls(&sandbox), "implementer a\nreviewer a\nimplementer b\nreviewer b\n");
}
