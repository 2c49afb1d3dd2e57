//! What the timeline's answer to "who changed this" means to a run. What is only probably a step's
//! is judged and rolled back as the step's, and the person is told of that rollback.

use config::test_code;
use effects::generated::is_tool_metadata;
use serde::{Deserialize, Serialize};
use timeline::{Authors, Change};

/// How a step had a hand in a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Author {
    /// Only calls that named it changed it.
    Step,
    /// A call named it, and it also changed while a command ran, perhaps under a formatter.
    Reworked,
    /// It changed while a command ran that is expected to write it.
    Tool,
    /// It changed while some other command ran.
    #[serde(rename = "unknown")]
    Probably,
    /// It changed while a command ran, but may as well be someone else's.
    Doubtful,
    /// The step wrote it, and so did someone else.
    Shared,
}

/// Whether a step's commands would write a file that they do not name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Odds {
    /// It is a lock file, or one that the step `generates`.
    Expected,
    Possible,
    /// The step only reads, or the run was killed and nobody saw when its command ended.
    Slight,
}

impl Author {
    /// `None` if the step had no hand in the file.
    pub fn of(authors: Authors, odds: Odds) -> Option<Self> {
        let Authors { us, probably_us, .. } = authors;
        Some(match (us, probably_us, authors.include_someone_else(), odds) {
            (false, false, ..) => return None,
            (true, _, true, _) | (_, _, true, Odds::Expected) => Self::Shared,
            (true, false, false, _) => Self::Step,
            (true, true, false, Odds::Slight) => Self::Shared,
            (true, true, false, _) => Self::Reworked,
            (false, true, false, Odds::Expected) => Self::Tool,
            (false, true, false, Odds::Possible) => Self::Probably,
            (false, true, ..) => Self::Doubtful,
        })
    }

    /// Whether the step is known or expected to have written the file.
    pub fn is_sure(self) -> bool {
        !matches!(self, Self::Probably | Self::Doubtful)
    }
}

/// What any command may leave behind, and so is in every step's scope.
pub fn is_by_product(change: &Change, authors: Authors) -> bool {
    !authors.us && (is_tool_metadata(&change.path) || is_harmless(change))
}

/// A new file that is no code, such as a coverage report or a note of the person's, does no harm
/// where it is.
pub fn is_harmless(change: &Change) -> bool {
    change.before.is_none() && !test_code::is_code(&change.path)
}

#[cfg(test)]
mod tests {
    use super::Author::*;
    use super::*;

    #[test]
    fn each_answer_of_the_timeline_has_its_meaning() {
        // The columns are for the odds `Expected`, `Possible` and `Slight`.
        let table = [
            ("", [None; 3]),
            ("person", [None; 3]),
            ("others", [None; 3]),
            ("named", [Some(Step); 3]),
            ("named person", [Some(Shared); 3]),
            ("named others", [Some(Shared); 3]),
            ("named during", [Reworked, Reworked, Shared].map(Some)),
            ("named during person", [Some(Shared); 3]),
            ("during", [Tool, Probably, Doubtful].map(Some)),
            ("during person", [Shared, Doubtful, Doubtful].map(Some)),
            ("during others", [Shared, Doubtful, Doubtful].map(Some)),
        ];
        for (hands, meanings) in table {
            let authors = Authors {
                us: hands.contains("named"),
                probably_us: hands.contains("during"),
                person: hands.contains("person"),
                others: hands.contains("others"),
            };
            let odds = [Odds::Expected, Odds::Possible, Odds::Slight];
            assert_eq!(odds.map(|odds| Author::of(authors, odds)), meanings, "{hands}");
        }
    }

    #[test]
    fn the_names_in_run_records_are_read() {
        let stored = r#"["step", "reworked", "tool", "unknown", "shared"]"#;
        let authors: Vec<Author> = serde_json::from_str(stored).unwrap();
        assert_eq!(authors, [Step, Reworked, Tool, Probably, Shared]);
    }
}
