//! `tenter work`, with a shell script standing in for the client. `client/work.rs` has the real
//! one.

use serde_json::{Value, json};

use crate::board::file_of;
use crate::routines::undo_as_told;
use crate::support::{Ran, Sandbox, run, shell_wait};

/// Does what `~/ROLE-TITLE` says, tells the hook of it as the client would, and reports success at
/// a dollar a time.
const CLIENT: &str = r#"#!/bin/sh
[ "$1" = --version ] && echo "99.0.0 (Claude Code)" && exit
while [ "$1" != --agent ]; do shift || exit 1; done
title=$(sed -n 's/^Task: //p') run=true file= folder=$PWD
echo "$2 $title" >> ~/calls
[ -f ~/"$2-$title" ] && . ~/"$2-$title"
echo "{\"type\":\"system\",\"subtype\":\"init\",\"session_id\":\"s$$\",\"cwd\":\"$folder\"}"
event() { echo "{\"session_id\":\"s$$\",\"cwd\":\"$PWD\",\"hook_event_name\":\"$1\",$2}"; }
event PreToolUse "\"tool_name\":\"Bash\",\"tool_input\":{\"command\":\"$run\"}" | track-changes >&2
eval "$run"
event PostToolBatch '"tool_calls":[]' | track-changes >&2
tick "$2 $title" || exit 1
case $2 in
  reviewer) answer='"verdict":"PASS","reasoning":"It is sound.","findings":[]' ;;
  fixer) answer='"failure":"red","causes":["none"],"fix":"none","why":"it works"' ;;
  *) answer="\"files\":[${file:+{\"path\":\"$file\",\"change\":\"made\"\}}]"
     answer="\"summary\":\"Built $title.\",$answer" ;;
esac
printf %s '{"type":"result","terminal_reason":"completed","total_cost_usd":1,'
echo "\"structured_output\":{$answer}}"
"#;

fn project() -> Sandbox {
    let sandbox = Sandbox::project(&[("shared", "1\n2\n3\n4\n5\n")], "test ! -f broken");
    install(&sandbox, "claude", CLIENT);
    install(&sandbox, "tick", "#!/bin/sh\n");
    sandbox
}

fn install(sandbox: &Sandbox, name: &str, script: &str) {
    sandbox.write(&format!("../bin/{name}"), script);
    sandbox.sh(&format!("chmod +x ~/bin/{name}"));
}

/// A task whose implementer runs `run`, which writes `file`.
fn task(
    sandbox: &Sandbox,
    title: &str,
    verify: &str,
    (run, file): (&str, &str),
    more: &[&str],
) -> String {
    sandbox.write(&format!("../implementer-{title}"), &format!("run='{run}' file='{file}'"));
    sandbox.add_task(title, verify, more)
}

fn touching(sandbox: &Sandbox, name: &str, more: &[&str]) -> String {
    task(sandbox, name, &format!("test -f {name}"), (&format!("touch {name}"), name), more)
}

pub fn statuses(sandbox: &Sandbox) -> Value {
    let tasks = sandbox.task(&["list", "--json"]).exits(0).json();
    let pair = |task: &Value| (task["title"].as_str().unwrap().to_owned(), task["status"].clone());
    Value::Object(tasks.as_array().unwrap().iter().map(pair).collect())
}

/// The commits since the project was set up, oldest first.
pub fn subjects(sandbox: &Sandbox) -> Vec<String> {
    sandbox.sh("git log --reverse --format=%s").lines().skip(2).map(Into::into).collect()
}

fn work(sandbox: &Sandbox, arguments: &[&str]) -> Ran {
    sandbox.tenter(&[&["work"], arguments].concat())
}

