//! Bounds on the work done for one text, all well above real use.

/// Bytes in the text, or in a script file that it runs.
pub const TEXT: usize = 4 << 20;
/// Bytes in all expanded words and scripts together.
pub const EXPANDED: usize = 8 * TEXT;
pub const COMMANDS: usize = 20_000;
/// Levels of compound commands, substitutions, wrappers and scripts inside one another.
pub const DEPTH: usize = 64;
/// Levels of `${...}` inside one another.
pub const PARAMETER_DEPTH: usize = 12;
/// For one pass of the parser.
pub const PARSE_TIME: std::time::Duration = std::time::Duration::from_secs(2);
/// Words from the braces in one word.
pub const BRACE_WORDS: usize = 1_000;
/// Folder entries looked at for all globs together.
pub const GLOB_ENTRIES: usize = 10_000;
/// Variables with a URL or a host that are remembered.
pub const LOCATIONS: usize = 256;
