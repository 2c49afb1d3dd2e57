//! `lessons.md`: what should outlast a task, for every later session to be told.

use std::path::Path;

use anyhow::{Result, ensure};
use config::Usage;
use formats::task_file::{ATTRIBUTES, LESSONS};
use state::State;
use text::redact;

use crate::files::write_tracked;

const LESSONS_HEADING: &str =
    "# Lessons\n\nLasting policy for whoever works here, newest last.\n\n";
const MERGE_BY_UNION: &str = "lessons.md merge=union";
const LONGEST_LESSON: usize = 500;

pub struct Lessons<'a> {
    /// The project's folder.
    pub(crate) root: &'a Path,
    /// Holds the lock.
    pub(crate) shared: &'a State,
}

impl Lessons<'_> {
    /// Oldest first. A lesson is an item of a list, with any indented lines under it.
    pub fn all(&self) -> Result<Vec<String>> {
        let mut lessons: Vec<String> = Vec::new();
        for line in text::read(&self.root.join(LESSONS))?.unwrap_or_default().lines() {
            match (
                line.strip_prefix(['-', '*']).filter(|item| item.starts_with(' ')),
                lessons.last_mut(),
            ) {
                (Some(item), _) => lessons.push(item.trim().into()),
                (None, Some(last)) if line.starts_with([' ', '\t']) => {
                    *last += &format!(" {}", line.trim())
                }
                (None, _) => {}
            }
        }
        Ok(lessons)
    }

    /// Append a lesson, unless it is there already. Returns whether it was new.
    pub fn add(&self, lesson: &str) -> Result<bool> {
        let lesson = text::one_line(&redact(lesson), usize::MAX);
        let hint = "what concerns one task belongs in `tenter task note`";
        let fits = (1..=LONGEST_LESSON).contains(&lesson.chars().count());
        ensure!(fits, Usage(format!("a lesson has 1 to {LONGEST_LESSON} characters; {hint}")));
        let _lock = self.shared.lock("lessons")?;
        if self.all()?.contains(&lesson) {
            return Ok(false);
        }
        self.append(ATTRIBUTES, "", MERGE_BY_UNION)?;
        self.append(LESSONS, LESSONS_HEADING, &format!("- {lesson}")).map(|()| true)
    }

    /// Add a line to a file that lacks it.
    fn append(&self, file: &str, opening: &str, line: &str) -> Result<()> {
        let path = self.root.join(file);
        let old = text::read(&path)?.unwrap_or_else(|| opening.into());
        if old.lines().any(|there| there == line) {
            return Ok(());
        }
        let gap = if old.is_empty() || old.ends_with('\n') { "" } else { "\n" };
        write_tracked(self.root, &path, &format!("{old}{gap}{line}\n"))
    }
}
