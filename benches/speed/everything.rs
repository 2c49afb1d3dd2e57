//! Every hook on its common and its worst path, and every command, by size of repository and of
//! state.

use serde_json::{Value, json};

use crate::per_call::bash_event;
use crate::support::{Sandbox, TAP_SUITE};
use crate::{percentile, time};

const RUNS: usize = 7;
const LARGE: usize = 50_000;
/// A busy day.
const CALLS: usize = 1_000;
const TEST_RUNS: usize = 20;
const EDITS: usize = 200;
const BLOCKS: usize = 10;
const TASKS: usize = 100;
const CHECK: &str = "sh tests/run.sh";

/// Does any preparation, and returns the time of one run. The number is new each time.
type Case = fn(&Sandbox, usize) -> f64;

const CASES: &[(&str, Case)] = &[
    ("`guard-bash`: a recursive search", |p, n| {
        bash(p, "guard-bash", "grep -rn TODO src | head", "", n)
    }),
    ("`guard-bash`: `git reset --hard`, with a copy", |p, n| {
        bash(p, "guard-bash", "git reset --hard", "", n)
    }),
    ("`guard-bash`: `rm -rf src`, with a copy", |p, n| bash(p, "guard-bash", "rm -rf src", "", n)),
    ("`guard-bash`: `rm -rf node_modules`", |p, n| {
        bash(p, "guard-bash", "rm -rf node_modules", "", n)
    }),
    ("`guard-bash`: a 1 MB heredoc", |p, n| {
        bash(
            p,
            "guard-bash",
            &format!("cat > data.txt <<'END'\n{}END", "a line of the data\n".repeat(55_000)),
            "",
            n,
        )
    }),
    ("`guard-files`: an edit", |p, n| {
        time(&mut p.command("guard-files"), &bash_event(p, "Edit", "x", "", &n.to_string()))
    }),
    ("`guard-files`: overwriting the settings", |p, _| {
        let input = json!({"file_path": p.path(".claude/settings.json"), "content": "{}"});
        hook(p, "guard-files", "PreToolUse", json!({"tool_name": "Write", "tool_input": input}))
    }),
    ("`track-changes`: a reading call", |p, n| tracked(p, "grep -rn TODO src | head", n, || ())),
    ("`track-changes`: a call that names what it writes", |p, n| {
        tracked(p, "touch src/part0/file0.py", n, || edit(p, n))
    }),
    ("`track-changes`: a script that edits a file", |p, n| {
        tracked(p, "python3 tool.py", n, || edit(p, n))
    }),
    ("`track-changes`: a script that makes a file", |p, n| {
        tracked(p, "python3 tool.py", n, || p.write(&format!("made{n}.txt"), "new"))
    }),
    ("`track-changes`: a commit", |p, n| {
        tracked(p, "git commit", n, || {
            drop(p.sh(&format!("echo {n} >note; git add note; git commit -qm note")))
        })
    }),
    ("`check-test-result`: not a test", |p, n| {
        bash(p, "check-test-result", "ls -la", "total 0", n)
    }),
    ("`check-test-result`: a test run", |p, n| {
        bash(p, "check-test-result", "cargo test", &cargo_output(20), n)
    }),
    ("`check-test-result`: a 5 MB log", |p, n| {
        p.write("../long.log", &cargo_output(100_000));
        let response = json!({"stdout": "", "persistedOutputPath": p.home.join("long.log")});
        let call = json!({
            "tool_name": "Bash",
            "tool_input": {"command": "cargo test"},
            "tool_response": response,
            "tool_use_id": n.to_string(),
        });
        hook(p, "check-test-result", "PostToolUse", call)
    }),
    ("`loop-detector`: an everyday call", |p, n| {
        bash(p, "loop-detector", &format!("cat {n}"), &n.to_string(), n)
    }),
    ("`loop-detector`: a test run of 30 KB", |p, n| {
        bash(p, "loop-detector", "cargo test", &cargo_output(600 + n % 50), n)
    }),
    ("`dod-check`: the start of a session", |p, n| {
        hook(p, "dod-check", "SessionStart", json!({"source": "startup", "n": n}))
    }),
    ("`dod-check`: the start of a turn", |p, n| {
        hook(p, "dod-check", "UserPromptSubmit", json!({"prompt": n.to_string()}))
    }),
    ("`dod-check`: a stop that changed nothing", |p, n| turn(p, "make build", false, n)),
    ("`dod-check`: a stop after an edit, with a trivial check", |p, n| {
        turn(p, "make build", true, n)
    }),
    ("`tenter init`, again", |p, _| tenter(p, "init")),
    ("`tenter uninstall --dry-run`", |p, _| tenter(p, "uninstall --dry-run")),
    ("`tenter doctor`", |p, _| tenter(p, "doctor")),
    ("`tenter check`", |p, _| tenter(p, "check")),
    ("`tenter status`", |p, _| tenter(p, "status")),
    ("`tenter statusline`", |p, _| tenter(p, "statusline")),
    ("`tenter log`", |p, _| tenter(p, "log")),
    ("`tenter costs`", |p, _| tenter(p, "costs")),
    ("`tenter explain`", |p, _| tenter(p, "explain -- rm -rf src")),
    ("`tenter rules`", |p, _| tenter(p, "rules")),
    ("`tenter undo`", |p, _| tenter(p, "undo")),
    ("`tenter undo last`, of one file", |p, n| {
        tracked(p, "rm src/part0/file1.py", n, || drop(p.sh("rm src/part0/file1.py")));
        tenter(p, "undo last")
    }),
    ("`tenter pause 0`", |p, _| tenter(p, "pause 0")),
    ("`tenter routine list`", |p, _| tenter(p, "routine list")),
    ("`tenter run feature --dry-run`", |p, _| tenter(p, "run feature goal=x --dry-run")),
    ("`tenter run`: each of ten trivial steps", |p, _| tenter(p, "run steps") / 10.0),
    ("`tenter task add`", |p, n| tenter(p, &format!("task add added{n} --verify false"))),
    ("`tenter task note` and `show`", |p, n| {
        let id = p.sh(&format!("tenter task add noted{n} --verify false"));
        tenter(p, &format!("task note {id} seen")) + tenter(p, &format!("task show {id}"))
    }),
    ("`tenter task list`", |p, _| tenter(p, "task list")),
    ("`tenter task next`", |p, _| tenter(p, "task next")),
    ("`tenter task claim`", |p, _| tenter(p, "task claim")),
    ("`tenter task red`, `prove` and `done`", |p, n| {
        let id = p.sh(&format!("tenter task add proof{n} --verify 'test -e proof{n}'"));
        let red = tenter(p, &format!("task red {id}"));
        p.write(&format!("proof{n}"), "");
        red + tenter(p, &format!("task prove {id}")) + tenter(p, &format!("task done {id}"))
    }),
    ("`tenter work`, with no time for a task", |p, _| tenter(p, "work --time 0.001")),
    ("`tenter lesson`", |p, n| tenter(p, &format!("lesson lesson{n}"))),
    ("`tenter completions`", |p, _| tenter(p, "completions zsh")),
];

