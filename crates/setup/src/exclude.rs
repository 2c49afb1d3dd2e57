//! Our lines in git's `info/exclude`, which keep files out of commits without touching a tracked
//! one.

use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::Result;
use clients::claude::files::LOCAL_SETTINGS_PATTERN;
use git::Git;

use crate::plan::{self, Plan};

const END: &str = "# tenterhooks:end\n";

/// The file as it will be.
pub struct Exclude {
    git: Git,
    text: String,
    /// Opens the list of this project's private files. A repository may hold several projects.
    begin: String,
}

impl Exclude {
    /// `None` outside git.
    pub fn around(root: &Path) -> Result<Option<Self>> {
        let Some(git) = Git::around(root) else {
            return Ok(None);
        };
        let text = plan::read(&file(&git))?.unwrap_or_default();
        let begin = format!("# tenterhooks:begin {}\n", pattern(root.strip_prefix(&git.root)?));
        Ok(Some(Self { git, text, begin }))
    }

    /// Whatever else ignores them today may be gone on another branch.
    pub fn hide_local_settings(&mut self) {
        if self.local_settings_line().is_none() {
            self.text.insert_str(0, &format!("{LOCAL_SETTINGS_PATTERN}\n"));
        }
    }

    /// Ours is the first line. One further down is the person's or the client's.
    pub fn show_local_settings(&mut self) {
        if self.local_settings_line() == Some(0) {
            self.text = self.text.split_inclusive('\n').skip(1).collect();
        }
    }

    fn local_settings_line(&self) -> Option<usize> {
        self.text.lines().position(|line| line == LOCAL_SETTINGS_PATTERN)
    }

    /// Adds to the project's private files.
    pub fn hide(&mut self, files: &[PathBuf]) {
        let inside = files.iter().filter_map(|file| file.strip_prefix(&self.git.root).ok());
        for line in inside.map(|file| pattern(file) + "\n") {
            match self.list() {
                Some(list) if self.text[list.clone()].contains(&format!("\n{line}")) => {}
                Some(list) => self.text.insert_str(list.end - END.len(), &line),
                None => {
                    // Near the top, since the last line may lack its line break.
                    let at = self.text.find('\n').map_or(0, |end| end + 1);
                    self.text.insert_str(at, &format!("{}{line}{END}", self.begin));
                }
            }
        }
    }

    /// Whether a `!` line in a `.gitignore`, which wins over this file, has git show `file`.
    pub fn is_overruled_for(&self, file: &Path) -> bool {
        let query = ["--no-literal-pathspecs", "check-ignore", "-zv", "--stdin", "--no-index"];
        let answer = self.git.feed(&query, &[file.as_os_str().as_encoded_bytes(), b"\0"].concat());
        let answer = answer.unwrap_or_default();
        answer.split(|&byte| byte == 0).nth(2).is_some_and(|pattern| pattern.starts_with(b"!"))
    }

    /// Lets git see the project's private files again.
    pub fn show_all(&mut self) {
        if let Some(list) = self.list() {
            self.text.replace_range(list, "");
        }
    }

    fn list(&self) -> Option<Range<usize>> {
        let start = self.text.find(&self.begin)?;
        Some(start..start + self.text[start..].find(END)? + END.len())
    }

    pub fn add_to(self, plan: &mut Plan, what: &'static str) -> Result<()> {
        let file = file(&self.git);
        if self.text.is_empty() && !file.exists() {
            return Ok(());
        }
        plan.set(file, Some(self.text), what)
    }
}

fn file(git: &Git) -> PathBuf {
    git.common_dir().join("info/exclude")
}

/// Matches this one path from the top of the working tree.
fn pattern(path: &Path) -> String {
    let escape = |letter: char| match letter {
        '\\' | '*' | '?' | '[' => format!("\\{letter}"),
        '\n' => "?".to_owned(),
        _ => letter.to_string(),
    };
    format!("/{}", path.to_string_lossy().chars().map(escape).collect::<String>())
}
