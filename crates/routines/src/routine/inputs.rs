//! What a routine needs from outside: its parameters, and the programs that it runs.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use config::Usage;
use project::Project;

use super::format::{Param, ParamKind};
use super::{Routine, unknown, variable};

/// A value for each parameter, from those `given` and the defaults.
pub fn bind(
    routine: &Routine,
    project: &Project,
    given: &BTreeMap<String, String>,
) -> Result<BTreeMap<String, String>> {
    let params = &routine.definition.params;
    let same = |a: &str, b: &str| variable(a).eq_ignore_ascii_case(&variable(b));
    if let Some(name) =
        given.keys().find(|name| !params.keys().any(|known| same(known.get_ref(), name)))
    {
        return Err(Usage(unknown(
            "parameter",
            name,
            params.keys().map(|name| name.get_ref().as_str()),
        ))
        .into());
    }
    let mut values = BTreeMap::new();
    for (name, Param { help, default, kind }) in params {
        let name = name.get_ref();
        let value =
            given.iter().find(|(given, value)| same(given, name) && !value.trim().is_empty());
        let missing = || Usage(format!("`{}` needs {name}=VALUE. {help}", routine.name));
        let value = value.map(|(_, value)| value).or(default.as_ref()).ok_or_else(missing)?;
        let checked = match kind {
            ParamKind::Path if !value.is_empty() => path_in(project, value),
            ParamKind::Ref if !value.is_empty() => commit_of(project, value).map(|_| value.clone()),
            _ => Ok(value.clone()),
        };
        values.insert(
            name.clone(),
            checked.map_err(|error| Usage(format!("{name}={value}: {error}")))?,
        );
    }
    Ok(values)
}

/// The commit at which the current branch left `reference`, so that later work on that one is
/// not in the diff.
pub fn fork_point(project: &Project, reference: &str) -> Result<String> {
    let commit =
        commit_of(project, reference).map_err(|error| Usage(format!("{reference}: {error}")))?;
    let fork = git::Git::around(&project.root)
        .and_then(|git| git.text(["merge-base", &commit, "HEAD"]).ok());
    let shallow = || {
        Usage(format!(
            "{reference} shares no history with HEAD; a shallow clone needs \
                 `git fetch --unshallow`"
        ))
    };
    Ok(fork.ok_or_else(shallow)?)
}

fn commit_of(project: &Project, reference: &str) -> Result<String> {
    let git = git::Git::around(&project.root).context("this is not a git repository")?;
    let found =
        git.text(["rev-parse", "--verify", "--end-of-options", &format!("{reference}^{{commit}}")]);
    found.ok().context("git knows no such commit, branch or tag")
}

/// A path as typed in the current folder, or else in the project's, made relative to the project.
fn path_in(project: &Project, typed: &str) -> Result<String> {
    let root = fs_err::canonicalize(&project.root)?;
    let found = [Path::new(typed), &root.join(typed)].map(|path| path.canonicalize().ok());
    let inside = found.iter().flatten().find_map(|path| path.strip_prefix(&root).ok());
    let path = inside.context("the project has no such file or folder")?.to_string_lossy();
    Ok(if path.is_empty() { ".".into() } else { path.into_owned() })
}

/// Fail unless `program` is installed, in the version `oldest` or a later one.
pub fn require(program: &str, oldest: &str, cwd: &Path) -> Result<()> {
    let path = process::find_program(program, &std::env::var_os("PATH").unwrap_or_default(), cwd);
    let path =
        path.ok_or_else(|| Usage(format!("this routine needs `{program}`, which is not on PATH")))?;
    if oldest.contains(char::is_numeric) {
        let found = process::version_of(&path, cwd).unwrap_or_else(|| "of no known version".into());
        let lack = format!("this routine needs {program} {oldest} or later; yours is {found}");
        ensure!(process::is_at_least(&found, oldest), Usage(lack));
    }
    Ok(())
}
