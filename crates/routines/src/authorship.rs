//! Who changed a file during a step: told from when it changed, and which calls were running then.

use std::path::Path;
use std::time::Duration;

use config::test_code;
use effects::generated::is_tool_metadata;
use serde::{Deserialize, Serialize};
use similar::{ChangeTag, TextDiff};
use state::time;
use state::time::Timestamp;
use timeline::activity::Activity;
use timeline::{Change, Texts, Tree};

/// New text any shorter could be in an agent's calls by chance.
const SHORTEST_DICTATION: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Author {
    Step,
    /// A lock file or the like, which one of the step's commands left behind.
    Tool,
    /// The step wrote it, and it also changed while a command ran, perhaps under a formatter.
    Reworked,
    /// The step wrote it, and so did the person.
    Shared,
    /// It changed while a command ran whose writes we cannot see.
    Unknown,
    Person,
}

fn was_running(call: &Activity, time: Timestamp) -> bool {
    time::at_latest(time) >= call.time && call.end.is_none_or(|end| time <= end)
}

/// `changed` is the file's last change time; a deleted file has none. `generated` is who wrote it if a command did.
fn weigh(
    path: &Path,
    changed: Option<Timestamp>,
    began: Timestamp,
    calls: &[Activity],
    generated: Author,
) -> Author {
    let names = |call: &&Activity| call.writes.iter().any(|write| path.starts_with(&write.path));
    // Each call saw when the file had last changed, which shows an edit that the call then built on.
    let writes = calls.iter().flat_map(|call| &call.writes).filter(|write| write.path == path);
    let earlier = writes.filter_map(|write| write.changed).filter(|&time| time > began).map(Some);
    let by = |time: Option<Timestamp>| {
        let running =
            || calls.iter().filter(|call| time.is_none_or(|time| was_running(call, time)));
        // A call that was killed has no end, and so vouches for nothing.
        match running().any(|call| names(&call) && call.end.is_some()) {
            true => Author::Step,
            false if running().any(|call| call.opaque || names(&call)) => generated,
            false => Author::Person,
        }
    };
    // The person may have saved over a write of the step's that no later call saw.
    let named = calls.iter().any(|call| names(&call)).then_some(Author::Step);
    let all: Vec<_> = earlier.chain([changed]).map(by).chain(named).collect();
    match [Author::Step, Author::Person, Author::Unknown].map(|author| all.contains(&author)) {
        [true, true, _] => Author::Shared,
        [true, false, true] => Author::Reworked,
        [true, false, false] => Author::Step,
        // No call names it, so there is only its last change.
        [false, ..] => all[0],
    }
}

/// Of a change in a step that `began` then. If it `is_foreseen`, a command that was running is taken to have made it.
pub fn author(
    tree: &Tree,
    change: &Change,
    began: Timestamp,
    calls: &[Activity],
    is_foreseen: bool,
) -> Author {
    let path = shell::normalize(&tree.project.join(&change.path));
    let changed = path.symlink_metadata().ok().and_then(|found| time::changed(&found));
    let generated = match is_foreseen {
        true => Author::Step,
        false if is_tool_metadata(&change.path) => Author::Tool,
        false => Author::Unknown,
    };
    weigh(&path, changed, began, calls, generated)
}

/// Whether an agent `typed` both the file's name and all that is new in it, as in a script that it then ran.
pub fn is_dictated(change: &Change, texts: &Texts, typed: &str) -> bool {
    let name = change.path.rsplit('/').next().unwrap_or_default();
    let Some(after) = texts.after.as_deref().filter(|_| typed.contains(name)) else {
        return false;
    };
    has_typed_the_difference(texts.before.as_deref().unwrap_or_default(), after, typed)
}

fn has_typed_the_difference(before: &str, after: &str, typed: &str) -> bool {
    let diff = TextDiff::configure().timeout(Duration::from_secs(1)).diff_words(before, after);
    let new = diff
        .iter_all_changes()
        .map(|word| if word.tag() == ChangeTag::Insert { word.value() } else { "\n" });
    let new: String = new.collect();
    let pieces: Vec<_> = new.lines().map(str::trim).collect();
    pieces.iter().any(|piece| piece.len() >= SHORTEST_DICTATION)
        && pieces.iter().all(|piece| typed.contains(piece))
}

/// A new file that is no code, such as a coverage report or a note of the person's, does no harm where it is.
pub fn is_harmless(change: &Change) -> bool {
    change.before.is_none() && !test_code::is_code(&change.path)
}

#[cfg(test)]
mod tests {
    use timeline::activity::Write;

    use super::*;

    fn at(second: i64) -> Timestamp {
        Timestamp::new(second, 1).unwrap()
    }

    /// From `start` to a second later. With `saw`, it writes the file, which had last changed then.
    fn call(start: i64, saw: Option<i64>) -> Activity {
        let writes = Vec::from_iter(saw.map(|saw| Write {
            path: "/f".into(),
            changed: Some(at(saw)),
            ..Write::default()
        }));
        Activity {
            opaque: writes.is_empty(),
            writes,
            end: Some(at(start + 1)),
            ..Activity::opaque(at(start))
        }
    }

    #[test]
    fn a_change_is_the_steps_only_if_its_calls_explain_every_write() {
        let by = |changed, calls: &[Activity]| {
            weigh(Path::new("/f"), Some(at(changed)), at(5), calls, Author::Unknown)
        };
        assert_eq!(by(20, &[call(10, Some(0)), call(20, Some(10)), call(30, None)]), Author::Step);
        assert_eq!(by(15, &[call(10, None), call(20, None)]), Author::Person);
        assert_eq!(by(20, &[call(20, None)]), Author::Unknown);
        assert_eq!(by(10, &[call(10, Some(7))]), Author::Shared, "edited before the step wrote it");
        assert_eq!(by(15, &[call(10, Some(0))]), Author::Shared, "edited after the step wrote it");
        assert_eq!(
            by(20, &[call(10, Some(0)), call(20, None)]),
            Author::Reworked,
            "changed again during a command"
        );
    }

    #[test]
    fn a_change_is_dictated_only_if_the_agent_typed_all_of_it() {
        let dictated = |after| {
            has_typed_the_difference("a + b\n", after, "append('calc.js', '// mine\\n'); x - 1")
        };
        assert!(dictated("a + b\n// mine\n"));
        assert!(
            !dictated("a + b\n// mine\n// the person's\n") && !dictated("a - b\n") && !dictated("")
        );
    }
}
