//! What a fresh worker is told of its one task. The lessons, which last, reach it at session start
//! instead.

use crate::task::Task;

const LONGEST_CONTRACT: usize = 30_000;

pub fn of(task: &Task) -> String {
    let list = |lead: &str, items: &[&str]| {
        let items: String = items.iter().map(|item| format!("- {item}\n")).collect();
        if items.is_empty() { items } else { format!("\n{lead}\n{items}") }
    };
    let pinned: Vec<_> =
        task.red.iter().flat_map(|red| &red.pins).map(|pin| pin.path.as_str()).collect();
    let support: Vec<_> =
        task.red.iter().flat_map(|red| &red.support).map(|pin| pin.path.as_str()).collect();
    let failing: Vec<_> =
        task.red.iter().flat_map(|red| &red.failing).map(String::as_str).collect();
    [
        format!(
            "{}\n\n## Done when\n\nThis command passes, and the project's checks do:\n",
            text::clip(task.body.trim(), LONGEST_CONTRACT)
        ),
        format!("\n    {}\n", task.verify.replace('\n', "\n    ")),
        list("These tests fail now:", &failing),
        list(
            "The tests in these files are pinned. \
             Leave them, their imports and their helpers as they are:",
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
