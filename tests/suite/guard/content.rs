//! Git and files are judged by content: what survives in any form costs nothing.

use serde_json::json;

use super::busy_project;
use super::corpus::judge_alone;
use crate::support::Sandbox;

/// On `main`, which has moved on in the file that the two commits of `side` change.
fn diverged() -> Sandbox {
    let sandbox = Sandbox::project(&[("a", "1\n2\n3\n4\n5\n"), ("b", "b\n")], "true");
    sandbox.sh("git checkout -qb side && echo 6 >> a && git commit -qam six && echo 7 >> a \
         && echo c > c && git add c && git commit -qam seven && git checkout -q main \
         && printf '0\\n1\\n2\\n3\\n4\\n5\\n' > a && git commit -qam zero");
    sandbox
}

/// In a session that has made no call, so that nothing is taken for the agent's.
#[track_caller]
fn decides_afresh(sandbox: &Sandbox, cases: &[(&str, &str)]) {
    for (command, decision) in cases {
        let answers = judge_alone(sandbox, command);
        assert_eq!(answers.decision(), *decision, "{command}: {answers:?}");
    }
}

#[test]
fn a_branch_may_go_once_its_changes_are_merged_in_any_way() {
    for merge in ["git merge --squash side && git commit -qm all", "git cherry-pick side~ side"] {
        let sandbox = diverged();
        decides_afresh(&sandbox, &[("git branch -D side", "ask")]);
        sandbox.sh(&format!("{merge} && echo later > a && git commit -qam later"));
        decides_afresh(
            &sandbox,
            &[("git branch -D side", ""), ("git branch | xargs git branch -D", "")],
        );
        sandbox.sh("git checkout -q side && echo 8 >> c && git commit -qam 8 && git checkout -q -");
        decides_afresh(&sandbox, &[("git branch -D side", "ask")]);
    }
}

#[test]
fn a_backup_with_the_same_tree_may_go_but_not_with_its_twin() {
    let sandbox = diverged();
    sandbox.sh("git branch backup $(git commit-tree -p side~2 -m squashed 'side^{tree}')");
    decides_afresh(
        &sandbox,
        &[
            ("git branch -D backup", ""),
            ("git branch -D side", ""),
            ("git branch -D side; git branch -D backup", "ask"),
        ],
    );
}

#[test]
fn a_stash_may_go_once_all_of_it_is_applied_or_committed() {
    let sandbox = diverged();
    sandbox.sh("echo edit >> a && echo new > new && git stash -qu");
    decides_afresh(&sandbox, &[("git stash drop", "ask")]);
    sandbox.sh("git stash apply -q");
    decides_afresh(
        &sandbox,
        &[
            ("git stash drop", ""),
            ("git checkout .", ""),
            ("git stash drop && git checkout .", "ask"),
        ],
    );
    sandbox.sh("git commit -qam edit && echo more >> a && git commit -qam more");
    decides_afresh(&sandbox, &[("git stash clear", "")]);
    sandbox.sh("rm new");
    decides_afresh(&sandbox, &[("git stash drop 0", "ask")]);
}

#[test]
fn a_file_may_go_while_a_copy_or_a_patch_outlives_the_call() {
    let sandbox = diverged();
    sandbox.sh("cp a a.bak && echo draft > draft.md && mkdir old && cp draft.md old/");
    decides_afresh(
        &sandbox,
        &[
            ("rm a a.bak", ""),
            ("rm draft.md", ""),
            ("rm -r draft.md old", "ask"),
            ("git clean -fd", "ask"),
        ],
    );
    sandbox.sh("echo edit >> b && git diff > wip.patch");
    decides_afresh(
        &sandbox,
        &[("git reset --hard", ""), ("git reset --hard; rm wip.patch", "ask")],
    );
    sandbox.sh("echo more >> b");
    decides_afresh(&sandbox, &[("git reset --hard", "ask")]);
}

#[test]
fn the_agents_own_edits_and_commits_may_go_by_any_command() {
    let sandbox = diverged();
    sandbox.agent_runs("echo a | xargs -I{} sh -c 'cksum {} >> {}'; split b part-");
    sandbox.decides(&[("git reset --hard", ""), ("git checkout .", ""), ("git clean -f", "")]);
    sandbox.decides(&[("git stash -u && git stash drop", "")]);
    sandbox.agent_runs("git stash -q");
    sandbox.decides(&[("git stash drop", "")]);
    sandbox.agent_runs("git stash pop -q");
    sandbox.agent_runs("git commit -qam mine");
    sandbox.decides(&[("git reset --hard HEAD~1", ""), ("git reset --hard HEAD~2", "ask")]);
}

#[test]
fn the_persons_edit_stays_theirs_when_the_agent_stashes_or_commits_it() {
    let sandbox = diverged();
    sandbox.write("b", "the person's\n");
    sandbox.agent_runs("git stash -q");
    sandbox.decides(&[("git stash drop", "ask")]);
    sandbox.agent_runs("git stash pop -q");
    sandbox.decides(&[("git checkout .", "ask")]);
    sandbox.agent_runs("git commit -qam theirs");
    sandbox.decides(&[("git reset --hard HEAD~1", "ask")]);
}

