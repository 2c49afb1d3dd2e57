//! `tenter work`, with a shell script standing in for the client. `client/work.rs` has the real one.

use serde_json::{Value, json};

use crate::board::file_of;
use crate::support::{Ran, Sandbox, run, shell_wait};

/// Does what `~/ROLE-TITLE` says, tells the guard of it as the client would, and reports success at a dollar a time.
const CLIENT: &str = r#"#!/bin/sh
[ "$1" = --version ] && echo "99.0.0 (Claude Code)" && exit
while [ "$1" != --agent ]; do shift || exit 1; done
title=$(sed -n 's/^Task: //p') run=true file= folder=$PWD
echo "$2 $title" >> ~/calls
[ -f ~/"$2-$title" ] && . ~/"$2-$title"
echo "{\"type\":\"system\",\"subtype\":\"init\",\"session_id\":\"s$$\",\"cwd\":\"$folder\"}"
event() { echo "{\"session_id\":\"s$$\",\"cwd\":\"$PWD\",\"hook_event_name\":\"$1\",$2}"; }
event PreToolUse "\"tool_name\":\"Bash\",\"tool_input\":{\"command\":\"$run\"}" | guard-bash >&2
eval "$run"
event PostToolBatch '"tool_calls":[]' | loop-detector >&2
tick "$2 $title" || exit 1
case $2 in
  reviewer) answer='"verdict":"PASS","reasoning":"It is sound.","findings":[]' ;;
  fixer) answer='"failure":"red","causes":["none"],"fix":"none","why":"it works"' ;;
  *) answer="\"summary\":\"Built $title.\",\"files\":[${file:+{\"path\":\"$file\",\"change\":\"made\"\}}]" ;;
esac
echo "{\"type\":\"result\",\"terminal_reason\":\"completed\",\"total_cost_usd\":1,\"structured_output\":{$answer}}"
"#;

fn project() -> Sandbox {
    let room = Sandbox::project(&[("shared", "1\n2\n3\n4\n5\n")], "test ! -f broken");
    install(&room, "claude", CLIENT);
    install(&room, "tick", "#!/bin/sh\n");
    room
}

fn install(room: &Sandbox, name: &str, script: &str) {
    room.write(&format!("../bin/{name}"), script);
    room.sh(&format!("chmod +x ~/bin/{name}"));
}

/// A task whose implementer runs `run`, which writes `file`.
fn task(
    room: &Sandbox,
    title: &str,
    verify: &str,
    (run, file): (&str, &str),
    more: &[&str],
) -> String {
    room.write(&format!("../implementer-{title}"), &format!("run='{run}' file='{file}'"));
    room.add_task(title, verify, more)
}

fn touching(room: &Sandbox, name: &str, more: &[&str]) -> String {
    task(room, name, &format!("test -f {name}"), (&format!("touch {name}"), name), more)
}

pub fn statuses(room: &Sandbox) -> Value {
    let tasks = room.task(&["list", "--json"]).exits(0).json();
    let pair = |task: &Value| (task["title"].as_str().unwrap().to_owned(), task["status"].clone());
    Value::Object(tasks.as_array().unwrap().iter().map(pair).collect())
}

/// The commits since the project was set up, oldest first.
pub fn subjects(room: &Sandbox) -> Vec<String> {
    room.sh("git log --reverse --format=%s").lines().skip(2).map(Into::into).collect()
}

fn work(room: &Sandbox, arguments: &[&str]) -> Ran {
    room.tenter(&[&["work"], arguments].concat())
}

#[test]
fn each_task_gets_one_commit_in_dependency_order_and_the_users_work_stays_theirs() {
    for jobs in ["1", "2"] {
        let room = project();
        room.sh("printf 'mine\\n2\\n3\\n4\\n5\\n' > shared; echo x > staged; git add staged; echo x > draft");
        let first = task(
            &room,
            "first",
            "grep -q six shared",
            ("echo six >> shared", "shared"),
            &["--priority", "9"],
        );
        touching(&room, "second", &["--after", "first"]);
        let summary = work(&room, &["--jobs", jobs, "--json"]).exits(0).json();
        assert_eq!((&summary["board"], &summary["dollars"]), (&json!("2 proven"), &json!(4.0)));
        assert_eq!(subjects(&room), ["first", "second"]);
        assert_eq!(room.sh("git show HEAD:shared"), "1\n2\n3\n4\n5\nsix\n");
        assert_eq!(room.sh("git status --short"), " M shared\nA  staged\n?? draft\n");
        let file = room.sh(&format!("git show HEAD~:{}", file_of(&first)));
        assert!(
            ["status: done", "implementer: Built first.", "reviewer: It is sound."]
                .iter()
                .all(|it| file.contains(it))
        );
        assert!(
            room.read(&format!(".agent-workspace/tasks/{first}/brief.md"))
                .contains("grep -q six shared")
        );
        assert_eq!(room.sh("git worktree list").lines().count(), 1);
    }
}

