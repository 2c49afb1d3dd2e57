//! The text of many versions of files, from our copies and from git, with a few processes in all.

use std::collections::HashMap;

use anyhow::Result;

use super::edits::Side;
use super::sources::Sources;
use crate::model::Diff;

const LARGEST_TEXT: u64 = 4 << 20;

/// By id. An error says what a report shows in place of the text.
pub struct Contents(HashMap<String, Result<String, Diff>>);

impl Contents {
    pub fn read<'a>(sources: &Sources, sides: impl Iterator<Item = &'a Side>) -> Self {
        let mut contents = Self(HashMap::new());
        let mut elsewhere = HashMap::new();
        for side in sides {
            let id = &side.version.id;
            if contents.0.contains_key(id) || elsewhere.contains_key(id) {
                continue;
            }
            if side.logged.is_some_and(|file| file.size > LARGEST_TEXT) {
                contents.0.insert(id.clone(), Err(Diff::TooLarge));
            } else if let Some(content) = sources.tree.copy_of(&side.version) {
                contents.add(id.clone(), content);
            } else if side.version.was_read() {
                elsewhere.insert(id, side);
            }
        }
        sources.or_gap(contents.add_from_git(sources, elsewhere));
        contents
    }

    fn add_from_git(
        &mut self,
        sources: &Sources,
        mut sides: HashMap<&String, &Side>,
    ) -> Result<()> {
        if let Some(git) = &sources.git {
            let mut ids: Vec<_> = sides.keys().copied().cloned().collect();
            for (id, content) in git.blobs(&ids, LARGEST_TEXT)? {
                self.add(id, content);
            }
            ids.retain(|id| !self.0.contains_key(id));
            let sized = ids.iter().zip(git.object_sizes(&ids)?);
            let too_large = sized.filter(|(_, size)| size.is_some());
            self.0.extend(too_large.map(|(id, _)| (id.clone(), Err(Diff::TooLarge))));
        }
        // The timeline also knows submodules, and repositories that are gone.
        sides.retain(|id, _| !self.0.contains_key(*id));
        let files: Vec<_> = sides.values().filter_map(|side| side.logged).collect();
        if !files.is_empty() {
            for (id, content) in sources.tree.contents(files.iter())? {
                self.add(id.to_string(), content);
            }
        }
        Ok(())
    }

    fn add(&mut self, id: String, content: Vec<u8>) {
        let text = if content.len() as u64 > LARGEST_TEXT {
            Err(Diff::TooLarge)
        } else if content.contains(&0) {
            Err(Diff::Binary)
        } else {
            Ok(as_text(content))
        };
        self.0.insert(id, text);
    }

    /// Empty for a file that is not there.
    pub fn text(&self, side: Option<&Side>) -> Result<&str, Diff> {
        let Some(side) = side else { return Ok("") };
        match self.0.get(&side.version.id) {
            Some(text) => text.as_deref().map_err(Clone::clone),
            None => Err(Diff::NoLongerKept),
        }
    }
}

/// Git may convert line ends, so a committed version and the next one need not agree on them.
fn as_text(content: Vec<u8>) -> String {
    let has_returns = content.contains(&b'\r');
    let text = String::from_utf8(content)
        .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned());
    if has_returns || text.starts_with('\u{feff}') {
        return text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    }
    text
}
