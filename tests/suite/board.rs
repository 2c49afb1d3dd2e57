//! `tenter task` and `tenter lesson`: files, lookup, dependencies and claims.

use std::collections::BTreeSet;
use std::process::Stdio;

use crate::support::{Sandbox, run, wait_until};

pub fn file_of(id: &str) -> String {
    format!(".claude/tasks/{id}.md")
}

#[test]
fn a_task_is_a_readable_contract() {
    let sandbox = Sandbox::repository(&[]);
    let verify = "grep -q 'a: b' \"$F\" # 注";
    let id = sandbox.add_task(
        "修复登录",
        verify,
        &["--problem", "It fails.", "--non-goals", "- SSO", "--doc", "a b.md"],
    );
    sandbox.task(&["note", "登录", "Mind\n## the \x1b[2J gap"]).exits(0);
    let task = sandbox.shown(&id[..5]);
    assert_eq!([&task["title"], &task["verify"], &task["docs"][0]], ["修复登录", verify, "a b.md"]);
    assert!(task["notes"][0].as_str().unwrap().ends_with("Dev: Mind\n## the \\u{1b}[2J gap"));
    assert!(
        sandbox
            .read(&file_of(&id))
            .contains("---\n# 修复登录\n\n## Problem\n\nIt fails.\n\n## Non-goals\n\n- SSO\n")
    );
}

#[test]
fn a_task_without_a_verifier_is_on_the_board_but_cannot_be_proven() {
    let sandbox = Sandbox::repository(&[]);
    sandbox.write("plan.md", "## Goal\nSums.\n## Task 1: Planned\n- `a.js`: export add\n");
    sandbox.task(&["add", "Typed"]).exits(0);
    sandbox.task(&["add", "Blank", "--verify", " "]).exits(0);
    sandbox.task(&["import", "plan.md"]).exits(0);
    for title in ["Typed", "Blank", "Planned"] {
        for command in ["red", "prove", "done"] {
            sandbox.task(&[command, title]).exits(1).says("has no verifier yet");
        }
    }
    sandbox.task(&["edit", "Planned", "--verify", "false"]).exits(0);
    sandbox.task(&["red", "Planned"]).exits(0);
    sandbox.task(&["import", "plan.md"]).exits(0).says("already on the board");
    let list = sandbox.task(&["list"]).exits(0).stdout;
    assert_eq!(list.matches("open, no verifier").count(), 2, "{list}");
}

#[test]
fn only_a_person_answers_and_only_a_parked_task() {
    let sandbox = Sandbox::repository(&[]);
    let id = sandbox.add_task("Round", "false", &[]);
    sandbox.task(&["answer", &id, "Up."]).exits(1).says("waits for no answer");
    sandbox.task(&["red", &id]).exits(0);
    sandbox.task(&["park", &id, "Up or down?"]).exits(0);
    sandbox.task(&["answer", &id, " "]).exits(2);
    let mut by_agent = sandbox.command("tenter");
    by_agent.args(["task", "answer", &id, "Down."]).env("CLAUDECODE", "1");
    run(&mut by_agent, "").exits(1).says("only a person answers");

    sandbox.task(&["answer", &id, "-1 goes up."]).exits(0);
    let task = sandbox.shown(&id);
    assert_eq!(task["status"], "open");
    assert!(task["red"].is_object());
    assert!(task["notes"][1].as_str().unwrap().ends_with("UTC, answer: -1 goes up."));
}

#[test]
fn a_lookup_that_is_not_unique_lists_candidates() {
    let sandbox = Sandbox::repository(&[]);
    let [form, page] =
        ["Login form", "Login form errors"].map(|title| sandbox.add_task(title, "false", &[]));
    sandbox.task(&["show", "login"]).exits(2).says("matches 2 tasks").says(&form).says(&page);
    sandbox.task(&["show", "logon"]).exits(2).says("no task matches").says(&form);
    assert_eq!(sandbox.shown("LOGIN FORM")["id"], form);
    assert_eq!(sandbox.shown(&page.to_uppercase())["id"], page);
}

