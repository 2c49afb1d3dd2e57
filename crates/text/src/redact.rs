//! Taking the obvious secrets out of text before it is logged. No regex, since the guards log on their hot path.

const MASK: &str = "[redacted]";
/// In the name of a variable, flag, header or key whose value is a secret.
const SECRET_NAMES: &[&str] = &[
    "password",
    "passwd",
    "passphrase",
    "_pwd",
    "secret",
    "token",
    "api_key",
    "apikey",
    "access_key",
    "private_key",
];
const TOKEN_PREFIXES: &[&str] = &[
    "sk-",
    "sk_live_",
    "sk_test_",
    "rk_live_",
    "ghp_",
    "gho_",
    "ghs_",
    "ghu_",
    "github_pat_",
    "glpat-",
    "xoxb-",
    "xoxp-",
    "AKIA",
    "ASIA",
    "AIza",
    "npm_",
    "pypi-",
    "hf_",
    "eyJ",
];

pub fn redact(text: &str) -> String {
    let in_word = |c: char| c.is_ascii_alphanumeric() || "_-".contains(c);
    let (mut clean, mut rest) = (String::with_capacity(text.len()), text);
    let mysql = text.contains("mysql") || text.contains("mariadb");
    while let Some(start) = rest.find(in_word) {
        let end = rest[start..].find(|c| !in_word(c)).map_or(rest.len(), |length| start + length);
        let (word, after) = (&rest[start..end], &rest[end..]);
        // As offsets from the start of the word.
        let secret = if word.len() >= 16
            && TOKEN_PREFIXES.iter().any(|prefix| word.starts_with(prefix))
        {
            Some(0..word.len() + after.find(|c| !in_word(c) && c != '.').unwrap_or(after.len()))
        } else if mysql && word.starts_with("-p") {
            value_at(&rest[start..], 2)
        } else {
            secret_after(word, after).map(|range| word.len() + range.start..word.len() + range.end)
        };
        let kept = secret.as_ref().map_or(end, |secret| start + secret.start);
        clean += &rest[..kept];
        clean += if secret.is_some() { MASK } else { "" };
        rest = &rest[secret.map_or(end, |secret| start + secret.end)..];
    }
    clean + rest
}

/// Where in `after` the secret lies that `word` announces.
fn secret_after(word: &str, after: &str) -> Option<std::ops::Range<usize>> {
    let name = word.to_ascii_lowercase().replace('-', "_");
    let skipping = |skipped: &[char]| after.len() - after.trim_start_matches(skipped).len();
    if word == "-----BEGIN" && after.lines().next()?.contains("PRIVATE KEY") {
        return Some(1..after.find("-----END").unwrap_or(after.len()).max(1));
    }
    if let Some(address) = after.strip_prefix("://") {
        let authority = address.split(|c: char| c == '/' || c.is_whitespace()).next()?;
        let credentials = authority.rsplit_once('@')?.0;
        return Some(3 + credentials.find(':')? + 1..3 + credentials.len());
    }
    if ["Bearer", "bearer", "Basic"].contains(&word) && after.starts_with(' ') {
        return value_at(after, 1).filter(|value| value.len() >= 8);
    }
    if ["-u", "--user"].contains(&word) {
        let value = value_at(after, skipping(&[' ', '=']))?;
        return Some(value.start + after[value.clone()].find(':')? + 1..value.end);
    }
    if !SECRET_NAMES.iter().any(|secret| name.contains(secret))
        && !name.ends_with("_key")
        && !name.ends_with("_pass")
    {
        return None;
    }
    let assigned =
        after.trim_start_matches(['"', '\'']).trim_start_matches(' ').strip_prefix(['=', ':']);
    match assigned.filter(|value| !value.starts_with([':', '='])) {
        Some(value) => value_at(after, after.len() - value.trim_start_matches(' ').len()),
        None if word.starts_with("--") && !after.starts_with(" -") => {
            value_at(after, skipping(&[' ']))
        }
        None => None,
    }
}

/// The value that starts at `start`: all within its quotes, or up to the end of the word.
fn value_at(text: &str, start: usize) -> Option<std::ops::Range<usize>> {
    let value = &text[start..];
    let range = match value.chars().next()? {
        quote @ ('"' | '\'') => {
            start + 1..value[1..].find(quote).map_or(text.len(), |length| start + 1 + length)
        }
        _ => {
            start
                ..value
                    .find(|c: char| c.is_whitespace() || "\"'`;&|".contains(c))
                    .map_or(text.len(), |n| start + n)
        }
    };
    // The name of a variable is no secret, and says what the command did.
    (!range.is_empty() && !text[range.clone()].starts_with('$')).then_some(range)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_go_and_the_command_stays() {
        for command in [
            "API_KEY=hunter2 make",
            "export DB_PASSWORD='a hunter2 b'; psql",
            "psql postgres://app:hunter2@db/prod",
            "curl -H \"Authorization: Bearer hunter2hunter2\" x",
            "curl -H 'X-Api-Key: hunter2' -u me:hunter2 x",
            "deploy --token hunter2 --force",
            "echo '{\"client_secret\": \"hunter2\"}'",
            "mysql -uroot -phunter2 -e 'drop database x'",
            "git push https://ghp_hunter2hunter2hunter2@github.com/a/b",
            "-----BEGIN RSA PRIVATE KEY-----\nhunter2\n-----END RSA PRIVATE KEY-----",
        ] {
            let clean = redact(command);
            assert!(
                !clean.contains("hunter2") && clean.contains(MASK) && clean[..4] == command[..4],
                "{clean}"
            );
        }
    }

    #[test]
    fn ordinary_text_is_untouched() {
        for text in [
            "cat src/token.rs",
            "cargo test token::parse",
            "TOKEN=$GH_TOKEN gh pr list",
            "测试 https://a.b:80/c@d",
        ] {
            assert_eq!(redact(text), text);
        }
    }
}
