//! Text without what changes from one run of the same failure to the next.
//!
//! This scans by hand because it runs after nearly every command. Compiling one regex for these
//! shapes takes several times as long as scanning a command's output, and matching it far longer.

use crate::pattern::number_length;

const TEMP_FOLDERS: &[&str] =
    &["/tmp/", "/var/tmp/", "/var/folders/", "/private/var/folders/", "/private/tmp/"];
/// A number after one of these says where or when, not what.
#[rustfmt::skip]
const LABELS: &[&str] = &[
    "line ", "Line ", "column ", "pid ", "pid=", "pid: ", "PID ", "PID<", "port ", "port=",
    "seed ", "seed=", "goroutine ", "localhost:", "Thread-", "ThreadId(", "#:", "#,",
];
const UNITS: &[&str] = &["ms", "s", "µs", "ns", " ms", " sec", " secs", " seconds", " s"];

/// Replaces timings, times, addresses, temp paths, ports, random ids and line numbers with `#`.
pub fn normalize(text: &str) -> String {
    let mut kept = String::with_capacity(text.len());
    add_normalized(&mut kept, text);
    kept
}

fn add_normalized(kept: &mut String, mut rest: &str) {
    while let Some(first) = rest.chars().next() {
        let volatile = match first {
            '/' => temp_path(rest),
            '@' => hex_length(&rest[1..]).checked_sub(6).map(|more| more + 7),
            _ if first.is_ascii_hexdigit() => {
                uuid(rest).or_else(|| digest(kept, rest)).or_else(|| number(kept, rest))
            }
            _ => None,
        };
        let word =
            || rest.bytes().take_while(u8::is_ascii_alphanumeric).count().max(first.len_utf8());
        let (taken, after) = rest.split_at(volatile.unwrap_or_else(word));
        match volatile {
            Some(_) => kept.push('#'),
            None if taken.len() == 1 => kept.push(first),
            None => kept.push_str(taken),
        }
        rest = after;
    }
}

/// A short hash of the lines, once normalized.
pub fn signature<'a>(lines: impl IntoIterator<Item = &'a str>) -> String {
    let mut kept = String::with_capacity(256);
    for line in lines {
        add_normalized(&mut kept, line);
        kept.push('\n');
    }
    text::digest(kept)
}

fn hex_length(text: &str) -> usize {
    text.bytes().take_while(u8::is_ascii_hexdigit).count()
}

/// The length of `shape` if `text` starts that way, with `0` for a digit and `x` for a hex digit.
fn shaped(text: &str, shape: &str) -> Option<usize> {
    let fits = |(byte, wanted): (u8, u8)| match wanted {
        b'0' => byte.is_ascii_digit(),
        b'x' => byte.is_ascii_hexdigit(),
        b'T' => byte == b'T' || byte == b' ',
        b'-' => byte == b'-' || byte == b'/',
        _ => byte == wanted,
    };
    (text.len() >= shape.len() && text.bytes().zip(shape.bytes()).all(fits)).then_some(shape.len())
}

fn uuid(text: &str) -> Option<usize> {
    shaped(text, "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx")
}

/// A commit's id or its like. In quotes it is more likely a value that a test compares.
fn digest(before: &str, text: &str) -> Option<usize> {
    let (word, after) = text.split_at(hex_length(text));
    let is_mixed = word.contains(char::is_alphabetic) && word.contains(char::is_numeric);
    let stands_alone = !after.starts_with(char::is_alphanumeric) && !before.ends_with(['"', '\'']);
    (word.len() >= 7 && is_mixed && stands_alone).then_some(word.len())
}

/// The random part of a path in a temp folder: all but a plain file name at its end.
fn temp_path(text: &str) -> Option<usize> {
    let folder = TEMP_FOLDERS.iter().find(|folder| text.starts_with(**folder))?;
    let path = &text[..text
        .find(|c: char| c.is_whitespace() || "'\"`:,;)]>".contains(c))
        .unwrap_or(text.len())];
    let plain =
        |name: &str| name.contains('.') && !name.starts_with(".tmp") && !name.starts_with("tmp");
    let name =
        path[folder.len()..].rsplit_once('/').map(|(_, name)| name).filter(|name| plain(name));
    Some(path.len() - name.map_or(0, |name| name.len() + 1))
}

