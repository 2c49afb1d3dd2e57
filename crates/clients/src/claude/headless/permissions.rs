//! The client's permission rules.

use std::fmt;

/// Something that an agent may do unasked. It is displayed as the client's rule.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Permission {
    /// Any shell command that starts with these words.
    Command(String),
    /// A rule as a person wrote it.
    Rule(String),
}

impl fmt::Display for Permission {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Command(start) => write!(formatter, "Bash({start} *)"),
            Self::Rule(rule) => formatter.write_str(rule),
        }
    }
}

/// The rules that cover a subcommand of git, with or without options before it.
pub fn for_git(subcommand: &str) -> [String; 2] {
    ["git", "git -*"].map(|git| Permission::Command(format!("{git} {subcommand}")).to_string())
}

/// The narrowest rule that covers a call. Its `subject` is its command or its file.
pub fn for_call(tool: &str, subject: &str) -> String {
    let root = if subject.starts_with('/') { "/" } else { "./" };
    match tool {
        "Bash" => {
            // A rule cannot span lines.
            let first_line = subject.split_once('\n').map(|(line, _)| line);
            match first_line.and_then(|line| line.split_whitespace().next()) {
                Some(program) => Permission::Command(program.into()).to_string(),
                None => format!("Bash({subject})"),
            }
        }
        "Write" | "Edit" => format!("Edit({root}{subject})"),
        "Read" => format!("Read({root}{subject})"),
        _ => tool.into(),
    }
}

pub fn is_mcp(tool: &str) -> bool {
    tool.starts_with("mcp__")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_call_is_covered_by_the_narrowest_rule() {
        assert_eq!(for_call("Bash", "npm ci"), "Bash(npm ci)");
        assert_eq!(for_call("Bash", "python3 - <<EOF\npass\nEOF"), "Bash(python3 *)");
        assert_eq!(for_call("Write", "src/a.rs"), "Edit(./src/a.rs)");
        assert_eq!(for_call("Read", "/data/a"), "Read(//data/a)");
        assert_eq!(for_call("WebFetch", "anything"), "WebFetch");
    }
}
