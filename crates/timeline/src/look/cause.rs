//! Who is taken to have made each change.

use std::collections::BTreeMap;

use state::time::Timestamp;

use crate::call::Purpose;
use crate::name::Name;
use crate::record::{Cause, FileChange, GitChange, Record};
use crate::table::OpenCall;

/// What a look found changed.
#[derive(Default)]
pub struct Findings {
    pub files: Vec<FileChange>,
    pub git: Vec<GitChange>,
}

/// Places among the open calls.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Suspects {
    Named(Vec<usize>),
    During(Vec<usize>),
}

/// Whether no call but one in the background could have changed the file.
pub fn is_between_calls(open: &[OpenCall], name: &Name) -> bool {
    let mut in_foreground = open.iter().filter(|open| !open.in_background);
    !in_foreground.any(|open| open.anywhere || open.names(name))
}

/// An agent's call that has not returned may still be waiting at a question, so that it names a
/// file clears no other call. An edit is taken at its word unless the file is gone or lost.
fn has_likely_run(open: &OpenCall, change: &FileChange) -> bool {
    match open.call.purpose {
        _ if open.ended => true,
        Purpose::Command => false,
        Purpose::Edit => change.after.is_some() && !change.lost,
        Purpose::Check | Purpose::Step | Purpose::Undo => true,
    }
}

/// One record for each cause.
pub fn attribute(open: &mut [OpenCall], findings: Findings, now: Timestamp) -> Vec<Record> {
    let those = |test: &dyn Fn(&OpenCall) -> bool| -> Vec<usize> {
        (0..open.len()).filter(|&at| test(&open[at])).collect()
    };
    // What runs in the background is suspected only while its session runs nothing else.
    let is_eclipsed = |one: &OpenCall| {
        let mut in_foreground = open.iter().filter(|other| other.anywhere && !other.in_background);
        one.in_background && in_foreground.any(|other| other.call.by.works_with(&one.call.by))
    };
    let may_write = |open: &OpenCall| open.anywhere && !is_eclipsed(open);
    let mut groups = BTreeMap::<Suspects, Findings>::new();
    for change in findings.files {
        let names_it =
            |open: &OpenCall| open.names(&change.name) || open.outside.contains_key(&change.name);
        let sure = those(&|open| names_it(open) && has_likely_run(open, &change));
        let possible = those(&|open| names_it(open) || may_write(open));
        let suspects = if !sure.is_empty() {
            Suspects::Named(sure)
        } else if !possible.is_empty() && possible == those(&names_it) {
            Suspects::Named(possible)
        } else {
            Suspects::During(possible)
        };
        groups.entry(suspects).or_default().files.push(change);
    }
    for change in findings.git {
        let dot_git = change.repository.join(b".git");
        let suspects = those(&|open| may_write(open) || open.names(&dot_git));
        groups.entry(Suspects::During(suspects)).or_default().git.push(change);
    }
    let mut records = Vec::new();
    for (suspects, Findings { files, git }) in groups {
        let (Suspects::Named(indices) | Suspects::During(indices)) = &suspects;
        let has_loss =
            files.iter().any(|change| change.lost) || git.iter().any(|change| change.lost);
        for &at in indices {
            let suspect = &mut open[at];
            suspect.lost_something |= has_loss;
            if let Some(question) = &mut suspect.question {
                question.note_changes(now, suspect.call.purpose, &files, &git);
            }
        }
        let calls: Vec<_> = indices.iter().map(|&at| open[at].call.clone()).collect();
        let cause = match suspects {
            _ if calls.is_empty() => Cause::Person,
            Suspects::Named(_) => Cause::Named(calls),
            Suspects::During(_) => Cause::During(calls),
        };
        records.push(Record { time: now, cause, files, git, refused: None, waited_until: None });
    }
    records
}
