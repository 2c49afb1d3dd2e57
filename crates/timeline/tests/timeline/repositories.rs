//! What git had comes back too: staged versions, refs, stashes and whole repositories.

use tenterhooks_timeline::{Entry, Reach, Reason};

use crate::scratch::{COMMITTED, Scratch};

const UNSAVED: &str = "echo staged >b; git add b; echo edited >b; echo new >new";
const SUBMODULE: &str = "git clone -q . ../lib; git submodule -q add ../lib lib; git commit -qm 2
    cd lib; echo unpushed >c; git add c; git commit -qm 3; echo mine >b";

fn has_loss(entry: &Entry) -> bool {
    entry.files.iter().any(|change| change.lost) || entry.git.iter().any(|change| change.lost)
}

#[test]
fn what_git_commands_change_comes_back() {
    let repo = Scratch::committed("git branch side; git tag -am one v1; echo 2 >src/a");
    repo.sh(&format!("git commit -qam 2; {UNSAVED}"));
    for script in [
        "git commit -qm 3",
        "git add -A; git commit -q --amend -m 3",
        "git reset -q",
        "git reset -q --soft HEAD~",
        "git reset -q --hard HEAD~",
        "git checkout -qf side",
        "git checkout -q --detach",
        "git checkout -qb other; git commit -qam 3",
        "git stash -qu",
        "git rm -qrf --cached .",
        "git branch -D side; git branch side/ways; git tag -d v1",
        "git branch -m trunk",
    ] {
        repo.comes_back(script);
    }
}

#[test]
fn a_staged_version_outlasts_gits_own_pruning() {
    let repo = Scratch::committed(UNSAVED);
    repo.comes_back("git reset -q --hard; git gc -q --prune=now");
    assert_eq!(repo.sh("git show :b"), "staged\n");
}

#[test]
fn a_staged_version_stays_when_the_branch_under_it_moves_back() {
    let repo = Scratch::committed(&format!("echo 2 >b; git commit -qam 2; {UNSAVED}"));
    repo.comes_back("git reset -q --soft HEAD~");
}

#[test]
fn stashes_come_back_in_their_order() {
    let repo = Scratch::committed("for n in 1 2 3 4 5; do echo $n >b; git stash -qm $n; done");
    assert!(has_loss(&repo.comes_back("git stash clear")));
    assert!(!has_loss(&repo.comes_back("git stash pop -q")));
}

#[test]
fn the_first_commit_and_a_merge_in_conflict_can_be_taken_back() {
    Scratch::new("git init -q .; echo a >a").comes_back("git add a; git commit -qm 1");
    let repo = Scratch::committed("git checkout -qb side; echo 1 >b; git commit -qam side");
    repo.sh("git checkout -q main; echo 2 >b; git commit -qam main");
    repo.comes_back("! git merge side");
}

#[test]
fn a_branch_that_has_moved_on_is_left() {
    let repo = Scratch::committed("true");
    let entry = repo.call("git commit -q --allow-empty -m 2");
    let later = repo.sh("git commit -q --allow-empty -m 3; git rev-parse HEAD");
    let plan = repo.try_undo(&[&entry]);
    assert!(matches!(plan.left[0].reason, Reason::MovedOn(_)));
    assert_eq!(repo.sh("git rev-parse HEAD"), later);
}

#[test]
fn edits_that_git_was_told_to_overlook_are_kept() {
    for flag in ["--skip-worktree", "--assume-unchanged"] {
        let repo = Scratch::committed(&format!("git update-index {flag} b; echo B >b"));
        assert!(has_loss(&repo.comes_back("rm b")));
        repo.comes_back("git show HEAD:b >b");
    }
}

#[test]
fn a_nested_repository_comes_back_whole() {
    for rule in ["", "inner"] {
        let repo = Scratch::committed(&format!("echo '{rule}' >.gitignore; mkdir inner"));
        repo.sh(&format!("cd inner; {COMMITTED}; echo 1 >b; git stash -q; {UNSAVED}"));
        assert!(has_loss(&repo.comes_back("rm -rf inner")));
        repo.comes_back("rm -rf inner/.git");
        // The person commits, and the next look is that of a call that names its paths.
        repo.sh("cd inner; git commit -qam 2");
        repo.comes_back_with(&repo.only(&["inner"]), "rm -rf inner");
        let moved = repo.comes_back_with(&repo.only(&["inner", "moved"]), "mv inner moved");
        assert!(!has_loss(&moved), "{moved:#?}");
    }
}

#[test]
fn a_repository_that_a_call_made_goes() {
    let repo = Scratch::committed("true");
    repo.comes_back("git clone -q . copy");
    repo.comes_back("git init -q src");
}

#[test]
fn a_submodule_comes_back_with_its_own_commits() {
    let repo = Scratch::committed(SUBMODULE);
    let entry = repo.comes_back("rm -rf lib");
    assert!(entry.git.is_empty(), "its repository was never gone");
    repo.sh("git -C lib commit -qam 4");
    repo.comes_back("git rm -qf lib; rm -rf .git/modules/lib");
    repo.sh("git -C lib commit -q --allow-empty -m 5");
    repo.comes_back("rm -rf .git");
}

