//! Which version of a program is installed.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use crate::{Finished, Job};

const TIMEOUT: Duration = Duration::from_secs(30);

/// The word that holds it, such as `v20.1.0` or `go1.22.3`.
pub fn version_of(program: &Path, cwd: &Path) -> Option<String> {
    ["--version", "version"].into_iter().find_map(|flag| {
        let mut command = Command::new(program);
        command.arg(flag).current_dir(cwd);
        let said = Job::new(command, TIMEOUT).run().ok().filter(Finished::succeeded)?.output;
        let version = said.split_whitespace().find(|word| numbers(word).len() > 1)?;
        Some(version.trim_end_matches('.').into())
    })
}

pub fn is_at_least(version: &str, oldest: &str) -> bool {
    numbers(version) >= numbers(oldest)
}

fn numbers(word: &str) -> Vec<u64> {
    let start = word.trim_start_matches(|c: char| !c.is_ascii_digit());
    let version = start.split(|c: char| !c.is_ascii_digit() && c != '.').next().unwrap_or_default();
    version.split('.').map_while(|number| number.parse().ok()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_are_compared_by_number() {
        assert!(
            is_at_least("go1.22.3", ">=1.9")
                && is_at_least("v20.1.0", "20")
                && is_at_least("2.1.295-rc", "2.1.295")
        );
        assert!(!is_at_least("3.9.18", "3.10") && !is_at_least("unknown", "1"));
    }
}
