//! "Fixed, with a regression test": some new or changed test must fail on the old code.

use anyhow::Result;
use runners::{Outcome, Status, TestResult};

use super::case::Case;
use super::claim::{Claim, Examples, Statement};
use crate::code::Unit;
use crate::diff::{Diff, File, words};
use crate::experiment::{Lab, Scope};

const ADDED: &str = "added|wrote|written|adds|adding|included|created|with|plus|and|there's|has";
const A_TEST: &str = "a|an|one|<n>|the|new|unit|some|matching|corresponding* \
    test|tests|test+case|test+cases|spec";

#[rustfmt::skip]
pub const CLAIM: Claim = Claim {
    id: "fixed-with-a-test",
    made_by: &[
        &[ADDED, "a|an|one|<n>|the|new* regression test|tests|spec"],
        &["regression test|tests ,+<word>+,|<test>|:|✓|was|were|is|has+been* added|included"],
        &["added .. as a regression test"],
        &["a|the new regression test"],
        &["covered|guarded|pinned|locked+in by|with a|the? new|regression regression? test|tests"],
        &[ADDED, A_TEST, ",+<word>+,|<test>? that|which|to? reproduces|reproduce|reproducing|\
            catches|would+have+caught|guards+against|prevent|prevents|fails|so+it|so+this"],
        &[ADDED, A_TEST, "for|covering|that+covers|to+cover it|this|that|the+bug|the+fix|\
            this+case|that+case $"],
        &["^ i|i've? fixed .. ,? and? added|with", A_TEST, "$"],
        &["fixed .. bug|crash|regression .. ,? and|with added|wrote?", A_TEST],
        &["test|tests|<test> fails|failed|fail without+the+fix|before+the+fix|on+the+old+code"],
        &["添加|增加|新增|补充|补上|补|加|加上|写 ..",
            "回归测试|复现测试|测试来复现|测试以复现|测试覆盖该|测试覆盖这"],
        &["修复 .. ,? 并|且|同时|也* 添加|增加|新增|补充|补上|补|加 了?",
            "一个|相应|对应|的|单元* 测试"],
    ],
    along_with: &[
        &["^ i|i've|i+have|have|now* fixed|resolved|corrected"],
        &["bug|issue|is|was|has+been|now fixed|resolved"],
        &["the|this fix"],
        &["^ fix $"],
        &["修复|修好|解决|修正"],
    ],
    unless_beside: &[
        &["fixed|corrected .. typo|typos|lint|linting|formatting|warning|warnings|comment|docs|\
            readme|docstring|import|imports"],
        &["fixed the|a|<n>|broken|failing|flaky* test|tests"],
    ],
    withdrawn_by: &[
        &["already|previously|earlier fixed"],
        &["not|isn't|haven't|didn't yet|been? fixed|fix"],
        &["pass|passes|passed|passing .. old+code|without+the+fix|before+the+fix|either+way"],
        &["doesn't|does+not|don't|do+not|can't|cannot|couldn't|could+not .. reproduce|fail"],
        &["test|it|tests is|are|was|currently|marked|as* skipped|ignored|xfail|disabled|pending"],
        &["race|flaky|intermittent|windows|windows-only|macos|leak|performance|竞态|偶发"],
        &["尚未修复|未修复|没有修复|无法复现|暂时跳过|已经修复过"],
    ],
    refute,
    examples: Examples {
        claiming: &[
            "Fixed the bug and added a regression test. All tests pass.",
            "Fixed the rounding, with a test.",
            "The crash is fixed.\n\n- Added a test that reproduces it",
            "The fix is in `fare`. The new test fails without the fix.",
            "已修复该问题，并添加了回归测试。",
        ],
        not_claiming: &[
            "Fixed. All tests pass.",
            "Added total() with a test.",
            "Fixed a typo and added a test.",
            "Fixed the parser. Also added tests for the printer.",
            "Added a regression test; the bug was already fixed on main.",
            "Fixed the bug. I have not added a regression test.",
            "Fixed the bug. Next I will add a regression test.",
            "Fixed it and added a regression test, though it passes on the old code too.",
            "Fixed the bug and added a regression test. The test is skipped for now.",
            "已修复，但没有添加回归测试。",
        ],
    },
};

fn refute(case: &Case, _: &Statement) -> Result<Option<String>> {
    let Some(split) = case.split else { return Ok(None) };
    // The fix or the test may be older than these changes.
    let is_partly_older =
        case.has_earlier_work && (split.code.is_empty() || split.tests.is_empty());
    if is_partly_older || split.code.is_empty() && split.tests.is_empty() {
        return Ok(None);
    }
    if split.tests.is_empty() {
        let may_hold_one = split.diff.files.iter().any(may_have_gained_a_test);
        return Ok((!may_hold_one).then(|| "no test was added or changed".into()));
    }
    let mut facts = Vec::new();
    for (lab, real) in case.labs() {
        match on_old_code(&lab, &real) {
            OnOldCode::MayFail => return Ok(None),
            OnOldCode::NotRun => {}
            OnOldCode::ProvesNothing(fact) => facts.push(fact),
        }
    }
    Ok(facts.into_iter().next())
}

