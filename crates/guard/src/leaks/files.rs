//! The secret files that a command opens, by name or in a search.

use std::path::{Path, PathBuf};

use effects::{Effect, Entry, Kind, Step, Target, Zone, generated, names};
use shell::Place;

use crate::case::Case;
use crate::facts::Claim;
use crate::printed::{self, Grep, Lines, Reach};
use crate::secret::{Carried, Secret};

/// What the step prints of secret files.
pub fn read_by(case: &Case, step: &Step) -> Vec<Carried> {
    let read = step.effects.iter().filter_map(|effect| match effect {
        Effect::Read(target) => Some(target),
        _ => None,
    });
    let read: Vec<_> = read.collect();
    let grep = match (case.search, read.first().and_then(|target| target.root())) {
        (Some(search), Some(path)) => Some(Grep::of_tool(search, path)),
        _ => Grep::of_command(step.command),
    };
    let print = |lines: Lines| {
        let lines = match &grep {
            Some(grep) => grep.select(&lines, ""),
            None if step.command.words.is_empty() => lines,
            None => printed::through(step.command, &lines),
        };
        if read.len() > 1 { lines.among_others() } else { lines }
    };
    let mut found = Vec::new();
    for target in &read {
        if let Target::Remote(_, path) = target
            && names::is_secret(path)
        {
            let lines = print(printed::file_elsewhere(path));
            found.push(Carried { secret: Secret::RemoteFile(case.show(target)), lines });
        }
        let mut files = candidates(case, step, target);
        files.retain(|file| grep.is_none() || !case.disk.is_folder(file));
        found.extend(files.iter().filter_map(|file| shown(case, file, &print)));
    }
    if let Some(grep) = &grep
        && grep.prints_from_folders()
        && step.command.place == Place::Here
    {
        found.extend(grep.paths.iter().flat_map(|typed| searched(case, step, grep, typed)));
    }
    found
}

/// What a search prints of the secret files below the folder that it was given as `typed`.
fn searched(case: &Case, step: &Step, grep: &Grep, typed: &Path) -> Vec<Carried> {
    let folder = case.disk.resolve(&step.cwd.join(typed), true);
    let printed = |file: &PathBuf| {
        let inside = file.strip_prefix(&folder).ok()?;
        let reach = grep.reach_for(inside);
        if reach == Reach::None || !grep.has_readable_pattern() {
            return None;
        }
        let label = format!("{}:", typed.join(inside).display());
        let found = shown(case, file, &|lines| match lines.extent {
            // A file that we cannot read counts only if the search is aimed at its kind.
            printed::Extent::Opaque if !names::is_secret(&folder) => Lines::none(),
            _ => grep.select(&lines, &label).among_others(),
        })?;
        let is_opened = match reach {
            Reach::Tracked => case.facts.is_in_index(file),
            Reach::Unignored => !case.facts.is_ignored(file),
            Reach::All | Reach::None => true,
        };
        is_opened.then_some(found)
    };
    case.facts.secret_files(&folder).iter().filter_map(printed).collect()
}

/// The files behind `target` that may be secret.
fn candidates(case: &Case, step: &Step, target: &Target) -> Vec<PathBuf> {
    match target {
        Target::Path(path) => {
            // A copy made earlier in the same call is as secret as its source.
            let copied = case.model.backups.sources_of(path, step.command);
            copied.chain([path.as_path()]).map(Path::to_owned).collect()
        }
        Target::Found(search) => {
            let finds = |path: &Path| search.finds(path, Kind::Ignored, case.disk);
            // What is done with every file is seldom printing it, unless it is a search.
            let is_wide = !names::is_secret(&search.root) && finds(&search.root.join("any"));
            if is_wide && Grep::of_command(step.command).is_none() {
                return Vec::new();
            }
            let mut files = case.facts.secret_files(&search.root);
            files.push(search.root.clone());
            files.retain(|path| finds(path));
            files
        }
        Target::Remote(..) | Target::Unknown(..) => Vec::new(),
    }
}

/// The first secret file behind `target`, whatever its lines hold.
pub fn secret_in(case: &Case, step: &Step, target: &Target) -> Option<Secret> {
    match target {
        Target::Remote(_, path) => {
            names::is_secret(path).then(|| Secret::RemoteFile(case.show(target)))
        }
        _ => candidates(case, step, target).iter().find_map(|file| secret_file(case, file)),
    }
}

pub fn secret_file(case: &Case, path: &Path) -> Option<Secret> {
    (may_be_secret(case, path) && is_private(case, path))
        .then(|| Secret::File(case.places.show(path)))
}

pub fn content(case: &Case, path: &Path) -> Option<Carried> {
    shown(case, path, &|lines| lines)
}

/// What `print` leaves of the file, if a secret is among it. Git is asked only then.
fn shown(case: &Case, path: &Path, print: &dyn Fn(Lines) -> Lines) -> Option<Carried> {
    if !may_be_secret(case, path) {
        return None;
    }
    let lines = print(printed::in_file(path, &case.facts.text(path)));
    let secret = Secret::File(case.places.show(path));
    (lines.reveals() && is_private(case, path)).then_some(Carried { secret, lines })
}

/// What is empty, installed or in a temp folder is no secret, whatever its name.
fn may_be_secret(case: &Case, path: &Path) -> bool {
    let is_token = |line: &str| line.contains("_auth") && !line.contains("${");
    let holds_token =
        || names::file_name(path) == ".npmrc" && case.facts.text(path).lines().any(is_token);
    (names::is_secret(path) || holds_token())
        && matches!(case.disk.entry(path), Entry::Folder | Entry::File { len: 1.. })
        && !names::any_part(path, generated::is_package_folder)
        && case.places.zone(path) != Zone::Scratch
}

/// Nor is what is committed, or what the agent wrote out itself.
fn is_private(case: &Case, path: &Path) -> bool {
    let is_committed = case.may_ask_git() && !case.facts.is_uncommitted(path);
    !is_committed && !case.facts.agent(Claim::WroteOut(path))
}
