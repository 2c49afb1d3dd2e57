//! The rules that a project adds to its Definition of Done.

use config::Globs;
use config::done::{Done, Together};

use crate::diff::Diff;
use crate::finding::{Finding, RuleId};

pub fn broken(done: &Done, diff: &Diff) -> Vec<Finding> {
    let forbidden =
        diff.files.iter().filter(|file| file.existed && done.off_limits.matches(&file.path));
    let mut findings: Vec<_> = forbidden
        .map(|file| {
            Finding::new(RuleId::OffLimits, &file.path, "this file is off limits; put it back")
        })
        .collect();

    let changed = |globs: &Globs| diff.files.iter().find(|file| globs.matches(&file.path));
    for Together { when, then } in &done.together {
        if let (Some(file), None) = (changed(when), changed(then)) {
            let message =
                format!("when this changes, {} must change too", text::listing(then.written(), 4));
            findings.push(Finding::new(RuleId::Together, &file.path, message));
        }
    }

    if done.require_test && !diff.files.iter().any(|file| file.changes_tests()) {
        let untested = diff.files.iter().find(|file| file.changes_source());
        findings.extend(untested.map(|file| {
            Finding::new(RuleId::RequireTest, &file.path, "changed source needs a test")
        }));
    }
    findings
}
