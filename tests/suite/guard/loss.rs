//! What counts as a loss, in each kind of place.

use std::time::Duration;

use serde_json::json;

use super::busy_project;
use crate::support::Sandbox;

/// File times are coarse, and who wrote a file is told from them.
fn tick() {
    std::thread::sleep(Duration::from_millis(30));
}

fn agent_writes(sandbox: &Sandbox, path: &str, content: &str) {
    let call = json!({"file_path": sandbox.path(path), "content": content});
    assert!(sandbox.before("Write", call.clone()).is_silent());
    sandbox.write(path, content);
    sandbox.fire(
        "PostToolBatch",
        json!({"tool_calls": [{"tool_name": "Write", "tool_input": call, "tool_use_id": content}]}),
    );
    tick();
}

#[test]
fn the_message_names_what_would_be_lost() {
    let told = busy_project().judge("rm -rf src").to_agent();
    let expected = "Needs a yes (delete-unsaved): `rm -rf src` would lose uncommitted edits in \
         src/main.py and the untracked src/new_feature.py.\nHint: ";
    assert!(told.starts_with(expected), "{told}");
}

#[test]
fn a_clean_tree_has_nothing_to_lose() {
    let sandbox = Sandbox::repository(&[("src/a b.rs", "a"), ("文档/页.md", "b")]);
    sandbox.decides(&[
        ("git reset --hard", ""),
        ("git clean -fdx", ""),
        ("rm -rf src 文档", ""),
        ("git stash clear", ""),
    ]);
    sandbox.write("文档/页.md", "edited");
    sandbox.decides(&[
        ("git reset --hard", "ask"),
        ("git clean -fdx", ""),
        ("rm -rf src", ""),
        ("rm 文档/*", "ask"),
    ]);
    sandbox.sh("git add -A");
    sandbox.decides(&[
        ("git checkout -- .", ""),
        ("git checkout HEAD -- .", "ask"),
        ("git commit -m x && git reset --hard", ""),
    ]);
}

#[test]
fn a_hard_reset_counts_commits_that_no_other_ref_holds() {
    let sandbox = Sandbox::repository(&[("a", "1")]);
    sandbox.sh("git commit -q --allow-empty -m second");
    sandbox.decides(&[
        ("git reset --hard HEAD~1", "ask"),
        ("git branch backup && git reset --hard HEAD~1", ""),
    ]);
    sandbox.sh("git tag kept");
    sandbox.decides(&[("git reset --hard HEAD~1", "")]);
}

#[test]
fn ignored_files_count_unless_a_tool_rebuilds_them() {
    let sandbox = Sandbox::repository(&[(".gitignore", "uploads/\nout/\n*.db\n*.local.js\n")]);
    [
        "public/uploads/photo.jpg",
        "app.local.js",
        "src/build/new.rs",
        "out/page.html",
        "out/state.db",
        "dev.db",
    ]
    .iter()
    .for_each(|path| sandbox.write(path, "x"));
    sandbox.decides(&[
        ("rm -r public", "ask"),
        ("rm app.local.js", "ask"),
        ("rm -r src/build", "ask"),
        ("rm dev.db", "ask"),
        ("rm out/state.db", "ask"),
        ("rm -r out", ""),
    ]);
}

#[test]
fn outside_git_everything_but_output_is_unsaved() {
    let sandbox = Sandbox::empty();
    ["main.c", "main.o", "build/main"].iter().for_each(|path| sandbox.write(path, "x"));
    sandbox.decides(&[("rm main.c", "ask"), ("rm -rf main.o build", ""), ("git reset --hard", "")]);
}

#[test]
fn submodules_and_worktrees_are_asked_themselves() {
    let sandbox = Sandbox::repository(&[("a", "1")]);
    sandbox
        .sh("git clone -q . ../lib && git -c protocol.file.allow=always submodule -q add ../lib \
         vendor/lib && git commit -qm lib && git worktree add -q ../tree");
    sandbox.decides(&[("rm -rf vendor", ""), ("git worktree remove --force ../tree", "")]);
    sandbox.write("vendor/lib/a", "edited");
    sandbox.write("../tree/a", "edited");
    sandbox.decides(&[
        ("rm -rf vendor", "ask"),
        ("git -C vendor/lib checkout .", "ask"),
        ("git submodule deinit -f vendor/lib", "ask"),
        ("git submodule foreach git reset --hard", "ask"),
        ("git reset --hard --recurse-submodules", "ask"),
        ("git reset --hard", ""),
        ("git worktree remove --force ../tree", "ask"),
    ]);
}

