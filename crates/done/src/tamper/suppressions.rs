//! New comments and attributes that tell a linter or a type checker to look away.

use config::test_code;

use crate::diff::{Diff, File};
use crate::finding::{Finding, RuleId};

#[rustfmt::skip]
const SUPPRESSIONS: &[&str] = &[
    "# noqa", "# type: ignore", "# pyright: ignore", "# pylint: disable", "# ruff: noqa",
    "# flake8: noqa", "# mypy: ignore-errors", "# nosec", "eslint-disable", "@ts-ignore",
    "@ts-nocheck", "@ts-expect-error", "biome-ignore", "oxlint-disable", "deno-lint-ignore",
    "#[allow(", "#![allow(", "#[expect(", "#![expect(", "//nolint", "//lint:ignore",
    "@SuppressWarnings", "@Suppress(", "rubocop:disable", "shellcheck disable", "NOLINT",
    "#pragma warning disable", "@phpstan-ignore",
];

pub fn suppressions(diff: &Diff) -> Vec<Finding> {
    let code: Vec<_> = diff.files.iter().filter(|file| test_code::is_code(&file.path)).collect();
    let count = |text: &str, sign: &str| {
        let outside_quotes = |line: &&str| {
            line.find(sign).is_some_and(|at| line[..at].matches('"').count().is_multiple_of(2))
        };
        if text.contains(sign) {
            text.lines().filter(outside_quotes).count().cast_signed()
        } else {
            0
        }
    };
    let mut found = Vec::new();
    for sign in SUPPRESSIONS {
        let gained: Vec<(&&File, _)> = code
            .iter()
            .map(|file| (file, count(&file.after, sign) - count(&file.before, sign)))
            .collect();
        // One that moved with its code is not new.
        if gained.iter().map(|(_, more)| more).sum::<isize>() > 0 {
            let message = format!("a new lint suppression, `{}`", sign.trim_end_matches('('));
            let files = gained.iter().filter(|(_, more)| *more > 0);
            found.extend(
                files.map(|(file, _)| Finding::new(RuleId::LintSuppressed, &file.path, &message)),
            );
        }
    }
    found
}
