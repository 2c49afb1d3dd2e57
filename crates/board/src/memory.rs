//! What outlives a context window: the lessons, and the briefing that a session starts with.

use agent::{Answer, EventKind};
use anyhow::{Result, ensure};
use config::Usage;
use formats::task_file::{ATTRIBUTES, FOLDER, LESSONS};
use hook::Hook;
use project::{Project, handover};
use state::time;
use text::redact;

use crate::{Board, Holder, Task};

const LESSONS_HEADING: &str =
    "# Lessons\n\nLasting policy for whoever works here, newest last.\n\n";
const MERGE_BY_UNION: &str = "lessons.md merge=union";
const LONGEST_LESSON: usize = 500;
/// In characters. Each part has a share of its own, and the lessons fill what is left.
const LONGEST_BRIEFING: usize = 1_900;

impl Board {
    /// Oldest first. A lesson is an item of a list, with any indented lines under it.
    pub fn lessons(&self) -> Result<Vec<String>> {
        let mut lessons: Vec<String> = Vec::new();
        for line in text::read(&self.project.root.join(LESSONS))?.unwrap_or_default().lines() {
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
    pub fn learn(&self, lesson: &str) -> Result<bool> {
        let lesson = text::one_line(&redact(lesson), usize::MAX);
        let hint = "what concerns one task belongs in `tenter task note`";
        let fits = (1..=LONGEST_LESSON).contains(&lesson.chars().count());
        ensure!(fits, Usage(format!("a lesson has 1 to {LONGEST_LESSON} characters; {hint}")));
        let _lock = self.shared.lock("lessons")?;
        if self.lessons()?.contains(&lesson) {
            return Ok(false);
        }
        self.append(ATTRIBUTES, "", MERGE_BY_UNION)?;
        self.append(LESSONS, LESSONS_HEADING, &format!("- {lesson}")).map(|()| true)
    }

    /// Add a line to a file that lacks it.
    fn append(&self, file: &str, opening: &str, line: &str) -> Result<()> {
        let path = self.project.root.join(file);
        let old = text::read(&path)?.unwrap_or_else(|| opening.into());
        if old.lines().any(|there| there == line) {
            return Ok(());
        }
        let gap = if old.is_empty() || old.ends_with('\n') { "" } else { "\n" };
        self.write_committed(&path, &format!("{old}{gap}{line}\n"))
    }
}

/// `answer` with the briefing, if a session is starting or has just been compacted.
pub fn brief(hook: &Hook, answer: Answer) -> Answer {
    let project =
        hook.project.as_ref().filter(|_| matches!(hook.event.kind, EventKind::SessionStart { .. }));
    project
        .and_then(briefing)
        .filter(|_| hook.is_first())
        .into_iter()
        .fold(answer, Answer::tell_agent)
}

/// What an agent needs to carry on, in under 2,000 characters. `None` when there is nothing to say.
fn briefing(project: &Project) -> Option<String> {
    let board = Board::of(project);
    let mut lines = Vec::new();
    // A routine's worker has a brief of its own, and is told the lessons alone.
    if state::run_folder(&project.root).is_none() {
        let task = project.notices.on_error(board.in_hand(&Holder::caller())).flatten();
        lines.extend(
            [task.as_ref().map(task_in_hand), standing_failure(project), waiting(project)]
                .into_iter()
                .flatten(),
        );
    }

    let heading = format!("Latest lessons, from {LESSONS}:");
    let length = |line: &String| line.encode_utf16().count() + 1;
    let mut room =
        LONGEST_BRIEFING.saturating_sub(lines.iter().chain([&heading]).map(length).sum());
    let lessons = project.notices.on_error(board.lessons()).unwrap_or_default();
    let latest =
        lessons.iter().rev().take(8).map(|lesson| format!("- {}", text::one_line(lesson, 300)));
    let fitting =
        latest.take_while(|line| room.checked_sub(length(line)).map(|left| room = left).is_some());
    let fitting: Vec<_> = fitting.collect();
    lines.extend((!fitting.is_empty()).then_some(heading).into_iter().chain(fitting));
    (!lines.is_empty()).then(|| lines.join("\n"))
}

fn task_in_hand(task: &Task) -> String {
    let id = text::one_line(&task.id, 40);
    let next = match (&task.red, &task.proof) {
        (None, _) => format!("Before any work, run `tenter task red {id}`."),
        (Some(_), None) => {
            format!("It was red. When the work is finished, run `tenter task prove {id}`.")
        }
        (Some(_), Some(_)) => format!("It was proven. Close it with `tenter task done {id}`."),
    };
    let (label, verify) = (task.label(), text::one_line(&task.verify, 150));
    let note =
        task.notes().last().map(|note| format!("\nLast note: {}", text::one_line(note, 200)));
    format!(
        "Task in hand: {label} ({FOLDER}/{id}.md)\nVerifier: {verify}\n{next}{}",
        note.unwrap_or_default()
    )
}

fn standing_failure(project: &Project) -> Option<String> {
    let failure = project.state.read(runners::FAILED_FILE).ok()??;
    let failure = text::one_line(&String::from_utf8_lossy(&failure), 300);
    Some(format!("A test failure stands (.agent-workspace/TEST_FAILED): {failure}"))
}

fn waiting(project: &Project) -> Option<String> {
    let all = project.notices.on_error(handover::waiting(project))?;
    let latest = all.values().max_by_key(|waiting| waiting.time)?;
    let others =
        if all.len() > 1 { format!(", and {} more stops", all.len() - 1) } else { String::new() };
    let (ago, reason) = (time::ago(latest.time), text::one_line(&latest.reason, 250));
    Some(format!(
        "Work stopped for a person {ago} (.agent-workspace/{}{others}): {reason}",
        handover::CONTEXT_FILE
    ))
}
