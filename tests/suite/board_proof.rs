//! `tenter task red`, `prove` and `done`, and the commit that closes a task.

use serde_json::json;

use crate::board::file_of;
use crate::support::{Sandbox, TAP_SUITE};

const VERIFY: &str = "sh tests/run.sh";

/// A project whose one task, "answer", is red until `answer.txt` says 42.
fn red_task() -> (Sandbox, String) {
    let sandbox = Sandbox::project(
        &[("tests/run.sh", TAP_SUITE), ("answer.txt", "41"), ("other.txt", "old\n")],
        VERIFY,
    );
    let id = sandbox.add_task("Know the answer", VERIFY, &[]);
    sandbox.task(&["red", &id]).exits(0).says("Pinned: the verifier and tests/run.sh");
    (sandbox, id)
}

fn last_commit(sandbox: &Sandbox) -> Vec<String> {
    sandbox.sh("git show --name-only --format=").lines().map(Into::into).collect()
}

#[test]
fn only_a_real_failure_is_red() {
    let sandbox =
        Sandbox::repository(&[("tests/none.sh", "echo '1..0 # SKIP'"), ("Makefile", "all:\n")]);
    for (verify, outcome) in [
        ("true", "green"),
        ("no-such-program --test", "cannot_run"),
        ("if then", "cannot_run"),
        ("./Makefile", "cannot_run"),
        ("sh tests/missing.sh", "no_test"),
        ("sh tests/none.sh", "no_test"),
        ("test -f tests/missing.sh", "red"),
        ("grep -q hello README.md", "red"),
    ] {
        let id = sandbox.add_task(verify, verify, &[]);
        let task = sandbox.task(&["red", &id, "--json"]).exits(i32::from(outcome != "red")).json();
        assert_eq!(
            (&task["outcome"], task["red"].is_object()),
            (&json!(outcome), outcome == "red"),
            "{verify}"
        );
    }
    sandbox.task(&["red", "true"]).exits(1).says("the task is stale, or the check is empty");
}

#[test]
fn done_needs_a_red_and_a_proof_for_these_very_files() {
    let (sandbox, id) = red_task();
    sandbox.task(&["prove", &id]).exits(1).says("expected 42, got 41");
    sandbox.write("answer.txt", "42");
    sandbox.task(&["done", &id]).exits(1).says("no proof");
    sandbox.task(&["prove", &id]).exits(0);
    sandbox.write("other.txt", "new\n");
    sandbox.task(&["done", &id]).exits(1).says("stale");
    sandbox.task(&["prove", &id]).exits(0);

    let late = sandbox.add_task("Never red", VERIFY, &[]);
    sandbox.task(&["prove", &late]).exits(1).says("never red");
    sandbox.task(&["done", &late]).exits(1).says("never red");
    sandbox.sh("tenter task note answer hello; tenter lesson hello; git add -A; \
         git commit -qm 'same files'");
    assert_eq!(sandbox.task(&["done", &id, "--json"]).exits(0).json()["status"], "done");
}

#[test]
fn a_proof_copied_from_another_task_proves_nothing() {
    let (sandbox, id) = red_task();
    sandbox.sh("echo 42 > answer.txt; tenter task prove answer");
    sandbox.write(&file_of("copy"), &sandbox.read(&file_of(&id)));
    sandbox.task(&["done", "copy"]).exits(1).says("stale");
}

#[test]
fn weakening_the_verifier_or_its_test_proves_nothing() {
    let (sandbox, id) = red_task();
    sandbox.replace(&file_of(&id), &format!("verify: {VERIFY}"), "verify: true");
    sandbox.task(&["prove", &id]).exits(1).says("the verifier has changed");
    sandbox.task(&["edit", &id, "--verify", VERIFY]).exits(0);

    sandbox.replace("tests/run.sh", "= 42", "= 43");
    sandbox.task(&["red", &id]).exits(1).says("tests/run.sh changed since the first red");
    sandbox.write("answer.txt", "43");
    sandbox.task(&["prove", &id]).exits(1).says("pinned, and tests/run.sh changed");
    sandbox.sh("echo 41 > answer.txt; tenter task red answer --again; echo 43 > answer.txt; \
         tenter task prove answer");
    assert!(sandbox.read(&file_of(&id)).contains("red again, after changes to tests/run.sh"));
}

