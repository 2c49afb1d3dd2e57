//! `tenter work`, with a shell script standing in for the client. `client/work.rs` has the real
//! one.

mod commits;
mod kills;
mod landing;
mod migration;
mod parking;
mod testing;

use serde_json::{Value, json};

use crate::board::file_of;
use crate::routines::undo_as_told;
use crate::support::{Ran, Sandbox, WORKER};

fn project() -> Sandbox {
    let sandbox = Sandbox::project(&[("shared", "1\n2\n3\n4\n5\n")], "test ! -f broken");
    sandbox.install("claude", WORKER);
    sandbox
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

/// What the person does in their own checkout while the task `title` is first reviewed.
fn meanwhile(sandbox: &Sandbox, title: &str, script: &str) {
    let once = format!("rm ~/'reviewer-{title}'; (cd ~/'my app'; {script}) >&2");
    sandbox.write(&format!("../reviewer-{title}"), &once);
}

fn set_hook(sandbox: &Sandbox, name: &str, script: &str) {
    sandbox.write(&format!(".git/hooks/{name}"), &format!("#!/bin/sh\n{script}\n"));
    sandbox.sh(&format!("chmod +x .git/hooks/{name}"));
}

fn calls(sandbox: &Sandbox) -> String {
    sandbox.read("../calls")
}

#[test]
fn each_task_gets_one_commit_in_dependency_order_and_the_users_work_stays_theirs() {
    for jobs in ["1", "2"] {
        let sandbox = project();
        sandbox.sh("echo mine >> shared; echo x > staged; git add staged; echo x > draft");
        let first = touching(&sandbox, "first", &["--priority", "9"]);
        let sees = ("ls > second", "second");
        task(&sandbox, "second", "test -f second", sees, &["--after", "first"]);
        let ran = work(&sandbox, &["--jobs", jobs, "--json"]).exits(0);
        let told = "your uncommitted work in shared, staged and draft does not come along";
        assert!(ran.stderr.contains(told) && ran.stderr.lines().count() == 1, "{}", ran.stderr);
        let summary = ran.json();
        assert_eq!((&summary["board"], &summary["dollars"]), (&json!("2 proven"), &json!(4.0)));
        assert_eq!(subjects(&sandbox), ["first", "second"]);
        let seen = sandbox.read("second");
        assert!(seen.contains("first") && !seen.contains("draft"), "{seen}");
        assert_eq!(sandbox.sh("git status --short"), " M shared\nA  staged\n?? draft\n");
        let file = sandbox.sh(&format!("git show HEAD~:{}", file_of(&first)));
        for line in ["status: done", "implementer: Built first.", "reviewer: It is sound."] {
            assert!(file.contains(line), "{file}");
        }
        let brief = sandbox.read(&format!(".agent-workspace/tasks/{first}/brief.md"));
        assert!(brief.contains("test -f first"));
        assert_eq!(sandbox.sh("git branch --list 'tenter/*'"), "");
        assert!(!sandbox.tenter(&["status"]).exits(0).stdout.contains("Worktrees"));
    }
}

#[test]
fn only_the_named_tasks_are_taken_and_a_dry_run_changes_nothing() {
    let sandbox = project();
    let first = touching(&sandbox, "one", &[]);
    let second = touching(&sandbox, "two", &["--after", &first, "--priority", "1"]);
    touching(&sandbox, "other", &[]);
    work(&sandbox, &[&second]).exits(2).says(&format!("comes after {first}"));
    let plan = work(&sandbox, &[&second, &first, "--dry-run", "--json"]).exits(0).json();
    let ids: Vec<_> = plan["tasks"].as_array().unwrap().iter().map(|task| &task["id"]).collect();
    assert_eq!(ids, [&json!(first), &json!(second)]);
    assert!(!sandbox.has("../calls") && !sandbox.has(".git/worktrees"));

    work(&sandbox, &[&second, &first]).exits(0);
    assert_eq!(statuses(&sandbox), json!({"one": "done", "two": "done", "other": "open"}));
}

#[test]
fn a_worktree_keeps_its_build_output_and_nothing_else_of_the_last_task() {
    let sandbox = project();
    sandbox.sh("printf 'target\\n*.local\\n' > .gitignore; git add -A; git commit -qm ignore");
    let litters = "mkdir target; touch target/built left.local left; echo x >> shared";
    let first = task(&sandbox, "a", "test -f never", (litters, ""), &["--priority", "1"]);
    let looks = "(ls . target .agent-workspace/runs; cat shared) > ~/seen; touch b";
    task(&sandbox, "b", "test -f b", (looks, "b"), &[]);
    work(&sandbox, &[]).exits(3);
    let seen = sandbox.read("../seen");
    assert!(seen.contains("built") && !seen.contains("left") && seen.ends_with("5\n"), "{seen}");
    assert_eq!(seen.matches("-task\n").count(), 1, "{seen}");
    assert_eq!(sandbox.sh("git worktree list").lines().count(), 2);
    assert!(sandbox.has(&format!(".agent-workspace/tasks/{first}/worktree/runs")));
}

#[test]
fn the_hooks_in_a_worktree_have_the_persons_settings_although_no_commit_does() {
    let untrack = "git rm -rq --cached .claude; git commit -qm out";
    let ignore = format!("{untrack}; echo .claude >> .git/info/exclude");
    for (arrange, commits_its_file) in [("true", true), (untrack, true), (&ignore, false)] {
        let sandbox = project();
        sandbox.sh(&format!("mkdir -p .git/info; {arrange}"));
        sandbox.replace(".claude/tenter.toml", "[[check]]", "# Uncommitted.\n[[check]]");
        sandbox.write(".claude/settings.local.json", r#"{"permissions": {"deny": []}}"#);
        let reads = "cat .claude/tenter.toml .claude/settings.local.json > ~/seen; touch a";
        let id = task(&sandbox, "a", "test -f a", (reads, "a"), &[]);
        set_hook(&sandbox, "pre-commit", "git add -A");
        work(&sandbox, &[]).exits(0);
        let seen = sandbox.read("../seen");
        assert!(seen.contains("Uncommitted") && seen.contains("permissions"), "{arrange}: {seen}");
        let file = if commits_its_file { file_of(&id) + "\n" } else { String::new() };
        assert_eq!(sandbox.sh("git show --name-only --format="), file + "a\n", "{arrange}");
        assert_eq!(statuses(&sandbox), json!({"a": "done"}));
    }
}

#[test]
fn a_night_is_on_record_with_each_tasks_runs_and_costs() {
    let sandbox = project();
    let id = touching(&sandbox, "a", &[]);
    meanwhile(&sandbox, "a", "cp .agent-workspace/nights/*.json ~/during.json");
    let night = work(&sandbox, &["--json"]).exits(0).json()["night"].clone();
    let during = &sandbox.json("../during.json")["tasks"][0];
    assert!(during["id"] == id && during["outcome"].is_null(), "{during}");

    let night = sandbox.json(&format!(".agent-workspace/nights/{}.json", night.as_str().unwrap()));
    let record = &night["tasks"][0];
    let commits = [&record["tip"], &record["base"]].map(|commit| commit.as_str().unwrap());
    assert!(sandbox.sh("git rev-parse HEAD HEAD~").lines().eq(commits));
    let run = record["runs"][0].as_str().unwrap();
    assert!(sandbox.has(&format!(".agent-workspace/tasks/{id}/worktree/runs/{run}/task.json")));
    let events = sandbox.read(".agent-workspace/events.jsonl");
    let costs = events.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    assert_eq!(costs.filter(|entry| entry["kind"] == "cost" && entry["task"] == id).count(), 2);

    work(&sandbox, &[]).exits(0);
    assert_eq!(sandbox.sh("ls .agent-workspace/nights/*.json").lines().count(), 1);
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
fn unsaved_work_that_vanishes_under_any_command_is_told_and_comes_back() {
    let cases = [
        ("worker", "1", r#"echo "run='rm ~/my?app/draft.md; touch a'" > ~/implementer-a"#),
        ("verifier", "1", "ln -sf wipe ~/bin/probe"),
        ("set-up", "2", "printf \"[work]\\nsetup = 'wipe'\\n\" >> .claude/tenter.toml"),
        ("git hook", "1", "mkdir -p .git/hooks; ln -s ~/bin/wipe .git/hooks/pre-commit"),
    ];
    for (culprit, jobs, arrange) in cases {
        let sandbox = project();
        let wipe = format!("#!/bin/sh\nrm -f '{}'", sandbox.path("draft.md").display());
        sandbox.install("wipe", &wipe);
        sandbox.install("probe", "#!/bin/sh\n");
        task(&sandbox, "a", "probe; test -f a", ("touch a", "a"), &[]);
        sandbox.sh(arrange);
        sandbox.write("draft.md", "Mine.\n");
        let ran = work(&sandbox, &["--jobs", jobs]).says("vanished").says("draft.md");
        undo_as_told(&sandbox, &ran);
        assert_eq!(sandbox.read("draft.md"), "Mine.\n", "{culprit} with {jobs} jobs");
    }
}

#[test]
fn a_live_line_prices_a_step_by_what_its_model_has_cost_before() {
    let sandbox = project();
    let reads = concat!(
        r#"echo '{"type":"assistant","message":{"usage":{"input_tokens":50},"#,
        r#""content":[{"type":"tool_use","name":"Read"}]}}'"#
    );
    let client = WORKER.replace("eval ", &format!("{reads}\neval "));
    sandbox.install(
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
    for make in [
        "rm -rf .git; git init -q --object-format=sha256; git add -A; git commit -qm 1",
        "git config core.autocrlf true; git config core.safecrlf false; rm shared; \
         git checkout -q shared",
        "mkdir far; touch far/a; git add far; git commit -qm far; git sparse-checkout set .claude",
        "mv \"$PWD\" ../main; git -C ~/main worktree add -q -b side ~/'my app'",
    ] {
        let sandbox = project();
        sandbox.sh(make);
        let adds = ("echo task >> shared", "shared");
        let file = file_of(&task(&sandbox, "a", "grep -qs task shared", adds, &[]));
        sandbox.write(&file, &format!("\u{feff}{}", sandbox.read(&file).replace('\n', "\r\n")));
        work(&sandbox, &[]).exits(0);
        let committed = sandbox.sh("git show --name-only --format=; git status --short");
        assert_eq!(committed, format!("{file}\nshared\n"), "{make}");
    }
}

#[test]
fn a_project_below_the_top_of_its_repository_is_worked_on_there() {
    let sandbox = project();
    sandbox.sh("mkdir api; git mv .claude api; git commit -qm down");
    sandbox.write("../implementer-a", "run='mkdir src; touch src/a'");
    let id = sandbox.sh("cd api; tenter task add a --verify 'test -f src/a'; tenter work >&2");
    let expected = format!("api/{}\napi/src/a\n", file_of(id.trim()));
    assert_eq!(sandbox.sh("git show --name-only --format=; git status --short"), expected);
}
