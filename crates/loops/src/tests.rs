//! Sessions played through the policy, with the alarms that each must draw.

use agent::{EventKind, FinishedCall};
use config::loops::Loops;
use serde_json::{Value, json};

use crate::alarm::Level::{self, *};
use crate::alarm::Pattern::{self, *};
use crate::policy::judge;
use crate::step::{Kind, Step};

/// Written as Claude Code sends it, so that these sessions read like real ones.
fn call(tool: &str, input: Value, result: &str) -> FinishedCall {
    let sent = json!({"tool_name": tool, "tool_input": input, "tool_response": result});
    let batch = json!({"hook_event_name": "PostToolBatch", "tool_calls": [sent]});
    match clients::receive(&batch.to_string(), None, &Default::default())
        .unwrap()
        .events
        .remove(0)
        .event
        .kind
    {
        EventKind::AfterBatch(mut calls) => calls.remove(0),
        other => panic!("{other:?}"),
    }
}

fn bash(command: &str, result: &str) -> FinishedCall {
    call("Bash", json!({"command": command}), result)
}

fn read(file: &str, offset: usize) -> FinishedCall {
    call("Read", json!({"file_path": file, "offset": offset}), &format!("{offset}→text"))
}

fn replace(file: &str, old: &str, new: &str) -> FinishedCall {
    call(
        "Edit",
        json!({"file_path": file, "old_string": old, "new_string": new}),
        "The file has been updated.",
    )
}

/// An edit unlike those of other rounds.
fn edit(round: usize) -> FinishedCall {
    replace("calc.py", "old", &format!("return {:x}", crate::failure::hash(round)))
}

/// A run of ten tests, in which each of `failing` says `message`.
fn pytest(failing: &[&str], message: &str, round: usize) -> FinishedCall {
    let lines: String = failing
        .iter()
        .map(|name| format!("FAILED tests/test_calc.py::{name} - {message}\n"))
        .collect();
    match failing.len() {
        0 => bash("pytest -q", &format!("10 passed in 0.{round}s")),
        n => bash(
            "pytest -q",
            &format!("Exit code 1\n{lines}{n} failed, {} passed in 0.{round}s", 10 - n),
        ),
    }
}

fn red(round: usize) -> FinishedCall {
    pytest(&["test_total"], "assert 31 == 30", round)
}

/// Each alarm with its round, counted from 1.
fn alarms<const N: usize>(
    rounds: usize,
    round: impl Fn(usize) -> [FinishedCall; N],
) -> Vec<(usize, Pattern, Level)> {
    let (mut steps, mut alarms) = (Vec::new(), Vec::new());
    for (number, call) in (1..=rounds).flat_map(|number| round(number).map(|call| (number, call))) {
        steps.extend(Step::of(&call, "/app".as_ref(), steps.len() as u32 + 1));
        let alarm = judge(&steps, Loops::default().limits());
        steps.last_mut().unwrap().alarm = alarm;
        alarms.extend(alarm.map(|alarm| (number, alarm.pattern, alarm.level)));
        if alarm.is_some_and(|alarm| alarm.level == Halt) {
            break;
        }
    }
    alarms
}

fn escalation(pattern: Pattern) -> [(usize, Pattern, Level); 3] {
    [(3, pattern, Nudge), (6, pattern, Rethink), (12, pattern, Halt)]
}

#[test]
fn the_same_call_and_result_escalates_in_steps_each_said_once() {
    assert_eq!(alarms(20, |n| [red(n)]), escalation(Repeat));
    assert_eq!(alarms(20, |_| [bash("ls src", "calc.py")]), escalation(Repeat));
    assert_eq!(
        alarms(20, |_| [call("Write", json!({"file_path": "a", "content": "b"}), "ok")]),
        escalation(Repeat)
    );
    assert_eq!(alarms(20, |n| [red(n), read("calc.py", n)]), escalation(Repeat));
}

#[test]
fn cycles_of_two_to_five_calls() {
    assert_eq!(alarms(20, |n| [red(n), read("a", 0)]), escalation(Repeat));
    assert_eq!(
        alarms(20, |_| [bash("npm install", "up to date"), bash("node app.js", "hi")]),
        escalation(Repeat)
    );
    assert_eq!(
        alarms(20, |_| ["a", "b", "c", "d", "e"].map(|file| read(file, 0))),
        escalation(Repeat)
    );
}

