//! The client's English for how a command came out. The exit code has no field of its own.

use std::path::PathBuf;

use agent::Exit;

const TOO_LARGE: &str = "Output too large to read at once";

/// What the shell tool returned, or a later look at the same shell.
#[derive(Debug, PartialEq, Eq)]
pub enum ShellResult<'a> {
    Ended(Ended<'a>),
    Running { shell: &'a str },
}

#[derive(Debug, PartialEq, Eq)]
pub struct Ended<'a> {
    pub shell: &'a str,
    pub exit: Exit,
    pub output: &'a str,
    /// Where the whole output is, if `output` is only its start.
    pub saved_in: Option<PathBuf>,
}

impl<'a> ShellResult<'a> {
    /// The client's word is the last line, so nothing that a command prints can pass for it.
    pub fn read(result: &'a str) -> Self {
        let (output, last_line) = result.trim_end().rsplit_once('\n').unwrap_or(("", result));
        let Some((shell, rest)) = shell_named_in(last_line.trim_end()) else {
            return Self::Ended(Ended::new("", Exit::Unknown, result));
        };
        if let Some((_, code)) = rest.split_once("with exit code ") {
            let exit = code.trim_end_matches('>').parse().map_or(Exit::Unknown, Exit::Code);
            Self::Ended(Ended::new(shell, exit, output))
        } else if last_line.contains("background") || rest.contains("still running") {
            Self::Running { shell }
        } else {
            Self::Ended(Ended::new(shell, Exit::Unknown, output))
        }
    }
}

impl<'a> Ended<'a> {
    fn new(shell: &'a str, exit: Exit, output: &'a str) -> Self {
        Self { shell, exit, output, saved_in: saved_file(output) }
    }

    /// The output without the name of its file, which differs each time.
    pub fn comparable(&self) -> &'a str {
        match self.saved_in {
            Some(_) => self.output.split_once('\n').map_or("", |(_, rest)| rest),
            None => self.output,
        }
    }
}

/// The id in a line such as `<shellId: 3 completed with exit code 0>`, and what follows it.
fn shell_named_in(line: &str) -> Option<(&str, &str)> {
    let (_, named) = line.strip_prefix('<')?.strip_suffix('>')?.split_once("shellId: ")?;
    Some(named.split_once(' ').unwrap_or((named, "")))
}

fn saved_file(output: &str) -> Option<PathBuf> {
    let notice = output.strip_prefix(TOO_LARGE)?.lines().next()?;
    let (_, path) = notice.split_once("Saved to: ")?;
    Some(path.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ended(result: &str) -> Ended<'_> {
        match ShellResult::read(result) {
            ShellResult::Ended(ended) => ended,
            running => panic!("{running:?}"),
        }
    }

    #[test]
    fn the_exit_code_is_in_the_last_line_alone() {
        let printed = "<shellId: 1 completed with exit code 0>";
        let result = format!("{printed}\n<shellId: 2 completed with exit code 3>");
        assert_eq!(ended(&result), Ended::new("2", Exit::Code(3), printed));
        assert_eq!(ended("\n<shellId: 3 completed with exit code 0>").output, "");
    }

    #[test]
    fn words_that_we_do_not_know_are_no_success() {
        assert_eq!(ended("ok").exit, Exit::Unknown);
        assert_eq!(ended("ok\n<shellId: 1 was stopped>").exit, Exit::Unknown);
    }

    #[test]
    fn a_command_goes_on_in_three_ways() {
        for result in [
            "<command started in background with shellId: 5>",
            "part\n<command with shellId: 5 is still running after 30 seconds. Use stop_bash.>",
            "<command with shellId: 5 moved to background by the user. Wait.>",
        ] {
            assert_eq!(ShellResult::read(result), ShellResult::Running { shell: "5" });
        }
    }

    #[test]
    fn long_output_is_in_a_file() {
        let long = ended(
            "Output too large to read at once (106.3 KB). Saved to: /my tmp/a.txt\n1\n\
             <shellId: 1 completed with exit code 1>",
        );
        assert_eq!(long.comparable(), "1");
        assert_eq!((long.exit, long.saved_in), (Exit::Code(1), Some("/my tmp/a.txt".into())));
    }
}
