//! Our lines in git's `info/exclude`, which keep files out of commits without touching a tracked
//! one.

use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::Result;
use clients::Client;
use clients::layout::{Base, Scope};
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

    /// Whatever else ignores that file today may be gone on another branch.
    pub fn hide_wiring_of(&mut self, client: Client) {
        let line = private_wiring_pattern(client);
        if !self.text.lines().any(|listed| listed == line) {
            self.text.insert_str(0, &format!("{line}\n"));
        }
    }

    pub fn show_wiring_of(&mut self, client: Client) {
        if let Some(at) = self.our_line_for(client) {
            let mut lines: Vec<_> = self.text.split_inclusive('\n').collect();
            lines.remove(at);
            self.text = lines.concat();
        }
    }

    pub fn hides_wiring_of(&self, client: Client) -> bool {
        self.our_line_for(client).is_some()
    }

    fn our_line_for(&self, client: Client) -> Option<usize> {
        self.our_first_lines().position(|line| line.trim_end() == private_wiring_pattern(client))
    }

    /// Ours come first. One further down is the person's or the client's.
    fn our_first_lines(&self) -> impl Iterator<Item = &str> {
        let ours = Client::ALL.map(private_wiring_pattern);
        let lines = self.text.split_inclusive('\n');
        lines.take_while(move |line| ours.iter().any(|pattern| pattern == line.trim_end()))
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
                    let after_ours = self.our_first_lines().map(str::len).sum::<usize>();
                    let at = after_ours.max(self.text.find('\n').map_or(0, |end| end + 1));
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

/// Keeps a private file that we write in a working tree out of its commits, and out of its checks.
pub fn keep_out_of_git(private: &Path) -> Result<()> {
    let folder = plan::real(private.parent().unwrap_or(private));
    let Some(git) = Git::around(&folder) else { return Ok(()) };
    let private = folder.join(private.file_name().unwrap_or_default());
    let inside = private.strip_prefix(&git.root)?;
    let name = [inside.as_os_str().as_encoded_bytes(), b"\0"].concat();
    if plan::is_tracked(&private) || !git.ignored(&name)?.is_empty() {
        return Ok(());
    }
    let listed = plan::read(&file(&git))?.unwrap_or_default();
    let gap = if listed.is_empty() || listed.ends_with('\n') { "" } else { "\n" };
    let mut plan = Plan::new(&git.root, Scope::Local);
    plan.set(file(&git), Some(format!("{listed}{gap}{}\n", pattern(inside))), "a private file")?;
    plan.apply(|_| {})
}

fn file(git: &Git) -> PathBuf {
    git.common_dir().join("info/exclude")
}

/// Matches the file with one person's hooks, for every project in the repository.
fn private_wiring_pattern(client: Client) -> String {
    match client.layout().private_wiring() {
        Some(file) if file.base == Base::Top => format!("/{}", file.name),
        Some(file) => format!("**/{}", file.name),
        None => String::new(),
    }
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