#[test]
fn each_task_gets_one_commit_in_dependency_order_and_the_users_work_stays_theirs() {
    for jobs in ["1", "2"] {
        let sandbox = project();
        sandbox.sh("printf 'mine\\n2\\n3\\n4\\n5\\n' > shared; echo x > staged; git add staged; \
             echo x > draft");
        let first = task(
            &sandbox,
            "first",
            "grep -q six shared",
            ("echo six >> shared", "shared"),
            &["--priority", "9"],
        );
        touching(&sandbox, "second", &["--after", "first"]);
        let summary = work(&sandbox, &["--jobs", jobs, "--json"]).exits(0).json();
        assert_eq!((&summary["board"], &summary["dollars"]), (&json!("2 proven"), &json!(4.0)));
        assert_eq!(subjects(&sandbox), ["first", "second"]);
        assert_eq!(sandbox.sh("git show HEAD:shared"), "1\n2\n3\n4\n5\nsix\n");
        assert_eq!(sandbox.sh("git status --short"), " M shared\nA  staged\n?? draft\n");
        let file = sandbox.sh(&format!("git show HEAD~:{}", file_of(&first)));
        assert!(
            ["status: done", "implementer: Built first.", "reviewer: It is sound."]
                .iter()
                .all(|line| file.contains(line))
        );
        assert!(
            sandbox
                .read(&format!(".agent-workspace/tasks/{first}/brief.md"))
                .contains("grep -q six shared")
        );
        assert_eq!(sandbox.sh("git worktree list").lines().count(), 1);
    }
}

#[test]
fn a_task_that_breaks_the_gate_is_parked_with_its_changes_saved_and_the_loop_goes_on() {
    let sandbox = project();
    let bad = task(&sandbox, "bad", "test -f broken", ("touch broken", "broken"), &[]);
    touching(&sandbox, "later", &["--after", "bad"]);
    touching(&sandbox, "good", &[]);
    work(&sandbox, &[]).exits(3).says("1 proven, 1 parked, 1 blocked");
    assert!(
        !sandbox.has("broken") && sandbox.read(".agent-workspace/context.md").contains("git apply")
    );
    sandbox.tenter(&["status"]).exits(3);
    let note = sandbox.shown(&bad)["notes"][0].as_str().unwrap().to_owned();
    sandbox.sh(note.split('`').find(|code| code.starts_with("git apply")).unwrap());
    assert!(sandbox.has("broken"));
    sandbox.sh("rm broken; tenter task drop bad; tenter work; tenter status");
    assert_eq!(subjects(&sandbox), ["good", "later"]);
}

#[test]
fn a_missing_test_is_written_first_and_committed_with_the_task() {
    let sandbox = project();
    sandbox.sh("mkdir tests; echo 'test -f made' > ../test.sh");
    sandbox.write("../tester-made", "run='cp ../test.sh tests/made.sh'");
    task(&sandbox, "made", "sh tests/made.sh", ("touch made", "made"), &[]);
    work(&sandbox, &[]).exits(0);
    assert_eq!(sandbox.read("../calls"), "tester made\nimplementer made\nreviewer made\n");
    assert!(sandbox.sh("git show --name-only").ends_with(".md\nmade\ntests/made.sh\n"));
}

#[test]
fn tasks_that_pass_apart_but_not_together_do_not_both_land() {
    let sandbox = project();
    sandbox.write(
        ".claude/tenter.toml",
        "[[check]]\nname='c'\nkind='other'\nrun='! ls a b'\n[work]\nsetup='touch ~/set-up'",
    );
    for (name, other) in [("a", "b"), ("b", "a")] {
        touching(&sandbox, name, &[]);
        sandbox.write(
            &format!("../reviewer-{name}"),
            &shell_wait(&format!("grep -q 'reviewer {other}' ~/calls")),
        );
    }
    work(&sandbox, &["--jobs", "2"])
        .exits(3)
        .says("1 proven, 1 parked")
        .says("proven where it was built");
    assert!(
        sandbox.has("../set-up")
            && sandbox.has("a") != sandbox.has("b")
            && subjects(&sandbox).len() == 1
    );
}

