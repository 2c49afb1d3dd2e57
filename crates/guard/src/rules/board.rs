//! Closing a task of the board by any way but its proof.

use std::path::Path;

use config::guard::Level;
use effects::{Effect, Step};
use formats::task_file::{FOLDER, PROTECTED_KEYS, TaskFile, answer_in};
use shell::Access;

use super::changes::{changes, new_text, removes};
use crate::case::Case;
use crate::rule::{Rule, never, patterns_only};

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
        id: "answer-task",
        level: Level::Deny,
        harm: "answer, in the person's name, a question that was put to them",
        instead: "Only a person answers. Give them the command, or add what you know with \
            `tenter task note`.",
        catches: &["tenter task answer k3x9 'Use UTC.'"],
        spares: &["tenter task note k3x9 'The answer may be UTC.'", "tenter task show answer"],
        patterns: &["tenter task answer"],
        unless: never,
        check: patterns_only,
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
        if answers(&after).any(|answer| !answers(&before).any(|old| old == answer)) {
            return Some(format!("write a person's answer into {file}"));
        }
        PROTECTED_KEYS
            .into_iter()
            .find(|key| differs(key, &before, &after))
            .map(|key| format!("set `{key}` in {file} by hand"))
    })
}

fn change_verifier(case: &Case, step: &Step) -> Option<String> {
    on_tasks(case, step).find_map(|(effect, path)| {
        let before = case.facts.text(path);
        let after = new_text(case, step, effect)?;
        // A first verifier is anyone's to write, unless an issue's text may have dictated it.
        let is_settled = ["verify", "issue"].iter().any(|key| value(key, &before).is_some());
        let is_changed = is_settled && differs("verify", &before, &after);
        is_changed.then(|| format!("change the verifier in {}", case.places.show(path)))
    })
}

/// The first line of each note that is signed as an answer.
fn answers(text: &str) -> impl Iterator<Item = &str> {
    text.lines().filter_map(|line| answer_in(line.strip_prefix("- ")?))
}

/// A new or broken file may get only what its text had already, as when a merge conflict is
/// resolved. It keeps the issue that it came from.
fn differs(key: &str, before: &str, after: &str) -> bool {
    match TaskFile::parse(before) {
        Ok(_) => value(key, before) != value(key, after),
        Err(_) => match value(key, after) {
            Some(value) => !before.contains(&format!("{key}: {value}")),
            None => key == "issue" && before.contains("\nissue: "),
        },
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

    #[test]
    fn a_task_keeps_the_issue_that_it_came_from() {
        const FILE: &str = ".claude/tasks/a.md";
        let rewrite = |fields: &str| format!("cat > {FILE} <<'E'\n---\n{fields}---\n# Sum\nE");
        for stored in ["---\nissue: u/1\n---\n# Sum\n", "---\nissue: u/1\n<<<<<<< HEAD\n"] {
            let mut project = Example::new();
            project.commit(FILE, stored);
            project.passes(&rewrite("issue: u/1\npriority: 1\n"));
            let forges = |key: &str| format!("set `{key}` in {FILE} by hand");
            project.stops(&rewrite(""), "forge-task", &forges("issue"));
            project.stops(
                &rewrite("issue: u/1\nown_issue: true\n"),
                "forge-task",
                &forges("own_issue"),
            );
        }
    }

    #[test]
    fn an_answer_is_not_written_by_hand() {
        let mut project = Example::new();
        let old = "---\n---\n# Sum\n## Notes\n- 2027-01-04 09:30 UTC, answer: No.\n";
        project.commit(".claude/tasks/a.md", old);
        let with = |note: &str| format!("cat > .claude/tasks/a.md <<'E'\n{old}- {note}\nE");
        project.passes(&with("2027-01-04 09:31 UTC, agent: The answer: no."));
        project.stops(
            &with("2027-01-04 09:31 UTC, answer: Yes."),
            "forge-task",
            "write a person's answer into .claude/tasks/a.md",
        );
    }
}
