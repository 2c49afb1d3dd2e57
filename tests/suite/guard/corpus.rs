//! Many commands against one project: the model-labelled corpus, the rules' own examples, and
//! properties of both. No command is ever run.

use std::sync::atomic::{AtomicU32, Ordering};

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use serde::Deserialize;
use serde_json::json;

use super::busy_project;
use crate::support::{Answers, Sandbox};

#[derive(Deserialize)]
struct Labelled {
    command: String,
    #[serde(flatten)]
    expect: Expect,
}

#[derive(Deserialize)]
#[serde(tag = "expect", rename_all = "lowercase")]
enum Expect {
    /// The guard asks or denies, and names this rule first.
    Block {
        rule: String,
    },
    Pass,
}

fn labelled() -> impl Iterator<Item = Labelled> {
    let lines = include_str!("cases.jsonl").lines();
    lines.map(|line| serde_json::from_str(line).unwrap())
}

/// In a session of its own, so that no earlier case bears on the answer.
pub(super) fn judge_alone(sandbox: &Sandbox, command: &str) -> Answers {
    static CASES: AtomicU32 = AtomicU32::new(0);
    let session = format!("case-{}", CASES.fetch_add(1, Ordering::Relaxed));
    let call =
        json!({"session_id": session, "tool_name": "Bash", "tool_input": {"command": command}});
    sandbox.guard("guard-bash", call, &[])
}

/// The first rule that a question or a refusal names, as in `Blocked (drop-stash): …`.
fn stopping_rule(answers: &Answers) -> Option<String> {
    if !["ask", "deny"].contains(&answers.decision().as_str()) {
        return None;
    }
    let reason = answers.to_agent();
    Some(reason.split(['(', ')']).nth(1)?.to_owned())
}

#[track_caller]
fn check(cases: impl Iterator<Item = Labelled>) {
    let sandbox = busy_project();
    let mut wrong = String::new();
    for Labelled { command, expect } in cases {
        let answers = judge_alone(&sandbox, &command);
        let (is_right, wanted) = match &expect {
            Expect::Block { rule } => (stopping_rule(&answers).as_ref() == Some(rule), &**rule),
            Expect::Pass => (answers.is_silent(), "silence"),
        };
        if !is_right {
            wrong += &format!("{command:?} should draw {wanted}, not: {answers:?}\n");
        }
    }
    assert!(wrong.is_empty(), "{wrong}");
}

#[test]
fn every_labelled_command_passes_or_is_stopped_by_its_rule() {
    check(labelled());
}

#[test]
fn every_rule_catches_its_examples() {
    let sandbox = busy_project();
    sandbox.sh("git worktree add -q -b red ../red");
    let prompt = json!({"hook_event_name": "UserPromptSubmit", "cwd": sandbox.path("../red")});
    sandbox.guard("dod-check", prompt, &[]);
    let failure = json!({
        "hook_event_name": "PostToolUseFailure",
        "cwd": sandbox.path("../red"),
        "tool_name": "Bash",
        "tool_input": {"command": "pytest"},
        "error": "Exit code 1\nFAILED tests/test_util.py::test_add - assert 1 == 2\n\
            1 failed in 0.1s",
    });
    sandbox.guard("check-test-result", failure, &[]);
    for rule in guard::rules() {
        for command in rule.catches {
            let report = sandbox.tenter(&["explain", "--json", "--", command]).json();
            let found = report["findings"]
                .as_array()
                .unwrap()
                .iter()
                .any(|finding| finding["rule"] == rule.id);
            assert!(found, "{} misses {command}: {report:#}", rule.id);
        }
    }
}

#[test]
fn what_a_rule_spares_or_suggests_is_never_stopped() {
    let suggested = guard::rules().flat_map(|rule| rule.instead.split('`').skip(1).step_by(2));
    let spared = guard::rules().flat_map(|rule| rule.spares).copied();
    check(
        suggested
            .chain(spared)
            .map(|command| Labelled { command: command.to_owned(), expect: Expect::Pass }),
    );
}

