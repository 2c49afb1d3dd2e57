//! What inline code calls and what it connects to, apart from the text that it only holds.

use text::listed;

use super::tokens::Token::{self, Mark, Name, Template, Text};
use crate::script::Code;

/// Arguments and fields whose value says where a connection leads.
const ADDRESS_KEYS: &str = "host hostname dbname database db dsn Bucket bucket get_bucket \
    profile_name namespace connect";

pub fn code(text: &str, tokens: &[Token]) -> Code {
    let mut outline = String::new();
    let mut addresses = Vec::new();
    for (at, token) in tokens.iter().enumerate() {
        match token {
            Name(name) => {
                outline.push_str(name);
                addresses.extend(is_address_variable(name).then(|| format!("${name}")));
            }
            Mark(mark) => outline.push(*mark),
            Text(value) | Template(value) => {
                outline.push_str("\"\"");
                let is_keyed = matches!(
                    tokens[..at],
                    [.., Name(key), Mark('=' | ':' | '(')] if listed(ADDRESS_KEYS, key)
                );
                let is_url = value.contains("://") && !value.contains(char::is_whitespace);
                if is_address_variable(value) {
                    addresses.push(format!("${value}"));
                } else if is_keyed || is_url || value == ":memory:" {
                    addresses.push(value.clone());
                }
            }
        }
    }
    Code { text: text.to_owned(), outline, addresses }
}

/// As `PROD_DATABASE_URL` is.
fn is_address_variable(name: &str) -> bool {
    name.rsplit_once('_').is_some_and(|(start, last)| {
        listed("URL URI DSN HOST DB BUCKET", last) && !start.contains(' ')
    })
}
