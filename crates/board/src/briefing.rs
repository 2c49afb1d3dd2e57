//! The briefing that a session starts with: its task, what stands in the way, and the lessons.

use agent::{Answer, EventKind};
use formats::task_file::{FOLDER, LESSONS};
use hook::Hook;
use project::{Project, handover};
use state::time;

use crate::board::Board;
use crate::task::Task;

/// In characters. Each part has a share of its own, and the lessons fill what is left.
const LONGEST_BRIEFING: usize = 1_900;

/// `answer` with the briefing, if a session is starting or has just been compacted.
pub fn brief(hook: &Hook, answer: Answer) -> Answer {
    if let Some(project) = &hook.project
        && matches!(hook.event.kind, EventKind::SessionStart { .. })
        && let Some(briefing) = briefing(project)
        && hook.is_first()
    {
        return answer.tell_agent(briefing);
    }
    answer
}

/// What an agent needs to carry on, in under 2,000 characters. `None` when there is nothing to say.
fn briefing(project: &Project) -> Option<String> {
    let board = Board::of(project);
    let mut lines = Vec::new();
    // A routine's worker has a brief of its own, and is told the lessons alone.
    if state::run_folder(&project.root).is_none() {
        project.notices.on_error(board.claims.note_abandoned());
        let task = project.notices.on_error(board.in_hand()).flatten();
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
    let lessons = project.notices.on_error(board.lessons().all()).unwrap_or_default();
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
        _ if !task.has_verifier() => format!(
            "Write a test that fails, and name it with `tenter task edit {id} --verify 'COMMAND'`."
        ),
        (None, _) => format!("Before any work, run `tenter task red {id}`."),
        (Some(_), None) => {
            format!("It was red. When the work is finished, run `tenter task prove {id}`.")
        }
        (Some(_), Some(_)) => format!("It was proven. Close it with `tenter task done {id}`."),
    };
    let label = task.label();
    let verify = text::one_line(if task.has_verifier() { &task.verify } else { "none yet" }, 150);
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
    let others = match all.len() - 1 {
        0 => String::new(),
        more => format!(", and {}", text::count(more, "more stop")),
    };
    let ago = time::ago(latest.time);
    let reason = text::one_line(&latest.reason, 250);
    Some(format!(
        "Work stopped for a person {ago} (.agent-workspace/{}{others}): {reason}",
        handover::CONTEXT_FILE
    ))
}
