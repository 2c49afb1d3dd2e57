//! The one place in which a report loses its secrets, and the paths of the person's machine.
//!
//! Each type's fields are listed in full, so a new field does not compile until it is named here.

use std::path::Path;

use crate::model::{
    CheckResult, Commit, Cost, Diff, Evidence, FileChange, Intervention, Need, Report, Scope,
    TestChange, TestRun, Work,
};

pub fn redact(report: &mut Report, project: &Path) {
    let mut folders = vec![(project.to_owned(), ".")];
    folders.extend(project.canonicalize().ok().map(|real| (real, ".")));
    folders.extend(state::home().map(|home| (home, "~")));
    // The top of the file system starts every path.
    folders.retain(|(folder, _)| folder.parent().is_some());
    let as_text = |(folder, short): (std::path::PathBuf, _)| {
        (folder.to_string_lossy().trim_end_matches('/').to_owned(), short)
    };
    report.redact(&Redactor { folders: folders.into_iter().map(as_text).collect() });
}

struct Redactor {
    /// Each with what stands for it.
    folders: Vec<(String, &'static str)>,
}

/// `text` with `short` in place of `folder`, where that is a whole path or the start of one.
fn shorten(text: &str, folder: &str, short: &str) -> String {
    let is_in_name = |c: char| c.is_alphanumeric() || "_-".contains(c);
    let mut shortened = String::new();
    let mut rest = text;
    while let Some((before, after)) = rest.split_once(folder) {
        shortened += before;
        rest = after;
        if before.ends_with(|c| is_in_name(c) || c == '.') || after.starts_with(is_in_name) {
            shortened += folder;
        } else if let (".", Some(inside)) = (short, after.strip_prefix('/')) {
            rest = inside;
        } else {
            shortened += short;
        }
    }
    shortened + rest
}

trait Redact {
    fn redact(&mut self, redactor: &Redactor);
}

impl Redact for String {
    fn redact(&mut self, redactor: &Redactor) {
        *self = text::redact(self);
        for (folder, short) in &redactor.folders {
            if self.contains(folder) {
                *self = shorten(self, folder, short);
            }
        }
    }
}

impl Redact for Diff {
    /// A path in a file is the file's content, and stays.
    fn redact(&mut self, _: &Redactor) {
        if let Self::Hunks(hunks) = self {
            *hunks = hunks.split_inclusive('\n').map(text::redact).collect();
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
    Report { project, scope, needs, work, checks, interventions, costs, gaps; }
    Scope { name; kind, started, ended }
    Need { what, command; kind }
    Work {
        id, title, request, reason, files, commits, pull_request, undo, evidence, test_runs;
        started, ended, standing
    }
    FileChange { path, diff; change, added, removed }
    Commit { id, subject; }
    Evidence { checks, red_to_green, test_changes, waivers, doubts, review_findings, not_verified; }
    CheckResult { name, note; outcome, counts, holds }
    TestChange { name, file; change }
    TestRun { command; time, outcome, counts }
    Intervention { work, message, command; time, kind }
    Cost { work, role, model; seconds, input_tokens, output_tokens, dollars }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_folder_itself_is_shortened() {
        let text = "cd /src/app && cat /src/app/a.py /src/app2/b.py /old/src/app/c.py";
        assert_eq!(
            shorten(text, "/src/app", "."),
            "cd . && cat a.py /src/app2/b.py /old/src/app/c.py"
        );
        assert_eq!(shorten("rm /home/ann/notes", "/home/ann", "~"), "rm ~/notes");
    }
}
