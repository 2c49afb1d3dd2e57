//! Who changed a file during a step: told from when it changed, and which calls were running then.

use std::time::Duration;

use config::test_code;
use effects::generated::is_tool_metadata;
use serde::{Deserialize, Serialize};
use similar::{ChangeTag, TextDiff};
use timeline::{Authors, Change, Texts};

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

/// What the timeline's answer means to a run. If a change `is_foreseen`, a command that was running
/// is taken to have made it.
pub fn author(change: &Change, authors: Authors, is_foreseen: bool) -> Author {
    let is_metadata = is_tool_metadata(&change.path);
    let is_sure = authors.us || authors.probably_us && is_foreseen;
    if is_sure && authors.include_someone_else() {
        Author::Shared
    } else if authors.us && authors.probably_us && !is_foreseen && !is_metadata {
        Author::Reworked
    } else if is_sure {
        Author::Step
    } else if !authors.probably_us {
        Author::Person
    } else if is_metadata {
        Author::Tool
    } else {
        Author::Unknown
    }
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

    use super::*;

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