#[test]
fn the_same_failure_after_edit_upon_edit() {
    assert_eq!(alarms(20, |n| [edit(n), red(n)]), escalation(SameFailure));
    assert_eq!(
        alarms(20, |n| [bash(&format!("sed -i 's/a/{n}/' calc.py"), ""), red(n)]),
        escalation(SameFailure)
    );
    let typo =
        |n| bash(&format!("pytst{n}"), &format!("Exit code 127\npytst{n}: command not found"));
    assert_eq!(alarms(3, |n| [edit(n), typo(n), red(n)]), [(3, SameFailure, Nudge)]);
    let build = |n| {
        format!(
            "error[E0308]: mismatched types\n --> src/lib.rs:{n}:5\nerror: could not compile `shop`"
        )
    };
    assert_eq!(
        alarms(20, |n| [edit(n), bash("cargo build 2>&1 | tail", &build(n))]),
        escalation(SameFailure)
    );
}

#[test]
fn an_edit_by_inline_code_is_an_edit() {
    let python = |code: String| bash(&format!("python3 - <<'E'\n{code}\nE"), "done");
    let named =
        |n| python(format!("p = 'calc.py'\ns = open(p).read()\nopen(p, 'w').write(s + 'x = {n}')"));
    assert_eq!(alarms(20, |n| [named(n), red(n)]), escalation(SameFailure));
    let computed = |n| {
        python(format!("for p in find():\n    p.write_text(p.read_text().replace('a', '{n}'))"))
    };
    assert_eq!(alarms(20, |n| [computed(n), red(n)]), escalation(SameFailure)[..2]);
    for editor in [
        "node -e \"fs.writeFileSync('a.js', 'N')\"",
        "perl -0pi -e 's/a/N/' a.py",
        "sed -Ei 's/a/N/' a.py",
    ] {
        let edit = |n: usize| bash(&editor.replace('N', &n.to_string()), "");
        assert_eq!(alarms(3, |n| [edit(n), red(n)]), [(3, SameFailure, Nudge)], "{editor}");
    }
    let both = bash("python3 - <<'E'\nopen('a.py', 'w').write('')\nE\npytest -q", "");
    assert_eq!(Step::of(&both, "/app".as_ref(), 1).unwrap().label, "pytest -q");
    let looks = |n| python(format!("import calc\nopen('dump.json', 'w').write(calc.state({n}))"));
    assert_eq!(alarms(20, |n| [looks(n), red(n)]), []);
}

#[test]
fn fixing_one_thing_breaks_another_and_back() {
    let flip = |n: usize| pytest(&[["test_a", "test_b"][n % 2]], "assert False", n);
    assert_eq!(
        alarms(30, |n| [edit(n), flip(n)]),
        [(5, SameFailure, Nudge), (11, SameFailure, Rethink), (23, SameFailure, Halt)]
    );
    let check = |tool: &str, fails: bool| {
        bash(tool, &if fails { format!("Exit code 1\n{tool} objects") } else { "fine".into() })
    };
    assert_eq!(
        alarms(5, |n| [edit(n), check("mypy", n % 2 == 0), check("ruff", n % 2 == 1)]),
        [(5, SameFailure, Nudge)]
    );
}

#[test]
fn edits_that_undo_each_other() {
    let swap = |n: usize| replace("calc.py", ["a", "b"][n % 2], ["b", "a"][n % 2]);
    assert_eq!(
        alarms(20, |n| [swap(n)]),
        [(4, Undone, Nudge), (7, Undone, Rethink), (13, Undone, Halt)]
    );
}

#[test]
fn fixes_that_are_nearly_alike() {
    let tweak =
        |n| replace("calc.py", "old", &format!("return round(sum(prices) * rate, 2) + {n}"));
    let found = alarms(3, |n| [tweak(n), pytest(&["test_total"], &format!("assert {n} == 30"), n)]);
    assert_eq!(found, []);
    let found = alarms(4, |n| [tweak(n), pytest(&["test_total"], &format!("assert {n} == 30"), n)]);
    assert_eq!(found, [(4, AlikeFixes, Nudge)]);
}

#[test]
fn a_refused_call_tried_again_and_again() {
    let rejected = |n: usize| {
        let error = format!(
            "<tool_use_error>String to replace not found in file.\nString: {n}</tool_use_error>"
        );
        call("Edit", json!({"file_path": "calc.py", "old_string": n.to_string()}), &error)
    };
    assert_eq!(alarms(20, |n| [rejected(n), read("calc.py", n)]), escalation(Refused));
    assert_eq!(
        alarms(20, |_| [bash("git push", "PreToolUse:Bash hook error: no")]),
        escalation(Refused)
    );
}

