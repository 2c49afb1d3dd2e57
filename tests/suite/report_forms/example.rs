//! A report with every field filled, for what no real session would hold all at once.

use report::model::*;
use state::time::Timestamp;

/// A night of `tasks` tasks, three at a time, of which the second is parked. `text` is given the
/// name of each field, and returns its content.
pub fn night(tasks: usize, text: impl Fn(&str) -> String) -> Report {
    let work: Vec<_> = (0..tasks).map(|number| task(number, &text)).collect();
    let stop = |work: &Work| Intervention {
        time: work.started,
        kind: InterventionKind::Refusal,
        work: Some(work.id.clone()),
        message: text("message"),
        command: Some(text("refused command")),
    };
    let cost = |work: &Work| Cost {
        work: work.id.clone(),
        role: text("role"),
        model: text("model"),
        seconds: Some(90.0),
        input_tokens: 12_000,
        output_tokens: 800,
        dollars: 0.25,
    };
    Report {
        project: text("project"),
        scope: Some(Scope {
            kind: ScopeKind::Night,
            name: text("night"),
            started: minute(0),
            ended: work[tasks - 1].ended,
        }),
        prompts: vec![text("prompt")],
        needs: vec![Need {
            kind: NeedKind::Parked,
            what: text("need"),
            command: text("command"),
            is_from_elsewhere: false,
        }],
        checks: vec![check(&text)],
        interventions: work.iter().map(stop).collect(),
        costs: work.iter().map(cost).collect(),
        gaps: vec![text("gap")],
        work,
    }
}

fn task(number: usize, text: &impl Fn(&str) -> String) -> Work {
    let start = number / 3 * 10;
    let run = |after, outcome| TestRun {
        time: minute(start + after),
        command: text("test command"),
        outcome,
        counts: None,
    };
    Work {
        id: format!("t{number} {}", text("id")),
        title: Some(text("title")),
        request: Some(text("prompt")),
        started: minute(start),
        ended: minute(start + 9),
        standing: if number == 1 { Standing::Parked } else { Standing::Proven },
        reason: Some(text("reason")),
        files: vec![FileChange {
            path: text("file name"),
            change: ChangeKind::Modified,
            added: Some(1),
            removed: Some(0),
            is_private: false,
            diff: Diff::Hunks(format!("@@ -0,0 +1 @@\n+{}\n", text("diff"))),
        }],
        commits: vec![Commit { id: "0123456789abcdef".into(), subject: text("subject") }],
        pull_request: Some(format!("https://example.test/{}", text("address"))),
        undo: Some(text("undo")),
        evidence: Evidence {
            checks: vec![check(text)],
            red_to_green: vec![text("test name")],
            test_changes: vec![TestChange {
                name: text("changed test"),
                file: text("test file"),
                change: TestChangeKind::Skipped,
            }],
            waivers: vec![text("waiver")],
            doubts: vec![text("doubt")],
            review_findings: vec![text("finding")],
            not_verified: vec![text("omission")],
        },
        test_runs: vec![run(2, Outcome::Failed), run(8, Outcome::Passed)],
    }
}

fn check(text: &impl Fn(&str) -> String) -> CheckResult {
    CheckResult {
        name: text("check"),
        outcome: Outcome::Passed,
        note: Some(text("note")),
        counts: Some(Counts { passed: 3, failed: 0, skipped: 1 }),
        holds: Holds::Now,
    }
}

fn minute(minute: usize) -> Timestamp {
    Timestamp::from_second(1_800_000_000 + 60 * minute as i64).unwrap()
}
