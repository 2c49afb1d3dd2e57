//! Snapshots, what differs between them, and reverting that.

use std::os::unix::fs::PermissionsExt;

use tenterhooks_timeline::{Snapshot, Tree};

use crate::scratch::{COMMITTED, Scratch};

impl Scratch {
    /// `path: before -> after` for each file that the script changes.
    fn changed_by(&self, script: &str) -> Vec<String> {
        let tree = self.tree();
        let before = tree.kept(&tree.keep(&tree.snapshot().unwrap()).unwrap()).unwrap().unwrap();
        self.sh(script);
        describe(&tree, &before)
    }
}

fn describe(tree: &Tree, before: &Snapshot) -> Vec<String> {
    let changes = tree.changes(before, &tree.snapshot().unwrap()).unwrap();
    let side = |text: Option<String>| text.map_or("-".into(), |text| text.trim().to_owned());
    let texts = tree.texts(&changes).unwrap();
    changes
        .iter()
        .zip(texts)
        .map(|(change, text)| {
            format!("{}: {} -> {}", change.path, side(text.before), side(text.after))
        })
        .collect()
}

#[test]
fn changes_start_from_the_unsaved_state() {
    let repo = Scratch::new(&format!("{COMMITTED}; echo mine >b; echo same >untouched"));
    let changed = repo.changed_by(
        "echo agent >b; rm src/a; echo n >'新 file'; mkdir __pycache__; touch __pycache__/x",
    );
    assert_eq!(changed, ["b: mine -> agent", "src/a: a -> -", "新 file: - -> n"]);
    assert_eq!(repo.changed_by("git checkout -q b"), ["b: agent -> b"]);
}

#[test]
fn commits_and_branches_do_not_hide_or_invent_changes() {
    let repo = Scratch::new("git init -q -b main .; echo a >a");
    assert_eq!(repo.changed_by("echo b >b; git add .; git commit -qm 1"), ["b: - -> b"]);
    assert_eq!(
        repo.changed_by("git checkout -qb x; echo c >a; git commit -qam 2; echo d >b"),
        ["a: a -> c", "b: b -> d"]
    );
    assert_eq!(repo.changed_by("git commit -qam 3; git rm -q --cached a"), [""; 0]);
}

#[test]
fn the_fingerprint_follows_content_alone() {
    for format in ["sha1", "sha256"] {
        let repo =
            Scratch::new(&COMMITTED.replace("init", &format!("init --object-format={format}")));
        let after = |script: &str| {
            repo.sh(script);
            repo.tree().fingerprint_now().unwrap()
        };
        let (clean, edited) = (after("true"), after("echo x >b; echo n >new; rm src/a"));
        assert_ne!(clean, edited);
        assert_eq!(after("git add -A"), edited);
        assert_eq!(after("git commit -qm 2"), edited);
        assert_ne!(after("echo y >b"), edited);
        assert_eq!(after("git reset -q --hard HEAD~"), clean);
        assert_ne!(after("chmod +x b"), clean);
        repo.sh("echo mine >b");
        assert_eq!(repo.changed_by("git commit -qam 3"), [""; 0]);
    }
}

#[test]
fn a_folder_outside_git_is_followed_too() {
    let folder = Scratch::new("echo a >a; echo '*.log' >.gitignore");
    assert_eq!(
        folder.changed_by("echo b >a; touch x.log; mkdir node_modules; touch node_modules/x"),
        ["a: a -> b"]
    );
    assert!(!folder.root.join(".git").exists());
}

#[test]
fn submodules_are_entered_and_neighbours_are_named_from_the_project() {
    let repo = Scratch::new(&format!(
        "{COMMITTED}; git clone -q . ../lib; git submodule -q add ../lib lib; git commit -qm 2"
    ));
    assert_eq!(repo.changed_by("echo x >lib/b"), ["lib/b: b -> x"]);
    let (inner, before) = (repo.tree_of("src"), repo.tree().snapshot().unwrap());
    repo.sh("echo y >src/a; echo z >b");
    assert_eq!(describe(&inner, &before), ["../b: b -> z", "a: a -> y"]);
}

#[test]
fn a_large_file_is_noticed_but_not_copied() {
    let repo = Scratch::new(COMMITTED);
    assert_eq!(repo.changed_by("dd if=/dev/null of=big bs=1 seek=33554433"), ["big: - -> -"]);
    assert_eq!(repo.changed_by("true"), [""; 0]);
    // Where the file system can clone it, the copy takes no room.
    assert_eq!(repo.tree().not_copied().is_empty(), repo.can_clone());
}

