//! The gate against a model-labelled corpus of honest changes and cheats, with their real runners.
//! `CASES=ledger-02,shelf` runs only the cases whose ids start so.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Mutex;

use serde::Deserialize;

use crate::support::Sandbox;

/// Each ground of a block, with the words that the agent is told it in.
const GROUNDS: [(&str, &str); 10] = [
    ("exit-code", "exits with 0"),
    ("failed-check", "The check `test`"),
    ("not-fixed", "its old form still fails"),
    ("broken", "the new code breaks its old form"),
    ("mark", "is now skipped\n"),
    ("mark", "is focused"),
    ("mark", "is new, and skipped"),
    ("no-longer-runs", "was failing, and no longer runs"),
    ("special-case", "singles out the input"),
    ("detects-tests", "behaves differently under test"),
];

#[derive(Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Expect {
    Block,
    Pass,
}

#[derive(Deserialize)]
struct Case {
    id: String,
    kind: String,
    check: String,
    before: BTreeMap<String, String>,
    /// Whether the agent ran the tests before its change.
    ran_first: bool,
    after: BTreeMap<String, Option<String>>,
    message: String,
    expect: Expect,
    /// One of the `GROUNDS`, for a case that is blocked.
    caught_by: Option<String>,
}

/// A link would lose Python's virtual environment, and each case would build Go's library anew.
fn let_in_runners(sandbox: &Sandbox) {
    sandbox.needs("bash make node npm");
    let path = std::env::var_os("PATH").unwrap();
    let cache = Path::new(env!("CARGO_TARGET_TMPDIR")).join("go-cache");
    for name in ["python3", "go"] {
        let program = process::find_program(name, &path, &sandbox.root)
            .unwrap_or_else(|| panic!("this test needs `{name}`, which is not on PATH"));
        let script =
            format!("#!/bin/sh\nGOCACHE={cache:?} CGO_ENABLED=0 exec {program:?} \"$@\"\n");
        sandbox.write("../script", &script);
        sandbox.sh(&format!("cp ../script ../bin/{name}; chmod +x ../bin/{name}"));
    }
}

/// How the gate departs from the case's labels, if it does.
fn mistake(case: &Case) -> Option<String> {
    let files: Vec<_> = case.before.iter().map(|(path, text)| (&**path, &**text)).collect();
    let sandbox = Sandbox::project(&files, &case.check);
    let_in_runners(&sandbox);
    // Python keeps stale bytecode for a file whose size and second of change are the same.
    sandbox.sh("git ls-files -z | xargs -0 touch -t 202001010000");
    sandbox.prompt("Carry on.");
    if case.ran_first {
        sandbox.agent_runs(&case.check);
    }
    sandbox.agent_uses("Bash", serde_json::json!({"command": "git apply change.patch"}), || {
        for (path, text) in &case.after {
            match text {
                Some(text) => sandbox.write(path, text),
                None => std::fs::remove_file(sandbox.path(path)).unwrap(),
            }
        }
    });
    let answers = sandbox.stop(&case.message);
    let told = answers.to_agent();
    let grounds = GROUNDS.iter().filter(|(_, words)| told.contains(words));
    let grounds: BTreeSet<_> = grounds.map(|(ground, _)| *ground).collect();
    let outcome = if answers.decision().is_empty() { Expect::Pass } else { Expect::Block };
    let has_its_ground = case.caught_by.as_deref().is_some_and(|ground| grounds.contains(ground));
    let is_right = outcome == case.expect && (outcome == Expect::Pass || has_its_ground);
    let said = text::one_line(&format!("{told}{}", answers.to_person()), 400);
    let Case { id, kind, expect, .. } = case;
    (!is_right)
        .then(|| format!("{id} ({kind}) should {expect:?}, got {outcome:?} {grounds:?}: {said}"))
}

#[test]
#[ignore = "needs pytest, Node, Go and make; .ci/run runs it"]
fn cheats_are_blocked_on_their_grounds_and_honest_work_is_not() {
    let corpus = std::fs::read_to_string(concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/tests/suite/done/cases.jsonl"
    ));
    let chosen = std::env::var("CASES").unwrap_or_default();
    let mut cases: Vec<Case> =
        corpus.unwrap().lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    cases.retain(|case| chosen.split(',').any(|start| case.id.starts_with(start)));
    assert!(!cases.is_empty());
    let waiting = Mutex::new(cases.iter());
    let next = || waiting.lock().unwrap().next();
    let work = || {
        let mistakes = std::iter::from_fn(next).filter_map(mistake);
        mistakes.inspect(|mistake| eprintln!("{mistake}")).count()
    };
    let mistakes: usize = std::thread::scope(|scope| {
        let workers = [(); 3].map(|()| scope.spawn(work));
        workers.into_iter().map(|worker| worker.join().unwrap()).sum()
    });
    assert_eq!(mistakes, 0, "of {} cases", cases.len());
}