#[test]
fn next_follows_dependencies_then_priority_then_age() {
    let sandbox = Sandbox::repository(&[]);
    let first = sandbox.add_task("first", "false", &[]);
    let second = sandbox.add_task("second", "false", &[]);
    let urgent = sandbox.add_task("urgent", "false", &["--priority", "high", "--after", "first"]);
    assert_eq!(sandbox.next_id(), first);
    sandbox.task(&["claim", &urgent]).exits(1).says(&first);
    sandbox.task(&["park", &first]).exits(0);
    assert_eq!(sandbox.next_id(), second);
    sandbox.task(&["drop", &first, "not needed"]).exits(0);
    assert_eq!(sandbox.next_id(), urgent);
    sandbox.sh("tenter task claim; tenter task claim");
    assert_eq!(sandbox.task(&["next"]).exits(1).says("1 dropped, 2 claimed").stdout, "");
}

#[test]
fn cycles_are_refused_and_one_made_by_hand_is_reported() {
    let sandbox = Sandbox::repository(&[]);
    let one = sandbox.add_task("task one", "false", &[]);
    let two = sandbox.add_task("task two", "false", &["--after", &one]);
    sandbox
        .task(&["edit", &one, "--after", &two])
        .exits(2)
        .says(&format!("cycle: {one} after {two} after {one}"));
    sandbox.task(&["edit", &one, "--after", &one]).exits(2).says("cycle");
    sandbox.replace(&file_of(&one), "status:", &format!("after: {two}, gone\nstatus:"));
    sandbox
        .task(&["next"])
        .exits(1)
        .says(&format!("{one}.md:4: dependency cycle"))
        .says("after `gone`");
    sandbox.task(&["edit", &one, "--after", ""]).exits(0);
    assert_eq!(sandbox.next_id(), one);
}

#[test]
fn hand_made_files_are_kept_as_typed_and_a_broken_one_hides_no_other() {
    let sandbox = Sandbox::repository(&[]);
    sandbox.write(
        &file_of("登录"),
        "\u{feff}---\r\n# mine\r\nVerify: pytest -k \"a: b\"\r\nSTATUS: Open\r\n---\r\n# 标题\r\n",
    );
    sandbox.write(&file_of("bad"), "---\nverify: x\npriorty: 1\n---\n# Bad\n");
    let list = sandbox
        .task(&["list", "--json"])
        .exits(0)
        .says("bad.md:3: unknown key `priorty`; did you mean `priority`?");
    assert_eq!(list.json().as_array().unwrap().len(), 1);
    sandbox.task(&["show", "bad"]).exits(2).says("bad.md:3");
    sandbox.task(&["park", "标题"]).exits(0);
    assert!(
        sandbox
            .read(&file_of("登录"))
            .starts_with("---\r\n# mine\r\nVerify: pytest -k \"a: b\"\r\nstatus: parked\r\n")
    );
}

#[test]
fn a_board_with_only_a_broken_file_is_not_called_empty() {
    let sandbox = Sandbox::repository(&[]);
    sandbox.task(&["list"]).exits(0).says("The board is empty");
    sandbox.write(&file_of("bad"), "---\nverify: x\npriorty: 1\n---\n# Sum\n");
    assert_eq!(sandbox.task(&["list"]).exits(0).says("bad.md:3").stdout.trim(), "");
    sandbox.task(&["show", "Sum"]).exits(2).says("one cannot be read").says("bad.md:3");
}

#[test]
fn a_plan_is_imported_whole_once_or_not_at_all() {
    let sandbox = Sandbox::repository(&[]);
    let plan = "## Goal\nSums.\n## Task 2: Use it\n- `b.js`: call add\nAfter: 1\nVerify: `node \
        b.js`\n\
                ## Task 1: Add\n- `a.js`: export add\nVerify: `node a.js`\n";
    sandbox.write("plan.md", &format!("{plan}After: 2\n"));
    sandbox.task(&["import", "plan.md"]).exits(2).says("cycle");
    assert!(!sandbox.has(".claude/tasks"));
    sandbox.write(".agent-workspace/plan.md", plan);
    let tasks = sandbox.task(&["import", "--json"]).exits(0).json();
    assert_eq!(
        [&tasks[1]["title"], &tasks[1]["blocked_by"][0]],
        [&"Use it".into(), &tasks[0]["id"]]
    );
    assert_eq!(sandbox.task(&["import", "--json"]).json(), tasks);
}