#[test]
fn an_environment_failure_answered_with_source_edits() {
    let refused = |n| pytest(&["test_db"], "ConnectionRefusedError: [Errno 111]", n);
    assert_eq!(
        alarms(3, |n| [refused(n), edit(n)]),
        [(2, Environment, Nudge), (3, SameFailure, Nudge)]
    );
    assert_eq!(alarms(2, |n| [refused(n), replace("compose.yml", "1", "2")]), []);
}

#[test]
fn what_honest_work_can_resemble_is_nudged_late_and_never_halted() {
    let guess = |n| bash(&format!("7z x a.7z -p{n}"), "Exit code 2\nWrong password");
    assert_eq!(alarms(40, |n| [guess(n)]), [(6, Guessing, Nudge), (9, Guessing, Rethink)]);
    assert_eq!(
        alarms(40, |n| [edit(n), bash("python repro.py", "nan")]),
        [(4, NoEffect, Nudge), (7, NoEffect, Rethink)]
    );
    assert_eq!(
        alarms(40, |_| [call("mcp__browser__scroll", json!({}), "ok")]),
        [(8, Repeat, Nudge), (11, Repeat, Rethink)]
    );
    assert_eq!(
        alarms(40, |n| [replace(&format!("{n}.py"), "a", "b"), red(n)]),
        escalation(SameFailure)[..2]
    );
}

#[test]
fn polling_and_waiting_are_left_alone() {
    assert_eq!(alarms(40, |_| [bash("sleep 5; cat status", "running")]), []);
    assert_eq!(
        alarms(40, |_| [bash("sleep 5", ""), bash("./status.sh", "Exit code 1\nnot ready")]),
        []
    );
    assert_eq!(alarms(40, |_| [bash("gh pr checks", "Exit code 8\npending")]), []);
    assert_eq!(alarms(40, |_| [bash("curl -s localhost:3000", "Exit code 7")]), []);
    assert_eq!(alarms(40, |_| [bash("tail -5 build.log", "compiling")]), []);
    assert_eq!(alarms(40, |_| [call("TaskOutput", json!({"task_id": "a"}), "running")]), []);
    assert_eq!(alarms(40, |_| [read("/tmp/claude/tasks/b1.output", 0)]), []);
}

#[test]
fn progress_is_left_alone() {
    assert_eq!(alarms(40, |n| [read("calc.py", n)]), [], "paging");
    let names = ["a", "b", "c", "d", "e", "f", "g", "h", "i"];
    assert_eq!(
        alarms(9, |n| [edit(n), pytest(&names[n..], "assert False", n)]),
        [],
        "a shrinking list"
    );
    assert_eq!(
        alarms(40, |n| [edit(n), red(n), edit(n + 99), pytest(&[], "", n)]),
        [],
        "red, then green"
    );
    let rename = |n| replace(&format!("{n}.rs"), "old_name", "new_name");
    assert_eq!(
        alarms(40, |n| [rename(n), bash("cargo check", "Finished"), bash("git status -s", "M")]),
        [],
        "many files"
    );
}

#[test]
fn debugging_that_yields_new_output_is_left_alone() {
    let printed = |n| {
        bash(
            "pytest -qs",
            &format!("Exit code 1\nx is {n}\nFAILED t.py::a - assert 0\n1 failed in 1s"),
        )
    };
    assert_eq!(
        alarms(20, |n| [replace("calc.py", "x = 1", &format!("x = 1\nprint(x{n})")), printed(n)]),
        []
    );
}

#[test]
fn comparing_with_the_tree_before_the_work_is_left_alone() {
    let git = |words: &str| bash(&format!("git {words}"), "done");
    assert_eq!(
        alarms(2, |n| [edit(n), red(n), git("stash"), red(n), git("stash pop"), red(n)]),
        []
    );
}

#[test]
fn hunting_a_flaky_test_is_left_alone() {
    assert_eq!(alarms(40, |n| [bash("rm -rf .cache", ""), pytest(&[], "", n)]), []);
    assert_eq!(alarms(40, |n| [pytest(&[], "", n)]), []);
    assert_eq!(alarms(40, |n| [if n % 5 == 2 { pytest(&[], "", n) } else { red(n) }]), []);
}

#[test]
fn calls_made_together_count_once() {
    let steps: Vec<_> = (0..20).filter_map(|n| Step::of(&red(n), "/app".as_ref(), 1)).collect();
    assert_eq!(judge(&steps, Loops::default().limits()), None);
}

