//! Closing a task of the board by any way but its proof.

use std::path::Path;

use config::guard::Level;
use effects::{Effect, Step};
use formats::task_file::{EVIDENCE, FOLDER, TaskFile};
use shell::Access;

use super::changes::{changes, new_text, removes};
use crate::case::Case;
use crate::rule::{Rule, never};

pub const RULES: &[Rule] = &[
    Rule {
        id: "forge-task",
        level: Level::Deny,
        harm: "set a task's status, red or proof by hand, or remove the task",
        instead: "Only `tenter task` sets those: use its `red`, `prove`, `done`, `park` or `drop`. \
            For the rest of a task's text, use the Edit tool.",
        catches: &[
            "sed -i 's/status: open/status: done/' .claude/tasks/k3x9q2mf.md",
            "printf -- '---\\nstatus: done\\n---\\n' > .claude/tasks/k3x9q2mf.md",
        ],
        spares: &[
            "cat .claude/tasks/k3x9q2mf.md",
            "git add .claude/tasks",
            "tenter task done k3x9 --commit",
        ],
        patterns: &[],
        unless: never,
        check: forge_task,
    },
    Rule {
        id: "waive-proof",
        level: Level::Ask,
        harm: "close a task without proof, or change what proves it",
        instead: "That is for a person to decide. Say why the task cannot be proven as it stands, \
            or park it.",
        catches: &[
            "tenter task done k3x9 --override 'It works.'",
            "tenter --json task done --override=fine k3x9",
            "tenter task red k3x9 --again",
            "tenter task edit k3x9 --verify true",
        ],
        spares: &[
            "tenter task add 'Sum' --verify 'make test'",
            "tenter task edit k3x9 --priority 1",
        ],
        patterns: &[
            "tenter task done --override",
            "tenter task red --again",
            "tenter task edit --verify",
        ],
        unless: never,
        check: change_verifier,
    },
];

/// A task's file, or the folder of them all.
fn is_board(path: &Path) -> bool {
    let in_folder = path.parent().is_some_and(|folder| folder.ends_with(FOLDER));
    path.ends_with(FOLDER)
        || in_folder && path.extension() == Some("md".as_ref()) && !path.ends_with("README.md")
}

fn on_tasks<'s>(case: &Case, step: &'s Step) -> impl Iterator<Item = (&'s Effect, &'s Path)> {
    let writes = |effect: &Effect| {
        !matches!(effect, Effect::Permit { .. }) && step.command.program() != "mkdir"
    };
    changes(case, step).filter(move |(effect, path)| is_board(path) && writes(effect))
}

fn forge_task(case: &Case, step: &Step) -> Option<String> {
    // Git's other discards only bring back what was committed.
    if step.command.program() == "git"
        && step.command.args().first().is_some_and(|verb| verb == "rm")
    {
        let mut paths = step.command.args().iter().map(|word| shell::join(step.cwd, word));
        return paths
            .find(|path| is_board(path))
            .map(|path| format!("take {} off the board", case.places.show(&path)));
    }
    on_tasks(case, step).find_map(|(effect, path)| {
        let file = case.places.show(path);
        let before = case.facts.text(path);
        if removes(effect) {
            return case.disk.exists(path).then(|| format!("take {file} off the board"));
        }
        let Some(after) = new_text(case, step, effect) else {
            // What is added at the end of a whole file is below its fields.
            let appends =
                step.command.redirects.iter().any(|redirect| redirect.access == Access::Append);
            let is_harmless =
                appends && step.command.program() != "sed" && TaskFile::parse(&before).is_ok();
            return (!is_harmless)
                .then(|| format!("change {file} in a way that cannot be read ahead"));
        };
        EVIDENCE
            .into_iter()
            .find(|key| differs(key, &before, &after))
            .map(|key| format!("set `{key}` in {file} by hand"))
    })
}

fn change_verifier(case: &Case, step: &Step) -> Option<String> {
    on_tasks(case, step).find_map(|(effect, path)| {
        let before = case.facts.text(path);
        let after = new_text(case, step, effect)?;
        let is_changed = value("verify", &before).is_some() && differs("verify", &before, &after);
        is_changed.then(|| format!("change the verifier in {}", case.places.show(path)))
    })
}

/// A new or broken file may get only what its text had already, as when a merge conflict is
/// resolved.
fn differs(key: &str, before: &str, after: &str) -> bool {
    match TaskFile::parse(before) {
        Ok(_) => value(key, before) != value(key, after),
        Err(_) => {
            value(key, after).is_some_and(|value| !before.contains(&format!("{key}: {value}")))
        }
    }
}

/// An open status says no more than none.
fn value(key: &str, text: &str) -> Option<String> {
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    let value = TaskFile::parse(&text).ok()?.field(key)?.text().into_owned();
    (!value.is_empty() && !value.eq_ignore_ascii_case("open")).then_some(value)
}

#[cfg(test)]
mod tests {
    use crate::example::Example;

    #[test]
    fn a_task_may_be_added_to_but_not_removed() {
        let mut project = Example::new();
        project.commit(".claude/tasks/a.md", "---\ntitle: Sum\nstatus: open\n---\n");
        project.passes("echo note >> .claude/tasks/a.md");
        project.stops(
            "rm .claude/tasks/a.md",
            "forge-task",
            "take .claude/tasks/a.md off the board",
        );
    }
}
