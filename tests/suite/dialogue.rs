//! `tenter init` with a person at a terminal, and `--redetect`.

use crate::support::{Sandbox, TAP_SUITE, Terminal, wait_until};

const CONFIG: &str = ".claude/tenter.toml";
const ENTER: &str = Terminal::ENTER;

/// A project whose targets `test` and `lint` run these scripts.
fn project(test: &str, lint: &str) -> Sandbox {
    let sandbox = Sandbox::repository(&[
        ("Makefile", "test:\n\t./test.sh\nlint:\n\t./lint.sh\n"),
        ("answer.txt", "42"),
        ("notes.md", "committed\n"),
    ]);
    // What the scripts do is out of the project, where no reading of its files can see it.
    sandbox.write("../test", test);
    sandbox.write("../lint", lint);
    stand_in(&sandbox, "make", "for target; do :; done; exec sh ~/$target");
    sandbox
}

fn stand_in(sandbox: &Sandbox, name: &str, script: &str) {
    sandbox.write(&format!("../bin/{name}"), &format!("#!/bin/sh\n{script}\n"));
    sandbox.sh(&format!("chmod +x ~/bin/{name}"));
}

fn init(sandbox: &Sandbox, flags: &[&str]) -> Terminal {
    Terminal::start(sandbox.command("tenter").arg("init").args(flags))
}

fn trying_all(sandbox: &Sandbox, flags: &[&str]) -> Terminal {
    init(sandbox, flags).answers("which?", &[ENTER]).answers("Try them now?", &[ENTER])
}

/// Each check as `kind when`, sorted.
fn checks(sandbox: &Sandbox) -> Vec<String> {
    let data = sandbox.tenter(&["init", "--dry-run", "--json"]).exits(0).json();
    let words = |check: &serde_json::Value| format!("{} {}", check["kind"], check["when"]);
    let mut checks: Vec<_> = data["checks"].as_array().unwrap().iter().map(words).collect();
    checks.sort();
    checks.iter().map(|check| check.replace('"', "")).collect()
}

#[test]
fn nothing_is_run_or_asked_without_a_person() {
    let sandbox = project("touch ~/ran", "touch ~/ran");
    Terminal::start(sandbox.command("tenter").arg("init").env("CLAUDECODE", "1")).exits(0);
    sandbox.tenter(&["uninstall"]).exits(0);
    sandbox.tenter(&["init"]).exits(0);
    assert!(!sandbox.has("../ran"));
    assert_eq!(checks(&sandbox), ["lint stop", "test stop"]);
}

#[test]
fn an_unticked_check_is_not_tried_and_stays_out() {
    let sandbox = project("echo >>~/ran; echo 1..1; echo ok 1", "echo >>~/ran");
    init(&sandbox, &[]).answers("which?", &[" ", ENTER]).answers("Try them", &[ENTER]).exits(0);
    assert_eq!((checks(&sandbox).len(), sandbox.read("../ran").len()), (1, 1));
    assert!(sandbox.read(CONFIG).contains("# Off: you unticked it."));
    sandbox.tenter(&["init", "--redetect"]).exits(0).says("nothing changed");
}

#[test]
fn a_red_check_stays_and_no_agent_is_blamed_for_it() {
    let sandbox = project(TAP_SUITE, "true");
    sandbox.write("answer.txt", "41");
    assert!(trying_all(&sandbox, &[]).exits(0).contains("on record as old"));
    assert_eq!(checks(&sandbox), ["lint stop", "test stop"]);
    sandbox.prompt("Go.");
    sandbox.agent_writes("other.c", "int x;");
    assert_eq!(sandbox.stop("Added.").decision(), "");
}

#[test]
fn what_a_trial_rewrites_is_put_back_and_the_check_is_switched_off() {
    let sandbox = project("echo tested >answer.txt; rm -f draft.md", "echo fixed >notes.md");
    sandbox.write("notes.md", "unsaved\r\n");
    sandbox.write("draft.md", "untracked");
    let status = sandbox.sh("git status --porcelain");
    trying_all(&sandbox, &["--local"]).exits(0);
    let files = ["answer.txt", "notes.md", "draft.md"].map(|file| sandbox.read(file));
    assert_eq!(files, ["42", "unsaved\r\n", "untracked"]);
    assert_eq!(sandbox.sh("git status --porcelain"), status);
    assert!(checks(&sandbox).is_empty());
    assert!(sandbox.read(CONFIG).contains("# Off: it rewrites notes.md."));
    assert!(!sandbox.read(".claude/rules/tenterhooks.md").contains("tenter check"));
}

#[test]
fn a_file_that_the_person_saves_during_a_trial_stays_as_they_saved_it() {
    let waits = format!("touch ~/began; {}", crate::support::shell_wait("test -f ~/saved"));
    let sandbox = project(&format!("{waits}; {TAP_SUITE}"), "true");
    let terminal = trying_all(&sandbox, &[]);
    wait_until(|| sandbox.has("../began"));
    sandbox.sh("echo mine >>notes.md; touch ~/saved");
    terminal.exits(0);
    assert_eq!(sandbox.read("notes.md"), "committed\nmine\n");
    assert_eq!(checks(&sandbox), ["lint stop", "test stop"]);
}

#[test]
fn a_config_that_the_person_saves_during_the_questions_stays() {
    let sandbox = project("true", "true");
    let terminal = init(&sandbox, &[]).answers("which?", &[ENTER]);
    sandbox.write(CONFIG, "# Mine.\n");
    assert!(terminal.answers("Try them", &["n", ENTER]).exits(2).contains("changed meanwhile"));
    assert_eq!(sandbox.read(CONFIG), "# Mine.\n");
}