fn number(before: &str, text: &str) -> Option<usize> {
    let length = number_length(text.as_bytes())?;
    if let Some(address) = text.strip_prefix("0x") {
        return Some(hex_length(address) + 2).filter(|&length| length >= 8);
    }
    if let Some(minutes) = shaped(text, "0000-00-00T00:00:").or_else(|| shaped(text, "00:00:"))
        && let Some(seconds) = number_length(&text.as_bytes()[minutes..])
    {
        return Some(minutes + seconds);
    }
    let after = &text[length..];
    if let Some(seconds) = after.strip_prefix('m')
        && let Some(more) = number_length(seconds.as_bytes())
        && seconds[more..].starts_with('s')
    {
        return Some(length + 1 + more);
    }
    let unit = |unit: &&str| {
        after.strip_prefix(unit).is_some_and(|rest| !rest.starts_with(char::is_alphanumeric))
    };
    let timing = !before.ends_with(['"', '\'']) && UNITS.iter().any(unit);
    let since_1970 = text.starts_with('1')
        && matches!(text[..length].split('.').next()?.len(), 10 | 13 | 16 | 19);
    let line_and_column = before.ends_with('(') && after.starts_with(':');
    let labelled = LABELS.iter().any(|label| before.ends_with(label));
    (timing || since_1970 || line_and_column || labelled || follows_file_or_host(before))
        .then_some(length)
}

/// `calc.py:`, `Calc.java:[`, `calc.ts(` or `127.0.0.1:`, but not a call such as `cart.add(`.
fn follows_file_or_host(before: &str) -> bool {
    let recent = &before[before.floor_char_boundary(before.len().saturating_sub(10))..];
    match recent.strip_suffix(":[").or(recent.strip_suffix(':')) {
        Some(name) => name.rsplit_once('.').is_some_and(|(_, extension)| {
            !extension.is_empty() && extension.bytes().all(|byte| byte.is_ascii_alphanumeric())
        }),
        None => {
            [".ts(", ".tsx(", ".cs(", ".fs(", ".php("].iter().any(|name| recent.ends_with(name))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::normalize;

    #[test]
    fn noise_goes() {
        for (first, second) in [
            ("<Cart at 0x7fea77682990>", "<Cart at 0x7f42ad881d50>"),
            ("shop.Cart@1b6d3586", "shop.Cart@4554617c"),
            (
                "open /tmp/pytest-of-a/pytest-1/t0/a.txt: no",
                "open /tmp/pytest-of-a/pytest-22/t0/a.txt: no",
            ),
            ("'/tmp/tmpr5auw68x.json'", "'/tmp/tmpaljpj58_.json'"),
            ("2027-01-02T16:40:41.283Z pid 28767", "2027-01-03T09:00:00.1Z pid 9"),
            ("took 1.25s, then 3 ms", "took 0.9s, then 14 ms"),
            ("src/计算.rs:16:9: at line 4 (2:53)", "src/计算.rs:135:11: at line 40 (12:5)"),
            ("Calc.java:[3,41] a.ts(1,2)", "Calc.java:[13,4] a.ts(10,20)"),
            ("127.0.0.1:47913", "127.0.0.1:50000"),
            ("id ff4a8b42-9072-41e6-b25c-8b187f816414", "id 081265fe-db80-465a-b597-cbfffb2a474c"),
            ("at 1798908241160", "at 1798908241999"),
        ] {
            assert_eq!(normalize(first), normalize(second));
        }
    }

    #[test]
    fn values_stay() {
        for text in [
            "31 != 30",
            "{\"a\":1}",
            "cart.add(7)",
            "0xff",
            "'5s'",
            "2027-01-02",
            "1.5 == 2.25",
            "case[7]",
        ] {
            assert_eq!(normalize(text), text);
        }
    }
}