#[test]
fn preparing_a_worktree_follows_no_symlink_back_to_the_users_files() {
    let sandbox = project();
    sandbox.sh("mv .claude settings; ln -s \"$PWD/settings\" .claude; git add -A; \
         git commit -qm link; tenter lesson Mine");
    sandbox.add_task("stale", "true", &[]);
    work(&sandbox, &["--jobs", "2"]).exits(3).says("already green");
    assert!(sandbox.has("settings/tenter.toml") && sandbox.has("settings/lessons.md"));
}

#[test]
fn it_reports_without_stopping_and_stops_at_its_budget() {
    let sandbox = project();
    task(&sandbox, "a", "test -f a", ("sleep 1; touch a", "a"), &[]);
    touching(&sandbox, "b", &[]);
    work(&sandbox, &["--budget", "3", "--report-every", "0.3"])
        .exits(3)
        .says("1 claimed, 1 open")
        .says("budget of $3");
    assert_eq!(statuses(&sandbox), json!({"b": "open", "a": "done"}));
    work(&sandbox, &[]).exits(0);
    assert_eq!(sandbox.read("../calls"), "implementer a\nreviewer a\nimplementer b\nreviewer b\n");
}

#[test]
fn a_worker_that_never_started_or_did_so_elsewhere_finishes_nothing() {
    for fault in ["exit 0", "folder=/"] {
        let sandbox = project();
        touching(&sandbox, "a", &[]);
        sandbox
            .write("../implementer-a", &format!("{}\n{fault}", sandbox.read("../implementer-a")));
        work(&sandbox, &[]).exits(3);
        assert!(statuses(&sandbox)["a"] != "done" && subjects(&sandbox).is_empty(), "{fault}");
    }
}

#[test]
fn an_edit_that_the_person_makes_meanwhile_is_neither_committed_nor_taken_back() {
    let sandbox = project();
    touching(&sandbox, "a", &[]);
    task(&sandbox, "b", "test -f never", ("touch b", "b"), &[]);
    install(&sandbox, "tick", "#!/bin/sh\ncase $1 in impl*) echo \"$1\" >> shared; esac");
    work(&sandbox, &[]).exits(3).says("1 proven, 1 parked");
    assert_eq!(sandbox.sh("git diff --stat HEAD~ HEAD -- shared"), "");
    assert!(
        sandbox.read("shared").ends_with("implementer a\nimplementer b\n") && !sandbox.has("b")
    );
}

#[test]
fn parking_takes_back_what_a_script_probably_wrote_and_says_how_to_undo_that() {
    let sandbox = project();
    install(&sandbox, "generate", "#!/bin/sh\necho six >> shared");
    task(&sandbox, "a", "test -f never", ("generate", ""), &[]);
    let ran = work(&sandbox, &[]).exits(3).says("The changes to shared were taken back");
    assert_eq!(sandbox.read("shared"), "1\n2\n3\n4\n5\n");
    undo_as_told(&sandbox, &ran);
    assert!(sandbox.read("shared").ends_with("six\n"));
}

#[test]
fn a_lock_file_that_the_person_updates_meanwhile_stays_theirs() {
    let sandbox = project();
    sandbox.sh("echo 1 > Cargo.lock; git add Cargo.lock; git commit -qm lock");
    touching(&sandbox, "a", &[]);
    install(&sandbox, "tick", "#!/bin/sh\necho 2 > Cargo.lock");
    work(&sandbox, &[]).exits(0);
    assert_eq!(sandbox.sh("git status --short"), " M Cargo.lock\n");
}