#[test]
fn the_projects_own_repository_comes_back() {
    let repo = Scratch::committed(&format!("git branch side; {UNSAVED}"));
    repo.tree().snapshot().unwrap();
    repo.sh("git remote add origin ../elsewhere; ln -s ../../nowhere .git/hooks/pre-push");
    for script in [
        "rm -rf .git",
        "rm -rf .git && git init -q && git add -A && git commit -qm fresh",
        "rm -rf .git/*",
        "rm -rf .git ./*",
    ] {
        assert!(has_loss(&repo.comes_back(script)), "{script}");
    }
    let entry = repo.comes_back_with(&repo.only(&[".git"]), "rm -rf .git");
    assert!(entry.files.is_empty());
    assert_eq!(repo.sh("git remote; readlink .git/hooks/pre-push"), "origin\n../../nowhere\n");
}

#[test]
fn what_came_before_the_repository_was_removed_is_taken_back_with_it() {
    let repo = Scratch::committed(UNSAVED);
    let before = repo.git_says();
    repo.undo(&[&repo.call("git commit -qam 2"), &repo.call("rm -rf .git")]);
    assert_eq!(repo.git_says(), before);
}

#[test]
fn every_format_of_repository_is_kept() {
    // Git has had reftables since 2.45.
    for flag in ["--object-format=sha256", "--ref-format=reftable"] {
        let repo = Scratch::new(&format!("git init -q -b main {flag} . || true; {COMMITTED}"));
        repo.sh(&format!("git branch side; echo 1 >b; git stash -q; {UNSAVED}"));
        repo.comes_back("git reset -q --hard; git clean -qf; rm -r src");
        repo.comes_back("git stash clear; git branch -D side; git commit -qam 2");
        let entry = repo.comes_back("rm -rf .git");
        assert!(entry.files.is_empty(), "{entry:#?}");
    }
}

#[test]
fn a_linked_worktree_has_a_timeline_of_its_own() {
    let mut repo = Scratch::committed("git worktree add -q inside; echo mine >inside/draft");
    let entry = repo.call("rm b; cd inside; git commit -q --allow-empty -m 2; echo x >b");
    assert_eq!((entry.files.len(), entry.git.len()), (1, 0));
    repo.root.push("inside");
    repo.comes_back("git add -A; git commit -qm 3; rm -r src draft");
}

#[test]
fn a_worktree_that_is_named_comes_back() {
    let repo = Scratch::committed("git worktree add -q inside; echo mine >inside/draft");
    repo.comes_back_with(&repo.only(&["inside"]), "git worktree remove -f inside");
}

const WORKTREE: &str = "echo .trees >.git/info/exclude; git worktree add -q .trees/x; cd .trees/x
    echo 2 >src/a; git commit -qam 2; echo staged >b; git add b; echo edited >b; echo mine >draft";

fn lost_files(entry: &Entry) -> Vec<String> {
    let lost = entry.files.iter().filter(|change| change.lost);
    lost.map(|change| change.name.to_string()).collect()
}

#[test]
fn a_worktree_that_a_script_removes_comes_back() {
    for script in [
        "git worktree remove -f .trees/x",
        "rm -rf .trees",
        "git worktree remove -f .trees/x; git branch -qD x; git gc -q --prune=now",
        "git worktree remove -f .trees/x; git worktree add -q .trees/x x",
    ] {
        let repo = Scratch::committed(WORKTREE);
        let entry = repo.comes_back(script);
        assert_eq!(lost_files(&entry), [".trees/x/b", ".trees/x/draft"], "{script}");
        assert_eq!(repo.sh("git -C .trees/x status -s"), "MM b\n?? draft\n");
    }
}

#[test]
fn a_worktree_comes_back_as_the_turn_found_it_though_it_was_pruned_later() {
    let repo = Scratch::committed(WORKTREE);
    repo.call("echo 1 >new");
    repo.sh("echo later >.trees/x/draft");
    repo.tree().begin_turn(&Default::default()).unwrap();
    repo.undo(&[&repo.call("rm -rf .trees/x"), &repo.call("git worktree prune")]);
    assert_eq!(repo.sh("cd .trees/x; git status -s; cat draft"), "MM b\n?? draft\nlater\n");
}

#[test]
fn a_worktree_comes_back_though_its_own_session_missed_it_first() {
    let repo = Scratch::committed(WORKTREE);
    let theirs = repo.tree_of(".trees/x");
    let call = repo.open("session", &Reach::anywhere());
    repo.sh("git worktree remove -f .trees/x");
    theirs.begin_turn(&Default::default()).unwrap();
    repo.close(&call);
    let entry = repo.entry(&call);
    assert_eq!(lost_files(&entry), [".trees/x/b", ".trees/x/draft"]);
    repo.undo(&[&entry]);
    assert_eq!(repo.sh("git -C .trees/x status -s"), "MM b\n?? draft\n");
}

