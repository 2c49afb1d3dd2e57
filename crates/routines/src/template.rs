//! Jinja templates and expressions. A value is put in once and never read again as a template, or
//! as shell.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fmt;
use std::sync::{Arc, LazyLock};

use minijinja::value::{Enumerator, Object, ObjectRepr, ValueKind};
use minijinja::{Environment, Error, ErrorKind, UndefinedBehavior, Value};

use crate::quoting::Quoting;

pub type Values = BTreeMap<String, Value>;

#[derive(Clone, Copy)]
pub enum Syntax {
    Template,
    Expression,
}

static TEXT: LazyLock<Environment> = LazyLock::new(environment);

/// Marks off each value with NULs, which no command can hold.
static SHELL: LazyLock<Environment> = LazyLock::new(|| {
    let mut shell = environment();
    shell.set_formatter(|out, _, value| {
        let is_list = matches!(value.kind(), ValueKind::Seq | ValueKind::Iterable);
        let words = if is_list { value.try_iter()?.collect() } else { vec![value.clone()] };
        if words.iter().any(Value::is_undefined) {
            return Err(ErrorKind::UndefinedError.into());
        }
        let marked: Vec<_> = words
            .iter()
            .map(|word| format!("\0{}\0", word.to_string().replace('\0', "")))
            .collect();
        Ok(out.write_str(&marked.join(" "))?)
    });
    shell
});

fn environment() -> Environment<'static> {
    let mut jinja = Environment::new();
    jinja.set_undefined_behavior(UndefinedBehavior::SemiStrict);
    jinja.set_trim_blocks(true);
    jinja.set_lstrip_blocks(true);
    jinja.set_debug(true);
    jinja.add_filter("fenced", |text: String| fenced(&text));
    jinja.add_filter("one_line", |text: String| text::one_line(&text, 300));
    jinja.add_filter("prefix", |text: String, length: usize| {
        text.chars().take(length).collect::<String>()
    });
    jinja.add_filter("flatten", |lists: Vec<Vec<Value>>| lists.concat());
    jinja.add_filter("without", |items: Vec<Value>, others: Vec<String>| {
        let others: HashSet<_> = others.into_iter().collect();
        items.into_iter().filter(|item| !others.contains(&item.to_string())).collect::<Vec<_>>()
    });
    jinja
}

/// In a code fence that nothing inside can close.
pub fn fenced(text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat((longest + 1).max(3));
    format!("{fence}\n{}\n{fence}", text.trim_end())
}

/// The variables that a template or an expression uses. Fails on a mistake of syntax.
pub fn variables(source: &str, syntax: Syntax) -> Result<Vec<String>, Error> {
    let used = match syntax {
        Syntax::Expression => {
            TEXT.compile_expression_owned(source.to_owned())?.undeclared_variables(false)
        }
        Syntax::Template => TEXT.template_from_str(source)?.undeclared_variables(false),
    };
    Ok(used.into_iter().filter(|name| TEXT.globals().all(|(global, _)| global != name)).collect())
}

/// Each variable of which a field is read, with that field.
pub fn fields(source: &str, syntax: Syntax) -> Result<BTreeSet<(String, String)>, Error> {
    let used = match syntax {
        Syntax::Expression => {
            TEXT.compile_expression_owned(source.to_owned())?.undeclared_variables(true)
        }
        Syntax::Template => TEXT.template_from_str(source)?.undeclared_variables(true),
    };
    let split = used.iter().filter_map(|path| path.split_once('.'));
    Ok(split
        .map(|(name, rest)| (name.into(), rest.split('.').next().unwrap_or(rest).into()))
        .collect())
}

pub fn render(source: &str, variables: &Values) -> Result<String, Error> {
    TEXT.render_str(source, variables)
}

pub fn evaluate(source: &str, variables: &Values) -> Result<Value, Error> {
    TEXT.compile_expression_owned(source.to_owned())?.eval(variables)
}