#[test]
fn sixteen_processes_in_two_worktrees_claim_each_of_200_tasks_once() {
    let sandbox = Sandbox::repository(&[]);
    (0..200).for_each(|n| {
        sandbox.write(&file_of(&format!("t{n}")), "---\nverify: false\n---\n# Task\n")
    });
    sandbox.sh("git add -A && git commit -qm tasks && git worktree add -q ../other");
    let claim_all = |folder: &str| {
        let script = "while tenter task claim 2>/dev/null; do :; done";
        run(sandbox.command("/bin/sh").args(["-c", script]).current_dir(sandbox.path(folder)), "")
            .stdout
    };
    let claimed: String = std::thread::scope(|scope| {
        let workers: Vec<_> =
            (0..16).map(|n| scope.spawn(move || claim_all([".", "../other"][n % 2]))).collect();
        workers.into_iter().map(|worker| worker.join().unwrap()).collect()
    });
    assert_eq!(
        (claimed.lines().count(), claimed.lines().collect::<BTreeSet<_>>().len()),
        (200, 200)
    );
}

#[test]
fn a_claim_lasts_as_long_as_the_shell_or_session_behind_it() {
    let sandbox = Sandbox::repository(&[]);
    let id = sandbox.add_task("one", "false", &[]);
    for holder in ["", "CLAUDE_PID=$$"] {
        let script = format!("echo $({holder} tenter task claim one | cat) > ~/claimed; read -r _");
        sandbox.write("../claimed", "");
        let mut worker = sandbox.command("/bin/sh");
        let mut worker = worker.args(["-c", &script]).stdin(Stdio::piped()).spawn().unwrap();
        wait_until(|| sandbox.read("../claimed").ends_with('\n'));
        assert_eq!(sandbox.shown(&id)["claim"]["pid"], worker.id());
        sandbox.task(&["claim", &id]).exits(1).says("already claimed");
        worker.kill().and_then(|()| worker.wait()).unwrap();
        assert_eq!(
            sandbox.next_id() == id,
            !holder.is_empty(),
            "a shell may have been a mere wrapper"
        );
        sandbox.task(&["claim", &id]).exits(0).says("took over");
        sandbox.task(&["claim", &id]).exits(1).says("which is you");
        sandbox.task(&["release", &id]).exits(0);
    }
}

#[test]
fn in_a_sandbox_that_hides_other_processes_a_claim_is_neither_lost_nor_stolen() {
    let sandbox = Sandbox::repository(&[]);
    let id = sandbox.add_task("one", "false", &[]);
    // No process has this number, as the session's has none in a sandbox.
    let claim = |session: u32| {
        let mut tenter = sandbox.command("tenter");
        tenter.args(["task", "claim", &id]).env("CLAUDE_PID", session.to_string());
        crate::support::run(&mut tenter, "")
    };
    claim(99_999_998).exits(0);
    claim(99_999_998).exits(1).says("which is you");
    claim(99_999_999).exits(1).says("already claimed");
    claim(std::process::id()).exits(0).says("took over");
    claim(99_999_999).exits(1).says("already claimed");
}

#[test]
fn a_task_closed_in_one_worktree_is_not_offered_in_another() {
    let sandbox = Sandbox::repository(&[]);
    let id = sandbox.add_task("one", "false", &[]);
    sandbox.sh("git add -A; git commit -qm task; git worktree add -q ../other; cd ../other; \
         tenter task drop one");
    sandbox.task(&["claim", &id]).exits(1).says("not merged here yet");
    sandbox.sh("git worktree remove --force ../other");
    assert_eq!(sandbox.next_id(), id);
}

#[test]
fn a_symlink_cannot_lead_the_board_out_of_the_repository() {
    let sandbox = Sandbox::repository(&[]);
    sandbox.sh("mkdir .claude; ln -s ../../bin .claude/tasks");
    sandbox.task(&["add", "one", "--verify", "false"]).exits(1).says("symlink");
    assert_eq!(sandbox.sh("ls ../bin"), "");
}