#[test]
fn a_task_that_breaks_the_gate_is_parked_with_its_changes_saved_and_the_loop_goes_on() {
    let room = project();
    let bad = task(&room, "bad", "test -f broken", ("touch broken", "broken"), &[]);
    touching(&room, "later", &["--after", "bad"]);
    touching(&room, "good", &[]);
    work(&room, &[]).exits(3).says("1 proven, 1 parked, 1 blocked");
    assert!(!room.has("broken") && room.read(".agent-workspace/context.md").contains("git apply"));
    room.tenter(&["status"]).exits(3);
    let note = room.shown(&bad)["notes"][0].as_str().unwrap().to_owned();
    room.sh(note.split('`').find(|code| code.starts_with("git apply")).unwrap());
    assert!(room.has("broken"));
    room.sh("rm broken; tenter task drop bad; tenter work; tenter status");
    assert_eq!(subjects(&room), ["good", "later"]);
}

#[test]
fn a_missing_test_is_written_first_and_committed_with_the_task() {
    let room = project();
    room.sh("mkdir tests; echo 'test -f made' > ../test.sh");
    room.write("../tester-made", "run='cp ../test.sh tests/made.sh'");
    task(&room, "made", "sh tests/made.sh", ("touch made", "made"), &[]);
    work(&room, &[]).exits(0);
    assert_eq!(room.read("../calls"), "tester made\nimplementer made\nreviewer made\n");
    assert!(room.sh("git show --name-only").ends_with(".md\nmade\ntests/made.sh\n"));
}

#[test]
fn tasks_that_pass_apart_but_not_together_do_not_both_land() {
    let room = project();
    room.write(
        ".claude/tenter.toml",
        "[[check]]\nname='c'\nkind='other'\nrun='! ls a b'\n[work]\nsetup='touch ~/set-up'",
    );
    for (name, other) in [("a", "b"), ("b", "a")] {
        touching(&room, name, &[]);
        room.write(
            &format!("../reviewer-{name}"),
            &shell_wait(&format!("grep -q 'reviewer {other}' ~/calls")),
        );
    }
    work(&room, &["--jobs", "2"])
        .exits(3)
        .says("1 proven, 1 parked")
        .says("proven where it was built");
    assert!(room.has("../set-up") && room.has("a") != room.has("b") && subjects(&room).len() == 1);
}

#[test]
fn preparing_a_worktree_follows_no_symlink_back_to_the_users_files() {
    let room = project();
    room.sh(
        "mv .claude settings; ln -s \"$PWD/settings\" .claude; git add -A; git commit -qm link; tenter lesson Mine",
    );
    room.add_task("stale", "true", &[]);
    work(&room, &["--jobs", "2"]).exits(3).says("already green");
    assert!(room.has("settings/tenter.toml") && room.has("settings/lessons.md"));
}

#[test]
fn it_reports_without_stopping_and_stops_at_its_budget() {
    let room = project();
    task(&room, "a", "test -f a", ("sleep 1; touch a", "a"), &[]);
    touching(&room, "b", &[]);
    work(&room, &["--budget", "3", "--report-every", "0.3"])
        .exits(3)
        .says("1 claimed, 1 open")
        .says("budget of $3");
    assert_eq!(statuses(&room), json!({"b": "open", "a": "done"}));
    work(&room, &[]).exits(0);
    assert_eq!(room.read("../calls"), "implementer a\nreviewer a\nimplementer b\nreviewer b\n");
}

#[test]
fn a_worker_that_never_started_or_did_so_elsewhere_finishes_nothing() {
    for fault in ["exit 0", "folder=/"] {
        let room = project();
        touching(&room, "a", &[]);
        room.write("../implementer-a", &format!("{}\n{fault}", room.read("../implementer-a")));
        work(&room, &[]).exits(3);
        assert!(statuses(&room)["a"] != "done" && subjects(&room).is_empty(), "{fault}");
    }
}

#[test]
fn an_edit_that_the_person_makes_meanwhile_is_neither_committed_nor_taken_back() {
    let room = project();
    touching(&room, "a", &[]);
    task(&room, "b", "test -f never", ("touch b", "b"), &[]);
    install(&room, "tick", "#!/bin/sh\ncase $1 in impl*) sleep 0.1; echo \"$1\" >> shared; esac");
    work(&room, &[]).exits(3).says("1 proven, 1 parked");
    assert_eq!(room.sh("git diff --stat HEAD~ HEAD -- shared"), "");
    assert!(room.read("shared").ends_with("implementer a\nimplementer b\n") && !room.has("b"));
}