#[test]
fn new_files_that_a_trial_leaves_are_named() {
    let sandbox = project(&format!("echo x >run.log; echo x >out.txt; {TAP_SUITE}"), "true");
    sandbox.write(".gitignore", "*.log\n");
    assert!(trying_all(&sandbox, &[]).exits(0).contains("a trial left out.txt, which"));
}

#[test]
fn a_check_that_cannot_start_is_off_until_it_is_found_again() {
    let sandbox = project("no-such-runner", "echo 'usage: lint [FILE]'; exit 2");
    trying_all(&sandbox, &[]).exits(0);
    let config = sandbox.read(CONFIG);
    assert!(config.contains("# Off: it cannot start (") && config.contains("it aborts (usage:"));
    sandbox.write("../test", TAP_SUITE);
    trying_all(&sandbox, &["--redetect"]).exits(0);
    assert_eq!(checks(&sandbox), ["test stop"]);
    assert!(!sandbox.read(CONFIG).contains("cannot start"));
}

#[test]
fn a_slow_check_is_left_to_tasks() {
    let sandbox = project("sleep 600", "true");
    sandbox.write("../.claude/tenter.toml", "[done]\nbudget = 2");
    init(&sandbox, &[]).answers("which?", &[ENTER]).answers("Try them", &[ENTER]).exits(0);
    assert!(checks(&sandbox).contains(&"test task".to_owned()));
    assert!(sandbox.read(CONFIG).contains("# Not at each stop: it takes over 2s."));
}

#[test]
fn a_check_that_aborts_is_mended() {
    let files =
        [("pyproject.toml", "[tool.mypy]\n"), ("uv.lock", "name = \"mypy\"\n"), ("a.py", "")];
    let sandbox = Sandbox::repository(&files);
    let aborts = "echo 'Found 1 error in 1 file (errors prevented further checking)'; exit 2";
    stand_in(&sandbox, "uv", &format!("case $* in *'mypy src') ;; *) {aborts};; esac"));
    trying_all(&sandbox, &[]).exits(0);
    let config = sandbox.read(CONFIG);
    assert!(config.contains("mypy src\"\n") && config.contains("; mended, since as `"), "{config}");
    sandbox.tenter(&["init", "--redetect"]).exits(0).says("nothing changed");
}

#[test]
fn ctrl_c_at_a_question_or_in_a_trial_leaves_things_whole() {
    let harm = "echo half >notes.md; touch ~/began; sleep 600";
    let sandbox = project(harm, harm);
    let screen = init(&sandbox, &[]).answers("which?", &[Terminal::CTRL_C]).exits(1);
    assert!(screen.rfind("\x1b[?25h") > screen.rfind("\x1b[?25l"), "the cursor is left hidden");

    sandbox.write("notes.md", "unsaved");
    let terminal = trying_all(&sandbox, &[]);
    wait_until(|| sandbox.has("../began"));
    assert!(terminal.types(&[Terminal::CTRL_C]).exits(1).contains("Nothing was set up"));
    assert_eq!(sandbox.read("notes.md"), "unsaved");
    assert_eq!(sandbox.sh("git status --porcelain"), " M notes.md\n");
}

#[test]
fn redetect_follows_the_project_and_keeps_a_private_set_up_private() {
    let sandbox = project("true", "true");
    sandbox.tenter(&["init", "--local"]).exits(0);
    let mine = "\r\n# Mine.\r\n[[check]]\r\nname='mine'\r\nkind='other'\r\nrun='true'\r\n";
    sandbox.write(CONFIG, &format!("\u{feff}{}{mine}", sandbox.read(CONFIG).replace('\n', "\r\n")));
    sandbox.write("Makefile", "test:\n\t./test.sh\ntypecheck:\n\t./types.sh\n");
    sandbox.sh("git commit -qam types");
    sandbox.tenter(&["init", "--redetect"]).exits(0).says("remove lint").says("typecheck");
    assert_eq!(checks(&sandbox), ["other stop", "test stop", "types stop"]);
    let config = sandbox.read(CONFIG);
    assert!(config.starts_with('\u{feff}') && config.contains(mine), "{config}");
    assert!(!config.replace("\r\n", "").contains('\n'));
    assert_eq!(sandbox.sh("git status --porcelain"), "");
}

#[test]
fn a_check_that_may_touch_a_database_takes_a_tick_and_a_yes_of_its_own() {
    for (answer, is_tried) in [("", false), ("y", true)] {
        let sandbox = project(&format!("touch ~/ran; {TAP_SUITE}"), "true");
        sandbox.write("Makefile", "test:\n\tDATABASE_URL=postgres://localhost/dev ./test.sh\n");
        let terminal = init(&sandbox, &[]).answers("anyway?", &[" ", ENTER]);
        let terminal = terminal.answers("Try them now?", &[ENTER]);
        terminal.answers("Try this one too?", &[answer, ENTER]).exits(0);
        assert_eq!(sandbox.has("../ran"), is_tried);
        assert_eq!(checks(&sandbox), ["test stop"]);
    }
}

#[test]
fn a_malformed_workflow_is_named() {
    let sandbox = Sandbox::repository(&[(".github/workflows/ci.yml", "on: [push\njobs: {")]);
    let ran = sandbox.tenter(&["init", "--dry-run"]).exits(0);
    ran.says(".github/workflows/ci.yml cannot be read, so its checks are left out: ");
}
