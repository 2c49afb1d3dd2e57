//! Our marked section of the project's instructions.

use std::ops::Range;
use std::path::Path;

use clients::claude::files::{self, Scope};
use text::digest;

use crate::stamp::plain;

const BEGIN: &str = "<!-- tenterhooks:begin";
const END: &str = "<!-- tenterhooks:end -->";

/// The page that holds it, or should. With `--local` a new one goes on a page of our own, which
/// can be kept out of git.
pub fn page(root: &Path, scope: Scope) -> &'static str {
    let usual = files::instruction_page(root, |name| {
        let listed = git::Git::around(root).and_then(|git| git.text(["ls-files", "-z"]).ok());
        listed.is_some_and(|listed| listed.contains(&format!("/{name}\0")))
    });
    let has_section =
        std::fs::read_to_string(root.join(usual)).is_ok_and(|page| page.contains(BEGIN));
    if scope == Scope::Local && !has_section { files::RULE_PAGE } else { usual }
}

/// The section was edited by hand, so it is the user's.
pub struct Edited;

fn marked(body: &str) -> String {
    format!("{BEGIN} {} -->\n{body}{END}", &digest(body)[..8])
}

fn find(page: &str) -> Result<Option<Range<usize>>, Edited> {
    let Some(start) = page.find(BEGIN) else {
        return Ok(None);
    };
    let range = start..start + page[start..].find(END).ok_or(Edited)? + END.len();
    let section = plain(&page[range.clone()]);
    let body =
        section.split_once('\n').and_then(|(_, rest)| rest.strip_suffix(END)).ok_or(Edited)?;
    if marked(body) == section { Ok(Some(range)) } else { Err(Edited) }
}

fn newline(page: &str) -> &'static str {
    if page.contains("\r\n") { "\r\n" } else { "\n" }
}

pub fn with(page: &str, body: &str) -> Result<String, Edited> {
    let newline = newline(page);
    // Formatters want a blank line on each side of the text.
    let section = marked(&format!("\n{body}\n")).replace('\n', newline);
    Ok(match find(page)? {
        Some(old) => format!("{}{section}{}", &page[..old.start], &page[old.end..]),
        None if page.is_empty() => section + newline,
        None if page.ends_with('\n') => format!("{page}{newline}{section}{newline}"),
        None => format!("{page}{newline}{newline}{section}"),
    })
}

pub fn without(page: &str) -> Result<String, Edited> {
    let Some(section) = find(page)? else {
        return Ok(page.to_owned());
    };
    let (newline, before, after) = (newline(page), &page[..section.start], &page[section.end..]);
    let before =
        before.strip_suffix(newline).filter(|rest| rest.ends_with(newline)).unwrap_or(before);
    Ok(match after.strip_prefix(newline) {
        Some(after) => format!("{before}{after}"),
        None => format!("{}{after}", before.strip_suffix(newline).unwrap_or(before)),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_page_comes_back_to_the_byte() {
        for page in ["", "# Mine\n", "# Mine", "# Mine\r\n\r\n", "\u{feff}# 我的\n"] {
            let added = with(page, "old\n").ok().unwrap();
            assert_eq!(with(&added, "new\n").ok(), with(page, "new\n").ok());
            assert_eq!(without(&added).ok().unwrap(), page);
            assert!(without(&added.replace("old", "edited")).is_err());
        }
    }
}