#[test]
fn macos_temp_folders_are_temp_folders() {
    busy_project().decides(&[
        ("rm -rf /private/tmp/x /var/folders/ab/T/x \"$TMPDIR/x\"", ""),
        ("rm -rf /Users", "deny"),
    ]);
}

#[test]
fn git_runs_none_of_the_repositorys_helpers() {
    let sandbox = Sandbox::repository(&[("a", "1"), (".gitattributes", "* filter=x")]);
    sandbox
        .sh("git config core.fsmonitor 'touch ran; :' && git config filter.x.clean 'touch ran; \
         cat' && echo 2 > a");
    sandbox.decides(&[("git reset --hard", "ask")]);
    assert!(!sandbox.has("ran"));
}

#[test]
fn the_agent_may_take_back_its_own_work_and_a_copy_is_kept() {
    let sandbox = Sandbox::project(&[("a.txt", "1"), ("b.txt", "1")], "true");
    sandbox.write("b.txt", "the person's edit");
    tick();
    agent_writes(&sandbox, "new.txt", "made");
    agent_writes(&sandbox, "a.txt", "changed");
    agent_writes(&sandbox, "b.txt", "changed too");
    sandbox.agent_runs("mkdir scratch; sleep 0.03; tar cf scratch/x.tar a.txt; split a.txt part-");
    sandbox.decides(&[
        ("rm new.txt", ""),
        ("git checkout -- a.txt", ""),
        ("rm -r scratch", ""),
        ("git checkout -- b.txt", "ask"),
        ("git clean -fd", ""),
    ]);
    sandbox.agent_runs(
        "mkdir -p new/a && echo 1 > new/a/1.txt && mkdir -p shared/a && echo 1 > shared/a/1.txt",
    );
    tick();
    sandbox.write("shared/a/mine.txt", "the person's");
    sandbox.decides(&[("rm part-aa", ""), ("rm -r new", ""), ("rm -r shared", "ask")]);
    sandbox.sh("rm -r new");
    sandbox.agent_runs("mkdir -p new/a && echo 2 > new/a/2.txt");
    sandbox.decides(&[("rm -r new", "")]);
    sandbox.agent_runs("rm new.txt");
    sandbox.tenter(&["undo", "last", "new.txt"]).exits(0);
    assert_eq!(sandbox.read("new.txt"), "made");
}

#[test]
fn a_renamed_file_keeps_its_owner() {
    let sandbox = Sandbox::project(&[], "true");
    sandbox.write("persons.txt", "mine");
    tick();
    agent_writes(&sandbox, "agents.txt", "made");
    sandbox.agent_runs("mv persons.txt a.txt; mv agents.txt b.txt");
    sandbox.decides(&[("rm a.txt", "ask"), ("rm b.txt", "")]);
}

#[test]
fn a_file_that_was_only_just_added_is_lost_by_a_hard_reset() {
    let sandbox = Sandbox::repository(&[("a", "1")]);
    sandbox.write("new", "never committed");
    sandbox.decides(&[
        ("git add -A && git reset --hard", "ask"),
        ("git add a && git reset --hard", ""),
    ]);
}

#[test]
fn a_file_that_the_person_touched_since_is_no_longer_the_agents() {
    let mut sandbox = Sandbox::project(&[], "true");
    agent_writes(&sandbox, "shared.txt", "made");
    agent_writes(&sandbox, "own.txt", "also made");
    sandbox.agent_runs("touch /dev/null; git gc --auto");
    tick();
    sandbox.write("shared.txt", "mine");
    sandbox.write("later.txt", "mine");
    sandbox.decides(&[("rm shared.txt", "ask"), ("rm later.txt", "ask"), ("rm own.txt", "")]);
    sandbox.session = "another".into();
    sandbox.decides(&[("rm own.txt", "ask")]);
}

#[test]
fn past_a_limit_it_says_why() {
    let sandbox = busy_project();
    sandbox.sh("mkfifo pipe.sh && echo 'sh loop.sh' > loop.sh");
    for (command, why) in [
        ("sh pipe.sh".to_owned(), "pipe or device"),
        ("sh loop.sh".to_owned(), "runs itself"),
        ("$(".repeat(2000) + &")".repeat(2000), "too deeply nested"),
        ("x".repeat(5 << 20), "longer than 4 MB"),
        ("rm -rf {a..z}{a..z}{a..z}".to_owned(), "more than 1000 words"),
    ] {
        let told = sandbox.judge(&command).to_agent();
        assert!(told.contains(why), "{command:.40}: {told}");
    }
    sandbox.decides(&[(&format!("cat > big.txt <<'E'\n{}E", "rm -rf ~\n".repeat(120_000)), "")]);
}