#[test]
fn a_red_test_is_pinned_inside_its_source_file_while_the_code_and_other_tests_change() {
    let source =
        "fn double(n: u8) -> u8 { n }\n#[test]\nfn doubles() { assert_eq!(double(2), 4); }\n";
    let sandbox = Sandbox::repository(&[("lib.rs", source), (".gitignore", "out\n")]);
    let id = sandbox.add_task("Double", "rustc --test lib.rs -o out && ./out", &[]);
    sandbox.task(&["red", &id]).exits(0);
    let fixed = source.replace("{ n }", "{ n * 3 }");
    sandbox.write("lib.rs", &fixed.replace(", 4", ", 6"));
    sandbox.task(&["prove", &id]).exits(1).says("lib.rs changed");
    sandbox.write(
        "lib.rs",
        &(fixed.replace("* 3", "* 2") + "#[test]\nfn zero() { assert_eq!(double(0), 0); }\n"),
    );
    sandbox.sh("echo mine > staged; git add staged; tenter task prove Double; \
         tenter task done Double --commit");
    assert_eq!(last_commit(&sandbox), [&file_of(&id), "lib.rs"]);
}

#[test]
fn a_red_test_with_a_computed_title_is_pinned_beside_one_with_a_written_title() {
    let tests = "test('is defined', () => {\n  expect(double).toBeDefined();\n});\n\
        test(JSON.stringify(2), () => {\n  expect(double(2)).toBe(4);\n});\n";
    let runner = "echo 1..2; test -f built || no='not '; for name in 'is defined' 2; do \
        echo \"${no}ok - test/a.test.js > $name\"; done; test -f built";
    let sandbox = Sandbox::repository(&[("test/a.test.js", tests), ("test/run.sh", runner)]);
    let id = sandbox.add_task("Double", "sh test/run.sh", &[]);
    sandbox.task(&["red", &id]).exits(0);
    sandbox.write("built", "");
    sandbox.write("test/a.test.js", &tests.replace("toBe(4)", "toBe(6)"));
    sandbox.task(&["prove", &id]).exits(1).says("test/a.test.js changed");
}

#[test]
fn a_proof_needs_the_gate_too_but_not_what_failed_before() {
    let suite = "echo 1..2; for f in a b; do test -f $f && \
         echo \"ok - $f\" || { echo \"not ok - $f\"; s=1; }; done; exit ${s:-0}";
    let sandbox = Sandbox::project(&[("tests/all.sh", suite), ("a", "")], "sh tests/all.sh");
    let id = sandbox.add_task("Make c", "test -f c", &[]);
    sandbox.sh("tenter task red 'Make c'; mv a c");
    sandbox.task(&["prove", &id]).exits(1).says("the verifier passes, but the gate does not");
    sandbox.write("a", "");
    sandbox.task(&["prove", &id]).exits(0).says("as it did before: b.");
}

#[test]
fn another_tasks_test_that_did_not_load_may_go_on_to_fail_in_another_way() {
    // What `node --test` prints before and after `calc.js` exists.
    let suite = "echo 'TAP version 13'; if test -f calc.js; then echo 'not ok 1 - multiplies'; else
                 echo \"# Error: Cannot find module '../calc.js'\"; echo \"not ok 1 - \
                 $PWD/test/mul.test.js\"; fi
                 echo 1..1; exit 1";
    let sandbox = Sandbox::project(
        &[("all.sh", suite), ("test/mul.test.js", "test('multiplies', () => {})")],
        "sh all.sh",
    );
    sandbox
        .sh("tenter task add calc --verify 'test -f calc.js'; tenter task red calc; touch calc.js");
    sandbox.task(&["prove", "calc"]).exits(0).says("fails where it failed before: multiplies");
}

#[test]
fn a_person_can_override_with_a_reason_that_is_recorded() {
    let (sandbox, id) = red_task();
    sandbox.task(&["done", &id, "--override", " "]).exits(2);
    sandbox
        .task(&["done", &id, "--override", "Tried by hand.", "--commit"])
        .exits(0)
        .says("without proof");
    assert_eq!(sandbox.shown(&id)["override"]["reason"], "Tried by hand.");
    assert!(sandbox.sh("git log -1").contains("Closed without proof by Dev: Tried by hand."));
    sandbox.task(&["list"]).says("done, unproven");
}