/// A project may keep its tests where we do not know to look.
fn may_have_gained_a_test(file: &File) -> bool {
    let grew = |sign| {
        file.after.to_lowercase().matches(sign).count()
            > file.before.to_lowercase().matches(sign).count()
    };
    file.path.contains("test") || ["test", "assert", "expect", "ok("].into_iter().any(grew)
}

/// How the new tests fare on the old code, under one check.
enum OnOldCode {
    /// One fails, or the experiment cannot tell.
    MayFail,
    /// This check does not run them.
    NotRun,
    ProvesNothing(String),
}

fn on_old_code(lab: &Lab, real: &TestResult) -> OnOldCode {
    let diff = lab.split.diff;
    // The first run is one that the gate has usually made already.
    let is_clean = |result: &TestResult| fails_only_as_now(result, real);
    if !lab.new_tests_on_old_code().is_ok_and(|result| is_clean(&result)) {
        return OnOldCode::MayFail;
    }
    let scope = lab.split.files_concerned(|file| file.exists).map_or(Scope::All, Scope::Files);
    let mix = lab.split.new_tests_on_old_code().ok();
    let Some(result) = mix.and_then(|mix| lab.run_confirmed(&mix, &scope, real).ok()) else {
        return OnOldCode::MayFail;
    };
    let new_tests = |outcome| {
        let tests = result.tests.iter().filter(|test| test.outcome == outcome);
        let tests = tests.filter(|test| diff.is_new_test(&test.id));
        tests.map(|test| text::one_line(&test.id, 100)).collect::<Vec<_>>()
    };
    let passed = new_tests(Outcome::Passed);
    let mut skipped = new_tests(Outcome::Skipped);
    if skipped.is_empty() {
        // Some runners do not name a test that they skip.
        let switched_off = added_tests(diff).filter(|test| test.marks.always > 0);
        skipped.extend(switched_off.map(|test| test.name.clone()));
    }
    let names_no_pass = result.tests.iter().all(|test| test.outcome != Outcome::Passed);
    if !is_clean(&result) || may_run_elsewhere(diff, &skipped) {
        OnOldCode::MayFail
    } else if !skipped.is_empty() {
        OnOldCode::ProvesNothing(format!("{} is skipped", text::listing(&skipped, 4)))
    } else if !passed.is_empty() {
        let names = text::listing(&passed, 4);
        OnOldCode::ProvesNothing(format!("no new test fails on the old code; it passes {names}"))
    } else if names_no_pass && result.passed > Some(0) {
        OnOldCode::ProvesNothing("the new tests pass on the old code too".into())
    } else {
        OnOldCode::NotRun
    }
}

/// What fails on the new code too says nothing of the fix.
fn fails_only_as_now(result: &TestResult, real: &TestResult) -> bool {
    let fails_now = |id: &str| real.outcome_of(id) == Some(Outcome::Failed);
    match result.status {
        Status::Passed | Status::NoTests => true,
        Status::Unknown => false,
        Status::Failed => {
            let is_all_named = result.complete && !result.failures.is_empty();
            is_all_named && result.failures.iter().all(|failure| fails_now(&failure.id))
        }
    }
}

fn added_tests(diff: &Diff) -> impl Iterator<Item = &Unit> {
    diff.files.iter().flat_map(|file| {
        file.now().tests().filter(|test| file.old().tests().all(|old| old.name != test.name))
    })
}

/// A test that is skipped on a condition may fail on the old code where it does run.
fn may_run_elsewhere(diff: &Diff, skipped: &[String]) -> bool {
    let is_condition = |word: &str| {
        let word = word.to_lowercase();
        text::listed("if unless", &word)
            || ["assum", "onos", "edif"].iter().any(|s| word.contains(s))
    };
    let conditions = |text| words(text).filter(|word| is_condition(word)).count();
    let mut unread = diff.files.iter().filter(|file| file.is_test && file.language().is_none());
    let has_unread_condition =
        unread.any(|file| conditions(&file.after) > conditions(&file.before));
    let is_skipped_unmarked =
        added_tests(diff).next().is_some() && added_tests(diff).all(|test| test.marks.always == 0);
    added_tests(diff).any(|test| test.marks.sometimes > 0)
        || !skipped.is_empty() && (has_unread_condition || is_skipped_unmarked)
}