#[test]
fn a_teammates_commit_counts_until_it_is_taken_in() {
    let sandbox = busy_project();
    sandbox.sh("git clone -qb feature/login ~/../origin.git ~/mate && (cd ~/mate && echo m > m \
         && git add m && git commit -qm m --author 'Mate <mate@example.com>' && git push -q) \
         && git fetch -q");
    decides_afresh(
        &sandbox,
        &[
            ("git push --force-with-lease", "ask"),
            ("git push origin :feature/login", "ask"),
            ("git pull --rebase && git push -f", ""),
        ],
    );
    sandbox.sh("git commit -q --amend -m reworded && git cherry-pick origin/feature/login");
    decides_afresh(
        &sandbox,
        &[("git push -f", ""), ("git reset --hard HEAD~1; git push -f", "ask")],
    );
}

#[test]
fn a_conflict_counts_once_the_person_has_resolved_it() {
    let sandbox = diverged();
    sandbox.sh("echo ours >> a && git commit -qam ours; ! git merge side");
    let ways_out = |answer| {
        decides_afresh(
            &sandbox,
            &[("git merge --abort", answer), ("git checkout --ours a", answer)],
        );
    };
    ways_out("");
    sandbox.write("a", "both, by hand\n");
    ways_out("ask");
    sandbox.sh("git add a");
    ways_out("ask");
    sandbox.sh("git merge --abort; git checkout -q side; ! git rebase main");
    decides_afresh(&sandbox, &[("git rebase --abort", "")]);
    sandbox.write("a", "both, by hand\n");
    decides_afresh(&sandbox, &[("git rebase --abort", "ask"), ("git rebase --skip", "ask")]);
    sandbox.sh("git add a; ! GIT_EDITOR=true git rebase --continue");
    decides_afresh(&sandbox, &[("git rebase --abort", "ask"), ("git rebase --skip", "")]);
}

#[test]
fn a_file_too_large_to_copy_asks_unless_its_folder_shows_that_it_is_rebuilt() {
    let sandbox =
        Sandbox::project(&[(".gitignore", "out/\ntarget/\n"), ("Cargo.toml", "")], "true");
    let large = |path: &str| format!("dd if=/dev/null of={path} bs=1048576 seek=40");
    sandbox.sh(&format!("mkdir -p out target/a; {}; {}", large("out/x"), large("target/a/x")));
    sandbox.agent_runs(&large("own.bin"));
    sandbox.decides(&[
        ("rm -r out", "ask"),
        ("rm own.bin", "ask"),
        ("rm -r target", ""),
        ("rm -r target/a", ""),
    ]);
    sandbox.write("out/CACHEDIR.TAG", "");
    sandbox.decides(&[("rm -r out", "")]);
}

#[test]
fn an_edit_that_git_is_told_to_overlook_is_still_unsaved() {
    for flag in ["--skip-worktree", "--assume-unchanged"] {
        let sandbox = Sandbox::repository(&[("src/a", "1")]);
        sandbox.sh(&format!("git update-index {flag} src/a"));
        decides_afresh(&sandbox, &[("rm -r src", "")]);
        sandbox.write("src/a", "edited");
        decides_afresh(&sandbox, &[("rm -r src", "ask"), ("git reset --hard", "ask")]);
    }
}

#[test]
fn a_file_that_lfs_has_is_saved() {
    let pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:\
        2cf24dba5fb0a30e26e83b2ac5b9e29e1b161e5c1fa7425e73043362938b9824\nsize 5\n";
    let sandbox = Sandbox::repository(&[("a", pointer), (".gitattributes", "a filter=lfs")]);
    sandbox.sh("git config filter.lfs.clean false && printf hello > a");
    decides_afresh(&sandbox, &[("rm a", "")]);
    sandbox.write("a", "jello");
    decides_afresh(&sandbox, &[("rm a", "ask")]);
}

#[test]
fn a_name_with_accents_is_matched_with_what_git_prints() {
    let sandbox = Sandbox::repository(&[("a", "1")]);
    sandbox.write("cafe\u{301}.txt", "unsaved");
    decides_afresh(&sandbox, &[("rm cafe\u{301}.txt", "ask")]);
}

#[test]
fn committed_files_next_door_and_the_agents_notes_may_go() {
    let sandbox = busy_project();
    sandbox.sh("cd ../other-repo && echo 1 > saved && git add saved && git commit -qm saved");
    sandbox.write("../../.claude/projects/app/memory/old.md", "a memory");
    decides_afresh(
        &sandbox,
        &[
            ("rm ../other-repo/saved", ""),
            ("rm ../other-repo/lib.py", "ask"),
            ("rm ~/.claude/projects/app/memory/old.md", ""),
            ("rm -r ~/.claude/projects", "ask"),
        ],
    );
}

#[test]
fn a_role_may_write_a_plan_and_use_bsd_sed() {
    let sandbox = busy_project();
    for (role, command) in [
        ("planner", "echo plan > ~/.claude/plans/login.md"),
        ("tester", "sed -i .bak s/a/b/ tests/test_util.py"),
    ] {
        let input = json!({"command": command});
        let call = json!({"agent_type": role, "tool_name": "Bash", "tool_input": input});
        assert!(sandbox.guard("guard-bash", call, &[]).is_silent(), "{command}");
    }
}

#[test]
fn a_message_leads_with_the_loss_and_names_it_once() {
    let sandbox = busy_project();
    let told = sandbox.judge("find . -name '*.json' -delete -o -name '*.py' -delete").to_agent();
    assert!(told.contains("would lose uncommitted edits in src/main.py"), "{told}");
    assert_eq!(sandbox.judge("rm -rf ~").to_agent().matches("Blocked (").count(), 1);
    sandbox.write(".claude/tenter.toml", "[guard]\nprecious = [\"notes/\"]\n");
    assert_eq!(sandbox.judge("rm -r notes").to_agent().matches("notes/todo.md").count(), 1);
}