#[test]
fn a_worktree_that_is_moved_or_holds_only_the_sessions_own_files_is_no_loss() {
    let mut repo = Scratch::committed(WORKTREE);
    for script in ["git worktree move .trees/x .trees/y", "mv .trees/y .trees/z"] {
        assert_eq!(repo.call(&format!("{script}; echo 1 >>b")).files.len(), 1, "{script}");
    }
    repo.sh("git worktree add -q own");
    repo.root.push("own");
    repo.call("echo scratch >notes");
    repo.root.pop();
    assert!(!has_loss(&repo.comes_back("git worktree remove -f own")));
}

#[test]
fn hooks_config_and_excludes_come_back() {
    let repo = Scratch::committed(
        "echo mine >.git/hooks/pre-push; chmod +x .git/hooks/pre-push; echo x >.git/info/exclude",
    );
    let settings =
        || repo.sh("cd .git; cat config info/exclude hooks/pre-push; ls -F hooks | grep -v sample");
    let before = settings();
    for (script, is_loss) in [
        ("echo tool >.git/hooks/pre-push; echo tool >.git/hooks/pre-commit", false),
        ("git config core.hooksPath .husky", false),
        ("echo '[broken' >.git/config", false),
        ("rm -r .git/config .git/info", false),
        ("rm -r .git/hooks", true),
    ] {
        assert_eq!(has_loss(&repo.comes_back(script)), is_loss, "{script}");
        assert_eq!(settings(), before, "{script}");
    }
    let named = repo.call_with(&repo.only(&[".git/hooks/pre-push"]), "echo >.git/hooks/pre-push");
    assert_eq!(repo.call("echo 1 >b").files.len(), 1);
    assert_eq!(repo.tree().entries().unwrap().iter().filter(|one| one.call.is_none()).count(), 0);
    repo.undo(&[&named]);
    assert_eq!(settings(), before);
}

#[test]
fn settings_go_back_with_a_repository_that_came_or_went() {
    let repo = Scratch::new("echo a >a");
    repo.undo(&[&repo.call("git init -q ."), &repo.call("git config user.name N")]);
    assert!(!repo.root.join(".git").exists());

    let repo = Scratch::committed("echo mine >.git/hooks/pre-push");
    repo.undo(&[&repo.call("echo tool >.git/hooks/pre-push"), &repo.call("rm -rf .git")]);
    assert_eq!(repo.read(".git/hooks/pre-push"), "mine\n");
}

#[test]
fn what_git_itself_notes_in_the_config_is_no_change() {
    let repo = Scratch::committed("git init -q --bare ../far; git remote add origin ../far");
    let entry = repo.call("git push -qu origin main; git checkout -qb side origin/main");
    assert!(entry.files.is_empty(), "{entry:#?}");
}

const PRUNE: &str = "git reflog expire --expire=now --all; git gc -q --prune=now";

#[test]
fn stashes_and_branches_outlast_gits_own_pruning() {
    for packing in ["true", "git gc -q"] {
        let repo = Scratch::committed(&format!(
            "git checkout -qb side; echo 2 >b; git commit -qam 2; echo 3 >b; git stash -q
            git checkout -q main; echo 4 >b; git commit -qam 4; {packing}"
        ));
        for script in ["git stash clear", "git branch -qD side", "git reset -q --hard HEAD~"] {
            assert!(has_loss(&repo.comes_back(&format!("{script}; {PRUNE}"))), "{script}");
        }
        repo.sh("echo 5 >b; git stash -q");
        let before = repo.git_says();
        let stashes = repo.call("git stash clear");
        repo.sh(PRUNE);
        let branch = repo.call(&format!("git branch -qD side; {PRUNE}"));
        repo.undo(&[&stashes, &branch]);
        assert_eq!(repo.git_says(), before);
    }
}

#[test]
fn what_is_dropped_from_inside_a_worktree_outlasts_gits_own_pruning() {
    let mut repo = Scratch::committed(
        "git worktree add -q ../inside; cd ../inside; git checkout -qb side; echo 2 >b
        git commit -qam 2; echo 3 >b; git stash -q; git checkout -q inside",
    );
    repo.root.set_file_name("inside");
    for script in ["git stash clear", "git branch -qD side"] {
        assert!(has_loss(&repo.comes_back(&format!("{script}; {PRUNE}"))), "{script}");
    }
}

#[test]
fn a_worktree_on_no_branch_comes_back_with_its_commits() {
    let repo = Scratch::committed(
        "echo .trees >.git/info/exclude; git worktree add -q --detach .trees/x; cd .trees/x
        echo 2 >b; git commit -qam only-here",
    );
    repo.comes_back(&format!("git worktree remove .trees/x; {PRUNE}"));
    assert_eq!(repo.sh("git -C .trees/x show HEAD:b"), "2\n");
}