pub fn report() {
    let mut columns = Vec::new();
    let mut numbers = 0..;
    for files in [200, LARGE] {
        let project = repository(files);
        for days in [1, 9] {
            (0..days).for_each(|_| live_a_day(&project, &mut numbers));
            let mut median = |case: &Case| {
                percentile(&mut [(); RUNS].map(|()| case(&project, numbers.next().unwrap())), 50)
            };
            columns.push(CASES.iter().map(|(_, case)| median(case)).collect::<Vec<_>>());
        }
    }
    println!(
        "\n| Median, ms | 200 files, a day | ten days | 50,000 files, a day | ten days \
         |\n|---|--:|--:|--:|--:|"
    );
    for (row, (name, _)) in CASES.iter().enumerate() {
        let cells: Vec<_> = columns.iter().map(|column| format!("{:.1}", column[row])).collect();
        println!("| {name} | {} |", cells.join(" | "));
    }
}

/// With twelve unsaved files, and an ignored `node_modules` of twice as many files as are tracked.
fn repository(files: usize) -> Sandbox {
    let project = Sandbox::project(
        &[("tests/run.sh", TAP_SUITE), ("answer.txt", "42"), (".gitignore", "node_modules/\n")],
        CHECK,
    );
    let source = |n: usize| format!("src/part{}/file{n}.py", n / 100);
    (0..files).for_each(|n| project.write(&source(n), &format!("value = {n}\n")));
    (0..2 * files)
        .for_each(|n| project.write(&format!("node_modules/package{}/{n}.js", n / 100), ""));
    let steps: String =
        (0..10).map(|n| format!("[[step]]\nname = \"step{n}\"\ncommand = \"true\"\n")).collect();
    project.write(
        ".claude/routines/steps/routine.toml",
        &format!("description = \"Ten steps\"\n{steps}"),
    );
    // Git reads again each file that is no older than its index.
    project.sh("git add -A && git -c gc.auto=0 commit -qm files && git repack -adq && sleep 1 && \
        git status");
    (0..12).for_each(|n| project.write(&source(n), "unsaved = True\n"));
    project.write("../bin/claude", "#!/bin/sh\necho 2.1.358\n");
    project.sh("chmod +x ~/bin/claude");
    project
}