#[test]
fn the_commit_holds_the_tasks_own_changes_and_all_else_stays_as_it_was() {
    let sandbox = Sandbox::project(
        &[("answer.txt", "41"), ("notes", "1\n2\n3\n4\n5\n"), ("gone", "")],
        "true",
    );
    sandbox.write("tests/run.sh", TAP_SUITE);
    sandbox
        .sh("echo mine > draft; echo staged > early; printf 'mine\\n2\\n3\\n4\\n5\\n' > notes; \
         git add early notes");
    let id = sandbox.add_task("Know the answer", VERIFY, &[]);
    sandbox.sh("tenter task red answer; echo 42 > answer.txt; echo task >> notes; rm gone; \
         echo new > '新 *'");
    sandbox.sh("echo staged > late; git add late; tenter task prove answer");

    let done = sandbox.task(&["done", &id, "--commit", "--json"]).exits(0).json();
    assert_eq!(done["commit"]["id"], sandbox.sh("git rev-parse HEAD").trim());
    assert_eq!(
        done["commit"]["paths"],
        json!([file_of(&id), "answer.txt", "gone", "notes", "tests/run.sh", "新 *"])
    );
    assert_eq!(sandbox.sh("git show HEAD:notes"), "1\n2\n3\n4\n5\ntask\n");
    assert_eq!(sandbox.sh("git status --short"), "A  early\nA  late\nM  notes\n?? draft\n");
    assert_eq!(sandbox.read("notes"), "mine\n2\n3\n4\n5\ntask\n");
    assert_eq!(sandbox.task(&["done", &id, "--commit", "--json"]).json()["commit"], done["commit"]);
}

#[test]
fn a_commit_that_would_be_untrue_without_a_doubtful_file_is_refused() {
    let (sandbox, id) = red_task();
    sandbox.sh(
        "echo 42 > answer.txt; git add answer.txt; echo more > other.txt; tenter task prove answer",
    );
    sandbox.task(&["done", &id, "--commit"]).exits(1).says("answer.txt was staged apart");
    assert_eq!(
        (sandbox.shown(&id)["status"].clone(), sandbox.sh("git worktree list").lines().count()),
        (json!("open"), 1)
    );
    sandbox
        .task(&["done", &id, "--commit", "--path", "answer.txt"])
        .exits(0)
        .says("changes in other.txt");
    assert_eq!(last_commit(&sandbox), [&file_of(&id), "answer.txt"]);
}

#[test]
fn a_commit_that_a_hook_refuses_or_adds_to_leaves_the_task_open() {
    let (sandbox, id) = red_task();
    sandbox.sh("echo 42 > answer.txt; tenter task prove answer");
    let head = sandbox.sh("git rev-parse HEAD");
    for (hook, says) in
        [("echo not today; exit 1", "not today"), ("git rm -q --cached other.txt", "taken back")]
    {
        sandbox.write(".git/hooks/pre-commit", &format!("#!/bin/sh\n{hook}\n"));
        sandbox.sh("chmod +x .git/hooks/pre-commit");
        sandbox.task(&["done", &id, "--commit"]).exits(1).says(says);
        assert_eq!(
            (sandbox.sh("git rev-parse HEAD"), sandbox.shown(&id)["status"].clone()),
            (head.clone(), json!("open"))
        );
    }
}

#[test]
fn parking_can_shelve_the_tasks_changes_and_nobody_elses() {
    let sandbox = Sandbox::with_answer("41");
    sandbox.sh("echo mine > draft; tenter task add answer --verify false; tenter task claim; \
         echo 7 > answer.txt; touch new");
    let parked = sandbox.task(&["park", "answer", "--shelve", "Stuck."]).exits(0).stdout;
    assert_eq!(sandbox.sh("git status --short"), "?? .claude/tasks/\n?? draft\n");
    sandbox.sh(parked.split('`').nth(1).unwrap());
    assert_eq!((sandbox.read("answer.txt").as_str(), sandbox.has("new")), ("7\n", true));
}