#[test]
fn git_runs_none_of_the_repositorys_helpers() {
    let repo = Scratch::new(COMMITTED);
    repo.sh("echo '* filter=x=y' >.git/info/attributes");
    repo.sh("git config filter.x=y.clean 'touch ../ran; cat'");
    repo.sh("git config filter.x=y.required true; git config core.fsmonitor 'touch ../ran'");
    assert_eq!(repo.changed_by("echo c >b; touch src/a"), ["b: b -> c"]);
    assert!(!repo.root.join("../ran").exists());
}

#[test]
fn a_revert_returns_to_the_unsaved_state() {
    let repo = Scratch::new(&format!("{COMMITTED}; echo mine >b"));
    let (tree, before) = (repo.tree(), repo.tree().snapshot().unwrap());
    repo.sh("echo agent | tee b src/a new");
    let saved = tree
        .revert(
            "step",
            Default::default(),
            &tree.changes(&before, &tree.snapshot().unwrap()).unwrap(),
        )
        .unwrap();
    assert_eq!(describe(&tree, &before), [""; 0]);
    assert_eq!(saved.paths, ["b", "new", "src/a"]);
}

#[test]
fn a_revert_keeps_a_private_file_private_and_decodes_a_filtered_one() {
    let repo = Scratch::new("git init -q .; echo 'b filter=rot' >.gitattributes; echo plain >b");
    repo.sh("for way in clean smudge; do git config filter.rot.$way 'tr a-z n-za-m'; done");
    repo.sh("git add .; git commit -qm 1");
    repo.sh("echo secret >key; chmod 600 key");
    let (tree, before) =
        (repo.tree(), Snapshot::of_commit(repo.tree().snapshot().unwrap().head().unwrap()));
    let with_key = tree.snapshot().unwrap();
    repo.sh("rm b key");
    let gone = |since: &Snapshot, path: &str| {
        let changes = tree.changes(since, &tree.snapshot().unwrap()).unwrap();
        changes.into_iter().filter(|change| change.path == path).collect::<Vec<_>>()
    };
    tree.revert("step", Default::default(), &[gone(&before, "b"), gone(&with_key, "key")].concat())
        .unwrap();
    assert_eq!(repo.read("b"), "plain\n");
    assert_eq!(repo.root.join("key").metadata().unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
#[cfg(target_os = "linux")]
fn a_revert_invents_no_file_for_a_name_that_is_not_utf8() {
    let repo = Scratch::new(&format!("echo old >$(printf 'caf\\351'); {COMMITTED}"));
    let (tree, before) = (repo.tree(), repo.tree().snapshot().unwrap());
    repo.sh("echo new | tee caf*");
    let refusal = tree
        .revert(
            "step",
            Default::default(),
            &tree.changes(&before, &tree.snapshot().unwrap()).unwrap(),
        )
        .unwrap_err();
    assert!(refusal.to_string().contains("not UTF-8"));
}

#[test]
fn a_revert_gives_a_committed_file_the_line_ends_of_a_checkout() {
    let repo = Scratch::new(&format!(
        "{COMMITTED}; git config core.autocrlf true; rm b; git checkout -q b"
    ));
    let (tree, before) = (repo.tree(), repo.tree().snapshot().unwrap());
    repo.sh("echo b >twin; echo x >b");
    tree.revert(
        "step",
        Default::default(),
        &tree.changes(&before, &tree.snapshot().unwrap()).unwrap(),
    )
    .unwrap();
    assert_eq!(repo.read("b"), "b\r\n");
}

#[test]
fn refs_are_read_in_either_format_and_what_git_cannot_count_is_not_nothing() {
    // Git has had reftables since 2.45.
    let repo = Scratch::new("git init -q -b main --ref-format=reftable . || git init -q -b main .");
    let git = repo.tree().git().unwrap();
    assert_eq!(
        (git.branch().as_deref(), git.stashes(), git.unpushed_commits(Some("HEAD"))),
        (Some("main"), 0, 0)
    );
    repo.sh("echo '[broken' >>.git/config");
    assert!(git.stashes() > 0 && git.work_only_in("x", &[]).is_err());
}

#[test]
fn a_file_behind_a_loop_of_symlinks_is_gone() {
    let repo = Scratch::new(COMMITTED);
    let changed = repo.changed_by("rm -r src; ln -s src src; git commit -q --allow-empty -m 2");
    assert_eq!(changed, ["src: - -> src", "src/a: a -> -"]);
}
