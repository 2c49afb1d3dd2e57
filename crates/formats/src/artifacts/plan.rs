//! `plan.md`: the goal, its tasks in dependency order, and how to verify each.

use std::collections::HashMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::{FileChange, add_prose, field, flat, prose};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Plan {
    pub goal: String,
    pub tasks: Vec<Task>,
    /// How to see that the whole works.
    #[serde(default)]
    pub verify: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Task {
    pub id: String,
    pub title: String,
    pub details: String,
    pub files: Vec<FileChange>,
    /// The ids of the tasks that must come first.
    pub after: Vec<String>,
    /// The acceptance check: a command that fails before the task and passes after it.
    pub verify: String,
}

enum Section {
    Goal,
    Task,
    Verify,
    Other,
}

impl Plan {
    pub fn parse(markdown: &str) -> Result<Self, String> {
        let plan = Self::read(markdown);
        plan.check().map(|()| plan)
    }

    /// For the board, where the tester supplies a verifier that is missing.
    pub fn parse_with_optional_verifiers(markdown: &str) -> Result<Self, String> {
        let plan = Self::read(markdown);
        plan.check_outline().map(|()| plan)
    }

    /// This plan as a person has rewritten it. A task of theirs needs only a title, and one that
    /// they took out is waited for no longer. The tasks come in their order as far as `after` lets
    /// them.
    pub fn as_edited(&self, markdown: &str) -> Result<Self, String> {
        check_headings(markdown)?;
        let mut plan = Self::read(markdown);
        plan.check_goal_and_titles()?;
        let has = |plan: &Self, id: &String| plan.tasks.iter().any(|task| task.id == *id);
        let ids = self.tasks.iter().map(|task| &task.id);
        let removed: Vec<_> = ids.filter(|id| !has(&plan, id)).collect();
        for task in &mut plan.tasks {
            task.after.retain(|id| !removed.contains(&id));
        }
        plan.in_order()?;
        let mut waiting = std::mem::take(&mut plan.tasks);
        while let Some(at) =
            waiting.iter().position(|task| task.after.iter().all(|id| has(&plan, id)))
        {
            let mut task = waiting.remove(at);
            task.after = plan.tasks.last().map(|last| last.id.clone()).into_iter().collect();
            plan.tasks.push(task);
        }
        Ok(plan)
    }

    fn read(markdown: &str) -> Self {
        let mut plan = Self::default();
        let mut section = Section::Other;
        let mut fenced = false;
        for line in markdown.lines() {
            fenced ^= line.starts_with("```");
            if let Some(next) =
                line.strip_prefix('#').filter(|_| !fenced).and_then(|heading| plan.open(heading))
            {
                section = next;
                continue;
            }
            match (&section, plan.tasks.last_mut()) {
                (Section::Goal, _) => add_prose(&mut plan.goal, line),
                (Section::Verify, _) => add_prose(&mut plan.verify, line),
                (Section::Task, Some(task)) if fenced => add_prose(&mut task.details, line),
                (Section::Task, Some(task)) => task.read(line),
                _ => {}
            }
        }
        for text in plan
            .tasks
            .iter_mut()
            .map(|task| &mut task.details)
            .chain([&mut plan.goal, &mut plan.verify])
        {
            *text = text.trim().to_owned();
        }
        plan
    }

    /// `None` for a heading inside a section.
    fn open(&mut self, heading: &str) -> Option<Section> {
        let title = heading.trim_start_matches('#').trim();
        let (label, rest) = title.split_once([':', '：']).unwrap_or((title, ""));
        let words: Vec<_> = label.split_whitespace().collect();
        match (words.first()?.to_lowercase().as_str(), &words[1..]) {
            ("task", [id]) => {
                self.tasks.push(Task {
                    id: (*id).into(),
                    title: rest.trim().into(),
                    ..Task::default()
                });
                Some(Section::Task)
            }
            _ if heading.starts_with("##") => None,
            ("goal", []) => {
                add_prose(&mut self.goal, rest);
                Some(Section::Goal)
            }
            ("verify" | "verification", []) => Some(Section::Verify),
            _ => Some(Section::Other),
        }
    }

    pub fn check(&self) -> Result<(), String> {
        self.check_outline()?;
        for Task { id, verify, .. } in &self.tasks {
            if verify.trim().lines().count() != 1 {
                return Err(format!("task {id} needs one line \"Verify: `COMMAND`\""));
            }
        }
        Ok(())
    }

    fn check_outline(&self) -> Result<(), String> {
        self.check_goal_and_titles()?;
        if let Some(Task { id, .. }) = self.tasks.iter().find(|task| task.files.is_empty()) {
            return Err(format!(
                "task {id} needs its files, each on a line such as \"- `PATH`: THE CHANGE\""
            ));
        }
        self.in_order().map(drop)
    }

    fn check_goal_and_titles(&self) -> Result<(), String> {
        if self.goal.trim().is_empty() {
            return Err("it states no goal under `## Goal`".into());
        }
        if self.tasks.is_empty() {
            return Err(
                "it has no task; each opens with a heading such as `## Task 1: TITLE`".into()
            );
        }
        for Task { id, title, .. } in &self.tasks {
            let lacks = [
                (id.is_empty() || id.contains([' ', ',', ':', '\n']), "an id of one word"),
                (title.trim().is_empty(), "a title"),
            ];
            if let Some((_, what)) = lacks.into_iter().find(|(lacking, _)| *lacking) {
                return Err(format!("task {id} needs {what}"));
            }
        }
        Ok(())
    }

    /// Each task after those that it depends on.
    pub fn in_order(&self) -> Result<Vec<&Task>, String> {
        let tasks: Vec<_> =
            self.tasks.iter().map(|task| (task.id.as_str(), &task.after[..])).collect();
        Ok(waves(&tasks)?.concat().into_iter().map(|index| &self.tasks[index]).collect())
    }
}

/// What a person wrote must not be passed over in silence.
fn check_headings(markdown: &str) -> Result<(), String> {
    let mut open_fence = None;
    for (line, number) in markdown.lines().zip(1..) {
        if line.starts_with("```") {
            open_fence = open_fence.xor(Some(number));
        }
        let Some(heading) = line.strip_prefix('#') else { continue };
        let is_title = !heading.starts_with('#') && number == 1;
        let word = heading.trim_matches(['#', ' ']).to_lowercase();
        if open_fence.is_some() || is_title || text::listed("plan tasks", &word) {
            continue;
        }
        if matches!(Plan::default().open(heading), Some(Section::Other)) {
            return Err(format!(
                "line {number}, `{line}`, opens no task. A task opens with a heading such as \
                 `## Task 1: TITLE`, and what holds for all of them goes under `## Goal`"
            ));
        }
    }
    open_fence.map_or(Ok(()), |number| Err(format!("the code block at line {number} never ends")))
}

/// Given each task's id and dependencies, their indices in groups that depend on earlier groups
/// alone.
pub fn waves(tasks: &[(&str, &[String])]) -> Result<Vec<Vec<usize>>, String> {
    let mut indices = HashMap::new();
    if let Some(((id, _), _)) =
        tasks.iter().zip(0..).find(|((id, _), index)| indices.insert(*id, *index).is_some())
    {
        return Err(format!("two tasks have the id {id}"));
    }
    let (mut waiting, mut followers) = (Vec::new(), vec![Vec::new(); tasks.len()]);
    for (index, (id, after)) in tasks.iter().enumerate() {
        for first in *after {
            let unknown = || format!("task {id} comes after {first}, but no task has that id");
            let first: usize = *indices.get(first.as_str()).ok_or_else(unknown)?;
            followers[first].push(index);
        }
        waiting.push(after.len());
    }
    let (mut waves, mut ready) =
        (Vec::new(), (0..tasks.len()).filter(|&index| waiting[index] == 0).collect::<Vec<_>>());
    while !ready.is_empty() {
        let mut next: Vec<_> = ready.iter().flat_map(|&index| &followers[index]).copied().collect();
        next.retain(|&index| {
            waiting[index] -= 1;
            waiting[index] == 0
        });
        next.sort();
        waves.push(std::mem::replace(&mut ready, next));
    }
    let stuck: Vec<_> =
        tasks.iter().zip(waiting).filter(|(_, left)| *left > 0).map(|((id, _), _)| id).collect();
    if stuck.is_empty() {
        Ok(waves)
    } else {
        Err(format!("tasks {} wait in a cycle", text::listing(&stuck, 10)))
    }
}

impl Task {
    fn read(&mut self, line: &str) {
        let file = line
            .strip_prefix("- `")
            .or(line.strip_prefix("* `"))
            .and_then(|rest| rest.split_once('`'));
        if let Some(command) = field(line, "verify") {
            // The code span alone, whatever remark follows it.
            let ticks = &command[..command.len() - command.trim_start_matches('`').len()];
            let span = command[ticks.len()..].split_once(ticks).filter(|_| !ticks.is_empty());
            self.verify = span.map_or(command, |(code, _)| code).trim().into();
        } else if let Some(ids) = field(line, "after").or(field(line, "depends on")) {
            let is_id = |word: &&str| {
                !["", "-", "none", "task", "tasks", "and"].contains(&&*word.to_lowercase())
            };
            self.after =
                ids.split([',', '，', '、', ' ', '`']).filter(is_id).map(Into::into).collect();
        } else if let Some((path, change)) = file {
            let change = change.trim_start_matches([':', '：', '-', '—', ' ']).trim();
            self.files.push(FileChange { path: path.into(), change: change.into() });
        } else {
            add_prose(&mut self.details, line);
        }
    }
}

impl fmt::Display for Plan {
    fn fmt(&self, page: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(page, "# Plan\n\n## Goal\n\n{}", prose(&self.goal))?;
        for Task { id, title, details, files, after, verify } in &self.tasks {
            write!(page, "\n## Task {id}: {}\n\n", flat(title))?;
            if !details.trim().is_empty() {
                writeln!(page, "{}", prose(details))?;
            }
            files.iter().try_for_each(|file| {
                writeln!(page, "- `{}`: {}", flat(&file.path), flat(&file.change))
            })?;
            if !after.is_empty() {
                write!(page, "\nAfter: {}\n", after.join(", "))?;
            }
            let (open, close) = if verify.contains('`') { ("`` ", " ``") } else { ("`", "`") };
            write!(page, "\nVerify: {open}{}{close}\n", verify.trim())?;
        }
        if !self.verify.trim().is_empty() {
            write!(page, "\n## Verify\n\n{}", prose(&self.verify))?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PLAN: &str = "# Plan\n## goal\n加法\n## Tasks\n### Task b: Use it\n\
        - `b.js` - call add\n**After:** Task a\n\
        **Verify:** `node b.js` (prints 3)\n```sh\n# Task c: no heading\n```\n\
        ## TASK a: Add\n* `a b.js`: export add\nafter: none\n\
        Verify: ``test `pwd` ``\n## Verify\nRun all.\n";

    #[test]
    fn a_plan_reads_as_it_is_written_and_back_as_we_write_it() {
        let plan = Plan::parse(PLAN).unwrap();
        let tasks = plan.in_order().unwrap();
        let read: Vec<_> =
            tasks.iter().map(|task| (&*task.id, &*task.files[0].path, &*task.verify)).collect();
        assert_eq!(read, [("a", "a b.js", "test `pwd`"), ("b", "b.js", "node b.js")]);
        assert_eq!((&*plan.goal, &*plan.verify), ("加法", "Run all."));
        assert_eq!(Plan::parse(&plan.to_string()), Ok(plan));
    }

    #[test]
    fn a_persons_edits_are_read_kindly_and_never_passed_over() {
        let planned = Plan::parse(PLAN).unwrap();
        let edited = |tasks: &str| {
            let plan = planned.as_edited(&format!("# Mine\n## Goal\nAdd.\n{tasks}"))?;
            Ok::<_, String>(plan.in_order()?.iter().map(|task| &*task.id).collect::<String>())
        };
        assert_eq!(edited("## Task c: New\n## Task b: Use it\nAfter: a\n").unwrap(), "cb");
        let reordered = "## Task b: Use\nAfter: a\n## Task a: Add\n## Task c: New\n";
        assert_eq!(edited(reordered).unwrap(), "abc");
        for (tasks, mistake) in [
            ("## Task a: Add\n## Write the docs\n", "line 5, `## Write the docs`, opens no task"),
            ("## Task a: Add\n```\n## Task b: Use\n", "the code block at line 5 never ends"),
            ("## Task a: Add\nAfter: z\n", "task a comes after z"),
            ("## Task a: Add\n## Task a: Use\n", "two tasks have the id a"),
            ("", "it has no task"),
        ] {
            assert!(edited(tasks).unwrap_err().starts_with(mistake), "{tasks}");
        }
    }

    #[test]
    fn a_mistake_names_its_task() {
        let error = |from: &str, to: &str| Plan::parse(&PLAN.replace(from, to)).unwrap_err();
        assert_eq!(error("after: none", "after: b"), "tasks b and a wait in a cycle");
        assert_eq!(
            error("after: none", "after: z"),
            "task a comes after z, but no task has that id"
        );
        assert_eq!(error("TASK a", "Task b"), "two tasks have the id b");
        assert_eq!(error("**Verify:**", "Check:"), "task b needs one line \"Verify: `COMMAND`\"");
    }
}