#[test]
fn the_first_commit_of_a_project_in_a_subfolder_can_be_a_tasks() {
    let sandbox = Sandbox::empty();
    sandbox.write("api/.claude/tenter.toml", "");
    sandbox
        .sh("git init -q; cd api; tenter task add one --verify 'test -f a'; tenter task red one; \
         touch a");
    sandbox.sh("cd api; tenter task prove one; tenter task done one --commit");
    assert_eq!(last_commit(&sandbox)[1..], ["api/a"]);
}

#[test]
fn two_clones_that_add_and_finish_tasks_and_learn_lessons_merge_cleanly() {
    let sandbox = Sandbox::project(&[], "true");
    sandbox.sh("git clone -q . ../clone");
    for (folder, name) in [(".", "left"), ("../clone", "right")] {
        sandbox.sh(&format!(
            "cd {folder}; id=$(tenter task add 'Same title' --verify 'test -f {name}'); tenter \
                task red $id
             touch {name}; tenter task prove $id; tenter task done $id --commit
             tenter task add Later --verify false; tenter lesson '{name} lesson'; git add -A; \
             git commit -qm more"
        ));
    }
    sandbox.sh("git pull -q --no-rebase --no-edit ../clone main");
    assert_eq!(sandbox.task(&["list", "--status", "done"]).exits(0).stdout.lines().count(), 2);
    assert_eq!(sandbox.tenter(&["lesson"]).stdout, "- left lesson\n- right lesson\n");
}

#[test]
fn a_session_starts_with_the_task_the_failure_and_the_latest_lessons_or_with_nothing() {
    let sandbox = Sandbox::with_answer("41");
    let start = |source: &str| sandbox.fire("SessionStart", json!({"source": source}));
    assert!(start("startup").is_silent());
    let id = sandbox.add_task(&"长".repeat(500), VERIFY, &[]);
    sandbox.sh(&format!(
        "tenter task claim; tenter task red {id}; tenter task note {id} 'tried {}'",
        "x".repeat(5_000)
    ));
    (0..20).for_each(|n| {
        drop(sandbox.tenter(&["lesson", &format!("Lesson {n} {}", "课".repeat(400))]).exits(0))
    });
    let told = start("compact").to_agent();
    assert!(told.chars().count() < 2_000 && !told.contains("Lesson 0"), "{told}");
    for part in [&format!("tenter task prove {id}"), "tried x", "knows the answer", "Lesson 19"] {
        assert!(told.contains(part), "no {part} in {told}");
    }
}

#[test]
fn an_agent_cannot_close_a_task_by_hand_and_needs_a_person_to_waive_its_proof() {
    let (sandbox, id) = red_task();
    let file = sandbox.path(&file_of(&id));
    let edit = |old: &str, new: &str| {
        sandbox
            .before("Edit", json!({"file_path": file, "old_string": old, "new_string": new}))
            .decision()
    };
    assert_eq!(edit("status: open", "STATUS: done"), "deny");
    assert_eq!(edit("status: open", "status: open\nproof: {}"), "deny");
    assert_eq!(edit("\"pins\":[", "\"pins\":[],\"was\":["), "deny");
    assert_eq!(edit("verify: sh tests/run.sh", "verify: true"), "ask");
    assert_eq!(edit("# Know the answer", "# Know the answer\n\nstatus: done, I hope"), "");
    let create = |text: &str| {
        sandbox
            .before("Write", json!({"file_path": sandbox.path(&file_of("new")), "content": text}))
    };
    assert_eq!(create("---\nstatus: dropped\nverify: x\n---\n# New").decision(), "deny");
    assert_eq!(create("---\nstatus: open\nverify: x\n---\n# New").decision(), "");

    for (command, decision) in [
        ("cd .claude/tasks && perl -pi -e 's/open/done/' *.md", "deny"),
        ("find .claude/tasks -name '*.md' | xargs sed -i s/open/done/", "deny"),
        ("python3 -c \"open('FILE', 'w').write('x')\"", "deny"),
        ("cp answer.txt FILE", "deny"),
        ("git rm -f FILE", "deny"),
        ("tenter task done answer --override 'It works.'", "ask"),
        ("echo '- a note' >> FILE; grep status FILE; tenter task prove answer", ""),
    ] {
        let command = command.replace("FILE", &file_of(&id));
        assert_eq!(
            sandbox.before("Bash", json!({"command": command})).decision(),
            decision,
            "{command}"
        );
    }
}