/// A shell script, and the environment that holds its values. Unlike quoting, this keeps a value
/// from running even where the template has put it inside quotes of its own.
pub fn command(source: &str, variables: &Values) -> Result<(String, Vec<(String, String)>), Error> {
    let mut script = String::new();
    let mut values = Vec::new();
    let mut quoting = Quoting::default();
    for (index, piece) in SHELL.render_str(source, variables)?.split('\0').enumerate() {
        if index % 2 == 0 {
            script += piece;
            quoting.pass(piece);
            continue;
        }
        let name = format!("TENTER_{}", values.len() + 1);
        script += &quoting
            .expansion(&name)
            .map_err(|why| Error::new(ErrorKind::InvalidOperation, why))?;
        values.push((name, piece.to_owned()));
    }
    Ok((script, values))
}

/// Stands in for what only a real run knows, and prints as its own name: `<plan.answer.goal>`.
pub fn placeholder(name: &str) -> Value {
    Value::from_object(Placeholder(name.into()))
}

#[derive(Debug)]
struct Placeholder(String);

impl Object for Placeholder {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Plain
    }

    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        Some(placeholder(&format!("{}.{key}", self.0)))
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        Enumerator::Values(vec![placeholder(&format!("{}[]", self.0))])
    }

    fn render(self: &Arc<Self>, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "<{}>", self.0)
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;
    use std::time::Duration;

    use super::*;

    const NASTY: &str = "it's \"a\" $(echo ran) `echo ran` {{ 7 * 7 }} * \\ \n; echo ran 字";

    #[test]
    fn a_value_stays_text_however_the_command_quotes_it() {
        let variables =
            Values::from([("x".into(), NASTY.into()), ("xs".into(), vec![NASTY, ""].into())]);
        let source =
            "true # don't\nprintf '[%s]' {{ x }} \"<{{ x }}\" '<{{ x }}' \\\"{{ x }} {{ xs }}";
        let (script, values) = command(source, &variables).unwrap();
        let mut job = process::Job::shell(&script, Path::new("/"), Duration::from_secs(60));
        job.command.envs(values);
        assert_eq!(
            job.run().unwrap().output,
            format!("[{NASTY}][<{NASTY}][<{NASTY}][\"{NASTY}][{NASTY}][]")
        );
        assert_eq!(render("{{ x }}", &variables).unwrap(), NASTY);
        assert!(command("rm -r /tmp/{{ x.typo }}", &variables).is_err());
    }

    #[test]
    fn a_value_stays_whole_in_substitutions_and_here_documents() {
        let variables = Values::from([("x".into(), NASTY.into())]);
        for (source, expected) in [
            (r#"printf %s "$(printf '[%s]' {{ x }} "{{ x }}") {{ x }}""#, "[X][X] X"),
            (r#"printf %s "`printf '[%s]' {{ x }}` $((1 << 2)) {{ x }}""#, "[X] 4 X"),
            (
                "cat << END; printf '[%s]' {{ x }}\nit's {{ x }}END\nEND\nprintf '[%s]' {{ x }}",
                "it's XEND\n[X][X]",
            ),
            ("cat <<-'A'\n\tit's $(\n\tA\nprintf '[%s]' {{ x }}", "it's $(\n[X]"),
            ("# don't\nprintf '[%s]' {{ x }}#'{{ x }}'", "[X#X]"),
        ] {
            let (script, values) = command(source, &variables).unwrap();
            let mut job = process::Job::shell(&script, Path::new("/"), Duration::from_secs(60));
            job.command.envs(values);
            assert_eq!(job.run().unwrap().output, expected.replace('X', NASTY), "{source}");
        }
        assert!(
            command("cat <<'END'\n{{ x }}\nEND", &variables)
                .unwrap_err()
                .to_string()
                .contains("<<END")
        );
    }

    #[test]
    fn text_cannot_close_its_fence() {
        assert_eq!(fenced("a\n````\nb\n"), "`````\na\n````\nb\n`````");
    }
}
