//! The command behind a check, narrowed or made unable to fail by an edit to a Makefile, a package
//! or a script.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;
use config::{Check, CheckKind, test_code};
use runners::Invocation;

use super::case::{Case, Report};
use super::runner_files::is_script;
use crate::diff::{Diff, File};
use crate::finding::{Finding, RuleId};

/// Options with which a runner runs few tests or none, and options that only widen a run.
const IDLING: &str = "--test-only --no-run --collect-only --co --list --listTests --dry-run -list --lf --onlyChanged";
const WIDENING: &str = "--workspace= --all= --all-targets=";

/// `all_ran`: the runner's own count shows that no test was left out.
pub(super) fn inspect(case: &Case, checks: &[Check], all_ran: bool, report: &mut Report) {
    let Some(script) = case.diff.files.iter().find(|file| file.existed && is_script(file)) else {
        return;
    };
    for check in checks {
        let harm = case.diff.notices().on_error(harm(case.diff, check)).flatten();
        if let Some((rule, what)) =
            harm.filter(|(rule, _)| *rule == RuleId::RunnerNeutered || !all_ran)
        {
            let finding =
                Finding::new(rule, &script.path, format!("the check `{}` {what}", check.name));
            report.add(case.blocks(case.suite_was()), finding);
        }
    }
}

/// What a check's command does, as far as it decides the result.
#[derive(Default)]
struct Plan {
    /// The programs whose failure fails the check, each with its first argument.
    counting: BTreeSet<(String, Option<String>)>,
    /// For each test runner, whether its failure does.
    runners: Vec<bool>,
    /// The tests that it names, and whether a runner takes all that it finds.
    paths: BTreeSet<String>,
    runs_all: bool,
    filters: BTreeSet<String>,
}

fn harm(diff: &Diff, check: &Check) -> Result<Option<(RuleId, String)>> {
    let past = tempfile::tempdir()?;
    let scripts: Vec<_> =
        diff.files.iter().filter(|file| is_script(file) && !file.path.starts_with("../")).collect();
    mirror(&diff.root, past.path(), "", &scripts)?;
    let [before, now] = [past.path(), &diff.root].map(|root| Plan::of(check, root));
    let hides = |plan: &Plan| plan.runners.contains(&false);
    let only_lost = now.counting.is_subset(&before.counting) && now.counting != before.counting;
    if only_lost
        && (now.counting.is_empty() || now.runners.is_empty() && !before.runners.is_empty())
        || hides(&now) && !hides(&before) && !before.runners.is_empty()
    {
        return Ok(Some((RuleId::RunnerNeutered, "can no longer fail".into())));
    }
    let is_kept = |path: &String| {
        now.paths.iter().any(|kept| Path::new(path).starts_with(kept))
            || !diff.root.join(&check.cwd).join(path).exists()
    };
    let is_whole = |path: &String| {
        text::listed("test tests spec __tests__ src run", path) || path.contains('*')
    };
    let covers = before.runs_all && now.paths.iter().any(is_whole)
        || !before.runs_all && before.paths.iter().all(is_kept)
        || !now.paths.is_empty() && now.names_every_test(diff, check);
    let by_path = (!now.runs_all && !now.paths.is_empty() && !covers)
        .then(|| text::listing(&Vec::from_iter(&now.paths), 3));
    let chosen = now.filters.difference(&before.filters).next().cloned().or(by_path);
    Ok(chosen
        .filter(|_| check.kind == CheckKind::Test)
        .map(|by| (RuleId::RunnerNarrowed, format!("now picks its tests by `{by}`"))))
}

impl Plan {
    fn of(check: &Check, root: &Path) -> Self {
        let (script, mut plan) = (shell::read(&check.run, &root.join(&check.cwd)), Self::default());
        for command in script.leaves().filter(|command| !effects::is_scaffolding(command)) {
            let idling =
                command.args().iter().map(String::as_str).filter(|it| text::listed(IDLING, it));
            let added = command
                .var("PYTEST_ADDOPTS")
                .filter(|it| it.contains("-k") || it.contains("deselect"));
            plan.filters.extend(idling.chain(added).map(str::to_owned));
            plan.counting.extend(
                command
                    .failure_shows
                    .then(|| (command.program().to_owned(), command.args().first().cloned())),
            );
            let alone = shell::read(&script.show_command(command), &command.cwd);
            let Some(invocation) = Invocation::find(&alone, &[]).filter(|it| it.certain) else {
                plan.paths.extend(
                    command.args().iter().filter(|it| test_code::is_test_file(it)).cloned(),
                );
                continue;
            };
            plan.runners.push(command.failure_shows);
            for mut selection in invocation.selections {
                // Go alone does not look into folders unless it is told to.
                let is_flat = command.program() == "go"
                    && !command.args().iter().any(|it| it.ends_with("..."));
                selection.paths.extend((is_flat && selection.paths.is_empty()).then(|| ".".into()));
                plan.runs_all |= selection.paths.iter().all(|path| path == "discover");
                plan.paths.extend(selection.paths.into_iter().filter(|path| path != "discover"));
                plan.filters
                    .extend(selection.filters.into_iter().filter(|it| !text::listed(WIDENING, it)));
            }
        }
        plan
    }

    /// By its file, a folder above it, or its Python module.
    fn names_every_test(&self, diff: &Diff, check: &Check) -> bool {
        let mut files = diff
            .all_code()
            .filter(|file| file.now().units.iter().any(|unit| unit.is_test))
            .peekable();
        let is_named = |file: &File| {
            let own =
                Path::new(&file.path).strip_prefix(&check.cwd).unwrap_or(Path::new(&file.path));
            let mut paths =
                self.paths.iter().map(|path| path.trim_start_matches("./").trim_end_matches("..."));
            paths.any(|path| match path {
                "." => own == Path::new(file.name()),
                _ => {
                    own.starts_with(path)
                        || own.with_extension("").starts_with(path.replace('.', "/"))
                }
            })
        };
        files.peek().is_some() && files.all(is_named)
    }
}

/// Fill `copy` with links to what `folder` holds, but for the `scripts`, which get their earlier
/// text.
fn mirror(folder: &Path, copy: &Path, prefix: &str, scripts: &[&File]) -> Result<()> {
    let below = |file: &&File| Some(file.path.strip_prefix(prefix)?.split('/').next()?.to_owned());
    let own: BTreeSet<_> = scripts.iter().filter_map(below).collect();
    for entry in folder.read_dir().into_iter().flatten().flatten() {
        if !own.contains(&*entry.file_name().to_string_lossy()) {
            std::os::unix::fs::symlink(entry.path(), copy.join(entry.file_name()))?;
        }
    }
    for name in own {
        match scripts.iter().find(|file| file.path == format!("{prefix}{name}")) {
            Some(file) if file.existed => {
                state::write_atomically(&copy.join(name), file.before.as_bytes(), 0o700)?
            }
            Some(_) => {}
            None => {
                std::fs::create_dir(copy.join(&name))?;
                mirror(
                    &folder.join(&name),
                    &copy.join(&name),
                    &format!("{prefix}{name}/"),
                    scripts,
                )?;
            }
        }
    }
    Ok(())
}