#[test]
fn unsaved_work_that_vanishes_under_any_command_is_told_and_comes_back() {
    let cases = [
        ("worker", "1", "echo \"run='wipe; touch a' file=a\" > ~/implementer-a"),
        ("verifier", "1", "ln -sf wipe ~/bin/probe"),
        ("verifier", "2", "ln -sf wipe ~/bin/probe"),
        ("set-up", "2", "printf \"[work]\\nsetup = 'wipe'\\n\" >> .claude/tenter.toml"),
        ("git hook", "1", "mkdir -p .git/hooks; ln -s ~/bin/wipe .git/hooks/pre-commit"),
    ];
    for (culprit, jobs, arrange) in cases {
        let sandbox = project();
        let wipe = format!("#!/bin/sh\nrm -f '{}'", sandbox.path("draft.md").display());
        install(&sandbox, "wipe", &wipe);
        install(&sandbox, "probe", "#!/bin/sh\n");
        task(&sandbox, "a", "probe; test -f a", ("touch a", "a"), &[]);
        sandbox.sh(arrange);
        sandbox.write("draft.md", "Mine.\n");
        let ran = work(&sandbox, &["--jobs", jobs]).says("vanished").says("draft.md");
        undo_as_told(&sandbox, &ran);
        assert_eq!(sandbox.read("draft.md"), "Mine.\n", "{culprit} with {jobs} jobs");
    }
}

#[test]
fn the_copies_in_a_worktree_are_no_loss() {
    let sandbox = project();
    sandbox.write("draft.md", "Mine.\n");
    task(
        &sandbox,
        "a",
        "test -f a || { case $PWD in *worktrees*) rm -f draft.md; esac; false; }",
        ("touch a", "a"),
        &[],
    );
    let ran = work(&sandbox, &["--jobs", "2"]).exits(0);
    assert!(!ran.stderr.contains("vanished"), "{}", ran.stderr);
    assert_eq!(sandbox.read("draft.md"), "Mine.\n");
}