fn live_a_day(project: &Sandbox, numbers: &mut impl Iterator<Item = usize>) {
    let commands: Vec<_> = include_str!("everyday.txt").lines().collect();
    for (call, n) in numbers.take(CALLS).enumerate() {
        let (command, output) = match () {
            () if call % (CALLS / TEST_RUNS) == 0 => ("cargo test".into(), cargo_output(200)),
            () if call % (CALLS / BLOCKS) == 1 => {
                (format!("git reset --hard # {n}"), String::new())
            }
            () => (commands[n % commands.len()].to_owned(), n.to_string()),
        };
        for binary in ["guard-bash", "check-test-result", "loop-detector"] {
            bash(project, binary, &command, &output, n);
        }
        if call % (CALLS / EDITS) == 2 {
            tracked(project, "touch src/part0/file0.py", n, || edit(project, n));
        }
        if call < TASKS {
            tenter(project, &format!("task add task{n} --verify false"));
        }
    }
    project.sh("git add .claude && git commit -qm tasks");
    hook(project, "dod-check", "Stop", json!({"last_assistant_message": "Done."}));
}

fn cargo_output(tests: usize) -> String {
    let lines: String = (0..tests)
        .map(|n| format!("test orders::checkout::handles_case_{n:06} ... ok\n"))
        .collect();
    format!(
        "running {tests} tests\n{lines}\ntest result: ok. {tests} passed; 0 failed; 0 ignored; 0 \
         measured; 0 filtered out; finished in 0.10s"
    )
}

fn bash(project: &Sandbox, binary: &str, command: &str, output: &str, n: usize) -> f64 {
    let (_, event) =
        crate::per_call::BASH_CALL.into_iter().find(|(hook, _)| *hook == binary).unwrap();
    time(&mut project.command(binary), &bash_event(project, event, command, output, &n.to_string()))
}

fn hook(project: &Sandbox, binary: &str, event: &str, fields: Value) -> f64 {
    time(&mut project.command(binary), &project.payload(event, fields).to_string())
}

/// The time of `track-changes` before and after a call that does `act`.
fn tracked(project: &Sandbox, command: &str, n: usize, act: impl FnOnce()) -> f64 {
    let fire = |event| {
        let payload = bash_event(project, event, command, "", &format!("tracked{n}"));
        time(&mut project.command("track-changes"), &payload)
    };
    let before = fire("PreToolUse");
    act();
    before + fire("PostToolBatch")
}

fn edit(project: &Sandbox, n: usize) {
    project.write("src/part0/file0.py", &format!("edited = {n}\n"));
}

/// The time of the Stop that ends a turn in which `command` might have written.
fn turn(project: &Sandbox, command: &str, edits: bool, n: usize) -> f64 {
    hook(project, "dod-check", "UserPromptSubmit", json!({"prompt": n.to_string()}));
    tracked(project, command, n, || {
        if edits {
            edit(project, n)
        }
    });
    hook(project, "dod-check", "Stop", json!({"last_assistant_message": "Done."}))
}

fn tenter(project: &Sandbox, arguments: &str) -> f64 {
    time(project.command("tenter").args(arguments.split_whitespace()), "")
}
