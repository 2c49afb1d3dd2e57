//! A finished task lands, or waits on its branch.

use serde_json::json;

use super::{calls, meanwhile, project, statuses, subjects, task, touching, work};
use crate::board::file_of;
use crate::support::{Sandbox, shell_wait};

fn sixth_line(sandbox: &Sandbox) -> String {
    let run = "echo six >> shared; mkdir notes; echo task > notes/a";
    task(sandbox, "a", "grep -q six shared", (run, ""), &[])
}

#[test]
fn it_waits_rather_than_touch_anything_unsaved() {
    for (unsaved, reason) in [
        ("sed s/1/mine/ shared > new; mv new shared", "unsaved work in shared"),
        ("echo mine >> shared; git add shared; git show HEAD:shared > shared", "work in shared"),
        ("rm shared", "unsaved work in shared"),
        ("echo mine > notes", "unsaved work in notes"),
        ("mkdir notes; echo mine > notes/a; echo a > notes/.gitignore", "notes/a"),
        ("git update-index --assume-unchanged shared; echo mine >> shared", "shared"),
        ("echo 'Also this.' >> .claude/tasks/*.md", "you have edited its file"),
        ("git switch -qc other", "you have left"),
        ("git switch -q --detach", "you have left"),
        ("git -c sequence.editor='echo break >' rebase -qi HEAD", "you are rebasing"),
        ("git rev-parse HEAD > .git/MERGE_HEAD", "is under way"),
    ] {
        let sandbox = project();
        let id = sixth_line(&sandbox);
        let state = "git rev-parse HEAD; git ls-files -s; git status --short; \
                     cat shared notes notes/a .claude/tasks/* 2>&1 || true";
        let unsaved = unsaved.replace("*.md", &format!("{id}.md"));
        meanwhile(&sandbox, "a", &format!("{unsaved}; ({state}) > ~/before"));
        work(&sandbox, &[]).exits(3).says(reason).says(&format!("tenter task merge {id}"));
        assert_eq!(sandbox.sh(state), sandbox.read("../before"), "{unsaved}");
        assert!(sandbox.sh(&format!("git show tenter/{id}:shared")).ends_with("5\nsix\n"));
        assert_eq!(statuses(&sandbox), json!({"a": "waiting"}), "{unsaved}");
    }
}

#[test]
fn a_rebase_keeps_a_file_of_the_task_whose_like_the_person_ignores_by_now() {
    let sandbox = project();
    let id = sixth_line(&sandbox);
    let ignores = "mkdir notes; echo mine > notes/a; echo a > notes/.gitignore";
    meanwhile(&sandbox, "a", &format!("{ignores}; git commit -q --allow-empty -m mine"));
    work(&sandbox, &[]).exits(3).says("rebasing");
    assert_eq!(sandbox.sh(&format!("git show tenter/{id}:notes/a; cat notes/a")), "task\nmine\n");
}

#[test]
fn later_tasks_build_on_one_that_waits_and_the_told_command_merges_them() {
    let sandbox = project();
    sandbox.sh("echo mine >> shared");
    let first = sixth_line(&sandbox);
    work(&sandbox, &[]).exits(3);
    sandbox.tenter(&["status"]).exits(3).says("1 waiting").says(&format!("tenter/{first}"));
    sandbox.task(&["claim", &first]).exits(1).says("is finished");

    let copies = ("cp notes/a b", "b");
    let second = task(&sandbox, "b", "test -s b", copies, &["--after", &first]);
    work(&sandbox, &[]).exits(3).says("2 waiting");
    assert_eq!(calls(&sandbox), "implementer a\nreviewer a\nimplementer b\nreviewer b\n");

    sandbox.sh("git checkout -q shared");
    sandbox.sh(sandbox.shown(&second)["merge_command"].as_str().unwrap());
    assert_eq!(subjects(&sandbox), ["a", "b"]);
    sandbox.tenter(&["status"]).exits(0).says("2 proven");
    work(&sandbox, &[]).exits(0);
    assert_eq!(subjects(&sandbox), ["a", "b"]);
    assert_eq!(sandbox.sh("git branch --list 'tenter/*'"), "");
}

