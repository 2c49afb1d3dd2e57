//! A branch since it left its base, with the work that is not yet committed.

use anyhow::Result;
use config::Usage;
use done::{Occasion, OnDemand};
use state::time::{self, Timestamp};
use timeline::{Change, Snapshot};

use super::commits::Commits;
use super::edits::Edit;
use super::evidence::{self, Present, Verdict};
use super::piece::Piece;
use super::sources::Sources;
use crate::model::Standing;

pub fn piece(sources: &Sources, base: &str) -> Result<Piece> {
    let git = sources.git.as_ref().ok_or_else(|| Usage("--base needs a git repository".into()))?;
    let fork = OnDemand::fork_point(&sources.project, git, base)?;
    let now = sources.tree.snapshot()?;
    let present = sources.tree.fingerprint(&now)?;
    let head = now.head().unwrap_or(&fork);
    let commits = Commits::after(git, &[[&fork, head]], head)?;

    let name = git.branch().unwrap_or_else(|| "HEAD".into());
    let ended = time::now();
    let mut piece = Piece::new(&name, commits.earliest().unwrap_or(ended).min(ended), ended);
    piece.work.title = Some(format!("since {base}"));
    piece.work.commits = commits.all();
    let edit = |change: Change| Edit::between(change.path, change.before, change.after);
    let changes = sources.tree.changes(&Snapshot::of_commit(&fork), &now)?;
    piece.edits = changes.into_iter().map(edit).collect();

    let mut verdicts: Vec<_> = sources.records.journal.iter().filter_map(Verdict::of).collect();
    verdicts.retain(|verdict| verdict.judged.tree == present);
    let occasion = Occasion::Branch(fork.clone());
    let of_branch = verdicts.iter().rfind(|verdict| verdict.judged.occasion == occasion).copied();
    // Only that verdict has looked at all the branch's changes, so it has the last word.
    verdicts.extend(of_branch);
    piece.work.evidence =
        evidence::of(&verdicts, Present { files: Some(&present), ..Present::default() });
    let unsaved = sources.tree.changes(&Snapshot::of_commit(head), &now)?;
    if !unsaved.is_empty() {
        let files = text::count(unsaved.len(), "file");
        let caveat = format!("the commits alone, since the changes to {files} are not committed");
        piece.work.evidence.not_verified.push(caveat);
    }
    let new = unsaved.into_iter().filter(|change| change.before.is_none());
    piece.private_files = new.map(|change| change.path).collect();
    let on_these_files = |run: &&runners::Synopsis| run.tree.as_ref() == Some(&present);
    piece.add_test_runs(sources.records.test_runs.iter().filter(on_these_files));
    let first_run = piece.work.test_runs.first().map_or(Timestamp::MAX, |run| run.time);
    piece.work.started = piece.work.started.min(first_run);

    let (standing, reason) = match of_branch {
        // As the command's exit code has it: a branch needs every check green.
        Some(verdict) if has_old_failures(&verdict) => {
            (Standing::Failed, Some("a check fails, as it did before this branch".into()))
        }
        Some(verdict) if !piece.edits.is_empty() || !is_done(&verdict) => verdict.standing(),
        _ if piece.edits.is_empty() => (Standing::NothingChanged, None),
        _ => (Standing::Unverified, Some("the branch as it is now has not been checked".into())),
    };
    piece.stand(standing, reason);
    Ok(piece)
}

fn is_done(verdict: &Verdict) -> bool {
    verdict.judged.standing == done::Standing::Done
}

fn has_old_failures(verdict: &Verdict) -> bool {
    is_done(verdict)
        && verdict.judged.checks.iter().any(|check| check.outcome == done::Outcome::Old)
}
