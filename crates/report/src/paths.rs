//! Finding a known path in a text, where a longer name may start or end in the same way.

/// `text` with `short` in place of `path`, where that is a whole path or the folder of one.
pub fn replace_path(text: &str, path: &str, short: &str) -> String {
    let mut replaced = String::new();
    let mut rest = text;
    while let Some((before, after)) = rest.split_once(path) {
        replaced += before;
        rest = after;
        if is_part_of_a_name(&replaced, after) {
            replaced += path;
        } else if let (".", Some(inside)) = (short, after.strip_prefix('/'))
            && inside.starts_with(|next| is_in_name(next) || next == '.')
        {
            rest = inside;
        } else {
            replaced += short;
        }
    }
    replaced + rest
}

fn is_part_of_a_name(before: &str, after: &str) -> bool {
    let has_ending = after.strip_prefix('.').is_some_and(|ending| ending.starts_with(is_in_name));
    // In quotes, a name goes on after a space.
    let has_more_words = before.ends_with(['\'', '"', '`']) && after.starts_with(' ');
    before.ends_with(|last| is_in_name(last) || last == '.')
        || after.starts_with(is_in_name)
        || has_ending
        || has_more_words
}

fn is_in_name(letter: char) -> bool {
    letter.is_alphanumeric() || "_-".contains(letter)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_path_itself_is_replaced() {
        for (text, replaced) in [
            ("cd /src/app && cat /src/app/a.py", "cd . && cat a.py"),
            ("rm -rf /src/app/ /src/app/*", "rm -rf ./ ./*"),
            ("It is in /src/app.", "It is in .."),
        ] {
            assert_eq!(replace_path(text, "/src/app", "."), replaced);
        }
        for kept in ["/src/app2/b", "/old/src/app/c", "/src/app.bak/d", "'/src/app copy/e'"] {
            assert_eq!(replace_path(kept, "/src/app", "."), kept);
        }
        assert_eq!(replace_path("rm /home/ann/notes", "/home/ann", "~"), "rm ~/notes");
    }
}