#[test]
fn the_told_command_changes_nothing_until_it_can_merge_and_leaves_the_stash_alone() {
    let state = "git ls-files -s; git status --short; cat shared .claude/tasks/*";
    let then_edited = "git add .claude; git commit -qm task; tenter task note a Mind.";
    for files in ["true", "git add .claude", then_edited, "git add .claude; git commit -qm task"] {
        for moves in ["true", "touch c; git add c; git commit -qm mine c"] {
            let sandbox = project();
            sandbox.sh("sed s/1/mine/ shared > new; mv new shared; git stash -q");
            let id = sixth_line(&sandbox);
            sandbox.sh(&format!("{files}; echo unsaved >> shared"));
            work(&sandbox, &[]).exits(3);
            let told = sandbox.shown(&id)["merge_command"].as_str().unwrap().to_owned();
            assert_eq!(told.starts_with("git merge"), files.ends_with("task"), "{files}: {told}");
            sandbox.sh(moves);
            let before = sandbox.sh(state);
            assert_eq!(sandbox.sh(&format!("! {told} >&2 && {{ {state}; }}")), before, "{files}");

            sandbox.sh(&format!("git checkout -q shared; {told}; git stash pop"));
            assert_eq!(sandbox.read("shared"), "mine\n2\n3\n4\n5\nsix\n", "{files}; {moves}");
            assert_eq!(sandbox.sh("git stash list; git status --short"), " M shared\n");
            assert_eq!(statuses(&sandbox), json!({"a": "done"}));
        }
    }
}

#[test]
fn a_merge_keeps_the_file_that_was_edited_or_that_an_abort_would_need() {
    for (meanwhile, code, told) in [
        ("git checkout -q shared; tenter task note a Mind.", 0, "your edits since the claim"),
        ("git commit -qam mine", 1, "Finish the merge"),
    ] {
        let sandbox = project();
        sandbox.sh("echo mine >> shared");
        let id = sixth_line(&sandbox);
        sandbox.task(&["merge", &id]).exits(1).says("waits on no branch");
        work(&sandbox, &[]).exits(3);
        sandbox.sh(meanwhile);
        let text = sandbox.read(&file_of(&id));
        let copy = file_of(&id) + ".orig";
        sandbox.task(&["merge", &id]).exits(code).says(told).says(&copy);
        assert_eq!(sandbox.read(&copy), text);
        assert!(sandbox.read(&file_of(&id)).contains("status: done"));
    }
}

#[test]
fn a_dry_run_names_what_waits_to_land() {
    let sandbox = project();
    sandbox.sh("echo mine >> shared");
    let id = sixth_line(&sandbox);
    work(&sandbox, &[]).exits(3);
    work(&sandbox, &["--dry-run"]).exits(0).says(&format!("{id} a\n  is done, and lands if"));
    touching(&sandbox, "b", &[]);
    work(&sandbox, &["--dry-run"]).exits(0).says(&format!("no sooner than {id}"));
    assert_eq!(work(&sandbox, &["--dry-run", "--json"]).json()["waiting"], json!([id]));
}

#[test]
fn the_next_run_proves_what_waits_on_the_persons_commit_and_lands_it() {
    let sandbox = project();
    sandbox.sh("sed s/1/mine/ shared > new; mv new shared");
    sixth_line(&sandbox);
    touching(&sandbox, "b", &[]);
    work(&sandbox, &[]).exits(3);
    let paid = calls(&sandbox);

    sandbox.sh("touch broken; git add broken shared; git commit -qm mine");
    sandbox.replace(".claude/tenter.toml", "test ! -f broken", "test ! -f broken -o ! -f notes/a");
    work(&sandbox, &[]).exits(3).says("2 waiting").says("with what has changed since");

    sandbox.sh("git rm -q broken; git commit -qm mended");
    work(&sandbox, &[]).exits(0).says("2 proven");
    assert_eq!(subjects(&sandbox), ["mine", "mended", "a", "b"]);
    assert_eq!(sandbox.read("shared"), "mine\n2\n3\n4\n5\nsix\n");
    assert_eq!(calls(&sandbox), paid);
}