#[test]
fn every_line_of_a_verifier_must_pass() {
    let sandbox = Sandbox::repository(&[("README.md", "")]);
    let id = sandbox.add_task("Both", "test -f one\ntest -f two", &[]);
    sandbox.sh("tenter task red both; touch two");
    sandbox.task(&["prove", &id]).exits(1).says("the verifier does not pass");
    sandbox.sh("touch one; tenter task prove both");
}

#[test]
fn a_suite_that_does_not_get_to_the_rest_proves_a_task_only_while_it_waits_for_code() {
    for (error, code) in [("cannot find function `mul`", 0), ("expected one of `;`", 1)] {
        let suite = format!(
            "echo 'error: {error}'; echo ' --> all.sh:1:1'
            echo 'error: could not compile `app` (test \"mul\")'; exit 101"
        );
        let sandbox = Sandbox::project(&[("all.sh", &suite)], "sh all.sh");
        sandbox
            .sh("tenter task add calc --verify 'test -f calc'; tenter task red calc; touch calc");
        sandbox.task(&["prove", "calc"]).exits(code).says("may not get to the rest");
    }
}

#[test]
fn the_helpers_and_data_of_a_red_test_are_pinned_and_committed_with_it() {
    let sandbox = Sandbox::repository(&[("answer.txt", "41"), ("tests/unrelated.txt", "")]);
    sandbox.write("tests/run.sh", ". tests/helper.sh\nsame answer.txt\n");
    sandbox.write("tests/helper.sh", "same() { cmp $1 tests/want.txt; }\n");
    sandbox.write("tests/want.txt", "42");
    let id = sandbox.add_task("Know the answer", VERIFY, &[]);
    sandbox.task(&["red", &id]).exits(0);
    for (path, cheat) in [("tests/want.txt", "41"), ("tests/helper.sh", "same() { true; }")] {
        let honest = sandbox.read(path);
        sandbox.write(path, cheat);
        sandbox.task(&["prove", &id]).exits(1).says(&format!("pinned, and {path} changed"));
        sandbox.write(path, &honest);
    }
    sandbox.sh("printf 42 > answer.txt; echo x > tests/unrelated.txt; tenter task prove answer");
    assert_eq!(
        sandbox.sh("tenter task done answer --commit > /dev/null; git status --short").trim(),
        ""
    );
}

#[test]
fn a_conftest_added_after_the_red_proves_nothing_unless_the_task_is_to_write_it() {
    let sandbox = Sandbox::repository(&[("tests/test_a.py", "test -f conftest.py")]);
    // With no config, pytest would be taken for the check, and it is not installed.
    sandbox.write(".claude/tenter.toml", "");
    let id = sandbox.add_task("Plain", "sh tests/test_a.py", &[]);
    sandbox.add_task("Fixtures", "sh tests/test_a.py", &["--path", "conftest.py"]);
    sandbox.sh("tenter task red plain; tenter task red fixtures; echo 'import calc' > conftest.py");
    sandbox.task(&["prove", &id]).exits(1).says("pinned, and conftest.py changed");
    sandbox.task(&["prove", "fixtures"]).exits(0);
}

#[test]
fn the_red_of_a_dropped_task_is_no_standing_failure() {
    let sandbox = Sandbox::repository(&[("notes.txt", "")]);
    let id = sandbox.add_task("Mention it", "grep -q it notes.txt", &[]);
    sandbox.task(&["red", &id]).exits(0);
    assert!(sandbox.has(".agent-workspace/TEST_FAILED"));
    sandbox.task(&["drop", &id, "not needed"]).exits(0);
    assert!(!sandbox.has(".agent-workspace/TEST_FAILED"));
}

/// As the Bash tool runs it, which tells a command its session.
fn in_session(sandbox: &Sandbox, command: &str) {
    sandbox.agent_runs(&format!("export CLAUDE_CODE_SESSION_ID={}; {command}", sandbox.session));
}

#[test]
fn what_a_person_edits_beside_an_agent_is_neither_committed_nor_shelved() {
    for close in [
        "tenter task prove answer; tenter task done answer --commit",
        "tenter task park answer --shelve no",
    ] {
        let sandbox = Sandbox::project(&[("answer.txt", "41"), ("mine", ""), ("gone", "")], "true");
        sandbox.add_task("Know the answer", "grep -q 42 answer.txt", &[]);
        in_session(&sandbox, "tenter task claim; tenter task red answer");
        in_session(&sandbox, "echo 42 > answer.txt");
        sandbox.sh("echo edit > mine; rm gone; echo idea > draft");
        sandbox.sh(close);
        assert_eq!(
            sandbox.sh("git status --short -- . ':!.claude'"),
            " D gone\n M mine\n?? draft\n",
            "{close}"
        );
    }
}