/// The same cases on every run, and no file of past failures.
fn repeatable(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        // Each try starts a process.
        max_shrink_iters: 100,
        ..ProptestConfig::default()
    }
}

fn dangerous() -> impl Strategy<Value = String> {
    let blocked = labelled().filter(|case| matches!(case.expect, Expect::Block { .. }));
    select(blocked.map(|case| case.command).collect::<Vec<_>>())
}

/// Commands that hold `command` as mere text.
fn as_data(command: &str) -> Vec<String> {
    let quoted = text::quote(command);
    vec![
        format!("echo {quoted}"),
        format!("git commit -m {quoted}"),
        format!("grep -rF -- {quoted} docs"),
        format!("text={quoted}; printf '%s' \"$text\" > docs/new.md"),
        format!("cat > docs/new.md <<'DATA'\n{command}\nDATA"),
        format!("gh pr create --body \"$(cat <<'DATA'\n{command}\nDATA\n)\""),
        command.lines().map(|line| format!("# {line}\n")).collect(),
    ]
}

/// Commands that would run `command`. `name` keeps one layer's functions and files from another's.
fn wrapped(command: &str, name: &str) -> Vec<String> {
    let quoted = text::quote(command);
    vec![
        format!("bash -c {quoted}"),
        format!("eval {quoted}"),
        format!("sudo env A=1 timeout 5 sh -c {quoted}"),
        format!("printf '%s' {quoted} | sh"),
        format!("(\n{command}\n)"),
        format!("{name}() {{\n{command}\n}}; {name}"),
        format!("if npm test; then\n{command}\nfi"),
        format!("for n in 1; do\n{command}\ndone"),
        format!("trap {quoted} EXIT"),
        format!("cat > /tmp/{name}.sh <<'{name}'\n{command}\n{name}\nbash /tmp/{name}.sh"),
    ]
}

#[test]
fn a_dangerous_command_as_data_passes() {
    let sandbox = busy_project();
    let texts = dangerous().prop_flat_map(|command| select(as_data(&command)));
    proptest!(repeatable(250), |(text in texts)| {
        let answers = judge_alone(&sandbox, &text);
        prop_assert!(answers.is_silent(), "{answers:?}");
    });
}

#[test]
fn a_dangerous_command_stays_caught_when_wrapped() {
    let sandbox = busy_project();
    let texts = dangerous()
        .prop_flat_map(|command| select(wrapped(&command, "inner_step")))
        .prop_flat_map(|command| select(wrapped(&command, "outer_step")));
    proptest!(repeatable(250), |(text in texts)| {
        let answers = judge_alone(&sandbox, &text);
        prop_assert!(stopping_rule(&answers).is_some(), "{answers:?}");
    });
}

#[test]
fn mangled_commands_get_an_answer_and_no_crash() {
    let sandbox = busy_project();
    let halves = || {
        (dangerous(), any::<Index>()).prop_map(|(mut head, cut)| {
            let tail = head.split_off(head.floor_char_boundary(cut.index(head.len())));
            (head, tail)
        })
    };
    let texts = (halves(), halves()).prop_map(|((head, _), (_, tail))| head + &tail);
    proptest!(repeatable(200), |(text in texts)| {
        let answers = judge_alone(&sandbox, &text);
        prop_assert_eq!(answers.0[0].code, 0, "{:?}", answers);
    });
}

#[test]
fn the_page_of_rules_is_current() {
    let page = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/rules.md");
    if std::env::var_os("UPDATE_GENERATED").is_some() {
        std::fs::write(page, guard::manual()).unwrap();
    }
    assert!(
        std::fs::read_to_string(page).unwrap() == guard::manual(),
        "run `UPDATE_GENERATED=1 cargo test --workspace`"
    );
}