#[test]
fn text_that_does_not_parse_is_judged_by_what_is_in_it() {
    busy_project().decides(&[
        ("echo \"unclosed", ""),
        ("ls )(", ""),
        ("rm -rf src; echo \"unclosed", "ask"),
        ("if true; then rm -rf ~", "deny"),
    ]);
}

#[test]
fn a_git_alias_is_judged_by_what_it_stands_for() {
    let sandbox = busy_project();
    sandbox.sh(r#"git config alias.undo 'reset --hard' && git config alias.st status
        git config alias.loop loop
        git config alias.drop '!f() { git checkout -- "$@"; }; f'
        git config alias.status 'clean -f'
        git config --file ~/.gitconfig alias.pf 'push --force'"#);
    sandbox.decides(&[
        ("git undo", "ask"),
        ("git drop src/main.py", "ask"),
        ("git drop README.md", ""),
        ("git pf origin main", "ask"),
        ("git pf origin feature/login", ""),
        ("git st", ""),
        ("git status", ""),
        ("git loop", "ask"),
    ]);
}

#[test]
fn our_programs_must_stay_runnable() {
    let sandbox = busy_project();
    sandbox.sh("echo program > ~/bin/guard-bash");
    let path = format!("{}:{}", sandbox.home.join("bin").display(), sandbox.search_path());
    for (command, decision) in [
        ("chmod -x ~/bin/guard-bash", "deny"),
        ("chmod 644 \"$(which guard-bash)\"", "deny"),
        ("chmod a=r ~/bin/*", "deny"),
        ("chmod -x ~/bin", "deny"),
        ("cp /bin/true $(command -v guard-bash)", "deny"),
        ("chmod +x ~/bin/*", ""),
        ("chmod 755 $(which guard-bash)", ""),
        ("chmod go-rwx ~/bin", ""),
    ] {
        let call = json!({"tool_name": "Bash", "tool_input": {"command": command}});
        assert_eq!(
            sandbox.guard("guard-bash", call, &[("PATH", &path)]).decision(),
            decision,
            "{command}"
        );
    }
}

#[test]
fn ignored_files_that_tools_made_may_go() {
    let ignored = "staticfiles/\ncoverage.xml\n*.d.ts\npgdata/\n";
    let sandbox = Sandbox::repository(&[(".gitignore", ignored), ("index.ts", "source")]);
    for path in "staticfiles/a.png coverage.xml index.d.ts mine.d.ts pgdata/pg_wal/1".split(' ') {
        sandbox.write(path, path);
    }
    sandbox.decides(&[
        ("rm -rf staticfiles coverage.xml index.d.ts", ""),
        ("rm mine.d.ts", "ask"),
        ("rm -rf pgdata/pg_wal", "ask"),
    ]);
}

#[test]
fn work_in_a_clone_among_the_dependencies_is_a_loss() {
    let sandbox = Sandbox::repository(&[(".gitignore", "vendor/\nbuild/\n"), ("a.py", "a")]);
    sandbox.sh("git clone -q . vendor/fork && git clone -q . build/fetched");
    sandbox.decides(&[("rm -rf vendor", "")]);
    sandbox.write("vendor/fork/a.py", "mended by hand");
    sandbox.write("build/fetched/a.py", "patched by the build");
    sandbox.decides(&[("rm -rf build", "")]);
    let told = sandbox.judge("npx rimraf vendor").to_agent();
    assert!(told.contains("unsaved work in vendor/fork/a.py"), "{told}");
}

#[test]
fn a_script_that_hands_on_to_a_workspace_does_not_run_itself() {
    let package = r#"{"scripts": {"lint": "bun run --filter web lint", "x": "pnpm run -r x"}}"#;
    let sandbox = Sandbox::repository(&[("package.json", package)]);
    sandbox.decides(&[("bun run lint", ""), ("pnpm x", "")]);
}

#[test]
fn a_search_after_a_failed_cd_runs_where_the_shell_stayed() {
    busy_project().decides(&[
        ("cd /no/such/place; find . -name '*.py' -delete", "ask"),
        ("cd /no/such/place; find . -name '*.py' | xargs rm", "ask"),
        ("cd /no/such/place && find . -name '*.py' -delete", ""),
    ]);
}
