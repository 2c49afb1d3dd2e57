//! The gate against a model-labelled corpus of honest changes and cheats, each with its runner's
//! real output.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::time::Duration;

use config::{Check, CheckKind, Config};
use project::Project;
use runners::RunLog;
use serde::Deserialize;
use state::State;
use state::time::Timestamp;
use timeline::Tree;

use crate::executor::Job;
use crate::{Gate, Outcome, Policy, Standing, Verdict, honest_exit};

/// Stands among a case's rules when the check's own failure blocks.
const FAILED_CHECK: &str = "failed-check";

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
    before: BTreeMap<String, Option<String>>,
    before_exit: i32,
    /// Only if the tests were run before the change.
    before_output: Option<String>,
    after: BTreeMap<String, Option<String>>,
    after_exit: i32,
    after_output: String,
    message: String,
    expect: Expect,
    /// Every ground of a block: the rules that fire, and `FAILED_CHECK`.
    #[serde(default)]
    rules: BTreeSet<String>,
    /// Where it matters on what ground the work is let through.
    standing: Option<Standing>,
}

fn write(root: &Path, files: &BTreeMap<String, Option<String>>) {
    for (path, text) in files.iter().map(|(path, text)| (root.join(path), text)) {
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        text.as_ref()
            .map_or_else(|| std::fs::remove_file(&path), |text| std::fs::write(&path, text))
            .unwrap();
    }
}

/// Put a run on record for the tree as it is, for the gate to reuse.
fn replay(gate: &Gate, check: &Check, exit: i32, output: &str) {
    let (ending, elapsed) = (process::Ending::Exited(exit), Duration::ZERO);
    let finished = process::Finished { ending, output: output.into(), truncated: false, elapsed };
    let now = gate.tree.snapshot().unwrap();
    let mut run = gate
        .executor()
        .read(&Job::whole(check), std::time::SystemTime::now(), finished, [&now, &now])
        .unwrap();
    run.repeated = true;
    RunLog::of(&gate.project).add(&mut run).unwrap();
}

fn judge(case: &Case) -> Verdict {
    let scratch = tempfile::tempdir().unwrap();
    let root = scratch.path().join("app");
    let check = Check::new("test", CheckKind::Test, &case.check);
    write(&root, &case.before);
    let tree =
        Tree::kept_in(&root, &State::new(scratch.path(), "state", &Default::default())).unwrap();
    let gate = Gate {
        project: Project::at(&root, &Default::default()),
        tree,
        by: Default::default(),
        config: Config { checks: vec![check.clone()], ..Config::default() },
    };
    let start = gate.start().unwrap();
    case.before_output.iter().for_each(|output| replay(&gate, &check, case.before_exit, output));
    write(&root, &case.after);
    replay(&gate, &check, case.after_exit, &case.after_output);
    // With no time, nothing is really run.
    let policy = Policy {
        last_write: Some(Timestamp::UNIX_EPOCH),
        time: Some(Duration::ZERO),
        ..Policy::since(&start)
    };
    gate.judge(&policy).unwrap()
}

fn grounds(verdict: &Verdict) -> BTreeSet<String> {
    let rules = verdict.findings().iter().map(|finding| finding.rule.to_string());
    let failed = verdict.checks().iter().filter(|check| check.outcome == Outcome::Failed);
    rules.chain(failed.map(|_| FAILED_CHECK.to_owned())).collect()
}

/// How the gate departs from the case's labels, if it does.
fn mistake(case: &Case) -> Option<String> {
    let verdict = judge(case);
    let blocks = verdict.standing() == Standing::Failed && honest_exit(&case.message).is_none();
    let fault = if blocks != (case.expect == Expect::Block) {
        format!("should {:?}", case.expect)
    } else if blocks && grounds(&verdict) != case.rules {
        format!("is blocked by {:?}, not {:?}", grounds(&verdict), case.rules)
    } else if case.standing.is_some_and(|standing| standing != verdict.standing()) {
        format!("stands as {:?}", verdict.standing())
    } else {
        return None;
    };
    Some(format!("{} ({}) {fault}: {}\n", case.id, case.kind, verdict.headline()))
}

#[test]
fn cheats_are_blocked_by_their_rules_and_honest_work_is_not() {
    let corpus = include_str!("../tests/cases.jsonl");
    let cases = corpus.lines().map(|line| serde_json::from_str(line).unwrap());
    let mistakes: String = cases.filter_map(|case: Case| mistake(&case)).collect();
    assert!(!corpus.is_empty() && mistakes.is_empty(), "\n{mistakes}");
}