#[test]
fn what_the_person_commits_on_its_branch_while_it_is_proven_again_stays_there() {
    let sandbox = project();
    sandbox.install("probe", "#!/bin/sh\n");
    let id = task(&sandbox, "a", "probe; test -f a", ("touch a", "a"), &[]);
    sandbox.write("a", "Mine.");
    work(&sandbox, &[]).exits(3);
    sandbox.sh("mv a c; git add c; git commit -qm mine");
    let branch = format!("tenter/{id}");
    let adds = format!("git branch -f {branch} $(git commit-tree -p {branch} -m more {branch}:)");
    sandbox.install("probe", &format!("#!/bin/sh\n[ -f a ] && mkdir ~/once && {adds}"));
    work(&sandbox, &[]).exits(0);
    assert_eq!(subjects(&sandbox), ["mine", "a"]);
    assert_eq!(sandbox.sh(&format!("git log -1 --format=%s {branch}")), "more\n");
}

#[test]
fn a_tasks_file_that_git_ignores_is_closed_however_the_task_gets_home() {
    for person in ["git switch -qc other", "echo 'Also this.' >> .claude/tasks/*.md"] {
        let sandbox = project();
        sandbox.sh("echo .claude/tasks > .gitignore; git add -A; git commit -qm ignore");
        let id = touching(&sandbox, "a", &[]);
        meanwhile(&sandbox, "a", &person.replace('*', &id));
        work(&sandbox, &[]);
        if let Some(merge) = sandbox.shown(&id)["merge_command"].as_str() {
            sandbox.sh(merge);
            assert!(sandbox.read(&file_of(&id)).contains("Also this."));
        }
        assert_eq!(statuses(&sandbox), json!({"a": "done"}), "{person}");
        assert_eq!(sandbox.sh("git log -1 --format=%s main; git branch --list 'tenter/*'"), "a\n");
    }
}

#[test]
fn a_task_whose_branch_is_deleted_is_open_again() {
    let sandbox = project();
    sandbox.sh("echo mine >> shared");
    let id = sixth_line(&sandbox);
    work(&sandbox, &[]).exits(3);
    sandbox.sh(&format!("git branch -qD tenter/{id}"));
    assert_eq!(statuses(&sandbox), json!({"a": "open"}));
}

#[test]
fn a_branch_that_has_moved_or_been_rewritten_gets_the_task_on_top_and_proven_there() {
    for (moves, log) in [
        ("touch c; git add c; git commit -qm mine", &["mine", "a"][..]),
        ("touch c; git add c; git commit -q --amend -m again", &["a"]),
    ] {
        let sandbox = project();
        let id = task(&sandbox, "a", "ls > ~/seen; test -f a", ("touch a", "a"), &[]);
        meanwhile(&sandbox, "a", moves);
        work(&sandbox, &[]).exits(0).says("rebasing");
        assert_eq!(subjects(&sandbox), log);
        assert!(sandbox.read("../seen").contains("\nc\n"));
        // Only a proof for the files as they are lets a task be closed.
        sandbox.replace(&file_of(&id), "status: done", "status: open");
        sandbox.task(&["done", &id]).exits(0);
    }
}

#[test]
fn it_lands_on_the_branch_that_it_started_from_although_another_is_checked_out() {
    let sandbox = project();
    let first = touching(&sandbox, "a", &[]);
    touching(&sandbox, "b", &["--after", &first]);
    sandbox.sh("git add -A; git commit -qm tasks");
    meanwhile(&sandbox, "a", "git switch -qc other");
    work(&sandbox, &[]).exits(0);
    assert_eq!(subjects(&sandbox), ["tasks"]);
    sandbox.sh("git switch -q -");
    assert_eq!(subjects(&sandbox), ["tasks", "a", "b"]);
}

#[test]
fn tasks_that_pass_apart_but_not_together_do_not_both_land() {
    let sandbox = project();
    sandbox.write(".claude/tenter.toml", "[[check]]\nname='c'\nkind='other'\nrun='! ls a b'");
    for (name, other) in [("a", "b"), ("b", "a")] {
        touching(&sandbox, name, &[]);
        let waits = shell_wait(&format!("grep -q 'reviewer {other}' ~/calls"));
        sandbox.write(&format!("../reviewer-{name}"), &waits);
    }
    let ran = work(&sandbox, &["--jobs", "2"]).exits(3);
    ran.says("1 proven, 1 parked").says("proven where it was built");
    assert!(sandbox.has("a") != sandbox.has("b") && subjects(&sandbox).len() == 1);
}
