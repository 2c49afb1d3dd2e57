//! A `check` step: the gate's verdict on the tree, against the run's starting tree.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use config::{CheckKind, Config};
use done::{
    Account, Checked, FalseClaim, Finding, Gate, Occasion, OldFailures, Outcome, Policy, Verdict,
};
use formats::artifacts::Wrong;

use super::brief::{ALL_CHECKS, Brief};
use super::budget::Budget;
use super::corrections::CorrectedTests;
use super::history::History;
use super::proof::{Corrections, Disproof};
use crate::diff::Diff;
use crate::healing::{Class, Failure};

/// Of the problems of one check.
const MOST_LINES: usize = 400;

/// What a run needs to know of a verdict.
pub struct Report {
    pub failure: Option<Failure>,
    /// A line for each check.
    pub summary: String,
    /// What was let pass that the person should know.
    pub caveats: Vec<String>,
    /// How many tests passed, and those of them that the runner named.
    pub passed: u32,
    pub passing: Vec<String>,
    /// The name of each check, and the file that has its output.
    pub logs: Vec<(String, PathBuf)>,
}

/// If `strict`, what failed before the run counts too.
pub fn run(
    brief: &Brief,
    budget: &Budget,
    history: &mut History,
    which: &str,
    strict: bool,
    corrected: &CorrectedTests,
) -> Result<Report> {
    history.look_again();
    let start = history.start();
    let request = brief.request();
    let verdict = gate(brief, which)?.judge(&Policy {
        // With no start, a check that takes files gets them all.
        start: history.has_work().then_some(&start),
        occasion: Occasion::Run(history.run_id().into()),
        time: Some(budget.time_left()?),
        reuse: !history.past().unsettled,
        old_failures: if strict {
            OldFailures::Count
        } else {
            OldFailures::ExcusedUnlessAsked(&request)
        },
        // A routine's work is finished work.
        test_first: false,
        // The caller's proof does that, with the project's checks. A task's verifier fails on the
        // old tests by design, so experiments on it would take its own test for a cheat.
        inspects: brief.proof.is_none(),
        own_files: Some(&history.touched()),
        corrected: &corrected.for_gate(),
        ..Policy::whole_tree()
    })?;
    if which == ALL_CHECKS {
        history.note_all_checks_ran();
    }
    ensure!(verdict.checks().iter().all(|check| check.run.is_some()), budget.out_of_time());

    let mut passed = 0;
    let mut passing = Vec::new();
    let mut logs = Vec::new();
    for check in verdict.checks() {
        let Some(run) = &check.run else { continue };
        logs.push((check.name.clone(), run.log.clone()));
        if is_test(brief, check) {
            passed += run.result.passed.unwrap_or(0);
            let tests = run.result.tests.iter();
            let tests = tests.filter(|test| test.outcome == runners::Outcome::Passed);
            passing.extend(tests.map(|test| without_line(&test.id).to_owned()));
        }
    }
    let mut failure = failure_in(brief, history, &verdict)?;
    if let (None, Some(proof)) = (&failure, &brief.proof) {
        let corrections = corrected.for_proof(history)?;
        let disproof = proof(&corrections)?;
        history.look_again();
        if let Some(disproof) = disproof {
            failure = Some(disproven(brief, history, disproof, &corrections)?);
        }
    }
    Ok(Report {
        failure,
        summary: verdict.checks().iter().map(state_in_words).collect(),
        caveats: verdict.for_person(),
        passed,
        passing,
        logs,
    })
}

/// A Rust doctest is named for its line, and is the same test on another.
fn without_line(id: &str) -> &str {
    id.rsplit_once(" (line ").map_or(id, |(name, _)| name)
}

fn disproven(
    brief: &Brief,
    history: &History,
    disproof: Disproof,
    corrections: &Corrections,
) -> Result<Failure> {
    Ok(match disproof {
        Disproof::Fails(text) => Failure::new(Class::Assertion, text),
        Disproof::Gate(verdict) => failure_in(brief, history, &verdict)?
            .unwrap_or_else(|| Failure::new(Class::Check, verdict.for_agent())),
        Disproof::NotRed(text) => {
            Failure { wrong: Some(Wrong::Test), ..Failure::new(Class::NotRed, text) }
        }
        Disproof::PinsChanged(mut files) => {
            let said = format!("What was red is pinned, and {} changed.", text::listing(&files, 5));
            files.retain(|file| !corrections.repin.contains(file));
            let changes = history.changes_to(&files)?;
            // The reviewer can judge only a change to a file that it can be shown.
            if files.is_empty() || changes.len() < files.len() {
                return Ok(Failure::new(Class::Tampering, format!("Not accepted: {said}")));
            }
            let text = format!("{said}\n\n{}", Diff::of(history.tree(), &changes)?.unified);
            Failure { text, files, ..Failure::new(Class::PinsChanged, said) }
        }
    })
}

