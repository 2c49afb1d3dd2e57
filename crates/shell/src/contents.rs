//! What files hold, as the script would find them.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use crate::args::Args;
use crate::files::{Entry, Files, join};
use crate::gap::{Origin, is_gap, is_known};
use crate::limits;
use crate::listing::Listing;
use crate::script::Access;

/// Content that is not known becomes a gap in the listing, and all of it counts against the budget.
pub struct Contents<'a> {
    pub files: &'a mut Files,
    pub listing: &'a mut Listing,
    pub cwd: &'a Path,
}

impl Contents<'_> {
    /// What the file named by `word` holds. The disk is read only if the text is run, by
    /// [`Self::filled_in`].
    pub fn content(&mut self, word: &str) -> String {
        if let Some(Origin::Stream(text)) =
            word.chars().next().and_then(|c| self.listing.script.gap(c)).map(|gap| &gap.origin)
        {
            return text.clone();
        }
        let file = join(self.cwd, word);
        match self.files.entry(&file) {
            Entry::File(Some(content)) if self.listing.spend(content.len()) => content.to_string(),
            _ => self.listing.gap(word, Origin::File(file)),
        }
    }

    pub fn write(&mut self, path: &str, access: Access, text: &str) {
        let file = join(self.cwd, path);
        let appends = access == Access::Append && self.files.entry(&file) != Entry::Missing;
        let content = if appends { self.content(path) + text } else { text.to_owned() };
        if self.listing.spend(content.len()) {
            self.files.set(&file, Entry::File(Some(content.into())));
        }
    }

    /// `code` with each gap that stands for a readable file replaced by the file's text.
    pub fn filled_in(&mut self, code: &str, depth: usize) -> String {
        if is_known(code) || depth > 8 || !self.listing.spend(code.len()) {
            return code.to_owned();
        }
        let mut filled = String::new();
        for c in code.chars() {
            match self.listing.script.gap(c).map(|gap| gap.origin.clone()) {
                Some(Origin::File(file)) if let Some(text) = self.read_file(&file) => {
                    filled.push_str(&text)
                }
                Some(Origin::Output(id)) if self.listing.script.commands[id].program() == "cat" => {
                    let cat = self.listing.script.commands[id].clone();
                    for word in Args::parse(cat.args(), "").operands {
                        let content = self.content(&join(&cat.cwd, word).to_string_lossy());
                        filled.push_str(&self.filled_in(&content, depth + 1));
                    }
                }
                _ => filled.push(c),
            }
        }
        filled
    }

    /// The text of a file, as the script would find it.
    pub fn text_of(&mut self, file: &Path) -> Option<String> {
        match self.files.entry(file) {
            Entry::File(Some(content)) => Some(self.filled_in(&content, 0)),
            Entry::Missing | Entry::Folder => None,
            _ => self.read_file(file),
        }
    }

    fn read_file(&mut self, file: &Path) -> Option<String> {
        let found = file
            .metadata()
            .ok()
            .filter(|found| !found.is_dir() && file != Path::new("/dev/null"))?;
        if !found.is_file() {
            self.listing.budget.hit_limit(|| {
                format!("it runs {}, a pipe or device that cannot be read ahead", file.display())
            });
        } else if found.len() > limits::TEXT as u64 {
            self.listing.budget.hit_limit(|| {
                format!(
                    "it runs {}, which is larger than {} MB",
                    file.display(),
                    limits::TEXT >> 20
                )
            });
        } else if self.listing.spend(found.len() as usize) {
            return Some(
                head(file, limits::TEXT)?
                    .trim_start_matches('\u{FEFF}')
                    .replace(is_gap, "\u{FFFD}"),
            );
        }
        None
    }
}

pub fn head(file: &Path, length: usize) -> Option<String> {
    let mut bytes = Vec::new();
    File::open(file).ok()?.take(length as u64).read_to_end(&mut bytes).ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}
