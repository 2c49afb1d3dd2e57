//! The environment variables whose values a piece of code prints.

use text::listed;

use super::action::Action;
use super::tokens::Token::{self, Mark, Name, Template, Text};
use super::tokens::tokens;

/// What is given to these is not shown.
const HIDING_FUNCTIONS: &str =
    "bool len Boolean strlen length isset empty defined list sorted keys hash";
/// These hand a value on as it is.
const PLAIN_METHODS: &str = "strip trim toString inspect to_s to_h items copy toObject";

/// `rest` follows the name of a function that prints.
pub fn printed_variables(rest: &[Token]) -> Vec<Action> {
    let arguments = arguments(rest);
    let mut actions = Vec::new();
    for (at, token) in arguments.iter().enumerate() {
        match token {
            Template(text) => {
                let fields = text.split('{').skip(1).filter_map(|field| field.split('}').next());
                actions.extend(fields.flat_map(|field| printed_variables(&tokens(field, "#"))));
            }
            Name(_)
                if let Some((variable, after)) = lookup(&arguments[at..])
                    && is_shown(&arguments[..at], after) =>
            {
                actions.push(Action::PrintEnvironment(variable));
            }
            _ => {}
        }
    }
    actions
}

/// Up to the closing bracket of the call, or to the end of the statement if it has none.
fn arguments<'t, 'a>(rest: &'t [Token<'a>]) -> &'t [Token<'a>] {
    let is_call = rest.first() == Some(&Mark('('));
    let mut depth = 0;
    let end = rest.iter().position(|token| {
        depth += i32::from(*token == Mark('(')) - i32::from(*token == Mark(')'));
        depth < i32::from(is_call) || (depth == 0 && matches!(token, Mark(';' | '\n')))
    });
    &rest[..end.unwrap_or(rest.len())]
}

/// The variable that `code` starts by reading, or `None` for all of them, and what follows.
fn lookup<'t, 'a>(code: &'t [Token<'a>]) -> Option<(Option<String>, &'t [Token<'a>])> {
    let rest = match code {
        [
            Name("os" | "process" | "Deno" | "Bun"),
            Mark('.'),
            Name("environ" | "env"),
            rest @ ..,
        ]
        | [Name("ENV" | "$ENV" | "$_ENV" | "getenv"), rest @ ..] => rest,
        _ => return None,
    };
    let rest = match rest {
        [Mark('.'), Name("get" | "fetch"), rest @ ..] => rest,
        _ => rest,
    };
    match rest {
        [Mark('[' | '(' | '{'), Text(name), rest @ ..] => {
            let end = rest.iter().position(|token| matches!(token, Mark(']' | ')' | '}')))?;
            Some((Some(name.clone()), &rest[end + 1..]))
        }
        [Mark('{'), Name(name), Mark('}'), rest @ ..] => Some((Some((*name).into()), rest)),
        [Mark('.'), Name(name), rest @ ..] if !name.contains(char::is_lowercase) => {
            Some((Some((*name).into()), rest))
        }
        [] | [Mark(')' | ','), ..] => Some((None, rest)),
        _ => None,
    }
}

/// Not if it is only tested, measured or cut short.
fn is_shown(before: &[Token], after: &[Token]) -> bool {
    let before = before.strip_suffix(&[Name("os"), Mark('.')]).unwrap_or(before);
    let is_consumed = match before {
        [.., Name(function), Mark('(')] => listed(HIDING_FUNCTIONS, function) || *function == "if",
        [.., Mark('!') | Name("in" | "if" | "not" | "typeof" | "defined" | "and" | "or")] => true,
        [.., Mark('='), Mark('=')] => true,
        _ => false,
    };
    let is_passed_on = match after {
        [Mark('.'), Name(method), ..] => listed(PLAIN_METHODS, method),
        [Mark('?'), Mark('?'), ..] => true,
        [Mark('[' | '?' | '=' | '!' | '&') | Name("is" | "in" | "and"), ..] => false,
        // As in `(process.env.KEY || '').length`.
        [.., Mark(')'), Mark('.' | '['), _] => false,
        _ => !after.contains(&Name("length")) && !after.contains(&Name("slice")),
    };
    !is_consumed && is_passed_on
}
