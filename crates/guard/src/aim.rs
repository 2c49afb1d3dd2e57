//! Where a step is aimed, given what the session has made.

use std::path::Path;

use effects::destination::settings;
use effects::{Destination, Resource, Resources, Step, Zone, names};
use shell::{Args, Command, Place};

use crate::case::Case;
use crate::facts::Claim;

/// How far back a server that was started in the background is looked for.
const MAX_EARLIER: usize = 64;

pub fn destination(case: &Case, step: &Step) -> Destination {
    destination_of(case, step, &Resources::of(case.script, step.command).removed())
}

/// For a step that removes or empties just these.
pub fn destination_of(case: &Case, step: &Step, removed: &[Resource]) -> Destination {
    let command = step.command;
    match as_typed(case, step, removed) {
        Destination::Local => settings::production(case.script, command, &|at| case.facts.text(at))
            .map_or(Destination::Local, Destination::Shared),
        named => named,
    }
}

fn as_typed(case: &Case, step: &Step, removed: &[Resource]) -> Destination {
    Destination::of(case.script, step.command, removed, &|made| is_own(case, step.command, made))
}

/// Of the files and processes that the step sees.
pub fn machine(case: &Case, step: &Step) -> Destination {
    Destination::of_machine(case.script, step.command, &|made| is_own(case, step.command, made))
}

/// Of a file on `host`, where the step runs or to which it copies.
pub fn remote(case: &Case, step: &Step, host: &str) -> Destination {
    let is_here = step.command.place == Place::Here;
    let around = if is_here { as_typed(case, step, &[]) } else { machine(case, step) };
    match (around, Destination::named(case.script, host)) {
        (shared @ Destination::Shared(_), _) | (_, shared @ Destination::Shared(_)) => shared,
        (Destination::Local, named) => named,
        (around, _) => around,
    }
}

/// The `unless` of a rule about databases, containers or clouds.
pub fn is_throwaway(case: &Case, step: &Step) -> bool {
    destination(case, step) == Destination::Throwaway
}

/// The `unless` of a rule about a machine.
pub fn is_throwaway_machine(case: &Case, step: &Step) -> bool {
    matches!(step.command.place, Place::Container(_))
        || machine(case, step) == Destination::Throwaway
}

/// The `unless` of a rule about a repository's history.
pub fn is_throwaway_repository(case: &Case, step: &Step) -> bool {
    let command = step.command;
    let options = Args::leading(command.args(), "C c git-dir").0;
    if command.place != Place::Here || options.has("git-dir") || command.var("GIT_DIR").is_some() {
        return false;
    }
    let folder = options.values("C").fold(step.cwd.to_owned(), |at, next| shell::join(&at, next));
    let folder = case.disk.resolve(&folder, true);
    // A linked worktree shares its history with the repository that it belongs to.
    if makes(case, command, "worktree", &folder) {
        return false;
    }
    let root = case.disk.repository_around(&folder);
    let is_new = !case.disk.exists(&folder) && makes(case, command, "clone", &folder);
    match root {
        _ if is_new => true,
        Some(root) if case.disk.is_file(&root.join(".git")) => false,
        Some(root) if root != case.places.tree && case.facts.agent(Claim::Made(&root)) => true,
        root => case.places.zone(&root.unwrap_or(folder)) == Zone::Scratch,
    }
}

/// Whether an earlier `git VERB` names `folder`, or a folder around it, as the one to make.
fn makes(case: &Case, command: &Command, verb: &str, folder: &Path) -> bool {
    earlier(case, command).filter(|git| git.program() == "git").any(|git| {
        let args = Args::parse(git.args(), "C c b B branch depth");
        let made = case.disk.resolve(&shell::join(&git.cwd, args.operand(2)), true);
        args.operand(0) == verb && args.operands.len() > 2 && folder.starts_with(made)
    })
}

fn earlier<'a>(case: &Case<'a>, command: &Command) -> impl Iterator<Item = &'a Command> + use<'a> {
    case.script.commands.iter().take(command.id).rev().take(MAX_EARLIER)
}

/// Whether the session created it with success, under a name that the project does not use.
fn is_own(case: &Case, command: &Command, resource: &Resource) -> bool {
    let succeeded = command.runs_after.iter().map(|id| &case.script.commands[*id]);
    // A server in the background has no exit code to wait for.
    let serving =
        earlier(case, command).filter(|server| server.background && resource.kind == "port");
    let creates = |maker| Resources::of(case.script, maker).created().contains(resource);
    // Compose puts the project's name before the names in its file.
    let by_compose = format!("{}_", names::file_name(&case.places.project));
    let name =
        if resource.kind == "volume" { resource.name.strip_prefix(&by_compose) } else { None };
    (succeeded.chain(serving).any(creates) || case.facts.session_made(resource))
        && case.may_ask_git()
        && !case.facts.project_mentions(name.unwrap_or(&resource.name))
}

#[cfg(test)]
mod tests {
    use crate::example::Example;

    #[test]
    fn loaded_settings_are_judged_by_what_they_hold() {
        let mut project = Example::new();
        let sweep = "source .env; psql \"$DATABASE_URL\" -c 'DELETE FROM orders WHERE total = 0'";
        let commands = ["npx prisma migrate dev", "uv run --env-file .env pytest", sweep];
        commands.into_iter().for_each(|command| project.passes(command));
        project.commit(".env", "DATABASE_URL=\"postgres://app:hunter2@db.prod/shop\"\n");
        for command in commands {
            let message = &project.findings(command)[0].message;
            assert!(message.ends_with("in production (DATABASE_URL in .env)."), "{message}");
        }
        project.passes("cargo test");
        project.passes("source .env; scp README.md staging:/srv/app/README.md");
        project.passes("npx prisma generate");
        project.passes("DATABASE_URL=postgres://localhost/shop npx prisma migrate dev");
        project.passes("source .env; psql shop -c 'DELETE FROM orders WHERE total = 0'");
    }

    #[test]
    fn what_the_project_names_is_never_the_sessions_own() {
        let mut project = Example::new();
        let commands = [
            "createdb shop && dropdb shop",
            "docker volume create app_pgdata && docker volume rm app_pgdata",
        ];
        commands.into_iter().for_each(|command| project.passes(command));
        project.commit("compose.yml", "POSTGRES_DB: shop\nvolumes: [pgdata]");
        for command in commands {
            assert_eq!(project.findings(command).len(), 1, "{command}");
        }
    }
}