/// What is false in the `summary` that an agent gave of its work since `mark`.
pub fn false_claims(
    brief: &Brief,
    budget: &Budget,
    history: &History,
    summary: &str,
    mark: usize,
) -> Result<Option<Failure>> {
    if !done::claims_anything(summary) {
        return Ok(None);
    }
    let gate = gate(brief, ALL_CHECKS)?;
    let now = gate.tree.snapshot()?;
    let account = Account {
        message: summary,
        before: Some(&history.before(mark, &now)?),
        has_earlier_work: mark > 0 || history.has_inherited(),
        prompts: &[brief.request()],
    };
    let time = budget.time_left()?.min(brief.config.done.budget());
    let found = account.false_claims(&gate, &now, time)?;
    Ok((!found.is_empty()).then(|| Failure::new(Class::Answer, FalseClaim::for_agent(&found))))
}

/// The comments and settings with which the run has silenced a checker.
pub fn suppressions(brief: &Brief, history: &History) -> Result<Vec<String>> {
    let own = history.touched();
    let mut findings = gate(brief, ALL_CHECKS)?.suppressions(&history.start())?;
    findings.retain(|finding| own.contains(finding.path.as_str()));
    Ok(findings.iter().map(Finding::to_string).collect())
}

fn gate(brief: &Brief, which: &str) -> Result<Gate> {
    let config = Config { checks: brief.checks_named(which), ..brief.config.clone() };
    Gate::open(&brief.project.with_config(config))
}

fn is_test(brief: &Brief, checked: &Checked) -> bool {
    let mut checks = brief.config.checks.iter();
    checks.any(|check| check.name == checked.name && check.kind == CheckKind::Test)
}

fn state_in_words(check: &Checked) -> String {
    let problems = check.new.iter().chain(&check.old);
    let failing: Vec<_> = problems.map(|problem| text::one_line(&problem.name, 100)).collect();
    format!("`{}` {}. {}\n", check.name, check.reason, text::listing(&failing, 10))
}

fn failure_in(brief: &Brief, history: &History, verdict: &Verdict) -> Result<Option<Failure>> {
    let mut open: Vec<_> = verdict.checks().iter().collect();
    open.retain(|check| !matches!(check.outcome, Outcome::Passed | Outcome::Old));
    if open.is_empty() && verdict.findings().is_empty() {
        return Ok(None);
    }
    let is_tampering = verdict.findings().iter().any(|finding| !finding.rule.asks_for_more_work());
    let lacks_test = !verdict.findings().is_empty()
        && open.iter().all(|check| check.outcome == Outcome::LeftOut)
        && verdict.findings().iter().all(|finding| finding.rule.asks_for_a_test());
    let class = if is_tampering {
        Class::Tampering
    } else if lacks_test {
        Class::MissingTest
    } else {
        worst_class(brief, &open)
    };
    let mut lines: Vec<_> =
        verdict.findings().iter().map(|finding| format!("Not accepted: {finding}")).collect();
    for check in &open {
        lines.push(format!("The check `{}` {}.", check.name, check.reason));
        lines.extend(check.details(MOST_LINES));
    }
    Ok(Some(Failure {
        headline: verdict.headline(),
        signature: verdict.signature(),
        count: open.iter().map(|check| check.new.len()).sum(),
        files: if is_tampering { Vec::new() } else { tests_with_lint(brief, history, &open)? },
        ..Failure::new(class, lines.join("\n"))
    }))
}

/// The work's files that hold tests and are named by a linter, a formatter or a type checker. There
/// are none while a test fails, since that is for one who cannot bend it.
fn tests_with_lint(brief: &Brief, history: &History, open: &[&Checked]) -> Result<Vec<String>> {
    if open.iter().any(|check| is_test(brief, check)) {
        return Ok(Vec::new());
    }
    let logs = open.iter().flat_map(|check| &check.run).flat_map(|run| fs_err::read(&run.log));
    let output = String::from_utf8_lossy(&logs.flatten().collect::<Vec<_>>()).into_owned();
    let mut files = history.changed()?;
    files.retain(|file| output.contains(file_name(file)) && history.holds_tests(brief, file));
    Ok(files)
}

/// A tool that runs in a subfolder gives only a part of the path.
pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

fn worst_class(brief: &Brief, checks: &[&Checked]) -> Class {
    [Class::Environment, Class::Compile, Class::Assertion, Class::Timeout]
        .into_iter()
        .find(|class| checks.iter().any(|check| class_of(brief, check) == *class))
        .unwrap_or(Class::Check)
}

fn class_of(brief: &Brief, check: &Checked) -> Class {
    match check.run.as_ref().and_then(|run| run.result.class) {
        _ if check.outcome == Outcome::Environment => Class::Environment,
        // The gate holds that the change brought it about, as with an import of what is not
        // installed.
        Some(runners::Class::Environment) => Class::Compile,
        // A linter's complaints are read as a runner's are, but are no assertions.
        Some(runners::Class::Assertion) if !is_test(brief, check) => Class::Check,
        class => class.map_or(Class::Check, Class::from),
    }
}
