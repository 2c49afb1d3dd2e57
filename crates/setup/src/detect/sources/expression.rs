//! GitHub's `${{ expressions }}`, as far as their values can be known from the files.

use serde_json::Value;

use crate::detect::step::{UNKNOWN, scalar};

const MOST_NESTED: usize = 32;
/// From the loosest to the tightest.
const OPERATORS: [&[&str]; 3] = [&["||"], &["&&"], &["==", "!=", "<=", ">=", "<", ">"]];
/// The contexts that we know whole, so that what they lack is null.
const COMPLETE: &str = "matrix inputs env";

/// `text` with each expression replaced by its value in `context`.
pub fn filled(text: &str, context: &Value) -> String {
    let mut pieces = text.split("${{");
    let mut done = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let (expression, after) = piece.split_once("}}").unwrap_or((piece, ""));
        done += &value_of(expression, context).map_or(UNKNOWN.to_owned(), |value| scalar(&value));
        done += after;
    }
    done
}

/// Whether a condition such as an `if:` is surely false.
pub fn is_false(condition: &Value, context: &Value) -> bool {
    let text = scalar(condition);
    !text.is_empty() && value_of(unwrapped(&text), context).is_some_and(|value| !is_truthy(&value))
}

pub fn is_true(condition: &Value, context: &Value) -> bool {
    value_of(unwrapped(&scalar(condition)), context).is_some_and(|value| is_truthy(&value))
}

fn unwrapped(text: &str) -> &str {
    text.trim().trim_start_matches("${{").trim_end_matches("}}")
}

/// `None` if it cannot be known.
fn value_of(expression: &str, context: &Value) -> Option<Value> {
    Parser { rest: expression, context, depth: 0 }.binary(0)
}

fn is_truthy(value: &Value) -> bool {
    !(value.is_null() || *value == false || *value == "" || *value == 0)
}

fn comparable(value: &Value) -> String {
    if is_truthy(value) { scalar(value).to_lowercase() } else { String::new() }
}

struct Parser<'a> {
    rest: &'a str,
    context: &'a Value,
    depth: usize,
}

impl<'a> Parser<'a> {
    fn eat(&mut self, token: &str) -> bool {
        let after = self.rest.trim_start().strip_prefix(token);
        self.rest = after.unwrap_or(self.rest);
        after.is_some()
    }

    fn binary(&mut self, level: usize) -> Option<Value> {
        let Some(operators) = OPERATORS.get(level) else { return self.nested() };
        let mut left = self.binary(level + 1);
        while let Some(operator) = operators.iter().find(|operator| self.eat(operator)) {
            left = applied(operator, left, self.binary(level + 1));
        }
        left
    }

    fn nested(&mut self) -> Option<Value> {
        self.depth += 1;
        let value = if self.depth > MOST_NESTED { None } else { self.operand() };
        self.depth -= 1;
        value
    }

    fn operand(&mut self) -> Option<Value> {
        if self.eat("!") {
            return self.nested().map(|value| (!is_truthy(&value)).into());
        }
        if self.eat("(") {
            let value = self.binary(0);
            self.eat(")");
            return value;
        }
        if self.eat("'") {
            let (text, after) = self.rest.split_once('\'')?;
            self.rest = after;
            return Some(text.into());
        }
        let name = self.name();
        if !self.eat("(") {
            return serde_json::from_str(name).ok().or_else(|| self.lookup(name));
        }
        let mut arguments = vec![self.binary(0)];
        while self.eat(",") {
            arguments.push(self.binary(0));
        }
        self.eat(")");
        call(name, arguments)
    }

    fn name(&mut self) -> &'a str {
        let text = self.rest.trim_start();
        let end = text.find(|c: char| !c.is_alphanumeric() && !"_-.*".contains(c));
        let (name, after) = text.split_at(end.unwrap_or(text.len()));
        self.rest = after;
        name
    }

    fn lookup(&self, path: &str) -> Option<Value> {
        let is_complete = text::listed(COMPLETE, path.split('.').next()?);
        let mut value = self.context;
        for key in path.split('.') {
            if value.is_string() {
                return None;
            }
            value = &value[key];
        }
        let is_open = value.as_str().is_some_and(|text| text.contains("${{") || text == UNKNOWN);
        (!is_open && (is_complete || !value.is_null())).then(|| value.clone())
    }
}

fn applied(operator: &str, left: Option<Value>, right: Option<Value>) -> Option<Value> {
    match (operator, left) {
        ("&&", Some(left)) => {
            if is_truthy(&left) {
                right
            } else {
                Some(left)
            }
        }
        ("||", Some(left)) => {
            if is_truthy(&left) {
                Some(left)
            } else {
                right
            }
        }
        ("&&", None) => right.filter(|right| !is_truthy(right)),
        ("==", Some(left)) => Some((comparable(&left) == comparable(&right?)).into()),
        ("!=", Some(left)) => Some((comparable(&left) != comparable(&right?)).into()),
        _ => None,
    }
}

fn call(function: &str, arguments: Vec<Option<Value>>) -> Option<Value> {
    if text::listed("always success failure cancelled", function) {
        return Some(text::listed("always success", function).into());
    }
    let arguments: Vec<Value> = arguments.into_iter().collect::<Option<_>>()?;
    match (function.to_lowercase().as_str(), &arguments[..]) {
        ("contains", [Value::Array(list), item]) => Some(list.contains(item).into()),
        ("contains", [text, part]) => Some(comparable(text).contains(&comparable(part)).into()),
        ("startswith", [text, part]) => {
            Some(comparable(text).starts_with(&comparable(part)).into())
        }
        ("endswith", [text, part]) => Some(comparable(text).ends_with(&comparable(part)).into()),
        ("fromjson", [text]) => serde_json::from_str(&scalar(text)).ok(),
        ("format", [template, values @ ..]) => {
            let fill =
                |text: String, (at, value)| text.replace(&format!("{{{at}}}"), &scalar(value));
            Some(values.iter().enumerate().take(8).fold(scalar(template), fill).into())
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn what_the_files_say_is_filled_in() {
        let context = json!({"matrix": {"os": "Ubuntu", "py": 3, "c": {"tox": "a"}}, "github": {}});
        let cases = [
            ("${{ matrix.c.tox }}-${{matrix.py}}", "a-3"),
            ("${{ matrix.tox || format('py{0}', matrix.py) }}", "py3"),
            ("${{ matrix.os == 'ubuntu' && '-race' || '' }}", "-race"),
            ("${{ !startsWith(matrix.os, 'win') }}", "true"),
            ("${{ github.sha }}", UNKNOWN),
            ("${{ github.ref == 'x' && matrix.none }}", ""),
        ];
        for (text, value) in cases {
            assert_eq!(filled(text, &context), value, "{text}");
        }
        assert_eq!(filled(&format!("${{{{ {} }}}}", "(!".repeat(100_000)), &context), UNKNOWN);
    }
}