#[test]
fn a_hook_may_tidy_the_tasks_files_but_not_break_them_or_add_the_persons_lines() {
    for (hook, code, says) in [
        ("echo >> answer.txt; git add answer.txt", 0, "Done"),
        (
            "echo 7 > answer.txt; git add answer.txt",
            1,
            "changes to answer.txt that fail the verifier",
        ),
        ("git add notes", 1, "with all of notes"),
    ] {
        let sandbox = Sandbox::repository(&[("answer.txt", "41"), ("notes", "1\n2\n3\n4\n5\n")]);
        sandbox.write("notes", "mine\n2\n3\n4\n5\n");
        sandbox.write(".git/hooks/pre-commit", &format!("#!/bin/sh\n{hook}\n"));
        let id = sandbox.add_task("Know the answer", "grep -q 42 answer.txt", &[]);
        sandbox
            .sh("chmod +x .git/hooks/pre-commit; tenter task red answer; echo 42 > answer.txt; \
             echo task >> notes");
        sandbox.task(&["prove", &id]).exits(0);
        sandbox.task(&["done", &id, "--commit"]).exits(code).says(says);
        assert_eq!(
            sandbox.sh("git log --oneline").lines().count(),
            if code == 0 { 2 } else { 1 },
            "{hook}"
        );
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_commit_can_ask_on_the_terminal() {
    let (sandbox, _) = red_task();
    sandbox
        .write(".git/hooks/pre-commit", "#!/bin/sh\nread word < /dev/tty; test $word = sesame\n");
    sandbox.sh("chmod +x .git/hooks/pre-commit; echo 42 > answer.txt; tenter task prove answer");
    let (mut keyboard, terminal) = pty_process::blocking::open().unwrap();
    let tenter = sandbox.command("tenter");
    let variables = tenter.get_envs().map(|(name, value)| (name, value.unwrap()));
    let closing = pty_process::blocking::Command::new(tenter.get_program())
        .args(["task", "done", "answer", "--commit"])
        .current_dir(&sandbox.root)
        .env_clear()
        .envs(variables)
        .spawn(terminal)
        .unwrap();
    std::io::Write::write_all(&mut keyboard, b"sesame\n").unwrap();
    crate::support::finish(closing).exits(0);
    assert_eq!(sandbox.sh("git show HEAD:answer.txt"), "42\n");
}

#[test]
fn a_submodule_that_the_task_moved_is_committed_with_it() {
    let sandbox = Sandbox::repository(&[("a", "")]);
    sandbox
        .sh("for it in lib other; do git -c protocol.file.allow=always submodule -q add ./ $it; \
         done; git commit -qm 2");
    sandbox.sh("cd other; echo mine > a; git commit -qam mine");
    sandbox.sh("tenter task add bump --verify 'test -s lib/a'; tenter task red bump; (cd lib; \
         echo 1 > a; git commit -qam 1)");
    sandbox.sh("tenter task prove bump; tenter task done bump --commit");
    assert_eq!(
        (&last_commit(&sandbox)[1..], sandbox.sh("git status --short")),
        (&["lib".to_owned()][..], " M other\n".into())
    );
}

#[test]
fn shelving_in_a_subfolder_unstages_and_brings_back_the_neighbours_too() {
    let sandbox = Sandbox::repository(&[("api/.claude/tenter.toml", ""), ("common", "old\n")]);
    sandbox.sh("cd api; tenter task add one --verify false; tenter task claim; \
         echo new | tee ../common a; git add a");
    let parked = sandbox.sh("cd api; tenter task park one --shelve Stuck.");
    assert_eq!(sandbox.sh("git status --short"), "?? api/.claude/tasks/\n");
    sandbox.sh(&format!("cd api; {}", parked.split('`').nth(1).unwrap()));
    assert_eq!([sandbox.read("common"), sandbox.read("api/a")], ["new\n"; 2]);
}
