//! Our marked section of the project's instructions.

use std::ops::Range;
use std::path::Path;

use clients::Client;
use clients::layout::{Pages, Scope};
use text::digest;

use crate::stamp::plain;

const BEGIN: &str = "<!-- tenterhooks:begin";
const END: &str = "<!-- tenterhooks:end -->";

/// The page that holds it, or should. With `--local` a new one goes on a page of our own, which
/// can be kept out of git.
pub fn page(client: Client, root: &Path, scope: Scope) -> &'static str {
    let Pages { shared, own, prefers_own, .. } = client.layout().pages;
    let Some(own) = own else {
        return shared;
    };
    let is_in_a_subfolder = |name: &str| {
        let listed = git::Git::around(root).and_then(|git| git.text(["ls-files", "-z"]).ok());
        listed.is_some_and(|listed| listed.contains(&format!("/{name}\0")))
    };
    let is_private = scope == Scope::Local && !is_on(&root.join(shared));
    if is_private || root.join(own).exists() || prefers_own(root, &is_in_a_subfolder) {
        own
    } else {
        shared
    }
}

pub fn is_on(page: &Path) -> bool {
    std::fs::read_to_string(page).is_ok_and(|text| text.contains(BEGIN))
}

/// Every page that may hold it for this client.
pub fn pages(client: Client) -> impl Iterator<Item = &'static str> {
    let Pages { shared, own, .. } = client.layout().pages;
    [shared].into_iter().chain(own)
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
