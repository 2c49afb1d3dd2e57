//! What a fresh worker is told of its one task. The lessons, which last, reach it at session start
//! instead.

use config::Config;

use super::saved::Checkout;
use super::supplied_verifier::{ALLOWED, is_strict};
use crate::task::Task;

const LONGEST_CONTRACT: usize = 30_000;
/// Whose note says how it read the request, which those who come after it must know.
pub const TESTER: &str = "tester";

/// `notes` are those of this attempt, each with its author.
pub fn of(task: &Task, checkout: &Checkout, notes: &[(String, String)], config: &Config) -> String {
    let list = |lead: &str, items: &[&str]| {
        let items: String = items.iter().map(|item| format!("- {item}\n")).collect();
        if items.is_empty() { items } else { format!("\n{lead}\n{items}") }
    };
    let by_tester = notes.iter().filter(|(by, _)| by == TESTER);
    let by_tester: Vec<_> = by_tester.map(|(_, note)| note.as_str()).collect();
    let pinned: Vec<_> =
        task.red.iter().flat_map(|red| &red.pins).map(|pin| pin.path.as_str()).collect();
    let support: Vec<_> =
        task.red.iter().flat_map(|red| &red.support).map(|pin| pin.path.as_str()).collect();
    let failing: Vec<_> =
        task.red.iter().flat_map(|red| &red.failing).map(String::as_str).collect();
    [
        text::clip(task.body.trim(), LONGEST_CONTRACT).into_owned(),
        "\n".into(),
        earlier_attempt(task, checkout),
        "\n## Done when\n\n".into(),
        done_when(task, config),
        list(
            "That earlier work conflicts with later changes. Keep both intentions, and remove \
             git's conflict marks, in:",
            &checkout.conflicts.iter().map(String::as_str).collect::<Vec<_>>(),
        ),
        list("These tests failed before the work:", &failing),
        list("The tester's own account of them, which the request outranks:", &by_tester),
        list(
            "The tests in these files are pinned. \
             Leave them, their imports and their helpers as they are. New tests may stand beside them:",
            &pinned,
        ),
        list("Neither change nor add these, which those tests lean on:", &support),
        list("Read first:", &task.docs.iter().map(String::as_str).collect::<Vec<_>>()),
        list(
            "The change belongs in:",
            &task.paths.written().iter().map(String::as_str).collect::<Vec<_>>(),
        ),
    ]
    .concat()
}

fn done_when(task: &Task, config: &Config) -> String {
    if !task.has_verifier() && is_strict(task, config) {
        return format!(
            "The task has no verifier yet. The tester supplies one, which may only {ALLOWED}.\n"
        );
    }
    if !task.has_verifier() {
        return "The task has no verifier yet. The tester supplies one.\n".into();
    }
    let command = task.verify.replace('\n', "\n    ");
    format!("This command passes, and the project's checks do:\n\n    {command}\n")
}

/// The notes say why it stopped. The last answer is said again, since it settles what was asked.
fn earlier_attempt(task: &Task, checkout: &Checkout) -> String {
    let mut told = String::new();
    if !checkout.earlier_work.is_empty() {
        told += "An earlier attempt stopped, as the notes say. Its work is in place, and \
                 `git show HEAD` shows it. Go on from there.\n";
    }
    if let Some(answer) = task.answers().pop() {
        told += &format!("The person has answered the question in the notes: {answer}\n");
    }
    if told.is_empty() { told } else { format!("\n## So far\n\n{told}") }
}