#[test]
fn killed_at_every_step_it_loses_nothing_and_carries_on() {
    for jobs in ["1", "2"] {
        let room = project();
        room.sh("echo x > staged; git add staged; mkdir ~/ticks");
        // Each point kills once. Git's are before and after each command that changes the repository or its files.
        install(
            &room,
            "tick",
            "#!/bin/sh\nmkdir ~/ticks/\"$1\" 2>/dev/null || exit 0\nkill -9 $(cat ~/pid); exit 1",
        );
        let shim = "for word; do case $word in worktree|checkout-index|write-tree|commit|reset) verb=$word; esac; done
                    [ -z \"$verb\" ] && exec GIT \"$@\"; tick \"before $verb\" && GIT \"$@\" && tick \"after $verb\"";
        install(
            &room,
            "git",
            &format!("#!/bin/sh\n{}", shim.replace("GIT", room.sh("command -v git").trim())),
        );
        let first = task(
            &room,
            "a",
            "tick \"verify $(pwd | cksum) $(ls)\" && test -f a",
            ("touch a", "a"),
            &[],
        );
        touching(&room, "b", &["--after", &first]);
        task(
            &room,
            "c",
            "test -f never",
            ("touch c", "c"),
            &["--after", &first, "--priority", "9"],
        );
        room.replace(".claude/tenter.toml", "[[check]]", "notify = 'tick parking'\n[[check]]");

        let once = || {
            run(
                room.command("/bin/sh").args([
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
        assert_eq!(statuses(&room), json!({"a": "done", "b": "done", "c": "parked"}));
        assert_eq!(subjects(&room), ["a", "b"]);
        assert_eq!(
            room.sh("git status --short -- ':!.claude'; git ls-files a b"),
            "A  staged\na\nb\n"
        );
        assert!(
            room.sh("cat .git/tenterhooks/*/parked/*").contains("b/c")
                && !room.has(".git/worktrees")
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
        let room = project();
        let first = touching(&room, "a", &["--priority", "1"]);
        touching(&room, "b", &[]);
        room.write("../reviewer-a", trouble);
        work(&room, &[]).exits(3);
        assert!(!room.read("../calls").contains("implementer b") && room.has("a"), "{trouble}");
        assert!(room.read(&file_of(&first)).contains("status: open"));
        room.sh(remedy);
        work(&room, &[]).exits(0);
        assert_eq!(subjects(&room), ["a", "b"]);
    }
}

#[test]
fn a_merged_task_does_not_remove_the_users_file_to_make_room_for_a_folder() {
    let room = project();
    task(&room, "a", "test -f notes/a", ("mkdir notes; touch notes/a", "notes/a"), &[]);
    room.write("../reviewer-a", "echo mine > ~/'my app'/notes");
    work(&room, &["--jobs", "2"]).exits(3);
    assert_eq!((room.read("notes"), statuses(&room)), ("mine\n".into(), json!({"a": "parked"})));
}

#[test]
fn a_live_line_prices_a_step_by_what_its_model_has_cost_before() {
    let room = project();
    let reads = r#"echo '{"type":"assistant","message":{"usage":{"input_tokens":50},"content":[{"type":"tool_use","name":"Read"}]}}'"#;
    let client = CLIENT.replace("eval ", &format!("{reads}\neval "));
    install(
        &room,
        "claude",
        &client.replace(r#":1,"#, r#":1,\"modelUsage\":{\"m\":{\"inputTokens\":100}},"#),
    );
    touching(&room, "a", &[]);
    room.write("shared", "changed");
    let review = || room.tenter(&["run", "review"]).exits(0);
    review().says("[50 tokens, run $0.00]").says("[100 tokens, $1.00, run $1.00]");
    review().says("[50 tokens, ~$0.50, run $0.00]");
    work(&room, &[]).exits(0).says("$1.00)\nDone");
}

#[test]
fn it_works_in_repositories_of_every_make() {
    let anew = "rm -rf .git; git init -q";
    for (make, jobs) in [
        (anew.to_owned(), "1"),
        (format!("{anew} --object-format=sha256; git add -A; git commit -qm 1"), "2"),
        (
            "git config core.autocrlf true; git config core.safecrlf false; rm shared; git checkout -q shared".into(),
            "2",
        ),
        ("mkdir far; touch far/a; git add far; git commit -qm far; git sparse-checkout set .claude".into(), "2"),
        ("mv \"$PWD\" ../main; git -C ~/main worktree add -q --detach ~/'my app'".into(), "2"),
    ] {
        let room = project();
        room.sh(&make);
        room.sh("sed s/1/mine/ shared > edited; cat edited > shared; rm edited");
        let (file, run) = if jobs == "1" { ("a", "echo task > a") } else { ("shared", "echo task >> shared") };
        let id = task(&room, "a", &format!("grep -qs task {file}"), (run, file), &[]);
        work(&room, &["--jobs", jobs]).exits(0);
        assert_eq!(room.sh("git show --name-only --format="), format!("{}\n{file}\n", file_of(&id)), "{make}");
        assert!(!room.sh(&format!("git show HEAD:{file}")).contains("mine") && room.read("shared").contains("mine"));
    }
}