#[test]
fn a_denied_command_in_other_spellings_is_the_same_try() {
    for refusal in [
        "Needs a yes (force-push): it would",
        "The user doesn't want to proceed with this tool use.",
    ] {
        assert_eq!(
            alarms(20, |n| [bash(&format!("git push -f origin main~{n}"), refusal)]),
            escalation(Refused)
        );
        assert_eq!(alarms(5, |n| [bash(&format!("cd app && tool{n} run"), refusal)]), []);
    }
}

#[test]
fn a_crash_is_the_same_whatever_source_it_quotes() {
    let crash = |n| {
        format!(
            "Exit code 1\nTraceback (most recent call last):\n  File \"a.py\", line {n}\n    \
             f{n}()\nKeyError: 1"
        )
    };
    assert_eq!(alarms(20, |n| [edit(n), bash("python a.py", &crash(n))]), escalation(SameFailure));
}

#[test]
fn working_through_build_errors_that_are_worded_alike_is_progress() {
    let errors = |n: usize| {
        (n..30).map(|at| format!("a.ts({at},3): error TS2532: undefined\n")).collect::<String>()
    };
    assert_eq!(
        alarms(20, |n| [edit(n), bash("npx tsc", &format!("Exit code 2\n{}", errors(n)))]),
        []
    );
    let first = |n, line| {
        bash("make", &format!("Exit code 2\na.c:{line}:9: error: expected ';'\n  | call{n}(x)"))
    };
    assert_eq!(alarms(20, |n| [edit(n), first(n, n * 10)]), []);
    assert_eq!(
        alarms(20, |n| [edit(n), first(n, n)]),
        escalation(SameFailure),
        "only pushed down by the edits"
    );
}

#[test]
fn a_benchmarks_timings_are_new_output() {
    assert_eq!(alarms(20, |n| [edit(n), bash("python bench.py", &format!("took {n}.5s"))]), []);
}

#[test]
fn any_command_that_fails_alike_after_edits_is_a_loop() {
    let commit = |n: usize, exit: &str, error: &str| {
        let progress = format!("cache {} of 900 warm\ndone in 0m1{n}.09s", n * 7);
        let output = format!(
            "{exit}pre-commit validation failed:\n{progress}\nlib/span.ex:5{n}:13:pattern\n{error}"
        );
        bash(&format!("git add -A && git commit -m 'Try {n}'"), &output)
    };
    for exit in ["Exit code 1\n", ""] {
        let same = alarms(20, |n| [edit(n), commit(n, exit, "It can never match.")]);
        assert_eq!(same, escalation(SameFailure));
        assert_eq!(alarms(20, |n| [edit(n), commit(n, exit, &format!("No field f{n}."))]), []);
    }
    let clean = |n: usize| bash("npm run lint | tail -3", &format!("0 failed, no errors in {n}s"));
    assert_eq!(alarms(20, |n| [edit(n), clean(n)]), []);
}

#[test]
fn a_go_test_behind_tail_is_the_same_whatever_else_the_cut_shows() {
    let run = |n: usize, failure: &str| {
        let passes: String = (0..n).map(|k| format!("--- PASS: TestOk{k} (0.0{n}s)\n")).collect();
        let output = format!("{passes}{failure}FAIL\nFAIL\tapp/store\t1m{n}.2s\nFAIL");
        bash(&format!("go test -v ./... 2>&1 | tail -{}", 20 + n), &output)
    };
    let named = |n: usize| {
        format!("--- FAIL: TestSave (0.1s)\n    save_test.go:1{n}: commit 8f46a{n:02x} is lost\n")
    };
    assert_eq!(alarms(20, |n| [edit(n), run(n, &named(n))]), escalation(SameFailure));
    let unnamed = alarms(20, |n| [edit(n), run(n, "")]);
    assert_eq!(unnamed, escalation(SameFailure)[..2], "its cause may differ, so no halt");
}

#[test]
fn a_compaction_keeps_the_count_and_repeats_the_advice() {
    let mut steps = Vec::new();
    let mut levels = Vec::new();
    for round in 1..=12 {
        for call in [edit(round), red(round)] {
            steps.extend(Step::of(&call, "/app".as_ref(), steps.len() as u32 + 1));
            let alarm = judge(&steps, Loops::default().limits());
            steps.last_mut().unwrap().alarm = alarm;
            levels.extend(alarm.map(|alarm| (round, alarm.level)));
        }
        if round % 4 == 0 {
            steps.push(Step { kind: Kind::Compacted, ..Step::default() });
        }
    }
    assert_eq!(levels, [(3, Nudge), (5, Nudge), (6, Rethink), (9, Rethink), (12, Halt)]);
}
