//! Taking the obvious secrets out of text before it is logged.
//!
//! Hooks redact on every call, and compiling a regex costs more than the rest of their work. So a
//! rule's regex is compiled and tried only at a word that announces its kind of secret.

use std::ops::Range;
use std::sync::OnceLock;

use regex::bytes::{Regex, RegexBuilder};

/// What stands in place of a secret.
pub const MASK: &str = "[redacted]";
/// In the name of a variable, flag, header or key whose value is a secret.
#[rustfmt::skip]
const SECRET_NAMES: &[&str] = &[
    "password", "passwd", "passphrase", "_pwd", "secret", "token", "api_key", "apikey",
    "access_key", "private_key",
];
#[rustfmt::skip]
const TOKEN_PREFIXES: &[&str] = &[
    "sk-", "sk_live_", "sk_test_", "rk_live_", "ghp_", "gho_", "ghs_", "ghu_", "github_pat_",
    "glpat-", "xoxb-", "xoxp-", "AKIA", "ASIA", "AIza", "npm_", "pypi-", "hf_", "eyJ",
];
const LONGEST_USER: usize = 256;
/// All within quotes, or up to the end of the shell word.
const VALUE: &str = r#"(?:"([^"]*)|'([^']*)|([^\s"'`;&|]+))"#;

#[derive(Clone, Copy)]
enum Rule {
    Token,
    MysqlPassword,
    PrivateKey,
    UrlPassword,
    Authorization,
    UserPassword,
    Assignment,
    Flag,
}

impl Rule {
    const COUNT: usize = Self::Flag as usize + 1;

    /// It is matched from the start of the word, and the group that takes part is the secret.
    fn pattern(self) -> &'static str {
        match self {
            Self::Token => r"([\w.-]+)",
            Self::MysqlPassword => r"-p{VALUE}",
            Self::PrivateKey => r"-----BEGIN (.*?PRIVATE KEY(?s:.*?))(?:-----END|$)",
            Self::UrlPassword => r"[\w-]+://[^/\s:]*:([^/\s]*)@",
            Self::Authorization => r#"\w+ (?:"([^"]{8,})|'([^']{8,})|([^\s"'`;&|]{8,}))"#,
            Self::UserPassword => {
                r#"[\w-]+[ =]+(?:"[^":]*:([^"]*)|'[^':]*:([^']*)|[^\s"'`;&|:]*:([^\s"'`;&|]*))"#
            }
            Self::Assignment => r#"[\w-]+["']* *[=:] *{VALUE}"#,
            Self::Flag => r"--[\w-]+ +{VALUE}",
        }
    }

    /// The cheap test: which rule may apply to `word`, given the text `after` it.
    fn announced_by(word: &str, after: &str, mentions_mysql: bool) -> Option<Self> {
        match word {
            _ if is_token(word) => Some(Self::Token),
            _ if mentions_mysql && word.starts_with("-p") => Some(Self::MysqlPassword),
            "-----BEGIN" => Some(Self::PrivateKey),
            _ if after.starts_with("://") => has_user_in_url(after).then_some(Self::UrlPassword),
            "Bearer" | "bearer" | "Basic" => Some(Self::Authorization),
            "-u" | "--user" if after.bytes().take(LONGEST_USER).any(|byte| byte == b':') => {
                Some(Self::UserPassword)
            }
            _ if is_assigned(after) => is_secret_name(word).then_some(Self::Assignment),
            _ if word.starts_with("--") && !after.starts_with(" -") => {
                is_secret_name(word).then_some(Self::Flag)
            }
            _ => None,
        }
    }

    fn regex(self) -> &'static Regex {
        static COMPILED: [OnceLock<Regex>; Rule::COUNT] = [const { OnceLock::new() }; Rule::COUNT];
        COMPILED[self as usize].get_or_init(|| {
            let pattern = format!("^{}", self.pattern().replace("{VALUE}", VALUE));
            RegexBuilder::new(&pattern).unicode(false).build().expect("the patterns are valid")
        })
    }

    /// Where the secret lies in `text`, which starts with the word that announced it.
    fn secret_in(self, text: &str) -> Option<Range<usize>> {
        let groups = self.regex().captures(text.as_bytes())?;
        let secret = groups.iter().skip(1).flatten().next()?;
        // The name of a variable is no secret, and says what the command did. A password that
        // follows a user's name is always taken for one.
        let follows_user = matches!(self, Self::UrlPassword | Self::UserPassword);
        let is_variable = secret.as_bytes().starts_with(b"$") && !follows_user;
        (!secret.is_empty() && !is_variable).then(|| secret.range())
    }
}

pub fn redact(text: &str) -> String {
    masked(text, |_| MASK.into())
}

/// For a file that is shown in parts: each line of a secret gets its own mask, so that all the
/// other lines keep their numbers.
pub fn redact_keeping_lines(text: &str) -> String {
    masked(text, |secret| {
        let masks = secret.split('\n').map(|line| if line.is_empty() { "" } else { MASK });
        masks.collect::<Vec<_>>().join("\n")
    })
}

fn masked(text: &str, mask: fn(&str) -> String) -> String {
    let in_word = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '-';
    let mentions_mysql = text.contains("mysql") || text.contains("mariadb");
    let mut clean = String::with_capacity(text.len());
    let mut rest = text;
    while let Some(start) = rest.find(in_word) {
        clean += &rest[..start];
        rest = &rest[start..];
        let (word, after) = rest.split_at(rest.find(|c| !in_word(c)).unwrap_or(rest.len()));
        let rule = Rule::announced_by(word, after, mentions_mysql);
        match rule.and_then(|rule| rule.secret_in(rest)) {
            Some(secret) => {
                clean.extend([&rest[..secret.start], &mask(&rest[secret.clone()])]);
                rest = &rest[secret.end..];
            }
            None => {
                clean += word;
                rest = after;
            }
        }
    }
    clean + rest
}

fn is_token(word: &str) -> bool {
    word.len() >= 16 && TOKEN_PREFIXES.iter().any(|prefix| word.starts_with(prefix))
}

fn is_secret_name(word: &str) -> bool {
    let name = word.to_ascii_lowercase().replace('-', "_");
    SECRET_NAMES.iter().any(|secret| name.contains(secret))
        || name.ends_with("_key")
        || name.ends_with("_pass")
}

/// `=` or `:` follows, but not `==` or `::`.
fn is_assigned(after: &str) -> bool {
    let sign = after.trim_start_matches(['"', '\'']).trim_start_matches(' ');
    sign.strip_prefix(['=', ':']).is_some_and(|value| !value.starts_with([':', '=']))
}

fn has_user_in_url(after: &str) -> bool {
    let host = after.strip_prefix("://").and_then(|address| address.split('/').next());
    host.is_some_and(|host| host.contains('@'))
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
            "curl --user='me:a hunter2' x",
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