#[test]
fn killed_at_every_step_it_loses_nothing_and_carries_on() {
    for jobs in ["1", "2"] {
        let sandbox = project();
        sandbox.sh("echo x > staged; git add staged; mkdir ~/ticks");
        // Each point kills once. Git's are before and after each command that changes the
        // repository or its files.
        install(
            &sandbox,
            "tick",
            "#!/bin/sh\nmkdir ~/ticks/\"$1\" 2>/dev/null || exit 0\nkill -9 $(cat ~/pid); exit 1",
        );
        let shim = "for word; do case $word in worktree|checkout-index|write-tree|commit|reset) \
            verb=$word; esac; done
                    [ -z \"$verb\" ] && exec GIT \"$@\"; tick \"before $verb\" && GIT \"$@\" && \
                    tick \"after $verb\"";
        install(
            &sandbox,
            "git",
            &format!("#!/bin/sh\n{}", shim.replace("GIT", sandbox.sh("command -v git").trim())),
        );
        let first = task(
            &sandbox,
            "a",
            "tick \"verify $(pwd | cksum) $(ls)\" && test -f a",
            ("touch a", "a"),
            &[],
        );
        touching(&sandbox, "b", &["--after", &first]);
        task(
            &sandbox,
            "c",
            "test -f never",
            ("touch c", "c"),
            &["--after", &first, "--priority", "9"],
        );
        sandbox.replace(".claude/tenter.toml", "[[check]]", "notify = 'tick parking'\n[[check]]");

        let once = || {
            run(
                sandbox.command("/bin/sh").args([
                    "-c",
                    "echo $$ > ~/pid; exec tenter work -j $0",
                    jobs,
                ]),
                "",
            )
        };
        let (kills, last) = std::iter::repeat_with(once)
            .take(200)
            .enumerate()
            .find(|(_, ran)| ran.code != -1)
            .unwrap();
        last.exits(3);
        assert!(kills >= 12, "{kills}");
        assert_eq!(statuses(&sandbox), json!({"a": "done", "b": "done", "c": "parked"}));
        assert_eq!(subjects(&sandbox), ["a", "b"]);
        assert_eq!(
            sandbox.sh("git status --short -- ':!.claude'; git ls-files a b"),
            "A  staged\na\nb\n"
        );
        assert!(
            sandbox.sh("cat .git/tenterhooks/*/parked/*").contains("b/c")
                && !sandbox.has(".git/worktrees")
        );
    }
}

#[test]
fn what_keeps_git_from_committing_stops_the_run_and_parks_nothing() {
    for (trouble, remedy) in [
        ("git rev-parse HEAD > .git/MERGE_HEAD", "rm .git/MERGE_HEAD"),
        (
            "git config gpg.program false; git config commit.gpgSign true",
            "git config commit.gpgSign false",
        ),
    ] {
        let sandbox = project();
        let first = touching(&sandbox, "a", &["--priority", "1"]);
        touching(&sandbox, "b", &[]);
        sandbox.write("../reviewer-a", trouble);
        work(&sandbox, &[]).exits(3);
        assert!(
            !sandbox.read("../calls").contains("implementer b") && sandbox.has("a"),
            "{trouble}"
        );
        assert!(sandbox.read(&file_of(&first)).contains("status: open"));
        sandbox.sh(remedy);
        work(&sandbox, &[]).exits(0);
        assert_eq!(subjects(&sandbox), ["a", "b"]);
    }
}

#[test]
fn a_merged_task_does_not_remove_the_users_file_to_make_room_for_a_folder() {
    let sandbox = project();
    task(&sandbox, "a", "test -f notes/a", ("mkdir notes; touch notes/a", "notes/a"), &[]);
    sandbox.write("../reviewer-a", "echo mine > ~/'my app'/notes");
    work(&sandbox, &["--jobs", "2"]).exits(3);
    assert_eq!(
        (sandbox.read("notes"), statuses(&sandbox)),
        ("mine\n".into(), json!({"a": "parked"}))
    );
}

#[test]
fn a_live_line_prices_a_step_by_what_its_model_has_cost_before() {
    let sandbox = project();
    let reads = concat!(
        r#"echo '{"type":"assistant","message":{"usage":{"input_tokens":50},"#,
        r#""content":[{"type":"tool_use","name":"Read"}]}}'"#
    );
    let client = CLIENT.replace("eval ", &format!("{reads}\neval "));
    install(
        &sandbox,
        "claude",
        &client.replace(r#":1,"#, r#":1,"modelUsage":{"m":{"inputTokens":100}},"#),
    );
    touching(&sandbox, "a", &[]);
    sandbox.write("shared", "changed");
    let review = || sandbox.tenter(&["run", "review"]).exits(0);
    review().says("[50 tokens, run $0.00]").says("[100 tokens, $1.00, run $1.00]");
    review().says("[50 tokens, ~$0.50, run $0.00]");
    work(&sandbox, &[]).exits(0).says("$1.00)\nDone");
}

#[test]
fn it_works_in_repositories_of_every_make() {
    let anew = "rm -rf .git; git init -q";
    for (make, jobs) in [
        (anew.to_owned(), "1"),
        (format!("{anew} --object-format=sha256; git add -A; git commit -qm 1"), "2"),
        (
            "git config core.autocrlf true; git config core.safecrlf false; rm shared; \
             git checkout -q shared"
                .into(),
            "2",
        ),
        (
            "mkdir far; touch far/a; git add far; git commit -qm far; \
             git sparse-checkout set .claude"
                .into(),
            "2",
        ),
        ("mv \"$PWD\" ../main; git -C ~/main worktree add -q --detach ~/'my app'".into(), "2"),
    ] {
        let sandbox = project();
        sandbox.sh(&make);
        sandbox.sh("sed s/1/mine/ shared > edited; cat edited > shared; rm edited");
        let (file, run) =
            if jobs == "1" { ("a", "echo task > a") } else { ("shared", "echo task >> shared") };
        let id = task(&sandbox, "a", &format!("grep -qs task {file}"), (run, file), &[]);
        work(&sandbox, &["--jobs", jobs]).exits(0);
        assert_eq!(
            sandbox.sh("git show --name-only --format="),
            format!("{}\n{file}\n", file_of(&id)),
            "{make}"
        );
        assert!(
            !sandbox.sh(&format!("git show HEAD:{file}")).contains("mine")
                && sandbox.read("shared").contains("mine")
        );
    }
}
