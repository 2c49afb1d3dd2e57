//! The one place in which a report loses its secrets, and the paths of the person's machine.
//!
//! Each type's fields are listed in full, so a new field does not compile until it is named here.

use std::path::Path;

use crate::model::{
    CheckResult, Commit, Cost, Diff, Evidence, FileChange, Intervention, Need, Report, Scope,
    TestChange, TestRun, Work,
};
use crate::paths::replace_path;

pub fn redact(report: &mut Report, project: &Path) {
    let mut folders = vec![(project.to_owned(), ".")];
    folders.extend(project.canonicalize().ok().map(|real| (real, ".")));
    folders.extend(state::home().map(|home| (home, "~")));
    // The top of the file system starts every path.
    folders.retain(|(folder, _)| folder.parent().is_some());
    let as_text = |(folder, short): (std::path::PathBuf, _)| {
        (folder.to_string_lossy().trim_end_matches('/').to_owned(), short)
    };
    let folders = folders.into_iter().map(as_text).collect();
    report.redact(&Redactor { folders, values: board::Secrets::of(project) });
}

struct Redactor {
    /// Each with what stands for it.
    folders: Vec<(String, &'static str)>,
    values: board::Secrets,
}

trait Redact {
    fn redact(&mut self, redactor: &Redactor);
}

impl Redact for String {
    fn redact(&mut self, redactor: &Redactor) {
        *self = text::redact(&redactor.values.mask(self));
        for (folder, short) in &redactor.folders {
            if self.contains(folder) {
                *self = replace_path(self, folder, short);
            }
        }
    }
}

impl Redact for Diff {
    /// A path in a file is the file's content, and stays.
    fn redact(&mut self, redactor: &Redactor) {
        if let Self::Hunks(hunks) = self {
            *hunks = redactor.values.mask(hunks).split_inclusive('\n').map(text::redact).collect();
        }
    }
}

impl<T: Redact> Redact for Option<T> {
    fn redact(&mut self, redactor: &Redactor) {
        self.iter_mut().for_each(|inner| inner.redact(redactor));
    }
}

impl<T: Redact> Redact for Vec<T> {
    fn redact(&mut self, redactor: &Redactor) {
        self.iter_mut().for_each(|inner| inner.redact(redactor));
    }
}

/// The fields before the `;` hold text. Those after it must be `Copy`, which no text is.
macro_rules! fields {
    ($($type:ident { $($text:ident),* ; $($plain:ident),* })*) => {$(
        impl Redact for $type {
            fn redact(&mut self, redactor: &Redactor) {
                let Self { $($text,)* $($plain,)* } = self;
                $($text.redact(redactor);)*
                $(let _copied = *$plain;)*
            }
        }
    )*};
}

fields! {
    Report { project, scope, needs, work, checks, interventions, costs, gaps, prompts; }
    Scope { name; kind, started, ended }
    Need { what, command; kind, is_from_elsewhere }
    Work {
        id, title, request, reason, files, commits, pull_request, undo, evidence, test_runs;
        started, ended, standing
    }
    FileChange { path, diff; change, added, removed, is_private }
    Commit { id, subject; }
    Evidence { checks, red_to_green, test_changes, waivers, doubts, review_findings, not_verified; }
    CheckResult { name, note; outcome, counts, holds }
    TestChange { name, file; change }
    TestRun { command; time, outcome, counts }
    Intervention { work, message, command; time, kind }
    Cost { work, role, model; seconds, input_tokens, output_tokens, dollars }
}
