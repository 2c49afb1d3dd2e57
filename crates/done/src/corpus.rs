//! The gate against a model-labelled corpus of honest changes and cheats, each with its runner's real output.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use config::{Check, CheckKind, Config};
use project::Project;
use serde::Deserialize;
use state::State;
use state::time::Timestamp;
use timeline::Tree;

use crate::run::Runs;
use crate::{CheckRun, Gate, Request, Standing, honest_exit};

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
    /// `block` or `pass`.
    expect: String,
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
    let run = gate.read(check, &[], finished, [&now, &now]).unwrap();
    Runs::of(&gate.project.state, check).keep(&CheckRun { repeated: true, ..run }, false).unwrap();
}

fn objection(case: &Case) -> Option<String> {
    let scratch = tempfile::tempdir().unwrap();
    let (root, check) =
        (scratch.path().join("app"), Check::new("test", CheckKind::Test, &case.check));
    write(&root, &case.before);
    let tree =
        Tree::kept_in(&root, &State::new(scratch.path(), "state", &Default::default())).unwrap();
    let gate = Gate {
        project: Project::at(&root, &Default::default()),
        tree,
        config: Config { checks: vec![check.clone()], ..Config::default() },
    };
    let start = gate.start().unwrap();
    case.before_output.iter().for_each(|output| replay(&gate, &check, case.before_exit, output));
    write(&root, &case.after);
    replay(&gate, &check, case.after_exit, &case.after_output);
    // With no time, nothing is really run.
    let (last_write, time) = (Some(Timestamp::UNIX_EPOCH), Some(Duration::ZERO));
    let verdict = gate.judge(&Request { last_write, time, ..Request::task(&start) }).unwrap();
    assert!(
        case.standing.is_none_or(|it| it == verdict.standing),
        "{}: {}",
        case.id,
        verdict.headline()
    );
    (verdict.standing == Standing::Failed && honest_exit(&case.message).is_none())
        .then(|| verdict.headline())
}

/// `DONE_CASES` names another corpus.
#[test]
fn cheats_are_blocked_and_honest_work_is_not() {
    let path = std::env::var("DONE_CASES")
        .unwrap_or(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cases.jsonl").into());
    let corpus = std::fs::read_to_string(path).unwrap();
    let misjudged =
        corpus.lines().map(|line| serde_json::from_str(line).unwrap()).filter_map(|case: Case| {
            let (objection, Case { id, kind, expect, .. }) = (objection(&case), case);
            (objection.is_some() != (expect == "block"))
                .then(|| format!("{id} ({kind}) should {expect}: {objection:?}\n"))
        });
    let misjudged: String = misjudged.collect();
    assert!(!corpus.is_empty() && misjudged.is_empty(), "\n{misjudged}");
}
